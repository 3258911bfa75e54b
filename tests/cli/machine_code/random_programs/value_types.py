"""The types of a random program's values."""

from dataclasses import dataclass, replace
from random import Random

from number_formats import BF16, F16, F32, F64, Float, draw_integer, join


@dataclass(frozen=True)
class Type:
    element_name: str
    element_bits: int
    format: Float | None = None
    count: int = 1

    def __str__(self) -> str:
        return self.element_name if self.count == 1 else f"{self.element_name}x{self.count}"

    @property
    def bits(self) -> int:
        return self.element_bits * self.count

    @property
    def element(self) -> "Type":
        return replace(self, count=1)

    @property
    def is_signed(self) -> bool:
        return self.element_name.startswith("i")

    def draw(self, rng: Random) -> int:
        if self == BOOL:
            return rng.randrange(2)
        bits = self.element_bits
        return join(
            [self.format.draw(rng) if self.format else draw_integer(rng, bits) for _ in range(self.count)], bits
        )


BOOL = Type("bool", 8)
INTEGERS = [Type(f"{sign}{bits}", bits) for bits in (8, 16, 32, 64) for sign in "iu"]
WIDE_INTEGERS = [Type("i128", 128), Type("u128", 128)]
FLOATS = [Type("f16", 16, F16), Type("bf16", 16, BF16), Type("f32", 32, F32), Type("f64", 64, F64)]
SCALARS = {str(t): t for t in [BOOL, *INTEGERS, *WIDE_INTEGERS, *FLOATS]}
VECTORS = [
    replace(SCALARS[name], count=count)
    for count, names in {2: "i16 u16 i32 u64 f16 bf16 f32 f64", 4: "i8 u8 i16 u32 f16 f32"}.items()
    for name in names.split()
]
TYPES = SCALARS | {str(t): t for t in VECTORS}
