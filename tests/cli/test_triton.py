"""`launch` on the code objects that the installed Triton compiles, which it does without a GPU.

Compiling takes most of the time, so each case runs on some of the targets.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
import pytest
from conftest import ROOT, Program
from launching import E2M1, launch, pack_nibbles

triton = pytest.importorskip("triton", reason="needs Triton: pip install triton")
kernels = pytest.importorskip("triton_sources")
pytestmark = pytest.mark.usefixtures("needs_launch")

TYPES = {
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp32": np.float32,
    "fp64": np.float64,
    "fp8e4nv": ml_dtypes.float8_e4m3fn,
    "fp8e5": ml_dtypes.float8_e5m2,
    "fp8e4b8": ml_dtypes.float8_e4m3fnuz,
    "fp8e5b16": ml_dtypes.float8_e5m2fnuz,
    "i8": np.int8,
    "u8": np.uint8,
    "i32": np.int32,
}
NAMES = {np.dtype(dtype): name for name, dtype in TYPES.items()}


@dataclass(frozen=True)
class Gpu:
    wavemma: Program
    target: str

    def __call__(self, kernel: Any, grid: tuple[int, ...], *arguments: Any, **options: Any) -> list[Any]:
        """Compiles and launches as Triton's runtime would, and returns the arguments afterwards."""
        constants = {name: options.pop(name) for name in kernel.arg_names[len(arguments) :]}
        signature, hints = {}, {}
        for i, (name, value) in enumerate(zip(kernel.arg_names, arguments, strict=False)):
            if isinstance(value, np.ndarray):
                signature[name] = "*" + NAMES[value.dtype]
                hints[(i,)] = [["tt.divisibility", 16], ["tt.pointer_range", 32]]
            else:
                signature[name] = "i32" if isinstance(value, int) else "fp32"
                hints[(i,)] = [["tt.divisibility", 16]] if value % 16 == 0 else []
        signature |= dict.fromkeys(constants, "constexpr")
        wave = 64 if self.target.startswith("gfx9") else 32
        source = triton.compiler.ASTSource(kernel, signature, constants, hints)
        compiled = triton.compile(source, triton.backends.compiler.GPUTarget("hip", self.target, wave), options)
        code = self.wavemma.folder / "kernel.hsaco"
        code.write_bytes(compiled.asm["hsaco"])
        code.with_suffix(".s").write_text(compiled.asm["amdgcn"])
        block, shared = compiled.metadata.num_warps * wave, compiled.metadata.shared
        return launch(self.wavemma, code, self.target, kernel.__name__, grid, block, [*arguments, None, None], shared)

    def assert_product(self, d: np.ndarray, exact: np.ndarray) -> None:
        """RDNA3's WMMA is slightly inexact even on small integers, which can also tip a tie in a 16-bit result."""
        slack = self.target == "gfx1100" and d.dtype != np.int32
        bounds = {"rtol": float(ml_dtypes.finfo(d.dtype).eps), "atol": 0.01} if slack else {"rtol": 0, "atol": 0}
        np.testing.assert_allclose(d.astype(float), exact.astype(d.dtype).astype(float), **bounds)

    def fp8(self, name: str) -> str:
        """Triton's name for the target's own `fp8` or `bf8`. Other names pass."""
        own = {"fp8": "fp8e4b8", "bf8": "fp8e5b16"} if self.target == "gfx942" else {"fp8": "fp8e4nv", "bf8": "fp8e5"}
        return own.get(name, name)


TARGETS = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"]


@pytest.fixture(params=TARGETS)
def gpu(wavemma: Program, request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> Gpu:
    monkeypatch.setenv("TRITON_CACHE_DIR", str(ROOT / "build" / "triton-cache"))
    return Gpu(wavemma, request.param)


def on_targets(names: str, cases: list[Any]) -> pytest.MarkDecorator:
    """Gives each case one of the first three targets and one of the others, in turn."""
    rows = [
        (TARGETS[(number + offset) % 6], *(case if "," in names else [case]))
        for number, case in enumerate(cases)
        for offset in (0, 3)
    ]
    return pytest.mark.parametrize(f"gpu,{names}", rows, indirect=["gpu"], ids=str)


def integers(shape: tuple[int, int], name: str, seed: int) -> np.ndarray:
    """Values that every format holds and whose products add exactly, so that any order of k gives one answer."""
    return np.random.default_rng(seed).integers(-3, 4, shape).astype(np.float32).astype(TYPES[name])


@on_targets(
    "inputs,output,tile,b_is_nxk,slices,options",
    [
        ("fp16", "fp32", (16, 16, 16), False, 1, {"num_warps": 1, "num_stages": 1}),
        ("fp16", "fp16", (128, 128, 32), False, 1, {"num_warps": 8, "num_stages": 2}),
        ("bf16", "bf16", (64, 32, 32), True, 1, {"num_warps": 2, "num_stages": 3}),
        ("fp16", "fp32", (64, 64, 32), False, 1, {"matrix_instr_nonkdim": 16}),
        ("fp16", "fp32", (4, 64, 64), False, 1, {"num_warps": 1}),
        ("fp32", "fp32", (32, 32, 16), False, 1, {}),
        ("i8", "i32", (64, 64, 64), False, 1, {}),
        ("fp8", "fp32", (32, 64, 64), False, 1, {}),
        ("bf8", "fp16", (32, 32, 64), True, 1, {}),
        ("fp16", "fp32", (32, 32, 32), False, 4, {}),
        ("fp16", "fp16", (32, 32, 32), True, 2, {}),
    ],
)
def test_matmul(
    gpu: Gpu, inputs: str, output: str, tile: tuple[int, ...], b_is_nxk: bool, slices: int, options: dict[str, int]
) -> None:
    m, n, k = 70, 144, 272
    a, b = integers((m, k), gpu.fp8(inputs), 1), integers((k, n), gpu.fp8(inputs), 2)
    grid = (math.ceil(m / tile[0]), math.ceil(n / tile[1]), slices)
    shape = {"BM": tile[0], "BN": tile[1], "BK": tile[2], "B_IS_NXK": b_is_nxk}
    d = np.zeros((m, n), TYPES[output])
    d = gpu(kernels.matmul, grid, a, b.T if b_is_nxk else b, d, m, n, k, **shape, **options)[2]
    gpu.assert_product(d, a.astype(np.float32) @ b.astype(np.float32))


@pytest.mark.parametrize(
    ("gpu", "formats"),
    [
        ("gfx950", ("e2m1", "bf16")),
        *itertools.product(("gfx950", "gfx1250"), (("e2m1", "e2m1"), ("e4m3", "e2m1"), ("e5m2", "e4m3"))),
    ],
    indirect=["gpu"],
    ids=str,
)
def test_dot_scaled(gpu: Gpu, formats: tuple[str, str]) -> None:
    size, k = 64, 256
    rng = np.random.default_rng(3)
    stored, scales, values = [], [], []
    for name in formats:
        codes = rng.integers(0, 16, (size, k), np.uint8)
        wider = {"e4m3": "fp8e4nv", "e5m2": "fp8e5", "bf16": "bf16"}.get(name)
        stored.append(E2M1[codes].astype(TYPES[wider]) if wider else pack_nibbles(codes))
        scales.append(rng.integers(126, 129, (size, k // 32), np.uint8))
        values.append(E2M1[codes] * (1 if name == "bf16" else np.exp2(scales[-1] - 127.0).repeat(32, 1)))
    d = np.zeros((size, size), np.float32)
    d = gpu(kernels.scaled_matmul, (1,), *stored, *scales, d, k, A=formats[0], B=formats[1], SIZE=size, num_warps=2)[4]
    gpu.assert_product(d, values[0] @ values[1].T)


@on_targets("name,bm,bn,bound", [("fp16", 32, 32, 2e-3), ("bf16", 32, 32, 2e-2), ("fp16", 64, 64, 2e-3)])
def test_attention(gpu: Gpu, name: str, bm: int, bn: int, bound: float) -> None:
    q, k, v = np.random.default_rng(4).normal(size=(3, 128, 64)).astype(TYPES[name])
    out = gpu(kernels.attention, (128 // bm,), q, k, v, np.zeros_like(q), 128, 0.125, BM=bm, BN=bn, DEPTH=64)[3]
    p = np.tril(np.exp(q.astype(float) @ k.astype(float).T * 0.125))
    np.testing.assert_allclose(out.astype(float), p / p.sum(1, keepdims=True) @ v.astype(float), atol=bound)


@on_targets("what", ["softmax", "layer_norm", "sort", "cumsum", "argmax"])
def test_row_operations(gpu: Gpu, what: str) -> None:
    x = np.random.default_rng(5).normal(size=(3, 200)).astype(np.float32)
    y = gpu(kernels.by_row, (3,), x, np.zeros_like(x), 200, WHAT=what, BLOCK=256)[1]
    expected = {
        "softmax": np.exp(x) / np.exp(x).sum(1, keepdims=True),
        "layer_norm": (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5),
        "cumsum": x.cumsum(1, float),
        "sort": np.sort(x),
        "argmax": x == x.max(1, keepdims=True),
    }
    np.testing.assert_allclose(y, expected[what], rtol=1e-5, atol=1e-5 if what == "cumsum" else 1e-7)


@on_targets("name,bound", [("fp32", 1e-6), ("fp64", 1e-14)])
def test_functions(gpu: Gpu, name: str, bound: float) -> None:
    x = np.random.default_rng(6).uniform(0.01, 8, 256).astype(TYPES[name])
    v = x.astype(float)
    expected = [
        np.exp(v), np.exp2(v), np.log(v), np.log2(v), np.sin(v), np.cos(v), np.sqrt(v), v**-0.5, list(map(math.erf, v)),
        1 / (1 + np.exp(-v)), np.floor(v), v.clip(1, 2), np.tanh(v), v**v, np.log1p(v), np.expm1(v), np.arctan(v),
    ]  # fmt: skip
    y = gpu(kernels.functions, (1,), x, np.zeros((len(expected), 256), x.dtype), N=256)[1]
    np.testing.assert_allclose(y, expected, rtol=bound)


@on_targets(
    "names", [("fp32", "fp8"), ("bf16", "fp8"), ("fp16", "bf8"), ("fp8", "fp32"), ("bf8", "bf16"), ("fp32", "bf16")]
)
def test_conversions(gpu: Gpu, names: tuple[str, str]) -> None:
    source, result = (TYPES[gpu.fp8(name)] for name in names)
    rng = np.random.default_rng(7)
    x = (rng.uniform(-200, 200, 1024) * np.exp2(rng.integers(-12, 1, 1024))).astype(source)
    y = gpu(kernels.convert, (1,), x, np.zeros(1024, result), N=1024)[1]
    np.testing.assert_array_equal(y.astype(float), x.astype(np.float32).astype(result).astype(float))


def test_atomics_and_a_lock(gpu: Gpu) -> None:
    x = np.random.default_rng(8).integers(0, 32, 4 * 256, np.int32)
    zeros = np.zeros(32, np.int32)
    after = gpu(kernels.count, (4,), x, zeros, zeros, np.zeros(1, np.float32), zeros[:1], N=256)
    np.testing.assert_array_equal(after[1:3], [np.bincount(x)] * 2)
    assert after[3] == x.max()


@pytest.mark.parametrize("gpu", ["gfx950"], indirect=True)
def test_fp4_packed_along_n(gpu: Gpu) -> None:
    rng = np.random.default_rng(9)
    a, b = rng.integers(0, 16, (64, 128), np.uint8), rng.integers(0, 16, (128, 64), np.uint8)
    ones, d = np.full((64, 4), 127, np.uint8), np.zeros((64, 64), np.float32)
    d = gpu(kernels.mxfp4_packed_along_n, (1,), pack_nibbles(a), pack_nibbles(b), ones, ones, d)[4]
    np.testing.assert_array_equal(d, E2M1[a] @ E2M1[b])
    assert "ds_read_b64_tr_b4" in (gpu.wavemma.folder / "kernel.s").read_text()
