"""The report of a model's errors."""

from xml.etree import ElementTree

import pytest
import torch
from common import TARGET, cancelling, gemm, normal, same
from torch import nn

import wavemma
from wavemma.torch import emulate, report

pytestmark = pytest.mark.filterwarnings("ignore::wavemma.Note")


def relative(x, y, exact):
    return pytest.approx(float((x.double() - y.double()).norm() / exact.norm()))


def test_the_errors_are_those_of_gemm_against_f64():
    (a, b), c = cancelling(6, 10, 40), normal(10)
    with report(TARGET, against="gfx942") as measured:
        got = torch.addmm(c, a, b, alpha=2)
    exact = 2 * a.double() @ b.double() + c.double()
    sums = [gemm(a, b, c, target, alpha=2, out_format="f32") for target in (TARGET, "gfx942")]
    (row,) = measured.layers
    assert same(got, gemm(a, b, c, alpha=2))
    for errors, own in zip(row.targets, sums, strict=True):
        assert errors.sum_error == relative(own, exact, exact)
        assert errors.output_error == relative(own.bfloat16(), exact, exact)
    assert row.between == relative(*sums, exact)
    assert (row.differing, row.compared) == ((sums[0].bfloat16() != sums[1].bfloat16()).sum(), 60)
    assert row.differing > 0


@pytest.mark.parametrize(
    ("target", "dtype", "options", "flushes"),
    [
        ("mi250", torch.float16, {}, True),
        ("mi250", torch.bfloat16, {}, True),
        ("mi250", torch.float32, {}, False),
        ("mi250", torch.float16, {"a_format": "bf16", "b_format": "bf16"}, False),
        ("mi300x", torch.float16, {}, False),
        ("mi300x", torch.float16, {"arithmetic": "cdna2"}, True),
        ("gfx1100", torch.float16, {}, False),
        ("gfx1100", torch.bfloat16, {}, True),
        ("gfx950", torch.float32, {"mode": "fp_denorm:12"}, True),
    ],
)
def test_an_input_counts_as_flushed_where_the_product_loses_it(target, dtype, options, flushes):
    tiny = torch.finfo(dtype).tiny
    a = torch.tensor([[tiny / 2], [-tiny / 4], [tiny], [0], [torch.nan]], dtype=dtype)
    with report(emulate(target, **options)) as measured:
        got = a @ torch.full((1, 1), 1024, dtype=dtype)
    (errors,) = measured.layers[0].targets
    assert (got[:3] == 0).sum() == errors.flushed == 2 * flushes
    assert errors.flushed_share == 0.5 * flushes
    assert measured.layers[0].not_finite == 1


def training_step():
    model = nn.Sequential(nn.Linear(16, 8), nn.Linear(8, 4)).half()
    for parameter in model.parameters():
        nn.init.constant_(parameter, 0.25)
    with report("mi250", against="mi300x") as measured:
        model(torch.ones(3, 16).half()).backward(torch.full((3, 4), 2.0**-16).half())
    return model, measured


def test_it_says_that_mi250_flushes_small_gradients():
    model, measured = training_step()
    assert not model[1].weight.grad.any()
    shares = {(row.layer, row.backward): [errors.flushed_share for errors in row.targets] for row in measured.layers}
    assert shares == {("0", False): [0, 0], ("1", False): [0, 0], ("1", True): [1, 0], ("0", True): [0, 0]}
    text = " ".join(str(measured).split())
    assert "The backward pass has 24 inputs flushed to zero, up to 100.00% of an operand (1)." in text
    assert "one legal schedule" in text
    assert text.count("rocBLAS") == 1


def test_the_plot_has_a_line_for_each_row_and_a_bar_where_inputs_are_flushed(tmp_path):
    _, measured = training_step()
    assert measured.plot(tmp_path / "errors.svg") == (tmp_path / "errors.svg").read_text()
    picture = ElementTree.parse(tmp_path / "errors.svg").getroot()
    assert {"0 forward", "1 forward", "1 backward", "0 backward"} <= {element.text for element in picture}
    assert [element.get("width") for element in picture if element.get("height") == "6"] == ["140.0"]
    with pytest.raises(wavemma.Error, match="svg"):
        measured.plot(tmp_path / "errors.png")


def test_outputs_that_overflow_are_counted_once():
    a = torch.tensor([[300], [1], [torch.inf]], dtype=torch.float16)
    with report("gfx942") as measured:
        a @ torch.full((1, 2), 300, dtype=torch.float16)
    (row,) = measured.layers
    assert (row.targets[0].overflowed, row.not_finite, row.targets[0].output_error) == (2, 1, 0)
    assert "2 outputs overflow" in " ".join(str(measured).split())


def test_a_product_without_a_finite_output_has_no_error_of_zero():
    a = torch.full((4, 32), 200, dtype=torch.float16)
    with report("gfx942") as overflowing:
        a @ a.T
    (errors,) = overflowing.layers[0].targets
    assert (errors.sum_error, errors.output_error) == (0, torch.inf)
    with report("gfx942") as biased:
        torch.addmm(torch.full((4,), torch.inf).half(), a, a.T)
    assert (biased.layers[0].not_finite, biased.layers[0].targets[0].sum_error) == (4, torch.inf)
    assert "<svg" in biased.plot()


@pytest.mark.parametrize(("size", "result", "counts"), [(2.0**15, "infinity", (0, 2)), (2.0**-14, "zero", (2, 0))])
def test_what_attention_loses_in_rounding_is_counted(size, result, counts):
    """Both weights are 1/2, so the gradients of the two scores are size^2 / 2 and its negative."""
    q, k = torch.zeros(1, 1, 1).half().requires_grad_(), torch.zeros(1, 2, 1).half()
    v = torch.tensor([[[size], [-size]]]).half()
    with report("gfx942") as measured:
        nn.functional.scaled_dot_product_attention(q, k, v).backward(v[:, :1])
    _, backward = measured.layers
    assert (backward.rounded_to_zero, backward.rounded_to_infinity, backward.not_finite) == (*counts, 0)
    assert f"Attention rounds 2 values to {result}" in str(measured)


def test_a_target_that_computes_only_some_products_says_so():
    x = normal(4, 4)
    with report("gfx942", against=TARGET) as measured:
        x @ x, x.float() @ x.float()
    assert "gfx1100: Its columns cover only 1 of the 2 products" in str(measured)


def test_ocp_fp8_is_compared_with_fnuz_without_loss():
    """The case of docs/arithmetic.md: gfx950 loses 1.5 beside 16384. The other k are e4m3's extremes."""
    a = torch.tensor([[128, 1.5, 0], [448, 0, 0], [0, 0, 2**-9], [-0.0, 0, 0]]).to(torch.float8_e4m3fn)
    b, one = torch.tensor([[128.0, 1, 1]]).to(torch.float8_e4m3fn), torch.tensor(1.0)
    with report("mi355x", against="mi300x") as measured:
        torch._scaled_mm(a, b.T, one, one, out_dtype=torch.float32)
    (row,) = measured.layers
    assert row.targets[0].sum_error == pytest.approx(1.5 / (16385.5**2 + 57344**2) ** 0.5)
    assert (row.targets[1].sum_error, row.differing, row.saturated) == (0, 1, 1)


def test_two_schedules_of_one_target_can_be_compared():
    a, b = cancelling(6, 10, 40)
    with report("gfx942", against=emulate("gfx942", split_k=2)) as measured:
        a @ b
    assert measured.layers[0].differing == (gemm(a, b, None, "gfx942") != gemm(a, b, None, "gfx942", split_k=2)).sum()
    assert "gfx942 (2)" in str(measured)


def test_what_is_not_measured_is_named():
    x = normal(2, 4, 4, dtype=torch.float32)
    with pytest.warns(wavemma.Note) as notes, report("gfx942", against=TARGET) as measured:
        torch.conv1d(x @ x, x)
    assert "not compared: gfx1100 has no matrix instruction for f32" in str(notes[1].message)
    assert measured.layers[0].targets[1] is None
    assert "not measured: convolution" in str(measured)
    assert "<svg" in measured.plot()


def test_an_empty_report_says_so():
    assert str(report(TARGET)) == "No product was replaced."
    assert "<svg" in report(TARGET).plot()


def test_an_outer_emulation_does_not_compute_the_reference():
    a, b = cancelling(6, 10, 40)
    with emulate("gfx942") as outer, report(TARGET):
        a @ b
    assert not outer.replaced
