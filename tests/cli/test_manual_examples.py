"""Follows each page of the manual from top to bottom, in a folder of its own. A block's language says what is checked.

sh       Each command succeeds, though `compare` may find a difference.
console  Each `$` command prints what is shown, notes included and times aside. A line `...` stands for any lines.
         `$ cat FILE` makes the file if it is absent.
python   It runs. One that begins `# NAME.py` is saved under that name instead, for a later command.
pycon    doctest passes on all of the page's blocks together.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, Program
from manual import PAGES, Block, Command, blocks_of

PACKAGE = PROGRAM.parent / "python"

# Commands that install, build or need a GPU are not run here. This is where each kind is covered.
ELSEWHERE = {
    r"(\w+=\S+ )*tools/test|build/tests/": "the run that this test is part of",
    r"pip |auditwheel |tools/install-packages": "tests/python/test_packaging.py and tools/test-pip",
    r"pytest --wavemma": "tools/test-torch",
    r"cmake ": "the build, and test_install.py",
    r"wavemma (device|(fit|verify) captures)": "test_device.py and test_fit.py, against a stand-in for the GPU",
    r"python examples/dask_gemm": "tests/python/test_packaging.py, on a smaller product",
    r"python examples/distilgpt2": "tests/python/emulation/whole_model.py",
    r"(\w+=\S+ )*compute-sanitizer": "nowhere: it needs a GPU",
    r"build/wavemma-bench|.*python tools/(compare_mmasim|bench/)": "nowhere: they are measurements",
    r"(\w+=\S+ )*tools/fuzz": "nowhere: it builds the fuzzers, and runs for minutes",
}

# What makes the files that a page supposes its reader to have. The README and the tutorial suppose none.
MFMA = "-t gfx942 v_mfma_f32_16x16x16_f16"
OPERANDS = f"wavemma golden {MFMA} --size 128x128x128 -o . && cp b.npy bt.npy"
SUPPOSED = {
    "compare.md": f"""
        wavemma golden {MFMA} --size 64x48x16 --pattern layout -o set && cp set/*.npy .
        python -c "import numpy as np; fours = np.load('d.npy').reshape(4, 4, 4, 48); \
            np.save('got.npy', fours[:, [0, 2, 1, 3]].reshape(64, 48))"
    """,
    "gemm.md": f"{OPERANDS} && wavemma gemm {MFMA} --a a.npy --b b.npy -o kernel_output.npy",
    "golden.md": f"wavemma gemm {MFMA} --random 256x192x320 -o kernel_output.npy",
    "kernels.md": f"{OPERANDS} && for name in scale_a scale_bt index q k v; do cp a.npy $name.npy; done",
    "launch.md": OPERANDS,
    "quantize.md": OPERANDS,
}


class Reader:
    """Someone who types a page's examples in a checkout. `tools/run` is the program that is already built."""

    def __init__(self, program: Program) -> None:
        self.folder = program.folder
        for name in ("examples", "kernels"):
            (self.folder / name).symlink_to(ROOT / name)
        tools = self.folder / "tools"
        tools.mkdir()
        for name in ("run", "wavemma"):
            (tools / name).symlink_to(program.path)
        path = os.pathsep.join([str(tools), str(Path(sys.executable).parent), os.environ["PATH"]])
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("PYTEST_", "COLUMNS"))}
        self.environment = {**kept, "PATH": path, "PYTHONPATH": str(PACKAGE)}

    def type(self, line: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["bash", "-c", line],
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=self.folder,
            env=self.environment,
            timeout=300,
        )

    def succeed(self, line: str, stdin: str = "") -> None:
        result = self.type(line, stdin)
        assert result.returncode == 0, f"{line}\n{result.stdout}"

    def follow(self, block: Block) -> None:
        commands = [command for command in block.commands() if not is_covered_elsewhere(command)]
        if block.language == "sh":
            lines = (re.sub(r"^wavemma compare .*", r"\g<0> || test $? = 1", command.line) for command in commands)
            self.succeed("\n".join(["set -e", *lines]))
        elif block.language == "console":
            for command in commands:
                self.check(command)
        elif block.language == "python" and (named := re.match(r"# (\w+\.py)\n", block.text)):
            (self.folder / named[1]).write_text(block.text)
        elif block.language == "python":
            self.succeed("python", stdin=block.text)

    def check(self, command: Command) -> None:
        if (shown := re.fullmatch(r"cat (\S+)", command.line)) and not (self.folder / shown[1]).exists():
            (self.folder / shown[1]).write_text(command.output)
        printed = self.type(command.line).stdout
        assert shows(command.output, printed), f"$ {command.line}\n{printed}"


def is_covered_elsewhere(command: Command) -> bool:
    return any(re.match(pattern, command.line) for pattern in ELSEWHERE)


def without_times(text: str) -> str:
    return re.sub(r"(?m)^time {2,}\d.*| in \d+\.\d+s$", "TIME", text)


def shows(shown: str, printed: str) -> bool:
    parts = re.split(r"(?m)^\.\.\.\n", without_times(shown))
    return bool(re.fullmatch(r"(?:.*\n)*?".join(map(re.escape, parts)), without_times(printed)))


def skip_without_what_it_needs(blocks: list[Block], request: pytest.FixtureRequest) -> None:
    code = "".join(block.text for block in blocks)
    if re.search(r"(wavemma|tools/run)[ .](launch|hipcc|probe)", code):
        request.getfixturevalue("needs_launch")
    if re.search(r"import .*wavemma", code) and not list(PACKAGE.glob("wavemma/_core.*.so")):
        pytest.skip("the Python package is not built")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_do_what_the_page_shows(wavemma: Program, page: Path, request: pytest.FixtureRequest) -> None:
    blocks = blocks_of(page)
    skip_without_what_it_needs(blocks, request)
    reader = Reader(wavemma)
    reader.succeed(SUPPOSED.get(page.name, ""))
    for block in blocks:
        reader.follow(block)
    if session := "\n".join(block.text for block in blocks if block.language == "pycon"):
        if "import torch" in session:  # tests/python/emulation/records.py runs it.
            return
        (reader.folder / "session.txt").write_text(session)
        reader.succeed("python -m doctest -o ELLIPSIS session.txt")


@pytest.mark.parametrize("name", ["README.md", "docs/tutorial.md"])
def test_a_newcomer_meets_no_example_that_is_not_run(name: str) -> None:
    blocks = blocks_of(ROOT / name)
    assert {block.language for block in blocks} <= {"sh", "console", "python", "pycon"}
    left_out = [command.line for block in blocks for command in block.commands() if is_covered_elsewhere(command)]
    assert all(
        line.startswith(("tools/test ", "tools/install-packages ", "pip install . ", "pytest --wavemma"))
        for line in left_out
    )


@pytest.mark.parametrize(
    "block",
    [
        Block("sh", "wavemma lst\nwavemma list\n"),
        Block("console", "$ seq 3\n1\n3\n"),
        Block("console", "$ seq 3\n...\n2\n"),
        Block("python", "assert False\n"),
    ],
)
def test_a_false_example_is_noticed(wavemma: Program, block: Block) -> None:
    with pytest.raises(AssertionError):
        Reader(wavemma).follow(block)
