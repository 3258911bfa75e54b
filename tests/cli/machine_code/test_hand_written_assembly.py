"""What assembly may do and compilers do not, and the slips that it invites. Expected values are from the ISA guides."""

import numpy as np
import pytest
from kernel_runs import LANES, Output, assembly_file, run
from one_folder import program_in_one_folder  # noqa: F401

pytestmark = pytest.mark.usefixtures("needs_launch")


def launch(wavemma, target, body, directives="", block=64, status=0):
    """The body leaves its result in v2. s[4:5] points to the lanes' numbers."""
    store = "global_store_dword" if target.startswith("gfx9") else "global_store_b32"
    file = assembly_file(wavemma, target, {"k": f"{body} | {store} v1, v2, s[6:7]"}, directives)
    return run(wavemma, file, target, "k", LANES, np.zeros(64, np.uint32), block=block, status=status)


@pytest.mark.parametrize("target", ["gfx908", "gfx942", "gfx1201"])
def test_a_kernel_that_asks_only_for_x_gets_no_y(wavemma, target):
    assert launch(wavemma, target, "v_mov_b32 v2, v0", block="16,4").result == [*range(16), *[0] * 48]


@pytest.mark.parametrize(
    ("target", "body", "want"),
    [
        ("gfx942", "v_mad_u64_u32 v[2:3], vcc, 2, 2, -1 clamp", 0xFFFFFFFF),
        ("gfx942", "v_mov_b32 v3, 0x400000 | v_mov_b32 v4, 0x7e800000 | v_div_fmas_f32 v2, v3, v4, 0", 0x3F000000),
        ("gfx942", "v_mov_b32 v3, 0x200 | v_cmp_class_f64 vcc, 0x7ff00000, v3 | v_cndmask_b32 v2, 0, 1, vcc", 1),
        ("gfx942", "v_mov_b32 v2, 1 | s_setvskip 1, 0 | v_mov_b32 v2, 2 | s_setvskip 0, 0", 1),
        (
            "gfx942",
            "v_mov_b32 v12, 5 | s_set_gpr_idx_on 1, gpr_idx(SRC0) | s_add_u32 m0, m0, 1 | v_mov_b32 v2, v10"
            " | s_set_gpr_idx_off",
            5,
        ),
        ("gfx942", "s_add_u32 s4, s4, 6 | s_load_dword s8, s[4:5], 2 | s_waitcnt lgkmcnt(0) | v_mov_b32 v2, s8", 1),
        ("gfx942", "s_mov_b64 exec, 1 | s_barrier | s_mov_b64 exec, -1 | v_mov_b32 v2, 3", 3),
        (
            "gfx1250",
            "v_mov_b64 v[8:9], 0x3000000000000004 | v_mov_b64 v[10:11], 0x2100 | v_mov_b64 v[12:13], 0xf810"
            " | v_perm_pk16_b8_u4 v[2:5], v[8:9], v[10:11], v[12:13]",
            0x30042100,
        ),
    ],
)
def test_results(wavemma, target, body, want):
    assert launch(wavemma, target, body).result == [want] * 64


def test_dpp_moves_the_first_source_of_a_pair(wavemma):
    body = "v_cvt_pk_u16_u32_e64_dpp v2, v0, v0 row_xmask:1 row_mask:0xf bank_mask:0xf"
    assert launch(wavemma, "gfx1201", body).result == list(LANES ^ 1 | LANES << 16)


IDLE_MFMA = """v_mov_b32 v4, 1.0 | v_mov_b32 v2, 0 | s_mov_b64 exec, 0
    v_mfma_f32_16x16x4_f32 v[{0}], v4, v4, 0 | s_mov_b64 exec, -1"""


def test_a_matrix_instruction_ignores_an_empty_exec(wavemma):
    outcome = launch(wavemma, "gfx942", IDLE_MFMA.format("2:5"), status=1)
    assert outcome.kinds == {"partial-matrix-instruction"}
    assert outcome.arrays[-1].view(np.float32).tolist() == [4] * 64
    assert launch(wavemma, "gfx942", IDLE_MFMA.format("8:11")).result == [0] * 64


@pytest.mark.parametrize(
    ("target", "body", "kind", "words"),
    [
        ("gfx1201", "v_mov_b32 v128, 1", "out-of-bounds", "uses v128, which the kernel's descriptor does not allocate"),
        ("gfx942", "v_accvgpr_read_b32 v2, a32", "out-of-bounds", "uses a32"),
        ("gfx1201", "global_atomic_add_u32 v1, v0, s[4:5] offset:2", "misaligned-atomic", "2 past a multiple of 4"),
        ("gfx1201", "global_load_b32 v3, v1, s[4:5] | global_load_b32 v3, v1, s[4:5]", "missing-wait", "overwrites v3"),
        (
            "gfx1250",
            "v_add_nc_u32 v3, -4, v1 | global_load_async_to_lds_b32 v3, v1, s[4:5]",
            "out-of-bounds",
            "offset -4, outside LDS",
        ),
    ],
)
def test_slips(wavemma, target, body, kind, words):
    findings = launch(wavemma, target, body, status=1).findings
    assert [finding for finding in findings if finding["kind"] == kind and words in finding["message"]]


def test_unwritten_memory_is_used_though_it_loses_a_maximum(wavemma):
    body = "global_load_dword v2, v1, s[6:7] | s_waitcnt vmcnt(0) | v_max_f32 v2, 1.0, v2"
    file = assembly_file(wavemma, "gfx942", {"k": body + " | global_store_dword v1, v2, s[6:7]"})
    assert run(wavemma, file, "gfx942", "k", "null", Output()).kinds == {"uninitialized-read"}


@pytest.mark.parametrize(("lane", "kinds"), [(0, {"missing-wait"}), (1, set())])
def test_a_lane_read_needs_the_wait_of_that_lane(wavemma, lane, kinds):
    body = f"s_mov_b64 exec, 1 | global_load_dword v3, v1, s[4:5] | s_mov_b64 exec, 2 | v_readlane_b32 s8, v3, {lane}"
    assert launch(wavemma, "gfx942", body, status=len(kinds)).kinds == kinds


@pytest.mark.parametrize(("index", "kinds"), [(0, {"missing-wait"}), (1, set())])
def test_a_relative_move_needs_the_wait_of_the_register_that_it_reads(wavemma, index, kinds):
    body = f"global_load_b32 v10, v1, s[4:5] | s_mov_b32 m0, {index} | v_movrels_b32 v2, v10"
    assert launch(wavemma, "gfx1201", body, status=len(kinds)).kinds == kinds


def test_a_subroutine_needs_no_symbol(wavemma):
    file = assembly_file(wavemma, "gfx942", {"k": "s_call_b64 s[8:9], seven | global_store_dword v1, v2, s[6:7]"})
    path = wavemma.folder / file
    path.write_text(".text\nseven: v_mov_b32 v2, 7\ns_setpc_b64 s[8:9]\n" + path.read_text())
    assert run(wavemma, file, "gfx942", "k", "null", Output()).result == [7] * 64
