"""The two products of scaled_dot_product_attention, and the modules that would fuse them."""

import contextlib
import copy

import pytest
import torch
from common import TARGET, gemm, normal, operators, same
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention as attention
from torch.utils.checkpoint import checkpoint

from wavemma import Note
from wavemma.torch import emulate

pytestmark = pytest.mark.filterwarnings("error::wavemma.Note")

SEEN = normal(5, 7) > 0
SEEN[2] = False
CASES = {
    "plain": ((2, 4), (2, 4), {}),
    "no batch": ((), (), {}),
    "shared keys": ((2, 4), (1, 4), {}),
    "scale": ((4,), (4,), {"scale": 0.3}),
    "causal": ((2, 4), (2, 4), {"is_causal": True}),
    "boolean mask": ((2, 4), (2, 4), {"attn_mask": SEEN}),
    "added mask": ((2, 4), (2, 4), {"attn_mask": normal(4, 1, 7, dtype=torch.float64)}),
    "groups": ((2, 4), (2, 2), {"enable_gqa": True}),
    "dropout": ((2, 4), (2, 4), {"dropout_p": 0.4}),
    "empty": ((0, 4), (0, 4), {}),
}


def operands(batch=(2, 4), key_batch=(2, 4), dtype=torch.bfloat16):
    shapes = (*batch, 5, 24), (*key_batch, 7, 24), (*key_batch, 7, 8)
    return [normal(*shape, dtype=dtype).requires_grad_() for shape in shapes]


@pytest.mark.parametrize("name", CASES)
def test_in_f64_it_is_torchs_attention_with_its_gradients(name):
    *batches, options = CASES[name]
    results = []
    for context in (emulate("gfx942", strict=True), sdpa_kernel(SDPBackend.MATH)):
        inputs = operands(*batches, torch.float64)
        torch.manual_seed(0)
        with context:
            out = attention(*inputs, **options)
            results.append((out, torch.autograd.grad(out, inputs, normal(*out.shape, dtype=out.dtype))))
    torch.testing.assert_close(*results, rtol=1e-12, atol=1e-12)


def test_a_mask_gets_its_gradient_and_gradients_get_theirs():
    inputs = [normal(*shape, dtype=torch.float64).requires_grad_() for shape in ((2, 3), (3, 3), (3, 1), (2, 3))]
    with emulate("gfx942", strict=True):
        assert torch.autograd.gradgradcheck(attention, inputs, fast_mode=True)
        assert torch.autograd.gradcheck(attention, inputs, fast_mode=True, check_forward_ad=True)


@pytest.mark.parametrize("mode", [contextlib.nullcontext, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("autocast", [False, True])
def test_both_products_equal_gemm(mode, autocast):
    q, k, v = operands()
    given = [x.float() for x in (q, k, v)] if autocast else (q, k, v)
    with mode(), torch.autocast("cpu", enabled=autocast), emulate(TARGET) as emulation:
        got = attention(*given, scale=0.3)
    weights = gemm(q, k.mT, alpha=0.3, out_format="f32").softmax(-1)
    assert same(got, gemm(weights.bfloat16(), v))
    assert operators(emulation.replaced) == ["attention_pv", "attention_qk"]


def test_the_four_products_of_the_backward_pass_equal_gemm():
    q, k, v = operands()
    gradient = normal(2, 4, 5, 8)
    with emulate(TARGET) as emulation:
        attention(q, k, v, scale=0.3).backward(gradient)
    scores = gemm(q, k.mT, alpha=0.3, out_format="f32").requires_grad_()
    weights = scores.softmax(-1)
    weights.backward(gemm(gradient, v.mT, out_format="f32"))
    assert same(v.grad, gemm(weights.bfloat16().mT, gradient))
    assert same(q.grad, gemm(scores.grad.bfloat16(), k, alpha=0.3))
    assert same(k.grad, gemm(q.mT, scores.grad.bfloat16(), alpha=0.3).mT)
    assert sum(product.backward for product in emulation.replaced.elements()) == 4


def test_a_backward_pass_after_the_block_is_torchs():
    inputs, plain = operands(), operands()
    with emulate(TARGET) as emulation:
        out = attention(*inputs)
    out.sum().backward()
    attention(*plain).sum().backward()
    torch.testing.assert_close([x.grad for x in inputs], [x.grad for x in plain], rtol=0.02, atol=0.02)
    assert emulation.replaced.total() == 2


@pytest.mark.parametrize("reentrant", [False, True])
def test_a_checkpoint_changes_no_gradient(reentrant):
    inputs, again = operands(), operands()
    with emulate(TARGET, strict=True):
        attention(*inputs).sum().backward()
        checkpoint(attention, *again, use_reentrant=reentrant).sum().backward()
    assert all(same(x.grad, y.grad) for x, y in zip(inputs, again, strict=True))


@pytest.mark.parametrize("backend", [SDPBackend.FLASH_ATTENTION, SDPBackend.MATH])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 1, 3), (1, 2, 0, 3)])
def test_the_output_has_torchs_strides(order, backend):
    q = normal(2, 5, 4, 8).permute(order)
    with sdpa_kernel(backend):
        expected = attention(q, q, q)
        with emulate(TARGET, strict=True):
            got = attention(q, q, q)
            assert same(got, attention(*[q.contiguous()] * 3))
    assert got.stride() == expected.stride()


def test_batched_gradients_are_left_to_torch():
    def jacobian():
        x = normal(1, 3, 4, dtype=torch.float64)
        return torch.autograd.functional.jacobian(lambda x: attention(x, x, x), x, vectorize=True)

    with pytest.warns(Note, match="its gradients are batched"), emulate("gfx942"):
        got = jacobian()
    torch.testing.assert_close(got, jacobian())


def test_operands_that_do_not_fit_get_torchs_error():
    q, k, v = operands()
    for inputs in ((q, k.half(), v), (q, v, v), (q, k, v, SEEN.int()), (q, k, v, SEEN.T), (q[:, :3], k, v)):
        with pytest.raises(RuntimeError), emulate(TARGET):
            attention(*inputs)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("need_weights", [False, True])
def test_multihead_attention_leaves_its_fast_path(mode, need_weights):
    layer, x = torch.nn.MultiheadAttention(16, 2, batch_first=True).eval(), normal(2, 5, 16, dtype=torch.float32)
    with mode():
        with emulate("gfx942", strict=True) as emulation:
            got = layer(x, x, x, need_weights=need_weights)
        torch.testing.assert_close(got, layer(x, x, x, need_weights=need_weights))
    assert emulation.replaced.total() == 4


def test_an_encoder_leaves_its_fast_path():
    layer = torch.nn.TransformerEncoderLayer(16, 2, 32, dropout=0, batch_first=True)
    encoder, x = torch.nn.TransformerEncoder(layer, 2).eval(), normal(2, 5, 16, dtype=torch.float32)
    padding = torch.tensor([[False] * 5, [False] * 3 + [True] * 2])
    with torch.inference_mode(), emulate("gfx942", strict=True) as emulation:
        got = encoder(x, src_key_padding_mask=padding)
    torch.testing.assert_close(got, copy.deepcopy(encoder).train()(x, src_key_padding_mask=padding))
    assert emulation.replaced.total() == 12
