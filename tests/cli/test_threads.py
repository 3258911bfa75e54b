"""Every command that uses threads gives the same on four as on one. ThreadSanitizer runs these too."""

import numpy as np
import pytest
from conftest import ROOT

F16 = ["-t", "gfx1201", "v_wmma_f32_16x16x16_f16"]


@pytest.fixture
def same_on_four(wavemma):
    def check(*arguments, output=None, status=0):
        def run(threads):
            printed = wavemma(*arguments, "--threads", threads, status=status).stdout
            return printed if output is None else (wavemma.folder / output).read_bytes()

        assert run(1) == run(4) != ""

    return check


def save(wavemma, name, *shape, kind=np.float16):
    array = np.random.default_rng(list(name.encode())).normal(size=shape).astype(kind)
    np.save(wavemma.folder / name, array)
    return array


def test_gemm(wavemma, same_on_four):
    same_on_four("gemm", *F16, "--random", "256x256x96", "--split-k", 2, "-o", "d.npy", output="d.npy")


def test_a_batch(wavemma, same_on_four):
    save(wavemma, "a.npy", 128, 32, 32)
    same_on_four("gemm", *F16, "--a", "a.npy", "--b", "a.npy", "-o", "d.npy", output="d.npy")


def test_the_f64_reference(wavemma, same_on_four):
    a, b = save(wavemma, "a.npy", 1100, 16), save(wavemma, "b.npy", 16, 8)
    np.save(wavemma.folder / "got.npy", a.astype(np.float32) @ b.astype(np.float32))
    arguments = ["--a", "a.npy", "--b", "b.npy", "--got", "got.npy", "--bound", "-o", "d.npy"]
    same_on_four("gemm", *F16, *arguments, output="d.npy")


def test_quantize(wavemma, same_on_four):
    save(wavemma, "x.npy", 512, 1024, kind=np.float32)
    same_on_four("quantize", "x.npy", "--to", "e4m3fn", "-o", "q.npy", output="q.npy")
    same_on_four(
        "quantize", "x.npy", "--to", "fp4", "--operand", "a", "-o", "q.npy", "--scales", "s.npy", output="q.npy"
    )


def test_diagnose(wavemma, same_on_four):
    a, b = save(wavemma, "a.npy", 512, 16), save(wavemma, "b.npy", 16, 256)
    np.save(wavemma.folder / "got.npy", (a.astype(np.float32) @ b.astype(np.float32))[np.arange(512) ^ 1])
    same_on_four("diagnose", *F16, "--a", "a.npy", "--b", "b.npy", "--got", "got.npy", status=1)


@pytest.mark.usefixtures("needs_launch")
def test_launch(wavemma, same_on_four):
    save(wavemma, "a.npy", 64, 32)
    arguments = ["in:a.npy", "in:a.npy", "out:d.npy:f32:64x64", "i32:64", "i32:32"]
    launch = ["launch", ROOT / "examples/diagnose/ported_gemm.hip", "-t", "gfx1201", "--grid", "2,4", "--block", 64]
    same_on_four(*launch, *(word for argument in arguments for word in ("--arg", argument)), output="d.npy")


def test_fit_gives_each_kind_the_model_that_it_has_alone(wavemma):
    subjects = [("gfx942", "v_mfma_i32_16x16x32_i8"), ("gfx1201", "v_wmma_i32_16x16x16_iu8")]
    cases = [wavemma("golden", "-t", *subject, "--count", 1).stdout for subject in subjects]
    alone = [wavemma.json("fit", "-", stdin=text)["kinds"][0]["model"] for text in cases]
    together = [kind["model"] for kind in wavemma.json("fit", "-", stdin="".join(cases))["kinds"]]
    assert together == alone
