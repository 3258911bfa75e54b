"""gfx1250's tensor moves, barriers and clusters, from Gluon through wavemma.triton. This needs no torch."""

import numpy as np
import pytest
from support import QUIET, ROOT, same_bits

import wavemma
import wavemma.triton

pytest.importorskip("triton", minversion="3.9", reason="needs Triton: pip install triton")
kernels = pytest.importorskip("gluon_sources")
host = pytest.importorskip("triton.experimental.gluon.amd.gfx1250")
pytestmark = [
    pytest.mark.skipif(not wavemma.launch_is_available(), reason="launch needs LLVM 22"),
    pytest.mark.filterwarnings(QUIET),
]


class Array(np.ndarray):
    """What Triton needs of a tensor."""

    def data_ptr(self):
        return self.ctypes.data


def numbers(rows, cols=32):
    return np.arange(1, rows * cols + 1, dtype=np.float32).reshape(rows, cols).view(Array)


@pytest.fixture(autouse=True)
def gfx1250(monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(ROOT / "build/triton-cache"))
    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "1")
    wavemma.triton.activate("gfx1250", time_limit=5)


def test_a_tensor_load_gives_zeros_outside_the_tensor():
    x, y = numbers(20, 40), numbers(16)
    source = host.TensorDescriptor(x, [20, 40], [40, 1], [16, 32], kernels.PADDED.value)
    assert "tensor_load_to_lds" in kernels.load_tile[(1,)](source, y, WAITS=True).asm["amdgcn"]
    assert same_bits(y, np.pad(x[8:, 16:], ((0, 4), (0, 8))))
    with pytest.raises(wavemma.KernelError, match=r"gluon_sources.py:\d+: error: (missing-wait|lds-race)"):
        kernels.load_tile[(1,)](source, y, WAITS=False)


def test_a_tensor_store_drops_what_is_outside_the_tensor():
    x, y = numbers(16), 0 * numbers(16)
    assert "tensor_store_from_lds" in kernels.store_tile[(1,)](x, y, 10, 20).asm["amdgcn"]
    assert same_bits(y, np.pad(x[:10, :20], ((0, 6), (0, 12))))


def test_a_tensor_load_arrives_at_an_mbarrier():
    x, y = numbers(16), 0 * numbers(16)
    kernels.load_behind_mbarrier[(1,)](x, y)
    assert same_bits(x, y)


def test_specialized_waves_hand_over_a_tile():
    x, y = numbers(16), 0 * numbers(16)
    kernels.specialized[(1,)](x, y, ARRIVALS=128)
    assert same_bits(x, y)
    wavemma.triton.activate("gfx1250", time_limit=0.2)
    with pytest.raises(wavemma.KernelError, match=r"deadlock|time-limit"):
        kernels.specialized[(1,)](x, y, ARRIVALS=129)


@pytest.mark.parametrize("split", [1, 0], ids=["halves", "multicast"])
def test_a_cluster_shares_a_tile(split):
    x, y = numbers(32), 0 * numbers(32)
    kernels.clustered[(2,)](x, y, SPLIT=split, num_ctas=2)
    assert same_bits(x, y)
