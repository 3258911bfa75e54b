"""Scales outside the instruction, quantized weights and 16-bit split-K parts.

Expected values are NumPy's arithmetic on the sums of plain GEMMs.
"""

import subprocess

import ml_dtypes
import numpy as np
import pytest
from support import QUIET, command, same_bits

import wavemma

pytestmark = pytest.mark.filterwarnings(QUIET)

BF16, F16, F32, FP8 = ml_dtypes.bfloat16, np.float16, np.float32, ml_dtypes.float8_e4m3fnuz
M, N, K = 20, 150, 320


def operands(dtype=FP8, m=M, n=N, k=K):
    random = np.random.default_rng(0)
    size = 40 if dtype == np.int8 else 1
    return [(size * random.normal(size=shape)).clip(-127, 127).astype(dtype) for shape in ((m, k), (k, n))]


def scales(*shape, dtype=F32):
    return np.random.default_rng(shape).uniform(0.01, 3, shape).astype(dtype)


def spread(blocks, block, shape):
    """A number for each element."""
    return blocks.astype(F32).repeat(block[0], 0).repeat(block[1], 1)[: shape[0], : shape[1]]


def promoted(total, sums, a, b, order="a-first", unfused=False):
    sums = sums.astype(F32)
    x, y = {"a-first": (sums * a, b), "b-first": (sums * b, a), "product": (sums, a * b)}[order]
    return x * y + total if unfused else (x.astype(np.longdouble) * y + total).astype(F32)


def block_scaled(a, b, full_a, full_b, firsts, step, rule=(), **options):
    total = F32(0)
    for k in firsts:
        sums = wavemma.gemm(a[:, k : k + step], b[k : k + step], **options)
        total = promoted(total, sums, full_a[:, k, None], full_b[None, k], *rule)
    return total


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("unfused", [False, True])
@pytest.mark.parametrize("order", ["a-first", "b-first", "product"])
def test_each_k_block_is_promoted_in_the_stated_order(order, unfused, swap):
    (a, b), sa, sb = operands(), scales(M, 3), scales(3, 2)
    full = spread(sa, (1, 128), a.shape), spread(sb, (128, 128), b.shape)
    got = wavemma.gemm(a, b, scale_a=sa, scale_b=sb, scale_order=order, unfused_scales=unfused, swap_operands=swap)
    assert same_bits(got, block_scaled(a, b, *full, range(0, K, 128), 128, rule=(order, unfused), swap_operands=swap))


@pytest.mark.parametrize(
    ("dtype", "scale_type", "block_a", "block_b", "step", "options"),
    [
        (FP8, BF16, (4, 64), (128, 1), 64, {}),
        (FP8, F16, (M, K), (64, 50), 64, {"scale_block": (1, 50, 64)}),
        (FP8, F32, (1, 128), (128, 128), 64, {"promote_k": 64}),
        (np.int8, F32, (1, 128), (128, 32), 128, {}),
        (F16, ml_dtypes.float8_e8m0fnu, (1, 32), (32, 1), 32, {"instruction": "v_mfma_f32_32x32x8_f16"}),
    ],
)
def test_the_shapes_of_the_scales_give_the_blocks(dtype, scale_type, block_a, block_b, step, options):
    a, b = operands(dtype)
    sa = scales(-(-M // block_a[0]), -(-K // block_a[1]), dtype=scale_type)
    sb = scales(-(-K // block_b[0]), -(-N // block_b[1]), dtype=scale_type)
    full = spread(sa, block_a, a.shape), spread(sb, block_b, b.shape)
    expected = block_scaled(a, b, *full, range(0, K, step), step, instruction=options.get("instruction"))
    assert same_bits(wavemma.gemm(a, b, scale_a=sa, scale_b=sb, **options), expected)


@pytest.mark.parametrize("dtype", [FP8, np.int8])
@pytest.mark.parametrize(("shape_a", "shape_b"), [((), ()), ((M, 1), (1, N)), ((M,), (N,)), ((1, 1), (N,))])
def test_tensorwise_and_rowwise_scales_act_once_and_spare_the_bias(dtype, shape_a, shape_b):
    (a, b), sa, sb, bias = operands(dtype), scales(*shape_a), scales(*shape_b), scales(N, dtype=BF16)
    sums, column = wavemma.gemm(a, b, split_k=2), sa.reshape(-1, 1)
    options = {"scale_a": sa, "scale_b": sb, "split_k": 2}
    scaled = sums.astype(F32) * column * sb
    assert same_bits(wavemma.gemm(a, b, **options), scaled)
    assert same_bits(wavemma.gemm(a, b, bias, **options), promoted(bias.astype(F32), sums, column, sb))
    got = wavemma.gemm(a, b, bias, c_entry="after", out_format="bf16", **options)
    assert same_bits(got, (scaled + bias.astype(F32)).astype(BF16))


def test_a_lone_scale_is_fused_with_the_addition():
    (a, b), sa = operands(), scales(M, 3)
    ones = np.ones(b.shape, F32)
    expected = block_scaled(a, b, spread(sa, (1, 128), a.shape), ones, range(0, K, 128), 128, rule=("product",))
    assert same_bits(wavemma.gemm(a, b, scale_a=sa), expected)


def test_split_k_parts_each_promote_their_own_blocks():
    (a, b), sa, sb = operands(k=512), scales(M, 4), scales(4, 2)
    full = spread(sa, (1, 128), a.shape), spread(sb, (128, 128), b.shape)
    even, odd = (block_scaled(a, b, *full, range(first, 512, 128), 64) for first in (0, 64))
    assert same_bits(wavemma.gemm(a, b, scale_a=sa, scale_b=sb, split_k=2, split_tile=64), even + odd)


def test_float_scales_leave_a_scaled_instruction_its_own():
    a, b = operands(ml_dtypes.float8_e4m3fn, k=128)
    names = [
        wavemma.gemm_result(a, b, target="gfx950", scale_a=sa).instruction.name
        for sa in (np.full((M, 4), 0.5, F32), scales(M, 1))
    ]
    assert ["scale" in name for name in names] == [True, False]


def test_a_shape_that_allows_two_blocks_gives_a_note():
    a, b = operands()
    notes = wavemma.gemm_result(a, b, scale_b=scales(1, 2)).notes
    assert any("blocks of 128 columns with a shorter last one, not as 2 of 75" in note for note in notes)


@pytest.mark.parametrize("scale_type", [F16, F32])
@pytest.mark.parametrize(
    ("dtype", "low", "zeros"),
    [(np.uint8, 0, 8), (ml_dtypes.uint4, 0, np.arange(5 * N, dtype=np.uint8).reshape(5, N) % 16), (np.int8, -8, None)],
)
def test_weights_are_dequantized_before_the_instruction(dtype, low, zeros, scale_type):
    a, sb = operands(F16)[0], scales(5, N, dtype=scale_type)
    codes = np.random.default_rng(1).integers(low, low + 16, (K, N))
    full_zeros = spread(zeros, (64, 1), codes.shape) if np.ndim(zeros) else F32(zeros or 0)
    b = ((codes.astype(F32) - full_zeros) * spread(sb, (64, 1), codes.shape)).astype(F16)
    assert same_bits(wavemma.gemm(a, codes.astype(dtype), scale_b=sb, zero_b=zeros), wavemma.gemm(a, b))


@pytest.mark.parametrize("dtype", [BF16, F16])
def test_parts_are_stored_and_added_in_16_bits(dtype):
    a, b = operands(BF16, k=384)
    parts = [wavemma.gemm(a[:, k : k + 128], b[k : k + 128]).astype(dtype) for k in (256, 0, 128)]
    options = {"split_k": 3, "reduction": "2,0,1"}
    stored = parts[0].astype(F32) + parts[1].astype(F32) + parts[2].astype(F32)
    assert same_bits(wavemma.gemm(a, b, part_format=dtype, **options), stored)
    atomics = wavemma.gemm(a, b, reduction_format=dtype, out_format=dtype, **options)
    assert same_bits(atomics, parts[0] + parts[1] + parts[2])


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        (FP8, {"scale_a": scales(M, 3), "scale_b": scales(3, 2), "swap_operands": True}),
        (FP8, {"scale_a": scales(M, 3), "scale_b": scales(3, 2), "scale_order": "product", "unfused_scales": True}),
        (np.int8, {"scale_a": scales(M, 1), "scale_b": scales(1, N, dtype=BF16), "c": scales(N)}),
        (FP8, {"scale_b": scales(3, 2), "split_k": 2, "reduction_format": "bf16"}),
    ],
)
def test_explain_reaches_the_bits_of_gemm(dtype, options):
    a, b = operands(dtype)
    explanation = wavemma.explain(a, b, element=(7, 140), **options)
    assert explanation.d.tobytes() == wavemma.gemm(a, b, **options)[7, 140].tobytes()
    assert "scale_b[0]" in explanation.text("all")


@pytest.mark.parametrize(
    ("dtype", "options", "message"),
    [
        (FP8, {"scale_a": scales(7, 1)}, "scale_a is 7x1 and its operand 20x320; no 7 equal blocks"),
        (FP8, {"scale_a": scales(1, 20)}, "cannot be scaled every 16 k"),
        (FP8, {"scale_a": scales(M, 3), "promote_k": 96}, "change every 128 k"),
        (FP8, {"scale_a": scales(M, 3), "scale_block": "1x1x64"}, "does not fit the scale_block"),
        (FP8, {"scale_order": "product"}, "there are none"),
        (FP8, {"zero_b": 8}, "floats of 16 bits or more"),
        (F16, {"zero_b": 8}, "quantized weights are i4, u4, i8 or u8, not f16"),
        (np.float64, {"scale_a": 2.0}, "float scales act in f32"),
        (F16, {"part_format": "bf16"}, "an unsplit K"),
        (np.int8, {"part_format": "bf16", "split_k": 2}, "are i32"),
    ],
)
def test_what_does_not_fit_is_refused(dtype, options, message):
    with pytest.raises(wavemma.Error, match=message):
        wavemma.gemm(*operands(dtype), **options)


def test_unsigned_weights_need_their_zero_point():
    with pytest.raises(wavemma.Error, match="u8 weights need a zero point"):
        wavemma.gemm(operands(F16)[0], np.ones((K, N), np.uint8), scale_b=scales(5, N))


@pytest.mark.parametrize(
    ("options", "extra"),
    [
        ({"a_format": "fp8", "scale_block": (1, 128, 128), "scale_order": "product"}, {"scale_a", "scale_b"}),
        ({"a_format": "i8", "scale_block": "rowwise", "scale_b_format": "bf16"}, {"scale_a", "scale_b"}),
        ({"a_format": "f16", "b_format": "u4", "scale_block": (1, 1, 64)}, {"scale_b", "zero_b"}),
    ],
)
def test_a_golden_set_keeps_its_scales(options, extra, tmp_path):
    wavemma.golden(size=(M, N, K), **options).save(tmp_path)
    stored = wavemma.load_golden(tmp_path)
    given = {name: getattr(stored, name) for name in ("scale_a", "scale_b", "zero_b")}
    assert {name for name, array in given.items() if array is not None} == extra
    assert same_bits(stored.d, wavemma.gemm(stored.a, stored.b, stored.c, **given, **options))
    command("golden", "--check", tmp_path)


def test_weights_beyond_the_instructions_format_are_refused():
    with pytest.raises(wavemma.Error, match="too large for f16"):
        wavemma.gemm(operands(F16)[0], np.full((K, N), 100, np.int8), scale_b=F32(1000))


def test_weights_may_be_stored_transposed_and_in_batches(tmp_path):
    a, sb = operands(F16)[0], scales(2, N, 5, dtype=F16)
    codes = np.random.default_rng(1).integers(-8, 8, (2, N, K), np.int8)
    for name, array in (("a", a), ("b", codes), ("sb", sb)):
        np.save(tmp_path / name, array)
    operand_files = ["--a", "a.npy", "--b", "b.npy", "--scale-b", "sb.npy"]
    command("gemm", "-t", "gfx942", *operand_files, "--transpose-b", "-o", "d.npy", cwd=tmp_path)
    expected = wavemma.gemm(a, (codes * sb.repeat(64, 2)).swapaxes(1, 2))
    assert same_bits(np.load(tmp_path / "d.npy"), expected)
    assert same_bits(wavemma.gemm(a, codes.swapaxes(1, 2), scale_b=sb.swapaxes(1, 2)), expected)


@pytest.mark.parametrize("dtype", ["fp8", "i8"])
def test_the_bound_takes_another_order_of_scaling_but_no_other_scale(dtype, tmp_path):
    made = wavemma.golden(size=(M, N, K), a_format=dtype, scale_block=(1, 128, 128))
    made.save(tmp_path / "set")
    for name, scale_b in (("right.npy", made.scale_b), ("wrong.npy", made.scale_b[[0, 1, 1]])):
        got = wavemma.gemm(made.a, made.b, made.c, scale_a=made.scale_a, scale_b=scale_b, scale_order="b-first")
        assert not same_bits(got, made.d)
        np.save(tmp_path / name, got)
    command("compare", "right.npy", "set", "--bound", cwd=tmp_path)
    with pytest.raises(subprocess.CalledProcessError, match="exit status 1"):
        command("compare", "wrong.npy", "set", "--bound", cwd=tmp_path)


def test_each_batch_has_its_own_scales():
    (a, b), sa, sb = operands(), scales(2, M, 3), scales(2, 3, 2)
    expected = np.stack([wavemma.gemm(a, b, scale_a=x, scale_b=y) for x, y in zip(sa, sb, strict=True)])
    assert same_bits(wavemma.gemm(a, b, scale_a=sa, scale_b=sb), expected)


@pytest.mark.parametrize(
    ("target", "dtype"), [("gfx942", ml_dtypes.float8_e4m3fnuz), ("gfx950", ml_dtypes.float8_e4m3fn)]
)
def test_e8m0_scales_in_long_blocks_are_refused_with_the_option_that_takes_them(target, dtype):
    a, b = np.ones((4, 256), dtype), np.ones((256, 4), dtype)
    scales = np.full((4, 2), 2, ml_dtypes.float8_e8m0fnu)
    with pytest.raises(wavemma.Error, match="scale_block"):
        wavemma.gemm(a, b, target=target, scale_a=scales)
    assert (wavemma.gemm(a, b, target=target, scale_a=scales, scale_block="1x128x128") == 512).all()
