"""Seeded random programs give the same values on the model as on the host.

WAVEMMA_RANDOM_SEEDS=FIRST:COUNT runs those seeds on every target, in place of one seed for each.

A difference may be the compiler's, which `launch --trace` shows. With seed 8, LLVM 22's code for gfx1201 in wave64
never sets the value of a switch's default case.
"""

import os

import pytest
from conftest import Program, sample_of
from gpu_targets import TARGETS, Target
from random_programs.generator import generate
from random_programs.running import first_difference, run_on_host, run_on_model

pytestmark = pytest.mark.usefixtures("needs_launch")

VALUES = {"-O3": 1500, "-O1": 800, "-O0": 600}
BUILDS = [(target, "-O3") for target in TARGETS] + [
    (Target("gfx908", 64), "-O0"),
    (Target("gfx942", 64), "-O0"),
    (Target("gfx1201", 32), "-O0"),  # For gfx11, LLVM 22 then copies only half of a word before a byte swap.
    (Target("gfx1250", 32), "-O0"),
    (Target("gfx950", 64), "-O1"),
    (Target("gfx1201", 64), "-O1"),
]


def runs() -> list[tuple[Target, str, int]]:
    if seeds := os.environ.get("WAVEMMA_RANDOM_SEEDS"):
        first, count = map(int, seeds.split(":"))
        return [(*build, seed) for seed in range(first, first + count) for build in BUILDS]
    return sample_of([(*build, seed) for seed, build in enumerate(BUILDS, 16)])


@pytest.mark.parametrize(("target", "level", "seed"), runs(), ids=str)
def test_a_random_program_computes_what_the_host_does(wavemma: Program, target: Target, level: str, seed: int) -> None:
    program = generate(seed, VALUES[level])
    expected = run_on_host(program, wavemma.folder)
    flags = [] if level == "-O3" else [f"--compiler-flag={level}"]
    actual = run_on_model(program, wavemma, target.options + flags)
    if difference := first_difference(program, expected, actual):
        pytest.fail(f"seed {seed}, {target}, {level}, {wavemma.folder / 'random.hip'}:\n{difference}", pytrace=False)
