import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import wrong_kernels as w
from wrong_kernels import changing, problem

ROOT = Path(__file__).resolve().parents[2]
RDNA3 = problem("gfx1100", "v_wmma_f32_16x16x16_f16", "f16", 64)
RDNA3_F16 = problem("gfx1100", "v_wmma_f16_16x16x16_f16", "f16", 64, c=False)
RDNA4 = problem("gfx1201", "v_wmma_f32_16x16x16_f16", "f16", 64)
RDNA4_WAVE64 = RDNA4.but(options=("--wave", 64))
RDNA4_I8 = problem("gfx1201", "v_wmma_i32_16x16x16_iu8", "i8", 64)
RDNA4_I4 = problem("gfx1201", "v_wmma_i32_16x16x32_iu4", "i4", 128)
CDNA2 = problem("gfx90a", "v_mfma_f32_16x16x16f16", "f16", 64)
CDNA3 = problem("gfx942", "v_mfma_f32_16x16x16_f16", "f16", 128)
CDNA3_F64 = problem("gfx942", "v_mfma_f64_16x16x4_f64", "f64", 32)
CDNA3_FP8 = problem("gfx942", "v_mfma_f32_16x16x32_fp8_fp8", "e4m3fn", 128)
CDNA3_FP8 = CDNA3_FP8.but(a=CDNA3_FP8.a + 0, b=CDNA3_FP8.b + 0)  # Without -0, which FNUZ reads as NaN.
CDNA3_XF32 = problem("gfx942", "v_mfma_f32_16x16x8_xf32", "f32", 64)
CDNA3_SPARSE = problem("gfx942", "v_smfmac_f32_16x16x32_f16", "f16", 128)
CDNA4 = problem("gfx950", "v_mfma_f32_16x16x32_bf16", "bf16", 128)
CDNA4_MX = problem("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", "e4m3fn", 512)
CDNA4_FP4 = problem(CDNA4_MX.target, CDNA4_MX.instruction, "e2m1", 512, "--modifiers", "cbsz:4 blgp:4")
CDNA5 = problem("gfx1250", "v_wmma_f32_16x16x32_f16", "f16", 128)
CDNA5_MX = problem("gfx1250", "v_wmma_scale_f32_16x16x128_f8f6f4", "e4m3fn", 256)
CDNA5_SPARSE = problem("gfx1250", "v_swmmac_f32_16x16x64_f16", "f16", 128)
TINY_A = CDNA3.but(a=(CDNA3.a * 2**-13).astype(np.float16).astype(np.float32), c=None)
SQUARE = problem(CDNA3.target, CDNA3.instruction, "f16", 64, n=64)
SHUFFLE_32 = np.random.default_rng(1).permutation(32)

MISTAKES = [
    ("transposed-tile", RDNA4, w.transposed_tile),
    ("transposed-tile", CDNA4_MX, w.transposed_tile),
    ("transposed-tile", CDNA5, w.transposed_tile),
    ("transposed-output", CDNA3, lambda g, run: run(g).T.reshape(g.c.shape)),
    ("other-target-rows", RDNA4, w.rows(w.INTERLEAVED)),
    ("other-target-rows", RDNA3, w.rows_with_c_in_place(w.EVEN_FIRST)),
    ("other-target-rows", CDNA5, w.rows(w.INTERLEAVED)),
    ("f64-rows", CDNA3_F64, w.rows(w.BY_FOURS)),
    ("wave64-rows", RDNA4_WAVE64, w.rows(w.MIDDLE_SWAPPED)),
    ("permuted-output", CDNA4, lambda g, run: w.with_bits_permuted(run(g), 64, 32, seed=3)),
    ("permuted-output", CDNA3, w.rows([5, 2, 7, 1, 0, 6, 3, 4])),
    ("half-word-accumulator", RDNA3_F16, w.half_words),
    ("no-replication", RDNA3, w.k_split_between_half_waves),
    ("no-replication", RDNA3, changing("a", lambda a: w.masked(a, lambda row: row % 2 == 0))),
    ("needless-replication", RDNA4, w.both_half_waves_alike(16)),
    ("needless-replication", CDNA5, w.both_half_waves_alike(32)),
    ("k-mismatch", RDNA4, w.k_mismatch(w.MIDDLE_SWAPPED)),
    ("k-mismatch", CDNA4, w.k_mismatch(SHUFFLE_32)),
    ("k-mismatch", CDNA4_MX, changing("b", lambda b: w.with_bits_permuted(b, 128, 1, seed=2))),
    ("k-mismatch", CDNA5_SPARSE, changing("b", lambda b: b[w.repeat(w.MIDDLE_SWAPPED, len(b))])),
    ("permuted-operand", CDNA5, changing("a", lambda a: w.with_bits_permuted(a, 16, 32, seed=4))),
    ("permuted-operand", CDNA4_FP4, changing("b", lambda b: w.with_bits_permuted(b, 128, 16, seed=5))),
    ("transposed-operand", CDNA3, changing("b", lambda b: b.T.reshape(b.shape))),
    ("swapped-operands", SQUARE, lambda g, run: run(g.but(a=g.b, b=g.a))),
    ("wave-size", CDNA2, w.half_of_the_wave(16)),
    ("wave-size", CDNA4, w.half_of_the_wave(32)),
    ("fp8-encoding", CDNA3_FP8, w.fp8_bytes("e4m3fn", "e4m3fnuz")),
    ("fp8-encoding", CDNA4_MX, w.fp8_bytes("e4m3fnuz", "e4m3fn")),
    ("wrong-format", CDNA5, changing("a", lambda a: a.astype(ml_dtypes.bfloat16).view(np.float16).astype(np.float32))),
    ("narrowed-input", CDNA5, w.through(ml_dtypes.bfloat16)),
    ("signedness", RDNA4_I8, changing("a", lambda a: a.view(np.uint8))),
    ("nibble-order", RDNA4_I4, w.k_mismatch([1, 0])),
    ("nibble-order", CDNA4_FP4, w.k_mismatch([1, 0])),
    ("zero-scale", CDNA4_MX, changing("scale_a", lambda s: np.full_like(s, -127))),
    ("scale-ignored", CDNA5_MX, changing("scale_b", np.zeros_like)),
    ("scale-select", CDNA4_MX, changing("scale_a", lambda s: s[:, w.repeat([0, 1, 2, 3] * 4, 16)])),
    ("scale-select", CDNA5_MX, changing("scale_b", lambda s: s[:, np.arange(s.shape[1]) ^ 16])),
    ("scale-select", CDNA4_FP4, changing("scale_a", lambda s: w.with_bits_permuted(s, 32, 8, seed=6))),
    ("scale-select", CDNA5_MX, changing("scale_a", lambda s: np.random.default_rng(7).integers(-2, 3, s.shape))),
    ("scale-select", CDNA4_FP4, w.both_scales(lambda s: w.with_bits_permuted(s, 32, 8, seed=6))),
    ("scale-select", CDNA4_FP4, w.both_scales(w.shuffled_for_one_load)),
    ("index-select", CDNA3_SPARSE, changing("index", lambda i: i[:, w.repeat([*range(16)] * 2, 64)])),
    ("index-select", CDNA5_SPARSE, changing("index", lambda i: np.indices(i.shape)[1].astype(np.uint8) % 2)),
    ("subnormal-flush", TINY_A, w.subnormals_flushed),
    ("xf32-truncation", CDNA3_XF32, w.xf32_rounded),
    ("narrow-accumulator", CDNA4, w.short_sum(32)),
    ("dropped-k-tile", CDNA3, w.k_tiles(16, [0, 1, 2, 4, 5, 6, 7])),
    ("dropped-k-tile", CDNA3_SPARSE, w.k_tiles(32, [1, 3])),
    ("doubled-k-tile", CDNA4_MX, w.k_tiles(128, [0, 1, 1, 2, 3])),
    ("stale-k-tile", CDNA4, changing("b", lambda b: b[np.arange(len(b)) % 32])),
    ("c-ignored", CDNA5, changing("c", lambda c: None)),
    ("c-factor", CDNA3, changing("c", lambda c: 4 * c)),
    ("constant-factor", CDNA4, changing("a", lambda a: -a)),
]
PAIRS = [
    (
        {"other-target-rows", "k-mismatch"},
        CDNA5.but(c=None),
        w.both(w.rows(w.INTERLEAVED), w.k_mismatch(w.MIDDLE_SWAPPED)),
    ),
    ({"other-target-rows", "transposed-tile"}, RDNA4, w.both(w.rows(w.INTERLEAVED), w.transposed_tile)),
    ({"other-target-rows", "transposed-tile"}, RDNA4, w.both(w.transposed_tile, w.rows(w.INTERLEAVED))),
    (
        {"other-target-rows", "k-mismatch"},
        RDNA4.but(c=None),
        w.both(w.rows(w.INTERLEAVED), w.k_mismatch(w.MIDDLE_SWAPPED)),
    ),
    ({"transposed-tile", "k-mismatch"}, RDNA4, w.both(w.transposed_tile, w.k_mismatch(w.MIDDLE_SWAPPED))),
    ({"other-target-rows", "c-ignored"}, CDNA5, w.both(w.rows(w.INTERLEAVED), changing("c", lambda c: None))),
    ({"transposed-tile", "dropped-k-tile"}, CDNA4, w.both(w.transposed_tile, w.k_tiles(32, [0, 1, 2]))),
    (
        {"fp8-encoding", "k-mismatch"},
        CDNA3_FP8,
        w.both(w.k_mismatch([0, 4, 2, 6, 1, 5, 3, 7]), w.fp8_bytes("e4m3fn", "e4m3fnuz")),
    ),
    ({"nibble-order", "scale-ignored"}, CDNA4_FP4, w.both(w.k_mismatch([1, 0]), changing("scale_a", np.zeros_like))),
    (
        {"permuted-output", "permuted-operand"},
        CDNA3,
        w.both(
            lambda g, run: w.with_bits_permuted(run(g), 16, 16, seed=8),
            changing("b", lambda b: w.with_bits_permuted(b, 16, 16, seed=9)),
        ),
    ),
]


def ids(cases):
    return [f"{'+'.join(sorted(kind)) if isinstance(kind, set) else kind}-{gemm.target}" for kind, gemm, _ in cases]


def on_host(gemm):
    return gemm.on_host()


def as_bf16(array):
    return array.astype(ml_dtypes.bfloat16).astype(np.float32)


@pytest.fixture
def model(wavemma):
    def run(gemm, *options):
        wavemma("gemm", *gemm.arguments(wavemma.folder, "wrong_"), *options, "-o", "model.npy")
        return np.load(wavemma.folder / "model.npy")

    return run


@pytest.fixture
def diagnose(wavemma):
    def run(gemm, got, *options, status=1):
        np.save(wavemma.folder / "got.npy", got)
        return wavemma.json("diagnose", *gemm.arguments(wavemma.folder), *options, "--got", "got.npy", status=status)

    return run


def first_cause(diagnosis):
    assert diagnosis["causes"], diagnosis
    return diagnosis["causes"][0]["name"], diagnosis["causes"][0]["exact"]


@pytest.mark.parametrize(("kind", "gemm", "wrong"), MISTAKES, ids=ids(MISTAKES))
def test_the_right_cause_comes_first_whatever_did_the_sums(diagnose, model, kind, gemm, wrong):
    exact = wrong(gemm, model)
    assert first_cause(diagnose(gemm, exact)) == (kind, True)
    if exact.dtype not in (np.float16, np.float32):
        return
    for got in (wrong(gemm, on_host).astype(exact.dtype), as_bf16(exact)):
        assert first_cause(diagnose(gemm, got)) == (kind, np.array_equal(got, exact))


@pytest.mark.parametrize(("kinds", "gemm", "wrong"), PAIRS, ids=ids(PAIRS))
def test_two_mistakes_at_once_are_both_named(diagnose, model, kinds, gemm, wrong):
    exact = wrong(gemm, model)
    for got in (exact, as_bf16(wrong(gemm, on_host))):
        causes = [cause for cause in diagnose(gemm, got)["causes"] if cause["group"] == 0]
        assert {cause["name"] for cause in causes[:2]} == kinds
        assert {cause["exact"] for cause in causes} == {got is exact}


@pytest.mark.parametrize("gemm", [RDNA4, CDNA4], ids=lambda gemm: gemm.target)
def test_a_wave_that_goes_astray_gets_the_cause_of_its_tiles_and_a_hint(diagnose, model, gemm):
    found = diagnose(gemm, w.thread_as_lane(gemm, model))
    assert found["causes"][0]["explanation"].startswith("In columns 16-31 of every 32: the products of k = 0-15 are")
    assert "Of every 1x2 tiles of 16x16, the first is right" in " ".join(found["observations"])


@pytest.mark.usefixtures("needs_launch")
@pytest.mark.parametrize(
    ("definitions", "kinds"),
    [
        ([], ["other-target-rows"]),
        (["-D", "ROW(r,half)=(8*half+r)", "-D", "LANE=threadIdx.x"], []),
    ],
)
def test_the_mistakes_of_a_launched_kernel_are_found(wavemma, diagnose, definitions, kinds):
    gemm = RDNA4.but(c=None)
    # A wave that goes astray needs memory to go to.
    for name, array in (("rows", gemm.a), ("columns", gemm.b.T)):
        np.save(wavemma.folder / f"{name}.npy", np.pad(array, ((0, 1), (0, 0))).astype(np.float16, order="C"))
    arguments = ["in:rows.npy", "in:columns.npy", "out:d.npy:f32:80x96", "i32:96", "i32:64"]
    launch = ["launch", ROOT / "examples/diagnose/ported_gemm.hip", "-t", gemm.target, "--grid", "3,4", "--block", 64]
    wavemma(*launch, *definitions, *(word for argument in arguments for word in ("--arg", argument)))
    assert [cause["name"] for cause in diagnose(gemm, np.load(wavemma.folder / "d.npy")[:64])["causes"]] == kinds


def test_a_missing_half_is_not_taken_for_missing_waves(diagnose, model):
    gemm = problem("gfx942", "v_mfma_f32_32x32x8_f16", "f16", 64, m=64, n=64)
    found = diagnose(gemm, w.masked(model(gemm), lambda row: row < 32))
    assert (first_cause(found), "wave" in str(found)) == (("unwritten-output", True), False)


def test_rows_that_are_only_missing_are_not_taken_for_shuffled_ones(diagnose, model):
    for kept in (lambda row: row % 16 < 8, lambda row: row % 32 < 16):
        assert first_cause(diagnose(CDNA3, w.masked(model(CDNA3), kept))) == ("unwritten-output", True)


def test_a_16_bit_chain_is_found_after_another_narrowing(diagnose, model):
    got = as_bf16(model(RDNA3_F16))
    assert first_cause(diagnose(RDNA3_F16.but(instruction=RDNA3.instruction), got)) == ("narrow-accumulator", False)


def test_an_f64_product_that_was_summed_in_f32_is_right(diagnose):
    gemm = CDNA3_F64.but(c=None)
    got = gemm.but(a=gemm.a.astype(np.float32), b=gemm.b.astype(np.float32)).on_host()
    assert diagnose(gemm, got)["verdict"] == "right"


def test_a_factor_of_four_on_fp8_points_at_the_encoding(diagnose, model):
    gemm = CDNA3_FP8.but(c=None)
    assert first_cause(diagnose(gemm, model(gemm) / 4))[0] == "fp8-encoding"


def test_whole_numbers_from_a_host_are_not_taken_for_narrowed_ones(diagnose):
    gemm = RDNA3.but(a=np.float32([[2, -1]]), b=np.float32([[1], [1]]), c=None)
    assert first_cause(diagnose(gemm, gemm.on_host())) == ("host-reference", True)


def test_data_that_hides_much_gets_no_needless_second_cause(diagnose, model):
    random = np.random.default_rng(1)
    a, b = (random.random(shape).astype(np.float16).astype(np.float32) for shape in ((64, 256), (256, 64)))
    gemm = CDNA3.but(a=a, b=b, c=None)
    got = as_bf16(model(gemm.but(a=w.with_bits_permuted(a, 16, 16, seed=3))))
    assert {cause["name"] for cause in diagnose(gemm, got)["causes"]} == {"permuted-operand"}


def test_accounts_that_the_data_cannot_tell_apart_are_all_given(diagnose):
    b = np.arange(256, dtype=np.float32).reshape(16, 16)
    found = diagnose(RDNA4_WAVE64.but(a=np.eye(16, dtype=np.float32), b=b, c=None), b[w.MIDDLE_SWAPPED])
    assert [(cause["name"], cause["group"]) for cause in found["causes"]] == [("wave64-rows", 0), ("k-mismatch", 1)]


def test_rows_that_half_a_wave_leaves_may_hold_anything(diagnose, model):
    got = w.half_of_the_wave(16)(CDNA2, model)
    got = np.where(got == 0, np.random.default_rng(1).normal(size=got.shape).astype(np.float32), got)
    assert first_cause(diagnose(CDNA2, got)) == ("wave-size", False)


def test_a_reference_that_keeps_subnormals_is_told_of_the_flush(diagnose):
    gemm = TINY_A.but(target=CDNA2.target, instruction=CDNA2.instruction)
    assert first_cause(diagnose(gemm, gemm.on_host()))[0] == "subnormal-flush"


def test_a_wide_sum_is_told_from_a_16_bit_chain(diagnose, model):
    assert first_cause(diagnose(RDNA3_F16, RDNA3_F16.on_host().astype(np.float16)))[0] == "narrow-accumulator"
    wide = RDNA3_F16.but(instruction=RDNA3.instruction)
    assert first_cause(diagnose(wide, model(RDNA3_F16))) == ("narrow-accumulator", True)


def test_one_special_byte_in_each_row_is_enough_to_name_the_encoding(diagnose):
    a = CDNA3_FP8.a.copy()
    a[:, 5] = -0.0
    assert first_cause(diagnose(CDNA3_FP8.but(a=a), np.full_like(CDNA3_FP8.c, np.nan)))[0] == "fp8-encoding"


def test_inputs_that_were_rounded_in_another_way_are_recognised(diagnose, model):
    random = np.random.default_rng(2)
    gemm = CDNA4.but(
        a=random.normal(size=CDNA4.a.shape).astype(np.float32), b=random.normal(size=CDNA4.b.shape).astype(np.float32)
    )
    a, b = ((x.view(np.uint32) & 0xFFFF0000).view(np.float32) for x in (gemm.a, gemm.b))
    assert first_cause(diagnose(gemm, model(gemm.but(a=a, b=b)))) == ("narrowed-input", True)
    unrounded = diagnose(gemm, gemm.on_host())
    assert (unrounded["verdict"], first_cause(unrounded)) == ("right", ("host-reference", False))


RIGHT = [RDNA3, RDNA4, CDNA2, CDNA3_FP8, CDNA3_SPARSE, CDNA4, CDNA4_MX, CDNA5, CDNA5_MX]


@pytest.mark.parametrize("gemm", RIGHT, ids=lambda gemm: f"{gemm.target}-{gemm.instruction}")
def test_a_right_output_a_narrowed_one_and_noise_are_told_apart(diagnose, model, gemm):
    right = model(gemm)
    found = diagnose(gemm, right, status=0)
    assert (found["match"], found["causes"]) == (True, [])

    found = diagnose(gemm, gemm.on_host(), status=0 if np.array_equal(gemm.on_host(), right) else 1)
    assert found["verdict"] in ("match", "right")
    assert {cause["name"] for cause in found["causes"]} <= {"host-reference", "k-order"}

    for got in (as_bf16(right), as_bf16(gemm.on_host())):
        found = diagnose(gemm, got)
        assert (found["verdict"], [cause["name"] for cause in found["causes"]]) == ("mistake", ["narrowed-output"])

    noise = np.random.default_rng(3).normal(size=right.shape).astype(np.float32) * right.std()
    found = diagnose(gemm, as_bf16(noise))
    assert (found["match"], found["verdict"], found["causes"]) == (False, "unexplained", [])


@pytest.mark.parametrize(
    ("gemm", "options", "kind"),
    [
        (RDNA4, ["--k-order", "isa"], "k-order"),
        (CDNA3, ["--k-order", 8, "--split-k", 4, "--split-tile", 32, "--c-entry", "after"], "k-order"),
        (CDNA3, ["--split-k", 4, "--reduction", "2,0,3,1"], "k-order"),
        (
            CDNA3,
            ["--k-order", "0,16,2,18,4,20,6,22,8,24,10,26,12,28,14,30,1,17,3,19,5,21,7,23,9,25,11,27,13,29,15,31"],
            "k-order",
        ),
        (RDNA3, ["--k-order", "48-63,32-47,16-31,0-15"], "k-order"),
        (CDNA3, ["--arithmetic", "rdna4"], "other-target-arithmetic"),
        (CDNA3, ["--arithmetic", "fma"], "host-reference"),
        (RDNA3, ["--k-order", "rocwmma"], "k-order"),
        (RDNA3, ["--k-order", "rocwmma", "--swap-operands"], "k-order"),
    ],
)
def test_the_options_printed_for_a_right_kernel_give_its_bits(wavemma, diagnose, model, gemm, options, kind):
    got = model(gemm, *options)
    found = diagnose(gemm, got)
    assert (found["verdict"], first_cause(found)) == ("right", (kind, True))
    arguments = gemm.arguments(wavemma.folder)
    if "-t" in found["gemm_options"]:
        arguments = arguments[3:]
    wavemma("gemm", *arguments, *found["gemm_options"], "--got", "got.npy")
    text = wavemma("diagnose", *gemm.arguments(wavemma.folder), "--got", "got.npy", status=1).stdout
    assert "the kernel is right" in text
    assert " ".join(found["gemm_options"]) in text


def test_a_truncating_store_is_a_mistake_unless_it_is_named(diagnose, model):
    options = ["--out-format", "f16", "--rounding", "toward-zero"]
    got = model(CDNA3, *options)
    found = diagnose(CDNA3, got)
    assert (found["verdict"], first_cause(found), found["gemm_options"]) == (
        "mistake",
        ("output-rounding", True),
        options,
    )
    diagnose(CDNA3, got, *options, status=0)


def test_a_mistake_is_replayed_in_the_kernels_own_order(diagnose, model):
    found = diagnose(RDNA4, w.transposed_tile(RDNA4, lambda gemm: model(gemm, "--k-order", "isa")))
    assert [(cause["name"], cause["exact"]) for cause in found["causes"]] == [
        ("transposed-tile", True),
        ("k-order", True),
    ]


def test_a_mistake_that_leaves_one_element_unexplained_is_not_offered(diagnose, model):
    got = w.transposed_tile(CDNA3, model)
    got[41, 77] += 1
    assert diagnose(CDNA3, got)["causes"] == []


@pytest.mark.parametrize(
    ("gemm", "c", "wrong"),
    [
        (CDNA3, -np.inf, np.inf),
        (CDNA3, np.inf, np.nan),
        (CDNA3, np.nan, np.inf),
        (CDNA3.but(extra=("--mode", "fp16_ovfl:1")), np.inf, 1),
        (problem("gfx942", "v_mfma_i32_16x16x32_i8", "i8", 64), 2**31 - 5, 12345),
        (RDNA4_I8.but(extra=("--modifiers", "neg_lo:[1,1,0] clamp")), 2**31 - 5, 12345),
    ],
)
def test_beyond_the_range_a_wrong_value_is_not_taken_for_rounding(diagnose, model, gemm, c, wrong):
    gemm = gemm.but(c=gemm.c.copy())
    gemm.c[41, 77] = c
    got = model(gemm)
    got[41, 77] = wrong
    found = diagnose(gemm, got)
    assert found["verdict"] == "unexplained"
    assert "D[41][77]" in found["observations"][-1]


def test_an_infinity_may_turn_nan_where_the_order_makes_other_terms_overflow(diagnose, model):
    a = np.float32([[np.inf, *[0] * 15, -300, -300]])
    gemm = RDNA3_F16.but(a=a, b=np.full((18, 1), 200, np.float32))
    assert np.isposinf(model(gemm)).all()
    got = model(gemm, "--k-order", "16-31,0-15")
    assert np.isnan(got).all()
    assert diagnose(gemm, got)["verdict"] == "right"


def test_integers_that_saturate_or_wrap_in_another_way_are_recognised(diagnose, model):
    wrapping = RDNA4_I8.but(c=np.full_like(RDNA4_I8.c, 2**31 - 5))
    saturating = wrapping.but(extra=("--modifiers", "neg_lo:[1,1,0] clamp"))
    assert first_cause(diagnose(wrapping, model(saturating))) == ("overflow", True)
    assert first_cause(diagnose(saturating, model(wrapping))) == ("overflow", True)
    assert diagnose(saturating, model(saturating, "--k-order", "32-63,0-31"))["verdict"] == "cannot-tell"


def test_another_order_is_found_where_the_model_itself_is_far_from_the_product(diagnose, model):
    """A stored zero makes NaN of an infinity, while the k that a sparse A leaves out do not."""
    gemm = CDNA3_SPARSE.but(a=CDNA3_SPARSE.a.copy(), b=CDNA3_SPARSE.b.copy())
    gemm.a[:, :2] = 0
    gemm.b[:4, ::2] = np.inf
    found = diagnose(gemm, model(gemm, "--split-k", 2))
    assert (found["verdict"], found["gemm_options"]) == ("right", ["--split-k", "2"])


@pytest.mark.parametrize("out_format", ["f16", "i16"])
def test_a_store_that_saturates_is_right_only_if_it_is_named(wavemma, out_format):
    gemm = ["-t", "gfx942", "v_mfma_i32_16x16x32_i8", "--a", "1,1;1,0", "--b", "1,1;1,0", "--c", "2147483647,5;5,5"]
    store = ["--out-format", out_format, "--overflow", "saturate"]
    wavemma("gemm", *gemm, *store, "-o", "got.npy")
    assert wavemma.json("diagnose", *gemm, "--got", "got.npy", status=1)["verdict"] in ("mistake", "unexplained")
    wavemma("diagnose", *gemm, *store, "--got", "got.npy")


def test_errors_without_a_cause_are_described(diagnose, model):
    got = model(CDNA3)
    got[41, 77] += 1
    found = diagnose(CDNA3, got)
    assert found["causes"] == []
    assert "D[41][77]" in found["observations"][-1]

    got = model(CDNA3)
    got[48:] += np.arange(1, 1537).reshape(16, 96) ** 2 % 101 + 1
    found = diagnose(CDNA3, got)
    assert found["causes"] == []
    assert found["observations"][:2] == [
        "1536 of 6144 elements are further off than rounding can explain.",
        "They fill rows 48-63 and every column.",
    ]


def test_ragged_sizes_swapped_operands_and_an_epilogue_are_followed(diagnose, model):
    options = ("--swap-operands", "--alpha", 0.5, "--beta", 3)
    gemm = problem(CDNA3.target, CDNA3.instruction, "f16", 75, *options, m=37, n=50)
    found = diagnose(gemm, model(gemm.but(a=gemm.a[:, :64], b=gemm.b[:64])))
    assert first_cause(found) == ("dropped-k-tile", True)
    assert "k = 64-74" in found["causes"][0]["explanation"]


def test_the_batch_with_the_mistake_is_named(diagnose, model):
    gemm = CDNA3.but(a=np.stack([CDNA3.a, -CDNA3.a, 2 * CDNA3.a]))
    got = model(gemm)
    got[2] = got[2][w.repeat(w.MIDDLE_SWAPPED, w.M)]
    found = diagnose(gemm, got)
    assert (found["batch"], found["causes"][0]["exact"]) == (2, True)


def test_the_manual_lists_every_kind_of_cause():
    names = re.findall(r'return "(.*)";', (ROOT / "validation/diagnose/causes.cpp").read_text())
    table = (ROOT / "docs/diagnose.md").read_text().split("## What is tried")[1].split("##")[0]
    listed = [name for cell in re.findall(r"(?m)^\| `(.*?)` \|", table) for name in cell.split("`, `")]
    assert {kind for kind, _, _ in MISTAKES} <= set(names) == set(listed)


def test_an_output_of_another_shape_is_refused(wavemma):
    np.save(wavemma.folder / "got.npy", CDNA3.c.T)
    assert "the output is 96x64, but D is 64x96" in wavemma.error(
        "diagnose", *CDNA3.arguments(wavemma.folder), "--got", "got.npy"
    )
