"""`pytest --wavemma` and `python -m wavemma.triton`. on_gpu/ has the tests that need torch."""

import importlib.util

import pytest
from support import ROOT, python

import wavemma

needs_triton = pytest.mark.skipif(
    not (wavemma.launch_is_available() and importlib.util.find_spec("triton")), reason="needs LLVM 22 and Triton"
)
PYTEST = ("-m", "pytest", "-q", "-p", "no:cacheprovider")
CACHE = {"TRITON_CACHE_DIR": str(ROOT / "build/triton-cache")}

# The array is long enough only where a wave has 32 lanes.
FILL = """
import sys, numpy as np, triton, triton.language as tl
TARGET = triton.runtime.driver.active.get_current_target()

class Array(np.ndarray):
    def data_ptr(self):
        return self.ctypes.data

@triton.jit
def fill(out, N: tl.constexpr):
    tl.store(out + tl.arange(0, N), 1)

def test_fill():
    fill[(1,)](np.zeros(32, np.int32).view(Array), TARGET.warp_size)

if __name__ == "__main__":
    test_fill()
    print(TARGET.arch, sys.argv[1:])
"""


def test_the_plug_in_imports_nothing_unless_it_is_asked_for(tmp_path):
    (tmp_path / "test_plain.py").write_text(
        "import sys\n"
        "def test_plain():\n"
        "    assert 'pytest_wavemma' in sys.modules\n"
        "    assert not {'numpy', 'torch', 'triton', 'wavemma'} & set(sys.modules)\n"
    )
    python(*PYTEST, cwd=tmp_path)


@needs_triton
def test_pytest_runs_each_target_and_fails_on_a_finding(tmp_path):
    (tmp_path / "test_fill.py").write_text(FILL)
    output = python(*PYTEST, "--wavemma", "mi300x,gfx1201", "--junitxml=r.xml", cwd=tmp_path, status=1, **CACHE)
    assert "test_fill.py:11: error: out-of-bounds" in output
    assert "outside `out`, which has 128 bytes" in output
    assert output.endswith("wavemma: mi300x FAILED, gfx1201 passed\n")
    assert {path.name for path in tmp_path.glob("*.xml")} == {"r-mi300x.xml", "r-gfx1201.xml"}
    allowed = ("--wavemma=gfx942", "--wavemma-allow=out-of-bounds", "-o", "filterwarnings=error")
    assert "test_fill.py:11: Note" in python(*PYTEST, *allowed, cwd=tmp_path, TRITON_DEFAULT_FP_FUSION="1", **CACHE)


@needs_triton
def test_a_script_gets_its_arguments_on_each_target(tmp_path):
    (tmp_path / "fill.py").write_text(FILL)
    output = python(
        "-m", "wavemma.triton", "-t", "gfx942", "-t", "rdna4", "fill.py", "-t", 3, cwd=tmp_path, status=1, **CACHE
    )
    assert "wavemma.KernelError" in output
    assert output.endswith("gfx1201 ['-t', '3']\n")


def test_bad_options_are_named(tmp_path):
    assert "gfx9000" in python(*PYTEST, "--wavemma=gfx950,gfx9000", cwd=tmp_path, status=4)
    assert "global-race" in python("-m", "wavemma.triton", "-t", "gfx950", "--allow", "race", __file__, status=2)
