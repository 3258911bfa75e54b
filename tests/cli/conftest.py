"""Fixtures for tests that run the program as a user does."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("WAVEMMA", ROOT / "build" / "wavemma")).resolve()
SANITIZED = "WAVEMMA_SANITIZED" in os.environ
# What the tests compile stays out of the user's own cache.
os.environ.setdefault("WAVEMMA_CACHE", str(PROGRAM.parent / "cache"))


def sample_of(subjects: list[Any]) -> list[Any]:
    """All of them; under the sanitizers, where each start of the program is slow, every seventh."""
    return subjects[:: 7 if SANITIZED else 1]


@dataclass(frozen=True)
class Program:
    """The program under test, run in a folder of its own."""

    path: Path
    folder: Path

    def __call__(self, *arguments: object, stdin: str = "", status: int = 0) -> subprocess.CompletedProcess[str]:
        """Runs it, and checks its exit status."""
        command = [str(self.path), *map(str, arguments)]
        result = subprocess.run(command, input=stdin, capture_output=True, text=True, cwd=self.folder, timeout=300)
        assert result.returncode == status, f"{' '.join(command)}\n{result.stdout[-2000:]}{result.stderr}"
        return result

    def json(self, *arguments: object, stdin: str = "", status: int = 0) -> Any:
        """What it prints with `--format json`."""
        return json.loads(self(*arguments, "--format", "json", stdin=stdin, status=status).stdout)

    def error(self, *arguments: object, stdin: str = "") -> str:
        """The message with which it refuses bad usage or input."""
        result = self(*arguments, stdin=stdin, status=2)
        assert result.stdout == ""
        assert result.stderr.startswith("wavemma: ")
        assert "internal error" not in result.stderr
        return result.stderr


def program_in(folder: Path) -> Program:
    """The program that WAVEMMA names, by default build/wavemma."""
    assert PROGRAM.is_file(), f"{PROGRAM} does not exist: build it, or set WAVEMMA"
    return Program(PROGRAM, folder)


@pytest.fixture
def wavemma(tmp_path: Path) -> Program:
    return program_in(tmp_path)


@pytest.fixture
def needs_launch(wavemma: Program) -> None:
    if not (shutil.which("clang-22") and wavemma.path.with_name("libwavemma_jit.so").exists()):
        pytest.skip("launch needs clang-22 and the module libwavemma_jit")


@pytest.fixture(scope="session")
def reference_data() -> Path:
    """The folder with silicon/, layouts/ and catalog/. WAVEMMA_REFERENCE_DATA names it or its parent."""
    base = Path(os.environ.get("WAVEMMA_REFERENCE_DATA", ROOT.parent / "shared")).resolve()
    for folder in (base / "data", base):
        if (folder / "silicon").is_dir():
            return folder
    pytest.skip(f"no reference data in {base}; set WAVEMMA_REFERENCE_DATA")
