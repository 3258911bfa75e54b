"""Runs a random program on the host and through `launch`, and names the first statement on which they differ."""

import subprocess
from pathlib import Path

import numpy as np
from conftest import Program
from number_formats import ones, same
from random_programs.generator import GROUP_SIZE, GROUPS, LANES, RandomProgram, Value
from random_programs.value_types import VECTORS

CELL = 16
UNWRITTEN = 0xA5

ENTRY_POINTS = """
#ifdef __HIP__
extern "C" __global__ void __launch_bounds__(kGroupSize)
random_program(const u128* __restrict in, u128* __restrict out, Arguments arguments) {
  __shared__ Shared shared;
  const u32 group = blockIdx.x, id = threadIdx.x;
#define RUN(section) __syncthreads(), section(in, out, arguments, shared, group, id, group * kGroupSize + id);
  SECTIONS
}
#else
extern "C" long read(int, void*, unsigned long);
extern "C" long write(int, const void*, unsigned long);

int main() {
  static struct { u128 in[kRows * kLanes], out[kRows * kLanes]; Arguments arguments; } all;
  static Shared shared;
  if (read(0, &all, sizeof all) != sizeof all) return 1;
#define RUN(section) \\
  for (u32 id = 0; id < kGroupSize; ++id) \\
    section(all.in, all.out, all.arguments, shared, group, id, group * kGroupSize + id);
  for (u32 group = 0; group < kLanes / kGroupSize; ++group) { SECTIONS }
  return write(1, all.out, sizeof all.out) != sizeof all.out;
}
#endif
"""


def source_of(program: RandomProgram) -> str:
    lines = [f"constexpr unsigned kLanes = {LANES}, kGroupSize = {GROUP_SIZE}, kRows = {len(program.values)};"]
    lines.append(Path(__file__).with_name("prelude.h").read_text())
    vectors = {(name, t.count) for t in VECTORS for name in (t.element_name, f"u{t.element_bits}")}
    lines += [f"using {name}x{n} = {name} __attribute__((ext_vector_type({n})));" for name, n in sorted(vectors)]
    lines += ["struct Arguments {", *(f"  alignas({CELL}) {v.type} {v};" for v in program.arguments), "};"]
    lines += ["struct Shared {", *program.shared, "};", *program.functions]
    parameters = "const u128* in, u128* out, const Arguments& arguments, Shared& shared, u32 group, u32 id, u32 lane"
    for i, section in enumerate(program.sections):
        lines += [f"INLINE void section{i}({parameters}) {{", *section, "}"]
    lines.append("#define SECTIONS " + " ".join(f"RUN(section{i})" for i in range(len(program.sections))))
    return "\n".join(lines) + ENTRY_POINTS


def table_of(rows: list[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(rows), np.uint8).reshape(-1, LANES, CELL)


def cells(codes: tuple[int, ...]) -> bytes:
    return b"".join(code.to_bytes(CELL, "little") for code in codes)


def inputs_of(program: RandomProgram) -> tuple[np.ndarray, np.ndarray, bytes]:
    """The kernel's three arguments."""
    table = table_of([cells(v.codes) or bytes(LANES * CELL) for v in program.values])
    return table, np.full_like(table, UNWRITTEN), cells(tuple(v.codes[0] for v in program.arguments))


def run_on_host(program: RandomProgram, folder: Path, *flags: str) -> np.ndarray:
    (folder / "host.cpp").write_text(source_of(program))
    build = ["clang-22", "-std=c++20", "-w", "-ffp-contract=off", *flags, "host.cpp", "-lm", "-o", "host"]
    subprocess.run(build, cwd=folder, check=True)
    (folder / "host.in").write_bytes(b"".join(map(bytes, inputs_of(program))))
    with (folder / "host.in").open("rb") as given, (folder / "host.out").open("wb") as taken:
        subprocess.run([folder / "host"], stdin=given, stdout=taken, check=True)
    return table_of([(folder / "host.out").read_bytes()])


def run_on_model(program: RandomProgram, wavemma: Program, options: list[object]) -> np.ndarray:
    table, blank, arguments = inputs_of(program)
    (wavemma.folder / "random.hip").write_text(source_of(program))
    np.save(wavemma.folder / "in.npy", table)
    np.save(wavemma.folder / "blank.npy", blank)
    command = ["launch", "random.hip", *options, "--strict", "--kernel", "random_program"]
    command += ["--grid", GROUPS, "--block", GROUP_SIZE, "--arg", "in:in.npy", "--arg", "inout:blank.npy:out.npy"]
    assert wavemma.json(*command, "--arg", f"bytes:{arguments.hex()}")["findings"] == []
    return np.load(wavemma.folder / "out.npy")


def first_difference(program: RandomProgram, expected: np.ndarray, actual: np.ndarray) -> str | None:
    def cell(table: np.ndarray, value: Value, lane: int) -> int:
        return int.from_bytes(table[value.row, lane].tobytes(), "little")

    def shown(table: np.ndarray, value: Value, lane: int) -> str:
        code = value.codes[lane] if value.codes else cell(table, value, lane) & ones(value.type.bits)
        is_real = value.type.format and value.type.count == 1
        return f"{code:#x} ({value.type.format.value(code)!r})" if is_real else f"{code:#x}"

    differing = (expected != actual).any(axis=2)
    for value in program.values:
        lanes = [
            lane
            for lane in np.flatnonzero(differing[value.row])
            if not same(cell(expected, value, lane), cell(actual, value, lane), 8 * CELL, value.type.format)
        ]
        if lanes:
            lane = lanes[0]
            lines = [f"{value.type} {value} = {value.text} is wrong in {len(lanes)} lanes. In lane {lane}:"]
            lines.append(f"  the host has {shown(expected, value, lane)}, the model {shown(actual, value, lane)}")
            lines += [
                f"  {v.type} {v} = {shown(expected, v, lane)}{' (uniform)' * v.is_uniform}" for v in value.operands
            ]
            return "\n".join([*lines, f"  Bytes that were not stored are {UNWRITTEN:#x}."])
    return None
