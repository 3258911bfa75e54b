"""Quantizers with scales, and pre-shuffles, against the rules of aiter, Quark and Triton, written in NumPy."""

import ml_dtypes
import numpy as np
import pytest
from support import QUIET, command, normal, same_bits

import wavemma

pytestmark = pytest.mark.filterwarnings(QUIET)

F32 = np.float32
MX_TYPES = ["float8_e4m3fn", "float8_e5m2", "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"]


def cast(values, dtype):
    largest = F32(ml_dtypes.finfo(dtype).max)
    return values.clip(-largest, largest).astype(dtype)


def scale_exponents(largest, dtype, rule):
    """On the bits of f32, as Quark's `even_round` and Triton's `downcast_to_mxfp` work."""
    info = ml_dtypes.finfo(dtype)
    if rule == "up":
        return ((largest / F32(info.max)).view(np.int32) + 0x7FFFFF >> 23) - 127
    half = 1 << 22 - info.nmant if rule == "even" else 0
    return (largest.view(np.int32) + half >> 23) - 127 - (info.maxexp - 1)


@pytest.mark.parametrize("rule", ["floor", "even", "up"])
@pytest.mark.parametrize("dtype", MX_TYPES)
def test_mx_scales_follow_each_rule(dtype, rule):
    x = normal((48, 4, 32), F32) / 8
    # Every sixteenth from 1 to 2 with its neighbours, so each rule's threshold is met from both sides.
    x[:, 0, 5] = (
        ((np.arange(16, 32, dtype=F32) / 16).view(np.int32)[:, None] + [-1, 0, 1]).astype("i4").view(F32).ravel()
    )
    exponents = scale_exponents(abs(x).max(-1), dtype, rule)
    expected = cast(np.ldexp(x, -exponents[..., None]), dtype).reshape(48, 128)
    x = x.reshape(48, 128)
    for source in x, x.astype(np.float64), np.asfortranarray(x):
        values, scales = wavemma.quantize_mx(source, dtype, operand="a", scale_rounding=rule)
        assert np.array_equal(scales.view(np.uint8), exponents + 127)
        assert same_bits(values, expected)
    values, scales = wavemma.quantize_mx(x.T.copy(), dtype, operand="b", scale_rounding=rule)
    assert np.array_equal(scales.view(np.uint8).T, exponents + 127)
    assert same_bits(values.T, expected)


@pytest.mark.parametrize(
    ("per", "rows", "cols"),
    [("tensor", 70, 4200), ("row", 1, 4200), ("column", 70, 1), ((1, 128), 1, 128), ("32x100", 32, 100)],
)
@pytest.mark.parametrize(("dtype", "largest"), [("float8_e4m3fnuz", 224), ("float8_e5m2", None)])
def test_float_scales_are_aiters(per, rows, cols, dtype, largest):
    x = normal((2, 70, 4200), F32).astype(ml_dtypes.bfloat16)
    x[1, 3] = 0
    wide = x.astype(F32)
    most = np.maximum.reduceat(np.maximum.reduceat(abs(wide), range(0, 70, rows), 1), range(0, 4200, cols), 2)
    expected = np.where(most == 0, F32(1), most / F32(largest or ml_dtypes.finfo(dtype).max))
    values, scales = wavemma.quantize_scaled(x, dtype, per=per, largest=largest)
    assert same_bits(scales, expected)
    assert same_bits(values, cast(wide / expected.repeat(rows, 1).repeat(cols, 2)[:, :70, :4200], dtype))


def test_a_float_scale_of_integers_and_of_an_infinity():
    values, scales = wavemma.quantize_scaled(np.array([[254, -5, 3], [1, np.inf, 2]]), "i8", per="row")
    assert values.tolist() == [[127, -2, 2], [0, 0, 0]]
    np.testing.assert_array_equal(scales, [[2], [np.nan]])


@pytest.mark.parametrize(("dtype", "run"), [("f16", 8), ("fp8", 16), ("fp4", 32)])
@pytest.mark.parametrize("rows", [16, 32])
def test_weights_are_shuffled_in_tiles_of_16_bytes(dtype, run, rows):
    w = wavemma.quantize(normal((2, 64, 128), F32), dtype)
    shuffled = wavemma.preshuffle(w, f"weights-{rows}")
    assert same_bits(shuffled, w.reshape(2, -1, rows, 128 // run, run).swapaxes(2, 3).reshape(w.shape))
    assert same_bits(wavemma.preshuffle(shuffled, f"weights-{rows}", inverse=True), w)


@pytest.mark.parametrize(
    ("order", "rows", "split", "axes"),
    [
        ("scales-16", 64, (2, 16, 3, 2, 4), (0, 3, 5, 2, 4, 1)),
        ("aiter-scales", 256, (2, 16, 3, 2, 4), (0, 3, 5, 2, 4, 1)),
        ("scales-32", 64, (32, 3, 4, 2), (0, 2, 4, 1, 3)),
    ],
)
def test_scales_are_padded_and_shuffled(order, rows, split, axes):
    scales = np.random.default_rng(0).integers(0, 255, (40, 19), np.uint8)
    padded = np.pad(scales, ((0, rows - 40), (0, 5)), constant_values=127)
    shuffled = wavemma.preshuffle(scales, order)
    assert same_bits(shuffled, padded.reshape(-1, *split).transpose(axes).reshape(padded.shape))
    assert same_bits(wavemma.preshuffle(shuffled, order, inverse=True), padded)


def test_the_commands_give_the_same(tmp_path):
    x = normal((32, 256), F32)
    np.save(tmp_path / "x.npy", x)
    for flags, expected in [
        ("--per 1x128 --largest 224", wavemma.quantize_scaled(x, "fp8", per=(1, 128), largest=224)),
        ("--operand a --scale-rounding up", wavemma.quantize_mx(x, "fp8", operand="a", scale_rounding="up")),
    ]:
        command(*f"quantize x.npy --to fp8 -o q.npy --scales s.npy {flags}".split(), cwd=tmp_path)
        assert [np.load(tmp_path / name).tobytes() for name in ("q.npy", "s.npy")] == [y.tobytes() for y in expected]
    command("preshuffle", "s.npy", "--order", "scales-32", "-o", "t.npy", cwd=tmp_path)
    assert np.load(tmp_path / "t.npy").tobytes() == wavemma.preshuffle(expected[1], "scales-32").tobytes()


def test_no_batches_keep_the_shapes():
    x = np.ones((0, 64, 40), F32)
    assert [y.shape for y in wavemma.quantize_mx(x, "fp4", operand="b")] == [(0, 64, 40), (0, 2, 40)]
    assert [y.shape for y in wavemma.quantize_scaled(x, "fp8", per="row")] == [(0, 64, 40), (0, 64, 1)]
    assert wavemma.preshuffle(np.ones((0, 2**17 - 1, 2**17 - 1), np.uint8), "scales-16").shape == (0, 2**17, 2**17)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: wavemma.quantize_mx(x, "fp4", operand="a", scale_rounding="ceil"), "floor or even or up"),
        (lambda x: wavemma.quantize_mx(x, "fp4", operand="a", scale_rounding="up", scale_format="e4m3"), "only e8m0"),
        (lambda x: wavemma.quantize_scaled(x, "fp8", per=(0, 4)), "such as 1x128"),
        (lambda x: wavemma.quantize_scaled(x, "bf16", per="row"), "at most 8 bits"),
        (lambda x: wavemma.quantize_scaled(x, "e4m3fnuz", per="row", largest=448), "from 1 to 240"),
        (lambda x: wavemma.preshuffle(x, "weights-32"), "whole 32x4 tiles"),
        (lambda x: wavemma.preshuffle(x, "scales-16"), "must be e8m0"),
        (lambda x: wavemma.preshuffle(wavemma.quantize(x, "fp6"), "weights-16"), "no whole number of e2m3"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(wavemma.Error, match=message):
        call(np.ones((16, 32), F32))
