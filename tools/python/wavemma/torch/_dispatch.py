"""How products are taken out of torch's hands.

A dispatch mode lies below autograd and autocast, so it meets the products of both passes, in their final types.
"""

from __future__ import annotations

import contextlib
import functools
import re
import threading
from collections.abc import Callable, Iterator
from operator import or_
from typing import Any, Protocol, TypeAlias

import torch
from torch._subclasses.fake_tensor import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes, _get_current_dispatch_mode_stack
from torch.utils._pytree import tree_leaves

from wavemma.torch._attention import attention
from wavemma.torch._operators import PRODUCTS, run_product
from wavemma.torch._products import Gemm, NotReplaced, Tensor

_Key = torch._C.DispatchKey
_ATTENTION = torch.ops.aten.scaled_dot_product_attention.default
_TRACING_TENSORS = FakeTensor, FunctionalTensor  # They hold no data.

# These have one kernel for all devices, which calls the products of the table.
_MADE_OF_PRODUCTS = {"linear", "_trilinear", "_euclidean_dist", "affine_grid_generator", "_grouped_mm", "_foreach_mm"}

# What else multiplies matrices, by the names of torch's own operators.
_OTHERS = {
    r"conv(?!ert)": "convolutions are not emulated",
    r"(^|_)(rnn|lstm|gru)(_|$)(?!cell|flatten)": "it is a fused recurrent layer",
    r"attention|transformer": "it is a fused attention kernel",
    r"cholesky|triangular_solve|geqrf|ormqr|^_?linalg_(det|eig|householder|inv|ldl|lstsq|lu|matrix_exp|pinv|qr|slogdet"
    r"|solve|svd)": "it runs in a linear algebra library",
    r"mm(_|$)|matmul|(^|_)linear(_|$)": "its kernel computes the products itself",
}
_WITHOUT_PRODUCTS = {"prim", "prims", "profiler", "c10d", "_c10d_functional", "_c10d_functional_autograd", "fsdp"}


class Replacer(Protocol):
    def _multiply(self, operator: str, gemm: Gemm) -> Tensor: ...
    def _omit(self, operator: str, reason: str) -> None: ...


_Treatment: TypeAlias = Callable[["ProductMode", Any, tuple[Any, ...], dict[str, Any]], Any]


class ProductMode(TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    def __init__(self, replacer: Replacer) -> None:
        super().__init__()
        self.replacer = replacer

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Nothing is compiled meanwhile, and torch's guard against it would slow down every operator.

    def __torch_dispatch__(
        self, operator: Any, types: Any, arguments: tuple[Any, ...] = (), keywords: dict[str, Any] | None = None
    ) -> Any:
        treatment = _treatment(operator)
        if types and any(kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__ for kind in types):
            if not any(issubclass(kind, _TRACING_TENSORS) for kind in types):
                return NotImplemented  # The subclass goes first. What it does with plain tensors comes back here.
            treatment = None
        if treatment is None:
            return operator(*arguments, **keywords or {})
        return treatment(self, operator, arguments, keywords or {})


def _name_of(operator: Any) -> str:
    return str(operator.name()).removeprefix("aten::").partition(".")[0]


def _omit(reason: str, mode: ProductMode, operator: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    mode.replacer._omit(_name_of(operator), reason)
    with _disable_current_modes():  # Or an outer emulation would take it.
        return operator(*arguments, **keywords)


def _replace(name: str, mode: ProductMode, operator: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if arguments[0].is_meta:
        return operator(*arguments, **keywords)
    try:
        return run_product(name, functools.partial(mode.replacer._multiply, name), arguments, keywords)
    except NotReplaced as refusal:
        reason = str(refusal)
    return _omit(reason, mode, operator, arguments, keywords)


def _open(key: Any, mode: ProductMode, operator: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Runs an operator's kernel with the mode on, which then meets the operators that it calls."""
    if any(isinstance(value, torch.Tensor) and value.is_nested for value in arguments):
        reason = _reason_to_omit(_name_of(operator))  # Nested tensors have kernels of their own.
        return _omit(reason, mode, operator, arguments, keywords) if reason else operator(*arguments, **keywords)
    with mode:
        return operator._op_dk(key, *arguments, **keywords)


def _open_custom(mode: ProductMode, operator: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    mode.replacer._omit(_name_of(operator), "it is a custom operator; only its calls of torch's products are replaced")
    tensors = [value for value in tree_leaves((arguments, keywords)) if isinstance(value, torch.Tensor)]
    if not tensors:
        return operator(*arguments, **keywords)
    keys = functools.reduce(or_, map(torch._C._dispatch_keys, tensors))
    with mode:
        return operator.redispatch(keys & torch._C._dispatch_keyset_full_after(_Key.Python), *arguments, **keywords)


def _attend(mode: ProductMode, operator: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if arguments[0].is_nested:
        return _omit("an operand is nested", mode, operator, arguments, keywords)
    with mode:
        return _attention_kernel(*arguments, **keywords)


def _reason_to_omit(name: str) -> str | None:
    return next((reason for pattern, reason in _OTHERS.items() if re.search(pattern, name)), None)


@functools.cache
def _treatment(operator: Any) -> _Treatment | None:
    """None for an operator without matrix products."""
    name = _name_of(operator)
    if isinstance(operator, torch._ops.HigherOrderOperator):
        return functools.partial(_omit, "the functions that it runs are hidden from the emulation")
    # Queries such as `sym_size` have no kernel.
    if operator.namespace in _WITHOUT_PRODUCTS or not torch._C._dispatch_has_kernel(operator.name()):
        return None
    if operator == _ATTENTION:
        return _attend
    if name.removesuffix("_") in PRODUCTS:
        return functools.partial(_replace, name)
    has_kernel = operator.has_kernel_for_dispatch_key
    # Autograd takes composite operators apart. Under inference_mode they arrive whole.
    if has_kernel(_Key.CompositeImplicitAutograd) and not has_kernel(_Key.CPU) and not has_kernel(_Key.CUDA):
        return functools.partial(_open, _Key.CompositeImplicitAutograd)
    for key in (_Key.CompositeExplicitAutograd, _Key.CompositeExplicitAutogradNonFunctional):
        if name in _MADE_OF_PRODUCTS and has_kernel(key):
            return functools.partial(_open, key)
    if operator.namespace != "aten":
        return _open_custom
    reason = _reason_to_omit(name)
    return functools.partial(_omit, reason) if reason else None


def _innermost() -> Replacer | None:
    modes = reversed(_get_current_dispatch_mode_stack())
    return next((mode.replacer for mode in modes if isinstance(mode, ProductMode)), None)


def _attention_product(name: str, gemm: Gemm) -> Tensor:
    """The gradients may be asked for under another emulation, or under none."""
    replacer = _innermost()
    with _disable_current_modes():
        if replacer is not None:
            try:
                if any(map(torch._C._functorch.is_legacy_batchedtensor, (gemm.a, gemm.b))):
                    raise NotReplaced("its gradients are batched")
                return replacer._multiply(name, gemm)
            except NotReplaced as refusal:
                replacer._omit(name, str(refusal))
        wide = torch.promote_types(gemm.a.dtype, torch.float32)
        return (gemm.a.to(wide) @ gemm.b.to(wide) * gemm.alpha).to(gemm.dtype)


def _attention_kernel(query: Tensor, *arguments: Any, **keywords: Any) -> Tensor:
    if (replacer := _innermost()) is not None and not query.is_meta and not isinstance(query, _TRACING_TENSORS):
        try:
            return attention(_attention_product, query, *arguments, **keywords)
        except NotReplaced as refusal:
            replacer._omit(_name_of(_ATTENTION), str(refusal))
    return _ATTENTION._op_dk(_Key.CompositeImplicitAutograd, query, *arguments, **keywords)


@contextlib.contextmanager
def _products_in_the_open() -> Iterator[None]:
    """Keeps torch from fusing products before the mode has met them."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(torch.compiler.set_stance("force_eager"))
        stack.callback(torch.backends.mha.set_fastpath_enabled, torch.backends.mha.get_fastpath_enabled())
        torch.backends.mha.set_fastpath_enabled(False)
        # Attention chooses its kernel above the mode, and needs gradients of its own.
        library = stack.enter_context(torch.library._scoped_library("aten", "IMPL"))
        for key in ("AutogradCPU", "AutogradCUDA"):
            library.impl(_ATTENTION, _attention_kernel, key)
        yield


class _Shared:
    """A context that affects the whole process. It lasts from the first entry, on any thread, to the last exit."""

    def __init__(self, make: Callable[[], contextlib.AbstractContextManager[None]]) -> None:
        self._make = make
        self._lock = threading.Lock()
        self._users = 0
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._stack.enter_context(self._make())
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._stack.close()


_UNFUSED = _Shared(_products_in_the_open)


@contextlib.contextmanager
def replacing(replacer: Replacer) -> Iterator[None]:
    """Hands the products of this thread, and of the backward passes that it starts, to `replacer`."""
    with _UNFUSED, ProductMode(replacer):
        yield
