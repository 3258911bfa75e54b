"""A report as a chart: a line for each row, with its errors on a logarithmic axis, and its flushed inputs as bars."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from html import escape

from wavemma.torch._layer_errors import LayerErrors
from wavemma.torch._table import pass_name

_COLOURS = "#0072b2", "#d55e00"  # Okabe and Ito's blue and vermilion.
_GREY = "#555555"
_LINE = 16
_CHARACTER = 6.7
_TOP = 64
_ERRORS_WIDTH = 440
_BARS_WIDTH = 140
_GAP = 36


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y + 4}" text-anchor="{anchor}">{escape(text)}</text>'


def _mark(kind: str, x: float, y: float, colour: str) -> str:
    if kind == "between":
        return f'<path d="M{x - 3:.1f} {y - 3}l6 6m0 -6l-6 6" stroke="{colour}" stroke-width="1.5"/>'
    fill = colour if kind == "sum" else "none"
    return f'<circle cx="{x:.1f}" cy="{y}" r="3" fill="{fill}" stroke="{colour}"/>'


def _points(row: LayerErrors) -> Iterator[tuple[str, float, float, str]]:
    """Each mark's kind, value, vertical shift and colour. The targets are shifted apart, since they often coincide."""
    for index, errors in enumerate(row.targets):
        if errors is not None:
            shift = 5 * index - 2.5 * (len(row.targets) - 1)
            yield "sum", errors.sum_error, shift, _COLOURS[index]
            yield "output", errors.output_error, shift, _COLOURS[index]
    if row.between is not None:
        yield "between", row.between, 0, _GREY


def _legend(labels: Sequence[str]) -> Iterator[str]:
    entries = [(kind, f"{name} {kind}", _COLOURS[n]) for n, name in enumerate(labels) for kind in ("sum", "output")]
    if len(labels) == 2:
        entries.append(("between", "between the sums", _GREY))
    x = 12.0
    for kind, text, colour in entries:
        yield _mark(kind, x, 12, colour) + _text(x + 8, 12, text)
        x += 26 + _CHARACTER * len(text)


def _axis(title: str, left: float, width: float, ticks: Sequence[str], bottom: float) -> Iterator[str]:
    yield _text(left + width / 2, _TOP - 28, title, "middle")
    for index, tick in enumerate(ticks):
        x = left + width * index / (len(ticks) - 1)
        yield f'<path d="M{x:.1f} {_TOP}V{bottom}" stroke="#cccccc"/>' + _text(x, _TOP - 10, tick, "middle")


def report_svg(rows: Sequence[LayerErrors], labels: Sequence[str]) -> str:
    names = [f"{row.layer} {pass_name(row.backward)}" for row in rows]
    powers = [math.log10(value) for row in rows for _, value, _, _ in _points(row) if 0 < value < math.inf] or [0]
    step = max(1, math.ceil((max(powers) - min(powers)) / 8))
    exponents = range(math.floor(min(powers)), math.floor(max(powers)) + 1 + step, step)
    left = 24 + _CHARACTER * max(map(len, names), default=0)
    bars = left + _ERRORS_WIDTH + _GAP
    bottom = _TOP + _LINE * len(rows)
    width, height = round(bars + _BARS_WIDTH + _GAP), bottom + 28

    parts = [f'<rect width="{width}" height="{height}" fill="white"/>']
    parts += [
        f'<rect y="{y}" width="{width}" height="{_LINE}" fill="#f3f3f3"/>' for y in range(_TOP, bottom, 2 * _LINE)
    ]
    parts += _legend(labels)
    parts += _axis("relative RMS error", left, _ERRORS_WIDTH, [f"1e{power}" for power in exponents], bottom)
    parts += _axis("flushed, of an operand", bars, _BARS_WIDTH, ["0", "50%", "100%"], bottom)
    for number, (row, name) in enumerate(zip(rows, names, strict=True)):
        y = _TOP + _LINE * (number + 0.5)
        parts.append(_text(left - 12, y, name, "end"))
        for kind, value, shift, colour in _points(row):
            if value > 0:
                along = min(1, (math.log10(value) - exponents[0]) / (exponents[-1] - exponents[0]))
                parts.append(_mark(kind, left + _ERRORS_WIDTH * along, y + shift, colour))
        for index, errors in enumerate(row.targets):
            if errors is not None and errors.flushed:
                length = max(1, _BARS_WIDTH * errors.flushed_share)
                parts.append(
                    f'<rect x="{bars:.1f}" y="{y - 6 + 6 * index}" width="{length:.1f}" height="6" '
                    f'fill="{_COLOURS[index]}"/>'
                )
    parts.append(
        _text(8, bottom + 14, "One legal schedule; a vendor's library may take another. Errors of 0 have no mark.")
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'font-family="monospace" font-size="11">\n' + "\n".join(parts) + "\n</svg>\n"
    )
