"""The built-in HIP headers: their host API against ROCm's, which Triton's wheel has, and how they can be included."""

import importlib.util
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT

COMPAT = ROOT / "sim/launch/compat"
API = [*sorted((COMPAT / "wavemma_hip/api").glob("*.h")), *sorted((COMPAT / "hip").glob("*_types.h"))]
# ROCm declares it in hip_ext.h, which the wheel lacks.
NOT_IN_THE_WHEEL = {"hipExtModuleLaunchKernel"}

pytestmark = pytest.mark.skipif(not shutil.which("clang-22"), reason="needs clang-22")

PROBE = """
#include <hip/hip_runtime_api.h>
#include <hip/library_types.h>
#include <cstddef>
#include <cstdio>
#include <cstring>
// A type as the compiler spells it.
template <class T> void type(const char* name) { std::printf("%s: %s\\n", name, __PRETTY_FUNCTION__); }
void value(const char* name, long long number) { std::printf("%s: %lld\\n", name, number); }
int main() {
"""


def clang(*arguments: object) -> None:
    result = subprocess.run(["clang-22", *map(str, arguments)], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[:4000]


@pytest.fixture
def rocm_headers() -> Path:
    triton = importlib.util.find_spec("triton")
    folder = Path(triton.origin).parent / "backends/amd/include" if triton and triton.origin else None
    if not folder or not (folder / "hip/hip_version.h").exists():
        pytest.skip("needs Triton's wheel")
    version = dict(re.findall(r"HIP_VERSION_(MAJOR|MINOR) (\d+)", (folder / "hip/hip_version.h").read_text()))
    if (int(version["MAJOR"]), int(version["MINOR"])) < (7, 1):
        pytest.skip("needs a Triton with the headers of HIP 7.1 or later")
    return folder


def api_text() -> str:
    texts = [path.read_text() for path in API if path.name != "hip_vector_types.h"]
    return re.sub(r"//.*", "", "\n".join(texts))


def value_probes(text: str) -> list[str]:
    names = re.findall(r"(?m)^#define ((?:hip|HIP_)\w+) +[(\d]", text) + re.findall(r"X\((hip\w+),", text)
    for body in re.findall(r"enum \w+ \{(.*?)\}", text, re.DOTALL):
        names += re.findall(r"(?:^|,)\s*((?:hip|HIP_)\w+)", body, re.MULTILINE)
    return [f'value("{name}", (long long)({name}));' for name in names]


def layout_probes(text: str) -> list[str]:
    probes = [f'value("sizeof {name}", sizeof({name}));' for name in re.findall(r"enum (\w+) \{", text)]
    probes += [f'type<{name}>("{name}");' for name in re.findall(r"(?m)^using (\w+) =", text)]
    for name, body in re.findall(r"(?ms)^(?:struct|union) ((?:hip|HIP_)\w+) \{(.*?)^\};", text):
        probes += [f'value("{query} {name}", {query}({name}));' for query in ("sizeof", "alignof")]
        for field in re.findall(r"([A-Za-z_]\w*)(?:\[\d+\])?[,;]", body):
            probes.append(f'value("{name}.{field}", offsetof({name}, {field}));')
            if (name, field) == ("hipResourceDesc", "res"):
                continue  # ROCm's union has no name.
            probes.append(f'type<decltype({name}::{field})>("{name}.{field}");')
        for field in re.findall(r"(\w+) : 1", body):
            probes.append(
                f'{{ {name} s{{}}; s.{field} = 1; int bits; std::memcpy(&bits, &s, 4); value("{field}", bits); }}'
            )
    return probes


def function_probes(text: str) -> list[str]:
    """Declaring a C function again with another type is an error, so the probe repeats each of our declarations."""
    declarations = re.findall(r"(?m)^WAVEMMA_API ([\w *]+?)\s(\w+)\(([^;]*)\);", text)
    assert len(declarations) == text.count("WAVEMMA_API")
    return [
        # The using-declaration fails if there is no such function.
        f'namespace known {{ using ::{name}; }} extern "C" {result} {name}({re.sub(r" = [^,]+", "", parameters)});'
        for result, name, parameters in declarations
        if name not in NOT_IN_THE_WHEEL
    ]


def test_values_layouts_and_function_types_are_rocms(rocm_headers, tmp_path):
    text = api_text()
    probes, functions = value_probes(text) + layout_probes(text), function_probes(text)
    assert len(probes) > 800
    assert len(functions) > 150
    source = tmp_path / "probe.cpp"
    source.write_text(PROBE + "\n".join(probes) + "\n}\n" + "\n".join(functions))

    def facts(headers: Path) -> list[str]:
        clang("-std=c++17", "-w", "-D__HIP_PLATFORM_AMD__", "-I", headers, source, "-o", tmp_path / "probe")
        return subprocess.run([tmp_path / "probe"], capture_output=True, text=True, check=True).stdout.splitlines()

    assert [pair for pair in zip(facts(COMPAT), facts(rocm_headers), strict=True) if pair[0] != pair[1]] == []


def including_every_header(folder: Path) -> Path:
    headers = [path for path in sorted((COMPAT / "hip").rglob("*.h")) if "#error" not in path.read_text()]
    source = folder / "all.cpp"
    source.write_text("".join(f"#include <{path.relative_to(COMPAT)}>\n" for path in headers))
    return source


@pytest.mark.parametrize(("standard", "target"), [("c++17", "gfx942"), ("c++17", "gfx1201"), ("gnu++20", "gfx950")])
def test_every_header_compiles_for_host_and_device(tmp_path, standard, target):
    flags = ["-x", "hip", f"-std={standard}", f"--offload-arch={target}", "-nogpuinc", "-nogpulib", "-Wall", "-Werror"]
    clang(*flags, "-isystem", COMPAT, "-fsyntax-only", including_every_header(tmp_path))


def test_every_header_compiles_as_plain_cpp(tmp_path):
    clang("-std=c++17", "-Wall", "-Werror", "-isystem", COMPAT, "-fsyntax-only", including_every_header(tmp_path))
