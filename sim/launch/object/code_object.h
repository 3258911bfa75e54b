// An AMDGPU code object, as LLVM's libraries read it. They are linked into the optional module of llvm/, so what
// crosses to it is plain values and virtual calls. Addresses are the ELF file's own, counted from the image's start.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wavemma {

/// A scalar or a pointer within a parameter.
struct ParameterField {
  std::int64_t offset = 0;  ///< From the parameter's start.
  int bytes = 0;
  /// `pointer` (64 bits), `short pointer` (to LDS or private memory), `f16`, `bf16`, `f32`, `f64`, or `i1`, `i32`...
  std::string type;
  bool may_be_padding = false;  ///< A byte of an array that clang may have put in to align what follows.
};

struct KernelParameter {
  std::int64_t offset = 0;  ///< In the kernarg segment.
  std::int64_t bytes = 0;
  std::string kind;  ///< The metadata's `.value_kind`: `global_buffer`, `by_value`, `hidden_block_count_x` and so on.
  /// Only IR has them; a code object gives sizes alone.
  std::vector<ParameterField> fields;
};

/// From the symbols and the metadata note.
struct KernelInfo {
  std::string name;
  std::string demangled;
  std::uint64_t descriptor = 0;  ///< The address of its 64-byte kernel descriptor.
  /// The hidden ones too. Absent if the file has no metadata for the kernel, as assembly need not.
  std::optional<std::vector<KernelParameter>> parameters;
  std::int64_t kernarg_bytes = 0;
  std::optional<std::int64_t> max_block;
  std::optional<std::array<std::int64_t, 3>> required_block;
  std::optional<std::array<std::int64_t, 3>> cluster;  ///< `.cluster_dims`, in workgroups.
  std::optional<int> sgprs;
  std::optional<int> vgprs;  ///< As the metadata counts them: with the AGPRs where the two share a file.
  int agprs = 0;
  int sgpr_spills = 0;
  int vgpr_spills = 0;
};

struct Segment {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  bool writable = false;
  bool executable = false;
};

struct Symbol {
  std::string name;
  std::string demangled;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  bool is_function = false;  ///< Otherwise a variable. Labels and kernel descriptors are left out.
};

/// The 64-bit word at `address` is to hold the image's base plus `target`.
struct Relocation {
  std::uint64_t address = 0;
  std::uint64_t target = 0;
};

struct Disassembled {
  int bytes = 4;
  /// As the assembler takes it, without comments, and with a branch's offset as a number. Empty if LLVM cannot decode
  /// it.
  std::string text;
};

/// Its functions may be called from several threads.
class CodeObject {
 public:
  CodeObject() = default;
  CodeObject(const CodeObject&) = delete;
  CodeObject& operator=(const CodeObject&) = delete;
  virtual ~CodeObject() = default;

  /// The instructions from `begin` up to `end`, one after another, as a wave of this size reads them.
  [[nodiscard]] virtual std::vector<Disassembled> disassemble(std::uint64_t begin, std::uint64_t end,
                                                              int wave) const = 0;
  /// `FILE:LINE` of an instruction, then of each call that it was inlined at. Empty without line tables.
  [[nodiscard]] virtual std::vector<std::string> source_of(std::uint64_t address) const = 0;

  std::string processor;         ///< Such as `gfx942` or `gfx11-generic`.
  int version = 0;               ///< Of the code object's format: 3 to 6.
  std::vector<std::byte> image;  ///< The loadable segments at their addresses, with zeros between.
  std::vector<Segment> segments;
  std::vector<Relocation> relocations;
  std::vector<Symbol> symbols;  ///< By address.
  std::vector<KernelInfo> kernels;
};

/// One code object of a file.
struct BundleEntry {
  std::string processor;
  std::string elf;
};

/// What the module exports. Each function throws Error, which begins with `name`, for bytes that it cannot read.
struct LlvmReader {
  /// The AMDGPU code objects in a code object (itself), in offload bundles (compressed or not, one or several in a
  /// row), or in the `.hip_fatbin` section of a host program, library or object file.
  std::vector<BundleEntry> (*unbundle)(std::string_view bytes, std::string_view name);
  /// The length of the one offload bundle that starts here, from its header. HIP's calls pass a bare pointer, to that
  /// or to an ELF file, whose length this gives too. Nothing for other bytes.
  std::optional<std::size_t> (*length_at)(const void* start);
  /// `ir`, as text or bitcode, is what the code object was compiled from, or empty. It gives the parameters' fields.
  std::unique_ptr<CodeObject> (*read)(std::string_view elf, std::string_view ir, std::string_view name);
  /// Bare machine code for a processor.
  std::vector<Disassembled> (*disassemble)(std::span<const std::byte> code, std::string_view processor, int wave);
};

inline constexpr const char* kReaderSymbol = "wavemma_llvm_reader";

/// Loads the optional module on first use: the file that WAVEMMA_JIT_MODULE names, or else the first that loads from
/// beside the program, the run path, the build or the installation. Throws MissingPart if there is none.
[[nodiscard]] const LlvmReader& llvm_reader();

}  // namespace wavemma
