"""Values from one number format to another."""

from __future__ import annotations

from typing import Literal

import numpy as np

from wavemma import _core
from wavemma._arrays import Array, Codes, Format, dtype_of, format_name, from_codes, to_codes
from wavemma._checks import text, thread_count, whole_number
from wavemma._evidence import warn
from wavemma._options import Overflow, Rounding


def _values(x: Array, to: str) -> Codes:
    codes = to_codes(x, "x")
    if codes[0].startswith("u") and not _core.format_name(to).startswith(("i", "u")):
        raise _core.Error("an unsigned array is taken for raw codes; decode x, or convert it to a signed type")
    return codes


def quantize(
    x: Array, to: Format, *, rounding: Rounding = "nearest-even", overflow: Overflow = "saturate", threads: int = 0
) -> Array:
    """Every value, rounded once to a format. A Note says if any was out of its range.

    "fp8" and "bf8" are OCP's here; gfx942's are "e4m3fnuz" and "e5m2fnuz". An infinity never turns finite. torch has no
    type for fp6, bf6 or unpacked fp4, so a tensor of these comes back as uint8 codes.
    """
    name = format_name(to, "to")
    values, _, losses = _core.quantize(
        _values(x, name), name, text(rounding, "rounding"), text(overflow, "overflow"), thread_count(threads)
    )
    warn([f"rounding to {values[0]}: {losses}"] if losses else [])
    return from_codes(values, like=x)


def quantize_mx(
    x: Array,
    to: Format,
    *,
    operand: Literal["a", "b"],
    block: int = 32,
    scale_format: Format = "e8m0",
    rounding: Rounding = "nearest-even",
    threads: int = 0,
) -> tuple[Array, Array]:
    """The elements and scales of a block-scaled (MX) operand, as `gemm` takes them.

    Args:
        x: The values.
        to: The elements' format: "fp8", "bf8", "fp6", "bf6" or "fp4", with or without "mx" before it.
        operand: With "a", k runs along rows, as in M x K. With "b" it runs down columns, as in K x N.
        block: How many k share a scale: 32 or 16.
        scale_format: "e8m0", "e4m3" or "e5m3".
        rounding: Of the elements, which always saturate.
        threads: Default: one per CPU.
    """
    if operand not in ("a", "b"):
        raise _core.Error(f"operand is 'a' or 'b', not {operand!r}")
    name, scale = format_name(to, "to").lower().removeprefix("mx"), format_name(scale_format, "scale_format")
    values, scales, _ = _core.quantize_mx(
        _values(x, name),
        name,
        operand == "a",
        whole_number(block, "block", 0, 2**31 - 1),
        scale,
        text(rounding, "rounding"),
        thread_count(threads),
    )
    assert scales is not None
    return from_codes(values, like=x), from_codes(scales, like=x)


def decode(codes: Array, format: Format) -> Array:
    """The float64 values of an array that holds one raw code of the format in each entry."""
    given, name = to_codes(codes, "codes"), _core.format_name(format_name(format, "format"))
    if given[0] != name and not given[0].startswith(("i", "u")):
        raise _core.Error(f"the array holds {given[0]} values; view it as integers to read it as codes of {name}")
    width = dtype_of(name).itemsize
    if given[1].itemsize > width:
        if np.any(given[1] >> 8 * width):
            raise _core.Error(f"a code is negative, or too wide for {name}")
        given = f"u{8 * width}", given[1].astype(f"u{width}")
    return from_codes(_core.decode(given, name), like=codes)
