"""Writes a random program, which is a row of sections with a barrier between any two.

The host runs a section for one lane after the other. That gives the GPU's result because, within a section, lanes share
memory only through atomics whose order does not matter.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random

from random_programs.expressions import EXPRESSIONS, Expression, spelled
from random_programs.value_types import BOOL, INTEGERS, SCALARS, TYPES, Type

GROUPS = 2
GROUP_SIZE = 96  # The second wave of 64 is half empty.
LANES = GROUPS * GROUP_SIZE
MOST_ARGUMENTS = 24
U32 = SCALARS["u32"]
OPERAND = re.compile(r"\b[abcpn]\b")


@dataclass(frozen=True)
class Value:
    """The variable `v<row>`. An input has `codes`, one for each lane; any other value is stored in its row."""

    row: int
    type: Type
    text: str
    is_uniform: bool = False
    operands: tuple["Value", ...] = ()
    codes: tuple[int, ...] = ()

    def __str__(self) -> str:
        return f"v{self.row}"


@dataclass
class RandomProgram:
    values: list[Value] = field(default_factory=list)
    arguments: list[Value] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)
    sections: list[list[str]] = field(default_factory=list)


def weight(expression: Expression) -> int:
    """Types with instructions of their own come up more often than those that the compiler widens or splits."""
    t = expression.operand
    if t.element_name == "bf16" or t.element_bits in (8, 128) or t.bits > 64:
        return 1
    return 6 if t.format or t.bits == 32 else 3


class Generator:
    def __init__(self, seed: int) -> None:
        self.rng = Random(seed)
        self.program = RandomProgram()
        self.visible: list[Value] = []
        self.depth = 1
        # A weighted shuffle: no expression comes twice before all have come.
        self.deck = sorted(EXPRESSIONS, key=lambda e: self.rng.random() ** (1 / weight(e)))

    def write(self, line: str) -> None:
        self.program.sections[-1].append("  " * self.depth + line)

    @contextmanager
    def block(self, head: str) -> Iterator[None]:
        outer = len(self.visible)
        self.write(head + " {")
        self.depth += 1
        yield
        self.depth -= 1
        self.write("}")
        del self.visible[outer:]

    def start_section(self) -> None:
        self.program.sections.append([])
        self.visible.clear()

    def declare(self, value: Value) -> Value:
        self.program.values.append(value)
        self.visible.append(value)
        self.write(f"const {value.type} {value} = {value.text};")
        return value

    def define(self, t: Type, text: str, *operands: Value, is_uniform: bool = False) -> Value:
        value = self.declare(Value(len(self.program.values), t, f"{t}({text})", is_uniform, operands))
        self.write(f"AT({t}, out, {value.row}, lane) = {value};")
        return value

    def load(self, t: Type, is_uniform: bool) -> Value:
        row = len(self.program.values)
        if not is_uniform:
            # From a small supply, so that two operands are sometimes equal.
            supply = Random(str(t))
            common = [t.draw(supply) for _ in range(3)]
            codes = tuple(
                self.rng.choice(common) if self.rng.random() < 0.2 else t.draw(self.rng) for _ in range(LANES)
            )
            return self.declare(Value(row, t, f"AT({t}, in, {row}, lane)", codes=codes))
        if len(self.program.arguments) < MOST_ARGUMENTS and self.rng.random() < 0.4:
            value = Value(row, t, f"arguments.v{row}", True, codes=(t.draw(self.rng),) * LANES)
            self.program.arguments.append(value)
            return self.declare(value)
        codes = tuple(code for _ in range(GROUPS) for code in [t.draw(self.rng)] * GROUP_SIZE)
        return self.declare(Value(row, t, f"AT({t}, in, {row}, group * kGroupSize)", True, codes=codes))

    def pick(self, t: Type, is_uniform: bool = False, besides: tuple[Value, ...] = ()) -> Value:
        """Inputs are preferred, since long chains of operations end in zeros and NaNs."""
        known = [v for v in self.visible if v.type == t and v.is_uniform == is_uniform]
        known = [v for v in known if all(v is not other for other in besides)]
        if self.rng.random() < 0.7:
            known = [v for v in known if v.codes]
        return self.rng.choice(known) if known else self.load(t, is_uniform)

    def instantiate(self, expression: Expression, is_uniform: bool) -> tuple[str, dict[str, Value]]:
        text = spelled(expression.template, expression.operand, self.rng.randrange(128))
        operands: dict[str, Value] = {}
        for name in sorted(set(OPERAND.findall(text))):
            t = {"p": BOOL, "n": U32}.get(name, expression.operand)
            uniform = is_uniform or (bool(operands) and self.rng.random() < 0.15)
            operands[name] = self.pick(t, uniform, tuple(operands.values()))
        return text, operands

    def compute(self, expression: Expression | None = None) -> Value:
        expression = expression or self.deck.pop()
        is_uniform = self.rng.random() < (0.3 if expression.operand.bits in (32, 64) else 0.15)
        text, operands = self.instantiate(expression, is_uniform)
        text = OPERAND.sub(lambda name: str(operands[name[0]]), text)
        return self.define(expression.result, text, *operands.values(), is_uniform=is_uniform)

    def compute_a(self, t: Type) -> Value:
        return self.compute(self.rng.choice([e for e in EXPRESSIONS if e.result == t]))

    def any_type(self) -> Type:
        return self.rng.choice([t for t in TYPES.values() if t != BOOL])

    def fresh_name(self, stem: str) -> str:
        return f"{stem}{len(self.program.sections)}_{len(self.program.sections[-1])}"

    def body(self) -> None:
        for _ in range(self.rng.randint(1, 3)):
            self.compute()
        if self.depth < 4 and self.rng.random() < 0.35:
            self.rng.choice([self.branch, self.loop, self.switch, self.call])()

    def variable(self, t: Type) -> str:
        first = self.pick(t)
        name = self.fresh_name("x")
        self.write(f"{t} {name} = {first};")
        return name

    def branch(self) -> None:
        t = self.any_type()
        merged, condition = self.variable(t), self.compute_a(BOOL)
        for head in (f"if ({condition})", "else"):
            with self.block(head):
                self.body()
                self.write(f"{merged} = {self.compute_a(t)};")
        self.define(t, merged, condition)

    def loop(self) -> None:
        t = self.rng.choice(INTEGERS)
        total, i = self.variable(t), self.fresh_name("i")
        count, stop = self.pick(U32, self.rng.random() < 0.3), self.pick(U32)
        with self.block(f"for (u32 {i} = 0; {i} < {count} % 7; ++{i})"):
            self.write(f"if (({stop} >> {i}) % 8 == 1) continue;")
            self.write(f"{total} = {t}(u64({total}) * 5 + {i});")
            self.body()
            self.write(f"if ((u32({total}) ^ {stop}) % 5 == 0) break;")
            self.write(f"{total} ^= {self.compute_a(t)};")
        self.define(t, total, count, stop)

    def switch(self) -> None:
        t = self.any_type()
        merged, selector = self.variable(t), self.pick(U32, self.rng.random() < 0.3)
        with self.block(f"switch ({selector} % 6)"):
            for label in [*(f"case {i}:" for i in self.rng.sample(range(6), 3)), "default:"]:
                with self.block(label):
                    self.write(f"{merged} = {self.compute_a(t)};")
                    if self.rng.random() < 0.7:
                        self.write("break;")
        self.define(t, merged, selector)

    def early_exit(self) -> None:
        self.write(f"if (({self.pick(U32)} + lane) % 7 == 0) return;")
        self.body()

    def private_array(self) -> None:
        """Small arrays stay in registers, and large ones go to scratch."""
        t = self.rng.choice([self.any_type(), U32, SCALARS["f32"]])
        size, is_uniform = self.rng.choice([4, 8, 16, 16, 70]), self.rng.random() < 0.4
        first, second = self.pick(t), self.compute_a(t)
        index, other = self.pick(U32, is_uniform), self.load(U32, is_uniform)
        name = self.fresh_name("array")
        self.write(f"{t} {name}[{size}];")
        self.write(f"for (u32 i = 0; i < {size}; ++i) {name}[i] = i % 3 ? {first} : {t}(i);")
        self.write(f"{name}[{index} % {size}] = {second};")
        for place in (f"{other} % {size}", f"({index} + {other} % 2) % {size}"):
            self.define(t, f"{name}[{place}]", first, second, index, other)

    def call(self) -> None:
        """A direct call, or one through a pointer, to functions that also write through a pointer."""
        first = self.deck.pop()
        text, operands = self.instantiate(first, False)
        result, names = first.result, [self.fresh_name(stem) for stem in ("f", "g")]
        parameters = ", ".join([f"{v.type} {name}" for name, v in operands.items()] + ["u32* count"])
        for name, step, returned in zip(names, (1, 7), (text, "1"), strict=True):
            function = f"NOINLINE {result} {name}({parameters}) {{ *count += {step}; return {result}({returned}); }}"
            self.program.functions.append(function)
        count, selector = self.variable(U32), self.pick(U32, self.rng.random() < 0.5)
        callee = self.rng.choice([names[0], f"({selector} % 3 ? &{names[0]} : &{names[1]})"])
        arguments = ", ".join([*map(str, operands.values()), f"&{count}"])
        self.define(result, f"{callee}({arguments}) /* {text} */", *operands.values(), selector)
        self.define(U32, count, selector)

    def shared_array(self, t: Type) -> str:
        name = self.fresh_name("s")
        self.program.shared.append(f"{t} {name}[kGroupSize];")
        return f"shared.{name}"

    def exchange(self) -> None:
        arrays = []
        for t in [self.any_type() for _ in range(3)]:
            arrays.append((t, self.shared_array(t), self.compute_a(t)))
            self.write(f"{arrays[-1][1]}[id] = {arrays[-1][2]};")
        self.start_section()
        for t, array, _ in arrays:
            index = self.pick(U32)
            for step in (0, self.rng.randint(1, 15)):
                self.define(t, f"{array}[{index} % (kGroupSize - 16) + {step}]", index)

    def atomics(self) -> None:
        """Lanes meet in a few cells of their workgroup, in LDS or in a row of the output."""
        cells = []
        for _ in range(4):
            t = self.rng.choice(INTEGERS[4:] * 3 + INTEGERS[:4])
            first = self.define(t, str(self.pick(t)))
            if self.rng.random() < 0.5:
                cell = self.shared_array(t) + "[{}]"
                self.write(f"{cell.format('id')} = {first};")
            else:
                cell = f"AT({t}, out, {first.row}, group * kGroupSize + {{}})"
            cells.append((t, cell))
        self.start_section()
        for t, cell in cells:
            operation = self.rng.choice(["add", "sub", "and", "or", "xor", "min", "max", "add"])
            place = cell.format(f"{self.pick(U32)} % 29")
            self.write(f"__atomic_fetch_{operation}(&{place}, {self.pick(t)}, __ATOMIC_RELAXED);")
        self.start_section()
        for t, cell in cells:
            self.define(t, cell.format("id"))

    def generate(self, size: int) -> RandomProgram:
        constructs: list[Callable[[], None]] = []
        while len(self.program.values) < size:
            if not constructs:
                constructs = [self.branch, self.loop, self.switch, self.early_exit, self.exchange, self.atomics]
                constructs += [self.private_array, self.call] * 2
                self.rng.shuffle(constructs)
            self.start_section()
            for _ in range(size // 22):
                self.compute()
            constructs.pop()()
        return self.program


def generate(seed: int, size: int) -> RandomProgram:
    """A program of about `size` values."""
    return Generator(seed).generate(size)
