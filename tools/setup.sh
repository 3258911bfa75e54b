# shellcheck shell=bash
# Shared by the scripts in this folder: installs what is missing, builds and tests. Its own messages go to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
jobs=$(getconf _NPROCESSORS_ONLN)

# Each entry is a Debian package and what shows that it is there: a command, or a file under an installation prefix.
core_packages=(
  g++:c++ cmake:cmake ninja-build:ninja libcli11-dev:include/CLI/CLI.hpp libfmt-dev:include/fmt/core.h
  nlohmann-json3-dev:include/nlohmann/json.hpp libhwy-dev:include/hwy/highway.h
  libeigen3-dev:include/eigen3/Eigen/Core zlib1g-dev:include/zlib.h
)
# shellcheck disable=SC2034
{
  kernel_packages=(
    clang-22:clang-22 lld-22:ld.lld-22 llvm-22:llvm-mc-22 llvm-22-dev:include/llvm-22/llvm/IR/Module.h
    libzstd-dev:include/zstd.h rocm-device-libs:'lib/*/amdgcn/bitcode/ocml.bc'
  )
  python_packages=(python3-venv:'lib*/python3*/ensurepip' python3-dev:'include/python3*/Python.h')
  test_packages=(
    libgtest-dev:include/gtest/gtest.h libgmock-dev:include/gmock/gmock.h libmpfr-dev:include/mpfr.h
    libbenchmark-dev:include/benchmark/benchmark.h
  )
  # Tests that compare with these skip without them.
  peer_packages=(
    mlir-22-tools:mlir-opt-22 libamdhip64-dev:include/hip/hip_runtime_api.h zsh:zsh fish:fish
    clang-tools-22:clang-offload-bundler-22 dpkg-dev:dpkg-shlibdeps file:file
  )
  browser_packages=(chromium:chromium chromium-driver:chromedriver)
  sanitizer_packages=(
    clang-22:clang-22 lld-22:ld.lld-22 libclang-rt-22-dev:'lib/llvm-22/lib/clang/22/lib/*/libclang_rt.fuzzer*'
  )
  lint_packages=(clang-22:clang-22 clang-format-22:clang-format-22 clang-tidy-22:clang-tidy-22 shellcheck:shellcheck git:git)
}

say() { echo "wavemma: $*" >&2; }

is_present() {
  [[ $1 == */* ]] || { command -v "$1" >/dev/null; return; }
  local prefixes prefix
  IFS=: read -ra prefixes <<<"/usr:/usr/local:/opt/homebrew:${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}"; do
    compgen -G "$prefix/$1" >/dev/null && return 0
  done
  return 1
}

missing_of() {
  local entry
  for entry in "$@"; do
    is_present "${entry#*:}" || echo "${entry%%:*}"
  done
}

apt_get() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" </dev/null >&2
}

# Installs those of the entries that are missing and that the system offers. Fails if any is still missing.
install_packages() {
  local missing offered=() package
  missing=$(missing_of "$@")
  [[ -n $missing ]] || return 0
  if command -v apt-get >/dev/null && { ((EUID == 0)) || command -v sudo >/dev/null; }; then
    say "installing ${missing//$'\n'/ }"
    apt_get update || true
    for package in $missing; do
      apt-cache show "$package" >/dev/null 2>&1 && offered+=("$package")
    done
    ((${#offered[@]} == 0)) || apt_get install -y --no-install-recommends "${offered[@]}" || true
    # CMake must look for the optional parts again.
    rm -f "$build/build.ninja"
    missing=$(missing_of "$@")
    [[ -n $missing ]] || return 0
  fi
  say "these Debian packages, or their like on this system, are missing: ${missing//$'\n'/ }"
  return 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" </dev/null 2>&1) || { echo "$output" >&2; return 1; }
}

configure() {
  install_packages "${core_packages[@]}" || exit 3
  quietly cmake -S "$root" --preset "$1"
}

# A virtual environment with the packages that the tests and the linters use.
python_environment() {
  local wanted=$root/tests/requirements.txt installed=$build/venv/requirements.txt
  cmp -s "$wanted" "$installed" && return
  python3 -c 'import ensurepip, sysconfig; open(sysconfig.get_path("include") + "/Python.h")' 2>/dev/null ||
    install_packages "${python_packages[@]}" || exit 3
  say "installing the Python packages of tests/requirements.txt"
  quietly python3 -m venv "$build/venv"
  quietly "$build/venv/bin/pip" install -r "$wanted"
  cp "$wanted" "$installed"
}

# NVIDIA's compiler from PyPI, where the system has none. CMake looks for it in build/cuda.
install_nvcc() {
  if command -v nvcc >/dev/null || [[ -x /usr/local/cuda/bin/nvcc || -x $build/cuda/nvidia/cu13/bin/nvcc ]]; then
    return
  fi
  say "installing nvcc"
  quietly "$build/venv/bin/pip" install --target "$build/cuda" nvidia-{cuda-nvcc,cuda-crt,nvvm}==13.0.88 \
    nvidia-cuda-runtime==13.0.96 nvidia-cuda-cccl==13.0.85
}

# Runs the GoogleTest programs of a build tree.
run_ctest() {
  local status=0
  ctest --test-dir "$1" --parallel "$jobs" --output-on-failure || status=1
  # CTest shows a program's output only if it fails.
  grep -B1 -A1 --no-group-separator -e ': Skipped$' -e '\[  SKIPPED \]' "$1/Testing/Temporary/LastTest.log" || true
  return "$status"
}

# Runs pytest, with the arguments that follow, on the program and the Python package of a build tree.
run_pytest() {
  PATH=$PATH:$build/venv/bin WAVEMMA=$1/wavemma \
    "$build/venv/bin/pytest" -q -rs --numprocesses "$jobs" -o pythonpath="'$1/python'" "${@:2}"
}
