"""Atomics in LDS and in global memory, by global, flat and buffer instructions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from random import Random

from gpu_targets import Target
from number_formats import BF16, F16, F32, F64, Float, fma, join, ones, signed, split
from single_instructions.assembly import FIRST_REGISTER, registers
from single_instructions.cases import NOISE, Case, Kind, Wave, integers, noise, one_of
from single_instructions.wave_memory import FLAT_ADDRESS, FLAT_LDS_ADDRESS, Memory, anywhere, descriptor, in_memory, own


@dataclass(frozen=True)
class Atomic:
    # The mnemonics' stems. Several are spellings for different targets.
    lds: str
    memory: str
    # The new content, from the old one and the data.
    update: Callable[[int, int], int]
    kind: Kind


def integer_atomics(n: int) -> list[Atomic]:
    any_, few, x2 = integers(n), one_of([0, 1, 2, 3, ones(n)], n // 32), "_x2" * (n == 64)
    by_sign = partial(signed, bits=n)
    return [
        Atomic(f"add_u{n}", f"add{x2}", lambda old, x: old + x, any_),
        Atomic(f"sub_u{n}", f"sub{x2}", lambda old, x: old - x, any_),
        Atomic(f"rsub_u{n}", "", lambda old, x: x - old, any_),
        Atomic(f"inc_u{n}", f"inc{x2}", lambda old, x: 0 if old >= x else old + 1, few),
        Atomic(f"dec_u{n}", f"dec{x2}", lambda old, x: x if old == 0 or old > x else old - 1, few),
        Atomic(f"min_i{n}", f"smin{x2}", partial(min, key=by_sign), any_),
        Atomic(f"max_i{n}", f"smax{x2}", partial(max, key=by_sign), any_),
        Atomic(f"min_u{n}", f"umin{x2}", min, any_),
        Atomic(f"max_u{n}", f"umax{x2}", max, any_),
        Atomic(f"and_b{n}", f"and{x2}", lambda old, x: old & x, any_),
        Atomic(f"or_b{n}", f"or{x2}", lambda old, x: old | x, any_),
        Atomic(f"xor_b{n}", f"xor{x2}", lambda old, x: old ^ x, any_),
        Atomic(f"wrxchg_b{n}", f"swap{x2}", lambda _, x: x, any_),
    ]


def float_atomics() -> Iterator[Atomic]:
    """On normal numbers, since targets differ on the others."""
    for name, of in {"f32": F32, "f64": F64, "f16": F16, "bf16": BF16}.items():
        count = max(32 // of.bits, 1)

        def draw(rng: Random, _: int, of: Float = of, count: int = count) -> int:
            return join([of.code(rng.uniform(1, 99) * rng.choice([1, -1])) for _ in range(count)], of.bits)

        def add(old: int, x: int, of: Float = of, count: int = count) -> int:
            pairs = zip(split(old, of.bits, count), split(x, of.bits, count), strict=True)
            return join([of.code(fma(of.value(a), 1.0, of.value(b))) for a, b in pairs], of.bits)

        kind, stem = Kind(draw, count * of.bits // 32), f"{'pk_' * (count == 2)}add_{name}"
        yield Atomic(stem, stem, add, kind)
        for pick in (min, max) * (count == 1):
            stem = f"{pick.__name__}_{name}"
            yield Atomic(stem, f"{stem} {pick.__name__}_num_{name}", partial(pick, key=of.value), kind)


def atomic_access(update: Callable, size: int, returns: bool, memory: Memory, wave: Wave, lane: int) -> int | None:
    old = memory.load(wave.a[lane], size)
    memory.store(wave.a[lane], size, update(old, wave.b[lane]))
    return old if returns else None


def returning(stem: str) -> str:
    operation, _, type_name = stem.rpartition("_")
    return f"{operation}_rtn_{type_name}"


def global_texts(target: Target, stems: str, returns: bool, words: int) -> list[str]:
    flags = ["glc", "sc0", "th:TH_ATOMIC_RETURN"] if returns else [""]
    result = "$r, " * returns
    first = FIRST_REGISTER["b"]
    # A buffer atomic returns the old content in its data register.
    copy = "".join(f"; $wait; v_mov_b32 $d{4 + i}, v{first + i}" for i in range(words * returns))
    start = f"{descriptor(target, 1024)}; s_mov_b32 s48, 0"
    forms = [
        f"global_atomic_STEM {result}$a, $b, s[36:37] FLAG",
        f"{FLAT_ADDRESS}; flat_atomic_STEM {result}v[6:7], $b FLAG",
        f"{start}; buffer_atomic_STEM $b, $a, s[44:47], s48 offen FLAG{copy}",
    ]
    return [
        " OR ".join(f.replace("STEM", s).replace("FLAG", flag) for s in stems.split() for flag in flags) for f in forms
    ]


def atomic_cases(target: Target) -> Iterator[Case]:
    word = one_of([0, 1, 2, 3, ones(32)])
    atomics = [*integer_atomics(32), *integer_atomics(64), *float_atomics()]
    atomics.append(Atomic("cond_sub_u32", "cond_sub_u32", lambda old, x: old - x if old >= x else old, word))
    atomics.append(Atomic("sub_clamp_u32", "sub_clamp_u32 csub_u32", lambda old, x: max(old - x, 0), word))
    for atomic, returns in product(atomics, (True, False)):
        words, size = atomic.kind.words, 4 * atomic.kind.words
        texts = global_texts(target, atomic.memory, returns, words) if atomic.memory else []
        # Without a result, one way to global memory is enough.
        texts = texts[: 3 if returns else 1]
        if returns or not atomic.lds.startswith("wrxchg"):
            texts.append(f"ds_{returning(atomic.lds)} $r, $a, $b" if returns else f"ds_{atomic.lds} $a, $b")
        access = partial(atomic_access, atomic.update, size, returns)
        for text in texts:
            yield in_memory(text, access, own(size), atomic.kind, words=words, old=atomic.kind)
    # All lanes meet in a few words, where the order of a sum does not matter.
    flat = f"{FLAT_LDS_ADDRESS}; flat_atomic_add v[6:7], $b"
    for text in ("ds_add_u32 $a, $b", "global_atomic_add $a, $b, s[36:37]", flat):
        yield in_memory(text, partial(atomic_access, int.__add__, 4, False), anywhere(4, 16), NOISE)


def two_operand_atomic_cases(target: Target) -> Iterator[Case]:
    for n in (32, 64):
        words, few = n // 32, one_of([1, 2, 1 << (n - 1) | 1], n // 32)
        both = Kind(lambda rng, lane, few=few, n=n: rng.getrandbits(n) | few.draw(rng, lane) << n, 2 * words)
        low, high = (registers("v", FIRST_REGISTER["b"] + i * words, words) for i in (0, 1))

        def swap(old: int, data: int, n: int = n) -> int:
            return data if old == data >> n else old

        texts = global_texts(target, "cmpswap" + "_x2" * (n == 64), True, words)
        # The two instructions take their operands in opposite orders.
        texts.append(f"ds_cmpstore_rtn_b{n} $r, $a, {low}, {high} OR ds_cmpst_rtn_b{n} $r, $a, {high}, {low}")
        for text in texts:
            yield in_memory(text, partial(atomic_access, swap, n // 8, True), own(n // 8), both, words=words, old=few)
        masked = partial(atomic_access, lambda old, data, n=n: old & ~data | data >> n, n // 8, True)
        yield in_memory(f"ds_mskor_rtn_b{n} $r, $a, {low}, {high}", masked, own(n // 8), noise(2 * words), words=words)


def cases(target: Target) -> list[Case]:
    return [*atomic_cases(target), *two_operand_atomic_cases(target)]
