"""The parts of torch that the mode of _tensors.py does not reach by itself."""

from __future__ import annotations

import functools
import threading
from typing import Any

import torch
from torch.utils import _device as defaults

from wavemma.triton._tensors import CudaOnCpu, in_mode, is_cuda, is_in_mode, mark, tensors_in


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


def _reach_new_threads() -> None:
    """Each thread has its own modes."""
    start = threading.Thread._bootstrap_inner  # type: ignore[attr-defined]

    def start_in_mode(thread: threading.Thread) -> None:
        with in_mode():
            start(thread)

    threading.Thread._bootstrap_inner = start_in_mode  # type: ignore[attr-defined]


def _take_over_default_device() -> None:
    """The mode behind `set_default_device` runs after ours, and would put "cuda" back."""
    handle = defaults.DeviceContext.__torch_function__

    def __torch_function__(mode: Any, function: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        if mode.device.type == "cuda" and not is_in_mode():
            return function(*arguments, **keywords or {})
        return handle(mode, function, types, arguments, keywords)

    defaults.DeviceContext.__torch_function__ = __torch_function__


def _redirect_generators_and_autocast() -> None:
    """They take a device, and no mode sees them."""
    real = torch.Generator

    class AnyGenerator(type(real)):  # type: ignore[misc]
        def __instancecheck__(cls, instance: object) -> bool:
            return isinstance(instance, real)

    class Generator(real, metaclass=AnyGenerator):  # type: ignore[misc, valid-type]
        def __new__(cls, device: Any = "cpu") -> Any:
            return real("cpu" if is_cuda(device) else device)

    torch.Generator = Generator
    initialize = torch.autocast.__init__

    @functools.wraps(initialize)
    def autocast(context: Any, device_type: str, dtype: Any = None, *arguments: Any, **keywords: Any) -> None:
        if device_type == "cuda":
            device_type, dtype = "cpu", dtype or torch.get_autocast_dtype("cuda")
        initialize(context, device_type, dtype, *arguments, **keywords)

    torch.autocast.__init__ = autocast


def install() -> None:
    _reach_backward_passes()
    _reach_new_threads()
    _take_over_default_device()
    _redirect_generators_and_autocast()
    CudaOnCpu().__enter__()
