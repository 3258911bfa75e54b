"""Options given in unexpected but reasonable ways do what was meant, or say what is taken."""

import json
import re
import shlex
import subprocess

import numpy as np
import pytest
from conftest import Program
from safetensors import deserialize

MFMA = "-t gfx942 v_mfma_f32_16x16x16_f16"
GEMM = f"gemm {MFMA} --random 8x8x32"


@pytest.mark.parametrize(
    "spelling",
    [
        "--k-order=8 --alpha=-2 --output=d.npy",
        "--K-Order 8 --ALPHA -2 -o=d.npy",
        "--k_order 8 --alpha -2e0 -od.npy",
        "--modifiers= --k-order 8 --mode '' --alpha -2 -o d.npy",
        "-o d.npy --alpha -2 --k-order 8 --k-order 8 -t gfx942 --threads 1",
        "-O d.npy -T gfx942 --alpha -2 --k-order 8",
    ],
)
def test_spellings_mean_the_same(wavemma: Program, spelling: str) -> None:
    wavemma(*f"{GEMM} --k-order 8 --alpha -2 -o expected.npy".split())
    wavemma(*shlex.split(f"{GEMM} {spelling}"))
    assert (wavemma.folder / "d.npy").read_bytes() == (wavemma.folder / "expected.npy").read_bytes()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{GEMM} -o --unfused", "--output needs a value"),
        (f"{GEMM} -o --unheard-of", "--output needs a value"),
        (f"{GEMM} -o -t=gfx942", "--output needs a value"),
        (f"{GEMM} -output=d.npy", "write --output with two dashes"),
        (f"run {MFMA} -a 1 --b 2", "no option -a; write --a;"),
        (f"{GEMM} --unfused=", "--unfused takes no value"),
        (f"gemm {MFMA} --a --b 1", "--a needs a value"),
        (f"{GEMM} --output= --sample 3", "--output is empty"),
        (f"{GEMM} --thr 1", "write --threads in full"),
        (f"{GEMM} --split 2", "write --split-k or --split-tile in full"),
        (f"{GEMM} --seed 1 --seed 2", "given twice, as '1' and as '2'"),
        (f"gemm {MFMA} --random 8x8xK", "--random takes MxNxK"),
        (f"gemm {MFMA} --a - --b -", "--a and --b both read standard input"),
        ("launch k.hip -t gfx942 --grid 1 --block 1 --rocm ''", "--rocm is empty"),
        (f"layout {MFMA} -o a.svg", "prints its result"),
        ("info gfx942 v_mfma_f32_16x16x16_f16", "a target goes after -t"),
        ("golden .", "a file goes after its option"),
        ("--version list", "unexpected argument 'list'"),
        ("help gemm run", "unexpected argument 'run'"),
        (f"golden {MFMA} -o {'x' * 300}", "cannot write: File name too long"),
    ],
)
def test_what_is_unclear_is_refused(wavemma: Program, line: str, message: str) -> None:
    assert message in wavemma.error(*shlex.split(line))
    assert not list(wavemma.folder.iterdir())


@pytest.mark.parametrize(
    ("line", "same"),
    [
        (f"run {MFMA} --a=1 --B=2", f"run {MFMA} --a 1 --b 2"),
        (f"gemm {MFMA} --a 1 --b 1 --c -nan -o -", f"gemm {MFMA} --a 1 --b 1 --c=-nan -o -"),
        ("gemm --HELP", "--Help gemm"),
        (f"golden {MFMA} --count 1 --seed 010", f"golden {MFMA} --count 1 --seed 10"),
        (f"explain {MFMA} --random 4,4,4 --element (1,2)", f"explain {MFMA} --random 4X4X4 --element 1,2"),
    ],
)
def test_lines_mean_the_same(wavemma: Program, line: str, same: str) -> None:
    assert wavemma(*line.split()).stdout == wavemma(*same.split()).stdout


def test_file_names_are_taken_whole(wavemma: Program) -> None:
    cases = wavemma(*f"GOLDEN {MFMA} --count 1".split()).stdout
    for name in ("[a,b]", "-c", "--format"):
        (wavemma.folder / name).write_text(cases)
    assert wavemma("verify", "[a,b]", "--", "-c", "--format").stdout.startswith("3 cases: 3 matched")


# Values that differ from the defaults: by an option's name, or else by what the help calls its value.
VALUES = {
    "--modifiers": "cbsz:5",
    "--mode": "fp16_ovfl:1",
    "--wave": "32",
    "--compare-wave": "32",
    "--c": "nan",
    "--element": "0,1",
    "--output": "out.npy",
    "--width": "30",
    "--color": "always",
    "TARGET": "gfx1201",
    "MODEL": "exact",
    "FORMAT": "bf16",
    "ORDER": "8",
    "MxNxK": "4x4x4",
}


@pytest.mark.parametrize(
    ("line", "without_effect"),
    [
        ("list", ""),
        ("list --targets", ""),
        (f"info {MFMA}", ""),
        (f"layout {MFMA}", ""),
        (f"layout {MFMA} --operand a --export c", ""),
        (f"layout {MFMA} --operand a --check '((16,4),4):((1,64),16)'", "--width"),
        (f"layout {MFMA} --lane 3", ""),
        (f"run {MFMA} --a inf --b 1", ""),
        ("run --cases -", "--format --arithmetic"),
        (GEMM, "--threads"),
        (f"golden {MFMA} --count 1", "--threads --cases"),
        (f"explain {MFMA} --random 8x8x32", "--gemm"),
        ("compare d.npy d.npy", "--nan --worst"),
        ("quantize '1.7 1e9' --to f16 -o -", "--threads --overflow"),
        (f"device {MFMA} --source", ""),
        ("calculator -a cdna3 -i v_mfma_f32_16x16x16_f16 -g -A", ""),
    ],
)
def test_every_option_changes_the_outcome(wavemma: Program, line: str, without_effect: str) -> None:
    """The exceptions ask for what happens anyway, or cannot show on these inputs."""
    np.save(wavemma.folder / "d.npy", np.float32([[15]]))
    words = shlex.split(line)

    def outcome(*more: str) -> tuple[int, str, str]:
        result = subprocess.run(
            [wavemma.path, *words, *more], input="", capture_output=True, text=True, cwd=wavemma.folder
        )
        assert result.returncode in (0, 1, 2) or (result.returncode == 3 and "--device" in more), more
        assert "internal error" not in result.stderr, more
        return result.returncode, re.sub(r"time .*", "", result.stdout), result.stderr

    plain = outcome()
    assert plain[0] == 0
    options = re.findall(r"^  +(?:(-\w), )?(--[\w-]+)(?: (\S+))?(?:  |$)", wavemma(words[0], "-h").stdout, re.MULTILINE)
    assert len(options) > 5
    ignored = set()
    for short, name, kind in options:
        value = VALUES.get(name) or VALUES.get(kind) or (kind.split("|")[-1] if "|" in kind else "2")
        if not {short, name} & {*words, "--help"} and outcome(name, *[value][: len(kind)]) == plain:
            ignored.add(name)
    assert ignored == set(without_effect.split())


def test_options_that_come_to_nothing_get_a_note(wavemma: Program) -> None:
    assert wavemma(*f"{GEMM} --split-k 2".split()).stderr == ""
    assert "K = 32 has tiles for only 2 of the 8 split-K parts" in wavemma(*f"{GEMM} --split-k 8".split()).stderr


def test_a_factor_out_of_range_is_an_error(wavemma: Program) -> None:
    assert "1e+39 would become inf" in wavemma.error(*f"{GEMM} --alpha 1e39".split())
    assert "1e-50 would become 0" in wavemma.error(*f"{GEMM} --beta 1e-50".split())
    assert "too small to tell from 0" in wavemma.error(*f"{GEMM} --alpha 1e-400".split())


@pytest.mark.parametrize(
    ("line", "note"),
    [
        (f"{GEMM} --split-k 1 --reduction tree", "--reduction has no effect"),
        (f"{GEMM} --sample 65", "more than the 64 elements"),
        (f"compare d.npy d.npy {MFMA} --alpha 2", "--alpha can change only how NaNs are compared"),
        (f"compare d.npy d.npy {MFMA} --threads 2", "--threads has no effect"),
        ("quantize 9 --to fp4 --overflow infinity -o q.npy", "--overflow has no effect"),
        ("device -t gfx942 --list --only gemms --quick", "--quick has no effect"),
    ],
)
def test_an_option_without_effect_is_named(wavemma: Program, line: str, note: str) -> None:
    np.save(wavemma.folder / "d.npy", np.float32([[15]]))
    assert note in wavemma(*line.split()).stderr


def test_a_stored_k_order_keeps_its_name_while_that_is_true(wavemma: Program) -> None:
    wavemma(*["golden", "-t", "gfx1201", "v_wmma_f32_16x16x16_f16", "--size", "8,8,32", "--k-order", "8", "-o", "set"])
    assert "k order 8\n" in wavemma("golden", "--check", "set").stdout
    path = wavemma.folder / "set" / "manifest.json"
    manifest = json.loads(path.read_text())
    for name in ("isa", "a later release's"):
        manifest["schedule"]["k_order"] = name
        path.write_text(json.dumps(manifest))
        assert "k order [0-3,8-11,4-7,12-15]" in wavemma("golden", "--check", "set").stdout


def test_values_and_scales_can_share_a_safetensors_file(wavemma: Program) -> None:
    quantize = ("quantize", "8 12", "--to", "fp4", "--operand", "a")
    for _ in range(2):
        wavemma(*quantize, "-o", "q.safetensors:values", "--scales", "./q.safetensors:scales")
    saved = {name: bytes(entry["data"]) for name, entry in deserialize((wavemma.folder / "q.safetensors").read_bytes())}
    assert saved == {"values": b"\x76", "scales": b"\x80"}  # 4 and 6, times 2.
    assert "same file" in wavemma.error(*quantize, "-o", "q.safetensors:x", "--scales", "q.safetensors:x")
    assert "lose its tensor" in wavemma.error(*quantize, "-o", "q.safetensors:values", "--scales", "q.safetensors:x")


@pytest.mark.parametrize("values", ["-.5", "-inf", "-Infinity", "-1e-1", "-.5 -inf", "-nan"])
def test_a_negative_number_is_no_option(wavemma: Program, values: str) -> None:
    expected = [str(float(word)) for word in values.split()]
    for words in ([values, "--to", "f64"], ["--to", "f64", values]):
        assert [str(float(word)) for word in wavemma("quantize", *words, "-o", "-").stdout.split()] == expected
    mfma = ("-t", "gfx942", "v_mfma_f64_16x16x4_f64")
    assert str(float(wavemma("gemm", *mfma, "--a", "1", "--b", values, "-o", "-").stdout.split()[0])) == expected[0]


@pytest.mark.parametrize(
    ("command", "target_option", "wave_option"),
    [
        (["layout", "--operand", "d", "--element", "D[9][0]"], "--compare", "--compare-wave"),
        (["explain", "--a", "2 -1", "--b", "1; 1"], "--vs-target", "--vs-wave"),
    ],
)
def test_a_second_target_may_name_its_wave_size(
    wavemma: Program, command: list[str], target_option: str, wave_option: str
) -> None:
    first = (*command, "-t", "gfx1100", "v_wmma_f32_16x16x16_f16", target_option)
    by_feature = wavemma(*first, "gfx1201:wavefrontsize64+").stdout
    assert by_feature == wavemma(*first, "gfx1201", wave_option, 64).stdout != wavemma(*first, "gfx1201").stdout
    assert "asks for waves of 64" in wavemma.error(*first, "gfx1201:wavefrontsize64+", wave_option, 32)


def test_the_calculator_and_the_explorer_take_the_wave_size_from_a_target(wavemma: Program) -> None:
    layout = ("calculator", "-i", "v_wmma_f32_16x16x16_f16", "-D", "-R", "-a")
    assert wavemma(*layout, "gfx1100:wavefrontsize64+").stdout == wavemma(*layout, "gfx1100", "-w", 64).stdout
    assert '"wave2":64' in wavemma("explore", "--versus", "gfx1201:wavefrontsize64+", "-o", "-").stdout
