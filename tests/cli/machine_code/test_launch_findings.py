"""The mistakes that `launch` finds within one workgroup, and where it says they are."""

import numpy as np
import pytest
from kernel_runs import LANES
from launch_commands import MISTAKES, from_hip, from_ir, mistake, result
from one_folder import program_in_one_folder  # noqa: F401

pytestmark = pytest.mark.usefixtures("needs_launch")


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("deadlock", "call void @llvm.amdgcn.s.barrier.wait(i16 -1)"),
        ("read-only-write", "store volatile i32 %i, ptr addrspace(1) @fixed"),
    ],
)
def test_an_unsignalled_wait_and_a_write_to_a_constant_are_reported(wavemma, kind, body):
    command = from_ir(wavemma, body, "gfx1201", "@fixed = addrspace(1) constant i32 7")
    assert kind in [finding["kind"] for finding in wavemma.json(*command, status=1)["findings"]]


@pytest.mark.parametrize("waits_first", [True, False])
def test_a_split_barrier_orders_only_what_follows_its_wait(wavemma, waits_first):
    steps = ["call void @llvm.amdgcn.s.barrier.wait(i16 -1)", "%v = load i32, ptr addrspace(3) %other"]
    body = """
        %own = getelementptr i32, ptr addrspace(3) @lds, i32 %i
        %j = xor i32 %i, 32
        %other = getelementptr i32, ptr addrspace(3) @lds, i32 %j
        %p = getelementptr i32, ptr addrspace(1) %out, i32 %i
        store i32 %i, ptr addrspace(3) %own
        fence syncscope("workgroup") release
        call void @llvm.amdgcn.s.barrier.signal(i32 -1)
        {}
        {}
        store i32 %v, ptr addrspace(1) %p""".format(*(steps if waits_first else steps[::-1]))
    command = from_ir(wavemma, body, "gfx1201", "@lds = addrspace(3) global [64 x i32] poison")
    if waits_first:
        assert result(wavemma, command) == list(LANES ^ 32)
    else:
        assert "lds-race" in wavemma(*command, status=1).stderr


@pytest.mark.parametrize(
    ("kernel", "kind", "status", "wave", "lane"),
    [
        ("past_buffer", "out-of-bounds", 1, 1, 31),
        ("past_lds", "out-of-bounds", 1, 1, 31),
        ("past_scratch", "out-of-bounds", 1, 1, 31),
        ("partial_barrier", "partial-barrier", 1, 0, 5),
        ("partial_matrix", "partial-matrix-instruction", 1, 0, 7),
        ("race", "lds-race", 1, 1, 0),
        ("trap", "trap", 1, 1, 3),
        ("unequal_copies", "unequal-copies", 0, 0, 16),
        ("unwritten_lds", "unwritten-lds", 0, 0, 0),
    ],
)
def test_a_mistake_is_reported_with_its_lane_and_line(wavemma, kernel, kind, status, wave, lane):
    findings = wavemma.json(*mistake(kernel), status=status)["findings"]
    (finding,) = (finding for finding in findings if finding["kind"] == kind)
    assert (finding["workgroup"], finding["wave"], finding["lane"]) == ([0, 0, 0], wave, lane)
    line = int(finding["source"].rpartition(":")[2])
    assert MISTAKES.read_text().splitlines()[line - 1].endswith(f"// {kernel}")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("__shared__ int s; int v = 1; if (!t) s = out[0] + 5; __syncwarp(); if (t < 64) v = s; out[t % 64] |= v;", 5),
        ("__shared__ int s; int n = out[0]; if (n && !t) s = n; __syncthreads(); out[t % 64] = n ? s : 7;", 7),
    ],
)
def test_a_guarded_read_of_lds_is_not_reported(wavemma, body, expected):
    np.save(wavemma.folder / "zeros.npy", np.zeros(64, np.int32))
    command = [*from_hip(wavemma, body, block=128)[:-1], "inout:zeros.npy:out.npy"]
    assert result(wavemma, command) == [expected] * 64


def test_checks_can_be_loosened_and_tightened(wavemma):
    assert "lds-race" not in wavemma(*mistake("race"), "--no-race-check").stderr
    assert "32 of the 64 elements" in wavemma(*mistake("half_written"), "--strict", status=1).stderr


def test_an_endless_kernel_ends_at_the_time_limit_and_saves_nothing(wavemma):
    assert "time-limit" in wavemma(*mistake("endless"), "--time-limit", 0.1, status=1).stderr
    assert list(wavemma.folder.iterdir()) == []
