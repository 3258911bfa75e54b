"""The scales of `torch._scaled_mm` and `torch.nn.functional.scaled_mm`, arranged as `gemm` takes them."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch.nn.functional import ScalingType, SwizzleType

from wavemma.torch._products import DType, Gemm, NotReplaced, Tensor, depth_of

# How many k share a scale, by its type.
_INSTRUCTION_BLOCKS = {torch.float8_e8m0fnu: 32, torch.float8_e4m3fn: 16}
_FLOAT_BLOCK = 128


def _blocks(size: int, block: int) -> int:
    return -(-size // block)


def _refuse(scale: Tensor) -> NotReplaced:
    return NotReplaced(f"it has {scale.dtype} scales in an unknown arrangement")


def _float_scales(scale: Tensor, lines: int, k: int) -> Tensor:
    """Scales of A, or transposed ones of B, for a tensor, a line, or blocks of 1x128 or 128x128."""
    if scale.dtype != torch.float32:
        raise _refuse(scale)
    if scale.numel() == 1:
        return scale.reshape(1, 1)
    if scale.ndim != 2 or scale.shape[1] not in (1, _blocks(k, _FLOAT_BLOCK)):
        raise _refuse(scale)
    if scale.shape[0] == lines:
        return scale
    if scale.shape[0] == _blocks(lines, _FLOAT_BLOCK):
        return scale.repeat_interleave(_FLOAT_BLOCK, 0)[:lines]
    raise _refuse(scale)


def _instruction_scales(scale: Tensor, lines: int, k: int, swizzled: bool) -> Tensor:
    """NVIDIA's swizzle pads to tiles of 128 x 4, and stores a tile's rows in the order 0, 32, 64, 96, 1, 33, ..."""
    blocks = _blocks(k, _INSTRUCTION_BLOCKS[scale.dtype])
    down, across = _blocks(lines, 128), _blocks(blocks, 4)
    if scale.numel() != (down * across * 512 if swizzled else lines * blocks):
        raise _refuse(scale)
    if not swizzled:
        return scale.reshape(lines, blocks)
    tiles = scale.view(torch.uint8).reshape(down, across, 32, 4, 4)
    return tiles.permute(0, 3, 2, 1, 4).reshape(128 * down, 4 * across)[:lines, :blocks].view(scale.dtype)


def _with_scales(gemm: Gemm, scale_a: Tensor, scale_b: Tensor) -> Gemm:
    """Both have a column for each block along K."""
    if scale_a.dtype != scale_b.dtype:
        raise _refuse(scale_b)
    block = _INSTRUCTION_BLOCKS.get(scale_a.dtype)
    if block is None and max(scale_a.shape[1], scale_b.shape[1]) > 1:
        block = _FLOAT_BLOCK
    return gemm._replace(scale_a=scale_a, scale_b=scale_b.t(), scale_block=block)


def scaled_gemm(
    a: Tensor,
    b: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None = None,
    scale_result: Tensor | None = None,
    out_dtype: DType = None,
    use_fast_accum: bool = False,
) -> Gemm:
    """The scales' types and shapes say what they apply to. `use_fast_accum` is a matter of NVIDIA's cards."""
    dtype, m, n, k = out_dtype or a.dtype, a.shape[0], b.shape[1], depth_of(a)
    if scale_result is not None and dtype.itemsize == 1:
        raise NotReplaced("it has a scale_result")
    if scale_a.dtype not in _INSTRUCTION_BLOCKS:
        scale_a, scale_b = _float_scales(scale_a, m, k), _float_scales(scale_b.t(), n, k)
        return _with_scales(Gemm(a, b, dtype, bias), scale_a, scale_b)
    blocks = _blocks(k, _INSTRUCTION_BLOCKS[scale_a.dtype])
    if scale_a.shape != (m, blocks) or scale_b.shape != (n, blocks):
        raise _refuse(scale_a)  # In any other shape they may or may not be swizzled.
    return _with_scales(Gemm(a, b, dtype, bias), scale_a, scale_b)


def _arranged(scales: Sequence[Tensor], recipes: Sequence[int], swizzles: Sequence[int], lines: int, k: int) -> Tensor:
    if len(scales) != 1 or len(recipes) != 1:
        raise NotReplaced("it has two levels of scales")
    scale, recipe = scales[0], ScalingType(recipes[0])
    if scale.dtype in _INSTRUCTION_BLOCKS:
        return _instruction_scales(scale, lines, k, SwizzleType.SWIZZLE_32_4_4.value in swizzles)
    if recipe == ScalingType.RowWise:
        scale = scale.reshape(-1, 1)
    if recipe == ScalingType.BlockWise128x128:  # K comes first, and is padded.
        scale = scale[: _blocks(k, _FLOAT_BLOCK)].t()
    return _float_scales(scale, lines, k)


def scaled_gemm_v2(
    a: Tensor,
    b: Tensor,
    scale_a: Sequence[Tensor],
    recipe_a: Sequence[int],
    swizzle_a: Sequence[int],
    scale_b: Sequence[Tensor],
    recipe_b: Sequence[int],
    swizzle_b: Sequence[int],
    bias: Tensor | None,
    out_dtype: DType,
    contraction_dim: Sequence[int] = (),
    use_fast_accum: bool = False,
) -> Gemm:
    if [axis % 2 for axis in contraction_dim] not in ([], [1, 0]):
        raise NotReplaced("it has a contraction_dim")
    k = depth_of(a)
    return _with_scales(
        Gemm(a, b, out_dtype or a.dtype, bias),
        _arranged(scale_a, recipe_a, swizzle_a, a.shape[0], k),
        _arranged(scale_b, recipe_b, swizzle_b, b.shape[1], k),
    )
