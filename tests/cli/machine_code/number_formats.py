"""Exact arithmetic on bit patterns, and operands drawn with their edge values."""

import math
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from functools import cached_property
from random import Random


def ones(count: int) -> int:
    return (1 << count) - 1


def signed(code: int, bits: int = 32) -> int:
    code &= ones(bits)
    return code - (code >> (bits - 1) << bits)


def field(code: int, index: int, bits: int) -> int:
    return code >> (index * bits) & ones(bits)


def split(code: int, bits: int, count: int) -> list[int]:
    return [field(code, i, bits) for i in range(count)]


def join(items: list[int], bits: int) -> int:
    return sum((item & ones(bits)) << (i * bits) for i, item in enumerate(items))


def with_field(code: int, index: int, bits: int, item: int) -> int:
    return code & ~(ones(bits) << (index * bits)) | (item & ones(bits)) << (index * bits)


def saturate(value: int, bits: int, is_signed: bool) -> int:
    low = -(1 << (bits - 1)) if is_signed else 0
    return max(low, min(value, low + ones(bits)))


def draw_integer(rng: Random, bits: int) -> int:
    match rng.randrange(6):
        case 0:
            return rng.choice([0, 1, ones(bits), ones(bits - 1), 1 << (bits - 1)])
        case 1:
            return ((1 << rng.randrange(bits)) - rng.randrange(2)) * rng.choice([1, -1]) & ones(bits)
        case 2:
            return rng.randrange(-8, 70) & ones(bits)
        case 3:
            return rng.getrandbits(rng.randint(1, bits))
    return rng.getrandbits(bits)


class Rounding(IntEnum):
    """The values of MODE.FP_ROUND."""

    NEAREST_EVEN = 0
    UP = 1
    DOWN = 2
    TOWARD_ZERO = 3


@dataclass(frozen=True)
class Float:
    """A binary format. The codes given here are those of positive values."""

    exponent_bits: int
    fraction_bits: int
    bias: int
    largest: int
    infinity: int | None = None
    nan: int | None = None

    @cached_property
    def bits(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @cached_property
    def sign(self) -> int:
        return 1 << (self.bits - 1)

    def is_nan(self, code: int) -> bool:
        return math.isnan(self.value(code))

    def value(self, code: int) -> float:
        """Bits above the format's are ignored."""
        magnitude = code & (self.sign - 1)
        if magnitude == self.infinity:
            value = math.inf
        elif magnitude > self.largest or code & ones(self.bits) == self.nan:
            value = math.nan
        else:
            exponent = max(magnitude >> self.fraction_bits, 1)
            significand = magnitude - ((exponent - 1) << self.fraction_bits)
            value = math.ldexp(significand, exponent - self.bias - self.fraction_bits)
        return -value if code & self.sign else value

    def code(self, value: float | Fraction, rounding: Rounding = Rounding.NEAREST_EVEN, clamp: bool = False) -> int:
        """Rounds once. With `clamp`, or in a format without NaN, a finite value stays finite."""
        is_float = isinstance(value, float)
        if is_float and math.isnan(value):
            assert self.nan is not None
            return self.nan
        negative = math.copysign(1, value) < 0 if is_float else value < 0
        beyond = self.infinity or self.nan or self.largest
        if is_float and math.isinf(value):
            return beyond | self.sign * negative
        outward = rounding == (Rounding.DOWN if negative else Rounding.UP)
        magnitude, rest, unit = self.truncate(value)
        if rounding == Rounding.NEAREST_EVEN:
            magnitude += 2 * rest + magnitude % 2 > unit
        else:
            magnitude += outward and rest > 0
        if magnitude > self.largest:
            magnitude = beyond if not clamp and (outward or rounding == Rounding.NEAREST_EVEN) else self.largest
        if magnitude == 0 and self.nan == self.sign:
            return 0
        return magnitude | self.sign * negative

    def truncate(self, value: float | Fraction) -> tuple[int, int, int]:
        """The code at or below the magnitude, and the way from there to the next code as numerator and denominator.

        The value's denominator must be a power of two.
        """
        numerator, denominator = abs(value).as_integer_ratio()
        if numerator == 0:
            return 0, 0, 1
        exponent = max(numerator.bit_length() - denominator.bit_length(), 1 - self.bias)
        shift = self.fraction_bits - exponent
        unit = denominator << max(-shift, 0)
        significand, rest = divmod(numerator << max(shift, 0), unit)
        return ((exponent + self.bias - 1) << self.fraction_bits) + significand, rest, unit

    def flushed(self, code: int) -> int:
        """A subnormal becomes the zero of its sign."""
        return code if code & (self.sign - 1) >= 1 << self.fraction_bits else code & self.sign

    def draw(self, rng: Random) -> int:
        """Never a signalling NaN. For the formats of 16 bits and more."""
        normal = 1 << self.fraction_bits
        match rng.randrange(10):
            case 0:
                edges = [0, 0, 1, normal - 1, normal, self.bias * normal, self.largest, self.infinity, self.nan]
                magnitude = rng.choice(edges)
            case 1:
                magnitude = rng.randrange(3 * normal)
            case 2:
                magnitude = rng.randrange(self.largest)
            case 3:
                power = 2.0 ** rng.choice([7, 8, 15, 16, 24, 31, 32, 63, 64])
                magnitude = min(self.code(power) + rng.randint(-1, 1), self.largest)
            case 4 | 5:
                magnitude = self.code(rng.randrange(40) / 4)
            case _:
                magnitude = (self.bias + rng.randint(-5, 6)) * normal + rng.randrange(normal)
        return magnitude | self.sign * rng.randrange(2)


def ieee(exponent_bits: int, fraction_bits: int) -> Float:
    infinity = ones(exponent_bits) << fraction_bits
    quiet = infinity | 1 << (fraction_bits - 1)
    return Float(exponent_bits, fraction_bits, ones(exponent_bits - 1), infinity - 1, infinity, quiet)


F64 = ieee(11, 52)
F32 = ieee(8, 23)
F16 = ieee(5, 10)
BF16 = ieee(8, 7)
E5M2 = ieee(5, 2)
E4M3 = Float(exponent_bits=4, fraction_bits=3, bias=7, largest=0x7E, nan=0x7F)
E4M3_FNUZ = Float(exponent_bits=4, fraction_bits=3, bias=8, largest=0x7F, nan=0x80)
E5M2_FNUZ = Float(exponent_bits=5, fraction_bits=2, bias=16, largest=0x7F, nan=0x80)
E2M3 = Float(exponent_bits=2, fraction_bits=3, bias=1, largest=0x1F)
E3M2 = Float(exponent_bits=3, fraction_bits=2, bias=3, largest=0x1F)
E2M1 = Float(exponent_bits=2, fraction_bits=1, bias=1, largest=0x7)


def same(expected: int, actual: int, bits: int, items: Float | None) -> bool:
    """Equal bits, except that among floating-point items any NaN stands for any other."""
    if expected == actual or items is None:
        return expected == actual
    count = bits // items.bits
    pairs = zip(split(expected, items.bits, count), split(actual, items.bits, count), strict=True)
    return all(x == y or (items.is_nan(x) and items.is_nan(y)) for x, y in pairs)


def fma(a: float, b: float, c: float, rounding: Rounding = Rounding.NEAREST_EVEN) -> float | Fraction:
    """The exact a * b + c. The rounding decides only the sign of a zero."""
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    if exact := Fraction(a) * Fraction(b) + Fraction(c):
        return exact
    signs = {math.copysign(1, a) * math.copysign(1, b), math.copysign(1, c)}
    return -0.0 if signs == {-1} or (len(signs) == 2 and rounding == Rounding.DOWN) else 0.0
