"""Launching the kernels of ../engine, and kernels written in assembly, with NumPy arrays."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from conftest import ROOT, Program

ENGINE = Path(__file__).parents[1] / "engine"
LANES = np.arange(64, dtype=np.int32)


@dataclass(frozen=True)
class Output:
    """An `out:` argument."""

    format: str = "i32"
    shape: int | str = 64


@dataclass(frozen=True)
class Outcome:
    report: dict[str, Any]
    arrays: list[np.ndarray]
    """The buffers that were saved, in the order of the arguments."""

    @property
    def findings(self) -> list[dict[str, Any]]:
        return self.report["findings"]

    @property
    def kinds(self) -> set[str]:
        return {finding["kind"] for finding in self.findings}

    @property
    def result(self) -> list[Any]:
        """The last buffer of a launch that has no finding."""
        assert self.findings == []
        return self.arrays[-1].tolist()


def run(
    wavemma: Program,
    file: Path | str,
    target: str | None,
    kernel: str,
    *values: np.ndarray | Output | str,
    grid: int | str = 1,
    block: int = 64,
    options: Sequence[object] = (),
    status: int = 0,
) -> Outcome:
    """An array is passed as `inout:`, and a string as it is."""
    command = ["launch", file, *(["-t", target] if target else []), "--kernel", kernel]
    command += ["--grid", grid, "--block", block, *options]
    for i, value in enumerate(values):
        (wavemma.folder / f"out{i}.npy").unlink(missing_ok=True)
        if isinstance(value, np.ndarray):
            np.save(wavemma.folder / f"in{i}.npy", value)
            command += ["--arg", f"inout:in{i}.npy:out{i}.npy"]
        else:
            command += ["--arg", value if isinstance(value, str) else f"out:out{i}.npy:{value.format}:{value.shape}"]
    report = wavemma.json(*command, status=status)
    saved = [wavemma.folder / f"out{i}.npy" for i in range(len(values))]
    return Outcome(report, [np.load(path) for path in saved if path.exists()])


def assembly(target: str, bodies: Mapping[str, str], directives: str = "") -> str:
    """Kernels without metadata, with 4096 bytes of LDS. In a body, `|` ends a line too.

    Each starts with two pointers in s[4:5] and s[6:7], the work-item's number in v0, and four times that in v1.
    """
    load = "s_load_dwordx4" if target.startswith("gfx9") else "s_load_b128"
    wait = "s_wait_kmcnt 0" if target.startswith("gfx12") else "s_waitcnt lgkmcnt(0)"
    if target in ("gfx90a", "gfx942", "gfx950"):
        directives += "\n.amdhsa_accum_offset 96"
    if target.startswith(("gfx11", "gfx120")):
        directives += "\n.amdhsa_wavefront_size32 1"
    if "next_free_vgpr" not in directives:
        directives += "\n.amdhsa_next_free_vgpr 128"
    return "".join(
        f""".text
        .globl {name}
        .p2align 8
        .type {name},@function
        {name}:
        {load} s[4:7], s[0:1], 0
        v_lshlrev_b32 v1, 2, v0
        {wait}
        {body}
        s_endpgm
        .rodata
        .p2align 6
        .amdhsa_kernel {name}
        .amdhsa_kernarg_size 16
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_group_segment_fixed_size 4096
        .amdhsa_next_free_sgpr 64
        {directives}
        .end_amdhsa_kernel
        """.replace("|", "\n")
        for name, body in bodies.items()
    )


def assembly_file(wavemma: Program, target: str, bodies: Mapping[str, str], directives: str = "") -> str:
    (wavemma.folder / "k.s").write_text(assembly(target, bodies, directives))
    return "k.s"


def compile_with_clang(source: Path, output: Path, *flags: str) -> Path:
    """HIP as a user's own build compiles it, but with the built-in headers and no device libraries."""
    command = ["clang-22", "-x", "hip", "-std=c++20", "-O3", "-nogpulib", "-nogpuinc", f"-I{ROOT}/sim/launch/compat"]
    subprocess.run([*command, *flags, source, "-o", output], check=True)
    return output
