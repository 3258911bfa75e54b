"""Whole HIP programs: the runtime, `hipcc` and `exec`."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, Program, program_in

SOURCES = Path(__file__).with_name("hip_programs")
HIP = PROGRAM.parent / "hip"

pytestmark = pytest.mark.skipif(
    not (shutil.which("clang-22") and (HIP / "lib/libamdhip64.so.7").exists()), reason="needs clang-22 and the runtime"
)

# These leave out hip_runtime.h, which takes most of a small file's time.
API = "#include <hip/hip_runtime_api.h>\n#include <stdio.h>\n"
STORE = f"""{API}
__device__ int value();
__global__ void store(int* cell) {{ *cell = value(); }}
extern "C" int stored() {{
  int* cell;
  hipMallocManaged(&cell, 4);
  store<<<1, 1>>>(cell);
  return *cell;
}}
"""
VALUE = "__device__ int value() { return VALUE; }\n"
MAIN = '#include <stdio.h>\nint stored(void);\nint main(void) { printf("%d\\n", stored()); }\n'


@pytest.fixture(scope="module", autouse=True)
def without_rocm():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROCM_PATH", str(HIP))
        patch.delenv("WAVEMMA_TARGET", raising=False)
        yield


def run(*command: object, status: int = 0, **environment: str) -> subprocess.CompletedProcess[str]:
    words = list(map(str, command))
    result = subprocess.run(words, capture_output=True, text=True, env=os.environ | environment, timeout=300)
    assert result.returncode == status, result.stdout + result.stderr
    return result


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).write_text(text)


@pytest.fixture(scope="module")
def api(tmp_path_factory: pytest.TempPathFactory) -> Path:
    wavemma = program_in(tmp_path_factory.mktemp("api"))
    built = wavemma("hipcc", "--offload-arch=gfx942:xnack-,gfx1201", "-O1", "-Wall", SOURCES / "api.hip", "-o", "api")
    assert built.stderr == ""
    return wavemma.folder / "api"


@pytest.mark.parametrize("target", ["gfx942", "gfx1201"])
@pytest.mark.parametrize("part", ["memory", "stale", "variables", "launches", "cooperative", "streams", "threads"])
def test_the_api_behaves_as_hips(api: Path, part: str, target: str) -> None:
    result = run(api, part, WAVEMMA_TARGET=target)
    assert result.stdout + result.stderr == ""


def test_the_device_is_the_programs_unless_one_is_chosen(api: Path, wavemma: Program) -> None:
    assert run(api, "describe").stdout == "1 gfx942 9.4 wave 64 lds 65536\n"
    chosen = wavemma("exec", "-t", "rdna4", "--devices", 2, "--", api, "describe")
    assert chosen.stdout == "2 gfx1201 12.0 wave 32 lds 65536\n"
    assert "compiled for gfx1201, gfx942, not for gfx90a" in run(api, "printf", status=1, WAVEMMA_TARGET="mi250").stderr
    assert "WAVEMMA_STRICT is 'yes'" in run(api, "describe", status=2, WAVEMMA_STRICT="yes").stderr


def test_a_module_is_loaded_from_a_file(api: Path, wavemma: Program) -> None:
    wavemma("hipcc", "--genco", SOURCES / "module.hip", "-o", "module.co")
    result = run(api, "modules", wavemma.folder / "module.co")
    assert result.stdout + result.stderr == ""


def test_printf_keeps_its_place(api: Path) -> None:
    assert run(api, "printf").stdout == "before\nworkgroup 0\nworkgroup 1\nafter\n"


def test_a_finding_is_printed_once_and_changes_only_a_status_of_0(api: Path, wavemma: Program) -> None:
    lines = run(api, "host-pointer", status=1).stderr.splitlines()
    assert len(lines) == 2
    assert re.match(r"wavemma: add\(int\*, int\): .*api.hip:\d+: error: out-of-bounds", lines[0])
    wavemma("exec", "--", api, "host-pointer", 7, status=7)


def test_a_warning_fails_only_a_strict_run(api: Path, wavemma: Program) -> None:
    assert "warning" in run(api, "warning").stderr
    wavemma("exec", "--strict", "--", api, "warning", status=1)


def test_a_static_destructor_may_launch_and_its_findings_count(api: Path) -> None:
    result = run(api, "late", status=1)
    assert result.stdout == "late 5\n"
    assert "out-of-bounds" in result.stderr


def test_a_kernel_that_does_not_finish_is_a_lasting_error(api: Path) -> None:
    result = run(api, "assert", status=1)
    assert result.stdout == "hipErrorLaunchFailure\n"
    assert "assertion `value == 1' failed" in result.stderr
    assert run(api, "spin", status=1, WAVEMMA_TIME_LIMIT="0.05").stdout == "hipErrorLaunchTimeOut\n"


def test_an_instruction_that_the_model_lacks_is_a_failure(api: Path) -> None:
    result = run(api, "unknown", status=1)
    assert result.stdout == "hipErrorLaunchFailure\n"
    assert result.stderr.startswith("wavemma: unknown() cannot run: ")


def test_a_missing_function_says_its_name(api: Path) -> None:
    result = run(api, "missing", status=1)
    assert (result.stdout, result.stderr.splitlines()[0]) == ("", "wavemma: hipFreeArray is not implemented")


def test_every_declared_function_is_exported() -> None:
    headers = "".join(path.read_text() for path in (HIP / "include/wavemma_hip").rglob("*.h"))
    declared = set(re.findall(r"(?m)^WAVEMMA_API [\w *]+?(\w+)\(", headers))
    exported = set(run("nm", "-D", "--defined-only", "-j", HIP / "lib/libamdhip64.so.7").stdout.split())
    assert len(declared) > 150
    assert declared - exported == set()
    assert {name for name in exported if "hip" not in name or "wavemma" in name} == {"_exit", "_Exit", "quick_exit"}


@pytest.mark.parametrize("release", [6, 7])
def test_exec_replaces_the_library_that_a_program_was_built_against(wavemma: Program, release: int) -> None:
    folder, library = wavemma.folder, f"libamdhip64.so.{release}"
    functions = "hipGetDeviceCount(int*)", "hipMemCreate(void)"
    sources = {
        "stub.c": "".join(f"int {function} {{ return 100; }}" for function in functions),
        "stub.map": "hip_4.2 { hipGetDeviceCount; }; hip_5.1 { hipMemCreate; };",
        "main.c": "".join(f"int {function};" for function in functions)
        + "int main(int count, char**) { return count > 1 ? hipMemCreate() != 801 : hipGetDeviceCount(&count); }",
    }
    write(folder, sources)
    script = f"-Wl,-soname,{library},--version-script={folder}/stub.map"
    run("clang-22", "-w", "-shared", folder / "stub.c", script, "-o", folder / library)
    binding = f"-Wl,-z,now,--disable-new-dtags,-rpath,{folder}"
    run("clang-22", "-w", folder / "main.c", folder / library, binding, "-o", folder / "main")
    run(folder / "main", status=100)
    assert wavemma("exec", "--", "./main").stderr == ""
    assert "hipMemCreate is not implemented" in wavemma("exec", "--", "./main", "--strict", status=1).stderr


def test_objects_libraries_and_c_are_linked(wavemma: Program) -> None:
    write(wavemma.folder, {"store.cu": STORE + VALUE, "main.c": MAIN, "flags": "'-DVALUE=(warpSize + 1)' -w"})
    wavemma("hipcc", "-c", "-fPIC", "-g", "-MD", "@flags", "--offload-arch=gfx1100", "store.cu")
    wavemma("hipcc", "-shared", "store.o", "-o", "libstore.so", "-lamdhip64", "/absent/lib/libamdhip64.so")
    wavemma("hipcc", "-Werror", "main.c", "-L", ".", "-lstore", f"-Wl,-rpath,{wavemma.folder}", "-o", "main")
    write(wavemma.folder, {"libamdhip64.so.7": "Another runtime, which must not be loaded."})
    assert run(wavemma.folder / "main", LD_LIBRARY_PATH=str(wavemma.folder)).stdout == "33\n"
    dependencies = (wavemma.folder / "store.d").read_text().replace("\\\n", "").split()[1:]
    assert len(dependencies) > 5
    assert wavemma("hipcc", "-MM", "store.cu").stdout.startswith("store.o: store.cu")
    assert [name for name in dependencies if not (wavemma.folder / name).exists()] == []


def test_device_code_is_linked_across_files(wavemma: Program) -> None:
    write(wavemma.folder, {"store.hip": STORE, "value.cpp": VALUE, "main.c": MAIN})
    wavemma("hipcc", "-fgpu-rdc", "-c", "-DVALUE=9", "store.hip", "value.cpp")
    wavemma("hipcc", "-fgpu-rdc", "main.c", "store.o", "value.o", "-o", "main")
    assert run(wavemma.folder / "main").stdout == "9\n"


@pytest.mark.parametrize(
    ("language", "compiler", "lines"),
    [("CXX", "hipcc", "find_package(hip 6 REQUIRED)\nlink_libraries(hip::device)"), ("HIP", "amdclang++", "")],
)
def test_cmake_takes_it_for_a_compiler(tmp_path: Path, language: str, compiler: str, lines: str) -> None:
    source = "main.cpp" if language == "CXX" else "main.hip"
    project = f"cmake_minimum_required(VERSION 3.22)\nproject(p {language})\n{lines}\nadd_executable(main {source})\n"
    main = 'int main() { printf("%d", stored()); }'
    write(tmp_path, {"CMakeLists.txt": project, source: f"#define VALUE warpSize\n{STORE}{VALUE}{main}"})
    settings = [f"-DCMAKE_{language}_COMPILER={HIP}/bin/{compiler}", f"-DCMAKE_PREFIX_PATH={HIP}"]
    targets = ["-DGPU_TARGETS=gfx1201", "-DCMAKE_HIP_ARCHITECTURES=gfx1201"]
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja", *settings, *targets)
    run("cmake", "--build", tmp_path / "build")
    assert run(tmp_path / "build/main").stdout == "32"


@pytest.mark.parametrize(
    ("component", "script"), [("Unspecified", "lib*/wavemma/hip/bin/hipcc"), ("python", "wavemma/hip/bin/hipcc")]
)
def test_an_installation_has_a_runtime_of_its_own(tmp_path: Path, component: str, script: str) -> None:
    if component == "python" and not any(PROGRAM.parent.glob("python/wavemma/_core*.so")):
        pytest.skip("the Python package was not built")
    prefix = tmp_path / "a prefix"
    run("cmake", "--install", PROGRAM.parent, "--prefix", prefix, "--component", component)
    write(tmp_path, {"store.hip": STORE + VALUE, "main.c": MAIN})
    run(next(prefix.glob(script)), "-DVALUE=4", tmp_path / "store.hip", tmp_path / "main.c", "-o", tmp_path / "main")
    result = run(tmp_path / "main", LD_DEBUG="libs")
    loaded = re.findall(r"calling init: (.*(?:amdhip64|wavemma_jit).*)", result.stderr)
    assert (result.stdout, [path.startswith(str(prefix)) for path in loaded]) == ("4\n", [True, True])


def test_the_commands_say_what_is_wrong(wavemma: Program) -> None:
    assert re.match(r"HIP version: 7\.1.*clang version", wavemma("hipcc", "--version").stdout, re.DOTALL)
    assert wavemma("hipcc", "--print-root").stdout == f"{HIP}\n"
    assert "absent.hip" in wavemma("hipcc", "absent.hip", status=1).stderr
    assert "-o needs a value" in wavemma.error("hipcc", "a.hip", "-o")
    assert "cannot run ./absent" in wavemma.error("exec", "--", "./absent")
    assert "unknown target" in wavemma.error("exec", "-t", "gfx9999", "--", "true")


STALE = f"""{API}#include <stdlib.h>
#include <unistd.h>
__global__ void store(int* cell) {{ *cell = 1; }}
int main(int count, char**) {{
  int *freed, *kept;
  hipMalloc(&freed, 4), hipFree(freed), hipMalloc(&kept, 4);
  store<<<1, 1>>>(freed);
  count == 1 ? _exit(0) : count == 2 ? _Exit(0) : quick_exit(0);
}}
"""


def test_a_stale_pointer_fails_a_program_however_it_ends(wavemma: Program) -> None:
    write(wavemma.folder, {"stale.hip": STALE})
    wavemma("hipcc", "stale.hip", "-o", "stale")
    for count in range(3):
        result = run(wavemma.folder / "stale", *"x" * count, status=1)
        assert "writes 4 bytes at offset 0 of allocation 1 (hipMalloc), which has been freed" in result.stderr


CHURN = f"""{API}#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
int main() {{
  const rlimit limit{{4ul << 30, 4ul << 30}};
  setrlimit(RLIMIT_AS, &limit);
  for (int i = 0; i < 400; ++i) {{
    char* cells;
    if (hipMalloc(&cells, 64 << 20) != hipSuccess) return 2;
    memset(cells, 1, 1 << 20), hipFree(cells);
  }}
  for (int i = 0; i < 100'000; ++i) {{
    char* cell;
    if (hipMalloc(&cell, 1) != hipSuccess) return 3;
    hipFree(cell);
  }}
}}
"""


def test_freed_addresses_do_not_use_up_a_limited_address_space(wavemma: Program) -> None:
    write(wavemma.folder, {"churn.hip": CHURN})
    wavemma("hipcc", "churn.hip", "-o", "churn")
    assert run(wavemma.folder / "churn").stderr == ""
