// What a launch did, and what it did wrong.
#pragma once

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
  kPartialBarrier,
  kPartialMatrixInstruction,
  kLdsRace,
  kUnwrittenLds,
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
  std::string source;      ///< `FILE:LINE`; empty if unknown.
  std::int64_t count = 1;  ///< How often it happened there.
};

/// One line, with the source, the kind, the position and the message.
[[nodiscard]] std::string to_string(const Finding& finding);

struct MatrixInstructionCount {
  std::string instruction;             ///< The mnemonic and the modifiers.
  std::int64_t count = 0;              ///< One for each time that a wave ran it.
  std::optional<std::int64_t> cycles;  ///< Of them all; absent where no source gives them.
};

struct LaunchReport {
  bool completed = true;  ///< False after a trap, a deadlock or the time limit. The outputs then mean nothing.
  std::vector<Finding> findings;
  std::vector<MatrixInstructionCount> matrix_instructions;
  /// The lowest grades of the matrix instructions that ran, and their notes; absent if none did.
  std::optional<Evidence> evidence;
  /// The operations in the kernel whose results may differ from a GPU's in the last bits.
  std::vector<std::string> approximate;
  std::vector<std::string> notes;

  [[nodiscard]] bool has_errors() const;
  [[nodiscard]] std::int64_t matrix_count() const;
  [[nodiscard]] std::optional<std::int64_t> matrix_cycles() const;
};

}  // namespace wavemma
