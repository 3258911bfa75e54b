"""Command lines that launch features.hip, mistakes.hip, or a few lines of IR or HIP."""

import numpy as np
from kernel_runs import ENGINE

FEATURES = ENGINE / "features.hip"
MISTAKES = FEATURES.with_name("mistakes.hip")
ONE_WAVE = ("--grid", 1, "--block", 64)
OUT = "out:out.npy:i32:64"


def arguments(*values):
    return [word for value in values for word in ("--arg", value)]


def feature(kernel, *values, sizes=ONE_WAVE):
    return ["launch", FEATURES, "-t", "gfx942", "-DVALUE=9", "--kernel", kernel, *sizes, *arguments(*values)]


def mistake(kernel):
    values = arguments("out:out.npy:f32:64", "i32:1")
    return ["launch", MISTAKES, "-t", "gfx1100", "--kernel", kernel, *ONE_WAVE, "--shared", 256, *values]


def from_ir(wavemma, body, target="gfx942", prelude=""):
    """The command for a kernel that has `%out` and the work-item's number `%i`."""
    (wavemma.folder / "k.ll").write_text(f"""{prelude}
        define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
          %i = call i32 @llvm.amdgcn.workitem.id.x()
          {body}
          ret void
        }}""")
    return ["launch", "k.ll", "-t", target, *ONE_WAVE, *arguments(OUT)]


def result(wavemma, command):
    wavemma(*command, "--strict")
    return np.load(wavemma.folder / "out.npy").tolist()


def from_hip(wavemma, body, target="gfx942", block=64):
    """The command for a kernel that has `out`, of 64 ints, and the work-item's number `t`."""
    source = f"#include <hip/hip_runtime.h>\n__global__ void k(int* out) {{ const int t = threadIdx.x; {body} }}"
    (wavemma.folder / "k.hip").write_text(source)
    return ["launch", "k.hip", "-t", target, "--wave", 64, "--grid", 1, "--block", block, *arguments(OUT)]
