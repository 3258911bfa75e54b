"""What a GEMM kernel really computes."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from wavemma import _core
from wavemma._arrays import Array, Codes, format_name, from_codes, is_tensor, to_codes, view_codes
from wavemma._checks import whole_number
from wavemma._evidence import warn
from wavemma._instruction import Instruction
from wavemma._options import ArithmeticOptions, ScheduleOptions, Unpack, check_keywords, make_request


@dataclass(frozen=True)
class Term:
    """One product in an output: the row and the column of each factor, and how many times it is added."""

    a: tuple[int, int]
    b: tuple[int, int]
    weight: float
    scale_a: tuple[int, int] | None = None
    scale_b: tuple[int, int] | None = None


class ProbeReport:
    """What `probe` found. Print it to read it.

    Attributes:
        verdict: "reproduced": `gemm` gave the kernel's bits on fresh data. "cannot-tell": it computes A x B, but no
            options were found. "other-map": it computes other sums of products, which `terms` lists. "unexplained": it
            does not compute A x B, and the terms of some outputs were not found.
        gemm_options: If it is reproduced, the keyword arguments for that, with the target and the instruction.
        order: The measured order of summation, or None. A list of k is one step; a list of lists is added from left to
            right.
        observations: What was seen, a sentence each.
        runs: How often the kernel was called.
    """

    def __init__(self, handle: _core.ProbeReport) -> None:
        self._handle = handle
        report = json.loads(handle.json())
        self.verdict: Literal["reproduced", "cannot-tell", "other-map", "unexplained"] = report["verdict"]
        self.gemm_options: dict[str, Any] = report["gemm_options"]
        self.order: list[Any] | None = report["order"]
        self.observations: tuple[str, ...] = tuple(report["observations"])
        self.runs: int = report["runs"]

    def terms(self, row: int, col: int) -> list[Term] | None:
        """The products that D[row][col] adds up, in the order of B's elements. None if they are not known."""
        place = (whole_number(at, "an element's index", 0, 2**40) for at in (row, col))
        terms = json.loads(self._handle.terms(*place))
        if terms is None:
            return None
        return [Term(weight=term.pop("weight"), **{name: tuple(at) for name, at in term.items()}) for term in terms]

    def __repr__(self) -> str:
        return self._handle.text().rstrip()


def _matrix_shape(name: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    if name.startswith("scale") and len(shape) < 2:
        count = int(np.prod(shape))
        return (count, 1) if name == "scale_a" else (1, count)
    if len(shape) != 2:
        raise _core.Error(f"{name} must be one matrix, but has the shape {shape}")
    return shape


def _made_like(example: Array, own_format: str, codes: Codes) -> Array:
    """A new array with the example's type, shape, order in memory and device. An unsigned one takes raw codes."""
    values = from_codes((own_format, codes[1]) if own_format.startswith("u") else codes, like=example)
    if is_tensor(example):
        return example.detach().clone().copy_(values.reshape(example.shape))
    made = np.empty_like(example)
    made[...] = values.reshape(made.shape)
    return made


def probe(
    kernel: Callable[..., Array],
    a: Array,
    b: Array,
    target: str | None = None,
    instruction: str | Instruction | None = None,
    *,
    scale_a: Array | None = None,
    scale_b: Array | None = None,
    scale_block: str | Sequence[int] | None = None,
    threads: int | None = None,
    **options: Unpack[ArithmeticOptions],
) -> ProbeReport:
    """Calls a GEMM on designed inputs, and reports which elements meet in each output and in what order it sums.

    Args:
        kernel: Takes A, B and then the scales that are given, and returns D. It may run anywhere, a real GPU included.
        a: An example of A, M x K. The kernel gets arrays of its type, shape and device. Its values are not used.
        b: Likewise, K x N.
        target: Whose instructions may give the kernel's bits. Default: "gfx942".
        instruction: The only one to try. Default: all that take the operands.
        scale_a: An example of A's scales, if the kernel takes any.
        scale_b: Likewise for B.
        scale_block: As for `gemm`.
        threads: As for `gemm`.
        **options: See ArithmeticOptions. A format names the values that an operand gets, or its raw codes.
    """
    check_keywords(options, ArithmeticOptions)
    given: dict[str, Any] = {**options, "scale_block": scale_block, "threads": threads}
    examples = {"a": a, "b": b, "scale_a": scale_a, "scale_b": scale_b}
    examples = {name: example for name, example in examples.items() if example is not None}
    own_formats, shapes = {}, {}
    for name, example in examples.items():
        own_formats[name], codes = view_codes(example, name)
        stated = given.pop(f"{name}_format", None)
        format = format_name(stated, f"{name}_format") if stated is not None else own_formats[name]
        shapes[name] = (format, *_matrix_shape(name, codes.shape))
    request = make_request(ScheduleOptions, given, target, instruction)

    def run(inputs: dict[str, Codes]) -> Codes:
        made = (_made_like(example, own_formats[name], inputs[name]) for name, example in examples.items())
        return to_codes(kernel(*made), "the kernel's output")

    report = ProbeReport(_core.probe(request, shapes, run))
    warn(request.notes)
    return report
