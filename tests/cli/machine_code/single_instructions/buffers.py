"""Buffer descriptors: range checks, strides and swizzles."""

from collections.abc import Callable, Iterator
from itertools import product

from gpu_targets import Target
from number_formats import field, join
from single_instructions.cases import NOISE, Case, Kind, Wave, noise, one_of
from single_instructions.wave_memory import RAW_FORMAT, Memory, anywhere, descriptor, in_memory, own

# The address of a word, from the lane, its index and its offset. None if it is out of range.
Place = Callable[[int, int, int], int | None]


def load(setup: str, flags: str, place: Place, indices: Kind, offsets: Kind, words: int = 1) -> Case:
    """`$a` is the index and `$b` the offset. Each word is checked by itself, and is zero if out of range."""

    def access(memory: Memory, wave: Wave, lane: int) -> int:
        places = [place(lane, wave.a[lane], wave.b[lane] + 4 * i) for i in range(words)]
        return join([0 if address is None else memory.load(address, 4) for address in places], 32)

    address = "v[6:7]" if "idxen offen" in flags else "$a" if "idxen" in flags else "$b"
    name = "buffer_load_dword" + f"x{words}" * (words > 1)
    text = f"{setup}; v_mov_b32 v6, $a; v_mov_b32 v7, $b; {name} $r, {address}, s[44:47], s48 {flags}"
    return in_memory(text, access, indices, offsets, words=words)


def raw_cases(target: Target) -> Iterator[Case]:
    for scalar, words in product((0, 32), (1, 4)):
        # The scalar offset counts toward the size, except on gfx908.
        def place(_lane: int, _index: int, offset: int, scalar: int = scalar) -> int | None:
            return offset + 8 + scalar if offset + 8 + scalar * (target.name != "gfx908") < 200 else None

        setup = f"{descriptor(target, 200)}; s_mov_b32 s48, {scalar}"
        yield load(setup, "offen offset:8", place, NOISE, one_of([*range(140, 220, 4), 0, 0x7FFFFF00]), words)

    def store(memory: Memory, wave: Wave, lane: int) -> None:
        for i in range(4):
            if wave.a[lane] + 4 * i < 200:
                memory.store(wave.a[lane] + 4 * i, 4, field(wave.b[lane], i, 32))

    def add(memory: Memory, wave: Wave, lane: int) -> None:
        if wave.a[lane] < 200:
            memory.store(wave.a[lane], 4, memory.load(wave.a[lane], 4) + wave.b[lane])

    setup = f"{descriptor(target, 200)}; s_mov_b32 s48, 0"
    yield in_memory(f"{setup}; buffer_store_dwordx4 $b, $a, s[44:47], s48 offen", store, own(16), noise(4))
    yield in_memory(f"{setup}; buffer_atomic_add $b, $a, s[44:47], s48 offen", add, own(4), NOISE)
    yield in_memory(
        f"{setup}; buffer_load_ubyte $r, $a, s[44:47], s48 offen",
        lambda memory, wave, lane: memory.load(wave.a[lane], 1) if wave.a[lane] < 200 else 0,
        one_of(range(196, 204)),
    )


def structured_cases(target: Target) -> Iterator[Case]:
    """Ten records of 24 bytes."""
    indices, offsets, no_offset = one_of(range(14)), anywhere(4, 40), "s_mov_b32 s48, 0"

    def checked(in_range: Callable[[int, int], bool]) -> Place:
        return lambda _, index, offset: 24 * index + offset if in_range(index, offset) else None

    if target.name == "gfx1250":
        setup = f"{descriptor(target, 240, 24)}; {no_offset}"
        yield load(setup, "idxen offen", checked(lambda i, x: 24 * i + x < 240), indices, offsets)
    elif target.generation == 9:
        setup = f"{descriptor(target, 10, 24)}; {no_offset}"
        yield load(setup, "idxen offen", checked(lambda i, _: i < 10), indices, anywhere(4, 20), words=2)
    else:
        for select, in_range in enumerate([lambda i, x: i < 10 and x < 24, lambda i, _: i < 10, lambda *_: True]):
            last_word = RAW_FORMAT[target.generation] & ~(3 << 28) | select << 28
            setup = f"{descriptor(target, 10, 24, last_word)}; {no_offset}"
            yield load(setup, "idxen offen", checked(in_range), indices, offsets)


def swizzled_cases(target: Target) -> Iterator[Case]:
    """Records of two words, of which each is stored beside that of the next 8 or 16 records."""
    for code, group in enumerate((8, 16)):

        def place(index: int, offset: int, group: int = group) -> int:
            # RDNA4's section 9.4.2 swizzles the scalar offset too.
            offset, base = (offset + 16, 0) if target.generation >= 12 else (offset, 16)
            return base + (index // group * 8 + offset // 4 * 4) * group + index % group * 4

        last_word = RAW_FORMAT[target.generation] | code << 21
        setup = f"{descriptor(target, 1024, 8, last_word, swizzle=True)}; s_mov_b32 s48, 16"
        yield load(setup, "idxen offen", lambda _, i, x, f=place: f(i, x), one_of(range(32)), anywhere(4, 8))
        # ADD_TID_ENABLE makes the lane the index. On CDNA the data format then holds the stride's high bits.
        last_word = (last_word if target.generation > 9 else code << 21) | 1 << 23
        setup = f"{descriptor(target, 1024, 8, last_word, swizzle=True)}; s_mov_b32 s48, 16"
        yield load(setup, "offen", lambda lane, _, x, f=place: f(lane, x), NOISE, anywhere(4, 8))


def cases(target: Target) -> list[Case]:
    swizzled = [] if target.name == "gfx1250" else swizzled_cases(target)
    return [*raw_cases(target), *structured_cases(target), *swizzled]
