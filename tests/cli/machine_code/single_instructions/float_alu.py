"""The vector ALU's floating-point instructions: modifiers, packed and mixed forms, and the modes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from gpu_targets import Target
from number_formats import BF16, F16, F32, F64, Float, Rounding, field, fma, join, ones, split, with_field
from single_instructions.cases import (
    WORD,
    Case,
    Kind,
    bit_list,
    each_lane,
    in_mode,
    noise,
    on_halves,
    one_of,
    packed,
    plain,
    reals,
    saturating,
)

FORMATS = {"f16": F16, "f32": F32, "f64": F64}
# Each as the three operands of a multiply-add, which then rounds once.
ARITHMETIC = {
    "add": (2, lambda a, b: (a, 1.0, b)),
    "mul": (2, lambda a, b: (a, b, math.copysign(0, a) * math.copysign(1, b))),
    "fma": (3, lambda a, b, c: (a, b, c)),
}


def arithmetic(name: str, of: Float, rounding: Rounding = Rounding.NEAREST_EVEN, clamp: bool = False) -> Callable:
    return lambda *codes: of.code(fma(*ARITHMETIC[name][1](*map(of.value, codes)), rounding), rounding, clamp)


def clamped(of: Float, operation: Callable, *codes: int) -> int | None:
    """To [0, 1], a NaN to 0. The guides do not say what becomes of -0."""
    code = operation(*codes)
    value = of.value(code)
    return None if code == of.sign else 0 if math.isnan(value) or value < 0 else of.code(min(value, 1.0))


def ordered(pick: Callable, of: Float, keeps_nan: bool, *codes: int) -> int:
    """-0 is less than +0."""
    numbers = [code & ones(of.bits) for code in codes if not of.is_nan(code)]
    if not numbers or (keeps_nan and len(numbers) < len(codes)):
        return of.nan
    return pick(numbers, key=lambda code: (of.value(code), code < of.sign))


def chained(first: Callable, then: Callable, a: int, b: int, c: int) -> int:
    return then(first(a, b), c)


def median(of: Float, *codes: int) -> int | None:
    if any(map(of.is_nan, codes)):
        return ordered(min, of, False, *codes)
    middle = sorted(codes, key=of.value)[1] % 2**of.bits
    return middle if of.value(middle) else None


def sized(names: str, of: Float, result: Callable, count: int) -> Case:
    """Of a 16-bit result only the low half is looked at, since targets differ in what they do with the other."""
    if of.bits > 16:
        return plain(names, result, *[reals(of)] * count, d=noise(of.bits // 32), items=of)
    forms = [", ".join(f"${x}{half}" for x in "dabc"[: count + 1]) for half in (".l", "")]
    text = " OR ".join(f"{name} {form}; v_and_b32 $d, 0xffff, $d" for name in names.split() for form in forms)
    return each_lane(text, result, *[reals(of)] * count, items=of)


def order_cases() -> Iterator[Case]:
    for suffix, of in [("f16", F16), ("f32", F32)]:
        for (name, pick), keeps_nan in product([("min", min), ("max", max)], (False, True)):
            result, long = partial(ordered, pick, of, keeps_nan), "imum" * keeps_nan
            other, outer = ("max", max) if pick is min else ("min", min)
            yield sized(f"v_{name}{long}_{suffix}", of, result, 2)
            yield sized(f"v_{name}{long}3_{suffix}", of, result, 3)
            then = partial(ordered, outer, of, keeps_nan)
            yield sized(f"v_{name}{long}{other}{long}_{suffix}", of, partial(chained, result, then), 3)
            if of == F16:
                yield packed(f"v_pk_{name}{long}_f16", result, *[reals(of)] * 2, items=of)
                yield packed(f"v_pk_{name}{'imum3' if keeps_nan else '3_num'}_f16", result, *[reals(of)] * 3, items=of)
        yield sized(f"v_med3_{suffix}", of, partial(median, of), 3)


def unary_cases() -> Iterator[Case]:
    def fraction(of: Float, code: int) -> int | None:
        x = of.value(code)
        if not math.isfinite(x):
            return of.nan
        return min(of.code(fma(x, 1.0, -float(math.floor(x)))), of.code(1.0) - 1) if x else None

    for suffix, of in FORMATS.items():
        yield sized(f"v_fract_{suffix}", of, partial(fraction, of), 1)
    # The approximate instructions are exact on powers of two, and at the ends of their ranges.
    powers = {
        "rcp": {0.0: math.inf, -4.0: -0.25, math.inf: 0.0, 2.0**-100: 2.0**100, 1.0: 1.0},
        "rsq": {0.0: math.inf, 16.0: 0.25, math.inf: 0.0, -1.0: math.nan, 1.0: 1.0},
        "sqrt": {0.0: 0.0, 2.0**40: 2.0**20, math.inf: math.inf, -1.0: math.nan, 1.0: 1.0},
        "exp": {0.0: 1.0, -math.inf: 0.0, math.inf: math.inf, 10.0: 1024.0, -126.0: 2.0**-126, 128.0: math.inf},
        "log": {0.0: -math.inf, 1.0: 0.0, math.inf: math.inf, -1.0: math.nan, 2.0**-20: -20.0},
        "sin": {0.0: 0.0, 0.25: 1.0, math.inf: math.nan},
        "cos": {0.0: 1.0, 0.5: -1.0, math.inf: math.nan},
    }
    for name, values in powers.items():
        codes = {F32.code(x): F32.code(y) for x, y in values.items()}
        yield plain(f"v_{name}_f32", codes.get, one_of(list(codes)), items=F32)
    yield plain(
        "v_mul_legacy_f32",
        lambda a, b: F32.code(F32.value(a) * F32.value(b)) if F32.value(a) and F32.value(b) else 0,
        *[reals(F32)] * 2,
        items=F32,
    )


def modifier_cases(target: Target) -> Iterator[Case]:
    for of, suffix in [(F32, "f32"), (F64, "f64")]:
        options = {"d": noise(of.bits // 32), "items": of}
        add, fused = arithmetic("add", of), arithmetic("fma", of)
        yield each_lane(
            f"v_fma_{suffix} $d, -$a, |$b|, -|$c|",
            lambda a, b, c, f=fused, sign=of.sign: f(a ^ sign, b & ~sign, c | sign),
            *[reals(of)] * 3,
            **options,
        )
        yield plain(f"v_add_{suffix}", partial(clamped, of, add), *[reals(of)] * 2, suffix="clamp", **options)
        # A double's literal gives its upper word.
        for constant in (0.5, -4.0, 3.25):
            yield each_lane(f"v_add_{suffix} $d, {constant}, $a", partial(add, of.code(constant)), reals(of), **options)
    yield each_lane("v_add_f32 $d, 7, $a", partial(arithmetic("add", F32), 7), reals(F32), items=F32)
    yield each_lane(
        "v_cmp_ne_u32 $mask, 0, $c; $settle; v_cndmask_b32 $d, -$a, |$b|, $mask",
        lambda a, b, c: b & ~F32.sign if c else a ^ F32.sign,
        *(WORD, WORD, one_of([0, 1])),
    )
    quarters = one_of([F32.code(i / 4) for i in range(-9, 10, 2)])
    for (modifier, factor), clamp in product({"mul:2": 2, "mul:4": 4, "div:2": 0.5}.items(), (False, True)):

        def scaled(a: int, b: int, factor: float = factor) -> int:
            return F32.code(F32.value(a) * F32.value(b) * factor)

        # An output modifier needs subnormals flushed, and MODE.IEEE clear where there is one.
        result = partial(clamped, F32, scaled) if clamp else scaled
        case = plain("v_mul_f32", result, quarters, quarters, suffix="clamp " * clamp + modifier)
        yield in_mode(case, 4, 6, 0b010000) if target.generation < 12 else in_mode(case, 4, 4, 0)
    for halves in (0b0000, 0b1000, 0b0101, 0b1110):
        yield on_halves("v_fma_f16", arithmetic("fma", F16), halves, *[reals(F16)] * 3, items=F16)
    yield each_lane(
        "v_pack_b32_f16 $d, -$a.h, |$b.l| OR v_pack_b32_f16 $d, -$a, |$b| op_sel:[1,0,0]",
        lambda a, b: join([a >> 16 ^ F16.sign, b & ~F16.sign], 16),
        *[reals(F16)] * 2,
        items=F16,
    )


def packed_cases() -> Iterator[Case]:
    for (suffix, of), (name, (count, _)) in product({"f16": F16, "bf16": BF16, "f32": F32}.items(), ARITHMETIC.items()):
        result, sources = arithmetic(name, of), [reals(of, 2)] * count
        yield packed(f"v_pk_{name}_{suffix}", result, *sources, items=of)
        yield packed(f"v_pk_{name}_{suffix}", partial(clamped, of, result), *sources, suffix="clamp", items=of)
    # An inline real fills the low item only.
    for suffix, of, flag, high in [("f16", F16, 0, 2.0), ("f16", F16, 1, 0.0), ("f32", F32, 0, 2.0)]:

        def plus(a: int, of: Float = of, high: float = high) -> int:
            low_item, high_item = map(of.value, split(a, of.bits, 2))
            return join([of.code(fma(low_item, 1.0, 2.0)), of.code(fma(high_item, 1.0, high))], of.bits)

        yield each_lane(
            f"v_pk_add_{suffix} $d, $a, 2.0 op_sel_hi:[1,{flag}]", plus, reals(of, 2), d=reals(of, 2), items=of
        )
    fused = arithmetic("fma", F16)
    yield plain(
        "v_pk_fmac_f16",
        lambda *x: join([fused(*[field(code, i, 16) for code in x]) for i in (0, 1)], 16),
        *[reals(F16)] * 2,
        reads_d=True,
        d=reals(F16),
        items=F16,
    )
    for flags in range(4):
        yield plain(
            "v_pk_mov_b32",
            lambda a, b, flags=flags: join([field(a, flags & 1, 32), field(b, flags >> 1, 32)], 32),
            *[noise(2)] * 2,
            suffix=f"op_sel:{bit_list(flags, 2)}",
            d=noise(2),
        )


def mixed_cases() -> Iterator[Case]:
    """op_sel_hi marks the 16-bit sources, and op_sel chooses their halves."""
    for (suffix, narrow), (narrows, halves) in product(
        [("f16", F16), ("bf16", BF16)], [(7, 5), (3, 2), (4, 0), (0, 0)]
    ):
        formats = [narrow if narrows >> i & 1 else F32 for i in range(3)]

        def exact(*codes: int, formats: list[Float] = formats, halves: int = halves) -> float:
            a, b, c = (of.value(codes[i] >> 16 * (halves >> i & 1)) for i, of in enumerate(formats))
            return fma(-a, abs(b), c)

        def into_half(*codes: int, half: int, exact: Callable = exact, narrow: Float = narrow) -> int | None:
            value = exact(*codes)
            # The guides do not say whether the sum is rounded to f32 on the way.
            agree = narrow.code(value) == narrow.code(F32.value(F32.code(value)))
            return with_field(codes[3], half, 16, narrow.code(value)) if agree else None

        tail = f"$d, -$a, |$b|, $c op_sel:{bit_list(halves, 3)} op_sel_hi:{bit_list(narrows, 3)}"
        sources = [reals(of) for of in formats]
        name = "v_fma_mix_f32" + "_bf16" * (narrow == BF16)
        yield each_lane(f"{name} {tail}", lambda *x, exact=exact: F32.code(exact(*x)), *sources, items=F32)
        for half, name in enumerate(["lo", "hi"]):
            text = f"v_fma_mix{name}_{suffix} {tail}"
            yield each_lane(text, partial(into_half, half=half), *sources, reads_d=True, items=narrow)


def dot_cases(target: Target) -> Iterator[Case]:
    """On small odd numbers, for which the order of the sum and its rounding do not matter.

    RDNA3 takes a unit in the last place from a negative term, as its matrix instructions do.
    """
    odd = [float(i) for i in range(1 if target.generation == 11 else -7, 8, 2)]
    sums = one_of([F32.code(x) for x in odd])
    for suffix, of in [("f16", F16), ("bf16", BF16)]:
        pairs = one_of([join([of.code(x), of.code(y)], 16) for x in odd for y in odd])

        def dot(a: int, b: int, c: int, of: Float = of) -> int:
            return F32.code(of.value(a) * of.value(b) + of.value(a >> 16) * of.value(b >> 16) + F32.value(c))

        yield plain(f"v_dot2_f32_{suffix}", dot, pairs, pairs, sums)
        yield plain(f"v_dot2c_f32_{suffix}", dot, pairs, pairs, reads_d=True, d=sums)
        if target.name in ("gfx1100", "gfx1201"):
            # These ignore the modifier.
            yield plain(f"v_dot2_f32_{suffix}", dot, pairs, pairs, sums, suffix="clamp")


def rounding_cases() -> Iterator[Case]:
    """MODE has two bits for f32, and then two for f16 and f64."""
    for rounding in list(Rounding)[1:]:
        for (suffix, of), (name, (count, _)) in product(FORMATS.items(), ARITHMETIC.items()):
            case = sized(f"v_{name}_{suffix}", of, arithmetic(name, of, rounding), count)
            yield in_mode(case, 0 if of == F32 else 2, 2, int(rounding))
        to_f32 = partial(F32.code, rounding=rounding)
        halved = sized("v_cvt_f16_f32", F16, lambda a, r=rounding: F16.code(F32.value(a), r), 1)
        conversions = [
            plain("v_cvt_f32_f64", lambda a, f=to_f32: f(F64.value(a)), reals(F64), items=F32),
            replace(halved, text=halved.text.replace("$a.l", "$a"), sources=[reals(F32)]),
        ]
        yield from (in_mode(case, 0, 4, 5 * rounding) for case in conversions)
        case = plain("v_add_f32", arithmetic("add", F32, rounding), *[reals(F32)] * 2, items=F32)
        yield replace(case, text=f"s_round_mode {int(rounding)}; {case.text}; s_round_mode 0")
    yield in_mode(sized("v_mul_f32", F32, arithmetic("mul", F32), 2), 2, 2, 3)


def flushing(of: Float, name: str, mode: int, *codes: int) -> int | None:
    """The mode's low bit keeps subnormal sources, and its high bit subnormal results."""
    code = arithmetic(name, of)(*[x if mode & 1 else of.flushed(x) for x in codes])
    if mode & 2:
        return code
    # The guides do not say whether a result is flushed before it is rounded.
    return None if code & ~of.sign == 1 << of.fraction_bits else of.flushed(code)


def subnormal_cases() -> Iterator[Case]:
    for (suffix, of), mode, name in product(FORMATS.items(), range(3), ("add", "mul")):
        words = max(of.bits // 32, 1)
        tiny = Kind(lambda rng, _, of=of: rng.randrange(3 << of.fraction_bits) | of.sign * rng.randrange(2), words)
        factors = one_of([of.code(x) for x in (0.25, -0.75, 1.0, 16.0)], words)
        case = sized(f"v_{name}_{suffix}", of, partial(flushing, of, name, mode), 2)
        case = replace(case, sources=[tiny, tiny if name == "add" else factors])
        yield in_mode(case, 4 if of == F32 else 6, 2, mode)
        if of == F32:
            yield replace(case, text=f"s_denorm_mode {12 + mode}; {case.text}; s_denorm_mode 15")


def overflow_cases() -> Iterator[Case]:
    for name, (count, _) in ARITHMETIC.items():
        yield saturating(sized(f"v_{name}_f16", F16, arithmetic(name, F16, clamp=True), count))
    for suffix, of in [("f16", F16), ("bf16", BF16)]:
        yield saturating(packed(f"v_pk_mul_{suffix}", arithmetic("mul", of, clamp=True), *[reals(of)] * 2, items=of))


def cases(target: Target) -> list[Case]:
    groups = [order_cases(), unary_cases(), modifier_cases(target), packed_cases(), mixed_cases(), dot_cases(target)]
    return [case for group in [*groups, rounding_cases(), subnormal_cases(), overflow_cases()] for case in group]
