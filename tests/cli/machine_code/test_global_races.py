"""Workgroups that share global memory: what is a race, what is not, and that threads make no difference."""

import numpy as np
import pytest
from conftest import sample_of
from kernel_runs import ENGINE, Output, run
from one_folder import program_in_one_folder  # noqa: F401

pytestmark = pytest.mark.usefixtures("needs_launch")

GROUPS = 8
VALUES = np.random.default_rng(3).integers(1, 1000, (GROUPS, 64), dtype=np.int32)
SUMS = VALUES.sum(axis=0)
TARGETS = ["gfx90a", "gfx942", "gfx1201"]
RACY = ["plain_split_k", "zeroing_against_adds", "different_values", "reads_a_neighbour"]
RIGHT = {
    "atomic_split_k": SUMS,
    "chain_of_flags": SUMS,
    "last_one_reduces": SUMS,
    "owner_collects": SUMS,
    "volatile_flags": SUMS,
    "lock": SUMS,
    "compare_and_swap": SUMS,
    "grid_barrier": SUMS,
    "same_values": VALUES[0],
    "in_place": [1] * 64,
    "adjacent_bytes": [0x01010101] * 64,
}


def share(wavemma, target, kernel, *options, status=0):
    buffers = (VALUES, np.zeros(64, np.int32), np.zeros(64 * (1 + GROUPS), np.int32))
    file = ENGINE / "workgroups.hip"
    return run(wavemma, file, target, kernel, *buffers, grid=GROUPS, options=options, status=status)


@pytest.mark.parametrize("kernel", RACY)
@pytest.mark.parametrize("target", sample_of(TARGETS))
def test_conflicting_plain_accesses_race(wavemma, target, kernel):
    assert share(wavemma, target, kernel, "--strict", status=1).kinds == {"global-race"}


@pytest.mark.parametrize("kernel", RIGHT)
@pytest.mark.parametrize("target", sample_of(TARGETS))
def test_workgroups_that_synchronise_or_keep_apart_do_not_race(wavemma, target, kernel):
    outcome = share(wavemma, target, kernel)
    assert (outcome.findings, outcome.arrays[1].tolist()) == ([], list(RIGHT[kernel]))


def test_the_check_can_be_turned_off(wavemma):
    assert share(wavemma, TARGETS[0], "plain_split_k", "--no-race-check").findings == []


@pytest.mark.parametrize(
    ("kernel", "options"),
    sample_of([(kernel, []) for kernel in [*RACY, *RIGHT]] + [(kernel, ["--no-race-check"]) for kernel in RACY]),
)
def test_results_findings_and_counts_do_not_depend_on_the_threads(wavemma, kernel, options):
    status = int(kernel in RACY and not options)
    first, *others = (
        share(wavemma, TARGETS[0], kernel, "--strict", "--threads", n, *options, status=status) for n in (1, 2, 5)
    )
    for other in others:
        assert other.report == first.report
        assert all(map(np.array_equal, other.arrays, first.arrays))


def test_split_k_into_an_output_is_both_a_race_and_an_uninitialized_read(wavemma):
    buffers = (VALUES, Output(), "null")
    outcome = run(wavemma, ENGINE / "workgroups.hip", TARGETS[0], "plain_split_k", *buffers, grid=GROUPS, status=1)
    assert outcome.kinds == {"global-race", "uninitialized-read"}
