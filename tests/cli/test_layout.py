"""`layout`'s views, questions and comparisons. test_catalog.py reads the plain picture."""

import contextlib
import csv
import fcntl
import io
import json
import os
import pty
import re
import struct
import subprocess
import termios
from collections import Counter
from xml.etree import ElementTree

import pytest
from conftest import Program
from test_catalog import slots_in_picture

SCALED = ("layout", "-t", "gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4")
SPARSE = ("layout", "-t", "gfx950", "v_smfmac_f32_16x16x128_fp8_fp8")
BLOCKS = ("layout", "-t", "gfx942", "v_mfma_f32_32x32x4_2b_f16")
RDNA3 = ("layout", "-t", "gfx1100", "v_wmma_f32_16x16x16_f16")
ROWS = [(*SCALED, "--a-format", "fp6"), SPARSE, BLOCKS, RDNA3, ("layout", "v_wmma_scale_f32_32x16x128_f4")]
ESCAPE = re.compile(r"\x1b\[[\d;]*m")
SLOT = ("block", "row", "col", "lane", "register", "bit")


@pytest.mark.parametrize("row", ROWS)
def test_every_view_shows_the_table(wavemma: Program, row: tuple[str, ...]) -> None:
    for table in map(json.loads, wavemma(*row, "--format", "json").stdout.splitlines()):
        one = (*row, "--operand", table["operand"])
        for width in (40, 80):
            text = wavemma(*one, "--width", width).stdout
            assert max(map(len, text.splitlines())) <= width
        assert slots_in_picture(text, table["width"]) == table["slots"]
        records = csv.DictReader(io.StringIO(wavemma(*one, "--format", "csv").stdout))
        assert [[int(record[key]) for key in SLOT] for record in records] == table["slots"]

        grid = [
            line.replace("|", "").split() for line in wavemma(*one, "--width", 0).stdout.splitlines() if "|" in line
        ]
        markdown = [line for line in wavemma(*one, "--format", "markdown").stdout.splitlines() if "|" in line]
        assert len({line.count("|") for line in markdown}) == 1
        assert set(markdown.pop(1)) == set("| -:")
        assert [re.sub(r"[|*]|\\(?=\\)", "", line).split() for line in markdown] == grid


@pytest.mark.parametrize("row", ROWS)
def test_each_cell_of_the_svg_has_its_elements_lane(wavemma: Program, row: tuple[str, ...]) -> None:
    for operand in "abd":
        one = (*row, "--operand", operand)
        slots = {tuple(slot[:5]) for slot in wavemma.json(*one)["slots"]}
        svg = ElementTree.fromstring(wavemma(*one, "--format", "svg").stdout)
        assert {element.tag.split("}")[1] for element in svg.iter()} == {"svg", "title", "g", "rect", "text"}
        cells = svg.findall(".//{*}g[{*}title]")
        for title, _, label in cells:
            found = re.match(r"\w\[(\d+)\]\[(\d+)\](?: of block (\d+))?: lane (\d+), v(\d+)", title.text or "")
            assert found
            assert found[4] == label.text
            assert tuple(int(found[group] or 0) for group in (3, 1, 2, 4, 5)) in slots
        rows = [
            line.split("|") for line in wavemma(*one, "--width", 0).stdout.splitlines() if re.search(r"\d \|", line)
        ]
        assert Counter(cell[2].text for cell in cells) == Counter(lane for _, lanes in rows for lane in lanes.split())


def on_terminal(wavemma: Program, columns: int, *arguments: str, **environment: str) -> str:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    with subprocess.Popen([wavemma.path, *arguments], stdout=theirs, env=environment):
        os.close(theirs)
        output = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal with EIO.
            while chunk := os.read(ours, 4096):
                output += chunk
    os.close(ours)
    return output.decode().replace("\r\n", "\n")


def test_a_terminal_gets_colour_and_its_width(wavemma: Program) -> None:
    arguments = (*BLOCKS, "--operand", "d")
    plain = wavemma(*arguments, "--width", 60).stdout
    coloured = on_terminal(wavemma, 60, *arguments)
    assert ESCAPE.sub("", coloured).endswith(plain[plain.index("\nD:") :])
    assert len(set(ESCAPE.findall(coloured))) == 1 + 4 * 2  # The reset, and two shades for each 16 lanes.
    assert coloured == wavemma(*arguments, "--width", 60, "--color", "always").stdout
    assert on_terminal(wavemma, 60, *arguments, NO_COLOR="1") == plain
    assert on_terminal(wavemma, 200, *arguments, "--color", "never", COLUMNS="60") == plain


def test_where_an_element_is(wavemma: Program) -> None:
    # 70 is item 6 of the third group of 32, and item 5 of 6 bits starts at bit 30.
    assert wavemma(*SCALED, "--a-format", "fp6", "--element", "A[3][70]", "--element", "a(0, 5)").stdout.endswith(
        "  A[3][70] is in lane 35, v1 bits 9:4\n  A[0][5] is in lane 0, v0 bits 31:30 and v1 bits 3:0\n"
    )
    assert [found["lane"] for found in wavemma.json(*RDNA3, "--operand", "b", "--element", "7,2")] == [2, 18]
    assert [found["register"] for found in wavemma.json(*BLOCKS, "--element", "D[9][1]")] == [5, 21]
    for spelling in ("D[1][9][1]", "D[9][1].B1", "D[9][1] of block 1"):
        assert [found["register"] for found in wavemma.json(*BLOCKS, "--element", spelling)] == [21]


@pytest.mark.parametrize(
    ("column", "stored"), [("70", [34, 35]), ("9", [9, 4, 5]), ("s=9", [9]), ("k=8", [4]), ("k = 11", [5])]
)
def test_a_sparse_column_is_a_stored_value_or_a_k(wavemma: Program, column: str, stored: list[int]) -> None:
    assert [found["col"] for found in wavemma.json(*SPARSE, "--element", f"A[3][{column}]")] == stored


def test_what_a_register_holds(wavemma: Program) -> None:
    found = wavemma.json(*RDNA3, "--lane", 19, "--register", "v5")
    assert [f"{x['operand']} {x['row']} {x['col']}" for x in found] == [
        *("a 3 10", "a 3 11", "b 10 3", "b 11 3", "c 11 3", "d 11 3")
    ]
    straddling = wavemma.json(*SCALED, "--a-format", "fp6", "--operand", "a", "--lane", 0, "--register", 1)
    assert [x["col"] for x in straddling] == list(range(5, 11))
    assert len(wavemma.json(*RDNA3, "--operand", "d", "--register", 0)) == 32
    assert "A has nothing there: it ends at v1" in wavemma(*BLOCKS, "--lane", 0, "--register", 5).stdout


def test_a_target_without_the_name_is_compared_by_its_nearest_instruction(wavemma: Program) -> None:
    arguments = ("layout", "-t", "gfx942", "v_mfma_f32_16x16x16_f16", "--compare", "gfx1201", "--operand", "d")
    assert "v_wmma_f32_16x16x16_f16" in wavemma(*arguments, status=1).stdout


def test_two_targets_are_compared(wavemma: Program) -> None:
    both = (*RDNA3, "--compare", "rdna4", "--operand", "d")
    difference = wavemma.json(*both, status=1)
    # Only rows 0 and 15 stay in place.
    assert (difference["moved"], difference["example"]) == (14 * 16, [0, 1, 0])
    assert [difference[side]["example_slots"] for side in ("first", "second")] == [[[16, 0, 0]], [[0, 1, 0]]]
    text = wavemma(*both, "--width", 60, status=1).stdout
    assert "lane = n + 16 * (m % 2)" in text
    assert "lane = n + 16 * (m / 8)" in text
    assert text.count("Each cell") == 2
    assert "on gfx1201" in wavemma(*both, "--format", "svg", status=1).stdout
    assert [x["lane"] for x in wavemma.json(*both, "--element", "D[1][0]")] == [16, 0]
    assert "A is the same." in wavemma(*RDNA3, "--compare", "gfx1151").stdout
    sparse = wavemma(*BLOCKS, "--compare-instruction", "v_smfmac_f32_32x32x16_f16", status=1).stdout
    assert "INDEX differs: only one" in sparse


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--element", "A[16][0]"], "rows 0-15 and columns 0-15"),
        (["--element", "A[0][-1]"], "outside"),
        (["--element", "A[1][0][0]"], "one block"),
        (["--element", "A[3]"], "cannot read"),
        (["--element", "A[3][4294967296]"], "cannot read"),
        (["--element", "3,4"], "names no operand"),
        (["--element", "A[3][n=4]"], "count k"),
        (["--element", "A[3][4]", "--operand", "b"], "not an element of"),
        (["--element", "A[3][4]", "--lane", "1"], "--element cannot be used with --lane"),
        (["--lane", "32"], "lanes 0-31"),
        (["--register", "v8"], "the last is v7"),
        (["--register", "s1"], "such as v5"),
        (["--lane", "1", "--format", "svg"], "--lane cannot be used"),
        (["--format", "csv", "--width", "80"], "--width cannot be used"),
        (["--compare", "gfx942", "--compare-wave", "32"], "--compare-instruction"),
        (["--export", "c", "--format", "csv"], "--export cannot be used"),
        (["--export", "c", "--compare", "gfx1201"], "--compare cannot be used"),
    ],
)
def test_bad_questions_are_explained(wavemma: Program, options: list[str], message: str) -> None:
    assert message in wavemma.error(*RDNA3, *options)
