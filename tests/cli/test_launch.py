"""The engine behind `launch`: its memory, its lockstep, its findings and its arguments."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

FEATURES = Path(__file__).parent / "engine" / "features.hip"
MISTAKES = FEATURES.with_name("mistakes.hip")
LANES = np.arange(64)
ONE_WAVE = ("--grid", 1, "--block", 64)
OUT = "out:out.npy:i32:64"


pytestmark = pytest.mark.usefixtures("needs_launch")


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
        (feature("multiply_add", "out:out.npy:f32:2", "f32:4097", "f32:-16785408", "i32:0"), [1, 7]),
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


def test_float_atomics_add_in_the_order_of_the_work_items(wavemma):
    values = np.random.default_rng(2).normal(size=64 * 200).astype(np.float32)
    np.save(wavemma.folder / "in.npy", values)
    command = feature("sum", "in:in.npy", "out:out.npy:f32:1", sizes=("--grid", 200, "--block", 64, "--threads", 4))
    assert result(wavemma, command) == [np.cumsum(values)[-1]]


@pytest.mark.parametrize("target", ["gfx942", "gfx1201", "gfx1250"])
def test_a_buffer_pointer_drops_stores_beyond_its_range(wavemma, target):
    body = """
        %r = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 160, i32 0)
        %base = addrspacecast ptr addrspace(8) %r to ptr addrspace(7)
        %p = getelementptr i32, ptr addrspace(7) %base, i32 %i
        store i32 %i, ptr addrspace(7) %p"""
    report = wavemma.json(*from_ir(wavemma, body, target))
    assert np.array_equal(np.load(wavemma.folder / "out.npy"), np.where(LANES < 40, LANES, 0))
    assert [finding["message"][:19] for finding in report["findings"]] == ["24 of the 64 elemen"]


def test_a_structured_buffer_is_checked_by_index_and_its_atomics_add(wavemma):
    body = """
        %r = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 8, i64 20, i32 0)
        call void @llvm.amdgcn.struct.ptr.buffer.store.i32(i32 %i, ptr addrspace(8) %r, i32 %i, i32 4, i32 0, i32 0)
        %raw = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 4, i32 0)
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
        call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %p, ptr addrspace(3) %other, i32 0, i32 0)
        call void @llvm.amdgcn.s.wait.asynccnt(i16 0)
        call void @llvm.amdgcn.global.store.async.from.lds.b32(ptr addrspace(1) %p, ptr addrspace(3) %own, i32 0, i32 0)
        """
    command = from_ir(wavemma, body, "gfx1250", "@lds = addrspace(3) global [64 x i32] poison")
    assert result(wavemma, command) == list(LANES ^ 1)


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


def test_bytes_pass_a_parameter_as_it_lies_in_memory(wavemma):
    command = feature("flat_pointers", OUT, "bytes:08000000")
    assert result(wavemma, command) == list(np.where(LANES < 32, (LANES % 8) ** 2, -1) - 1)


@pytest.mark.parametrize("waits_first", [True, False])
def test_a_split_barrier_orders_only_what_follows_its_wait(wavemma, waits_first):
    steps = ["call void @llvm.amdgcn.s.barrier.wait(i16 -1)", "%v = load i32, ptr addrspace(3) %other"]
    body = """
        %own = getelementptr i32, ptr addrspace(3) @lds, i32 %i
        %j = xor i32 %i, 32
        %other = getelementptr i32, ptr addrspace(3) @lds, i32 %j
        %p = getelementptr i32, ptr addrspace(1) %out, i32 %i
        store i32 %i, ptr addrspace(3) %own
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
        ("past_array", "out-of-bounds", 1, 1, 31),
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


def from_hip(wavemma, body, target="gfx942", block=64):
    """The command for a kernel that has `out`, of 64 ints, and the work-item's number `t`."""
    source = f"#include <hip/hip_runtime.h>\n__global__ void k(int* out) {{ const int t = threadIdx.x; {body} }}"
    (wavemma.folder / "k.hip").write_text(source)
    return ["launch", "k.hip", "-t", target, "--wave", 64, "--grid", 1, "--block", block, *arguments(OUT)]


def test_an_overrun_of_a_small_private_array_is_reported(wavemma):
    command = from_hip(wavemma, "int a[8]; for (int i = 0; i < 8; ++i) a[i] = out[i] + i; out[t] = a[t];")
    assert "out-of-bounds" in wavemma(*command, status=1).stderr


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("__shared__ int s; int v = 1; if (!t) s = out[0] + 5; __syncwarp(); if (t < 64) v = s; out[t % 64] |= v;", 5),
        ("__shared__ int s; int n = out[0]; if (n && !t) s = n; __syncthreads(); out[t % 64] = n ? s : 7;", 7),
    ],
)
def test_a_guarded_read_of_lds_is_not_reported(wavemma, body, expected):
    assert result(wavemma, from_hip(wavemma, body, block=128)) == [expected] * 64


def test_a_workgroup_votes_after_its_first_wave_has_returned(wavemma):
    command = from_hip(wavemma, "if (t < 64) return; out[t - 64] = __syncthreads_count(t % 2);", block=128)
    assert result(wavemma, command) == [32] * 64


@pytest.mark.parametrize("target", ["gfx942", "gfx1100", "gfx1201"])
def test_shuffles_reach_across_a_wave_of_64(wavemma, target):
    assert result(wavemma, from_hip(wavemma, "out[t] = __shfl(t, 63 - t / 2);", target)) == list(63 - LANES // 2)


def test_checks_can_be_loosened_and_tightened(wavemma):
    assert "lds-race" not in wavemma(*mistake("race"), "--no-race-check").stderr
    assert "32 of the 64 elements" in wavemma(*mistake("half_written"), "--strict", status=1).stderr


def test_an_endless_kernel_ends_at_the_time_limit_and_saves_nothing(wavemma):
    assert "time-limit" in wavemma(*mistake("endless"), "--time-limit", 0.1, status=1).stderr
    assert list(wavemma.folder.iterdir()) == []


def test_everything_unsupported_is_named_at_once(wavemma):
    body = 'call void @mystery()\n call void asm sideeffect "v_mov_b32 v0, 0", ""()'
    message = wavemma.error(*from_ir(wavemma, body, prelude="declare void @mystery()"))
    assert "mystery" in message
    assert "v_mov_b32" in message


def test_ir_that_is_too_new_names_both_versions(wavemma):
    message = wavemma.error(*from_ir(wavemma, "novelty", prelude='!0 = !{!"clang version 99.1.0"}'))
    assert "LLVM 99.1.0" in message
    assert "LLVM 22" in message


def test_bitcode_runs_like_text(wavemma):
    if not shutil.which("llvm-as-22"):
        pytest.skip("llvm-as-22 is not installed")
    body = "%p = getelementptr i32, ptr addrspace(1) %out, i32 %i\n store i32 %i, ptr addrspace(1) %p"
    command = from_ir(wavemma, body)
    subprocess.run(["llvm-as-22", "k.ll"], cwd=wavemma.folder, check=True)
    assert result(wavemma, ["launch", "k.bc", *command[2:]]) == list(LANES)


def test_ctrl_c_stops_an_endless_kernel_and_saves_nothing(wavemma):
    command = [wavemma.path, *map(str, from_ir(wavemma, "br label %again\n again:\n br label %again\n never:"))]
    with subprocess.Popen(
        command,
        cwd=wavemma.folder,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits "ignore".
    ) as process:
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(timeout=1)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=10) == 130
    assert not (wavemma.folder / "out.npy").exists()


def test_ctrl_c_while_compiling_leaves_no_temporary_files(wavemma):
    """The compiler waits for a header that is a pipe."""
    os.mkfifo(wavemma.folder / "slow.h")
    (temporary := wavemma.folder / "temporary").mkdir()
    with (
        subprocess.Popen(
            [wavemma.path, *map(str, from_hip(wavemma, '\n#include "slow.h"\n'))],
            cwd=wavemma.folder,
            env={**os.environ, "TMPDIR": str(temporary)},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        (wavemma.folder / "slow.h").open("w"),
    ):
        assert list(temporary.iterdir())
        process.send_signal(signal.SIGINT)
    assert (process.returncode, list(temporary.iterdir())) == (130, [])


def test_sizes_and_scalars_take_other_spellings(wavemma):
    command = from_hip(wavemma, "out[t] = gridDim.y * blockDim.x;")
    assert result(wavemma, [*command[:6], "--grid", "1x3", "--block", "0x40", *arguments(OUT)]) == [192] * 64
    assert "takes 1 arg" in wavemma.error(*command, *arguments(f"u64:{2**64 - 1}"))


def test_ir_for_another_target_is_refused(wavemma):
    prelude = 'define amdgpu_kernel void @other() "target-cpu"="gfx1201" { ret void }'
    assert "compiled for gfx1201" in wavemma.error(*from_ir(wavemma, "", prelude=prelude), "--kernel", "other")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (feature("instance", OUT), "name one of these kernels"),
        (feature("flat_pointers", OUT), "takes 2 arguments (pointer, i32), not 1"),
        (feature("flat_pointers", OUT, "f32:8"), "argument 2 is f32, but the parameter's type is i32"),
        (feature("by_value", "struct:i16:1,null"), "too few fields"),
        (feature("flat_pointers", OUT, "i32:3000000000"), "fits i32"),
        (feature("lockstep", OUT, sizes=(*ONE_WAVE, "--shared", 65536)), "do not fit"),
    ],
)
def test_a_launch_that_does_not_fit_the_kernel_is_refused(wavemma, command, message):
    assert message in wavemma.error(*command)


def test_a_missing_module_gives_status_3(wavemma):
    command = [wavemma.path, *map(str, from_ir(wavemma, ""))]
    environment = {**os.environ, "WAVEMMA_JIT_MODULE": str(wavemma.folder / "absent.so")}
    outcome = subprocess.run(command, cwd=wavemma.folder, env=environment, capture_output=True, text=True)
    assert outcome.returncode == 3
    assert "llvm-22-dev" in outcome.stderr


@pytest.mark.parametrize(
    ("file", "in_place"), [("c.npy", "c.npy:c.npy"), ("c.safetensors:c", "c.safetensors:c:c.safetensors:c")]
)
def test_only_a_launch_that_succeeds_replaces_its_input(wavemma, file, in_place):
    (wavemma.folder / "shift.hip").write_text(
        "#include <hip/hip_runtime.h>\n__global__ void shift(float* c, int by) { c[0] = c[by]; }\n"
    )
    wavemma("quantize", "1 2", "--to", "f32", "-o", file)
    launch = ("launch", "shift.hip", "-t", "gfx942", "--grid", 1, "--block", 1, "--arg", f"inout:{in_place}", "--arg")
    show = ("quantize", file, "--to", "i8", "-o", "-")
    assert "not saved" in wavemma(*launch, "i32:2", status=1).stdout
    assert wavemma(*show).stdout == "1 2\n"
    wavemma(*launch, "i32:1")
    assert wavemma(*show).stdout == "2 2\n"
