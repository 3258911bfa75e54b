// How `run` shows or saves the result of one instruction.
#pragma once

#include <optional>
#include <vector>

#include "tools/cli/usage/command.h"
#include "wavemma/isa/assembly/register_range.h"
#include "wavemma/sim/wave.h"

namespace wavemma {

/// `--view`, `--hex`, `--format` and `--output`.
[[nodiscard]] std::vector<Option> run_output_options();

struct RunOutcome {
  Operation operation;
  WaveResult result;
  RegisterRange first_register;  ///< Of D.
  /// The part of each block that the matrix view has; all of it if absent.
  std::optional<Index> rows;
  std::optional<Index> cols;
};

/// Prints or saves D as those options ask, with the notes on its evidence.
void report_outcome(const Arguments& arguments, const RunOutcome& outcome);

}  // namespace wavemma
