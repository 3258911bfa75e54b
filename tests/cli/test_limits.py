"""Input beyond docs/limits.md, and output that cannot be written, for every command that it concerns."""

import json
import os
import resource
import shlex
import shutil
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from conftest import Program, program_in

MFMA = "-t gfx942 v_mfma_f32_16x16x16_f16"
SPARSE = "-t gfx942 v_smfmac_f32_16x16x32_f16"
KERNEL = "#include <hip/hip_runtime.h>\n__global__ void k(float* y) { y[threadIdx.x] = 1; }\n"
MODEL = {"format": "wavemma-arithmetic", "version": 1, "algorithm": "exact", "step_length": 16}
HUGE = 10**10


def limited(wavemma: Program, line: str, *limits: tuple[int, int], **streams: Any) -> subprocess.CompletedProcess[str]:
    """Runs a command line under resource limits. The time limit only catches a run without end."""

    def apply() -> None:
        for kind, most in limits:
            resource.setrlimit(kind, (most, most))

    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    command = [wavemma.path, *shlex.split(line)]
    return subprocess.run(command, cwd=wavemma.folder, text=True, timeout=60, preexec_fn=apply, **streams)


def capped(wavemma: Program, line: str) -> subprocess.CompletedProcess[str]:
    return limited(wavemma, line, (resource.RLIMIT_AS, 512 << 20))


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def npy_header(shape: tuple[int, ...]) -> bytes:
    text = repr({"descr": "<f2", "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text


def safetensors_header(text: str) -> bytes:
    return struct.pack("<Q", len(text)) + text.encode()


def element_case(number: int) -> str:
    """1 x 2 + C, where C is a small whole number, so that d needs no model."""
    c, d = (struct.pack(">f", number % 1000 + extra).hex() for extra in (0, 2))
    element = {"a": "3c00" + " 0" * 15, "b": "4000" + " 0" * 15, "c": c, "d": d}
    return json.dumps({"id": number, "target": "gfx942", "instruction": MFMA.split()[-1], "element": element}) + "\n"


@pytest.fixture(scope="module")
def sound_files(tmp_path_factory: pytest.TempPathFactory) -> Path:
    wavemma = program_in(tmp_path_factory.mktemp("sound"))
    wavemma(*f"golden {MFMA} --size 16x16x16 -o set".split())
    for name in "abd":
        shutil.copy(wavemma.folder / "set" / f"{name}.npy", wavemma.folder)
    (wavemma.folder / "cases.jsonl").write_text(wavemma(*f"golden {MFMA} --count 2".split()).stdout)
    (wavemma.folder / "model.json").write_text(json.dumps(MODEL))
    (wavemma.folder / "wave.txt").write_text("v[0:3]: 3c003c00\n")
    (wavemma.folder / "k.hip").write_text(KERNEL)
    return wavemma.folder


@pytest.fixture
def wavemma(tmp_path: Path, sound_files: Path) -> Program:
    shutil.copytree(sound_files, tmp_path, dirs_exist_ok=True)
    return program_in(tmp_path)


TENSOR_READERS = [
    f"run {MFMA} --a {{}} --b b.npy -o out.npy",
    f"gemm {MFMA} --a a.npy --b {{}} -o out.npy",
    f"gemm {MFMA} --a a.npy --b b.npy --got {{}} -o out.npy",
    f"explain {MFMA} --a {{}} --b b.npy",
    f"diagnose {MFMA} --a a.npy --b b.npy --got {{}}",
    "compare {} d.npy --heat-map out.svg",
    "quantize {} --to f16 -o out.npy",
    "launch k.hip -t gfx942 --grid 1 --block 1 --arg in:{}",
]
BAD_TENSORS = {
    "short.npy": (npy_header((16, 16)) + bytes(100), "takes 512 bytes, but only 100"),
    "long.npy": (npy_header((16, 16)) + bytes(600), "88 bytes follow"),
    "lying.npy": (npy_header((10**5, 10**5)), "too short"),
    "overflowing.npy": (npy_header((2**32, 2**32)), "limit of 64 GiB"),
    "header.npy": (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "more than the limit"),
    "header.safetensors": (struct.pack("<Q", 2**62) + b"{", "the limit is"),
    "deep.safetensors": (safetensors_header('{"a":' + "[" * 10**5), "nested more than 8 deep"),
    "ragged.csv": (b"1,2\n3,4\n5\n", "line 3"),
    "wide.bin:fp4:1x2": (b"\x01\x10", "entry [0][1] is 0x10, too wide"),
}


@pytest.mark.limits_memory
@pytest.mark.parametrize("spec", BAD_TENSORS)
def test_every_reader_of_tensors_names_the_file_and_the_cause(wavemma: Program, spec: str) -> None:
    name, (data, cause) = spec.split(":")[0], BAD_TENSORS[spec]
    (wavemma.folder / name).write_bytes(data)
    before = contents(wavemma.folder)
    for line in TENSOR_READERS:
        result = capped(wavemma, line.format(spec))
        assert (result.returncode, result.stdout) == (2, ""), line
        assert name in result.stderr, line
        assert cause in result.stderr, line
    assert contents(wavemma.folder) == before


@pytest.mark.limits_memory
@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"gemm {MFMA} --a tall.npy --b wide.npy -o out.npy", "D, which is 30000x30000, would take 3.4 GiB"),
        (f"gemm {MFMA} --random 30000x30000x1", "this process may use 0.5 GiB"),
        (f"explain {MFMA} --random 30000x30000x30000", "this process may use 0.5 GiB"),
        (f"golden {MFMA} --size 30000x30000x1 -o out", "this process may use 0.5 GiB"),
        ("launch k.hip -t gfx942 --grid 1 --block 1 --arg out:y.npy:f32:30000x30000", "would take 3.4 GiB"),
        ("quantize holes.npy --to f16 -o out.npy", "holes.npy: there is not enough memory"),
    ],
)
def test_what_exceeds_the_memory_is_refused_at_the_start(wavemma: Program, line: str, message: str) -> None:
    (wavemma.folder / "tall.npy").write_bytes(npy_header((30000, 0)))
    (wavemma.folder / "wide.npy").write_bytes(npy_header((0, 30000)))
    with (wavemma.folder / "holes.npy").open("wb") as file:
        file.truncate(file.write(npy_header((2**30,))) + 2**31)
    result = capped(wavemma, line)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.limits_memory
@pytest.mark.parametrize(
    ("a", "b", "d"),
    [((0, HUGE), (HUGE, 0), (0, 0)), ((HUGE, 0), (0, 0), (HUGE, 0)), ((HUGE, 0, 0), (0, 0), (HUGE, 0, 0))],
)
def test_empty_tensors_cost_nothing_whatever_their_other_sizes(wavemma: Program, a: Any, b: Any, d: Any) -> None:
    for name, shape in {"a.npy": a, "b.npy": b}.items():
        (wavemma.folder / name).write_bytes(npy_header(shape))
    for instruction in (MFMA, SPARSE, "-t gfx950 v_mfma_scale_f32_16x16x128_f8f6f4 --a-format fp4"):
        assert capped(wavemma, f"gemm {instruction} --a a.npy --b b.npy -o d.npy").returncode == 0
        assert np.load(wavemma.folder / "d.npy").shape == d
    assert capped(wavemma, f"gemm {MFMA} --a a.npy --b b.npy --got d.npy --bound").returncode == 0
    assert capped(wavemma, f"diagnose {MFMA} --a a.npy --b b.npy --got d.npy").returncode == 0
    assert "D has no element" in capped(wavemma, f"explain {MFMA} --a a.npy --b b.npy").stderr
    assert capped(wavemma, "quantize a.npy --to fp4 --operand a -o q.npy --scales s.npy").returncode == 0
    assert np.load(wavemma.folder / "q.npy").shape == a


def test_sizes_that_do_not_fit_are_traced_to_their_files(wavemma: Program) -> None:
    np.save(wavemma.folder / "odd.npy", np.zeros((3, 5), np.float32))
    for line in TENSOR_READERS[1:6]:
        message = wavemma(*line.format("odd.npy").split(), status=2).stderr.splitlines()[-1]
        assert "odd.npy" in message
        assert "3x5" in message or "K = 5" in message


JSON_READERS = {
    "bad.jsonl": "verify bad.jsonl",
    "bad.json": f"run {MFMA} --a 1 --b 1 --arithmetic bad.json",
    "set/manifest.json": "golden --check set",
    "set/probes.json": "device --probes set",
}


@pytest.mark.parametrize("name", JSON_READERS)
def test_every_reader_of_json_has_the_same_limits(wavemma: Program, name: str) -> None:
    for text, cause in {
        '{"a":' + "[" * 100_000: "nested more than 32 deep",
        json.dumps(dict.fromkeys(range(50_000), 0)): "more than 1000 keys",
        '{"a": 1, "a": 2}': 'key "a" is given twice',
        '{"a": 1e999}': "number is too large",
        '{"a": 1; "b": 2}': "column 8",
        '{"a": [1, ': "before its JSON does",
        '{"a": [' + "{}," * 300_000 + "{}]}": "",  # Within the limits, and once a matter of minutes.
    }.items():
        (wavemma.folder / name).write_text(text)
        result = limited(wavemma, JSON_READERS[name])
        assert result.returncode == 2
        assert name in result.stderr
        assert cause in result.stderr


@pytest.mark.limits_memory
def test_a_line_of_any_length_is_passed_over(wavemma: Program) -> None:
    with (wavemma.folder / "long.jsonl").open("wb") as file:
        file.seek(600 << 20)
        file.write(b"\n" + element_case(2).encode())
    first, second = map(json.loads, capped(wavemma, "run --cases long.jsonl").stdout.splitlines())
    assert first["error"].startswith("line 1: the line is longer than")
    assert second["id"] == 2
    for line in ("verify /dev/zero", "fit /dev/zero", "device -t gfx942 --list --cases /dev/zero"):
        assert capped(wavemma, line).returncode == 2
    assert "line 1 does not end" in capped(wavemma, "run --cases /dev/zero").stderr


def peak_kibibytes(wavemma: Program, line: str) -> int:
    """A child's peak starts at its parent's size, so a small process stands between pytest and the program."""
    script = (
        "import os, sys\n"
        "silent = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]\n"
        "_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=silent), 0)\n"
        "print(status, usage.ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", script, wavemma.path, *shlex.split(line)]
    status, peak = subprocess.check_output(command, cwd=wavemma.folder).split()
    assert int(status) == 0, line
    return int(peak)


@pytest.mark.limits_memory
@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("run --cases many", "utf-8"),
        ("run --cases many", "utf-16"),
        ("verify many", "utf-8"),
        ("explain --cases many --id 7", "utf-8"),
        ("fit many", "utf-8"),
        ("device -t gfx942 --list --cases many", "utf-8"),
    ],
)
def test_ten_times_the_cases_need_no_more_memory(wavemma: Program, line: str, encoding: str) -> None:
    peaks = []
    for count in (500, 5000):
        (wavemma.folder / "many").write_text("".join(map(element_case, range(count))), encoding=encoding)
        peaks.append(peak_kibibytes(wavemma, line))
    assert peaks[1] < peaks[0] + 1024


@pytest.mark.limits_memory
def test_golden_prints_its_cases_as_it_makes_them(wavemma: Program) -> None:
    few, many = (peak_kibibytes(wavemma, f"golden {MFMA} --count {count}") for count in (200, 2000))
    assert many < few + 1024


@pytest.mark.limits_memory
def test_a_long_explanation_does_not_keep_every_product(wavemma: Program) -> None:
    short, long = (peak_kibibytes(wavemma, f"explain {MFMA} --random 1x1x{k}") for k in (20_000, 100_000))
    assert (long - short) * 1024 / 80_000 < 100  # Bytes for each k.


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_utf16_may_be_cut_anywhere_between_reads(wavemma: Program, encoding: str) -> None:
    for padding in ("", "x"):
        case = json.loads(element_case(0)) | {"id": padding + "\U0001f642" * 40_000}
        (wavemma.folder / "wide").write_text(json.dumps(case, ensure_ascii=False) + "\r\n", encoding=encoding)
        assert json.loads(wavemma("run", "--cases", "wide").stdout)["id"] == case["id"]


WRITERS = [
    f"run {MFMA} --a a.npy --b b.npy -o out.npy",
    f"gemm {MFMA} --a a.npy --b b.npy -o out.npy",
    f"golden {MFMA} -o set",
    f"golden {MFMA} -o out",
    f"golden {MFMA} -o new/out/",
    "quantize a.npy --to fp8 --operand a -o out.npy --scales scales.npy",
    "compare d.npy set --heat-map out.svg",
    "explore -o out.html",
    "fit cases.jsonl -o out.json",
]


@pytest.mark.parametrize("line", WRITERS)
def test_a_file_size_limit_leaves_no_part_of_a_file(wavemma: Program, line: str) -> None:
    (wavemma.folder / "out.npy").write_text("older")
    before, names = contents(wavemma.folder), set(wavemma.folder.iterdir())
    result = limited(wavemma, line, (resource.RLIMIT_FSIZE, 200))
    assert (result.returncode, result.stdout) == (2, "")
    assert "File too large" in result.stderr
    assert (contents(wavemma.folder), set(wavemma.folder.iterdir())) == (before, names)


PRINTERS = [
    f"info {MFMA}",
    f"layout {MFMA} --format svg",
    f"layout {MFMA} --export c",
    f"layout {MFMA} --operand a --check '((16,4),4):((1,64),16)'",
    "explore -o -",
    "run --cases cases.jsonl",
    "verify cases.jsonl",
    f"gemm {MFMA} --a a.npy --b b.npy -o -",
    "quantize a.npy --to f16 -o -",
    f"golden {MFMA}",
    "compare d.npy set",
    f"diagnose {MFMA} --a a.npy --b b.npy --got d.npy",
    f"explain {MFMA} --a a.npy --b b.npy",
    f"device {MFMA} --source",
    "calculator -a cdna3 -L",
    "completion bash",
]


@pytest.mark.parametrize("line", PRINTERS)
def test_output_that_is_lost_shows_in_the_exit_status(wavemma: Program, line: str) -> None:
    with Path("/dev/full").open("w") as full:
        result = limited(wavemma, line, stdout=full)
    assert result.returncode == 2
    assert result.stderr.endswith("standard output: cannot write: No space left on device\n")
    reader, writer = os.pipe()
    os.close(reader)
    result = limited(wavemma, line, stdout=writer)
    os.close(writer)
    assert result.returncode == 141
    assert all(": note: " in message for message in result.stderr.splitlines())


@pytest.mark.parametrize(
    ("line", "victim"),
    [
        (f"run {MFMA} --a a.npy --b b.npy -o {{}}.npy", "b.npy"),
        (f"run {MFMA} --a 1 --b 1 --arithmetic model.json -o {{}}.npy", "model.json"),
        ("run -t gfx942 --asm 'v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0' --dump - -o {}.txt", "wave.txt"),
        (f"gemm {MFMA} --a a.npy:f16 --b b.npy -o {{}}.bin:f32", "a.npy"),
        (f"gemm {MFMA} --random 8x8x8 --arithmetic model.json -o {{}}.npy", "model.json"),
        ("quantize a.npy --to fp4 --operand a -o q.npy --scales {}.npy", "a.npy"),
        ("compare d.npy set --heat-map {}.svg", "d.npy"),
        ("fit - -o {}.json", "cases.jsonl"),
        ("device -t gfx942 --cases - -o {}.jsonl", "cases.jsonl"),
        ("launch k.hip -t gfx942 --grid 1 --block 1 --arg out:{}.npy:f32:1", "k.hip"),
        ("launch k.hip -t gfx942 --grid 1 --block 1 --arg in:- --arg out:{}.npy:f32:1", "a.npy"),
        ("launch - -t gfx942 --grid 1 --block 1 --arg out:{}.npy:f32:1", "k.hip"),
        ("compare d.npy set --heat-map {}.svg", "set/d.npy"),
        ("compare d.npy set/manifest.json --heat-map {}.svg", "set/a.npy"),
        ("device --probes set -o {}.jsonl", "set/manifest.json"),
    ],
)
def test_no_input_is_overwritten_through_a_link(wavemma: Program, line: str, victim: str) -> None:
    extension = line.split("{}")[1].split(":")[0]
    (wavemma.folder / f"soft{extension}").symlink_to(victim)
    (wavemma.folder / f"hard{extension}").hardlink_to(wavemma.folder / victim)
    before = contents(wavemma.folder)
    for name in ("soft", "hard", "set/../soft"):
        with (wavemma.folder / victim).open() as stdin:
            result = limited(wavemma, line.format(name), stdin=stdin)
        assert result.returncode == 2
        assert "would overwrite" in result.stderr
    assert contents(wavemma.folder) == before


@pytest.mark.parametrize(
    ("line", "victim", "option"),
    [
        ("run --cases cases.jsonl", "cases.jsonl", "--cases"),
        ("launch k.hip -t gfx942 --grid 1 --block 1 --arg in:a.npy", "a.npy", "--arg"),
        ("golden --check set", "set/d.npy", "--check"),
    ],
)
def test_results_are_not_appended_to_an_input(wavemma: Program, line: str, victim: str, option: str) -> None:
    before = contents(wavemma.folder)
    with (wavemma.folder / victim).open("a") as file:
        result = limited(wavemma, line, (resource.RLIMIT_FSIZE, 1 << 20), stdout=file)
    assert f"standard output goes into the input {option}" in result.stderr
    assert (result.returncode, contents(wavemma.folder)) == (2, before)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_no_report_follows_a_tensor_on_standard_output(wavemma: Program, name: str) -> None:
    line = [wavemma.path, *f"gemm {MFMA} --a a.npy --b b.npy -o".split()]
    subprocess.check_output([*line, "out.npy"], cwd=wavemma.folder)
    assert subprocess.check_output([*line, name], cwd=wavemma.folder) == (wavemma.folder / "out.npy").read_bytes()
    assert "standard output" in wavemma.error(*f"run {MFMA} --a 1 --b 1 --format json -o {name}".split())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("launch - -t gfx942 --grid 1 --block 1 --arg in:-", "both read standard input"),
        (f"explain {MFMA} --gemm --a - --b 1 --vs-instruction v_mfma_f32_16x16x16_bf16", "give a file, not a pipe"),
    ],
)
def test_standard_input_is_not_read_twice(wavemma: Program, line: str, message: str) -> None:
    assert message in wavemma.error(*line.split(), stdin="1")


@pytest.mark.usefixtures("needs_launch")
def test_a_kernel_file_is_not_taken_for_a_response_file(wavemma: Program) -> None:
    (wavemma.folder / "k.hip").rename(wavemma.folder / "@k.hip")
    (wavemma.folder / "k.hip").write_text("name --no-such-option")
    wavemma(*["launch", "@k.hip", "-t", "gfx942", "--grid", "1", "--block", "2", "--arg", "out:y.npy:f32:2"])
    assert np.load(wavemma.folder / "y.npy").tolist() == [1, 1]


def test_a_model_cannot_end_the_comment_of_a_header(wavemma: Program) -> None:
    (wavemma.folder / "model.json").write_text(json.dumps(MODEL | {"summary": "*/ int x; /* /*/ */*"}))
    wavemma(*f"golden {MFMA} --count 1 --arithmetic model.json --header h -o out".split())
    comment, code = (wavemma.folder / "out" / "h.h").read_text().split("*/", 1)
    assert comment.count("/*") == 1
    assert code.startswith("\n#ifndef H_GOLDEN_H")


@pytest.mark.limits_memory
@pytest.mark.usefixtures("needs_launch")
def test_llvm_that_does_not_fit_is_not_called_missing(wavemma: Program) -> None:
    (wavemma.folder / "k.ll").write_text("define amdgpu_kernel void @k() {\n  ret void\n}\n")
    result = limited(wavemma, "launch k.ll -t gfx942 --grid 1 --block 1", (resource.RLIMIT_AS, 24 << 20))
    assert (result.returncode, "too little memory" in result.stderr) == (3, True), result.stderr
