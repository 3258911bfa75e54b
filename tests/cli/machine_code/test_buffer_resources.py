"""The range checks and address rules of buffer descriptors, as AMD's guides give them."""

import numpy as np
import pytest
from kernel_runs import ENGINE, Output, run
from one_folder import program_in_one_folder  # noqa: F401

pytestmark = pytest.mark.usefixtures("needs_launch")

WORDS = np.arange(1, 129, dtype=np.int32)
RDNA = ["gfx1100", "gfx1201"]


def load(wavemma, target, kernel, status=0):
    return run(wavemma, ENGINE / "buffer_checks.hip", target, kernel, WORDS, Output("i32", 32), block=32, status=status)


@pytest.mark.parametrize("target", ["gfx950", *RDNA, "gfx1250"])
@pytest.mark.parametrize(("kernel", "first"), [("scalar_offset", 17), ("ragged_tail", 49)])
def test_the_scalar_offset_counts_toward_the_size(wavemma, target, kernel, first):
    assert load(wavemma, target, kernel).result == [*range(first, first + 16), *[0] * 16]


@pytest.mark.parametrize(
    ("target", "kernel"),
    [*[(target, "cdna_flags") for target in RDNA], *[(target, "no_format") for target in ["gfx950", *RDNA]]],
)
def test_a_descriptor_that_reads_only_zeros_is_reported(wavemma, target, kernel):
    outcome = load(wavemma, target, kernel, status=1)
    assert (outcome.kinds, outcome.arrays[1].tolist()) == ({"unbound-buffer"}, [0] * 32)


@pytest.mark.parametrize("target", RDNA)
def test_oob_select_1_checks_only_the_index(wavemma, target):
    assert load(wavemma, target, "index_only").result == list(range(1, 33))


@pytest.mark.parametrize("target", RDNA)
def test_swizzling_interleaves_the_words_of_eight_records(wavemma, target):
    """Records of two words: the first words of eight come before their second words."""
    assert load(wavemma, target, "swizzled").result == [1 + 16 * (i // 8) + i % 8 for i in range(32)]


def test_gfx1250_swizzles_32_records_in_pieces_of_16_bytes(wavemma):
    assert load(wavemma, "gfx1250", "swizzled").result == list(range(1, 128, 4))


@pytest.mark.parametrize("target", ["gfx1201", "gfx1250"])
def test_the_stride_is_scaled(wavemma, target):
    assert load(wavemma, target, "stride_scale").result == list(range(1, 64, 4)) * 2
