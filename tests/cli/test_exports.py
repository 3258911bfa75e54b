"""`layout --export` and `--check`. Exports are expanded here by each notation's own definition."""

import itertools
import json
import math
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pytest
from conftest import Program, program_in, sample_of

MFMA = ("-t", "gfx942", "v_mfma_f32_16x16x16_f16")
RDNA3 = ("-t", "gfx1100", "v_wmma_f32_16x16x16_f16")
RDNA4 = ("-t", "gfx1201", "v_wmma_f32_16x16x16_f16")
SPARSE = ("-t", "gfx942", "v_smfmac_f32_16x16x32_f16")
SCALED = ("-t", "gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4")

MODIFIED = [
    *((("-t", "gfx908", "v_mfma_f32_16x16x4f16"), f"cbsz:{n % 3} abid:{n % 3} blgp:{n}") for n in (0, 3, 6)),
    *((("-t", "gfx908", "v_mfma_f32_16x16x4f16"), f"cbsz:{n % 2 + 1} abid:1 blgp:{n}") for n in (1, 2, 4, 5, 7)),
    (("-t", "gfx942", "v_mfma_f32_16x16x4_f32"), "blgp:3"),
    (("-t", "gfx942", "v_mfma_f32_16x16x4_f32"), "blgp:5"),
    (SPARSE, "abid:3"),
    (SCALED, "op_sel:[1,0,0] op_sel_hi:[1,1,0] cbsz:2 blgp:4"),
    (("-t", "gfx1100", "v_wmma_f16_16x16x16_f16"), "op_sel:[0,0,1]"),
    (("-t", "gfx1201", "v_swmmac_f32_16x16x32_f16"), "index_key:1"),
    (("-t", "gfx1250", "v_swmmac_f32_16x16x64_f16"), "index_key:1"),
    (
        ("-t", "gfx1250", "v_wmma_scale_f32_16x16x128_f8f6f4"),
        "matrix_a_fmt:MATRIX_FMT_FP6 matrix_b_fmt:MATRIX_FMT_FP4 matrix_a_scale:MATRIX_SCALE_ROW1",
    ),
]

Held = set[tuple[int, ...]]
"""(lane, item, block, row, col) for every element in every place."""


@dataclass(frozen=True)
class Sample:
    """One operand of one row."""

    arguments: tuple[str, ...]
    table: dict[str, Any]
    exports: dict[str, dict[str, Any]]

    @property
    def held(self) -> Held:
        width = self.table["width"]
        return {(lane, (32 * reg + bit) // width, *element) for *element, lane, reg, bit in self.table["slots"]}

    @property
    def size(self) -> list[int]:
        return [max(column) + 1 for column in list(zip(*self.table["slots"], strict=True))[:3]]


def without_comments(text: str) -> str:
    return re.sub(r"(?m)^(//|# ).*\n", "", text)


@pytest.fixture(scope="module")
def samples(tmp_path_factory: pytest.TempPathFactory) -> list[Sample]:
    """Of every row of the catalogue. Those that repeat another in their slots and in all exports are left out."""
    wavemma = program_in(tmp_path_factory.mktemp("exports"))
    rows = [("-t", row["target"], row["instruction"], "--wave", str(row["wave"])) for row in wavemma.json("list")]
    distinct = {}
    for arguments in sample_of(rows) + [(*row, "--modifiers", modifiers) for row, modifiers in MODIFIED]:
        tables, lines = (
            wavemma("layout", *arguments, *options, "--format", "json").stdout.splitlines()
            for options in ([], [f"--export={form}" for form in FORMS])
        )
        for number, table in enumerate(tables):
            exports = dict(zip(FORMS, map(json.loads, lines[number :: len(tables)]), strict=True))
            key = table.partition('"slots"')[2], *(without_comments(export["text"]) for export in exports.values())
            if key not in distinct:
                distinct[key] = Sample((*arguments, "--operand", exports["c"]["operand"]), json.loads(table), exports)
    assert len(rows) > 272
    return list(distinct.values())


Expanded = Iterator[tuple[int, int, list[int]]]
"""A lane, the number of one of its values, and that value's coordinates."""


def expand_bases(register: list[list[int]], lane: list[list[int]]) -> Expanded:
    points = np.zeros((1, len(lane[0])), int)
    for basis in register + lane:
        points = np.concatenate([points, points ^ basis])
    return ((*divmod(number, 2 ** len(register)), point) for number, point in enumerate(points.tolist()))


def expand_triton(code: str, sample: Sample) -> Expanded:
    found = re.fullmatch(r"#\w+ = #ttg\.linear<\{register = (.*), lane = (.*), warp = \[\], block = \[\]\}>\n", code)
    assert found
    return expand_bases(*map(json.loads, found.groups()))


def run_python(code: str, sample: Sample, **modules: SimpleNamespace) -> Any:
    names: dict[str, Any] = dict(modules)
    exec(code, names)
    return names[f"{sample.table['operand']}_layout"]


def expand_gluon(code: str, sample: Sample) -> Expanded:
    layout = run_python(code, sample, gl=SimpleNamespace(DistributedLinearLayout=dict))
    assert [1, *layout["shape"]][-3:] == sample.size
    return expand_bases(layout["reg_bases"], layout["lane_bases"])


def expand_strides(shape: Any, stride: Any, sample: Sample) -> Expanded:
    def offsets(mode: int) -> list[int]:
        digits = zip(np.ravel(shape[mode]).tolist(), np.ravel(stride[mode]).tolist(), strict=True)
        return [sum(terms) for terms in itertools.product(*[[n * d for n in range(s)] for s, d in digits][::-1])]

    _, rows, cols = sample.size
    is_b = sample.table["operand"].endswith("b")
    for (lane, first), (value, second) in itertools.product(enumerate(offsets(0)), enumerate(offsets(1))):
        block, rest = divmod(first + second, rows * cols)
        yield lane, value, [block, *(divmod(rest, cols) if is_b else divmod(rest, rows)[::-1])]


def expand_cute(code: str, sample: Sample) -> Expanded:
    _, shape, stride = code.replace("(", "[").replace(")", "]").split(":")
    return expand_strides(json.loads(shape), json.loads(stride), sample)


def expand_flydsl(code: str, sample: Sample) -> Expanded:
    shape, stride = run_python(code, sample, fx=SimpleNamespace(make_layout=lambda *arguments: arguments))
    return expand_strides(shape, stride, sample)


def expand_iree(code: str, sample: Sample) -> Expanded:
    fields = {name: json.loads(f"[{numbers}]") for name, numbers in re.findall(r"/\*(\w+)=\*/\{(.*?)\}", code)}
    assert list(fields) == ["outer", "thread", "tstrides", "element"]
    lanes = sample.table["wave"]
    sharing = lanes // math.prod(fields["thread"]) if sample.table["instruction"].startswith("VDMFMA") else 1
    for lane in range(lanes):
        indices = [
            [
                (o * thread + (lane // stride % thread if stride else 0)) * element + e
                for o, e in np.ndindex(outer, element)
            ]
            for outer, thread, stride, element in zip(*fields.values(), strict=True)
        ]
        values = list(itertools.product(*indices))
        share = len(values) // sharing
        yield from ((lane, number, list(at)) for number, at in enumerate(values[lane % sharing * share :][:share]))


EXPANDERS: dict[str, Callable[[str, Sample], Expanded]] = {
    "triton": expand_triton,
    "gluon": expand_gluon,
    "cute": expand_cute,
    "flydsl": expand_flydsl,
    "iree": expand_iree,
}
FORMS = ["c", *EXPANDERS]


def c_test_of(number: int, sample: Sample) -> str:
    """A function that prints what the export's two functions give for all their inputs."""
    name, export = f"f{number}", sample.exports["c"]
    code = (
        re.sub(r"int \w+_(position|element)\(", rf"int {name}_\1(", export["text"]) + f"static void {name}(void) {{\n"
    )
    for direction in ("position", "element"):
        inputs, outputs = export[direction]["inputs"], export[direction]["outputs"]
        row, col = [index for index in export["element"]["outputs"] if index != "block"]
        shown = ["lane", "item", "block" if "block" in {*inputs, *outputs} else "0", row, col]
        shown += ["reg", "bit"] if direction == "position" else []
        code += "".join(f"for (int {x} = 0; {x} < {count}; ++{x}) " for x, count in inputs.items())
        code += f"{{ int {', '.join(outputs)}; if ({name}_{direction}({', '.join(inputs)}, &{', &'.join(outputs)})) "
        code += f'printf("{"%d " * len(shown)}", {", ".join(shown)}); }}\nputs("");\n'
    return code + "}\n"


def check_compiled_c(samples: list[Sample], folder: Path) -> None:
    calls = "".join(f"f{number}();" for number in range(len(samples)))
    functions = "".join(itertools.starmap(c_test_of, enumerate(samples)))
    (folder / "all.c").write_text(f"#include <stdio.h>\n{functions}int main(void) {{{calls}}}\n")
    subprocess.run(["cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "all.c", "-o", "all"], cwd=folder, check=True)
    lines = subprocess.run([folder / "all"], capture_output=True, text=True, check=True).stdout.splitlines()
    for sample, forth, back in zip(samples, lines[::2], lines[1::2], strict=True):
        positions, elements = np.array(forth.split(), int).reshape(-1, 7), np.array(back.split(), int).reshape(-1, 5)
        assert positions[:, [2, 3, 4, 0, 5, 6]].tolist() == sample.table["slots"], sample.arguments
        assert set(map(tuple, positions[:, :5].tolist())) == sample.held, sample.arguments
        assert sorted(map(tuple, elements.tolist())) == sorted(sample.held), sample.arguments


def check_expanded(sample: Sample, form: str) -> None:
    export, held = sample.exports[form], sample.held
    if export["obstacle"]:
        assert without_comments(export["text"]) == ""
        row = "{target} {wave} {instruction} {operand}".format(**sample.table)
        out_of_order = form == "iree" and re.search("gfx1201 64|gfx1250.*index|CORRECTED a", row)
        assert out_of_order or re.search("cbsz|blgp|index_key", sample.table["modifiers"]), (form, sample.arguments)
        return
    lanes, items = (sorted({place[part] for place in held}) for part in (0, 1))
    assert (export["lanes"], export["items"]) == (lanes, items)
    expanded = list(EXPANDERS[form](without_comments(export["text"]), sample))
    assert len(expanded) == sample.table["wave"] * len(items)
    in_use = {(lane, items[value], *[0, *at][-3:]) for lane, value, at in expanded if lane in lanes}
    assert in_use == held, (form, sample.arguments)


@pytest.mark.skipif(shutil.which("cc") is None, reason="no C compiler")
def test_every_export_is_the_layout_and_is_read_back_as_it(wavemma: Program, samples: list[Sample]) -> None:
    check_compiled_c(samples, wavemma.folder)
    for sample in samples:
        for form in EXPANDERS:
            check_expanded(sample, form)
        others = [sample.exports[form]["text"] for form in EXPANDERS if not sample.exports[form]["obstacle"]]
        for text, count in ((sample.exports["c"]["text"], 2), ("".join(others), len(others))):
            if count:
                verdicts = wavemma("layout", *sample.arguments, "--check", "-", stdin=text).stdout
                assert verdicts.count("is the hardware's layout") == count, (sample.arguments, verdicts)


def checks(wavemma: Program, row: tuple[str, ...], text: str, operand: str = "", status: int = 0) -> list[Any]:
    options = ("--operand", operand) if operand else ()
    result = wavemma("layout", *row, *options, "--check", "-", "--format", "json", stdin=text, status=status)
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("format", ["text", "json"])
def test_a_whole_export_names_its_operands(wavemma: Program, form: str, format: str) -> None:
    for row, operands in ((SPARSE, ["index"]), ((*SCALED, "--a-format", "fp6"), ["scale_a", "scale_b"])):
        text = wavemma("layout", *row, "--export", form, "--format", format).stdout
        found = checks(wavemma, row, text.replace("\n", "\r\n"))
        assert [check["operand"] for check in found] == np.repeat([*"abcd", *operands], 1 + (form == "c")).tolist()
        assert {check["verdict"] for check in found} == {"hardware"}
        assert {check["operand"] for check in checks(wavemma, row, text, "b")} == {"b"}


@pytest.mark.parametrize("form", FORMS)
def test_json_may_be_sorted_and_indented(wavemma: Program, form: str) -> None:
    lines = wavemma("layout", *SPARSE, "--export", form, "--format", "json").stdout.splitlines()
    text = "".join(json.dumps(json.loads(line), sort_keys=True, indent=2) for line in lines)
    assert {check["operand"] for check in checks(wavemma, SPARSE, text)} == {*"abcd", "index"}


def test_other_attributes_of_a_file_are_passed_over(wavemma: Program) -> None:
    triton = (
        "#shared = #ttg.shared_linear<{offset = [[0, 1], [1, 0]], block = []}, alignment = 16>\n"
        f"\x1b[1m#linear\x1b[0m = #ttg.linear<{{register = [[0, 1], [0, 2]], lane = {LANES_A}, block = []}}>\n"
    )
    iree = (
        "%1 = vector.extract_strided_slice %0 {sizes = [1, 4], strides = [1, 1]} : vector<2x4xf16>\n"
        "#x = #iree_vector_ext.nested_layout<outer_tile = [1, 1], thread_tile = [16, 4], element_tile = [1, 4], "
        "thread_strides = [1, 16]>"
    )
    for text in (triton, iree):
        assert [(check["line"], check["verdict"]) for check in checks(wavemma, MFMA, text, "a")] == [(2, "hardware")]


def test_a_layout_without_a_form_says_why(wavemma: Program) -> None:
    broadcast = ("layout", "-t", "gfx942", "v_mfma_f32_16x16x1_4b_f32", "--modifiers", "cbsz:2", "--export", "triton")
    assert "no triton form: with these modifiers, elements are broadcast" in wavemma.error(*broadcast, "--operand", "a")
    everything = wavemma(*broadcast)
    assert "#a" not in everything.stdout
    assert "#b = " in everything.stdout
    assert "A of" in everything.stderr
    assert "no iree form" in wavemma.error("layout", *RDNA4, "--wave", "64", "--operand", "d", "--export", "iree")


LANES_A = "[[1, 0], [2, 0], [4, 0], [8, 0], [0, 4], [0, 8]]"


@pytest.mark.parametrize(
    ("row", "operand", "text", "k_order"),
    [
        # What Triton 3.6 gives for a 64 x 64 operand with kWidth 8 and 2 x 2 warps.
        (
            MFMA,
            "b",
            "DistributedLinearLayout(reg_bases=[[1, 0], [2, 0], [4, 0], [32, 0], [0, 32]], lane_bases=[[0, 1], [0, 2], "
            "[0, 4], [0, 8], [8, 0], [16, 0]], warp_bases=[[0, 16], [0, 0]], block_bases=[], shape=[64, 64])",
            "8",
        ),
        (MFMA, "a", f"#linear = #ttg.linear<{{register = [[0, 1], [0, 2], [0, 16]],\n lane = {LANES_A}}}>", "isa"),
        (
            MFMA,
            "a",
            f"ttgl.DistributedLinearLayout([[0, 2], [0, 1]], {LANES_A}, [], [], [16, 16])",
            "0,2,1,3-4,6,5,7-8,10,9,11-12,14,13,15",
        ),
        (
            RDNA3,
            "a",
            " - register=1 -> (0, 1)\n   register=2 -> (0, 2)\n   register=4 -> (0, 4)\n   register=8 -> (0, 8)\n"
            " - lane=1 -> (1, 0)\n   lane=2 -> (2, 0)\n   lane=4 -> (4, 0)\n   lane=8 -> (8, 0)\n   lane=16 -> (0, 0)\n"
            " - warp is a size 1 dimension\nwhere out dims are: [dim0 (size 16), dim1 (size 16)]",
            "isa",
        ),
        (
            (*SCALED, "--a-format", "fp4"),
            "a",
            "register = [[0, 1], [0, 2], [0, 4], [0, 8]], lane = [[1, 0], [2, 0], [4, 0], [8, 0], [0, 16], [0, 32]]",
            "isa",
        ),
        # FlyDSL's atoms.
        (RDNA4, "b", "!fly.layout<((16,2),8):((1,128),16)>", "8"),
        (RDNA4, "c", "!fly.layout<((16, 2), 8) : ((16, 8), 1)>", None),
        (RDNA3, "a", "fx.make_layout(((16, 2), 16), stride=((1, 0), 16))", "isa"),
        (MFMA, "a", "ThrID: _64:_1\nLayoutA_TV: ((_16,_4),_4):((_1,_64),_16)\nLayoutC_TV: (_64,_4):(_4,_1)", "isa"),
        (MFMA, "a", "using ALayout = Layout<Shape<Shape<_16,_4>,Int<8>>, Stride<Stride<_1,Int<128>>,_16>>;", "8"),
        (("-t", "gfx1100", "v_wmma_f16_16x16x16_f16"), "d", "((16,2),(2,8)):((16,1),(0,2))", None),
        # IREE's.
        (RDNA4, "a", "{/*outer=*/{1, 1}, /*thread=*/{16, 2}, /*strides=*/{1, 16},\n /*element=*/{1, 8}};", "8"),
        (("-t", "gfx942", "v_mfma_f32_32x32x4_2b_f16"), "c", "{{1, 4, 1}, {1, 2, 32}, {64, 32, 1}, {2, 4, 1}}", None),
        (("-t", "gfx942", "VDMFMA_F32_8x16x64x2_F16"), "a", "{{1, 1}, {8, 4}, {2, 16}, {1, 16}}", "isa"),
        ((*SCALED, "--b-format", "fp4"), "b", "{{1, 1, 1}, {4, 1, 16}, {16, 1, 1}, {1, 32, 1}}", "isa"),
        (
            ("-t", "gfx942", "v_mfma_f32_32x32x8_f16"),
            "a",
            "#iree_vector_ext.nested_layout<subgroup_tile = [2, 1], batch_tile = [3, 2], outer_tile = [1, 1], "
            "thread_tile = [32, 2], element_tile = [1, 4], subgroup_strides = [2, 0], thread_strides = [1, 32]>",
            "isa",
        ),
        # C, as people write it.
        (MFMA, "a", "row = lane % 16; col = 8 * (lane / 16) + i", "8"),
        (MFMA, "a", "lane = m + 16 * (k / 8 % 4)\nitem = k % 8 + 8 * (k / 32)", "8"),
        (MFMA, "b", "n = lane % 16  # the column\nk = lane // 16 + 4 * item", "1"),
        (MFMA, "a", "lane = 16 * floor(k / 4) + i; reg = floor(k / 2) % 2; bit = k & 1 ? 16 : 0", "isa"),
        (
            MFMA,
            "d",
            "const int lane = threadIdx.x & 63u, g = lane >> 4;\nint row = g << 2 | reg, col = lane & 0xf;",
            None,
        ),
        (MFMA, "", "#define W 16\n#define A_ROW(l, i) ((l) % W)\n#define A_COL(l, i) (4 * ((l) / W) + (i))", "isa"),
        (RDNA3, "", "int d_row(int l, int r) { return 2 * r + l / 16; }\nint d_col(int l) { return l % 16; }", None),
        (RDNA3, "a", "lane = m; item = k", "isa"),
        (SPARSE, "a", "m = lane % 16; s = 2 * (lane / 16) + item % 2 + 8 * (item / 2)", "4"),
    ],
)
def test_layouts_as_others_write_them(
    wavemma: Program, row: tuple[str, ...], operand: str, text: str, k_order: str | None
) -> None:
    (check,) = checks(wavemma, row, text, operand)
    assert (check["verdict"], check["k_order"]) == ("hardware" if k_order in ("isa", None) else "renumbered", k_order)


@pytest.mark.parametrize(
    ("row", "parent", "k_width", "k_order"),
    [
        (MFMA, ("AMDMFMALayout", 3, [16, 16, 16]), 4, "isa"),
        (MFMA, ("AMDMFMALayout", 3, [16, 16, 16]), 16, "16"),
        (("-t", "gfx950", "v_mfma_f32_32x32x16_f16"), ("AMDMFMALayout", 4, [32, 32, 16]), 4, "4"),
        (RDNA3, ("AMDWMMALayout", 1, [16, 16, 16]), 16, "isa"),
        (RDNA4, ("AMDWMMALayout", 2, [16, 16, 16]), 8, "8"),
        (("-t", "gfx1250", "v_wmma_f32_16x16x32_f16"), ("AMDWMMALayout", 3, [16, 16, 32]), 8, "isa"),
    ],
)
def test_against_triton_itself(wavemma: Program, row: tuple[str, ...], parent: Any, k_width: int, k_order: str) -> None:
    native = pytest.importorskip("triton._C.libtriton")
    gl = pytest.importorskip("triton.experimental.gluon.language")
    context = native.ir.context()
    native.ir.load_dialects(context)
    builder = native.gluon_ir.GluonOpBuilder(context)
    kind, version, shape = parent

    def linear(layout: Any, size: list[int]) -> Any:
        return builder.to_linear_layout(layout._to_ir(builder), size)

    four_and_one = [{"warps_per_cta": [2, 2]}, {"warps_per_cta": [1, 1]}]
    if kind == "AMDWMMALayout":
        four_and_one = [{"warp_bases": [[0, 1], [1, 0]]}, {"warp_bases": []}]
    d, d_of_one_warp = (
        getattr(gl.amd, kind)(version=version, instr_shape=shape, transposed=False, **warps) for warps in four_and_one
    )
    layouts = {"a": gl.DotOperandLayout(0, d, k_width), "b": gl.DotOperandLayout(1, d, k_width), "d": d}
    text = "".join(f"{name} = {linear(layout, [128, 128])}\n" for name, layout in layouts.items())
    assert [check["k_order"] for check in checks(wavemma, row, text)] == [k_order, k_order, None]
    names: dict[str, Any] = {"gl": gl}
    exec(wavemma("layout", *row, "--export", "gluon").stdout, names)
    assert linear(names["d_layout"], shape[:2]) == linear(d_of_one_warp, shape[:2])


def test_the_k_order_gives_the_bits_of_a_kernel_with_that_layout(wavemma: Program) -> None:
    (check,) = checks(wavemma, RDNA4, "m = lane % 16; k = (5 * (8 * (lane / 16) + item) + 3) % 16", "a")
    # The ISA's k is in lane group k / 4 % 2, as item k % 4 + 4 * (k / 8).
    loaded = [(5 * (8 * (k // 4 % 2) + k % 4 + 4 * (k // 8)) + 3) % 16 for k in range(16)]
    a, b = np.random.default_rng(0).normal(size=(2, 16, 16)).astype(np.float16)

    def product(a: np.ndarray, b: np.ndarray, k_order: str) -> bytes:
        np.save(wavemma.folder / "a.npy", a)
        np.save(wavemma.folder / "b.npy", b)
        wavemma("gemm", *RDNA4, "--a", "a.npy", "--b", "b.npy", "--k-order", k_order, "-o", "d.npy")
        return (wavemma.folder / "d.npy").read_bytes()

    assert product(a, b, check["k_order"]) == product(a[:, loaded], b[loaded], "isa") != product(a, b, "isa")


@pytest.mark.parametrize(
    ("row", "operand", "text", "place", "given", "hardware", "words"),
    [
        (RDNA4, "d", "((16,2),8):((16,1),2)", (0, 1, 0), (2, 0), (1, 0), "D[2][0] belongs in lane 0, v2"),
        (MFMA, "d", "((16,4),4):((1,64),16)", (0, 1, 0), (0, 1), (1, 0), "isTransposed"),
        (MFMA, "a", "((16,2),8):((1,128),16)", (32, 0, 0), None, (0, 8), "has 32 lanes"),
        (RDNA4, "a", "((16,4),4):((1,64),16)", (32, 0, 0), (0, 8), None, "lanes are 0-31"),
        (RDNA3, "a", "((16,2),16):((1,256),16)", (16, 0, 0), (0, 16), (0, 0), "no renumbering"),
        (MFMA, "a", "m = lane % 16; k = (4 * (lane / 16) + item) ^ m", (1, 0, 0), (1, 1), (1, 0), "no renumbering"),
        (MFMA, "a", "m = lane % 16; k = item", (16, 0, 0), (0, 0), (0, 4), "A[0][4] is in no place"),
        (MFMA, "a", "m = 16 + lane % 16; k = item + lane / 16 * 4", (0, 0, 0), (16, 0), (0, 0), "in no place"),
        (MFMA, "a", "((16,4),(4,2)):((1,64),(16,32))", (0, 0, 0), (0, 2), (0, 0), "twice"),
        (MFMA, "a", "lane = m + k / 4 * 16; item = k % 4; reg = k % 2; bit = 0", (0, 0, 0), (0, 2), (0, 0), "2 elem"),
        (SPARSE, "b", "n = lane % 16; k = lane / 16 + 4 * item", (0, 0, 16), (4, 0), (1, 0), "group of four"),
        (SCALED, "a", "{{1, 1}, {16, 4}, {1, 16}, {1, 32}}", (16, 0, 0), (0, 32), (0, 16), "under one scale"),
        (
            MFMA,
            "",
            "a = ((16,4),4):((1,64),16)\nb = ((16,4),8):((1,128),16)",
            (16, 0, 0),
            (8, 0),
            (4, 0),
            "A on line 1",
        ),
    ],
)
def test_a_wrong_layout_gets_an_element_that_shows_it(
    wavemma: Program, row: tuple[str, ...], operand: str, text: str, place: Any, given: Any, hardware: Any, words: str
) -> None:
    check = checks(wavemma, row, text, operand, status=1)[-1]
    assert (check["verdict"], check["k_order"]) == ("wrong", None)
    assert list(check["witness"].values()) == [*place, given and [0, *given], hardware and [0, *hardware]]
    assert words in " ".join([check["explanation"], *check["notes"]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no layout"),
        ("((16,4),?):((1,64),16)", "has no layout"),
        ("((16,4),4):(1,16)", "not nested alike"),
        ("((16,0),4):((1,64),16)", "size of 0"),
        ("(65536,65536):(1,1)", "more than"),
        ("Sw<3,3,3> o _0 o ((16,4),4):((1,64),16)", "composed"),
        ("(" * 5000, "has no layout"),
        (f"reg_bases=[[0, 1]] + more, lane_bases={LANES_A}", "written out"),
        (f"register = [[0, -1]], lane = {LANES_A}", "from 0 up"),
        (f"register = [[1]], lane = {LANES_A}", "the basis [1]"),
        (f"lane = {LANES_A}", "needs register and lane"),
        ("#mma = #ttg.amd_mfma<{version = 3, warpsPerCTA = [1, 1]}>", "to_linear_layout"),
        ("outer = [1, 1], thread = [16, 4], element = [1, 4]", "lacks tstrides"),
        ("outer = [1], thread = [16, 4], tstrides = [1, 16], element = [1, 4]", "two numbers"),
        ("m = lane % 16", "give no k or col"),
        ("m = lane % 16;\nk = lane / WAVE", "'WAVE' has no value"),
        ("m = lane % 16; k = lane // WAVE", "'WAVE' has no value"),
        ("m = lane % 16; k = lane / 010", "'010' has no value"),
        ("m = lane % 16; k = 4 * i + j", "would both be the item"),
        ("m = lane % 16; k = lane / item", "divides by zero"),
        ("m = lane % 16; k = lane << 31", "overflows"),
        ("m = lane % 16;\nk = f(lane)", "line 2: 'f' is a call"),
        ("m = lane % 16; k = item; k += 4", "cannot read the statement"),
        ("for (int i = 0; i < 4; ++i) k = i;", "without loops"),
        ("m = " + "(" * 5000, "nested too deeply"),
        ("x = lane;" + "x = x + x;" * 64, "too long"),
    ],
    ids=lambda value: value[:30],
)
def test_what_cannot_be_read_is_refused(wavemma: Program, text: str, message: str) -> None:
    assert message in wavemma.error("layout", *MFMA, "--operand", "a", "--check", "-", stdin=text)


def test_a_formula_per_value_is_told_that_items_count_unused_halves(wavemma: Program) -> None:
    row = ("-t", "gfx1100", "v_wmma_f16_16x16x16_f16")
    for text in ("m = 2 * item + lane / 16; n = lane % 16", "lane = n + 16 * (m % 2); item = m / 2"):
        (check,) = checks(wavemma, row, text, "d", status=1)
        assert "value v is item 2 * v" in check["notes"][0]
    (check,) = checks(wavemma, row, "m = item + lane / 16; n = lane % 16", "d")
    assert (check["verdict"], check["notes"]) == ("hardware", [])


def test_the_layout_comes_inline_or_from_a_file(wavemma: Program) -> None:
    text = "((16,2),8):((1,128),16)"
    (wavemma.folder / "a (1).txt").write_text(text, encoding="utf-16")
    for given in (text, "a (1).txt"):
        assert "--k-order 8" in wavemma("layout", *RDNA4, "--operand", "a", "--check", given).stdout
    assert "absent.txt: cannot open" in wavemma.error("layout", *RDNA4, "--check", "absent.txt")
    assert "name it with --operand" in wavemma.error("layout", *RDNA4, "--check", text)
