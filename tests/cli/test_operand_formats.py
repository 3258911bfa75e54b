"""Raw codes are read only in a format that is stated or recorded, and values must fit their operand."""

import hashlib
import json
import re

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from conftest import Program
from operands import save_operands

F16 = ("-t", "gfx942", "v_mfma_f32_16x16x16_f16")
BF16 = ("-t", "gfx942", "v_mfma_f32_16x16x16_bf16")
FP8 = ("-t", "gfx942", "v_mfma_f32_16x16x32_fp8_fp8")
F8F6F4 = ("-t", "gfx950", "v_mfma_f32_16x16x128_f8f6f4")
IU8 = ("-t", "gfx1201", "v_wmma_i32_16x16x16_iu8")
IU4 = ("-t", "gfx1201", "v_wmma_i32_16x16x32_iu4")
BF16_THREE = 0x4040


def product(wavemma: Program, *arguments: object) -> list[list[float]]:
    wavemma("gemm", *arguments, "-o", "product.npy")
    return np.load(wavemma.folder / "product.npy").tolist()


@pytest.mark.parametrize("file", ["q.npy", "q.safetensors"])
@pytest.mark.parametrize("instruction", [FP8, F8F6F4, F16])
@pytest.mark.parametrize("to", ["bf16", "fp8", "bf8", "e4m3fnuz", "e5m2fnuz", "fp6", "bf6", "fp4"])
def test_what_quantize_saves_keeps_its_values(wavemma: Program, to: str, instruction: tuple, file: str) -> None:
    wavemma("quantize", "2 3 1; 1 2 0; 0 0 1", "--to", to, "-o", file)
    assert product(wavemma, *instruction, "--a", file, "--b", file) == [[7, 12, 3], [4, 7, 1], [0, 0, 1]]


def test_a_bf16_result_is_read_back_by_every_command(wavemma: Program) -> None:
    operands = ("--a", "100 0; 0 100", "--b", "1 1; 1 1")
    wavemma("gemm", *F16, *operands, "--out-format", "bf16", "-o", "d.npy")
    assert product(wavemma, *F16, "--a", "d.npy", "--b", "1 0; 0 1", "--c", "d.npy") == [[200, 200], [200, 200]]
    assert wavemma("run", *F16, "--a", "d.npy", "--b", "1; 0").stdout.split() == ["100", "100"]
    assert "= 100" in wavemma("explain", *F16, "--a", "d.npy", "--b", "1; 0").stdout
    assert wavemma("quantize", "d.npy", "--to", "i8", "-o", "-").stdout.split() == ["100"] * 4
    np.save(wavemma.folder / "expected.npy", np.full((2, 2), 100, np.float32))
    wavemma("compare", "d.npy", "expected.npy")
    wavemma("diagnose", *F16, *operands, "--out-format", "bf16", "--got", "d.npy")
    assert "it holds bf16, not f16" in wavemma.error("gemm", *F16, "--a", "d.npy:f16", "--b", "1; 0")


@pytest.mark.parametrize(("to", "dtype", "code"), [("bf16", np.uint16, BF16_THREE), ("fp4", np.uint8, 5)])
def test_numpy_and_safetensors_load_the_recorded_codes(wavemma: Program, to: str, dtype: type, code: int) -> None:
    wavemma("quantize", "3", "--to", to, "-o", "q.npy")
    for array in np.load(wavemma.folder / "q.npy"), np.load(wavemma.folder / "q.npy", mmap_mode="r"):
        assert (array.dtype, array.tolist()) == (dtype, [[code]])
    wavemma("quantize", "3", "--to", "fp6", "-o", "q.safetensors:w")
    assert safetensors.numpy.load_file(wavemma.folder / "q.safetensors")["w"].tolist() == [[0b010100]]


@pytest.mark.parametrize("spec", ["a.npy", "void.npy", "a.txt", "a.bin:u16:1x1", "a.safetensors", "a.npz:w", "hex"])
@pytest.mark.parametrize("command", ["gemm", "run", "explain"])
def test_unnamed_codes_are_refused_with_the_words_that_name_them(wavemma: Program, command: str, spec: str) -> None:
    codes = np.full((1, 1), BF16_THREE, np.uint16)
    save_operands(wavemma, a=codes, void=codes.view("V2"))
    codes.tofile(wavemma.folder / "a.bin")
    np.savez(wavemma.folder / "a.npz", w=codes)
    safetensors.numpy.save_file({"w": codes}, wavemma.folder / "a.safetensors")
    for name in "a.txt", "hex":
        (wavemma.folder / name).write_text("0x4040\n")
    words = re.search(r"If they are bf16, write (--a \S+);", wavemma.error(command, *BF16, "--a", spec, "--b", "2"))
    assert words
    assert product(wavemma, *BF16, *words[1].split(), "--b", "2") == [[6]]


def test_an_option_or_a_modifier_states_the_format(wavemma: Program) -> None:
    options = save_operands(wavemma, a=np.full((1, 1), 5, np.uint8))
    assert product(wavemma, *F8F6F4, *options, "--b", "2", "--a-format", "fp4") == [[6]]
    assert product(wavemma, *F8F6F4, *options, "--b", "2", "--modifiers", "cbsz:4") == [[6]]
    assert "--b a.npy:e4m3fn" in wavemma.error("gemm", *F8F6F4, *options, "--b", "a.npy", "--modifiers", "cbsz:4")
    assert product(wavemma, *BF16, "--a", "0x4040", "--b", "2") == [[6]]


@pytest.mark.parametrize("entry", ["first", "after"])
def test_c_needs_a_format_too(wavemma: Program, entry: str) -> None:
    options = save_operands(wavemma, c=np.full((1, 1), 3, np.uint32))
    assert "--c c.npy:f32" in wavemma.error("gemm", *F16, "--a", "1", "--b", "1", *options, "--c-entry", entry)


def test_the_one_byte_types_of_ml_dtypes_need_a_format(wavemma: Program) -> None:
    save_operands(wavemma, a=np.full((1, 1), 2, ml_dtypes.float8_e4m3fn), i=np.full((1, 1), -1, ml_dtypes.int4))
    assert "--a a.npy:e4m3fnuz" in wavemma.error("gemm", *FP8, "--a", "a.npy", "--b", "1")
    assert product(wavemma, *FP8, "--a", "a.npy:e4m3fn", "--b", "1") == [[2]]
    assert "nothing names their format" in wavemma.error("gemm", *IU4, "--a", "i.npy", "--b", "1")
    assert product(wavemma, *IU4, "--a", "i.npy:i4", "--b", "1") == [[-1]]


def test_e8m0_scales_in_uint8_need_no_format(wavemma: Program) -> None:
    options = save_operands(wavemma, scale_a=np.full((1, 1), 129, np.uint8))
    scaled = ("-t", "gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4")
    assert product(wavemma, *scaled, "--a", "3", "--b", "1", *options) == [[12]]


@pytest.mark.parametrize("tensors", ["npy", "safetensors"])
def test_a_golden_set_names_the_codes_that_it_recorded(wavemma: Program, tensors: str) -> None:
    wavemma("golden", *F8F6F4, "--a-format", "fp6", "--size", "1x1x1", "--tensors", tensors, "-o", "set")
    folder = wavemma.folder / "set"
    manifest = json.loads((folder / "manifest.json").read_text())
    three = np.full((1, 1), 0b010100, np.uint8)
    manifest["tensors"]["a"]["sha256"] = hashlib.sha256(three.tobytes()).hexdigest()
    (folder / "manifest.json").write_text(json.dumps(manifest))

    def store(codes: np.ndarray) -> str:
        """Without a format in the file, as version 0.1 did."""
        if tensors == "npy":
            np.save(folder / "a.npy", codes)
            return "set/a.npy"
        safetensors.numpy.save_file({"a": codes}, folder / "tensors.safetensors")
        return "set/tensors.safetensors:a"

    assert product(wavemma, *F16, "--a", store(three), "--b", "2") == [[6]]
    assert "nothing names their format" in wavemma.error("gemm", *F16, "--a", store(three + 1), "--b", "2")


@pytest.mark.parametrize(
    ("instruction", "operands", "message"),
    [
        (IU8, ["--a", "200 -1"], "entry [0][0] is 200; the range of i8 is -128 to 127"),
        (IU4, ["--a", "1 16"], "entry [0][1] is 16; the range of u4 is 0 to 15"),
        (IU8, ["--a", "-1 1", "--a-format", "u8"], "entry [0][0] is -1; the range of u8 is 0 to 255"),
        (IU8, ["--a", "1 1", "--c", "3e9"], "the range of i32 is -2147483648 to 2147483647"),
        (F16, ["--a", "1 -65520"], "entry [0][1] is -65520; the range of f16 is -65504 to 65504"),
        (F16, ["--a", "1 1", "--c", "1.0e39"], "the range of f32"),
        (FP8, ["--a", "448 1"], "the range of e4m3fnuz is -240 to 240"),
        (FP8, ["--a", "1 inf"], "entry [0][1] is inf; the range of e4m3fnuz"),
        (F8F6F4, ["--a", "1 8", "--a-format", "fp4"], "the range of e2m1 is -6 to 6"),
    ],
)
@pytest.mark.parametrize("command", ["gemm", "run"])
def test_a_value_out_of_range_is_an_error(
    wavemma: Program, command: str, instruction: tuple, operands: list[str], message: str
) -> None:
    assert message in wavemma.error(command, *instruction, *operands, "--b", "1; 1")


def test_a_value_that_rounds_into_range_is_taken(wavemma: Program) -> None:
    assert product(wavemma, *F16, "--a", "65519; -inf", "--b", "1") == [[65504], [-np.inf]]


def test_fp8_after_a_files_name_is_ambiguous_for_an_fnuz_instruction(wavemma: Program) -> None:
    np.save(wavemma.folder / "x.npy", np.full((1, 1), 0x40, np.uint8))
    gemm = ("gemm", "-t", "gfx942", "v_mfma_f32_16x16x32_fp8_fp8", "--b", "1", "-o", "-", "--a")
    assert "e4m3fnuz, as on this target, or OCP's e4m3fn" in wavemma.error(*gemm, "x.npy:fp8")
    assert [float(wavemma(*gemm, f"x.npy:{name}").stdout) for name in ("e4m3fnuz", "e4m3fn")] == [1, 2]
