"""Each use of what a load has yet to fill is reported, and none is once the right wait stands before it."""

from dataclasses import dataclass

import numpy as np
import pytest
from conftest import sample_of
from kernel_runs import ENGINE, Output, assembly_file, run
from one_folder import program_in_one_folder  # noqa: F401

pytestmark = pytest.mark.usefixtures("needs_launch")


@dataclass(frozen=True)
class Hazard:
    """Code in which `wait` is needed between `before` and `use`, and `weaker` is not enough."""

    before: str
    use: str
    wait: str
    weaker: str = ""


LOAD = "global_load_dword v2, v1, s[4:5]"
LOAD12 = "global_load_b32 v2, v1, s[4:5]"
USE = "v_add_f32 v9, v2, v2"
STORE = "global_store_dword v1, v0, s[6:7]"
FLAT = "v_mov_b32 v4, s4 | v_mov_b32 v5, s5 | flat_load_dword v2, v[4:5]"
FILL_LDS = "ds_write_b32 v1, v0 | s_waitcnt lgkmcnt(0)"
FLAT_LDS = f"{FILL_LDS} | s_mov_b64 s[8:9], src_shared_base | v_mov_b64 v[4:5], s[8:9] | flat_load_dword v2, v[4:5]"
READ_LDS = "ds_load_b32 v2, v1 | s_wait_dscnt 0 | global_store_b32 v1, v2, s[6:7]"
# 32 words in one row.
TENSOR = """s_mov_b32 s8, 1 | s_mov_b32 s9, 0 | s_mov_b32 s10, s4 | s_or_b32 s11, s5, 0x80000000
    s_mov_b32 s12, 0x20000 | s_mov_b32 s13, 0x200000 | s_mov_b32 s14, 0x10000 | s_mov_b32 s15, 0x200000
    s_mov_b32 s16, 1 | s_mov_b32 s17, 32 | s_mov_b64 s[18:19], 0 | tensor_load_to_lds s[8:11], s[12:19]"""


def more_loads(count):
    return "".join(f"| global_load_dword v{10 + i}, v1, s[4:5]" for i in range(count))


HAZARDS = {
    "gfx942": {
        "vector": Hazard(LOAD, USE, "s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(0)"),
        "older_of_two": Hazard(LOAD + more_loads(1), USE, "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(2)"),
        "stores_count_too": Hazard(f"{LOAD} | {STORE}", USE, "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(2)"),
        "overwriting": Hazard(LOAD, "v_mov_b32 v2, 0", "s_waitcnt vmcnt(0)"),
        "last_of_four": Hazard("global_load_dwordx4 v[2:5], v1, s[4:5]", "v_mov_b32 v9, v5", "s_waitcnt vmcnt(0)"),
        "into_an_agpr": Hazard(LOAD.replace("v2", "a2"), "v_accvgpr_read_b32 v9, a2", "s_waitcnt vmcnt(0)"),
        "matrix_operand": Hazard(LOAD, "v_mfma_f32_16x16x4_f32 a[0:3], v2, v0, 0", "s_waitcnt vmcnt(0)"),
        "atomic": Hazard("global_atomic_add v2, v1, v0, s[6:7] sc0", USE, "s_waitcnt vmcnt(0)"),
        "scalars_in_any_order": Hazard(
            "s_load_dword s8, s[4:5], 0 | s_load_dword s9, s[4:5], 4",
            "s_add_u32 s10, s8, 1",
            "s_waitcnt lgkmcnt(0)",
            "s_waitcnt lgkmcnt(1)",
        ),
        "flat": Hazard(FLAT, USE, "s_waitcnt vmcnt(0) lgkmcnt(0)", "s_waitcnt lgkmcnt(0)"),
        "flat_may_be_lds": Hazard(FLAT_LDS, USE, "s_waitcnt vmcnt(0) lgkmcnt(0)", "s_waitcnt vmcnt(0)"),
        "from_lds": Hazard(
            f"{FILL_LDS} | ds_read_b32 v2, v1 | ds_read_b32 v3, v1", USE, "s_waitcnt lgkmcnt(1)", "s_waitcnt lgkmcnt(2)"
        ),
        "permutation": Hazard("ds_bpermute_b32 v2, v1, v0", USE, "s_waitcnt lgkmcnt(0)"),
        # The counter holds 63, so a wave stalls at the next access until the oldest is done.
        "counter_at_its_limit": Hazard(LOAD + more_loads(62), USE, "global_load_dword v80, v1, s[4:5]"),
        "direct_to_lds": Hazard(
            "s_mov_b32 m0, 0 | s_nop 0 | global_load_lds_dword v1, s[4:5]",
            "ds_read_b32 v2, v1 | s_waitcnt lgkmcnt(0) | global_store_dword v1, v2, s[6:7]",
            "s_waitcnt vmcnt(0)",
            "s_waitcnt lgkmcnt(0)",
        ),
    },
    "gfx1100": {
        "stores_count_apart": Hazard(f"{LOAD} | {STORE}", USE, "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)"),
        "high_half": Hazard("global_load_d16_hi_b16 v2, v1, s[4:5]", USE, "s_waitcnt vmcnt(0)"),
    },
    "gfx1201": {
        "vector": Hazard(LOAD12, USE, "s_wait_loadcnt 0", "s_wait_storecnt 0 | s_wait_dscnt 0 | s_wait_kmcnt 0"),
        "joint_wait": Hazard(LOAD12, USE, "s_wait_loadcnt_dscnt 0x1", "s_wait_loadcnt_dscnt 0x100"),
        "scalar": Hazard("s_load_b32 s8, s[4:5], 0", "v_mov_b32 v9, s8", "s_wait_kmcnt 0", "s_wait_dscnt 0"),
        "second_of_a_pair": Hazard(LOAD12, "v_dual_mov_b32 v8, v1 :: v_dual_mov_b32 v9, v2", "s_wait_loadcnt 0"),
    },
    "gfx1250": {
        "asynchronous": Hazard(
            "global_load_async_to_lds_b32 v1, v1, s[4:5]", READ_LDS, "s_wait_asynccnt 0", "s_wait_loadcnt 0"
        ),
        "tensor": Hazard(TENSOR, READ_LDS, "s_wait_tensorcnt 0", "s_wait_asynccnt 0 | s_wait_loadcnt 0"),
    },
}
WORDS = np.arange(256, dtype=np.int32)


@pytest.mark.parametrize(
    ("target", "name"), sample_of([(target, name) for target in HAZARDS for name in HAZARDS[target]])
)
def test_a_use_needs_the_wait_that_covers_its_load(wavemma, target, name):
    bodies = {}
    for key, hazard in HAZARDS[target].items():
        bodies[f"{key}_weak"] = f"{hazard.before} | {hazard.weaker} | {hazard.use}"
        bodies[f"{key}_mended"] = f"{hazard.before} | {hazard.wait} | {hazard.use}"
    file = assembly_file(wavemma, target, bodies)
    wave = 64 if target == "gfx942" else 32
    assert run(wavemma, file, target, f"{name}_weak", WORDS, WORDS, block=wave, status=1).kinds == {"missing-wait"}
    assert run(wavemma, file, target, f"{name}_mended", WORDS, WORDS, block=wave).findings == []


HARMLESS = {
    "loads_return_in_order": f"{LOAD} | {LOAD} | s_waitcnt vmcnt(0) | {USE}",
    "other_half": "global_load_d16_hi_b16 v2, v1, s[4:5] | v_add_f16 v9.l, v2.l, v2.l",
    "both_halves": "global_load_d16_b16 v2, v1, s[4:5] | global_load_d16_hi_b16 v2, v1, s[4:5]",
    "other_lanes": f"s_mov_b32 exec_lo, 0xffff | {LOAD} | s_not_b32 exec_lo, exec_lo | v_mov_b32 v2, 0",
    "address_is_reused": f"{LOAD} | v_mov_b32 v1, 0",
}


@pytest.mark.parametrize("name", HARMLESS)
def test_what_a_load_does_not_fill_needs_no_wait(wavemma, name):
    file = assembly_file(wavemma, "gfx1100", HARMLESS)
    assert run(wavemma, file, "gfx1100", name, WORDS, WORDS, block=32).findings == []


@pytest.mark.parametrize(("wait", "expected"), [("", [("missing-wait", "warning")]), ("s_waitcnt lgkmcnt(0)", [])])
def test_a_ds_write_that_lacks_only_the_wait_before_its_barrier_is_a_warning(wavemma, wait, expected):
    body = f"""ds_write_b32 v1, v0 | {wait} | s_barrier | v_xor_b32 v3, 256, v1 | ds_read_b32 v2, v3
        s_waitcnt lgkmcnt(0) | global_store_dword v1, v2, s[6:7]"""
    outcome = run(wavemma, assembly_file(wavemma, "gfx942", {"k": body}), "gfx942", "k", WORDS, WORDS, block=128)
    assert [(finding["kind"], finding["severity"]) for finding in outcome.findings] == expected


def lds_gemm(wavemma, kernel, status):
    a, b = np.random.default_rng(4).integers(-1, 2, (2, 64, 96)).astype(np.float32)
    codes = [(x.view(np.uint32) >> 16).astype(np.uint16) for x in (a, b)]
    values = (*codes, Output("bf16", "64x64"), "i32:64", "i32:96")
    file = ENGINE / "lds_gemm.hip"
    return a @ b.T, run(
        wavemma, file, "gfx950", kernel, *values, grid="2,2", block=256, options=["--strict"], status=status
    )


def test_a_gemm_with_direct_loads_is_right(wavemma):
    product, outcome = lds_gemm(wavemma, "right", 0)
    assert np.array_equal((np.uint32(outcome.result) << 16).view(np.float32), product)


@pytest.mark.parametrize(
    ("kernel", "kind"),
    [
        ("no_wait", "missing-wait"),
        ("short_wait", "missing-wait"),
        ("no_barrier", "lds-race"),
        ("short_copy", "unwritten-lds"),
        ("no_read_wait", "missing-wait"),
    ],
)
def test_each_fault_of_that_gemm_is_reported(wavemma, kernel, kind):
    assert kind in lds_gemm(wavemma, kernel, 1)[1].kinds
