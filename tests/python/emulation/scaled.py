"""torch's fp8 and MX products."""

import pytest
import torch
from common import gemm, normal, operators, same
from torch.nn.functional import ScalingType, SwizzleType, scaled_mm

import wavemma
from wavemma.torch import emulate

pytestmark = pytest.mark.filterwarnings("error::wavemma.Note", "ignore:k is in the ISA's order")

M, N, K = 130, 136, 384
FP8 = {"gfx942": torch.float8_e4m3fnuz, "gfx950": torch.float8_e4m3fn, "gfx1201": torch.float8_e5m2}


def factors(dtype=torch.float8_e4m3fn):
    return (8 * normal(M, K)).to(dtype), (8 * normal(N, K)).to(dtype).T


def scales(*shape):
    return normal(*shape, dtype=torch.float32).abs() + 0.5


def spread(scale, rows, columns):
    """One for each element, from one for the whole side, for each line, or for every 128."""
    for axis, size in enumerate((rows, columns)):
        if scale.shape[axis] not in (1, size):
            scale = scale.repeat_interleave(128, axis).narrow(axis, 0, size)
    return scale.double()


def close(got, wanted):
    return (got - wanted).norm() < 1e-4 * wanted.norm()


@pytest.mark.parametrize("target", FP8)
@pytest.mark.parametrize(
    ("shape_a", "shape_b"), [((1, 1), (1, 1)), ((M, 1), (1, N)), ((M, 3), (3, N)), ((M, 3), (3, 2)), ((2, 3), (3, N))]
)
def test_float_scales_equal_gemm_and_apply_to_their_blocks(target, shape_a, shape_b):
    (a, b), scale_a, scale_b, bias = factors(FP8[target]), scales(*shape_a), scales(*shape_b), normal(N)
    with emulate(target, strict=True):
        got = torch._scaled_mm(a, b, scale_a, scale_b, bias, out_dtype=torch.bfloat16)
        sums = torch._scaled_mm(a, b, scale_a, scale_b, out_dtype=torch.float32)
    blocks = (
        {"scale_block": [128 if shape_a[0] == 2 else 1, 128 if shape_b[1] == 2 else 1, 128]} if shape_b[0] > 1 else {}
    )
    assert same(got, gemm(a, b, bias, target, scale_a=scale_a, scale_b=scale_b, out_format="bf16", **blocks))
    assert close(sums, (a.double() * spread(scale_a, M, K)) @ (b.double() * spread(scale_b, K, N)))


def test_the_newer_interface_arranges_the_same_scales_otherwise():
    a, b = factors()
    lines, tiles, rows, columns = scales(M, 3), scales(3, 2), scales(M, 1), scales(1, N)
    padded = torch.cat([tiles, torch.full((1, 2), torch.nan)])
    kind = ScalingType
    for old, new in [
        ((rows[0, 0], rows[1, 0]), (rows[0, 0], kind.TensorWise, rows[1, 0], kind.TensorWise)),
        ((rows, columns), (rows, kind.RowWise, columns, kind.RowWise)),
        ((lines, scales(N, 3).T), (lines, kind.BlockWise1x128, scales(N, 3), kind.BlockWise1x128)),
        ((lines, tiles), (lines, kind.BlockWise1x128, padded, kind.BlockWise128x128)),
    ]:
        with emulate("gfx950", strict=True):
            assert same(scaled_mm(a, b, *new), torch._scaled_mm(a, b, *old, out_dtype=torch.bfloat16))


def swizzled(scale):
    """The layout that cuBLAS documents for block scales, offset by offset."""
    across = -(-scale.shape[1] // 4)
    flat = torch.zeros(-(-scale.shape[0] // 128) * across * 512, dtype=torch.uint8)
    row, block = torch.meshgrid(*map(torch.arange, scale.shape), indexing="ij")
    offsets = (row // 128 * across + block // 4) * 512 + row % 32 * 16 + row % 128 // 32 * 4 + block % 4
    return flat.index_put((offsets,), scale.view(torch.uint8)).view(scale.dtype)


@pytest.mark.parametrize("format", ["e4m3fn", "e2m1"])
def test_mx_scales_go_to_the_scaled_instruction(format):
    (a, scale_a), (b, scale_b) = (
        wavemma.quantize_mx(normal(lines, K) * 4 ** normal(lines, K, seed=1), format, operand="a") for lines in (M, N)
    )
    formats = {"a_format": format, "b_format": format}
    wanted = gemm(a, b.T, target="gfx950", scale_a=scale_a, scale_b=scale_b.T, out_format="bf16", **formats)
    if format == "e2m1":
        a, b = ((x[:, ::2] | x[:, 1::2] << 4).view(torch.float4_e2m1fn_x2) for x in (a, b))
    kind, swizzle = ScalingType.BlockWise1x32, SwizzleType.SWIZZLE_32_4_4
    with wavemma.torch.report("gfx950") as report:
        assert same(torch._scaled_mm(a, b.T, scale_a, scale_b, out_dtype=torch.bfloat16), wanted)
        assert same(scaled_mm(a, b.T, scale_a, kind, scale_b, kind), wanted)
        assert same(scaled_mm(a, b.T, swizzled(scale_a), kind, swizzled(scale_b), kind, swizzle, swizzle), wanted)
    assert report.layers[0].targets[0].sum_error < 1e-4
    assert {instruction.scale_block for instruction in report.emulations[0].instructions.values()} == {32}


def test_an_fp8_result_saturates_as_torchs_does():
    a, one = torch.full((16, 16), 16.0).to(torch.float8_e4m3fn), torch.tensor(1.0)
    with emulate("gfx950", strict=True):
        got = torch._scaled_mm(a, a.T, one, one)
    assert same(got, torch._scaled_mm(a, a.T, one, one))


def test_the_other_kind_of_fp8_is_not_replaced():
    a, b = factors()
    with pytest.warns(wavemma.Note, match="gfx942 has no matrix instruction for e4m3fn"), emulate("mi300x") as record:
        torch._scaled_mm(a, b, scales(), scales(), out_dtype=torch.float32)
    assert operators(record.not_replaced) == ["_scaled_mm"]


def test_options_for_scales_leave_other_products_alone():
    (a, b), scale_a, scale_b = factors(), scales(M, 1), scales(1, N)
    options = {"scale_order": "product", "out_format": "f32"}
    with emulate("gfx950", scale_order="product"):
        got = torch._scaled_mm(a, b, scale_a, scale_b, out_dtype=torch.float32)
        plain = a.bfloat16() @ b.bfloat16()
    assert same(got, gemm(a, b, target="gfx950", scale_a=scale_a, scale_b=scale_b, **options))
    assert same(plain, gemm(a.bfloat16(), b.bfloat16(), target="gfx950"))
