"""Compares gfx908, gfx90a and gfx942 with MMA-Sim, an independent model, and times both. See docs/evidence.md.

    pip install . mmasim
    python tools/compare_mmasim.py

The exit status is 1 if a difference has no known explanation.
"""

import argparse
import importlib.metadata
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
import torch
from mmasim.amd import MFMA
from mmasim.amd.isa_mfma import arch_mfma_suffix
from numpy.typing import NDArray

import wavemma

Array: TypeAlias = NDArray[Any]
Operands: TypeAlias = tuple[Array, Array, Array]

ARCHITECTURES = {"gfx908": "CDNA1", "gfx90a": "CDNA2", "gfx942": "CDNA3"}
FP8_STEP = 16
SAME, UNEXPLAINED = "same bits", "UNEXPLAINED"


def bits(array: Array) -> Array:
    return array.view(f"u{array.itemsize}")


def as_tensor(array: Array) -> Any:
    return torch.from_numpy(array.view(f"i{array.itemsize}")).view(getattr(torch, array.dtype.name))


def is_usual(instruction: wavemma.Instruction) -> bool:
    formats = instruction.formats
    return instruction == wavemma.usual_instruction(formats["a"], formats["b"], target=instruction.target)


def data_sets(instruction: wavemma.Instruction, side: int, seed: int) -> Iterator[tuple[str, Operands]]:
    """Operands for side x side outputs: of one execution each, and for the usual instructions also of a long chain."""
    if is_usual(instruction):
        chain = wavemma.golden(instruction, size=(side, side, 256), seed=seed)
        yield "random data and K = 256", (chain.a, chain.b, chain.c)
    patterns: tuple[Literal["random", "edges"], ...] = ("random", "edges")
    for pattern in patterns:
        made = wavemma.golden(instruction, size=(side, side, instruction.k), pattern=pattern, seed=seed)
        yield f"{pattern} data", (made.a, made.b, made.c)
    random = np.random.default_rng(seed)
    a, b, c = (
        np.frombuffer(bytearray(random.bytes(x.nbytes)), x.dtype).reshape(x.shape) for x in (made.a, made.b, made.c)
    )
    yield "any bits", (a, b, c)


def carries_a_special(model: Any, operands: Operands) -> Array:
    """Where, by MMA-Sim's own account, one of its fp8 steps starts from an infinity or a NaN."""
    a, b, running = map(as_tensor, operands)
    special = torch.zeros(running.shape, dtype=torch.bool)
    for k in range(0, a.shape[1], FP8_STEP):
        special |= ~running.isfinite()
        running = model(a[:, k : k + FP8_STEP], b[k : k + FP8_STEP], running)
    return np.asarray(special)


def explanations(model: Any, operands: Operands, ours: Array, theirs: Array) -> Iterator[tuple[str, Array]]:
    """Each known disagreement, and the outputs that it accounts for."""
    yield "both are NaN, with other bits", np.isnan(ours) & np.isnan(theirs)
    if operands[0].itemsize == 1:
        kept = ~np.isfinite(ours) & carries_a_special(model, operands)
        yield "MMA-Sim discards an infinite or NaN accumulator beside a large fp8 product", kept


def timed(compute: Callable[[], Array]) -> tuple[Array, float]:
    """The result, and the CPU time that it took."""
    start = time.process_time()
    result = compute()
    return result, time.process_time() - start


@dataclass
class Tally:
    outcomes: Counter[str] = field(default_factory=Counter)
    our_seconds: float = 0
    their_seconds: float = 0

    def add(self, other: "Tally") -> None:
        self.outcomes += other.outcomes
        self.our_seconds += other.our_seconds
        self.their_seconds += other.their_seconds

    def show(self, title: str) -> None:
        print(
            f"{title}: {self.outcomes.total():,} elements; wavemma {self.our_seconds:.3f} s, "
            f"MMA-Sim {self.their_seconds:.2f} s, ratio {self.their_seconds / self.our_seconds:.1f}"
        )
        for outcome, count in self.outcomes.most_common():
            print(f"  {count:>12,}  {outcome}")


def compare(instruction: wavemma.Instruction, model: Any, operands: Operands) -> Tally:
    a, b, c = operands
    tensors = [as_tensor(operand.copy()) for operand in operands]
    ours, our_seconds = timed(lambda: wavemma.gemm_result(a, b, c, instruction=instruction, threads=1).d)
    theirs, their_seconds = timed(lambda: model(*tensors).numpy())

    left = bits(ours) != bits(theirs)
    outcomes = Counter({SAME: int((~left).sum())})
    for reason, applies in explanations(model, operands, ours, theirs):
        outcomes[reason] = int((left & applies).sum())
        left &= ~applies
    outcomes[UNEXPLAINED] = int(left.sum())
    for row, col in np.argwhere(left)[:1]:
        print(f"{instruction!r}: wavemma {bits(ours)[row, col]:#x}, MMA-Sim {bits(theirs)[row, col]:#x}")
        print(f"  a = {a[row]}\n  b = {b[:, col]}\n  c = {c[row, col]!r}")
    return Tally(outcomes, our_seconds, their_seconds)


def main() -> int:
    parser = argparse.ArgumentParser(description="Compare wavemma with MMA-Sim on every instruction that both have.")
    parser.add_argument("--side", type=int, default=256, help="each data set has SIDE x SIDE outputs (default: 256)")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    print(f"wavemma {wavemma.__version__}, mmasim {importlib.metadata.version('mmasim')}, torch {torch.__version__}")

    groups: dict[str, Tally] = {}
    for target, architecture in ARCHITECTURES.items():
        for number, suffix in enumerate(arch_mfma_suffix[architecture]):
            instruction = wavemma.find_instruction(f"v_mfma_{suffix}", target=target)
            for data, operands in data_sets(instruction, arguments.side, arguments.seed + number):
                tally = compare(instruction, MFMA(architecture, suffix), operands)
                for group in (f"on {target}", f"with {data}", "in all"):
                    groups.setdefault(group, Tally()).add(tally)
    total = groups.pop("in all")
    for group, tally in [*sorted(groups.items()), ("in all", total)]:
        tally.show(group)
    return 1 if total.outcomes[UNEXPLAINED] else 0


if __name__ == "__main__":
    sys.exit(main())
