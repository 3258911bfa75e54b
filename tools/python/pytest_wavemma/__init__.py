"""`pytest --wavemma=gfx950` runs Triton tests on the model. See docs/triton.md.

pytest loads this in every session. It is outside the package `wavemma`, so it imports nothing until it is asked for.
"""

from __future__ import annotations

import argparse
import contextlib
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest


def _words(values: list[str] | None) -> list[str]:
    return list(dict.fromkeys(word.strip() for value in values or () for word in value.split(",")))


def _targets(options: argparse.Namespace) -> list[str]:
    return [options.wavemma_turn] if options.wavemma_turn else _words(options.wavemma)


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("wavemma", "Triton kernels on a model of an AMD GPU").addoption
    add("--wavemma", action="append", metavar="TARGET", help="such as gfx950; for several, repeat it or use commas")
    add(
        "--wavemma-autotune",
        choices=("first", "all"),
        default="first",
        help="run the first configuration that fits (default), or run all and check that they agree",
    )
    add("--wavemma-allow", action="append", metavar="KIND", help="a kind of finding that only warns")
    add(
        "--wavemma-time-limit",
        type=float,
        default=30,
        metavar="SECONDS",
        help="for one workgroup (default: 30); 0 for none",
    )
    add("--wavemma-turn", help=argparse.SUPPRESS)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may already ask which GPU there is."""
    _activate(early_config.known_args_namespace)


def _activate(options: argparse.Namespace) -> None:
    if not (targets := _targets(options)):
        return
    import wavemma.triton

    try:
        for target in targets:
            wavemma.triton.find_target(target)
        wavemma.triton.activate(
            targets[0],
            autotune=options.wavemma_autotune,
            allow=_words(options.wavemma_allow),
            time_limit=options.wavemma_time_limit,
        )
    except (wavemma.Error, wavemma.MissingPart) as error:
        raise pytest.UsageError(f"--wavemma: {error}") from None


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    """Each target gets a session of its own, because test modules choose their cases by target as they are imported."""
    targets = _targets(config.option)
    if len(targets) < 2 or config.option.help:
        return None
    statuses = {}
    for target in targets:
        print(f"wavemma: {target}", flush=True)
        command = [sys.executable, "-m", "pytest", f"--wavemma-turn={target}", *config.invocation_params.args]
        statuses[target] = subprocess.run(command, cwd=config.invocation_params.dir, check=False).returncode
        if statuses[target] == pytest.ExitCode.INTERRUPTED or (statuses[target] and config.option.maxfail == 1):
            break
    print("wavemma:", ", ".join(f"{target} {'FAILED' if status else 'passed'}" for target, status in statuses.items()))
    return next((status for status in statuses.values() if status), 0)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "wavemma_allow(*kinds): under --wavemma, these kinds of finding only warn")
    if not _targets(config.option):
        return
    # For a plug-in that was named in a conftest.py, and for the workers of pytest-xdist.
    _activate(config.option)
    config.addinivalue_line("filterwarnings", "default::wavemma.Note")
    if config.option.wavemma_turn and getattr(config.option, "xmlpath", None):
        path = Path(config.option.xmlpath)
        config.option.xmlpath = str(path.with_stem(f"{path.stem}-{config.option.wavemma_turn}"))


def pytest_report_header(config: pytest.Config) -> list[str]:
    return [f"wavemma: kernels run on the model of {target}" for target in _targets(config.option)]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Iterator[None]:
    if not _targets(item.config.option):
        yield
        return
    import wavemma.triton

    kinds = [kind for mark in item.iter_markers("wavemma_allow") for kind in mark.args]
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(wavemma.triton.allowing(*kinds))
        except wavemma.Error as error:  # Raised from here, it would end the session.
            item._wavemma_error = error  # type: ignore[attr-defined]
        yield


def pytest_runtest_setup(item: pytest.Item) -> None:
    if error := getattr(item, "_wavemma_error", None):
        pytest.fail(f"wavemma_allow: {error}", pytrace=False)
