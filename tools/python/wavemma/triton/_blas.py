"""Triton's binding of hipBLASLt, which its tutorials and tests use as a reference. torch computes the products."""

from __future__ import annotations

from typing import Any

from triton._C.libtriton import amd


class HipblasLt:
    """B is stored N x K."""

    def __init__(self, workspace: Any) -> None:
        pass

    def matmul(self, a: Any, b: Any, d: Any) -> None:
        d.copy_(a.float() @ b.float().T)

    def gemm(self, a: Any, b: Any, c: Any, d: Any, alpha: float, beta: float) -> None:
        d.copy_(c.float().addmm(a.float(), b.float().T, alpha=alpha, beta=beta))


def install() -> None:
    if hasattr(amd, "hipblas"):
        amd.hipblas.HipblasLt = HipblasLt
