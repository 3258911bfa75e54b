"""What passes, what is inferred, and that no cause is invented."""

import ml_dtypes
import numpy as np
import pytest
from support import QUIET, normal, product

import wavemma
from wavemma.testing import assert_matches

pytestmark = pytest.mark.filterwarnings(QUIET)

F32, F16, BF16, FP8 = np.float32, np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn
A, B, C = normal((32, 384), F16), normal((384, 48), F16), normal((32, 48), F32)


def assert_fails(got, *operands, match=None, **options):
    for bitwise in (True, False):
        with pytest.raises(AssertionError, match=match):
            assert_matches(got, *operands, bitwise=bitwise, **options)


def names(diagnosis):
    return [cause.name for cause in diagnosis.causes]


@pytest.mark.parametrize(("k", "output"), [(256, F32), (256, BF16), (2048, F16), (4096, F32)])
def test_whole_numbers_are_held_to_the_type_of_their_array(k, output):
    a = np.ones((16, k), F16)
    assert_fails(np.full((16, 16), k - 1, output), a, a.T)


def test_zeros_do_not_pass_for_a_long_chain_in_bf16():
    a, b = normal((16, 2048), BF16), normal((2048, 16), BF16)
    assert_fails(np.zeros((16, 16), BF16), a, b, target="gfx1201", instruction="v_wmma_bf16_16x16x16_bf16")


def test_where_rounding_could_hide_a_lost_tile_the_check_cannot_tell():
    a, b = normal((16, 2048), BF16), normal((2048, 16), BF16)
    chain = {"target": "gfx1201", "instruction": "v_wmma_bf16_16x16x16_bf16"}
    got = wavemma.gemm(a, b, **chain)
    got[3, 5] += BF16(4)
    assert wavemma.diagnose(got, a, b, **chain).verdict == "cannot-tell"
    assert_fails(got, a, b, match="cannot tell", **chain)


def test_integers_are_exact():
    a = np.random.default_rng(0).integers(-128, 128, (16, 64)).astype(np.int8)
    d = a.astype(np.int32) @ a.T
    assert_matches(d, a, a.T)
    assert_fails(d.astype(BF16).astype(np.int32), a, a.T, match="narrowed-output")
    d[3, 5] += 1
    assert_fails(d, a, a.T)


def test_an_array_of_integers_does_not_excuse_rounding_a_float_product():
    a = (normal((16, 64), F32) * 0.02).astype(BF16)
    assert_fails(np.zeros((16, 16), np.int8), a, a.T)


def test_an_overflow_must_be_infinite():
    a = np.full((16, 16), 100, F16)
    assert_matches(np.full((16, 16), np.inf, F16), a, a)
    for value in (0, 65504, -np.inf, np.nan):
        assert_fails(np.full((16, 16), value, F16), a, a)


def test_a_narrowing_that_is_finer_than_the_tolerance_fails():
    a, b = (x.astype(ml_dtypes.float8_e4m3fn) for x in (A, B))
    assert_fails(product(a, b).astype(F16).astype(F32), a, b, target="gfx950", match="narrowed-output")


def test_a_hosts_product_is_right_only_to_within_rounding():
    got = product(A, B).astype(F32)
    assert_matches(got, A, B, target="gfx950", bitwise=False)
    with pytest.raises(AssertionError, match="host-reference"):
        assert_matches(got, A, B, target="gfx950")


KERNELS = [
    ("gfx90a", {"instruction": "v_mfma_f32_32x32x8f16", "k_order": 8, "c_entry": "after"}),
    ("gfx942", {"instruction": "v_mfma_f32_32x32x8_f16", "k_order": 16, "swap_operands": True}),
    ("gfx942", {"instruction": "v_mfma_f32_4x4x4_16b_f16"}),
    ("gfx942", {"instruction": "v_mfma_f32_32x32x8_f16", "k_order": 8, "split_k": 5}),
    ("gfx942", {"k_order": 8, "split_k": 4, "split_tile": 64, "c_entry": "after"}),
    ("gfx950", {"instruction": "v_mfma_f32_32x32x16_f16", "k_order": 16, "split_k": 4, "reduction": "tree"}),
    ("gfx1100", {"k_order": "rocwmma", "swap_operands": True, "split_k": 2}),
    ("gfx1201", {"k_order": "isa", "split_k": 3, "split_tile": 32}),
]


@pytest.mark.parametrize("output", [F32, F16])
@pytest.mark.parametrize(("target", "kernel"), KERNELS)
def test_what_is_unnamed_is_inferred(target, kernel, output):
    assert_matches(wavemma.gemm(A, B, C, target, **kernel).astype(output), A, B, C, target)


@pytest.mark.parametrize(
    "named",
    [
        {"instruction": "v_mfma_f32_4x4x4_16b_f16"},
        {"k_order": "isa"},
        {"split_k": 1},
        {"split_k": 4},
        {"c_entry": "first"},
    ],
)
def test_what_is_named_is_binding(named):
    got = wavemma.gemm(A, B, C, k_order=8, split_k=2, c_entry="after")
    with pytest.raises(AssertionError, match="the kernel is right"):
        assert_matches(got, A, B, C, **named)
    assert_matches(got, A, B, C, bitwise=False, **named)


def test_a_truncating_store_is_not_inferred():
    got = wavemma.quantize(wavemma.gemm(A, B), "bf16", rounding="toward-zero")
    assert_fails(got, A, B, match="output-rounding")
    assert_matches(got, A, B, out_format="bf16", rounding="toward-zero")


def test_a_tf32_kernel_is_right_unless_the_f32_instruction_is_named():
    a, b = normal((32, 64), F32), normal((64, 48), F32)
    got = wavemma.gemm(a, b, instruction="v_mfma_f32_32x32x4_xf32", k_order=4)
    with pytest.warns(wavemma.Note, match="xf32, which is less precise"):
        assert_matches(got, a, b)
    assert wavemma.diagnose(got, a, b).verdict == "right"
    for output in (got, got.astype(F16)):
        diagnosis = wavemma.diagnose(output, a, b, instruction="v_mfma_f32_16x16x4_f32")
        assert (diagnosis.verdict, names(diagnosis)[0]) == ("mistake", "xf32-truncation")
        assert "f16 on their way" not in str(diagnosis)


@pytest.mark.parametrize("seed", range(6))
def test_a_few_narrow_outputs_name_no_schedule(seed):
    a, b = normal((4, 2048), BF16, seed), normal((2048, 1024), BF16, seed)
    diagnosis = wavemma.diagnose(wavemma.gemm(a, b, k_order=8, split_k=4).astype(BF16), a, b)
    assert (diagnosis.verdict in ("match", "right"), diagnosis.causes, diagnosis.gemm_options) == (True, (), {})


def test_a_schedule_is_not_named_while_a_rival_gives_the_same_bits():
    """RDNA4's floors make many outputs differ from a host's, and any sum with less bias rounds to the host's."""
    random = np.random.default_rng(0)
    a, b = random.random((16, 32768)).astype(F16), random.random((32768, 16)).astype(F16)
    diagnosis = wavemma.diagnose(product(a, b).astype(F16), a, b, target="gfx1201")
    assert (diagnosis.verdict, diagnosis.causes) == ("right", ())


def test_an_output_whose_elements_are_all_alike_gets_no_misplaced_operand():
    random = np.random.default_rng(0)
    a, b = random.random((16, 32768)).astype(F16), random.random((32768, 16)).astype(F16)
    diagnosis = wavemma.diagnose(np.full((16, 16), 8192, BF16), a, b, target="gfx1100")
    assert (diagnosis.verdict, diagnosis.causes) == ("unexplained", ())


def test_hardware_that_is_far_from_the_product_is_reported_with_the_reason():
    a = (A.astype(F32) * 4.7e-5).astype(F16)
    got = wavemma.gemm(a, B, target="gfx90a")
    off = np.linalg.norm(got - product(a, B)) / np.linalg.norm(product(a, B))
    subnormal = np.mean((abs(a) < 2**-14) & (a != 0))
    diagnosis = wavemma.diagnose(got, a, B, target="gfx90a")
    assert diagnosis.match
    (observation,) = diagnosis.observations
    assert [int(word[:-1]) for word in observation.split() if word.endswith("%")] == pytest.approx(
        [100 * off, 100 * subnormal], abs=3
    )
    with pytest.warns(wavemma.Note, match="of A is subnormal"):
        assert_matches(got, a, B, target="gfx90a")
    assert wavemma.diagnose(wavemma.gemm(a, B), a, B).observations == ()


@pytest.mark.parametrize(
    ("target", "dtype", "k", "kept", "outlier"),
    [("gfx950", FP8, 512, 384, 256), ("gfx1201", F16, 1024, 1008, 1000), ("gfx942", F16, 1024, 1008, 2000)],
)
def test_an_outlier_channel_does_not_hide_a_lost_tile(target, dtype, k, kept, outlier):
    a, b = normal((16, k), dtype), normal((k, 16), dtype)
    a[:, 7] = b[7] = outlier
    assert_fails(wavemma.gemm(a[:, :kept], b[:kept], target=target), a, b, target=target)
    assert_matches(wavemma.gemm(a, b, target=target, split_k=2), a, b, target=target, bitwise=False)


def test_a_mistake_below_the_tolerance_fails_if_it_gives_every_bit():
    a, b, bias = normal((16, 1024), FP8), normal((1024, 16), FP8), normal((16, 16), F32) / 200
    assert_fails(wavemma.gemm(a, b, target="gfx950"), a, b, bias, target="gfx950", match="c-ignored")


@pytest.mark.parametrize("target", ["gfx942", "gfx950"])
def test_a_conversion_to_f16_is_not_blamed_on_xf32(target):
    a, b = normal((16, 64), F32), normal((64, 16), F32)
    diagnosis = wavemma.diagnose(wavemma.gemm(a.astype(F16), b.astype(F16), target=target), a, b, target=target)
    assert names(diagnosis)[0] == "narrowed-input"
    assert "rounded to f16" in diagnosis.causes[0].explanation


@pytest.mark.parametrize(
    ("switch", "options"),
    [("swap_operands", {"target": "gfx1100", "k_order": "rocwmma"}), ("unfused", {"alpha": 0.3})],
)
def test_a_switch_that_is_named_off_is_binding(switch, options):
    got = wavemma.gemm(A, B, C, **options, **{switch: True})
    assert_matches(got, A, B, C, **options)
    with pytest.raises(AssertionError):
        assert_matches(got, A, B, C, **options, **{switch: False})
