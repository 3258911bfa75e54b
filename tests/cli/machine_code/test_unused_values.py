"""A read of unwritten memory is a finding only if its value is used, and lanes race only if their values differ."""

import pytest
from kernel_runs import ENGINE, Output, run
from one_folder import program_in_one_folder  # noqa: F401

pytestmark = [pytest.mark.usefixtures("needs_launch"), pytest.mark.parametrize("target", ["gfx942", "gfx1201"])]


def launch(wavemma, target, kernel, status):
    file = ENGINE / "unused_values.hip"
    return run(wavemma, file, target, kernel, Output("f32"), "i32:1", options=["--strict"], status=status)


@pytest.mark.parametrize(
    ("kernel", "kind"),
    [("adds_to_output", "uninitialized-read"), ("lanes_disagree", "lds-race"), ("uses_padding", "unwritten-lds")],
)
def test_a_value_that_a_gpu_leaves_open_is_reported(wavemma, target, kernel, kind):
    assert launch(wavemma, target, kernel, 1).kinds == {kind}


@pytest.mark.parametrize("kernel", ["sets_then_adds", "hoisted_read_of_output", "lanes_agree", "ignores_padding"])
def test_a_value_that_is_settled_or_thrown_away_is_not(wavemma, target, kernel):
    assert launch(wavemma, target, kernel, 0).result == [1] * 64
