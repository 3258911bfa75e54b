"""GEMM kernels with a fault, most of them modelled on public bug reports.

A kernel takes a Setup and whether it has its fault, and returns the arguments for `diagnose`.
"""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

import wavemma

F32, F16, BF16 = np.float32, np.float16, ml_dtypes.bfloat16
FP8 = {"gfx942": ml_dtypes.float8_e4m3fnuz}
KERNELS = []


@dataclass(frozen=True)
class Setup:
    target: str = "gfx942"
    inputs: type = BF16
    output: type = BF16
    m: int = 64
    n: int = 96
    k: int = 256
    seed: int = 0

    def normal(self, *shape, stream=0):
        return np.random.default_rng([self.seed, stream, *shape]).normal(size=shape).astype(F32)

    def operands(self, *batches):
        """Activations M x K, and weights N x K as a linear layer keeps them."""
        x, w = self.normal(*batches, self.m, self.k), self.normal(*batches, self.n, self.k, stream=1)
        return x.astype(self.inputs), (w / np.sqrt(self.k)).astype(self.inputs)

    def sums(self, x, w, **options):
        return wavemma.gemm(x, w.swapaxes(-1, -2), target=self.target, **options)

    def parts(self, x, w, count):
        return [self.sums(*pair) for pair in zip(np.split(x, count, axis=1), np.split(w, count, axis=1), strict=True)]

    def problem(self, got, x, w, **more):
        return {
            "got": got.astype(self.output, copy=False),
            "a": x,
            "b": w.swapaxes(-1, -2),
            "target": self.target,
            **more,
        }

    def fp8(self, values, rows, cols):
        """Codes, and one f32 scale for each block of rows x cols."""
        dtype = FP8.get(self.target, ml_dtypes.float8_e4m3fn)
        blocks = values.astype(F32).reshape(len(values) // rows, rows, -1, cols)
        scales = np.abs(blocks).max(axis=(1, 3), keepdims=True) / F32(ml_dtypes.finfo(dtype).max)
        return (blocks / scales).reshape(values.shape).astype(dtype), scales[:, 0, :, 0]

    def mx(self, rows, stream):
        """mxfp4 codes whose blocks differ in size, and their scales."""
        sizes = np.exp2(self.normal(rows, self.k // 32, stream=stream)).repeat(32, axis=1)
        return wavemma.quantize_mx(self.normal(rows, self.k, stream=stream) * sizes, "fp4", operand="a")

    def int4(self):
        """Weights, with a scale and a zero point for every 64 k."""
        codes = np.clip(np.round(8 + 2.5 * self.normal(self.n, self.k)), 0, 15)
        scales = (0.02 + 0.01 * np.tanh(self.normal(self.n, self.k // 64))).astype(self.inputs)
        return codes, scales, np.clip(np.round(8 + self.normal(self.n, self.k // 64, stream=2)), 0, 15)

    def dequantized(self, codes, scales, zeros):
        return ((codes - zeros.repeat(64, axis=1)) * scales.astype(F32).repeat(64, axis=1)).astype(self.inputs)


def kernel(cause, phrase, **fixed):
    """`fixed` has what the kernel needs of its Setup. The phrase is that for the default one."""

    def register(function):
        KERNELS.append((function, cause, phrase, fixed))
        return function

    return register


def tiled(w, height):
    """The same buffer, holding tiles of `height` rows by 16 bytes one after another."""
    (n, k), run = w.shape, 16 // w.itemsize
    return w.reshape(n // height, height, k // run, run).swapaxes(1, 2).reshape(n, k)


def untiled(w, height):
    (n, k), run = w.shape, 16 // w.itemsize
    return w.reshape(n // height, k // run, height, run).swapaxes(1, 2).reshape(n, k)


def with_atomics(s, parts, c=0):
    """Each 16 columns get their parts in an order of their own."""
    got = np.zeros((s.m, s.n), s.output) + s.output(c)
    random = np.random.default_rng(s.seed)
    for col in range(0, s.n, 16):
        for part in random.permutation(len(parts)):
            got[:, col : col + 16] += parts[part][:, col : col + 16].astype(s.output)
    return got


# Faults in part of the output.


@kernel("unwritten-output", "In rows 48-63: whole tiles", k=64)
def last_rows_keep_values_like_their_own(s, faulty):
    x, w = s.operands()
    d = s.sums(x, w)
    if faulty:
        d[-16:] = s.normal(16, s.n, stream=2)
    return s.problem(d, x, w)


@kernel("unwritten-output", "In rows 32-63, columns 64-95: whole tiles")
def last_tiles_keep_what_the_allocator_left(s, faulty):
    x, w = s.operands()
    d = s.sums(x, w)
    if faulty:
        d[-32:, -32:] = 10 * s.normal(32, 32, stream=2)
    return s.problem(d, x, w)


@kernel("unwritten-output", "In rows 64-69: the output holds only nan", m=70)
def grid_rounded_down(s, faulty):
    x, w = s.operands()
    d = s.sums(x, w)
    if faulty:
        d[64:] = np.nan
    return s.problem(d, x, w)


@kernel("foreign-operand", "In rows 16-31 of every 32: the output is the product of B with something other than A's")
def end_of_each_a_tile_never_loaded(s, faulty):
    x, w = s.operands()
    seen, stale = x.copy(), np.arange(s.m) % 32 >= 16
    if faulty:
        seen[stale] = np.tile(s.normal(stale.sum(), 64, stream=2), s.k // 64)
    return s.problem(s.sums(seen, w), x, w)


@kernel("stale-k-tile", "In rows 16-31 of every 32: A's k = 128-191 are a stale copy of its k = 0-63")
def tile_read_while_half_loaded(s, faulty):
    x, w = s.operands()
    seen, late = x.copy(), faulty & (np.arange(s.m) % 32 >= 16)
    seen[late, 128:192] = x[late, :64]
    return s.problem(s.sums(seen, w), x, w)


@kernel("stale-k-tile", "In rows 0-15, columns 32-63: B's k = 64-95 are a stale copy of its k = 0-31")
def race_in_two_workgroups(s, faulty):
    x, w = s.operands()
    d = s.sums(x, w)
    for row, col, k in [(0, 32, 64), (32, 0, 160)] if faulty else []:
        seen = w.copy()
        seen[:, k : k + 32] = w[:, k - 64 : k - 32]
        d[row : row + 16, col : col + 32] = s.sums(x, seen)[row : row + 16, col : col + 32]
    return s.problem(d, x, w)


@kernel("foreign-operand", "In columns 64-95: the errors come from k = 32-47 alone")
def one_tile_of_b_overwritten(s, faulty):
    x, w = s.operands()
    seen = w.copy()
    if faulty:
        seen[-32:, 32:48] = s.normal(32, 16, stream=2) / np.sqrt(s.k)
    return s.problem(s.sums(x, seen), x, w)


@kernel("c-ignored", "In rows 32-47, columns 64-95; rows 48-63: C is not added")
def bias_missing_in_stream_k_tiles(s, faulty):
    x, w = s.operands()
    bias = s.normal(s.n, stream=2).astype(BF16)
    d = s.sums(x, w) + bias.astype(F32)
    for tiles in np.s_[-32:-16, -32:], np.s_[-16:]:
        d[tiles] = (s.sums(x, w, split_k=2) + (0 if faulty else bias.astype(F32)))[tiles]
    return s.problem(d, x, w, c=bias, c_entry="after")


@kernel("misplaced-output", "the one at [0][0] belongs at [32][64]")
def two_tiles_exchanged(s, faulty):
    x, w = s.operands()
    d = s.sums(x, w)
    if faulty:
        d[:16, :32], d[32:48, 64:96] = d[32:48, 64:96].copy(), d[:16, :32].copy()
    return s.problem(d, x, w)


@kernel("wrapped-offset", "A's rows from 48 on are its first ones again")
def row_offset_wraps(s, faulty):
    x, w = s.operands()
    c = s.normal(s.m, s.n, stream=2)
    return s.problem(s.sums(x[np.arange(s.m) % (s.m - 16)] if faulty else x, w, c=c), x, w, c=c)


@kernel("uncleared-accumulator", "the one at [32][0] that of the one at [0][0]", m=96)
def persistent_workgroups_keep_their_sums(s, faulty):
    x, w = s.operands()
    d = s.sums(x, w)
    return s.problem(d.reshape(-1, 32, s.n).cumsum(axis=0).reshape(d.shape) if faulty else d, x, w)


@kernel("unwritten-output", "In rows 1-19, columns 0-27: the output holds only 0", m=20, n=100)
def unmasked_stores_spill_into_the_next_row(s, faulty):
    x, w = s.operands()
    d = s.sums(x, w)
    if faulty:
        d[1:, : -s.n % 128] = 0
    return s.problem(d, x, w)


@kernel("dropped-k-tile", "In columns 32-63: the products of k = 512-767 are missing", m=16, k=1024)
def clearing_the_output_races_with_atomics(s, faulty):
    x, w = s.operands()
    parts = s.parts(x, w, 4)
    parts[2][:, 32:64] *= not faulty
    return s.problem(with_atomics(s, parts), x, w)


@kernel("dropped-k-tile", "In columns 32-63: the products of k = 0-127, 256-383 are missing", m=16, k=384)
def parts_stored_where_they_should_be_added(s, faulty):
    x, w = s.operands()
    parts = s.parts(x, w, 3)
    last = np.hstack([part[:, 32 * number : 32 * number + 32] for number, part in enumerate(parts)])
    return s.problem(last if faulty else sum(parts), x, w)


# Faults between batches.


@kernel("wrapped-offset", "In batches 3, 4, the kernel reads B of batches 0, 1", target="gfx950", m=32, n=32)
def offset_of_the_experts_wraps(s, faulty):
    x, sx, w, sw = (part.reshape(5, -1, part.shape[1]) for part in (*s.mx(5 * s.m, 0), *s.mx(5 * s.n, 1)))
    scales = {"scale_a": sx, "scale_b": sw.swapaxes(1, 2)}
    return s.problem(s.sums(x, w[np.arange(5) % 3] if faulty else w, **scales), x, w, **scales)


@kernel("wrong-batch", "In batches 1, 2, the kernel reads A of batch 0", m=32, n=32)
def batch_stride_of_zero(s, faulty):
    x, w = s.operands(3)
    return s.problem(s.sums(x[:1] if faulty else x, w), x, w)


def with_batch_stride(array, stride, beyond):
    """What a kernel finds in the array's memory, which `beyond` follows."""
    memory = np.append(array, np.full(len(array) * stride, beyond, array.dtype))
    return memory[np.arange(len(array))[:, None] * stride + np.arange(array[0].size)].reshape(array.shape)


@kernel("wrong-stride", "reads A with a batch stride of 8192, not 6144. That takes batch 3 beyond its end", m=24, n=32)
def batch_stride_of_padded_rows(s, faulty):
    x, w = s.operands(4)
    return s.problem(s.sums(with_batch_stride(x, 32 * s.k, beyond=3) if faulty else x, w), x, w)


@kernel("wrong-stride", "reads B with a batch stride of 4096, not 8192", m=16, n=32)
def batch_stride_of_the_other_operand(s, faulty):
    x, w = s.operands(2)
    return s.problem(s.sums(x, with_batch_stride(w, x[0].size, beyond=0) if faulty else w), x, w)


@kernel("wrong-stride", "reads B's scales with a batch stride of 1, not 32", m=16, n=32)
def channel_scales_indexed_as_one_for_each_expert(s, faulty):
    x, w = s.operands(3)
    scales = np.exp(s.normal(3, 1, s.n, stream=2))
    return s.problem(s.sums(x, w) * (with_batch_stride(scales, 1, 0) if faulty else scales), x, w, scale_b=scales)


@kernel("wrong-stride", "writes D with a batch stride of 1024, not 768", m=24, n=32)
def output_batches_of_padded_rows(s, faulty):
    x, w = s.operands(4)
    d = s.sums(x, w)
    return s.problem(np.pad(d, [(0, 0), (0, 8 * faulty), (0, 0)]).reshape(-1)[: d.size].reshape(d.shape), x, w)


@kernel("wrong-stride", "D's memory is (row, batch, column), but it was written as (batch, row, column)", m=32, n=32)
def strided_output_written_as_dense(s, faulty):
    x, w = s.operands(3)
    d = s.sums(x, w)
    return s.problem(d.reshape(s.m, 3, s.n).swapaxes(0, 1) if faulty else d, x, w)


@kernel("unwritten-output", "In batch 2, the output holds only 0", m=32, n=32)
def last_batch_not_launched(s, faulty):
    x, w = s.operands(3)
    d = s.sums(x, w)
    d[2] *= not faulty
    return s.problem(d + 0, x, w)


# Address maps.


@kernel("preshuffle", "B is shuffled into 16x8 tiles, but is read as if it were shuffled into 32x8 tiles")
def weights_shuffled_for_another_kernel(s, faulty):
    x, w = s.operands()
    return s.problem(s.sums(x, untiled(tiled(w, 16), 32 if faulty else 16)), x, w)


@kernel("scale-select", "padded from 10 to 16 blocks and shuffled into 32x8 tiles", target="gfx950", k=320)
def mx_scales_padded_and_shuffled(s, faulty):
    (x, sx), (w, sw) = s.mx(s.m, 0), s.mx(s.n, 1)
    padded = np.pad(sw.view(np.uint8), ((0, 0), (0, -sw.shape[1] % 8)), constant_values=127).view(sw.dtype)
    shuffled = padded.reshape(s.n // 32, 2, 16, -1, 2, 4).transpose(0, 3, 5, 2, 4, 1).reshape(padded.shape)
    got = s.sums(x, w, scale_a=sx, scale_b=(shuffled[:, : sw.shape[1]] if faulty else sw).T)
    return s.problem(got, x, w, scale_a=sx, scale_b=sw.T)


@kernel("wrong-stride", "A is a view with the strides (400, 1)")
def strided_view_read_as_dense(s, faulty):
    wide, w = s.normal(s.m, s.k + 144).astype(s.inputs), s.operands()[1]
    x = wide[:, 128 : 128 + s.k]
    return s.problem(s.sums(wide.reshape(-1)[128 : 128 + x.size].reshape(x.shape) if faulty else x, w), x, w)


@kernel("wrong-stride", "D is a view with the strides (136, 1), but is written as if it were dense")
def output_slice_written_as_dense(s, faulty):
    x, w = s.operands()
    buffer = np.zeros((s.m, s.n + 40), s.output)
    (buffer.reshape(-1)[: s.m * s.n].reshape(s.m, s.n) if faulty else buffer[:, : s.n])[:] = s.sums(x, w)
    return s.problem(buffer[:, : s.n], x, w)


@kernel("wrong-stride", "B is read with a leading dimension of 216, not 256")
def leading_dimension_of_another_matrix(s, faulty):
    x, w = s.operands()
    seen = w.reshape(-1)[np.arange(s.n)[:, None] * (s.k - 40 * faulty) + np.arange(s.k)]
    return s.problem(s.sums(x, seen), x, w)


@kernel("wrong-start", "B is read from 24 entries after its start")
def offset_in_bytes_added_to_a_typed_pointer(s, faulty):
    x, w = s.operands()
    offset = 24 * faulty
    return s.problem(s.sums(x, np.append(w, 0 * w[0])[offset : offset + w.size].reshape(w.shape)), x, w)


@kernel("wrong-start", "A is read from 1 entry before its start")
def storage_offset_ignored(s, faulty):
    x, w = s.operands()
    return s.problem(s.sums(np.append(0 * x[0, :1], x)[:-1].reshape(x.shape) if faulty else x, w), x, w)


@kernel("wrong-start", "D is written from 130 entries after its start")
def output_pointer_advanced(s, faulty):
    x, w = s.operands()
    d = s.sums(x, w)
    return s.problem(np.pad(d.reshape(-1), (130 * faulty, 0))[: d.size].reshape(d.shape), x, w)


@kernel("output-offset", "holds the row 3 before it. Each column of the output holds the column 5 before it.")
def output_stored_inside_a_border(s, faulty):
    x, w = s.operands()
    return s.problem(np.pad(s.sums(x, w), [(3 * faulty, 0), (5 * faulty, 0)])[: s.m, : s.n], x, w)


@kernel("swizzle", "k is XORed with 8 if bit 0 is set, 24 if bit 1 is set, 48 if bit 2 is set, 32 if bit 3 is set")
def swizzles_that_differ(s, faulty):
    x, w = s.operands()
    rows, k = np.indices(x.shape)
    written, read = rows % 8 * 8, (rows // 2 if faulty else rows) % 8 * 8
    return s.problem(s.sums(x[rows, k ^ written ^ read], w), x, w)


@kernel("wrong-stride", "Each 32x64 tile of A is written with a pitch of 72, but read with one of 64")
def lds_padding_forgotten(s, faulty):
    x, w = s.operands()
    tiles = x.reshape(s.m // 32, 32, s.k // 64, 64).swapaxes(1, 2)
    lds = np.pad(tiles, [(0, 0)] * 3 + [(0, 8 * faulty)]).reshape(*tiles.shape[:2], -1)
    return s.problem(s.sums(lds[..., : 32 * 64].reshape(tiles.shape).swapaxes(1, 2).reshape(x.shape), w), x, w)


@kernel("swizzle", "k is XORed with 8 * (its number / 2 % 4)")
def direct_loads_skip_both_swizzles(s, faulty):
    x, w = s.operands()
    seen = (np.take_along_axis(v, np.arange(s.k) ^ np.arange(len(v))[:, None] // 2 % 4 * 8 * faulty, 1) for v in (x, w))
    return s.problem(s.sums(*seen), x, w)


@kernel("preshuffle", "B is padded from 384 to 512 entries and shuffled", k=384)
def weights_padded_before_their_shuffle(s, faulty):
    x, w = s.operands()
    stored = tiled(np.pad(w, ((0, 0), (0, -s.k % 256 * faulty))), 16)
    return s.problem(s.sums(x, untiled(stored.reshape(-1)[: w.size].reshape(w.shape), 16)), x, w)


@kernel("preshuffle", "The scales of B are shuffled into 32x8 tiles", target="gfx950")
def mx_weights_and_scales_shuffled_for_a_plain_kernel(s, faulty):
    (x, sx), (w, sw) = s.mx(s.m, 0), s.mx(s.n, 1)
    seen = (wavemma.preshuffle(w, "weights-16"), wavemma.preshuffle(sw, "scales-16")) if faulty else (w, sw)
    return s.problem(s.sums(x, seen[0], scale_a=sx, scale_b=seen[1].T), x, w, scale_a=sx, scale_b=sw.T)


@kernel("wrong-stride", "Each row of A is read from its address rounded down to 16 bytes", k=100)
def wide_loads_of_rows_that_are_not_aligned(s, faulty):
    x, w = s.operands()
    starts = np.arange(s.m)[:, None] * s.k & (-8 if faulty else -1)
    return s.problem(s.sums(x.reshape(-1)[starts + np.arange(s.k)], w), x, w)


# Errors with structure.


@kernel("c-ignored", "C is not added", m=1, n=512, k=4096)
def small_bias_dropped_in_decoding(s, faulty):
    x, w = s.operands()
    bias = (0.003 * s.normal(s.n, stream=2)).astype(BF16)
    return s.problem(s.sums(x, w) + bias.astype(F32) * (not faulty), x, w, c=bias)


@kernel("wrong-format", "D is stored as f16 but read as bf16")
def kernel_built_for_the_other_output_type(s, faulty):
    x, w = s.operands()
    return s.problem(s.sums(x, w).astype(F16 if faulty else BF16).view(BF16), x, w)


@kernel("scale-misapplied", "The sums are converted to bf16 before alpha multiplies them")
def scores_scaled_by_a_second_operation(s, faulty):
    x, w = s.operands()
    return s.problem(s.sums(x, w).astype(BF16 if faulty else F32).astype(F32) * F32(0.3), x, w, alpha=0.3)


@kernel("output-rounding", "4 parts. Each is truncated, not rounded to nearest, to bf16", m=16, k=1024)
def parts_shifted_to_bf16(s, faulty):
    x, w = s.operands()
    mask = np.uint32(0xFFFF0000 if faulty else 0xFFFFFFFF)
    return s.problem(with_atomics(s, [(part.view(np.uint32) & mask).view(F32) for part in s.parts(x, w, 4)]), x, w)


@kernel("k-overrun", "k runs to 130, not 129", k=129)
def k_tail_reads_the_next_row(s, faulty):
    x, w = s.operands()
    seen = (np.hstack([v, np.append(v[1:, 0], v.dtype.type(0))[:, None]]) if faulty else v for v in (x, w))
    return s.problem(s.sums(*seen), x, w)


@kernel("k-overrun", "Each sum has 12 products more", k=116)
def k_tail_reads_padding_that_is_not_zero(s, faulty):
    x, w = s.operands()
    seen = (np.hstack([v, v[::-1, :12]]) if faulty else v for v in (x, w))
    return s.problem(s.sums(*seen), x, w)


@kernel("uncleared-output", "The products are 2 times what they should be", k=512, output=BF16)
def atomics_into_an_output_not_cleared(s, faulty):
    x, w = s.operands()
    got = np.zeros((s.m, s.n), s.output)
    for k in [0, 256] * (2 if faulty else 1):
        got += s.sums(x[:, k : k + 256], w[:, k : k + 256]).astype(s.output)
    return s.problem(got, x, w, split_k=2)


@kernel("added-term", "Each column has a term of its own added")
def bias_that_the_reference_lacks(s, faulty):
    x, w = s.operands()
    return s.problem(s.sums(x, w) + faulty * s.normal(s.n, stream=2), x, w)


@kernel("line-factor", "Each row is off by a factor of its own")
def routing_weights_applied_in_the_kernel(s, faulty):
    x, w = s.operands()
    return s.problem(s.sums(x, w) * np.exp(faulty * s.normal(s.m, 1, stream=2)), x, w)


@kernel("line-factor", "a factor of its row times one of its column")
def dequantized_operands_scaled_again(s, faulty):
    x, w = s.operands()
    factors = np.exp(s.normal(s.m, 1, stream=2) / 2) * np.exp(s.normal(s.n, stream=2) / 2)
    return s.problem(s.sums(x, w) * (factors if faulty else 1), x, w)


@kernel("zero-point", "Every value of B is 1 step too large, by the scale of its group of 64 k", inputs=F16)
def zero_point_off_by_one(s, faulty):
    x, (codes, scales, zeros) = s.operands()[0], s.int4()
    return s.problem(s.sums(x, s.dequantized(codes, scales, zeros - faulty)), x, s.dequantized(codes, scales, zeros))


@kernel("sparse-packing", "one non-zero, at place 3, it counts at places 2 and 3", target="gfx1201", inputs=F16)
def sparse_packer_repeats_a_value(s, faulty):
    x, w = s.operands()
    counts = np.random.default_rng(s.seed).integers(0, 3, (s.m, s.k // 4, 1))
    kept = np.argsort(s.normal(s.m, s.k // 4, 4), axis=2) < counts
    groups = np.where(kept, x.reshape(kept.shape), F16(0))
    seen, alone = groups.copy(), faulty & kept[..., 3] & (kept.sum(axis=2) == 1)
    seen[..., 2][alone] = groups[..., 3][alone]
    name = "v_swmmac_f32_16x16x32_f16"
    return s.problem(s.sums(seen.reshape(x.shape), w, instruction=name), groups.reshape(x.shape), w, instruction=name)


@kernel("scale-rounding", "The product is of A quantised by another rule", target="gfx950")
def mx_scale_rounded_up(s, faulty):
    x, w = s.operands()
    (x4, sx), (w4, sw) = (wavemma.quantize_mx(v, "fp4", operand="a") for v in (x, w))
    blocks = x.astype(F32).reshape(s.m, -1, 32)
    scales = np.exp2(np.ceil(np.log2(np.abs(blocks).max(axis=2) / 6))) if faulty else sx.astype(F32)
    seen = wavemma.quantize((blocks / scales[..., None]).reshape(x.shape), "fp4")
    return s.problem(s.sums(seen, w4, scale_a=scales.astype(sx.dtype), scale_b=sw.T), x4, w4, scale_a=sx, scale_b=sw.T)


# Float scales and quantized weights.


def scaled_by_row(s, epilogue, **more):
    (x, sx), (w, sw) = (s.fp8(v, 1, s.k) for v in s.operands())
    return s.problem(epilogue(s.sums(x, w), sx, sw.T), x, w, scale_a=sx, scale_b=sw.T, **more)


def scaled_by_block(s, promote, seen=lambda scales: scales):
    x, w = s.operands()
    (x, sx), (w, sw) = s.fp8(x, 1, 128), s.fp8(w, 32, 128)
    total, used = np.zeros((s.m, s.n), F32), seen(sx)
    for block, k in enumerate(range(0, s.k, 128)):
        part = s.sums(x[:, k : k + 128], w[:, k : k + 128])
        total = promote(total, part, used[:, block, None] * sw[:, block].repeat(32))
    return s.problem(total, x, w, scale_a=sx, scale_b=sw.T)


@kernel("scale-select", "The first scale of each of A and B is applied to every row and column", target="gfx942")
def row_scales_taken_as_scalars(s, faulty):
    return scaled_by_row(s, lambda d, sx, sw: d * sx[0] * sw[0, 0] if faulty else d * sx * sw)


@kernel("scale-misapplied", "C is multiplied by the scales of A too", target="gfx950")
def bias_added_before_the_token_scale(s, faulty):
    bias = s.normal(s.n, stream=2)
    return scaled_by_row(s, lambda d, sx, sw: (d * sw + bias) * sx if faulty else d * sw * sx + bias, c=bias)


@kernel("scale-select", "A's scale matrix is read with k running fastest, but is stored transposed", target="gfx942")
def block_scales_in_column_major_order(s, faulty):
    return scaled_by_block(
        s, lambda total, part, scale: total + part * scale, lambda x: x.T.reshape(x.shape) if faulty else x
    )


@kernel("scale-select", "K blocks 0, 1, 2, ... get those of 0, 0-2", k=512)
def block_scales_a_step_behind(s, faulty):
    blocks = np.maximum(np.arange(s.k // 128) - faulty, 0)
    return scaled_by_block(s, lambda total, part, scale: total + part * scale, lambda x: x[:, blocks])


@kernel("scale-select", "K blocks 0, 1, 2, ... get those of 3, 0, 4, 2, 1", k=640)
def block_scales_in_no_known_order(s, faulty):
    blocks = [3, 0, 4, 2, 1] if faulty else np.arange(5)
    return scaled_by_block(s, lambda total, part, scale: total + part * scale, lambda x: x[:, blocks])


@kernel("scale-select", "The scales of A and B advance every 64 k, not every 128", k=512)
def scale_pointers_advance_with_a_short_k_tile(s, faulty):
    x, w = s.operands()
    (x, sx), (w, sw) = s.fp8(x, 1, 128), s.fp8(w, 32, 128)
    steps = np.arange(s.k // 64) // (1 if faulty else 2)
    used_x, used_w = (np.append(v, 0 * v[0])[np.arange(len(v))[:, None] * v.shape[1] + steps] for v in (sx, sw))
    parts = s.parts(x, w, len(steps))
    total = sum(part * used_x[:, [step]] * used_w[:, step].repeat(32) for step, part in enumerate(parts))
    return s.problem(total, x, w, scale_a=sx, scale_b=sw.T)


@kernel("scale-select", "advance every 64 k", target="gfx950", k=512)
def scale_pointers_advance_within_the_usual_instruction(s, faulty):
    return {**scale_pointers_advance_with_a_short_k_tile(s, faulty), "promote_k": 128 if faulty else None}


@kernel("scale-misapplied", "The scales of A and B multiply the whole running sum", target="gfx942", output=F32)
def block_scale_applied_to_the_total(s, faulty):
    return scaled_by_block(s, lambda total, part, scale: (total + part) * scale if faulty else total + part * scale)


@kernel("scale-select", "columns 0, 1, 2, ... get those of 0-63, 0-63", n=192)
def column_scales_lack_the_offset_of_their_tile(s, faulty):
    return scaled_by_row(s, lambda d, sx, sw: d * sx * sw[:, np.arange(s.n) % (64 if faulty else s.n)])


@kernel("scale-select", "The scales of A are read with a leading dimension of 4, not 5", k=640)
def stride_of_block_scales_rounded_down(s, faulty):
    places = np.arange(s.m)[:, None] * (5 - faulty) + np.arange(5)
    return scaled_by_block(s, lambda total, part, scale: total + part * scale, lambda x: x.reshape(-1)[places])


@kernel("scale-misapplied", "The sums are converted to f16 before the scales multiply them", output=F16)
def sums_overflow_before_their_scales(s, faulty):
    with np.errstate(over="ignore"):
        return scaled_by_row(s, lambda d, sx, sw: d.astype(F16 if faulty else F32) * sx * sw)


@kernel("preshuffle", "The scales of A are plain, but are read as if they were transposed", m=16, k=512)
def plain_operands_for_a_kernel_that_wants_them_shuffled(s, faulty):
    x, w = s.operands()
    (x, sx), (w, sw) = s.fp8(x, 1, 128), s.fp8(w, 32, 128)
    seen, seen_scales = (untiled(w, 16), sx.reshape(-1, s.m).T) if faulty else (w, sx)
    return s.problem(s.sums(x, seen, scale_a=seen_scales, scale_b=sw.T), x, w, scale_a=sx, scale_b=sw.T)


@kernel("narrowed-input", "The values of A are clamped at 240", target="gfx950")
def quantiser_ported_from_fnuz(s, faulty):
    (x, sx), (w, sw) = (s.fp8(v, 1, s.k) for v in s.operands())
    seen = np.clip(x.astype(F32), -240, 240).astype(x.dtype) if faulty else x
    return s.problem(s.sums(seen, w) * sx * sw.T, x, w, scale_a=sx, scale_b=sw.T)


@kernel("scale-misapplied", "The sums are converted to bf16 before the scales multiply them")
def weight_only_layer_in_two_operations(s, faulty):
    x, w = s.operands()[0], np.round(30 * s.normal(s.n, s.k)).clip(-127, 127).astype(np.int8)
    scales = (abs(s.normal(1, s.n)) / 300).astype(BF16)
    sums = s.sums(x, w.astype(BF16)).astype(BF16 if faulty else F32)
    return s.problem(sums.astype(F32) * scales.astype(F32), x, w, scale_b=scales)


def weight_only(s, seen, dtype=ml_dtypes.uint4):
    x, (codes, scales, zeros) = s.operands()[0], s.int4()
    got = s.sums(x, s.dequantized(*seen(codes, scales, zeros)))
    return s.problem(got, x, codes.astype(dtype), scale_b=scales.T, zero_b=zeros.T)


@kernel("zero-point", "Every zero point is 1 too small")
def zero_points_stored_less_one(s, faulty):
    return weight_only(s, lambda codes, scales, zeros: (codes, scales, zeros - faulty))


@kernel("nibble-order", "The weights and their zero points are packed along N in AWQ's order")
def awq_order_not_undone(s, faulty, dtype=ml_dtypes.uint4):
    order = np.arange(s.n).reshape(-1, 8)[:, [0, 2, 4, 6, 1, 3, 5, 7] if faulty else np.arange(8)].reshape(-1)
    return weight_only(s, lambda codes, scales, zeros: (codes[order], scales, zeros[order]), dtype)


@kernel("nibble-order", "in AWQ's order")
def awq_order_of_weights_given_in_bytes(s, faulty):
    return awq_order_not_undone(s, faulty, np.uint8)


@kernel("scale-select", "groups 0, 1, 2, ... get those of 0, 0, 1, 1")
def group_size_twice_too_large(s, faulty):
    groups = np.arange(s.k // 64) // (2 if faulty else 1)
    return weight_only(s, lambda codes, scales, zeros: (codes, scales[:, groups], zeros[:, groups]))


@kernel("scale-select", "groups 0, 1, 2, ... get those of 0, 0, 0, 0, 1", k=512)
def group_size_four_times_too_large(s, faulty):
    groups = np.arange(s.k // 64) // (4 if faulty else 1)
    return weight_only(s, lambda codes, scales, zeros: (codes, scales[:, groups], zeros[:, groups]))


@kernel("scale-select", "The scales and zero points of the weights advance every 32 k, not every 64")
def group_size_half_as_large(s, faulty):
    x, (codes, scales, zeros) = s.operands()[0], s.int4()
    groups = np.minimum(np.arange(s.k) // (32 if faulty else 64), s.k // 64 - 1)
    got = s.sums(x, ((codes - zeros[:, groups]) * scales.astype(F32)[:, groups]).astype(s.inputs))
    return s.problem(got, x, codes.astype(ml_dtypes.uint4), scale_b=scales.T, zero_b=zeros.T)


@kernel("signedness", "The zero points are subtracted in 8 unsigned bits")
def zero_points_subtracted_in_bytes(s, faulty):
    def seen(codes, scales, zeros):
        return codes + 256 * faulty * (codes < zeros.repeat(64, axis=1)), scales, zeros

    return weight_only(s, seen)


@kernel("signedness", "The last of every 8 weights along K is read as signed")
def top_nibble_not_masked(s, faulty):
    is_top = faulty & (np.arange(s.k) % 8 == 7)
    return weight_only(s, lambda codes, scales, zeros: (codes - 16 * (is_top & (codes >= 8)), scales, zeros))


@kernel("zero-point", "The zero points are subtracted after the scales are applied", inputs=F16)
def zero_points_not_scaled(s, faulty):
    x, (codes, scales, zeros) = s.operands()[0], s.int4()
    late = (codes * scales.repeat(64, axis=1) - zeros.repeat(64, axis=1)).astype(s.inputs)
    got = s.sums(x, late if faulty else s.dequantized(codes, scales, zeros))
    return s.problem(got, x, codes.astype(ml_dtypes.uint4), scale_b=scales.T, zero_b=zeros.T)


@kernel("wrong-format", "The scales of the weights are bf16, but are read as f16")
def scales_of_a_bf16_model_read_as_f16(s, faulty):
    return weight_only(s, lambda codes, scales, zeros: (codes, scales.view(F16) if faulty else scales, zeros))


@kernel("scale-select", "Marlin's permutation", n=128)
def scales_not_permuted_for_marlin(s, faulty):
    order = np.arange(s.n).reshape(-1, 8, 8).swapaxes(1, 2 if faulty else 1).reshape(-1)
    return weight_only(s, lambda codes, scales, zeros: (codes, scales[order], zeros))


@kernel("wrong-stride", "scale_b is a view with the strides (192, 1)")
def shard_of_the_scales_read_as_dense(s, faulty):
    x, (codes, scales, zeros) = s.operands()[0], s.int4()
    both = np.hstack([scales.T, scales.T[:, ::-1]]).copy(order="C")
    seen = both.reshape(-1)[: scales.size].reshape(-1, s.n).T if faulty else scales
    got = s.sums(x, s.dequantized(codes, seen, zeros))
    return s.problem(got, x, codes.astype(ml_dtypes.uint4), scale_b=both[:, : s.n], zero_b=zeros.T)
