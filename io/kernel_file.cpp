#include "wavemma/io/kernel_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>

#include "wavemma/io/files/input_file.h"
#include "wavemma/sim/launch/compiler/languages.h"
#include "wavemma/support/error.h"
#include "wavemma/support/utf16.h"

namespace wavemma {
namespace {

struct KernelSuffix {
  std::string_view suffix;
  Language language;
};

constexpr auto kKernelSuffixes = std::to_array<KernelSuffix>({
    {".hip", Language::kHip},
    {".cpp", Language::kHip},
    {".cu", Language::kHip},
    {".cc", Language::kHip},
    {".cxx", Language::kHip},
    {".ll", Language::kIr},
    {".llir", Language::kIr},
    {".bc", Language::kIr},
    {".s", Language::kAssembly},
    {".S", Language::kAssembly},
    {".amdgcn", Language::kAssembly},
    {".asm", Language::kAssembly},
});

std::string read_kernel_bytes(const std::string& path) {
  InputFile file(path);
  const std::string_view bytes = file.peek(std::min(file.remaining().value_or(kMaxTextBytes), kMaxTextBytes) + 1);
  if (std::ssize(bytes) > kMaxTextBytes) file.fail("it is larger than 512 MiB");
  return std::string(bytes);
}

Language language_of_name(const std::string& name) {
  for (const auto& [suffix, language] : kKernelSuffixes) {
    if (name.ends_with(suffix)) return language;
  }
  throw Error(fmt::format(
      "{}: it is not a code object, so the name must end in .hip, .cpp, .cu, .cc or .cxx for HIP, in .ll, .llir or .bc "
      "for LLVM IR, or in .s, .S, .amdgcn or .asm for assembly",
      name));
}

Language language_of_unnamed(std::string_view bytes) {
  const bool is_hip =
      bytes.find("__global__") != std::string_view::npos && bytes.find("amdgpu_kernel") == std::string_view::npos;
  const Language language = language_of(bytes);
  return language == Language::kIr && !is_bitcode(bytes) && is_hip ? Language::kHip : language;
}

}  // namespace

CompiledCode load_kernel_file(const HipSource& source, const HipOptions& options) {
  const bool is_unnamed = source.name == "-";
  HipSource loaded{.name = is_unnamed ? "standard input" : source.name, .headers = source.headers};
  std::string& bytes = loaded.text.emplace(source.text ? *source.text : read_kernel_bytes(source.name));
  if (bytes.empty()) throw Error(fmt::format("{}: the file is empty", loaded.name));
  if (language_of(bytes) == Language::kMachineCode) return compile(loaded, Language::kMachineCode, options);

  const bool is_utf16 = utf16_encoding(bytes) != nullptr;
  if (is_utf16) bytes = decode_text(std::move(bytes), loaded.name);
  const Language language = is_unnamed ? language_of_unnamed(bytes) : language_of_name(source.name);

  // A file that clang can read by itself is left where it is, among the files that it includes.
  std::error_code ignored;
  if (source.text || is_unnamed || !std::filesystem::is_regular_file(source.name, ignored)) {
    return compile(loaded, language, options);
  }
  if (!is_utf16) return compile(source, language, options);
  HipOptions beside = options;
  if (language == Language::kHip || source.name.ends_with(".S")) {
    beside.include_folders.insert(beside.include_folders.begin(), std::filesystem::absolute(source.name).parent_path());
  }
  return compile(loaded, language, beside);
}

}  // namespace wavemma
