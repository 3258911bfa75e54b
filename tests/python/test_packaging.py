"""The wheel, the stub, and the examples."""

import ast
import os
import re
import subprocess
import sysconfig
import zipfile
from pathlib import Path

import pytest
from support import PACKAGE, ROOT, python

import wavemma

USE = """
import ml_dtypes, numpy as np, wavemma
a = np.full((3, 40), 0.5, ml_dtypes.bfloat16)
assert wavemma.gemm_result(a, a.T).d.tolist() == [[10] * 3] * 3
print(open("/proc/self/maps").read())
print("launch:", wavemma.launch_is_available())
"""


def test_the_repaired_wheel_runs_on_its_own(tmp_path):
    tools = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    settings = [
        "cmake.source-dir=tests/python/prebuilt",
        f"cmake.define.BUILD_TREE={PACKAGE.parents[1]}",
        "cmake.define.CMAKE_PROJECT_wavemma_INCLUDE=",
    ]
    pip = ("-m", "pip", "--disable-pip-version-check")
    options = [f"--config-settings={setting}" for setting in settings]
    python(*pip, "wheel", "--no-build-isolation", "--no-deps", *options, "-w", tmp_path, ROOT, PATH=tools)
    python("-m", "auditwheel", "repair", "-z", 1, "-w", tmp_path / "repaired", *tmp_path.glob("*.whl"), PATH=tools)
    (wheel,) = tmp_path.glob(f"repaired/wavemma-{wavemma.__version__}-*manylinux*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {"wavemma/py.typed", "wavemma/_core.pyi"} <= set(names)
    assert {"pytest_wavemma/__init__.py", "wavemma/triton/__main__.py"} <= set(names)
    assert not any("LLVM" in name for name in names)

    home = tmp_path / "home"
    python("-m", "venv", "--without-pip", home)
    python(*pip, "--python", home / "bin/python", "install", "--no-deps", "--no-index", wheel, PYTHONPATH="")

    def run(program, *arguments):
        # NumPy and ml_dtypes are borrowed from this environment, which has no wavemma.
        variables = {"PYTHONPATH": sysconfig.get_path("purelib")}
        return subprocess.check_output([home / "bin" / program, *arguments], cwd=home, env=variables, text=True)

    output = run("python", "-c", USE)
    loaded = set(re.findall(r"/\S*/(?:_core\.cpython|libhwy|libfmt|libLLVM)\S*", output))
    assert loaded
    assert all(Path(path).is_relative_to(home) for path in loaded), loaded
    assert f"launch: {wavemma.launch_is_available()}" in output
    assert "--wavemma=TARGET" in run("python", "-m", "pytest", "--help")
    assert run("wavemma", "--version") == f"wavemma {wavemma.__version__}\n"
    assert "sha256" in run("wavemma", "gemm", "-t", "gfx942", "v_mfma_f32_16x16x16_f16", "--random", "16x16x16")


def test_the_command_keeps_its_exit_status():
    assert "unknown command" in python("-m", "wavemma", "frobnicate", status=2)


def public(names):
    return {name for name in names if not name.startswith("_")}


def declared(body):
    """The definitions in a stub's module or class, by name."""
    definitions = {node.name: node for node in body if isinstance(node, (ast.ClassDef, ast.FunctionDef))}
    definitions |= {node.target.id: node for node in body if isinstance(node, ast.AnnAssign)}
    return definitions | {node.targets[0].id: node for node in body if isinstance(node, ast.Assign)}


def test_the_stub_declares_what_the_extension_has():
    stub = declared(ast.parse((PACKAGE / "_core.pyi").read_text()).body)
    assert public(stub) == public(vars(wavemma._core))
    for name in public(stub):
        node, real = stub[name], getattr(wavemma._core, name)
        if isinstance(node, ast.ClassDef):
            assert public(declared(node.body)) == public(vars(real)), name
        elif isinstance(node, ast.FunctionDef):
            assert len(node.args.posonlyargs) == len(re.findall(r"\barg\d*:", real.__doc__)), name


def test_everything_public_has_a_docstring():
    assert [name for name in wavemma.__all__ if not getattr(wavemma, name).__doc__] == []


def test_a_gemm_on_a_dask_cluster_has_the_same_bits(tmp_path):
    pytest.importorskip("distributed")
    output = python(ROOT / "examples/dask_gemm.py", "--size", 150, 100, 200, "--block", 64, cwd=tmp_path)
    assert "on 2 workers\nthe bits equal" in output
