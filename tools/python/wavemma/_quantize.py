"""Values in other number formats, and in the orders that kernels load."""

from __future__ import annotations

from typing import Literal

import numpy as np

from wavemma import _core
from wavemma._arrays import Array, Codes, Format, dtype_of, format_name, from_codes, is_tensor, to_codes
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
    scale_rounding: Literal["floor", "even", "up"] = "floor",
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
        scale_rounding: The rule for e8m0 scales: OCP's, Quark's or Triton's.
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
        text(scale_rounding, "scale_rounding"),
        text(rounding, "rounding"),
        thread_count(threads),
    )
    assert scales is not None
    return from_codes(values, like=x), from_codes(scales, like=x)


def quantize_scaled(
    x: Array, to: Format, *, per: str | tuple[int, int], largest: float | None = None, threads: int = 0
) -> tuple[Array, Array]:
    """Elements and their f32 scales, as aiter's `pertoken_quant` computes them, and as `gemm` takes them.

    A scale is its block's largest magnitude over `largest`, or 1 if that is zero. An element is its value over the
    scale. Both divisions are in f32. Each matrix of a batch has scales of its own.

    Args:
        x: The values.
        to: The elements' format, such as "e4m3fnuz" for gfx942, "fp8" or "i8".
        per: What shares a scale: "tensor", "row", "column", or a block such as (1, 128) or (128, 128).
        largest: What a block's largest magnitude is scaled to. Default: the largest element.
        threads: Default: one per CPU.
    """
    name = format_name(to, "to")
    block = per if isinstance(per, str) else "x".join(map(str, np.ravel(per)))
    limit = None if largest is None else float(largest)
    values, scales, _ = _core.quantize_scaled(_values(x, name), name, block, limit, thread_count(threads))
    assert scales is not None
    return from_codes(values, like=x), from_codes(scales, like=x)


def preshuffle(
    x: Array,
    order: Literal["weights-16", "weights-32", "scales-16", "scales-32", "aiter-scales"],
    *,
    inverse: bool = False,
) -> Array:
    """Weights or MX scales in the order that a kernel loads them, with the same type.

    Args:
        x: N x K weights, or M or N x K/32 scales. Scales are padded to whole tiles with 1.
        order: "weights-16" and "weights-32" are aiter's `shuffle_weight` for 16 or 32 rows. "scales-16" and "scales-32"
            are Triton's for the 16x16 and 32x32 instructions. "aiter-scales" is aiter's `e8m0_shuffle`.
        inverse: Undo that order. Any padding stays.
    """
    shuffled = from_codes(
        _core.preshuffle(to_codes(x, "x", packed="bytes"), text(order, "order"), bool(inverse)), like=x
    )
    return shuffled.view(x.dtype) if is_tensor(x) else shuffled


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
