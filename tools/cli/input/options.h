// The options that several commands share.
#pragma once

#include <cstdint>
#include <optional>

#include "tools/cli/output/printing.h"
#include "tools/cli/usage/command_line.h"
#include "wavemma/io/operands/requested.h"
#include "wavemma/validation/patterns/patterns.h"

namespace wavemma {

inline constexpr std::string_view kOptionalInstructionHelp =
    "Any name of an instruction. Default: the target's usual one for the operands' types.";

/// Options from the table of a GemmRequest.
Options add_options(CommandLine& line, GemmRequest& request, std::initializer_list<RequestField> fields);
Options add_group(CommandLine& line, GemmRequest& request, OptionGroup group);
/// The instruction with its target, wave size, modifiers and formats, and the arithmetic.
void add_datapath(CommandLine& line, GemmRequest& request);
/// The schedule and the epilogue, each in a section of the help.
Options add_schedule(CommandLine& line, GemmRequest& request);

/// `--format text|json`.
Options add_format(CommandLine& line, std::optional<OutputFormat>& format);
Options add_colour(CommandLine& line, ColourUse& use);
Options add_seed(CommandLine& line, std::uint64_t& seed);

/// `MxNxK`.
[[nodiscard]] GemmSize gemm_size(const Argument& argument);

template <class T>
[[nodiscard]] const T* pointer_to(const std::optional<T>& value) {
  return value ? &*value : nullptr;
}

}  // namespace wavemma
