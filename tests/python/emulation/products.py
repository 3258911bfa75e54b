"""Each of torch's products equals wavemma.gemm, however it is called."""

import contextlib
import threading

import pytest
import torch
from common import TARGET, cancelling, gemm, normal, operators, same
from torch.nn import functional
from torch.testing._internal.two_tensor import TwoTensor

import wavemma
from wavemma.torch import Product, emulate

pytestmark = pytest.mark.filterwarnings("error::wavemma.Note")

A, B = cancelling(6, 10, 40)
C, BIAS = normal(6, 10), normal(10)
AS, BS = torch.stack([A, -A, A.flip(0)]), torch.stack([B, B, B.flip(1)])
SCALED = {"alpha": 0.75, "beta": -2}

CALLS = {
    "mm": (lambda: torch.mm(A, B), lambda: gemm(A, B)),
    "mm to f32": (lambda: torch.mm(A, B, out_dtype=torch.float32), lambda: gemm(A, B, out_format="f32")),
    "bmm": (lambda: torch.bmm(AS, BS), lambda: gemm(AS, BS)),
    "addmm": (lambda: torch.addmm(C, A, B, **SCALED), lambda: gemm(A, B, C, **SCALED)),
    "addmm of a column": (lambda: torch.addmm(C[:, :1], A, B), lambda: gemm(A, B, C[:, :1].repeat(1, 10))),
    "addmm of a number": (lambda: torch.addmm(C[0, 0], A, B), lambda: gemm(A, B, C[0, 0].repeat(6, 10))),
    "addmm without A": (
        lambda: torch.addmm(C, A * torch.nan, B, alpha=0, beta=2),
        lambda: torch.addmm(C, A, B, alpha=0, beta=2),
    ),
    "addmm without C": (lambda: torch.addmm(C * torch.nan, A, B, beta=0, alpha=3), lambda: gemm(A, B, alpha=3)),
    "addmm_": (lambda: C.clone().addmm_(A, B), lambda: gemm(A, B, C)),
    "baddbmm": (lambda: torch.baddbmm(C, AS, BS, **SCALED), lambda: gemm(AS, BS, C, **SCALED)),
    "baddbmm_": (lambda: C.repeat(3, 1, 1).baddbmm_(AS, BS), lambda: gemm(AS, BS, C)),
    "addbmm": (lambda: torch.addbmm(C, AS, BS), lambda: gemm(torch.cat(list(AS), 1), torch.cat(list(BS)), C)),
    "mv": (lambda: torch.mv(A, B[:, 2]), lambda: gemm(A, B)[:, 2]),
    "addmv": (lambda: torch.addmv(C[:, 2], A, B[:, 2], **SCALED), lambda: gemm(A, B, C, **SCALED)[:, 2]),
    "dot": (lambda: torch.dot(A[1], B[:, 2]), lambda: gemm(A, B)[1, 2]),
    "vdot": (lambda: torch.vdot(A[1], B[:, 2]), lambda: gemm(A, B)[1, 2]),
    "relu": (lambda: torch._addmm_activation(BIAS, A, B), lambda: gemm(A, B, BIAS).relu()),
    "linear": (lambda: functional.linear(AS, B.T, BIAS), lambda: gemm(AS, B, BIAS)),
    "linear to out": (lambda: functional.linear(A, B.T, out=C.new_empty(0)), lambda: gemm(A, B)),
    "matmul": (lambda: AS[:, None] @ BS, lambda: torch.stack([gemm(a, BS) for a in AS])),
    "matmul of a vector": (lambda: A[1] @ B, lambda: gemm(A, B)[1]),
    "matmul to out": (lambda: torch.matmul(AS, BS, out=C.new_empty(0)), lambda: gemm(AS, BS)),
    "einsum": (lambda: torch.einsum("bik,bkj->jbi", AS, BS), lambda: gemm(AS, BS).permute(2, 0, 1)),
    "tensordot": (lambda: torch.tensordot(AS, B, 1), lambda: gemm(AS, B)),
    "strides": (lambda: A[::2] @ B.T.contiguous().T[:, 1::3], lambda: gemm(A, B)[::2, 1::3]),
    "negative view": (lambda: torch._neg_view(A) @ B, lambda: gemm(-A, B)),
    "expanded": (lambda: torch.bmm(A[:1].expand(3, 6, 40), BS), lambda: gemm(A[:1].repeat(6, 1), BS)),
}


@pytest.mark.parametrize("mode", [contextlib.nullcontext, torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("name", CALLS)
def test_a_product_equals_gemm(name, mode):
    call, wanted = CALLS[name]
    with mode(), emulate(TARGET, strict=True) as emulation:
        got = call()
    assert same(got, wanted())
    assert emulation.replaced.total() == 1


def test_the_data_tell_the_target_from_torch_and_from_another():
    assert not same(gemm(A, B), A @ B)
    assert not same(gemm(A, B), gemm(A, B, target="gfx942"))


def test_operators_that_are_made_of_products_are_opened():
    x, weight = normal(5, 8), normal(3, 8, 8)
    calls = [
        lambda: functional.bilinear(x, x, weight),
        lambda: torch.cdist(x.float(), x.float() + 1, compute_mode="use_mm_for_euclid_dist"),
        lambda: torch.linalg.multi_dot([x, weight[0], weight[1]]),
        lambda: torch._grouped_mm(normal(16, 8), weight, torch.tensor([4, 8, 16], dtype=torch.int32)),
        lambda: torch.nn.functional.affine_grid(normal(1, 2, 3), [1, 1, 4, 4], align_corners=True),
    ]
    for call in calls:
        with emulate("gfx942", strict=True) as emulation:
            got = call()
        assert emulation.replaced
        torch.testing.assert_close(got, call(), rtol=0.02, atol=0.1)


def test_out_is_filled_where_it_lies():
    whole = torch.zeros(10, 12, dtype=torch.bfloat16)
    out = whole[:, ::2].T
    with emulate(TARGET):
        assert torch.mm(A, B, out=out) is out
    assert same(whole[:, ::2].T, gemm(A, B))
    assert not whole[:, 1::2].any()


def test_a_result_can_be_resized_like_any_other():
    with emulate(TARGET):
        assert (A @ B).resize_(100, 100).shape == (100, 100)


@pytest.mark.parametrize(("m", "n", "k"), [(0, 3, 4), (2, 0, 4), (2, 3, 0)])
def test_empty_products_are_torchs(m, n, k):
    a, b, c = normal(m, k), normal(k, n), normal(m, n)

    def products():
        return a @ b, torch.addmm(c, a, b, beta=2), torch.bmm(a[None][:0], b[None][:0]), a[None] @ b[None]

    with emulate(TARGET, strict=True):
        got = products()
    assert all(map(same, got, products()))


@pytest.mark.parametrize(
    "call",
    [
        lambda: A @ A,
        lambda: torch.mm(AS, BS),
        lambda: torch.bmm(AS, BS[:1]),
        lambda: A @ B.half(),
        lambda: torch.addmm(C.T, A, B),
        lambda: torch.addmm(C.float(), A, B),
        lambda: torch.mm(A, B, out=C.float()),
        lambda: BIAS.clone().addmm_(A, B),
    ],
)
def test_what_torch_refuses_is_still_refused(call):
    with pytest.raises(RuntimeError):
        call()
    with pytest.raises(RuntimeError), emulate(TARGET):
        call()


def test_gradients_are_products_of_the_target():
    gradient = cancelling(6, 1, 10)[0]
    a, b = A.clone().requires_grad_(), B.clone().requires_grad_()
    with emulate(TARGET) as emulation:
        (a @ b).backward(gradient)
    assert same(a.grad, gemm(gradient, B.T))
    assert same(b.grad, gemm(A.T, gradient))
    assert sorted(product.backward for product in emulation.replaced) == [False, True, True]


@pytest.mark.parametrize("mode", [contextlib.nullcontext, torch.inference_mode])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast_decides_the_type(mode, dtype):
    x, weight, bias = (normal(*shape, dtype=torch.float32) for shape in ((6, 40), (10, 40), (10,)))
    with mode(), emulate(TARGET), torch.autocast("cpu", dtype):
        got = functional.linear(x, weight, bias)
    assert same(got, gemm(x.to(dtype), weight.T.to(dtype), bias.to(dtype)))


@pytest.mark.parametrize(
    ("target", "tf32", "instruction"),
    [
        ("gfx942", False, "v_mfma_f32_16x16x4_f32"),
        ("gfx942", True, "v_mfma_f32_16x16x8_xf32"),
        ("gfx950", True, "v_mfma_f32_16x16x4_f32"),
    ],
)
def test_f32_is_truncated_only_where_tf32_is_allowed_and_exists(target, tf32, instruction):
    a, b = normal(6, 40, dtype=torch.float32), normal(40, 10, dtype=torch.float32)
    torch.backends.cuda.matmul.allow_tf32 = tf32
    try:
        with emulate(target):
            got = a @ b
    finally:
        torch.backends.cuda.matmul.allow_tf32 = False
    assert same(got, gemm(a, b, target=target, instruction=instruction))


@pytest.mark.parametrize("target", ["gfx90a", "gfx942", "gfx1100", "gfx1201"])
def test_int8_is_exact(target):
    a, b = ((40 * normal(*shape)).clamp(-128, 127).to(torch.int8) for shape in ((20, 40), (40, 8)))
    with emulate(target, strict=True) as emulation:
        got = torch._int_mm(a, b)
    assert same(got, a.int() @ b.int())
    assert operators(emulation.replaced) == ["_int_mm"]


def test_the_innermost_emulation_counts_and_none_outlasts_its_block():
    plain = A @ B
    with emulate("gfx942") as outer:
        with emulate(TARGET) as inner:
            assert same(A @ B, gemm(A, B))
        assert same(A @ B, gemm(A, B, target="gfx942"))
        with pytest.raises(KeyError), inner:
            raise KeyError
    assert outer.replaced.total() == inner.replaced.total() == 1
    assert same(A @ B, plain)
    assert torch.backends.mha.get_fastpath_enabled()


def test_what_an_inner_emulation_leaves_is_not_taken_by_an_outer_one():
    with pytest.warns(wavemma.Note, match="no matrix instruction for f32"), emulate("gfx942") as outer, emulate(TARGET):
        A.float() @ B.float()
    assert not outer.replaced


def test_each_thread_has_its_own_emulation():
    got, both_inside = {}, threading.Barrier(2, timeout=30)

    def work(target):
        with emulate(target):
            both_inside.wait()
            got[target] = A @ B
            both_inside.wait()

    threads = [threading.Thread(target=work, args=(target,)) for target in (TARGET, "gfx942")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [same(got[target], gemm(A, B, target=target)) for target in (TARGET, "gfx942")] == [True, True]
    assert torch.backends.mha.get_fastpath_enabled()


@pytest.mark.parametrize("compiled_before", [False, True])
def test_compiled_code_is_emulated_and_is_compiled_again_afterwards(compiled_before):
    runs = []
    torch.compiler.reset()
    function = torch.compile(
        lambda a, b: a @ b, backend=lambda graph, _: lambda *inputs: runs.append(1) or graph(*inputs), fullgraph=True
    )
    if compiled_before:
        function(A, B)
    with emulate(TARGET):
        assert same(function(A, B), gemm(A, B))
    assert len(runs) == compiled_before
    function(A, B)
    assert len(runs) == compiled_before + 1


def test_subclasses_and_transforms_end_in_emulated_products():
    with emulate(TARGET, strict=True):
        pair = TwoTensor(A, -A) @ TwoTensor(B, B)
        mapped = torch.vmap(torch.mm)(AS, BS)
        _, tangent = torch.func.jvp(lambda a: a @ B, (A,), (-A,))
    assert same(pair.b, gemm(-A, B))
    assert same(mapped, gemm(AS, BS))
    assert same(tangent, gemm(-A, B))


def test_tensors_without_data_are_left_alone():
    with emulate(TARGET, strict=True) as emulation:
        assert (A.to("meta") @ B.to("meta")).shape == (6, 10)
        with torch._subclasses.FakeTensorMode():
            assert (torch.empty(6, 40) @ torch.empty(40, 10)).shape == (6, 10)
    assert not emulation.replaced


def test_a_shape_has_its_own_schedule():
    with emulate("gfx942", k_order=8, schedule={(6, 10, 40): {"split_k": 2}}):
        own, other = A @ B, A[:5] @ B
    assert same(own, gemm(A, B, target="gfx942", k_order=8, split_k=2))
    assert same(other, gemm(A[:5], B, target="gfx942", k_order=8))
    assert not same(own[:5], other)


def test_a_function_may_choose_the_schedule():
    asked = []

    def schedule(product):
        asked.append(product)
        return {"instruction": "v_mfma_f32_32x32x8_bf16", "c_entry": "first"} if product.operator == "addmm" else None

    with emulate("gfx942", schedule=schedule):
        first, _ = torch.addmm(C, A, B), AS @ BS
    assert same(first, gemm(A, B, C.float(), "gfx942", instruction="v_mfma_f32_32x32x8_bf16", c_entry="first"))
    assert asked[1] == Product("bmm", "", False, 3, 6, 10, 40, "bf16", "bf16")


def test_an_instruction_for_all_products_serves_those_of_its_types():
    a, b = normal(6, 40, dtype=torch.float32), normal(40, 10, dtype=torch.float32)
    with emulate("gfx942", instruction="v_mfma_f32_32x32x8_bf16") as emulation:
        _, wide = A @ B, a @ b
    assert same(wide, gemm(a, b, target="gfx942"))
    assert [one.name for one in emulation.instructions.values()] == [
        "v_mfma_f32_32x32x8_bf16",
        "v_mfma_f32_16x16x4_f32",
    ]
    with pytest.warns(wavemma.Note, match="types of"), emulate("gfx942", instruction="v_mfma_f32_32x32x8_f16"):
        A @ B


def test_a_shape_that_never_came_is_noted():
    with pytest.warns(wavemma.Note, match=r"\(6, 40, 10\)"), emulate(TARGET, schedule={(6, 40, 10): {"split_k": 2}}):
        A @ B


def test_assumed_arithmetic_is_noted_once():
    with pytest.warns(wavemma.Note, match="assumed") as notes, emulate("gfx1250"):  # noqa: PT031
        A @ B
        AS @ BS
    assert [note.filename for note in notes] == [__file__]


@pytest.mark.parametrize(
    ("error", "words", "arguments"),
    [
        (wavemma.Error, "h100", {"target": "h100"}),
        (TypeError, "split_k", {"splitk": 2}),
        (wavemma.Error, "v_nothing", {"instruction": "v_nothing"}),
        (TypeError, "alpha", {"alpha": 2}),
        (TypeError, r"\(M, N, K\)", {"schedule": {"k_order": 8}}),
        (TypeError, "dict of gemm's keywords", {"schedule": {(1, 2, 3): 8}}),
        (TypeError, "on_product", {"on_product": []}),
    ],
)
def test_bad_arguments_are_refused_at_once(error, words, arguments):
    with pytest.raises(error, match=words):
        emulate(**{"target": TARGET} | arguments)


def test_an_impossible_schedule_names_its_product():
    with pytest.raises(wavemma.Error, match="m=6, n=10, k=40"), emulate(TARGET, k_order=3):
        A @ B
