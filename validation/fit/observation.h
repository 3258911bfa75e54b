// Single outputs, prepared to be computed with many models.
#pragma once

#include <memory>
#include <optional>

#include "wavemma/io/case_file.h"

namespace wavemma {

/// Makes a datapath whose model each Observation replaces at will. The instruction's own plays no part.
[[nodiscard]] std::shared_ptr<Datapath> scratch_datapath(const Operation& operation);

/// One output's operands and its recorded result. Those that share a datapath belong to one thread.
class Observation {
 public:
  Observation(std::shared_ptr<Datapath> scratch, ElementOperands operands, Code d = 0);
  /// One of recorded_outputs.
  Observation(const std::shared_ptr<Datapath>& scratch, const Case& recorded, const Element& output);

  /// Nothing if the model refuses these operands.
  [[nodiscard]] std::optional<Code> compute(const Arithmetic& model) const;
  /// 0 if the model gives the recorded result, or a NaN for a NaN; otherwise it grows with the bits that are wrong.
  [[nodiscard]] int distance(const Arithmetic& model) const;

  [[nodiscard]] Code d() const { return d_; }
  [[nodiscard]] bool is_nan() const;
  [[nodiscard]] const Datapath& datapath() const { return *datapath_; }

 private:
  std::shared_ptr<Datapath> datapath_;
  ElementOperands operands_;  ///< For a real instruction, B is paired with A, and C has its modifiers applied.
  Code d_;
};

}  // namespace wavemma
