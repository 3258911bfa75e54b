"""One GEMM, spread over a Dask cluster by blocks of D, with the same bits as in one process.

An element of D depends only on its row of A, its column of B and its element of C, so blocks of D are independent. K
is never cut: that would be another order of summation, and would give other bits.

    python examples/dask_gemm.py --size 1024 1024 1024 --block 256
"""

import argparse
import sys
from typing import Any

import ml_dtypes
import numpy as np
from distributed import Client
from numpy.typing import NDArray

import wavemma

LOCAL_CLUSTER = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}


def distributed_gemm(
    client: Any, a: NDArray[Any], b: NDArray[Any], c: NDArray[Any], block: int, **options: Any
) -> NDArray[Any]:
    """`wavemma.gemm(a, b, c, **options)`, as a task for each block of D."""
    rows = [slice(top, top + block) for top in range(0, a.shape[0], block)]
    cols = [slice(left, left + block) for left in range(0, b.shape[1], block)]
    # A panel serves a whole row or column of blocks, so it is sent to the cluster once.
    a_panels = client.scatter([a[row] for row in rows], hash=False)
    b_panels = client.scatter([b[:, col] for col in cols], hash=False)
    # Dask runs a task on each of its threads, and gemm releases the GIL.
    blocks = [
        [
            client.submit(wavemma.gemm, a_panel, b_panel, c[row, col], threads=1, **options)
            for col, b_panel in zip(cols, b_panels, strict=True)
        ]
        for row, a_panel in zip(rows, a_panels, strict=True)
    ]
    return np.block(client.gather(blocks))


def main() -> int:
    parser = argparse.ArgumentParser(description="Spread a GEMM of random data over a Dask cluster.")
    parser.add_argument("--size", type=int, nargs=3, default=(1024, 1024, 1024), metavar=("M", "N", "K"))
    parser.add_argument("--block", type=int, default=256, help="the side of a block of D (default: 256)")
    parser.add_argument("--target", default="gfx942")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="of a running cluster (default: two local workers)")
    arguments = parser.parse_args()
    if min(*arguments.size, arguments.block) < 1:
        parser.error("sizes must be at least 1")

    m, n, k = arguments.size
    random = np.random.default_rng(0)
    a = random.standard_normal((m, k)).astype(ml_dtypes.bfloat16)
    b = random.standard_normal((k, n)).astype(ml_dtypes.bfloat16)
    c = random.standard_normal((m, n)).astype(np.float32)
    instruction = wavemma.usual_instruction(a.dtype, target=arguments.target)

    with Client(arguments.scheduler, **({} if arguments.scheduler else LOCAL_CLUSTER)) as client:  # type: ignore[no-untyped-call]
        d = distributed_gemm(client, a, b, c, arguments.block, instruction=instruction)
        workers = len(client.nthreads())

    same = d.tobytes() == wavemma.gemm(a, b, c, instruction=instruction).tobytes()
    print(f"{instruction} on {instruction.target}, {m}x{n}x{k}, on {workers} workers")
    print("the bits equal those from one process" if same else "the bits DIFFER from those from one process")
    return 0 if same else 1


if __name__ == "__main__":
    sys.exit(main())
