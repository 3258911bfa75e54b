"""torch tensors in, and torch tensors out."""

import numpy as np
import pytest
from support import QUIET, OnlyDlpack, normal, python, whole

import wavemma

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings(QUIET)


def tensor(array, dtype):
    return torch.from_numpy(array).to(getattr(torch, dtype))


@pytest.mark.parametrize(
    ("target", "dtype"),
    [
        ("gfx942", "float64"),
        ("gfx942", "float32"),
        ("gfx942", "float16"),
        ("gfx942", "bfloat16"),
        ("gfx942", "float8_e4m3fnuz"),
        ("gfx942", "float8_e5m2fnuz"),
        ("gfx1201", "float8_e4m3fn"),
        ("gfx1201", "float8_e5m2"),
        ("gfx1201", "int8"),
    ],
)
@pytest.mark.parametrize(
    "view", [lambda x: x, lambda x: x.T, lambda x: x[1::2, 3::2], lambda x: x[:1].expand(21, 21), lambda x: x[:0, :0]]
)
def test_any_type_and_strides(target, dtype, view):
    a, b = (view(tensor(whole((21, 21), "f4", seed), dtype)) for seed in (1, 2))
    b = b if a.shape[1] == b.shape[0] else b.T
    d = wavemma.gemm(a, b, target=target)
    assert d.dtype == {"float64": torch.float64, "int8": torch.int32}.get(dtype, torch.float32)
    assert torch.equal(d.double(), a.double() @ b.double())


def test_the_bits_are_those_for_numpy():
    a = normal((20, 64), "f4")
    expected = wavemma.gemm(*(x.astype(wavemma.dtype_of("bf16")) for x in (a, a.T)), out_format="bf16")
    d = wavemma.gemm(tensor(a, "bfloat16"), tensor(a, "bfloat16").T, out_format=torch.bfloat16)
    assert d.dtype == torch.bfloat16
    assert np.array_equal(d.view(torch.int16), expected.view(np.int16))


def test_parameters_and_lazy_negation():
    a = torch.nn.Parameter(tensor(whole((8, 8), "f4"), "float32"))
    negated = torch.complex(a, a).conj().imag
    assert negated.is_neg()
    d = wavemma.gemm(a, negated, torch.tensor(1.0))
    assert torch.equal(d, 1 - a @ a)
    assert not d.requires_grad


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.eye(4).to_sparse(),
        lambda: torch.empty(4, 4, device="meta"),
        lambda: torch.ones(4, 4, dtype=torch.bool),
    ],
)
def test_other_tensors_are_refused(make):
    with pytest.raises(TypeError, match=r"^b "):
        wavemma.gemm(torch.eye(4), make())


@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_dlpack_carries_the_types_that_numpy_lacks(dtype):
    a = tensor(whole((9, 40), "f4"), dtype)
    assert np.array_equal(wavemma.gemm(OnlyDlpack(a), OnlyDlpack(a.T), target="gfx950"), a.float() @ a.float().T)


@pytest.mark.parametrize("wrap", [lambda x: x, OnlyDlpack])
def test_packed_fp4_has_pairs_along_k(wrap):
    x, w = (whole((rows, 256), wavemma.dtype_of("fp4")) for rows in (5, 16))
    px, pw = (torch.from_numpy(y.view("u1")[:, ::2] | y.view("u1")[:, 1::2] << 4) for y in (x, w))
    for b in pw.T, pw.T.contiguous():
        d = wavemma.gemm(wrap(px.view(torch.float4_e2m1fn_x2)), wrap(b.view(torch.float4_e2m1fn_x2)), target="gfx950")
        assert np.array_equal(d, x.astype("f4") @ w.astype("f4").T)
    shuffled = wavemma.preshuffle(pw.view(torch.float4_e2m1fn_x2), "weights-16")
    assert shuffled.dtype == torch.float4_e2m1fn_x2
    assert np.array_equal(wavemma.decode(shuffled, "fp4"), wavemma.preshuffle(w, "weights-16").astype("f8"))


def packed_rows(codes):
    return torch.from_numpy(codes.view("u1")[..., ::2] | codes.view("u1")[..., 1::2] << 4).view(torch.float4_e2m1fn_x2)


@pytest.mark.parametrize(
    "options",
    [
        {"target": "gfx950"},
        {"target": "gfx1250", "split_k": 2},
        {"target": "gfx950", "scale_a": np.float32(3)},
        {"target": "gfx942", "instruction": "v_mfma_f32_16x16x16_f16"},
    ],
)
@pytest.mark.parametrize("weights", [(20,), (3, 20), (2, 1, 1)])
def test_packed_fp4_is_batched_broadcast_and_converted_like_any_operand(options, weights):
    x, w = (whole((*lines, 200), wavemma.dtype_of("fp4")) for lines in ((3, 5), weights))
    expected = wavemma.gemm(x, w.swapaxes(-1, -2), **options)
    assert np.array_equal(wavemma.gemm(packed_rows(x), packed_rows(w).mT, **options), expected)
    assert np.array_equal(wavemma.gemm(packed_rows(x)[:, ::2], packed_rows(w).mT, **options), expected[..., ::2, :])


@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"])
def test_quantize_rounds_as_torch_does(dtype):
    x = torch.from_numpy(normal((50, 50), "f4"))
    rounded = wavemma.quantize(x, getattr(torch, dtype))
    assert rounded.dtype == getattr(torch, dtype)
    assert torch.equal(rounded.float(), x.to(rounded.dtype).float())


def test_formats_that_torch_lacks_come_back_as_codes():
    x = torch.tensor([[-6.0, 1, 0.5, 3] * 8])
    values, scales = wavemma.quantize_mx(4 * x, "fp4", operand="a")
    assert (values.dtype, scales.dtype) == (torch.uint8, torch.float8_e8m0fnu)
    assert torch.equal(wavemma.decode(values, "fp4"), x.double())
    d = wavemma.gemm(
        values, values.T, target="gfx950", a_format="fp4", b_format="fp4", scale_a=scales, scale_b=scales.T
    )
    assert torch.equal(d, 16 * x @ x.T)
    assert wavemma.quantize(x, "i4")[0, :2].tolist() == [-6, 1]


def test_registers_are_tensors_too():
    a = tensor(whole((16, 16), "f4"), "bfloat16")
    name = "v_mfma_f32_16x16x16_bf16"
    d = wavemma.run_registers(name, wavemma.pack(name, "a", a), wavemma.pack(name, "b", a))
    assert torch.equal(wavemma.unpack(name, "d", d), a.float() @ a.float())


def test_torch_is_not_imported_for_arrays():
    code = "import sys, wavemma; wavemma.gemm_result([[1.0]], [[2.0]]); print('torch' in sys.modules)"
    assert python("-c", code) == "False\n"


def test_assert_matches_takes_tensors():
    a = tensor(normal((32, 64), "f4"), "bfloat16").requires_grad_()
    d = wavemma.gemm(a, a.T).bfloat16()
    wavemma.testing.assert_matches(d, a, a.T)
    with pytest.raises(AssertionError):
        wavemma.testing.assert_matches(-d, a, a.T)
