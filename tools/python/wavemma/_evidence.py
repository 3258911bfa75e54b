"""How well an answer is known, and remarks that go with it."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Grade: TypeAlias = Literal["measured", "published", "assumed"]


@dataclass(frozen=True)
class Evidence:
    """A grade for where elements live, and one for which bits come out.

    "measured" reproduces outputs captured on silicon, "published" follows AMD's documents or a published model, and
    "assumed" is carried over from a relative: silicon may give other bits.
    """

    layout: Grade
    arithmetic: Grade
    notes: tuple[str, ...] = ()


def evidence_from(report: dict[str, Any], key: str = "grade") -> Evidence:
    return Evidence(**report[key], notes=tuple(report.get("notes", ())))


class Note(UserWarning):
    """A remark on a result: which instruction was picked, that an operand was rounded, that arithmetic is assumed."""


def warn(notes: Sequence[str]) -> None:
    """Issues each as a Note from the line that called the package."""
    if not notes:
        return
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == "wavemma":
        level, frame = level + 1, frame.f_back
    for note in notes:
        warnings.warn(note, Note, stacklevel=level)
