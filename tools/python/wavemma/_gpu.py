"""torch's tensors on a GPU: a GEMM reads them where they are, and leaves D beside them."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

from wavemma import _core
from wavemma._arrays import PACKED_FP4, Array, as_tensor_of, is_tensor, k_axis, tensor_format, to_operands

GpuCodes = tuple[str, int, tuple[int, ...], tuple[int, ...]]
"""A format's name, and the address, shape and strides of its codes. Row-major order has no strides."""


def gpu_of(values: Iterable[object]) -> Any:
    """The torch.device of the first that is on a GPU, or None. The Triton plug-in's tensors only claim to be."""
    for value in values:
        tensor: Any = value
        if is_tensor(tensor) and tensor.is_cuda and tensor.layout == sys.modules["torch"].strided:
            device = tensor.untyped_storage().device
            if device.type == "cuda":
                return device
    return None


def choose_device(request: _core.Request, gpu: Any, named: str | None) -> bool:
    """Whether to compute on the tensors' GPU. An AMD GPU has to be named, since the HIP build has not met one."""
    torch = sys.modules["torch"]
    platform = "cuda" if torch.version.hip is None else "hip"
    if named is not None:
        return named.lower() == platform
    if platform == "hip":
        return False
    with torch.cuda.device(gpu):
        return _core.prefer_cuda(request)


def _on_gpu(tensor: Any, label: str) -> tuple[Any, GpuCodes]:
    """Also the tensor that owns the codes."""
    torch = sys.modules["torch"]
    name = tensor_format(tensor, label)
    tensor = tensor.detach().resolve_neg()
    if name == PACKED_FP4:
        axis = k_axis(label, tensor.ndim)
        pairs = torch.atleast_1d(tensor.view(torch.uint8)).transpose(axis, -1)
        name, tensor = "e2m1", torch.stack((pairs & 15, pairs >> 4), -1).flatten(-2).transpose(axis, -1)
    return tensor, (name, tensor.data_ptr(), tuple(tensor.shape), () if tensor.is_contiguous() else tensor.stride())


def gemm_on_gpu(
    request: _core.Request, operands: Iterable[tuple[str, Array | None]], gpu: Any
) -> tuple[Array, _core.Provenance]:
    """Runs in the order of that GPU's current stream. Operands that are elsewhere are copied to it."""
    torch = sys.modules["torch"]
    elsewhere = []
    on_gpu: dict[str, GpuCodes] = {}
    owners = []
    for label, value in operands:
        if value is not None and gpu_of([value]) == gpu and value.numel() != 0:
            owner, on_gpu[label] = _on_gpu(value, label)
            owners.append(owner)
        else:
            elsewhere.append((label, value))
    on_host = to_operands(elsewhere)
    if twice := on_host.keys() & on_gpu.keys():
        raise _core.Error(f"an operand was prepared with its scales, so leave out {min(twice)}")

    results: list[tuple[str, Any]] = []

    def allocate(name: str, shape: list[int], size: int) -> int:
        results.append((name, torch.empty(shape, dtype=getattr(torch, f"int{8 * size}"), device=gpu)))
        return int(results[0][1].data_ptr())

    def compute() -> tuple[Array, _core.Provenance]:
        results.clear()
        provenance = _core.gemm_on_gpu(request, on_host, on_gpu, torch.cuda.current_stream().cuda_stream, allocate)
        return as_tensor_of(*results[0]), provenance

    with torch.cuda.device(gpu):
        try:
            return compute()
        except _core.Error as error:
            if "out of memory" not in str(error):
                raise
        torch.cuda.empty_cache()  # torch keeps what it has freed, which may be all that the GPU has.
        return compute()
