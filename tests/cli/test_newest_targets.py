"""The chips and instructions that LLVM 22 does not know."""

import numpy as np
import pytest
from conftest import Program

F64 = "v_wmma_f64_16x16x4_f64"
F32 = "v_wmma_f32_16x16x4_f32"


def instructions(wavemma: Program, target: str) -> set[tuple[str, int]]:
    return {(row["instruction"], row["wave"]) for row in wavemma.json("list", "-t", target)}


@pytest.mark.parametrize(
    ("target", "relative"),
    [("gfx1154", "gfx1100"), ("gfx1170", "gfx1201"), ("gfx1172", "gfx1201"), ("gfx11-7-generic", "gfx1201")],
)
def test_a_chip_known_only_from_compilers_is_assumed_to_be_its_relative(
    wavemma: Program, target: str, relative: str
) -> None:
    assert instructions(wavemma, target) == instructions(wavemma, relative)
    product = ("v_wmma_f32_16x16x16_f16", "--random", "20x20x40")
    result = wavemma.json("gemm", "-t", target, *product)
    assert result["d"] == wavemma.json("gemm", "-t", relative, *product)["d"]
    assert result["grade"] == {"layout": "assumed", "arithmetic": "assumed"}


def test_the_gfx125x_chips_differ_in_their_instructions(wavemma: Program) -> None:
    base = instructions(wavemma, "gfx1250")
    assert instructions(wavemma, "gfx1251") == base | {(F64, 32)}
    assert instructions(wavemma, "gfx1250-strict") == {row for row in base if "swmmac" in row[0]} | {(F32, 32)}
    assert instructions(wavemma, "gfx12-5-generic") == {(F32, 32)}
    assert "it exists on gfx1251" in wavemma.error("info", "-t", "gfx1250", F64)
    assert wavemma.json("info", F64)["target"] == "gfx1251"
    assert F64 in {row["instruction"] for row in wavemma.json("list", "--type", "f64")}


def test_f64_elements_take_two_registers(wavemma: Program) -> None:
    def slots(operand: str) -> list[list[int]]:
        return wavemma.json("layout", "-t", "gfx1251", F64, "--operand", operand)["slots"]

    assert slots("a") == [[0, m, k, m + 16 * (k // 2), 2 * (k % 2), 0] for m in range(16) for k in range(4)]
    assert slots("b") == [[0, k, n, n + 16 * (k // 2), 2 * (k % 2), 0] for k in range(4) for n in range(16)]
    assert slots("d") == [[0, m, n, n + 16 * (m // 8), 2 * (m % 8), 0] for m in range(16) for n in range(16)]
    assert "VOP3P Opcode: 0x5b" in wavemma("calculator", "-a", "gfx1251", "-i", F64, "-d").stdout


def test_an_f64_product(wavemma: Program) -> None:
    a, b = np.random.default_rng(0).integers(-(2**20), 2**20, (2, 19, 19)).astype(np.float64)
    np.save(wavemma.folder / "a.npy", a)
    np.save(wavemma.folder / "b.npy", b)
    wavemma("gemm", "-t", "gfx1251", F64, "--a", "a.npy", "--b", "b.npy", "-o", "d.npy")
    assert (np.load(wavemma.folder / "d.npy") == a @ b).all()


@pytest.mark.parametrize("target", ["gfx1310", "GFX13-generic", "gfx1310:xnack-"])
def test_gfx13_has_no_matrix_instructions(wavemma: Program, target: str) -> None:
    assert "has no matrix instructions" in wavemma.error("list", "-t", target)


@pytest.mark.parametrize("target", ["gfx1154", "gfx1171", "gfx1250-strict", "gfx12-5-generic"])
def test_what_llvm_22_cannot_compile_says_so(wavemma: Program, target: str) -> None:
    assert wavemma.json("device", "-t", target, "--list")["probes"]
    result = wavemma("device", "-t", target, "--quick", "--build", "probes", status=3)
    assert f"LLVM 22 cannot compile for {target}" in result.stderr
    assert not (wavemma.folder / "probes").exists()


def test_the_f64_instruction_has_no_probe(wavemma: Program) -> None:
    assert "LLVM 22 does not know this instruction" in wavemma("device", "-t", "gfx1251", F64, "--list").stdout
    assert "newer than 22" in wavemma.json("info", F64)["builtin_call"]
