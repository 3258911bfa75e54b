"""A golden result in one line of a test."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from wavemma._arrays import Array
from wavemma._diagnose import diagnose_request
from wavemma._instruction import Instruction
from wavemma._options import GemmOptions, KOrder, make_request

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["assert_matches"]


def assert_matches(
    got: Array,
    a: Array,
    b: Array,
    c: Array | None = None,
    target: str | None = None,
    instruction: str | Instruction | None = None,
    k_order: KOrder | None = None,
    *,
    bitwise: bool = True,
    **options: Unpack[GemmOptions],
) -> None:
    """Fails, with the diagnosis as its message, unless `got` has the bits of `gemm(a, b, c, ...)`.

    If `got` has a narrower floating-point type than the instruction's result, that type is the default `out_format`.
    NaNs are compared by their bits only where those were measured.

    Args:
        got: A kernel's output. The arguments that follow are those of `gemm`.
        bitwise: If false, a right product passes even if it was summed or rounded in another way. That is for
            arithmetic that is only assumed, and for a kernel whose order is unknown.

    Raises:
        AssertionError: `got` differs.
        Error: The other arguments are not a valid GEMM.
    """
    __tracebackhide__ = True
    request = make_request(GemmOptions, options, target, instruction, k_order)
    shape, sides = tuple(np.shape(got)), (*np.shape(a)[-2:-1], *np.shape(b)[1:][-1:])
    if len(sides) == 2 and shape[-2:] != sides:
        raise AssertionError(f"the output has the shape {shape}, but D's matrices are {sides[0]}x{sides[1]}")
    stacks = (tuple(np.shape(x))[:-2] for x in (a, b, c) if x is not None)
    batches = max(stacks, key=lambda stack: (np.prod(stack), len(stack)))
    if np.prod(batches) > 1 and shape[:-2] != batches:
        raise AssertionError(f"the output has the shape {shape}, but D's batches are {batches}")
    diagnosis = diagnose_request(request, got, a, b, c, options, narrowed=True)
    if not (diagnosis.match or (diagnosis.verdict == "right" and not bitwise)):
        used = diagnosis.instruction
        raise AssertionError(f"the output is not that of {used} on {used.target}\n{diagnosis}")
