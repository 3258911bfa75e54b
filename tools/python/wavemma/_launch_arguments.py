"""From Python's values to a kernel's arguments."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavemma import _core
from wavemma._arrays import Array, is_tensor, view_codes
from wavemma._checks import whole_number


@dataclass(frozen=True, eq=False)
class Out:
    """Marks a kernel's argument as an output, so that elements which are never written are reported."""

    array: Array


@dataclass(frozen=True)
class Pointer:
    """A kernel's argument that is an address in a Device's memory, passed as it is."""

    address: int


def host_codes(array: Array, label: str) -> tuple[str, NDArray[Any]]:
    """The array's format, and its codes in its own memory."""
    if not (isinstance(array, np.ndarray) or (is_tensor(array) and array.is_cpu and not array.is_neg())):
        raise TypeError(f"{label} must be an array, a CPU tensor, a number, a tuple, bytes or None")
    if str(array.dtype) in ("bool", "torch.bool", "torch.float4_e2m1fn_x2"):
        array = array.view(np.uint8) if isinstance(array, np.ndarray) else array.view(array.new_empty(0).byte().dtype)
    return view_codes(array, label)


def address_of(codes: NDArray[Any]) -> int:
    return int(codes.__array_interface__["data"][0])


def _single(value: float, label: str) -> np.float32:
    with np.errstate(over="ignore"):
        single = np.float32(value)
    if math.isinf(single) and math.isfinite(value):
        raise _core.Error(f"{label} is too large for f32; give a double as numpy.float64({value})")
    return single


class Arguments:
    """A launch's arguments, with the memory that they point to.

    A kernel sees an array's elements in row-major order. A view that holds them otherwise is copied.
    """

    def __init__(self, values: Sequence[Any], is_on_device: Callable[[int], bool]) -> None:
        self._is_on_device = is_on_device
        self._kept: list[NDArray[Any]] = []
        self._copies: list[tuple[NDArray[Any], NDArray[Any], bool]] = []
        self._saved: list[tuple[NDArray[Any], NDArray[Any]]] = []
        self.passed = [self._argument(value, f"argument {number}") for number, value in enumerate(values, 1)]

    def finish(self, *, failed: bool) -> None:
        """Gives views what the kernel wrote. After a failure, all but those marked Out are as before."""
        for view, copy, is_output in self._copies:
            if is_output or not failed:
                # Of an element that several views share, only the one that the kernel changed may be written.
                np.copyto(view, copy[0], where=copy[0] != copy[1])
        for codes, content in self._saved if failed else ():
            np.copyto(codes, content)

    def _buffer(self, array: Array, label: str, *, output: bool) -> _core.Argument:
        name, codes = host_codes(array, label)
        repeats = any(stride == 0 and size > 1 for stride, size in zip(codes.strides, codes.shape, strict=True))
        writable = codes.flags.writeable and not repeats
        if output and not writable:
            raise _core.Error(f"{label} is an output, but {'repeats its elements' if repeats else 'is read-only'}")
        if not (codes.flags.c_contiguous and codes.dtype.isnative):
            if self._is_on_device(address_of(codes)):
                raise _core.Error(
                    f"{label} is a strided view of the device's memory; pass Pointer(address) and its strides"
                )
            copy = np.empty((2, *codes.shape), codes.dtype.newbyteorder("="))
            copy[...] = codes
            if writable:
                self._copies.append((codes, copy, output))
            codes = copy[0, ...]
        elif writable and not output:
            self._saved.append((codes, codes.copy()))
        self._kept.append(codes)
        kind = _core.Memory.OUTPUT if output else _core.Memory.INOUT if writable else _core.Memory.INPUT
        return _core.memory_argument(kind, address_of(codes), codes.nbytes, name)

    def _argument(self, value: Any, label: str) -> _core.Argument:
        if value is None:
            return _core.Argument()
        if isinstance(value, Pointer):
            return _core.pointer_argument(whole_number(value.address, label, 0, 2**64 - 1))
        if isinstance(value, tuple):
            return _core.struct_argument([self._argument(part, label) for part in value])
        if isinstance(value, bytes):
            self._kept.append(np.frombuffer(value, np.uint8))
            return _core.memory_argument(_core.Memory.BYTES, address_of(self._kept[-1]), len(value), "u8")
        if isinstance(value, (bool, np.bool_)):
            return _core.scalar_argument("u8", int(value))
        if isinstance(value, np.generic):
            name, code = view_codes(value, label)
            return _core.scalar_argument(name, int(code))
        if isinstance(value, int):
            number = whole_number(value, label, -(2**63), 2**63 - 1)
            return self._argument(np.int32(number) if -(2**31) <= number < 2**31 else np.int64(number), label)
        if isinstance(value, float):
            return self._argument(_single(value, label), label)
        if isinstance(value, Out):
            return self._buffer(value.array, label, output=True)
        return self._buffer(value, label, output=False)
