"""The arithmetic that gives the tests of machine code their expected values agrees with NumPy and ml_dtypes."""

import ml_dtypes
import numpy as np
import pytest
from number_formats import BF16, E2M1, E2M3, E3M2, E4M3, E4M3_FNUZ, E5M2, E5M2_FNUZ, F16, Float, Rounding, same

FORMATS = {
    "float16": F16,
    "bfloat16": BF16,
    "float8_e4m3fn": E4M3,
    "float8_e5m2": E5M2,
    "float8_e4m3fnuz": E4M3_FNUZ,
    "float8_e5m2fnuz": E5M2_FNUZ,
    "float6_e2m3fn": E2M3,
    "float6_e3m2fn": E3M2,
    "float4_e2m1fn": E2M1,
}


@pytest.mark.parametrize(("name", "of"), FORMATS.items(), ids=FORMATS)
def test_values_and_ties_convert_as_in_ml_dtypes(name: str, of: Float) -> None:
    dtype, storage = getattr(ml_dtypes, name, np.float16), np.uint16 if of.bits == 16 else np.uint8
    codes = np.arange(0, 1 << of.bits, 37 if of.bits == 16 else 1).astype(storage)
    values = codes.view(dtype).astype(np.float32)
    np.testing.assert_array_equal([of.value(int(code)) for code in codes], values)
    with np.errstate(over="ignore"):
        between = np.outer(values[np.isfinite(values)], np.float32([1, 0.5, 1.0625, 1.125, 1.25, 1.3])).ravel()
        expected = between.astype(dtype).view(storage)
    for value, code in zip(between.tolist(), expected.tolist(), strict=True):
        assert same(code, of.code(value), of.bits, of), value


def test_directed_rounding_never_passes_the_value() -> None:
    values = [1.0009, -1e-20, 1e9, 2.0]
    assert [F16.code(x, Rounding.UP) for x in values] == [0x3C01, 0x8000, 0x7C00, 0x4000]
    assert [F16.code(x, Rounding.DOWN) for x in values] == [0x3C00, 0x8001, 0x7BFF, 0x4000]
    assert [F16.code(x, Rounding.TOWARD_ZERO) for x in values] == [0x3C00, 0x8000, 0x7BFF, 0x4000]
