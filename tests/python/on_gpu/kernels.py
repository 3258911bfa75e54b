"""Triton tests as they would be written for a GPU. tools/test-torch runs this folder under `--wavemma`."""

import pytest
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

import wavemma


@triton.jit
def matmul(a, b, c, depth):
    lines = tl.arange(0, 64)
    total = tl.zeros((64, 64), tl.float32)
    for start in range(0, depth, 64):
        k = start + lines
        x = tl.load(a + lines[:, None] * depth + k[None, :], k[None, :] < depth, 0.0)
        y = tl.load(b + k[:, None] * 64 + lines[None, :], k[:, None] < depth, 0.0)
        total = tl.dot(x, y, total)
    tl.store(c + lines[:, None] * 64 + lines[None, :], total)


def test_a_masked_pipelined_matmul_has_the_models_bits():
    """gfx950 loads asynchronously into LDS. gfx1250 sends masked lanes to an LDS address that drops them."""
    a, b = (torch.randn(shape, dtype=torch.float16, device="cuda") for shape in ((64, 208), (208, 64)))
    c = torch.empty(64, 64, device="cuda")
    matmul[(1,)](a, b, c, 208)
    padded = torch.nn.functional.pad(a, (0, 48)), torch.nn.functional.pad(b, (0, 0, 0, 48))
    wavemma.testing.assert_matches(c, *padded, target=torch.cuda.get_device_properties().gcnArchName)


@triton.jit
def to_biased_bytes(x, y):
    at = tl.arange(0, 4)
    tl.store(y + at, tl.load(x + at).to(tl.uint8) + 127)


def test_a_negative_float_wraps_to_uint8():
    """LLVM leaves it undefined. The machine code converts to i32 and truncates, and MX quantisers rely on that."""
    y = torch.empty(4, dtype=torch.uint8, device="cuda")
    to_biased_bytes[(1,)](torch.tensor([-3.0, -1, 0, 2], device="cuda"), y)
    assert y.tolist() == [124, 126, 127, 129]


@triton.jit
def multiply_add(x):
    tl.store(x, tl.load(x) * tl.load(x + 1) + tl.load(x + 2))


@pytest.mark.parametrize(("fusion", "result"), [(True, 2**-11 + 2**-24), (False, 2**-11)])
def test_the_code_generator_decides_on_fusion(fusion, result):
    x = torch.tensor([1 + 2**-12, 1 + 2**-12, -1], device="cuda")
    multiply_add[(1,)](x, enable_fp_fusion=fusion, num_warps=1)
    assert x[0].item() == result


@triton.jit
def gather(table, y):
    at = tl.arange(0, 16)
    row = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.float32))
    tl.store(y + 16 * tl.program_id(0) + at, tl.load(row + at))


def test_a_tensor_may_hold_pointers():
    rows = [torch.rand(16, device="cuda"), torch.rand(32, device="cuda")[16:]]
    y = torch.empty(2, 16, device="cuda")
    gather[(2,)](torch.tensor([row.data_ptr() for row in rows], device="cuda"), y)
    assert torch.equal(y, torch.stack(rows))


@triton.jit
def copy_tile(source, y):
    tl.make_tensor_descriptor(y, [32, 32], [32, 1], [32, 32]).store([0, 0], source.load([8, 0]))


def test_tensor_descriptors_from_the_host_and_the_device():
    """On gfx1250 these are tensor loads and stores."""
    triton.set_allocator(lambda size, alignment, stream: torch.empty(size, dtype=torch.int8, device="cuda"))
    x = torch.rand(32, 32, device="cuda").half()
    y = torch.ones_like(x)
    copy_tile[(1,)](TensorDescriptor.from_tensor(x, [32, 32]), y)
    assert torch.equal(y[:24], x[8:])
    assert not y[24:].any()


@triton.jit
def show_positive(x):
    values = tl.load(x + tl.arange(0, 4))
    tl.device_assert(values > 0, "a value is not positive")
    tl.device_print("value", values)


def test_device_print_and_device_assert(capfd):
    x = torch.full((4,), 7.5, device="cuda")
    show_positive[(1,)](x, debug=True, num_warps=1)
    assert "value: 7.5" in capfd.readouterr().out
    with pytest.raises(wavemma.KernelError, match=r"(?s)trap.*a value is not positive"):
        show_positive[(1,)](-x, debug=True, num_warps=1)
