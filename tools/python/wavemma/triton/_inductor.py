"""`torch.compile`, which then generates the Triton kernels that it would for the GPU."""

from __future__ import annotations

import ctypes
import dataclasses
import functools
import importlib.abc
import importlib.machinery
import os
import sys
import warnings
from collections.abc import Callable
from typing import Any

import torch

from wavemma._evidence import Note
from wavemma.triton import _tensors
from wavemma.triton._gpu import gpu


def _lend_device_guard() -> None:
    """Indexing asks for the device's guard even while tracing. A build without CUDA gets the CPU's, which is empty."""
    library = ctypes.CDLL(torch._C.__file__)
    guards = (ctypes.c_void_p * 2).in_dll(library, "_ZN3c104impl26device_guard_impl_registryE")
    guards[1] = guards[1] or guards[0]


def _adapt_dynamo(module: Any) -> None:
    """It traces with tensors that hold no data, and those can really be on "cuda"."""
    from torch._dynamo.device_interface import CudaInterface
    from torch._subclasses.fake_tensor import FakeTensorMode
    from torch._subclasses.meta_utils import MetaTensorDescriber

    _lend_device_guard()
    CudaInterface.get_raw_stream = staticmethod(torch._C._cuda_getCurrentRawStream)
    FakeTensorMode.avoid_device_init = True
    describe = MetaTensorDescriber.describe_tensor

    def describe_tensor(describer: Any, tensor: Any, **keywords: Any) -> Any:
        description = describe(describer, tensor, **keywords)
        with torch._C.DisableTorchFunction():
            is_on_device = _tensors.is_on_device(tensor)
        return dataclasses.replace(description, device=_tensors.CUDA) if is_on_device else description

    MetaTensorDescriber.describe_tensor = describe_tensor
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameExecStrategy(frames._FrameAction.SKIP, frames._FrameAction.SKIP)
    frames.set_code_exec_strategy(_tensors.CudaOnCpu.__torch_function__.__code__, skip)


def _adapt_compiler(module: Any) -> None:
    """Dynamo sets all modes aside, but Inductor makes real tensors for its patterns and benchmarks."""
    compile_fx = module.compile_fx

    @functools.wraps(compile_fx)
    def compile_in_mode(graph: Any, inputs: list[Any], *arguments: Any, **keywords: Any) -> Any:
        if torch.is_grad_enabled() and any(tensor.requires_grad for tensor in _tensors.tensors_in(inputs)):
            # torch's autograd engine needs a real device to trace a backward pass for it.
            warnings.warn("torch.compile leaves a graph uncompiled if it needs gradients", Note, stacklevel=1)
            return graph.forward
        if keywords.get("config_patches"):
            keywords["config_patches"] = keywords["config_patches"] | {"triton.cudagraphs": False}
        with _tensors.in_mode():
            return compile_fx(graph, inputs, *arguments, **keywords)

    module.compile_fx = compile_in_mode
    if gpu.settings.autotune == "first":
        module.config.test_configs.max_mm_configs = 1


def _adapt_benchmarker(module: Any) -> None:
    """Each candidate runs once, and all tie."""

    def benchmark_gpu(benchmarker: Any, function: Callable[[], object], *arguments: Any, **keywords: Any) -> float:
        function()
        return 1.0

    type(module.benchmarker).benchmark_gpu = benchmark_gpu


def _prefer_templates(module: Any) -> None:
    """A library's product would be the CPU's."""
    module.ExternKernelCaller.benchmark = lambda *arguments, **keywords: 2.0


class _AfterImport(importlib.abc.MetaPathFinder):
    """These modules take seconds to import, and most programs never do."""

    def __init__(self, adapters: dict[str, Callable[[Any], None]]) -> None:
        self._adapters = adapters
        for name in adapters.keys() & sys.modules.keys():
            adapters.pop(name)(sys.modules[name])

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        spec: Any = name in self._adapters and importlib.machinery.PathFinder.find_spec(name, path)
        if not spec:
            return None
        execute = spec.loader.exec_module

        def execute_and_adapt(module: Any) -> None:
            execute(module)
            self._adapters[name](module)

        spec.loader.exec_module = execute_and_adapt
        return spec


def install() -> None:
    # Its own launcher calls HIP, and its worker processes would not have our driver.
    os.environ["TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER"] = "0"
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    torch._C._dynamo.guards._empty_strided_cuda = lambda size, stride, dtype: torch.empty_strided(
        size, stride, dtype=dtype, device="cuda"
    )
    adapters: dict[str, Callable[[Any], None]] = {
        "torch._dynamo": _adapt_dynamo,
        "torch._inductor.compile_fx": _adapt_compiler,
        "torch._inductor.runtime.benchmarking": _adapt_benchmarker,
        "torch._inductor.select_algorithm": _prefer_templates,
    }
    sys.meta_path.insert(0, _AfterImport(adapters))
