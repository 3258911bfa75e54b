"""Times wavemma.gemm on tensors on a GPU, over torch's f32 GEMM without TF32 on the same shapes. See docs/gpu.md."""

import argparse
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch

import wavemma

SIDE = 8192
ROUNDS = 3


@dataclass(frozen=True)
class Row:
    target: str
    instruction: str
    dtype: str
    size: tuple[int, int, int] = (SIDE, SIDE, SIDE)
    batch: tuple[int, ...] = ()
    softmax: bool = False
    block_scales: bool = False
    options: dict[str, Any] = field(default_factory=dict)


BF16 = ("gfx942", "v_mfma_f32_16x16x16_bf16", "bfloat16")
FP8 = ("gfx942", "v_mfma_f32_16x16x32_fp8_fp8", "float8_e4m3fnuz")
MX = ("gfx950", "v_mfma_scale_f32_32x32x64_f8f6f4")
WITH_SOFTMAX = [
    BF16,
    ("gfx1201", "v_wmma_f32_16x16x16_bf16", "bfloat16"),
    ("gfx1100", "v_wmma_f32_16x16x16_bf16", "bfloat16"),
    ("gfx908", "v_mfma_f32_16x16x16f16", "float16"),
    ("gfx908", "v_mfma_f32_16x16x8bf16", "bfloat16"),
    ("gfx90a", "v_mfma_f32_16x16x16bf16_1k", "bfloat16"),
    ("gfx1250", "v_wmma_f32_16x16x32_bf16", "bfloat16"),
]
ROWS = [
    *(Row(*row, softmax=softmax) for row in WITH_SOFTMAX for softmax in (False, True)),
    Row("gfx950", "v_mfma_f32_16x16x32_f16", "float16"),
    Row("gfx942", "v_mfma_f32_16x16x8_xf32", "float32"),
    Row(*FP8),
    Row(*FP8, block_scales=True),
    Row(*MX, "float8_e4m3fn"),
    Row(*MX, "fp4"),
    Row("gfx1201", "v_wmma_f32_16x16x16_fp8_fp8", "float8_e4m3fn"),
    Row("gfx1201", "v_wmma_f16_16x16x16_f16", "float16"),
    Row("gfx1100", "v_wmma_f16_16x16x16_f16", "float16"),
    Row("gfx90a", "v_mfma_f32_16x16x8bf16", "bfloat16"),
    Row("gfx1250", "v_wmma_scale_f32_16x16x128_f8f6f4", "fp4"),
    Row("gfx942", "v_mfma_f32_16x16x4_f32", "float32"),
    Row("gfx942", "v_mfma_f64_16x16x4_f64", "float64"),
    Row("gfx942", "v_mfma_i32_16x16x32_i8", "int8"),
    Row("gfx1100", "v_wmma_i32_16x16x16_iu8", "int8", options={"modifiers": "clamp"}),
    Row("gfx942", "v_smfmac_f32_16x16x32_bf16", "bfloat16"),
    Row("gfx942", "v_smfmac_f32_16x16x64_fp8_fp8", "float8_e4m3fnuz"),
    Row(*BF16, size=(1024, 1024, 1024)),
    Row(*BF16, size=(1, 4096, 4096)),
    Row(*BF16, size=(16, SIDE, SIDE)),
    Row(*BF16, size=(SIDE, 16, SIDE)),
    Row(*BF16, size=(SIDE, SIDE, 64)),
    Row(*BF16, size=(1024, 1024, 64), batch=(96,)),
    Row(*BF16, size=(64, 64, 64), batch=(4096,)),
    Row(*BF16, size=(16, 16, 16)),
]


def milliseconds(work: Callable[[], object]) -> float:
    """The fastest of several rounds, after one to warm up."""
    work()
    times = []
    for _ in range(ROUNDS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(float(start.elapsed_time(end)))
    return min(times)


def in_type(values: torch.Tensor, dtype: str) -> torch.Tensor:
    if dtype == "fp4":
        return torch.randint(16, values.shape, dtype=torch.uint8, device="cuda")
    return (values * 30 if dtype == "int8" else values).to(getattr(torch, dtype))


def measure(row: Row) -> tuple[float, float]:
    m, n, k = row.size
    a, b = torch.randn(*row.batch, m, k, device="cuda"), torch.randn(*row.batch, k, n, device="cuda")
    baseline = milliseconds(lambda: a @ b)
    options = dict(row.options)
    if row.softmax:
        a = torch.softmax(a * 20, -1)
    if "smfmac" in row.instruction:
        a = a[:, ::2]
        options["index"] = torch.tensor([1, 2], dtype=torch.uint8, device="cuda").repeat(m, k // 4)
    if "scale" in row.instruction:
        for name, shape in (("scale_a", (m, k // 32)), ("scale_b", (k // 32, n))):
            options[name] = torch.randint(125, 130, shape, dtype=torch.uint8, device="cuda")
    if row.block_scales:
        options["scale_a"] = torch.rand(m, k // 128, device="cuda")
        options["scale_b"] = torch.rand(k // 128, n // 128, device="cuda")
    if row.dtype == "fp4":
        options.update(a_format="fp4", b_format="fp4")
    a, b = in_type(a, row.dtype), in_type(b, row.dtype)
    return milliseconds(lambda: wavemma.gemm(a, b, None, row.target, row.instruction, **options)), baseline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="only the rows whose line begins with text that has this")
    wanted = parser.parse_args().filter
    torch.backends.cuda.matmul.allow_tf32 = False
    warnings.simplefilter("ignore", wavemma.Note)
    print(torch.cuda.get_device_name())
    for row in ROWS:
        shape = "x".join(map(str, row.batch + row.size))
        label = f"{row.target} {row.instruction} {row.dtype} {shape}"
        label += " softmax" * row.softmax + " block scales" * row.block_scales
        if wanted in label:
            time, baseline = measure(row)
            rate = math.prod(row.batch + row.size) / time / 1e6
            print(f"{label:84} {time:9.3f} ms {time / baseline:6.2f}x {rate:7.0f} G products/s", flush=True)


if __name__ == "__main__":
    main()
