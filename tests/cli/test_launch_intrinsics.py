"""Intrinsics whose meaning involves memory or a wave's state, in small kernels."""

import numpy as np
import pytest
from conftest import Program
from launching import launch

pytestmark = pytest.mark.usefixtures("needs_launch")

# Each lane puts 16 bytes in LDS, and then loads from there or from the input with a transposing load.
TRANSPOSE = """
@lds = addrspace(3) global [64 x <16 x i8>] poison
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %lanes) {{
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %space1 = getelementptr <16 x i8>, ptr addrspace(1) %in, i32 %lane
  %space3 = getelementptr <16 x i8>, ptr addrspace(3) @lds, i32 %lane
  %run = load <16 x i8>, ptr addrspace(1) %space1
  store <16 x i8> %run, ptr addrspace(3) %space3
  %takes_part = icmp ult i32 %lane, %lanes
  br i1 %takes_part, label %load, label %end
load:
  %items = call {type} @llvm.amdgcn.{name}(ptr addrspace({space}) %space{space})
  %to = getelementptr <16 x i8>, ptr addrspace(1) %out, i32 %lane
  store {type} %items, ptr addrspace(1) %to
  br label %end
end:
  ret void
}}
"""


@pytest.mark.parametrize(
    ("target", "wave", "name", "result", "bits", "lane", "item", "sources"),
    [
        ("gfx950", 64, "ds.read.tr16.b64", "<4 x half>", 16, 22, 2, [17, 21, 25, 29]),
        ("gfx950", 64, "ds.read.tr8.b64", "<2 x i32>", 8, 43, 3, range(33, 48, 2)),
        ("gfx950", 64, "ds.read.tr4.b64", "<2 x i32>", 4, 61, 13, range(48, 64)),
        ("gfx1250", 32, "ds.load.tr16.b128", "<8 x i16>", 16, 13, 5, range(8, 16)),
        ("gfx1250", 32, "ds.load.tr8.b64", "<2 x i32>", 8, 25, 1, [20, 21, 22, 23, 28, 29, 30, 31]),
        ("gfx1250", 32, "ds.load.tr6.b96", "<3 x i32>", 6, 5, 5, [r + i for r in (0, 8, 16, 24) for i in range(4)]),
        ("gfx1250", 32, "global.load.tr4.b64", "<2 x i32>", 4, 18, 2, [*range(8, 16), *range(24, 32)]),
        ("gfx1201", 32, "global.load.tr.b64", "<2 x i32>", 8, 30, 6, range(24, 32)),
        ("gfx1201", 64, "global.load.tr.b128", "<4 x i16>", 16, 41, 1, range(12, 16)),
    ],
)
def test_a_transposing_load_gives_a_lane_one_item_of_each_source(
    wavemma: Program,
    target: str,
    wave: int,
    name: str,
    result: str,
    bits: int,
    lane: int,
    item: int,
    sources: list[int],
) -> None:
    ir = wavemma.folder / "k.ll"
    source = TRANSPOSE.format(name=name, type=result, space=3 if name.startswith("ds") else 1)
    ir.write_text(source.replace("%lanes) {", f'%lanes) "target-features"="+wavefrontsize{wave}" {{'))
    runs = np.random.default_rng(1).integers(0, 256, (wave, 16), np.uint8)
    out = launch(wavemma, ir, target, "k", (1,), wave, [runs, np.zeros_like(runs), wave])[1]

    def item_of(row: np.ndarray, index: int) -> int:
        return int.from_bytes(row.tobytes(), "little") >> (bits * index) & ((1 << bits) - 1)

    assert [item_of(out[lane], i) for i in range(len(sources))] == [item_of(runs[s], item) for s in sources]
    with pytest.raises(AssertionError, match=f"needs all {wave} lanes of a wave, but 7 reach it"):
        launch(wavemma, ir, target, "k", (1,), wave, [runs, runs, 7])


# Triton saturates conversions by setting MODE.FP16_OVFL. Here only the first wave of the first workgroup does.
SATURATE = """
define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = mul i32 %group, 64
  %index = add i32 %first, %id
  %sets = icmp ult i32 %index, 32
  br i1 %sets, label %set, label %convert
set:
  call void @llvm.amdgcn.s.setreg(i32 1473, i32 1)
  br label %convert
convert:
  %bytes = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %x, float 1.0, i32 0, i1 false)
  %half = fptrunc float %x to half
  %product = call <8 x half> @llvm.amdgcn.wmma.f16.16x16x16.f16(<8 x half> splat (half 256.0),
      <8 x half> splat (half 256.0), <8 x half> zeroinitializer, i1 false)
  %pair = trunc i32 %bytes to i16
  %pair_bits = bitcast i16 %pair to half
  %with_pair = insertelement <8 x half> %product, half %pair_bits, i32 0
  %all = insertelement <8 x half> %with_pair, half %half, i32 1
  %to = getelementptr <8 x half>, ptr addrspace(1) %out, i32 %index
  store <8 x half> %all, ptr addrspace(1) %to
  ret void
}
"""


def test_the_overflow_mode_belongs_to_one_wave(wavemma: Program) -> None:
    ir = wavemma.folder / "k.ll"
    ir.write_text(SATURATE)
    out = launch(wavemma, ir, "gfx1201", "k", (16,), 64, [np.zeros((1024, 8), np.uint16), 1e6])[0]
    assert (out[:32, :3] == [0x387E, 0x7BFF, 0x7BFF]).all()
    assert (out[32:, :3] == [0x387F, 0x7C00, 0x7C00]).all()


@pytest.mark.parametrize(
    ("call", "declaration", "reason"),
    [
        ("void @llvm.amdgcn.s.setreg(i32 6145, i32 3)", "", "only MODE.FP16_OVFL"),
        ("float @__ocml_pow_f32(float 1.0)", "float @__ocml_pow_f32(float)", "2 argument(s)"),
        ("i32 @__ockl_sdot4(i32 1)", "i32 @__ockl_sdot4(i32)", "4 argument(s)"),
        ("i32 @__ocml_fma_f32(i32 1, i32 1, i32 1)", "i32 @__ocml_fma_f32(i32, i32, i32)", "floating-point"),
    ],
)
def test_a_call_without_a_meaning_is_refused(wavemma: Program, call: str, declaration: str, reason: str) -> None:
    keep = "" if call.startswith("void") else f"store volatile {call.split()[0]} %1, ptr addrspace(1) null"
    kernel = f"define amdgpu_kernel void @k() {{\n call {call}\n {keep}\n ret void\n}}\n"
    (wavemma.folder / "k.ll").write_text(kernel + (declaration and f"declare {declaration}"))
    assert reason in wavemma.error("launch", "k.ll", "-t", "gfx942", "--kernel", "k", "--grid", 1, "--block", 64)
