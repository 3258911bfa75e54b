"""The rules of docs/architecture.md that a program can check."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = re.findall(r"(?m)^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text())


def sources_in(folder):
    return sorted(path for path in (ROOT / folder).rglob("*") if path.suffix in (".cpp", ".h", ".hip", ".js"))


def folder_of(source, header):
    """Where an included header lies; None if it is not the project's."""
    name = header.removeprefix("wavemma/")
    for path in (source.parent / header, ROOT / name, ROOT / "api" / name):
        if path.is_file():
            return path.resolve().relative_to(ROOT).parts[0]
    return None


def test_the_page_lists_every_folder_of_the_product():
    folders = {path.parent.name for path in ROOT.glob("*/CMakeLists.txt")} - {"tests"}
    assert folders | {"tools"} == set(FOLDERS)


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_uses_only_those_above_it(folder):
    allowed = {None, *FOLDERS[: FOLDERS.index(folder) + 1]}
    includes = [
        (source, header)
        for source in sources_in(folder)
        for header in re.findall(r'(?m)^#\s*include ["<](.*)[">]', source.read_text())
    ]
    assert any(folder_of(*include) for include in includes)
    assert [include for include in includes if folder_of(*include) not in allowed] == []


def test_only_the_catalogue_asks_which_target_it_is():
    # Kernels, and the headers that they include, are written for one target; benchmarks name what they measure.
    # The table of kernels says which: a mnemonic does not, since gfx11 and gfx120x lay the same one out differently.
    # LLVM's decoder has its faults on single processors.
    exempt = ("sim/launch/compat/", "sim/launch/llvm/", "validation/device/gemm_kernels.cpp", "tools/bench/")
    naming = re.compile(r'InstructionSet::|"(gfx\d+[a-z]?|[cr]dna\d|mi\d+x?)"', re.IGNORECASE)
    found = [
        f"{name}: {line.strip()}"
        for folder in FOLDERS
        for source in sources_in(folder)
        if folder not in ("isa", "kernels") and not (name := source.relative_to(ROOT).as_posix()).startswith(exempt)
        for line in source.read_text().splitlines()
        if naming.search(line.split("//")[0]) and ".name = " not in line  # Models are named after architectures.
    ]
    assert found == []


def test_only_the_catalogue_and_the_layout_rules_ask_for_a_layout_family():
    asking = {folder for folder in FOLDERS for source in sources_in(folder) if "LayoutFamily::" in source.read_text()}
    assert asking == {"isa", "layouts"}
