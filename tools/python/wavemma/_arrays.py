"""NumPy arrays and torch tensors to and from the extension's form: a format's name and an array of its codes."""

from __future__ import annotations

import sys
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from wavemma import _core

Array: TypeAlias = Any
"""A NumPy array, a torch tensor, or whatever `numpy.asarray` takes."""

Format: TypeAlias = Any
"""A number format's name, such as "bf16", or a dtype of NumPy, ml_dtypes or torch."""

Codes: TypeAlias = tuple[str, NDArray[Any]]

# torch has the same names for those of these types that it has.
_DTYPES: dict[str, np.dtype[Any]] = {
    name: np.dtype(dtype)
    for name, dtype in {
        "f64": np.float64,
        "f32": np.float32,
        "xf32": np.float32,
        "f16": np.float16,
        "bf16": ml_dtypes.bfloat16,
        "e4m3fn": ml_dtypes.float8_e4m3fn,
        "e5m2": ml_dtypes.float8_e5m2,
        "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
        "e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
        "e2m3": ml_dtypes.float6_e2m3fn,
        "e3m2": ml_dtypes.float6_e3m2fn,
        "e2m1": ml_dtypes.float4_e2m1fn,
        "e8m0": ml_dtypes.float8_e8m0fnu,
        "i4": ml_dtypes.int4,
        "u4": ml_dtypes.uint4,
        **{f"{sign}{8 * size}": f"{sign}{size}" for sign in "iu" for size in (1, 2, 4, 8)},
    }.items()
}
_FORMATS = {dtype.name: name for name, dtype in _DTYPES.items() if name != "xf32"}


def _torch() -> Any:
    """torch if the caller has imported it; otherwise there can be no tensors."""
    return sys.modules.get("torch")


def is_tensor(value: object) -> bool:
    return _torch() is not None and isinstance(value, _torch().Tensor)


def _format_of(dtype: Any, label: str) -> str:
    name = dtype.name if isinstance(dtype, np.dtype) else str(dtype).removeprefix("torch.")
    if name in _FORMATS:
        return _FORMATS[name]
    hint = "unpack it to one code in each uint8" if name.endswith("_x2") else f"the types are {', '.join(_FORMATS)}"
    raise TypeError(f"{label} has the type {name}, which wavemma does not read; {hint}")


def format_name(format: Format, label: str) -> str:
    """Names stay as they are, since what "fp8" means depends on the target."""
    if isinstance(format, str):
        return format
    if _torch() is not None and isinstance(format, _torch().dtype):
        return _format_of(format, label)
    if isinstance(format, (type, np.dtype)):
        return _format_of(np.dtype(format), label)
    raise TypeError(f"{label} takes a format's name or a dtype, not {format!r}")


def view_codes(value: Array, label: str) -> Codes:
    """The codes in their own memory, with its strides. A tensor on a GPU is copied."""
    if not is_tensor(value):
        if isinstance(value, np.ma.MaskedArray):
            raise TypeError(f"{label} is a masked array; fill it first")
        array = np.asarray(value)
        name = _format_of(array.dtype, label)
        return name, array.view(np.dtype(f"u{array.itemsize}").newbyteorder(array.dtype.byteorder))
    torch = _torch()
    name = _format_of(value.dtype, label)
    if value.layout != torch.strided or value.is_meta or value.is_nested:
        raise TypeError(f"{label} must be a dense tensor that holds data")
    size = value.element_size()
    integers = value.detach().cpu().resolve_neg().view(getattr(torch, f"int{8 * size}"))
    return name, integers.numpy().view(f"u{size}")


def to_codes(value: Array, label: str) -> Codes:
    """The codes in row-major order."""
    name, codes = view_codes(value, label)
    return name, np.asarray(codes, dtype=f"u{codes.itemsize}", order="C")


def to_operands(**operands: Array | None) -> dict[str, Codes]:
    return {name: to_codes(value, name) for name, value in operands.items() if value is not None}


def from_codes(result: Codes, like: Array = None) -> Array:
    """An array of the same kind as `like`. Where that kind has no type for the format, it holds the codes."""
    name, codes = result
    dtype = _DTYPES.get(name, codes.dtype)
    if not is_tensor(like):
        return codes.view(dtype)
    torch = _torch()
    if name == "i4":
        return torch.from_numpy(codes.view(dtype).astype(np.int8))
    tensor = torch.from_numpy(codes.view(f"i{codes.itemsize}"))
    return tensor.view(torch.uint8 if name == "u4" else getattr(torch, dtype.name, torch.uint8))


def dtype_of(format: Format) -> np.dtype[Any]:
    """The NumPy type of arrays in this format: float32 for xf32, and uint8 codes for e5m3 and u2."""
    return _DTYPES.get(_core.format_name(format_name(format, "format")), np.dtype(np.uint8))
