"""What the products of one layer lose, measured on the inputs that they had in the model."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from wavemma import _core
from wavemma._gemm import gemm_result
from wavemma._options import ScheduleOptions, make_request
from wavemma.torch._products import Call, Gemm, Tensor, is_packed
from wavemma.torch._reference import reference, values_of


@dataclass
class TargetErrors:
    """One target's part of LayerErrors. An error is the RMS difference from the f64 product, over the RMS of that.

    Entries that are not finite are left out. If all are, the error is infinite.

    Attributes:
        products: How many of the layer's products the target could compute.
        sum_error: Of the result in the accumulator's type: what the target's arithmetic costs.
        output_error: Of the result as it is stored, with the rounding to its type.
        flushed: How many non-zero inputs the target reads as zero.
        flushed_share: Their share of an operand's non-zero values, in the operand where it is largest.
        overflowed: How many outputs are finite in f64, but beyond the range of the sum's type or of their own.
    """

    products: int = 0
    sum_error: float = 0
    output_error: float = 0
    flushed: int = 0
    flushed_share: float = 0
    overflowed: int = 0


@dataclass
class LayerErrors:
    """One pass of one layer. Each error is the largest among its products, and each count is their total.

    Attributes:
        targets: In the order of the report's. None for a target that could compute none of the products.
        between: The RMS difference of the two targets' sums, over the RMS of the f64 product.
        compared: How many outputs both targets computed.
        differing: How many of those they store as different values.
        not_finite: How many inputs were infinite or NaN already.
        saturated: How many fp8 inputs have their type's largest magnitude. Scaling by the maximum leaves one or a few
            for each scale; more were clipped.
        rounded_to_zero: How many of attention's non-zero f32 values became zero in its inputs' type.
        rounded_to_infinity: How many of its finite ones became infinite.
    """

    layer: str
    backward: bool
    targets: list[TargetErrors | None]
    products: int = 0
    between: float | None = None
    compared: int = 0
    differing: int = 0
    not_finite: int = 0
    saturated: int = 0
    rounded_to_zero: int = 0
    rounded_to_infinity: int = 0


def _all_finite(x: Tensor) -> bool:
    """A quick test, without a temporary. It may say False in error."""
    return bool(x.numel() and x.itemsize > 1 and x.amin().isfinite() and x.amax().isfinite())


class _Distances:
    """RMS differences, relative to the f64 product, over the entries that are finite in all three."""

    def __init__(self, exact: Tensor) -> None:
        self._exact = exact
        self._size = float(exact.norm())
        self._difference = torch.empty_like(exact)  # A layer's product can be large, so there is only this one.

    def __call__(self, x: Tensor, y: Tensor) -> float:
        difference = self._difference.copy_(x).sub_(y)
        error, size = float(difference.norm()), self._size
        if not math.isfinite(error + size):
            finite = difference.isfinite() & self._exact.isfinite()
            if not finite.any():
                return math.inf
            error, size = (float(values[finite].norm()) for values in (difference, self._exact))
        return error / size if size else math.inf if error else 0


def _sums(call: Call) -> Tensor:
    """The result before it is rounded to a narrower type."""
    if call.d.itemsize >= 4:
        return call.d
    return gemm_result(call.a, call.b, call.c, **{**call.options, "out_format": "f32"}).d


def _count_flushed(errors: TargetErrors, call: Call) -> None:
    options = {keyword: call.options.get(keyword) for keyword in ("mode", "arithmetic", "swap_operands")}
    limits = _core.flush_limits(make_request(ScheduleOptions, options, None, call.instruction))
    for operand, k_axis, limit in zip((call.a, call.b), (-1, -2), limits, strict=True):
        if limit == 0:
            continue
        values = operand if operand.itemsize > 1 else values_of(operand, k_axis)
        non_zero = int(values.count_nonzero())
        flushed = int(((values.abs() < limit) & (values != 0)).count_nonzero())
        errors.flushed += flushed
        errors.flushed_share = max(errors.flushed_share, flushed / max(non_zero, 1))


def _count_overflowed(call: Call, exact: Tensor) -> int:
    d = call.d
    if not d.is_floating_point():
        lost = exact.abs() > torch.iinfo(d.dtype).max
    elif call.options.get("overflow") == "saturate":
        lost = exact.abs() > torch.finfo(d.dtype).max
    elif _all_finite(d):
        return 0
    else:
        lost = ~d.double().isfinite()
    return int((lost & exact.isfinite()).count_nonzero())


def _count_differing(x: Tensor, y: Tensor) -> int:
    differing = x != y
    if not _all_finite(x):
        differing &= ~(x.isnan() & y.isnan())
    return int(differing.count_nonzero())


def _count_not_finite(x: Tensor) -> int:
    return 0 if _all_finite(x) else int((~x.double().isfinite()).count_nonzero())


def _count_inputs(row: LayerErrors, operand: Tensor, values: Tensor, unrounded: Tensor) -> None:
    not_finite = _count_not_finite(unrounded)
    row.not_finite += not_finite
    if unrounded.itemsize == 4 and operand.itemsize == 2:
        row.rounded_to_zero += int(unrounded.count_nonzero() - operand.count_nonzero())
        row.rounded_to_infinity += _count_not_finite(operand) - not_finite
    if operand.is_floating_point() and operand.itemsize == 1 and not is_packed(operand):
        row.saturated += int((values.abs() == torch.finfo(operand.dtype).max).count_nonzero())


def add_product(row: LayerErrors, gemm: Gemm, calls: Sequence[Call | None]) -> None:
    """`calls` has each target's result for the product, if it has one."""
    a, b = values_of(gemm.a, -1), values_of(gemm.b, -2)
    row.products += 1
    for operand, values, unrounded in zip((gemm.a, gemm.b), (a, b), gemm.unrounded or (a, b), strict=True):
        _count_inputs(row, operand, values, unrounded)
    if gemm.c is not None:
        row.not_finite += _count_not_finite(gemm.c)

    exact = reference(gemm, a, b)
    distance = _Distances(exact)
    results = []
    for index, call in enumerate(calls):
        if call is None:
            continue
        sums = _sums(call)
        results.append((sums, call.d))
        errors = row.targets[index] = row.targets[index] or TargetErrors()
        errors.products += 1
        errors.sum_error = max(errors.sum_error, distance(sums, exact))
        errors.output_error = max(errors.output_error, distance(call.d, exact))
        errors.overflowed += _count_overflowed(call, exact)
        _count_flushed(errors, call)

    if len(results) == 2:
        (sums, stored), (other_sums, other_stored) = results
        row.between = max(row.between or 0, distance(sums, other_sums))
        row.compared += stored.numel()
        row.differing += _count_differing(stored, other_stored)
