"""Kernels whose result cannot be told from their IR: it rests on assembly, the code generator or the hardware."""

import numpy as np
import pytest
from kernel_runs import ENGINE, LANES, Output, run
from one_folder import program_in_one_folder  # noqa: F401

pytestmark = pytest.mark.usefixtures("needs_launch")

ASSEMBLY = ENGINE / "inline_assembly.hip"
GENERATED = ENGINE / "generated_code.hip"
HEADERS = ENGINE / "rocm_headers.hip"
OPERATIONS = ENGINE / "lane_operations.hip"
FLOATS = Output("f32")


@pytest.mark.parametrize(
    ("file", "kernel", "output", "expected"),
    [
        (ASSEMBLY, "through_lds", Output(), 64 + LANES),
        (ASSEMBLY, "pinned", FLOATS, [4] * 64),
        (ASSEMBLY, "add_left_neighbour", FLOATS, np.where(LANES % 16, 2 * LANES - 1, LANES)),
        *[(ASSEMBLY, f"forms<{form}>", FLOATS, [sum] * 64) for form, sum in enumerate([4, 4, 4, 8])],
        (GENERATED, "sparse", FLOATS, [32] * 64),
        (HEADERS, "gaps", FLOATS, [37] * 64),
        (HEADERS, "iota", Output(), LANES),
    ],
)
def test_kernels_give_what_their_instructions_define(wavemma, file, kernel, output, expected):
    assert run(wavemma, file, "gfx942", kernel, output).result == list(expected)


def test_assembly_may_narrow_exec(wavemma):
    outcome = run(wavemma, ASSEMBLY, "gfx942", "odd_lanes_store", Output())
    assert outcome.arrays[0].tolist() == [0, 5] * 32
    assert outcome.kinds == {"unwritten-output"}


def test_assembly_may_hold_packed_arithmetic(wavemma):
    rows = run(wavemma, ASSEMBLY, "gfx950", "arithmetic", Output("f32", "64x4")).result
    assert rows == [[2 * i, 3, max(i, 7), 1] for i in range(64)]


def test_a_bf16_fma_rounds_twice(wavemma):
    """The addend, -2^-40, is lost in f32, and the product then ties to even."""
    operands = ("bf16:1.5", "bf16:1.0078125", "bf16:0xab80")
    assert run(wavemma, GENERATED, "gfx942", "fused", Output("f32", 1), *operands, block=1).result == [1.515625]


def test_a_product_is_fused_into_each_sum(wavemma):
    x = np.float32([1 + 2**-12, 1 + 2**-12, -1, 1])
    assert run(wavemma, GENERATED, "gfx942", "two_uses", x, Output("f32", 2), block=1).result == [2**-11 + 2**-24] * 2


@pytest.mark.parametrize("target", ["gfx1100", "gfx1201"])
def test_a_narrowed_product_rounds_once(wavemma, target):
    x = np.uint32([0x3F801001, 0x3F7FFFFF]).view(np.float32)
    assert run(wavemma, OPERATIONS, target, "narrowed_product", x, Output("i32", 2), block=1).result == [0x3C01, 0]


def test_a_wave_may_spin_on_a_flag_that_a_later_wave_sets(wavemma):
    outcome = run(wavemma, GENERATED, "gfx942", "hand_over", Output(), block=128, options=["--no-race-check"])
    assert outcome.result == list(100 + LANES)


def test_the_built_in_headers_give_rocms_bits(wavemma):
    outcome = run(wavemma, HEADERS, "gfx942", "differences", Output("f32", 3), "f32:342", "f32:0.447265625", block=1)
    assert outcome.result == [496, 0, 1]


@pytest.mark.parametrize(("n", "printed"), [(3, ""), (-1, "bad n: -1\n")])
def test_printf_prints_only_if_it_is_reached(wavemma, n, printed):
    outcome = run(wavemma, HEADERS, "gfx942", "guarded", Output(), f"i32:{n}")
    assert (outcome.result, outcome.report["printed"]) == ([n] * 64, printed)


def test_rdna3s_half_waves_may_each_order_k_their_own_way(wavemma):
    d = run(wavemma, OPERATIONS, "gfx1100", "product", Output("f32", "16x16"), block=32).result
    index = np.arange(16)
    assert np.allclose(d, (index[:, None] + index) @ (index - index[:, None]), rtol=0, atol=2**-9)


@pytest.mark.parametrize(
    ("target", "kernel", "expected"),
    [
        ("gfx942", "row_bcast15", np.where(LANES < 16, LANES + 1, LANES // 16 * 16)),
        ("gfx1100", "dot2_clamp", 0x40A00000),
        ("gfx1201", "dot2_clamp", 0x40A00000),
        ("gfx1201", "fp8_nan", 0xFEFEFFFF),
        ("gfx942", "fp8_infinity", 0xFF7FFF7F),
        ("gfx950", "fp8_infinity", 0xFB7BFE7E),
        ("gfx1250", "bf16_overflow", 0x7F7F),
        ("gfx1250", "stochastic_pairs", 0x38383839),
    ],
)
def test_corners_of_lane_operations_follow_the_guides(wavemma, target, kernel, expected):
    words = np.int32(run(wavemma, OPERATIONS, target, kernel, LANES + 1, Output()).result).view(np.uint32)
    assert words.tolist() == np.broadcast_to(expected, 64).tolist()
