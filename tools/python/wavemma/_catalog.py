"""What exists: targets, instructions and arithmetic models."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from wavemma import _core
from wavemma._arrays import Format, format_name
from wavemma._checks import optional_text, text, wave_size, whole_number
from wavemma._instruction import Instruction, instruction_from
from wavemma._options import DEFAULT_TARGET, InstructionOptions, Unpack, make_request


@dataclass(frozen=True)
class Target:
    """A GPU with matrix instructions. Its name, an alias or a product can be given as `target=`."""

    name: str
    architecture: str
    default_wave: int
    products: tuple[str, ...]
    aliases: tuple[str, ...]


def targets() -> list[Target]:
    """Every known GPU."""
    return [
        Target(row["target"], row["architecture"], row["default_wave"], tuple(row["products"]), tuple(row["aliases"]))
        for row in json.loads(_core.targets())
    ]


def models() -> dict[str, str]:
    """What each arithmetic model computes, by the name that `arithmetic=` takes."""
    return {row["name"]: row["summary"] for row in json.loads(_core.models())}


def instructions(
    target: str | None = None,
    *,
    wave: int | None = None,
    type: Format | None = None,
    shape: str | tuple[int, ...] | None = None,
    kind: str | None = None,
) -> list[Instruction]:
    """The instructions that meet every condition given.

    Args:
        target: Default: one target for each instruction set.
        wave: 32 or 64. Default: both.
        type: A format that A or B can have. "fp8" and "bf8" mean the target's own, FNUZ or OCP.
        shape: (M, N), (M, N, K), or the like of "16x16x32".
        kind: "dense", "sparse", "scaled" or "virtual"; or "mfma", "smfmac", "wmma" or "swmmac".
    """
    type_name = None if type is None else format_name(type, "type")
    tile = shape if shape is None or isinstance(shape, str) else "x".join(map(str, np.ravel(shape)))
    rows = _core.instructions(
        optional_text(target, "target"), wave_size(wave), type_name, tile, optional_text(kind, "kind")
    )
    return [instruction_from(row) for row in json.loads(rows)]


def info(
    instruction: str | Instruction, *, target: str | None = None, **options: Unpack[InstructionOptions]
) -> dict[str, Any]:
    """All that is known of an instruction, as `wavemma info --format json` prints it: names, modifiers, sources."""
    details: dict[str, Any] = json.loads(_core.details(make_request(InstructionOptions, options, target, instruction)))
    return details


def find_instruction(
    name: str | Instruction, *, target: str | None = None, **options: Unpack[InstructionOptions]
) -> Instruction:
    """The instruction with this mnemonic, alias, or clang builtin, LLVM intrinsic, ROCDL or IREE name."""
    return instruction_from(json.loads(_core.instruction(make_request(InstructionOptions, options, target, name))))


def usual_instruction(
    a_type: Format,
    b_type: Format | None = None,
    *,
    target: str = DEFAULT_TARGET,
    wave: int | None = None,
    sparse: bool = False,
    scale_block: int | None = None,
) -> Instruction:
    """The instruction that `gemm` picks for operands of these types; B's is A's by default.

    It is the 16x16 instruction with the longest K that reads the types as they are, and accumulates in f32, f64 or i32.
    """
    a = format_name(a_type, "a_type")
    b = a if b_type is None else format_name(b_type, "b_type")
    block = whole_number(scale_block or 0, "scale_block", 0, 2**31 - 1)
    name = _core.usual_mnemonic(text(target, "target"), a, b, bool(sparse), block, wave_size(wave))
    return find_instruction(name, target=target, wave=wave, a_format=a, b_format=b)
