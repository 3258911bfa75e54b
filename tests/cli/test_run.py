"""`wavemma run` on matrices, registers and dumps. Inputs are small integers, so NumPy's product is exact."""

import numpy as np
import pytest
from operands import save_operands

MFMA = ("run", "-t", "gfx942", "v_mfma_f32_16x16x16_f16")
WMMA = ("run", "-t", "gfx1201", "v_wmma_f32_16x16x16_f16")
BLOCKS = ("run", "-t", "gfx942", "v_mfma_f32_16x16x4_4b_f16")
SPARSE = ("run", "-t", "gfx1201", "v_swmmac_f32_16x16x32_f16")
SCALED = ("run", "-t", "gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4")
LINE = "\tv_mfma_f32_16x16x16_f16 a[4:7], v[0:1], v[2:3], 1.0  // 000000001A2C: D3CD8004 03CA0500"
REPLAY = ("run", "-t", "gfx942", "--asm", LINE)
DUMP = "v[0:1]: 3c003c00; v[2:3]: 40004000"


def small(*shape, low=-3):
    return np.random.default_rng(shape).integers(low, 4, shape).astype(np.float32)


def test_small_matrices_are_padded_and_their_product_is_shown(wavemma):
    result = wavemma(*MFMA, "--a", "-1 2; 3 4", "--b", "5 6; 7 8", "--c", "-0.5")
    assert result.stdout == " 8.5   9.5\n42.5  49.5\n"
    assert "2x2x2 product (M x N x K) is padded with zeros to 16x16x16" in result.stderr


def test_one_number_fills_a_matrix(wavemma):
    result = wavemma(*MFMA, "--a", "2", "--b", "3", "--hex")
    assert result.stdout.split() == ["0x42c00000"] * 256
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("target", "instruction", "m", "n", "k"),
    [
        ("gfx908", "v_mfma_f32_32x32x8f16", 32, 32, 8),
        ("gfx90a", "v_mfma_f64_16x16x4f64", 16, 16, 4),
        ("gfx942", "VDMFMA_F32_8x16x64x2_F16", 8, 16, 64),
        ("gfx1100", "v_wmma_f16_16x16x16_f16", 16, 16, 16),
        ("gfx1201", "v_wmma_i32_16x16x32_iu4", 16, 16, 32),
        ("gfx1250", "v_wmma_scale16_f32_32x16x128_f4", 32, 16, 128),
    ],
)
def test_files_give_the_product(wavemma, target, instruction, m, n, k):
    # RDNA3 rounds some sums of mixed signs even when they would be exact.
    low = 0 if target == "gfx1100" else -3
    a, b, c = small(m, k, low=low), small(k, n, low=low)[::-1], small(m, n, low=low)
    assert wavemma("run", "-t", target, instruction, *save_operands(wavemma, a=a, b=b, c=c), "-o", "d.npy").stdout == ""
    np.testing.assert_array_equal(np.load(wavemma.folder / "d.npy"), a @ b + c)


def test_blocks_are_stacked_or_3d_or_shared(wavemma):
    a, b = small(4, 16, 4), small(4, 4, 16)
    assert wavemma.json(*BLOCKS, *save_operands(wavemma, a=a, b=b.reshape(16, 16)))["d"] == (a @ b).tolist()
    broadcast = wavemma.json(*BLOCKS, *save_operands(wavemma, a=a, b=b), "--modifiers", "cbsz:2 abid:3")
    assert broadcast["d"] == (a[3] @ b).tolist()
    shared = wavemma(*BLOCKS, *save_operands(wavemma, a=a, b=b[0]))
    assert "used in all 4 blocks" in shared.stderr
    np.testing.assert_array_equal(np.loadtxt(shared.stdout.splitlines()), (a @ b[0]).reshape(64, 16))


def test_sparse_a_is_dense_or_stored(wavemma):
    b = ("--b", "1; 10; 100; 1000")
    assert wavemma(*SPARSE, "--a", "0 2 0 3; 4 0 5 0", *b).stdout.split() == ["3020", "504"]
    assert wavemma(*SPARSE, "--a", "2 3; 4 5", "--index", "1 3; 0 2", *b).stdout.split() == ["3020", "504"]
    assert wavemma(*SPARSE, "--a", "2 3; 4 5", "--index", "2 3", *b).stdout.split() == ["3200", "5400"]


def test_scales_apply_by_block(wavemma):
    a, b = small(16, 128), small(128, 16)
    scale_a = 2.0 ** small(16, 4, low=0)
    options = (*SCALED, *save_operands(wavemma, a=a, b=b, scale_a=scale_a), "--scale-b", "0.5", "--b-format", "fp4")
    result = wavemma.json(*options)
    assert result["d"] == (a * scale_a.repeat(32, axis=1) @ b / 2).tolist()
    assert (result["modifiers"], result["grade"]["arithmetic"]) == ("blgp:4", "measured")


def test_lanes_hold_what_the_guide_says(wavemma):
    # On RDNA4, lane l holds column l % 16, and rows 8 * (l // 16) to 7 more.
    c = np.arange(256, dtype=np.float32).reshape(16, 16)
    by_lane = np.concatenate([c[:8].T, c[8:].T])
    options = (*WMMA, "--a", "0", "--b", "0", *save_operands(wavemma, c=c))
    lines = wavemma(*options, "--view", "lanes").stdout.splitlines()
    assert lines[0].split() == ["lane", *(f"v{i}" for i in range(8))]
    np.testing.assert_array_equal(np.loadtxt(lines[1:])[:, 1:], by_lane)
    wavemma(*options, "--view", "registers", "-o", "words.npy")
    words = np.load(wavemma.folder / "words.npy")
    np.testing.assert_array_equal(words, by_lane.T.view(np.uint32))

    zeros = (*WMMA, "--registers", "--a", "0", "--b", "0")
    for registers in (words, words.T, by_lane):
        assert wavemma.json(*zeros, *save_operands(wavemma, c=registers))["d"] == c.tolist()


def test_registers_are_hex_words_or_each_lanes_values(wavemma):
    # Each lane's A is (1, 1, 2, 2) twice over, and two lanes make a row: 24, times 2.
    twos = save_operands(wavemma, b=np.full((32, 8), 2, np.float16))
    result = wavemma.json(*WMMA, "--registers", "--a", "3c003c00 40004000 3c003c00 40004000", *twos)
    assert result["d"] == [[48] * 16] * 16
    assert wavemma.json(*WMMA, "--registers", "--a", "40004000", *twos)["d"][0][0] == 64


def test_json_spells_out_what_json_lacks(wavemma):
    assert wavemma.json(*MFMA, "--a", "inf; 1", "--b", "1 0")["d"][0] == ["inf", "nan"]
    assert wavemma.json(*MFMA, "--a", "1; 2", "--b", "1 0", "--hex")["d"][1] == ["40000000", "00000000"]


def test_a_line_runs_on_a_debuggers_dump(wavemma):
    lines = [
        "(gdb) info registers",
        "pc  0x10  0x10 <k+4>",
        *(f"v{i}  {{0x3c003c00 <repeats 64 times>}}" for i in range(4)),
    ]
    (wavemma.folder / "wave.txt").write_text("\r\n".join(lines), encoding="utf-16")
    result = wavemma(*REPLAY, "--dump", "wave.txt", "--view", "registers")
    assert result.stdout.splitlines() == [f"a{i}:" + " 41880000" * 64 for i in range(4, 8)]
    assert wavemma.json(*REPLAY, "--dump", "-", stdin=DUMP + "\n")["d"][0][0] == 33
    assert "overwrite" in wavemma.error(*REPLAY, "--dump", "wave.txt", "-o", "wave.txt")


def test_the_dumps_mode_is_honoured(wavemma):
    # 16 * 256 * 256 overflows f16.
    line = ("run", "-t", "gfx1201", "--asm", "v_wmma_f16_16x16x16_f16 v[0:3], v[4:7], v[4:7], 0")
    options = (*line, "--dump", "v[4:7]: 5c005c00; mode 0x8003f0", "--hex")
    assert wavemma.json(*options)["d"][0][0] == "7bff"
    assert wavemma.json(*options, "--mode", "fp16_ovfl:0")["d"][0][0] == "7c00"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("run",), "name an instruction"),
        ((*MFMA, "--a", "1"), "give both --a and --b"),
        ((*MFMA, "--a", "1 2 3", "--b", "1 2 3"), "--b has K = 1, but --a has K = 3"),
        ((*MFMA, "--a", "1; 2", "--b", "1 2", "--c", "1 2"), "--c has M = 1, but --a has M = 2"),
        ((*MFMA, "--a", "1 " * 17, "--b", "1"), "'wavemma gemm' takes any size"),
        ((*BLOCKS, "--a", ";".join(["1 " * 16] * 4), "--b", "1"), "looks transposed"),
        ((*BLOCKS, "--a", "[[[1, 2]], [[3, 4]]]", "--b", "1"), "has 4 blocks"),
        ((*MFMA, "--a", "1", "--b", "1", "--index", "0 1"), "not a sparse instruction"),
        ((*MFMA, "--registers", "--a", "1", "--b", "1", "--scale-a", "1"), "not a scaled instruction"),
        ((*SPARSE, "--a", "1", "--b", "1"), "Without --index, A is dense"),
        ((*SPARSE, "--a", "1", "--b", "1", "--index", "1"), "or one pair"),
        ((*SPARSE, "--a", "1 2 3", "--b", "1", "--index", "0 1"), "come in pairs"),
        ((*SPARSE, "--registers", "--a", "1", "--b", "1"), "needs --index"),
        ((*SCALED, "--a", "1", "--b", "1", "--scale-a", "1 2"), "K/block = 2"),
        ((*MFMA, "--registers", "--a", "1 2 3", "--b", "0"), "2 registers in 64 lanes"),
        ((*MFMA, "--registers", "--a", "1.5", "--b", "0"), "1.5"),
        ((*MFMA, "--a", "1", "--b", "1", "--dump", DUMP), "--dump needs --asm"),
        ((*MFMA, "--a", "1", "--b", "1", "-o", "-", "--format", "json"), "cannot be used"),
        (REPLAY, "--asm needs --dump"),
        ((*REPLAY, "--dump", "v0: 0"), "v1 (operand a); v[2:3] (operand b)"),
        ((*REPLAY, "--dump", "missing.txt"), "missing.txt"),
        ((*REPLAY, "--dump", "missing"), "missing"),
        ((*REPLAY, "--dump", DUMP, "--a", "1"), "--a cannot be used with --asm"),
        ((*REPLAY, "--dump", DUMP, "--modifiers", "cbsz:0"), "--modifiers cannot be used with --asm"),
        (("run", "--cases", "-", "--hex"), "--cases cannot be used with --hex"),
    ],
)
def test_bad_usage_is_explained(wavemma, arguments, message):
    assert message in wavemma(*arguments, status=2).stderr
