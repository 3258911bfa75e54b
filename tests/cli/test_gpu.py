"""`--device`, with the HIP build of the GEMM running on the model."""

import numpy as np
import pytest
from conftest import PROGRAM, SANITIZED, Program

MODULE = PROGRAM.parent / "tests" / "sim" / "gemm_on_the_model.so"
MFMA = ("-t", "gfx942", "v_mfma_f32_16x16x16_f16")
OPERANDS = (*MFMA, "--a", "a.npy", "--b", "b.npy")


@pytest.fixture
def operands(wavemma: Program) -> None:
    random = np.random.default_rng(1)
    for name, shape in (("a", (2, 16, 32)), ("b", (32, 16))):
        np.save(wavemma.folder / f"{name}.npy", random.normal(size=shape).astype(np.float16))


@pytest.mark.usefixtures("operands")
@pytest.mark.parametrize("command", [("gemm", "-o", "again.npy"), ("diagnose", "--got", "d.npy")])
def test_without_the_module_or_a_gpu_the_status_is_3(
    wavemma: Program, monkeypatch: pytest.MonkeyPatch, command: tuple[str, ...]
) -> None:
    wavemma("gemm", *OPERANDS, "-o", "d.npy")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    message = wavemma(*command, *OPERANDS, "--device", "cuda", status=3).stderr
    is_built = PROGRAM.with_name("libwavemma_gemm_cuda.so").exists()
    assert ("CUDA cannot find a GPU" if is_built else "nvcc") in message
    monkeypatch.setenv("WAVEMMA_CUDA_MODULE", "absent.so")
    assert "nvcc" in wavemma(*command, *OPERANDS, "--device", "cuda", status=3).stderr
    assert not (wavemma.folder / "again.npy").exists()


# An instrumented program cannot load the HIP runtime.
if not SANITIZED:

    @pytest.mark.usefixtures("operands", "needs_launch")
    def test_gemm_and_diagnose_give_the_results_of_the_cpu(wavemma: Program, monkeypatch: pytest.MonkeyPatch) -> None:
        monkeypatch.setenv("WAVEMMA_HIP_MODULE", str(MODULE))
        for device in ("cpu", "hip"):
            wavemma("gemm", *OPERANDS, "--split-k", 2, "--device", device, "-o", f"{device}.npy")
        assert (wavemma.folder / "hip.npy").read_bytes() == (wavemma.folder / "cpu.npy").read_bytes()
        assert wavemma.json("diagnose", *OPERANDS, "--split-k", 2, "--device", "hip", "--got", "cpu.npy")["match"]
