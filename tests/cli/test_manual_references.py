"""What the manual names exists: pages, headings, files, commands and options. And what exists is in the manual."""

import re
from pathlib import Path

import pytest
from conftest import ROOT, Program, program_in
from manual import PAGES, blocks_of, prose_of

OPTION = re.compile(r"(?<![\w#-])--[a-zA-Z][\w-]*")
# Named in prose, but those of other programs: an example, tools/lint, CMake, hipcc, MLIR and IREE.
FOREIGN = re.compile(
    r"--(scheduler|fix|install|junitxml|wavemma|offload-arch.*|genco|rocm-path|print-root|emit-static-lib"
    r"|(convert|reconcile|gpu|mlir|iree)-.*)"
)
FOLDERS = "api|cmake|docs|examples|io|isa|kernels|layouts|render|sim|tests|tools|validation"

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def links_of(page: Path) -> list[str]:
    without_code = re.sub(r"`[^`]*`", "", prose_of(page))
    return [link for link in re.findall(r"\]\(([^)]*)\)", without_code) if not link.startswith("https://")]


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def options(tmp_path_factory: pytest.TempPathFactory) -> dict[str, set[str]]:
    """Each command's options, as its help lists them."""
    wavemma = program_in(tmp_path_factory.mktemp("help"))
    overview = wavemma("--help").stdout.split("Commands:")[1].split("Examples:")[0]
    return {
        command: set(re.findall(r"(?m)^ {2,6}(?:-\w, )?(--[\w-]+)", wavemma(command, "--help").stdout))
        for command in re.findall(r"(?m)^  (\w+) ", overview)
    }


@each_page
def test_every_link_leads_somewhere(page: Path) -> None:
    for link in links_of(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


@each_page
def test_every_path_exists(page: Path) -> None:
    paths = re.findall(rf"`<?(?:wavemma/)?((?:{FOLDERS})/[\w./-]*)>?`", prose_of(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_every_page_that_the_sources_cite_exists() -> None:
    files = [path for folder in FOLDERS.split("|") for path in (ROOT / folder).rglob("*")]
    sources = "".join(path.read_text() for path in files if path.suffix in (".cpp", ".h", ".hip", ".py"))
    cited = set(re.findall(r"docs/[\w-]+\.md", sources))
    assert cited
    assert [name for name in cited if not (ROOT / name).exists()] == []


def test_the_readme_leads_to_every_page() -> None:
    readme, *others = PAGES
    assert set(others) - {ROOT / link for link in links_of(readme)} == set()


def test_the_index_has_every_command(options: dict[str, set[str]]) -> None:
    assert set(re.findall(r"(?m)^\| \[`(\w+)`\]", prose_of(ROOT / "docs" / "commands.md"))) == options.keys()


@each_page
def test_no_option_is_invented(page: Path, options: dict[str, set[str]]) -> None:
    """An option that follows a command's name must be that command's, and any other some command's."""
    lines = [command.line for block in blocks_of(page) for command in block.commands()]
    snippets = [line for line in lines if re.match("wavemma |tools/run ", line)]
    for snippet in snippets + re.findall(r"`([^`]*)`", prose_of(page)):
        command = re.match(r"(?:wavemma |tools/run )?(\w*)", snippet)[1]
        known = options.get(command, set().union(*options.values())) | {"--help", "--version"}
        assert [name for name in OPTION.findall(snippet) if name not in known and not FOREIGN.fullmatch(name)] == []


def test_the_help_lists_every_option(wavemma: Program, options: dict[str, set[str]]) -> None:
    """Completion asks the parser for them."""
    for command, listed in options.items():
        offered = set(re.findall(r"(?m)^--\S+", wavemma("completion", "--suggest", command, "--").stdout))
        assert offered - {"--help"} == listed, command


def test_the_manual_names_every_option(options: dict[str, set[str]]) -> None:
    """It has only the short names of calculator's, and of -o, -I and -D. --suggest serves the completion scripts."""
    named = set(OPTION.findall("".join(page.read_text() for page in PAGES)))
    wanted = set().union(*(listed for command, listed in options.items() if command != "calculator"))
    assert wanted - named - {"--output", "--include", "--define", "--suggest"} == set()
