"""Named barriers, mbarriers, clusters, high VGPRs, preloaded arguments and clocks."""

import numpy as np
import pytest
from kernel_runs import ENGINE, LANES, Output, assembly_file, run
from one_folder import program_in_one_folder  # noqa: F401

pytestmark = pytest.mark.usefixtures("needs_launch")

WRITE_OWN = "ds_store_b32 v1, v0 | s_wait_dscnt 0"
SAVE = "global_store_b32 v1, v2, s[6:7]"
READ_PARTNERS = f"v_xor_b32 v3, 128, v1 | ds_load_b32 v2, v3 | s_wait_dscnt 0 | {SAVE}"
BARRIER = "s_barrier_signal -1 | s_barrier_wait -1"


def launch(wavemma, target, body, directives="", block=64, status=0):
    file = assembly_file(wavemma, target, {"k": body}, directives)
    return run(wavemma, file, target, "k", "null", Output(), block=block, status=status)


def named_barrier(members):
    """Two waves of three meet at barrier 1. The third waits for them at the workgroup's."""
    return f"""s_mov_b32 m0, {members << 16 | 1} | s_barrier_init m0 | {BARRIER}
        v_cmp_le_u32 vcc_lo, 64, v0 | s_cbranch_vccnz end
        s_barrier_join 1 | {WRITE_OWN} | s_barrier_signal 1 | s_barrier_wait 1 | {READ_PARTNERS}
        end: {BARRIER}"""


def test_a_named_barrier_orders_its_members_and_holds_no_other_wave(wavemma):
    outcome = launch(wavemma, "gfx1250", named_barrier(2), ".amdhsa_named_barrier_count 1", block=96)
    assert outcome.result == list(LANES ^ 32)


def test_a_named_barrier_that_lacks_a_member_is_a_deadlock(wavemma):
    outcome = launch(wavemma, "gfx1250", named_barrier(3), ".amdhsa_named_barrier_count 1", block=96, status=1)
    assert outcome.kinds == {"deadlock"}


@pytest.mark.parametrize("waits", [True, False])
def test_an_mbarrier_orders_the_waves_that_wait_for_its_phase(wavemma, waits):
    """It expects 64 arrivals, one from each lane."""
    spin = "again: ds_load_b32 v9, v8 | s_wait_dscnt 0 | v_cmp_le_i32 vcc_lo, 0, v9 | s_cbranch_vccnz again"
    body = f"""v_mov_b32 v8, 1024 | v_mov_b32 v10, 63 | v_mov_b32 v11, 63 | ds_store_b64 v8, v[10:11] | s_wait_dscnt 0
        {BARRIER} | {WRITE_OWN} | v_mov_b64 v[10:11], 1
        ds_atomic_barrier_arrive_rtn_b64 v[12:13], v8, v[10:11] | {spin if waits else ""} | {READ_PARTNERS}"""
    outcome = launch(wavemma, "gfx1250", body, status=0 if waits else 1)
    if waits:
        assert outcome.result == list(LANES ^ 32)
    else:
        assert "lds-race" in outcome.kinds


@pytest.mark.parametrize("size", [2, 4])
def test_a_clusters_barrier_orders_its_workgroups(wavemma, size):
    buffers = (np.zeros(8, np.int32), Output("i32", 8))
    outcome = run(wavemma, ENGINE / "clusters.hip", "gfx1250", "ring", *buffers, grid=8, options=["--cluster", size])
    assert outcome.result == [10 * (group // size) + (group + 1) % size for group in range(8)]


def test_a_grid_is_a_whole_number_of_clusters(wavemma):
    command = ["launch", ENGINE / "clusters.hip", "-t", "gfx1250", "--grid", 8, "--block", 32, "--cluster", 3]
    assert "cluster" in wavemma.error(*command, "--arg", "null", "--arg", "null")


def test_vgpr_msbs_select_a_bank_for_each_operand(wavemma):
    """Two bits each for the first, second and third source, and then for the result."""
    body = f"""v_mov_b32 v5, 1000
        s_set_vgpr_msb 0x40 | v_mov_b32 v5, v0
        s_set_vgpr_msb 0xc0 | v_mov_b32 v5, 3
        s_set_vgpr_msb 0x0d | v_mad_u32_u24 v2, v5, v5, v5
        s_set_vgpr_msb 0 | {SAVE}"""
    assert launch(wavemma, "gfx1250", body, ".amdhsa_next_free_vgpr 1024").result == list(3 * LANES + 1000)


@pytest.mark.parametrize("target", ["gfx942", "gfx1250"])
def test_preloaded_arguments_are_in_sgprs(wavemma, target):
    (wavemma.folder / "k.ll").write_text("""
        define amdgpu_kernel void @k(ptr addrspace(1) inreg %out, i16 inreg %a, i32 inreg %b, i32 %c) {
          %wide = sext i16 %a to i32
          %product = mul i32 %wide, %b
          %sum = add i32 %product, %c
          store i32 %sum, ptr addrspace(1) %out
          ret void
        }""")
    assert run(wavemma, "k.ll", target, "k", Output("i32", 1), "i16:-3", "i32:100", "i32:7").result == [-293]


@pytest.mark.parametrize(
    ("target", "read"),
    [
        ("gfx942", "s_memtime s[8:9] | s_waitcnt lgkmcnt(0)"),
        ("gfx942", "s_memrealtime s[8:9] | s_waitcnt lgkmcnt(0)"),
        ("gfx1100", "s_getreg_b32 s8, hwreg(HW_REG_SHADER_CYCLES)"),
        ("gfx1201", "s_sendmsg_rtn_b64 s[8:9], sendmsg(MSG_RTN_GET_REALTIME) | s_wait_kmcnt 0"),
        ("gfx1250", "s_get_shader_cycles_u64 s[8:9]"),
    ],
)
def test_clocks_advance_and_read_the_same_in_every_run(wavemma, target, read):
    body = f"""{read} | s_add_u32 s10, s8, 1000 | again: {read} | s_cmp_lt_u32 s8, s10 | s_cbranch_scc1 again
        v_mov_b32 v2, s8 | global_store_dword v1, v2, s[6:7]"""
    first, second = (launch(wavemma, target, body).result for _ in range(2))
    assert first == second
    assert min(first) >= 1000


def test_an_unimplemented_instruction_is_named_with_its_place_only_if_it_runs(wavemma):
    export = "exp null off, off, off, off"
    assert launch(
        wavemma, "gfx908", f"s_branch over | {export} | over: global_store_dword v1, v0, s[6:7]"
    ).result == list(LANES)
    file = assembly_file(wavemma, "gfx908", {"k": export})
    line = [line.strip() for line in (wavemma.folder / file).read_text().splitlines()].index(export) + 1
    message = wavemma.error("launch", file, "-t", "gfx908", "--grid", 1, "--block", 1, "--arg", "null", "--arg", "null")
    assert f"k.s:{line}" in message
    assert "exp null" in message
