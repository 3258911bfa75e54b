// What a launch did, and what it did wrong.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/isa/evidence.h"

namespace wavemma {

/// A size. For a position, give all three.
struct Dim3 {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;

  [[nodiscard]] std::int64_t operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  [[nodiscard]] std::int64_t volume() const { return x * y * z; }
  /// The position with this number; x varies fastest.
  [[nodiscard]] Dim3 position(std::int64_t index) const { return {index % x, index / x % y, index / x / y}; }
};

enum class FindingKind {
  kOutOfBounds,
  kReadOnlyWrite,
  kMisalignedAtomic,
  kPartialBarrier,
  kPartialMatrixInstruction,
  kLdsRace,
  kGlobalRace,
  kMissingWait,
  kUnwrittenLds,
  kUninitializedRead,
  kUnboundBuffer,
  kUnequalCopies,
  kUnwrittenOutput,
  kTrap,
  kDeadlock,
  kTimeLimit,
};

/// `out-of-bounds`, `lds-race` and so on.
[[nodiscard]] std::string_view name_of(FindingKind kind);

enum class Severity {
  kWarning,  ///< Correct kernels do this too.
  kError,
};

[[nodiscard]] std::string_view name_of(Severity severity);

struct LanePosition {
  Dim3 workgroup;
  int wave = 0;  ///< Within the workgroup.
  int lane = 0;
};

/// The first time that something went wrong at one place in the kernel, in the lowest workgroup where it did.
struct Finding {
  FindingKind kind = FindingKind::kOutOfBounds;
  Severity severity = Severity::kError;
  std::string message;
  std::optional<LanePosition> position;
  /// `FILE:LINE`; without line tables, `FUNCTION+OFFSET`. Empty if no instruction is to blame.
  std::string source;
  std::int64_t count = 1;     ///< How often it happened there.
  std::uint64_t address = 0;  ///< Of the instruction, as llvm-objdump shows it.
  std::string instruction;
};

/// One line, with the source, the kind, the position and the message.
[[nodiscard]] std::string to_string(const Finding& finding);

struct MatrixInstructionCount {
  std::string instruction;             ///< The mnemonic and the modifiers.
  std::int64_t count = 0;              ///< One for each time that a wave ran it.
  std::optional<std::int64_t> cycles;  ///< Of them all; absent where no source gives them.
};

enum class InstructionClass : std::uint8_t {
  kMatrix,
  kVectorAlu,
  kScalarAlu,
  kVectorMemory,  ///< Global, flat, scratch, buffer and tensor accesses.
  kScalarMemory,
  kLds,
  kBranch,
  kBarrier,
  kWait,
  kOther,
};
inline constexpr int kInstructionClasses = static_cast<int>(InstructionClass::kOther) + 1;

/// `matrix`, `vector-alu` and so on.
[[nodiscard]] std::string_view name_of(InstructionClass category);

/// Bytes that instructions asked for, lane by lane. Caches play no part. An atomic both reads and writes.
struct BytesMoved {
  std::int64_t read = 0;
  std::int64_t written = 0;

  void add(bool reads, bool writes, std::int64_t bytes) {
    read += reads ? bytes : 0;
    written += writes ? bytes : 0;
  }
};

struct Traffic {
  BytesMoved global;
  BytesMoved lds;
  BytesMoved scratch;
};

/// What a kernel takes of a compute unit. The registers are absent if the code object has no metadata.
struct Resources {
  std::optional<int> sgprs;
  std::optional<int> vgprs;  ///< With the AGPRs, where the two share a file.
  int agprs = 0;
  int sgpr_spills = 0;
  int vgpr_spills = 0;
  std::int64_t lds_bytes = 0;      ///< Of a workgroup; in a report, with the dynamic ones.
  std::int64_t scratch_bytes = 0;  ///< Of a lane.
};

struct LaunchReport {
  bool completed = true;  ///< False after a trap, a deadlock or the time limit. The outputs then mean nothing.
  std::vector<Finding> findings;
  std::vector<MatrixInstructionCount> matrix_instructions;
  /// The lowest grades of the matrix instructions that ran, and their notes; absent if none did.
  std::optional<Evidence> evidence;
  /// The instructions that ran whose results may differ from a GPU's in the last bits.
  std::vector<std::string> approximate;
  std::vector<std::string> notes;
  /// By InstructionClass; one for each time that a wave ran one.
  std::array<std::int64_t, kInstructionClasses> instructions{};
  Traffic bytes;
  Resources resources;
  std::string printed;         ///< By the kernel's `printf`, in the order of the workgroups.
  std::string printed_errors;  ///< To standard error, as a failed `assert` does.
  std::string trace;           ///< See LaunchOptions::trace.

  [[nodiscard]] bool has_errors() const;
  [[nodiscard]] std::int64_t matrix_count() const;
  [[nodiscard]] std::optional<std::int64_t> matrix_cycles() const;
};

}  // namespace wavemma
