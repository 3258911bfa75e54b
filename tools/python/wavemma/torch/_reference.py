"""A product in f64, and its operands for a target with the other kind of fp8."""

from __future__ import annotations

import torch

from wavemma._quantize import decode
from wavemma.torch._products import Gemm, Tensor, is_packed

# FNUZ's exponent bias is greater by one, so it holds half of every finite OCP value.
_FNUZ = {torch.float8_e4m3fn: torch.float8_e4m3fnuz, torch.float8_e5m2: torch.float8_e5m2fnuz}


def values_of(operand: Tensor, k_axis: int) -> Tensor:
    """In f64, without scales."""
    if not is_packed(operand):
        return operand.double()
    pairs = operand.view(torch.uint8).int()
    codes = torch.stack((pairs & 15, pairs >> 4), k_axis).flatten(k_axis - 1, k_axis)
    return decode(torch.arange(16, dtype=torch.uint8), "e2m1").to(operand.device)[codes]


def _scaled(values: Tensor, scales: Tensor | None, block: int | None, k_axis: int) -> Tensor:
    if scales is None:
        return values
    if block is None or scales.shape[k_axis] == 1:
        return values * scales.double()
    return values * scales.double().repeat_interleave(block, k_axis).narrow(k_axis, 0, values.shape[k_axis])


def reference(gemm: Gemm, a: Tensor, b: Tensor) -> Tensor:
    """`a` and `b` are the values of its factors."""
    d = _scaled(a, gemm.scale_a, gemm.scale_block, -1) @ _scaled(b, gemm.scale_b, gemm.scale_block, -2)
    if gemm.alpha != 1:
        d *= gemm.alpha
    return d if gemm.c is None else d.add_(gemm.c.double(), alpha=gemm.beta)


def in_fnuz(gemm: Gemm) -> Gemm | None:
    """Exactly the same product, with halved factors and doubled scales. None unless it is OCP fp8 with float scales."""
    if gemm.scale_a is None or gemm.scale_b is None or gemm.has_instruction_scales:
        return None
    if gemm.a.dtype not in _FNUZ or gemm.b.dtype not in _FNUZ:
        return None
    a, b = ((x.float() / 2).to(_FNUZ[x.dtype]) for x in (gemm.a, gemm.b))
    return gemm._replace(a=a, b=b, scale_a=gemm.scale_a * 2, scale_b=gemm.scale_b * 2)
