"""Whole kernels, run on the CPU."""

from __future__ import annotations

import json
import numbers
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

import numpy as np

from wavemma import _core
from wavemma._checks import file_name, system_text, text, thread_count, wave_size, whole_number
from wavemma._device import Device
from wavemma._evidence import warn
from wavemma._launch_arguments import Arguments
from wavemma._launch_report import KernelError, LaunchReport, report_from
from wavemma._options import DEFAULT_TARGET, Unpack, check_keywords

Sizes: TypeAlias = int | Sequence[int]


class CompileOptions(TypedDict, total=False):
    """How a kernel is found and compiled.

    Attributes:
        target: Default: the one that the file names, or else "gfx942".
        kernel: Its name, mangled or not. Needed if there are several.
        text: The source itself, or a code object's bytes. The file is then not read, and its name only says which
            language it is.
        wave: 32 or 64 lanes. Default: what the file says, or else HIP's for the target.
        include: Folders to search for headers.
        define: Macros and their values. True and False are 1 and 0, and None is the compiler's bare -D.
        rocm: An installation whose headers and device libraries replace the usual ones.
        flags: For clang, after all others.
    """

    target: str
    kernel: str
    text: str | bytes
    wave: int | None
    include: Sequence[str | os.PathLike[str]]
    define: Mapping[str, object]
    rocm: str | os.PathLike[str]
    flags: Sequence[str]


class LaunchOptions(TypedDict, total=False):
    """How a kernel is run.

    Attributes:
        shared: Bytes of dynamic LDS.
        cluster: The workgroups in a cluster, on gfx125x. Default: what the kernel asks for.
        device: Its memory and variables last. Default: a new one.
        check: Raise KernelError if a finding is an error, and issue the others as Notes. Default: True.
        check_races: Report races in LDS and in global memory. Default: True.
        time_limit: The seconds that one workgroup may run; 0 for no limit. Default: 30.
        threads: Default: one per CPU.
        trace: (workgroup, wave, lane) to trace, or True for the first of each.
    """

    shared: int
    cluster: Sizes | None
    device: Device | None
    check: bool
    check_races: bool
    time_limit: float
    threads: int
    trace: bool | tuple[Sizes, int, int] | None


class _AllOptions(CompileOptions, LaunchOptions, total=False):
    pass


def _definition(name: str, value: object) -> str:
    """The preprocessor would read Python's True as an unknown name, which counts as 0."""
    if value is None:
        return system_text(name)
    return system_text(f"{name}={int(value) if isinstance(value, (bool, np.bool_)) else value}")


def _three(sizes: Sizes, label: str, missing: int = 1) -> tuple[int, int, int]:
    given = np.ravel(sizes).tolist()
    if not 1 <= len(given) <= 3 or not all(isinstance(size, int) for size in given):
        raise _core.Error(f"{label} takes one to three whole numbers, not {sizes!r}")
    x, y, z = (whole_number(size, label, -(2**63), 2**63 - 1) for size in [*given, missing, missing][:3])
    return x, y, z


def _traced(trace: Any) -> tuple[tuple[int, int, int], int, int] | None:
    if not trace:
        return None
    if trace is not True and not (isinstance(trace, (tuple, list)) and len(trace) == 3):
        raise TypeError(f"trace takes True or (workgroup, wave, lane), not {trace!r}")
    workgroup, wave, lane = (0, 0, 0) if trace is True else trace
    return _three(workgroup, "trace", 0), whole_number(wave, "trace", 0, 31), whole_number(lane, "trace", 0, 63)


class Module:
    """A code object, with its kernels and variables.

    Args:
        file: A code object or an offload bundle; or HIP (.hip, .cpp, .cu), LLVM IR (.ll, .llir, .bc) or assembly (.s),
            which is compiled first.
        **options: See CompileOptions. `kernel` is the one that `kernel()` gives.

    Raises:
        MissingPart: The package was built without LLVM 22, or clang 22 is absent and the file needs it.
    """

    def __init__(self, file: str | os.PathLike[str], **options: Unpack[CompileOptions]) -> None:
        check_keywords(options, CompileOptions)
        given: dict[str, Any] = {keyword: value for keyword, value in options.items() if value is not None}
        content, include, define = given.get("text"), given.get("include", ()), given.get("define", {})
        flags = given.get("flags", ())
        if not isinstance(define, Mapping):
            raise TypeError(f"define takes a dict of macros and their values, not {define!r}")
        self._default_kernel = text(given.get("kernel", ""), "kernel")
        self._handle = _core.load_module(
            file_name(file),
            content if content is None or isinstance(content, bytes) else text(content, "text").encode(),
            text(given.get("target", ""), "target"),
            DEFAULT_TARGET,
            wave_size(given.get("wave")),
            [file_name(folder) for folder in ([include] if isinstance(include, (str, os.PathLike)) else include)],
            [_definition(name, value) for name, value in define.items()],
            file_name(given.get("rocm", "")),
            [system_text(text(flag, "flags")) for flag in (flags.split() if isinstance(flags, str) else flags)],
        )
        self.target = self._handle.target()
        self.kernel_names = tuple(self._handle.kernel_names())

    def kernel(self, name: str = "") -> Kernel:
        """The kernel with this name, mangled or not. It may be left out if there is only one."""
        kernel = Kernel.__new__(Kernel)
        kernel._take_from(self, text(name, "name"))
        return kernel


class Kernel:
    """A kernel's machine code, decoded. It can be launched many times.

    It takes the arguments of Module.

    Attributes:
        resources: Its registers, spills, and bytes of static LDS and scratch.
    """

    def __init__(self, file: str | os.PathLike[str], **options: Unpack[CompileOptions]) -> None:
        self._take_from(Module(file, **options), "")

    def _take_from(self, module: Module, name: str) -> None:
        self._handle = module._handle.kernel(name or module._default_kernel)
        self.module = module
        self.name = self._handle.name()
        self.wave = self._handle.wave()
        self.resources: dict[str, int | None] = json.loads(self._handle.resources())

    def launch(self, *arguments: Any, grid: Sizes, block: Sizes, **options: Unpack[LaunchOptions]) -> LaunchReport:
        """Runs the kernel, and prints what it prints.

        If it raises an exception, only the arrays marked Out and the device's other memory have changed.

        Args:
            *arguments: One for each parameter. An array or a CPU tensor is a pointer to its elements in row-major
                order, and None is null. A write to a read-only array is a finding; see also Out and Pointer. An int is
                an i32 if it fits and a float an f32, while NumPy's scalars keep their types. A tuple is a struct, and
                bytes are passed as they are.
            grid: The number of workgroups, in up to three dimensions.
            block: The work-items in a workgroup, likewise.
            **options: See LaunchOptions.
        """
        check_keywords(options, LaunchOptions)
        report, notes = self._run(arguments, grid, block, options)
        sys.stdout.write(report.printed)
        sys.stderr.write(report.printed_errors)
        check = options.get("check", True)
        if check and report.errors:
            raise KernelError(report)
        warn([*map(str, report.findings), *notes] if check else notes)
        return report

    def _run(
        self, arguments: Sequence[Any], grid: Sizes, block: Sizes, options: LaunchOptions
    ) -> tuple[LaunchReport, list[str]]:
        """Returns the report and the notes, and shows neither."""
        time_limit, cluster = options.get("time_limit", 30), options.get("cluster")
        if not (isinstance(time_limit, numbers.Real) and time_limit >= 0):
            raise _core.Error("time_limit must be a number of seconds, or 0 for none")
        device = options.get("device") or Device()
        if not isinstance(device, Device):
            raise TypeError(f"device takes a wavemma.Device, not {device!r}")
        with device._lock:
            given = Arguments(arguments, lambda address: device._handle.memory_at(address)[0] != 0)
            data, lines, notes = device._handle.launch(
                self._handle,
                given.passed,
                _three(grid, "grid"),
                _three(block, "block"),
                None if cluster is None else _three(cluster, "cluster"),
                whole_number(options.get("shared", 0), "shared", 0, 2**31 - 1),
                bool(options.get("check_races", True)),
                float(time_limit),
                thread_count(options.get("threads", 0)),
                _traced(options.get("trace")),
            )
            report = report_from(data, lines)
            given.finish(failed=bool(options.get("check", True) and report.errors))
        return report, notes

    def __repr__(self) -> str:
        return f"<Kernel {self.name}>"


def launch(
    file: str | os.PathLike[str], *arguments: Any, grid: Sizes, block: Sizes, **options: Unpack[_AllOptions]
) -> LaunchReport:
    """Loads a kernel and runs it once; see Kernel and Kernel.launch."""
    check_keywords(options, _AllOptions)
    compiling: dict[str, Any] = dict(options)
    running = {keyword: compiling.pop(keyword) for keyword in options if keyword in LaunchOptions.__annotations__}
    return Kernel(file, **compiling).launch(*arguments, grid=grid, block=block, **running)


def launch_is_available() -> bool:
    """Whether the package was built with the module that reads code objects."""
    return _core.launch_is_available()
