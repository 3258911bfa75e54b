"""Single instructions, in assembly, do what the pseudo-code in AMD's guides says."""

import re
from types import ModuleType

import numpy as np
import pytest
from conftest import Program, sample_of
from gpu_targets import TARGETS, Target
from single_instructions import (
    atomics,
    buffers,
    conversions,
    cross_lane,
    float_alu,
    integer_alu,
    loads_and_stores,
    scalar_alu,
)
from single_instructions.assembly import spelled_for
from single_instructions.cases import Case
from single_instructions.checking import complaints

pytestmark = pytest.mark.usefixtures("needs_launch")

TOPICS = [atomics, buffers, conversions, cross_lane, float_alu, integer_alu, loads_and_stores, scalar_alu]
# gfx1151 adds only scalar floats to gfx1100, and random programs reach those.
RUNS = [(topic, target) for topic in TOPICS for target in TARGETS if target.name != "gfx1151"]


def name_of(parameter: object) -> str:
    return parameter.__name__.rpartition(".")[2] if isinstance(parameter, ModuleType) else str(parameter)


@pytest.mark.parametrize(("topic", "target"), sample_of(RUNS), ids=name_of)
def test_each_instruction_follows_its_pseudo_code(wavemma: Program, topic: ModuleType, target: Target) -> None:
    if wrong := complaints(wavemma, topic.cases(target), target):
        pytest.fail(f"{len(wrong)} cases are wrong on {target}:\n" + "\n".join(wrong), pytrace=False)


def without_descriptor(case: Case) -> str:
    """The constants in a buffer's descriptor differ among targets."""
    return re.sub(r"(s4[5-7],|s37,) (0x)?[0-9a-f]+\b", "", case.text)


@pytest.mark.parametrize("topic", TOPICS, ids=name_of)
def test_some_target_has_each_case(topic: ModuleType) -> None:
    """A case that does not assemble is left out of a target's kernel, so a misspelt one would never run."""
    written, assembled = set(), set()
    for target in TARGETS:
        cases = topic.cases(target)
        written |= {without_descriptor(case) for case in cases}
        assembled |= {without_descriptor(case) for case, _ in spelled_for(cases, target)}
    assert written == assembled


# Triton saturates conversions by setting MODE.FP16_OVFL. Here only the first wave of the first workgroup does.
SATURATE = """
using Halves = _Float16 __attribute__((ext_vector_type(8)));
extern "C" __global__ void saturate(Halves* out, float x) {
  const unsigned index = blockIdx.x * 64 + threadIdx.x;
  if (__builtin_amdgcn_readfirstlane(index) == 0) __builtin_amdgcn_s_setreg(1473, 1);
  Halves large = 256;
  asm volatile("" : "+v"(x), "+v"(large));
  Halves all = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32_gfx12(large, large, Halves(0));
  all[0] = __builtin_bit_cast(_Float16, short(__builtin_amdgcn_cvt_pk_fp8_f32(x, 1, 0, false)));
  all[1] = x;
  out[index] = all;
}
"""


def test_the_overflow_mode_belongs_to_one_wave(wavemma: Program) -> None:
    (wavemma.folder / "k.hip").write_text(SATURATE)
    arguments = ["--arg", "out:d.npy:f16:1024x8", "--arg", "f32:1e6"]
    wavemma("launch", "k.hip", "-t", "gfx1201", "--wave", 32, "--grid", 16, "--block", 64, *arguments)
    out = np.load(wavemma.folder / "d.npy").view(np.uint16)
    assert (out[:32, :3] == [0x387E, 0x7BFF, 0x7BFF]).all()
    assert (out[32:, :3] == [0x387F, 0x7C00, 0x7C00]).all()
