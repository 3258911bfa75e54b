"""Which waits a straight path through a kernel needs, worked out from its disassembly alone.

It takes all lanes to be active, and each barrier to hand LDS over to other waves. Both hold in a tiled GEMM.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

S_NOP = 0xBF800000


@dataclass(frozen=True)
class Instruction:
    text: str
    word: int
    """The first of its encoding."""

    @property
    def mnemonic(self) -> str:
        return self.text.split()[0]

    def counter_fields(self) -> dict[str, tuple[int, int]]:
        """For a wait, the shift and the mask of each count in it. gfx9's vmcnt is taken to be below 15 or absent."""
        if self.mnemonic == "s_waitcnt":
            fields = {"vmcnt": (0, 15), "lgkmcnt": (8, 15)}
            return {name: field for name, field in fields.items() if name in self.text}
        if self.mnemonic == "s_wait_loadcnt_dscnt":
            return {"loadcnt": (8, 63), "dscnt": (0, 63)}
        counter = self.mnemonic.removeprefix("s_wait_")
        return {counter: (0, 63)} if counter in ("loadcnt", "dscnt", "kmcnt") else {}

    def weakenings(self) -> Iterator["Instruction"]:
        """A wait with one count raised by one, and then no wait at all."""
        for shift, _ in self.counter_fields().values():
            yield Instruction(self.text, self.word + (1 << shift))
        if self.counter_fields():
            yield Instruction("s_nop 0", S_NOP)


@dataclass(frozen=True)
class Access:
    fills: frozenset[str]
    is_scalar: bool
    touches_lds: bool


def registers_in(text: str) -> frozenset[str]:
    found = re.findall(r"\b([vsa])(?:(\d+)\b|\[(\d+):(\d+)\])", text)
    return frozenset(
        f"{file}{n}" for file, one, low, high in found for n in range(int(one or low), int(one or high) + 1)
    )


def counter_of(mnemonic: str, is_gfx9: bool) -> str | None:
    if mnemonic.startswith("s_load"):
        return "lgkmcnt" if is_gfx9 else "kmcnt"
    if mnemonic.startswith("ds_"):
        return "lgkmcnt" if is_gfx9 else "dscnt"
    if mnemonic.startswith("global_"):
        return "vmcnt" if is_gfx9 else "loadcnt" if "load" in mnemonic else "storecnt"
    return None


def lacks_a_wait(path: Iterable[Instruction], is_gfx9: bool) -> bool:
    in_flight: dict[str, list[Access]] = {}
    for instruction in path:
        mnemonic = instruction.mnemonic
        for name, (shift, mask) in instruction.counter_fields().items():
            allowed, queue = instruction.word >> shift & mask, in_flight.get(name, [])
            # Scalar loads return in any order.
            ordered = [access for access in queue if not access.is_scalar]
            in_flight[name] = [access for access in queue if access.is_scalar] + ordered[-allowed:] if allowed else []
        counter = counter_of(mnemonic, is_gfx9)
        is_direct, is_scalar = "_lds_" in mnemonic, mnemonic.startswith("s_load")
        first, _, rest = instruction.text.partition(",")
        is_load = counter is not None and re.search("load|read", mnemonic) and not is_direct
        fills = registers_in(first) if is_load else frozenset()
        uses = registers_in(rest if is_load else instruction.text)
        for name, queue in in_flight.items():
            for access in queue:
                follows_in_order = name == counter and not (is_scalar or access.is_scalar)
                if access.fills & (uses if follows_in_order else uses | fills):
                    return True
                if access.touches_lds and mnemonic in ("s_barrier", "s_barrier_signal"):
                    return True
        if counter:
            in_flight.setdefault(counter, []).append(Access(fills, is_scalar, is_direct or mnemonic.startswith("ds_")))
    return False
