// Compiles HIP for an AMD target with clang 22: to LLVM IR for `launch`, or to a code object for a GPU.
//
//     const std::string ir = compile_to_ir({.name = "gemm.hip"}, {.target = "gfx1201", .defines = {"TILE=64"}});
//
// ROCm is not needed: <hip/hip_runtime.h> and its relatives come from compat/. Host code is parsed and dropped.
// Each function throws MissingPart if a tool is not installed, and Error, with the tool's own message, if it fails.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/sim/launch/embedded_file.h"
#include "wavemma/sim/launch/process.h"

namespace wavemma {

inline constexpr Tool kClang{.program = "clang-22", .variable = "WAVEMMA_CLANG", .package = "clang-22"};
inline constexpr Tool kLinker{.program = "ld.lld-22", .variable = "WAVEMMA_LLD", .package = "lld-22"};
inline constexpr Tool kDisassembler{.program = "llvm-objdump-22", .variable = "WAVEMMA_OBJDUMP", .package = "llvm-22"};

struct HipSource {
  std::string name;                       ///< The file to read. If there is a text, only its name in messages.
  std::optional<std::string> text;        ///< Without it, the file is read.
  std::span<const EmbeddedFile> headers;  ///< Further files that the source can include.
};

struct HipOptions {
  std::string target;       ///< Any name that find_target takes. Features such as `:xnack-` are left open.
  std::optional<int> wave;  ///< HIP's default for the target if absent.
  std::vector<std::string> include_folders;
  std::vector<std::string> defines;  ///< `NAME` or `NAME=VALUE`.
  /// An installation such as /opt/rocm, whose headers replace ours. Code objects also get its device libraries.
  std::string rocm;
  /// 4, 5 or 6. ROCm 5 loads 4, and 5 in its later releases; ROCm 6 and 7 load both. Version 6 needs ROCm 6.3.
  int code_object_version = 5;
};

/// Optimised IR as text, with line tables.
[[nodiscard]] std::string compile_to_ir(const HipSource& source, const HipOptions& options);

/// The bytes of an ELF file that hipModuleLoadData takes.
[[nodiscard]] std::string compile_to_code_object(const HipSource& source, const HipOptions& options);

/// The same from LLVM IR as text. The options that concern the preprocessor play no part.
[[nodiscard]] std::string compile_ir_to_code_object(std::string_view ir, const HipOptions& options);

/// A code object as llvm-objdump prints it.
[[nodiscard]] std::string disassemble(std::string_view code_object);

/// The files of compat/, by the names that include them.
[[nodiscard]] std::span<const EmbeddedFile> compatibility_headers();

}  // namespace wavemma
