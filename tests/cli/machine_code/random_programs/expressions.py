"""The expressions of random programs. Each has a defined result for all operands.

In a template `a`, `b` and `c` are operands of the type `T`, `p` is a bool, and `n` a u32. `T` has `N` bits. `U` is the
unsigned type of that size, and `W` the same but of 32 bits at least, in which arithmetic wraps. `K` is a
constant below N.

Two kinds are left out, since LLVM 22 miscompiles them: `clzg(x, -1)` and `ctzg(x, -1)` of 8 or 16 bits, for which it
counts in 32, and the 48-bit product of 24-bit factors, whose masks it drops if an addition follows.
"""

import re
from dataclasses import dataclass

from random_programs.value_types import BOOL, FLOATS, INTEGERS, SCALARS, TYPES, VECTORS, WIDE_INTEGERS, Type


@dataclass(frozen=True)
class Expression:
    result: Type
    operand: Type
    template: str


def templates(text: str) -> list[str]:
    """One a line, with `[[x y]]` standing for both, and the builtins' long prefixes as `@` and `@@`."""
    text = text.replace("@@", "__builtin_elementwise_").replace("@", "__builtin_")
    return [template for line in text.strip().splitlines() for template in alternatives(line.strip())]


def alternatives(line: str) -> list[str]:
    if not (choice := re.search(r"\[\[(.*?)\]\]", line)):
        return [line]
    return [t for x in choice[1].split() for t in alternatives(line[: choice.start()] + x + line[choice.end() :])]


ANY_INTEGER = templates("""
    W(a) [[+ - *]] W(b)
    a [[& | ^ &~ |~ ^~]] b
    [[- ~]]W(a)
    W(a) << [[n%N K]]
    a >> [[n%N K]]
    [[lesser greater]](a, b)
    p ? a : b
    @popcountg(U(a))
    @[[clzg ctzg]](U(a), N)
""")
INTEGER = templates("""
    b == 0 || b == T(-1) ? a : a [[/ %]] b
    a [[/ %]] T(K + 3)
    @rotate[[left right]]N(a, [[n K]])
    @bitreverseN(a)
    @@[[add sub]]_sat(a, b)
    a < 0 ? -W(a) : W(a)
    a > b ? W(a) - W(b) : W(b) - W(a)
    W(a) * W(b) + W(c)
    W(a) * [[K 0x1234567]] + W(b)
    W(a) + W(b) + W(c)
    W(a) [[+ -]] W(b) [[+ -]] (b < c)
    (W(a) << K % 5) [[+ |]] W(b)
    (W(a) + W(b)) << n % N
    W(a ^ b) + W(c)
    (a [[& | ^]] b) [[| ^]] c
    (a & b) | (~a & c)
    (a >> K) & 0x1f
    (U(a) >> n % N) & ((W(1) << U(b) % N) - 1)
    ((W(1) << n % N) - 1) << U(a) % N
    T(W(a) << K / 2) >> K
    W(a) [[| &~]] (W(1) << n % N)
    [[lesser greater]]([[lesser greater]](a, b), c)
    lesser(greater(a, T(K)), T(100))
    greater(lesser(a, b), lesser(greater(a, b), c))
    (i128(a) * u128(b)) >> N
""")
WORD = templates("""
    @bswapN(a)
    @[[clzg ctzg]](U(a), -1)
    u32((a & 0xffffff) * u64(b & 0xffffff) >> [[0 32]])
    u32(i64(i32(u32(a) << 8) >> 8) * (i32(u32(b) << 8) >> 8) >> [[0 32]])
    u32([[u16 i16 i8]](a)) * u32([[u8 i16]](b)) + u32(c)
    u64([[u32 i32]](a)) * u64(i32(b)) + u64(c)
    u64(u32(a)) * u32(b) + u64(c)
    (a & 0xff00) | (U(b) >> (N - 8)) | u32(u8(c)) << 24
    u32(u16(a >> [[0 N/2]])) | u32(u16(b >> [[0 N/2]])) << 16
    u8(a >> 8) [[+ * ^]] i8(b >> (N - 8))
    (u64(a) << 32 | u32(b)) >> n % 32
""")
INTEGER_TEST = templates("""
    a [[< <= == != >= >]] [[b T(K)]]
    (a >> n % N) & 1
""")
OVERFLOW_TEST = templates("({ T r; @[[add sub mul]]_overflow(a, b, &r); })")
LOGIC = templates("""
    a [[& | ^ == &! |!]] b
    p ? a : b
""")
# Each operation is cast, since the host may otherwise keep 16-bit values in float.
ANY_FLOAT = templates("""
    a [[+ - * /]] b
    a [[+ *]] T([[0.5 -4.0 3.25]])
    T(a * b) [[+ -]] c
    T(-@@abs(a)) [[+ *]] b
    [[- @@abs]](a)
    @@copysign(a, or_one(b))
    @@[[floor ceil trunc rint round]](a)
    p ? [[a T(-a)]] : b
    a < b ? a : b
    T(@@[[minnum maxnum]](a, b)) + T(0)
    T(@@[[minnum maxnum]](@@[[minnum maxnum]](a, b), c)) + T(0)
    T(@@minnum(@@maxnum(a, T(0)), T([[1 4]]))) + T(0)
    @@[[minimum maximum]](a, b)
    @@[[minimum maximum]](@@[[minimum maximum]](a, b), c)
""")
# `F` is the suffix of the builtins for T.
IEEE_FLOAT = templates("""
    FMA([[a T(-a)]], b, [[c T(-c) T(3.25)]])
    FMA(a, T(3.25), c)
    @sqrtF(a)
    @ldexpF(a, [[i8(n) i32(n)]])
    ({ int e; @frexpF(a, &e); })
    ({ int e; @frexpF(a, &e); @isfinite(a) ? e : 0; })
""")
FLOAT_TEST = templates("""
    [[! !!]](a [[< <= == >= >]] b)
    [[! !!]]@[[islessgreater isunordered]](a, b)
    @[[isnan isinf isfinite isnormal]](a)
    @isfpclass(a, [[0x90 0x264 0x10b]])
""")
ANY_VECTOR = templates("""
    p ? a : b
    ({ T r = a; r[n % COUNT] = b[K % COUNT]; r; })
    ({ T r = a; r[K % COUNT] = b[n % COUNT]; r; })
""")
INTEGER_VECTOR = templates("""
    T(U(a) [[+ - *]] U(b))
    T(U(a) * U(b) + U(c))
    T(U(a) + U(K))
    a [[& ^]] b
    T(U(a) << (U(b) & U(N - 1)))
    a >> (b & T(N - 1))
    @@[[min max add_sat sub_sat]](a, b)
    @@[[min max]](@@[[min max]](a, b), c)
""")
FLOAT_VECTOR = templates("""
    a [[+ - *]] b
    a [[+ *]] T([[2.0 3.25]])
    -a
    T(@@[[minnum maxnum]](a, b)) + T(0)
    @@[[minimum maximum]](a, b)
""")
MIXED_PRECISION = templates("@fmaf(f32(a), f32(b), [[f32(c) f32(n)]])")


def conversion(source: Type, result: Type) -> str | None:
    # Through float, since a conversion to bf16 rounds twice on some machines and once on others.
    operand = "f32(a)" if "bf16" in (str(source), str(result)) else "a"
    if 128 in (source.bits, result.bits) and (source.format or result.format):
        return None
    if not source.format or result.format or result == BOOL:
        return operand
    wide = "a" if source.bits == 64 else "f32(a)"
    limit = f"0x1p{result.bits - result.is_signed}f"
    low = f">= -{limit}" if result.is_signed else "> -1"
    return f"{wide} {low} && {wide} < {limit} ? {result}({operand}) : {result}(0)"


def scalar_expressions() -> list[Expression]:
    words = [t for t in INTEGERS if t.bits >= 32]
    groups = [
        (ANY_INTEGER, INTEGERS + WIDE_INTEGERS, None),
        (INTEGER, INTEGERS, None),
        (WORD, words, None),
        (INTEGER_TEST, INTEGERS + WIDE_INTEGERS, BOOL),
        (OVERFLOW_TEST, INTEGERS, BOOL),
        (LOGIC, [BOOL], None),
        (ANY_FLOAT, FLOATS, None),
        (IEEE_FLOAT, [t for t in FLOATS if str(t) != "bf16"], None),
        (FLOAT_TEST, FLOATS, BOOL),
        (MIXED_PRECISION, FLOATS[:2], SCALARS["f32"]),
    ]
    found = [
        # For gfx1250, LLVM 22 multiplies bf16 by a multiply-add of +0, which loses the sign of a zero.
        Expression(result or t, t, f"T({text}) + T(0)" if str(t) == "bf16" and "*" in text else text)
        for texts, types, result in groups
        for t in types
        for text in texts
    ]
    pairs = [(s, r) for s in SCALARS.values() for r in SCALARS.values() if s != r]
    return found + [Expression(r, s, text) for s, r in pairs if (text := conversion(s, r))]


def vector_expressions() -> list[Expression]:
    found = []
    for t in VECTORS:
        shuffles = {2: ["1, 2", "3, 1", "0, 2"], 4: ["7, 0, 5, 2", "1, 1, 4, 3"]}[t.count]
        texts = ANY_VECTOR + (FLOAT_VECTOR if t.format else INTEGER_VECTOR)
        texts += [f"__builtin_shufflevector(a, b, {order})" for order in shuffles]
        if t.element_name in ("f16", "f32", "f64"):
            texts.append("T{" + ", ".join(f"FMA(a[{i}], b[{i}], c[{t.count - 1 - i}])" for i in range(t.count)) + "}")
        found += [Expression(t, t, text) for text in texts]
        found += [Expression(t.element, t, "a[n % COUNT]"), Expression(t.element, t, "a[COUNT - 1]")]
        found.append(Expression(t, t.element, f"{t}{{{', '.join('abca'[: t.count])}}}"))
        for r in VECTORS:
            if r != t and r.count == t.count:
                items = [re.sub(r"\ba\b", f"a[{i}]", conversion(t.element, r.element)) for i in range(t.count)]
                found.append(Expression(r, t, f"{r}{{{', '.join(f'{r.element}({item})' for item in items)}}}"))
    return found


def reinterpretations() -> list[Expression]:
    found = []
    for t in FLOATS:
        integer = SCALARS[f"u{t.bits}"]
        found.append(Expression(integer, t, f"__builtin_bit_cast({integer}, or_one(a))"))
        found.append(Expression(t, integer, f"or_one(__builtin_bit_cast({t}, a))"))
    integers = [t for t in TYPES.values() if not t.format and t != BOOL]
    pairs = [(s, r) for s in integers for r in integers if s.bits == r.bits and s.count != r.count]
    return found + [Expression(r, s, f"__builtin_bit_cast({r}, a)") for s, r in pairs]


def spelled(template: str, t: Type, constant: int) -> str:
    """The template with everything but its operands filled in."""
    bits = t.element_bits
    suffix = {16: "f16", 32: "f"}.get(bits, "")
    words = {
        "T": str(t),
        "U": f"u{bits}" if t.count == 1 else f"u{bits}x{t.count}",
        "W": f"u{max(bits, 32)}",
        "K": str(constant % bits),
        "COUNT": str(t.count),
        "FMA": "FMA_F16" if bits == 16 else f"__builtin_fma{suffix}",
    }
    text = re.sub(r"\w+", lambda word: words.get(word[0], word[0]), template)
    return re.sub(r"(?<=[a-z])F\b", suffix, re.sub(r"N\b", str(bits), text))


EXPRESSIONS = scalar_expressions() + vector_expressions() + reinterpretations()
