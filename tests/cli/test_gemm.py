"""`gemm`: files in, bits out."""

import hashlib
import io
import os
import pty
import select
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import pytest
from conftest import Program, sample_of
from numpy.typing import NDArray
from operands import save_operands
from safetensors.numpy import load_file, save_file

Array = NDArray[Any]

F16 = ("gemm", "-t", "gfx942", "v_mfma_f32_16x16x16_f16")
BF16 = ("gemm", "-t", "mi300x", "v_mfma_f32_16x16x16_bf16")
IU8 = ("gemm", "-t", "gfx1201", "v_wmma_i32_16x16x16_iu8")
SPARSE = ("gemm", "-t", "gfx942", "v_smfmac_f32_16x16x32_f16")
SCALED = ("gemm", "-t", "gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4")
SLOW = ("gemm", "-t", "gfx1100", "v_wmma_f32_16x16x16_f16", "--random", "4096x4096x4096", "--threads", "1")


def integers(*shape: int, most: int = 4) -> Array:
    """Values whose products add up without rounding."""
    return np.random.default_rng(shape).integers(-most, most + 1, shape).astype(np.float32)


def normal(*shape: int) -> Array:
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float16)


def product(wavemma: Program, *arguments: object, **operands: Array) -> Array:
    wavemma(*arguments, *save_operands(wavemma, **operands), "-o", "d.npy")
    d: Array = np.load(wavemma.folder / "d.npy")
    return d


def test_random_needs_no_files_and_its_digest_is_that_of_the_array(wavemma: Program) -> None:
    result = wavemma(*BF16, "--random", "512x512x512")
    labels = [line.split()[0] for line in result.stdout.splitlines()]
    assert labels == ["gfx942", "problem", "schedule", "time", "evidence", "error", "sha256"]
    assert (result.stderr, list(wavemma.folder.iterdir())) == ("", [])
    d = product(wavemma, *BF16, "--random", "512x512x512", "--threads", 1)
    assert hashlib.sha256(d.tobytes()).hexdigest() in result.stdout
    assert hashlib.sha256(d.tobytes()).hexdigest() not in wavemma(*BF16, "--random", "512x512x512", "--seed", 1).stdout


def test_random_works_for_every_instruction(wavemma: Program) -> None:
    for row in sample_of(wavemma.json("list")):
        name = ("-t", row["target"], row["instruction"], "--wave", row["wave"])
        summary = wavemma.json("gemm", *name, "--random", "9x7x133")
        assert summary["grade"] == row["evidence"]
        if not any("not a dense product" in note for note in row["notes"]):
            limit = {"f64": 1e-14, "f32": 1e-3, "f16": 1e-2, "bf16": 0.3, "i32": 0}[row["d"]]
            assert summary["error"]["relative"] <= limit, name


def test_the_error_is_against_the_f64_product(wavemma: Program) -> None:
    a, b, c = normal(20, 100), normal(100, 30), normal(20, 30)
    summary = wavemma.json(*F16, *save_operands(wavemma, a=a, b=b, c=c), "-o", "d.npy")
    exact = a.astype(float) @ b.astype(float) + c
    error = np.load(wavemma.folder / "d.npy") - exact
    relative = np.linalg.norm(error) / np.linalg.norm(exact)
    assert summary["error"] == pytest.approx({"elements": 600, "max": abs(error).max(), "relative": relative})


def npy_version(version: tuple[int, int]) -> Callable[[Path, Array], None]:
    def write(path: Path, a: Array) -> None:
        with path.open("wb") as file:
            np.lib.format.write_array(file, a, version)

    return write


WRITERS: list[tuple[str, Callable[[Path, Array], object]]] = [
    ("a.npy", npy_version((1, 0))),
    ("a.npy", npy_version((2, 0))),
    ("a.npy", npy_version((3, 0))),
    ("a.npy", lambda path, a: np.save(path, np.asfortranarray(a))),
    ("a.npy", lambda path, a: np.save(path, a.astype(">f8"))),
    ("a.npy", lambda path, a: np.save(path, a.astype(np.int16))),
    ("a.npy", lambda path, a: np.save(path, a.astype(ml_dtypes.bfloat16))),
    ("a.npy:bf16", lambda path, a: np.save(path, a.astype(ml_dtypes.bfloat16).view(np.uint16))),
    ("a.npy:e4m3fn", lambda path, a: np.save(path, a.astype(ml_dtypes.float8_e4m3fn))),
    ("a.safetensors:w", lambda path, a: save_file({"w": a.astype(ml_dtypes.bfloat16), "x": a * 2}, path)),
    ("a.bin:f16:5x19", lambda path, a: a.astype(np.float16).tofile(path)),
    ("a.csv", lambda path, a: np.savetxt(path, a, delimiter=",")),
    ("a.tsv", lambda path, a: np.savetxt(path, a, delimiter="\t", newline="\r\n")),
    ("a.txt", lambda path, a: path.write_text(str(a))),
    ("a.txt", lambda path, a: path.write_text(repr(a))),
    ("a.txt:bf16", lambda path, a: np.savetxt(path, a.astype(ml_dtypes.bfloat16).view(np.uint16), "0x%04x")),
    ("a.txt", lambda path, a: path.write_text("\n".join(" ".join(x.hex() for x in row) for row in a.tolist()))),
]


@pytest.mark.parametrize(("spec", "write"), WRITERS)
def test_reads_what_numpy_writes(wavemma: Program, spec: str, write: Callable[[Path, Array], object]) -> None:
    a, b = integers(5, 19), integers(19, 3)
    write(wavemma.folder / spec.split(":")[0], a)
    d = product(wavemma, *BF16, "--a", spec, b=b)
    assert d.dtype == np.float32
    np.testing.assert_array_equal(d, a @ b)


def test_numpy_reads_what_it_writes(wavemma: Program) -> None:
    a, b = integers(5, 19), integers(19, 3)
    command = (*F16, *save_operands(wavemma, a=a, b=b))
    for output in ("d.safetensors:d", "d.csv", "d.bin"):
        wavemma(*command, "-o", output)
    for d in (
        load_file(wavemma.folder / "d.safetensors")["d"],
        np.loadtxt(wavemma.folder / "d.csv", delimiter=","),
        np.fromfile(wavemma.folder / "d.bin", np.float32).reshape(5, 3),
        np.loadtxt(io.StringIO(wavemma(*command, "-o", "-").stdout)),
    ):
        np.testing.assert_array_equal(d, a @ b)


@pytest.mark.parametrize(
    ("target", "instruction", "saved", "meant"),
    [
        ("gfx1201", "v_wmma_bf16_16x16x16_bf16", np.uint16, ml_dtypes.bfloat16),
        ("gfx1201", "v_wmma_f16_16x16x16_f16", np.float16, np.float16),
        ("gfx942", "v_mfma_f64_16x16x4_f64", np.float64, np.float64),
        ("gfx942", "v_mfma_i32_16x16x32_i8", np.int32, np.int32),
    ],
)
def test_d_is_saved_as_its_numpy_type(wavemma: Program, target: str, instruction: str, saved: Any, meant: Any) -> None:
    a, b, c = integers(3, 9), integers(9, 4), integers(3, 4)
    d = product(wavemma, "gemm", "-t", target, instruction, a=a, b=b, c=c)
    assert d.dtype == saved
    np.testing.assert_array_equal(d.view(meant).astype(float), a @ b + c)


def test_bfloat16_is_never_taken_for_float16(wavemma: Program) -> None:
    a, b = integers(3, 9), integers(9, 4)
    np.testing.assert_array_equal(product(wavemma, *F16, a=a.astype(ml_dtypes.bfloat16), b=b), a @ b)


def test_rounding_inputs_is_counted(wavemma: Program) -> None:
    result = wavemma(*F16, "--a", "2049 1e-9 0.1", "--b", "1;0;0", "-o", "-")
    assert float(result.stdout) == 2048
    assert "3 values changed, 0 saturated, 1 became zero" in result.stderr


def test_xf32_is_truncated_by_the_instruction(wavemma: Program) -> None:
    a = np.array([[0x3F801FFF]], np.uint32).view(np.float32)
    assert product(wavemma, "gemm", "-t", "gfx942", "v_mfma_f32_16x16x8_xf32", "--b", "1", a=a) == 1


def test_an_integer_arrays_type_gives_the_signedness(wavemma: Program) -> None:
    a, b = np.array([[-1, 2]], np.int8), np.array([[255], [3]], np.uint8)
    assert product(wavemma, *IU8, a=a, b=b) == -249
    assert product(wavemma, *IU8, "--modifiers", "neg_lo:[1,0,0]", a=a, b=b) == -249
    assert product(wavemma, *IU8, "--swap-operands", a=a, b=b) == -249
    assert product(wavemma, *IU8, "--a", "-1 2", "--b", "255;3") == -249
    assert product(wavemma, "gemm", "-t", "gfx1201", "v_wmma_i32_16x16x32_iu4", a=a, b=b & 15) == -9
    files = save_operands(wavemma, a=a, b=b)
    assert "contradicts" in wavemma.error(*IU8, *files, "--modifiers", "neg_lo:[1,1,0]")
    assert "contradicts" in wavemma.error(*IU8, *files, "--a-format", "u8")
    assert "is i8, not u8" in wavemma.error("gemm", "-t", "gfx942", "v_mfma_i32_16x16x32_i8", *files)


def test_a_tensors_type_chooses_the_format(wavemma: Program) -> None:
    save_file({"a": np.array([[4096]], ml_dtypes.float8_e5m2)}, wavemma.folder / "a.safetensors")
    command = (*SCALED, "--a", "a.safetensors", "--b", "1.5")
    assert wavemma.json(*command, "--b-format", "fp4", "-o", "d.npy")["modifiers"] == "cbsz:1 blgp:4"
    assert np.load(wavemma.folder / "d.npy") == 6144
    assert "contradicts" in wavemma.error(*command, "--modifiers", "cbsz:2")


def test_scales_follow_transposed_operands(wavemma: Program) -> None:
    a, b = integers(3, 70), integers(70, 5)
    scale_a, scale_b = 2 ** integers(3, 3, most=1), 2 ** integers(3, 5, most=1)
    expected = (a * scale_a.repeat(32, 1)[:, :70]) @ (b * scale_b.repeat(32, 0)[:70])
    np.testing.assert_array_equal(product(wavemma, *SCALED, a=a, b=b, scale_a=scale_a, scale_b=scale_b), expected)
    flags = ("--transpose-a", "--transpose-b")
    d = product(wavemma, *SCALED, *flags, a=a.T, b=b.T, scale_a=scale_a.T, scale_b=scale_b.T)
    np.testing.assert_array_equal(d, expected)


def test_a_sparse_operand_may_be_dense_or_indexed(wavemma: Program) -> None:
    values, b = integers(4, 20), integers(40, 6)
    index = np.sort(np.random.default_rng(0).random((4, 10, 4)).argsort()[..., :2]).reshape(4, 20)
    dense = np.zeros((4, 40), np.float32)
    np.put_along_axis(dense, np.arange(20) // 2 * 4 + index, values, axis=1)
    for d in (
        product(wavemma, *SPARSE, a=dense, b=b),
        product(wavemma, *SPARSE, a=values, index=index, b=b),
        product(wavemma, *SPARSE, "--transpose-a", a=values.T, index=index.T, b=b),
        product(wavemma, *SPARSE, "--swap-operands", a=b.T, b=values.T, index=index.T).T,
    ):
        np.testing.assert_array_equal(d, dense @ b)


@pytest.mark.parametrize(
    ("batches", "options"), [(1, ()), (1, ("--swap-operands",)), (3, ("--out-format", "f16")), (40, ())]
)
def test_the_digest_that_threads_begin_is_that_of_the_array(
    wavemma: Program, batches: int, options: tuple[str]
) -> None:
    operands = save_operands(wavemma, a=normal(batches, 1000 // batches, 64), b=normal(64, 301))
    summary = wavemma.json(*F16, *operands, *options, "--threads", 4, "-o", "d.npy")
    assert summary["d"]["sha256"] == hashlib.sha256(np.load(wavemma.folder / "d.npy").tobytes()).hexdigest()


def test_batches_and_a_bias_are_broadcast(wavemma: Program) -> None:
    a, b, c = integers(2, 3, 4, 9), integers(9, 5), integers(2, 3, 4, 5)
    np.testing.assert_array_equal(product(wavemma, *F16, a=a, b=b, c=c), a @ b + c)
    b, c = integers(7, 1, 3, 9, 5), integers(2, 1, 1, 5)
    np.testing.assert_array_equal(product(wavemma, *F16, a=a, b=b, c=c), a @ b + c)
    assert "b has 3x2 batches, but the operands before it have 2x3" in wavemma.error(
        *F16, *save_operands(wavemma, a=a, b=integers(3, 2, 9, 5))
    )


def test_the_k_order_decides_which_products_meet(wavemma: Program) -> None:
    # Two products of 2^-24 raise C = 1 only if one step of 8 takes both.
    a = np.zeros((1, 16), np.float32)
    a[0, [1, 8]] = 2.0**-12
    assert product(wavemma, *BF16, "--c", "1", a=a, b=a.T) == 1
    assert product(wavemma, *BF16, "--c", "1", "--k-order", "0-3,8-11,4-7,12-15", a=a, b=a.T) == 1 + 2.0**-23


def test_the_default_order_is_noted_where_compilers_differ(wavemma: Program) -> None:
    command = ("gemm", "-t", "gfx950", "v_mfma_f32_32x32x64_f8f6f4", "--random", "4x4x64")
    assert "--k-order 32" in wavemma(*command).stderr
    assert wavemma(*command, "--k-order", "isa").stderr == ""


def test_split_k_adds_the_parts_in_the_stated_order(wavemma: Program) -> None:
    a, b = normal(8, 96), normal(96, 9)
    tiles = np.arange(96).reshape(2, 3, 16)
    parts = [product(wavemma, *F16, a=a[:, tiles[:, p].ravel()], b=b[tiles[:, p].ravel()]) for p in range(3)]
    d = product(wavemma, *F16, "--split-k", 3, "--split-tile", 16, "--reduction", "2,0,1", a=a, b=b)
    np.testing.assert_array_equal(d, parts[2] + parts[0] + parts[1])


def test_the_epilogue(wavemma: Program) -> None:
    a, b, c = normal(8, 40), normal(40, 9), normal(8, 9)
    sums = product(wavemma, *F16, a=a, b=b)
    alpha, beta = np.float32(0.3), np.float32(-1.7)

    def finish(*options: object) -> Array:
        return product(wavemma, *F16, *options, a=a, b=b, c=c)

    np.testing.assert_array_equal(finish("--c-entry", "after"), sums + c)
    np.testing.assert_array_equal(finish("--alpha", 0.3, "--beta", -1.7, "--unfused"), alpha * sums + beta * c)
    fused = (float(alpha) * sums.astype(float) + beta * c).astype(np.float32)
    np.testing.assert_array_equal(finish("--alpha", 0.3, "--beta", -1.7), fused)
    np.testing.assert_array_equal(finish("--alpha", 0.3, "--c-entry", "first"), alpha * finish())
    np.testing.assert_array_equal(finish("--out-format", "f16"), finish().astype(np.float16))
    truncated = finish("--out-format", "bf16", "--rounding", "toward-zero")
    np.testing.assert_array_equal(truncated, finish().view(np.uint32) >> 16)


def test_a_late_c_keeps_its_own_format(wavemma: Program) -> None:
    half = ("gemm", "-t", "gfx1201", "v_wmma_f16_16x16x16_f16", "--a", "1", "--b", "1", "--c-entry", "after")
    assert product(wavemma, *half, "--out-format", "f32", c=np.array([[2.0**20]], np.float32)) == 2**20 + 1
    assert product(wavemma, *half, "--out-format", "bf16", c=np.array([[2]], ml_dtypes.bfloat16)) == 0x4040


@pytest.mark.parametrize(("m", "n", "k"), [(0, 3, 4), (2, 0, 4), (2, 3, 0)])
def test_empty_dimensions(wavemma: Program, m: int, n: int, k: int) -> None:
    c = integers(m, n)
    np.testing.assert_array_equal(product(wavemma, *F16, a=integers(m, k), b=integers(k, n), c=c), c, strict=True)


def test_lines_that_a_part_does_not_need_are_not_converted(wavemma: Program) -> None:
    a, b = normal(40, 50).astype(np.float32), normal(50, 30).astype(np.float64)
    expected = product(wavemma, *F16, a=a, b=b)[[38, 3, 38], 5:7]
    a[0, 0] = b[0, 0] = 1e9
    part = (*F16, "--rows", "38,3,38", "--cols", "5-6")
    np.testing.assert_array_equal(product(wavemma, *part, a=a, b=b), expected)
    transposed = product(wavemma, *part, "--transpose-a", "--transpose-b", a=a.T.copy(), b=b.T.copy())
    np.testing.assert_array_equal(transposed, expected)
    assert "the selected part of --a" in wavemma.error(*F16, "--rows", "0", *save_operands(wavemma, a=a, b=b))


def test_parts_equal_the_whole(wavemma: Program) -> None:
    a, b = normal(2, 40, 50), normal(50, 30)
    whole = product(wavemma, *F16, a=a, b=b)
    part = product(wavemma, *F16, "--rows", "38:,3", "--cols", "5-9", a=a, b=b)
    np.testing.assert_array_equal(part, whole[:, [38, 39, 3], 5:10])
    sample = wavemma.json(*F16, *save_operands(wavemma, a=a, b=b), "--sample", 50, "--rows", "10:20", "-o", "d.npy")[
        "sample"
    ]
    places = [(s["batch"], s["row"], s["col"]) for s in sample]
    assert len(set(places)) == 50
    assert all(10 <= row < 20 for _, row, _ in places)
    assert [s["value"] for s in sample] == [whole[p] for p in places] == np.load(wavemma.folder / "d.npy").tolist()


@pytest.mark.parametrize("part", [(), ("--rows", "7,20"), ("--sample", 600)])
def test_got_is_compared_where_d_is_computed(wavemma: Program, part: tuple[object, ...]) -> None:
    command = (*BF16, "--random", "30x20x40")
    got = product(wavemma, *command)
    assert "identical" in wavemma(*command, *part, "--got", "d.npy").stdout
    got.view(np.uint32)[20, 3] += 2
    comparison = wavemma.json(*command, *part, *save_operands(wavemma, got=got), status=1)["comparison"]
    assert [(w["row"], w["col"], w["ulps"]) for w in comparison["worst"]] == [(20, 3, 2)]
    wavemma(*command, *part, "--got", "got.npy", "--bound")
    product(wavemma, *command, *part)
    wavemma(*command, *part, "--got", "d.npy")


def test_the_default_order_is_the_one_that_compilers_agree_on(wavemma: Program) -> None:
    command = ("gemm", "-t", "gfx1201", "v_wmma_f32_16x16x16_f16", "--random", "16x16x64")
    default, by_runs, isa = (wavemma.json(*command, *order) for order in ((), ("--k-order", 8), ("--k-order", "isa")))
    assert default["d"] == by_runs["d"] != isa["d"]
    assert default["schedule"]["k_order"] == "8"
    assert wavemma(*command).stderr == ""


def test_assumed_arithmetic_is_noted(wavemma: Program) -> None:
    assert "assumed" in wavemma("gemm", "-t", "gfx1250", "v_wmma_f32_16x16x32_f16", "--random", "4x4x4").stderr
    assert wavemma.json(*F16, "--random", "4x4x4", "--arithmetic", "exact")["grade"]["arithmetic"] == "assumed"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--a and --b, or --random"),
        ("--a a.npy", "both --a and --b"),
        ("--a a.npy --b a.npy", "B is 2x3"),
        ("--a a.npy --b b.npy --c a.npy", "C is 2x3"),
        ("--a index.npy --b b.npy --a-format f16", "codes go in uint16"),
        ("--a a.npy --b b.npy --index index.npy", "not a sparse instruction"),
        ("--a a.npy --b b.npy -o ./b.npy", "overwrite the input --b"),
        ("--a a.npy --b b.npy --got index.npy -o index.npy", "overwrite the input --got"),
        ("--a a.npy --b b.npy -o absent/d.npy", "absent"),
        ("--a a.npy --b b.npy --beta 2", "absent C"),
        ("--a a.npy --b b.npy --seed 2", "--seed cannot"),
        ("--a a.npy --b b.npy --got a.npy", "D is 2x4"),
        ("--a a.npy --b b.npy --rows 2", "beyond the last index"),
        ("--random 4x4", "MxNxK"),
        ("--random 9999999x9999999x1", "limit"),
        ("--random 4x4x4 --a a.npy", "--a cannot"),
        ("--random 4x4x4 --reduction tree", "add --split-k"),
        ("--random 4x4x4 --c-entry first --beta 2", "--c-entry after"),
        ("--random 4x4x4 --rounding toward-zero", "add --out-format"),
        ("--random 4x4x4 --collapse hoisted", "only VDMFMA"),
        ("--random 4x4x4 --bound", "--bound needs --got"),
        ("--random 4x4x4 --a-format fp4", "is f16, not e2m1"),
    ],
)
def test_bad_usage_is_explained_and_changes_no_file(wavemma: Program, options: str, message: str) -> None:
    save_operands(wavemma, a=integers(2, 3), b=integers(3, 4), index=np.zeros((2, 3), np.uint8))
    before = {path: path.read_bytes() for path in wavemma.folder.iterdir()}
    assert message in wavemma.error(*F16, *options.split())
    assert {path: path.read_bytes() for path in wavemma.folder.iterdir()} == before


def test_a_terminal_shows_progress_and_ctrl_c_leaves_the_old_file(wavemma: Program) -> None:
    (wavemma.folder / "d.npy").write_text("older")
    terminal, its_end = pty.openpty()
    with subprocess.Popen(
        [wavemma.path, *SLOW, "-o", "d.npy"],
        cwd=wavemma.folder,
        stderr=its_end,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        shown = b""
        deadline = time.monotonic() + 60
        while b" left" not in shown and select.select([terminal], [], [], max(0, deadline - time.monotonic()))[0]:
            shown += os.read(terminal, 1000)
        process.send_signal(signal.SIGINT)
    assert b"%" in shown
    assert process.returncode == 130
    assert b"interrupted" in os.read(terminal, 1000)
    assert [(path.name, path.read_text()) for path in wavemma.folder.iterdir()] == [("d.npy", "older")]
    os.close(terminal)
    os.close(its_end)


@pytest.mark.parametrize("schedule", [(), ("--swap-operands",), ("--c-entry", "after"), ("--split-k", 2)])
def test_vectors_and_single_numbers_mean_what_they_do_in_numpy(wavemma: Program, schedule: tuple[object, ...]) -> None:
    rng = np.random.default_rng(3)
    a, b, bias = (rng.integers(-9, 9, shape).astype(np.float32) for shape in ((37, 70), (70, 21), 21))
    for name, array in {"a": a, "b": b, "v": b[:, 0], "bias": bias}.items():
        np.save(wavemma.folder / f"{name}.npy", array)
    for operands, expected in [
        (("--b", "v.npy"), a @ b[:, :1]),
        (("--b", "b.npy", "--c", "bias.npy"), a @ b + bias),
        (("--b", "b.npy", "--c", 3), a @ b + 3),
    ]:
        wavemma(*F16, "--a", "a.npy", *operands, *schedule, "-o", "d.npy")
        assert np.array_equal(np.load(wavemma.folder / "d.npy"), expected)
    scaled = ("gemm", "-t", "gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", "--scale-a", 2, "--scale-b", 4)
    wavemma(*scaled, "--a", "a.npy", "--b", "b.npy", *schedule, "-o", "d.npy")
    assert np.array_equal(np.load(wavemma.folder / "d.npy"), 8 * a @ b)


def test_an_operand_the_wrong_way_round_gets_the_option_that_turns_it(wavemma: Program) -> None:
    assert "with --transpose-b" in wavemma.error(*F16, "--a", "1 2 3", "--b", "1 2 3; 4 5 6")
    assert "with --transpose-a" in wavemma.error(*F16, "--a", "1; 2; 3", "--b", "1 2; 3 4; 5 6")
    assert "without --transpose-b" in wavemma.error(*F16, "--a", "1 2", "--b", "1; 2", "--transpose-b")


def test_fp8_names_the_instructions_own_format(wavemma: Program) -> None:
    gemm = ("gemm", "-t", "gfx942", "v_mfma_f32_16x16x32_fp8_bf8", "--a", "0x7f", "--b", 1, "-o", "-")
    assert float(wavemma(*gemm, "--a-format", "fp8", "--b-format", "bf8").stdout) == 240


def test_a_run_length_is_quoted_as_it_was_given(wavemma: Program) -> None:
    assert "not 4294967304" in wavemma.error(*BF16, "--random", "8x8x8", "--k-order", 2**32 + 8)
