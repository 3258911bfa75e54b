"""Tensors on the device "cuda". They are CPU tensors whose storage has a mark, which operations pass on."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _device as defaults

from wavemma.triton import _memory

CUDA = torch.device("cuda", 0)
_Tensor = torch.Tensor
_FAKE = torch._C._TorchDispatchModeKey.FAKE
_ANSWERS = {
    _Tensor.device.__get__: CUDA,
    _Tensor.is_cuda.__get__: True,
    _Tensor.is_cpu.__get__: False,
    _Tensor.get_device: 0,
    _Tensor.record_stream: None,
}


def _storage(tensor: Any) -> Any:
    """None for a tensor that has none, as a sparse one."""
    try:
        return torch._C.TensorBase.untyped_storage(tensor)
    except (NotImplementedError, RuntimeError):
        return None


def is_on_device(tensor: Any) -> bool:
    return hasattr(_storage(tensor), "_wavemma_on_device")


def mark(tensor: Any) -> Any:
    if (storage := _storage(tensor)) is not None:
        storage._wavemma_on_device = True
    return tensor


def tensors_in(values: Iterable[Any]) -> Iterator[Any]:
    """Lists of numbers can be long, so only a list's first item says whether to look at the rest."""
    for value in values:
        if isinstance(value, _Tensor):
            yield value
        elif isinstance(value, (tuple, list)) and value and (len(value) < 16 or isinstance(value[0], _Tensor)):
            yield from tensors_in(value)


def is_cuda(device: Any) -> bool:
    return isinstance(device, int) or str(device).startswith("cuda")


def _to(tensor: Any, *arguments: Any, **keywords: Any) -> Any:
    """`Tensor.to`, which copies between the CPU and the device."""
    was_on_device = goes_to_device = is_on_device(tensor)
    first = arguments[0] if arguments else keywords.get("other")
    if isinstance(first, _Tensor):
        goes_to_device = is_on_device(first)
    elif isinstance(first, (str, int, torch.device)):
        goes_to_device = is_cuda(first)
        arguments = ("cpu" if goes_to_device else first, *arguments[1:])
    elif keywords.get("device") is not None:
        goes_to_device = is_cuda(keywords["device"])
        keywords["device"] = "cpu" if goes_to_device else keywords["device"]
    result = tensor.to(*arguments, **keywords)
    if result is tensor and goes_to_device != was_on_device:
        result = tensor.clone()
    return mark(result) if goes_to_device else result


def _data_ptr(tensor: Any) -> Any:
    """Unless it is Triton that asks, the address may end up in a table of pointers."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name in ("_data_ptr", "_call", "__torch_function__", "data_ptr"):
        frame = frame.f_back
    # Triton generates `dynamic_func` to specialise arguments.
    is_triton = frame and (
        frame.f_code.co_name == "dynamic_func"
        or frame.f_globals.get("__name__", "").startswith(("triton.", "wavemma."))
    )
    if not is_triton and type(tensor).__torch_dispatch__ is _Tensor.__torch_dispatch__:
        _memory.expose(tensor.untyped_storage(), tensor.dtype)
    return tensor.data_ptr()


def _histc(input: Any, *arguments: Any, **keywords: Any) -> Any:
    """Only torch's GPU code takes integers, which routers of experts rely on."""
    result = torch.histc(input if input.is_floating_point() else input.double(), *arguments, **keywords).to(input.dtype)
    return mark(result) if is_on_device(input) else result


_REPLACEMENTS: dict[Any, Callable[..., Any]] = {
    _Tensor.to: _to,
    _Tensor.cuda: lambda tensor, device=None, non_blocking=False, **keywords: _to(tensor, "cuda", **keywords),
    _Tensor.cpu: lambda tensor, **keywords: _to(tensor, "cpu", **keywords),
    _Tensor.type_as: _to,
    _Tensor.pin_memory: lambda tensor, device=None: tensor.clone(),
    _Tensor.data_ptr: _data_ptr,
    _Tensor.histc: _histc,
    torch.histc: _histc,
    torch.device: torch.device,
    torch._C._nn._parse_to: torch._C._nn._parse_to,
}


_PRODUCTS = {
    *(getattr(owner, name) for owner in (torch, _Tensor) for name in ("matmul", "mm", "bmm", "addmm", "baddbmm")),
    _Tensor.__matmul__,
    torch.einsum,
    torch.nn.functional.linear,
}


def _is_narrow(inputs: list[Any], keywords: dict[str, Any]) -> bool:
    """Such a product is computed in f32, as on a GPU. On most CPUs, torch's own 16-bit code is many times slower.

    A dispatch mode, such as `wavemma.torch.emulate`, has to see the true types.
    """
    return (
        {tensor.dtype for tensor in inputs} in ({torch.float16}, {torch.bfloat16})
        and keywords.keys() <= {"alpha", "beta", "out_dtype"}
        and not torch.is_autocast_enabled("cpu")
        and not torch._C._len_torch_dispatch_stack()
    )


def _call(function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    if function in _ANSWERS and is_on_device(arguments[0]):
        return _ANSWERS[function]
    if replacement := _REPLACEMENTS.get(function):
        return replacement(*arguments, **keywords)
    inputs = list(tensors_in((*arguments, *keywords.values())))
    device = keywords.get("device")
    if device is None and function in defaults._device_constructors():
        device = defaults.CURRENT_DEVICE
    on_device = any(map(is_on_device, inputs)) if device is None else is_cuda(device)
    if on_device and device is not None:
        keywords = keywords | {"device": "cpu"}
    if keywords.get("pin_memory"):
        keywords = keywords | {"pin_memory": False}
    if on_device and function in _PRODUCTS and _is_narrow(inputs, keywords):
        wide = (value.float() if isinstance(value, _Tensor) else value for value in arguments)
        dtype = keywords.pop("out_dtype", None) or inputs[0].dtype  # Only torch's GPU code takes it.
        return mark(function(*wide, **keywords).to(dtype))
    result = function(*arguments, **keywords)
    if function in (torch.as_tensor, torch.asarray) and on_device != is_on_device(result):
        result = result.clone()
    for output in tensors_in((result,)) if on_device else ():
        # `host.copy_(x)` returns a tensor that stays where it was.
        if not any(_storage(output) is _storage(given) for given in inputs):
            mark(output)
    return result


class CudaOnCpu(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self, function: Any, types: Any, arguments: tuple[Any, ...] = (), keywords: dict[str, Any] | None = None
    ) -> Any:
        __tracebackhide__ = True
        if torch.compiler.is_dynamo_compiling() or torch._C._get_dispatch_mode(_FAKE):
            return function(*arguments, **keywords or {})  # Tracing needs no stand-ins.
        return _call(function, arguments, keywords or {})


def is_in_mode() -> bool:
    return any(isinstance(mode, CudaOnCpu) for mode in torch.overrides._get_current_function_mode_stack())


def in_mode() -> contextlib.AbstractContextManager[Any]:
    return contextlib.nullcontext() if is_in_mode() else CudaOnCpu()
