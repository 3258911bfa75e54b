"""Seeded test vectors."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Literal

import numpy as np

from wavemma import _core
from wavemma._arrays import Array, from_codes
from wavemma._checks import file_name, text, whole_number
from wavemma._evidence import evidence_from, warn
from wavemma._instruction import Instruction, instruction_from
from wavemma._options import KOrder, ScheduleOptions, Unpack, make_request


class GoldenSet:
    """Operands with their result, from `golden` or `load_golden`.

    `a`, `b`, `c`, `d`, `index`, `scale_a`, `scale_b` and `zero_b` are NumPy arrays, or None where the set has no such
    operand. They are a GEMM's matrices, or one instruction's uint32 registers of shape (executions, registers, lanes).
    They are copies: changing one does not change what `save` writes.
    """

    def __init__(self, handle: _core.GoldenSet) -> None:
        self._handle = handle
        self.instruction = instruction_from(json.loads(handle.details()))
        self.evidence = evidence_from(json.loads(handle.evidence()))
        self.a, self.b, self.c, self.d = map(self._operand, "abcd")
        self.index, self.scale_a, self.scale_b = map(self._operand, ("index", "scale_a", "scale_b"))
        self.zero_b = self._operand("zero_b")

    def save(
        self, folder: str | os.PathLike[str], *, safetensors: bool = False, cases: bool = False, header: str = ""
    ) -> list[Path]:
        """Writes the set as `wavemma golden -o` does, and returns its files.

        Args:
            folder: It is created if it is missing. A set that is there is replaced, but no other file.
            safetensors: One safetensors file, in place of an npy file for each operand.
            cases: Also cases.jsonl.
            header: Also a C header of this name, with ".h".
        """
        path = file_name(folder)
        names = self._handle.save(path, bool(safetensors), bool(cases), text(header, "header"))
        return [Path(path, name) for name in names]

    def __repr__(self) -> str:
        return f"<GoldenSet of {self.instruction} on {self.instruction.target}, with d of shape {self.d.shape}>"

    def _operand(self, name: str) -> Array:
        codes = self._handle.operand(name)
        return None if codes is None else from_codes(codes)


def golden(
    instruction: str | Instruction | None = None,
    *,
    target: str | None = None,
    size: tuple[int, int, int] | None = None,
    pattern: Literal["random", "edges", "layout", "exact"] = "random",
    seed: int = 0,
    count: int | None = None,
    k_order: KOrder | None = None,
    **options: Unpack[ScheduleOptions],
) -> GoldenSet:
    """Seeded operands and their result; the same bytes as `wavemma golden` gives, on every machine.

    Args:
        instruction: Any of its names, or an Instruction. Default: `usual_instruction` for `a_format`, or for f16.
        target: Default: "gfx942".
        size: (M, N, K) of a whole GEMM. Without it the set is of one instruction.
        pattern: "edges" has ties, cancellation, subnormals, overflow and NaN. With "layout" each output names its
            place. No model rounds "exact".
        seed: From 0 to 2**63 - 1.
        count: Executions of one instruction. Default: 8.
        k_order: As for `gemm`.
        **options: See ScheduleOptions; without a size, only ArithmeticOptions.
    """
    if size is not None:
        if np.shape(size) != (3,) or min(size) < 1:
            raise _core.Error(f"size takes (M, N, K) with sizes of at least 1, not {size!r}")
        m, n, k = (whole_number(side, "size", 1, 2**40) for side in size)
        size = m, n, k
    count = None if count is None else whole_number(count, "count", 1, 2**16)
    seed = whole_number(seed, "seed", 0, 2**63 - 1)
    request = make_request(ScheduleOptions, options, target, instruction, k_order)
    made = GoldenSet(_core.make_golden(request, size, text(pattern, "pattern"), seed, count))
    warn(request.notes)
    return made


def load_golden(folder: str | os.PathLike[str]) -> GoldenSet:
    """A stored set. Raises Error if one of its files is not as its manifest records it."""
    return GoldenSet(_core.load_golden(file_name(folder)))
