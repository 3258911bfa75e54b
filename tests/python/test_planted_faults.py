"""A seeded sweep: no check passes a planted fault that is more than rounding, and every right output passes.

WAVEMMA_SWEEP sets the number of GEMMs. tests/api/matcher_test.cpp plants the same faults for the GoogleTest matcher.
"""

import os
import subprocess
from dataclasses import dataclass

import ml_dtypes
import numpy as np
import pytest
from support import PACKAGE, QUIET, f32_product, product

import wavemma

pytestmark = pytest.mark.filterwarnings(QUIET)

F32, F16, BF16 = np.float32, np.float16, ml_dtypes.bfloat16
# The target, the instruction, and the types of its inputs and its accumulator.
INSTRUCTIONS = [
    ("gfx908", "v_mfma_f32_16x16x16f16", F16, F32),
    ("gfx90a", "v_mfma_f32_16x16x16f16", F16, F32),
    ("gfx942", "v_mfma_f32_32x32x8_bf16", BF16, F32),
    ("gfx942", "v_mfma_f32_16x16x4_f32", F32, F32),
    ("gfx942", "v_mfma_f32_16x16x32_fp8_fp8", ml_dtypes.float8_e4m3fnuz, F32),
    ("gfx950", "v_mfma_f32_16x16x32_f16", F16, F32),
    ("gfx950", "v_mfma_f32_16x16x128_f8f6f4", ml_dtypes.float8_e4m3fn, F32),
    ("gfx1100", "v_wmma_f32_16x16x16_f16", F16, F32),
    ("gfx1100", "v_wmma_f16_16x16x16_f16", F16, F16),
    ("gfx1201", "v_wmma_f32_16x16x16_bf16", BF16, F32),
    ("gfx1201", "v_wmma_f32_16x16x16_f16", F16, F32),
    ("gfx1201", "v_wmma_bf16_16x16x16_bf16", BF16, BF16),
    ("gfx1250", "v_wmma_f32_16x16x32_bf16", BF16, F32),
    ("gfx1250", "v_wmma_f16_16x16x32_f16", F16, F16),
]
DEPTHS = [128, 2048, 32768, 512, 256]
DATA = {
    "normal": np.random.Generator.normal,
    "uniform": np.random.Generator.uniform,
    "ones": lambda _, size: np.ones(size),
}
NARROWER = {F32: (BF16, F16), F16: (BF16,), BF16: (ml_dtypes.float8_e5m2,)}
# A fault is more than rounding if it moves an element by this many times the largest error of any right output.
BEYOND_ROUNDING = 4


@dataclass(frozen=True)
class Gemm:
    target: str
    instruction: str
    accumulator: type
    output: type
    a: np.ndarray
    b: np.ndarray

    def run(self, a=None, **options):
        a = self.a if a is None else a
        return wavemma.gemm(a, self.b, None, self.target, self.instruction, **options).astype(self.output)

    def without(self, first, count):
        a = self.a.copy()
        a[:, first : first + count] = 0
        return self.run(a)


def draw(number):
    """The lists' lengths have no common factor, so the numbers run through all their combinations."""
    random = np.random.default_rng(number)
    target, instruction, inputs, accumulator = INSTRUCTIONS[number % len(INSTRUCTIONS)]
    k, values = DEPTHS[number % len(DEPTHS)], list(DATA.values())[number % len(DATA)]
    a, b = (values(random, size=shape).astype(inputs) for shape in ((16, k), (k, 16)))
    output = (F32, F32, F16, BF16)[random.integers(4)] if accumulator is F32 else accumulator
    return Gemm(target, instruction, accumulator, output, a, b), random


def right_outputs(gemm):
    outputs = {"the model's": gemm.run(), "split": gemm.run(split_k=4)}
    if gemm.accumulator is F32:
        outputs["backwards"] = gemm.run(k_order=np.arange(len(gemm.b))[::-1])
        outputs["the host's"] = f32_product(gemm.a, gemm.b).astype(gemm.output)
    return outputs


def planted_faults(gemm, random):
    right, k = gemm.run(), len(gemm.b)
    zeroed = right.copy()
    zeroed[tuple(random.integers(16, size=2))] = 0
    return {
        "a lost k": gemm.without(random.integers(k), 1),
        "a lost tile": gemm.without(random.integers(k // 16) * 16, 16),
        "a zeroed element": zeroed,
        "all zeros": np.zeros_like(right),
        "a narrowing": right.astype(random.choice(NARROWER[gemm.output])).astype(gemm.output),
    }


def asserts(gemm, got, bitwise):
    try:
        wavemma.testing.assert_matches(got, gemm.a, gemm.b, None, gemm.target, gemm.instruction, bitwise=bitwise)
    except AssertionError:
        return False
    return True


def compares(gemm, got, folder):
    for name, array in (("a", gemm.a.astype(F32)), ("b", gemm.b.astype(F32)), ("got", got.astype(F32))):
        np.save(folder / f"{name}.npy", array)
    np.save(folder / "d.npy", gemm.run().astype(F32))
    words = f"compare got.npy d.npy --bound -t {gemm.target} {gemm.instruction} --a a.npy --b b.npy --out-format"
    command = [PACKAGE / "wavemma", *words.split(), np.dtype(gemm.output).name]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert "bound " in result.stdout, result.stderr
    return result.returncode == 0


def passing_checks(gemm, got, folder):
    verdict = wavemma.diagnose(got, gemm.a, gemm.b, None, gemm.target, gemm.instruction).verdict
    return {
        "diagnose": verdict in ("match", "right"),
        "assert_matches": asserts(gemm, got, bitwise=False),
        "compare": compares(gemm, got, folder),
    }


def test_legal_bits_are_not_blamed_on_a_mistake_that_gives_them_too():
    """Each of four parts stalls at 4096, and a bf16 running sum can stall at their total."""
    a = np.ones((16, 32768), F16)
    gemm = Gemm("gfx1100", "v_wmma_f16_16x16x16_f16", F16, F16, a, a.T)
    got = np.full((16, 16), 4 * 4096, F16)
    assert wavemma.diagnose(got, gemm.a, gemm.b, None, gemm.target, gemm.instruction).verdict == "right"
    assert asserts(gemm, got, bitwise=False)


@pytest.mark.parametrize("number", range(int(os.environ.get("WAVEMMA_SWEEP", len(INSTRUCTIONS)))))
def test_faults_fail_and_right_outputs_pass(number, tmp_path):
    gemm, random = draw(number)
    exact = product(gemm.a, gemm.b)
    rights = right_outputs(gemm)
    for name, got in rights.items():
        assert all((checks := passing_checks(gemm, got, tmp_path)).values()), (name, checks)

    rounding = max(abs(got.astype(np.float64) - exact).max() for got in rights.values())
    for name, got in planted_faults(gemm, random).items():
        if abs(got.astype(np.float64) - rights["the model's"].astype(np.float64)).max() > BEYOND_ROUNDING * rounding:
            assert not any((checks := passing_checks(gemm, got, tmp_path)).values()), (name, checks)
