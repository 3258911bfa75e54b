"""`gemm` and `emulate` on tensors on a real NVIDIA GPU, against the same call on the CPU."""

import os
import subprocess
import sys
from typing import Any

import pytest
import torch

import wavemma
from wavemma.testing import assert_matches

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU"),
    pytest.mark.filterwarnings("ignore::wavemma.Note"),
]


def normal(*shape: int, dtype: torch.dtype = torch.bfloat16) -> torch.Tensor:
    return torch.randn(shape, device="cuda").to(dtype)


def codes(limit: int, *shape: int, least: int = 0) -> torch.Tensor:
    return torch.randint(least, limit, shape, dtype=torch.uint8, device="cuda")


def expect_same(*operands: Any, **options: Any) -> None:
    expect_cpu_result(wavemma.gemm(*operands, **options), *operands, **options)


def expect_cpu_result(got: torch.Tensor, *operands: Any, **options: Any) -> None:
    def on_cpu(value: Any) -> Any:
        return value.detach().cpu() if isinstance(value, torch.Tensor) else value

    expected = wavemma.gemm(*map(on_cpu, operands), **{name: on_cpu(value) for name, value in options.items()})
    assert (got.is_cuda, got.dtype, got.shape) == (True, expected.dtype, expected.shape)
    assert torch.equal(got.cpu().view(torch.uint8), expected.view(torch.uint8))


@pytest.mark.parametrize("target", ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"])
def test_d_stays_on_the_gpu(target: str) -> None:
    expect_same(normal(70, 130), normal(130, 50), normal(70, 50, dtype=torch.float32), target=target)


def test_any_strides_batches_and_a_bias() -> None:
    heads = normal(2, 33, 4, 40).permute(0, 2, 1, 3)
    expect_same(heads, heads.mT, normal(33, dtype=torch.float32), out_format="bf16", alpha=0.125)
    expect_same(heads[..., ::2], normal(9, 20).T, swap_operands=True, split_k=2)
    expect_same(normal(1, 8).expand(5, 8), normal(8, 3), 1.5)


def test_operands_may_be_on_the_host() -> None:
    a, b = normal(9, 20), normal(20, 7)
    expect_same(a.cpu(), b)
    expect_same(a, b.cpu(), normal(9, 7, dtype=torch.float32).cpu().numpy())


def test_other_types_are_converted_and_checked() -> None:
    a = normal(3, 20, 9, dtype=torch.float32).mT
    expect_same(a, normal(20, 7, dtype=torch.float64), normal(9, 7), instruction="v_mfma_f32_16x16x16_f16")
    with pytest.raises(wavemma.Error, match="f16"):
        wavemma.gemm(a * 1e9, a.mT, instruction="v_mfma_f32_16x16x16_f16")


def test_scales_of_both_kinds_and_weights() -> None:
    a, b = normal(20, 256, dtype=torch.float8_e4m3fn), normal(256, 128, dtype=torch.float8_e4m3fn)
    expect_same(a, b, target="gfx950", scale_a=codes(130, 20, 8, least=124), scale_b=codes(130, 8, 128, least=124))
    expect_same(a, b, target="gfx950", scale_a=normal(20, 2, dtype=torch.float32), scale_b=normal(2, 1))
    expect_same(a, b, target="gfx950", scale_a=normal(dtype=torch.float32), scale_b=2.0)
    expect_same(normal(5, 256), codes(16, 256, 8), b_format="u4", scale_b=normal(2, 8), zero_b=codes(16, 2, 8))


def test_fp4_packed_or_not() -> None:
    a, b = (codes(256, *shape).view(torch.float4_e2m1fn_x2) for shape in ((9, 64), (64, 7)))
    expect_same(a, b, target="gfx950")
    formats = {"a_format": "fp4", "b_format": "fp4", "target": "gfx950"}
    expect_same(codes(16, 9, 128), codes(16, 128, 7), **formats)
    with pytest.raises(wavemma.Error, match="too wide"):
        wavemma.gemm(codes(17, 9, 128, least=16), codes(16, 128, 7), **formats)


def test_a_sparse_batch() -> None:
    a = normal(3, 6, 32) * torch.tensor([1, 0, 0, 1], device="cuda").repeat(8)
    expect_same(a, normal(32, 5), instruction="v_smfmac_f32_16x16x32_bf16")


@pytest.mark.parametrize("swap", [False, True])
def test_sparse_indices_on_the_gpu(swap: bool) -> None:
    stored, index, dense = normal(3, 6, 16), codes(4, 3, 6, 16), normal(32, 5)
    operands = (dense.T, stored.mT) if swap else (stored, dense)
    options = {"instruction": "v_smfmac_f32_16x16x32_bf16", "swap_operands": swap}
    expect_same(*operands, index=index.mT if swap else index, **options)
    with pytest.raises(wavemma.Error, match=r"0x4.* too wide"):
        wavemma.gemm(*operands, index=(index.mT if swap else index).clone().fill_(4), **options)


@pytest.mark.parametrize("shapes", [((0, 4), (4, 3)), ((2, 0), (0, 3)), ((0, 2, 4), (4, 3))])
def test_empty_operands(shapes: tuple[tuple[int, ...], ...]) -> None:
    expect_same(*(normal(*shape) for shape in shapes))


def test_it_runs_on_the_current_stream_without_waiting() -> None:
    a, b = torch.zeros(64, 64, dtype=torch.bfloat16, device="cuda"), normal(64, 64)
    wavemma.gemm(a, b)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        wavemma.gemm(a.fill_(2), b)
        torch.cuda._sleep(1 << 29)
        d = wavemma.gemm(a.fill_(1), b)
        assert not stream.query()
    stream.synchronize()
    assert torch.equal(d.cpu(), wavemma.gemm(a.cpu(), b.cpu()))


def test_a_capture_is_refused() -> None:
    a = normal(8, 8)
    wavemma.gemm(a, a)
    with torch.cuda.graph(torch.cuda.CUDAGraph()), pytest.raises(wavemma.Error, match="CUDA graph"):
        wavemma.gemm(a, a)
    expect_same(a, a)


def test_a_forked_child_computes_on_the_cpu() -> None:
    expect_same(normal(8, 8), normal(8, 8))
    ones = torch.ones(2, 128).numpy()
    if (child := os.fork()) == 0:
        status = 1
        try:
            status = int(wavemma.gemm(ones, ones.T, target="gfx950", a_format="fp4", b_format="fp4")[0, 0] != 128)
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


FILL_THE_CACHE = """
import torch, wavemma
a = torch.ones(2048, 2048, dtype=torch.bfloat16, device="cuda")
wavemma.gemm(a[:1, :16], a[:16, :1])
kept, size = [], 1 << 34
while size >= 1 << 21:
    try:
        kept.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
    except torch.OutOfMemoryError:
        size //= 2
kept.clear()
assert (wavemma.gemm(a, a).cpu() == 2048).all()
"""


def test_memory_that_torch_has_cached_is_used() -> None:
    """In a process whose module has kept no memory yet."""
    assert subprocess.run([sys.executable, "-c", FILL_THE_CACHE], check=False).returncode == 0


def test_the_cpu_can_be_named() -> None:
    a = normal(8, 8)
    assert torch.equal(wavemma.gemm(a, a, device="cpu"), wavemma.gemm(a, a).cpu())


def test_judging_uses_the_gpu() -> None:
    a, b = normal(512, 1024), normal(1024, 512)
    d = wavemma.gemm(a.cpu(), b.cpu(), split_k=2).cuda()
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        assert_matches(d, a, b)
    assert any("wavemma" in event.name for event in profile.events())
    assert wavemma.diagnose(d.T, a, b).causes[0].exact


def train_a_layer(device: str, dtype: torch.dtype = torch.bfloat16) -> None:
    layer = torch.nn.TransformerEncoderLayer(32, 2, 48, dropout=0, batch_first=True, device=device, dtype=dtype)
    layer(normal(2, 9, 32, dtype=dtype).to(device)).square().sum().backward()


@pytest.mark.parametrize("autocast", [False, True])
def test_emulate_replaces_the_same_products_as_on_the_cpu(autocast: bool) -> None:
    def check(call: Any) -> None:
        expect_cpu_result(call.d.detach().contiguous(), call.a, call.b, call.c, **call.options)

    records = []
    for device, on_product in ("cpu", None), ("cuda", check):
        emulation = wavemma.torch.emulate("gfx1100", strict=True, on_product=on_product)
        with emulation, torch.autocast(device, torch.bfloat16, enabled=autocast):
            train_a_layer(device, torch.float32 if autocast else torch.bfloat16)
        records.append(emulation.replaced)
    assert records[0] == records[1]
    assert {product.backward for product in records[1]} == {False, True}


def test_emulate_takes_quantized_products() -> None:
    a, b = normal(32, 64, dtype=torch.float8_e4m3fn), normal(16, 64, dtype=torch.float8_e4m3fn).T
    rows, cols = normal(32, 1, dtype=torch.float32), normal(1, 16, dtype=torch.float32)
    whole = codes(256, 32, 32).view(torch.int8)
    with torch.inference_mode(), wavemma.torch.emulate("gfx950", strict=True):
        scaled, exact = torch._scaled_mm(a, b, rows, cols, out_dtype=torch.bfloat16), torch._int_mm(whole, whole)
    expect_cpu_result(scaled, a, b, target="gfx950", scale_a=rows, scale_b=cols, out_format="bf16")
    assert torch.equal(exact.cpu(), whole.cpu().int() @ whole.cpu().int())


def test_a_report_measures_on_the_gpu() -> None:
    with wavemma.torch.report("gfx1100", against="gfx942") as report:
        train_a_layer("cuda")
    assert "linear1" in str(report)
    assert all(0 <= layer.targets[0].sum_error < 1e-4 for layer in report.layers)
