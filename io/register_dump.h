// A wave's registers as rocgdb prints them or as people type them. See docs/run.md.
//
//   v0     {0x3c00 <repeats 31 times>, 0x0}        v4: 3c003c00
//   s4     0x7f     127                            v[8:11] = 0
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "wavemma/sim/register_file.h"

namespace wavemma {

struct RegisterDump {
  RegisterFile registers;
  std::optional<Mode> mode;
};

/// Lines about anything but VGPRs, AGPRs, SGPRs and `mode` are skipped. In text of a single line, `;` stands for a
/// line end. Throws Error, naming `source_name` and the line, for whatever is wrong, cut short or ambiguous.
[[nodiscard]] RegisterDump parse_register_dump(std::string_view text, std::string_view source_name);

/// A line for each register, which parse_register_dump reads back: `v0: 3c003c00 ...`.
[[nodiscard]] std::string register_dump_text(RegisterRange range, const Registers& registers);

}  // namespace wavemma
