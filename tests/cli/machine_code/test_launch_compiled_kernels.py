"""Kernels in HIP and IR compute what their source says."""

import numpy as np
import pytest
from kernel_runs import LANES
from launch_commands import ONE_WAVE, OUT, feature, from_hip, from_ir, result
from one_folder import program_in_one_folder  # noqa: F401

pytestmark = pytest.mark.usefixtures("needs_launch")


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (feature("lds_addresses", OUT, sizes=(*ONE_WAVE, "--shared", 256)), 163 - LANES),
        (feature("flat_pointers", OUT, "i32:8"), np.where(LANES < 32, (LANES % 8) ** 2, -1) - 1),
        (feature("by_value", f"struct:i16:-3,{OUT},f32:2"), 2 * LANES - 3),
        (feature("lockstep", OUT), np.cumsum(LANES)[::-1]),
        (feature("reconverge", OUT), 64000 + np.cumsum([0, 48, 32, 16])[LANES % 4]),
        (
            feature("assembly_barrier", "out:out.npy:i32:128", sizes=("--grid", 1, "--block", 128)),
            127 - np.arange(128),
        ),
        (
            feature("ids", "out:out.npy:i32:72", sizes=("--grid", "2,3", "--block", "3,2,2")),
            [1000 * y + 100 * x + 10 * k + i for y, x, k, _, i in np.ndindex(3, 2, 2, 2, 3)],
        ),
        (feature("instance<9>", "out:out.npy:i32:1"), [9]),
        (feature("multiply_add", "out:out.npy:f32:1", "f32:4097", "f32:-16785408"), [1]),
    ],
)
def test_kernels_compute_what_their_source_says(wavemma, command, expected):
    assert result(wavemma, command) == list(expected)


def test_a_direct_load_fills_lds_in_lane_order(wavemma):
    np.save(wavemma.folder / "in.npy", LANES.astype(np.int32))
    assert result(wavemma, feature("direct_to_lds", "in:in.npy", OUT)) == list(63 - LANES)


def test_16_bit_floats_round_to_nearest_even(wavemma):
    values = (np.random.default_rng(1).normal(size=64) * 2.0 ** (LANES // 2 - 24)).astype(np.float32)
    np.save(wavemma.folder / "in.npy", values)
    half = result(wavemma, feature("narrow", "in:in.npy", "out:brain.npy:bf16:64", "out:out.npy:f16:64"))
    bits = values.view(np.uint32)
    assert np.array_equal(np.load(wavemma.folder / "brain.npy"), (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
    assert half == (values.astype(np.float16) / np.float16(3)).tolist()


def test_float_atomics_add_in_the_order_of_the_workgroups(wavemma):
    """The compiler first sums a wave's values, lane by lane."""
    values = np.random.default_rng(2).normal(size=64 * 200).astype(np.float32)
    np.save(wavemma.folder / "in.npy", values)
    np.save(wavemma.folder / "zero.npy", np.float32([0]))
    command = feature(
        "sum", "in:in.npy", "inout:zero.npy:out.npy", sizes=("--grid", 200, "--block", 64, "--threads", 4)
    )
    assert result(wavemma, command) == [np.cumsum(np.cumsum(values.reshape(200, 64), axis=1)[:, -1])[-1]]


@pytest.mark.parametrize(("target", "flags"), [("gfx942", 0x20000), ("gfx1201", 0x31004000), ("gfx1250", 0)])
def test_a_buffer_pointer_drops_stores_beyond_its_range(wavemma, target, flags):
    body = f"""
        %r = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %out, i16 0, i64 160, i32 {flags})
        %base = addrspacecast ptr addrspace(8) %r to ptr addrspace(7)
        %p = getelementptr i32, ptr addrspace(7) %base, i32 %i
        store i32 %i, ptr addrspace(7) %p"""
    report = wavemma.json(*from_ir(wavemma, body, target))
    assert np.array_equal(np.load(wavemma.folder / "out.npy"), np.where(LANES < 40, LANES, 0))
    assert [finding["message"][:19] for finding in report["findings"]] == ["24 of the 64 elemen"]


def test_a_structured_buffer_is_checked_by_index_and_its_atomics_add(wavemma):
    body = """
        %r = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %out, i16 8, i64 20, i32 131072)
        call void @llvm.amdgcn.struct.ptr.buffer.store.i32(i32 %i, ptr addrspace(8) %r, i32 %i, i32 4, i32 0, i32 0)
        %raw = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %out, i16 0, i64 4, i32 131072)
        %odd = and i32 %i, 1
        %at = mul i32 %odd, 8
        %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add.i32(i32 %i, ptr addrspace(8) %raw, i32 %at, i32 0, i32 0)
        """
    wavemma(*from_ir(wavemma, body))
    expected = np.where((LANES % 2 == 1) & (LANES < 40), LANES // 2, 0)
    expected[0] = LANES[::2].sum()
    assert np.array_equal(np.load(wavemma.folder / "out.npy"), expected)


def test_asynchronous_copies_go_through_lds(wavemma):
    body = """
        %p = getelementptr i32, ptr addrspace(1) %out, i32 %i
        %own = getelementptr i32, ptr addrspace(3) @lds, i32 %i
        %j = xor i32 %i, 1
        %other = getelementptr i32, ptr addrspace(3) @lds, i32 %j
        store i32 %i, ptr addrspace(1) %p
        fence syncscope("workgroup") seq_cst
        call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %p, ptr addrspace(3) %other, i32 0, i32 0)
        call void @llvm.amdgcn.s.wait.asynccnt(i16 0)
        call void @llvm.amdgcn.global.store.async.from.lds.b32(ptr addrspace(1) %p, ptr addrspace(3) %own, i32 0, i32 0)
        """
    command = from_ir(wavemma, body, "gfx1250", "@lds = addrspace(3) global [64 x i32] poison")
    assert result(wavemma, command) == list(LANES ^ 1)


def test_a_workgroup_votes_after_its_first_wave_has_returned(wavemma):
    command = from_hip(wavemma, "if (t < 64) return; out[t - 64] = __syncthreads_count(t % 2);", block=128)
    assert result(wavemma, command) == [32] * 64


@pytest.mark.parametrize("target", ["gfx942", "gfx1100", "gfx1201"])
def test_shuffles_reach_across_a_wave_of_64(wavemma, target):
    assert result(wavemma, from_hip(wavemma, "out[t] = __shfl(t, 63 - t / 2);", target)) == list(63 - LANES // 2)
