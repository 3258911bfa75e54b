"""torch's operators that are one matrix product each, restated as a Gemm.

Arguments that do not fit raise NotReplaced, so that torch gets to refuse them in its own words.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch._prims_common.wrappers import _maybe_resize_out

from wavemma.torch._products import DType, Gemm, NotReplaced, Tensor
from wavemma.torch._scaled import scaled_gemm, scaled_gemm_v2

Multiply: TypeAlias = Callable[[Gemm], Tensor]

_FLOATS = (torch.bfloat16, torch.float16, torch.float32, torch.float64)


def _require(fits: bool) -> None:
    if not fits:
        raise NotReplaced("its operands do not fit together")


def _check_factors(a: Tensor, b: Tensor, rank: int) -> None:
    _require(a.ndim == b.ndim == rank and a.shape[:-2] == b.shape[:-2] and a.shape[-1] == b.shape[-2])


def _check_addend(c: Tensor, shape: tuple[int, ...]) -> None:
    sizes = zip(reversed(c.shape), reversed(shape), strict=False)
    _require(c.ndim <= len(shape) and all(own in (1, wanted) for own, wanted in sizes))


def _gemm(
    rank: int, c: Tensor | None, a: Tensor, b: Tensor, out_dtype: DType = None, beta: float = 1, alpha: float = 1
) -> Gemm:
    _check_factors(a, b, rank)
    dtype = out_dtype or a.dtype
    if a.dtype not in _FLOATS:
        raise NotReplaced(f"its type is {a.dtype}")
    _require(a.dtype == b.dtype and dtype in (a.dtype, torch.promote_types(a.dtype, torch.float32)))
    if c is not None:
        _check_addend(c, (*a.shape[:-1], b.shape[-1]))
        _require(c.dtype in (a.dtype, dtype))
    _require(not isinstance(alpha, complex) and not isinstance(beta, complex))
    if alpha == 0:  # As in BLAS, a factor of 0 keeps its term from being read.
        a, b = a[..., :0], b[..., :0, :]
    if c is None or beta == 0:
        return Gemm(a, b, dtype, alpha=float(alpha))
    return Gemm(a, b, dtype, c, float(alpha), float(beta))


def _addmv(multiply: Multiply, c: Tensor | None, a: Tensor, x: Tensor, **factors: float) -> Tensor:
    _require(x.ndim == 1)
    return multiply(_gemm(2, None if c is None else c[..., None], a, x[:, None], **factors))[:, 0]


def _dot(multiply: Multiply, x: Tensor, y: Tensor) -> Tensor:
    _require(x.ndim == y.ndim == 1)
    return multiply(_gemm(2, None, x[None], y[:, None]))[0, 0]


def _addbmm(multiply: Multiply, c: Tensor, a: Tensor, b: Tensor, **factors: float) -> Tensor:
    """The sum over the batch is one chain, with the matrices side by side along K."""
    _check_factors(a, b, 3)
    return multiply(_gemm(2, c, a.transpose(0, 1).flatten(1), b.flatten(0, 1), **factors))


def _addmm_activation(multiply: Multiply, *operands: Tensor, use_gelu: bool = False, **factors: float) -> Tensor:
    d = multiply(_gemm(2, *operands, **factors))
    return torch.nn.functional.gelu(d) if use_gelu else d.relu()


def _int_mm(multiply: Multiply, a: Tensor, b: Tensor) -> Tensor:
    _check_factors(a, b, 2)
    _require(a.dtype in (torch.int8, torch.uint8) and b.dtype == torch.int8)
    return multiply(Gemm(a, b, torch.int32))


def _scaled(restate: Callable[..., Gemm]) -> Callable[..., Tensor]:
    def scaled_mm(multiply: Multiply, a: Tensor, b: Tensor, *arguments: Any, **keywords: Any) -> Tensor:
        _check_factors(a, b, 2)
        _require(all(x.is_floating_point() and x.itemsize == 1 for x in (a, b)))
        gemm = restate(a, b, *arguments, **keywords)
        if gemm.c is not None:
            _check_addend(gemm.c, (a.shape[0], b.shape[1]))
        return multiply(gemm)

    return scaled_mm


# By name, for all overloads, and for the in-place form that ends in an underscore.
PRODUCTS: dict[str, Callable[..., Tensor]] = {
    "mm": lambda multiply, *arguments: multiply(_gemm(2, None, *arguments)),
    "bmm": lambda multiply, *arguments: multiply(_gemm(3, None, *arguments)),
    "addmm": lambda multiply, *arguments, **factors: multiply(_gemm(2, *arguments, **factors)),
    "baddbmm": lambda multiply, *arguments, **factors: multiply(_gemm(3, *arguments, **factors)),
    "addbmm": _addbmm,
    "mv": lambda multiply, a, x: _addmv(multiply, None, a, x),
    "addmv": _addmv,
    "dot": _dot,
    "vdot": _dot,
    "_addmm_activation": _addmm_activation,
    "_int_mm": _int_mm,
    "_scaled_mm": _scaled(scaled_gemm),
    "_scaled_mm_v2": _scaled(scaled_gemm_v2),
}


def run_product(name: str, multiply: Multiply, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Tensor:
    """What the operator returns, with `multiply` for its product."""
    keywords = dict(keywords)
    in_place = name.endswith("_")
    out = arguments[0] if in_place else keywords.pop("out", None)
    tensors = [value for value in (*arguments, out) if isinstance(value, torch.Tensor)]
    if any(tensor.layout != torch.strided or tensor.is_nested or tensor.is_quantized for tensor in tensors):
        raise NotReplaced("an operand is not a dense tensor")
    _require(len({tensor.device for tensor in tensors}) == 1)
    d = PRODUCTS[name.removesuffix("_")](multiply, *arguments, **keywords)
    if out is None:
        return d
    if out.dtype != d.dtype or (in_place and out.shape != d.shape):
        raise RuntimeError(
            f"{name} cannot store {d.dtype} of shape {list(d.shape)} in {out.dtype} of shape {list(out.shape)}"
        )
    return _maybe_resize_out(out, d.shape).copy_(d)
