"""`probe` on functions whose map and order are known, because the test builds them."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from support import QUIET, f32_product, normal, same_bits

import wavemma

pytestmark = pytest.mark.filterwarnings(QUIET)

BF16, F16, F32, FP8 = ml_dtypes.bfloat16, np.float16, np.float32, ml_dtypes.float8_e4m3fnuz
M, N, K = 16, 64, 128
SHUFFLED = np.random.default_rng(5).permutation(K)


def examples(dtype=F16, k=K):
    return normal((M, k), dtype), normal((k, N), dtype)


def assert_reproduces(kernel, report, a, b, **scales):
    assert report.verdict == "reproduced", report
    assert same_bits(wavemma.gemm(a, b, **scales, **report.gemm_options), kernel(a, b, *scales.values()))


@pytest.mark.parametrize(
    ("target", "dtype", "schedule"),
    [
        ("gfx942", F16, {"k_order": 16}),
        ("gfx942", BF16, {"k_order": 8, "split_k": 4, "reduction": "tree", "out_format": "bf16"}),
        ("gfx942", F16, {"split_k": 4, "split_tile": 16, "reduction": "3,1,0,2", "reduction_format": "f16"}),
        ("gfx942", FP8, {"k_order": 16, "out_format": "bf16", "rounding": "toward-zero"}),
        ("gfx942", F32, {"split_k": 3, "reduction": "descending"}),
        ("gfx908", F16, {"k_order": 8, "split_k": 2}),
        ("gfx1100", F16, {"k_order": "rocwmma"}),
        ("gfx1100", BF16, {"k_order": SHUFFLED}),
        ("gfx942", F16, {"k_order": SHUFFLED, "out_format": "f16"}),
        ("gfx90a", F16, {"k_order": SHUFFLED}),
        ("gfx1201", F16, {"k_order": SHUFFLED, "out_format": "bf16"}),
        ("gfx1201", ml_dtypes.float8_e4m3fn, {"k_order": SHUFFLED}),
    ],
)
def test_the_options_give_the_bits_of_a_schedule(target, dtype, schedule):
    def kernel(a, b):
        return wavemma.gemm(a, b, target=target, threads=1, **schedule)

    a, b = examples(dtype)
    assert_reproduces(kernel, wavemma.probe(kernel, a, b, target, threads=1), a, b)


def test_the_order_lists_the_steps_of_each_part():
    report = wavemma.probe(lambda a, b: wavemma.gemm(a, b, k_order=8, split_k=2), *examples(k=64))
    # With runs of 8, a lane's first four k go to one instruction, and two lanes fill a step.
    steps = [[*range(k, k + 4), *range(k + 8, k + 12)] for k in (0, 16, 4, 20)]
    assert report.order == [*steps, [[k + 32 for k in step] for step in steps]]


@pytest.mark.parametrize(
    "rule", [{"scale_order": "product"}, {"scale_order": "b-first", "unfused_scales": True, "promote_k": 32}]
)
def test_the_rule_of_float_scales_is_found(rule):
    def kernel(a, b, scale_a, scale_b):
        return wavemma.gemm(a, b, scale_a=scale_a, scale_b=scale_b, out_format="bf16", threads=1, **rule)

    (a, b), scales = examples(FP8), {"scale_a": normal((M, 2), F32), "scale_b": normal((2, 2), F32)}
    report = wavemma.probe(kernel, a, b, **scales)
    assert rule.items() <= report.gemm_options.items()
    assert_reproduces(kernel, report, a, b, **scales)


@pytest.mark.parametrize("order", ["a-first", "b-first", "product"])
def test_the_order_of_rowwise_scales_is_found_through_a_16_bit_output(order):
    def kernel(a, b, scale_a, scale_b):
        return wavemma.gemm(a, b, scale_a=scale_a, scale_b=scale_b, scale_order=order, out_format="bf16", threads=1)

    report = wavemma.probe(kernel, *examples(FP8, 32), scale_a=np.ones(M, F32), scale_b=np.ones(N, F32))
    assert report.gemm_options.get("scale_order", "a-first") == order
    assert "not settled" not in " ".join(report.observations)


@pytest.mark.parametrize(("dtype", "output"), [(F16, F32), (ml_dtypes.float4_e2m1fn, BF16), (np.int8, np.int32)])
def test_a_permutation_of_one_operands_k_is_recovered(dtype, output):
    report = wavemma.probe(lambda a, b: f32_product(a[:, SHUFFLED], b).astype(output), *examples(dtype))
    assert report.verdict == "other-map"
    assert report.terms(3, 5) == [wavemma.Term((3, SHUFFLED[k]), (k, 5), 1) for k in range(K)]


@pytest.mark.parametrize("scrambled", "ab")
def test_a_permutation_of_all_elements_is_recovered(scrambled):
    a, b = examples(k=32)
    places = {"a": np.arange(a.size).reshape(a.shape), "b": np.arange(b.size).reshape(b.shape)}
    places[scrambled] = np.random.default_rng(1).permutation(places[scrambled].ravel()).reshape(places[scrambled].shape)
    report = wavemma.probe(lambda a, b: f32_product(a.ravel()[places["a"]], b.ravel()[places["b"]]), a, b)
    assert report.verdict == "other-map"
    expected = {(divmod(i, 32), divmod(j, N)) for i, j in zip(places["a"][2], places["b"][:, 7], strict=True)}
    assert {(term.a, term.b) for term in report.terms(2, 7)} == expected


def test_lost_and_doubled_k_and_misplaced_rows_are_named():
    def kernel(a, b):
        d = f32_product(a, b)
        d[8:, :16] += f32_product(a[8:, :4], b[:4, :16]) - f32_product(a[8:, 120:], b[120:, :16])
        d[:2] = d[[1, 0]]
        d[4, 4] = 0
        return d

    report = wavemma.probe(kernel, *examples())
    assert report.observations[1:] == (
        "No product reaches 1 output (row 4, column 4).",
        "In 128 outputs (rows 0-1, columns 0-63), it stores D's rows 1,0 in place of 0-1.",
        "In 128 outputs (rows 8-15, columns 0-15), it loses k = 120-127; it counts k = 0-3 twice.",
    )
    assert report.terms(7, 7) == [wavemma.Term((7, k), (k, 7), 1) for k in range(K)]


def test_the_scale_that_applies_is_named():
    def kernel(a, b, scale_a, scale_b):
        return wavemma.gemm(a, b, scale_a=scale_a[:1], threads=1)

    report = wavemma.probe(kernel, *examples(FP8, 32), scale_a=np.ones(M, F32), scale_b=np.ones(N, F32))
    assert report.terms(9, 2)[0] == wavemma.Term((9, 0), (0, 2), 1, scale_a=(0, 0))
    assert "It applies scale_a's row 0 in place of 1-15." in report.observations
    assert "products lack their scale_b" in report.observations[-1]


def staggered(a, b):
    return np.vstack([wavemma.gemm(a[:8], b), wavemma.gemm(np.roll(a[8:], 32, 1), np.roll(b, 32, 0))])


def restless(a, b, calls=itertools.count()):  # noqa: B008
    return wavemma.gemm(a, b, split_k=1 + next(calls) % 2)


@pytest.mark.parametrize(
    ("kernel", "verdict", "words"),
    [
        (lambda a, b: wavemma.gemm(a, b, target="gfx1201"), "cannot-tell", "may be another target's"),
        (staggered, "cannot-tell", "may differ from tile to tile"),
        (restless, "cannot-tell", "change from run to run"),
        (lambda a, b: f32_product(a, b) + 1, "unexplained", "something is added"),
        (lambda a, b: f32_product(a * a, b), "unexplained", "no sum of products was found"),
    ],
)
def test_it_says_when_it_cannot_tell(kernel, verdict, words):
    report = wavemma.probe(kernel, *examples(k=64), threads=1)
    assert (report.verdict, report.gemm_options) == (verdict, {})
    assert words in " ".join(report.observations)


@pytest.mark.parametrize(
    ("kernel", "dtype", "words"),
    [
        (lambda a, b: np.maximum(f32_product(a, b), 0), F16, "as after a ReLU"),
        (lambda a, b: np.maximum(restless(a, b), 0), F16, "as after a ReLU"),
        (lambda a, b: f32_product(abs(a), b), F16, "negative element of A"),
        (lambda a, b: f32_product(a, b.view(np.uint8)).astype(np.int32), np.int8, "negative element of B"),
        (lambda a, b: f32_product(a.astype(FP8), b).astype(BF16), F16, "narrowed"),
        (lambda a, b: f32_product(a, b.astype(BF16)), F16, "narrowed"),
        (lambda a, b: f32_product(a, b).astype(np.int32).astype(np.int16).astype(np.int32), np.int8, "a whole sum"),
    ],
)
def test_a_kernel_that_is_right_only_for_small_positive_values_is_no_product(kernel, dtype, words):
    report = wavemma.probe(kernel, *examples(dtype, 32), threads=1)
    assert (report.verdict, report.terms(0, 0)) == ("unexplained", None)
    assert words in " ".join(report.observations)


def test_scales_that_are_rounded_to_powers_of_two_make_no_product():
    def kernel(a, b, scale_a):
        return f32_product(a, b) * 2 ** np.round(np.log2(scale_a))

    report = wavemma.probe(kernel, *examples(FP8, 32), scale_a=np.ones((M, 1), F32), threads=1)
    assert report.verdict == "unexplained"
    assert "not for scales of full precision" in report.observations[0]


@pytest.mark.parametrize("schedule", [{}, {"split_k": 2, "part_format": "bf16"}, {"out_format": "f16"}])
def test_the_roundings_of_another_target_are_still_a_product(schedule):
    report = wavemma.probe(lambda a, b: wavemma.gemm(a, b, target="gfx1100", **schedule), *examples(k=32), threads=1)
    assert report.verdict == "cannot-tell"


@pytest.mark.parametrize(
    ("target", "usual"), [("gfx942", "v_mfma_i32_16x16x32_i8"), ("gfx950", "v_mfma_i32_16x16x64_i8")]
)
def test_the_usual_instruction_is_named_where_all_give_the_same_bits(target, usual):
    report = wavemma.probe(lambda a, b: f32_product(a, b).astype(np.int32), *examples(np.int8), target, threads=1)
    assert report.gemm_options["instruction"] == usual


@pytest.mark.parametrize(
    ("kernel", "error", "message"),
    [
        (lambda a, b: f32_product(a, b).T, wavemma.Error, "output is 64x16, but A x B is 16x64"),
        (lambda a, b: f32_product(a, b)[0], wavemma.Error, "must return a matrix"),
        (lambda a, b: f32_product(a, b).view(np.uint32), wavemma.Error, "output is u32"),
        (lambda a, b: 1 / 0, ZeroDivisionError, "division"),
    ],
)
def test_a_kernel_that_is_no_gemm_is_an_error(kernel, error, message):
    with pytest.raises(error, match=message):
        wavemma.probe(kernel, *examples())
