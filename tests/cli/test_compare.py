"""`compare`: equal or not, by how much, and where."""

from typing import Any

import ml_dtypes
import numpy as np
import pytest
from conftest import Program
from numpy.typing import NDArray

FILES = ("compare", "got.npy", "d.npy")
ASSUMED = ("-t", "gfx1250", "v_wmma_f32_16x16x32_f16")
SET_OPERANDS = ("--a", "set/a.npy", "--b", "set/b.npy", "--c", "set/c.npy")


def save(wavemma: Program, got: NDArray[Any], expected: NDArray[Any]) -> None:
    np.save(wavemma.folder / "got.npy", got)
    np.save(wavemma.folder / "d.npy", expected)


def test_ulps_and_the_worst_elements(wavemma: Program) -> None:
    expected = np.random.default_rng(0).standard_normal((2, 40, 50)).astype(np.float32)
    got = expected.copy()
    save(wavemma, got, expected)
    assert wavemma(*FILES).stdout == "identical   all 4000 f32 elements, bit for bit\n"
    got.view(np.uint32)[1, 7, [3, 20, 35]] += np.array([1, 8, 3], np.uint32)
    save(wavemma, got, expected)
    report = wavemma.json(*FILES, "--worst", 2, status=1)
    assert (report["match"], report["differences"], report["max_error"]) == (False, 3, abs(got - expected).max())
    assert (report["ulps"]["max"], report["ulps"]["mean"]) == (8, 4)
    assert [(w["batch"], w["row"], w["col"]) for w in report["worst"]] == [(1, 7, 20), (1, 7, 35)]
    assert report["clusters"]["rows"] == [[7, 3]]
    assert report["clusters"]["in_tile"] == [[7, 3, 2], [7, 4, 1]]


def test_a_mistake_in_the_layout_shows_within_the_tile(wavemma: Program) -> None:
    expected = np.arange(64 * 48, dtype=np.float32).reshape(64, 48)
    save(wavemma, expected.reshape(4, 4, 4, 48)[:, [0, 2, 1, 3]].reshape(64, 48), expected)
    assert "16x16: rows 4-11; columns 0-15\n" in wavemma(*FILES, status=1).stdout
    assert "32x32: rows 4-11, 20-27;" in wavemma(*FILES, "-t", "gfx942", "v_mfma_f32_32x32x8_f16", status=1).stdout


def test_transposed_tiles_are_drawn(wavemma: Program) -> None:
    expected = np.arange(32 * 32, dtype=np.float32).reshape(32, 32)
    save(wavemma, expected.reshape(2, 16, 2, 16).swapaxes(1, 3).reshape(32, 32), expected)
    assert " 2 x x . x x x x x x x x x x x x x\n" in wavemma(*FILES, status=1).stdout


def test_the_sign_of_zero_counts(wavemma: Program) -> None:
    save(wavemma, np.array([-0.0]), np.array([0.0]))
    assert "1 in the sign of a zero" in wavemma(*FILES, status=1).stdout


def test_nans_match_by_class_unless_their_bits_are_measured(wavemma: Program) -> None:
    save(wavemma, *np.array([[0x7FC00000], [0xFFC00000]], np.uint32).view(np.float32))
    wavemma(*FILES, status=1)
    wavemma(*FILES, "--nan", "class")
    wavemma(*FILES, "-t", "gfx942", "v_mfma_f32_16x16x16_f16", status=1)
    assert "but for the bits of 1 NaN" in wavemma(*FILES, "-t", "gfx90a", "v_mfma_f32_16x16x16f16").stdout


def test_bf16_compares_in_any_container(wavemma: Program) -> None:
    values = np.array([1.5, -(2.0**-133)], ml_dtypes.bfloat16)
    for got in (values, values.astype(np.float32), values.astype(np.float64)):
        save(wavemma, got, values.view(np.uint16))
        wavemma(*FILES, "--as", "bf16")
    save(wavemma, abs(values).view(np.uint16), values.view(np.uint16))
    assert wavemma.json(*FILES, "--as", "bf16", status=1)["ulps"]["max"] == 2
    assert "--as bf16" in wavemma(*FILES, status=1).stderr


def test_the_bound_accepts_another_rounding_but_no_wrong_kernel(wavemma: Program) -> None:
    wavemma("golden", *ASSUMED, "--size", "40x30x200", "-o", "set")
    a, b, c = (np.load(wavemma.folder / "set" / f"{name}.npy").astype(np.float32) for name in "abc")
    commands = [("compare", "got.npy", "set"), ("compare", "got.npy", "set/d.npy", *ASSUMED, *SET_OPERANDS)]

    got = sum((np.outer(a[:, k], b[k]) for k in range(200)), c)
    np.save(wavemma.folder / "got.npy", got)
    assert "--bound" in wavemma(*commands[0], status=1).stderr
    for command in commands:
        report = wavemma.json(*command, "--bound")
        assert (report["match"], report["identical"], report["bound"]["judged"]) == (True, False, 1200)

    got[17] -= a[17, 199] * b[199]
    np.save(wavemma.folder / "got.npy", got)
    for command in commands:
        assert [row for row, _ in wavemma.json(*command, "--bound", status=1)["bound"]["clusters"]["rows"]] == [17]


def bound_verdict(wavemma: Program, got: NDArray[Any], status: int) -> str:
    np.save(wavemma.folder / "got.npy", got)
    return wavemma.json("compare", "got.npy", "set", "--bound", status=status)["bound"]["verdict"]


def test_the_bound_cannot_tell_where_rounding_could_hide_a_lost_tile(wavemma: Program) -> None:
    chain = ("-t", "gfx1201", "v_wmma_f16_16x16x16_f16")
    wavemma("golden", *chain, "--size", "16x16x8192", "-o", "set")
    got = np.load(wavemma.folder / "set" / "d.npy")
    assert bound_verdict(wavemma, np.zeros_like(got), status=1) == "wrong"
    got[3, 5] += 2
    assert bound_verdict(wavemma, got, status=2) == "cannot-tell"
    assert "cannot tell" in wavemma("compare", "got.npy", "set", "--bound", status=2).stdout
    wavemma("gemm", *chain, *SET_OPERANDS, "--split-k", 2, "-o", "split.npy")
    assert bound_verdict(wavemma, np.load(wavemma.folder / "split.npy"), status=0) == "right"


def test_the_bound_judges_infinities_and_nans_by_class(wavemma: Program) -> None:
    wavemma(
        "golden", "-t", "gfx942", "v_mfma_f32_16x16x16_f16", "--size", "32x32x64", "--pattern", "edges", "-o", "set"
    )
    d = np.load(wavemma.folder / "set" / "d.npy")
    assert bound_verdict(wavemma, np.where(np.isnan(d), np.float32("nan"), d), status=0) == "right"
    for old, new in [(np.isnan, 0), (np.isnan, np.inf), (np.isposinf, -np.inf), (np.isinf, np.finfo(d.dtype).max)]:
        got = d.copy()
        got[tuple(np.argwhere(old(d))[0])] = new
        assert bound_verdict(wavemma, got, status=1) == "wrong"


def test_the_bound_takes_precision_from_the_type_and_not_from_the_values(wavemma: Program) -> None:
    wavemma("golden", "-t", "gfx950", "v_mfma_f32_16x16x128_f8f6f4", "--size", "16x16x1024", "-o", "set")
    narrowed = np.load(wavemma.folder / "set" / "d.npy").astype(np.float16)
    assert bound_verdict(wavemma, narrowed, status=0) == "right"
    assert bound_verdict(wavemma, narrowed.astype(np.float32), status=1) == "wrong"


def test_the_bound_does_not_trust_an_expected_file(wavemma: Program) -> None:
    save(wavemma, *np.zeros((2, 1, 1), np.float32))
    assert "wrong" in wavemma(*FILES, *ASSUMED, "--bound", "--a", 2, "--b", 3, status=1).stdout


@pytest.mark.parametrize(
    ("got", "expected", "message"),
    [
        (np.int32(0), 0.3, "no value of i32"),
        (np.int8(127), 200.0, "range of i8"),
        (np.float16(65504), 1e9, "range of f16"),
    ],
)
def test_a_reference_is_not_bent_to_fit_the_output(wavemma: Program, got: Any, expected: float, message: str) -> None:
    save(wavemma, np.full((2, 2), got), np.full((2, 2), expected))
    assert message in wavemma.error(*FILES)


def test_registers_are_compared_as_elements(wavemma: Program) -> None:
    wavemma("golden", "-t", "gfx1201", "v_wmma_f32_16x16x16_f16", "-o", "set")
    got = np.load(wavemma.folder / "set" / "d.npy")
    got[5, 2, 19] ^= 1
    np.save(wavemma.folder / "got.npy", got)
    assert "[5][10][3] is" in wavemma("compare", "got.npy", "set", status=1).stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("got.npy other.npy", "one shape"),
        ("got.npy absent.npy", "absent.npy"),
        ("got.npy d.npy --as bf16", "not bf16 values"),
        ("got.npy d.npy --bound", "name the instruction"),
        ("got.npy d.npy -t gfx942 v_mfma_f32_16x16x16_f16 --bound", "both --a and --b"),
        ("other.npy other.npy -t gfx942 v_mfma_f32_16x16x16_f16 --bound --a 1 --b 1", "D is 1x1"),
        ("got.npy d.npy --tile 16", "MxN"),
        ("got.npy .", "manifest.json"),
    ],
)
def test_bad_usage_is_explained(wavemma: Program, options: str, message: str) -> None:
    save(wavemma, np.array([[0.1]], np.float32), np.array([[1]], np.float32))
    np.save(wavemma.folder / "other.npy", np.zeros((2, 2), np.float32))
    assert message in wavemma.error("compare", *options.split())


def test_the_bound_fails_an_exact_mistake_below_its_tolerance(wavemma: Program) -> None:
    random = np.random.default_rng(0)
    for name, shape, scale in (("a", (16, 1024), 1), ("b", (1024, 16), 1), ("c", (16, 16), 0.005)):
        np.save(wavemma.folder / f"{name}.npy", np.float32(scale * random.normal(size=shape)))
    gemm = ("gemm", "-t", "gfx950", "v_mfma_f32_16x16x128_f8f6f4", "--a", "a.npy", "--b", "b.npy")
    wavemma(*gemm, "-o", "got.npy")
    bound = wavemma.json(*gemm, "--c", "c.npy", "--got", "got.npy", "--bound", status=1)["comparison"]["bound"]
    assert (bound["outside"], bound["mistake"]) == (0, "c-ignored")
