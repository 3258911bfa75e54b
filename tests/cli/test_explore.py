"""`explore`, and its page as a user meets it in a browser."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode

import pytest
from browsing import Browser, chromium
from conftest import Program, program_in
from selenium.webdriver.common.keys import Keys

DENSE = ("gfx942", "v_mfma_f32_16x16x16_f16", 64, "")
SPARSE = ("gfx942", "v_smfmac_f32_16x16x32_f16", 64, "abid:2")
FP6 = ("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", 64, "op_sel:[1,0,0] cbsz:2 blgp:4")
BLOCKS = ("gfx942", "v_mfma_f32_4x4x4_16b_f16", 64, "cbsz:2 abid:1 blgp:3")
SAMPLES = [
    DENSE,
    SPARSE,
    FP6,
    BLOCKS,
    ("gfx90a", "v_mfma_f64_16x16x4f64", 64, ""),
    ("gfx942", "VDMFMA_F32_8x16x64x2_F16", 64, ""),
    ("gfx1151", "v_wmma_f16_16x16x16_f16", 64, "op_sel:[0,0,1]"),
    ("gfx1201", "v_swmmac_f32_16x16x32_f16", 64, "index_key:3"),
    ("gfx1250", "v_swmmac_f32_16x16x64_f16", 32, "index_key:1"),
    ("gfx1250", "v_wmma_bf16f32_16x16x32_bf16", 32, ""),
]
Choice = tuple[str, str, int, str]


def fragment_for(choice: Choice, **more: str) -> str:
    return urlencode(dict(zip(("target", "instruction", "wave", "modifiers"), choice, strict=True)) | more)


def options_for(choice: Choice) -> list[object]:
    target, instruction, wave, modifiers = choice
    return ["-t", target, instruction, "--wave", wave, "--modifiers", modifiers]


def layout_tables(wavemma: Program, choice: Choice) -> dict[str, dict]:
    lines = wavemma("layout", *options_for(choice), "--format", "json").stdout.splitlines()
    return {table["operand"]: table for table in map(json.loads, lines)}


@pytest.fixture(scope="module")
def page(tmp_path_factory: pytest.TempPathFactory) -> Path:
    wavemma = program_in(tmp_path_factory.mktemp("explorer"))
    wavemma("explore", "-o", "page.html")
    return wavemma.folder / "page.html"


@pytest.fixture(scope="module")
def running_browser() -> Iterator[Browser]:
    with chromium() as browser:
        yield browser


@pytest.fixture
def browser(running_browser: Browser) -> Iterator[Browser]:
    """Whatever a test does, the page must write nothing to the console, and ask for nothing but itself."""
    yield running_browser
    assert running_browser.console() == []
    requests = running_browser.requests()
    assert requests
    assert [url for url in requests if not re.fullmatch(r"file:///.*/page\.html", url)] == []


def test_the_page_is_small(page: Path) -> None:
    assert page.stat().st_size < 2_000_000


def test_it_offers_every_instruction_of_every_target(wavemma: Program, browser: Browser, page: Path) -> None:
    browser.open(page)
    offered = browser.run("return DATA.targets.map((t) => [t.target, instructionsOf(t).map((i) => [i.name, i.wave])])")
    assert dict(offered) == {
        target["target"]: [[row["instruction"], row["wave"]] for row in wavemma.json("list", "-t", target["target"])]
        for target in wavemma.json("list", "--targets")
    }


# Each operand's slots, and what the readout says with the pointer on two labels of each figure.
SURVEY = """
const { operands } = shown[0].operation;
const slots = (operand) => operand.cells.flatMap(({ block, row, col, slots }) =>
  slots.map((slot) => [block, row, col, slot.lane, slot.reg, slot.start % 32]));
const readings = [...document.querySelectorAll(".figure")].flatMap((figure) => {
  const labels = [...figure.querySelectorAll(".label")];
  return [labels[1], labels.at(-7)].filter(Boolean).map((label) => {
    const box = label.getBoundingClientRect();
    const place = { clientX: box.x + box.width / 2, clientY: box.y + box.height / 2, bubbles: true };
    label.dispatchEvent(new PointerEvent("pointermove", place));
    return [figure.dataset.operand, document.querySelector(".place").textContent];
  });
});
return [Object.fromEntries(Object.values(operands).map((operand) => [operand.name, slots(operand)])), readings];
"""


@pytest.mark.parametrize("choice", SAMPLES, ids=lambda choice: choice[1])
def test_it_shows_what_layout_and_info_print(wavemma: Program, browser: Browser, page: Path, choice: Choice) -> None:
    browser.open(page, fragment_for(choice))
    assert browser.texts("#problems") == [""]
    tables = layout_tables(wavemma, choice)
    slots, readings = browser.run(SURVEY)
    assert {"c": slots["d"]} | slots == {operand: table["slots"] for operand, table in tables.items()}

    assert {operand for operand, _ in readings} == set(slots)
    for operand, text in readings:
        row, col, block, place = re.fullmatch(r".*\[(\d+)]\[(\d+)](?: of block (\d+))? is in (.*)", text).groups()
        expected = [slot[3:] for slot in tables[operand]["slots"] if slot[:3] == [int(block or 0), int(row), int(col)]]
        lanes = ", ".join(str(lane) for lane, _, _ in expected)
        assert re.match(rf"lanes? {lanes} v{expected[0][1]}\b" if expected else "no register", place), text

    info = wavemma.json("info", *options_for(choice))
    assert browser.texts(".code pre") == [info["builtin_call"], info["assembly"]]
    assert browser.texts(".summary .grade") == [f"{part} {grade}" for part, grade in info["evidence"].items()]
    assert info["sources"]["arithmetic"] in browser.texts(".evidence")[0]


def test_the_labels_are_the_layout(browser: Browser, page: Path) -> None:
    """By AMD's CDNA3 guide, lane 16 g + i has A[i][4 g] to A[i][4 g + 3] in two registers."""
    browser.open(page, fragment_for(DENSE))
    runs = [(i, g) for i in range(16) for g in range(4)]
    assert [re.search(r"\d+", text)[0] for text in browser.texts('.matrices [data-operand="a"] .label')] == [
        str(16 * g + i) for i, g in runs
    ]
    assert browser.texts('.registers [data-operand="a"] .label') == [
        f"[{i}][{4 * g}\u2013{4 * g + 3}]" for i, g in runs
    ]
    assert "lane = n + 16 * (m / 4)" in browser.texts('.formulas [data-operand="d"] pre')[0]


def step_rows(browser: Browser) -> list[list[str]]:
    script = "return [...document.querySelectorAll('.readout tr')].map((tr) => [...tr.cells].map((c) => c.innerText))"
    return [[text.replace("\u2013", "-") for text in row] for row in browser.run(script)[1:]]


def lit_steps(browser: Browser, view: str, operand: str) -> list[int]:
    script = "return [...document.querySelectorAll(arguments[0])].map((box) => Number(box.dataset.step))"
    return browser.run(script, f'.{view} .highlights [data-operand="{operand}"] .lit')


def test_pointing_at_d_lights_its_factors_by_step_in_both_views(browser: Browser, page: Path) -> None:
    browser.open(page, fragment_for(DENSE))
    browser.point("d", 6.5 / 16, 5.5 / 16)
    assert browser.texts(".place") == ["D[6][5] is in lane 21 v2"]
    assert step_rows(browser) == [
        ["1", "0-7", "lanes 6, 22 v0-1", "lanes 5, 21 v0-1"],
        ["2", "8-15", "lanes 38, 54 v0-1", "lanes 37, 53 v0-1"],
    ]
    for view in ("matrices", "registers"):
        assert lit_steps(browser, view, "a") == lit_steps(browser, view, "b") == [1, 1, 2, 2]
    assert browser.texts('.registers .highlights [data-operand="b"] .label')[-1] == "[12\u201315][5]"

    browser.point("d", -0.1, 0.5)
    assert lit_steps(browser, "matrices", "a") == []
    browser.point("a", 3.5 / 16, 9.5 / 16, click=True)
    browser.point("d", -0.1, 0.5)
    assert browser.texts(".place") == ["A[3][9] is in lane 35 v0[31:16]"]
    assert lit_steps(browser, "matrices", "b") == [2] * 16
    assert browser.fragment.endswith("&element=a,0,3,9")


def test_indices_and_scales_are_lit_too(browser: Browser, page: Path) -> None:
    browser.open(page, fragment_for(SPARSE, element="d,0,1,2"))
    assert step_rows(browser)[2:] == [
        ["2", "16-31", "lanes 33, 49 v0-1", "lanes 34, 50 v0-3"],
        ["", "index", "lanes 33, 49 v0[23:16]", ""],
    ]
    assert lit_steps(browser, "matrices", "index") == lit_steps(browser, "registers", "index") == [1, 1, 2, 2]

    browser.open(page, fragment_for(FP6, element="d,0,1,2"))
    assert step_rows(browser)[6:] == [
        ["4", "96-127", "lane 49 v0-5", "lane 50 v0-3"],
        ["", "scales", "lane 49 v0[15:8]", "lane 50 v0[7:0]"],
    ]
    assert lit_steps(browser, "matrices", "scale_b") == lit_steps(browser, "registers", "scale_a") == [1, 2, 3, 4]


def test_a_virtual_instruction_has_the_steps_of_its_lowering(browser: Browser, page: Path) -> None:
    """A lane has eight consecutive k, and gives the first four to the first MFMA, which takes two lanes a step."""
    browser.open(page, fragment_for(("gfx942", "VMFMA_F32_16x16x32_F16", 64, ""), element="d,0,0,0"))
    assert [row[1] for row in step_rows(browser)] == ["0-3, 8-11", "16-19, 24-27", "4-7, 12-15", "20-23, 28-31"]


def test_the_menus_change_the_picture_and_the_fragment(browser: Browser, page: Path) -> None:
    browser.open(page)
    browser.select('[name="instruction"]', BLOCKS[1])
    browser.select('[name="abid"]', "3")
    assert browser.fragment == f"target=gfx942&instruction={BLOCKS[1]}&wave=64&modifiers=cbsz:2+abid:3"
    browser.select('[name="target"]', "gfx1100")
    browser.select('[name="wave"]', "64")
    assert browser.texts('.matrices [data-operand="a"] .label')[1] == "lanes 1, 17, 33, 49 · v0\u20137"
    browser.select("#colour", "register")
    browser.select("#theme", "dark")
    browser.find("#versus").click()
    wmma = "v_wmma_f32_16x16x16_f16"
    assert browser.fragment == (
        f"target=gfx1100&instruction={wmma}&wave=64&target2=gfx1201&instruction2={wmma}&wave2=64"
        "&colour=register&theme=dark"
    )
    before = browser.texts("main")
    browser.open(page, browser.fragment)
    assert browser.texts("main") == before
    assert browser.find("body").value_of_css_property("background-color") == "rgba(21, 24, 29, 1)"


def test_another_target_keeps_the_width_of_the_inputs(browser: Browser, page: Path) -> None:
    browser.open(page, "target=gfx942&instruction=v_mfma_i32_16x16x32_i8&target2=gfx1201")
    assert browser.texts('[name="instruction"] :checked')[1] == "v_wmma_i32_16x16x16_iu8"


def test_it_opens_on_a_familiar_instruction(browser: Browser, page: Path) -> None:
    browser.open(page)
    assert browser.texts('[name="instruction"] :checked') == [DENSE[1]]


def test_it_works_by_keyboard(browser: Browser, page: Path) -> None:
    browser.open(page)
    browser.press(*[Keys.TAB] * 4, Keys.DOWN)
    assert browser.fragment.startswith("target=gfx950&")
    while browser.driver.switch_to.active_element.get_attribute("data-operand") != "d":
        browser.press(Keys.TAB)
    browser.press(Keys.ENTER, Keys.UP, *[Keys.DOWN] * 5, Keys.RIGHT)
    assert browser.texts(".place") == ["D[5][1] is in lane 17 v1"]
    browser.press(*[Keys.TAB] * 3, Keys.DOWN, Keys.RIGHT)
    assert browser.texts(".place") == ["D[6][2] is in lane 18 v2"]
    browser.press(Keys.ESCAPE)
    assert browser.texts(".place") == []
    assert "element" not in browser.fragment


def test_it_opens_as_explore_was_told(wavemma: Program, browser: Browser) -> None:
    wavemma("explore", "-t", "rdna3", "v_wmma_f32_16x16x16_bf16", "--versus", "RX 9070", "-o", "page.html")
    browser.open(wavemma.folder / "page.html", "element=d,0,1,2")
    assert browser.texts('[name="instruction"] :checked') == ["v_wmma_f32_16x16x16_bf16"] * 2
    assert browser.texts(".place") == ["D[1][2] is in lane 18 v0", "D[1][2] is in lane 2 v1"]
    assert (
        browser.run(
            "return [...document.querySelectorAll('.drawing')].map((e) => e.getBoundingClientRect().bottom <= 768)"
        )
        == [True] * 4
    )

    result = wavemma(
        "explore",
        "-t",
        "gfx1250",
        "v_wmma_f32_16x16x128_f8f6f4",
        "--a-format",
        "fp6",
        "--modifiers",
        "neg_lo:[0,0,1]",
        "-o",
        "page.html",
    )
    assert "opens with matrix_a_fmt:MATRIX_FMT_FP6" in result.stderr
    browser.open(wavemma.folder / "page.html")
    assert browser.texts('[name="matrix_a_fmt"] :checked') == ["2 (e2m3)"]


def test_a_bad_fragment_is_explained_as_text(browser: Browser, page: Path) -> None:
    browser.open(page)
    for fragment, message in {
        "target=<img src=x>": "no target “<img src=x>”",
        "target=rdna4&instruction=v_mfma_f32_16x16x16_f16": "gfx1201 has no instruction",
        "wave=32": "gfx942 has no wave size “32”",
        "modifiers=cbsz:1": "no modifiers “cbsz:1”",
        "element=d,0,16,0": "no element d,0,16,0",
        "element=constructor,0,0,0": "no element",
        "element=5": "OPERAND,BLOCK,ROW,COLUMN",
        "color=lane": "“color” means nothing",
        "theme=blue": "one of system, light, dark",
    }.items():
        wait = "addEventListener('hashchange', () => arguments[1]()); location.hash = arguments[0]"
        browser.driver.execute_async_script(wait, fragment)
        assert message in browser.texts("#problems")[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--output is required"),
        (["-o", "absent/page.html"], "absent/page.html"),
        (["-o", "page.html", "--wave", "32"], "no wave of 32 lanes"),
        (["-o", "page.html", "--modifiers", "cbsz:1"], "--modifiers needs INSTR"),
        (["-o", "page.html", "--versus", "gfx9000"], "unknown target"),
    ],
)
def test_bad_usage_is_explained(wavemma: Program, arguments: list[str], message: str) -> None:
    assert message in wavemma.error("explore", *arguments)
    assert list(wavemma.folder.iterdir()) == []
