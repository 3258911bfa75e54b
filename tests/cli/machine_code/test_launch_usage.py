"""The arguments of `launch`, what it refuses, and how it ends."""

import os
import shutil
import signal
import subprocess

import numpy as np
import pytest
from kernel_runs import LANES
from launch_commands import ONE_WAVE, OUT, arguments, feature, from_hip, from_ir, result
from one_folder import program_in_one_folder  # noqa: F401

pytestmark = pytest.mark.usefixtures("needs_launch")


def test_bytes_pass_a_parameter_as_it_lies_in_memory(wavemma):
    command = feature("flat_pointers", OUT, "bytes:08000000")
    assert result(wavemma, command) == list(np.where(LANES < 32, (LANES % 8) ** 2, -1) - 1)


def test_an_undefined_function_is_named(wavemma):
    assert "mystery" in wavemma.error(*from_ir(wavemma, "call void @mystery()", prelude="declare void @mystery()"))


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
