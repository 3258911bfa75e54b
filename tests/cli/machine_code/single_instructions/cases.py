"""What a case is: a few lines of assembly, the kinds of its operands, and what it should leave in its destination.

The text names vector registers as `$d` (the destination, which has a random value before), `$a`, `$b` and `$c`. Each is
as many registers as its kind has words, and `$d0`, `$d1` and so on are single ones. `assembly.py` has the other names.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from number_formats import Float, draw_integer, field, join, with_field


@dataclass(frozen=True)
class Kind:
    """How to draw an operand for a lane."""

    draw: Callable[[Random, int], int]
    words: int = 1


def integers(bits: int, count: int = 1) -> Kind:
    return Kind(lambda rng, _: join([draw_integer(rng, bits) for _ in range(count)], bits), bits * count // 32)


def reals(of: Float, count: int = 1) -> Kind:
    """16-bit values fill both halves of a word."""
    count = max(count, 32 // of.bits)
    return Kind(lambda rng, _: join([of.draw(rng) for _ in range(count)], of.bits), of.bits * count // 32)


def noise(words: int = 1) -> Kind:
    return Kind(lambda rng, _: rng.getrandbits(32 * words), words)


def one_of(values: Sequence[int], words: int = 1) -> Kind:
    return Kind(lambda rng, _: rng.choice(values), words)


NOISE = noise()
WORD = integers(32)
LONG = integers(64)
HALVES = integers(16, 2)
BYTES = integers(8, 4)


@dataclass(frozen=True)
class Wave:
    """Each lane's operands before the instruction, and EXEC."""

    d: list[int]
    a: list[int]
    b: list[int]
    c: list[int]
    active: list[bool]

    @property
    def size(self) -> int:
        return len(self.active)

    def written(self, result: Callable[[int], int | None]) -> list[int | None]:
        """The destination, after each active lane has written its result."""
        return [result(lane) if on else self.d[lane] for lane, on in enumerate(self.active)]


Expectation = Callable[[Wave], list[int | None]]


@dataclass(frozen=True)
class Case:
    # Lines are separated by ';', and other targets' spellings by ' OR '. The first that assembles is run.
    text: str
    # Each lane's destination afterwards, or None where the guides leave it open.
    expect: Expectation
    sources: Sequence[Kind] = ()
    d: Kind = NOISE
    # The format of the destination's items, if they are floating point. NaNs are then compared by class.
    items: Float | None = None
    # Without it, a random quarter of the lanes is inactive.
    whole_wave: bool = False
    # These run with all lanes active.
    before: str = ""
    after: str = ""
    # What a failure shows, if not the text.
    title: str = ""


def each_lane(
    text: str, result: Callable[..., int | None], *sources: Kind, reads_d: bool = False, **options: object
) -> Case:
    """A case in which lanes do not meet. `result` gets a lane's sources, and then its old D if `reads_d`."""

    def expect(wave: Wave) -> list[int | None]:
        columns = [wave.a, wave.b, wave.c][: len(sources)] + [wave.d] * reads_d
        return wave.written(lambda lane: result(*[column[lane] for column in columns]))

    return Case(text, expect, sources, **options)


def operands(count: int) -> str:
    return ", ".join(["$d", "$a", "$b", "$c"][: count + 1])


def plain(names: str, result: Callable[..., int | None], *sources: Kind, suffix: str = "", **options: object) -> Case:
    """An instruction with its operands in the usual order. `names` are its mnemonics on different targets."""
    text = " OR ".join(f"{name} {operands(len(sources))} {suffix}".strip() for name in names.split())
    return each_lane(text, result, *sources, **options)


def bit_list(bits: int, count: int) -> str:
    """As in op_sel:[1,0,1], the lowest bit first."""
    return "[" + ",".join(str(bits >> i & 1) for i in range(count)) + "]"


def on_halves(
    names: str, result: Callable[..., int | None], halves: int, *sources: Kind, suffix: str = "", **options: object
) -> Case:
    """A 16-bit instruction, which keeps the other half of D. `halves` has a bit for each source and then for D."""
    count = len(sources)
    places = [("$d", count), *zip(["$a", "$b", "$c"], range(count), strict=False)]
    named = ", ".join(f"{register}.{'lh'[halves >> i & 1]}" for register, i in places)
    forms = [named, f"{operands(count)} op_sel:{bit_list(halves, count + 1)}"]
    text = " OR ".join(f"{name} {form} {suffix}".strip() for name in names.split() for form in forms)

    def whole(*codes: int) -> int | None:
        half = result(*[field(code, halves >> i & 1, 16) for i, code in enumerate(codes[:-1])])
        return None if half is None else with_field(codes[-1], halves >> count, 16, half)

    return each_lane(text, whole, *sources, reads_d=True, **options)


def packed(
    names: str, result: Callable[..., int | None], *sources: Kind, suffix: str = "", items: Float | None = None
) -> Case:
    """A packed instruction, with random op_sel and op_sel_hi, and if it has `items` also neg_lo and neg_hi."""
    rng, count, bits = Random(names + suffix), len(sources), 16 * sources[0].words
    selects = [rng.getrandbits(count) for _ in range(2)]
    negations = [rng.getrandbits(count) if items else 0 for _ in range(2)]
    flags = zip(["op_sel", "op_sel_hi", "neg_lo", "neg_hi"], selects + negations * bool(items), strict=False)
    modifiers = " ".join(f"{name}:{bit_list(flag, count)}" for name, flag in flags)

    def whole(*codes: int) -> int | None:
        halves = [
            result(*[field(x, select >> i & 1, bits) ^ (negate >> i & 1) << (bits - 1) for i, x in enumerate(codes)])
            for select, negate in zip(selects, negations, strict=True)
        ]
        return None if None in halves else join(halves, bits)

    return plain(names, whole, *sources, suffix=f"{modifiers} {suffix}", d=noise(bits // 16), items=items)


def in_mode(case: Case, offset: int, size: int, value: int) -> Case:
    """The case with a field of MODE set."""
    place = f"hwreg(1, {offset}, {size})"
    start = f"s_getreg_b32 s51, {place}; s_setreg_imm32_b32 {place}, {value}; $settle"
    text = " OR ".join(f"{start}; {text}; s_setreg_b32 {place}, s51" for text in case.text.split(" OR "))
    return replace(case, text=text)


def saturating(case: Case) -> Case:
    """The case with MODE.FP16_OVFL set."""
    return in_mode(case, offset=23, size=1, value=1)
