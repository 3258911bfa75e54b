"""Whole kernels, run on the CPU."""

from __future__ import annotations

import json
import math
import numbers
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

from wavemma import _core
from wavemma._arrays import Array, is_tensor, view_codes
from wavemma._checks import file_name, optional_text, system_text, text, thread_count, wave_size, whole_number
from wavemma._evidence import Evidence, evidence_from, warn
from wavemma._options import DEFAULT_TARGET, Unpack, check_keywords

Sizes: TypeAlias = int | Sequence[int]


@dataclass(frozen=True, eq=False)
class Out:
    """Marks a kernel's argument as an output, so that elements which are never written are reported."""

    array: Array


@dataclass(frozen=True)
class Finding:
    """Something that went wrong at one place in a kernel: where it first did, and how often."""

    text: str = field(repr=False)
    kind: str
    severity: Literal["warning", "error"]
    message: str
    count: int
    source: str | None = None
    workgroup: Sequence[int] | None = None
    wave: int | None = None
    lane: int | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class LaunchReport:
    """What a launch did.

    Attributes:
        completed: False after a trap, a deadlock or the time limit. The outputs then mean nothing.
        matrix_instructions: How often a wave ran each.
        matrix_cycles: Of them all; None where no source gives them.
        evidence: The lowest grades among them; None if none ran.
        approximate: The operations whose last bits may differ on a GPU.
    """

    completed: bool
    findings: tuple[Finding, ...]
    matrix_instructions: dict[str, int]
    matrix_cycles: int | None
    evidence: Evidence | None
    approximate: tuple[str, ...]


class KernelError(RuntimeError):
    """A kernel did something wrong. `report` has all the findings."""

    def __init__(self, report: LaunchReport) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        return "\n".join(str(finding) for finding in self.report.findings if finding.severity == "error")


class CompileOptions(TypedDict, total=False):
    """How a kernel is found and compiled.

    Attributes:
        target: Default: "gfx942".
        kernel: Its name, mangled or not. Needed if there are several.
        text: The source itself. The file is then not read, and its name only says which language it is.
        wave: 32 or 64 lanes. Default: HIP's for the target, or what the IR says.
        include: Folders to search for headers.
        define: Macros and their values. True and False are 1 and 0, and None is the compiler's bare -D.
        rocm: An installation whose headers replace wavemma's own.
    """

    target: str
    kernel: str
    text: str
    wave: int | None
    include: Sequence[str | os.PathLike[str]]
    define: Mapping[str, object]
    rocm: str | os.PathLike[str]


def _buffer(array: Array, label: str, *, output: bool) -> _core.Argument:
    if not (isinstance(array, np.ndarray) or (is_tensor(array) and array.is_cpu and not array.is_neg())):
        raise TypeError(f"{label} must be an array, a CPU tensor, a number, a tuple, bytes or None")
    _, codes = view_codes(array, label)
    if not (codes.flags.forc and codes.dtype.isnative):
        raise _core.Error(f"{label} must be contiguous and little-endian, since the kernel uses its memory")
    if output and not codes.flags.writeable:
        raise _core.Error(f"{label} is an output, but is read-only")
    kind = _core.Memory.OUTPUT if output else _core.Memory.INOUT if codes.flags.writeable else _core.Memory.INPUT
    return _core.memory_argument(kind, codes.ravel(order="K"))


def _single(value: float, label: str) -> np.float32:
    with np.errstate(over="ignore"):
        single = np.float32(value)
    if math.isinf(single) and math.isfinite(value):
        raise _core.Error(f"{label} is too large for f32; give a double as numpy.float64({value})")
    return single


def _argument(value: Any, label: str) -> _core.Argument:
    if value is None:
        return _core.Argument()
    if isinstance(value, tuple):
        return _core.struct_argument([_argument(part, label) for part in value])
    if isinstance(value, bytes):
        return _core.memory_argument(_core.Memory.BYTES, np.frombuffer(value, np.uint8))
    if isinstance(value, (bool, np.bool_)):
        return _core.scalar_argument("u8", int(value))
    if isinstance(value, np.generic):
        name, code = view_codes(value, label)
        return _core.scalar_argument(name, int(code))
    if isinstance(value, int):
        number = whole_number(value, label, -(2**63), 2**63 - 1)
        return _argument(np.int32(number) if -(2**31) <= number < 2**31 else np.int64(number), label)
    if isinstance(value, float):
        return _argument(_single(value, label), label)
    return _buffer(value.array, label, output=True) if isinstance(value, Out) else _buffer(value, label, output=False)


def _writable_inputs(arguments: Sequence[Any]) -> Iterator[Array]:
    for value in arguments:
        if isinstance(value, tuple):
            yield from _writable_inputs(value)
        elif isinstance(value, np.ndarray) or is_tensor(value):
            _, codes = view_codes(value, "an argument")
            if codes.flags.writeable:
                yield codes


@contextmanager
def _restored_on_failure(arguments: Sequence[Any]) -> Iterator[None]:
    """If the block raises an exception, the arrays that are not marked Out get their content back."""
    saved = [(codes, codes.copy(order="K")) for codes in _writable_inputs(arguments)]
    try:
        yield
    except BaseException:
        for codes, content in saved:
            np.copyto(codes, content)
        raise


def _definition(name: str, value: object) -> str:
    """The preprocessor would read Python's True as an unknown name, which counts as 0."""
    if value is None:
        return system_text(name)
    return system_text(f"{name}={int(value) if isinstance(value, (bool, np.bool_)) else value}")


def _three(sizes: Sizes, label: str) -> tuple[int, int, int]:
    given = np.ravel(sizes).tolist()
    if not 1 <= len(given) <= 3 or not all(isinstance(size, int) for size in given):
        raise _core.Error(f"{label} takes one to three whole numbers, not {sizes!r}")
    x, y, z = (whole_number(size, label, -(2**63), 2**63 - 1) for size in [*given, 1, 1][:3])
    return x, y, z


class Kernel:
    """A kernel, compiled for this CPU with the model's matrix instructions. It can be launched many times.

    Args:
        file: HIP (.hip, .cpp, .cu), or LLVM IR for an AMD target (.ll, .llir, .bc).
        **options: See CompileOptions.

    Raises:
        MissingPart: LLVM 22 is absent, or clang 22 for HIP.
    """

    def __init__(self, file: str | os.PathLike[str], **options: Unpack[CompileOptions]) -> None:
        check_keywords(options, CompileOptions)
        given: dict[str, Any] = {keyword: value for keyword, value in options.items() if value is not None}
        include, define = given.get("include", ()), given.get("define", {})
        if not isinstance(define, Mapping):
            raise TypeError(f"define takes a dict of macros and their values, not {define!r}")
        self._handle = _core.load_kernel(
            file_name(file),
            optional_text(given.get("text"), "text"),
            text(given.get("kernel", ""), "kernel"),
            text(given.get("target", DEFAULT_TARGET), "target"),
            wave_size(given.get("wave")),
            [file_name(folder) for folder in ([include] if isinstance(include, (str, os.PathLike)) else include)],
            [_definition(name, value) for name, value in define.items()],
            file_name(given.get("rocm", "")),
        )
        self.name = self._handle.name()

    def launch(
        self,
        *arguments: Any,
        grid: Sizes,
        block: Sizes,
        shared: int = 0,
        check: bool = True,
        check_races: bool = True,
        time_limit: float = 30,
        threads: int = 0,
    ) -> LaunchReport:
        """Runs the kernel in this process, on the arrays' own memory.

        If it raises an exception, only the arrays marked Out have changed.

        Args:
            *arguments: One for each parameter. A contiguous array or CPU tensor is a pointer to it, and None is null.
                A write to a read-only array is a finding; see also Out. An int is an i32 if it fits and a float an
                f32, while NumPy's scalars keep their types. A tuple is a struct, and bytes are passed as they are.
            grid: The number of workgroups, in up to three dimensions.
            block: The work-items in a workgroup, likewise.
            shared: Bytes of dynamic LDS.
            check: Raise KernelError if a finding is an error, and issue the others as Notes.
            check_races: Look for LDS races. It is faster without.
            time_limit: The seconds that one workgroup may run; 0 for no limit.
            threads: Default: one per CPU.
        """
        if not (isinstance(time_limit, numbers.Real) and time_limit >= 0):
            raise _core.Error("time_limit must be a number of seconds, or 0 for none")
        passed = [_argument(value, f"argument {number}") for number, value in enumerate(arguments, 1)]
        with _restored_on_failure(arguments):
            data, lines, notes = self._handle.launch(
                passed,
                _three(grid, "grid"),
                _three(block, "block"),
                whole_number(shared, "shared", 0, 2**31 - 1),
                bool(check_races),
                float(time_limit),
                thread_count(threads),
            )
            report = _report_from(json.loads(data), lines)
            if check and any(finding.severity == "error" for finding in report.findings):
                raise KernelError(report)
        warn([*lines, *notes] if check else notes)
        return report

    def __repr__(self) -> str:
        return f"<Kernel {self.name}>"


def _report_from(report: dict[str, Any], lines: list[str]) -> LaunchReport:
    return LaunchReport(
        completed=report["completed"],
        findings=tuple(Finding(line, **fields) for line, fields in zip(lines, report["findings"], strict=True)),
        matrix_instructions={entry["instruction"]: entry["count"] for entry in report["matrix_instructions"]},
        matrix_cycles=report["matrix_cycles"],
        evidence=report["grade"] and evidence_from(report),
        approximate=tuple(report["approximate"]),
    )


def launch(
    file: str | os.PathLike[str],
    *arguments: Any,
    grid: Sizes,
    block: Sizes,
    shared: int = 0,
    check: bool = True,
    check_races: bool = True,
    time_limit: float = 30,
    threads: int = 0,
    **options: Unpack[CompileOptions],
) -> LaunchReport:
    """Compiles a kernel and runs it once; see Kernel and Kernel.launch."""
    return Kernel(file, **options).launch(
        *arguments,
        grid=grid,
        block=block,
        shared=shared,
        check=check,
        check_races=check_races,
        time_limit=time_limit,
        threads=threads,
    )


def launch_is_available() -> bool:
    """Whether the package was built with the module that runs kernels, and this system has LLVM 22's library."""
    return _core.launch_is_available()
