"""A row of the catalogue."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from wavemma._evidence import Evidence, evidence_from


@dataclass(frozen=True, repr=False)
class Instruction:
    """An instruction on one target, in one wave size. It can stand wherever an instruction's name does.

    Attributes:
        name: The mnemonic.
        modifiers: As the assembler writes them.
        k: For a sparse instruction, the expanded one.
        blocks: How many independent products it computes.
        formats: Each operand's number format, with these modifiers.
        registers: How many 32-bit registers each operand takes.
        scale_block: How many k share a scale, if it takes scales.
        cycles: None where no source gives them.
    """

    target: str
    name: str
    wave: int
    modifiers: str
    m: int
    n: int
    k: int
    blocks: int
    kind: Literal["dense", "sparse", "scaled", "virtual"]
    formats: dict[str, str]
    registers: dict[str, int]
    scale_block: int | None
    cycles: int | None
    evidence: Evidence

    def __str__(self) -> str:
        return f"{self.name} {self.modifiers}".strip()

    def __repr__(self) -> str:
        return f"<Instruction {self} on {self.target}, wave{self.wave}>"

    def __hash__(self) -> int:
        return hash(repr(self))


def instruction_from(row: dict[str, Any]) -> Instruction:
    return Instruction(
        name=row["instruction"],
        modifiers=row.get("modifiers", ""),
        formats={name: operand["format"] for name, operand in row["operands"].items()},
        registers={name: operand["registers"] for name, operand in row["operands"].items()},
        evidence=evidence_from(row, "evidence"),
        **{key: row[key] for key in ("target", "wave", "m", "n", "k", "blocks", "kind", "scale_block", "cycles")},
    )
