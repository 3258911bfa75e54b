"""The library words its advice for the command line, and golden sets record it so. This respells it for Python."""

from __future__ import annotations

import re

_SWITCHES = "swap-operands|unfused"
_FLAGS = (
    "wave|modifiers|arithmetic|k-order|split-k|split-tile|reduction|collapse|c-entry|alpha|beta|out-format|rounding"
    "|overflow"
)
# The first of the alternatives that matches counts. Text may be wrapped between any two words.
_ADVICE = re.compile(
    rf"""(?P<bound>`compare\s+--bound`) | (?P<steps>--steps\b) | (?<!\S)-t\s+(?P<target>gfx\w+)\s+(?P<instruction>\w+)
    | --(?P<switch>{_SWITCHES}) | --(?P<flag>{_FLAGS})\s+(?P<value>"[^"]*"|\S*[^\s,.])""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"-?[\d.]+(e[-+]\d+)?")


def _respelled(advice: re.Match[str]) -> str:
    if advice["bound"]:
        return "`assert_matches(..., bitwise=False)`"
    if advice["steps"]:
        return "`text(steps=...)`"
    if advice["target"]:
        return f'target="{advice["target"]}", instruction="{advice["instruction"]}"'
    keyword = (advice["switch"] or advice["flag"]).replace("-", "_")
    if advice["switch"]:
        return f"{keyword}=True"
    value = advice["value"].strip('"')
    return f"{keyword}={value}" if _NUMBER.fullmatch(value) else f'{keyword}="{value}"'


def for_python(text: str) -> str:
    """`--k-order 8` becomes `k_order=8`, and a diagnosis's line of options a list of keyword arguments."""
    with_commas = re.sub(r"(?m)(?<=gemm options: ).*", lambda line: line[0].replace(" --", ", --"), text)
    return _ADVICE.sub(_respelled, with_commas)
