"""`emulate`, and its record."""

from __future__ import annotations

import contextlib
import re
import warnings
from collections import Counter
from collections.abc import Callable
from typing import Any

from wavemma import _core
from wavemma._evidence import Evidence, Note
from wavemma._gemm import gemm_result
from wavemma._instruction import Instruction
from wavemma.torch._dispatch import replacing
from wavemma.torch._layers import Layers
from wavemma.torch._products import Call, Gemm, Omission, Product, Tensor
from wavemma.torch._schedule import Schedule, Scheduler
from wavemma.torch._table import pass_name, table


class Emulation:
    """A context in which torch's matrix products have a target's arithmetic. It prints as a summary of its record.

    It may be entered many times, and the record then adds up.

    Attributes:
        target: The target's canonical name.
        replaced: How often each product was computed by `wavemma.gemm`.
        instructions: The instruction that computed each of them.
        evidence: How well the bits of each are known.
        not_replaced: How often each operator that may multiply matrices was left to torch.
    """

    def __init__(self, scheduler: Scheduler, strict: bool, on_product: Callable[[Call], object] | None) -> None:
        self.target = scheduler.target
        self.replaced: Counter[Product] = Counter()
        self.instructions: dict[Product, Instruction] = {}
        self.evidence: dict[Product, Evidence] = {}
        self.not_replaced: Counter[Omission] = Counter()
        self._scheduler = scheduler
        self._strict = strict
        self._observers: list[Callable[[Call, Gemm], object]] = []
        if on_product is not None:
            self._observers.append(lambda call, _: on_product(call))
        self._layers = Layers()
        self._notes: dict[str, str] = {}
        self._notes_issued = 0
        self._entries: list[contextlib.AbstractContextManager[None]] = []

    def __enter__(self) -> Emulation:
        entry = replacing(self)
        entry.__enter__()
        self._entries.append(entry)
        return self

    def __exit__(self, *exception: object) -> None:
        self._leave()
        if exception[0] is None:
            self._issue_notes()

    def _leave(self) -> None:
        self._entries.pop().__exit__(None, None, None)

    def _issue_notes(self) -> None:
        """Those that are new, from the line of the `with`."""
        for note in self._scheduler.unused():
            self._notes.setdefault(note, note)
        notes = list(self._notes.values())[self._notes_issued :]
        self._notes_issued = len(self._notes)
        for note in notes:
            warnings.warn(note, Note, stacklevel=3)

    def _note(self, note: str) -> None:
        """Of notes that differ only in a count, the first is kept."""
        self._notes.setdefault(re.sub(r"\b\d+\b", "", note), note)

    def _multiply(self, operator: str, gemm: Gemm) -> Tensor:
        try:
            return self._compute(operator, *self._layers.current(), gemm).d
        except TypeError as error:  # torch's `@` would take it to mean that tensors cannot be multiplied.
            raise _core.Error(str(error)) from error

    def _compute(self, operator: str, layer: str, backward: bool, gemm: Gemm) -> Call:
        product = Product(operator, layer, backward, *gemm.size, *self._scheduler.formats(gemm))
        options = self._scheduler.keywords(product, gemm)
        try:
            result = gemm_result(gemm.a, gemm.b, gemm.c, **options)
        except _core.Error as error:
            raise type(error)(f"{error}\nin {product}") from None
        self.replaced[product] += 1
        self.instructions[product] = result.instruction
        self.evidence[product] = result.evidence
        for note in result.notes:
            self._note(note)
        d = result.d.to(gemm.a.device, copy=True)  # torch can resize only the memory that it has allocated.
        call = Call(product, result.instruction, gemm.a, gemm.b, gemm.c, options, d)
        for observe in self._observers:
            observe(call, gemm)
        return call

    def _omit(self, operator: str, reason: str) -> None:
        omission = Omission(operator, *self._layers.current(), reason)
        if self._strict:
            place = f" in {omission.layer}" if omission.layer else ""
            raise _core.Error(f"{operator}{place} cannot have the arithmetic of {self.target}: {reason}")
        self.not_replaced[omission] += 1
        self._note(f"{operator} kept torch's arithmetic: {reason}")

    def __str__(self) -> str:
        return "\n".join([*self._replaced_lines(), *self._omitted_lines()])

    def __repr__(self) -> str:
        return f"<Emulation of {self.target}: {self.replaced.total()} replaced, {self.not_replaced.total()} not>"

    def _replaced_lines(self) -> list[str]:
        calls: Counter[tuple[str, ...]] = Counter()
        for product, count in self.replaced.items():
            instruction, grade = str(self.instructions[product]), self.evidence[product].arithmetic
            calls[product.operator, pass_name(product.backward), instruction, grade] += count
        return _section(f"replaced on {self.target}", calls, "<<<<")

    def _omitted_lines(self) -> list[str]:
        calls: Counter[tuple[str, ...]] = Counter()
        for omission, count in self.not_replaced.items():
            calls[omission.operator, pass_name(omission.backward), omission.reason] += count
        return _section("not replaced", calls, "<<<")


def _section(title: str, calls: Counter[tuple[str, ...]], alignments: str) -> list[str]:
    if not calls:
        return [f"{title}: nothing"]
    return [f"{title}:", *table([(f"  {count}", *cells) for cells, count in calls.items()], ">" + alignments)]


def emulate(
    target: str,
    *,
    schedule: Schedule | None = None,
    strict: bool = False,
    on_product: Callable[[Call], object] | None = None,
    **options: Any,
) -> Emulation:
    """A context in which `wavemma.gemm` computes torch's matrix products, on the tensors' device.

    Each product gets the target's usual instruction for its types, and one legal schedule: by default a single chain
    over K. A vendor's library may choose another, and then gives other last bits. Call `backward` inside the context.

    Args:
        target: A chip, architecture or product: "gfx942", "rdna4", "mi355x".
        schedule: Options for single products, which override `options`: a dict from (M, N, K) to a dict of them, or a
            function from a Product to such a dict or None.
        strict: Raise Error at an operator that cannot be replaced. Otherwise it runs as usual, is recorded, and gives
            a Note when the context ends.
        on_product: Receives a Call after each replaced product.
        **options: Keywords of `gemm` for every product, such as `k_order`, `split_k` or `arithmetic`. The operators
            set alpha, beta, the scales and `out_format`. `threads` is torch's number by default.
    """
    if on_product is not None and not callable(on_product):
        raise TypeError(f"on_product takes a function of a Call, not {on_product!r}")
    return Emulation(Scheduler(target, schedule, options), strict, on_product)
