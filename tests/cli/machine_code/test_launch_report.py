"""The report's counts and the trace, on a kernel that is short enough to count by hand."""

import re
import subprocess

import numpy as np
import pytest
from kernel_runs import LANES, Output, assembly_file, run

pytestmark = pytest.mark.usefixtures("needs_launch")

# A scalar load of 16 bytes, a shift and a wait come first, and s_endpgm last.
BODY = """global_load_dword v2, v1, s[4:5]
    s_mov_b32 s8, 3
    s_waitcnt vmcnt(0)
    again: v_mfma_f32_16x16x4_f32 a[0:3], v2, v2, 0
    s_sub_u32 s8, s8, 1
    s_cmp_lg_u32 s8, 0
    s_cbranch_scc1 again
    ds_write_b32 v1, v2
    s_waitcnt lgkmcnt(0)
    s_barrier
    ds_read_u16 v3, v1
    v_add_u32 v4, s2, v0
    s_mov_b64 exec, 0xff
    global_atomic_add v1, v0, s[6:7]"""
WORDS = np.arange(128, dtype=np.int32)
WAVES = 3 * 2


def launch(wavemma, *options):
    file = assembly_file(wavemma, "gfx942", {"k": BODY})
    return run(wavemma, file, "gfx942", "k", WORDS, WORDS, grid=3, block=128, options=options).report


def test_instructions_count_once_for_each_wave_that_runs_them(wavemma):
    each_wave = {"matrix": 3, "vector-alu": 2, "scalar-alu": 8, "vector-memory": 2, "scalar-memory": 1}
    each_wave |= {"lds": 2, "branch": 3, "barrier": 1, "wait": 3, "other": 1}
    assert launch(wavemma)["instructions"] == {name: WAVES * count for name, count in each_wave.items()}


def test_bytes_count_active_lanes_and_an_atomic_both_ways(wavemma):
    assert launch(wavemma)["bytes"] == {
        "global": {"read": WAVES * (16 + 64 * 4 + 8 * 4), "written": WAVES * 8 * 4},
        "lds": {"read": WAVES * 64 * 2, "written": WAVES * 64 * 4},
        "scratch": {"read": 0, "written": 0},
    }


def test_lds_includes_the_dynamic_bytes(wavemma):
    assert launch(wavemma, "--shared", 100)["resources"]["lds_bytes"] == 4096 + 100


def test_registers_and_spills_are_the_compilers_own_figures(wavemma):
    clobbered = ",".join(f"~{{v{i}}}" for i in range(32))
    (wavemma.folder / "k.ll").write_text(f"""
        define amdgpu_kernel void @k(ptr addrspace(1) %out) "amdgpu-num-vgpr"="32" {{
          %i = call i32 @llvm.amdgcn.workitem.id.x()
          call void asm sideeffect "", "{clobbered}"()
          %p = getelementptr i32, ptr addrspace(1) %out, i32 %i
          store i32 %i, ptr addrspace(1) %p
          ret void
        }}""")
    outcome = run(wavemma, "k.ll", "gfx1100", "k", Output())
    assert outcome.result == list(LANES)
    command = ["clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-nogpulib", "-w", "-O3", "-S", "-o-", "k.ll"]
    metadata = dict(re.findall(r"\.(\w+): +(\d+)", subprocess.check_output(command, cwd=wavemma.folder, text=True)))
    names = {"vgprs": "vgpr_count", "vgpr_spills": "vgpr_spill_count", "sgpr_spills": "sgpr_spill_count"}
    names |= {"sgprs": "sgpr_count", "scratch_bytes": "private_segment_fixed_size"}
    resources = outcome.report["resources"]
    assert {key: resources[key] for key in names} == {key: int(metadata[name]) for key, name in names.items()}
    spilled = 64 * 4 * resources["vgpr_spills"]
    assert spilled > 0
    assert outcome.report["bytes"]["scratch"] == {"read": spilled, "written": spilled}


@pytest.mark.parametrize(
    ("options", "group", "item"),
    [(["--trace"], 0, 0), (["--trace-lane", "2"], 2, 0), (["--trace-lane", "1:1:5"], 1, 69)],
)
def test_the_trace_has_each_instruction_of_one_wave_with_one_lanes_values(wavemma, options, group, item):
    lines = launch(wavemma, *options)["trace"].splitlines()
    assert len(lines) == 26
    (addition,) = (line for line in lines if "v_add_u32" in line)
    assert re.findall(r"=(\w+)", addition) == [f"{value:08x}" for value in (group, item, group + item)]


@pytest.mark.parametrize("position", ["3", "0:2", "0:0:64"])
def test_a_lane_outside_the_launch_cannot_be_traced(wavemma, position):
    command = ["launch", assembly_file(wavemma, "gfx942", {"k": ""}), "-t", "gfx942", "--grid", 3, "--block", 128]
    assert "trace" in wavemma.error(*command, "--arg", "null", "--arg", "null", "--trace-lane", position)
