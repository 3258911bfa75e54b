"""A golden result in one line of a test."""

from __future__ import annotations

import numpy as np

from wavemma import _core
from wavemma._arrays import Array
from wavemma._diagnose import diagnose_request
from wavemma._evidence import warn
from wavemma._instruction import Instruction
from wavemma._options import GemmOptions, KOrder, Unpack, make_request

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

    What is not named is inferred: the instruction, the order of k, the split of K and the place of C. The check passes
    if a legal choice of these gives every bit. What is named is binding.

    If `got` has a narrower floating-point type than the instruction's result, that type is the default `out_format`.
    NaNs are compared by their bits only where those were measured.

    Args:
        got: A kernel's output. The arguments that follow are those of `gemm`.
        bitwise: If false, a product also passes if it is right to within rounding, as for `compare --bound`. That is
            for arithmetic that is only assumed, and for atomic additions. It fails where rounding could hide a fault.

    Raises:
        AssertionError: `got` differs, or the check cannot tell.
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
    demand = _core.Demand.BITS if bitwise else _core.Demand.WITHIN_ROUNDING
    diagnosis, met = diagnose_request(request, got, a, b, c, options, demand)
    if not met:
        used = diagnosis.instruction
        claim = "is not shown to be" if diagnosis.verdict == "cannot-tell" else "is not"
        raise AssertionError(f"the output {claim} that of {used} on {used.target}\n{diagnosis}")
    warn(diagnosis.observations)
