#include "tools/hip/driver/hipcc.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "tools/hip/driver/hipcc_flags.h"
#include "tools/hip/driver/installation.h"
#include "tools/hip/driver/programs.h"
#include "wavemma/isa/targets/card.h"
#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/sim/launch/compiler/device_libraries.h"
#include "wavemma/sim/launch/compiler/files.h"
#include "wavemma/sim/launch/compiler/headers.h"
#include "wavemma/support/text.h"
#include "wavemma/support/version.h"

namespace wavemma {
namespace {

namespace fs = std::filesystem;

/// That of compat/hip/hip_version.h.
constexpr std::string_view kHipVersion = "7.1.0";

/// Empty for the built-in headers: if the first place that is named has no ROCm, or wavemma's own stand-in for one.
std::string rocm_for(const HipccRequest& request) {
  std::string folder = "/opt/rocm";
  for (const std::string_view variable : {"HIP_PATH", "ROCM_PATH"}) {
    if (!environment(variable).empty()) folder = environment(variable);
  }
  folder = request.rocm.value_or(folder);
  const bool is_rocm = !folder.empty() && is_present(folder + "/include/hip/hip_runtime.h") &&
                       !is_present(folder + "/include/wavemma_hip");
  return is_rocm ? folder : "";
}

std::vector<CodeTarget> code_targets_for(const HipccRequest& request) {
  std::vector<std::string> processors = request.processors;
  std::optional<int> wave;
  if (processors.empty()) {
    const std::string_view chosen = environment("WAVEMMA_TARGET");
    processors.emplace_back((chosen.empty() ? usual_target() : find_target(chosen)).name);
    wave = chosen_wave(chosen, std::nullopt);
  }
  const bool is_wide = last_switch(request.words, "-mwavefrontsize64", "-mno-wavefrontsize64").value_or(wave == 64);
  int version = HipOptions().code_object_version;
  for (const std::string& word : request.words) {
    if (word.starts_with("-mcode-object-version=")) version = parse_integer(split(word, '=').back()).value_or(version);
  }
  std::vector<CodeTarget> targets;
  targets.reserve(processors.size());
  for (const std::string& processor : processors)
    targets.push_back({processor, is_wide ? 64 : default_wave_of(processor), version});
  return targets;
}

Flags device_flags(std::span<const CodeTarget> targets, const HipccRequest& request, const HipOptions& options) {
  Flags flags{fmt::format("-mcode-object-version={}", targets.front().code_object_version)};
  const std::optional<fs::path> libraries = find_device_libraries(options.rocm);
  flags.push_back(libraries ? "--hip-device-lib-path=" + libraries->string() : "-nogpulib");
  for (const CodeTarget& target : targets) {
    flags.push_back("--offload-arch=" + target.processor);
    const auto add = [&](const std::string& flag) { flags.insert(flags.end(), {"-Xarch_" + target.processor, flag}); };
    for (const fs::path& file : device_library_files(target, options))
      add("--hip-device-lib=" + file.filename().string());
    if (target.wave != default_wave_of(target.processor)) add("-mwavefrontsize64");
    if (target.wave == targets.front().wave) continue;
    for (const std::string_view macro : {"__AMDGCN_WAVEFRONT_SIZE", "__AMDGCN_WAVEFRONT_SIZE__"}) {
      add(fmt::format("-U{}", macro));
      add(fmt::format("-D{}={}", macro, target.wave));
    }
  }
  const auto asks_for_debugging = [](const std::string& word) { return word.starts_with("-g") && word != "-g0"; };
  if (std::ranges::none_of(request.words, asks_for_debugging))
    flags.insert(flags.end(), {"-Xarch_device", "-gline-tables-only"});
  return flags;
}

/// They come before the user's, and make a DT_RPATH, so that no ROCm in the run path or in LD_LIBRARY_PATH wins.
Flags run_path_flags(const fs::path& root) {
  return {"-Xlinker", "-rpath", "-Xlinker", root / "lib", "-Wl,--disable-new-dtags"};
}

Flags link_flags(const fs::path& root) {
  Flags flags{"-x", "none", root / kHipLibrary, "-pthread"};
  // The host's conversions of __bf16 are not in libgcc before 13.
  for (const fs::path& clang : entries_of(fs::canonical(path_of(kClang)).parent_path() / "../lib/clang")) {
    const fs::path builtins = clang / "lib/linux/libclang_rt.builtins-" WAVEMMA_HOST_PROCESSOR ".a";
    if (is_present(builtins)) flags.push_back(builtins);
  }
  return flags;
}

}  // namespace

int run_as_hipcc(std::span<const std::string> arguments) {
  const HipccRequest request = read_hipcc_flags(arguments);
  const fs::path root = hip_root();
  if (request.has("--print-root")) {
    fmt::print("{}\n", root.string());
    return 0;
  }
  Flags command{path_of(kClang), "--driver-mode=g++"};
  // Build systems look for these two lines. CMake takes the first such installation for the compiler's.
  if (request.has("--version")) fmt::print("HIP version: {} (wavemma {})\n", kHipVersion, version());
  if (std::ranges::count(request.words, "-v") != 0)
    fmt::print(stderr, "Found HIP installation: {}, version {}\n", root.string(), kHipVersion);
  std::fflush(stdout);
  if (!request.has_inputs) return wait_for_program(joined({command, request.words}));

  const HipOptions options{.rocm = rocm_for(request), .flags = request.words};
  const std::vector<CodeTarget> targets = code_targets_for(request);
  TemporaryFolder scratch;
  const HeaderSetup headers =
      hip_header_setup(request.first_source, targets.front(), options, scratch.path(""), root / "include");
  for (const auto& [name, content] : headers.files) scratch.write(name, content);

  Flags added{"-O3", "-no-hip-rt", "-fno-crash-diagnostics", "-D__HIP_PLATFORM_AMD__=1", "-DWAVEMMA_HIP_SLOW_HEADERS"};
  if (request.has("-fgpu-rdc") && (request.links || request.has("--emit-static-lib"))) added.emplace_back("--hip-link");
  return wait_for_program(joined({command,
                                  {"--start-no-unused-arguments"},
                                  added,
                                  headers.flags,
                                  device_flags(targets, request, options),
                                  {"--end-no-unused-arguments"},
                                  request.links ? run_path_flags(root) : Flags(),
                                  request.words,
                                  request.links ? link_flags(root) : Flags()}));
}

}  // namespace wavemma
