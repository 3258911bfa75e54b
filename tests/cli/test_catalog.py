"""list, info and layout."""

import fnmatch
import json
import re
from typing import Any

import pytest
from conftest import ROOT, Program


def test_list_shows_one_target_for_each_instruction_set(wavemma: Program) -> None:
    rows = wavemma.json("list")
    real = [row["target"] for row in rows if row["kind"] != "virtual"]
    counts = {"gfx908": 20, "gfx90a": 27, "gfx942": 46, "gfx950": 68, "gfx1100": 12, "gfx1201": 44, "gfx1250": 43}
    assert {target: real.count(target) for target in real} == counts
    assert len(wavemma("list").stdout.splitlines()) == 1 + len(rows)


def test_list_has_the_keys_that_scripts_rely_on(wavemma: Program) -> None:
    (row,) = wavemma.json("list", "-t", "CDNA3", "--shape", "4x4", "--type", "bf16")
    expected = {"target": "gfx942", "instruction": "v_mfma_f32_4x4x4_16b_bf16", "wave": 64, "m": 4, "n": 4, "k": 4}
    assert row.items() >= expected.items()
    assert row["blocks"] == 16
    assert row["evidence"] == {"layout": "measured", "arithmetic": "measured"}


def test_which_tiles_does_gfx1201_have_for_fp8(wavemma: Program) -> None:
    rows = wavemma.json("list", "-t", "gfx1201", "--type", "fp8")
    tiles = {(row["kind"], row["k"], row["wave"]) for row in rows}
    assert tiles == {("dense", 16, 32), ("dense", 16, 64), ("sparse", 32, 32), ("sparse", 32, 64)}
    assert {row["wave"] for row in wavemma.json("list", "-t", "gfx1201", "--wave", "64")} == {64}


def test_an_empty_list_is_not_an_error(wavemma: Program) -> None:
    assert wavemma.json("list", "-t", "gfx908", "--kind", "sparse") == []
    assert "no instruction" in wavemma("list", "-t", "gfx908", "--kind", "sparse").stderr


def test_targets_and_models_are_listed(wavemma: Program) -> None:
    targets = {row["target"]: row for row in wavemma.json("list", "--targets")}
    assert "MI300X" in targets["gfx942"]["products"]
    assert targets["gfx1151"]["instructions_of"] == "gfx1100"
    assert {"exact", "cdna3", "rdna4"} <= {row["name"] for row in wavemma.json("list", "--models")}
    assert "MI300X" in wavemma("list", "--targets").stdout


def test_info_shows_in_text_what_it_has_in_json(wavemma: Program) -> None:
    arguments = ("info", "-t", "gfx950", "MFMA_SCALE_F32_16x16x128_B32", "--modifiers", "cbsz:4 blgp:2")
    info, text = wavemma.json(*arguments), wavemma(*arguments).stdout
    assert info["instruction"] == "v_mfma_scale_f32_16x16x128_f8f6f4"
    assert (info["operands"]["b"]["format"], info["operands"]["b"]["registers"], info["cycles"]) == ("e2m3", 6, 16)
    assert {name["kind"] for name in info["names"]} == {"builtin", "intrinsic", "rocdl", "iree"}
    assert "__builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(" in info["builtin_call"]
    shown = [info["assembly"], info["builtin_call"], info["model"]["name"], *info["sources"].values()]
    shown += [name["name"] for name in info["names"]] + [rule["meaning"] for rule in info["legal_modifiers"]]
    assert [part for part in shown if part not in text] == []


def test_info_admits_what_it_does_not_know(wavemma: Program) -> None:
    assert wavemma.json("info", "v_wmma_f32_16x16x4_f32")["cycles"] is None
    assert re.search(r"cycles +unknown", wavemma("info", "v_wmma_f32_16x16x4_f32").stdout)
    assert "measured on gfx1100" in wavemma("info", "-t", "gfx1151", "v_wmma_f32_16x16x16_f16").stdout


def test_irees_cdna4_lowering_comes_with_a_warning(wavemma: Program) -> None:
    name = "VDMFMA_F32_8x16x64x1_F16"
    assert f"{name}_CORRECTED" in wavemma("info", name).stdout
    assert "not a dense product" in wavemma("layout", name).stderr
    assert wavemma("layout", f"{name}_CORRECTED").stderr == ""


def test_a_layout_table(wavemma: Program) -> None:
    table = wavemma.json("layout", "-t", "mi300x", "mfma_f32_16x16x16f16", "--operand", "A")
    assert table.pop("source")
    assert table == {
        "target": "gfx942",
        "instruction": "v_mfma_f32_16x16x16_f16",
        "wave": 64,
        "modifiers": "",
        "operand": "a",
        "width": 16,
        "grade": {"layout": "measured", "arithmetic": "measured"},
        "slots": [[0, m, k, m + 16 * (k // 4), k // 2 % 2, 16 * (k % 2)] for m in range(16) for k in range(16)],
    }


def test_doubtful_tables_are_marked(wavemma: Program) -> None:
    blocks = ("layout", "-t", "gfx942", "v_mfma_f32_16x16x1_4b_f32", "--operand", "a", "--modifiers")
    assert "disputed" in wavemma.json(*blocks, "cbsz:1")
    assert "disputed" not in wavemma.json(*blocks, "cbsz:2")
    index = wavemma.json("layout", "v_swmmac_f32_16x16x64_f16", "--operand", "index", "--modifiers", "index_key:1")
    assert (index["partial"], index["grade"]["layout"], len(index["slots"])) == (True, "assumed", 16 * 16)


def span(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def slots_in_picture(text: str, width: int) -> list[list[int]]:
    """Reads the text of one operand as its caption tells a person to."""
    grid = [[half.split() for half in line.split("|")] for line in text.splitlines() if "|" in line]
    copies = [0, *map(int, re.findall(r"\+ (\d+)", text))]
    slots = []
    heading: dict[str, list[str]] = {}
    for margin, cells in grid:
        if "\\" in margin or margin in (["register"], ["bits"]):
            heading["index" if "\\" in margin else margin[0]] = cells
            continue
        block = int(margin.pop(0)) if " blocks of " in text else 0
        for column, lane in enumerate(cells):
            if lane == "-":
                continue
            registers, bits = margin[:2] if len(margin) == 3 else (heading["register"][column], heading["bits"][column])
            elements = [(row, col) for row in span(margin[-1]) for col in span(heading["index"][column])]
            high, low = map(int, bits.split(":"))
            assert (high + 1 - low, high // 32 + 1) == (width * len(elements), len(span(registers[1:])))
            for number, element in enumerate(elements):
                place = divmod(32 * span(registers[1:])[0] + low + number * width, 32)
                slots += [[block, *element, int(lane) + copy, *place] for copy in copies]
    return sorted(slots)


@pytest.mark.parametrize(
    ("target", "instruction", "options"),
    [
        ("gfx908", "v_mfma_f32_32x32x1f32", ["--modifiers", "cbsz:1 abid:1 blgp:3"]),
        ("gfx942", "v_mfma_f64_4x4x4_4b_f64", []),
        ("gfx942", "VDMFMA_I32_8x16x128x2_I8", []),
        ("gfx950", "VDMFMA_F32_8x16x64x1_F16_CORRECTED", []),
        ("gfx950", "v_smfmac_f32_32x32x64_fp8_bf8", []),
        ("gfx950", "v_mfma_scale_f32_32x32x64_f8f6f4", ["--modifiers", "op_sel:[1,0,0] cbsz:2 blgp:3"]),
        ("gfx1100", "v_wmma_f16_16x16x16_f16", ["--wave", "64", "--modifiers", "op_sel:[0,0,1]"]),
        ("gfx1201", "v_swmmac_i32_16x16x64_iu4", ["--wave", "64", "--modifiers", "index_key:1"]),
        ("gfx1250", "v_wmma_scale16_f32_32x16x128_f4", []),
        ("gfx1250", "v_swmmac_bf16f32_16x16x64_bf16", ["--modifiers", "index_key:1"]),
    ],
)
def test_the_picture_says_what_the_table_says(
    wavemma: Program, target: str, instruction: str, options: list[str]
) -> None:
    arguments = ("layout", "-t", target, instruction, *options)
    tables = [json.loads(line) for line in wavemma(*arguments, "--format", "json").stdout.splitlines()]
    assert [table["operand"] for table in tables[:4]] == ["a", "b", "c", "d"]
    for table in tables:
        text = wavemma(*arguments, "--operand", table["operand"]).stdout
        assert slots_in_picture(text, table["width"]) == table["slots"], table["operand"]
        assert max(map(len, text.splitlines())) <= 130


def fits(documented: list[str], row: dict[str, Any]) -> bool:
    targets, kinds, types = (cell.replace("`", "").split(", ") for cell in documented[:3])
    kind = row["instruction"].split("_")[0] if row["kind"] == "virtual" else row["kind"]
    type_of_a = re.sub(r"e4m3.*|e5m2.*", "fp8", row["a"]).replace("e2m1", "fp4")
    return (
        row["target"] in targets
        and any(name in ("all", kind) or fnmatch.fnmatch(row["instruction"], name) for name in kinds)
        and bool({"all", type_of_a} & set(types))
    )


def test_the_table_of_evidence_agrees_with_the_catalogue(wavemma: Program) -> None:
    section = (ROOT / "docs" / "evidence.md").read_text().split("## By target and type")[1].split("\n## ")[0]
    table = [
        [cell.strip() for cell in line.split("|")[1:-1]] for line in section.splitlines() if line.startswith("| gfx")
    ]
    unused = set(range(len(table)))
    for target in wavemma.json("list", "--targets"):
        for row in wavemma.json("list", "-t", target["target"]):
            numbers = [number for number, documented in enumerate(table) if fits(documented, row)]
            assert numbers, row
            assert table[numbers[0]][3:5] == [row["evidence"]["layout"], row["evidence"]["arithmetic"]], row
            unused.discard(numbers[0])
    assert not unused
