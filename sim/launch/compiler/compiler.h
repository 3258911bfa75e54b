// Makes a code object of HIP, LLVM IR or assembly, with clang 22 and ld.lld. See docs/launch-hip.md.
//
//     const CompiledCode code = compile({.name = "gemm.hip"}, Language::kHip, {.target = "gfx1201", .defines =
//     {"TILE=64"}});
//
// ROCm is not needed: <hip/hip_runtime.h> and its relatives are built in. Host code is parsed and dropped.
// Each function throws MissingPart if a tool is not installed, and Error, with the tool's own message, if it fails.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/support/embedded_file.h"
#include "wavemma/support/process.h"

namespace wavemma {

inline constexpr Tool kClang{.program = "clang-22", .variable = "WAVEMMA_CLANG", .package = "clang-22"};
inline constexpr Tool kLinker{.program = "ld.lld-22", .variable = "WAVEMMA_LLD", .package = "lld-22"};
inline constexpr Tool kDisassembler{.program = "llvm-objdump-22", .variable = "WAVEMMA_OBJDUMP", .package = "llvm-22"};

enum class Language {
  kMachineCode,  ///< A code object, an offload bundle, a host binary that holds bundles, or MLIR's `gpu.binary`.
  kAssembly,
  kIr,  ///< Text or bitcode.
  kHip,
};

struct HipSource {
  std::string name;                       ///< The file to read. If there is a text, only its name in messages.
  std::optional<std::string> text;        ///< Without it, the file is read.
  std::span<const EmbeddedFile> headers;  ///< Further files that the source can include.
};

struct HipOptions {
  /// Any name that find_target takes. Features such as `:xnack-` are left open. It may be empty for IR or assembly that
  /// names its processor.
  std::string target;
  std::optional<int> wave;  ///< If absent, what the IR or the assembly says, or else HIP's default for the target.
  std::vector<std::string> include_folders;
  std::vector<std::string> defines;  ///< `NAME` or `NAME=VALUE`.
  /// An installation such as /opt/rocm, whose headers and device libraries replace the usual ones.
  std::string rocm;
  /// 4, 5 or 6. ROCm 5 loads 4, and 5 in its later releases; ROCm 6 and 7 load both. Version 6 needs ROCm 6.3.
  int code_object_version = 5;
  std::vector<std::string> flags;  ///< For clang, after all others: `-O1`, `-ffast-math`, `-std=c++17`.
  std::string default_target;      ///< For when neither `target` nor the source names one.
};

struct CompiledCode {
  std::string machine_code;  ///< The bytes of an ELF file that hipModuleLoadData takes, or of a bundle that was given.
  std::string ir;            ///< What it was generated from, if anything. It has the types of the kernels' parameters.
};

/// For bytes that came without a telling name. It is never kHip.
[[nodiscard]] Language language_of(std::string_view bytes);

/// Machine code comes back as it is, but for a relocatable object, which is linked. Results are kept in a cache.
[[nodiscard]] CompiledCode compile(const HipSource& source, Language language, const HipOptions& options);

/// HIP as optimised IR in text, with line tables.
[[nodiscard]] std::string compile_to_ir(const HipSource& source, const HipOptions& options);

/// HIP as the bytes of an ELF file that hipModuleLoadData takes.
[[nodiscard]] std::string compile_to_code_object(const HipSource& source, const HipOptions& options);

/// A code object as llvm-objdump prints it.
[[nodiscard]] std::string disassemble(std::string_view code_object);

}  // namespace wavemma
