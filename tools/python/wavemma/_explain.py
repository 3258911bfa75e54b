"""Why an output has the bits that it has."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from wavemma import _core
from wavemma._arrays import Array, from_codes
from wavemma._checks import text, whole_number
from wavemma._evidence import warn
from wavemma._gemm import gemm_operands
from wavemma._instruction import Instruction
from wavemma._options import GemmOptions, KOrder, Unpack, make_request


class Explanation:
    """The steps behind one element of D, and what each of them lost. Print it to read them.

    Attributes:
        d: The element, as a NumPy scalar.
    """

    def __init__(self, handle: _core.Explanation) -> None:
        self._handle = handle
        self.d = from_codes(handle.d())[0, 0]

    def text(self, steps: str = "") -> str:
        """The explanation, with these steps in full: "all", "none", "list", or "0-3,17". Default: the main ones."""
        return self._handle.text(text(steps, "steps"))

    def beside(self, other: Explanation, steps: str = "") -> str:
        """An account of where this and another explanation of the same product part."""
        if not isinstance(other, Explanation):
            raise TypeError(f"other takes an Explanation, not {other!r}")
        return self._handle.beside(other._handle, text(steps, "steps"))

    def to_dict(self) -> dict[str, Any]:
        """Every step and term, as `wavemma explain --format json` prints them."""
        data: dict[str, Any] = json.loads(self._handle.json())
        return data

    def __repr__(self) -> str:
        return self.text().rstrip()


def explain(
    a: Array,
    b: Array,
    c: Array | None = None,
    target: str | None = None,
    instruction: str | Instruction | None = None,
    k_order: KOrder | None = None,
    *,
    element: Sequence[int] = (0, 0),
    **options: Unpack[GemmOptions],
) -> Explanation:
    """How `gemm` comes to D[element], step by step. The other arguments are those of `gemm`."""
    request = make_request(GemmOptions, options, target, instruction, k_order)
    place = [whole_number(at, "element", -(2**40), 2**40) for at in np.ravel(element).tolist()]
    handle = _core.explain(request, gemm_operands(a, b, c, options), place)
    warn(request.notes)
    return Explanation(handle)
