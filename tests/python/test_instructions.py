"""The catalogue, layouts, one instruction, and golden sets."""

import json
from xml.etree import ElementTree

import ml_dtypes
import numpy as np
import pytest
from support import QUIET, command, product, same_bits, whole

import wavemma

pytestmark = pytest.mark.filterwarnings(QUIET)

MFMA = "v_mfma_f32_16x16x16_f16"


def test_the_catalogue_is_the_commands():
    listed = json.loads(command("list", "--format", "json"))
    assert [(i.target, i.name, i.wave, i.k, i.evidence.arithmetic) for i in wavemma.instructions()] == [
        (row["target"], row["instruction"], row["wave"], row["k"], row["evidence"]["arithmetic"]) for row in listed
    ]
    assert wavemma.info(MFMA) == json.loads(command("info", "-t", "gfx942", MFMA, "--format", "json"))
    assert "exact" in wavemma.models()
    assert "MI300X" in next(target.products for target in wavemma.targets() if target.name == "gfx942")


def test_an_instruction_is_found_by_conditions_and_by_any_name():
    found = wavemma.instructions("mi300x", type=np.float16, shape=(16, 16, 16), kind="dense")
    assert set(found) == {wavemma.find_instruction("__builtin_amdgcn_mfma_f32_16x16x16f16")}
    assert found[0].registers == {"a": 2, "b": 2, "c": 4, "d": 4}


def test_a_layout_is_arrays():
    # The CDNA3 guide's rule: four consecutive k in a lane, two to a register.
    row, k = np.indices((16, 16))
    layout = wavemma.layout(MFMA, "A")
    assert np.array_equal(layout.lane, row + 16 * (k // 4))
    assert np.array_equal(layout.register, k % 4 // 2)
    assert np.array_equal(layout.bit, 16 * (k % 2))
    assert layout.elements_at(lane=21, register=1, bit=16) == [(5, 7)]
    assert "lane = m + 16 * (k / 4)" in layout.formulas()
    assert "m = lane % 16" in layout.formulas(inverse=True)


def test_a_layout_draws_itself():
    layout = wavemma.layout(MFMA, "b")
    picture = ElementTree.fromstring(layout._repr_svg_())
    assert {str(lane) for lane in range(64)} <= {text.strip() for text in picture.itertext()}
    assert str(layout) == command("layout", "-t", "gfx942", MFMA, "--operand", "b").rstrip()


def test_a_layout_is_exported_or_refused():
    printed = command("layout", "-t", "gfx942", MFMA, "--operand", "b", "--export", "triton")
    assert wavemma.layout(MFMA, "b").export("triton").strip() == printed.strip()
    with pytest.raises(wavemma.Error):
        wavemma.layout("v_mfma_f32_16x16x4_4b_f16", "b", modifiers="blgp:3").export("triton")


def test_a_layout_has_its_blocks_and_copies():
    assert wavemma.layout("v_mfma_f32_4x4x4_16b_f16", "d").shape == (16, 4, 4)
    copies = wavemma.layout("v_wmma_f32_16x16x16_f16", "a", target="gfx1100").copies
    assert copies[3, 5].tolist() == [[3, 2, 16], [19, 2, 16]]


@pytest.mark.parametrize("target", ["gfx942", "gfx1100", "gfx1250"])
def test_pack_puts_each_code_where_the_layout_says(target):
    for instruction in wavemma.instructions(target):
        for operand, name in instruction.formats.items():
            layout = wavemma.layout(instruction, operand)
            dtype = wavemma.dtype_of(name)
            codes = np.random.default_rng(0).integers(0, 4, layout.shape, f"u{dtype.itemsize}")
            registers = wavemma.pack(instruction, operand, codes.view(dtype))
            assert np.array_equal(registers[layout.register, layout.lane] >> layout.bit & 3, codes), layout
            assert same_bits(wavemma.unpack(instruction, operand, registers), codes.view(dtype)), layout


def test_one_instruction_on_matrices_and_on_registers():
    name = "v_mfma_f32_16x16x4_4b_f16"
    a, b, c = whole((4, 16, 4), np.float16), whole((4, 4, 16), np.float16), whole((4, 16, 16), np.float32)
    assert np.array_equal(wavemma.run(name, a, b, c), product(a, b) + c)
    registers = [wavemma.pack(name, operand, matrix) for operand, matrix in zip("abc", (a, b, c), strict=True)]
    d = wavemma.run_registers(name, *registers, modifiers="cbsz:2 abid:1")
    assert np.array_equal(wavemma.unpack(name, "d", d), product(a[1], b) + c)


def test_small_matrices_are_padded_and_types_choose_formats():
    a = np.array([[1, -6]], ml_dtypes.float4_e2m1fn)
    with pytest.warns(wavemma.Note, match="padded"):
        d = wavemma.run("v_mfma_scale_f32_16x16x128_f8f6f4", a, [[3], [1]], target="gfx950", scale_a=4)
    assert d.tolist() == [[-12]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: wavemma.layout(MFMA, "index"), "index"),
        (lambda: wavemma.layout(MFMA, "a").elements_at(0, -1, 48), r"below \(64, 2, 32\)"),
        (lambda: wavemma.pack(MFMA, "a", np.ones((8, 32))), "a is 8x32; it must be 16x16"),
        (lambda: wavemma.unpack(MFMA, "a", np.ones((3, 64), np.uint32)), "has 2 registers in 64 lanes"),
        (lambda: wavemma.run(MFMA, np.ones((17, 16)), 1), "^a is 17x16"),
        (lambda: wavemma.run(MFMA, None, 1), "both A and B"),
        (lambda: wavemma.run(MFMA, 1, 1, scale_a=1), "scale_a"),
        (lambda: wavemma.golden(MFMA, size=(4, 0, 4)), "at least 1"),
        (lambda: wavemma.golden(MFMA, size=(2**40, 2**40, 4)), "would take"),
        (lambda: wavemma.golden(MFMA, k_order=8), "add size"),
        (lambda: wavemma.golden(MFMA, pattern="plaid"), "edges"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(wavemma.Error, match=message):
        call()


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({"size": (20, 24, 40), "k_order": 8, "seed": 7}, "--size 20x24x40 --k-order 8 --seed 7"),
        ({"pattern": "edges", "count": 3}, "--pattern edges --count 3"),
    ],
)
def test_a_golden_set_is_the_commands(tmp_path, keywords, flags):
    command("golden", "-t", "gfx942", MFMA, "-o", tmp_path / "theirs", *flags.split())
    made = wavemma.golden(MFMA, **keywords)
    for file in made.save(tmp_path / "ours"):
        assert file.read_bytes() == (tmp_path / "theirs" / file.name).read_bytes()
    assert same_bits(made.d, np.load(tmp_path / "theirs/d.npy"))
    assert same_bits(wavemma.load_golden(tmp_path / "theirs").a, made.a)
    assert made.index is None

    np.save(tmp_path / "theirs/d.npy", made.d + 1)
    with pytest.raises(wavemma.Error, match="damaged"):
        wavemma.load_golden(tmp_path / "theirs")
