"""A matrix product: as an operator asks for it, as the record names it, and as it was computed."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import torch

from wavemma._arrays import format_name
from wavemma._instruction import Instruction

Tensor: TypeAlias = Any
DType: TypeAlias = Any


class NotReplaced(Exception):
    """torch has to compute this product itself, for the reason given."""


class Product(NamedTuple):
    """Where a product stands in a model, and its shape and types.

    Attributes:
        operator: torch's operator that computes it, such as "addmm" for a linear layer; or "attention_qk" or
            "attention_pv". The gradients of attention's products keep their names.
        layer: The innermost module's name, as in `named_modules`. Empty outside any module.
        a_format: A format's name; "xf32" for f32 data while torch allows TF32, if the target has it.
    """

    operator: str
    layer: str
    backward: bool
    batch: int
    m: int
    n: int
    k: int
    a_format: str
    b_format: str


class Omission(NamedTuple):
    """An operator that may multiply matrices, and that kept torch's arithmetic."""

    operator: str
    layer: str
    backward: bool
    reason: str


@dataclass(frozen=True, eq=False)
class Call:
    """One replaced product: `d` is `wavemma.gemm(a, b, c, **options)`. The tensors are the model's own."""

    product: Product
    instruction: Instruction
    a: Tensor
    b: Tensor
    c: Tensor | None
    options: dict[str, Any]
    d: Tensor


class Gemm(NamedTuple):
    """alpha * (A x B) + beta * C, stored as `dtype`. A and B are matrices, or equally many of them.

    Attributes:
        scale_a: 1 x 1, or a row for each of A's, and a column for each block along K. `scale_b` is the transpose.
        scale_block: How many k share a scale; None for all.
        unrounded: A and B as they were before attention rounded them to its inputs' type.
    """

    a: Tensor
    b: Tensor
    dtype: DType
    c: Tensor | None = None
    alpha: float = 1
    beta: float = 1
    scale_a: Tensor | None = None
    scale_b: Tensor | None = None
    scale_block: int | None = None
    unrounded: tuple[Tensor, Tensor] | None = None

    @property
    def has_instruction_scales(self) -> bool:
        """Whether the instruction applies the scales, as it does MX scales. Floats are applied to its sums."""
        return self.scale_a is not None and self.scale_a.itemsize == 1

    @property
    def size(self) -> tuple[int, int, int, int]:
        """The batch, M, N and K."""
        *batch, m, _ = self.a.shape
        return math.prod(batch), m, self.b.shape[-1], depth_of(self.a)


def is_packed(tensor: Tensor) -> bool:
    """Whether each entry holds the values of two k."""
    return bool(tensor.dtype == torch.float4_e2m1fn_x2)


def depth_of(a: Tensor) -> int:
    return int(a.shape[-1]) * (2 if is_packed(a) else 1)


def format_of(tensor: Tensor) -> str:
    return "e2m1" if is_packed(tensor) else format_name(tensor.dtype, "a tensor")
