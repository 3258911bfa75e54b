"""Right kernels that are not one chain of an instruction are recognised, and hide no fault."""

import re

import ml_dtypes
import numpy as np
import pytest
from faulty_kernels import BF16, F16, F32, Setup, scaled_by_block, scaled_by_row
from support import QUIET, product, same_bits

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


def with_atomics(s, x, w, parts, c=0):
    """Each 16 columns get their parts in an order of their own."""
    sums = [s.sums(*pair) for pair in zip(np.split(x, parts, axis=1), np.split(w, parts, axis=1), strict=True)]
    got = np.zeros((s.m, s.n), s.output) + s.output(c)
    random = np.random.default_rng(s.seed)
    for col in range(0, s.n, 16):
        for part in random.permutation(parts):
            got[:, col : col + 16] += sums[part][:, col : col + 16].astype(s.output)
    return got


@pytest.mark.parametrize(("output", "parts", "named"), [(BF16, 8, {"split_k": 8}), (F16, 4, {})])
def test_atomic_additions_in_any_order_are_right_and_their_error_is_given(output, parts, named):
    s = Setup(m=32, n=64, k=1024, output=output)
    x, w = s.operands()
    got = with_atomics(s, x, w, parts)
    found = recognised(s.problem(got, x, w, **named))
    assert (found.causes[0].name, found.causes[0].exact) == ("narrow-parts", True)
    assert f"split into {parts} parts" in found.causes[0].explanation
    error = np.linalg.norm(got.astype(F32) - product(x, w.T)) / np.linalg.norm(product(x, w.T))
    assert float(re.search(r"Its error is (\S+)", str(found))[1]) == pytest.approx(error, rel=0.15)
    assert_matches(**s.problem(got, x, w, **named), bitwise=False)


def test_f32_atomics_are_told_from_a_hosts_sum():
    s = Setup(output=F32, m=16, n=64, k=512)
    x, w = s.operands()
    (cause,) = recognised(s.problem(with_atomics(s, x, w, 8), x, w, split_k=8)).causes
    assert ("added in f32 in any order" in cause.explanation, cause.exact) == (True, True)
    assert recognised(s.problem(product(x, w.T), x, w, split_k=8)).causes[0].name == "host-reference"


def test_atomic_additions_hide_neither_a_lost_tile_nor_a_wrong_element():
    x, w = LONG.operands()
    lost = x.copy()
    lost[:16, 64:80] = 0
    assert_fails(LONG.problem(with_atomics(LONG, lost, w, 8), x, w, split_k=8))
    got = with_atomics(LONG, x, w, 8)
    got[3, 5] += BF16(0.25)
    assert_fails(LONG.problem(got, x, w, split_k=8))


@pytest.mark.parametrize("place", [np.s_[:16, 16:32], np.s_[5], np.s_[:, 7]], ids=["tile", "row", "column"])
def test_atomic_additions_hide_no_small_fault_that_keeps_to_a_few_elements(place):
    s = Setup(m=128, n=128, k=1024)
    x, w = s.operands()
    got = with_atomics(s, x, w, 8)
    got[place] *= BF16(1 + 2**-6)
    assert wavemma.diagnose(**s.problem(got, x, w, split_k=8), threads=1).verdict in ("mistake", "unexplained")


def test_a_lost_tile_of_positive_values_does_not_pass_for_atomic_additions():
    x, w = (abs(v) for v in LONG.operands())
    assert_fails(LONG.problem(LONG.sums(x[:, 16:], w[:, 16:]), x, w))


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
    assert_fails(s.problem(two, x, w))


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
    got = s.sums((x.astype(F32) * sx).astype(BF16), (w.astype(F32) * sw).astype(BF16))
    assert "rounded to bf16" in recognised(s.problem(got, x, w, scale_a=sx, scale_b=sw.T)).causes[0].explanation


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
