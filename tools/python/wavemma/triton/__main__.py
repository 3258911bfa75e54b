"""`python -m wavemma.triton -t TARGET SCRIPT ARGS...`"""

from __future__ import annotations

import argparse
import runpy
import subprocess
import sys
from pathlib import Path

import wavemma
from wavemma.triton import activate, find_target


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m wavemma.triton", description="Runs a script whose Triton kernels then run on the model."
    )
    add = parser.add_argument
    add("-t", "--target", action="append", required=True, help="such as gfx950; for several, repeat it or use commas")
    add(
        "--autotune",
        choices=("first", "all"),
        default="first",
        help="run the first configuration that fits (default), or run all and check that they agree",
    )
    add("--allow", action="append", default=[], metavar="KIND", help="a kind of finding that only warns")
    add("--time-limit", type=float, default=30, metavar="SECONDS", help="for one workgroup (default: 30); 0 for none")
    add("command", nargs=argparse.PARSER, metavar="SCRIPT", help="and its arguments")
    return parser


def _words(values: list[str]) -> list[str]:
    return [word.strip() for value in values for word in value.split(",")]


def _run_each(targets: list[str], options: argparse.Namespace) -> int:
    """Returns the first status that is not 0."""
    shared = [f"--autotune={options.autotune}", f"--time-limit={options.time_limit}"]
    shared += [f"--allow={kinds}" for kinds in options.allow]
    first = 0
    for target in targets:
        print(f"wavemma: {target}", file=sys.stderr, flush=True)
        command = [sys.executable, "-m", "wavemma.triton", "-t", target, *shared, *options.command]
        status = subprocess.run(command, check=False).returncode
        first = first or status
    return first


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    command = options.command[1:] if options.command[0] == "--" else options.command
    script = Path(command[0])
    if not script.exists():
        parser.error(f"there is no script '{script}'")
    try:
        targets = [find_target(name).name for name in _words(options.target)]
        if len(targets) > 1:
            sys.exit(_run_each(targets, options))
        activate(targets[0], autotune=options.autotune, allow=_words(options.allow), time_limit=options.time_limit)
    except wavemma.MissingPart as error:
        parser.exit(3, f"{parser.prog}: error: {error}\n")
    except wavemma.Error as error:
        parser.error(str(error))
    sys.argv = command
    sys.path[0] = str(script.resolve().parent)
    runpy.run_path(str(script), run_name="__main__")


if __name__ == "__main__":
    main()
