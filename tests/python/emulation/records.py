"""What an emulation says that it replaced, and what not."""

import doctest
import re
from pathlib import Path

import pytest
import torch
from common import TARGET, normal, operators, same
from torch import nn
from torch.nn.attention.flex_attention import flex_attention
from torch.utils.checkpoint import checkpoint

import wavemma
from wavemma.torch import emulate

X = normal(2, 4, 16, dtype=torch.float32)
SQUARE = normal(4, 4, dtype=torch.float32)
LSTM = nn.LSTM(16, 16)


@torch.library.custom_op("tests::own_product", mutates_args=())
def own_product(x: torch.Tensor, numpy: bool) -> torch.Tensor:
    return torch.from_numpy(x.numpy() @ x.numpy()) if numpy else x @ x


def nested():
    return torch.nested.nested_tensor([X, X[:, :3]])


# By a part of the name that each must be recorded under. That of nested attention depends on the grad mode.
LEFT = {
    "convolution": lambda: torch.conv1d(X, X),
    "rnn": lambda: LSTM(X)[0],
    "solve": lambda: torch.linalg.solve(SQUARE, SQUARE),
    "matrix_exp": lambda: torch.matrix_exp(SQUARE),
    "flash_attention": lambda: torch._scaled_dot_product_flash_attention_for_cpu(X[None], X[None], X[None])[0],
    "flex_attention": lambda: flex_attention(X[None], X[None], X[None]),
    "": lambda: nn.functional.scaled_dot_product_attention(nested(), nested(), nested())[1],
    "linear": lambda: nn.functional.linear(torch.nested.nested_tensor([X[0], X[1, :3]]), X[0])[1],
    "int8pack": lambda: torch._weight_int8pack_mm(X[0], X[1].to(torch.int8), X[0, :, 0].contiguous()),
    "own_product": lambda: own_product(SQUARE, numpy=True),
    "addmm": lambda: torch.addmm(SQUARE, SQUARE.to_sparse(), SQUARE),
    "bmm": lambda: X.long() @ X.mT.long(),
    "mm": lambda: SQUARE.to(torch.float8_e4m3fn) @ SQUARE.to(torch.float8_e4m3fn),
    "mv": lambda: SQUARE.cfloat() @ SQUARE[0].cfloat(),
}


@pytest.mark.filterwarnings("ignore:.*(nested tensors|flex_attention called|[Ss]parse)")
@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("name", LEFT)
def test_what_is_left_to_torch_is_recorded_and_unchanged(name, mode):
    with mode():
        with pytest.warns(wavemma.Note, match="kept torch's arithmetic"), emulate("gfx942") as emulation:
            got = LEFT[name]()
        assert any(name in operator for operator in operators(emulation.not_replaced))
        assert same(got, LEFT[name]())
        with pytest.raises(wavemma.Error, match="cannot have the arithmetic"), emulate("gfx942", strict=True):
            LEFT[name]()


def test_a_custom_operator_has_the_products_replaced_that_it_asks_torch_for():
    with pytest.warns(wavemma.Note, match="custom operator"), emulate("gfx942") as emulation:
        own_product(SQUARE, numpy=False)
    assert operators(emulation.replaced) == ["mm"]


def test_a_training_step_without_other_products_leaves_nothing():
    model = nn.Sequential(nn.Embedding(9, 8), nn.LayerNorm(8), nn.Linear(8, 9), nn.GELU(), nn.Dropout())
    optimizer, tokens = torch.optim.AdamW(model.parameters()), torch.arange(9)
    with emulate("gfx942", strict=True) as emulation:
        nn.functional.cross_entropy(model(tokens).cummax(0)[0].lgamma(), tokens).backward()
        optimizer.step()
        nn.functional.interpolate(X, 8, mode="linear")
    assert operators(emulation.replaced) == ["addmm", "mm", "mm"]


class Residual(nn.Module):
    def __init__(self, checkpointed):
        super().__init__()
        self.inner = nn.Sequential(nn.Linear(16, 3), nn.Linear(3, 16))
        self.checkpointed = checkpointed

    def forward(self, x):
        y = checkpoint(self.inner, x, use_reentrant=False) if self.checkpointed else self.inner(x)
        return (x + y) @ x.mT


@pytest.mark.parametrize("checkpointed", [False, True])
def test_products_are_filed_under_their_layer_and_pass(checkpointed):
    model, x = Residual(checkpointed), X.clone().requires_grad_()
    with emulate("gfx942") as emulation:
        (model(x) @ SQUARE).sum().backward()
    sizes = {}
    for product in emulation.replaced:
        sizes.setdefault((product.layer, product.backward), set()).add((product.m, product.n, product.k))
    assert sizes == {
        ("inner.0", False): {(8, 3, 16)},
        ("inner.0", True): {(8, 16, 3), (3, 16, 8)},
        ("inner.1", False): {(8, 16, 3)},
        ("inner.1", True): {(8, 3, 16), (16, 3, 8)},
        ("Residual", False): {(4, 4, 16)},
        ("Residual", True): {(4, 16, 4), (16, 4, 4)},
        ("", False): {(8, 4, 4)},
        ("", True): {(8, 4, 4)},
    }


class Translator(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder, self.decoder = (nn.Sequential(nn.Linear(16, 16)) for _ in range(2))

    def generate(self, x):
        return self.decoder(self.encoder(x))


def test_layers_have_their_full_names_under_any_method_of_the_model():
    with emulate("gfx942") as emulation:
        Translator().generate(X)
    assert [product.layer for product in emulation.replaced] == ["encoder.0", "decoder.0"]


def test_a_schedule_that_fits_nothing_is_noted():
    with pytest.warns(wavemma.Note, match="None for every product"), emulate("gfx942", schedule=lambda _: None):
        SQUARE @ SQUARE


def test_the_matmul_operator_does_not_hide_a_wrong_schedule():
    with pytest.raises(wavemma.Error, match="splitk"), emulate("gfx942", schedule=lambda _: {"splitk": 2}):
        SQUARE @ SQUARE


def test_two_models_keep_apart():
    first, second = (nn.Sequential(nn.Linear(16, 3)) for _ in range(2))
    with emulate("gfx942") as emulation:
        first(X), second(X), first(X)
    assert {product.layer: count for product, count in emulation.replaced.items()} == {"0": 2, "0#2": 1}


def test_a_call_can_be_replayed():
    calls = []
    with emulate(TARGET, on_product=calls.append, split_k=2):
        y = torch.addmm(normal(3), normal(5, 40), normal(40, 3), alpha=2)
    (call,) = calls
    assert same(call.d, y)
    assert same(wavemma.gemm(call.a, call.b, call.c, **call.options), y)


def test_the_manual_shows_what_happens(tmp_path, monkeypatch):
    page = Path(__file__).parents[3] / "docs/torch.md"
    session = "\n".join(re.findall(r"(?ms)^```pycon\n(.*?)^```", page.read_text()))
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    with pytest.warns(wavemma.Note, match="convolution"):
        outcome = runner.run(doctest.DocTestParser().get_doctest(session, {}, page.name, None, 0))
    assert outcome.attempted
    assert not outcome.failed
