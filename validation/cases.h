// Running cases, and comparing their results with the recorded ones.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/io/case_file.h"
#include "wavemma/sim/wave.h"

namespace wavemma {

/// Equal for operations that compute alike: one instruction on one target, with the same wave, modifiers and MODE.
[[nodiscard]] std::string operation_key(const Operation& operation);

/// Computes cases. It keeps instructions prepared between them, so each thread needs its own.
class CaseRunner {
 public:
  /// With a model, that takes the place of each instruction's own arithmetic.
  explicit CaseRunner(const Arithmetic* model = nullptr) : model_(model) {}

  /// The case with all of its `d` computed, and the evidence for that.
  [[nodiscard]] Case run(Case inputs);
  /// It lasts until the next call.
  [[nodiscard]] WaveExecutor& executor_for(const Operation& operation);

 private:
  [[nodiscard]] Datapath datapath_of(const Operation& operation) const;

  const Arithmetic* model_;
  std::map<std::string, WaveExecutor> executors_;
};

struct Mismatch {
  /// Absent for bits that hold no element of D, such as the other half of RDNA3's 16-bit results.
  std::optional<Element> element;
  std::optional<Slot> slot;  ///< Absent in an `element` case.
  Code expected = 0;         ///< The element's code; without an element, the whole word.
  Code computed = 0;
};

struct Verdict {
  int compared = 0;  ///< How many elements of D were recorded.
  std::vector<Mismatch> mismatches;
  Evidence evidence;
};

/// Compares every recorded bit, except that any NaN equals any other unless the arithmetic is `measured`.
/// Throws Error if the case cannot run or records nothing.
[[nodiscard]] Verdict verify_case(CaseRunner& runner, const Case& recorded);

/// `D[1][2] (lane 2, register 1): expected 3f800000 (1), computed 40000000 (2)`.
[[nodiscard]] std::string describe(const Instruction& instruction, const Mismatch& mismatch,
                                   std::string_view expected = "expected", std::string_view computed = "computed");

}  // namespace wavemma
