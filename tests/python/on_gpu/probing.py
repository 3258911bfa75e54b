"""`probe` recovers the schedules that Triton compiles."""

import pytest
import torch
import triton
import triton.language as tl

import wavemma

M, N, K = 32, 64, 128


@triton.jit
def partial_products(a, b, parts, depth: tl.constexpr, BLOCK_K: tl.constexpr, SPLIT_K: tl.constexpr):
    rows, cols = tl.arange(0, 32)[:, None], tl.arange(0, 64)[None, :]
    total = tl.zeros((32, 64), tl.float32)
    for start in range(tl.program_id(0) * BLOCK_K, depth, SPLIT_K * BLOCK_K):
        k = start + tl.arange(0, BLOCK_K)
        total = tl.dot(tl.load(a + rows * depth + k[None, :]), tl.load(b + k[:, None] * 64 + cols), total)
    tl.store(parts + tl.program_id(0) * 32 * 64 + rows * 64 + cols, total)


@pytest.mark.parametrize(
    ("dtype", "block_k", "split_k", "side", "kpack"),
    [
        (torch.float16, 64, 1, 16, 2),
        (torch.float16, 64, 1, 16, 1),
        (torch.float16, 32, 1, 32, 1),
        (torch.float16, 128, 1, 32, 2),
        (torch.float16, 32, 4, 16, 2),
        (torch.bfloat16, 32, 2, 32, 2),
        (torch.bfloat16, 64, 2, 16, 2),
        (torch.bfloat16, 16, 4, 32, 1),
        (torch.bfloat16, 16, 8, 16, 1),
        (torch.bfloat16, 128, 1, 16, 2),
    ],
)
def test_the_options_give_its_bits_on_fresh_data(dtype, block_k, split_k, side, kpack):
    def matmul(a, b):
        parts = torch.empty(split_k, M, N, device="cuda")
        partial_products[(split_k,)](
            a, b, parts, K, block_k, split_k, matrix_instr_nonkdim=side, kpack=kpack, num_warps=2
        )
        return sum(parts[1:], parts[0])

    a, b = (torch.randn(shape, device="cuda").to(dtype) for shape in ((M, K), (K, N)))
    report = wavemma.probe(matmul, a, b, torch.cuda.get_device_properties().gcnArchName)
    assert report.verdict == "reproduced", report
    assert report.gemm_options.get("split_k", 1) == split_k
    assert torch.equal(wavemma.gemm(a, b, **report.gemm_options), matmul(a, b).cpu())
