"""Files of several tensors: npz and sharded safetensors are read, and no checkpoint is written over."""

import json
import zipfile
from collections.abc import Callable

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from conftest import Program

INDEX = "model/model.safetensors.index.json"
MFMA = ("-t", "gfx942", "v_mfma_f32_16x16x16_f16", "--a", "1", "--b", "1")


def read(wavemma: Program, spec: str) -> np.ndarray:
    wavemma("quantize", spec, "--to", "f64", "-o", "read.npy")
    return np.load(wavemma.folder / "read.npy")


def refusal(wavemma: Program, spec: str) -> str:
    return wavemma.error("quantize", spec, "--to", "f64", "-o", "read.npy")


@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_each_array_of_an_npz_file_is_read(
    wavemma: Program, save: Callable, zip64: bool, monkeypatch: pytest.MonkeyPatch
) -> None:
    if zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    large = np.random.default_rng(0).normal(size=(300, 400))
    arrays = {
        "large": large,
        "columns": np.asfortranarray(large, ">f4"),
        "layer/0:w": large[:2].astype(ml_dtypes.bfloat16),
        "f16": np.zeros((500, 1000), np.int8),
    }
    save(wavemma.folder / "m.npz", **arrays)
    for name, array in arrays.items():
        assert np.array_equal(read(wavemma, f"m.npz:{name}"), array.astype(np.float64))
    assert "holds 4 tensors" in refusal(wavemma, "m.npz")
    assert "the nearest are large" in refusal(wavemma, "m.npz:larg")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_npz_file_is_refused(wavemma: Program, save: Callable) -> None:
    path = wavemma.folder / "m.npz"
    save(path, np.arange(1000.0))
    assert read(wavemma, "m.npz").tolist() == list(range(1000))
    whole = path.read_bytes()
    path.write_bytes(whole[:900] + bytes([whole[900] ^ 1]) + whole[901:])
    assert "arr_0.npy is damaged" in refusal(wavemma, "m.npz")
    path.write_bytes(whole[:-30])
    assert "damaged or cut short" in refusal(wavemma, "m.npz")


def test_other_zip_archives_are_refused_by_name(wavemma: Program) -> None:
    with zipfile.ZipFile(wavemma.folder / "m.pt", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("data.pkl", "")
    assert "without NumPy arrays" in refusal(wavemma, "m.pt")
    with zipfile.ZipFile(wavemma.folder / "m.npz", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.npy", "")
    assert "another way than by deflate" in refusal(wavemma, "m.npz")


def test_a_sharded_checkpoint_is_read_through_its_index(wavemma: Program) -> None:
    (wavemma.folder / "model").mkdir()
    shards = {"w1": "1.safetensors", "w2": "2.safetensors", "lost": "3.safetensors", "far": "../1.safetensors"}
    (wavemma.folder / INDEX).write_text(json.dumps({"metadata": {}, "weight_map": shards}))
    for name, value in ("w1", 1.5), ("w2", -2.0):
        safetensors.numpy.save_file({name: np.full(2, value)}, wavemma.folder / "model" / shards[name])
        assert read(wavemma, f"{INDEX}:{name}").tolist() == [value, value]
    assert f"name one, as in {INDEX}:" in refusal(wavemma, INDEX)
    assert "model/3.safetensors: cannot open" in refusal(wavemma, f"{INDEX}:lost")
    assert "beside the index" in refusal(wavemma, f"{INDEX}:far")
    shard = "model/1.safetensors:w1"
    assert "would overwrite the input" in wavemma.error("quantize", f"{INDEX}:w1", "--to", "f16", "-o", shard)


@pytest.mark.parametrize("names", [["w1"], ["tensor", "w1"]])
@pytest.mark.parametrize(
    "command", [("quantize", "1", "--to", "f16"), ("gemm", *MFMA), ("run", *MFMA), ("explore",)], ids=lambda c: c[0]
)
def test_a_checkpoint_is_not_replaced(wavemma: Program, command: tuple, names: list[str]) -> None:
    path = wavemma.folder / "model.safetensors"
    safetensors.numpy.save_file(dict.fromkeys(names, np.ones(2)), path)
    before = path.read_bytes()
    assert "would lose its tensor" in wavemma.error(*command, "-o", path)
    assert path.read_bytes() == before


def test_a_pytorch_checkpoint_is_not_replaced_by_raw_data(wavemma: Program) -> None:
    with zipfile.ZipFile(wavemma.folder / "pytorch_model.bin", "w") as archive:
        archive.writestr("data.pkl", "")
    assert "would lose a zip archive" in wavemma.error("gemm", *MFMA, "-o", "pytorch_model.bin")


def test_an_earlier_result_is_replaced(wavemma: Program) -> None:
    for value in 1, 2:
        wavemma("quantize", value, "--to", "f16", "-o", "d.safetensors")
    assert read(wavemma, "d.safetensors").tolist() == [[2]]
