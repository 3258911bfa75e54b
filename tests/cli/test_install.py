"""The ways into another project: an installation, a Debian package, and the source tree. None compiles the library."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, Program

MODULE = "libwavemma_jit.so"
BUILD = PROGRAM.parent

pytestmark = pytest.mark.skipif(
    not (BUILD / "cmake_install.cmake").exists(), reason="the program is not in a build tree"
)


def run(*command: object, **environment: str) -> str:
    words = list(map(str, command))
    result = subprocess.run(words, capture_output=True, text=True, env={**os.environ, **environment})
    assert result.returncode == 0, f"{' '.join(words)}\n{result.stdout[-4000:]}{result.stderr[-4000:]}"
    return result.stdout + result.stderr


def loaded_module(output: str) -> Path:
    """From what the loader prints under LD_DEBUG=libs."""
    match = re.search(f"calling init: (.*{MODULE})", output)
    assert match
    return Path(match[1]).resolve()


@pytest.fixture
def prefix(tmp_path: Path) -> Path:
    """An installation that was moved afterwards."""
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    return (tmp_path / "first").rename(tmp_path / "moved here")


def test_the_example_builds_against_an_installation(prefix: Path, tmp_path: Path) -> None:
    example = tmp_path / "example"
    run("cmake", "-S", ROOT / "examples/cpp", "-B", example, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", example)
    assert run(example / "gemm") == "gfx942: 1\ngfx1100: 0.999999881\ngfx1201: 1\n"
    output = run(example / "kernel_test", LD_DEBUG="libs")
    if (BUILD / MODULE).exists() and shutil.which("clang-22"):
        assert "[  PASSED  ] 1 test" in output
        assert loaded_module(output).is_relative_to(prefix)


@pytest.mark.skipif(not (BUILD / "libwavemma_c.so").exists(), reason="a sanitized build has no shared library")
def test_the_c_example_builds_against_an_installation(prefix: Path, tmp_path: Path) -> None:
    example = tmp_path / "example"
    run("cmake", "-S", ROOT / "examples/c", "-B", example, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", example)
    assert run(example / "one_instruction").splitlines() == [
        "D[0][0] after 16 k: 8",
        "D[0][0] after 32 k: 16",
        "4 registers in 64 lanes; the arithmetic is measured",
    ]


@pytest.mark.usefixtures("needs_launch")
def test_the_installed_program_finds_the_installed_module(prefix: Path, tmp_path: Path) -> None:
    (tmp_path / "empty.ll").write_text("define amdgpu_kernel void @empty() {\n  ret void\n}\n")
    (tmp_path / "link").symlink_to(prefix / "bin/wavemma")
    output = run(
        tmp_path / "link", "launch", tmp_path / "empty.ll", "-t", "gfx942", "--grid", 1, "--block", 64, LD_DEBUG="libs"
    )
    assert loaded_module(output).is_relative_to(prefix)


def test_only_public_headers_are_installed(prefix: Path, wavemma: Program) -> None:
    include = prefix / "include/wavemma"
    headers = {str(path.relative_to(include)): path.read_text() for path in include.rglob("*.h")}
    assert not [
        name
        for name in headers
        if re.match(
            "sim/(vector|launch/(checks|instructions|llvm|machine|memory|program))|isa/catalog/(?!catalog)|render/calculator",
            name,
        )
    ]
    for name, text in headers.items():
        assert set(re.findall(r'#include "wavemma/(.*)"', text)) <= headers.keys(), name
        assert name in ("eigen.h", "gtest.h", "wavemma_c.h") or not re.findall(r"#include <.*[/.].*>", text), name
    for page in (ROOT / "docs").glob("*.md"):
        assert set(re.findall(r"wavemma/([a-z_/]+\.h)\b", page.read_text())) <= headers.keys(), page.name

    # The library's own sources begin with their headers, which shows that those stand alone.
    alone = [include / name for name in headers if not (ROOT / name).with_suffix(".cpp").exists()]
    alone = [path for path in alone if path.name not in ("eigen.h", "gtest.h", "wavemma.h")]
    run("c++", "-std=c++20", "-fsyntax-only", "-I", include.parent, "-xc++-header", *alone)

    for shell, name in [("bash", "wavemma"), ("zsh", "_wavemma"), ("fish", "wavemma.fish")]:
        (script,) = (prefix / "share").glob(f"{shell}*/*/{name}")
        assert script.read_text() == wavemma("completion", shell).stdout


@pytest.mark.skipif(not (shutil.which("dpkg-shlibdeps") and shutil.which("file")), reason="no dpkg-dev or file")
def test_the_debian_package_names_what_it_needs(tmp_path: Path) -> None:
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("wavemma_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    for needed in [
        "libc6",
        r"libfmt\d",
        r"libhwy\d",
        "libfmt-dev",
        "libhwy-dev",
        "zlib1g-dev",
    ]:
        assert re.search(needed, depends)
    assert "llvm" not in depends
    contents = run("dpkg-deb", "--contents", package)
    for path in ["bin/wavemma", "include/wavemma/wavemma.h", "share/zsh/vendor-completions/_wavemma"]:
        assert f"./usr/{path}\n" in contents


@pytest.mark.parametrize(
    "inclusion",
    [
        'add_subdirectory("{}" wavemma)',
        'include(FetchContent)\nFetchContent_Declare(wavemma SOURCE_DIR "{}")\nFetchContent_MakeAvailable(wavemma)',
    ],
    ids=["add_subdirectory", "FetchContent"],
)
def test_the_source_tree_adds_only_the_library(tmp_path: Path, inclusion: str) -> None:
    (tmp_path / "main.cpp").write_text("#include <wavemma/views.h>\nint main() { return wavemma::kF16.width(); }\n")
    (tmp_path / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.22)\nproject(user CXX)\n{inclusion.format(ROOT)}\n"
        "add_executable(user main.cpp)\ntarget_link_libraries(user PRIVATE wavemma::wavemma)\n"
    )
    build = tmp_path / "build"
    run("cmake", "-S", tmp_path, "-B", build, "-G", "Ninja", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    commands = [entry["command"] for entry in json.loads((build / "compile_commands.json").read_text())]
    assert {re.findall(r"CMakeFiles/(\w+)\.dir", command)[0] for command in commands} == {
        "user",
        "wavemma",
        "wavemma_engine",
    }
    assert not re.search(r"(?m)^(WAVEMMA_LLVM|CLI11|GTest|CPACK_|nanobind)", (build / "CMakeCache.txt").read_text())
    run("cmake", "--build", build, "--target", "CMakeFiles/user.dir/main.cpp.o")
    # The library that is already built stands in for this project's. All of it is linked, so all that it needs is too.
    link = run("ninja", "-C", build, "-t", "commands", "-s", "user")
    whole = f"-Wl,--whole-archive {shlex.quote(str(BUILD / 'libwavemma.a'))} -Wl,--no-whole-archive"
    (library,) = set(re.findall(r"\S*libwavemma\.a", link))
    run("sh", "-c", f"cd {shlex.quote(str(build))} && {link.replace(library, whole)}")
    assert subprocess.run(build / "user").returncode == 16
    run("cmake", "--install", build, "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()
