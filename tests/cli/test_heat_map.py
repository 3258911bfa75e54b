"""`compare --heat-map`."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import Program


class Picture:
    def __init__(self, wavemma: Program, got: np.ndarray, expected: np.ndarray, *options: str, status: int = 1):
        np.save(wavemma.folder / "got.npy", got)
        np.save(wavemma.folder / "d.npy", expected)
        wavemma("compare", "got.npy", "d.npy", "--heat-map", "map.svg", *options, status=status)
        self.text = (wavemma.folder / "map.svg").read_text()
        self.root = ElementTree.fromstring(self.text)

    def cells(self, panel: str) -> dict[tuple[int, int], str]:
        """What each cell that is not blank means, or in the tile's panel its opacity."""
        return {
            (int(row), int(col) + i): path.get("aria-label") or path.attrib["opacity"]
            for path in self.root.findall(f"./*[@id='{panel}']/*/{{*}}path")
            for col, row, length in re.findall(r"M(\d+) (\d+)h(\d+)v1", path.attrib["d"])
            for i in range(int(length))
        }

    def grid_lines(self) -> tuple[int, int]:
        lines = self.root.find("./*[@id='map']/*/*[@class='grid']").attrib["d"]
        return lines.count("h"), lines.count("v")


def test_each_difference_has_its_place_and_size(wavemma: Program) -> None:
    expected = np.ones((40, 70), np.float32)
    expected[9, 9] = np.nan
    got = expected.copy()
    got.view(np.uint32)[0, :8] += np.array([1, 2, 15, 16, 255, 256, 65535, 65536], np.uint32)
    got[39, 68:] = np.inf, np.nan
    picture = Picture(wavemma, got, expected, "-t", "gfx942", "v_mfma_f32_32x32x8_f16")
    sizes = ["0 or 1 ulp", *["2 to 15 ulp"] * 2, *["16 to 255 ulp"] * 2, *["256 to 65535 ulp"] * 2, "more"]
    assert picture.cells("map") == {(0, col): size for col, size in enumerate(sizes)} | {
        (9, 9): "NaN in both, matching",
        (39, 68): "infinity",
        (39, 69): "NaN",
    }
    assert set(picture.cells("tile")) == {(0, col) for col in range(8)} | {(7, 4), (7, 5)}
    assert picture.grid_lines() == (2, 3)
    assert "one tile of 32x32" in picture.text


def test_one_nan_shows_in_a_large_result(wavemma: Program) -> None:
    expected = np.ones((2048, 1030), np.float16)
    got = expected.copy()
    got[5::16] = 2
    got[2047, 1029] = np.nan
    picture = Picture(wavemma, got, expected)
    assert "worst of 16x16 elements" in picture.text
    assert picture.cells("map")[127, 64] == "NaN"
    assert [place for place, opacity in picture.cells("tile").items() if opacity == ".9"] == [
        (5, col) for col in range(16)
    ]


def test_noise_in_every_cell_leaves_the_file_small(wavemma: Program) -> None:
    expected = np.ones((128, 128), np.float32)
    noise = 1 << np.random.default_rng(0).integers(0, 20, expected.shape, np.uint32)
    assert len(Picture(wavemma, (expected.view(np.uint32) + noise).view(np.float32), expected).text) < 300_000


@pytest.mark.parametrize("shape", [(), (5,), (3, 4, 5), (0, 4)])
def test_equal_results_of_any_shape_give_a_blank_map(wavemma: Program, shape: tuple[int, ...]) -> None:
    assert Picture(wavemma, np.ones(shape, np.int32), np.ones(shape, np.int32), status=0).cells("map") == {}


def test_batches_lie_on_top_of_each_other(wavemma: Program) -> None:
    expected = np.zeros((3, 4, 5), np.int32)
    got = expected.copy()
    got[:, 1, 2] = 1, 20, 0
    assert Picture(wavemma, got, expected).cells("map") == {(1, 2): "16 to 255 ulp"}


def test_only_svg_is_written(wavemma: Program) -> None:
    assert "must end in .svg" in wavemma.error("compare", "got.npy", "d.npy", "--heat-map", "map.png")
