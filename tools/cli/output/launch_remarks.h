// What `launch` and `device` both say of a kernel's run on the model, and which of its outputs they save.
#pragma once

#include <vector>

#include "tools/cli/input/launch_arguments.h"
#include "tools/cli/output/printing.h"
#include "wavemma/sim/launch/report.h"

namespace wavemma {

/// The findings, errors first, and the notes, on standard error.
void print_remarks(const LaunchReport& report);

/// Whether an output goes to standard output, which then carries no report. Throws Error if a format was asked for.
[[nodiscard]] bool prints_tensor(const LaunchArguments& passed, std::optional<OutputFormat> format);

/// What a failed launch wrote may help to find its fault, but must not replace an input.
[[nodiscard]] std::vector<TensorOutput> outputs_to_save(const LaunchArguments& passed, bool fails);

/// `saved` or `not saved` for each output.
[[nodiscard]] Rows saving_rows(const LaunchArguments& passed, const std::vector<TensorOutput>& saved);

}  // namespace wavemma
