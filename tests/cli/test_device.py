"""`device` without a GPU: against the real HIP runtime, and against a stand-in that executes code on the model.

These tests check the plumbing only. Nothing that the stand-in returns says anything about a GPU.
"""

import ctypes.util
import json
import struct
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from conftest import Program

MFMA = "v_mfma_f32_16x16x16_f16"
ONE_PROBE = (MFMA, "--count", 1)
Runtime = Callable[..., tuple[str, Path]]

needs_compiler = pytest.mark.usefixtures("needs_launch")

KERNELS = r"""
#include <hip/hip_runtime.h>
struct Affine { const float* x; float scale; };
__device__ int launches;
__global__ void reverse(Affine in, char offset, float* y) {
  extern __shared__ float row[];
  const int first = blockIdx.x * blockDim.x;
  row[threadIdx.x] = in.x[first + threadIdx.x] * in.scale + offset + BIAS + launches;
  __syncthreads();
  y[first + threadIdx.x] = row[blockDim.x - 1 - threadIdx.x];
}
__global__ void twice(float* x) { x[threadIdx.x] *= 2; }
__global__ void sum(const float* x, float* total) { atomicAdd(total, __builtin_amdgcn_exp2f(x[threadIdx.x])); }
__global__ void race(float* y) { y[threadIdx.x] = blockIdx.x; }
__global__ void greet(float* y) { printf("hello\n"); *y = 3; }
__global__ void stop(float* y) { __builtin_trap(); }
__global__ void nothing() {}
"""
X = np.arange(64, dtype=np.float32)


@pytest.fixture
def runtime(wavemma: Program, monkeypatch: pytest.MonkeyPatch) -> Runtime:
    """Sets the stand-in up, and gives the option that selects it. Keywords are its STAND_IN_ variables."""

    def configure(rocm: int = 7, devices: str = "gfx942:sramecc+:xnack-", **settings: object) -> tuple[str, Path]:
        library = wavemma.path.parent / "tests" / "validation" / "device" / f"libstand_in_rocm{rocm}.so"
        if not library.is_file():
            pytest.skip(f"{library} was not built; it needs libamdhip64-dev")
        for name, value in {"devices": devices, **settings}.items():
            monkeypatch.setenv(f"STAND_IN_{name.upper()}", str(value))
        return "--runtime", library

    return configure


@pytest.fixture
def kernel(wavemma: Program, needs_launch: None) -> Callable[..., list[object]]:
    """Gives the words that launch one of KERNELS."""
    (wavemma.folder / "k.hip").write_text(KERNELS)
    np.save(wavemma.folder / "x.npy", X)

    def words(name: str, *arguments: str, grid: int = 1, block: int = 64) -> list[object]:
        sizes = ("--grid", grid, "--block", block)
        return ["k.hip", "-DBIAS=1", "--kernel", name, *sizes, *(f"--arg={argument}" for argument in arguments)]

    return words


def read_cases(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.skipif(Path("/dev/kfd").exists(), reason="this machine may have an AMD GPU")
@pytest.mark.skipif(ctypes.util.find_library("amdhip64") is None, reason="the HIP runtime is not installed")
def test_the_real_runtime_finds_no_gpu(wavemma: Program) -> None:
    result = wavemma("device", "-o", "out.jsonl", status=3)
    assert "wavemma: no AMD GPU: the HIP runtime" in result.stderr
    assert "libamdhip64" in result.stderr
    assert (result.stdout, list(wavemma.folder.iterdir())) == ("", [])


def test_a_runtime_that_does_not_load_is_a_missing_part(wavemma: Program) -> None:
    assert "cannot load the HIP runtime" in wavemma("device", "--runtime", "absent.so", status=3).stderr


def test_rocm_path_is_binding_and_a_failure_gives_its_reason(
    wavemma: Program, runtime: Runtime, monkeypatch: pytest.MonkeyPatch
) -> None:
    _, stand_in = runtime(devices="gfx1030")
    folder = wavemma.folder / "rocm" / "lib"
    folder.mkdir(parents=True)
    monkeypatch.setenv("ROCM_PATH", str(folder.parent))
    assert f"there is no libamdhip64.so in {folder}" in wavemma("device", status=3).stderr
    (folder / "libamdhip64.so.6").symlink_to(stand_in)
    assert "device 0 is gfx1030" in wavemma("device", status=3).stderr
    (folder / "libamdhip64.so.7").write_bytes(bytes(4096))
    assert "libamdhip64.so.7: invalid ELF header" in wavemma("device", status=3).stderr


@pytest.mark.parametrize(
    ("devices", "options", "message"),
    [
        ("", [], "finds none"),
        ("gfx1030", [], "no AMD GPU with matrix instructions that wavemma knows: device 0 is gfx1030"),
        ("gfx1100", ["-t", "gfx942"], "no AMD GPU that is a gfx942: device 0 is gfx1100"),
        ("gfx1101", ["-t", "rdna3"], "no AMD GPU that is a gfx1100"),
        ("gfx1036 gfx1100", ["--device", "0"], "as device 0: device 0 is gfx1036"),
        (
            "gfx1170 gfx1154",
            ["-t", "gfx942"],
            "device 0 is gfx1170 (stand-in for tests, not a GPU), device 1 is gfx1154",
        ),
        ("gfx1100", ["--device", "1"], "as device 1"),
    ],
)
def test_no_fitting_gpu(wavemma: Program, runtime: Runtime, devices: str, options: list[str], message: str) -> None:
    assert message in wavemma("device", *runtime(devices=devices), *options, status=3).stderr


@needs_compiler
@pytest.mark.parametrize(("rocm", "version"), [(5, 4), (7, 5)])
def test_what_a_device_returns_is_saved_with_its_name(
    wavemma: Program, runtime: Runtime, rocm: int, version: int
) -> None:
    options = runtime(rocm, devices="gfx1036 gfx1100")
    report = wavemma.json("device", "v_wmma_f16_16x16x16_f16", "--count", 2, *options, "-o", "out.jsonl")
    assert (report["match"], report["code_object_version"]) == (True, version)
    assert (report["device"]["number"], report["device"]["target"]) == (1, "gfx1100")
    assert {("", ""), ("op_sel:[0,0,1]", ""), ("neg_hi:[1,0,0]", ""), ("", "fp16_ovfl:1")} <= {
        (probe["modifiers"], probe["mode"]) for probe in report["probes"]
    }
    cases = read_cases(wavemma.folder / "out.jsonl")
    assert len({case["id"] for case in cases}) == len(cases) == sum(probe["cases"] for probe in report["probes"])
    for case in cases:
        assert case["source"].startswith("returned by stand-in for tests, not a GPU (gfx1100), ")
        assert f"HIP runtime {rocm}.1.2 in {options[1]}, driver {rocm}.3.4 on Linux" in case["source"]
        assert "grade" not in case
    wavemma("verify", "out.jsonl")


@needs_compiler
def test_a_flipped_bit_is_found_and_placed(wavemma: Program, runtime: Runtime) -> None:
    register, lane = 2, 21
    options = runtime(flip=32 * (64 * register + lane))
    text = wavemma("device", *ONE_PROBE, "--mode", "", *options, "-o", "out", "--save", "differences", status=1).stdout
    assert "1 of 3 cases differ" in text
    assert "shrunk to 0 input(s), D[6][5] (lane 21, register 2): the device returned 00000001" in text
    found, shrunk = read_cases(wavemma.folder / "out")
    assert shrunk["id"] == found["id"] + "-shrunk"
    assert "2 cases: 0 matched, 2 differed" in wavemma("verify", "out", status=1).stdout


@needs_compiler
@pytest.mark.parametrize("target", ["gfx942", "gfx950", "gfx1151", "gfx1201", "gfx1250"])
def test_the_gemm_kernels_run_from_a_folder(wavemma: Program, runtime: Runtime, target: str) -> None:
    built = wavemma("device", "-t", target, "--only", "gemms", "--build", "probes")
    assert "run on the model, not on a GPU: all give the expected bits" in built.stdout
    gemms = wavemma.json("device", "--probes", "probes", *runtime(devices=target))["gemms"]
    assert gemms
    assert all(gemm["outputs"] > 0 and gemm["different"] == 0 for gemm in gemms)
    text = wavemma("device", "--probes", "probes", *runtime(devices=target, flip=32 * 7), status=1).stdout
    assert text.count("D[0][7]: the device returned") == len(gemms)


@needs_compiler
def test_a_difference_that_does_not_repeat_still_counts(wavemma: Program, runtime: Runtime) -> None:
    assert "did not repeat" in wavemma("device", *ONE_PROBE, *runtime(flip_once=5), status=1).stdout


@needs_compiler
def test_other_arithmetic_is_shrunk_to_one_output(wavemma: Program, runtime: Runtime) -> None:
    options = runtime(arithmetic="exact")
    shrunk = wavemma.json("device", MFMA, "--mode", "", *options, status=1)["probes"][0]["shrunk"]
    assert sum(code != "0000" for code in shrunk["element"]["a"].split()) <= 4
    wavemma("verify", "-", stdin=json.dumps(shrunk), status=1)
    wavemma("verify", "-", "--arithmetic", "exact", stdin=json.dumps(shrunk))
    wavemma("device", "--cases", "-", *options, stdin=json.dumps(shrunk), status=1)
    wavemma("device", "--cases", "-", *options, "--arithmetic", "exact", stdin=json.dumps(shrunk))


@needs_compiler
def test_captures_and_deciding_cases_give_a_measured_model(wavemma: Program, runtime: Runtime) -> None:
    hidden = Path(__file__).parent / "stored_models" / "narrow.json"
    options = runtime(devices="gfx950", arithmetic=hidden)
    sparse = ("v_smfmac_f32_16x16x32_f16", "--mode", "")
    wavemma("device", *sparse, "--count", 1, *options, "-o", "captures", status=1)
    (first,) = wavemma.json("fit", "captures", "--deciding-cases", "ask", "-o", "model.json")["kinds"]
    assert first["open"]
    assert first["grade"] == "assumed"
    wavemma("device", "--cases", "ask", *options, "-o", "answers", status=1)
    (second,) = wavemma.json("fit", "captures", "answers", "-o", "model.json")["kinds"]
    assert (second["open"], second["grade"], second["model"]["product_bits"]) == ([], "measured", 10)
    (probe,) = wavemma.json("device", *sparse, "--seed", 1, *options, "--arithmetic", "model.json")["probes"]
    assert probe["grade"]["arithmetic"] == "measured"

    recomputed = wavemma("run", "--cases", "answers", "--arithmetic", hidden).stdout
    assert wavemma.json("fit", "captures", "-", stdin=recomputed)["kinds"][0]["grade"] == "assumed"


@needs_compiler
def test_cases_are_run_again_whatever_they_recorded(wavemma: Program, runtime: Runtime) -> None:
    element = {"a": "3c00 4000 4200 4400", "b": "4000 4000 4000 4000", "c": "3f800000", "d": "0"}
    case = {"target": "gfx942", "instruction": "v_mfma_f32_4x4x4f16", "source": "a capture", "element": element}
    lines = [case | {"modifiers": "cbsz:2 abid:3 blgp:3"}, case | {"target": "gfx90a"}]
    result = wavemma("device", "--cases", "-", *runtime(), "-o", "out", stdin="\n".join(map(json.dumps, lines)))
    assert "1 case(s) are not for gfx942" in result.stderr
    [saved] = read_cases(wavemma.folder / "out")
    assert saved["element"]["d"] == struct.pack(">f", (1 + 2 + 3 + 4) * 2 + 1).hex()
    assert "not a GPU" in saved["source"]


@needs_compiler
def test_many_cases_run_in_batches_and_keep_their_order(wavemma: Program, runtime: Runtime) -> None:
    sums = [struct.pack(">f", number).hex() for number in range(300)]
    case = {"target": "gfx942", "instruction": "v_mfma_f32_4x4x1f32"}
    lines = "\n".join(json.dumps(case | {"element": {"a": "0", "b": "0", "c": c}}) for c in sums)
    assert "300 case(s): 300 matched" in wavemma("device", "--cases", "-", *runtime(), "-o", "out", stdin=lines).stdout
    saved = [(case["id"], case["element"]["d"]) for case in read_cases(wavemma.folder / "out")]
    assert saved == [(str(line), c) for line, c in enumerate(sums, 1)]


@needs_compiler
def test_every_call_is_checked_and_nothing_leaks(wavemma: Program, runtime: Runtime) -> None:
    wavemma("device", "-t", "gfx942", MFMA, "--mode", "", "--build", "probes")
    log = wavemma.folder / "log"
    wavemma("device", "--probes", "probes", *runtime(log=log))
    *calls, left = log.read_text().splitlines()
    assert left == "left 0"
    assert len(set(calls)) == 13
    for function, count in Counter(calls).items():
        for number in range(1, count + 1):
            status = 3 if function == "hipGetDeviceCount" else 2
            result = wavemma("device", "--probes", "probes", *runtime(fail=f"{function} {number}"), status=status)
            assert f"{function} failed with hipErrorUnknown (999)" in result.stderr
            assert "matched" not in result.stdout
            assert log.read_text().endswith("left 0\n")


@needs_compiler
def test_a_failure_keeps_what_was_returned_before_it(wavemma: Program, runtime: Runtime) -> None:
    (wavemma.folder / "out").write_text("older")
    wavemma("device", *ONE_PROBE, *runtime(fail="hipDeviceSynchronize 1"), "-o", "out", status=2)
    assert (wavemma.folder / "out").read_text() == "older"
    wavemma("device", *ONE_PROBE, *runtime(fail="hipDeviceSynchronize 2"), "-o", "out", status=2)
    assert len(read_cases(wavemma.folder / "out")) == 3


@needs_compiler
def test_a_folder_runs_without_a_compiler(wavemma: Program, runtime: Runtime, monkeypatch: pytest.MonkeyPatch) -> None:
    sparse = "v_swmmac_f32_16x16x32_f16"
    built = wavemma("device", "-t", "gfx1201", sparse, "--wave", 64, "--build", "probes")
    assert "neg_lo:[0,0,1] (wave 64) has no probe: LLVM 22's assembler refuses" in built.stderr
    monkeypatch.setenv("PATH", "")
    assert "clang-22" in wavemma("device", sparse, *runtime(devices="gfx1201"), status=3).stderr
    text = wavemma("device", "--probes", "probes", "--count", 1, *runtime(devices="gfx1201")).stdout
    assert "neg_hi:[0,0,1] (wave 64): no probe" in text
    assert "0 differed; 2 without a probe" in text
    assert "do not include" in wavemma.error("device", "--probes", "probes", sparse, *runtime(devices="gfx1201"))
    assert "that is a gfx1201" in wavemma("device", "--probes", "probes", *runtime(devices="gfx1200"), status=3).stderr
    too_new = wavemma("device", "--probes", "probes", *runtime(5, devices="gfx1201"), status=2).stderr
    assert "hipModuleLoadData failed" in too_new
    assert "version 4" in too_new


@needs_compiler
@pytest.mark.parametrize("version", [4, 5, 6])
def test_the_code_object_version_is_selectable(wavemma: Program, version: int) -> None:
    wavemma("device", "-t", "gfx90a", "v_mfma_f64_4x4x4f64", "--build", "probes", "--code-object-version", version)
    abi_version = (wavemma.folder / "probes" / "0.co").read_bytes()[8]
    assert abi_version == version - 2


@needs_compiler
def test_a_damaged_or_newer_folder_is_refused(wavemma: Program) -> None:
    wavemma("device", "-t", "gfx942", MFMA, "--build", "probes")
    path = wavemma.folder / "probes" / "probes.json"
    manifest = json.loads(path.read_text())
    for text, message in [
        (json.dumps(manifest | {"version": 2}), "it has version 2, and this wavemma reads version 1"),
        (json.dumps(manifest | {"format": "other"}), "'format' is not 'wavemma-probes'"),
        (json.dumps(manifest | {"objects": 3}), "is not a manifest"),
        (json.dumps(manifest | {"target": "gfx1100"}), f"gfx1100 has no {MFMA}"),
        (json.dumps(manifest)[:-9], "before its JSON does"),
        ("[" * 100_000, "nested more than 32 deep"),
    ]:
        path.write_text(text)
        assert message in wavemma.error("device", "--probes", "probes")
    path.write_text(json.dumps(manifest))
    assert "the probes are for gfx942" in wavemma.error("device", "--probes", "probes", "-t", "gfx950")
    (path.parent / "0.co").write_bytes((path.parent / "0.co").read_bytes()[:-1])
    assert "0.co: it does not have its recorded digest" in wavemma.error("device", "--probes", "probes")


@needs_compiler
def test_build_needs_no_engine(wavemma: Program, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("WAVEMMA_JIT_MODULE", "absent.so")
    assert "not run on the model" in wavemma("device", "-t", "gfx942", MFMA, "--build", "probes").stderr


@pytest.mark.parametrize(("rocm", "target"), [(5, "gfx1100"), (7, "gfx942:sramecc+:xnack-")])
def test_a_kernel_runs_on_both_sides(wavemma: Program, runtime: Runtime, kernel, rocm: int, target: str) -> None:
    words = kernel("reverse", "struct:in:x.npy,f32:0.5", "i8:-3", "out:y.npy:f32:2x32", grid=2, block=32)
    log = wavemma.folder / "log"
    report = wavemma.json("device", *words, "--shared", 128, *runtime(rocm, devices=target, log=log))
    assert (report["match"], report["sent"], report["causes"], report["saved"]) == (True, True, [], ["y.npy"])
    assert report["model"]["target"] == report["device"]["target"] == target.split(":")[0]
    assert [(buffer["name"], buffer["elements"], buffer["different"]) for buffer in report["buffers"]] == [
        ("argument 1 (x.npy)", 64, 0),
        ("argument 3 (y.npy)", 64, 0),
    ]
    assert np.array_equal(np.load(wavemma.folder / "y.npy"), (X * 0.5 - 2).reshape(2, 32)[:, ::-1])
    assert log.read_text().endswith("left 0\n")


def test_a_kernels_difference_is_placed_and_the_gpus_output_saved(wavemma: Program, runtime: Runtime, kernel) -> None:
    words = kernel("reverse", "struct:in:x.npy,f32:1", "i8:0", "out:y.npy:f32:2x32")
    words += ["--shared", 256, *runtime(flip=32 * 63 + 1)]
    text = wavemma("device", *words, status=1).stdout
    assert "argument 1 (x.npy): 64 elements of f32, all equal" in text
    assert "argument 3 (y.npy): 1 of 64 elements differ, finite ones by at most 2 ulp" in text
    assert "[1][31]: the device returned 3f800002 (1.0000002), the model computed 3f800000 (1)" in text
    assert "nothing that the model knows of explains this" in text
    assert np.load(wavemma.folder / "y.npy").view(np.uint32)[1, 31] == 0x3F800002
    assert wavemma.json("device", *words, status=1)["buffers"][1]["first"] == [
        {
            "index": [1, 31],
            "device": {"code": "3f800002", "value": "1.0000002"},
            "model": {"code": "3f800000", "value": "1"},
        }
    ]


def test_what_may_explain_a_difference_is_named(wavemma: Program, runtime: Runtime, kernel) -> None:
    def causes(*words: object) -> list[str]:
        return [cause["name"] for cause in wavemma.json("device", *words, *runtime(flip=0), status=1)["causes"]]

    assert causes(*kernel("sum", "in:x.npy", "out:y.npy:f32:1")) == ["float-atomics", "approximate"]
    race = kernel("race", "out:y.npy:f32:64", grid=2)
    assert causes(*race, "--force") == ["race"]
    assert causes(*race, "--no-race-check") == ["unchecked-races"]
    np.save(wavemma.folder / "x.npy", X * np.nan)
    assert causes(*kernel("twice", "in:x.npy")) == ["nan-bits"]


def test_a_code_object_with_assumed_arithmetic(wavemma: Program, runtime: Runtime, needs_launch: None) -> None:
    wavemma("device", "-t", "gfx1250", "v_wmma_f32_16x16x4_f32", "--mode", "", "--build", "probes")
    np.save(wavemma.folder / "in.npy", np.ones(32 * 12, np.float32))
    words = ("probes/0.co", "--grid", 1, "--block", 32, "--arg", "in:in.npy", "--arg", "out:d.npy:f32:256")
    assert "it was compiled for gfx1250, not for gfx942" in wavemma.error("device", *words, *runtime())
    report = wavemma.json("device", *words, *runtime(devices="gfx1250", flip=0), status=1)
    assert [cause["name"] for cause in report["causes"]] == ["assumed-arithmetic"]


def test_a_kernel_with_an_error_is_sent_only_by_force(wavemma: Program, runtime: Runtime, kernel) -> None:
    log = wavemma.folder / "log"
    for words, finding in [
        (kernel("twice", "inout:x.npy:y.npy", block=65), "out-of-bounds"),
        (kernel("stop", "out:y.npy:f32:1"), "trap"),
    ]:
        result = wavemma("device", *words, *runtime(log=log), "--format", "json", status=1)
        report = json.loads(result.stdout)
        assert (report["match"], report["sent"], report["saved"]) == (None, False, [])
        assert f"error: {finding}" in result.stderr
        assert "--force sends it" in result.stderr
        assert "hipModuleLoadData" not in log.read_text()
    assert "hipModuleLaunchKernel failed" in wavemma("device", *words, *runtime(), "--force", status=2).stderr
    assert not (wavemma.folder / "y.npy").exists()


def test_an_input_is_replaced_only_by_a_result_that_both_sides_give(wavemma: Program, runtime: Runtime, kernel) -> None:
    words = kernel("twice", "inout:x.npy:x.npy")
    wavemma("device", *words, *runtime())
    assert np.array_equal(np.load(wavemma.folder / "x.npy"), 2 * X)
    wavemma("device", *words, *runtime(fail="hipMemcpy 2"), status=2)
    assert "left as it was" in wavemma("device", *words, *runtime(fail="", flip=0), status=1).stderr
    assert np.array_equal(np.load(wavemma.folder / "x.npy"), 2 * X)
    assert "would overwrite" in wavemma.error("device", *kernel("twice", "inout:x.npy:k.hip"))


def test_printf_stays_out_of_standard_output(wavemma: Program, runtime: Runtime, kernel) -> None:
    result = wavemma("device", *kernel("greet", "out:-:f32:1", block=1), *runtime())
    assert (result.stdout.split(), result.stderr) == (["3.0"], "hello\n")


def test_a_kernel_may_have_no_parameters_but_needs_a_gpu(wavemma: Program, runtime: Runtime, kernel) -> None:
    assert "there is no buffer to compare" in wavemma("device", *kernel("nothing"), *runtime()).stdout
    assert "finds none" in wavemma("device", *kernel("nothing"), *runtime(devices=""), status=3).stderr


def test_build_leaves_other_files_alone(wavemma: Program) -> None:
    (wavemma.folder / "0.co").write_text("mine")
    assert "is in use" in wavemma.error("device", "-t", "gfx942", MFMA, "--build", ".")


@pytest.mark.parametrize("target", ["gfx90a", "gfx950", "gfx1100", "gfx1201", "gfx1250"])
def test_the_list_has_every_row_and_names_what_llvm_cannot_express(wavemma: Program, target: str) -> None:
    probes = wavemma.json("device", "-t", target, "--list")["probes"]
    rows = {(row["instruction"], row["wave"]) for row in wavemma.json("list", "-t", target)}
    assert rows <= {(probe["instruction"], probe["wave"]) for probe in probes if "kernel" in probe}
    omitted = [probe for probe in probes if "reason" in probe]
    assert bool(omitted) == (target in ("gfx950", "gfx1201"))
    assert wavemma("device", "-t", target, "--list").stdout.count(": no probe: LLVM 22") == len(omitted)


def test_the_source_is_printed(wavemma: Program) -> None:
    source = wavemma("device", "-t", "gfx942", "v_mfma_f32_4x4x4f16", "--modifiers", "cbsz:2 abid:1", "--source").stdout
    assert "void probe_v_mfma_f32_4x4x4_16b_f16_w64__cbsz_2__abid_1(" in source


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--list", "--list needs --target"),
        ("-t gfx942 --list --source", "--list cannot be used with --source"),
        ("-t gfx942 --build probes -o out", "--output cannot be used with --build"),
        ("-t gfx942 --list --wave 32", "nothing to check"),
        ("--modifiers clamp", "--modifiers needs INSTR"),
        ("--cases x --seed 1", "--seed cannot be used with --cases"),
        ("--cases x -o x", "would overwrite the input"),
        ("--save all", "--save needs --output"),
        ("k.hip --grid 1", "--grid is for a kernel, which needs FILE, --grid and --block"),
        ("--grid 1 --block 1", "needs FILE"),
        (f"{MFMA} --force", "--force is for a kernel"),
        ("k.hip --grid 1 --block 1 --count 2", "--count cannot be used with a kernel's FILE"),
        ("k.hip --grid 1 --block 1 -t gfx942 --build probes", "--build cannot be used with a kernel's FILE"),
        ("k.hip --grid 1 --block 1 --arg f32:x", "--arg f32:x"),
        ("k.hip --grid 1 --block 1", "k.hip: cannot open"),
        (".", "a kernel needs --grid and --block"),
        ("gfx942", "a target goes after -t"),
        ("--count 0", "--count"),
        ("--probes absent", "probes.json: cannot open"),
        ("--probes x --code-object-version 4", "--code-object-version cannot be used with --probes"),
        ("-t gfx942 v_wmma_f32_16x16x16_f16", "gfx942 has no"),
        ("-t gfx1201 v_swmmac_f32_16x16x32_f16 --modifiers neg_lo:[0,0,1]", "assembler refuses neg_lo:[0,0,1]"),
    ],
)
def test_bad_usage_is_explained_before_a_gpu_is_needed(wavemma: Program, arguments: str, message: str) -> None:
    assert message in wavemma.error("device", *arguments.split())
