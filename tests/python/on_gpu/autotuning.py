"""Autotuning and benchmarks under `--wavemma`."""

import pytest
import torch
import triton
import triton.language as tl

import wavemma.triton


@triton.jit
def add_sum(x, y, BLOCK: tl.constexpr):
    """Wrong for a block that does not divide 96."""
    tl.static_assert(BLOCK > 1)
    for start in range(0, 96 - BLOCK + 1, BLOCK):
        tl.atomic_add(y, tl.sum(tl.load(x + start + tl.arange(0, BLOCK))))


def tuned_sum(*blocks):
    """Returns the winner and the result."""
    kernel = triton.autotune([triton.Config({"BLOCK": block}) for block in blocks], key=[])(add_sum)
    y = torch.zeros(1, device="cuda")
    kernel[(1,)](torch.ones(96, device="cuda"), y)
    return kernel.best_config.kwargs["BLOCK"], y.item()


@pytest.fixture
def all_configurations():
    target = triton.runtime.driver.active.get_current_target().arch
    wavemma.triton.activate(target, autotune="all")
    yield
    wavemma.triton.activate(target)


def test_the_first_configuration_that_compiles_runs_once():
    assert tuned_sum(1, 32, 64) == (32, 96)


@pytest.mark.usefixtures("all_configurations")
def test_all_configurations_must_agree():
    assert tuned_sum(1, 32, 16) == (32, 96)
    with pytest.raises(AssertionError, match=r"(?s)disagree.*`y`.* 96.0 and 64.0.*BLOCK: 32.*BLOCK: 64"):
        tuned_sum(32, 64)


def test_a_timer_calls_its_function_once():
    calls = []
    assert triton.testing.do_bench(lambda: calls.append(1)) > 0
    assert len(triton.testing.do_bench_cudagraph(lambda: calls.append(1), quantiles=[0.5, 0.2, 0.8])) == 3
    assert len(calls) == 2
