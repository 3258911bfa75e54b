"""Instructions that move values between lanes: DPP, the permlanes, swizzles, permutes, and access to single lanes."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from random import Random

from gpu_targets import Target
from number_formats import F32, field, ones
from single_instructions.cases import NOISE, WORD, Case, Kind, Wave, noise, one_of, reals

SourceLane = Callable[[int], int | None]


def in_row(lane: int, position: int) -> int | None:
    return lane & ~15 | position if 0 <= position < 16 else None


def dpp_controls() -> dict[str, SourceLane]:
    """The lane that each lane reads, or None if that is out of range."""
    controls: dict[str, SourceLane] = {
        "quad_perm:[3,2,1,0]": lambda i: i ^ 3,
        "quad_perm:[1,1,3,0]": lambda i: i & ~3 | (1, 1, 3, 0)[i % 4],
        "row_mirror": lambda i: i ^ 15,
        "row_half_mirror": lambda i: i ^ 7,
        "wave_shl:1": lambda i: i + 1 if i < 63 else None,
        "wave_shr:1": lambda i: i - 1 if i > 0 else None,
        "wave_rol:1": lambda i: (i + 1) % 64,
        "wave_ror:1": lambda i: (i - 1) % 64,
        "row_bcast:15": lambda i: (i & ~15) - 1 if i >= 16 else None,
        "row_bcast:31": lambda i: 31 if i >= 32 else None,
    }
    for n in (1, 6, 15):
        controls[f"row_shl:{n}"] = lambda i, n=n: in_row(i, i % 16 + n)
        controls[f"row_shr:{n}"] = lambda i, n=n: in_row(i, i % 16 - n)
        controls[f"row_ror:{n}"] = lambda i, n=n: in_row(i, (i - n) % 16)
        controls[f"row_share:{n}"] = controls[f"row_newbcast:{n}"] = lambda i, n=n: in_row(i, n)
        controls[f"row_xmask:{n}"] = lambda i, n=n: i ^ n
    return controls


def dpp16(
    wave: Wave, control: str, rows: int, banks: int, bound: int, inactive: int, operation: Callable[..., int]
) -> list[int | None]:
    def result(lane: int) -> int | None:
        if not (rows >> (lane // 16) & banks >> (lane // 4 % 4) & 1):
            return wave.d[lane]
        source = DPP_CONTROLS[control](lane)
        # The guides do not say what a broadcast gives the first rows, and their text and table differ on FI.
        if source is None and (inactive or control.startswith("row_bcast")):
            return None
        if source is not None and (inactive or wave.active[source]):
            return operation(wave.a[source], wave.b[lane], wave.d[lane])
        return operation(0, wave.b[lane], wave.d[lane]) if bound else wave.d[lane]

    return wave.written(result)


def dpp8(wave: Wave, selects: list[int], inactive: int, operation: Callable[..., int]) -> list[int | None]:
    def result(lane: int) -> int:
        source = lane & ~7 | selects[lane % 8]
        return operation(wave.a[source] if inactive or wave.active[source] else 0, wave.b[lane], wave.d[lane])

    return wave.written(result)


DPP_CONTROLS = dpp_controls()
SMALL_REAL = one_of([F32.code(i / 4) for i in range(-99, 100, 2)])
MOVE = ("v_mov_b32_dpp $d, $a", NOISE, lambda a, b, d: a)
DPP_OPERATIONS = [
    MOVE,
    ("v_xor_b32_dpp $d, $a, $b", NOISE, lambda a, b, d: a ^ b),
    ("v_lshlrev_b32_dpp $d, $a, $b", NOISE, lambda a, b, d: b << a % 32),
    ("v_add_f32_dpp $d, -|$a|, -$b", SMALL_REAL, lambda a, b, d: F32.code(-abs(F32.value(a)) - F32.value(b))),
    ("v_fmac_f32_dpp $d, $a, $b", SMALL_REAL, lambda a, b, d: F32.code(F32.value(a) * F32.value(b) + F32.value(d))),
    ("v_xad_u32_e64_dpp $d, $a, $b, $d", NOISE, lambda a, b, d: (a ^ b) + d),
]


def dpp_cases(target: Target) -> Iterator[Case]:
    rng = Random(1)
    uses = [(MOVE, control, bound, fi) for control in DPP_CONTROLS for bound, fi in [(0, 0), (1, 0)]]
    uses += [(MOVE, control, 0, 1) for control in DPP_CONTROLS if "wave" not in control and "bcast" not in control]
    uses += product(DPP_OPERATIONS[1:], ["row_shr:1", "quad_perm:[1,1,3,0]"], (0, 1), [0])
    for (text, kind, operation), control, bound, fi in uses:
        rows, banks = (15, 15) if rng.random() < 0.5 else (rng.randrange(1, 16), rng.randrange(1, 16))
        text += f" {control} row_mask:{rows:#x} bank_mask:{banks:#x}" + " bound_ctrl:1" * bound + " fi:1" * fi
        expect = partial(dpp16, control=control, rows=rows, banks=banks, bound=bound, inactive=fi, operation=operation)
        yield Case(text, expect, [kind, kind], kind)
    for (text, kind, operation), fi in product(DPP_OPERATIONS, (0, 1)):
        selects = [rng.randrange(8) for _ in range(8)]
        text = text.replace("_dpp $d, -", "_e64_dpp $d, -") + f" dpp8:{selects}" + " fi:1" * fi
        yield Case(text, partial(dpp8, selects=selects, inactive=fi, operation=operation), [kind, kind], kind)
    yield Case(
        "v_mov_b32_dpp $d, $d row_ror:1",
        lambda w: [w.d[in_row(i, (i - 1) % 16)] for i in range(w.size)],
        whole_wave=True,
    )
    yield Case(
        "v_mov_b64_dpp $d, $a row_newbcast:6 OR v_mov_b64_dpp $d, $a row_share:6",
        partial(dpp16, control="row_share:6", rows=15, banks=15, bound=0, inactive=0, operation=MOVE[2]),
        [noise(2), NOISE],
        noise(2),
    )
    if target.generation > 9:
        yield Case(
            "v_cmp_lt_u32_dpp $vcc, $a, $b row_mirror bank_mask:0x5; $settle; v_cndmask_b32 $d, 0, 1, $vcc",
            lambda w: [int(i // 4 % 2 == 0 and w.a[i ^ 15] < w.b[i]) for i in range(w.size)],
            [WORD, WORD],
            whole_wave=True,
        )


def gather(wave: Wave, source: Callable[[int], int]) -> list[int | None]:
    """An inactive lane supplies zero."""
    return wave.written(lambda lane: wave.a[source(lane)] * wave.active[source(lane)])


def swizzled_lane(pattern: int, lane: int) -> int:
    i, mask = lane % 32, pattern % 32
    if pattern >= 0xE000:
        j = int(f"{i:05b}"[::-1], 2) >> mask.bit_count() | i & mask
    elif pattern >= 0xC000:
        step = field(pattern, 1, 5) * (-1 if pattern & 0x400 else 1)
        j = i & mask | (i + step) & ~mask
    elif pattern >= 0x8000:
        j = i & ~3 | field(pattern, i % 4, 2)
    else:
        j = (i & mask | field(pattern, 1, 5)) ^ field(pattern, 2, 5)
    return lane & 32 | j % 32


def addressed_lane(wave: Wave, lane: int, span: int, offset: int) -> int:
    return lane // span * span + (wave.b[lane] + offset) // 4 % span


def backward_permute(wave: Wave, span: int, offset: int) -> list[int | None]:
    return gather(wave, lambda lane: addressed_lane(wave, lane, span, offset))


def forward_permute(wave: Wave, span: int, offset: int) -> list[int | None]:
    """Of several lanes that write to one, the highest wins."""
    sent = {addressed_lane(wave, i, span, offset): wave.a[i] for i in range(wave.size) if wave.active[i]}
    return wave.written(lambda lane: sent.get(lane, 0))


def crossbar_cases(target: Target) -> Iterator[Case]:
    patterns = [0x401F, 0x041F, 0x0058, 0x2C7A, 0x80B1, 0x801E, 0xC020, 0xC420, 0xC021, 0xC4A3, 0xE000, 0xE010]
    for pattern in patterns:
        yield Case(
            f"ds_swizzle_b32 $d, $a offset:{pattern:#x}",
            partial(gather, source=partial(swizzled_lane, pattern)),
            [NOISE],
        )
    span = 32 if target.generation == 11 else target.wave
    addresses = one_of(range(0, 1024, 4))
    for (name, expect), offset in product([("bpermute", backward_permute), ("permute", forward_permute)], (0, 20)):
        text = f"ds_{name}_b32 $d, $b, $a offset:{offset}"
        yield Case(text, partial(expect, span=span, offset=offset), [NOISE, addresses])
    yield Case(
        "ds_bpermute_fi_b32 $d, $b, $a", lambda w: w.written(lambda i: w.a[w.b[i] // 4 % w.size]), [NOISE, addresses]
    )


def permlane16(wave: Wave, selects: int | None, across: bool, inactive: int, bound: int) -> list[int | None]:
    def result(lane: int) -> int:
        position = wave.b[lane] % 16 if selects is None else field(selects, lane % 16, 4)
        source = in_row(lane ^ 16 * across, position)
        return wave.a[source] if inactive or wave.active[source] else 0 if bound else wave.d[lane]

    return wave.written(result)


def swapped(wave: Wave, width: int) -> list[int | None]:
    """The odd groups of the first register change places with the even groups of the second."""
    low, high = ([field(d, i, 32) for d in wave.d] for i in (0, 1))
    return [high[i - width] | high[i] << 32 if i & width else low[i] | low[i + width] << 32 for i in range(wave.size)]


def permlane_cases() -> Iterator[Case]:
    selects = 0x70C1_5EE2_9AB8_403F
    load = f"s_mov_b32 s44, {selects & ones(32):#x}; s_mov_b32 s45, {selects >> 32:#x}; $settle"
    for across, inactive, bound in product((False, True), (0, 1), (0, 1)):
        name, flags = f"v_permlane{'x' * across}16", f"op_sel:[{inactive},{bound}]"
        expect = partial(permlane16, across=across, inactive=inactive, bound=bound)
        yield Case(f"{load}; {name}_b32 $d, $a, s44, s45 {flags}", partial(expect, selects=selects), [NOISE])
        yield Case(f"{name}_var_b32 $d, $a, $b {flags}", partial(expect, selects=None), [NOISE, NOISE])
    yield Case(
        "v_permlane64_b32 $d, $a",
        lambda w: [w.a[i ^ 32] for i in range(64)] if w.size == 64 else w.d,
        [NOISE],
        whole_wave=True,
    )
    for width in (16, 32):
        yield Case(f"v_permlane{width}_swap_b32 $d0, $d1", partial(swapped, width=width), d=noise(2), whole_wave=True)
    in_groups = {
        "bcast": lambda i, n, width: i - i % width + n % width,
        "up": lambda i, n, width: i - n if i % width >= n else i,
        "down": lambda i, n, width: i + n if i % width + n < width else i,
        "xor": lambda i, n, width: i ^ n if i ^ n < i - i % width + width else i,
    }
    for (name, source), (n, width) in product(in_groups.items(), [(3, 8), (5, 32), (6, 4)]):
        expect = partial(gather, source=partial(source, n=n, width=width))
        yield Case(f"v_permlane_{name}_b32 $d, $a, {n}, {width}", expect, [NOISE], whole_wave=True)
    yield Case("v_permlane_idx_gen_b32 $d, $a, 8", lambda w: w.written(lambda i: 4 * (i & ~7 | w.a[i] % 8)), [NOISE])


def single_lane_cases() -> Iterator[Case]:
    spread = "$settle; v_mov_b32 $d, s44"
    yield Case(
        f"v_readfirstlane_b32 s44, $a; {spread}", lambda w: w.written(lambda _: w.a[w.active.index(True)]), [NOISE]
    )
    yield Case(
        "s_mov_$B $exec, 0; $settle; v_readfirstlane_b32 s44, $a",
        lambda w: [w.a[0]] * w.size,
        [NOISE],
        after="v_mov_b32 $d, s44",
    )
    for n in (0, 13, 31, 45, 70):
        yield Case(
            f"s_mov_b32 s45, {n}; $settle; v_readlane_b32 s44, $a, s45; {spread}",
            lambda w, n=n: w.written(lambda _: w.a[n % w.size]),
            [NOISE],
        )
        yield Case(
            f"s_mov_b32 m0, {n}; s_mov_b32 s44, 0x1234567; $settle; v_writelane_b32 $d, s44, m0",
            lambda w, n=n: [0x1234567 if i == n % w.size else d for i, d in enumerate(w.d)],
        )
    for name, first in [("lo", 0), ("hi", 32)]:
        yield Case(
            f"v_mbcnt_{name}_u32_b32 $d, $a, $b",
            lambda w, first=first: w.written(lambda i: (w.a[i] & ones(i) >> first).bit_count() + w.b[i]),
            [WORD, WORD],
        )


def ballot(wave: Wave, holds: Callable[[int], bool]) -> list[int | None]:
    return [sum(1 << i for i in range(wave.size) if wave.active[i] and holds(i))] * wave.size


def comparison(text: str, register: str, kind: Kind, holds: Callable[[int, int], bool]) -> Case:
    """Every lane gets the whole mask, in which an inactive lane's bit is zero."""
    return Case(
        f"s_mov_b64 s[40:41], 0; s_mov_$B $mask, -1; {text}; $settle; s_mov_$B $mask, {register}",
        lambda w: ballot(w, lambda i: holds(w.a[i], w.b[i])),
        [kind, kind],
        noise(2),
        after="v_mov_b32 $d0, s40; v_mov_b32 $d1, s41",
    )


def float_relation(a: int, b: int) -> int:
    """Less, equal, greater or unordered, which is the order of the bits in a predicate's number."""
    x, y = F32.value(a), F32.value(b)
    return [x < y, x == y, x > y, True].index(True)


def comparison_cases(target: Target) -> Iterator[Case]:
    predicates = ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"]
    few = one_of([0, F32.sign, F32.nan, F32.infinity, 1, F32.code(-1.5)])
    for number, name in enumerate(predicates):

        def holds(a: int, b: int, number: int = number) -> bool:
            return bool(number >> float_relation(a, b) & 1)

        yield comparison(f"v_cmp_{name}_f32 $mask, $a, $b", "$mask", few, holds)
        destination = "$vcc, " if target.generation == 9 else ""
        yield comparison(f"v_cmpx_{name}_f32 {destination}$a, $b", "$exec", few, holds)
    yield comparison(
        "v_cmp_lt_f32 $mask, -|$a|, $b", "$mask", reals(F32), lambda a, b: -abs(F32.value(a)) < F32.value(b)
    )
    yield comparison("v_add_co_u32 v5, $mask, $a, $b", "$mask", WORD, lambda a, b: a + b > ones(32))


def cases(target: Target) -> list[Case]:
    return [
        *dpp_cases(target),
        *crossbar_cases(target),
        *permlane_cases(),
        *single_lane_cases(),
        *comparison_cases(target),
    ]
