"""`quantize`, against ml_dtypes."""

from typing import Any

import ml_dtypes
import numpy as np
import pytest
from conftest import Program
from numpy.typing import NDArray
from safetensors.numpy import load_file

MX_TYPES = ["float8_e4m3fn", "float8_e5m2", "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"]


def wide_values(*shape: int) -> NDArray[np.float32]:
    random = np.random.default_rng(shape)
    return (random.standard_normal(shape) * 2.0 ** random.integers(-28, 20, shape)).astype(np.float32)


def saturating_cast(values: NDArray[Any], dtype: Any) -> NDArray[Any]:
    largest = float(ml_dtypes.finfo(dtype).max)
    return np.asarray(values.clip(-largest, largest).astype(dtype))


@pytest.mark.parametrize("name", [*MX_TYPES, "float16", "bfloat16", "float8_e4m3fnuz", "float8_e5m2fnuz"])
def test_rounds_as_ml_dtypes_does(wavemma: Program, name: str) -> None:
    values = wide_values(2, 300, 301)
    np.save(wavemma.folder / "x.npy", values)
    summary = wavemma.json("quantize", "x.npy", "--to", name, "-o", "q.npy")
    expected = saturating_cast(values, np.dtype(name))
    assert np.load(wavemma.folder / "q.npy").tobytes() == expected.tobytes()
    assert summary["changed"] == np.sum(expected.astype(np.float32) != values)
    assert summary["became_zero"] == np.sum(expected.astype(np.float32) == 0)


def test_rounding_and_overflow_options(wavemma: Program) -> None:
    command = ("quantize", "1e6 2047.9 1e-9", "--to", "f16", "-o", "-")
    assert wavemma(*command).stdout.split() == ["65504.0", "2048.0", "0.0"]
    assert "3 values changed, 1 saturated, 1 became zero" in wavemma(*command).stderr
    assert wavemma(*command, "--overflow", "infinity").stdout.split() == ["inf", "2048.0", "0.0"]
    assert wavemma(*command, "--rounding", "toward-zero").stdout.split() == ["65504.0", "2047.0", "0.0"]


def test_safetensors_reads_the_result(wavemma: Program) -> None:
    wavemma("quantize", "1.5 -3", "--to", "bf16", "-o", "q.safetensors:q")
    q = load_file(wavemma.folder / "q.safetensors")["q"]
    assert (q.dtype, q.astype(float).ravel().tolist()) == (ml_dtypes.bfloat16, [1.5, -3])


@pytest.mark.parametrize("name", MX_TYPES)
@pytest.mark.parametrize("block", [16, 32])
def test_mx_follows_the_ocp_rule(wavemma: Program, name: str, block: int) -> None:
    values = wide_values(2, 9, 70)
    np.save(wavemma.folder / "x.npy", values)
    wavemma("quantize", "x.npy", "--to", name, "--operand", "a", "--block", block, "-o", "q.npy", "--scales", "s.npy")
    largest = np.maximum.reduceat(abs(values), np.arange(0, 70, block), axis=-1)
    exponents = np.frexp(largest)[1] - ml_dtypes.finfo(np.dtype(name)).maxexp
    np.testing.assert_array_equal(np.load(wavemma.folder / "s.npy"), exponents + 127)
    expected = saturating_cast(np.ldexp(values, -exponents.repeat(block, -1)[..., :70]), np.dtype(name))
    assert np.load(wavemma.folder / "q.npy").tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    ("scale", "extension"), [("e8m0", "npy"), ("e8m0", "safetensors"), ("e4m3", "npy"), ("e5m3", "npy")]
)
def test_gemm_takes_mx_operands_as_they_are(wavemma: Program, scale: str, extension: str) -> None:
    random = np.random.default_rng(0)
    operands = {"a": random.standard_normal((20, 200)), "b": 50 * random.standard_normal((200, 30))}
    options = []
    for name, values in operands.items():
        np.save(wavemma.folder / "x.npy", values)
        codes, scales = f"{name}.{extension}", f"scale_{name}.{extension}"
        blocks = ("--operand", name, "--block", 16, "--scale-format", scale, "--scales", scales)
        wavemma("quantize", "x.npy", "--to", "fp4", *blocks, "-o", codes)
        options += [f"--{name}", codes, f"--scale-{name}", scales, f"--scale-{name}-format", scale]
    wavemma("gemm", "-t", "gfx1250", "v_wmma_scale16_f32_32x16x128_f4", *options, "-o", "d.npy")
    exact = operands["a"] @ operands["b"]
    assert np.linalg.norm(np.load(wavemma.folder / "d.npy") - exact) < 0.2 * np.linalg.norm(exact)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("x.npy --to fp4 -o q.npy", "entry [0][1] is nan"),
        ("x.npy --to f16 -o x.npy", "overwrite the input"),
        ("codes.npy --to f16 -o q.npy", "codes.npy:bf16"),
        ("x.npy --to f16 -o q.npy --block 16", "--block needs --scales"),
        ("x.npy --to fp4 -o q.npy --scales s.npy", "--operand"),
        ("x.npy --to fp8 -o q.npy --per row", "--per needs --scales"),
        ("x.npy --to fp8 -o q.npy --scales s.npy --per row --operand a", "cannot be used with"),
        ("x.npy --to mxfp8 -o q.npy --scales s.npy --per row", "write --to fp8"),
        ("x.npy --to fp4 -o q.npy --scales s.npy --operand a --scale-format e4m3 --scale-rounding up", "not e8m0"),
        ("x.npy --to fp4 -o q.npy --scales q.npy --operand a", "same file"),
        ("x.npy --to f16 -o q.npy --scales s.npy --operand a", "cannot be an MX element"),
        ("x.npy --to fp4 -o q.npy --scales s.npy:f32 --operand a", "the tensor to write is e8m0"),
    ],
)
def test_bad_usage_is_explained_and_writes_nothing(wavemma: Program, options: str, message: str) -> None:
    np.save(wavemma.folder / "x.npy", np.array([[1, np.nan]]))
    np.save(wavemma.folder / "codes.npy", np.zeros(2, np.uint16))
    assert message in wavemma.error("quantize", *options.split())
    assert sorted(path.name for path in wavemma.folder.iterdir()) == ["codes.npy", "x.npy"]
