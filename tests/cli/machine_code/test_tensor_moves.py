"""gfx1250's tensor loads and stores, against slices of NumPy arrays. Elements are words."""

import numpy as np
import pytest
from kernel_runs import Output, assembly_file, run

pytestmark = pytest.mark.usefixtures("needs_launch")

TENSOR = np.arange(1, 1 + 4 * 6 * 20, dtype=np.int32).reshape(4, 6, 20)
UNTOUCHED = -1
GROUPS = "s[8:11], s[12:19], s[20:23], s[24:27]"


def descriptor(tile, size, *, flags=0, rows=()):
    """Code that puts it into GROUPS, for a tile at the start of TENSOR and of LDS. The fastest axis comes last."""
    (t0, t1, t2), (d0, d1, d2) = ([*axes[::-1], 0][:3] for axes in (tile, size))
    first = 1 | bool(rows) << 31
    second = flags | 2 << 16 | d0 << 48 | d1 << 80 | t0 << 112 | t1 << 128 | t2 << 144 | 20 << 160 | 120 << 208
    third = sum(row << 16 * i for i, row in enumerate(rows)) or d2
    bits = first | second << 128 | third << 384
    moves = "".join(f"s_mov_b32 s{8 + i}, {bits >> 32 * i & 0xFFFFFFFF} |" for i in range(20))
    return f"{moves} s_mov_b32 s10, s4 | s_or_b32 s11, s5, 0x80000000"


def load(wavemma, setup, wait="s_wait_tensorcnt 0"):
    """The first 128 words of LDS afterwards."""
    fill = "".join(f"v_mov_b32 v{4 + i}, {UNTOUCHED} |" for i in range(4))
    body = f"""{fill} v_lshlrev_b32 v1, 4, v0 | ds_store_b128 v1, v[4:7] | s_wait_dscnt 0
        {setup} | tensor_load_to_lds {GROUPS} | {wait}
        ds_load_b128 v[4:7], v1 | s_wait_dscnt 0 | global_store_b128 v1, v[4:7], s[6:7]"""
    file = assembly_file(wavemma, "gfx1250", {"k": body})
    return run(wavemma, file, "gfx1250", "k", TENSOR, Output("i32", 128), block=32).result


def in_lds(tile):
    return [*tile.flat, *[UNTOUCHED] * (128 - tile.size)]


@pytest.mark.parametrize(
    ("setup", "expected"),
    [
        (descriptor((5, 8), (6, 20)), TENSOR[0, :5, :8]),
        (descriptor((5, 8), (3, 7)), np.pad(TENSOR[0, :3, :7], [(0, 2), (0, 1)])),
        (descriptor((3, 4, 6), (2, 6, 20)), np.pad(TENSOR[:2, :4, :6], [(0, 1), (0, 0), (0, 0)])),
        (descriptor((4, 8), (6, 20), rows=(5, 0, 9, 2)), TENSOR[0, [5, 0, 0, 2], :8] * [[1], [1], [0], [1]]),
        (
            descriptor((5, 8), (6, 20), flags=1 << 20 | 2 << 22 | 2 << 25),
            np.pad(TENSOR[0, :5, :8], [(0, 0), (0, 3)], constant_values=UNTOUCHED),
        ),
    ],
    ids=["inside", "zeros-outside", "three-axes", "gather", "three-words-of-padding-after-eight"],
)
def test_a_load_packs_its_tile_into_lds(wavemma, setup, expected):
    assert load(wavemma, setup) == in_lds(expected)


def test_a_load_may_be_awaited_by_an_mbarrier_alone(wavemma):
    """The barrier is at 1024, and expects one arrival. Its phase, in the top bits, then counts down."""
    setup = "v_mov_b32 v8, 1024 | v_mov_b64 v[10:11], 0 | ds_store_b64 v8, v[10:11] | s_wait_dscnt 0 |"
    setup += descriptor((5, 8), (6, 20), flags=1 << 18 | 1024 // 8 << 32)
    spin = "again: ds_load_b32 v9, v8 | s_wait_dscnt 0 | v_cmp_le_i32 vcc_lo, 0, v9 | s_cbranch_vccnz again"
    assert load(wavemma, setup, spin) == in_lds(TENSOR[0, :5, :8])


def test_a_store_drops_what_is_outside_the_tensor(wavemma):
    body = f"""ds_store_b32 v1, v0 | s_wait_dscnt 0 | {descriptor((4, 8), (3, 5))}
        tensor_store_from_lds {GROUPS} | s_wait_tensorcnt 0"""
    expected = TENSOR.copy()
    expected[0, :3, :5] = np.arange(32).reshape(4, 8)[:3, :5]
    file = assembly_file(wavemma, "gfx1250", {"k": body})
    assert run(wavemma, file, "gfx1250", "k", TENSOR, "null", block=32).result == expected.tolist()
