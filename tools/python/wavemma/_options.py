"""The keyword arguments that several functions share.

Their names, values and help come from the library's table of options. The annotations here are for type checkers.
"""

from __future__ import annotations

import difflib
import functools
import os
import typing
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

import numpy as np

from wavemma import _core
from wavemma._arrays import Array, Codes, Format, Packed, format_name, to_operands
from wavemma._checks import file_name
from wavemma._instruction import Instruction

if TYPE_CHECKING:
    from typing_extensions import Unpack as Unpack
else:
    Unpack = getattr(typing, "Unpack", None)  # Python 3.10 lacks it. Only annotations use it, and they are not run.

DEFAULT_TARGET = "gfx942"

KOrder: TypeAlias = str | int | Sequence[int]
Rounding: TypeAlias = Literal["nearest-even", "toward-zero"]
Overflow: TypeAlias = Literal["infinity", "saturate"]


class InstructionOptions(TypedDict, total=False):
    """What completes an instruction's name. None stands for the default everywhere."""

    wave: int | None
    modifiers: str | None
    a_format: Format | None
    b_format: Format | None
    scale_a_format: Format | None
    scale_b_format: Format | None


class ArithmeticOptions(InstructionOptions, total=False):
    """InstructionOptions, and what else decides an instruction's result."""

    mode: str | None
    arithmetic: str | os.PathLike[str] | None


class ExtraOperands(TypedDict, total=False):
    """The operands of sparse instructions, and scales.

    Attributes:
        index: Each stored value's position, 0 to 3. Without it, the sparse operand is given dense.
        scale_a: A's scales. A scaled instruction takes M x K/block. With any other, `gemm` takes floats for blocks of
            any shape: one number, M x 1, M x K/128. Default: 1.
        scale_b: B's scales: K/block x N, or floats likewise. Default: 1.
        zero_b: The zero points of an integer B, which `gemm` reads as (b - zero_b) * scale_b beside a 16-bit A.
    """

    index: Array | None
    scale_a: Array | None
    scale_b: Array | None
    zero_b: Array | None


class RunOptions(ArithmeticOptions, ExtraOperands, total=False):
    """ArithmeticOptions and ExtraOperands."""


class ScheduleOptions(ArithmeticOptions, total=False):
    """ArithmeticOptions, and how a GEMM kernel adds up and finishes its result."""

    swap_operands: bool
    split_k: int | None
    split_tile: int | None
    reduction: str | Sequence[int] | None
    collapse: Literal["per-tile", "hoisted"] | None
    part_format: Format | None
    reduction_format: Format | None
    scale_block: str | Sequence[int] | None
    promote_k: int | None
    scale_order: Literal["a-first", "b-first", "product"] | None
    unfused_scales: bool
    c_entry: Literal["first", "after"] | None
    alpha: float | None
    beta: float | None
    unfused: bool
    out_format: Format | None
    rounding: Rounding | None
    overflow: Overflow | None
    threads: int | None
    device: Literal["cpu", "cuda", "hip"] | None


class GemmOptions(ScheduleOptions, ExtraOperands, total=False):
    """ScheduleOptions and ExtraOperands."""


# Each kind takes the table's options up to the end of a group.
_KEYWORDS: dict[type, dict[str, str]] = {
    kind: {name: help for name, help in _core.keywords(last) if name not in ("target", "instruction")}
    for kind, last in (
        (InstructionOptions, _core.Group.FORMATS),
        (ArithmeticOptions, _core.Group.ARITHMETIC),
        (RunOptions, _core.Group.ARITHMETIC),
        (ScheduleOptions, _core.Group.THREADS),
        (GemmOptions, _core.Group.THREADS),
    )
}
for _kind, _help in _KEYWORDS.items():
    _kind.__doc__ = f"{_kind.__doc__}\n\nAttributes:" + "".join(f"\n    {name}: {_help[name]}" for name in _help)


_EXTRA_OPERANDS = frozenset(ExtraOperands.__annotations__)


def given_operands(
    a: Array, b: Array, c: Array | None, options: Mapping[str, Any]
) -> tuple[tuple[str, Array | None], ...]:
    extra = [item for item in options.items() if item[0] in _EXTRA_OPERANDS] if options else ()
    return (*extra, ("a", a), ("b", b), ("c", c))


def operand_codes(
    a: Array, b: Array, c: Array | None, options: Mapping[str, Any], *, packed: Packed = "unpack"
) -> dict[str, Codes]:
    """The operands that are given, by name."""
    return to_operands(given_operands(a, b, c, options), packed=packed)


def _plain(keyword: str, value: Any) -> Any:
    """The value as the extension takes it."""
    if keyword.endswith("_format"):
        return format_name(value, keyword)
    if keyword in ("k_order", "reduction") and not isinstance(value, str):
        return ",".join(map(str, np.ravel(value)))
    if keyword == "scale_block" and not isinstance(value, str):
        return "x".join(map(str, np.ravel(value)))
    if isinstance(value, os.PathLike) or (keyword == "arithmetic" and isinstance(value, str)):
        return file_name(value)
    return value.item() if isinstance(value, np.generic) else value


@functools.cache
def _known_keywords(accepted: type) -> dict[str, Any]:
    return {**_KEYWORDS.get(accepted, {}), **accepted.__annotations__}


def check_keywords(options: Mapping[str, Any], accepted: type) -> None:
    known = _known_keywords(accepted)
    for keyword in options.keys() - known.keys():
        nearest = difflib.get_close_matches(keyword, known, n=1)
        hint = f"did you mean {nearest[0]!r}?" if nearest else f"the options are {', '.join(known)}"
        raise TypeError(f"unexpected keyword argument {keyword!r}; {hint}")


def _check_agreement(instruction: Instruction, given: Mapping[str, Any]) -> None:
    own = {"target": instruction.target, "wave": instruction.wave, "modifiers": instruction.modifiers}
    for keyword, value in own.items():
        other = given.get(keyword)
        if value and other is not None and value != (_core.target_name(other) if keyword == "target" else other):
            raise _core.Error(f"{keyword}={other!r} contradicts the instruction, which has {value!r}")


def make_request(
    accepted: type,
    options: Mapping[str, Any],
    target: str | None,
    instruction: str | Instruction | None,
    k_order: KOrder | None = None,
) -> _core.Request:
    """A call's keywords for the extension. `accepted` is the TypedDict of its `options`."""
    if isinstance(instruction, Instruction):
        request = _core.Request(instruction.target, instruction.name, instruction.wave, instruction.modifiers)
        given = {"target": target, "k_order": k_order, **options}
    else:
        request = _core.Request(DEFAULT_TARGET, None, None, None)
        given = {"target": target, "instruction": instruction, "k_order": k_order, **options}
    if options:
        check_keywords(options, accepted)
    if isinstance(instruction, Instruction) and (options or target is not None):
        _check_agreement(instruction, given)
    for keyword, value in given.items():
        if value is not None and keyword not in _EXTRA_OPERANDS and not request.set(keyword, _plain(keyword, value)):
            raise TypeError(f"{keyword} cannot be {value!r}")
    return request
