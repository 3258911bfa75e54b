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


def wave_size(value: int | None) -> int | None:
    """The extension knows which sizes there are."""
    return None if value is None else whole_number(value, "wave", 0, 2**31 - 1)


def text(value: object, label: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{label} takes a string, not {value!r}")
    return value


def optional_text(value: object, label: str) -> str | None:
    return None if value is None else text(value, label)


def system_text(value: str) -> str:
    """A file name or a compiler's argument. The system would end it at a zero character, and so use another."""
    if "\0" in value:
        raise _core.Error(f"{value!r} has a zero character")
    return value


def file_name(value: str | os.PathLike[str]) -> str:
    name = os.fsdecode(value)
    try:
        name.encode()
    except UnicodeEncodeError:
        raise _core.Error(f"the file name {name!r} is not UTF-8") from None
    return system_text(name)
