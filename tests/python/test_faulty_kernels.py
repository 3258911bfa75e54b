"""Each faulty kernel gets its cause, its mended twin is right, and faults that no search covers get no cause.

WAVEMMA_SWEEP sets the number of faults of the last kind.
"""

import os
from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest
from faulty_kernels import BF16, F16, F32, KERNELS, Setup
from support import QUIET

import wavemma
from wavemma.testing import assert_matches

pytestmark = pytest.mark.filterwarnings(QUIET)


@pytest.mark.parametrize(("kernel", "cause", "phrase", "fixed"), KERNELS, ids=[row[0].__name__ for row in KERNELS])
def test_the_fault_is_named_and_its_mended_twin_is_right(kernel, cause, phrase, fixed):
    found = wavemma.diagnose(**kernel(Setup(**fixed), faulty=True), threads=1)
    assert (found.verdict, [one.name for one in found.causes][:1]) == ("mistake", [cause]), found
    assert any(phrase in one.explanation for one in found.causes), found
    assert_matches(**kernel(Setup(**fixed), faulty=False), bitwise=False, threads=1)


def test_each_wrong_batch_is_diagnosed_alone():
    s = Setup(m=32, n=32)
    x, w = s.operands(4)
    got = s.sums(x, w)
    got[1], got[3] = got[1].T.copy(), s.sums(x[3, :, 32:], w[3, :, 32:])
    found = wavemma.diagnose(**s.problem(got, x, w))
    assert (found.batch, found.causes[0].name) == (1, "transposed-output")
    assert found.observations[0] == "Of the 4 batches, all but batches 1, 3 are right."
    assert found.observations[1].startswith("Batch 3 has its own cause, dropped-k-tile.")


@pytest.mark.parametrize(("stuck", "name"), list(enumerate(["codes", "scales", "zero points"])))
def test_a_part_of_the_weights_that_stays_at_the_first_batch_is_named(stuck, name):
    s = Setup(m=16, n=32, k=128)
    x, weights = s.operands(2)[0], [replace(s, seed=batch).int4() for batch in range(2)]
    seen = [s.dequantized(*own[:stuck], weights[0][stuck], *own[stuck + 1 :]) for own in weights]
    codes, scales, zeros = (np.stack(part) for part in zip(*weights, strict=True))
    given = {"scale_b": scales.swapaxes(1, 2), "zero_b": zeros.swapaxes(1, 2)}
    found = wavemma.diagnose(**s.problem(s.sums(x, np.stack(seen)), x, codes.astype(ml_dtypes.uint4), **given))
    assert found.causes[0].explanation == f"In batch 1, the kernel reads the weights' {name} of batch 0."


@pytest.mark.parametrize(
    ("tile", "place"), [(np.s_[32:, 64:], "rows 32-63, columns 64-95"), (np.s_[48:], "rows 48-63")]
)
def test_a_region_whose_k_is_shifted_is_not_called_unwritten(tile, place):
    s = Setup(k=64)
    x, w = s.operands()
    got = s.sums(x, w)
    got[tile] = s.sums(x, np.roll(w, -1))[tile]
    found = wavemma.diagnose(**s.problem(got, x, w))
    assert (found.verdict, found.causes) == ("unexplained", ())
    assert any(f"In {place}, the values are" in sentence for sentence in found.observations)


@pytest.mark.parametrize("zeroed", [64, 60])
def test_zeros_are_not_blamed_on_an_accumulator_that_would_underflow(zeroed):
    s = Setup(n=32, k=64)
    x, w = ((1e-5 * s.normal(lines, s.k)).astype(BF16) for lines in (s.m, s.n))
    got = s.sums(x, w)
    got[:zeroed] = 0
    found = wavemma.diagnose(**s.problem(got, x, w))
    assert found.verdict in ("mistake", "unexplained")
    assert {cause.name for cause in found.causes} <= {"unwritten-output"}


@pytest.mark.parametrize("target", ["gfx1201", "gfx1100"])
@pytest.mark.parametrize("seed", [1, 3])
def test_the_noise_of_a_bf16_accumulator_hides_no_transposed_tile(target, seed):
    a, b = (np.random.default_rng(seed + side).standard_normal((16, 256)).astype(BF16) for side in (0, 10))
    options = {"target": target, "instruction": "v_wmma_bf16_16x16x16_bf16", "threads": 1}
    found = wavemma.diagnose(wavemma.gemm(a, b.T, **options).T.copy(), a, b.T, **options)
    assert [(cause.name, cause.exact) for cause in found.causes] == [("transposed-tile", True)]


@pytest.mark.parametrize(
    ("axis", "lines", "step", "filler"),
    [(0, 24, -8, 0), (0, 300, -5, 0), (0, 40, 7, np.nan), (1, 24, -3, np.nan), (1, 300, 20, 0)],
)
def test_an_output_shifted_by_any_number_of_lines_has_that_one_cause(axis, lines, step, filler):
    s = Setup(m=(lines, 48)[axis], n=(48, lines)[axis])
    x, w = s.operands()
    padded = np.pad(
        s.sums(x, w), [(lines, lines) if along == axis else (0, 0) for along in (0, 1)], constant_values=filler
    )
    found = wavemma.diagnose(**s.problem(padded.take(np.arange(lines) + lines + step, axis), x, w), threads=1)
    assert (found.causes[0].name, [cause.group for cause in found.causes].count(0)) == ("output-offset", 1), found
    assert f" {abs(step)} {'after' if step > 0 else 'before'} it." in found.causes[0].explanation


def test_no_layout_is_blamed_that_a_map_of_the_rows_would_undo():
    s = Setup(m=24)
    x, w = s.operands()
    got = np.zeros((s.m, s.n), F32)
    got[8:] = s.sums(x, w)[np.random.default_rng(0).permutation(16)]
    assert [cause.name for cause in wavemma.diagnose(**s.problem(got, x, w), threads=1).causes] == ["permuted-output"]


def test_a_cause_for_only_some_wrong_elements_is_an_observation():
    s = Setup()
    x, w = s.operands()
    got = s.sums(x, w)
    got[48:] = 0
    got[3, 5] += 1
    found = wavemma.diagnose(**s.problem(got, x, w))
    assert (found.verdict, found.causes) == ("unexplained", ())
    assert "unwritten-output. In rows 48-63" in found.observations[1]


def test_a_relu_and_a_c_that_should_not_be_read_are_described():
    s = Setup(m=4)
    x, w = s.operands()
    d = s.sums(x, w)
    c = np.where(s.normal(s.m, s.n, stream=2) > 1.5, np.nan, F32(1))
    assert "as after a ReLU" in " ".join(wavemma.diagnose(**s.problem(np.maximum(d, 0), x, w)).observations)
    described = " ".join(wavemma.diagnose(**s.problem(d + 0 * c, x, w, c=c, beta=0)).observations)
    assert ("although beta is 0" in described, "lanes" in described) == (True, False)


@pytest.mark.parametrize(("m", "inputs"), [(1, F16), (4, BF16)])
def test_noise_on_sums_that_are_all_alike_is_not_taken_for_a_permutation(m, inputs):
    s = Setup(inputs=inputs, output=inputs, m=m, n=256, k=1280)
    x, w = (abs(v) for v in s.operands())
    got = s.sums(x, w) * (1 + 2 * ml_dtypes.finfo(inputs).eps * s.normal(s.m, s.n, stream=2))
    found = wavemma.diagnose(**s.problem(got, x, w), threads=1)
    assert (found.verdict, found.causes) == ("unexplained", ())


@pytest.mark.parametrize("output", [BF16, F16])
def test_noise_in_equal_rows_is_not_taken_for_rows_that_have_moved(output):
    s = Setup(inputs=output, output=output, m=16, n=64)
    x, w = s.operands()
    x[:] = x[0]
    d = s.sums(x, w)
    got = d + 1.5 * ml_dtypes.finfo(output).eps * np.median(abs(d)) * s.normal(s.m, s.n, stream=2)
    assert wavemma.diagnose(**s.problem(got, x, w), threads=1).causes == ()


def test_a_factor_for_each_row_may_be_zero_in_some():
    s = Setup(output=F32)
    x, w = s.operands()
    factors = np.linspace(0.2, 0.9, s.m, dtype=F32)
    factors[5] = 0
    assert wavemma.diagnose(**s.problem(s.sums(x, w) * factors[:, None], x, w)).causes[0].name == "line-factor"


@pytest.mark.parametrize("instruction", ["v_mfma_scale_f32_16x16x128_f8f6f4", "v_mfma_f32_16x16x32_f16"])
def test_an_empty_sum_explains_no_output_but_zero(instruction):
    got, empty = Setup().normal(16, 16), np.zeros((16, 0), F32)
    assert wavemma.diagnose(got, empty, empty.T, target="gfx950", instruction=instruction).verdict == "unexplained"


@pytest.mark.parametrize("k", [0, 64])
def test_noise_in_all_batches_but_the_first_is_not_blamed_on_a_stride(k):
    s = Setup(output=F32, m=16, n=32, k=k)
    x, w, bias = s.normal(3, s.m, k).astype(BF16), s.normal(3, s.n, k).astype(BF16), s.normal(3, 1, s.n) / 100
    got = s.sums(x, w, c=bias)
    got[1:] += s.normal(2, s.m, s.n, stream=2) / 100
    found = wavemma.diagnose(**s.problem(got, x, w, c=bias), threads=1)
    assert (found.verdict, found.causes) == ("unexplained", ())


@pytest.mark.parametrize("seed", range(6))
def test_a_fault_that_changes_positive_sums_alike_is_not_blamed_on_a_k_tile(seed):
    s = Setup(m=2, n=64, k=512, seed=seed)
    x, w = (abs(v) for v in s.operands())
    seen = x.copy()
    seen[:, 7::101] = s.normal(s.m, 5, stream=2)
    found = wavemma.diagnose(**s.problem(s.sums(seen, w), x, w), threads=1)
    assert {cause.name for cause in found.causes} <= {"constant-factor", "line-factor", "added-term"}, found


def test_one_element_that_equals_another_by_chance_is_no_permutation():
    s = Setup(m=1, n=128)
    x, w = s.operands()
    got = s.sums(x, w)
    got[0, 5] = got[0, 77]
    assert wavemma.diagnose(**s.problem(got, x, w), threads=1).causes == ()


@pytest.mark.parametrize(("m", "n"), [(2, 128), (16, 16)])
def test_a_lost_last_tile_comes_before_the_wrong_loads_that_equal_it(m, n):
    s = Setup(inputs=F16, output=F32, m=m, n=n, k=32)
    x, w = s.operands()
    assert wavemma.diagnose(**s.problem(s.sums(x[:, :16], w[:, :16]), x, w)).causes[0].name == "dropped-k-tile"


def test_a_permutation_that_repeats_is_found_in_one_row_of_sums_that_are_all_alike():
    s = Setup(m=1, n=128)
    x, w = (abs(v) for v in s.operands())
    cause = wavemma.diagnose(**s.problem(s.sums(x, w)[:, np.arange(s.n) ^ 4], x, w)).causes[0]
    assert "of every 8 columns, the output holds 4-7, 0-3" in cause.explanation


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (lambda gemm, x, w: np.roll(gemm(x, w), 1, axis=1), "output-offset"),
        (lambda gemm, x, w: gemm(x[:, :-16], w[:, :-16]), "dropped-k-tile"),
    ],
)
def test_last_bits_tell_mistakes_apart_where_all_of_them_fit_a_long_f16_sum(faulty, cause):
    s = Setup("gfx1100", F16, F16, 32, 32, 1024)
    x, w = (np.random.default_rng(side).random((32, s.k)).astype(F16) for side in (0, 1))
    name = "v_wmma_f16_16x16x16_f16"
    got = faulty(lambda x, w: s.sums(x, w, instruction=name), x, w)
    found = wavemma.diagnose(**s.problem(got, x, w, instruction=name), threads=1)
    assert [(one.name, one.exact) for one in found.causes] == [(cause, True)]


@pytest.mark.parametrize("on_host", [False, True])
@pytest.mark.parametrize(("m", "k"), [(1, 32), (16, 32), (16, 64)])
def test_an_f16_accumulators_tolerance_neither_hides_nor_invents_a_mistake_in_a_wide_sum(m, k, on_host):
    s = Setup("gfx1100", F16, F16, m, 64, k)
    x, w = s.operands()

    def problem(a, b):
        a, b = a.astype(np.float32), b.astype(np.float32)
        wide = a @ b.T if on_host else s.sums(a.astype(F16), b.astype(F16), instruction="v_wmma_f32_16x16x16_f16")
        return s.problem(wide.astype(F16), x, w, instruction="v_wmma_f16_16x16x16_f16")

    truncated = problem(*((v.astype(np.float32).view(np.uint32) & 0xFFFF0000).view(np.float32) for v in (x, w)))
    found = wavemma.diagnose(**truncated)
    assert (found.verdict, found.causes[0].name) == ("mistake", "narrowed-input")
    with pytest.raises(AssertionError, match="truncated to bf16"):
        assert_matches(**truncated, bitwise=False)
    assert_matches(**problem(x, w), bitwise=False)


def scattered(s, d, random):
    return np.where(random.random(d.shape) < 0.05, s.normal(*d.shape, stream=3), d)


def noise_added_in_a_tile(s, d, random):
    d[16:48, 32:64] += s.normal(32, 32, stream=3) / 3
    return d


def own_order_of_k_in_each_row(s, _, random):
    x, w = s.operands()
    return s.sums(random.permuted(x, axis=1), w)


def own_order_of_k_in_a_band(s, d, random):
    d[16:32] = own_order_of_k_in_each_row(s, d, random)[16:32]
    return d


def values_of_a_lost_at_random(s, _, random):
    x, w = s.operands()
    return s.sums(np.where(random.random(x.shape) < 0.03, x.dtype.type(0), x), w)


UNSEARCHED_FAULTS = [
    scattered,
    noise_added_in_a_tile,
    own_order_of_k_in_each_row,
    own_order_of_k_in_a_band,
    values_of_a_lost_at_random,
    lambda s, d, random: d * (1 + 0.03 * s.normal(*d.shape, stream=3)),
    lambda s, d, random: random.permuted(d, axis=1),
    lambda s, d, random: np.maximum(d, 0),
    lambda s, d, random: np.tanh(d),
    lambda s, d, random: d + s.normal(s.m, 3, stream=3) @ s.normal(3, s.n, stream=3),
    lambda s, d, random: d + 0.3 * np.cumsum(d, axis=0),
    lambda s, d, random: 1e-4 * s.normal(*d.shape, stream=3) + 1e-4 * d,
    lambda s, d, random: np.where(np.arange(s.n) < 40, d, (np.arange(s.n) == 40) * s.normal(*d.shape, stream=3)),
]


@pytest.mark.parametrize("number", range(int(os.environ.get("WAVEMMA_SWEEP", len(UNSEARCHED_FAULTS)))))
def test_a_fault_outside_every_search_gets_no_cause(number):
    random = np.random.default_rng(number)
    target = ("gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201")[number % 5]
    s = Setup(target, (F16, BF16)[number % 2], (F32, BF16, F16)[number % 3], 48, 64, 64 * random.integers(2, 5), number)
    x, w = s.operands()
    got = UNSEARCHED_FAULTS[number % len(UNSEARCHED_FAULTS)](s, s.sums(x, w), random)
    found = wavemma.diagnose(**s.problem(got, x, w), threads=1)
    assert (found.verdict, found.causes) == ("unexplained", ())
