"""Triton kernels of the kinds that users write, for test_triton.py. Arrays are row-major."""

import triton
import triton.language as tl
from triton.language.extra import libdevice


@triton.jit
def matmul(a, b, d, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr, B_IS_NXK: tl.constexpr):
    """D = A x B for any sizes. With a grid deeper than 1, the slices of K are added atomically."""
    rows = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    cols = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    total = tl.zeros((BM, BN), tl.int32 if d.dtype.element_ty == tl.int32 else tl.float32)
    for start in range(tl.program_id(2) * BK, k, tl.num_programs(2) * BK):
        ka = start + tl.arange(0, BK)[None, :]
        kb = start + tl.arange(0, BK)[:, None]
        x = tl.load(a + rows * k + ka, (rows < m) & (ka < k), 0.0)
        y = tl.load(b + (cols * k + kb if B_IS_NXK else kb * n + cols), (cols < n) & (kb < k), 0.0)
        total = tl.dot(x, y, total, out_dtype=total.dtype)
    if tl.num_programs(2) == 1:
        tl.store(d + rows * n + cols, total, (rows < m) & (cols < n))
    else:
        tl.atomic_add(d + rows * n + cols, total.to(d.dtype.element_ty), (rows < m) & (cols < n), sem="relaxed")


@triton.jit
def scaled_matmul(a, b, a_scales, b_scales, d, k, A: tl.constexpr, B: tl.constexpr, SIZE: tl.constexpr):
    """One SIZE x SIZE tile of an MX product. B is stored N x K. A bf16 B has no scales."""
    lines = tl.arange(0, SIZE)
    a_pack: tl.constexpr = 2 if A == "e2m1" else 1
    b_pack: tl.constexpr = 2 if B == "e2m1" else 1
    total = tl.zeros((SIZE, SIZE), tl.float32)
    for start in range(0, k, 128):
        x = tl.load(a + (lines[:, None] * k + start) // a_pack + tl.arange(0, 128 // a_pack)[None, :])
        y = tl.load(b + (lines[None, :] * k + start) // b_pack + tl.arange(0, 128 // b_pack)[:, None])
        blocks = (lines[:, None] * k + start) // 32 + tl.arange(0, 4)[None, :]
        y_scales = None if B == "bf16" else tl.load(b_scales + blocks)
        total = tl.dot_scaled(x, tl.load(a_scales + blocks), A, y, y_scales, B, total)
    tl.store(d + lines[:, None] * SIZE + lines[None, :], total)


@triton.jit
def attention(q, k, v, out, length, scale, BM: tl.constexpr, BN: tl.constexpr, DEPTH: tl.constexpr):
    """Causal attention with a running softmax."""
    rows = tl.program_id(0) * BM + tl.arange(0, BM)
    depth = tl.arange(0, DEPTH)
    queries = tl.load(q + rows[:, None] * DEPTH + depth[None, :])
    peak = tl.full((BM,), -float("inf"), tl.float32)
    weight = tl.zeros((BM,), tl.float32)
    total = tl.zeros((BM, DEPTH), tl.float32)
    for start in range(0, length, BN):
        cols = start + tl.arange(0, BN)
        scores = tl.dot(queries, tl.load(k + cols[None, :] * DEPTH + depth[:, None])) * (scale * 1.44269504)
        scores = tl.where(cols[None, :] <= rows[:, None], scores, -1e6)
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        p = tl.exp2(scores - new_peak[:, None])
        decay = tl.exp2(peak - new_peak)
        weight = weight * decay + tl.sum(p, 1)
        values = tl.load(v + cols[:, None] * DEPTH + depth[None, :])
        total = tl.dot(p.to(values.dtype), values, total * decay[:, None])
        peak = new_peak
    tl.store(out + rows[:, None] * DEPTH + depth[None, :], total / weight[:, None])


@triton.jit
def by_row(x, y, n, WHAT: tl.constexpr, BLOCK: tl.constexpr):
    """Operations along each row of n values."""
    cols = tl.arange(0, BLOCK)
    inside = cols < n
    row = tl.load(x + tl.program_id(0) * n + cols, inside, 0.0).to(tl.float32)
    if WHAT == "softmax":
        e = tl.exp(tl.where(inside, row - tl.max(row), -float("inf")))
        result = e / tl.sum(e)
    elif WHAT == "layer_norm":
        centred = tl.where(inside, row - tl.sum(row) / n, 0.0)
        result = centred * tl.rsqrt(tl.sum(centred * centred) / n + 1e-5)
    elif WHAT == "cumsum":
        result = tl.cumsum(row)
    elif WHAT == "sort":
        result = tl.sort(tl.where(inside, row, float("inf")))
    else:
        result = cols == tl.argmax(row, 0)
    tl.store(y + tl.program_id(0) * n + cols, result, inside)


@triton.jit
def functions(x, y, N: tl.constexpr):
    """A row of y for each function, of positive x."""
    at = tl.arange(0, N)
    v = tl.load(x + at)
    results = (
        tl.exp(v), tl.exp2(v), tl.log(v), tl.log2(v), tl.sin(v), tl.cos(v), tl.sqrt(v), tl.rsqrt(v), tl.erf(v),
        tl.sigmoid(v), tl.floor(v), tl.clamp(v, 1.0, 2.0), libdevice.tanh(v), libdevice.pow(v, v), libdevice.log1p(v),
        libdevice.expm1(v), libdevice.atan(v),
    )  # fmt: skip
    for i in tl.static_range(len(results)):
        tl.store(y + i * N + at, results[i])


@triton.jit
def convert(x, y, N: tl.constexpr):
    at = tl.arange(0, N)
    tl.store(y + at, tl.load(x + at).to(y.dtype.element_ty))


@triton.jit
def count(x, bins, locked_bins, largest, lock, N: tl.constexpr):
    """A histogram of x, made once with atomics and once under a lock, and its largest value."""
    v = tl.load(x + tl.program_id(0) * N + tl.arange(0, N))
    tl.atomic_add(bins + v, 1)
    tl.atomic_max(largest, tl.max(v).to(tl.float32))
    mine = tl.histogram(v, 32)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(locked_bins + tl.arange(0, 32), tl.load(locked_bins + tl.arange(0, 32)) + mine)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@triton.jit
def mxfp4_packed_along_n(a, b, a_scales, b_scales, d):
    """64 x 128 times 128 x 64, where a byte of B holds two columns. Triton unpacks it with a 4-bit transposing load."""
    lines = tl.arange(0, 64)
    x = tl.load(a + lines[:, None] * 64 + lines[None, :])
    y = tl.load(b + tl.arange(0, 128)[:, None] * 32 + tl.arange(0, 32)[None, :])
    blocks = lines[:, None] * 4 + tl.arange(0, 4)[None, :]
    x_scales, y_scales = tl.load(a_scales + blocks), tl.load(b_scales + blocks)
    total = tl.dot_scaled(x, x_scales, "e2m1", y, y_scales, "e2m1", rhs_k_pack=False)
    tl.store(d + lines[:, None] * 64 + lines[None, :], total)
