"""Where elements live."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from wavemma import _core
from wavemma._arrays import Array, from_codes, to_codes
from wavemma._catalog import find_instruction
from wavemma._checks import text, whole_number
from wavemma._evidence import warn
from wavemma._instruction import Instruction
from wavemma._options import InstructionOptions, Unpack, make_request


class Layout:
    """Where an instruction reads an operand's elements, or writes those of D. It draws itself in Jupyter.

    `lane`, `register` and `bit` have the operand's shape: (rows, cols), or (blocks, rows, cols) if there are several
    blocks. They tell where each element's lowest bit is, and hold -1 for an element that is in no register. Registers
    count from the operand's first.

    Attributes:
        copies: Every place of each element, in ascending lanes: the operand's shape, then (copies, 3) for lane,
            register and bit. RDNA3 keeps several copies of A and B.
    """

    def __init__(self, instruction: Instruction, operand: str) -> None:
        self.instruction = instruction
        self.operand = _core.operand_name(text(operand, "operand"))
        slots = from_codes(_core.slots(self._request(), operand))
        self.copies: NDArray[np.int32] = slots[0] if len(slots) == 1 else slots
        self.copies.flags.writeable = False
        self.lane, self.register, self.bit = (self.copies[..., 0, field] for field in range(3))

    @property
    def shape(self) -> tuple[int, ...]:
        """The operand's shape."""
        return tuple(self.lane.shape)

    def elements_at(self, lane: int, register: int, bit: int = 0) -> list[tuple[int, ...]]:
        """The indices of the elements that read this bit: none if it is unused, several under a broadcast."""
        limits = (self.instruction.wave, self.instruction.registers[self.operand], 32)
        if not all(0 <= at < limit for at, limit in zip((lane, register, bit), limits, strict=True)):
            raise _core.Error(f"lane, register and bit must be below {limits}, not {(lane, register, bit)}")
        place = (whole_number(at, "a lane, register or bit", 0, 1023) for at in (lane, register, bit))
        found = _core.elements_at(self._request(), self.operand, *place)
        return [element[-len(self.shape) :] for element in found]

    def formulas(self, *, inverse: bool = False) -> list[str]:
        """C expressions for an element's place, as in "lane = m + 16 * (k / 4)"; if inverse, for a place's element."""
        return _core.formulas(self._request(), self.operand, bool(inverse))

    def export(self, form: str) -> str:
        """Code to paste, for "c", "triton", "gluon", "cute", "flydsl" or "iree". Raises Error if that cannot say it."""
        return _core.export_layout(self._request(), self.operand, text(form, "form"))

    def svg(self) -> str:
        """The matrix with a lane in each cell, coloured by lane and register."""
        return _core.layout_svg(self._request(), self.operand)

    def _repr_svg_(self) -> str:
        return self.svg()

    def __str__(self) -> str:
        return _core.layout_text(self._request(), self.operand).rstrip()

    def __repr__(self) -> str:
        return f"<Layout of {self.operand} in {self.instruction} on {self.instruction.target}>"

    def _request(self) -> _core.Request:
        return make_request(InstructionOptions, {}, None, self.instruction)


def layout(
    instruction: str | Instruction, operand: str, *, target: str | None = None, **options: Unpack[InstructionOptions]
) -> Layout:
    """The layout of "a", "b", "c", "d", "index", "scale_a" or "scale_b"."""
    found = find_instruction(instruction, target=target, **options)
    warn(found.evidence.notes)
    return Layout(found, operand)


def pack(
    instruction: str | Instruction,
    operand: str,
    matrix: Array,
    *,
    target: str | None = None,
    **options: Unpack[InstructionOptions],
) -> Array:
    """The registers that hold an operand, as uint32 words of shape (registers, lanes).

    The matrix has the layout's shape, and is converted as `gemm` converts its operands. It goes where a kernel would
    put it: the broadcasts of cbsz, abid and blgp happen when the instruction runs.
    """
    request = make_request(InstructionOptions, options, target, instruction)
    registers = _core.pack(request, text(operand, "operand"), to_codes(matrix, operand))
    warn(request.notes)
    return from_codes(registers, like=matrix)


def unpack(
    instruction: str | Instruction,
    operand: str,
    registers: Array,
    *,
    target: str | None = None,
    **options: Unpack[InstructionOptions],
) -> Array:
    """The matrix that an operand's registers hold; the inverse of `pack`.

    `registers` are 32-bit words of shape (registers, lanes) or (lanes, registers), or a row of values for each lane.
    """
    request = make_request(InstructionOptions, options, target, instruction)
    return from_codes(
        _core.unpack(request, text(operand, "operand"), to_codes(registers, operand, packed="bytes")), like=registers
    )
