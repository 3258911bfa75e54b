#include "wavemma/sim/launch/compiler/compiler.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <system_error>

#include "wavemma/sim/launch/compiler/device_libraries.h"
#include "wavemma/sim/launch/compiler/files.h"
#include "wavemma/sim/launch/compiler/headers.h"
#include "wavemma/sim/launch/compiler/languages.h"
#include "wavemma/sim/launch/compiler/scanning.h"
#include "wavemma/support/error.h"
#include "wavemma/support/option.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr std::string_view kElfMagic = "\177ELF";
constexpr std::string_view kElfInMlir = R"("\7FELF)";

std::string bytes_of_source(const HipSource& source) {
  if (source.text) return *source.text;
  if (std::optional<std::string> content = content_of(source.name)) return std::move(*content);
  std::error_code error;
  const bool is_file = std::filesystem::is_regular_file(source.name, error);
  if (is_file) error = std::make_error_code(std::errc::permission_denied);
  throw Error(fmt::format("{}: cannot read: {}", source.name, error ? error.message() : "not a regular file"));
}

/// Without a byte-order mark or carriage returns. clang's lexer for HIP copes with both, and its others do not.
std::string as_clean_text(std::string_view text) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  return replace_all(text.substr(text.starts_with(kMark) ? kMark.size() : 0), "\r\n", "\n");
}

/// An ELF file whose e_type is ET_REL and whose e_machine is EM_AMDGPU.
bool is_unlinked_code(std::string_view bytes) {
  return bytes.starts_with(kElfMagic) && bytes.size() >= 20 && bytes.substr(16, 4) == std::string_view("\1\0\xe0\0", 4);
}

bool is_mlir_binary(std::string_view text) {
  return !text.starts_with(kElfMagic) && has_text(text, "#gpu.object<") && has_text(text, kElfInMlir);
}

/// MLIR writes a byte as itself, or as a backslash and two hex digits, and doubles a backslash.
std::string code_in_mlir(const std::string& name, std::string_view text) {
  const auto string_at = [text](std::size_t at) { return text_after(text.substr(at), "\"", "\""); };
  const std::size_t first = text.find(kElfInMlir);
  // FlyDSL's dump has the same one twice.
  for (std::size_t at = first; at != std::string_view::npos; at = text.find(kElfInMlir, at + 1)) {
    if (string_at(at) != string_at(first))
      throw Error(fmt::format("{} has several code objects; keep the gpu.object of one", name));
  }
  text = string_at(first);
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '\\') {
      const std::string_view digits = text.substr(i + 1, 2);
      if (!digits.starts_with('\\')) std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16);
      i += digits.starts_with('\\') ? 1 : 2;
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

CompiledCode linked_code(const HipSource& source, std::string bytes) {
  if (is_mlir_binary(bytes)) bytes = code_in_mlir(source.name, bytes);
  if (!is_unlinked_code(bytes)) return {.machine_code = std::move(bytes)};
  CodeRecipe recipe{.files = {{"kernel.o", std::move(bytes)}}};
  add_link(recipe, source.name);
  return run_recipe(recipe);
}

/// An option that would do nothing is a mistake, of which the user should hear.
void refuse_idle_options(const std::string& name, std::string_view bytes, Language language,
                         const HipOptions& options) {
  const bool has_folders = !options.include_folders.empty();
  const bool has_macros = !options.defines.empty();
  if (language == Language::kMachineCode &&
      (has_folders || has_macros || !options.rocm.empty() || !options.flags.empty())) {
    throw Error(fmt::format("{} is machine code, which has no headers, macros or compiler flags", name));
  }
  if (language == Language::kIr && (has_folders || has_macros)) {
    throw Error(fmt::format("{} is LLVM IR, which has no headers or macros", name));
  }
  if (language == Language::kIr && !options.rocm.empty() && !is_present(options.rocm)) {
    throw Error(fmt::format("'{}' is not a ROCm installation such as /opt/rocm: it does not exist", options.rocm));
  }
  if (language != Language::kAssembly) return;
  if (!options.rocm.empty())
    throw Error(fmt::format("{} is assembly, which takes nothing from {}", name, mention("rocm")));
  if (!name.ends_with(".S") && (has_macros || (has_folders && !has_text(bytes, ".inc")))) {
    throw Error(fmt::format("{} is assembly, which has no headers or macros unless its name ends in .S", name));
  }
}

}  // namespace

Language language_of(std::string_view bytes) {
  if (bytes.starts_with(kElfMagic) || bytes.starts_with("__CLANG_OFFLOAD_BUNDLE__") || bytes.starts_with("CCOB")) {
    return Language::kMachineCode;
  }
  if (is_bitcode(bytes)) return Language::kIr;
  if (is_mlir_binary(bytes)) return Language::kMachineCode;
  // No line of IR starts with a dot, and a kernel in assembly needs directives.
  const auto is_directive = [](std::string_view line) { return trim(line).starts_with(".amd"); };
  return std::ranges::any_of(split(bytes, '\n'), is_directive) ? Language::kAssembly : Language::kIr;
}

CompiledCode compile(const HipSource& source, Language language, const HipOptions& options) {
  std::string bytes = bytes_of_source(source);
  refuse_idle_options(source.name, bytes, language, options);
  try {
    if (language == Language::kHip) return compile_hip(source, bytes, options);
    if (language == Language::kAssembly) return assemble(source, as_clean_text(bytes), options);
    if (language == Language::kIr) return compile_ir(source, is_bitcode(bytes) ? bytes : as_clean_text(bytes), options);
  } catch (const Error& error) {
    diagnose_hip_header(error.what(), options);
    if (language != Language::kAssembly) diagnose_device_libraries(error.what(), source.name, options);
    throw;
  }
  return linked_code(source, std::move(bytes));
}

std::string compile_to_ir(const HipSource& source, const HipOptions& options) try {
  return hip_as_ir_text(source, bytes_of_source(source), options);
} catch (const Error& error) {
  diagnose_hip_header(error.what(), options);
  throw;
}

std::string compile_to_code_object(const HipSource& source, const HipOptions& options) {
  return compile(source, Language::kHip, options).machine_code;
}

std::string disassemble(std::string_view code_object) {
  TemporaryFolder folder;
  ToolResult result = run_tool(kDisassembler, Flags{"--disassemble", folder.write("kernel.co", code_object)});
  if (result.succeeded) return std::move(result.output);
  throw Error(fmt::format("the code object cannot be disassembled:\n{}", trim(result.output)));
}

}  // namespace wavemma
