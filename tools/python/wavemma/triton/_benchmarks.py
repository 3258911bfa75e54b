"""`triton.testing`'s timers. The model's speed says nothing about a GPU's, so they do as little as they can."""

from __future__ import annotations

import functools
import inspect
import sys
import time
from collections.abc import Callable
from typing import Any

from triton import testing


def _once(timer: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(timer)
    def time_one_call(*arguments: Any, **keywords: Any) -> Any:
        given = inspect.signature(timer).bind(*arguments, **keywords).arguments
        start = time.perf_counter()
        given["fn"]()
        times = [(time.perf_counter() - start) * 1000]
        return testing._summarize_statistics(times, given.get("quantiles"), given.get("return_mode", "mean"))

    return time_one_call


def _skip_report(report: Any, *arguments: Any, **keywords: Any) -> None:
    print(f"wavemma: the benchmark {report.fn.__name__} is skipped, as the model gives no times", file=sys.stderr)


def install() -> None:
    for name in dir(testing):
        if name.startswith("do_bench"):
            setattr(testing, name, _once(getattr(testing, name)))
    testing.Mark.run = _skip_report
