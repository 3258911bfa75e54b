"""`launch` on IR from Triton (stored with the reference data) and MLIR, and on IREE's code objects."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import Program
from launching import E2M1, launch, pack_nibbles

pytestmark = pytest.mark.usefixtures("needs_launch")


def tool(name: str, source: str) -> str:
    return shutil.which(name) or pytest.skip(f"needs {name}, from {source}")


def halves(seed: int, *shape: int) -> np.ndarray:
    return np.random.default_rng(seed).normal(size=shape).astype(np.float16)


def gemm(wavemma: Program, target: str, instruction: str, a: np.ndarray, b: np.ndarray, k_order: int) -> np.ndarray:
    np.save(wavemma.folder / "a.npy", a)
    np.save(wavemma.folder / "b.npy", b)
    wavemma("gemm", "-t", target, instruction, "--a", "a.npy", "--b", "b.npy", "--k-order", k_order, "-o", "d.npy")
    d: np.ndarray = np.load(wavemma.folder / "d.npy")
    return d


def mxfp4(seed: int, rows: int, k: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Packed codes, their scales, and the values that they stand for. Sums of their products are exact in f32."""
    rng = np.random.default_rng(seed)
    codes, scales = rng.integers(0, 16, (rows, k), np.uint8), rng.integers(126, 129, (rows, k // 32), np.uint8)
    return pack_nibbles(codes), scales, E2M1[codes] * np.exp2(scales - 127.0).repeat(32, 1)


def run_stored(wavemma: Program, data: Path, file: str, inputs: list[np.ndarray], m: int, n: int, k: int) -> np.ndarray:
    """D from one of the stored Triton kernels, each of whose workgroups computes 64 x 64 of it."""
    index = map(json.loads, (data / "kernels" / "index.jsonl").read_text().splitlines())
    row = next(row for row in index if row["file"] == file)
    arguments = [*inputs, np.full((m, n), np.nan, np.float32), m, n, k, None, None]
    grid = ((m + 63) // 64, (n + 63) // 64)
    after = launch(
        wavemma, data / "kernels" / file, row["target"], row["kernel"], grid, row["block"], arguments, row["shared"]
    )
    d: np.ndarray = after[len(inputs)]
    return d


@pytest.mark.parametrize(
    ("target", "instruction", "k_width"),
    [
        ("gfx942", "v_mfma_f32_32x32x8_f16", 4),
        ("gfx950", "v_mfma_f32_32x32x16_f16", 8),
        ("gfx1100", "v_wmma_f32_16x16x16_f16", 16),
        ("gfx1201", "v_wmma_f32_16x16x16_f16", 8),
    ],
)
def test_tritons_matmul_equals_gemm(
    wavemma: Program, reference_data: Path, target: str, instruction: str, k_width: int
) -> None:
    a, b = halves(1, 128, 256), halves(2, 256, 192)
    d = run_stored(wavemma, reference_data, f"matmul-{target}.ll", [a, b], 128, 192, 256)
    np.testing.assert_array_equal(d.view(np.uint32), gemm(wavemma, target, instruction, a, b, k_width).view(np.uint32))


def test_tritons_masked_matmul_takes_any_size(wavemma: Program, reference_data: Path) -> None:
    a, b = halves(1, 70, 45), halves(2, 45, 131)
    d = run_stored(wavemma, reference_data, "masked-gfx942.ll", [a, b], 70, 131, 45)
    np.testing.assert_allclose(d, a.astype(float) @ b.astype(float), atol=1e-4)


def test_tritons_row_maximum_crosses_lanes(wavemma: Program, reference_data: Path) -> None:
    a, b = halves(1, 128, 64), halves(2, 64, 64)
    d = run_stored(wavemma, reference_data, "rowmax-gfx942.ll", [a, b], 128, 64, 64)
    product = a.astype(float) @ b.astype(float)
    np.testing.assert_allclose(d, product - product.max(1, keepdims=True), atol=1e-4)


@pytest.mark.parametrize("target", ["gfx950", "gfx1250"])
def test_tritons_mxfp4_product_is_exact(wavemma: Program, reference_data: Path, target: str) -> None:
    (a, a_scales, a_values), (b, b_scales, b_values) = mxfp4(1, 128, 256), mxfp4(2, 64, 256)
    d = run_stored(wavemma, reference_data, f"mxfp4-{target}.ll", [a, b, a_scales, b_scales], 128, 64, 256)
    np.testing.assert_array_equal(d, a_values @ b_values.T)


# Each argument has a row for each lane, which holds that lane's registers.
SCALED_WMMA = """
llvm.func @tile(%a: !llvm.ptr<1>, %b: !llvm.ptr<1>, %sa: !llvm.ptr<1>, %sb: !llvm.ptr<1>, %d: !llvm.ptr<1>)
    attributes {rocdl.kernel} {
  %lane = rocdl.workitem.id.x : i32
  LOADS
  %zero = arith.constant dense<0.0> : vector<8xf32>
  %product = amdgpu.scaled_wmma 16x16x128 (%sa_value * %a_value) * (%sb_value * %b_value) + %zero
      {a_first_scale_lane = 16 : i32, b_first_scale_lane = 0 : i32}
      : vector<4xf8E8M0FNU>, vector<64xf4E2M1FN>, vector<4xf8E8M0FNU>, vector<64xf4E2M1FN>, vector<8xf32>
  %at = llvm.getelementptr %d[%lane] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, vector<8xf32>
  llvm.store %product, %at : vector<8xf32>, !llvm.ptr<1>
  llvm.return
}
"""
LOAD = """
  %{0}_at = llvm.getelementptr %{0}[%lane] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, vector<{1}xi8>
  %{0}_bytes = llvm.load %{0}_at : !llvm.ptr<1> -> vector<{1}xi8>
  %{0}_value = vector.bitcast %{0}_bytes : vector<{1}xi8> to vector<{2}>
"""


def test_mlirs_scaled_wmma(wavemma: Program) -> None:
    loads = [LOAD.format(name, 32, "64xf4E2M1FN") for name in ("a", "b")]
    loads += [LOAD.format(name, 4, "4xf8E8M0FNU") for name in ("sa", "sb")]
    passes = ["--convert-amdgpu-to-rocdl=chipset=gfx1250", "--convert-to-llvm", "--reconcile-unrealized-casts"]
    source = SCALED_WMMA.replace("LOADS", "".join(loads))
    lowered = subprocess.check_output([tool("mlir-opt-22", "mlir-22-tools"), *passes], input=source, text=True)
    ir = wavemma.folder / "tile.ll"
    translate = [tool("mlir-translate-22", "mlir-22-tools"), "--mlir-to-llvmir", "-o", str(ir)]
    subprocess.run(translate, input=lowered, text=True, check=True)

    (a, a_scales, a_values), (b, b_scales, b_values) = mxfp4(1, 16, 128), mxfp4(2, 16, 128)
    # Runs of 32 k go in turn to lanes 0-15 and 16-31. The scales that are not to be read are NaN.
    a, b = (x.reshape(16, 2, 2, 16).transpose(2, 0, 1, 3) for x in (a, b))
    unread = np.full_like(a_scales, 0xFF)
    arguments = [a, b, np.stack([unread, a_scales]), np.stack([b_scales, unread]), np.zeros((2, 16, 8), np.float32)]
    d = launch(wavemma, ir, "gfx1250", "tile", (1,), 32, arguments)[4]
    np.testing.assert_array_equal(d.transpose(0, 2, 1).reshape(16, 16), a_values @ b_values.T)


IREE_MATMUL = """
func.func @matmul(%a: tensor<128x256xf16>, %b: tensor<256x128xf16>) -> tensor<128x128xf32> {
  %zero = arith.constant dense<0.0> : tensor<128x128xf32>
  %d = linalg.matmul ins(%a, %b : tensor<128x256xf16>, tensor<256x128xf16>) outs(%zero : tensor<128x128xf32>)
      -> tensor<128x128xf32>
  return %d : tensor<128x128xf32>
}
"""


@pytest.mark.parametrize("target", ["gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"])
def test_irees_matmul(wavemma: Program, target: str) -> None:
    command = [tool("iree-compile", "PyPI's iree-base-compiler"), "-", "-o", "matmul.vmfb"]
    command += ["--iree-hal-target-device=hip", f"--iree-rocm-target={target}"]
    command += ["--iree-hal-dump-executable-intermediates-to=.", "--iree-hal-dump-executable-binaries-to=."]
    subprocess.run(command, input=IREE_MATMUL, text=True, cwd=wavemma.folder, check=True)
    # The IR states the launch's sizes as bounds on the ids.
    text = next(wavemma.folder.glob("*.optimized.ll")).read_text()
    kernel = re.findall(r"amdgpu_kernel void @(\w+)", text)[0]
    block = int(re.findall(r'"amdgpu-flat-work-group-size"="(\d+)', text)[0])
    grid = int(re.findall(r"call range\(i32 0, (\d+)\) i32 @llvm.amdgcn.workgroup.id.x", text)[0])
    a, b = halves(1, 128, 256), halves(2, 256, 128)
    code = next(wavemma.folder.glob("*.hsaco"))
    d = launch(wavemma, code, target, kernel, (grid,), block, [a, b, np.full((128, 128), np.nan, np.float32)])[2]
    np.testing.assert_allclose(d, a.astype(float) @ b.astype(float), atol=1e-3)


NEWER_IR = """
target triple = "amdgpu12.50-amd-amdhsa"
define amdgpu_kernel void @newer(ptr addrspace(1) %out) {
  store float f0xBEAAAAAB, ptr addrspace(1) %out
  ret void
}
"""


def test_ir_from_a_later_llvm_is_refused_with_the_code_object_to_pass(wavemma: Program) -> None:
    ir = wavemma.folder / "newer.ll"
    ir.write_text(NEWER_IR)
    message = wavemma.error("launch", ir, "-t", "gfx1250", "--grid", 1, "--block", 32, "--arg", "null")
    assert "an LLVM later than 22" in message
    assert 'asm["hsaco"]' in message
