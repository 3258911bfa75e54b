#include "wavemma/sim/launch/hip_compiler.h"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <system_error>

#include "wavemma/isa/targets/target.h"
#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

void append(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

int wave_of(const HipOptions& options) {
  const Target& target = find_target(options.target);
  const int wave = chosen_wave(options.target, options.wave).value_or(target.default_wave);
  check_wave_size(target, wave);
  return wave;
}

/// Another clang than the usual one may know more targets, and is left to say so if it does not.
void check_compiler_knows(const Target& target) {
  if (!target.newer_than_llvm_22 || is_replaced(kClang)) return;
  throw MissingPart(fmt::format("LLVM 22 cannot compile for {}; set {} and {} to a newer clang and ld.lld", target.name,
                                kClang.variable, kLinker.variable));
}

Words code_generation_flags(const HipOptions& options) {
  check_compiler_knows(find_target(options.target));
  if (options.code_object_version < 4 || options.code_object_version > 6) {
    throw Error(fmt::format("code object version {} is not one of 4, 5 and 6", options.code_object_version));
  }
  return {"-O3", "-w", "-fno-crash-diagnostics", wave_of(options) == 64 ? "-mwavefrontsize64" : "-mno-wavefrontsize64",
          fmt::format("-mcode-object-version={}", options.code_object_version)};
}

// The checks of `launch` must see the source's own accesses. Otherwise a small array becomes a vector whose index
// wraps, and a load is hoisted out of its condition. The attribute only stops that: no sanitizer runs.
constexpr const char* kKeepPrivateArrays = "-disable-promote-alloca-to-vector";
constexpr const char* kNoSpeculativeLoads = "-force-attribute=sanitize_thread";

/// Inner headers of ROCm that programs include directly.
constexpr auto kForwardingHeaders = std::to_array<EmbeddedFile>({
    {"hip/amd_detail/amd_hip_bf16.h", "#include <hip/hip_bf16.h>"},
    {"hip/amd_detail/amd_hip_fp16.h", "#include <hip/hip_fp16.h>"},
    {"hip/amd_detail/amd_hip_fp8.h", "#include <hip/hip_fp8.h>"},
    {"hip/amd_detail/amd_hip_runtime.h", "#include <hip/hip_runtime.h>"},
    {"hip/device_functions.h", "#include <hip/hip_runtime.h>"},
    {"hip/hip_common.h", "#include <hip/hip_runtime.h>"},
    {"hip/hip_version.h", "#include <hip/hip_runtime_api.h>"},
    {"hip/math_functions.h", "#include <hip/hip_runtime.h>"},
});

void write_all(TemporaryFolder& folder, std::string_view subfolder, std::span<const EmbeddedFile> files) {
  for (const EmbeddedFile& file : files) folder.write(fmt::format("{}/{}", subfolder, file.name), file.text);
}

/// Where <hip/...> comes from.
Words header_flags(const HipOptions& options, TemporaryFolder& folder) {
  if (options.rocm.empty()) {
    write_all(folder, "compat", compatibility_headers());
    write_all(folder, "compat", kForwardingHeaders);
    return {"-nogpuinc", "-isystem", folder.path("compat"), "-include", folder.path("compat/wavemma_hip/language.h")};
  }
  if (!is_present(fs::path(options.rocm) / "include/hip/hip_runtime.h")) {
    throw Error(fmt::format("'{}' is not a ROCm installation such as /opt/rocm: it has no include/hip/hip_runtime.h",
                            options.rocm));
  }
  // Left to itself, clang searches the installation last, after /usr/include.
  return {"--rocm-path=" + fs::absolute(options.rocm).string(), "-nogpuinc", "-include",
          "__clang_hip_runtime_wrapper.h", "-I" + (fs::absolute(options.rocm) / "include").string()};
}

Words preprocessor_flags(const HipOptions& options) {
  // Older clangs defined these two, and both ROCm's headers and its users' code read them.
  Words flags{fmt::format("-D__AMDGCN_WAVEFRONT_SIZE={}", wave_of(options)),
              fmt::format("-D__AMDGCN_WAVEFRONT_SIZE__={}", wave_of(options))};
  for (const std::string& include : options.include_folders) {
    if (!is_present(include)) throw Error(fmt::format("the include folder '{}' does not exist", include));
    flags.push_back("-I" + fs::absolute(include).string());
  }
  for (const std::string& define : options.defines) {
    if (define.empty() || define.starts_with('@')) {
      throw Error(fmt::format("the definition '{}' is neither NAME nor NAME=VALUE", define));
    }
    flags.push_back("-D" + define);
  }
  return flags;
}

/// The path to give clang, which must not look like an option or a response file.
std::string source_path(const HipSource& source, TemporaryFolder& folder) {
  if (source.text) {
    const std::string name = fs::path(source.name).filename();
    return folder.write("source/" + (name.empty() ? "kernel.hip" : name), *source.text);
  }
  std::error_code error;
  if (!fs::is_regular_file(source.name, error)) {
    throw Error(fmt::format("{}: cannot read: {}", source.name, error ? error.message() : "not a regular file"));
  }
  return source.name.starts_with('-') || source.name.starts_with('@') ? "./" + source.name : source.name;
}

/// clang passes the main file's bare name on to its own front end, which reads `@k.hip` as "take options from k.hip".
Words source_flags(const std::string& path, TemporaryFolder& folder) {
  if (!fs::path(path).filename().string().starts_with('@')) return {path};
  return {"-include", path, folder.write("empty.hip", "")};
}

/// The temporary folder's name tells a reader nothing, and differs from run to run.
std::string without_folder(std::string_view text, const TemporaryFolder& folder) {
  return replace_all(replace_all(text, folder.path("source/"), ""), folder.path(""), "");
}

std::string run_or_fail(const Tool& tool, const Words& arguments, const TemporaryFolder& folder,
                        std::string_view failure) {
  ToolResult result = run_tool(tool, arguments);
  if (result.succeeded) return std::move(result.output);
  throw Error(fmt::format("{}:\n{}", failure, trim(without_folder(result.output, folder))));
}

void compile_hip(const HipSource& source, const HipOptions& options, Words flags, TemporaryFolder& folder) {
  const std::string_view target = find_target(options.target).name;
  write_all(folder, "source", source.headers);
  append(flags, {"-x", "hip", "-std=gnu++20", "--cuda-device-only", "--no-gpu-bundle-output", "-fuse-cuid=none",
                 fmt::format("--offload-arch={}", target), "-I" + folder.path("source"),
                 "-ffile-prefix-map=" + folder.path("") + "=", "-ffile-prefix-map=" + folder.path("source/") + "="});
  append(flags, code_generation_flags(options));
  append(flags, preprocessor_flags(options));
  append(flags, header_flags(options, folder));
  append(flags, source_flags(source_path(source, folder), folder));
  run_or_fail(kClang, flags, folder, fmt::format("{} does not compile for {}", source.name, target));
}

std::string link(const TemporaryFolder& folder, std::string_view name) {
  run_or_fail(kLinker, {"-shared", "--no-undefined", folder.path("kernel.o"), "-o", folder.path("kernel.co")}, folder,
              fmt::format("{} does not link; ROCm's device libraries may have what it lacks", name));
  return folder.read("kernel.co");
}

}  // namespace

std::string compile_to_ir(const HipSource& source, const HipOptions& options) {
  TemporaryFolder folder;
  compile_hip(source, options,
              {"-nogpulib", "-S", "-mllvm", kKeepPrivateArrays, "-mllvm", kNoSpeculativeLoads, "-emit-llvm",
               "-gline-tables-only", "-o", folder.path("kernel.ll")},
              folder);
  return without_folder(folder.read("kernel.ll"), folder);
}

std::string compile_to_code_object(const HipSource& source, const HipOptions& options) {
  TemporaryFolder folder;
  Words flags{"-c", "-fhip-emit-relocatable", "-o", folder.path("kernel.o")};
  if (options.rocm.empty() || !is_present(fs::path(options.rocm) / "amdgcn/bitcode")) {
    append(flags, {"-nogpulib", "-DWAVEMMA_OWN_DEVICE_LIBRARY"});
  }
  compile_hip(source, options, std::move(flags), folder);
  return link(folder, source.name);
}

std::string compile_ir_to_code_object(std::string_view ir, const HipOptions& options) {
  TemporaryFolder folder;
  const std::string_view target = find_target(options.target).name;
  Words flags = code_generation_flags(options);
  append(flags, {"--target=amdgcn-amd-amdhsa", fmt::format("-mcpu={}", target), "-nogpulib", "-c",
                 folder.write("kernel.ll", ir), "-o", folder.path("kernel.o")});
  run_or_fail(kClang, flags, folder, fmt::format("the IR does not compile for {}", target));
  return link(folder, "the IR");
}

std::string disassemble(std::string_view code_object) {
  TemporaryFolder folder;
  return run_or_fail(kDisassembler, {"--disassemble", folder.write("kernel.co", code_object)}, folder,
                     "the code object cannot be disassembled");
}

}  // namespace wavemma
