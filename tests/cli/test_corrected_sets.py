"""Golden sets and model files from before captures corrected gfx942's and gfx950's arithmetic."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import Program
from safetensors import deserialize

STORED = Path(__file__).parent / "stored_corrected"


def bytes_in(folder: Path) -> dict[str, bytes]:
    """NumPy has no fp8 type to load them as."""
    return {name: bytes(tensor["data"]) for name, tensor in deserialize((folder / "tensors.safetensors").read_bytes())}


def copy_of(wavemma: Program, name: str) -> Path:
    return shutil.copytree(STORED / name, wavemma.folder / "set")


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("own-model", "the model 'cdna4-fp8'"),
        ("fp16-ovfl", "a NaN becomes +0"),
        ("absolute", "absolute values"),
        ("nan-payloads", "cdna4-fma"),
    ],
)
def test_a_set_says_which_correction_changes_it_and_is_renewed(wavemma: Program, name: str, reason: str) -> None:
    folder = copy_of(wavemma, name)
    before, files = bytes_in(folder), sorted(folder.iterdir())
    report = wavemma("golden", "--check", "set", status=1).stdout
    assert reason in report
    assert "wavemma golden --renew 'set'" in report
    assert wavemma.json("golden", "--check", "set", status=1)["corrections"]

    wavemma("golden", "--renew", "set")
    wavemma("golden", "--check", "set")
    after = bytes_in(folder)
    assert {key for key in before if before[key] != after[key]} == {"d"}
    assert sorted(folder.iterdir()) == files
    if (folder / "cases.jsonl").exists():
        wavemma("verify", "set/cases.jsonl")


@pytest.mark.parametrize("name", ["named-model", "withdrawn-model"])
def test_a_set_made_with_a_named_model_keeps_it(wavemma: Program, name: str) -> None:
    assert wavemma.json("golden", "--check", STORED / name)["match"]


def test_comparing_with_an_older_set_warns(wavemma: Program) -> None:
    got = f"{STORED}/own-model/tensors.safetensors:d"
    assert "older than a correction" in wavemma("compare", got, STORED / "own-model").stderr


def old_set_with(wavemma: Program, **tensors: np.ndarray) -> None:
    """A gfx942 set as an older release would have stored these tensors."""
    wavemma("golden", "-t", "gfx942", "v_mfma_f32_32x32x8_bf16", "--size", "1x1x1", "-o", "set")
    path = wavemma.folder / "set/manifest.json"
    manifest = json.loads(path.read_text())
    del manifest["model_revision"], manifest["own_arithmetic"]
    for name, array in tensors.items():
        np.save(path.with_name(f"{name}.npy"), array.reshape(1, 1))
        manifest["tensors"][name]["sha256"] = hashlib.sha256(array.tobytes()).hexdigest()
    path.write_text(json.dumps(manifest))


@pytest.mark.parametrize(("d", "explained"), [(-0.0, True), (1.0, False)])
def test_a_correction_is_blamed_only_for_what_it_changed(wavemma: Program, d: float, explained: bool) -> None:
    old_set_with(wavemma, a=np.uint16(0x8001), b=np.uint16(0x3700), c=np.float32(0), d=np.float32(d))
    assert ("underflows gives +0" in wavemma("golden", "--check", "set", status=1).stdout) == explained


def test_a_damaged_set_is_not_renewed(wavemma: Program) -> None:
    folder = copy_of(wavemma, "fp16-ovfl")
    (folder / "cases.jsonl").write_text("mine\n")
    assert "damaged" in wavemma.error("golden", "--renew", "set")
    assert (folder / "cases.jsonl").read_text() == "mine\n"


@pytest.mark.parametrize("name", ["cdna4-fp8", "cdna4-f8f6f4"])
def test_a_model_file_keeps_its_numbers_whatever_became_of_its_name(wavemma: Program, name: str) -> None:
    model = {"format": "wavemma-arithmetic", "version": 1, "name": name, "algorithm": "exact", "step_length": 0}
    (wavemma.folder / "model.json").write_text(json.dumps(model))
    subject = ("golden", "-t", "gfx950", "v_mfma_f32_16x16x128_f8f6f4", "--size", "8x8x128")
    exact = wavemma.json(*subject, "--arithmetic", "exact", "-o", "reference")["sha256"]
    assert wavemma.json(*subject, "--arithmetic", "model.json", "-o", "set")["sha256"] == exact
    wavemma("golden", "--check", "set")


def test_renewing_keeps_the_users_own_keys_and_no_stale_one(wavemma: Program) -> None:
    path = copy_of(wavemma, "own-model") / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"ticket": {"id": 7}}))
    wavemma("golden", "--renew", "set")
    renewed = json.loads(path.read_text())
    assert (renewed["ticket"], renewed["arithmetic"]) == ({"id": 7}, "cdna4-fp8")
    wavemma("golden", "--check", "set")
