"""Arithmetic models in JSON files. Those in stored_models/ are of version 1, and must keep their meaning."""

import json
from pathlib import Path

import pytest
from conftest import Program

STORED = Path(__file__).parent / "stored_models"
NARROW = json.loads((STORED / "narrow.json").read_text())
SET = json.loads((STORED / "set.json").read_text())
SMALL = "v_mfma_f32_4x4x4_16b_f16"
# 1 + 2^-9 + 2^-10 + 2^-11: the result shows where the products are cut.
STAIRS = {"a": "3c00 1800 1400 1000", "b": "3c00 3c00 3c00 3c00"}


def save(wavemma: Program, model: dict) -> str:
    (wavemma.folder / "model.json").write_text(json.dumps(model))
    return "model.json"


def run(wavemma: Program, model: object, target: str = "gfx950", element: dict = STAIRS) -> tuple[str, str, str]:
    """The result, its grade, and the notes."""
    case = {"target": target, "instruction": SMALL, "element": element}
    result = wavemma("run", "--cases", "-", "--arithmetic", model, stdin=json.dumps(case))
    line = json.loads(result.stdout)
    return line["element"]["d"], line["grade"]["arithmetic"], result.stderr


def test_a_stored_model_computes_what_it_says(wavemma: Program) -> None:
    assert run(wavemma, STORED / "narrow.json", "gfx942")[:2] == ("3f806000", "assumed")
    assert run(wavemma, STORED / "narrow.json", element={**STAIRS, "c": "ffc00001"})[0] == "7fc00000"


def test_a_set_gives_each_instruction_its_member(wavemma: Program) -> None:
    d, grade, notes = run(wavemma, STORED / "set.json")
    assert (d, grade) == ("3f804000", "measured")
    assert "'wide' was fitted to 12 captured case(s)" in notes
    d, grade, notes = run(wavemma, STORED / "set.json", "gfx942")
    assert (d, grade) == ("3f807000", "measured")
    assert "has no model for v_mfma_f32_4x4x4_16b_f16 on gfx942, which keeps its own" in notes
    gemm = ("gemm", "-t", "gfx950", "v_mfma_f32_16x16x128_f8f6f4", "--random", "2x2x128")
    for modifiers, member in [("", "fp8"), ("cbsz:4 blgp:4", "fp4")]:
        report = wavemma.json(*gemm, "--modifiers", modifiers, "--arithmetic", STORED / "set.json")
        assert (report["arithmetic"], report["grade"]["arithmetic"]) == (member, "assumed")


def test_evidence_holds_only_for_the_fitted_numbers_and_instructions(wavemma: Program) -> None:
    alone = {"format": "wavemma-arithmetic", "version": 1, **SET["models"][0]}
    assert run(wavemma, save(wavemma, alone))[1] == "measured"
    assert run(wavemma, save(wavemma, alone), "gfx942")[1] == "assumed"
    assert run(wavemma, save(wavemma, {**alone, "product_bits": 10}))[:2] == ("3f806000", "assumed")


def test_each_built_in_model_can_be_saved_and_renamed(wavemma: Program) -> None:
    for model in wavemma.json("list", "--models"):
        path = save(wavemma, {**model["definition"], "name": "copy"})
        instruction = "v_wmma_i32_16x16x16_iu8" if "integer" in model["name"] else "v_wmma_f32_16x16x16_bf16"
        golden = ("golden", "-t", "gfx1201", instruction, "--pattern", "edges", "--count", 1, "--arithmetic")
        by_name, by_file = (json.loads(wavemma(*golden, given).stdout) for given in (model["name"], path))
        assert by_name["registers"] == by_file["registers"], model["name"]


def test_a_golden_set_keeps_its_model(wavemma: Program) -> None:
    wavemma("golden", "--check", STORED / "golden")
    wavemma("golden", "-t", "gfx950", SMALL, "--arithmetic", save(wavemma, SET), "-o", "set")
    (wavemma.folder / "model.json").unlink()
    wavemma("golden", "--check", "set")
    path = wavemma.folder / "set" / "manifest.json"
    manifest = json.loads(path.read_text())
    assert manifest["arithmetic_model"] == {"format": "wavemma-arithmetic", "version": 1, **SET["models"][0]}
    manifest["arithmetic_model"]["product_bits"] = 24
    path.write_text(json.dumps(manifest))
    wavemma("golden", "--check", "set", status=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "'version' must be 1"),
        ({"format": "wavemma-golden"}, "'format' must be \"wavemma-arithmetic\""),
        ({"algorithm": "best"}, "'algorithm' must be one of exact, flushed-tree, aligned"),
        ({"product_bits": 41}, "'product_bits' must be one of 8 to 40, not 41"),
        ({"product_bits": 24.5}, "not 24.5"),
        ({"product_bits": 2**32 + 24}, "not 4294967320"),
        ({"merge_bits": -1}, "'merge_bits' must be one of 8 to 40"),
        ({"sum_bits": "31"}, "'sum_bits' must be one of 8 to 48"),
        ({"accumulator_cutoff": 49}, "8 to 48, null"),
        ({"step_length": 3}, "0, 1, 2, 4, 8, 16, 32, 64, 128"),
        ({"groups": 8}, "may be at most 'step_length', 4"),
        ({"interleaved": 1}, "false, true"),
        ({"nans": "quiet"}, "negative-quiet, positive-quiet, rdna, rdna-fp8"),
        ({"accumulator_bits": 26}, "the algorithm 'aligned' has no 'accumulator_bits'"),
        ({"name": "CDNA3"}, "the built-in model 'cdna3' has other numbers"),
        ({"name": "a */ b"}, "'name' must be"),
        ({"instructions": [{"target": "gfx942", "instruction": "v_wmma_f32_16x16x16_f16"}]}, "instructions[0]: "),
        ({"models": []}, "a set of models has no 'algorithm'"),
    ],
)
def test_a_bad_model_is_refused(wavemma: Program, change: dict, message: str) -> None:
    error = wavemma.error("verify", "-", "--arithmetic", save(wavemma, {**NARROW, **change}))
    assert error.startswith("wavemma: model.json: ")
    assert message in error


def test_files_that_are_no_model(wavemma: Program) -> None:
    def error(text: str) -> str:
        (wavemma.folder / "m.json").write_text(text)
        return wavemma.error("verify", "-", "--arithmetic", "m.json")

    assert "line 2" in error('{"format":\n oops}')
    assert '"groups" is given twice' in error(json.dumps(NARROW)[:-1] + ', "groups": 2}')
    assert "models[1]: v_mfma_f32_4x4x4_16b_f16 on gfx950 already has a model" in error(
        json.dumps({**SET, "models": [SET["models"][0]] * 2})
    )
    assert "absent.json" in wavemma.error("verify", "-", "--arithmetic", "absent.json")
