"""`probe` on the kernels of kernels/."""

import numpy as np
import pytest
from conftest import ROOT, sample_of

pytestmark = pytest.mark.usefixtures("needs_launch")

K = 64


def launch(file, target, m, n, block, *matrices, k=K):
    arguments = [word for value in (*matrices, f"i32:{n}", f"i32:{k}") for word in ("--arg", value)]
    return [file, "-t", target, "--grid", 1, "--block", block, *arguments]


def probe(file, target, m, n, block):
    options = ["--size", f"{m}x{n}x{K}", "--transpose-b"]
    return ["probe", *launch(file, target, m, n, block, "a:f16", "b:f16", "d:f32"), *options]


@pytest.mark.parametrize(
    ("file", "kernel", "target", "m", "n", "block"),
    sample_of(
        [
            ("skinny_gemm.hip", "padded_gemm", "gfx942", 8, 64, 256),
            ("skinny_gemm.hip", "vdmfma_gemm", "gfx942", 8, 64, 256),
            ("wmma_gemm.hip", "wmma_gemm", "gfx1100", 32, 32, 128),
        ]
    ),
)
def test_the_options_give_a_kernels_bits_on_fresh_data(wavemma, file, kernel, target, m, n, block):
    shape = (ROOT / "kernels" / file, target, m, n, block)
    report = wavemma.json(*probe(*shape), "--kernel", kernel)
    for name, rows in (("a.npy", m), ("b.npy", n)):
        np.save(wavemma.folder / name, np.random.default_rng(rows).normal(size=(rows, K)).astype(np.float16))
    wavemma("launch", *launch(*shape, "in:a.npy", "in:b.npy", f"out:d.npy:f32:{m}x{n}"), "--kernel", kernel)
    options = report["gemm_options"]
    flags = [options.pop("instruction"), *(f"--{name}={value}" for name, value in options.items())]
    wavemma("gemm", *flags, "--a", "a.npy", "--b", "b.npy", "--transpose-b", "--got", "d.npy")


@pytest.mark.parametrize(
    ("file", "kernel", "target", "side", "block", "inputs", "output"),
    sample_of(
        [
            ("mfma_gemm.hip", "mfma_gemm", "gfx942", 32, 256, "f16", "f32"),
            ("tiled_gemm.hip", "tiled_gemm_f16", "gfx1201", 128, 128, "f16", "f32"),
            ("tiled_gemm.hip", "tiled_gemm_bf16", "gfx1201", 128, 128, "bf16", "f32"),
            ("tiled_gemm.hip", "tiled_gemm_fp8", "gfx1201", 128, 128, "e4m3fn", "f32"),
            ("tiled_gemm.hip", "tiled_gemm_i8", "gfx1201", 128, 128, "i8", "i32"),
            ("mxfp4_gemm_gfx950.hip", "mxfp4_gemm_gfx950", "gfx950", 32, 256, "fp4", "f32"),
            ("mxfp4_gemm_gfx1250.hip", "mxfp4_gemm_gfx1250", "gfx1250", 64, 128, "fp4", "f32"),
        ]
    ),
)
def test_the_other_dense_kernels_are_reproduced(wavemma, file, kernel, target, side, block, inputs, output):
    k = 128
    scales = [f"scale_{operand}:e8m0:{side}x{k // 32}" for operand in "ab"] if inputs == "fp4" else []
    command = launch(
        ROOT / "kernels" / file, target, side, side, block, f"a:{inputs}", f"b:{inputs}", *scales, f"d:{output}", k=k
    )
    report = wavemma.json("probe", *command, "--kernel", kernel, "--size", f"{side}x{side}x{k}", "--transpose-b")
    assert report["verdict"] == "reproduced"


def test_a_permutation_planted_in_the_loads_is_recovered(wavemma):
    planted = np.random.default_rng(0).permutation(K).tolist()
    source = (ROOT / "kernels/mfma_gemm.hip").read_text()
    load = "const auto a_values = load<4>(a + (row + x) * k + k0 + 4 * group);"
    assert load in source
    gather = f"""static const int planted[] = {{{", ".join(map(str, planted))}}};
        Fragment<_Float16, 4> a_values;
        for (int i = 0; i < 4; ++i) a_values[i] = a[(row + x) * k + planted[k0 + 4 * group + i]];"""
    (wavemma.folder / "planted.hip").write_text(source.replace(load, gather))
    command = [*probe("planted.hip", "gfx942", 32, 32, 256), "-I", ROOT / "kernels", "--element", "20,3"]
    report = wavemma.json(*command, status=1)
    assert report["verdict"] == "other-map"
    assert report["terms"] == [{"a": [20, planted[k]], "b": [k, 3], "weight": 1} for k in range(K)]


@pytest.mark.parametrize(
    ("matrices", "message"),
    [
        (("a:f16", "b:f16", "null"), "say which parameter is d"),
        (("a:f16", "a:f16", "d:f32"), "--arg a is given twice"),
        (("a:f16", "b:f16", "scale_a:f32"), "write --arg scale_a:FORMAT:ROWSxCOLS"),
    ],
)
def test_each_matrix_is_named_once(wavemma, matrices, message):
    command = launch(ROOT / "kernels/mfma_gemm.hip", "gfx942", 32, 32, 256, *matrices)
    assert message in wavemma.error("probe", *command, "--size", "32x32x64")
