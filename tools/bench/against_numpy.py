"""Times the Python package against NumPy's OpenBLAS and ml_dtypes, on one thread. See docs/performance.md.

Run it with PyPI's NumPy: `python tools/bench/against_numpy.py [models] [data] [shapes] [calls]`.
"""

from __future__ import annotations

import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

# OpenBLAS reads these as it loads. A forced core type would halve the yardstick.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)

import ml_dtypes
import numpy as np

import wavemma

Work = tuple[Callable[[], object], float]
"""A call, and how many products or values it handles."""
Rows = Iterator[tuple[str, Work, Work]]

BF16 = ml_dtypes.bfloat16
ROUNDS = 7


def normal(*shape: int, seed: int = 0) -> Any:
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)


def gemm(a: Any, b: Any, c: Any = None, **options: Any) -> Work:
    return partial(wavemma.gemm, a, b, c, threads=1, **options), a.size * b.shape[-1]


def blas(a: Any, b: Any) -> Work:
    return partial(np.matmul, a, b), a.size * b.shape[-1]


def repeated(call: Callable[[], object], amount: float) -> Work:
    return lambda: [call() for _ in range(500)], 500 * amount


X, Y = normal(1024, 1024), normal(1024, 1024, seed=1)
A, B = X.astype(BF16), Y.astype(BF16)


def models() -> Rows:
    usual = blas(X, Y)
    for target in "gfx942", "gfx1201", "gfx1100", "gfx1250", "gfx908", "gfx90a":
        yield f"bf16 on {target}", gemm(A, B, target=target), usual
        yield f"f16 on {target}", gemm(X.astype(np.float16), Y.astype(np.float16), target=target), usual
    for target in "gfx942", "gfx950", "gfx1201", "gfx1250":
        fp8 = ml_dtypes.float8_e4m3fnuz if target == "gfx942" else ml_dtypes.float8_e4m3fn
        yield f"fp8 on {target}", gemm(X.astype(fp8), Y.astype(fp8), target=target), usual
    for name in "fp8", "fp4":
        (a, scale_a), (b, scale_b) = (
            wavemma.quantize_mx(X, name, operand="a"),
            wavemma.quantize_mx(Y, name, operand="b"),
        )
        for target in "gfx950", "gfx1250":
            yield f"MX {name} on {target}", gemm(a, b, scale_a=scale_a, scale_b=scale_b, target=target), usual
    for target in "gfx1201", "gfx1100":
        halves = X.astype(np.float16), Y.astype(np.float16)
        yield f"f16 result on {target}", gemm(*halves, target=target, instruction="v_wmma_f16_16x16x16_f16"), usual
    i8 = (40 * X).clip(-128, 127).astype(np.int8)
    yield "i8", gemm(i8, i8), usual
    yield "xf32", gemm(X, Y, instruction="v_mfma_f32_16x16x8_xf32"), usual
    yield "f32", gemm(X, Y), usual
    yield "f64", gemm(X.astype(float), Y.astype(float)), blas(X.astype(float), Y.astype(float))


def softmax(scores: Any) -> Any:
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return (weights / weights.sum(-1, keepdims=True)).astype(BF16)


def data() -> Rows:
    x, a, b = X[:256], A[:256], B[:, :256]
    tiny = (1e-12 * x).astype(BF16)
    mask = np.triu(np.full((256, 256), np.finfo(np.float32).min), 1)
    bits = np.random.default_rng(0).integers(0, 2**16, x.shape, np.uint16).view(BF16)
    kinds = {
        "softmax weights": (softmax(11.3 * x), b),
        "nearly one-hot weights": (softmax(25 * x), b),
        "values near 1e-12": (tiny, tiny.T),
        "masked C": (a, b, mask),
        "random bits": (bits, bits.T),
    }
    for name, operands in kinds.items():
        for target in "gfx942", "gfx1201", "gfx1100", "gfx1250", "gfx908":
            yield f"{name} on {target}", gemm(*operands, target=target), gemm(a, b, target=target)


def shapes() -> Rows:
    weights = normal(4096, 4096)
    w = weights.astype(BF16)
    matvec = blas(weights, weights[:1].T)
    yield "one row times W.T, over NumPy's f32", gemm(w[:1], w.T), matvec
    yield "one row times W, over the same", gemm(w[:1], w), matvec
    yield "W times one column, over the same", gemm(w, w[:1].T), matvec
    yield "K = 16, over 1024^3", gemm(w[:2048, :16], w[:16, :2048]), gemm(A, B)
    for size in 64, 16:
        batch = w.reshape(-1, size, size)[: 2**22 // size**2]
        yield f"batches of {size}^3, over 1024^3", gemm(batch, batch), gemm(A, B)


def calls() -> Rows:
    mfma = wavemma.find_instruction("v_mfma_f32_16x16x16_bf16", target="gfx942")
    a, b = A[:16, :16], B[:16, :16]
    run = partial(wavemma.run_registers, mfma, wavemma.pack(mfma, "a", a), wavemma.pack(mfma, "b", b))
    yield "run_registers, over its share of a GEMM", repeated(run, 16**3), gemm(A, B)
    yield "gemm of 16^3, over the same", repeated(partial(wavemma.gemm, a, b), 16**3), gemm(A, B)
    values = normal(4096, 4096)
    cast = partial(values.astype, BF16), 1
    yield "quantize to bf16, over ml_dtypes", (partial(wavemma.quantize, values, "bf16", threads=1), 1), cast
    yield "quantize_mx, over the same", (partial(wavemma.quantize_mx, values, "fp4", operand="a", threads=1), 1), cast


def ratio(*sides: Work) -> float:
    """Of the least times per product, taken in turn."""
    least = [float("inf")] * 2
    for _ in range(ROUNDS):
        for side, (call, amount) in enumerate(sides):
            start = time.process_time()
            call()
            least[side] = min(least[side], (time.process_time() - start) / amount)
    return least[0] / least[1]


def main() -> None:
    warnings.simplefilter("ignore", wavemma.Note)
    groups = {group.__name__: group for group in (models, data, shapes, calls)}
    for name in sys.argv[1:] or groups:
        if name not in groups:
            sys.exit(f"unknown group '{name}'; the groups are {', '.join(groups)}")
        for what, work, yardstick in groups[name]():
            print(f"{name:8}{what:44}{ratio(work, yardstick):6.1f}", flush=True)


if __name__ == "__main__":
    main()
