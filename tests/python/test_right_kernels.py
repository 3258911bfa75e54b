"""Right kernels that are not one chain of an instruction are recognised, and hide no fault."""

import re
import subprocess

import ml_dtypes
import numpy as np
import pytest
from faulty_kernels import BF16, F16, F32, Setup, scaled_by_block, scaled_by_row, with_atomics
from support import PACKAGE, QUIET, product, same_bits

import wavemma
from wavemma.testing import assert_matches

pytestmark = pytest.mark.filterwarnings(QUIET)

LONG = Setup(m=32, n=32, k=1024)


def recognised(problem):
    found = wavemma.diagnose(**problem)
    assert found.verdict == "right", found
    return found


def assert_fails(problem):
    with pytest.raises(AssertionError):
        assert_matches(**problem, bitwise=False, threads=1)


@pytest.mark.parametrize(("output", "parts", "named"), [(BF16, 8, {"split_k": 8}), (F16, 4, {})])
def test_atomic_additions_in_any_order_are_right_and_their_error_is_given(output, parts, named):
    s = Setup(m=32, n=64, k=1024, output=output)
    x, w = s.operands()
    got = with_atomics(s, s.parts(x, w, parts))
    found = recognised(s.problem(got, x, w, **named))
    assert (found.causes[0].name, found.causes[0].exact) == ("narrow-parts", True)
    assert f"split into {parts} parts" in found.causes[0].explanation
    error = np.linalg.norm(got.astype(F32) - product(x, w.T)) / np.linalg.norm(product(x, w.T))
    assert float(re.search(r"Its error is (\S+)", str(found))[1]) == pytest.approx(error, rel=0.15)
    assert_matches(**s.problem(got, x, w, **named), bitwise=False)


def test_f32_atomics_are_told_from_a_hosts_sum():
    s = Setup(output=F32, m=16, n=64, k=512)
    x, w = s.operands()
    (cause,) = recognised(s.problem(with_atomics(s, s.parts(x, w, 8)), x, w, split_k=8)).causes
    assert ("added in f32 in any order" in cause.explanation, cause.exact) == (True, True)
    assert recognised(s.problem(product(x, w.T), x, w, split_k=8)).causes[0].name == "host-reference"


def test_atomic_additions_hide_neither_a_lost_tile_nor_a_wrong_element():
    x, w = LONG.operands()
    lost = x.copy()
    lost[:16, 64:80] = 0
    assert_fails(LONG.problem(with_atomics(LONG, LONG.parts(lost, w, 8)), x, w, split_k=8))
    got = with_atomics(LONG, LONG.parts(x, w, 8))
    got[3, 5] += BF16(0.25)
    assert_fails(LONG.problem(got, x, w, split_k=8))


@pytest.mark.parametrize("place", [np.s_[:16, 16:32], np.s_[5], np.s_[:, 7]], ids=["tile", "row", "column"])
def test_atomic_additions_hide_no_small_fault_that_keeps_to_a_few_elements(place):
    s = Setup(m=128, n=128, k=1024)
    x, w = s.operands()
    got = with_atomics(s, s.parts(x, w, 8))
    got[place] *= BF16(1 + 2**-6)
    assert wavemma.diagnose(**s.problem(got, x, w, split_k=8), threads=1).verdict in ("mistake", "unexplained")


def test_a_lost_tile_of_positive_values_does_not_pass_for_atomic_additions():
    x, w = (abs(v) for v in LONG.operands())
    assert_fails(LONG.problem(LONG.sums(x[:, 16:], w[:, 16:]), x, w))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "faulty",
    [
        lambda s, x, w: s.sums(x, w) * F32(0.99),
        lambda s, x, w: s.sums(x, w) + 0.005 * s.normal(s.m, s.n, stream=2),
        lambda s, x, w: with_atomics(s, [part * F32(127 / 128) for part in s.parts(x, w, 8)]),
    ],
    ids=["factor", "noise", "factor-and-atomics"],
)
def test_no_number_of_atomic_parts_is_invented_to_excuse_a_small_fault(faulty, seed):
    s = Setup(m=4, n=256, k=4096, seed=seed)
    x, w = s.operands()
    assert_fails(s.problem(faulty(s, x, w), x, w))


@pytest.mark.parametrize("option", ["reduction_format", "part_format"])
def test_naming_the_format_of_the_parts_lets_no_more_pass(option, tmp_path):
    s = Setup(inputs=F16, output=F16, m=16, n=128, k=1024)
    x, w = s.operands()

    def kernel(parts):
        return with_atomics(s, parts) if option == "reduction_format" else sum(v.astype(F16).astype(F32) for v in parts)

    def compares(got):
        for name, array in {"a": x, "b": w.T, "got": got.astype(F16), "d": s.sums(x, w).astype(F16)}.items():
            np.save(tmp_path / f"{name}.npy", array)
        words = "compare got.npy d.npy --bound -t gfx942 --a a.npy --b b.npy --out-format f16 --split-k 4"
        command = [PACKAGE / "wavemma", *words.split(), "--" + option.replace("_", "-"), "f16"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0

    parts, named = s.parts(x, w, 4), {"split_k": 4, option: "f16"}
    assert_matches(**s.problem(kernel(parts), x, w, **named), bitwise=False)
    assert compares(kernel(parts))
    for faulty in [v * F32(1.003) for v in parts], [v + F32(0.001) for v in parts], [v.astype(BF16) for v in parts]:
        assert_fails(s.problem(kernel(faulty), x, w, **named))
        assert not compares(kernel(faulty))


def test_atomics_are_recognised_beside_repeated_tokens_and_special_values():
    s = Setup(m=16, n=256, k=2048)
    x, w = s.operands()
    x[:12], x[14, 9], x[15, 3] = x[0], np.inf, np.nan
    got = with_atomics(s, s.parts(x, w, 8))
    assert "split into 8 parts" in recognised(s.problem(got, x, w)).causes[0].explanation
    got[15, 7] = 0
    assert_fails(s.problem(got, x, w))


@pytest.mark.parametrize("cuts", [[704, 1408, 2112], [768, 1472, 2176]], ids=["in-the-last", "in-the-first"])
def test_the_blocks_that_a_split_leaves_over_may_go_to_either_end(cuts):
    s = Setup(m=16, n=128, k=2880)
    x, w = s.operands()
    parts = [s.sums(*pair) for pair in zip(np.split(x, cuts, axis=1), np.split(w, cuts, axis=1), strict=True)]
    (cause,) = recognised(s.problem(with_atomics(s, parts), x, w)).causes
    assert f"split at k = {', '.join(map(str, cuts))}" in cause.explanation


def test_many_atomic_parts_are_counted_where_the_output_shows_them_and_else_must_be_named():
    s = Setup(m=32, n=128, k=4096)
    x, w = s.operands()
    got = with_atomics(s, s.parts(x, w, 32))
    assert "split into 32 parts" in recognised(s.problem(got, x, w)).causes[0].explanation
    few = s.problem(got[:1, :64], x[:1], w[:64])
    found = wavemma.diagnose(**few)
    assert (found.verdict, "split_k" in str(found)) == ("cannot-tell", True)
    recognised(few | {"split_k": 32})


def test_short_atomic_parts_count_as_a_narrow_accumulator_unless_they_are_named():
    s = Setup(m=16, n=64, k=512)
    x, w = s.operands()
    problem = s.problem(with_atomics(s, s.parts(x, w, 8)), x, w)
    found = wavemma.diagnose(**problem)
    assert (found.verdict, found.causes[0].name) == ("mistake", "narrow-accumulator")
    assert "split_k=8" in found.causes[0].fix
    recognised(problem | {"split_k": 8})


def stream_k(s, x, w, workgroups, c=0):
    """Tiles of 32x32 and blocks of 64 k, shared out as Triton's stream-K example does."""
    tiles = [np.s_[row : row + 32, col : col + 32] for row in range(0, s.m, 32) for col in range(0, s.n, 32)]
    blocks = s.k // 64
    shares = np.array_split(np.arange(len(tiles) * blocks), workgroups)
    got = np.zeros((s.m, s.n), s.output) + s.output(c)
    for workgroup in np.random.default_rng(s.seed).permutation(workgroups):
        for number in np.unique(shares[workgroup] // blocks):
            own = shares[workgroup][shares[workgroup] // blocks == number] % blocks
            (rows, cols), k = tiles[number], np.s_[64 * own[0] : 64 * own[-1] + 64]
            got[rows, cols] += s.sums(x[rows, k], w[cols, k]).astype(s.output)
    return got


@pytest.mark.parametrize(("output", "workgroups"), [(F16, 5), (BF16, 17), (BF16, 29)])
def test_stream_k_with_atomics_is_right_but_not_with_one_tile_slightly_off(output, workgroups):
    s = Setup(output=output, m=88, n=128, k=1024)
    x, w = s.operands()
    got = stream_k(s, x, w, workgroups)
    assert "as in stream-K" in recognised(s.problem(got, x, w)).causes[0].explanation
    assert_matches(**s.problem(got, x, w), bitwise=False)
    got[32:48, 64:80] *= output(1 + ml_dtypes.finfo(output).eps)
    assert_fails(s.problem(got, x, w))


def test_stream_k_may_add_to_c_and_is_not_blamed_where_few_elements_show_it():
    s = Setup(m=96, n=128, k=1024)
    x, w = s.operands()
    c = s.normal(s.m, s.n, stream=2).astype(BF16)
    recognised(s.problem(stream_k(s, x, w, 5, c), x, w, c=c))
    s = Setup(m=1, n=2048, k=1024)
    x, w = s.operands()
    assert wavemma.diagnose(**s.problem(stream_k(s, x, w, 17), x, w)).verdict == "cannot-tell"


def test_a_short_k_loop_that_adds_in_16_bits_is_not_taken_for_stream_k():
    s = Setup(k=96)
    x, w = s.operands()
    parts = [s.sums(*pair) for pair in zip(*(np.split(v, [16, 48, 80], axis=1) for v in (x, w)), strict=True)]
    assert_fails(s.problem(sum(part.astype(BF16) for part in parts), x, w))


@pytest.mark.parametrize("output", [BF16, F16])
def test_a_bias_may_be_added_after_the_conversion(output):
    s = Setup(output=output, m=16)
    x, w = s.operands()
    bias = s.normal(s.n, stream=2).astype(output)
    problem = s.problem(s.sums(x, w).astype(output) + bias, x, w, c=bias)
    assert [(cause.name, cause.exact) for cause in recognised(problem).causes] == [("rounded-before-c", True)]
    assert_matches(**problem, bitwise=False)
    assert_fails(problem | {"c": bias * output(1.01)})


def test_parts_in_a_16_bit_workspace_come_with_the_options_for_their_bits():
    x, w = LONG.operands()
    parts = [LONG.sums(x[:, k : k + 256], w[:, k : k + 256]).astype(F16).astype(F32) for k in range(0, 1024, 256)]
    got = sum(parts[1:], parts[0])
    found = recognised({"got": got, "a": x, "b": w.T})
    assert "rounded to f16, and they are added in f32" in found.causes[0].explanation
    assert same_bits(wavemma.gemm(x, w.T, **found.gemm_options), got)


@pytest.mark.parametrize(("target", "part", "output", "k"), [("gfx1201", F16, BF16, 1024), ("gfx90a", BF16, F32, 4096)])
def test_16_bit_parts_of_positive_sums_are_found_though_few_bits_show_them(target, part, output, k):
    s = Setup(target, F16, output, 64, 64, k, seed=3)
    x, w = (abs(v) for v in s.operands())
    pairs = zip(np.split(x, 8, axis=1), np.split(w, 8, axis=1), strict=True)
    got = sum(s.sums(*pair).astype(part).astype(F32) for pair in pairs)
    (cause,) = recognised(s.problem(got, x, w)).causes
    assert ("split into 8 parts" in cause.explanation, cause.exact) == (True, True)


@pytest.mark.parametrize("target", ["gfx942", "gfx1201"])
def test_bf16x3_is_right_but_not_with_a_product_missing(target):
    s = Setup(target, F32, F32, 32, 32, 64)
    x, w = s.operands()
    (x_high, x_low), (w_high, w_low) = ((v.astype(BF16), (v - v.astype(BF16)).astype(BF16)) for v in (x, w))
    two = s.sums(x_high, w_high) + s.sums(x_low, w_high)
    found = recognised(s.problem(two + s.sums(x_high, w_low), x, w))
    assert (found.causes[0].name, "bf16x3" in found.causes[0].explanation) == ("split-inputs", True)
    found = wavemma.diagnose(**s.problem(two, x, w))
    assert (found.verdict, found.causes[0].explanation) == (
        "mistake",
        "The values of B were rounded to bf16 on their way.",
    )


@pytest.mark.parametrize(("target", "dtype"), [("gfx1100", ml_dtypes.float8_e4m3fn), ("gfx942", ml_dtypes.float8_e5m2)])
def test_inputs_that_the_target_lacks_are_judged_as_widened(target, dtype):
    s = Setup(target, dtype, F32, 32, 32, 64)
    x, w = s.operands()
    for wide in (F16, BF16):
        problem = s.problem(s.sums(x.astype(wide), w.astype(wide)), x, w)
        assert "widens them to f16" in str(wavemma.diagnose(**problem))
        assert_matches(**problem)
    assert wavemma.diagnose(**problem | {"got": problem["got"].T}).causes[0].name == "transposed-output"


def test_mx_operands_may_be_dequantized_where_the_target_lacks_them():
    s = Setup(output=F32, m=32, n=32, k=128)
    (x, sx), (w, sw) = s.mx(32, 0), s.mx(32, 1)
    wide = ((v.astype(F32) * scales.astype(F32).repeat(32, axis=1)).astype(BF16) for v, scales in ((x, sx), (w, sw)))
    assert_matches(**s.problem(s.sums(*wide), x, w, scale_a=sx, scale_b=sw.T))


def test_float_scales_may_be_applied_to_the_operands():
    s = Setup(m=32, n=32)
    (x, sx), (w, sw) = (s.fp8(v, 1, s.k) for v in s.operands())
    bias = s.normal(s.n, stream=2).astype(BF16)
    got = s.sums((x.astype(F32) * sx).astype(BF16), (w.astype(F32) * sw).astype(BF16), c=bias.astype(F32))
    (cause,) = recognised(s.problem(got, x, w, scale_a=sx, scale_b=sw.T, c=bias)).causes
    assert "rounded to bf16" in cause.explanation


def test_alpha_may_be_applied_to_an_operand():
    s = Setup(m=32, n=32)
    x, w = s.operands()
    got = s.sums((x.astype(F32) * F32(0.3)).astype(BF16), w)
    assert "A is multiplied by alpha" in recognised(s.problem(got, x, w, alpha=0.3)).causes[0].explanation
    assert_fails(s.problem(got, x, w, alpha=0.302))


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fnuz, np.int8])
def test_the_scales_of_weights_may_be_converted_before_they_multiply_them(dtype):
    s = Setup(m=8)
    x, w = s.operands()[0], np.round(20 * s.normal(s.n, s.k)).astype(dtype)
    scales = abs(s.normal(s.n, 1)) / 300
    (cause,) = recognised(s.problem(s.sums(x, w.astype(BF16) * scales.astype(BF16)), x, w, scale_b=scales.T)).causes
    assert ("scales" in cause.explanation, "to bf16" in cause.explanation, cause.exact) == (True, True, True)


def test_a_plain_loop_is_the_model_where_the_target_has_no_instruction():
    s = Setup("gfx1100", F32, F32, 16, 16, 32)
    x, w = (v.astype(BF16).astype(F32) for v in s.operands())  # Their products are exact, so nothing need be fused.
    got = np.zeros((16, 16), F32)
    for k in range(32):
        got += np.outer(x[:, k], w[:, k])
    found = wavemma.diagnose(**s.problem(got, x, w))
    assert (found.verdict, "plain loop" in str(found)) == ("match", True)


@pytest.mark.parametrize(
    "epilogue", [lambda d, sx, sw: d * sw * sx, lambda d, sx, sw: d * (sx * sw)], ids=["b-first", "product"]
)
def test_the_order_of_float_scales_is_inferred_unless_it_is_named(epilogue):
    problem = scaled_by_row(Setup(output=F32), epilogue)
    assert_matches(**problem)
    options = recognised(problem).gemm_options
    assert same_bits(
        wavemma.gemm(**{name: v for name, v in problem.items() if name != "got"}, **options), problem["got"]
    )
    with pytest.raises(AssertionError, match="the kernel is right"):
        assert_matches(**problem, scale_order="a-first")


def test_block_scales_may_be_promoted_without_fusing():
    assert_matches(**scaled_by_block(Setup(output=F32), lambda total, part, scale: total + part * scale))


def test_int8_sums_with_float_scales_are_judged_as_floats():
    s = Setup(output=F32, m=32, n=32, k=128)
    x, w = (np.round(30 * s.normal(32, 128, stream=stream)).astype(np.int8) for stream in (0, 1))
    scales = {"scale_a": abs(s.normal(32, 1)), "scale_b": abs(s.normal(1, 32))}
    exact = product(x, w.T) * scales["scale_a"] * scales["scale_b"]
    assert_matches(**s.problem(exact, x, w, **scales), bitwise=False)
    found = wavemma.diagnose(**s.problem(exact / scales["scale_b"], x, w, **scales))
    assert found.causes[0].name == "scale-ignored"


def test_the_scales_of_quantized_weights_may_multiply_the_sums():
    s = Setup(inputs=F16, output=F32, m=32, n=32)
    x, (codes, scales, zeros) = s.operands()[0], s.int4()
    whole = (codes - zeros.repeat(64, axis=1)).astype(F16)
    got = sum(
        s.sums(x[:, k : k + 64], whole[:, k : k + 64]) * scales[:, k // 64].astype(F32) for k in range(0, 256, 64)
    )
    problem = s.problem(got, x, codes.astype(ml_dtypes.uint4), scale_b=scales.T, zero_b=zeros.T)
    assert recognised(problem).causes[0].name == "dequantize-order"
    assert_matches(**problem)


def test_sums_that_are_scaled_may_be_added_by_atomics():
    s = Setup(inputs=F16, output=F16, m=8, n=128)
    x, (codes, scales, zeros) = s.operands()[0], s.int4()
    sums = s.parts(x, (codes - zeros.repeat(64, axis=1)).astype(F16), 4)
    got = with_atomics(s, [part * scale.astype(F32) for part, scale in zip(sums, scales.T, strict=True)])
    problem = s.problem(got, x, codes.astype(ml_dtypes.uint4), scale_b=scales.T, zero_b=zeros.T, split_k=4)
    assert [cause.name for cause in recognised(problem).causes] == ["dequantize-order", "narrow-parts"]
