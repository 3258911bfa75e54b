"""What the tests of the Python package share. They import it from build/python; see pyproject.toml."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import wavemma

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = Path(wavemma.__file__).parent
QUIET = "ignore::wavemma.Note"
# What the tests compile stays out of the user's own cache.
os.environ.setdefault("WAVEMMA_CACHE", str(Path(os.environ.get("WAVEMMA", ROOT / "build/wavemma")).parent / "cache"))

needs_launch = pytest.mark.skipif(
    not (wavemma.launch_is_available() and shutil.which("clang-22")), reason="launch needs LLVM 22 and clang-22"
)


def python(*arguments: object, cwd: Path | None = None, status: int = 0, **variables: str) -> str:
    """Runs another interpreter that finds the same package, and returns all that it prints."""
    path = os.pathsep.join(filter(None, [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]))
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": path, **variables},
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    assert result.returncode == status, result.stdout
    return result.stdout


def command(*arguments: object, cwd: Path | None = None) -> str:
    """The standard output of the command-line program."""
    words = [PACKAGE / "wavemma", *map(str, arguments)]
    return subprocess.run(words, cwd=cwd, check=True, capture_output=True, text=True).stdout


def normal(shape: tuple[int, ...], dtype: object, seed: int = 0) -> np.ndarray:
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def whole(shape: tuple[int, ...], dtype: object, seed: int = 0) -> np.ndarray:
    """Small integers, whose products every model but RDNA3's adds exactly."""
    return np.random.default_rng([seed, *shape]).integers(-3, 4, shape).astype(dtype)


def product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a.astype(np.float64) @ b.astype(np.float64)


def f32_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Summed in the same order on every CPU, unlike `a @ b`."""
    return np.multiply(a.astype(np.float32)[:, None], b.astype(np.float32).T, order="C").sum(axis=2)


def same_bits(x: np.ndarray, y: np.ndarray) -> bool:
    return (x.dtype, x.shape, x.tobytes()) == (y.dtype, y.shape, y.tobytes())


class OnlyDlpack:
    """Offers an array or a tensor in no other way."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()
