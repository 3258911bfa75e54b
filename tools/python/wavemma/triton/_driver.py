"""Triton's driver for AMD GPUs, with the model in place of HIP."""

from __future__ import annotations

from typing import Any

import triton
from triton.backends.amd.driver import HIPDriver
from triton.backends.compiler import GPUTarget
from triton.runtime import _allocation

from wavemma._launch import Kernel, LaunchOptions
from wavemma.triton import _findings, _gpu, _memory
from wavemma.triton._arguments import Arguments, create_tdm_descriptor
from wavemma.triton._gpu import gpu


class Utilities:
    create_tdm_descriptor = staticmethod(create_tdm_descriptor)

    def load_binary(self, name: str, code: bytes, shared: int, device: int) -> tuple[Any, Kernel, int, int, int]:
        """Returns the module, the function, its registers, its words of scratch and the largest block."""
        kernel = Kernel(f"{name}.hsaco", text=bytes(code), kernel=name, target=gpu.target.name)
        registers, scratch = (kernel.resources[key] or 0 for key in ("vgprs", "scratch_bytes"))
        return kernel.module, kernel, registers, scratch // 4, _gpu.THREADS_PER_BLOCK

    def unload_module(self, module: Any) -> None:
        """The kernel goes with the last reference to it."""

    def get_device_properties(self, device: int | None = None) -> dict[str, Any]:
        return {
            "arch": gpu.target.name,
            "warpSize": gpu.target.default_wave,
            "max_shared_mem": gpu.lds_bytes,
            "max_num_regs": _gpu.REGISTERS,
            "multiprocessor_count": _gpu.COMPUTE_UNITS,
            "max_threads_per_sm": _gpu.THREADS_PER_UNIT,
            "cooperativeLaunch": 1,
            # Programs divide by these.
            "sm_clock_rate": 1_000_000,
            "mem_clock_rate": 1_000_000,
            "mem_bus_width": 1024,
        }


class Launcher:
    """Triton makes one for each compiled kernel."""

    def __init__(self, source: Any, metadata: Any) -> None:
        self._metadata = metadata
        self._parameters = [
            (key if isinstance(key, str) else f"argument {key}", type_) for key, type_ in source.signature.items()
        ]

    def _scratch(self, kind: str, allocator: Any, programs: int, stream: int) -> Any:
        size = getattr(self._metadata, f"{kind}_scratch_size", 0) * programs
        if not size:
            return None
        alignment, allocate = getattr(self._metadata, f"{kind}_scratch_align"), allocator.get()
        if kind == "profile" and isinstance(allocate, _allocation.NullAllocator):
            allocate = triton.runtime.driver.active.allocate_default_profile_scratch
        return allocate(size, alignment, stream)

    def __call__(
        self,
        x: int,
        y: int,
        z: int,
        stream: int,
        kernel: Kernel,
        packed_metadata: Any,
        launch_metadata: Any,
        enter_hook: Any,
        exit_hook: Any,
        *values: Any,
    ) -> None:
        __tracebackhide__ = True
        x, y, z = int(x), int(y), int(z)
        warps, ctas, shared = packed_metadata[:3]
        arguments = Arguments(kernel, self._metadata, packed_metadata)
        for (name, type_), value in zip(self._parameters, values, strict=True):
            arguments.add(name, type_, value)
        scratch = {
            kind: self._scratch(kind, allocator, x * y * z * ctas, stream)
            for kind, allocator in (("global", _allocation._allocator), ("profile", _allocation._profile_allocator))
        }
        for kind, memory in scratch.items():
            arguments.add(f"{kind}_scratch", "*i8", memory)
        if enter_hook is not None:
            enter_hook(launch_metadata)
        if x * y * z:
            options: LaunchOptions = {
                "shared": shared,
                "cluster": ctas if ctas > 1 else None,
                "device": gpu.device,
                "time_limit": gpu.settings.time_limit,
            }
            with _memory.mapped(gpu.device, arguments.buffers):
                report, notes = kernel._run(arguments.values, (x * ctas, y, z), warps * kernel.wave, options)
            _findings.show(kernel.name, report, notes)
        if exit_hook is not None:
            exit_hook(launch_metadata)


class Driver(HIPDriver):  # type: ignore[misc]
    def __init__(self) -> None:
        self.utils = Utilities()
        self.launcher_cls = Launcher

    def get_current_device(self) -> int:
        """Triton keeps compiled kernels by device, so each target that the process has had gets a number."""
        return gpu.targets.index(gpu.target)

    def set_current_device(self, device: int) -> None:
        pass

    def get_current_stream(self, device: int | None = None) -> int:
        return 0

    def get_device_capability(self, device: int | None = None) -> tuple[int, int]:
        return gpu.capability

    def get_current_target(self) -> Any:
        return GPUTarget("hip", triton.knobs.runtime.override_arch or gpu.target.name, gpu.target.default_wave)

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cuda", 0)

    def get_empty_cache_for_benchmark(self) -> Any:
        import torch

        return torch.empty(1, dtype=torch.int32, device="cuda")


def install() -> None:
    for name, backend in triton.backends.backends.items():
        backend.driver.is_active = staticmethod(lambda is_ours=name == "amd": is_ours)
    triton.runtime.driver._default = Driver()
    triton.runtime.driver.set_active(triton.runtime.driver._default)
