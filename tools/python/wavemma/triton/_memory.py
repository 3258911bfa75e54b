"""Which of the host's memory a launch may touch. Nothing is copied: kernels use tensors where they are."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from wavemma._device import Device


class Buffer(NamedTuple):
    address: int
    size: int
    name: str
    dtype: Any


# The storages whose address the program has asked for, and may have put in a tensor; with the type of their elements.
_exposed: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()


def expose(storage: Any, dtype: Any) -> None:
    _exposed[storage] = dtype


def exposed_buffers() -> list[Buffer]:
    return [
        Buffer(storage.data_ptr(), storage.nbytes(), f"the tensor at {storage.data_ptr():#x}", dtype)
        for storage, dtype in list(_exposed.items())
    ]


def buffer_of(pointer: Any, name: str) -> Buffer | None:
    """The whole allocation that an argument is a view of; None if it does not say, as a bare address does not."""
    if hasattr(pointer, "untyped_storage"):
        storage = pointer.untyped_storage()
        return Buffer(storage.data_ptr(), storage.nbytes(), name, pointer.dtype)
    if hasattr(pointer, "data_ptr") and hasattr(pointer, "nbytes"):
        return Buffer(pointer.data_ptr(), pointer.nbytes, name, getattr(pointer, "dtype", None))
    base = getattr(pointer, "base", None)  # Of `triton.reinterpret`'s result, or of a tensor descriptor.
    return None if base is None else buffer_of(base, name)


def disjoint(arguments: Iterable[Buffer]) -> list[Buffer]:
    """These and the exposed buffers, with those that overlap joined. Arguments give the names."""
    named = [(buffer, True) for buffer in arguments] + [(buffer, False) for buffer in exposed_buffers()]
    joined: list[Buffer] = []
    for buffer, is_argument in sorted(named, key=lambda entry: entry[0].address):
        if buffer.size == 0:
            continue
        if not joined or buffer.address >= joined[-1].address + joined[-1].size:
            joined.append(buffer)
            continue
        last = joined[-1]
        joined[-1] = last._replace(
            size=max(last.size, buffer.address + buffer.size - last.address),
            name=f"{last.name} and {buffer.name}" if is_argument else last.name,
        )
    return joined


@contextmanager
def mapped(device: Device, arguments: Iterable[Buffer]) -> Iterator[None]:
    """Other tensors stay unknown to the device, so that a stray access to one is a finding."""
    with device._lock:
        kept = list(_exposed)  # Another thread could free them.
        buffers = disjoint(arguments)
        try:
            for buffer in buffers:
                device._handle.map(buffer.address, buffer.size, buffer.name, False)
            yield
        finally:
            for buffer in buffers:
                device._handle.release(buffer.address)
            kept.clear()
