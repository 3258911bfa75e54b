"""What the tests of wavemma.torch share. tools/test-torch runs this folder."""

import zlib

import torch

import wavemma

# RDNA3 gets even small sums wrong, so a product that torch computed cannot pass for one of its own.
TARGET = "gfx1100"


def normal(*shape, dtype=torch.bfloat16, seed=0):
    generator = torch.Generator().manual_seed(zlib.crc32(repr((shape, seed)).encode()))
    return torch.randn(shape, generator=generator, dtype=torch.float64).to(dtype)


def cancelling(m, n, k, dtype=torch.bfloat16):
    """Factors whose large products cancel, so that the last bits of the sum outlast the rounding to 16 bits."""
    a, b = normal(m, k, dtype=dtype), normal(k, n, dtype=dtype, seed=1)
    a[:, 0], a[:, -1], b[0], b[-1] = 1024, -1024, 1024, 1024
    return a, b


def gemm(a, b, c=None, target=TARGET, **options):
    """What a BLAS call means, in the words of wavemma.gemm."""
    epilogue = {"out_format": a.dtype} | ({} if c is None else {"c_entry": "after"})
    return wavemma.gemm_result(a, b, c, target=target, **epilogue | options).d


def same(x, y):
    def bits(tensor):
        return tensor.detach().flatten().contiguous().clone().view(torch.uint8)

    return (x.dtype, x.shape) == (y.dtype, y.shape) and (x.numel() == 0 or torch.equal(bits(x), bits(y)))


def operators(record):
    return sorted(entry.operator for entry in record.elements())
