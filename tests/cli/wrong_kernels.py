"""The outputs of wrong kernels, made by moving NumPy arrays about. Nothing here knows how `diagnose` searches."""

from dataclasses import dataclass, field, replace

import ml_dtypes
import numpy as np

M, N = 64, 96
TYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "e4m3fn": ml_dtypes.float8_e4m3fn,
    "e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "e2m1": ml_dtypes.float4_e2m1fn,
}


@dataclass(frozen=True)
class Gemm:
    """An instruction and its operands, as plain values. Scales are exponents; a sparse A is its stored values."""

    target: str
    instruction: str
    options: tuple
    a: np.ndarray
    b: np.ndarray
    c: np.ndarray | None = None
    index: np.ndarray | None = None
    scale_a: np.ndarray | None = None
    scale_b: np.ndarray | None = None
    extra: tuple = field(default=())

    def but(self, **changes):
        return replace(self, **changes)

    def arguments(self, folder, prefix=""):
        words = ["-t", self.target, self.instruction, *self.options, *self.extra]
        for name in ("a", "b", "c", "index", "scale_a", "scale_b"):
            array = getattr(self, name)
            if array is not None:
                np.save(folder / f"{prefix}{name}.npy", (array + 127).astype(np.uint8) if "scale" in name else array)
                words += ["--" + name.replace("_", "-"), f"{prefix}{name}.npy"]
        return words

    def on_host(self):
        """The product as a CPU sums it, in f32 unless the operands are f64 or integers."""
        kind = np.result_type(self.a.dtype, np.int32 if self.a.dtype.kind in "iu" else np.float32)
        a, b = self.a.astype(kind), self.b.astype(kind)
        if self.index is not None:
            stored, a = a, np.zeros((len(a), len(b)), kind)
            np.add.at(a, (np.arange(len(a))[:, None], np.arange(stored.shape[1]) // 2 * 4 + self.index), stored)
        if self.scale_a is not None:
            a = np.ldexp(a, np.repeat(self.scale_a, len(b) // self.scale_a.shape[1], axis=1))
            b = np.ldexp(b, np.repeat(self.scale_b, len(b) // self.scale_b.shape[0], axis=0))
        # The order of `@` depends on the CPU, and may be that of an instruction. No instruction has this one.
        products = (np.outer(a[:, k], b[k]) for k in np.random.default_rng(0).permutation(len(b)))
        return sum(products) if self.c is None else sum(products) + self.c


def problem(target, instruction, kind, k, *options, c=True, m=M, n=N, seed=0):
    random = np.random.default_rng(seed)
    sparse = "smfmac" in instruction or "swmmac" in instruction

    def values(*shape):
        if kind in TYPES:
            return random.normal(size=shape).astype(TYPES[kind]).astype(np.float64 if kind == "f64" else np.float32)
        return random.integers(-(2 ** (int(kind[1]) - 1)), 2 ** (int(kind[1]) - 1), shape, dtype=np.int8)

    gemm = Gemm(target, instruction, options, values(m, k // 2 if sparse else k), values(k, n))
    if c:
        gemm = gemm.but(c=values(m, n).astype(gemm.a.dtype if kind in TYPES else np.int32))
    if sparse:
        pairs = np.array([(0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)], np.uint8)
        gemm = gemm.but(index=pairs[random.integers(0, 6, (m, k // 4))].reshape(m, k // 2))
    if "scale" in instruction:
        gemm = gemm.but(scale_a=random.integers(-2, 3, (m, k // 32)), scale_b=random.integers(-2, 3, (k // 32, n)))
    return gemm


def repeat(pattern, count):
    """Indices that follow `pattern` in every stretch of its length."""
    return (np.arange(0, count, len(pattern))[:, None] + np.array(pattern)).ravel()


def in_tiles(array, rows, cols, change):
    """`change` applied to every tile; it gets them as the last two axes."""
    tiles = array.reshape(len(array) // rows, rows, -1, cols).swapaxes(1, 2)
    return change(tiles).swapaxes(1, 2).reshape(array.shape)


def with_bits_permuted(array, rows, cols, seed):
    """Each tile with its index bits in a random order."""
    bits = (rows * cols).bit_length() - 1
    order = np.random.default_rng(seed).permutation(bits)
    return in_tiles(array, rows, cols, lambda t: t.reshape(-1, *[2] * bits).transpose(0, *(order + 1)).reshape(t.shape))


def masked(array, keep, axis=0):
    return np.where(np.expand_dims(keep(np.arange(array.shape[axis])), 1 - axis), array, array.dtype.type(0))


# Each takes a Gemm and `run`, which multiplies one, and returns the wrong output.


def transposed_tile(g, run):
    return in_tiles(run(g), 16, 16, lambda tiles: tiles.swapaxes(2, 3))


def rows(pattern):
    return lambda g, run: run(g)[repeat(pattern, len(g.a))]


def rows_with_c_in_place(pattern):
    return lambda g, run: run(g.but(a=g.a[repeat(pattern, len(g.a))]))


INTERLEAVED = [0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15]
EVEN_FIRST = [*range(0, 16, 2), *range(1, 16, 2)]
BY_FOURS = [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]
MIDDLE_SWAPPED = [0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15]


def half_words(g, run):
    """Lane l stores its first eight halves to rows 2i + l / 16; the odd ones are not results."""
    d = run(g)
    out = np.zeros_like(d)
    for half_wave in range(2):
        for i in range(0, 8, 2):
            out[2 * i + half_wave :: 16] = d[i + half_wave :: 16]
    return out


def k_split_between_half_waves(g, run):
    row, k = np.indices(g.a.shape)
    return run(g.but(a=np.where(k // 8 % 2 == row % 2, g.a, np.float32(0))))


def both_half_waves_alike(tile):
    def wrong(g, run):
        k = repeat([*range(tile // 2)] * 2, len(g.b))
        return run(g.but(a=g.a[:, k], b=g.b[k]))

    return wrong


def k_mismatch(pattern):
    return lambda g, run: run(g.but(a=g.a[:, repeat(pattern, g.a.shape[1])]))


def half_of_the_wave(tile):
    return lambda g, run: masked(run(g.but(b=masked(g.b, lambda k: k % tile < tile // 2))), lambda row: row % 16 < 8)


def thread_as_lane(g, run):
    """Two waves side by side. The second takes k from one tile further on, and runs off the end."""
    late = run(g.but(a=np.roll(g.a, -16, axis=1), b=np.vstack([g.b[16:], np.zeros_like(g.b[:16])])))
    return np.where(np.arange(g.b.shape[1]) // 16 % 2 == 0, run(g), late)


def fp8_bytes(stored, read):
    def wrong(g, run):
        a, b = (x.astype(TYPES[stored]).view(TYPES[read]).astype(np.float32) for x in (g.a, g.b))
        return run(g.but(a=np.nan_to_num(a), b=np.nan_to_num(b)))

    return wrong


def through(kind):
    return lambda g, run: run(g.but(a=g.a.astype(kind).astype(np.float32), b=g.b.astype(kind).astype(np.float32)))


def xf32_rounded(g, run):
    a, b = (((x.view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32) for x in (g.a, g.b))
    return run(g.but(a=a, b=b))


def subnormals_flushed(g, run):
    return run(g.but(a=np.where(abs(g.a) < 2**-14, np.float32(0), g.a)))


def short_sum(tile):
    def wrong(g, run):
        total = g.c
        for k in range(0, len(g.b), tile):
            total = run(g.but(a=g.a[:, k : k + tile], b=g.b[k : k + tile], c=total))
            total = total.astype(ml_dtypes.bfloat16).astype(np.float32)
        return total

    return wrong


def k_tiles(tile, order):
    def wrong(g, run):
        def take(array, axis, per_tile):
            places = (np.array(order)[:, None] * per_tile + np.arange(per_tile)).ravel()
            return None if array is None else array.take(places, axis)

        stored = tile if g.index is None else tile // 2
        return run(
            g.but(
                a=take(g.a, 1, stored),
                b=take(g.b, 0, tile),
                index=take(g.index, 1, stored),
                scale_a=take(g.scale_a, 1, tile // 32),
                scale_b=take(g.scale_b, 0, tile // 32),
            )
        )

    return wrong


def changing(name, change):
    return lambda g, run: run(g.but(**{name: change(getattr(g, name))}))


def both(first, second):
    return lambda g, run: first(g, lambda changed: second(changed, run))


def both_scales(change):
    return lambda g, run: run(g.but(scale_a=change(g.scale_a), scale_b=change(g.scale_b.T).T))


def shuffled_for_one_load(scales):
    lines, blocks = scales.shape
    return scales.reshape(lines // 32, 2, 16, blocks // 8, 2, 4).transpose(0, 3, 5, 2, 4, 1).reshape(lines, blocks)
