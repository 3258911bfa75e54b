"""Times distilgpt2 under wavemma.torch.emulate, over the same model in torch's f32, on one thread.

    python tools/bench/model_speed.py [TARGET...]

It needs torch and transformers. The two sides alternate, and each counts with its fastest round, by CPU time.
"""

import contextlib
import sys
import time
from typing import Any

import torch
import transformers

from wavemma.torch import emulate

MODEL = "distilbert/distilgpt2"
PROMPT_LENGTHS = 16, 128
ROUNDS = 5


def seconds(model: Any, context: contextlib.AbstractContextManager[Any], tokens: Any) -> tuple[float, float]:
    """For all but the last token at once, and then for that."""
    with torch.inference_mode(), context:
        start = time.process_time()
        cache = model(tokens[:, :-1]).cache
        middle = time.process_time()
        model(tokens[:, -1:], cache=cache)
        return middle - start, time.process_time() - middle


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    transformers.logging.disable_progress_bar()
    f32, bf16 = (
        transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=dtype)
        for dtype in (torch.float32, torch.bfloat16)
    )
    for target in sys.argv[1:] or ["gfx942", "gfx1201"]:
        for length in PROMPT_LENGTHS:
            tokens = torch.randint(f32.config.vocab_size, (1, length + 1))
            rounds = [
                (*seconds(f32, contextlib.nullcontext(), tokens), *seconds(bf16, emulate(target), tokens))
                for _ in range(ROUNDS)
            ]
            own_prompt, own_token, prompt, token = map(min, zip(*rounds, strict=True))
            print(
                f"{target}, bf16: a prompt of {length} takes {prompt / own_prompt:.1f} x {1e3 * own_prompt:.0f} ms, "
                f"and a further token {token / own_token:.1f} x {1e3 * own_token:.0f} ms"
            )


if __name__ == "__main__":
    main()
