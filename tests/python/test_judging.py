"""explain, diagnose and assert_matches."""

import re

import ml_dtypes
import numpy as np
import pytest
from support import QUIET, normal, product, same_bits

import wavemma
from wavemma.testing import assert_matches

pytestmark = pytest.mark.filterwarnings(QUIET)

A, B = normal((32, 128), np.float16), normal((128, 48), np.float16)


def with_transposed_tiles(d):
    return d.reshape(2, 16, 3, 16).transpose(0, 3, 2, 1).reshape(d.shape)


def test_an_explanation_ends_in_the_bits_of_gemm():
    a = normal((2, 3, 4, 128), np.float16)
    explanation = wavemma.explain(a, B, 1.5, "gfx1201", k_order=8, element=(1, -1, 2, 40))
    assert same_bits(explanation.d, wavemma.gemm(a, B, 1.5, "gfx1201", k_order=8)[1, -1, 2, 40])
    data = explanation.to_dict()
    assert (data["batch"], data["d"]["row"], data["d"]["col"]) == (5, 2, 40)
    assert float.fromhex(data["exact"]) == pytest.approx(product(a, B)[1, -1, 2, 40] + 1.5, rel=1e-14)
    assert data["d"]["code"] in str(explanation)
    assert len(explanation.text("all")) > len(explanation.text("none"))


def test_two_explanations_side_by_side():
    text = wavemma.explain(A, B).beside(wavemma.explain(A, B, target="gfx1100"))
    assert "gfx942" in text
    assert "gfx1100" in text


@pytest.mark.parametrize("element", [(32, 0), (0, -49), (0,), (0, 0, 0)])
def test_an_element_outside_d_is_refused(element):
    with pytest.raises(wavemma.Error, match=r"D has no element .*; it is 32x48"):
        wavemma.explain(A, B, element=element)


def test_a_mistake_is_named_and_is_the_message_of_the_assertion():
    d = wavemma.gemm(A, B)
    assert wavemma.diagnose(d, A, B).match
    assert_matches(d, A, B)

    diagnosis = wavemma.diagnose(with_transposed_tiles(d), A, B)
    assert (diagnosis.verdict, diagnosis.causes[0].name, diagnosis.causes[0].exact) == (
        "mistake",
        "transposed-tile",
        True,
    )
    for bitwise in (True, False):
        with pytest.raises(AssertionError, match="v_mfma_f32_16x16x16_f16 on gfx942") as failure:
            assert_matches(with_transposed_tiles(d), A, B, bitwise=bitwise)
        assert str(diagnosis) in str(failure.value)


def test_one_wrong_bit_fails():
    d = wavemma.gemm(A, B)
    d.view(np.uint32)[17, 29] ^= 1
    with pytest.raises(AssertionError):
        assert_matches(d, A, B)


@pytest.mark.parametrize(
    "keywords",
    [{"target": "gfx1100"}, {"split_k": 2, "out_format": "f16", "rounding": "toward-zero"}, {"arithmetic": "exact"}],
)
def test_the_options_of_a_diagnosis_can_be_pasted(keywords):
    d = wavemma.gemm(A, B, **keywords)
    diagnosis = wavemma.diagnose(d, A, B)
    assert eval(f"dict({str(diagnosis).partition('gemm options:')[2]})") == diagnosis.gemm_options
    assert same_bits(wavemma.gemm(A, B, **diagnosis.gemm_options), d)


def test_advice_is_spelled_for_python():
    result = wavemma.gemm_result(A, B, 1, "gfx1201", modifiers="neg_lo:[0,0,1]")
    with pytest.warns(wavemma.Note) as notes:
        explanation = wavemma.explain(A, B, target="gfx1201")
    diagnosis = wavemma.diagnose(product(A, B).astype(np.float32), A, B)
    texts = [*result.notes, *result.evidence.notes, *(note.message for note in notes), explanation, diagnosis]
    text = "\n".join(map(str, [*texts, *diagnosis.causes]))
    assert "`assert_matches(..., bitwise=False)`" in text
    assert "use beta=-1" in text
    assert re.findall(r"--[a-z]\S*", text) == []


def test_a_narrower_output_is_held_to_nearest_even():
    d = wavemma.gemm(A, B)
    assert_matches(d.astype(ml_dtypes.bfloat16), A, B)
    with pytest.raises(AssertionError):
        assert_matches(wavemma.quantize(d, "bf16", rounding="toward-zero"), A, B)
    with pytest.raises(AssertionError):
        assert_matches(d.astype(ml_dtypes.bfloat16).astype(np.float32), A, B)


def test_shapes():
    with pytest.raises(AssertionError, match=r"shape \(48, 32\)"):
        assert_matches(wavemma.gemm(A, B).T, A, B)
    stack = np.broadcast_to(A, (2, 3, *A.shape))
    with pytest.raises(AssertionError, match=r"batches are \(2, 3\)"):
        assert_matches(wavemma.gemm(stack, B).reshape(3, 2, 32, 48), stack, B)
    assert_matches(np.zeros((0, 48), np.float32), A[:0], B)
    assert_matches(np.zeros((32, 48), np.float32), A[:, :0], B[:0])
    assert_matches(np.zeros((0, 32, 48), np.float32), A[None][:0], B)
