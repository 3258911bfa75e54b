"""Instructions that IEEE 754 does not define: dot products against captures, and transcendentals against f64."""

import json

import numpy as np
import pytest
from kernel_runs import Output, assembly_file, run

pytestmark = pytest.mark.usefixtures("needs_launch")


@pytest.mark.parametrize("instruction", ["v_dot2_f32_f16", "v_dot2_f32_bf16", "v_dot2_f16_f16"])
@pytest.mark.parametrize("target", ["gfx1100", "gfx1201"])
def test_dot2_gives_the_bits_captured_on_silicon(wavemma, reference_data, target, instruction):
    rows = map(json.loads, (reference_data / "dot2-steps.jsonl").read_text().splitlines())
    steps = [row["step"] for row in rows if (row["target"], row["instruction"]) == (target, instruction)]
    words = np.uint32([[int("".join(step[key].split()[::-1]), 16) for key in "abcd"] for step in steps])
    wait = "s_wait_loadcnt 0" if target == "gfx1201" else "s_waitcnt vmcnt(0)"
    body = f"""v_lshlrev_b32 v3, 4, v0 | global_load_b96 v[4:6], v3, s[4:5] | v_mov_b32 v2, 0 | {wait}
        {instruction} v2, v4, v5, v6 | global_store_b32 v1, v2, s[6:7]"""
    file = assembly_file(wavemma, target, {"k": body})
    outcome = run(wavemma, file, target, "k", words, np.zeros(len(steps), np.uint32), block=len(steps))
    assert outcome.result == words[:, 3].tolist()


RANDOM = np.random.default_rng(6)
POSITIVE = np.concatenate([2 ** RANDOM.uniform(-120, 120, 512), 1 + RANDOM.normal(size=512) / 64])
MODERATE = np.concatenate([RANDOM.uniform(-120, 120, 512), RANDOM.normal(size=512) / 4])
# Sine and cosine take turns, not radians.
FUNCTIONS = {
    "v_rcp_f32": (POSITIVE, np.reciprocal),
    "v_sqrt_f32": (POSITIVE, np.sqrt),
    "v_rsq_f32": (POSITIVE, lambda x: x**-0.5),
    "v_log_f32": (POSITIVE, np.log2),
    "v_exp_f32": (MODERATE, np.exp2),
    "v_sin_f32": (MODERATE, lambda x: np.sin(2 * np.pi * (x - np.round(x)))),
    "v_cos_f32": (MODERATE, lambda x: np.cos(2 * np.pi * (x - np.round(x)))),
    "v_tanh_f32": (MODERATE, np.tanh),
}


@pytest.mark.parametrize("instruction", FUNCTIONS)
def test_a_transcendental_is_within_one_ulp_and_listed_as_approximate(wavemma, instruction):
    body = "global_load_b32 v2, v1, s[4:5] | s_wait_loadcnt 0 | {} v2, v2 | global_store_b32 v1, v2, s[6:7]"
    bodies = {f"run_{name}": body.format(name) for name in FUNCTIONS}
    inputs, function = FUNCTIONS[instruction]
    x = inputs.astype(np.float32)
    file = assembly_file(wavemma, "gfx1250", bodies)
    outcome = run(wavemma, file, "gfx1250", f"run_{instruction}", x, Output("f32", x.size), block=x.size)
    exact = function(x.astype(np.float64))
    assert np.max(np.abs(outcome.result - exact) / np.spacing(np.abs(exact).astype(np.float32))) <= 1
    assert outcome.report["approximate"] == [instruction]
