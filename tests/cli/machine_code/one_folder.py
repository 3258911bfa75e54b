"""The cache of compiled HIP is by working folder, so tests that share a source file share a folder too."""

import shutil

import pytest
from conftest import Program, program_in


@pytest.fixture(name="wavemma")
def program_in_one_folder(tmp_path_factory: pytest.TempPathFactory) -> Program:
    """In a module that imports it, it replaces the usual fixture. The folder is empty at the start of each test."""
    folder = tmp_path_factory.getbasetemp() / "launches"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return program_in(folder)
