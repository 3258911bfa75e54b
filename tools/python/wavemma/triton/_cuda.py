"""`torch.cuda` for one GPU on which all work is done by the time that its call returns."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch

from wavemma.triton import _gpu
from wavemma.triton._gpu import gpu


def _giving(value: Any) -> Callable[..., Any]:
    """Each name needs a function of its own, because torch.compile tells them apart by identity."""
    return lambda *arguments, **keywords: value


class Event:
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        self._seconds = 0.0

    def record(self, stream: Any = None) -> None:
        self._seconds = time.perf_counter()

    def elapsed_time(self, end: Event) -> float:
        return (end._seconds - self._seconds) * 1000

    query = _giving(True)
    synchronize = wait = _giving(None)


class Stream(contextlib.nullcontext[Any]):
    cuda_stream = stream_id = device_index = priority = 0
    device = torch.device("cuda", 0)

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(self)

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    query = _giving(True)
    is_capturing = _giving(False)
    synchronize = wait_event = wait_stream = _giving(None)


class _DeviceGuard(contextlib.nullcontext[None]):
    def __init__(self, device: Any) -> None:
        super().__init__()
        self.idx = 0


def _properties(device: Any = None) -> SimpleNamespace:
    return SimpleNamespace(
        name=f"AMD {next(iter(gpu.target.products), gpu.target.name)} (wavemma)",
        gcnArchName=gpu.target.name,
        major=gpu.capability[0],
        minor=gpu.capability[1],
        warp_size=gpu.target.default_wave,
        shared_memory_per_block=gpu.lds_bytes,
        shared_memory_per_block_optin=gpu.lds_bytes,
        shared_memory_per_multiprocessor=gpu.lds_bytes,
        multi_processor_count=_gpu.COMPUTE_UNITS,
        max_threads_per_block=_gpu.THREADS_PER_BLOCK,
        max_threads_per_multi_processor=_gpu.THREADS_PER_UNIT,
        regs_per_multiprocessor=_gpu.REGISTERS,
        total_memory=_gpu.MEMORY_BYTES,
        L2_cache_size=4 << 20,
        is_integrated=0,
        is_multi_gpu_board=0,
    )


def _seed(seed: int) -> None:
    torch.default_generator.manual_seed(int(seed))


class _NoGraph:
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        raise NotImplementedError("wavemma does not capture CUDA graphs")


def install() -> None:
    idle = "init _lazy_init synchronize set_device set_stream empty_cache ipc_collect reset_peak_memory_stats _sleep"
    memory = "memory_allocated max_memory_allocated memory_reserved max_memory_reserved"
    replacements: dict[str, Any] = {
        **{name: _giving(None) for name in idle.split()},
        "reset_max_memory_allocated": _giving(None),
        **{name: _giving(0) for name in memory.split()},
        **{name: _giving(0) for name in ("current_device", "_exchange_device", "_maybe_exchange_device")},
        **{name: _giving(True) for name in ("is_available", "is_initialized", "is_bf16_supported")},
        **{name: _giving(Stream()) for name in ("current_stream", "default_stream")},
        "is_current_stream_capturing": _giving(False),
        "mem_get_info": _giving((_gpu.MEMORY_BYTES, _gpu.MEMORY_BYTES)),
        "device_count": _giving(1),
        "get_device_properties": _properties,
        "get_device_name": lambda device=None: _properties().name,
        "get_device_capability": lambda device=None: gpu.capability,
        "get_arch_list": lambda: [gpu.target.name],
        "Event": Event,
        "Stream": Stream,
        "ExternalStream": Stream,
        "stream": lambda stream: contextlib.nullcontext(),
        "device": _DeviceGuard,
        "device_of": _DeviceGuard,
        "_DeviceGuard": _DeviceGuard,
        "graph": _NoGraph,
        "CUDAGraph": _NoGraph,
        # The GPU's random numbers are the CPU's.
        "default_generators": (torch.default_generator,),
        "manual_seed": _seed,
        "manual_seed_all": _seed,
        "initial_seed": lambda: torch.initial_seed(),
        "get_rng_state": lambda device=None: torch.get_rng_state(),
        "set_rng_state": lambda state, device=None: torch.set_rng_state(state),
    }
    for name, replacement in replacements.items():
        setattr(torch.cuda, name, replacement)
    for name in ("is_available", "device_count", "synchronize", "current_stream", "set_stream"):
        setattr(torch.accelerator, name, lambda *arguments, name=name: replacements[name](*arguments))
    torch.accelerator.current_accelerator = _giving(torch.device("cuda"))
    torch.accelerator.current_device_index = _giving(0)
    torch.accelerator.set_device_index = _giving(None)
    for name in ("range_push", "range_pop", "mark"):
        setattr(torch.cuda.nvtx, name, _giving(0))
    torch._C._cuda_getCurrentRawStream = _giving(0)
    torch.version.hip, torch.version.cuda = torch.version.hip or "7.0.0", None
