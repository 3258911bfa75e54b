"""Loads and stores of every width, into halves of registers, in pairs, and transposed."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

from gpu_targets import Target
from number_formats import field, join, signed, with_field
from single_instructions.cases import NOISE, Case, Kind, Wave, noise
from single_instructions.wave_memory import FLAT_ADDRESS, FLAT_LDS_ADDRESS, Memory, anywhere, descriptor, in_memory, own


def loaded(size: int, is_signed: bool, half: int | None, offset: int, memory: Memory, wave: Wave, lane: int) -> int:
    value = memory.load(wave.a[lane] + offset, size)
    value = signed(value, 8 * size) if is_signed else value
    return value if half is None else with_field(wave.d[lane] >> 128, half, 16, value)


def stored(size: int, shift: int, offset: int, memory: Memory, wave: Wave, lane: int) -> None:
    memory.store(wave.a[lane] + offset, size, wave.b[lane] >> shift)


def load_cases(target: Target) -> Iterator[Case]:
    forms = [("ubyte", "u8", 1), ("sbyte", "i8", 1), ("ushort", "u16", 2), ("sshort", "i16", 2), ("dword", "b32", 4)]
    forms += [("dwordx2", "b64", 8), ("dwordx3", "b96", 12), ("dwordx4", "b128", 16)]
    uses = [(*form, None) for form in forms]
    for half, (name, lds, size) in product((0, 1), [*forms[:2], ("short", "u16", 2)]):
        uses.append((name + "_d16" + "_hi" * half, lds + "_d16" + "_hi" * half, size, half))
    for name, lds, size, half in uses:
        texts = [
            f"ds_read_{lds} $r, $a offset:48",
            f"global_load_{name} $r, $a, s[36:37] offset:48",
            f"{FLAT_ADDRESS}; flat_load_{name} $r, v[6:7] offset:48",
            f"{FLAT_LDS_ADDRESS}; flat_load_{name} $r, v[6:7] offset:48",
            f"{descriptor(target, 512)}; s_mov_b32 s48, 16; buffer_load_{name} $r, $a, s[44:47], s48 offen offset:32",
        ]
        access, words = partial(loaded, size, lds[0] == "i", half, 48), max(size // 4, 1)
        # With ECC a load into one half clears the other, and whether ECC is on is not the kernel's choice.
        tidy = (
            f"; $wait; v_and_b32 $r, {0xFFFF << 16 * half:#x}, $r" if half is not None and may_have_ecc(target) else ""
        )
        if tidy:
            access = partial(lambda f, mask, *x: f(*x) & mask, access, 0xFFFF << 16 * half)
        for text in texts:
            yield in_memory(text + tidy, access, anywhere(size if size != 12 else 16), words=words)
    yield in_memory(
        f"$add $a, 64, $a; {FLAT_ADDRESS}; global_load_dword $r, v[6:7], off offset:-63",
        partial(loaded, 4, False, None, 1),
        anywhere(1),
    )


def may_have_ecc(target: Target) -> bool:
    return target.generation == 9 or target.name == "gfx1250"


def store_cases(target: Target) -> Iterator[Case]:
    forms = [("byte", "b8", 1), ("short", "b16", 2), ("byte_d16_hi", "b8_d16_hi", 1), ("short_d16_hi", "b16_d16_hi", 2)]
    forms += [("dword", "b32", 4), ("dwordx2", "b64", 8), ("dwordx3", "b96", 12), ("dwordx4", "b128", 16)]
    describe = f"{descriptor(target, 1024)}; s_mov_b32 s48, 0"
    for name, lds, size in forms:
        offset = size if size < 12 else 0
        texts = [
            f"ds_write_{lds} $a, $b offset:{offset}",
            f"global_store_{name} $a, $b, s[36:37] offset:{offset}",
            f"{FLAT_ADDRESS}; flat_store_{name} v[6:7], $b offset:{offset}",
            f"{FLAT_LDS_ADDRESS}; flat_store_{name} v[6:7], $b offset:{offset}",
            f"{describe}; buffer_store_{name} $b, $a, s[44:47], s48 offen offset:{offset}",
        ]
        access = partial(stored, size, 16 * name.endswith("hi"), offset)
        for text in texts:
            yield in_memory(text, access, own(size if size < 12 else 16, offset), noise(max(size // 4, 1)))


def paired_cases(target: Target) -> Iterator[Case]:
    """Two offsets, in units of the item, or of 64 items."""

    def read(memory: Memory, wave: Wave, lane: int, size: int, offsets: tuple[int, int]) -> int:
        return join([memory.load(wave.a[lane] + offset, size) for offset in offsets], 8 * size)

    def exchange(
        memory: Memory, wave: Wave, lane: int, size: int, offsets: tuple[int, int], returns: bool
    ) -> int | None:
        old = read(memory, wave, lane, size, offsets)
        for offset, value in zip(offsets, (wave.b[lane], wave.c[lane]), strict=True):
            memory.store(wave.a[lane] + offset, size, value)
        return old if returns else None

    forms = [("2", 4, (3, 1), 16), ("2", 8, (1, 0), 16), ("2st64", 4, (1, 0), 4), ("2st64", 8, (0, 1), 8)]
    for form, size, units, step in forms:
        offsets = tuple(unit * size * (64 if "st" in form else 1) for unit in units)
        tail, data = f"offset0:{units[0]} offset1:{units[1]}", noise(size // 4)
        address, shape = Kind(lambda _, lane, step=step: step * lane), {"size": size, "offsets": offsets}
        if max(offsets) >= 16 * target.wave:
            continue
        for text, access in [
            (f"ds_read{form}_b{8 * size} $r, $a", partial(read, **shape)),
            (f"ds_write{form}_b{8 * size} $a, $b, $c", partial(exchange, **shape, returns=False)),
            (f"ds_wrxchg{form}_rtn_b{8 * size} $r, $a, $b, $c", partial(exchange, **shape, returns=True)),
        ]:
            yield in_memory(f"{text} {tail}", access, address, data, data, words=size // 2)
    start = "s_mov_b32 m0, 32; $settle"
    yield in_memory(f"{start}; ds_read_addtid_b32 $r offset:8", lambda m, _, i: m.load(40 + 4 * i, 4))
    yield in_memory(f"{start}; ds_write_addtid_b32 $a offset:8", lambda m, w, i: m.store(40 + 4 * i, 4, w.a[i]), NOISE)


def transposed(bits: int, count: int, source: Callable[[int, int], int], memory: Memory, wave: Wave, lane: int) -> int:
    """A lane gets the same item from each of `count` lanes' runs."""
    run = max(count, 8) if wave.size == 64 and source is from_eight_lanes else count
    return join(
        [field(memory.load(wave.a[source(lane, i)], run * bits // 8), lane % run, bits) for i in range(count)], bits
    )


def from_eight_lanes(lane: int, i: int) -> int:
    """In a wave of 64, the upper half takes the second four."""
    return (lane & 24) + 4 * (lane // 32) + i


def transposing_cases(target: Target) -> Iterator[Case]:
    def within_row(count: int) -> Callable[[int, int], int]:
        return lambda lane, i: (lane & ~15) + lane % 16 // count + 16 // count * i

    forms = []
    if target.name == "gfx950":
        for name, bits, count in [
            ("b64_tr_b16", 16, 4),
            ("b64_tr_b8", 8, 8),
            ("b64_tr_b4", 4, 16),
            ("b96_tr_b6", 6, 16),
        ]:
            forms.append((f"ds_read_{name} $r, $a", bits, count, within_row(count)))
    if target.name == "gfx1201":
        for name, bits in [("b128", 16), ("b64", 8)]:
            forms.append((f"global_load_tr_{name} $r, $a, s[36:37]", bits, 256 // target.wave, from_eight_lanes))
    if target.name == "gfx1250":
        # By the figure in the guide, a global load of bytes is like that from LDS, and unlike gfx1201's.
        for name, bits, count, source in [
            ("tr16_b128", 16, 8, from_eight_lanes),
            ("tr8_b64", 8, 8, lambda lane, i: (lane & 16) + (lane & 8) // 2 + i % 4 + 8 * (i // 4)),
            ("tr6_b96", 6, 16, lambda lane, i: 4 * (lane // 16) + i % 4 + 8 * (i // 4)),
            ("tr4_b64", 4, 16, lambda lane, i: 8 * (lane // 16) + i % 8 + 16 * (i // 8)),
        ]:
            forms += [
                (text, bits, count, source)
                for text in (f"ds_load_{name} $r, $a", f"global_load_{name} $r, $a, s[36:37]")
            ]
    for text, bits, count, source in forms:
        access = partial(transposed, bits, count, source)
        yield in_memory(text, access, anywhere(16, 512), words=bits * count // 32, whole_wave=True)


def cases(target: Target) -> list[Case]:
    groups = [load_cases(target), store_cases(target), paired_cases(target), transposing_cases(target)]
    return [case for group in groups for case in group]
