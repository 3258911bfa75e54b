"""run --cases and verify."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

import pytest
from conftest import ROOT, Program

Case = dict[str, Any]


def element(**operands: str) -> Case:
    """1 + 2 + 3 + 4 = 10, which is 41200000."""
    return {
        "id": "sum",
        "target": "gfx942",
        "instruction": "v_mfma_f32_4x4x4_16b_f16",
        "wave": 64,
        "element": {"a": "3c00 4000 4200 4400", "b": "3c00 3c00 3c00 3c00", **operands},
    }


def wave(**operands: Any) -> Case:
    """Sixteen times 1 x 2 = 32, which is 42000000."""
    return {
        "id": "wave",
        "target": "gfx1201",
        "instruction": "v_wmma_f32_16x16x16_f16",
        "registers": {"a": ["3c003c00"] * 4, "b": ["40004000"] * 4, **operands},
    }


def lines(*cases: Case | str) -> str:
    return "".join((case if isinstance(case, str) else json.dumps(case)) + "\n" for case in cases)


def run(wavemma: Program, *cases: Case | str, status: int = 0) -> list[Case]:
    output = wavemma("run", "--cases", "-", stdin=lines(*cases), status=status).stdout
    return [json.loads(line) for line in output.splitlines()]


def test_a_case_comes_back_with_d_and_its_grade(wavemma: Program) -> None:
    extra = {"notes": ["mine", {"x": 1.5}], "source": "é"}
    grade = {"grade": {"layout": "measured", "arithmetic": "measured"}}
    assert run(wavemma, element() | extra) == [element(d="41200000") | extra | grade]


@pytest.mark.parametrize("d", [None, ["0"] * 8, ["-"] * 8, ["1 2 -"], "nonsense"])
def test_d_is_written_in_full_whatever_was_there(wavemma: Program, d: object) -> None:
    (result,) = run(wavemma, wave(d=d))
    assert result["wave"] == 32
    assert result["registers"] == wave(d=[" ".join(["42000000"] * 32)] * 8)["registers"]


def test_names_become_canonical_and_keep_their_meaning(wavemma: Program) -> None:
    case = {
        "id": 7,
        "target": "RDNA4",
        "instruction": "WMMAR4_I32_16x16x16_I8",
        "element": {"a": "ff " * 16, "b": "02 " * 16},
    }
    (result,) = run(wavemma, case)
    assert (result["id"], result["target"], result["instruction"]) == (7, "gfx1201", "v_wmma_i32_16x16x16_iu8")
    assert result["element"]["d"] == "ffffffe0"
    assert run(wavemma, result) == [result]


def test_in_an_element_modifiers_act_on_values_but_not_on_lanes(wavemma: Program) -> None:
    assert run(wavemma, element() | {"modifiers": "cbsz:4 abid:3 blgp:5"})[0]["element"]["d"] == "41200000"
    fp4 = {"a": "2 " * 128, "b": "38 " * 128, "scale_a": "7f 80 81 82", "scale_b": "7f 7f 7f 7f"}
    scaled = {
        "target": "gfx950",
        "instruction": "v_mfma_scale_f32_16x16x128_f8f6f4",
        "modifiers": "cbsz:4",
        "element": fp4,
    }
    assert run(wavemma, scaled)[0]["element"]["d"] == "43f00000"  # 32 * (1 + 2 + 4 + 8)


def test_a_bad_line_costs_only_its_own_case(wavemma: Program) -> None:
    results = run(wavemma, element(a="3c00"), "", "{oops", element() | {"target": "gfx1201"}, wave(), status=2)
    assert [(result["id"], result.get("line")) for result in results] == [
        ("sum", 1),
        (None, 3),
        ("sum", 4),
        ("wave", None),
    ]
    assert "element.a has 1 code" in results[0]["error"]
    assert "line 3" in results[1]["error"]
    assert "it exists on gfx942" in results[2]["error"]
    assert "error" not in results[3]


def test_assumed_arithmetic_is_said_once(wavemma: Program) -> None:
    assert wavemma("run", "--cases", "-", stdin=lines(element(), wave())).stderr == ""
    result = wavemma("run", "--cases", "-", "--arithmetic", "exact", stdin=lines(element()) * 3)
    assert result.stderr.count("assumed") == 1
    assert result.stdout.count('"arithmetic":"assumed"') == 3


def test_an_input_of_unknown_effect_lowers_only_its_own_grade(wavemma: Program) -> None:
    def sparse(index: str) -> Case:
        operands = {"a": ["3c003c00"] * 4, "b": ["3c003c00"] * 8, "index": [index]}
        return {"target": "gfx1201", "instruction": "v_swmmac_f32_16x16x32_f16", "registers": operands}

    unordered, ordered = run(wavemma, sparse("1111"), sparse("4444"))
    assert (unordered["grade"]["arithmetic"], ordered["grade"]["arithmetic"]) == ("assumed", "measured")
    assert "do not ascend" in unordered["grade_notes"][0]


def test_each_answer_comes_before_the_next_case_is_sent(wavemma: Program) -> None:
    command = [str(wavemma.path), "run", "--cases", "-"]
    with subprocess.Popen(
        ["timeout", "60", *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        assert process.stdin
        assert process.stdout
        for c, d in [("00000000", "41200000"), ("3f800000", "41300000")]:
            print(json.dumps(element(c=c)), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["element"]["d"] == d


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_saved_on_windows_verify(wavemma: Program, encoding: str) -> None:
    text = lines(element(d="0X41200000"), "", wave(d=["42000000"] + ["-"] * 7))
    (wavemma.folder / "cases.jsonl").write_text(text, encoding=encoding, newline="\r\n")
    assert wavemma("verify", "cases.jsonl", "cases.jsonl").stdout == "4 cases: 4 matched, 0 differed\n"


def test_verify_shows_where_a_case_differs(wavemma: Program) -> None:
    d = ["42000000"] * 7 + ["42000000 " * 31 + "42000001"]
    assert wavemma("verify", "-", stdin=lines(element(d="41200000"), wave(d=d)), status=1).stdout == (
        'standard input: line 2, case "wave": v_wmma_f32_16x16x16_f16 on gfx1201: 1 of 256 outputs differ'
        " (arithmetic: measured)\n"
        "  D[15][15] (lane 31, register 7): expected 42000001 (32.000004), computed 42000000 (32)\n"
        "2 cases: 1 matched, 1 differed\n"
    )


@pytest.mark.parametrize("bad", [element(), element(d="-"), wave(), wave(d=["-"] * 8), wave(d=["42000000"]), "[]"])
def test_a_case_that_cannot_be_checked_is_no_pass(wavemma: Program, bad: Case | str) -> None:
    result = wavemma("verify", "-", stdin=lines(bad, element(d="41200000")), status=2)
    assert result.stdout == "2 cases: 1 matched, 0 differed, 1 could not be checked\n"
    assert "standard input: line 1" in result.stderr


def test_an_empty_or_absent_file_is_no_pass(wavemma: Program) -> None:
    assert "no cases" in wavemma("verify", "-", status=2).stderr
    result = wavemma("verify", "absent", "-", stdin=lines(element(d="41200000")), status=2)
    assert "absent: cannot open" in result.stderr
    assert "1 matched" in result.stdout


def test_another_model_can_be_tried(wavemma: Program) -> None:
    # 2^23 - 2^23 - 1/2 - 1/4 - 1/8. Xie et al., arXiv:2511.10909, table IV, give -0.5 for gfx942.
    operands = {"a": "f000 b800 b400 b000", "b": "6400 3c00 3c00 3c00", "c": "4b000000"}
    wavemma("verify", "-", stdin=lines(element(**operands, d="bf000000")))
    exact = lines(element(**operands, d="bf600000"))
    wavemma("verify", "-", stdin=exact, status=1)
    assert "assumed" in wavemma("verify", "-", "--arithmetic", "exact", stdin=exact).stderr


def test_the_cases_in_the_manual_verify(wavemma: Program) -> None:
    blocks = re.findall(r"```json\n(\{\"id\".*?)```", (ROOT / "docs" / "case-files.md").read_text(), re.DOTALL)
    assert wavemma("verify", "-", stdin=lines(*map(json.loads, blocks))).stdout == "2 cases: 2 matched, 0 differed\n"


def test_every_capture_verifies(wavemma: Program, reference_data: Path) -> None:
    files = sorted((reference_data / "silicon").glob("*.jsonl"))
    count = sum(len(file.read_text().splitlines()) for file in files)
    assert wavemma("verify", *files).stdout == f"{count} cases: {count} matched, 0 differed\n"


def test_run_reproduces_every_recorded_word(wavemma: Program, reference_data: Path) -> None:
    def words(case: Case) -> list[str]:
        if "element" in case:
            return [case["element"]["d"]]
        registers = [register.split() for register in case["registers"]["d"]]
        return [word for register in registers for word in register * (case["wave"] // len(register))]

    for file in (reference_data / "silicon").glob("*.jsonl"):
        captures = [json.loads(line) for line in file.read_text().splitlines()]
        for capture, result in zip(captures, run(wavemma, *captures), strict=True):
            pairs = zip(words(capture), words(result), strict=True)
            assert all(recorded in ("-", computed) for recorded, computed in pairs), capture["id"]
