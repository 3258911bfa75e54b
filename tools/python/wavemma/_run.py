"""One instruction."""

from __future__ import annotations

from wavemma import _core
from wavemma._arrays import Array, from_codes
from wavemma._evidence import warn
from wavemma._instruction import Instruction
from wavemma._options import RunOptions, Unpack, make_request, operand_codes


def run(
    instruction: str | Instruction,
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    target: str | None = None,
    **options: Unpack[RunOptions],
) -> Array:
    """D of an instruction, from matrices.

    They are converted as `gemm` converts its operands. One number fills an operand, and smaller matrices are padded
    with zeros. Several blocks take a dimension before the rows and columns. Further dimensions before those count
    executions, and are broadcast as in NumPy.
    """
    request = make_request(RunOptions, options, target, instruction)
    d = _core.run(request, operand_codes(a, b, c, options))
    warn(request.notes)
    return from_codes(d, like=a)


def run_registers(
    instruction: str | Instruction,
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    target: str | None = None,
    **options: Unpack[RunOptions],
) -> Array:
    """D's registers after an instruction, as uint32 words of shape (registers, lanes).

    Each operand is registers, in a form that `unpack` takes. Dimensions before the last two count executions, and are
    broadcast as in NumPy.
    """
    request = make_request(RunOptions, options, target, instruction)
    d = _core.run_registers(request, operand_codes(a, b, c, options, packed="bytes"))
    warn(request.notes)
    return from_codes(d, like=a)
