"""What torch seems to be under `--wavemma`."""

import copy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import triton
import triton.language as tl
from torch.utils.checkpoint import checkpoint

import wavemma

CUDA = torch.device("cuda", 0)


def test_a_tensor_knows_its_device_and_results_inherit_it():
    host = torch.ones(4)
    for x in (torch.ones(4, device="cuda"), torch.ones(4, device=0), host.cuda(), host.to(CUDA, torch.half)):
        for result in (x, x[1:], x + 1, torch.cat([x, x]), x.sort().indices, torch.empty_like(x), copy.deepcopy(x)):
            assert (result.device, result.is_cuda, result.is_cpu) == (CUDA, True, False)
        for result in (host, x.cpu(), x.to(host), x.type_as(host), torch.empty_like(x, device="cpu"), host.copy_(x)):
            assert (result.device.type, result.is_cuda) == ("cpu", False)
    assert triton.runtime.driver.active.get_active_torch_device() == CUDA


def test_only_a_move_copies():
    array = np.zeros(2, np.float32)
    host = torch.from_numpy(array)
    x = host.cuda()
    assert x.cuda() is x.to("cuda") is torch.as_tensor(x, device="cuda") is x
    for moved in (host.cuda(), host.to(device="cuda"), torch.as_tensor(array, device="cuda"), x.cpu(), x.to("cpu")):
        moved += 1
    assert host.tolist() == x.tolist() == [0, 0]


def test_the_default_device():
    with torch.device("cuda"):
        assert torch.ones(1).is_cuda
        assert torch.ones(1, device="cpu").is_cpu
    torch.set_default_device("cuda")
    try:
        assert torch.arange(3).device == torch.get_default_device() == CUDA
    finally:
        torch.set_default_device(None)
    assert torch.ones(1).is_cpu


def test_generators_and_seeds():
    generator = torch.Generator(device="cuda")
    assert isinstance(generator, torch.Generator)
    assert torch.equal(*(torch.rand(4, device="cuda", generator=generator.manual_seed(1)) for _ in range(2)))
    draws = []
    for _ in range(2):
        torch.cuda.manual_seed(3)
        draws.append(torch.rand(4, device="cuda"))
    assert torch.equal(*draws)


def test_modules_gradients_autocast_and_threads():
    class Double(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return 2 * x

        @staticmethod
        def backward(context, gradient):
            assert gradient.is_cuda
            return gradient * torch.tensor(2.0, device="cuda")

    layer = torch.nn.Linear(2, 2).to("cuda")
    with torch.autocast("cuda"):
        y = layer(torch.ones(1, 2, device="cuda"))
    assert y.dtype == torch.float16
    Double.apply(y).sum().backward()
    assert layer.bias.grad.is_cuda
    assert layer.bias.grad.tolist() == [2, 2]
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: torch.ones(1, device="cuda").is_cuda).result()


def test_a_kernels_wrapper_sees_autocast():
    class Cast(torch.autograd.Function):
        @staticmethod
        @torch.amp.custom_fwd(device_type="cuda", cast_inputs=torch.float16)
        def forward(context, x):
            return x

    with torch.autocast("cuda", torch.bfloat16):
        assert (torch.is_autocast_enabled(), torch.get_autocast_dtype("cuda")) == (True, torch.bfloat16)
        assert Cast.apply(torch.ones(1, device="cuda")).dtype == torch.float16
    assert not torch.is_autocast_enabled("cpu")


def test_a_checkpoint_repeats_its_forward_pass_on_the_device():
    x = torch.ones(1, device="cuda", requires_grad=True)
    checkpoint(lambda x: x * torch.full((1,), 3.0, device="cuda"), x, use_reentrant=False).backward()
    assert x.grad.item() == 3


def test_a_file_keeps_a_tensors_device(tmp_path):
    torch.save([torch.ones(1), torch.ones(1, device="cuda")], path := tmp_path / "saved.pt")
    for location, expected in ((None, [False, True]), ("cuda", [True, True]), ("cpu", [False, False])):
        assert [x.is_cuda for x in torch.load(path, map_location=location)] == expected


@pytest.mark.parametrize("keys", ["CUDA", "CPU CUDA", "CUDA CPU", "CompositeExplicitAutograd CUDA"])
def test_an_operator_runs_its_kernel_for_the_gpu(keys):
    with torch.library._scoped_library("on_gpu", "FRAGMENT") as library:
        library.define("which(Tensor x) -> str")
        for key in keys.split():
            library.impl("which", lambda x, key=key: f"{key} {x.device}", key)
        assert torch.ops.on_gpu.which(torch.ones(1, device="cuda")) == "CUDA cuda:0"
        if other := keys.replace("CUDA", "").strip():
            assert torch.ops.on_gpu.which(torch.ones(1)) == f"{other} cpu"


def test_an_operator_may_make_a_table_of_pointers():
    @triton.jit
    def increment(table):
        cell = tl.load(table).to(tl.pointer_type(tl.float32))
        tl.store(cell, tl.load(cell) + 1)

    @torch.library.custom_op("on_gpu::increment", mutates_args=["x"])
    def operator(x: torch.Tensor) -> None:
        increment[(1,)](torch.tensor([x.data_ptr()], device="cuda"), num_warps=1)

    operator(x := torch.ones(1, device="cuda"))
    assert x.item() == 2


def test_a_graph_is_refused_by_name():
    with pytest.raises(NotImplementedError, match="CUDA graphs"):
        torch.cuda.CUDAGraph()


def test_queries_streams_and_events():
    properties = torch.cuda.get_device_properties("cuda")
    assert (properties.gcnArchName, properties.warp_size, torch.cuda.get_device_capability()) == ("gfx950", 64, (9, 5))
    assert torch.cuda.is_available()
    assert torch.version.hip
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    with torch.cuda.device(CUDA), torch.cuda.stream(stream := torch.cuda.Stream()):
        start.record()
        end.record(stream)
    torch.cuda.current_stream().wait_stream(stream)
    torch.cuda.synchronize()
    torch.cuda.reset_max_memory_allocated()
    assert start.elapsed_time(end) >= 0


def test_what_only_torchs_gpu_code_does_well():
    assert torch.histc(torch.tensor([0, 1, 1], device="cuda"), bins=2, max=1).tolist() == [1, 2]
    ones = torch.ones(1, 4096, dtype=torch.bfloat16, device="cuda")
    product = ones @ ones.T
    assert (product.item(), product.dtype, product.device) == (4096, torch.bfloat16, CUDA)
    assert torch.mm(ones[:, :257], ones.T[:257], out_dtype=torch.float32).item() == 257


@triton.jit
def strided_copy(source, y, count):
    x, stride = source
    at = tl.arange(0, 8)
    tl.store(y + at, tl.load(x + at * stride, at < count), at < count)


@pytest.mark.parametrize(
    "view",
    [lambda x: x[3::4], lambda x: x[5].expand(8), lambda x: (x % 3 == 0)[::2][:8]],
    ids=["strided", "expanded", "bool"],
)
def test_a_view_is_a_pointer_into_its_storage(view):
    x = view(torch.arange(32, device="cuda"))
    y = torch.empty(8, dtype=x.dtype, device="cuda")
    strided_copy[(1,)]((x, x.stride(0)), y, 8)
    assert torch.equal(x, y)


def test_packed_fp4_and_reinterpreted_tensors():
    codes = torch.arange(16, dtype=torch.uint8, device="cuda")
    y = torch.zeros(8, dtype=torch.uint8, device="cuda")
    strided_copy[(1,)]((triton.reinterpret(codes.view(torch.float4_e2m1fn_x2), tl.uint8), 2), y, 8)
    assert torch.equal(y, codes[::2])


def test_an_empty_grid_runs_nothing():
    empty = torch.empty(0, device="cuda")
    strided_copy[(0,)]((empty, 2), empty, 8)


def overrun():
    strided_copy[(1,)]((torch.ones(14, device="cuda"), 2), torch.empty(8, device="cuda"), 8)


def test_a_finding_names_the_line_and_the_parameter():
    line = strided_copy.fn.__code__.co_firstlineno + 4
    with pytest.raises(wavemma.KernelError, match=rf"tensors.py:{line}: error: out-of-bounds.*outside `source\[0\]`"):
        overrun()


@pytest.mark.wavemma_allow("out-of-bounds")
def test_an_allowed_finding_only_warns():
    with pytest.warns(wavemma.Note, match="out-of-bounds"):
        overrun()


def test_a_misspelt_kind_fails_only_its_test(tmp_path):
    text = "import pytest\n@pytest.mark.wavemma_allow('oob')\ndef test_bad(): pass\ndef test_good(): pass\n"
    (tmp_path / "test_mark.py").write_text(text)
    command = [sys.executable, "-m", "pytest", "--wavemma=gfx950", tmp_path]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    assert "there is no kind of finding 'oob'" in output
    assert "1 passed, 1 error" in output


def test_the_gpu_is_the_accelerator():
    assert torch.accelerator.is_available()
    x = torch.ones(2, device=torch.accelerator.current_accelerator(), requires_grad=True)
    optimizer = torch.optim.Adam([x], lr=0.5)
    x.sum().backward()
    optimizer.step()
    torch.accelerator.synchronize()
    assert (x.device, x.tolist()) == (CUDA, pytest.approx([0.5, 0.5]))


def test_an_emulation_sees_a_product_in_its_own_type():
    a = torch.randn(8, 40, device="cuda", dtype=torch.float16, requires_grad=True)
    with wavemma.torch.emulate("gfx1100", strict=True) as emulation:
        d = a @ a.T
        torch.nn.functional.scaled_dot_product_attention(d, d, d).sum().backward()
    assert d.is_cuda
    assert torch.equal(d.cpu(), wavemma.gemm_result(a.cpu(), a.T.cpu(), target="gfx1100", out_format="f16").d)
    assert emulation.replaced.total() == 9
