"""Gluon kernels for gfx1250, for test_gluon.py. A tile is 16 x 32."""

from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.amd.gfx1250 import cluster, mbarrier, tdm

PLAIN = gl.constexpr(gl.SwizzledSharedLayout(1, 1, 1, [1, 0]))
PADDED = gl.constexpr(gl.PaddedSharedLayout.with_identity_for([[32, 8]], [16, 32], [1, 0]))
BLOCKED = gl.constexpr(gl.BlockedLayout([1, 4], [4, 8], [4, 1], [1, 0]))


@gluon.jit
def offsets(layout: gl.constexpr):
    return (
        gl.arange(0, 16, gl.SliceLayout(1, layout))[:, None] * 32 + gl.arange(0, 32, gl.SliceLayout(0, layout))[None, :]
    )


@gluon.jit
def load_tile(source, y, WAITS: gl.constexpr):
    """The tile at (8, 16) of a descriptor that the host made."""
    tile = gl.allocate_shared_memory(source.dtype, source.block_shape, source.layout)
    tdm.async_load(source, [8, 16], tile)
    if WAITS:
        tdm.async_wait(0)
    gl.store(y + offsets(BLOCKED), tile.load(BLOCKED))


@gluon.jit
def store_tile(x, y, rows, cols):
    tile = gl.allocate_shared_memory(x.dtype.element_ty, [16, 32], PLAIN, gl.load(x + offsets(BLOCKED)))
    tdm.async_store(tdm.make_tensor_descriptor(y, (rows, cols), (32, 1), (16, 32), PLAIN), [0, 0], tile)
    tdm.async_wait(0)


@gluon.jit
def new_barrier(count: gl.constexpr):
    barrier = gl.allocate_shared_memory(gl.int64, [1], mbarrier.MBarrierLayout())
    mbarrier.init(barrier, count=count)
    return barrier


@gluon.jit
def load_behind_mbarrier(x, y):
    """Each of the four waves loads a part, and arrives once when that is done."""
    tile = gl.allocate_shared_memory(x.dtype.element_ty, [16, 32], PADDED)
    loaded = new_barrier(4)
    tdm.async_load(tdm.make_tensor_descriptor(x, (16, 32), (32, 1), (16, 32), PADDED), [0, 0], tile, mbarrier=loaded)
    mbarrier.wait(loaded, 0)
    gl.store(y + offsets(BLOCKED), tile.load(BLOCKED))


@gluon.jit
def produce(x, tile, filled):
    tile.store(gl.load(x + offsets(BLOCKED)))
    mbarrier.arrive(filled)


@gluon.jit
def consume(y, tile, filled):
    mbarrier.wait(filled, 0)
    gl.store(y + offsets(BLOCKED), tile.load(BLOCKED))


@gluon.jit
def specialized(x, y, ARRIVALS: gl.constexpr):
    """Four waves fill a tile, and four others empty it."""
    tile = gl.allocate_shared_memory(x.dtype.element_ty, [16, 32], PLAIN)
    filled = new_barrier(ARRIVALS)
    gl.warp_specialize([(consume, (y, tile, filled)), (produce, (x, tile, filled))], [4])


@gluon.jit
def clustered(x, y, SPLIT: gl.constexpr):
    """Two workgroups copy each tile. SPLIT says which rows the second takes; with 0, one multicast load serves both."""
    shared: gl.constexpr = gl.SwizzledSharedLayout(1, 1, 1, [1, 0], [[SPLIT, 0]])
    blocked: gl.constexpr = gl.BlockedLayout([1, 2], [2, 16], [4, 1], [1, 0], [[SPLIT, 0]])
    tile = gl.allocate_shared_memory(x.dtype.element_ty, [16, 32], shared)
    source = tdm.make_tensor_descriptor(x, (32, 32), (32, 1), (16, 32), shared)
    tdm.async_load(source, [16 * gl.program_id(0), 0], tile)
    tdm.async_wait(0)
    cluster.arrive()
    cluster.wait()
    gl.store(y + 512 * gl.program_id(0) + offsets(blocked), tile.load(blocked))
