"""RDNA3 kernels whose half waves order k differently, as rocWMMA's do."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import Program

WMMA = ("-t", "gfx1100", "v_wmma_f32_16x16x16_f16")
OPERANDS = ("--a", "a.npy", "--b", "bt.npy", "--transpose-b")


def run_kernel(wavemma: Program, *, reorders_b: bool) -> Any:
    for name, values in zip(("a", "bt"), np.random.default_rng(0).normal(size=(2, 16, 16)), strict=True):
        np.save(wavemma.folder / f"{name}.npy", values.astype(np.float16))
    arguments = ("in:a.npy", "in:bt.npy", "out:d.npy:f32:16x16", f"i32:{int(reorders_b)}")
    kernel = Path(__file__).parent / "engine/half_waves.hip"
    return wavemma.json("launch", kernel, *WMMA[:2], "--grid", 1, "--block", 32, *(f"--arg={a}" for a in arguments))


@pytest.mark.usefixtures("needs_launch")
def test_the_kernel_gets_no_warning_and_gemm_explain_and_diagnose_follow_it(wavemma: Program) -> None:
    assert run_kernel(wavemma, reorders_b=True)["findings"] == []
    wavemma("gemm", *WMMA, *OPERANDS, "--got", "d.npy", status=1)
    wavemma("gemm", *WMMA, *OPERANDS, "--got", "d.npy", "--k-order", "rocwmma")
    diagnosis = wavemma.json("diagnose", *WMMA, *OPERANDS, "--got", "d.npy", status=1)
    assert (diagnosis["verdict"], diagnosis["gemm_options"]) == ("right", ["--k-order", "rocwmma"])
    explained = wavemma.json("explain", *WMMA, *OPERANDS, "--k-order", "rocwmma", "--element", "3,5")
    assert explained["steps"][0]["k"] == [8, 9]
    assert float.fromhex(explained["d"]["value"]) == np.load(wavemma.folder / "d.npy")[3, 5]


@pytest.mark.usefixtures("needs_launch")
def test_reordering_only_a_is_reported(wavemma: Program) -> None:
    assert [finding["kind"] for finding in run_kernel(wavemma, reorders_b=False)["findings"]] == ["unequal-copies"]


@pytest.mark.parametrize("order", ["rocwmma", "rocwmma-2024", "8-15,0-7/0-15"])
def test_a_golden_set_keeps_both_orders(wavemma: Program, order: str) -> None:
    wavemma("golden", *WMMA, "--size", "5x7x40", "--k-order", order, "-o", "set")
    wavemma("golden", "--check", "set")
