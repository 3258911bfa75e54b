"""Arguments that go straight to the extension, whose own refusals would not name them."""

from __future__ import annotations

import operator
import os
from typing import Any

from wavemma import _core


def whole_number(value: Any, label: str, least: int, most: int) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{label} takes a whole number, not {value!r}") from None
    if not least <= number <= most:
        raise _core.Error(f"{label} takes a whole number from {least} to {most}, not {value!r}")
    return number


def thread_count(value: int | None) -> int:
    return 0 if value is None else whole_number(value, "threads", 0, 4096)


def text(value: object, label: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{label} takes a string, not {value!r}")
    return value


def file_name(value: str | os.PathLike[str]) -> str:
    """The system would end the name at a zero character, and so use another file."""
    name = os.fspath(value)
    if "\0" in name:
        raise _core.Error(f"the file name {name!r} has a zero character")
    return name
