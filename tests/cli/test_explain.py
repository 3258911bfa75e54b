"""`explain`: its JSON is checked here with exact fractions, and its text is read as a user would."""

import json
import math
import re
from fractions import Fraction
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import pytest
from conftest import Program

MFMA = ("-t", "gfx942", "v_mfma_f32_16x16x16_f16")
RDNA3 = ("-t", "gfx1100", "v_wmma_f32_16x16x16_f16")
RDNA4 = ("-t", "gfx1201", "v_wmma_f32_16x16x16_f16")
TYPES = {
    "f64": np.float64,
    "f32": np.float32,
    "xf32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e4m3fn": ml_dtypes.float8_e4m3fn,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e5m2": ml_dtypes.float8_e5m2,
    "e2m1": ml_dtypes.float4_e2m1fn,
    "e8m0": ml_dtypes.float8_e8m0fnu,
    "i8": np.int8,
    "u8": np.uint8,
    "i32": np.int32,
}
TWO = Fraction(2)


def exact(text: str) -> Fraction:
    """A hex float of any length."""
    match = re.fullmatch(r"(-?)0x([01])\.?([0-9a-f]*)p([-+]\d+)", text)
    assert match, text
    sign, whole, digits, power = match.groups()
    return int(sign + whole + digits, 16) * TWO ** (int(power) - 4 * len(digits))


def value_of(entry: dict[str, Any]) -> Fraction:
    """The value of a code, according to NumPy and ml_dtypes."""
    dtype = np.dtype(TYPES[entry["format"]])
    code = int(entry["code"], 16) & (~0x1FFF if entry["format"] == "xf32" else -1)
    return Fraction(float(np.array(code, f"u{dtype.itemsize}").view(dtype)))


def adjusted(adjustment: dict[str, Any], before: Fraction) -> Fraction:
    """What the adjustment's words mean."""
    action = adjustment["action"]
    if action in ("flush", "discard"):
        return Fraction(0)
    if action == "wrap":
        return (before + 2**31) % 2**32 - 2**31
    if action == "saturate":
        return max(Fraction(-(2**31)), min(before, Fraction(2**31 - 1)))
    unit = TWO ** adjustment["grid"]
    if action == "complement":
        assert abs(exact(adjustment["after"])) == abs(before) + unit
        return exact(adjustment["after"])
    if action in ("round", "truncate"):
        info = ml_dtypes.finfo(TYPES[adjustment["format"]])
        assert abs(before) < unit * 2 ** (info.nmant + 1)
        assert abs(before) >= unit * 2**info.nmant or adjustment["grid"] == info.minexp - info.nmant
    to_whole = {"round": round, "cut-down": math.floor, "cut-toward-zero": math.trunc, "truncate": math.trunc}[action]
    return to_whole(before / unit) * unit


def replay(explanation: dict[str, Any]) -> set[str]:
    """Computes every step again from the codes and the adjustments' words. Returns the actions that changed a value."""
    results: list[Fraction] = []
    ideals: list[Fraction] = []
    actions = set()
    for step in explanation["steps"]:
        values = []
        ideal = Fraction(0)
        for term in step["terms"]:
            weight = Fraction(term["factor"]) * math.prod(
                value_of(e) for e in term["entries"] if e["operand"] != "index"
            )
            values.append(weight if term["step"] is None else weight * results[term["step"]])
            ideal += weight if term["step"] is None else weight * ideals[term["step"]]
            assert exact(term["value"]) == values[-1]
        taken = sum(values)
        for adjustment in step["adjustments"]:
            before = sum((values[term] for term in adjustment["terms"]), Fraction(0))
            after = adjusted(adjustment, before)
            assert [exact(adjustment[key]) for key in ("before", "after", "change")] == [before, after, after - before]
            values[adjustment["terms"][0]] += after - before
            if after != before:
                actions.add(adjustment["action"])
        result = value_of(step["result"])
        assert sum(values) == result
        assert [exact(step[key]) for key in ("exact", "error", "own_error")] == [ideal, result - ideal, result - taken]
        results.append(result)
        ideals.append(ideal)
    assert (value_of(explanation["d"]), exact(explanation["exact"])) == (results[-1], ideals[-1])
    assert exact(explanation["error"]) == results[-1] - ideals[-1]
    return actions


def save_operands(folder: Path, m: int, n: int, k: int, dtype: Any = np.float16) -> tuple[Any, Any, Any]:
    """Saves a.npy, b.npy and c.npy, with values that span many binades."""
    rng = np.random.default_rng(k)

    def draw(*shape: int) -> Any:
        return rng.standard_normal(shape) * 2.0 ** rng.integers(-6, 5, shape)

    a, b, c = draw(m, k).astype(dtype), draw(k, n).astype(dtype), draw(m, n).astype(np.float32)
    for name, matrix in zip("abc", (a, b, c), strict=True):
        np.save(folder / f"{name}.npy", matrix)
    return a, b, c


FILES = ("--a", "a.npy", "--b", "b.npy", "--c", "c.npy")


@pytest.mark.parametrize(
    ("arguments", "actions"),
    [
        ("-t gfx908 v_mfma_f32_16x16x16f16", "round"),
        ("-t gfx90a v_mfma_f32_16x16x16f16", "round"),
        ("-t gfx90a v_mfma_f64_16x16x4f64", "round"),
        ("-t gfx942 v_mfma_f32_16x16x16_f16", "cut-toward-zero cut-down round"),
        ("-t gfx942 v_mfma_f32_16x16x8_xf32", "cut-toward-zero round"),
        ("-t gfx942 v_mfma_f32_16x16x32_fp8_fp8", "cut-down"),
        ("-t gfx942 v_mfma_f32_32x32x8_f16 --split-k 3 --reduction tree --alpha 0.3 --beta -1.7 --unfused", "round"),
        ("-t gfx942 v_mfma_f32_32x32x8_f16 --swap-operands --out-format bf16 --rounding toward-zero", "truncate"),
        ("-t gfx942 VDMFMA_F32_8x16x64x2_F16", "round"),
        ("-t gfx950 v_mfma_f32_16x16x128_f8f6f4", "cut-toward-zero"),
        ("-t gfx1100 v_wmma_f32_16x16x16_f16", "cut-toward-zero complement round"),
        ("-t gfx1100 v_wmma_bf16_16x16x16_bf16", "truncate"),
        ("-t gfx1201 v_wmma_f32_16x16x16_f16 --k-order 8", "cut-down round"),
        ("-t gfx1201 v_wmma_f16_16x16x16_f16 --split-k 2", "round"),
        ("-t gfx1250 v_wmma_f32_16x16x32_f16", "round"),
    ],
)
def test_terms_dropped_bits_and_errors_add_up(wavemma: Program, arguments: str, actions: str) -> None:
    save_operands(wavemma.folder, 20, 19, 200, np.float32)
    explanation = wavemma.json("explain", *arguments.split(), *FILES, "--element", "17,18")
    assert replay(explanation) >= set(actions.split())
    wavemma("gemm", *arguments.split(), *FILES, "-o", "d.npy")
    d = np.load(wavemma.folder / "d.npy")
    assert d.view(f"u{d.itemsize}")[17, 18] == int(explanation["d"]["code"], 16)


@pytest.mark.parametrize(
    ("arguments", "action"),
    [
        ("-t gfx90a v_mfma_f32_16x16x16f16 --a 1e-6 --b 3", "flush"),
        ("-t gfx1100 v_wmma_f32_16x16x16_bf16 --a 1e-20 --b 1e-20", "flush"),
        ("-t gfx942 v_mfma_f32_16x16x32_fp8_fp8 --a 128 --b 128 --c 1e-4", "discard"),
        ("-t gfx1201 v_wmma_f32_16x16x16_f16 --a 1024 --b 1024 --c=-1e-4", "discard"),
        ("-t gfx942 v_mfma_i32_16x16x32_i8 --a 100 --b 100 --c 2147483000", "wrap"),
        ("-t gfx1201 v_wmma_i32_16x16x16_iu8 --modifiers clamp --a 100 --b 100 --c 2147483000", "saturate"),
        ("-t gfx942 v_smfmac_f32_16x16x32_f16 --random 4x4x100", "round"),
        ("-t gfx950 v_mfma_scale_f32_16x16x128_f8f6f4 --random 4x4x200 --b-format fp4 --swap-operands", "round"),
        ("-t gfx1201 v_wmma_f32_16x16x16_f16 --modifiers neg_lo:[1,0,1] --random 4x4x40", "round"),
    ],
)
def test_the_rarer_paths_add_up_too(wavemma: Program, arguments: str, action: str) -> None:
    assert action in replay(wavemma.json("explain", *arguments.split()))


def test_the_exact_sum_is_that_of_the_matrices(wavemma: Program) -> None:
    a, b, c = save_operands(wavemma.folder, 20, 19, 75)
    np.save(wavemma.folder / "bt.npy", b.T)
    options = ("--a", "a.npy", "--b", "bt.npy", "--transpose-b", "--c", "c.npy", "--swap-operands", "--k-order", 8)
    explanation = wavemma.json("explain", *RDNA4, *options, "--element", "D[17][2]")
    products = (Fraction(float(x)) * Fraction(float(y)) for x, y in zip(a[17], b[:, 2], strict=True))
    assert exact(explanation["exact"]) == sum(products) + Fraction(float(c[17, 2]))
    assert [step["k"] for step in explanation["steps"][:2]] == [[0, 1, 2, 3], [8, 9, 10, 11]]


def test_operands_that_only_gemm_takes_make_a_gemm(wavemma: Program) -> None:
    np.save(wavemma.folder / "a.npy", np.arange(48, dtype=np.float16).reshape(2, 3, 8))
    np.save(wavemma.folder / "row.npy", np.arange(8, dtype=np.float16).reshape(1, 8))
    np.save(wavemma.folder / "b.npy", np.ones(8, np.float16))
    assert wavemma.json("explain", *MFMA, *FILES[:4], "--element", "1,2,0")["d"]["decimal"] == str(sum(range(40, 48)))
    assert wavemma.json("explain", *MFMA, "--a", "row.npy", "--b", "b.npy")["d"]["decimal"] == "28"
    assert wavemma.json("explain", *MFMA, "--a", 2, "--b", 3)["d"]["decimal"] == "96"
    assert wavemma.json("explain", *MFMA, "--a", 2, "--b", 3, "--gemm")["d"]["decimal"] == "6"


def entries_of(explanation: dict[str, Any]) -> list[dict[str, Any]]:
    return [entry for step in explanation["steps"] for term in step["terms"] for entry in term["entries"]]


def test_each_factor_is_in_the_register_that_it_names(wavemma: Program) -> None:
    words = np.random.default_rng(0).integers(0, 2**32, (32, 64)) & 0xBBFFBBFF
    dump = "\n".join(f"v{reg}: " + " ".join(f"{word:08x}" for word in row) for reg, row in enumerate(words))
    (wavemma.folder / "wave.txt").write_text(dump)
    line = ("-t", "gfx942", "--asm", "v_smfmac_f32_16x16x32_f16 v[20:23], v[8:9], v[12:15], v3 abid:1")
    explanation = wavemma.json("explain", *line, "--dump", "wave.txt", "--element", "6,5")
    entries = entries_of(explanation)
    assert len(entries) == 1 + 3 * 16
    for entry in entries:
        reg, high, low = re.fullmatch(r"v(\d+)(?:\[(\d+):(\d+)\])?", entry["name"]).groups()
        bits = words[int(reg), entry["lane"]] % 2 ** (int(high or 31) + 1) >> int(low or 0)
        assert bits == int(entry["code"], 16)
    assert (explanation["d"]["lane"], explanation["d"]["name"]) == (21, "v22")
    assert explanation["d"]["code"] == wavemma.json("run", *line, "--dump", "wave.txt", "--hex")["d"][6][5]


@pytest.mark.parametrize(
    ("arguments", "kinds", "named"),
    [
        ((*MFMA, "--a", "1 2 nan", "--b", "inf; 1; 1"), ["nan-input"], "A[0][2] = nan (7e00) in lane 0 v1[15:0]"),
        ((*MFMA, "--a", "1", "--b", "1", "--c=-inf"), ["infinite-input"], "C[0][0] = -inf"),
        ((*MFMA, "--a", "1 0", "--b", "1; inf"), ["infinite-input", "infinity-times-zero"], "A[0][1] = 0"),
        ((*MFMA, "--a", "1 -1", "--b", "inf; inf"), [*["infinite-input"] * 2, "opposite-infinities"], "B[1][0]"),
        (("-t", "gfx1201", "v_wmma_f16_16x16x16_f16", "--a", "9 300", "--b", "9; 300"), ["overflow"], "A[0][1] = 300"),
        (("-t", "gfx942", "v_mfma_f32_16x16x16_bf16", "--a", "1 1e30", "--b", "1; 1e30"), ["overflow"], "B[1][0]"),
        ((*MFMA, "--a", "300", "--b", "300", "--out-format", "f16"), ["overflow"], "overflows f16"),
        (
            ("-t", "gfx90a", "v_mfma_f32_16x16x16f16", "--a", "1 1e-6", "--b", "1; inf"),
            ["infinite-input", "infinity-times-zero"],
            "flushed",
        ),
        (
            ("-t", "gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", "--a", "1", "--b", "1", "--scale-b", "1; 1; nan; 1"),
            ["nan-input"],
            "scale_b[2][0]",
        ),
    ],
)
def test_a_nan_or_infinity_has_its_cause(wavemma: Program, arguments: tuple[str], kinds: list[str], named: str) -> None:
    assert [cause["kind"] for cause in wavemma.json("explain", *arguments)["causes"]] == kinds
    assert named in " ".join(wavemma("explain", *arguments, "--steps", "none").stdout.split())


def test_a_long_k_stays_short_and_steps_can_be_chosen(wavemma: Program) -> None:
    gemm = ("explain", *MFMA, "--random", "4x4x8192")
    text = wavemma(*gemm).stdout
    assert len(text.splitlines()) < 60
    losses = [abs(exact(step["own_error"])) for step in wavemma.json(*gemm, "--steps", "none")["steps"]]
    assert re.findall(r"^-- step (\d+)", text, re.MULTILINE) == [str(losses.index(max(losses)))]
    assert re.findall(r"^-- step (\d+)", wavemma(*gemm, "--steps", "1000,3-4").stdout, re.MULTILINE) == [
        "3",
        "4",
        "1000",
    ]
    assert len(wavemma(*gemm, "--steps", "list").stdout.splitlines()) > 1024
    assert [step["step"] for step in wavemma.json(*gemm, "--steps", "7")["steps"] if "terms" in step] == [7]


@pytest.mark.parametrize(
    ("versus", "alone"),
    [
        ("--vs-target gfx942", MFMA),
        ("--vs-target mi300x --vs-instruction v_mfma_f32_32x32x8_bf16", ("-t", "gfx942", "v_mfma_f32_32x32x8_bf16")),
        ("--vs-arithmetic exact", (*RDNA4, "--arithmetic", "exact")),
        ("--vs-k-order 8", (*RDNA4, "--k-order", "8")),
        ("--vs-split-k 2", (*RDNA4, "--split-k", "2")),
        ("--vs-wave 64", (*RDNA4, "--wave", "64")),
    ],
)
def test_each_side_is_what_it_would_be_alone(wavemma: Program, versus: str, alone: tuple[str]) -> None:
    save_operands(wavemma.folder, 20, 19, 100, np.float32)
    both = wavemma.json("explain", *RDNA4, *FILES, "--element", "17,3", *versus.split())
    assert both["second"]["steps"] == wavemma.json("explain", *alone, *FILES, "--element", "17,3")["steps"]
    assert both["match"] == (both["first"]["d"]["code"] == both["second"]["d"]["code"])
    pairs = [[both[side]["steps"][at[side]] for side in ("first", "second")] for at in both["checkpoints"]]
    assert "bf16" in versus or all(first["exact"] == second["exact"] for first, second in pairs)
    parted = (at for at, (x, y) in zip(both["checkpoints"], pairs, strict=True) if x["result"] != y["result"])
    assert both["parting"] == next(parted, None)
    text = wavemma("explain", *RDNA4, *FILES, "--element", "17,3", *versus.split()).stdout
    assert ("<- first difference" in text) == (both["parting"] is not None)
    assert max(map(len, text.splitlines())) <= 100


def test_two_targets_part_where_the_data_says(wavemma: Program) -> None:
    a = np.zeros((1, 64), np.float16)
    a[0, [3, 20, 40, 41]] = 1, 1, 2, -3  # Both are exact until RDNA3 meets a product of the other sign.
    np.save(wavemma.folder / "a.npy", a)
    np.save(wavemma.folder / "b.npy", np.ones((64, 1), np.float16))
    both = wavemma.json("explain", *RDNA3, *FILES[:4], "--vs-target", "gfx942")
    assert both["checkpoints"] == [{"first": 9, "second": 1}, {"first": 19, "second": 4}, {"first": 31, "second": 7}]
    assert both["parting"] == both["checkpoints"][2]


def test_a_case_is_found_by_id_or_line_and_its_wrong_output_is_chosen(wavemma: Program) -> None:
    head = {"target": "gfx942", "instruction": "v_mfma_f32_16x16x16_f16"}
    ones = [" ".join(["3c003c00"] * 64)] * 2
    d = [["41800000"] * 64 for _ in range(4)]
    d[2][21] = "41800001"
    cases = [
        {"id": "one", **head, "element": {"a": " ".join(["4000"] * 16), "b": " ".join(["3c00"] * 16), "d": "42000000"}},
        {"id": "wave", **head, "registers": {"a": ones, "b": ones, "d": [" ".join(words) for words in d]}},
    ]
    (wavemma.folder / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    single = wavemma.json("explain", "--cases", "cases.jsonl", "--id", "one")
    assert single["d"]["code"] == single["recorded"]["code"] == "42000000"
    wave = wavemma.json("explain", "--cases", "cases.jsonl", "--line", 2)
    assert (wave["d"]["row"], wave["d"]["col"], wave["recorded"]["code"]) == (6, 5, "41800001")
    assert "+1 ULP from the model's" in wavemma("explain", "--cases", "-", stdin=json.dumps(cases[1])).stdout
    assert wavemma.json("explain", "--cases", "cases.jsonl", "--id", "wave", "--vs-target", "gfx1201")["match"]
    assert "--id or --line" in wavemma.error("explain", "--cases", "cases.jsonl")
    assert "no case with the id 'two'" in wavemma.error("explain", "--cases", "cases.jsonl", "--id", "two")
    assert "line 1: bad JSON" in wavemma.error("explain", "--cases", "-", stdin="# cases\n" + json.dumps(cases[0]))
    assert "only D[0][0]" in wavemma.error("explain", "--cases", "cases.jsonl", "--id", "one", "--element", "1,1")


def test_a_kernels_output_chooses_the_element(wavemma: Program) -> None:
    gemm = (*MFMA, "--random", "40x30x64")
    wavemma("gemm", *gemm, "-o", "d.npy")
    d = np.load(wavemma.folder / "d.npy")
    d[33, 7] = np.nextafter(d[33, 7], np.float32(np.inf))
    np.save(wavemma.folder / "d.npy", d)
    explanation = wavemma.json("explain", *gemm, "--got", "d.npy")
    assert (explanation["d"]["row"], explanation["d"]["col"]) == (33, 7)
    assert value_of(explanation["recorded"]) == Fraction(float(d[33, 7]))


def test_colour_only_adds_colour(wavemma: Program) -> None:
    arguments = ("explain", *MFMA, "--random", "1x1x16")
    coloured = wavemma(*arguments, "--color", "always").stdout
    assert coloured != wavemma(*arguments).stdout == re.sub(r"\x1b\[\d+m", "", coloured)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "needs --a and --b"),
        ("--a 1 --b 1 --element 16,0", "no element [16][0]"),
        ("--a 1 --b 1 --element 1,0,0", "no block 1"),
        ("--a 1 --b 1 --element 3", "ROW,COL"),
        ("--a 1 --b 1 --element A[1][2]", "ROW,COL"),
        ("--a 1 --b 1 --steps 2", "beyond the last index, 1"),
        ("--a 1 --b 1 --steps most", "all, none, list"),
        ("--a 1 --b 1 --id x", "--id needs --cases"),
        ("--a 1 --b 1 --seed 3", "--seed needs --random"),
        ("--a 1 --b 1 --registers --split-k 2", "--registers cannot be used with --split-k"),
        ("--random 4x4x4 --element 0,4", "it is 4x4"),
        ("--random 4x4x4 --element 1,0,0", "no batch 1"),
        ("--random 4x4x4 --vs-target gfx9999", "unknown target"),
        ("--cases x.jsonl", "--target cannot be used with --cases"),
    ],
)
def test_bad_usage_is_explained(wavemma: Program, arguments: str, message: str) -> None:
    assert message in wavemma.error("explain", *MFMA, *arguments.split())
