"""`scaled_dot_product_attention` as two products around a softmax.

As in a fused kernel, the scores, the softmax and their gradients stay in f32, and are rounded to the inputs' type only
where they enter a product. torch's own unfused attention would widen the products' operands too.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import torch
from torch.nn.attention import SDPBackend

from wavemma.torch._products import DType, Gemm, NotReplaced, Tensor

NamedMultiply: TypeAlias = Callable[[str, Gemm], Tensor]


class _Product(torch.autograd.Function):  # type: ignore[misc]
    """alpha * (A x B) as `dtype`, with operands that are rounded to `narrow`, here and in its gradients."""

    @staticmethod
    def forward(
        context: Any,
        a: Tensor,
        b: Tensor,
        dtype: DType,
        multiply: NamedMultiply,
        name: str,
        narrow: DType,
        alpha: float,
    ) -> Tensor:
        context.save_for_backward(a, b)
        context.save_for_forward(a, b)
        context.dtype = dtype
        context.settings = multiply, name, narrow, alpha
        return multiply(name, Gemm(a.to(narrow), b.to(narrow), dtype, alpha=alpha, unrounded=(a, b)))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        a, b = context.saved_tensors
        for_a, for_b, *for_others = context.needs_input_grad
        return (
            _Product.apply(gradient, b.mT, a.dtype, *context.settings) if for_a else None,
            _Product.apply(a.mT, gradient, b.dtype, *context.settings) if for_b else None,
            *(None for _ in for_others),
        )

    @staticmethod
    def jvp(context: Any, tangent_a: Tensor, tangent_b: Tensor, *_: None) -> Tensor:
        a, b = context.saved_tensors
        settings = context.dtype, *context.settings
        return _Product.apply(tangent_a, b, *settings) + _Product.apply(a, tangent_b, *settings)


def _check(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, enable_gqa: bool) -> None:
    operands = query, key, value
    if any(torch._C._dispatch_keys(x).has(torch._C.DispatchKey.Python) for x in operands):
        raise NotReplaced("an operand is of a tensor subclass")
    if torch._C._are_functorch_transforms_active():
        raise NotReplaced("it is under a transform of torch.func")
    if not (
        all(x.ndim >= (3 if enable_gqa else 2) and (x.dtype, x.device) == (query.dtype, query.device) for x in operands)
        and query.is_floating_point()
        and query.shape[-1] == key.shape[-1]
        and key.shape[-2] == value.shape[-2]
        and (mask is None or mask.dtype in (torch.bool, torch.float32, query.dtype))
        and not (enable_gqa and any(x.shape[-3] == 0 or query.shape[-3] % x.shape[-3] for x in (key, value)))
    ):
        raise NotReplaced("its operands do not fit together")


def attention(
    multiply: NamedMultiply,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    _check(query, key, value, attn_mask, enable_gqa)
    # torch's fused kernels order their output as the query is, and code may go on to `view` it.
    has_query_layout = (
        not query.is_contiguous()
        and query.shape[-1] == value.shape[-1]
        and (
            torch._fused_sdp_choice(
                query, key, value, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
            )
            != SDPBackend.MATH.value
        )
    )
    narrow, wide = query.dtype, torch.promote_types(query.dtype, torch.float32)

    def product(name: str, a: Tensor, b: Tensor, dtype: DType, alpha: float = 1) -> Tensor:
        if a.shape[:-2] != b.shape[:-2]:
            batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
            a, b = a.expand(*batch, -1, -1), b.expand(*batch, -1, -1)
        return _Product.apply(a, b, dtype, multiply, name, narrow, alpha)

    if enable_gqa:
        key, value = (x.repeat_interleave(query.shape[-3] // x.shape[-3], -3) for x in (key, value))
    if scale is None:
        scale = 1 / math.sqrt(query.shape[-1] or 1)
    scores = product("attention_qk", query, key.mT, wide, scale)
    if is_causal:
        later = torch.ones(scores.shape[-2:], dtype=torch.bool, device=scores.device).triu(1)
        scores = scores.masked_fill(later, -math.inf)
    if attn_mask is not None:
        mask = attn_mask.expand_as(scores)
        scores = scores.where(mask, -math.inf) if mask.dtype == torch.bool else scores + mask
    weights = torch.ops.aten._safe_softmax(scores, -1)  # A row that is all masked gives zeros.
    output = product("attention_pv", torch.dropout(weights, dropout_p, True), value, narrow)
    return torch.empty_like(query).copy_(output) if has_query_layout else output
