"""From the values that Triton gives its launcher to a kernel's arguments."""

from __future__ import annotations

import ctypes
import functools
import operator
from pathlib import Path
from typing import Any

import numpy as np
from triton.backends.amd import driver as amd
from triton.runtime.build import compile_module_from_src

from wavemma._launch import Kernel
from wavemma._launch_arguments import Pointer
from wavemma.triton._memory import Buffer, buffer_of

_FLOATS = {"fp16": "f2", "fp32": "f4", "f32": "f4", "fp64": "f8"}


def _scalar(type_: str, value: Any) -> bytes:
    """As Triton's launcher converts it, which truncates to bf16."""
    if type_ == "bf16":
        return _scalar("fp32", value)[2:]
    if type_ in _FLOATS:
        with np.errstate(over="ignore"):
            return np.array(float(value), _FLOATS[type_]).tobytes()
    size = (int(type_[1:]) + 7) // 8
    return (operator.index(value) % (1 << 8 * size)).to_bytes(size, "little")


@functools.cache
def _triton_utilities() -> Any:
    """Triton's own C module, kept from loading HIP."""
    source = Path(amd.__file__).with_name("driver.c").read_text().replace("!initSymbolTable()", "0")
    return compile_module_from_src(src=source, name="hip_utils", include_dirs=amd.include_dirs)


def create_tdm_descriptor(*fields: Any) -> bytes:
    """gfx1250's tensor descriptor. Triton encodes it, since each release's kernels expect other fields to be set."""
    descriptor = _triton_utilities().create_tdm_descriptor(*fields)
    header = object.__basicsize__
    return ctypes.string_at(id(descriptor) + header, type(descriptor).__basicsize__ - header)


class Arguments:
    """A launch's arguments, flattened, and the memory that they point into."""

    def __init__(self, kernel: Kernel, metadata: Any, packed_metadata: Any) -> None:
        self._kernel = kernel
        self.values: list[bytes | Pointer] = []
        self.buffers: list[Buffer] = []
        self._packed_metadata = packed_metadata
        self._descriptors = iter(getattr(metadata, "tensordesc_meta", None) or ())

    def add(self, name: str, type_: Any, value: Any) -> None:
        """`type_` is from Triton's signature, such as "*fp16" or ("i32", "constexpr")."""
        if isinstance(type_, tuple):
            for index, (part_type, part) in enumerate(zip(type_, value, strict=True)):
                self.add(f"{name}[{index}]", part_type, part)
        elif type_.startswith("*"):
            self._add_buffer(name, value)
            address = 0 if value is None else value if isinstance(value, int) else value.data_ptr()
            self.values.append(Pointer(address))
        elif type_.startswith("tensordesc"):
            self._add_descriptor(name, value)
        elif type_ != "constexpr":
            self.values.append(_scalar(type_, value))

    def _add_buffer(self, name: str, value: Any) -> None:
        if buffer := buffer_of(value, f"`{name}`"):
            self.buffers.append(buffer)

    def _add_descriptor(self, name: str, descriptor: Any) -> None:
        """It is one block of bytes or a pointer, sizes and flags. The shape and the strides follow."""
        layout, rank = next(self._descriptors, None), len(descriptor.shape)
        if amd.make_tensordesc_arg.__code__.co_varnames[1] == "kernel_metadata":  # Triton 3.6.
            parts = amd.make_tensordesc_arg(descriptor, self._packed_metadata, layout)
        else:  # It picks the metadata out of the launcher's arguments, at a place that varies.
            parts = amd.make_tensordesc_arg(descriptor, layout, [self._packed_metadata] * 16)
        if layout is None:
            types = ["*", *["i64"] * (2 * rank), *["i1"] * (len(parts) - 4 * rank - 1)]
        else:
            types = []
            self._add_buffer(name, descriptor)
            # A tensor of one or two dimensions needs only the first fields.
            self.values.append(parts.pop(0)[: self._kernel._handle.parameter_bytes()[len(self.values)]])
        for type_, part in zip([*types, *["i32"] * rank, *["i64"] * rank], parts, strict=True):
            self.add(name, type_, part)
