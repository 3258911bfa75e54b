"""examples/distilgpt2.py. The first run downloads the model, 350 MB, from Hugging Face."""

import functools
import runpy
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import torch
import transformers
from common import gemm, same

import wavemma
from wavemma.torch import emulate

pytestmark = pytest.mark.filterwarnings("error::wavemma.Note", "ignore:k is in the ISA's order")

EXAMPLE = runpy.run_path(str(Path(__file__).parents[3] / "examples/distilgpt2.py"))
PROMPT = "The capital of the United States of"
PRODUCTS = 6 * (4 + 2) + 1


@functools.cache
def tokenizer():
    return transformers.AutoTokenizer.from_pretrained(EXAMPLE["MODEL"])


def tokens(text=PROMPT):
    return tokenizer()(text, return_tensors="pt").input_ids


def linear_by_gemm(layer, x, target):
    """None for a module that is no linear layer."""
    if isinstance(layer, transformers.Conv1D):
        return gemm(x[0], layer.weight, layer.bias, target)
    if isinstance(layer, torch.nn.Linear):
        return gemm(x[0], layer.weight.T, None, target)
    if isinstance(layer, EXAMPLE["Fp8Linear"]):
        a, scale = layer.quantized(x[0])
        return gemm(a, layer.weight.T, layer.bias, target, scale_a=scale, scale_b=layer.scale.T, out_format="bf16")
    return None


@pytest.mark.parametrize(
    ("kind", "target"), [("bf16", "mi300x"), ("bf16", "gfx1201"), ("fp8", "mi355x"), ("fp8", "mi300x")]
)
def test_each_product_of_a_prompt_and_a_further_token_equals_gemm(kind, target):
    model = EXAMPLE["load_fp8"](target) if kind == "fp8" else EXAMPLE["load"](torch.bfloat16)
    seen, calls = [], []
    for module in model.modules():
        module.register_forward_hook(lambda *layer_inputs_output: seen.append(layer_inputs_output))
    with emulate(target, strict=True, on_product=calls.append):
        text = model.generate(tokens(), max_new_tokens=2, do_sample=False, pad_token_id=0)
    assert tokenizer().decode(text[0]).startswith(f"{PROMPT} America")
    assert len(calls) == 2 * PRODUCTS

    by_gemm = [(linear_by_gemm(layer, x[0], target), y) for layer, x, y in seen if x]
    assert [same(wanted, y[0]) for wanted, y in by_gemm if wanted is not None] == [True] * 2 * 25
    attention = [call for call in calls if call.product.operator.startswith("attention")]
    assert [same(wavemma.gemm(call.a, call.b, **call.options), call.d) for call in attention] == [True] * 2 * 12


def test_the_script_shows_what_fp8_accumulation_costs(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["distilgpt2.py", "fp8", "--prompt", PROMPT, "--plot", str(tmp_path / "a.svg")])
    EXAMPLE["main"]()
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if ".c_" in line and "  forward  " in line]
    assert len(rows) == 24
    # gfx950 aligns fp8 products to 13 bits, and gfx942 to 24. bf16 has 8.
    assert all(float(gfx942) < float(gfx950) / 10 < float(output) for _, _, gfx950, output, gfx942, *_ in rows)
    assert "lm_head forward" in {element.text for element in ElementTree.parse(tmp_path / "a.svg").getroot()}


def test_the_logits_change_with_the_card_and_with_the_order(capsys):
    assert sum(row.products for row in EXAMPLE["bf16"](tokens()).layers) == PRODUCTS
    changed = [int(line[24:33].rstrip("%")) for line in capsys.readouterr().out.splitlines()[-3:]]
    assert changed[0] == 0 < min(changed[1:])


def test_mi250_flushes_the_gradients_of_the_logits():
    rows = {(row.layer, row.backward): row for row in EXAMPLE["gradients"](tokens("The capital of")).layers}
    assert sum(row.products for row in rows.values()) == 3 * PRODUCTS - 1
    mi250, mi300x = rows["lm_head", True].targets
    assert mi250.flushed_share > 0.5
    assert mi300x.flushed == 0
    assert mi250.sum_error > 100 * mi300x.sum_error
