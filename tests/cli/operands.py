"""Arrays as the operands of a command."""

import numpy as np
from conftest import Program


def save_operands(wavemma: Program, **operands: np.ndarray) -> list[str]:
    """Saves the operands, and gives their options."""
    options = []
    for name, array in operands.items():
        np.save(wavemma.folder / f"{name}.npy", array)
        options += ["--" + name.replace("_", "-"), f"{name}.npy"]
    return options
