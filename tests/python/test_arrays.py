"""Operands are read where they are, whatever their strides, and dimensions before their own are broadcast."""

import ml_dtypes
import numpy as np
import pytest
from support import QUIET, OnlyDlpack, normal, product, python, same_bits, whole

import wavemma

pytestmark = pytest.mark.filterwarnings(QUIET)

MFMA = "v_mfma_f32_16x16x16_f16"


def field_of_records(x):
    """Its strides are no multiple of its entries' size."""
    records = np.zeros(x.shape, [("flag", "u1"), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


VIEWS = [
    lambda x: x.swapaxes(-1, -2),
    lambda x: x[::-1, :, ::-1, ::-1],
    lambda x: x.swapaxes(0, 1).swapaxes(1, 2).copy().swapaxes(2, 1).swapaxes(1, 0),
    lambda x: np.broadcast_to(x[:1, :, :, :1], x.shape),
    lambda x: x[1, 2].T,
    field_of_records,
]


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, ml_dtypes.float4_e2m1fn])
def test_a_view_gives_what_its_copy_gives(view, dtype):
    x = view(normal((2, 3, 40, 40), dtype))
    for call in (
        lambda y: wavemma.gemm(y, y, instruction=MFMA),
        lambda y: wavemma.gemm(y, y[..., :1, :].swapaxes(-1, -2), y[..., :1], instruction=MFMA, beta=2),
        lambda y: wavemma.quantize(y, "fp8"),
        lambda y: wavemma.quantize_mx(y, "fp6", operand="a")[0],
        lambda y: wavemma.quantize_scaled(y, "fp8", per="column")[1],
    ):
        assert same_bits(call(x), call(x.copy()))


def test_a_dlpack_object_is_an_operand():
    a, b = whole((5, 40), np.float16), whole((7, 40), np.float16).T
    assert np.array_equal(wavemma.gemm(OnlyDlpack(a), OnlyDlpack(b)), product(a, b))
    with pytest.raises(TypeError, match="b has the DLPack type"):
        wavemma.gemm(a, OnlyDlpack(b.astype(np.complex64)))


def test_weights_are_not_copied():
    script = """if True:
        import numpy as np, wavemma
        def peak():
            return int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]) * 1024
        w = np.ones((4096, 4096), np.float16)
        before = peak()
        assert (wavemma.gemm_result(w[:1], w.T, threads=1).d == 4096).all()
        print((peak() - before) / w.nbytes)
    """
    assert float(python("-c", script, ASAN_OPTIONS="detect_leaks=0:quarantine_size_mb=0")) < 0.9


def test_a_code_too_wide_for_its_format_is_refused_in_a_view():
    codes = np.zeros((200, 200), np.uint8)
    codes[150, 70] = 0x10
    for call in (lambda x: wavemma.gemm(x, x, target="gfx950"), lambda x: wavemma.quantize(x, "f16")):
        with pytest.raises(wavemma.Error, match=r"entry \[70\]\[150\] is 16"):
            call(codes.view(ml_dtypes.float4_e2m1fn).T)


@pytest.mark.parametrize("operand", ["a", "b"])
def test_a_prepared_operand_is_a_copy_with_its_scales(operand):
    x, w = normal((70, 256), np.float32), normal((33, 256), np.float32)
    (a, scale_a), (b, scale_b) = (wavemma.quantize_mx(y, "fp4", operand="a") for y in (x, w))
    plain = {"a": a, "b": b.T, "scale_a": scale_a, "scale_b": scale_b.T, "target": "gfx950"}
    expected = wavemma.gemm(**plain)
    values, scales = plain.pop(operand), plain.pop(f"scale_{operand}")
    prepared = {operand: wavemma.prepare(values, operand=operand, scales=scales)}
    values[...] = 0
    assert same_bits(wavemma.gemm(**plain, **prepared), expected)
    wavemma.testing.assert_matches(expected, **plain, **prepared)
    with pytest.raises(wavemma.Error, match=f"leave out scale_{operand}"):
        wavemma.gemm(**plain, **prepared, **{f"scale_{operand}": scales})


def test_what_cannot_be_prepared():
    x = np.ones((4, 4), np.float16)
    assert wavemma.gemm(x, wavemma.prepare(x[:, :0])).shape == (4, 0)
    with pytest.raises(wavemma.Error, match="a was prepared as b"):
        wavemma.gemm(wavemma.prepare(x), x)
    with pytest.raises(wavemma.Error, match="this is 1x4x4"):
        wavemma.prepare(x[None])


def test_executions_are_batched():
    a, b, c = whole((2, 1, 16, 16), np.float16), whole((3, 16, 16), np.float16), whole((16, 16), np.float32)
    assert np.array_equal(wavemma.run(MFMA, a, b, c), product(a, b) + c)
    assert wavemma.run(MFMA, a[:0], b).shape == (0, 3, 16, 16)
    ra = np.array([[wavemma.pack(MFMA, "a", x[0])] for x in a])
    rb = np.array([wavemma.pack(MFMA, "b", x) for x in b])
    d = wavemma.run_registers(MFMA, ra, rb, wavemma.pack(MFMA, "c", c))
    assert np.array_equal([[wavemma.unpack(MFMA, "d", x) for x in row] for row in d], product(a, b) + c)
    with pytest.raises(wavemma.Error, match="b has 3 batches, but the operands before it have 2"):
        wavemma.run_registers(MFMA, ra[:, 0], rb)


def test_blocks_come_after_executions():
    a, b = whole((3, 4, 16, 4), np.float16), whole((4, 4, 16), np.float16)
    assert np.array_equal(wavemma.run("v_mfma_f32_16x16x4_4b_f16", a, b), product(a, b))


def test_any_execution_can_lower_the_evidence():
    a = np.zeros((2, 8, 32), np.uint32)
    a[1, 0, 0] = 0x3C00
    with pytest.warns(wavemma.Note, match="copies"):
        wavemma.run_registers("v_wmma_f32_16x16x16_f16", a, a, target="gfx1100")
