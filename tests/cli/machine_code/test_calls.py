"""Calls, scratch, printf and assert on each generation."""

import pytest
from conftest import sample_of
from kernel_runs import ENGINE, Output, run
from one_folder import program_in_one_folder  # noqa: F401

pytestmark = [
    pytest.mark.usefixtures("needs_launch"),
    pytest.mark.parametrize("target", sample_of(["gfx908", "gfx90a", "gfx942", "gfx1100", "gfx1201", "gfx1250"])),
]

CALLS = ENGINE / "calls.hip"
FIBONACCI = [0, 1, 1, 2, 3, 5, 8, 13, 21, 34]


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        ("recursion", [FIBONACCI[t % 10] for t in range(64)]),
        ("function_pointers", [(t + 10) * (-1 if t % 2 else 2) for t in range(64)]),
        ("private_array", [t + (t % 40) ** 2 for t in range(64)]),
    ],
)
def test_lanes_call_functions_each_with_its_own_stack(wavemma, target, kernel, expected):
    assert run(wavemma, CALLS, target, kernel, Output(), "i32:10").result == expected


def test_printf_formats_as_c_does(wavemma, target):
    outcome = run(wavemma, CALLS, target, "formats", Output("i32", 1), "i32:10", block=1)
    text = "-10    10|aa  |-10995116277760 k text 2.50 1.000000e+11 1.25   10 %\n"
    assert (outcome.report["printed"], outcome.result) == (text, [len(text)])


def test_printf_comes_in_the_order_of_workgroups_and_lanes(wavemma, target):
    outcome = run(wavemma, CALLS, target, "prints_in_turn", "null", "i32:0", grid=6, options=["--threads", 3])
    assert outcome.findings == []
    words = outcome.report["printed"].split()
    assert [word[0] for word in words] == [str(group) for group in range(6) for _ in range(3)]
    for group in range(6):
        # Lane 1 may be in another wave than the other two.
        assert [word for word in words if word[0] == str(group) and word[2:] != "1"] == [f"{group}.32", f"{group}.63"]


def test_a_failed_assertion_is_printed_and_ends_the_launch(wavemma, target):
    assert run(wavemma, CALLS, target, "asserts", Output(), "i32:64").result == [1] * 64
    outcome = run(wavemma, CALLS, target, "asserts", Output(), "i32:37", status=1)
    assert (outcome.kinds, outcome.report["completed"], outcome.arrays) == ({"trap"}, False, [])
    assert "T != n" in outcome.report["printed_errors"]
