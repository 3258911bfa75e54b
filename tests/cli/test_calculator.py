"""`calculator`, against outputs of AMD's script, layout tables, tabulate and LLVM's assembler."""

import csv
import gzip
import json
import re
import shlex
import shutil
import subprocess
from math import floor
from pathlib import Path

import pytest
from conftest import Program
from tabulate import tabulate

TARGETS = ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"]
BLOCKS = "-a cdna2 -i v_mfma_f32_4x4x4f16"
SMFMAC = "-a cdna3 -i v_smfmac_f32_16x16x32_f16"
SWMMAC = "-a rdna4 -i v_swmmac_f32_16x16x32_f16"
WMMA = "-a rdna3 -i v_wmma_f16_16x16x16_f16"
F64 = "-a cdna3 -i v_mfma_f64_16x16x4_f64"
SCALED = "-a gfx950 -i v_mfma_scale_f32_16x16x128_f8f6f4"
SCALE16 = "-a gfx1250 -i v_wmma_scale16_f32_16x16x128_f8f6f4"


def answer(wavemma: Program, words: str) -> list[str]:
    """The lines after the architecture and the instruction."""
    return wavemma("calculator", *shlex.split(words)).stdout.splitlines()[2:]


def mnemonics(wavemma: Program, target: str) -> list[str]:
    return wavemma("calculator", "-a", target, "-L").stdout.split(":")[1].split()


def facts(wavemma: Program, words: str) -> dict[str, str]:
    return dict(line.strip().split(": ", 1) for line in answer(wavemma, f"{words} -d") if ": " in line)


def cells(wavemma: Program, words: str) -> dict[tuple[int, int, int], list[str]]:
    """The positions of each block, row and column."""
    found, block = {}, 0
    for first, *rest in csv.reader(answer(wavemma, f"{words} -R --csv")):
        if first.startswith("Block"):
            block = int(first.split()[1])
        elif first.isdigit():
            found |= {(block, int(first), col): cell.split() for col, cell in enumerate(rest)}
    return found


def slot(position: str) -> tuple[int, int, int]:
    """The lane, the first register and the lowest bit."""
    match = re.fullmatch(r"v(?:\[\d+:)?(\d+)\]?\{(\d+)\}(?:\.\[\d+:(\d+)\])?", position)
    assert match, position
    return int(match[2]), int(match[1]), int(match[3] or 0)


def test_the_answers_are_those_of_amds_script(wavemma: Program, reference_data: Path) -> None:
    samples = [json.loads(line) for line in (reference_data / "calculator.jsonl").read_text().splitlines()]
    assert samples
    for sample in samples:
        assert wavemma("calculator", *sample["args"]).stdout == sample["stdout"], sample["args"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        # From the README of AMD's calculator.
        (f"{BLOCKS} -g -A -I 1 -K 2 -b 4", ["A[1][2].B4 = v1{17}.[15:0]"]),
        (f"{BLOCKS} -m -A -r 1 -l 17", ["v1{17}.[15:0] = A[1][2].B4", "v1{17}.[31:16] = A[1][3].B4"]),
        (f"{SMFMAC} -g -k -I 2 -K 31", ["K[2][31] = v0{50}.[7:4]"]),
        (f"{SMFMAC} -g -k -I 2 -K 31 --cbsz 0 --abid 3", ["K[2][31] = v0{50}.[31:28]"]),
        (f"{SWMMAC} -g -k -I 2 -K 31 --opsel 1", ["K[2][31] = v0{18}.[31:28]"]),
        (f"{WMMA} -g -D -I 3 -J 2 --opsel 4", ["D[3][2] = v1{18}.[31:16]"]),
        (f"{F64} -m -B -l 18 --blgp 6", ["v[1:0]{18} = -B[1][2]"]),
        # From the rules of the ISA guides.
        (f"{SMFMAC} -g -k -I 2 -K 31 --cbsz 1 --abid 3", ["K[2][31] = v0{50}.[7:4]"]),
        (f"{F64} -m -D -r 3 -l 18", ["v[3:2]{18} = D[5][2]"]),
        (f"{WMMA} -m -A -r 1 --neg_hi 1", ["v1{0}.[15:0] = A[0][2]", "v1{0}.[31:16] = -A[0][3]"]),
        (f"{WMMA} -m -C --neg 4 --neg_hi 4", ["v0{0}.[15:0] = -|C[0][0]|"]),
        (f"{BLOCKS} -m -B -l 3 --blgp 2", ["Lane 3 of v0 is not used by v_mfma_f32_4x4x4f16 blgp:2."]),
        (f"{SCALED} -g --scale-a -I 3 -K 2 --opsel 1", ["SA[3][2] = v0{35}.[15:8]"]),
        (f"{SCALED} -g -A -K 5 --cbsz 2", ["A[0][5] = v[1:0]{0}.[35:30]"]),
        (f"{SCALE16} -g -B -K 101 -J 2 --b-format fp6", ["B[101][2] = v[7:6]{18}.[35:30]"]),
        (f"{SCALE16} -g --scale-b -K 6 -J 2 --modifiers matrix_b_scale:1", ["SB[6][2] = v1{18}.[23:16]"]),
    ],
)
def test_single_elements(wavemma: Program, words: str, expected: list[str]) -> None:
    assert answer(wavemma, words) == expected


def test_the_sum_behind_an_output(wavemma: Program) -> None:
    halves = [f"v{k // 2}{{LANE}}.[{16 * (k % 2) + 15}:{16 * (k % 2)}]" for k in range(4)]
    products = " + ".join(f"Src0_{half.replace('LANE', '7')}*Src1_{half.replace('LANE', '6')}" for half in halves)
    assert answer(wavemma, f"{BLOCKS} -g -D -o -I 3 -J 2 -b 1") == [
        f"D[3][2].B1 = Vdst_v3{{6}} = {products} + Src2_v3{{6}}"
    ]

    for modifiers, a_block, b_block in [("", 8, 8), ("--cbsz 4 --abid 13 --blgp 1", 13, 0)]:
        products = " + ".join(f"A[2][{k}].B{a_block}*B[{k}][1].B{b_block}" for k in range(4))
        expected = f"v2{{33}} = D[2][1].B8 = {products} + C[2][1].B8"
        assert answer(wavemma, f"{BLOCKS} -m -D -o -r 2 -l 33 {modifiers}") == [expected]

    blocks = [" + ".join(f"A[0][{k}]*B[{k}][0]" for k in range(32 * part, 32 * part + 32)) for part in range(4)]
    scaled = " + ".join(f"SA[0][{part}]*SB[{part}][0]*({block})" for part, block in enumerate(blocks))
    assert answer(wavemma, f"{SCALED} -m -D -o") == [f"v0{{0}} = D[0][0] = {scaled} + C[0][0]"]
    assert answer(wavemma, f"{SMFMAC} -m -D -o")[0].endswith("A[0][31]*B[31][0] + D[0][0]")


def test_a_sparse_b_is_negated_by_the_value_that_selects_it(wavemma: Program) -> None:
    first_group = answer(wavemma, f"{SWMMAC} -M -B --csv --neg 2")[1].split(",")[1:5]
    assert first_group == ["-B[0][0]", "+/-B[1][0]", "+/-B[2][0]", "B[3][0]"]


def test_a_lane_lists_all_of_its_indices(wavemma: Program) -> None:
    listed = [line.split(" = ")[1] for line in answer(wavemma, f"{SWMMAC} -m -k -l 18")]
    assert listed == [f"K[2][{k}]" for k in [*range(8, 16), *range(24, 32)]]


def test_blocks_that_share_a_share_a_table(wavemma: Program) -> None:
    lines = answer(wavemma, "-a cdna2 -i v_mfma_f32_16x16x2bf16 -R -A -c --cbsz 2 --abid 2")
    assert lines[:3] == ["Blocks 0, 1, 2, 3", "A[M][K],0,1", "0,v0{32}.[15:0],v0{32}.[31:16]"]
    assert len(lines) == 18
    assert "disagree" in wavemma("calculator", *BLOCKS.split(), "-R", "-A", "--cbsz", 1).stderr


@pytest.mark.parametrize(
    "query", [f"{WMMA} -R -A", f"{SMFMAC} -M -k", f"{BLOCKS} -M -B --blgp 2", f"{WMMA} -M -C --neg_hi 4"]
)
@pytest.mark.parametrize("turn", ["", "--transpose"])
def test_tables_are_drawn_as_tabulate_draws_them(wavemma: Program, query: str, turn: str) -> None:
    rows = list(csv.reader(answer(wavemma, f"{query} --csv")))
    if turn:
        rows = [list(column) for column in zip(*rows, strict=True)]
        rows[0][0] = rows[0][0].replace("[M][K]", "[K][M]")
    for option, style, separator in [
        ("", "grid", "\n"),
        ("--markdown", "github", "<br />"),
        ("--asciidoc", "asciidoc", " "),
    ]:
        head, *body = [
            [cell.replace(" ", separator).replace("|", "\\|" if option else "|") for cell in row] for row in rows
        ]
        assert answer(wavemma, f"{query} {option} {turn}") == tabulate(body, head, style).splitlines()


@pytest.mark.parametrize("target", ["gfx950", "gfx1250"])
def test_the_newest_targets_follow_their_layout_tables(wavemma: Program, reference_data: Path, target: str) -> None:
    options = {"index": "-k", "scale_a": "--scale-a", "scale_b": "--scale-b"}
    with gzip.open(reference_data / "layouts" / f"{target}.jsonl.gz") as file:
        tables = [json.loads(line) for line in file]
    for table in tables[::11]:
        operand, sparse = table["operand"], re.search("smfmac|swmmac", table["instruction"])
        if sparse and operand == "c":
            continue
        matrix = options.get(operand, f"-{operand.upper()}")
        got = cells(
            wavemma, f"-a {target} -i {table['instruction']} {matrix} --modifiers '{table.get('modifiers', '')}'"
        )
        pairs = sparse and operand in ("a", "index")
        for block, row, col, *place in table["slots"]:
            if not (pairs and col % 2):
                assert slot(got[block, row, 2 * col if pairs else col][0]) == tuple(place), table["instruction"]


@pytest.mark.skipif(not shutil.which("llvm-mc-22"), reason="no llvm-mc-22")
@pytest.mark.parametrize("target", TARGETS)
def test_opcodes_are_those_that_llvm_assembles(wavemma: Program, target: str) -> None:
    names = mnemonics(wavemma, target)
    source = "\n".join(wavemma.json("info", "-t", target, name)["assembly"] for name in names)
    command = ["llvm-mc-22", "--triple=amdgcn", f"--mcpu={target}", "--show-encoding"]
    listing = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    mask = 0xFF if target == "gfx1250" else 0x7F
    for name, encoding in zip(names, re.findall(r"encoding: \[(.*)\]", listing), strict=True):
        opcodes = [hex(int(byte, 16) & mask) for byte in encoding.split(",")[2::8]]
        told = facts(wavemma, f"-a {target} -i {name}")
        assert [told[label] for label in ("Scale prefix VOP3P Opcode", "VOP3P Opcode") if label in told] == opcodes, (
            name
        )


def values_of(formula: str, **variables: int) -> list[int]:
    expression, _, last = formula.partition(", for n = 0 to ")
    return [eval(expression, {"floor": floor, "n": n, **variables}) for n in range(int(last or 0) + 1)]


@pytest.mark.parametrize(
    "words",
    [
        *(BLOCKS, SMFMAC, F64, WMMA, f"{SCALED} --cbsz 2 --blgp 4", SCALE16),
        "-a cdna3 -i v_mfma_i32_32x32x16_i8",
        "-a rdna4 -i v_swmmac_i32_16x16x32_iu4 -w 64",
        "-a gfx1250 -i v_swmmac_f16_16x16x128_fp8_fp8",
        "-a gfx1250 -i v_wmma_bf16f32_16x16x32_bf16",
    ],
)
def test_the_formulas_give_the_tables(wavemma: Program, words: str) -> None:
    other_wave = "Wave32" if "-w 64" in words else "Wave64"
    text = re.sub(rf"    {other_wave}.*\n(        .*\n)*", "", "\n".join(answer(wavemma, f"{words} -d")) + "\n")
    told = dict(re.findall(r"^ +(.*?): (.*)", text.replace(".block", ""), re.MULTILINE))
    options = {"C or D": "-D", "compression": "-k", "SA": "--scale-a", "SB": "--scale-b"}
    matrices = re.findall(r"^ +(.*)\[(.)\]\[(.)\]\S* GPR", text, re.MULTILINE)
    assert len(matrices) >= 3
    for name, row_name, col_name in matrices:
        element = f"{name}[{row_name}][{col_name}]"
        register, _, bits = told[f"{element} GPR"].partition(".[")
        for (block, row, col), positions in list(cells(wavemma, f"{words} {options.get(name, '-' + name)}").items())[
            ::7
        ]:
            indices = {"block": block, row_name: row, col_name: col}
            reg, bit = (values_of(part.split(":")[-1].rstrip("]") or "0", **indices)[0] for part in (register, bits))
            lanes = values_of(told[f"{element} Lane"], **indices)
            assert [(lane, reg, bit) for lane in lanes] == list(map(slot, positions)), element
            place = {"lane": lanes[-1], "GPR_num": reg, "GPR_bits": bit}
            assert values_of(told.get(f"{name} is only where", "True"), **place) == [True]
            for index, value in indices.items():
                assert value in values_of(told.get(f"{name} {index}", "0"), **place), f"{name} {index}"


def test_details(wavemma: Program) -> None:
    # The figures in the README of AMD's calculator.
    expected = {
        "VOP3P Opcode": "0x42",
        "VOP3P-MAI Opcode": "0x2",
        "blocks": "16",
        "FLOPs": "512",
        "FLOPs/CU/cycle": "256",
        "VALU co-execution cycles possible": "4",
        "GPRs required for C": "4",
        "GPR alignment requirement": "8 bytes",
        "Src0": "FP32 (IEEE binary32 floating point)",
        "C and D matrix can use ArchVGPRs": "True",
        "CBSZ and ABID bits supported": "True",
    }
    assert expected.items() <= facts(wavemma, "-a cdna2 -i v_mfma_f32_4x4x1f32").items()
    assert facts(wavemma, F64)["Can co-execute with VALU"] == "False"
    assert facts(wavemma, SMFMAC)["VALU co-execution cycles possible"] == "8"
    assert facts(wavemma, WMMA)["FLOPs/WGP/cycle"] == "1024"
    assert facts(wavemma, SCALE16)["Execution cycles"] == "unknown"
    assert facts(wavemma, f"{SCALED} --cbsz 4")["GPRs required for A"] == "4"


def test_architectures_and_their_instructions(wavemma: Program) -> None:
    names = {
        ("CDNA1", 20): "cdna Arcturus MI100",
        ("CDNA2", 27): "aldebaran mi200 mi210 MI250X",
        ("CDNA3", 46): "gfx940 GFX941 aqua_vanjaram mi300 mi300a mi325x",
        ("CDNA4", 68): "gfx950",
        ("CDNA5", 43): "gfx1250",
        ("RDNA3", 6): "gfx1103 gfx1153",
        ("RDNA4", 22): "gfx1200",
    }
    for (architecture, count), aliases in names.items():
        for alias in aliases.split():
            first, *rest = wavemma("calculator", "-a", alias, "-L").stdout.splitlines()
            assert (first, len(rest)) == (f"Available instructions in the {architecture} architecture:", count)


@pytest.mark.parametrize(
    "words",
    [
        "--architecture CDNA2 --instruction V_MFMA_F32_4X4X4F16 --get-register --A-matrix --I-coordinate 1 --block 4",
        "--arch=cdna2 --inst=v_mfma_f32_4x4x4f16 --get_register --A_matrix --I_coord=1 --blo 4",
        "-acdna2 -i=v_mfma_f32_4x4x4f16 -gAI1 -b4",
        f"-a rdna3 {BLOCKS} -g -g -A -I 3 -I 1 -b 4 -w 0 --cbsz 0 --opsel 0 --neg 0 --neg_hi 0",
    ],
)
def test_words_are_read_as_argparse_reads_them(wavemma: Program, words: str) -> None:
    assert answer(wavemma, words) == ["A[1][0].B4 = v0{17}.[15:0]"]


def test_an_option_that_the_query_does_not_read_gets_a_note(wavemma: Program) -> None:
    assert "--csv has no effect on --get-register" in wavemma("calculator", *BLOCKS.split(), "-gAc").stderr
    assert wavemma("calculator", *BLOCKS.split(), "-RAc").stderr == ""
    assert wavemma("calculator", "-v").stdout.startswith(wavemma("--version").stdout.strip())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-L", "needs --architecture"),
        ("-a cdna2 -d", "needs --instruction"),
        (BLOCKS, "needs one of the queries"),
        (f"{BLOCKS} -g", "needs one of the matrices"),
        (f"{BLOCKS} -gm -A", "--matrix-entry cannot be used with --get-register"),
        (f"{BLOCKS} -gAB", "--B-matrix cannot be used with --A-matrix"),
        (f"{BLOCKS} -RAc --markdown", "--markdown cannot be used with --csv"),
        (f"{BLOCKS} --matrix -A", "could be --matrix-entry or --matrix-layout"),
        (f"{BLOCKS} -gA --lain 3", "the nearest is --lane"),
        (f"{BLOCKS} -gAx", "no option -x"),
        (f"{BLOCKS} -gA 3", "unexpected argument '3'"),
        (f"{BLOCKS} -g -I -A", "--I-coordinate needs a value"),
        (f"{BLOCKS} -RA --csv=1", "--csv takes no value"),
        (f"{BLOCKS} -gA -I one", "whole number"),
        (f"{BLOCKS} -gA -I -1", "-I takes 0 to 3"),
        (f"{BLOCKS} -gA -b 16", "--block takes 0 to 15"),
        (f"{BLOCKS} -mA -r 2", "--register takes 0 to 1"),
        (f"{WMMA} -mA -l 32", "--lane takes 0 to 31"),
        (f"{BLOCKS} -gA -w 32", "waves of 64"),
        (f"{BLOCKS} -gAo", "needs -D"),
        (f"{BLOCKS} -gk", "not a sparse instruction"),
        (f"{BLOCKS} -g --scale-a", "not a scaled instruction"),
        (f"{SMFMAC} -gC", "no C matrix"),
        (f"{BLOCKS} -gB --cbsz 1", "it is for -A or -D -o"),
        (f"{BLOCKS} -gA --cbsz 5", "--cbsz takes 0 to 4"),
        (f"{BLOCKS} -gA --cbsz 1 --abid 2", "below 2^cbsz"),
        (f"{BLOCKS} -gA --cbsz 1 --modifiers cbsz:2", "contradicts"),
        (f"{BLOCKS} -gA --neg 1", "does not support --neg"),
        (f"{F64} -gA --cbsz 1", "does not support --cbsz"),
        (f"{SMFMAC} -gk --abid 4", "--abid takes 0 to 3"),
        (f"{SWMMAC} -gk --opsel 2", "--opsel takes 0 to 1"),
        (f"{WMMA} -gD --opsel 1", "--opsel takes 0 or 4"),
        ("-a rdna3 -i v_wmma_i32_16x16x16_iu8 -gA --neg 4", "--neg takes 0 to 3"),
        (f"{SCALED} -g --scale-a -K 70", "counts blocks of 32"),
        ("-a cdna3 -i VMFMA_F32_16x16x32_F16 -gA", "recipe"),
    ],
)
def test_a_bad_query_is_explained(wavemma: Program, words: str, message: str) -> None:
    assert message in wavemma.error("calculator", *words.split())
