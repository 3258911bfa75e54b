// How `run` shows or saves the result of one instruction.
#pragma once

#include <optional>

#include "tools/cli/output/printing.h"
#include "wavemma/isa/assembly/register_range.h"
#include "wavemma/sim/wave.h"

namespace wavemma {

enum class RunView { kMatrix, kLanes, kRegisters };

struct RunOutput {
  RunView view = RunView::kMatrix;
  bool hex = false;
  std::optional<OutputFormat> format;
  std::optional<std::string> file;  ///< Takes the view, in place of standard output.
};

struct RunOutcome {
  Operation operation;
  WaveResult result;
  RegisterRange first_register;  ///< Of D.
  /// The part of each block that the matrix view has; all of it if absent.
  std::optional<Index> rows;
  std::optional<Index> cols;
};

/// Prints or saves D, with the notes on its evidence.
void report_outcome(const RunOutput& output, const RunOutcome& outcome);

}  // namespace wavemma
