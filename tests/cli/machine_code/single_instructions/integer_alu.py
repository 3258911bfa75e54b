"""The vector ALU's integer instructions: fields, sums of differences, dot products, carries, SDWA and packed forms."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from random import Random

from gpu_targets import Target
from number_formats import F16, F32, field, join, ones, saturate, signed, split, with_field
from single_instructions.cases import (
    BYTES,
    HALVES,
    LONG,
    NOISE,
    WORD,
    Case,
    Kind,
    each_lane,
    noise,
    on_halves,
    one_of,
    packed,
    plain,
    reals,
)


def read(code: int, bits: int, sign: str) -> int:
    """`sign` is 'i' or 'u', as in a mnemonic."""
    return signed(code, bits) if sign == "i" else code & ones(bits)


def permuted_bytes(a: int, b: int, selects: int) -> int:
    data = split(a << 32 | b, 8, 8)
    choices = [*data, *(255 * (data[i] >> 7) for i in (1, 3, 5, 7)), 0, 255]
    return join([choices[min(select, 13)] for select in split(selects, 8, 4)], 8)


def truth_table(table: int, a: int, b: int, c: int) -> int:
    result = 0
    for row in range(8):
        if table >> row & 1:
            result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result


def differences(a: int, b: int, bits: int, masked: bool = False) -> int:
    pairs = zip(split(a, bits, 32 // bits), split(b, bits, 32 // bits), strict=True)
    return sum(abs(x - y) for x, y in pairs if y or not masked)


def sliding_differences(a: int, b: int, c: int, bits: int, masked: bool) -> int:
    return join([differences(a >> 8 * i, b, 8, masked) + field(c, i, bits) for i in range(4)], bits)


def bit_cases() -> Iterator[Case]:
    ternary = {
        "v_bfe_u32": lambda a, b, c: a >> b % 32 & ones(c % 32),
        "v_bfe_i32": lambda a, b, c: signed(signed(a) >> b % 32, c % 32) if c % 32 else 0,
        "v_bfi_b32": lambda a, b, c: a & b | ~a & c,
        "v_alignbit_b32": lambda a, b, c: (a << 32 | b) >> c % 32,
        "v_lshl_add_u32": lambda a, b, c: (a << b % 32) + c,
        "v_add_lshl_u32": lambda a, b, c: (a + b) << c % 32,
        "v_lshl_or_b32": lambda a, b, c: a << b % 32 | c,
        "v_and_or_b32": lambda a, b, c: a & b | c,
        "v_xad_u32": lambda a, b, c: (a ^ b) + c,
        "v_xor3_b32": lambda a, b, c: a ^ b ^ c,
        "v_mad_u32": lambda a, b, c: a * b + c,
        "v_sad_u32": lambda a, b, c: abs(a - b) + c,
        "v_sad_u16": lambda a, b, c: differences(a, b, 16) + c,
        "v_sad_u8": lambda a, b, c: differences(a, b, 8) + c,
        "v_sad_hi_u8": lambda a, b, c: (differences(a, b, 8) << 16) + c,
        "v_msad_u8": lambda a, b, c: differences(a, b, 8, masked=True) + c,
        "v_lerp_u8": lambda a, b, c: join(
            [(field(a, i, 8) + field(b, i, 8) + field(c, i, 8) % 2) // 2 for i in range(4)], 8
        ),
    }
    for name, result in ternary.items():
        yield plain(name, result, WORD, WORD, WORD)
    selects = Kind(lambda rng, _: join([rng.choice([*range(15), 0x80, 0xFF]) for _ in range(4)], 8))
    yield plain("v_perm_b32", permuted_bytes, NOISE, NOISE, selects)
    yield plain("v_alignbyte_b32", lambda a, b, c: (a << 32 | b) >> 8 * (c % 4), NOISE, NOISE, one_of(range(8)))
    yield plain("v_bfm_b32", lambda a, b: ones(a % 32) << b % 32, WORD, WORD)
    yield plain("v_bcnt_u32_b32", lambda a, b: a.bit_count() + b, WORD, WORD)
    yield plain("v_ffbh_u32", lambda a: 32 - a.bit_length() if a else -1, WORD)
    yield plain("v_ffbh_i32", lambda a: 32 - signed(min(a, a ^ ones(32))).bit_length() if a % ones(32) else -1, WORD)
    yield plain("v_ffbl_b32", lambda a: (a & -a).bit_length() - 1, WORD)
    yield plain("v_prng_b32", lambda a: a << 1 ^ 197 * (a >> 31), WORD)
    yield plain("v_lshl_add_u64", lambda a, b, c: (a << b) + c, LONG, one_of(range(5)), LONG, d=LONG)
    yield plain("v_lshlrev_b64", lambda a, b: b << a % 64, WORD, LONG, d=LONG)
    yield plain("v_ashrrev_i64", lambda a, b: signed(b, 64) >> a % 64, WORD, LONG, d=LONG)
    yield each_lane("v_swap_b32 $d0, $d1", lambda d: d >> 32 | d << 32, reads_d=True, d=noise(2))
    text = "v_accvgpr_write_b32 a1, $a; $settle; v_accvgpr_mov_b32 a0, a1; $settle; v_accvgpr_read_b32 $d, a0"
    yield each_lane(text, lambda a: a, NOISE)
    for table in (0x6A, 0x01, 0xE8, 0x96, 0x1B):
        yield plain("v_bitop3_b32", partial(truth_table, table), NOISE, NOISE, NOISE, suffix=f"bitop3:{table:#x}")
    for name, bits, masked in [("qsad_pk_u16", 16, False), ("mqsad_pk_u16", 16, True), ("mqsad_u32", 32, True)]:
        sums = noise(bits // 8)
        yield plain(f"v_{name}_u8", partial(sliding_differences, bits=bits, masked=masked), LONG, BYTES, sums, d=sums)


def dot(a: int, b: int, c: int, bits: int, signs: str, clamp: bool = False) -> int:
    """`signs` are those of A, B and C."""
    products = [read(a >> i, bits, signs[0]) * read(b >> i, bits, signs[1]) for i in range(0, 32, bits)]
    total = sum(products) + read(c, 32, signs[2])
    return saturate(total, 32, signs[2] == "i") if clamp else total


def dot_cases() -> Iterator[Case]:
    for bits, clamp in product((4, 8, 16), (False, True)):
        name, suffix = f"v_dot{32 // bits}", " clamp" * clamp
        for s in "iu":
            result = partial(dot, bits=bits, signs=3 * s, clamp=clamp)
            # From gfx11 on, the assembler takes the signed name for the instruction with mixed signs.
            text = f"{name}_{s}32_{s}{bits} $d, $a, $b, $c{suffix}"
            if s == "i":
                text = f"{name}_i32_iu{bits} $d, $a, $b, $c neg_lo:[1,1,0]{suffix} OR {text}"
            yield each_lane(text, result, BYTES, BYTES, WORD)
        for signs, flags in [("iui", "1,0"), ("uii", "0,1")] * (bits < 16):
            result = partial(dot, bits=bits, signs=signs, clamp=clamp)
            yield plain(f"{name}_i32_iu{bits}", result, BYTES, BYTES, WORD, suffix=f"neg_lo:[{flags},0]{suffix}")
        if not clamp:
            yield plain(f"{name}c_i32_i{bits}", partial(dot, bits=bits, signs="iii"), BYTES, BYTES, reads_d=True)


def median(*values: int) -> int:
    return sorted(values)[1]


def typed_cases(target: Target, s: str) -> Iterator[Case]:
    """Instructions that come signed and unsigned."""

    def on(bits: int, result: Callable[..., int], clamp: bool = False) -> Callable[..., int]:
        def typed(*codes: int) -> int:
            value = result(*[read(code, bits, s) for code in codes])
            return saturate(value, bits, s == "i") if clamp else value

        return typed

    def product24(a: int, b: int) -> int:
        return read(a, 24, s) * read(b, 24, s)

    orders = {"min3": min, "max3": max, "med3": median}
    for name, result in orders.items():
        yield plain(f"v_{name}_{s}32", on(32, result), WORD, WORD, WORD)
        for halves in (0b0000, 0b1101, 0b0010):
            yield on_halves(f"v_{name}_{s}16", on(16, result), halves, HALVES, HALVES, HALVES)
    yield plain(f"v_minmax_{s}32", on(32, lambda a, b, c: max(min(a, b), c)), WORD, WORD, WORD)
    yield plain(f"v_maxmin_{s}32", on(32, lambda a, b, c: min(max(a, b), c)), WORD, WORD, WORD)
    for name, pick in [("min", min), ("max", max)]:
        result = on(32, lambda a, b, c, pick=pick: pick(saturate(a + b, 32, s == "i"), c))
        yield plain(f"v_add_{name}_{s}32", result, WORD, WORD, WORD)
        yield packed(f"v_pk_{name}_{s}16", on(16, pick), HALVES, HALVES)
        yield packed(f"v_pk_{name}3_{s}16", on(16, pick), HALVES, HALVES, HALVES)
    yield plain(f"v_mul_{s}32_{s}24", product24, WORD, WORD)
    yield plain(f"v_mul_hi_{s}32_{s}24", lambda a, b: product24(a, b) >> 32, WORD, WORD)
    yield plain(f"v_mad_{s}32_{s}24", lambda a, b, c: product24(a, b) + c, WORD, WORD, WORD)
    yield each_lane(
        f"v_mad_{s}32_{s}16 $d, $a.h, $b.l, $c OR v_mad_{s}32_{s}16 $d, $a, $b, $c op_sel:[1,0,0,0]",
        lambda a, b, c: read(a >> 16, 16, s) * read(b, 16, s) + c,
        *(HALVES, HALVES, WORD),
    )
    yield plain(
        f"v_cvt_pk_{s}16_{s}32", on(32, lambda *x: join([saturate(v, 16, s == "i") for v in x], 16)), WORD, WORD
    )
    yield each_lane(
        f"v_ashr_pk_{s}8_i32 $d, $a, $b, $c; v_and_b32 $d, 0xffff, $d",
        lambda a, b, c: join([saturate(signed(x) >> c % 32, 8, s == "i") for x in (a, b)], 8),
        *(WORD, WORD, WORD),
    )
    for clamp in (False, True):
        suffix = "clamp" * clamp
        for name, result in [("add", lambda a, b: a + b), ("sub", lambda a, b: a - b)]:
            name32 = f"v_{name}_{s}32" if target.generation == 9 else f"v_{name}_nc_{s}32"
            yield plain(name32, on(32, result, clamp), WORD, WORD, suffix=suffix)
            yield packed(f"v_pk_{name}_{s}16", on(16, result, clamp), HALVES, HALVES, suffix=suffix)
            if s == "i" or target.generation > 9:
                yield on_halves(name32[:-2] + "16", on(16, result, clamp), 0b101, HALVES, HALVES, suffix=suffix)
        mad = on(16, lambda a, b, c: a * b + c, clamp)
        yield packed(f"v_pk_mad_{s}16", mad, HALVES, HALVES, HALVES, suffix=suffix)
        yield on_halves(f"v_mad_{s}16", mad, 0b1010 * clamp, HALVES, HALVES, HALVES, suffix=suffix)


def packed_cases() -> Iterator[Case]:
    yield packed("v_pk_mul_lo_u16", lambda a, b: a * b, HALVES, HALVES)
    yield packed("v_pk_lshlrev_b16", lambda a, b: b << a % 16, HALVES, HALVES)
    yield packed("v_pk_lshrrev_b16", lambda a, b: b >> a % 16, HALVES, HALVES)
    yield packed("v_pk_ashrrev_i16", lambda a, b: signed(b, 16) >> a % 16, HALVES, HALVES)
    # An inline integer has 32 bits, of which op_sel_hi chooses a half.
    for constant, flag, halves in [
        (5, 0, (5, 5)),
        (5, 1, (5, 0)),
        (-3, 1, (-3, -1)),
        (0x12345678, 1, (0x5678, 0x1234)),
    ]:
        yield each_lane(
            f"v_pk_add_u16 $d, $a, {constant} op_sel_hi:[1,{flag}]",
            lambda a, halves=halves: join([a + halves[0], (a >> 16) + halves[1]], 16),
            HALVES,
        )
    yield each_lane(
        "v_sat_pk_u8_i16 $d.l, $a; v_and_b32 $d, 0xffff, $d OR v_sat_pk_u8_i16 $d, $a; v_and_b32 $d, 0xffff, $d",
        lambda a: join([saturate(signed(x, 16), 8, False) for x in split(a, 16, 2)], 8),
        HALVES,
    )


def carry_cases() -> Iterator[Case]:
    """The destination's last word is the carry, or the borrow."""
    forms = {
        "v_add_co_u32": lambda a, b, _: a + b,
        "v_sub_co_u32": lambda a, b, _: a - b,
        "v_subrev_co_u32": lambda a, b, _: b - a,
        "v_addc_co_u32 v_add_co_ci_u32": lambda a, b, c: a + b + c,
        "v_subb_co_u32 v_sub_co_ci_u32": lambda a, b, c: a - b - c,
        "v_subbrev_co_u32 v_subrev_co_ci_u32": lambda a, b, c: b - a - c,
    }
    for (names, result), mask in product(forms.items(), ("$vcc", "$mask")):
        carry_in = f", {mask}" * (" " in names)
        spellings = [
            f"v_cmp_ne_u32 {mask}, 0, $c; $settle; {name} $d0, {mask}, $a, $b{carry_in}; $settle;"
            f" v_cndmask_b32 $d1, 0, 1, {mask}"
            for name in names.split()
        ]
        yield each_lane(
            " OR ".join(spellings), lambda *x, f=result: f(*x) & ones(33), WORD, WORD, one_of([0, 1]), d=LONG
        )
    yield each_lane(
        "v_mad_u64_u32 v[8:9], $mask, $a, $b, $c; $settle; v_cndmask_b32 $d2, 0, 1, $mask",
        lambda a, b, c: a * b + c,
        *(WORD, WORD, LONG),
        d=noise(3),
    )


SELECTS = {f"BYTE_{i}": (i, 8) for i in range(4)} | {"WORD_0": (0, 16), "WORD_1": (1, 16), "DWORD": (0, 32)}


def sdwa(operation: Callable[..., int], selects: list[str], extends: list[bool], unused: str, *codes: int) -> int:
    *sources, d = codes
    values = []
    for code, select, extend in zip(sources, selects[1:], extends, strict=True):
        index, bits = SELECTS[select]
        values.append(read(field(code, index, bits), bits, "i" if extend else "u") & ones(32))
    index, bits = SELECTS[selects[0]]
    if unused == "PRESERVE":
        return with_field(d, index, bits, operation(*values))
    return read(operation(*values), bits, "i" if unused == "SEXT" else "u") << index * bits


def sdwa_cases() -> Iterator[Case]:
    rng = Random(2)
    operations = [
        ("v_mov_b32", 1, lambda a: a),
        ("v_add_u32", 2, lambda a, b: a + b),
        ("v_max_i32", 2, lambda a, b: max(a, b, key=signed)),
        ("v_mul_i32_i24", 2, lambda a, b: signed(a, 24) * signed(b, 24)),
    ]
    for destination, unused, _ in product(SELECTS, ("PAD", "SEXT", "PRESERVE"), range(2)):
        name, count, operation = rng.choice(operations)
        selects = [destination, *rng.choices(list(SELECTS), k=count)]
        extends = [rng.random() < 0.5 for _ in range(count)]
        sources = ", ".join(f"sext(${x})" if extend else f"${x}" for x, extend in zip("ab", extends, strict=False))
        text = f"{name}_sdwa $d, {sources} dst_sel:{destination} dst_unused:UNUSED_{unused}"
        text += "".join(f" src{i}_sel:{select}" for i, select in enumerate(selects[1:]))
        yield each_lane(text, partial(sdwa, operation, selects, extends, unused), *[NOISE] * count, reads_d=True)
    yield each_lane(
        "v_cmp_lt_i32_sdwa $mask, sext($a), $b src0_sel:BYTE_2 src1_sel:BYTE_1; $settle; v_cndmask_b32 $d, 0, 1, $mask",
        lambda a, b: int(signed(a >> 16, 8) < field(b, 1, 8)),
        *(NOISE, NOISE),
    )
    yield each_lane(
        "v_cvt_f32_f16_sdwa $d, -|$a| src0_sel:WORD_1",
        lambda a: F32.code(-abs(F16.value(a >> 16))),
        reals(F16),
        items=F32,
    )
    yield each_lane(
        "v_mul_f16_sdwa $d, -$a, $b dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:WORD_1 src1_sel:WORD_0",
        lambda a, b, d: with_field(d, 1, 16, F16.code(-F16.value(a >> 16) * F16.value(b))),
        *(reals(F16), reals(F16)),
        reads_d=True,
        items=F16,
    )


def dual_cases() -> Iterator[Case]:
    """Both halves of a dual instruction read their sources before either writes."""
    yield each_lane(
        "v_dual_mov_b32 $d0, $d1 :: v_dual_mov_b32 $d1, $d0", lambda d: d >> 32 | d << 32, reads_d=True, d=noise(2)
    )
    yield each_lane(
        "v_dual_mov_b32 $d0, 0x12345 :: v_dual_add_nc_u32 $d1, 0x12345, $d0",
        lambda d: join([0x12345, d + 0x12345], 32),
        reads_d=True,
        d=noise(2),
    )


def cases(target: Target) -> list[Case]:
    groups = [bit_cases(), dot_cases(), packed_cases(), carry_cases(), sdwa_cases(), dual_cases()]
    return [case for group in [*groups, typed_cases(target, "i"), typed_cases(target, "u")] for case in group]
