"""Autotuning without times: the first configuration that compiles and fits wins."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray
from triton.compiler.errors import CompileTimeAssertionFailure
from triton.runtime.autotuner import Autotuner
from triton.runtime.errors import OutOfResources

from wavemma.triton._gpu import gpu
from wavemma.triton._memory import Buffer, buffer_of, disjoint

# Of the largest result. Tiles change the order of sums, and where intermediate values are rounded to bf16.
_TOLERANCE = 2.0**-8


@dataclass
class _Winner:
    config: Any
    results: list[NDArray[Any]]


def _buffers_in(name: str, value: Any) -> Iterator[Buffer]:
    if isinstance(value, tuple):
        for index, part in enumerate(value):
            yield from _buffers_in(f"{name}[{index}]", part)
    elif buffer := buffer_of(value, f"`{name}`"):
        yield buffer


def _bytes_of(buffer: Buffer) -> NDArray[np.uint8]:
    memory: Any = (ctypes.c_char * buffer.size).from_address(buffer.address)
    return np.frombuffer(memory, np.uint8)


def _difference(buffer: Buffer, before: NDArray[Any], first: NDArray[Any], other: NDArray[Any]) -> str | None:
    """Compares the elements that either configuration changed. Integers must be equal."""
    name = str(buffer.dtype).removeprefix("torch.")
    dtype = np.dtype(getattr(ml_dtypes, name, None) or getattr(np, name, np.uint8))
    old, one, two = (
        codes[: codes.size - codes.size % dtype.itemsize].view(f"V{dtype.itemsize}") for codes in (before, first, other)
    )
    changed = np.flatnonzero((one != old) | (two != old))
    a, b = one[changed].view(dtype), two[changed].view(dtype)
    if "float" in dtype.name:
        with np.errstate(invalid="ignore"):
            a, b = a.astype(float), b.astype(float)
            step = float(ml_dtypes.finfo(dtype).eps)  # type: ignore[no-untyped-call]
            bound = max(_TOLERANCE, 2 * step) * np.abs(a[np.isfinite(a)]).max(initial=0)
            wrong = np.flatnonzero(~np.isclose(a, b, rtol=0, atol=bound, equal_nan=True))
    else:
        wrong = np.flatnonzero(a != b)
    if not wrong.size:
        return None
    at = wrong[0]
    return f"{wrong.size} elements of {buffer.name} differ; number {changed[at]} is {a[at]} and {b[at]}"


def _run_and_compare(
    tuner: Any, config: Any, named: dict[str, Any], run: Callable[[], object], winner: _Winner | None
) -> list[NDArray[Any]]:
    """Returns what the configuration leaves in memory, and puts back what was there."""
    __tracebackhide__ = True
    buffers = disjoint(buffer for name, value in named.items() for buffer in _buffers_in(name, value))
    before = [_bytes_of(buffer).copy() for buffer in buffers]
    try:
        tuner.pre_hook(named)
        run()
        results = [_bytes_of(buffer).copy() for buffer in buffers]
        tuner.post_hook(named, exception=None)
    except Exception as error:
        tuner.post_hook(named, exception=error)
        raise
    finally:
        for buffer, content in zip(buffers, before, strict=True):
            _bytes_of(buffer)[:] = content
    for compared in zip(buffers, before, winner.results, results, strict=True) if winner else ():
        if winner and (difference := _difference(*compared)):
            raise AssertionError(
                f"two configurations of {tuner.base_fn.__name__} disagree on {gpu.target.name}: {difference}\n"
                f"  {winner.config}\n  {config}"
            )
    return results


def _bench(tuner: Any, *arguments: Any, config: Any, **keywords: Any) -> list[float]:
    """The quantiles of a configuration's time: zero for the winner, and infinite for the others."""
    __tracebackhide__ = True
    winner: _Winner | None = getattr(tuner, "_wavemma_winner", None)
    if winner and gpu.settings.autotune == "first":
        return [math.inf] * 3
    if conflicts := keywords.keys() & config.kwargs.keys():
        raise ValueError(f"Conflicting meta-parameters: {', '.join(conflicts)}. They are both passed and autotuned.")
    keywords |= config.all_kwargs()
    named = tuner.nargs | keywords
    if config.pre_hook:
        config.pre_hook(named)
    try:
        tuner.fn.run(*arguments, **keywords | {"warmup": True})._init_handles()
    except (OutOfResources, CompileTimeAssertionFailure):
        return [math.inf] * 3
    results = []
    if gpu.settings.autotune == "all":
        results = _run_and_compare(tuner, config, named, lambda: tuner.fn.run(*arguments, **keywords), winner)
    if winner:
        return [math.inf] * 3
    tuner._wavemma_winner = _Winner(config, results)
    return [0.0] * 3


def _skip_disk_cache(tuner: Any, key: Any, configs: Any, benchmark: Callable[[], None]) -> bool:
    """A real GPU must never read these times."""
    benchmark()
    return False


def install() -> None:
    run = Autotuner.run

    def run_and_forget(tuner: Any, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        try:
            return run(tuner, *arguments, **keywords)
        finally:
            tuner._wavemma_winner = None

    Autotuner.run = run_and_forget
    Autotuner._bench = _bench
    Autotuner.check_disk_cache = _skip_disk_cache
