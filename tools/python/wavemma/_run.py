"""One instruction."""

from __future__ import annotations

from wavemma import _core
from wavemma._arrays import Array, from_codes, to_operands
from wavemma._evidence import warn
from wavemma._instruction import Instruction
from wavemma._options import RunOptions, Unpack, extra_operands, make_request


def run(
    instruction: str | Instruction,
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    target: str | None = None,
    **options: Unpack[RunOptions],
) -> Array:
    """D of one execution of an instruction, from matrices.

    They are converted as `gemm` converts its operands. One number fills an operand, and smaller matrices are padded
    with zeros. Several blocks take a dimension before the rows and columns.
    """
    request = make_request(RunOptions, options, target, instruction)
    d = _core.run(request, to_operands(a=a, b=b, c=c, **extra_operands(options)))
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
    """D's registers after one execution of an instruction, as uint32 words of shape (registers, lanes).

    Each operand is registers, in a form that `unpack` takes.
    """
    request = make_request(RunOptions, options, target, instruction)
    d = _core.run_registers(request, to_operands(a=a, b=b, c=c, **extra_operands(options)))
    warn(request.notes)
    return from_codes(d, like=a)
