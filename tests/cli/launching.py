"""Calling `launch` with NumPy arrays, for the tests of other compilers' code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from conftest import Program

E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])


def pack_nibbles(codes: np.ndarray) -> np.ndarray:
    """Two codes of a row in each byte, the even one low."""
    return codes[:, 0::2] | codes[:, 1::2] << 4


def launch(
    wavemma: Program,
    file: Path,
    target: str,
    kernel: str,
    grid: Sequence[int],
    block: int,
    arguments: Sequence[Any],
    shared: int = 0,
) -> list[Any]:
    """Returns the arguments as the kernel left them. Each is an array, an int (i32), a float (f32) or None."""
    command = ["launch", file, "-t", target, "--kernel", kernel, "--grid", ",".join(map(str, grid))]
    command += ["--block", block, "--shared", shared]
    for i, value in enumerate(arguments):
        if isinstance(value, np.ndarray):
            np.save(wavemma.folder / f"in{i}.npy", np.ascontiguousarray(value).view(np.uint8))
            command += ["--arg", f"inout:in{i}.npy:out{i}.npy"]
        else:
            command += ["--arg", "null" if value is None else f"{'i32' if isinstance(value, int) else 'f32'}:{value}"]
    wavemma(*command)
    return [
        np.load(wavemma.folder / f"out{i}.npy").view(value.dtype) if isinstance(value, np.ndarray) else value
        for i, value in enumerate(arguments)
    ]
