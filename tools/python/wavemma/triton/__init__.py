"""Runs Triton and Gluon code that was written for a GPU on the model. See docs/triton.md.

    wavemma.triton.activate("gfx950")
    x = torch.rand(1024, device="cuda")
    my_kernel[(4,)](x, BLOCK=256)

`pytest --wavemma=gfx950` and `python -m wavemma.triton -t gfx950 script.py` make that first call.
"""

from __future__ import annotations

import importlib.util
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

from wavemma import _core
from wavemma.triton._gpu import Settings, find_target, gpu

__all__ = ["activate", "allowing", "find_target"]


def activate(
    target: str, *, autotune: Literal["first", "all"] = "first", allow: Iterable[str] = (), time_limit: float = 30
) -> None:
    """Makes the model this process's GPU, for Triton and for torch if it is installed. A later call replaces it.

    Args:
        target: Such as "gfx950" or "mi300x".
        autotune: Run the first configuration that fits, or run all and check that they agree.
        allow: The kinds of finding that only warn.
        time_limit: The seconds that one workgroup may run; 0 for no limit.

    Raises:
        MissingPart: Triton is absent, or the package was built without the module that reads code objects.
    """
    settings = Settings(
        find_target(target), autotune, frozenset([allow] if isinstance(allow, str) else allow), time_limit
    )
    if importlib.util.find_spec("triton") is None:
        raise _core.MissingPart("Triton is not installed: pip install triton")
    if not _core.launch_is_available():
        raise _core.MissingPart("this build of wavemma cannot read code objects; build it with llvm-22-dev installed")
    is_first = not gpu.targets
    gpu.select(settings)
    if not is_first:
        return
    if importlib.util.find_spec("torch") is not None:
        from wavemma.triton import _cuda, _inductor, _torch_hooks

        _cuda.install()
        _torch_hooks.install()
        _inductor.install()
    from wavemma.triton import _autotune, _benchmarks, _blas, _driver

    _driver.install()
    _autotune.install()
    _benchmarks.install()
    _blas.install()


@contextmanager
def allowing(*kinds: str) -> Iterator[None]:
    """Within it, findings of these kinds only warn."""
    before = gpu.settings.allow
    gpu.settings = replace(gpu.settings, allow=before | frozenset(kinds))
    try:
        yield
    finally:
        gpu.settings = replace(gpu.settings, allow=before)
