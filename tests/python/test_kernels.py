"""wavemma.launch, Kernel, Module and Device."""

import numpy as np
import pytest
from support import ROOT, needs_launch, normal, python, same_bits

import wavemma

SCALE = """
#include <hip/hip_runtime.h>
struct Line { float slope; long offset; };
__global__ void scale(const float* x, float* y, float* spare, Line line, int n, bool negate) {
  const int i = threadIdx.x;
  if (i < n) y[i] = (negate ? -x[i] : x[i]) * line.slope + line.offset + EXTRA + (spare ? 1 : 0);
}
"""


@pytest.fixture(scope="module")
def scale():
    return wavemma.Kernel("scale.hip", text=SCALE, target="gfx1201", define={"EXTRA": 100})


@needs_launch
def test_a_kernel_gives_the_bits_of_gemm():
    a, b, d = normal((32, 48), np.float16), normal((48, 64), np.float16), np.zeros((32, 64), np.float32)
    columns = b.T
    report = wavemma.launch(ROOT / "kernels/mfma_gemm.hip", a, columns, wavemma.Out(d), 64, 48, grid=(2, 1), block=256)
    assert same_bits(d, wavemma.gemm(a, b, instruction="v_mfma_f32_16x16x16_f16"))
    assert report.matrix_instructions == {"v_mfma_f32_16x16x16_f16": 2 * 4 * 3}
    assert report.evidence.arithmetic == "measured"


@needs_launch
def test_each_kind_of_argument(scale):
    x, y = np.arange(8, dtype=np.float32), np.zeros(8, np.float32)
    with pytest.warns(wavemma.Note, match="2 of the 8 elements"):
        scale.launch(x, wavemma.Out(y), None, (0.5, np.int64(10)), 6, True, grid=1, block=32)
    assert y.tolist() == [110, 109.5, 109, 108.5, 108, 107.5, 0, 0]


@needs_launch
def test_an_error_in_the_kernel_is_raised(scale):
    x = np.zeros(8, np.float32)
    line = bytes(16)
    with pytest.raises(wavemma.KernelError, match=r"scale\.hip:6.*out-of-bounds"):
        scale.launch(x, x, None, line, 9, False, grid=1, block=32)
    frozen = np.frombuffer(bytes(32), np.float32)
    report = scale.launch(x, frozen, None, line, 8, False, grid=1, block=32, check=False)
    assert [(finding.kind, finding.count) for finding in report.findings] == [("read-only-write", 8)]
    assert not frozen.any()
    with pytest.raises(wavemma.Error, match="argument 5 is f32"):
        scale.launch(x, x, None, line, 4.0, False, grid=1, block=32)


@needs_launch
def test_a_number_that_its_type_cannot_hold_is_named(scale):
    with pytest.raises(wavemma.Error, match="argument 4 is too large for f32"):
        scale.launch(None, None, None, (1e39, np.int64(0)), 0, False, grid=1, block=1, check=False)
    with pytest.raises(wavemma.Error, match="argument 5 takes a whole number"):
        scale.launch(None, None, None, bytes(16), 2**64, False, grid=1, block=1)


@needs_launch
def test_macros_take_pythons_truth_values():
    source = "#include <hip/hip_runtime.h>\n#if A && !B && C\n__global__ void k(int* y) { *y = 7; }\n#endif\n"
    y = np.zeros(1, np.int32)
    wavemma.launch("k.hip", y, grid=1, block=1, text=source, kernel=None, define={"A": True, "B": False, "C": None})
    assert y == 7


ENDLESS = """
import os, signal, threading, numpy as np, wavemma
signal.signal(signal.SIGINT, signal.default_int_handler)
kernel = wavemma.Kernel("spin.ll", text="define amdgpu_kernel void @spin() {\\n br label %l\\nl:\\n br label %l\\n}")
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    kernel.launch(grid=1, block=64, time_limit=0)
except KeyboardInterrupt:
    print("interrupted")
"""


@needs_launch
def test_ctrl_c_stops_an_endless_kernel():
    assert python("-c", ENDLESS) == "interrupted\n"


def test_without_the_module_the_exception_says_what_to_install(tmp_path):
    output = python("-c", ENDLESS, status=1, WAVEMMA_JIT_MODULE=str(tmp_path / "absent.so"))
    assert "wavemma.MissingPart" in output
    assert "llvm-22" in output


@needs_launch
def test_a_launch_that_raises_leaves_its_inputs_as_they_were(scale):
    x, y, out = np.ones(2, np.float32), np.full(4, 7, np.float32), np.zeros(4, np.float32)
    for result in y, wavemma.Out(out):
        with pytest.raises(wavemma.KernelError, match="out-of-bounds"):
            scale.launch(x, result, None, (1.0, np.int64(0)), 4, False, grid=1, block=4)
    assert y.tolist() == [7] * 4
    assert out.tolist() == [101, 101, 100, 100]


SEVERAL = """
#include <hip/hip_runtime.h>
__device__ int calls = 40;
__global__ void copy(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x]; }
__global__ void follow(const float* const* table, float* y) { y[threadIdx.x] = table[1][threadIdx.x]; }
__global__ void count(int* y) { *y = ++calls; }
__global__ void greet(int n) { printf("lane %d of %d\\n", int(threadIdx.x), n); }
"""


@pytest.fixture(scope="module")
def module():
    return wavemma.Module("several.hip", text=SEVERAL, target="mi355x")


@needs_launch
def test_a_module_has_its_kernels_by_name(module):
    assert module.target == "gfx950"
    assert len(module.kernel_names) == 4
    assert module.kernel("copy").name in module.kernel_names
    assert module.kernel("copy").wave == 64
    assert module.kernel("copy").resources["vgprs"] > 0
    for name in "", "absent":
        with pytest.raises(wavemma.Error, match="copy"):
            module.kernel(name)


VIEWS = {
    "transposed": lambda x: x.T,
    "strided": lambda x: x[1::2, ::3],
    "reversed": lambda x: x[::-1, ::-1],
    "one column": lambda x: x[:, 2],
}


@needs_launch
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_a_view_means_its_elements_in_row_major_order(module, view):
    x, y = np.arange(48, dtype=np.float32).reshape(6, 8), np.zeros((6, 8), np.float32)
    flat = np.zeros(view(x).size, np.float32)
    module.kernel("copy").launch(view(x), flat, grid=1, block=flat.size)
    assert flat.tolist() == view(x).ravel().tolist()
    expected = y.copy()
    view(expected)[...] = view(x)
    module.kernel("copy").launch(flat, view(y), grid=1, block=flat.size)
    assert same_bits(y, expected)


@needs_launch
def test_repeated_and_byte_swapped_elements_can_be_read(module):
    copy, y = module.kernel("copy"), np.zeros(6, np.float32)
    repeated = np.broadcast_to(np.arange(3, dtype=np.float32), (2, 3))
    copy.launch(repeated, y, grid=1, block=6)
    assert y.tolist() == [0, 1, 2, 0, 1, 2]
    copy.launch(np.arange(6, dtype=">f4"), y, grid=1, block=6)
    assert y.tolist() == [0, 1, 2, 3, 4, 5]
    with pytest.raises(wavemma.Error, match="argument 2 is an output, but repeats its elements"):
        copy.launch(y, wavemma.Out(repeated), grid=1, block=6)


@needs_launch
def test_a_devices_memory_may_hold_pointers(module):
    device, x, y = wavemma.Device(), np.arange(8, dtype=np.float32), np.zeros(4, np.float32)
    table = device.allocate(2, np.uint64, "table")
    table[1] = device.map(x, "x").address + 16
    module.kernel("follow").launch(table, y, grid=1, block=4, device=device)
    assert y.tolist() == [4, 5, 6, 7]
    module.kernel("copy").launch(wavemma.Pointer(x.ctypes.data + 4), y, grid=1, block=4, device=device)
    assert y.tolist() == [1, 2, 3, 4]
    with pytest.raises(wavemma.KernelError, match="outside x, which has 32 bytes"):
        module.kernel("copy").launch(wavemma.Pointer(x.ctypes.data + 20), y, grid=1, block=4, device=device)
    with pytest.raises(wavemma.Error, match="strided view of the device's memory"):
        module.kernel("copy").launch(x[::2], y, grid=1, block=4, device=device)
    with pytest.raises(wavemma.Error, match="overlaps x"):
        device.map(x[2:])
    device.release(x)
    with pytest.raises(wavemma.KernelError, match="out-of-bounds"):
        module.kernel("follow").launch(table, y, grid=1, block=4, device=device)
    with pytest.raises(wavemma.Error, match="does not have this array"):
        device.release(x)


@needs_launch
def test_variables_last_as_long_as_their_device(module):
    count, device, y = module.kernel("count"), wavemma.Device(), np.zeros(1, np.int32)
    for expected in 41, 42:
        count.launch(y, grid=1, block=1, device=device)
        assert y == expected
    device.variable(module, "calls", np.int32)[0] = 6
    count.launch(y, grid=1, block=1, device=device)
    assert y == 7
    count.launch(y, grid=1, block=1)
    assert y == 41
    with pytest.raises(wavemma.Error, match="no variable 'absent'"):
        device.variable(module, "absent")


@needs_launch
def test_printf_is_printed_and_kept(module, capsys):
    report = module.kernel("greet").launch(2, grid=1, block=2)
    assert report.printed == capsys.readouterr().out == "lane 0 of 2\nlane 1 of 2\n"


@needs_launch
def test_a_trace_has_the_values_of_one_lane(module):
    copy, x = module.kernel("copy"), np.arange(4, dtype=np.float32)
    assert copy.launch(x, x, grid=1, block=4).trace == ""
    store = next(
        line for line in copy.launch(x, x, grid=1, block=4, trace=(0, 0, 3)).trace.splitlines() if "store" in line
    )
    assert "40400000" in store
    with pytest.raises(wavemma.Error, match="no lane 4"):
        copy.launch(x, x, grid=1, block=4, trace=(0, 0, 4))
