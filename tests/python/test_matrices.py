"""wavemma.gemm with NumPy arrays."""

import json
import pickle
import warnings

import ml_dtypes
import numpy as np
import pytest
from support import QUIET, command, normal, product, python, same_bits, whole

import wavemma

pytestmark = pytest.mark.filterwarnings(QUIET)

BF16 = ml_dtypes.bfloat16


@pytest.mark.parametrize(
    ("target", "a_type", "b_type", "name", "d_type"),
    [
        ("gfx908", BF16, BF16, "v_mfma_f32_16x16x8bf16", np.float32),
        ("gfx90a", BF16, BF16, "v_mfma_f32_16x16x16bf16_1k", np.float32),
        ("gfx90a", np.float64, np.float64, "v_mfma_f64_16x16x4f64", np.float64),
        ("gfx942", np.float16, np.float16, "v_mfma_f32_16x16x16_f16", np.float32),
        ("gfx942", np.float32, np.float32, "v_mfma_f32_16x16x4_f32", np.float32),
        ("gfx942", ml_dtypes.float8_e4m3fnuz, ml_dtypes.float8_e5m2fnuz, "v_mfma_f32_16x16x32_fp8_bf8", np.float32),
        ("gfx942", np.int8, np.int8, "v_mfma_i32_16x16x32_i8", np.int32),
        ("gfx950", BF16, BF16, "v_mfma_f32_16x16x32_bf16", np.float32),
        ("gfx950", ml_dtypes.float4_e2m1fn, ml_dtypes.float6_e3m2fn, "v_mfma_f32_16x16x128_f8f6f4", np.float32),
        ("gfx1100", ml_dtypes.int4, ml_dtypes.int4, "v_wmma_i32_16x16x16_iu4", np.int32),
        ("gfx1201", np.float16, np.float16, "v_wmma_f32_16x16x16_f16", np.float32),
        ("gfx1201", ml_dtypes.float8_e5m2, ml_dtypes.float8_e4m3fn, "v_wmma_f32_16x16x16_bf8_fp8", np.float32),
        ("gfx1250", ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e4m3fn, "v_wmma_f32_16x16x128_fp8_fp8", np.float32),
    ],
)
def test_picks_the_usual_instruction_and_says_which(target, a_type, b_type, name, d_type):
    a, b, c = whole((19, 70), a_type), whole((70, 23), b_type), whole((19, 23), d_type)
    with pytest.warns(wavemma.Note, match=name) as notes:
        d = wavemma.gemm(a, b, c, target)
    assert notes[0].filename == __file__
    assert same_bits(d, (product(a, b) + c).astype(d_type))
    assert wavemma.usual_instruction(a_type, b_type, target=target).name == name


def test_types_that_the_target_lacks_are_refused():
    ocp = whole((4, 4), ml_dtypes.float8_e4m3fn)
    with pytest.raises(wavemma.Error, match=r"gfx942 has no instruction for e4m3fn x e4m3fn; .*e4m3fnuz"):
        wavemma.gemm(ocp, ocp)


def test_a_named_instruction_on_its_own_types_is_silent():
    a = normal((4, 4), BF16)
    with warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always")
        wavemma.gemm(a, a, instruction="v_mfma_f32_16x16x16_bf16")
    assert notes == []


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({}, ""),
        ({"k_order": 8}, "--k-order 8"),
        ({"k_order": [*range(4), *range(8, 12), *range(4, 8), *range(12, 16)]}, "--k-order 0-3,8-11,4-7,12-15"),
        (
            {"split_k": np.int64(3), "split_tile": 16, "reduction": (2, 0, 1)},
            "--split-k 3 --split-tile 16 --reduction 2,0,1",
        ),
        ({"alpha": 0.3, "beta": np.float32(2), "unfused": True}, "--alpha 0.3 --beta 2 --unfused"),
        ({"out_format": np.float16, "rounding": "toward-zero"}, "--out-format f16 --rounding toward-zero"),
        (
            {"wave": 64, "swap_operands": True, "modifiers": "neg_lo:[1,0,0]"},
            "--wave 64 --swap-operands --modifiers neg_lo:[1,0,0]",
        ),
        ({"arithmetic": "exact"}, "--arithmetic exact"),
    ],
)
def test_keywords_mean_what_the_commands_flags_do(tmp_path, keywords, flags):
    operands = {"a": normal((20, 100), np.float16), "b": normal((100, 24), np.float16), "c": normal((20, 24), "f4")}
    for name, array in operands.items():
        np.save(tmp_path / name, array)
    line = f"gemm -t gfx1201 v_wmma_f32_16x16x16_f16 --a a.npy --b b.npy --c c.npy -o d.npy {flags}"
    command(*line.split(), cwd=tmp_path)
    assert same_bits(wavemma.gemm(**operands, target="gfx1201", **keywords), np.load(tmp_path / "d.npy"))


def test_a_model_file_is_taken_as_a_path(tmp_path):
    path = tmp_path / "model.json"
    path.write_text(
        json.dumps(
            {"format": "wavemma-arithmetic", "version": 1, "name": "mine", "algorithm": "exact", "step_length": 0}
        )
    )
    # 2^24 + 1 + 2^-10 lies above the tie. CDNA3 would cut the last term off, and round down.
    a, b = np.array([[4096, 1, 2**-10]], np.float16), np.array([[4096], [1], [1]], np.float16)
    assert wavemma.gemm(a, b) == 2**24
    assert wavemma.gemm(a, b, arithmetic=path) == 2**24 + 2


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "view",
    [
        np.transpose,
        lambda x: x[::-1, ::-1],
        lambda x: np.repeat(np.repeat(x, 2, 0), 3, 1)[::2, ::3],
        lambda x: np.broadcast_to(x[0], x.shape),
        lambda x: x.astype(">f2"),
        unaligned,
    ],
)
def test_any_memory_order_is_read(view):
    a, b = view(whole((24, 24), np.float16, 1)), view(whole((24, 24), np.float16, 2))
    d = wavemma.gemm(a, b, a)
    assert np.array_equal(d, product(a, b) + a)
    assert d.flags.writeable


@pytest.mark.parametrize(("m", "n", "k"), [(0, 3, 4), (3, 0, 4), (2, 3, 0), (0, 0, 0)])
def test_empty_matrices(m, n, k):
    c = whole((m, n), np.float32)
    assert same_bits(wavemma.gemm(np.ones((m, k), BF16), np.ones((k, n), BF16), c), c)


def test_batches_and_broadcasts():
    a, b, row = whole((2, 3, 5, 40), BF16), whole((40, 6), BF16), whole((6,), np.float32)
    assert np.array_equal(wavemma.gemm(a, b, row), product(a, b) + row)
    assert np.array_equal(wavemma.gemm(a, b, 2), product(a, b) + 2)
    many, bias = whole((4, 1, 3, 40, 6), BF16), whole((2, 1, 5, 1), np.float32)
    assert np.array_equal(wavemma.gemm(a[:, :1], many, bias), product(a[:, :1], many) + bias)
    assert np.array_equal(wavemma.gemm(a, b, row[None], beta=2), product(a, b) + 2 * row)
    assert wavemma.gemm(a[:0], b).shape == (0, 3, 5, 6)


def test_other_types_are_rounded_with_a_note_and_unsigned_arrays_hold_codes():
    a, b = normal((8, 32), np.float32), normal((32, 8), BF16)
    expected = wavemma.gemm(a.astype(BF16), b)
    with pytest.warns(wavemma.Note, match="a is rounded to bf16"):
        assert same_bits(wavemma.gemm(a, b, instruction="v_mfma_f32_16x16x16_bf16"), expected)
    assert same_bits(wavemma.gemm(a.astype(BF16).view(np.uint16), b, a_format="bf16"), expected)


@pytest.mark.parametrize(("target", "block"), [("gfx950", 32), ("gfx1250", 32), ("gfx1250", 16)])
def test_scales_choose_a_scaled_instruction(target, block):
    a, b = whole((5, 128), ml_dtypes.float4_e2m1fn), whole((128, 7), ml_dtypes.float4_e2m1fn)
    scale_a, scale_b = 2.0 ** whole((5, 128 // block), "f8"), 2.0 ** whole((128 // block, 7), "f8")
    result = wavemma.gemm_result(a, b, target=target, scale_a=scale_a.astype(ml_dtypes.float8_e8m0fnu), scale_b=scale_b)
    assert result.instruction.scale_block == block
    assert np.array_equal(
        result.d, (a.astype("f8") * scale_a.repeat(block, 1)) @ (b.astype("f8") * scale_b.repeat(block, 0))
    )
    assumed = target == "gfx1250"
    assert (result.evidence.arithmetic == "assumed") == assumed
    assert any("assumed" in note for note in result.notes) == assumed


def test_no_batches_with_scales():
    a = np.ones((0, 4, 32), ml_dtypes.float8_e5m2)
    assert wavemma.gemm(a, a.transpose(0, 2, 1), target="gfx950", scale_a=np.ones((0, 4, 1))).shape == (0, 4, 4)


def test_an_index_chooses_a_sparse_instruction():
    stored, b = whole((4, 16), np.float16), whole((32, 4), np.float16)
    dense = np.zeros((4, 32))
    dense[:, 1::2] = stored
    assert np.array_equal(wavemma.gemm(stored, b, index=np.tile([1, 3], (4, 8))), product(dense, b))


def test_an_instruction_object_carries_its_target():
    instruction = wavemma.find_instruction("v_wmma_f32_16x16x16_f16", target="rdna4", modifiers="neg_lo:[0,0,1]")
    a = whole((4, 4), np.float16)
    assert np.array_equal(wavemma.gemm(a, a, 5, instruction=pickle.loads(pickle.dumps(instruction))), product(a, a) - 5)
    with pytest.raises(wavemma.Error, match="target='gfx942' contradicts"):
        wavemma.gemm(a, a, target="gfx942", instruction=instruction)


@pytest.mark.parametrize(
    ("keywords", "kind", "message"),
    [
        ({"b": np.ones((5, 4), BF16)}, ValueError, "B is 5x4; it must be 4x4"),
        ({"a": np.ones(4, BF16)}, ValueError, "a must have at least two dimensions"),
        ({"a": np.ones((4, 4), complex)}, TypeError, "a has the type complex128"),
        ({"b": np.ones((4, 4), ml_dtypes.float8_e4m3)}, TypeError, "b has the type float8_e4m3,"),
        ({"c": np.ma.ones((4, 4))}, TypeError, "c is a masked array"),
        ({"target": "gfx1030"}, ValueError, "gfx1030"),
        ({"target": ""}, ValueError, "target"),
        ({"instruction": "v_mfma_f32_16x16x16_bf17"}, ValueError, "v_mfma_f32_16x16x16_bf16"),
        ({"k_order": 3}, ValueError, "power of two"),
        ({"splitk": 2}, TypeError, "did you mean 'split_k'"),
        ({"split_k": "two"}, TypeError, "split_k cannot be 'two'"),
        ({"split_k": 0}, ValueError, "split_k takes a whole number from 1 to 4096"),
        ({"reduction": "tree"}, ValueError, "reduction cannot be used with an unsplit K; add split_k"),
        ({"beta": 2}, ValueError, "beta cannot be used with an absent C"),
        ({"unfused": True}, ValueError, 'add c_entry="after"'),
        ({"alpha": np.inf}, ValueError, "alpha takes a finite number"),
        ({"out_format": "bf16", "rounding": "up"}, ValueError, "nearest-even or toward-zero, not 'up'"),
        ({"threads": -1}, ValueError, "threads"),
        ({"scale_a": np.ones((1, 1), ml_dtypes.float8_e8m0fnu)}, ValueError, "gfx942 has no instruction with a scale"),
    ],
)
def test_bad_input_is_an_ordinary_exception(keywords, kind, message):
    with pytest.raises(kind, match=message) as raised:
        wavemma.gemm(**{"a": np.ones((4, 4), BF16), "b": np.ones((4, 4), BF16), **keywords})
    assert type(pickle.loads(pickle.dumps(raised.value))) is raised.type


# The other thread can send the signal only if the GIL is released, and without the signal the call would take minutes.
INTERRUPTED = """
import os, signal, threading, numpy as np, wavemma
signal.signal(signal.SIGINT, signal.default_int_handler)
a = np.ones((4096, 4096), np.float16)
batches = np.full((1, 4096, 4096), np.nan, np.float16).repeat(2, 0)
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    wavemma.gemm_result(batches, a, threads=2, split_k=256)
except KeyboardInterrupt:
    print("interrupted", wavemma.gemm_result(a[:1], a[:, :1]).d.item())
"""


def test_a_long_call_releases_the_gil_and_stops_at_ctrl_c():
    assert python("-c", INTERRUPTED) == "interrupted 4096.0\n"
