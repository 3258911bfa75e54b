"""`golden`: sets that others can read, rebuild and check."""

import hashlib
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import pytest
from conftest import Program, sample_of
from safetensors.numpy import load_file

WMMA = ("-t", "gfx1201", "v_wmma_f32_16x16x16_f16")
STORED_SETS = sorted((Path(__file__).parent / "stored_sets").iterdir())
WORD = 2**64


def word(*path: int) -> int:
    """The generator as docs/golden.md defines it: a seed, then counters."""
    z = path[0]
    for counter in path[1:]:
        z = (z + (counter + 1) * 0x9E3779B97F4A7C15) % WORD
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % WORD
        z = (z ^ z >> 27) * 0x94D049BB133111EB % WORD
        z ^= z >> 31
    return z


def value(w: int) -> float:
    total = sum(w >> shift & 0xFFFF for shift in (0, 16, 32, 48)) - 2 * 0xFFFF
    return ((total << 35) + (word(w, 0) >> 29)) / 2**50


def words(seed: int, stream: int, lines: int, length: int) -> Any:
    return np.array([[word(seed, stream, line, i) for i in range(length)] for line in range(lines)], dtype=object)


def manifest_of(folder: Path) -> Any:
    return json.loads((folder / "manifest.json").read_text())


def make_set(wavemma: Program, *options: object) -> dict[str, Any]:
    wavemma("golden", *options, "-o", "set")
    return {path.stem: np.load(path) for path in (wavemma.folder / "set").glob("*.npy")}


@pytest.mark.parametrize(
    ("instruction", "factor", "accumulator"),
    [
        ("v_mfma_f64_16x16x4_f64", np.float64, np.float64),
        ("v_mfma_f32_16x16x16_f16", np.float16, np.float32),
        ("v_mfma_f32_16x16x8_xf32", np.float32, np.float32),
    ],
)
def test_random_values_follow_their_definition(
    wavemma: Program, instruction: str, factor: Any, accumulator: Any
) -> None:
    data = make_set(wavemma, "-t", "gfx942", instruction, "--size", "7x5x33", "--seed", 12345)
    values = np.vectorize(value, otypes=[float])
    assert data["a"].tobytes() == values(words(12345, 0, 7, 33)).astype(factor).tobytes()
    assert data["b"].tobytes() == values(words(12345, 1, 5, 33)).T.astype(factor).tobytes()
    assert data["c"].tobytes() == values(words(12345, 2, 7, 5)).astype(accumulator).tobytes()


def test_random_integers_indices_and_scales_follow_their_definition(wavemma: Program) -> None:
    data = make_set(wavemma, "-t", "gfx942", "v_smfmac_i32_16x16x64_i8", "--size", "7x5x32")
    pairs = np.array([(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)])
    index = pairs[(words(0, 4, 7, 8) % 6).astype(int)].reshape(7, 16)
    dense = (words(0, 0, 7, 32) % 256).astype(np.uint8).view(np.int8)
    np.testing.assert_array_equal(data["index"], index)
    np.testing.assert_array_equal(data["a"], np.take_along_axis(dense, np.arange(16) // 2 * 4 + index, axis=1))
    np.testing.assert_array_equal(data["c"], (words(0, 2, 7, 5) % 65536).astype(np.uint16).view(np.int16))
    data = make_set(wavemma, "-t", "gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", "--size", "7x5x96")
    np.testing.assert_array_equal(data["scale_b"], 125 + words(0, 6, 5, 3).T % 5)


def test_the_manifest_describes_the_set(wavemma: Program) -> None:
    options = ("--k-order", "iree", "--split-k", 2, "--alpha", 0.1, "--out-format", "bf16", "--seed", 5)
    data = make_set(wavemma, *WMMA, "--size", "20x30x70", *options)
    manifest = manifest_of(wavemma.folder / "set")
    assert (manifest["format"], manifest["version"], manifest["seed"]) == ("wavemma-golden", 1, 5)
    assert (manifest["target"], manifest["instruction"]) == WMMA[1:]
    assert manifest["grade"] == {"layout": "measured", "arithmetic": "measured"}
    assert manifest["schedule"]["k_permutation"] == "0-3,8-11,4-7,12-15"
    assert manifest["tensors"].keys() == data.keys()
    for name, record in manifest["tensors"].items():
        assert record["shape"] == list(data[name].shape)
        assert record["sha256"] == hashlib.sha256(data[name].tobytes()).hexdigest()
    digest = manifest["tensors"]["d"]["sha256"]
    assert wavemma.json("gemm", *WMMA, "--random", "20x30x70", *options)["d"]["sha256"] == digest
    wavemma("golden", "--check", "set")


def test_every_instruction_gives_sets_that_check(wavemma: Program) -> None:
    patterns = ["random", "edges", "layout", "exact"]
    for number, row in enumerate(sample_of(wavemma.json("list"))):
        command = ("golden", "-t", row["target"], row["instruction"], "--wave", row["wave"], "-o", "set")
        extent = ("--size", "9x7x35") if number % 3 == 0 else ("--count", 1, "--cases")
        tensors = "safetensors" if number % 5 < 2 else "npy"
        wavemma(*command, *extent, "--pattern", patterns[number % 4], "--tensors", tensors)
        wavemma("golden", "--check", "set")
        if "--cases" in extent:
            wavemma("verify", "set/cases.jsonl")


def test_without_a_folder_it_prints_cases(wavemma: Program) -> None:
    cases = wavemma("golden", *WMMA, "--pattern", "edges").stdout
    assert len({json.dumps(json.loads(line)["registers"]) for line in cases.splitlines()}) == 8
    assert "8 matched" in wavemma("verify", "-", stdin=cases).stdout


def test_the_layout_pattern_names_each_lanes_elements(wavemma: Program) -> None:
    d = make_set(wavemma, *WMMA, "--pattern", "layout")["d"].view(np.float32)
    register, lane = np.indices((8, 32))
    assert (d == 16 * (8 * (lane // 16) + register) + lane % 16).all()


def test_the_exact_pattern_is_the_plain_product_on_gfx11(wavemma: Program) -> None:
    options = ("--size", "33x20x128", "--pattern", "exact", "--tensors", "safetensors")
    make_set(wavemma, "-t", "gfx1100", "v_wmma_bf16_16x16x16_bf16", *options)
    data = load_file(wavemma.folder / "set" / "tensors.safetensors")
    assert data["d"].dtype == ml_dtypes.bfloat16
    a, b, c, d = (data[name].astype(float) for name in "abcd")
    np.testing.assert_array_equal(a @ b + c, d)
    assert len(np.unique(d)) > 100


@pytest.mark.skipif(shutil.which("cc") is None, reason="no C compiler")
@pytest.mark.parametrize(
    "options",
    [
        WMMA,
        ("-t", "gfx942", "v_mfma_f64_16x16x4_f64", "--size", "3x4x5"),
        ("-t", "gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", "--a-format", "fp4", "--size", "3x4x50"),
    ],
)
def test_the_header_compiles_as_c_and_holds_the_tensors(wavemma: Program, options: tuple[str, ...]) -> None:
    data = make_set(wavemma, *options, "--header", "mma")
    writes = "".join(f"fwrite(mma_{name}, sizeof mma_{name}, 1, stdout);" for name in data)
    source = f'#include "set/mma.h"\n#include <stdio.h>\nint main(void) {{ {writes} return MMA_K < 1; }}\n'
    (wavemma.folder / "main.c").write_text(source)
    subprocess.run(["cc", "-std=c99", "-Wall", "-pedantic", "-Werror", "main.c"], cwd=wavemma.folder, check=True)
    output = subprocess.run([wavemma.folder / "a.out"], capture_output=True, check=True).stdout
    assert output == b"".join(array.tobytes() for array in data.values())


@pytest.mark.parametrize("folder", STORED_SETS, ids=lambda folder: folder.name)
def test_sets_from_the_first_release_still_check(wavemma: Program, folder: Path) -> None:
    assert wavemma.json("golden", "--check", folder)["match"]


@pytest.mark.parametrize("folder", STORED_SETS, ids=lambda folder: folder.name)
def test_a_seed_still_gives_the_stored_inputs(wavemma: Program, folder: Path) -> None:
    old = manifest_of(folder)
    extent = ("--size", "{m}x{n}x{k}".format(**old["size"])) if "size" in old else ("--count", old["count"])
    name = ("-t", old["target"], old["instruction"], "--modifiers", old["modifiers"])
    make_set(wavemma, *name, *extent, "--pattern", old["pattern"], "--seed", old["seed"])
    new = manifest_of(wavemma.folder / "set")
    for operand in old["tensors"].keys() - {"d"}:
        assert new["tensors"][operand]["sha256"] == old["tensors"][operand]["sha256"], operand


def test_check_finds_damage_and_a_wrong_result(wavemma: Program) -> None:
    folder = wavemma.folder / "set"
    d = make_set(wavemma, *WMMA, "--size", "5x6x7", "--header", "h")["d"]
    d[2, 3] += 1
    np.save(folder / "d.npy", d)
    (folder / "h.h").rename(folder / "moved")
    damage = wavemma.json("golden", "--check", "set", status=1)["damage"]
    assert [line.split(":")[0] for line in damage] == ["set/d.npy", "set/h.h"]

    (folder / "moved").rename(folder / "h.h")
    manifest = manifest_of(folder) | {"a key of the future": 1}
    manifest["tensors"]["d"]["sha256"] = hashlib.sha256(d.tobytes()).hexdigest()
    (folder / "manifest.json").write_text(json.dumps(manifest))
    assert "[2][3]" in wavemma("golden", "--check", "set/manifest.json", status=1).stdout


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "use a newer one"),
        ({"wave": "32"}, "'wave'"),
        ({"kind": "gemm"}, "'size'"),
        ({"count": 3}, "count"),
        ({"exports": {"../x": {"sha256": ""}}}, "plain name"),
    ],
)
def test_a_bad_manifest_is_explained(wavemma: Program, change: dict[str, object], message: str) -> None:
    make_set(wavemma, *WMMA)
    (wavemma.folder / "set" / "manifest.json").write_text(json.dumps(manifest_of(wavemma.folder / "set") | change))
    assert message in wavemma.error("golden", "--check", "set")


@pytest.mark.parametrize("side", "mnk")
def test_a_size_that_the_tensors_do_not_have_is_refused(wavemma: Program, side: str) -> None:
    make_set(wavemma, *WMMA, "--size", "5x6x7")
    manifest = manifest_of(wavemma.folder / "set")
    manifest["size"][side] += 1
    (wavemma.folder / "set" / "manifest.json").write_text(json.dumps(manifest))
    assert "'size' does not fit" in wavemma.error("golden", "--check", "set")


def test_only_an_older_set_is_replaced(wavemma: Program) -> None:
    folder = wavemma.folder / "set"
    make_set(wavemma, *WMMA, "--cases")
    (folder / "mine.h").write_text("mine")
    assert "belongs to no golden set" in wavemma.error("golden", *WMMA, "--header", "mine", "-o", "set")
    make_set(wavemma, *WMMA, "--tensors", "safetensors")
    assert sorted(path.name for path in folder.iterdir()) == ["manifest.json", "mine.h", "tensors.safetensors"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--size 4x4x4", "--size needs --output"),
        ("--size 4x4x4 --cases -o set", "no case file"),
        ("--size 4x4x4 --count 2 -o set", "--count cannot"),
        ("--k-order 8 -o set", "add --size"),
        ("-o set.npy", "takes a folder"),
        ("--header x.h -o set", "without .h"),
        ("--pattern exact --size 4x4x2048 -o set", "at most 2047"),
        ("--pattern layout --size 64x64x16 -o set", "up to 2048"),
        ("--pattern exact --modifiers neg_lo:[1,0,0] -o set", "change signs"),
        ("--check set", "cannot be used with --check"),
    ],
)
def test_bad_usage_is_explained_and_writes_nothing(wavemma: Program, options: str, message: str) -> None:
    assert message in wavemma.error("golden", "-t", "gfx1201", "v_wmma_f16_16x16x16_f16", *options.split())
    assert list(wavemma.folder.iterdir()) == []
