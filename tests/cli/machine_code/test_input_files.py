"""The kinds of file that `launch` takes, and what it learns from them."""

import subprocess

import numpy as np
import pytest
from kernel_runs import ENGINE, LANES, Output, assembly, compile_with_clang, run
from one_folder import program_in_one_folder  # noqa: F401

pytestmark = pytest.mark.usefixtures("needs_launch")

ONE = ("--offload-arch=gfx942", "--cuda-device-only", "--no-gpu-bundle-output")
SEVERAL = ("--offload-arch=gfx942", "--offload-arch=gfx1201")
ARGUMENTS = ("--grid", 1, "--block", 64, "--arg", "struct:i16:-3,out:out.npy:i32:64,f32:2", "--arg", "i8:10")


def build(wavemma, name, *flags):
    return compile_with_clang(ENGINE / "bare.hip", wavemma.folder / name, *flags)


def target_that_ran(wavemma, *words, stdin=""):
    report = wavemma.json("launch", *words, *ARGUMENTS, stdin=stdin)
    assert np.array_equal(np.load(wavemma.folder / "out.npy"), 2 * LANES + 7)
    return report["target"]


def test_a_code_object_names_its_target_and_takes_a_struct(wavemma):
    file = build(wavemma, "k.hsaco", *ONE)
    assert target_that_ran(wavemma, file) == "gfx942"
    assert "gfx942" in wavemma.error("launch", file, "-t", "gfx1201", *ARGUMENTS)
    with file.open("rb") as code:
        command = [wavemma.path, "launch", "-", *map(str, ARGUMENTS)]
        assert b"affine on gfx942" in subprocess.check_output(command, stdin=code, cwd=wavemma.folder)


def test_a_compilers_assembly_runs_as_a_file_from_stdin_and_as_a_relocatable_object(wavemma):
    file = build(wavemma, "k.s", *ONE, "-S")
    assert target_that_ran(wavemma, file) == "gfx942"
    assert target_that_ran(wavemma, "-", stdin=file.read_text()) == "gfx942"
    subprocess.run(
        ["clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-c", file], cwd=wavemma.folder, check=True
    )
    assert target_that_ran(wavemma, "k.o") == "gfx942"


@pytest.mark.parametrize(
    "flags",
    [["--cuda-device-only"], ["--cuda-device-only", "--offload-compress"], ["-c"]],
    ids=["plain", "compressed", "host"],
)
def test_a_bundle_gives_the_code_for_the_target_that_is_named(wavemma, flags):
    file = build(wavemma, "bundle", *SEVERAL, *flags)
    for target in ("gfx942", "gfx1201"):
        assert target_that_ran(wavemma, file, "-t", target) == target
    for options in ([], ["-t", "gfx90a"]):
        message = wavemma.error("launch", file, *options, *ARGUMENTS)
        assert "gfx942" in message
        assert "gfx1201" in message


def test_assembly_that_names_no_target_needs_one(wavemma):
    (wavemma.folder / "k.s").write_text(assembly("gfx942", {"k": "global_store_dword v1, v0, s[6:7]"}))
    assert "give -t" in wavemma.error("launch", "k.s", "--grid", 1, "--block", 64, "--arg", "null", "--arg", "null")
    assert run(wavemma, "k.s", "gfx942", "k", "null", Output()).result == list(LANES)


@pytest.mark.parametrize("file", ["a.csv", "a.npy"])
def test_text_or_f64_for_a_float_pointer_is_refused(wavemma, file):
    (np.savetxt if file.endswith("csv") else np.save)(wavemma.folder / file, np.ones(64))
    command = [
        "launch",
        ENGINE / "generated_code.hip",
        "-t",
        "gfx942",
        "--kernel",
        "two_uses",
        "--grid",
        1,
        "--block",
        64,
    ]
    assert file in wavemma.error(*command, "--arg", f"in:{file}", "--arg", "out:d.npy:f32:64")


def test_a_file_in_fortran_order_is_passed_row_by_row(wavemma):
    a = np.arange(64, dtype=np.float32).reshape(8, 8).T
    np.save(wavemma.folder / "a.npy", a)
    outcome = run(wavemma, ENGINE / "unused_values.hip", "gfx942", "copy", "in:a.npy", Output("f32", "8x8"))
    assert outcome.result == a.tolist()


def test_a_compiler_flag_changes_the_code(wavemma):
    x = np.float32([1 + 2**-12, 1 + 2**-12, -1, 1])
    options = ["--compiler-flag=-ffp-contract=off"]
    outcome = run(wavemma, ENGINE / "generated_code.hip", "gfx942", "two_uses", x, Output("f32", 2), options=options)
    assert outcome.result == [2**-11] * 2
