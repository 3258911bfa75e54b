"""Without INSTR, the commands that compute a GEMM take the target's usual instruction, as Python does."""

import numpy as np
import pytest
from conftest import Program

F16 = "v_mfma_f32_16x16x16_f16"


@pytest.fixture(autouse=True)
def operands(wavemma: Program) -> None:
    random = np.random.default_rng(0)
    np.save(wavemma.folder / "a.npy", random.normal(size=(32, 64)).astype(np.float16))
    np.save(wavemma.folder / "b.npy", random.normal(size=(64, 32)).astype(np.float16))
    wavemma("gemm", "-t", "gfx942", F16, "--a", "a.npy", "--b", "b.npy", "-o", "d.npy")


@pytest.mark.parametrize(
    ("line", "instruction"),
    [
        ("gemm --a a.npy --b b.npy -o -", F16),
        ("gemm --a a.npy --b b.npy --a-format bf16 --b-format bf16 -o -", "v_mfma_f32_16x16x16_bf16"),
        ("gemm --random 4x4x4 -o -", F16),
        ("gemm --random 4x4x4 --a-format fp8 -o -", "v_mfma_f32_16x16x32_fp8_fp8"),
        ("diagnose --a a.npy --b b.npy --got d.npy", F16),
        ("explain --a a.npy --b b.npy", F16),
        ("compare d.npy d.npy --a a.npy --b b.npy --bound", F16),
        ("golden --count 1 --a-format i8", "v_mfma_i32_16x16x32_i8"),
        ("golden --size 4x4x4 -o set", F16),
    ],
)
def test_it_is_as_if_it_were_named(wavemma: Program, line: str, instruction: str) -> None:
    picked = wavemma(*line.split(), "-t", "mi300x")
    named = wavemma(*line.split(), "-t", "mi300x", instruction)
    assert picked.stdout == named.stdout
    assert f"using {instruction}, the usual instruction of gfx942" in picked.stderr
    assert "usual" not in named.stderr


@pytest.mark.parametrize(("blocks", "prefix"), [(4, "v_wmma_scale_"), (8, "v_wmma_scale16_")])
def test_transposed_scales_give_their_block(wavemma: Program, blocks: int, prefix: str) -> None:
    np.save(wavemma.folder / "x.npy", np.ones((128, 16), np.float32))
    np.save(wavemma.folder / "scales.npy", np.ones((blocks, 16), np.float32))
    line = "gemm -t gfx1250 --a x.npy --transpose-a --scale-a scales.npy --b x.npy --a-format fp4 --b-format fp4"
    assert wavemma.json(*line.split())["instruction"].startswith(prefix)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gemm --a a.npy --b b.npy", "name an instruction, or a target with -t"),
        ("gemm -t gfx1201 --a 1 --b 1", "gfx1201 has no instruction for f64 x f64"),
        ("gemm -t gfx942 --a codes.npy --b b.npy", "write --a codes.npy:bf16"),
        ("run -t gfx942 --a a.npy --b b.npy", "name an instruction"),
    ],
)
def test_what_cannot_be_picked_is_explained(wavemma: Program, line: str, message: str) -> None:
    np.save(wavemma.folder / "codes.npy", np.ones((32, 64), np.uint16))
    assert message in wavemma.error(*line.split())
