"""Arguments of the wrong kind or size are refused by name."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

import wavemma

MFMA = "v_mfma_f32_16x16x16_f16"
X = np.ones((4, 4), np.float16)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: wavemma.quantize(X, "bf16", threads=-1), "threads takes a whole number from 0"),
        (lambda: wavemma.quantize(X, "bf16", rounding=None), "rounding takes a string"),
        (lambda: wavemma.quantize_mx(X, "fp4", operand="a", block=32.0), "block takes a whole number"),
        (lambda: wavemma.golden(MFMA, size=8), r"size takes \(M, N, K\)"),
        (lambda: wavemma.golden(MFMA, size=(2**70, 1, 1)), "size takes a whole number from 1"),
        (lambda: wavemma.golden(MFMA, seed=1.5), "seed takes a whole number"),
        (lambda: wavemma.explain(X, X, instruction=MFMA, element=3), r"D has no element \[3\]"),
        (lambda: wavemma.explain(X, X, instruction=MFMA).text(3), "steps takes a string"),
        (lambda: wavemma.instructions("gfx942", wave=16), "32 or 64"),
        (lambda: wavemma.Kernel("k.hip", define=["N"]), "define takes a dict"),
        (lambda: wavemma.Kernel("k.hip", define={"N": "1\0 2"}), "zero character"),
        (lambda: wavemma.Kernel("k.hip", wave="64"), "wave takes a whole number"),
        (lambda: wavemma.gemm(X, X, threads=10**6), "threads takes a whole number from 0 to 4096"),
        (lambda: wavemma.layout(MFMA, 0), "operand takes a string"),
        (lambda: wavemma.instructions(942), "target takes a string"),
        (lambda: wavemma.load_golden("\udcff"), "is not UTF-8"),
        (lambda: wavemma.load_golden("x" * 300), "File name too long"),
        (lambda: wavemma.gemm(np.zeros((10**6, 0)), np.zeros((0, 10**6)), instruction=MFMA), "limit of 64 GiB"),
    ],
)
def test_the_message_names_the_argument(call: Callable[[], object], message: str) -> None:
    with pytest.raises((wavemma.Error, TypeError), match=message):
        call()


def test_a_file_name_does_not_end_at_a_zero(tmp_path: Path) -> None:
    with pytest.raises(wavemma.Error, match="zero character"):
        wavemma.golden(MFMA).save(f"{tmp_path}/set\0more")
    assert not list(tmp_path.iterdir())
