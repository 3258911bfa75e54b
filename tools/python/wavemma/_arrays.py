"""Arrays of NumPy, torch and DLPack to and from the extension's form: a format's name and an array of its codes."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any, Literal, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from wavemma import _core

Array: TypeAlias = Any
"""A NumPy array, a torch tensor, an object with `__dlpack__`, or whatever `numpy.asarray` takes."""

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
# A dtype's name takes microseconds to get.
_FORMAT_OF_DTYPE = {dtype: name for name, dtype in _DTYPES.items() if name != "xf32"}
_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}

PACKED_FP4 = "e2m1x2"
"""Stands for a format's name where each byte holds two fp4 codes, the low one first."""

Packed: TypeAlias = Literal["unpack", "bytes", "keep"]
"""What becomes of packed fp4: it is unpacked along k, or taken for bytes, or kept if it is a GEMM's `a` or `b`."""

# By DLPack's type code, bits and lanes.
_DLPACK_FORMATS = {
    **{(code, bits, 1): f"{sign}{bits}" for code, sign in enumerate("iu") for bits in (8, 16, 32, 64)},
    **{(2, bits, 1): f"f{bits}" for bits in (16, 32, 64)},
    **{(code, 8, 1): name for code, name in enumerate(("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0"), start=10)},
    (4, 16, 1): "bf16",
    (17, 4, 2): PACKED_FP4,
}


class Prepared:
    """An operand that `prepare` has copied. It stands for that operand, with its scales, wherever a GEMM takes one."""

    def __init__(self, operand: str, codes: Codes, scales: Codes | None, *, from_tensor: bool) -> None:
        self.operand = operand
        self.format = codes[0]
        self.shape: tuple[int, ...] = codes[1].shape
        self._codes = codes
        self._scales = scales
        self._from_tensor = from_tensor

    def __repr__(self) -> str:
        scales = "" if self._scales is None else f" with {self._scales[0]} scales"
        return f"<Prepared {self.operand}: {self.shape[0]}x{self.shape[1]} {self.format}{scales}>"

    def _add_to(self, operands: dict[str, Codes], name: str) -> None:
        if name != self.operand:
            raise _core.Error(f"{name} was prepared as {self.operand}, and can be nothing else")
        operands[name] = self._codes
        if self._scales is not None and operands.setdefault(f"scale_{name}", self._scales) is not self._scales:
            raise _core.Error(f"{name} was prepared with its scales, so leave out scale_{name}")


def _torch() -> Any:
    """torch if the caller has imported it; otherwise there can be no tensors."""
    return sys.modules.get("torch")


def is_tensor(value: object) -> bool:
    return type(value) is not np.ndarray and _torch() is not None and isinstance(value, _torch().Tensor)


def _format_of(dtype: Any, label: str) -> str:
    name = dtype.name if isinstance(dtype, np.dtype) else str(dtype).removeprefix("torch.")
    if name in _FORMATS:
        return _FORMATS[name]
    raise TypeError(f"{label} has the type {name}, which wavemma does not read; the types are {', '.join(_FORMATS)}")


def format_name(format: Format, label: str) -> str:
    """Names stay as they are, since what "fp8" means depends on the target."""
    if isinstance(format, str):
        return format
    if _torch() is not None and isinstance(format, _torch().dtype):
        return _format_of(format, label)
    if isinstance(format, (type, np.dtype)):
        return _format_of(np.dtype(format), label)
    raise TypeError(f"{label} takes a format's name or a dtype, not {format!r}")


def tensor_format(tensor: Any, label: str) -> str:
    name = PACKED_FP4 if str(tensor.dtype) == "torch.float4_e2m1fn_x2" else _format_of(tensor.dtype, label)
    if tensor.layout != _torch().strided or tensor.is_meta or tensor.is_nested:
        raise TypeError(f"{label} must be a dense tensor that holds data")
    return name


def k_axis(label: str, dimensions: int) -> int:
    return -2 if label == "b" and dimensions > 1 else -1


def _view_tensor(tensor: Any, label: str) -> Codes:
    torch = _torch()
    name = tensor_format(tensor, label)
    size = tensor.element_size()
    integers = tensor.detach().cpu().resolve_neg().view(getattr(torch, f"int{8 * size}"))
    return name, integers.numpy().view(_UNSIGNED[size])


def _view_dlpack(value: Any, label: str) -> Codes:
    try:
        kind, codes = _core.view_dlpack(value)
    except TypeError:
        raise TypeError(f"{label} gives no array in the CPU's memory through DLPack; copy it there") from None
    if kind not in _DLPACK_FORMATS:
        raise TypeError(f"{label} has the DLPack type (code, bits, lanes) = {kind}, which wavemma does not read")
    return _DLPACK_FORMATS[kind], codes


def view_codes(value: Array, label: str) -> Codes:
    """The codes in their own memory, with its strides and byte order. A tensor on a GPU is copied."""
    if is_tensor(value):
        return _view_tensor(value, label)
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{label} is a masked array; fill it first")
    if isinstance(value, Prepared):
        raise TypeError(f"{label} is prepared, so it can only be an operand of a GEMM")
    if hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
        return _view_dlpack(value, label)
    array = np.asarray(value)
    name = _FORMAT_OF_DTYPE.get(array.dtype) or _format_of(array.dtype, label)
    return name, array.view(_UNSIGNED[array.itemsize].newbyteorder(array.dtype.byteorder))


def to_codes(value: Array, label: str, *, packed: Packed = "unpack") -> Codes:
    """The codes in the host's byte order."""
    if type(value) is np.ndarray and (name := _FORMAT_OF_DTYPE.get(value.dtype)):
        return name, value.view(_UNSIGNED[value.itemsize])
    name, codes = view_codes(value, label)
    if name != PACKED_FP4:
        return name, codes.astype(_UNSIGNED[codes.itemsize], copy=False)
    if packed == "bytes":
        return "u8", codes
    if packed == "keep" and label in ("a", "b") and codes.ndim > 1 and codes.size > 0:
        return name, codes
    axis = k_axis(label, codes.ndim)
    name, codes = _core.unpack_fp4(("u8", np.atleast_1d(codes).swapaxes(axis, -1)[None]))
    return name, codes[0].swapaxes(axis, -1)


def as_tensor_of(name: str, codes: Any) -> Array:
    """A tensor of signed integers that hold a format's codes, in torch's type for that format or else as uint8."""
    torch = _torch()
    if name == "i4":
        return (codes ^ 8) - 8
    has_type = name in _DTYPES and name != "u4"
    return codes.view(getattr(torch, _DTYPES[name].name, torch.uint8) if has_type else torch.uint8)


def to_operands(given: Iterable[tuple[str, Array | None]], *, packed: Packed = "unpack") -> dict[str, Codes]:
    """The operands that are given, by name. A Prepared one must come after any scales."""
    operands: dict[str, Codes] = {}
    for name, value in given:
        if type(value) is Prepared:
            value._add_to(operands, name)
        elif value is not None:
            operands[name] = to_codes(value, name, packed=packed)
    return operands


def from_codes(result: Codes, like: Array = None) -> Array:
    """An array of the same kind as `like`. Where that kind has no type for the format, it holds the codes."""
    name, codes = result
    if not (like._from_tensor if type(like) is Prepared else is_tensor(like)):
        return codes.view(_DTYPES.get(name, codes.dtype))
    return as_tensor_of(name, _torch().from_numpy(codes.view(f"i{codes.itemsize}")))


def dtype_of(format: Format) -> np.dtype[Any]:
    """The NumPy type of arrays in this format: float32 for xf32, and uint8 codes for e5m3 and u2."""
    return _DTYPES.get(_core.format_name(format_name(format, "format")), np.dtype(np.uint8))
