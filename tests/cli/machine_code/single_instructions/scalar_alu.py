"""The scalar ALU's bit operations, carries and operations on EXEC."""

from collections.abc import Callable, Iterator
from functools import partial
from random import Random

from gpu_targets import Target
from number_formats import F16, F32, Rounding, field, join, ones, signed
from single_instructions.cases import HALVES, LONG, NOISE, WORD, Case, Kind, Wave, each_lane, noise, one_of, reals

# A result, or a result and SCC. Without the second, SCC keeps its value.
Outcome = int | tuple[int, int | None] | None


def scalar(text: str, outcome: Callable[..., Outcome], *sources: Kind, words: int = 1) -> Case:
    """Runs `text` on each lane's operands in turn: D is s[44:45], the sources are s[46:47] and s[48:49].

    `outcome` gets the sources, the old D and the old SCC. The lane's destination holds D, and above it SCC.
    """
    inputs = [(f"$d{i}", 44 + i) for i in range(words)] + [(f"$d{words}", 50)]
    inputs += [(f"${'ab'[n]}{i}", 46 + 2 * n + i) for n, kind in enumerate(sources) for i in range(kind.words)]
    steps = ["s_mov_b32 m0, 0", "1:", "$settle", *(f"v_readlane_b32 s{s}, {v}, m0" for v, s in inputs), "$settle"]
    steps += ["s_bitcmp1_b32 s50, 0", text, "s_cselect_b32 s50, 1, 0", "$settle"]
    steps += [f"v_writelane_b32 {v}, s{s}, m0" for v, s in inputs[: words + 1]]
    steps += ["s_add_u32 m0, m0, 1", "s_cmp_lt_u32 m0, $lanes", "s_cbranch_scc1 1b"]
    bits = 32 * words

    def result(*operands: int) -> int | None:
        *given, old = operands
        found = outcome(*given, old & ones(bits), old >> bits & 1)
        if found is None:
            return None
        value, scc = found if isinstance(found, tuple) else (found, old >> bits & 1)
        return None if scc is None else value & ones(bits) | scc << bits

    options = {"d": noise(words + 1), "whole_wave": True, "title": text}
    return each_lane("; ".join(steps), result, *sources, reads_d=True, **options)


def usual(name: str, outcome: Callable[..., Outcome], *sources: Kind, words: int = 1) -> Case:
    sizes = [words, *(kind.words for kind in sources)]
    registers = [f"s{n}" if size == 1 else f"s[{n}:{n + 1}]" for n, size in zip((44, 46, 48), sizes, strict=False)]
    return scalar(f"{name} {', '.join(registers)}", outcome, *sources, words=words)


def nonzero(value: int, bits: int = 32) -> Outcome:
    return value, int(value & ones(bits) != 0)


def carried(value: int) -> Outcome:
    return value, int(not 0 <= value <= ones(32))


def overflowed(value: int) -> Outcome:
    return value, int(value != signed(value))


def lowest_one(value: int) -> int:
    return (value & -value).bit_length() - 1


def leading_zeros(value: int, bits: int) -> int:
    return bits - value.bit_length() if value else -1


def extracted(value: int, control: int, bits: int, is_signed: bool) -> Outcome:
    width = control >> 16 & 127
    item = (signed(value, bits) if is_signed else value) >> control % bits & ones(width)
    return nonzero(signed(item, width) if is_signed and width else item, bits)


LOGIC = {
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "nand": lambda a, b: ~(a & b),
    "nor": lambda a, b: ~(a | b),
    "xnor": lambda a, b: ~(a ^ b),
    "andn2": lambda a, b: a & ~b,
    "orn2": lambda a, b: a | ~b,
}


def bit_cases(n: int) -> Iterator[Case]:
    kind = WORD if n == 32 else LONG
    sized = partial(usual, words=n // 32)
    for name, logic in LOGIC.items():
        yield sized(f"s_{name}_b{n}", lambda a, b, *_, logic=logic: nonzero(logic(a, b), n), kind, kind)
    yield sized(f"s_not_b{n}", lambda a, *_: nonzero(~a, n), kind)
    yield sized(f"s_lshl_b{n}", lambda a, b, *_: nonzero(a << b % n, n), kind, WORD)
    yield sized(f"s_lshr_b{n}", lambda a, b, *_: nonzero(a >> b % n, n), kind, WORD)
    yield sized(f"s_ashr_i{n}", lambda a, b, *_: nonzero(signed(a, n) >> b % n, n), kind, WORD)
    yield sized(f"s_bfm_b{n}", lambda a, b, *_: ones(a % n) << b % n, WORD, WORD)
    control = Kind(lambda rng, _: rng.getrandbits(32) & ~0x7F0000 | rng.randrange(n) << 16)
    yield sized(f"s_bfe_u{n}", lambda a, b, *_: extracted(a, b, n, False), kind, control)
    yield sized(f"s_bfe_i{n}", lambda a, b, *_: extracted(a, b, n, True), kind, control)
    yield sized(f"s_brev_b{n}", lambda a, *_: int(f"{a:0{n}b}"[::-1], 2), kind)
    yield sized(f"s_bitset0_b{n}", lambda a, d, _: d & ~(1 << a % n), WORD)
    yield sized(f"s_bitset1_b{n}", lambda a, d, _: d | 1 << a % n, WORD)
    yield sized(f"s_cmov_b{n}", lambda a, d, scc: a if scc else d, kind)
    yield sized(f"s_cselect_b{n}", lambda a, b, _, scc: a if scc else b, kind, kind)
    quads = range(n // 4)
    yield sized(f"s_wqm_b{n}", lambda a, *_: nonzero(join([15 * bool(field(a, i, 4)) for i in quads], 4), n), kind)
    yield sized(f"s_quadmask_b{n}", lambda a, *_: nonzero(join([bool(field(a, i, 4)) for i in quads], 1)), kind)
    yield usual(f"s_bcnt0_i32_b{n}", lambda a, *_: nonzero(n - a.bit_count()), kind)
    yield usual(f"s_bcnt1_i32_b{n}", lambda a, *_: nonzero(a.bit_count()), kind)
    yield usual(f"s_ff0_i32_b{n}", lambda a, *_: lowest_one(a ^ ones(n)), kind)
    yield usual(f"s_ff1_i32_b{n}", lambda a, *_: lowest_one(a), kind)
    yield usual(f"s_flbit_i32_b{n}", lambda a, *_: leading_zeros(a, n), kind)
    yield usual("s_flbit_i32" + "_i64" * (n == 64), lambda a, *_: leading_zeros(min(a, a ^ ones(n)), n), kind)
    for bit in (0, 1):
        text = f"s_bitcmp{bit}_b{n} {'s46' if n == 32 else 's[46:47]'}, s48"
        yield scalar(text, lambda a, b, d, _, bit=bit: (d, int(a >> b % n & 1 == bit)), kind, WORD)


def arithmetic_cases() -> Iterator[Case]:
    binary = {
        "s_add_u32": lambda a, b, *_: carried(a + b),
        "s_sub_u32": lambda a, b, *_: carried(a - b),
        "s_addc_u32": lambda a, b, _, scc: carried(a + b + scc),
        "s_subb_u32": lambda a, b, _, scc: carried(a - b - scc),
        "s_add_i32": lambda a, b, *_: overflowed(signed(a) + signed(b)),
        "s_sub_i32": lambda a, b, *_: overflowed(signed(a) - signed(b)),
        "s_absdiff_i32": lambda a, b, *_: nonzero(abs(signed(a - b))),
        "s_min_u32": lambda a, b, *_: (min(a, b), int(a < b)),
        "s_min_i32": lambda a, b, *_: (min(a, b, key=signed), int(signed(a) < signed(b))),
        # The guides differ on SCC for equal operands.
        "s_max_u32": lambda a, b, *_: (max(a, b), None if a == b else int(a > b)),
        "s_max_i32": lambda a, b, *_: (max(a, b, key=signed), None if a == b else int(signed(a) > signed(b))),
        "s_mul_i32": lambda a, b, *_: a * b,
        "s_mul_hi_u32": lambda a, b, *_: a * b >> 32,
        "s_mul_hi_i32": lambda a, b, *_: signed(a) * signed(b) >> 32,
    }
    for name, outcome in binary.items():
        yield usual(name, outcome, WORD, WORD)
    for n in range(1, 5):
        yield usual(f"s_lshl{n}_add_u32", lambda a, b, *_, n=n: carried((a << n) + b), WORD, WORD)
    for name, (i, j) in {"ll": (0, 0), "lh": (0, 1), "hl": (1, 0), "hh": (1, 1)}.items():
        text = f"s_pack_{name}_b32_b16"
        yield usual(text, lambda a, b, *_, i=i, j=j: field(a, i, 16) | field(b, j, 16) << 16, HALVES, HALVES)
    yield usual("s_abs_i32", lambda a, *_: nonzero(abs(signed(a))), WORD)
    yield usual("s_sext_i32_i8", lambda a, *_: signed(a, 8), WORD)
    yield usual("s_sext_i32_i16", lambda a, *_: signed(a, 16), WORD)
    yield usual("s_bitreplicate_b64_b32", lambda a, *_: join([3 * (a >> i & 1) for i in range(32)], 2), WORD, words=2)
    yield usual("s_add_nc_u64", lambda a, b, *_: a + b, LONG, LONG, words=2)
    yield usual("s_sub_nc_u64", lambda a, b, *_: a - b, LONG, LONG, words=2)
    yield usual("s_mul_u64", lambda a, b, *_: a * b, LONG, LONG, words=2)


def constant_cases() -> Iterator[Case]:
    yield scalar("s_movk_i32 s44, 0x8123", lambda *_: -0x7EDD)
    yield scalar("s_cmovk_i32 s44, 0x8123", lambda d, scc: -0x7EDD if scc else d)
    yield scalar("s_mulk_i32 s44, 0x8123", lambda d, _: d * -0x7EDD)
    yield scalar("s_mov_b32 s44, s46; s_addk_i32 s44, 0x8123", lambda a, *_: overflowed(signed(a) - 0x7EDD), WORD)
    near = one_of([0, 0x8122, 0x8123, 0x8124, 0xFFFF8122, 0xFFFF8123, 0xFFFF8124])
    for name, orders in {"eq": [0], "lg": [-1, 1], "lt": [-1], "le": [-1, 0], "gt": [1], "ge": [0, 1]}.items():
        for suffix, read, k in [("u32", int, 0x8123), ("i32", signed, -0x7EDD)]:

            def outcome(a: int, d: int, _: int, orders: list = orders, read: Callable = read, k: int = k) -> Outcome:
                return d, int((read(a) > k) - (read(a) < k) in orders)

            yield scalar(f"s_cmpk_{name}_{suffix} s46, 0x8123", outcome, near)
    # In 64 bits, an inline integer is sign-extended, and an inline real is a double.
    yield scalar("s_mov_b64 s[44:45], -7", lambda *_: -7, words=2)
    yield scalar("s_mov_b64 s[44:45], 0.5", lambda *_: 0x3FE << 52, words=2)
    yield scalar("s_mov_b64 s[44:45], 0x7654321", lambda *_: 0x7654321, words=2)
    yield scalar("s_mov_b32 s44, 0.15915494", lambda *_: 0x3E22F983)
    yield scalar("s_mov_b32 s44, src_scc", lambda _, scc: scc)


def float_cases() -> Iterator[Case]:
    def truncated(a: int, b: int, *_: int) -> Outcome:
        if F32.is_nan(a) or F32.is_nan(b):
            return None
        return join([F16.code(F32.value(x), Rounding.TOWARD_ZERO) for x in (a, b)], 16)

    yield usual("s_cvt_pk_rtz_f16_f32", truncated, reals(F32), reals(F32))
    yield usual(
        "s_cvt_hi_f32_f16", lambda a, *_: None if F16.is_nan(a >> 16) else F32.code(F16.value(a >> 16)), reals(F16)
    )


def exec_changed(wave: Wave, source: int, logic: Callable[[int, int], int], saves_old: bool) -> list[int | None]:
    old = join(wave.active, 1)
    new = logic(source, old) & ones(wave.size)
    return [join([old if saves_old else new, new, int(new != 0)], 64)] * wave.size


def exec_cases(target: Target) -> Iterator[Case]:
    """Every lane gets D, EXEC and SCC."""
    logics = LOGIC | {"andn1": lambda a, b: ~a & b, "orn1": lambda a, b: ~a | b}
    forms = [(name, "saveexec") for name in logics] + [("andn1", "wrexec"), ("andn2", "wrexec")]
    source, copy = ("s46", "s42") if target.wave == 32 else ("s[46:47]", "s[42:43]")
    after = "; ".join(f"v_mov_b32 $d{i}, s{40 + i}" for i in range(5))
    for name, form in forms:
        for mask in (0, Random(name).getrandbits(64)):
            before = f"s_mov_b32 s46, {mask & ones(32):#x}; s_mov_b32 s47, {mask >> 32:#x}"
            before += "; s_mov_b32 s41, 0; s_mov_b32 s43, 0"
            text = f"s_{name}_{form}_$B $mask, {source}; s_mov_$B {copy}, $exec; s_cselect_b32 s44, 1, 0"
            expect = partial(exec_changed, source=mask, logic=logics[name], saves_old=form == "saveexec")
            yield Case(text, expect, d=noise(5), before=before, after=after)


def relative_cases() -> Iterator[Case]:
    """M0, or the index mode, is added to a register's number."""
    index = "s_mov_b32 m0, 2; $settle"
    yield each_lane(f"{index}; v_movrels_b32 $d, $a0", lambda a: a >> 64, noise(4))
    for text in (
        f"{index}; v_movreld_b32 $d0, $a",
        "s_set_gpr_idx_on 2, gpr_idx(DST); v_mov_b32 $d0, $a; s_set_gpr_idx_off",
    ):
        yield each_lane(text, lambda a, d: d & ones(64) | a << 64, NOISE, reads_d=True, d=noise(3))
    text = "s_set_gpr_idx_on 0, gpr_idx(SRC0); s_set_gpr_idx_idx 3; v_xor_b32 $d, $a0, $a0; s_set_gpr_idx_off"
    yield each_lane(text, lambda a: a >> 96 ^ a, noise(4))
    fill = f"s_mov_b32 s44, 1; s_mov_b32 s46, 7; {index}"
    yield each_lane(f"{fill}; s_movrels_b32 s45, s44; $settle; v_mov_b32 $d, s45", lambda: 7)
    yield each_lane(f"{fill}; s_movreld_b32 s44, s44; $settle; v_mov_b32 $d, s46", lambda: 1)


def cases(target: Target) -> list[Case]:
    groups = [bit_cases(32), bit_cases(64), arithmetic_cases(), constant_cases(), float_cases(), relative_cases()]
    return [case for group in [*groups, exec_cases(target)] for case in group]
