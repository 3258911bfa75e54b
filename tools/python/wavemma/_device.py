"""A simulated GPU whose memory outlives a launch."""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wavemma import _core
from wavemma._arrays import Array
from wavemma._checks import text
from wavemma._launch_arguments import Pointer, address_of, host_codes

if TYPE_CHECKING:
    from wavemma._launch import Module


class Device:
    """Memory and modules' variables that last from launch to launch; pass it as `device=`.

    Kernels see its memory at the host's addresses. So pointers may be stored in it, and point anywhere within it.
    """

    def __init__(self) -> None:
        self._handle = _core.Device()
        self._lock = threading.RLock()
        self._mapped: dict[int, Array] = {}

    def allocate(self, shape: int | Sequence[int], dtype: DTypeLike, name: str = "") -> NDArray[Any]:
        """An array of zeros in the device's memory. `name` is for findings."""
        array = np.zeros(shape, dtype)
        self.map(array, name)
        return array

    def map(self, array: Array, name: str = "") -> Pointer:
        """Lets kernels use a contiguous array or CPU tensor where it is, and keeps it until `release`."""
        _, codes = host_codes(array, "the array")
        if not codes.flags.forc:
            raise _core.Error("the array must be contiguous; map the one that it is a view of")
        address = address_of(codes)
        with self._lock:
            self._handle.map(address, codes.nbytes, text(name, "name"), not codes.flags.writeable)
            self._mapped[address] = array
        return Pointer(address)

    def release(self, array: Array) -> None:
        """Takes from the device what `allocate` gave, or `map` took. The array itself stays usable."""
        address = address_of(host_codes(array, "the array")[1])
        with self._lock:
            if self._mapped.pop(address, None) is None:
                raise _core.Error("the device does not have this array")
            self._handle.release(address)

    def variable(self, module: Module, name: str, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
        """A `__device__` or `__constant__` variable of the module, as an array over the device's memory."""
        with self._lock:
            address, size = self._handle.variable(module._handle, text(name, "name"))
        if not address:
            raise _core.Error(f"the module has no variable '{name}'")
        memory: Any = (ctypes.c_char * size).from_address(address)
        memory.owner = self
        return np.frombuffer(memory, dtype)
