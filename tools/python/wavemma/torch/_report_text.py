"""A report as a table, and the answers that follow from it."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wavemma.torch._emulation import Emulation
from wavemma.torch._layer_errors import LayerErrors
from wavemma.torch._table import pass_name, table

_WIDTH = 100
_SCHEDULE = "Each product took one legal schedule. A vendor's library may take another, with other last bits."
_ROCBLAS = "(On MI200 cards, PyTorch by default has rocBLAS convert f16 to bf16 in that pass, to avoid this.)"


class _Column(NamedTuple):
    group: str
    title: str
    cells: list[str]
    side: str = ">"


def _error(value: float | None) -> str:
    return "-" if value is None else f"{value:.1e}" if value else "0"


def _percent(share: float) -> str:
    return "0" if share == 0 else "<0.01%" if share < 1e-4 else f"{share:.2%}"


def _place(row: LayerErrors) -> str:
    return f"{row.layer or 'no module'}, {pass_name(row.backward)}"


def _columns(rows: Sequence[LayerErrors], labels: Sequence[str]) -> Iterator[_Column]:
    """Counts that are zero throughout get no column."""
    yield _Column("", "layer", [row.layer or "-" for row in rows], "<")
    yield _Column("", "pass", [pass_name(row.backward) for row in rows], "<")
    for index, label in enumerate(labels):
        own = [row.targets[index] for row in rows]
        yield _Column(label, "sum", [_error(errors.sum_error) if errors else "-" for errors in own])
        yield _Column(label, "output", [_error(errors.output_error) if errors else "-" for errors in own])
        if any(errors and errors.flushed for errors in own):
            yield _Column(label, "flushed", [_percent(errors.flushed_share) if errors else "-" for errors in own])
        if any(errors and errors.overflowed for errors in own):
            yield _Column(label, "overflowed", [str(errors.overflowed) if errors else "-" for errors in own])
    if len(labels) == 2:
        yield _Column("between", "sum", [_error(row.between) for row in rows])
        yield _Column("outputs", "differ", [_percent(r.differing / r.compared) if r.compared else "-" for r in rows])
    for group, title, counts in (
        ("inputs", "inf, NaN", [row.not_finite for row in rows]),
        ("inputs", "at max", [row.saturated for row in rows]),
        ("rounded", "to 0", [row.rounded_to_zero for row in rows]),
        ("rounded", "to inf", [row.rounded_to_infinity for row in rows]),
    ):
        if any(counts):
            yield _Column(group, title, list(map(str, counts)))


def _attention_findings(rows: Sequence[LayerErrors]) -> Iterator[str]:
    """These hold on any target."""
    for result, counts in (
        ("infinity", [row.rounded_to_infinity for row in rows]),
        ("zero", [row.rounded_to_zero for row in rows]),
    ):
        if most := max(counts):
            place = _place(rows[counts.index(most)])
            yield f"Attention rounds {sum(counts):,} values to {result} before a product, the most in {place}."


def _findings(rows: Sequence[LayerErrors], index: int, emulation: Emulation) -> Iterator[str]:
    """Sentences on one target."""
    own = [(row, errors) for row in rows if (errors := row.targets[index])]
    if not own:
        yield "It has no instruction for any of these products."
        return
    computed, products = sum(errors.products for _, errors in own), sum(row.products for row in rows)
    if computed < products:
        yield f"Its columns cover only {computed:,} of the {products:,} products; it has no instruction for the others."
    row, worst = max(own, key=lambda pair: pair[1].sum_error)
    yield (
        f"Its sums are off by up to {_error(worst.sum_error)} ({_place(row)}), where the stored output is off by "
        f"{_error(worst.output_error)}."
    )
    for backward in sorted({row.backward for row, _ in own}):
        in_pass = [pair for pair in own if pair[0].backward == backward]
        row, worst = max(in_pass, key=lambda pair: pair[1].flushed_share)
        if worst.flushed:
            count = sum(errors.flushed for _, errors in in_pass)
            yield (
                f"The {pass_name(backward)} pass has {count:,} inputs flushed to zero, "
                f"up to {_percent(worst.flushed_share)} of an operand ({row.layer or 'no module'})."
            )
            if backward and any(product.backward and product.a_format == "f16" for product in emulation.replaced):
                yield _ROCBLAS
        else:
            yield f"The {pass_name(backward)} pass has no input flushed."
    if overflowed := [pair for pair in own if pair[1].overflowed]:
        count = sum(errors.overflowed for _, errors in overflowed)
        yield f"{count:,} outputs overflow, the first in {_place(overflowed[0][0])}."
    else:
        yield "No output overflows."
    grades = sorted({evidence.arithmetic for evidence in emulation.evidence.values()})
    yield f"Evidence: {' and '.join(grades)}."


def report_text(rows: Sequence[LayerErrors], labels: Sequence[str], emulations: Sequence[Emulation]) -> str:
    omitted = sorted({omission.operator for omission in emulations[0].not_replaced})
    closing = [f"Not replaced, and not measured: {', '.join(omitted)}."] if omitted else []
    if not rows:
        return "\n".join(["No product was replaced.", *closing])
    columns = list(_columns(rows, labels))
    cells = list(zip(*((column.group, column.title, *column.cells) for column in columns), strict=True))
    paragraphs = [
        f"{label}: {' '.join(_findings(rows, index, emulations[index]))}" for index, label in enumerate(labels)
    ]
    paragraphs += _attention_findings(rows)
    return "\n".join(
        [
            *table(cells, "".join(column.side for column in columns)),
            "",
            "Errors are RMS, relative to the f64 product of the same inputs.",
            *(textwrap.fill(text, _WIDTH, subsequent_indent="  ") for text in (*paragraphs, *closing, _SCHEDULE)),
        ]
    )
