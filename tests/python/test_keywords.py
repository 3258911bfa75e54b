"""The keywords come from the library's table of options."""

import numpy as np
import pytest

import wavemma
from wavemma import _core

X = np.ones((16, 16), np.float16)
MFMA = "v_mfma_f32_16x16x16_f16"


def test_what_is_annotated_is_in_the_table_and_has_its_help() -> None:
    table = dict(_core.keywords(_core.Group.THREADS))
    for name in wavemma.ScheduleOptions.__annotations__:
        assert f"{name}: {table[name]}" in (wavemma.GemmOptions.__doc__ or "")


def test_errors_name_options_as_keywords() -> None:
    with pytest.raises(wavemma.Error, match=r'^unfused cannot be used with C as .*; add c_entry="after"$'):
        wavemma.gemm(X, X, instruction=MFMA, unfused=True)
    with pytest.raises(wavemma.Error, match=r"^split_k cannot be used with one instruction; add size"):
        wavemma.golden(MFMA, split_k=2)


def test_golden_picks_the_usual_instruction() -> None:
    with pytest.warns(wavemma.Note, match="the usual instruction"):
        made = wavemma.golden(target="gfx1201", a_format="bf16", count=1)
    assert made.instruction == wavemma.usual_instruction("bf16", target="gfx1201")
