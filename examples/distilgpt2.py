"""A Hugging Face model with the matrix arithmetic of AMD's cards. It needs `pip install torch transformers`.

python examples/distilgpt2.py bf16        # How many logits change with the card, and with the order of k?
python examples/distilgpt2.py fp8         # What does MI355X's fp8 accumulation cost, beside MI300X's?
python examples/distilgpt2.py gradients   # Does MI250 flush gradients in f16?
"""

import argparse
from typing import Any

import torch
import transformers

import wavemma
from wavemma.torch import Emulation, Report, emulate, report

MODEL = "distilbert/distilgpt2"
PROMPT = "The matrix cores of a graphics card do not add numbers in the way that you learned at school, and so"
# FNUZ reaches 240. Half of OCP's range gives both kinds the same values, so that only the arithmetic differs.
FP8_RANGES = {torch.float8_e4m3fn: 448, torch.float8_e4m3fnuz: 224}


class Fp8Linear(torch.nn.Module):  # type: ignore[misc]
    """A layer of GPT-2 as inference servers run it: fp8, with a scale for each token and for each output channel."""

    def __init__(self, layer: Any, dtype: Any) -> None:
        super().__init__()
        self.dtype = dtype
        self.bias = layer.bias
        self.weight, self.scale = self.quantized(layer.weight.detach().T.contiguous())

    def quantized(self, rows: Any) -> tuple[Any, Any]:
        largest = FP8_RANGES[self.dtype]
        scale = rows.float().abs().amax(1, keepdim=True).clamp(min=1e-12) / largest
        return (rows / scale).clamp(-largest, largest).to(self.dtype), scale

    def forward(self, x: Any) -> Any:
        tokens, scale = self.quantized(x.flatten(0, -2))
        y = torch._scaled_mm(tokens, self.weight.T, scale, self.scale.T, self.bias, out_dtype=x.dtype)
        return y.unflatten(0, x.shape[:-1])


def load(dtype: Any) -> Any:
    return transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=dtype)


def load_fp8(target: str) -> Any:
    """The blocks' linear layers take the target's kind of fp8. Attention and the logits stay in bf16."""
    if not wavemma.instructions(target, type="fp8"):
        raise wavemma.Error(f"{target} has no fp8 instructions")
    dtype = torch.float8_e4m3fnuz if wavemma.instructions(target, type="e4m3fnuz") else torch.float8_e4m3fn
    model = load(torch.bfloat16)
    for name, layer in list(model.named_modules()):
        if isinstance(layer, transformers.Conv1D):
            model.set_submodule(name, Fp8Linear(layer, dtype))
    return model


def logits(model: Any, tokens: Any, context: Emulation | Report) -> Any:
    with torch.inference_mode(), context:
        return model(tokens).logits


def show_logits(runs: dict[str, Any], tokens: Any) -> None:
    with torch.inference_mode():
        wanted = load(torch.float32)(tokens).logits.log_softmax(-1)
    first = next(iter(runs.values()))
    print(f"\n{'logits':24}{'changed':>9}{'KL from f32':>14}{'same next token':>18}")
    for name, got in runs.items():
        changed = (got != first).float().mean()
        divergence = (wanted.exp() * (wanted - got.float().log_softmax(-1))).sum(-1).mean()
        same = f"{(got.argmax(-1) == wanted.argmax(-1)).sum()} of {tokens.numel()}"
        print(f"{name:24}{changed:9.0%}{divergence:14.3f}{same:>18}")


def bf16(tokens: Any, first: str = "mi300x", second: str = "gfx1201") -> Report:
    model = load(torch.bfloat16)
    measured = report(first, against=second)
    runs = {
        first: logits(model, tokens, measured),
        second: logits(model, tokens, emulate(second)),
        f"{first}, k_order=16": logits(model, tokens, emulate(first, k_order=16)),
    }
    print(measured.emulations[0], measured, sep="\n\n")
    show_logits(runs, tokens)
    return measured


def fp8(tokens: Any, first: str = "mi355x", second: str = "mi300x") -> Report:
    measured = report(first, against=second)
    runs = {first: logits(load_fp8(first), tokens, measured), second: logits(load_fp8(second), tokens, emulate(second))}
    print(measured)
    show_logits(runs, tokens)
    return measured


def gradients(tokens: Any, first: str = "mi250", second: str = "mi300x") -> Report:
    """One step of fine-tuning without loss scaling. The embeddings, which `lm_head` shares, are frozen."""
    model = load(torch.float16)
    model.lm_head.requires_grad_(False)
    with report(first, against=second) as measured:
        model(tokens, labels=tokens).loss.backward()
    print(measured)
    return measured


def main() -> None:
    studies = {study.__name__: study for study in (bf16, fp8, gradients)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--targets", nargs=2, default=(), metavar="TARGET")
    parser.add_argument("--prompt", default=PROMPT)
    parser.add_argument("--plot", metavar="FILE.svg", help="save the report as a chart")
    arguments = parser.parse_args()

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokens = transformers.AutoTokenizer.from_pretrained(MODEL)(arguments.prompt, return_tensors="pt").input_ids
    if tokens.numel() < 2:
        parser.error("the prompt needs at least two tokens")
    try:
        measured = studies[arguments.study](tokens, *arguments.targets)
        if arguments.plot:
            measured.plot(arguments.plot)
    except wavemma.Error as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
