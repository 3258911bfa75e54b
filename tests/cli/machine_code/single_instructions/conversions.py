"""Conversions: packing, and the floats of 8, 6 and 4 bits, plain, scaled and stochastic."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from random import Random

from gpu_targets import Target
from number_formats import (
    BF16,
    E2M1,
    E2M3,
    E3M2,
    E4M3,
    E4M3_FNUZ,
    E5M2,
    E5M2_FNUZ,
    F16,
    F32,
    F64,
    Float,
    Rounding,
    field,
    join,
    ones,
    saturate,
    signed,
    split,
    with_field,
)
from single_instructions.cases import (
    NOISE,
    Case,
    Kind,
    Wave,
    bit_list,
    each_lane,
    noise,
    one_of,
    plain,
    reals,
    saturating,
)

WIDE = {"f32": F32, "f16": F16, "bf16": BF16}
SMALL = {"fp8": E4M3, "bf8": E5M2, "fp6": E2M3, "bf6": E3M2, "fp4": E2M1}
# Only a scale's exponent counts.
SCALE = Kind(lambda rng, _: rng.getrandbits(32) & ~F32.infinity | rng.randint(124, 130) << 23)
ANY_SCALE = Kind(lambda rng, lane: rng.choice([0, F32.infinity]) if rng.random() < 0.1 else SCALE.draw(rng, lane))


def factor(exponent: int) -> float:
    return math.nan if exponent == 255 else 2.0 ** (exponent - 127)


def factor_of(scale: int) -> float:
    return factor(scale >> 23 & 255)


def near(small: Float, wide: Float, count: int = 1, finite: bool = False) -> Kind:
    """Wide values on and between the small format's, ties among them, and some of any size."""

    def draw(rng: Random) -> int:
        if rng.random() < 0.15 and not finite:
            code = wide.draw(rng)
            return code if small.nan or math.isfinite(wide.value(code)) else 0
        below = rng.randrange(small.largest)
        low, high = small.value(below), small.value(below + 1)
        way = rng.choice([0, 0.5, 1, rng.random(), rng.random()] + [1.5, 1.6] * (not finite))
        return wide.code((low + (high - low) * way) * rng.choice([1, -1]))

    count = max(count, 32 // wide.bits)
    return Kind(lambda rng, _: join([draw(rng) for _ in range(count)], wide.bits), count * wide.bits // 32)


def stochastic(small: Float, value: float, seed: int) -> int | None:
    """The seed, as a fraction of the last place, is added to the magnitude, and the sum truncated."""
    if not abs(value) <= small.value(small.largest):
        return None if small.nan else small.code(value)
    magnitude, rest, unit = small.truncate(value)
    magnitude += (rest << 32) + seed * unit >= unit << 32
    return small.code(math.copysign(small.value(magnitude), value))


def next_seed(seed: int) -> int:
    return (seed << 1 ^ 197 * (seed >> 31)) & ones(32)


def placed(d: int, index: int, bits: int, items: list[int | None]) -> int | None:
    return None if None in items else with_field(d, index, bits * len(items), join(items, bits))


def to_integer(value: float, bits: int, is_signed: bool) -> int:
    return 0 if math.isnan(value) else saturate(int(max(-1e30, min(value, 1e30))), bits, is_signed)


def normalized(of: Float, is_signed: bool, *codes: int) -> int | None:
    values = [0.0 if of.is_nan(code) else of.value(code) for code in codes]
    exact = [max(-1.0 * is_signed, min(x, 1.0)) * ones(16 - is_signed) for x in values]
    # The guides do not say how a value close to a tie is rounded.
    return None if any(abs(x % 1 - 0.5) < 0.01 for x in exact) else join([round(x) for x in exact], 16)


def packing_cases() -> Iterator[Case]:
    def pair(of: Float, **how: object) -> Callable[[int, int], int]:
        return lambda a, b: join([of.code(F32.value(x), **how) for x in (a, b)], 16)

    two = [reals(F32)] * 2
    yield plain("v_cvt_pkrtz_f16_f32", pair(F16, rounding=Rounding.TOWARD_ZERO), *two, items=F16)
    for name, of in [("f16", F16), ("bf16", BF16)]:
        yield plain(f"v_cvt_pk_{name}_f32", pair(of), *two, items=of)
        # The guides do not say which of the seed's bits count, but all or none of them decide.
        for half in (0, 1):

            def rounded(a: int, seed: int, d: int, of: Float = of, half: int = half) -> int | None:
                outward = Rounding.DOWN if a & F32.sign else Rounding.UP
                return with_field(d, half, 16, of.code(F32.value(a), outward if seed else Rounding.TOWARD_ZERO))

            moderate = Kind(lambda rng, _: F32.code(rng.choice([1, -1]) * rng.uniform(0.01, 999)))
            options = {"suffix": f"op_sel:[0,0,{half}]", "reads_d": True}
            yield plain(f"v_cvt_sr_{name}_f32", rounded, moderate, one_of([0, ones(32)]), **options)
    finite = near(E5M2, F32, finite=True)
    yield plain(
        "v_cvt_sr_pk_bf16_f32",
        lambda a, b, c: join([a + (c & 0xFFFF) >> 16, b + (c >> 16) >> 16], 16),
        finite,
        finite,
        NOISE,
    )
    for s in "iu":
        yield plain(f"v_cvt_pknorm_{s}16_f32", partial(normalized, F32, s == "i"), *two)
        text = f"v_cvt_pknorm_{s}16_f16 $d, $a.l, $b.l OR v_cvt_pknorm_{s}16_f16 $d, $a, $b"
        yield each_lane(text, partial(normalized, F16, s == "i"), reals(F16), reals(F16))
        yield plain(f"v_cvt_{s}32_f32", lambda a, s=s: to_integer(F32.value(a), 32, s == "i"), reals(F32))
        yield plain(f"v_cvt_{s}32_f64", lambda a, s=s: to_integer(F64.value(a), 32, s == "i"), reals(F64))
        yield each_lane(
            " OR ".join(f"v_cvt_{s}16_f16 $d{h}, $a{h}; v_and_b32 $d, 0xffff, $d" for h in (".l", "")),
            lambda a, s=s: to_integer(F16.value(a), 16, s == "i") & 0xFFFF,
            reals(F16),
        )
    whole = one_of([F32.code(float(x)) for x in (-3, 0, 1, 77, 255, 256, 1000)])
    yield plain(
        "v_cvt_pk_u8_f32",
        lambda a, b, c: with_field(c, b % 4, 8, to_integer(F32.value(a), 8, False)),
        whole,
        NOISE,
        NOISE,
    )
    quarters = one_of([F32.code(x / 4) for x in range(-20, 20)])
    yield plain("v_cvt_flr_i32_f32", lambda a: math.floor(F32.value(a)), quarters)
    yield plain("v_cvt_rpi_i32_f32", lambda a: math.floor(F32.value(a) + 0.5), quarters)
    yield plain("v_cvt_off_f32_i4", lambda a: F32.code(signed(a, 4) / 16), NOISE)
    for byte in range(4):
        yield plain(f"v_cvt_f32_ubyte{byte}", lambda a, byte=byte: F32.code(float(field(a, byte, 8))), NOISE)


def widened(small: Float, wide: Float, count: int, index: int, a: int, scale: int = 127 << 23) -> int:
    codes = split(field(a, index, count * small.bits), small.bits, count)
    return join([wide.code(small.value(code) * factor_of(scale)) for code in codes], wide.bits)


def byte_cases(target: Target, name: str) -> Iterator[Case]:
    """fp8 and bf8 without a scale, which are the FNUZ formats on gfx942."""
    small = {"fp8": E4M3_FNUZ, "bf8": E5M2_FNUZ}[name] if target.name == "gfx942" else SMALL[name]
    source = near(small, F32)

    def pair(a: int, b: int, d: int, half: int, clamp: bool) -> int | None:
        values = [F32.value(a), F32.value(b)]
        if clamp and any(map(math.isinf, values)):
            if target.name == "gfx1201":
                return None
            values = [math.copysign(1e30, x) if math.isinf(x) else x for x in values]
        return placed(d, half, 8, [small.code(x, clamp=clamp) for x in values])

    for byte in range(4):
        text = f"v_cvt_f32_{name}_sdwa $d, $a src0_sel:BYTE_{byte} OR v_cvt_f32_{name}_e64 $d, $a byte_sel:{byte}"
        yield each_lane(text, partial(widened, small, F32, 1, byte), NOISE, items=F32)
        start = f"v_cvt_sr_{name}_f32 $d, $a, $b"
        yield each_lane(
            f"{start} byte_sel:{byte} OR {start} op_sel:{bit_list(byte << 2, 4)}",
            lambda a, b, d, byte=byte: placed(d, byte, 8, [stochastic(small, F32.value(a), b)]),
            *(source, NOISE),
            reads_d=True,
        )
    for half, letter in enumerate("lh"):
        start = f"v_cvt_pk_f32_{name}"
        forms = [f"_sdwa $d, $a src0_sel:WORD_{half}", f" $d, $a.{letter}", f"_e64 $d, $a op_sel:[{half},0]"]
        text = " OR ".join(start + form for form in forms)
        yield each_lane(text, partial(widened, small, F32, 2, half), NOISE, d=noise(2), items=F32)
        start = f"v_cvt_pk_{name}_f32"
        text = f"{start} $d.{letter}, $a, $b OR {start} $d, $a, $b op_sel:[0,0,{half}]"
        for clamp in (False, True):
            case = each_lane(text, partial(pair, half=half, clamp=clamp), source, source, reads_d=True, items=small)
            yield saturating(case) if clamp else case
    text = f"v_cvt_pk_f16_{name} $d, $a.l OR v_cvt_pk_f16_{name} $d, $a"
    yield each_lane(text, partial(widened, small, F16, 2, 0), NOISE, items=F16)
    if target.name == "gfx1201":
        nans, code = one_of([F32.nan, F32.nan | F32.sign, F32.infinity + 1]), {"fp8": 0xFFFF, "bf8": 0xFEFE}[name]
        text = f"v_cvt_pk_{name}_f32 $d.l, $a, $b OR v_cvt_pk_{name}_f32 $d, $a, $b"
        yield each_lane(text, lambda _a, _b, d: with_field(d, 0, 16, code), nans, nans, reads_d=True)


def narrowed(small: Float, wide: Float, count: int, a: int, scale: int, seeds: list[int] | None = None) -> list:
    values = [wide.value(code) / factor_of(scale) for code in split(a, wide.bits, count)]
    return [stochastic(small, x, seeds[i]) if seeds else small.code(x) for i, x in enumerate(values)]


def seeds_from(seed: int, count: int, shares: bool) -> list[int]:
    """A new seed for each item; or, on gfx1250, for every two, which share its halves."""
    seeds = []
    while len(seeds) < count:
        seeds += [half << 16 for half in split(seed, 16, 2)] if shares else [seed]
        seed = next_seed(seed)
    return seeds


def scaled_part_cases(name: str, suffix: str) -> Iterator[Case]:
    """gfx950's conversions of one or two items, which op_sel places in a register."""
    small, wide = SMALL[name], WIDE[suffix]
    pair, options = near(small, wide, 2), {"reads_d": True, "items": small if small.nan else None}
    last = 32 // (2 * small.bits) - 1
    for index in (0, 1, 2)[: last + 1]:
        yield plain(
            f"v_cvt_scalef32_pk_{suffix}_{name}",
            partial(widened, small, wide, 2, index),
            *(NOISE, ANY_SCALE),
            suffix=f"op_sel:{bit_list(index, 3)}",
            d=noise(wide.bits // 16),
            items=wide,
        )

        def two(a: int, scale: int, d: int, index: int = index) -> int | None:
            return placed(d, index, small.bits, narrowed(small, wide, 2, a, scale))

        def two_stochastic(a: int, seed: int, scale: int, d: int, index: int = index) -> int | None:
            return placed(d, index, small.bits, narrowed(small, wide, 2, a, scale, seeds_from(seed, 2, False)))

        flags = bit_list(index << 2, 4) if small == E2M1 else bit_list(index << 2 + (wide == F32), 3 + (wide == F32))
        sources = "$a0, $a1" if wide == F32 else "$a"
        yield each_lane(
            f"v_cvt_scalef32_pk_{name}_{suffix} $d, {sources}, $b op_sel:{flags}", two, pair, SCALE, **options
        )
        if small == E2M1:
            mnemonic = f"v_cvt_scalef32_sr_pk_fp4_{suffix}"
            yield plain(mnemonic, two_stochastic, pair, NOISE, SCALE, suffix=f"op_sel:{flags}", **options)
    for byte in (1, 2) * (small.bits == 8):
        yield plain(
            f"v_cvt_scalef32_sr_{name}_{suffix}",
            lambda a, seed, scale, d, byte=byte: placed(d, byte, 8, narrowed(small, wide, 1, a, scale, [seed])),
            *(near(small, wide), NOISE, SCALE),
            suffix=f"op_sel:{bit_list(byte << 2, 4)}",
            **options,
        )
        if wide != BF16:
            half = byte % 2 * (wide == F16)
            yield plain(
                f"v_cvt_scalef32_{suffix}_{name}",
                lambda a, scale, d, i=byte, h=half: with_field(d, h, wide.bits, widened(small, wide, 1, i, a, scale)),
                *(NOISE, ANY_SCALE),
                suffix=f"op_sel:{bit_list(byte | half << 2, 3)}",
                reads_d=True,
                items=wide,
            )


def scaled_run_cases(name: str, suffix: str, count: int) -> Iterator[Case]:
    """Conversions that fill whole registers: 32 items on gfx950, and 8 or 16 on gfx1250."""
    small, wide = SMALL[name], WIDE[suffix]
    packs, run = noise(count * small.bits // 32), near(small, wide, count, finite=True)

    def nearest(a: int, scale: int) -> int | None:
        return placed(0, 0, small.bits, narrowed(small, wide, count, a, scale))

    def randomly(a: int, seed: int, scale: int) -> int | None:
        return placed(0, 0, small.bits, narrowed(small, wide, count, a, scale, seeds_from(seed, count, count < 32)))

    def interleaved(a: int, b: int, scale: int) -> int | None:
        return nearest(join([field(x, i, 32) for i in range(16) for x in (a, b)], 32), scale)

    if (count, wide) == (32, F32):
        half = near(small, wide, 16)
        yield plain(f"v_cvt_scalef32_2xpk16_{name}_f32", interleaved, half, half, SCALE, d=packs)
    else:
        options = {"d": packs, "items": small if small.nan else None}
        yield plain(f"v_cvt_scalef32_pk{count}_{name}_{suffix}", nearest, run, SCALE, **options)
    yield plain(f"v_cvt_scalef32_sr_pk{count}_{name}_{suffix}", randomly, run, NOISE, SCALE, d=packs)
    options = {"d": noise(run.words), "items": wide}
    if count == 32:
        yield plain(
            f"v_cvt_scalef32_pk32_{suffix}_{name}", partial(widened, small, wide, 32, 0), packs, SCALE, **options
        )
        return
    exponents = Kind(lambda rng, _: join([rng.randint(120, 134) for _ in range(4)], 8))
    for select in (0, 3, 5, 8) if small.bits == 8 else (0, 3, 6):
        expect = partial(widened_by_lane, small=small, wide=wide, count=count, select=select)
        text = f"v_cvt_scale_pk{count}_{suffix}_{name} $d, $a, $b scale_sel:{select}"
        yield Case(text, expect, [packs, exponents], whole_wave=True, **options)


# For a scale_sel: the half wave that holds the scales, and the bytes that the low and the high half wave take.
SCALE_SOURCES = {
    "byte items": {0: (0, (0, 0)), 3: (1, (2, 2)), 5: (1, (1, 1)), 8: (0, (0, 1))},
    "smaller items": {0: (0, (0, 1)), 3: (1, (2, 3)), 6: (0, (1, 3))},
}


def widened_by_lane(wave: Wave, small: Float, wide: Float, count: int, select: int) -> list[int | None]:
    half, places = SCALE_SOURCES["byte items" if small.bits == 8 else "smaller items"][select]
    scales = [field(wave.b[16 * half + lane % 16], places[lane // 16], 8) << 23 for lane in range(32)]
    return [widened(small, wide, count, 0, a, scale) for a, scale in zip(wave.a, scales, strict=True)]


def cases(target: Target) -> list[Case]:
    found = [*packing_cases(), *byte_cases(target, "fp8"), *byte_cases(target, "bf8")]
    for (name, small), suffix in product(SMALL.items(), WIDE):
        if target.name == "gfx950":
            found += scaled_run_cases(name, suffix, 32) if small.bits == 6 else scaled_part_cases(name, suffix)
        if target.name == "gfx1250":
            found += scaled_run_cases(name, suffix, 16 if small.bits == 6 else 8)
    if target.name == "gfx1250":
        largest = one_of([F32.largest, F32.largest | F32.sign, F32.infinity, F32.code(1.5)])
        for name, of in [("f16", F16), ("bf16", BF16)]:
            pair = partial(lambda of, *x: join([of.code(F32.value(code), clamp=True) for code in x], 16), of)
            found.append(saturating(plain(f"v_cvt_pk_{name}_f32", pair, largest, largest)))
    return found
