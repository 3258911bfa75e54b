// The options that several commands share, and what they select.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tools/cli/usage/command.h"
#include "wavemma/isa/operation.h"
#include "wavemma/sim/datapath.h"

namespace wavemma {

[[nodiscard]] Option target_option();
[[nodiscard]] Option instruction_option(bool required = true);
[[nodiscard]] Option wave_option();
[[nodiscard]] Option modifiers_option();
[[nodiscard]] Option mode_option();
[[nodiscard]] Option arithmetic_option();
[[nodiscard]] Option format_option();
[[nodiscard]] Option seed_option();
[[nodiscard]] Option threads_option();
/// `--target`, `INSTR`, `--wave`, `--modifiers`, `--mode` and `--arithmetic`.
[[nodiscard]] std::vector<Option> datapath_options(bool instruction_required = true);

[[nodiscard]] Option with_help(Option option, std::string_view help);

/// Null if the option is absent. An empty name is an error: it is likely an unset shell variable.
[[nodiscard]] const Target* target_from(const Arguments& arguments, std::string_view option = "--target");
/// The name of that target, or "", which the library reads as "any".
[[nodiscard]] std::string_view target_name_from(const Arguments& arguments);
/// From the option for the wave size, or a feature in the name of the target that goes with it.
[[nodiscard]] std::optional<int> wave_from(const Arguments& arguments, std::string_view target = "--target",
                                           std::string_view option = "--wave");
[[nodiscard]] int threads_from(const Arguments& arguments);
[[nodiscard]] std::uint64_t seed_from(const Arguments& arguments);

/// From `--target`, `INSTR`, `--wave`, `--modifiers` and `--mode`.
[[nodiscard]] Operation operation_from(const Arguments& arguments);

/// The model that `--arithmetic` names, or null.
[[nodiscard]] const Arithmetic* arithmetic_from(const Arguments& arguments);

/// The operation with its own arithmetic, or with that of `--arithmetic`.
[[nodiscard]] Datapath datapath_from(const Arguments& arguments, const Operation& operation);
/// The same for operation_from.
[[nodiscard]] Datapath datapath_from(const Arguments& arguments);

/// From `--format`.
[[nodiscard]] bool wants_json(const Arguments& arguments);

}  // namespace wavemma
