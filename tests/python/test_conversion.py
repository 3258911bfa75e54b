"""Raw codes need a format, and values must fit their operand."""

import ml_dtypes
import numpy as np
import pytest

import wavemma

BF16 = "v_mfma_f32_16x16x16_bf16"
THREE = np.full((1, 1), 0x4040, np.uint16)
TWO = np.full((1, 1), 2, ml_dtypes.bfloat16)


@pytest.mark.parametrize("instruction", [BF16, None])
def test_an_unsigned_array_needs_a_format(instruction):
    with pytest.raises(wavemma.Error, match='add b_format="bf16"'):
        wavemma.gemm(TWO, THREE, instruction=instruction)
    assert wavemma.gemm_result(TWO, THREE, instruction=instruction, b_format="bf16").d == 6


def test_codes_that_no_keyword_can_name_are_decoded():
    c = np.full((1, 1), 3, np.float32).view(np.uint32)
    with pytest.raises(wavemma.Error, match=r'pass wavemma\.decode\(c, "f32"\)'):
        wavemma.gemm(TWO, TWO, c, instruction=BF16)
    assert wavemma.gemm(TWO, TWO, wavemma.decode(c, "f32"), instruction=BF16) == 7


def test_run_and_pack_follow_the_same_rules():
    with pytest.raises(wavemma.Error, match='add a_format="bf16"'):
        wavemma.run(BF16, THREE, TWO)
    with pytest.raises(wavemma.Error, match="the range of f16 is -65504 to 65504"):
        wavemma.pack("v_mfma_f32_16x16x16_f16", "a", np.full((16, 16), 1e5))


def test_a_feature_in_the_target_chooses_the_wave_size():
    target = "gfx1201:wavefrontsize64+"
    assert {instruction.wave for instruction in wavemma.instructions(target)} == {64}
    assert wavemma.usual_instruction("bf16", target=target).wave == 64
    assert wavemma.gemm_result(TWO, TWO, target=target).instruction.wave == 64
