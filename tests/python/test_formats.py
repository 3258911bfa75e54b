"""Encoding and decoding, against ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest
from support import QUIET, command, normal, same_bits

import wavemma

pytestmark = [pytest.mark.filterwarnings(QUIET), pytest.mark.filterwarnings("ignore::RuntimeWarning")]

TYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e4m3fn": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "e2m3": ml_dtypes.float6_e2m3fn,
    "e3m2": ml_dtypes.float6_e3m2fn,
    "e2m1": ml_dtypes.float4_e2m1fn,
    "e8m0": ml_dtypes.float8_e8m0fnu,
}


def every_code(dtype):
    return np.arange(2 ** ml_dtypes.finfo(dtype).bits, dtype=f"u{np.dtype(dtype).itemsize}")


def assert_same(x, y):
    """The same bits, or both NaN."""
    assert x.dtype == y.dtype
    numbers = ~np.isnan(y)
    assert np.array_equal(~np.isnan(x), numbers)
    np.testing.assert_array_equal(x[numbers].view(f"u{x.itemsize}"), y[numbers].view(f"u{x.itemsize}"))


@pytest.mark.parametrize(("name", "dtype"), TYPES.items())
def test_every_code_decodes_and_encodes_as_in_ml_dtypes(name, dtype):
    codes = every_code(dtype)
    values = codes.view(dtype).astype(np.float64)
    assert_same(wavemma.decode(codes, name), values)
    assert_same(wavemma.quantize(values, name), codes.view(dtype))
    assert wavemma.dtype_of(name) == dtype


@pytest.mark.parametrize(("name", "dtype"), [item for item in TYPES.items() if item[0] != "e8m0"])
def test_every_tie_its_neighbours_and_overflow_round_as_in_ml_dtypes(name, dtype):
    values = every_code(dtype).view(dtype).astype(np.float64)
    values = np.unique(np.abs(values[np.isfinite(values)]))
    values = np.append(values, 2 * values[-1] - values[-2])
    ties = ((values[1:] + values[:-1]) / 2).astype(np.float32)
    x = np.concatenate([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), [np.finfo("f4").max]])
    x = np.concatenate([x, -x])
    assert_same(wavemma.quantize(x, dtype, overflow="infinity"), x.astype(dtype))


def test_values_out_of_range_saturate_with_a_note():
    with pytest.warns(wavemma.Note, match="1 saturated"):
        assert wavemma.quantize([1000.0, 1.0], "e4m3fn").tolist() == [448, 1]
    assert wavemma.quantize(1.99, "e2m1", rounding="toward-zero") == 1.5


@pytest.mark.parametrize("operand", ["a", "b"])
def test_mx_blocks_are_those_of_the_command(tmp_path, operand):
    x = normal((2, 40, 70), np.float32)
    np.save(tmp_path / "x", x)
    command(*f"quantize x.npy --to fp6 --block 16 --operand {operand} -o v.npy --scales s.npy".split(), cwd=tmp_path)
    values, scales = wavemma.quantize_mx(x, "mxfp6", operand=operand, block=16)
    assert same_bits(values, np.load(tmp_path / "v.npy").view(TYPES["e2m3"]))
    assert same_bits(scales, np.load(tmp_path / "s.npy").view(TYPES["e8m0"]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: wavemma.quantize(np.ones(2, np.uint8), "bf16"), "raw codes"),
        (lambda: wavemma.quantize([np.nan], "fp4"), "only finite values"),
        (lambda: wavemma.quantize([1.0], "fp5"), "unknown number format"),
        (lambda: wavemma.quantize_mx([[1.0]], "fp4", operand="a", block=0), "16 or 32|32 or 16"),
        (lambda: wavemma.quantize_mx([[1.0]], "fp4", operand="c"), "'a' or 'b'"),
        (lambda: wavemma.decode(np.ones(1, TYPES["e5m2"]), "e4m3fn"), "holds e5m2 values"),
        (lambda: wavemma.decode(np.array([16], np.uint8), "fp4"), "4 bits"),
        (lambda: wavemma.decode(np.array([1], np.uint8), "bf16"), "uint16"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(wavemma.Error, match=message):
        call()


def test_plain_integers_decode_as_codes():
    assert wavemma.decode([0x38, 0xC0], "e4m3fn").tolist() == [1, -2]
    for code in (0x138, -1):
        with pytest.raises(wavemma.Error, match="too wide for e4m3fn"):
            wavemma.decode([code], "e4m3fn")
