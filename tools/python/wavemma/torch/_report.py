"""`report`: the errors of a model's layers on one target or two."""

from __future__ import annotations

import os
from pathlib import Path

from torch.utils._python_dispatch import _disable_current_modes

from wavemma import _core
from wavemma.torch._emulation import Emulation, emulate
from wavemma.torch._layer_errors import LayerErrors, add_product
from wavemma.torch._products import Call, Gemm, NotReplaced, format_of
from wavemma.torch._reference import in_fnuz
from wavemma.torch._report_svg import report_svg
from wavemma.torch._report_text import report_text
from wavemma.torch._schedule import reads


class Report:
    """A context that emulates a target and measures every product. It prints as a table, and draws itself in Jupyter.

    Attributes:
        emulations: The one that the model runs under, and the one that it is compared with, if any.
    """

    def __init__(self, emulations: tuple[Emulation, ...]) -> None:
        self.emulations = emulations
        self._rows: dict[tuple[str, bool], LayerErrors] = {}

    @property
    def layers(self) -> list[LayerErrors]:
        """A row for each pass of each layer, in the order of their first products."""
        return list(self._rows.values())

    def __enter__(self) -> Report:
        first = self.emulations[0].__enter__()
        first._observers.append(self._measure)
        return self

    def __exit__(self, *exception: object) -> None:
        self.emulations[0]._observers.remove(self._measure)
        self.emulations[0]._leave()
        for emulation in self.emulations if exception[0] is None else ():
            emulation._issue_notes()

    def _measure(self, call: Call, gemm: Gemm) -> None:
        place = call.product.layer, call.product.backward
        row = self._rows.setdefault(place, LayerErrors(*place, [None] * len(self.emulations)))
        with _disable_current_modes():  # An outer emulation must not take the f64 product.
            add_product(row, gemm, [call, *(_repeat(other, call, gemm) for other in self.emulations[1:])])

    def _labels(self) -> list[str]:
        names = [emulation.target for emulation in self.emulations]
        return names if len(set(names)) == len(names) else [f"{name} ({n})" for n, name in enumerate(names, 1)]

    def __str__(self) -> str:
        return report_text(self.layers, self._labels(), self.emulations)

    def plot(self, path: str | os.PathLike[str] | None = None) -> str:
        """A chart of the table as SVG, which is also saved to `path` if that is given."""
        if path is not None and Path(path).suffix.lower() != ".svg":
            raise _core.Error(f"the plot is SVG, so its file name must end in .svg, unlike {os.fspath(path)!r}")
        svg = report_svg(self.layers, self._labels())
        if path is not None:
            Path(path).write_text(svg, encoding="utf-8")
        return svg

    def _repr_svg_(self) -> str:
        return self.plot()


def _repeat(emulation: Emulation, call: Call, gemm: Gemm) -> Call | None:
    """The same product on the other target."""
    if not reads(emulation.target, format_of(gemm.a)):
        recoded = in_fnuz(gemm)
        gemm = recoded if recoded is not None and reads(emulation.target, format_of(recoded.a)) else gemm
    try:
        return emulation._compute(call.product.operator, call.product.layer, call.product.backward, gemm)
    except NotReplaced as refusal:
        emulation._note(f"some products are not compared: {refusal}")
        return None


def report(target: str | Emulation, against: str | Emulation | None = None) -> Report:
    """A context like `emulate(target)` that also measures, for each layer, what its products lose.

    Each product is computed again from the same inputs, in f64 and on the target `against`. So a row shows the layer's
    own error, without what earlier layers passed on. To set options or a schedule, give `emulate(...)` for a target.
    """
    given = (target,) if against is None else (target, against)
    if against is target and isinstance(target, Emulation):
        raise _core.Error("an emulation cannot be compared with itself; make a second one")
    return Report(tuple(one if isinstance(one, Emulation) else emulate(one) for one in given))
