"""`fit`, on others' captures and on cases that a hidden model answers in place of a GPU."""

import json
import random
from pathlib import Path

import pytest
from conftest import Program

MFMA = ("gfx942", "v_mfma_f32_16x16x16_f16")


def hide(wavemma: Program, **parameters: object) -> str:
    (wavemma.folder / "hidden.json").write_text(
        json.dumps({"format": "wavemma-arithmetic", "version": 1, **parameters})
    )
    return "hidden.json"


def cases(wavemma: Program, subject: tuple[str, ...], model: str, pattern: str = "edges", seed: int = 0) -> str:
    options = ("--pattern", pattern, "--count", 3, "--seed", seed, "--arithmetic", model)
    return wavemma("golden", "-t", *subject, *options).stdout


def test_silicon_gives_the_published_parameters(wavemma: Program, reference_data: Path) -> None:
    files = sorted((reference_data / "silicon").glob("*.jsonl"))
    report = wavemma.json("fit", *files, "-o", "all.json")
    kinds = {kind["name"]: kind for kind in report["kinds"]}
    cdna3 = {"algorithm": "aligned", "product_bits": 24, "merge_bits": 24, "sum_bits": 31}
    rdna = {"product_bits": 24, "accumulator_bits": 26}
    for name, expected in {
        "gfx942-dense-16bit-k16": {**cdna3, "step_length": 8, "groups": 1},
        "gfx942-dense-8bit-k32": {**cdna3, "step_length": 16, "groups": 2, "interleaved": True},
        "gfx1100-dense-16bit-k16": {**rdna, "algorithm": "ones-complement", "step_length": 2},
        "gfx1201-dense-16bit-k16": {**rdna, "algorithm": "floored", "step_length": 4, "groups": 2},
        "gfx1201-sparse-16bit-k32": {**rdna, "algorithm": "floored", "step_length": 4, "groups": 2},
        "gfx1201-dense-8bit-k16": {**rdna, "algorithm": "floored", "step_length": 8, "groups": 2},
        "gfx1100-dense-int8-k16": {"algorithm": "integer", "step_length": 2},
    }.items():
        assert expected.items() <= kinds[name]["model"].items(), name
        assert not expected.keys() & set(kinds[name]["open"]), name
    assert "step_length" in kinds["gfx950-sparse-8bit-k128"]["open"]
    wavemma("verify", *files, "--arithmetic", "all.json")


def random_parameters(rng: random.Random, algorithm: str) -> dict:
    length = rng.choice([2, 4, 8, 16])
    groups = rng.choice([groups for groups in (1, 2, 4) if groups < length])
    parameters = {
        "algorithm": algorithm,
        "step_length": length,
        "product_bits": rng.randint(12, 30),
        "nans": rng.choice(["negative-quiet", "positive-quiet", "rdna", "rdna-fp8"]),
    }
    if algorithm != "ones-complement":
        parameters["groups"] = groups
    if algorithm != "aligned":
        return {**parameters, "accumulator_bits": rng.randint(12, 30)}
    return {
        **parameters,
        "interleaved": groups > 1 and rng.random() < 0.5,
        "merge_bits": rng.randint(12, 30),
        "accumulator_cutoff": rng.choice([None, rng.randint(12, 30)]),
        "sum_bits": rng.randint(18, 34),
    }


@pytest.mark.parametrize(
    ("subject", "algorithm"),
    [
        (MFMA, "aligned"),
        (MFMA, "ones-complement"),
        (("gfx950", "v_smfmac_f32_16x16x32_bf16"), "aligned"),
        (("gfx950", "v_mfma_scale_f32_32x32x64_f8f6f4", "--modifiers", "cbsz:1 blgp:4"), "floored"),
        (("gfx1250", "v_wmma_f16_16x16x32_f16"), "aligned"),
        (("gfx1201", "v_wmma_bf16_16x16x16_bf16"), "floored"),
    ],
)
def test_random_parameters_are_recovered(wavemma: Program, subject: tuple[str, ...], algorithm: str) -> None:
    """From ordinary data, which leaves much open, and the answers to what `fit` then asks."""
    parameters = random_parameters(random.Random(subject[1] + algorithm), algorithm)
    hidden = hide(wavemma, **parameters)
    captures = cases(wavemma, subject, hidden, "random")
    opened = []
    for _ in range(4):
        (kind,) = wavemma.json("fit", "-", "--deciding-cases", "ask", "-o", "found.json", stdin=captures)["kinds"]
        opened.append(kind["open"])
        if not kind["deciding_cases"]:
            break
        captures += wavemma("run", "--cases", "ask", "--arithmetic", hidden).stdout
    assert "nans" in opened[0]
    assert (opened[-1], (wavemma.folder / "ask").read_text()) == ([], "")
    assert kind["grade"] == "assumed"

    # Where several values give the same results, the hidden one must be among them.
    candidates = kind["candidates"][0]
    assert candidates["algorithm"] == parameters.pop("algorithm")
    for name, value in parameters.items():
        assert value in candidates["parameters"][name], name
    assert kind["model"]["step_length"] == parameters["step_length"]
    wavemma("verify", "-", "--arithmetic", "found.json", stdin=cases(wavemma, subject, hidden, seed=1))


@pytest.mark.parametrize(
    ("instruction", "modifiers", "expected"),
    [
        ("v_mfma_f32_16x16x32_bf8_bf8", "", {"step_length": 16, "groups": 2, "product_bits": 13, "merge_bits": 24}),
        ("v_mfma_f32_32x32x64_f8f6f4", "cbsz:3 blgp:3", {"step_length": 32, "groups": 4, "product_bits": 13}),
        ("v_mfma_f64_16x16x4_f64", "cbsz:5", {"step_length": 1, "nans": "propagated"}),
    ],
)
def test_gfx950s_models_are_found_again(wavemma: Program, instruction: str, modifiers: str, expected: dict) -> None:
    subject = ("-t", "gfx950", instruction, "--modifiers", modifiers, "--count", 3)
    captures = "".join(wavemma("golden", *subject, "--pattern", pattern).stdout for pattern in ("edges", "random"))
    (kind,) = wavemma.json("fit", "-", stdin=captures)["kinds"]
    assert expected.items() <= kind["model"].items()


def test_scales_can_make_a_product_overflow(wavemma: Program) -> None:
    subject = ("gfx950", "v_mfma_scale_f32_32x32x64_f8f6f4")
    (kind,) = wavemma.json("fit", "-", stdin=cases(wavemma, subject, "cdna4-fp8", "random"))["kinds"]
    assert "products_overflow" in kind["open"]


def test_instructions_of_one_kind_may_need_different_models(wavemma: Program) -> None:
    captures = cases(wavemma, MFMA, "rdna4") + cases(wavemma, ("gfx942", "v_mfma_f32_16x16x16_bf16"), "cdna2")
    kinds = wavemma.json("fit", "-", "-o", "both.json", stdin=captures)["kinds"]
    found = {kind["model"]["instructions"][0]["instruction"][-4:]: kind["model"]["algorithm"] for kind in kinds}
    assert found == {"_f16": "floored", "bf16": "flushed-tree"}
    wavemma("verify", "-", "--arithmetic", "both.json", stdin=captures)


def test_without_a_fit_the_nearest_model_and_its_failures_are_named(wavemma: Program) -> None:
    one = "3c00" + " 0" * 15
    odd = {"id": "odd", "target": MFMA[0], "instruction": MFMA[1], "element": {"a": one, "b": one, "d": "40400000"}}
    captures = cases(wavemma, MFMA, "rdna4") + json.dumps(odd)
    result = wavemma("fit", "-", "-o", "model.json", stdin=captures, status=1)
    assert "no model fits" in result.stdout
    assert "floored step_length=4 groups=2 product_bits=24 accumulator_bits=26" in result.stdout
    assert "line 4, case odd: D[0][0]: recorded 40400000 (3), the model computed 3f800000 (1)" in result.stdout
    assert not (wavemma.folder / "model.json").exists()
    (kind,) = wavemma.json("fit", "-", stdin=captures, status=1)["kinds"]
    assert (kind["model"], [case["id"] for case in kind["failing_cases"]]) == (None, ["odd"])


def test_nans_that_follow_no_rule_are_reproduced_only_as_nans(wavemma: Program) -> None:
    captures = cases(wavemma, MFMA, "cdna1").replace("ffc00000", "7fffffff")
    (kind,) = wavemma.json("fit", "-", stdin=captures)["kinds"]
    assert (kind["nan_bits_match"], kind["model"]["algorithm"], kind["model"]["step_length"]) == (False, "exact", 4)


def test_cases_with_unknown_operands_are_left_out(wavemma: Program) -> None:
    unordered = {"a": "0 " * 16, "b": "0 " * 32, "index": "1 0 " * 8, "d": "1"}
    case = json.dumps({"target": "gfx950", "instruction": "v_smfmac_f32_16x16x32_f16", "element": unordered})
    assert wavemma.json("fit", "-", stdin=cases(wavemma, MFMA, "cdna1") + case)["left_out"] == 1
    assert "no case can be used" in wavemma.error("fit", "-", stdin=case)


def test_bad_input(wavemma: Program) -> None:
    case = {"target": MFMA[0], "instruction": MFMA[1], "element": {"a": "0 " * 16, "b": "0 " * 16}}
    assert "standard input: line 1: the case records no d" in wavemma.error("fit", "-", stdin=json.dumps(case))
    assert "there are no cases" in wavemma.error("fit", "-")
    (wavemma.folder / "captures").write_text("{}")
    assert "would overwrite the input" in wavemma.error("fit", "captures", "--deciding-cases", "./captures")
    assert "name the same file" in wavemma.error("fit", "captures", "-o", "x", "--deciding-cases", "x")


def test_cases_beyond_the_sample_still_decide(wavemma: Program) -> None:
    dull = {"a": "3c00" + " 0" * 15, "b": "3c00" + " 0" * 15, "d": "3f800000"}
    line = json.dumps({"target": MFMA[0], "instruction": MFMA[1], "element": dull}) + "\n"
    (wavemma.folder / "few").write_text(line)
    (alone,) = wavemma.json("fit", "few")["kinds"]
    # 1 + 2^-24 + 2^-24 is exact in one step of four products, and stays 1 if any sum of two is rounded.
    telling = {"a": "3c00 0c00 0 0c00" + " 0" * 12, "b": "3c00 0c00 0 0c00" + " 0" * 12, "d": "3f800001"}
    last = json.dumps({"target": MFMA[0], "instruction": MFMA[1], "element": telling}) + "\n"
    (few,) = wavemma.json("fit", "-", stdin=line + last)["kinds"]
    (many,) = wavemma.json("fit", "-", stdin=line * 1001 + last)["kinds"]
    assert many["cases"] == 1002
    assert many["candidates"] == few["candidates"] != alone["candidates"]
