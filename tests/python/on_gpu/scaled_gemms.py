"""Triton GEMMs that scale outside the instruction have the bits of `gemm`."""

import pytest
import torch
import triton
import triton.language as tl

import wavemma

M, N, K = 32, 32, 384


@triton.jit
def block_scaled(a, b, scale_a, scale_b, d, depth: tl.constexpr, BLOCK_K: tl.constexpr, PRODUCT: tl.constexpr):
    lines = tl.arange(0, 32)
    total = tl.zeros((32, 32), tl.float32)
    for start in range(0, depth, BLOCK_K):
        k = start + tl.arange(0, BLOCK_K)
        sums = tl.dot(tl.load(a + lines[:, None] * depth + k[None, :]), tl.load(b + k[:, None] * 32 + lines[None, :]))
        of_rows = tl.load(scale_a + lines * (depth // 128) + start // 128)[:, None]
        of_cols = tl.load(scale_b + start // 128 * 2 + lines // 16)[None, :]
        total += sums * (of_rows * of_cols) if PRODUCT else sums * of_rows * of_cols
    tl.store(d + lines[:, None] * 32 + lines[None, :], total)


@triton.jit
def line_scaled(a, b, scale_a, scale_b, bias, d, depth: tl.constexpr, STRIDE: tl.constexpr):
    lines = tl.arange(0, 32)
    sums = tl.zeros((32, 32), tl.float32)
    for start in range(0, depth, 128):
        k = start + tl.arange(0, 128)
        x, y = tl.load(a + lines[:, None] * depth + k[None, :]), tl.load(b + k[:, None] * 32 + lines[None, :])
        sums = tl.dot(x, y, sums)
    scales = tl.load(scale_a + STRIDE * lines)[:, None] * tl.load(scale_b + STRIDE * lines)[None, :]
    tl.store(d + lines[:, None] * 32 + lines[None, :], sums * scales + tl.load(bias + lines)[None, :])


@pytest.fixture
def problem():
    """A, B, D, and the options of Triton's K loop."""
    target = torch.cuda.get_device_properties().gcnArchName
    torch.manual_seed(0)
    fp8 = torch.float8_e4m3fnuz if "gfx942" in target else torch.float8_e4m3fn
    a, b = (torch.randn(shape, device="cuda").to(fp8) for shape in ((M, K), (K, N)))
    instruction = "v_mfma_f32_32x32x16_fp8_fp8" if "gfx942" in target else "v_mfma_f32_32x32x64_f8f6f4"
    return a, b, torch.empty(M, N, device="cuda"), {"target": target, "instruction": instruction, "k_order": "isa"}


@pytest.mark.parametrize(("block_k", "order", "fused"), [(128, "a-first", True), (64, "product", False)])
def test_block_scales(problem, block_k, order, fused):
    a, b, d, options = problem
    scale_a, scale_b = torch.rand(M, 3, device="cuda"), torch.rand(3, 2, device="cuda")
    block_scaled[(1,)](a, b, scale_a, scale_b, d, K, block_k, order == "product", num_warps=1, enable_fp_fusion=fused)
    options.update(promote_k=block_k, scale_order=order, unfused_scales=not fused)
    assert torch.equal(d.cpu(), wavemma.gemm(a, b, scale_a=scale_a, scale_b=scale_b, **options))


@pytest.mark.parametrize("rowwise", [False, True])
def test_tensorwise_and_rowwise_scales_with_a_bias(problem, rowwise):
    a, b, d, options = problem
    scale_a, scale_b = (torch.rand(shape if rowwise else (), device="cuda") for shape in ((M, 1), (1, N)))
    bias = torch.randn(N, device="cuda")
    line_scaled[(1,)](a, b, scale_a, scale_b, bias, d, K, int(rowwise), num_warps=1, enable_fp_fusion=True)
    expected = wavemma.gemm(a, b, bias, scale_a=scale_a, scale_b=scale_b, scale_order="product", **options)
    assert torch.equal(d.cpu(), expected)
