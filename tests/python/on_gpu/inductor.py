"""`torch.compile` under `--wavemma`."""

import torch
import triton


def test_a_matmul_template_runs_on_the_model(monkeypatch, tmp_path):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    launched = []
    monkeypatch.setattr(triton.knobs.runtime, "launch_enter_hook", lambda launch: launched.append(launch.get()["name"]))
    a, b = (torch.randint(-3, 4, shape, device="cuda").half() for shape in ((64, 96), (96, 64)))
    d = torch.compile(lambda a, b: torch.relu(a @ b), mode="max-autotune")(a, b)
    assert d.is_cuda
    assert torch.equal(d, torch.relu(a @ b))
    assert any(name.startswith("triton_tem_") for name in launched)
