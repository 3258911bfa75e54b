"""The parts of torch that the mode of _tensors.py does not reach by itself."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any

import torch
from torch.utils import _device as defaults
from torch.utils import checkpoint

from wavemma.triton._tensors import CudaOnCpu, in_mode, is_cuda, is_in_mode, is_on_device, mark, tensors_in

_ANY_DEVICE = "CompositeExplicitAutograd"
# By operator, then by dispatch key.
_kernels: dict[str, dict[str, Callable[..., Any]]] = {}


def _reach_backward_passes() -> None:
    """torch leaves a mode while the mode handles a call, such as `backward`."""
    node = torch.autograd.function.BackwardCFunction
    apply = node.apply

    def apply_in_mode(context: Any, *gradients: Any) -> Any:
        with torch._C.DisableTorchFunction():
            for gradient in tensors_in(gradients):
                mark(gradient)
        with in_mode():
            return apply(context, *gradients)

    node.apply = apply_in_mode
    run = torch.autograd._engine_run_backward

    def run_in_mode(*arguments: Any, **keywords: Any) -> Any:
        """For hooks, and for the forward pass that a checkpoint repeats."""
        with in_mode():
            return run(*arguments, **keywords)

    torch.autograd._engine_run_backward = run_in_mode
    # A checkpoint compares each saved tensor's device with that of its repeat. Only some are seen in the mode.
    checks = checkpoint._allowed_determinism_checks_to_fns
    checks["default"] = lambda tensor: {"shape": tensor.shape, "dtype": tensor.dtype}


def _reach_new_threads() -> None:
    """Each thread has its own modes."""
    start = threading.Thread._bootstrap_inner  # type: ignore[attr-defined]

    def start_in_mode(thread: threading.Thread) -> None:
        with in_mode():
            start(thread)

    threading.Thread._bootstrap_inner = start_in_mode  # type: ignore[attr-defined]


def _run_operator(name: str, *arguments: Any, **keywords: Any) -> Any:
    """Calls the kernel for the tensors' device. torch has left the mode, which is handling the operator's call."""
    __tracebackhide__ = True
    with torch._C.DisableTorchFunction():
        on_device = any(map(is_on_device, tensors_in((*arguments, *keywords.values()))))
    keys = ("CUDA", _ANY_DEVICE, "CPU") if on_device else ("CPU", _ANY_DEVICE, "CUDA")
    kernel = next(_kernels[name][key] for key in keys if key in _kernels[name])
    with in_mode():
        return kernel(*arguments, **keywords)


def _has_kernel(name: str, key: str) -> bool:
    try:
        return bool(torch._C._dispatch_has_kernel_for_dispatch_key(name, key))
    except RuntimeError:  # Its library has been destroyed.
        return False


def _reach_operators() -> None:
    """Those that Python code registers with `torch.library`. The dispatcher sees only CPU tensors."""
    register = torch.library.Library.impl

    @functools.wraps(register)
    def impl(library: Any, op_name: Any, fn: Any, dispatch_key: str = "", **keywords: Any) -> None:
        key = dispatch_key or library.dispatch_key
        name = op_name if isinstance(op_name, str) else op_name.name()
        name = name if "::" in name else f"{library.ns}::{name}"
        is_plain = fn is not torch.library.fallthrough_kernel and not keywords.get("with_keyset")
        if not is_plain or key not in ("CPU", "CUDA", _ANY_DEVICE) or name.startswith(("aten::", "prims::")):
            register(library, op_name, fn, dispatch_key, **keywords)
            return
        run = functools.partial(_run_operator, name)
        kernels = _kernels[name] = {old: kept for old, kept in _kernels.get(name, {}).items() if _has_kernel(name, old)}
        if key != "CPU":
            register(library, op_name, run if key == _ANY_DEVICE else fn, key, **keywords)
        if key != _ANY_DEVICE and not (kernels and _has_kernel(name, "CPU")):
            register(library, op_name, run, "CPU", **keywords)
        kernels[key] = fn

    torch.library.Library.impl = impl


def _take_over_default_device() -> None:
    """The mode behind `set_default_device` runs after ours, and would put "cuda" back."""
    handle = defaults.DeviceContext.__torch_function__

    def __torch_function__(mode: Any, function: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        if mode.device.type == "cuda" and not is_in_mode():
            return function(*arguments, **keywords or {})
        return handle(mode, function, types, arguments, keywords)

    defaults.DeviceContext.__torch_function__ = __torch_function__


def _redirect_generators() -> None:
    """They take a device, and no mode sees them."""
    real = torch.Generator

    class AnyGenerator(type(real)):  # type: ignore[misc]
        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, real)

    class Generator(real, metaclass=AnyGenerator):  # type: ignore[misc, valid-type]
        def __new__(cls, device: Any = "cpu") -> Any:
            return real("cpu" if is_cuda(device) else device)

    torch.Generator = Generator


def _extend_autocast() -> None:
    """The CPU's setting does the casts. The GPU's is kept too, since a kernel's wrapper asks for it."""
    enter, leave = torch.autocast.__enter__, torch.autocast.__exit__

    def set_for_cpu(enabled: bool, dtype: Any) -> None:
        torch.set_autocast_enabled("cpu", enabled)
        torch.set_autocast_dtype("cpu", dtype)

    def __enter__(context: Any) -> Any:
        if context.device == "cuda":
            context._wavemma_before = torch.is_autocast_enabled("cpu"), torch.get_autocast_dtype("cpu")
            set_for_cpu(context._enabled, context.fast_dtype)
        return enter(context)

    def __exit__(context: Any, *error: Any) -> Any:
        if context.device == "cuda":
            set_for_cpu(*context._wavemma_before)
        return leave(context, *error)

    torch.autocast.__enter__, torch.autocast.__exit__ = __enter__, __exit__


def _keep_devices_in_files() -> None:
    """For `torch.save` and `torch.load`. The lowest priority is asked first."""

    def location_of(storage: Any) -> str | None:
        return "cuda:0" if hasattr(storage, "_wavemma_on_device") else None

    def restore(storage: Any, location: str) -> Any:
        if not is_cuda(location):
            return None
        storage._wavemma_on_device = True
        return storage

    torch.serialization.register_package(1, location_of, restore)


def install() -> None:
    _reach_backward_passes()
    _reach_new_threads()
    _reach_operators()
    _take_over_default_device()
    _redirect_generators()
    _extend_autocast()
    _keep_devices_in_files()
    CudaOnCpu().__enter__()
