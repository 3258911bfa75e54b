// The recorded cases that a model is fitted to, and the kinds of instruction that share one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "wavemma/io/case_file.h"

namespace wavemma {

struct Capture {
  Case recorded;
  std::string place;         ///< For messages: `captures.jsonl: line 7`.
  bool from_device = false;  ///< `device` saved it, and nothing has computed its `d` since.
};

/// `-` is standard input. Throws Error, naming the line, for a case that is malformed or has no `d`.
[[nodiscard]] std::vector<Capture> read_captures(std::string_view path);

/// The outputs whose bits were all recorded.
[[nodiscard]] std::vector<Element> recorded_outputs(const Case& recorded);

/// `16bit`, `8bit`, `int4`, `xf32`, `f8f6f4` and so on.
[[nodiscard]] std::string input_class(const Instruction& instruction);

/// The operation itself; for a virtual one, the real one that it is made of.
[[nodiscard]] Operation on_hardware(const Operation& operation);

/// Equal for operations that are likely to share an adder: on one target, all dense, all sparse or all scaled, with
/// one class of inputs and as many of them in a lane.
[[nodiscard]] std::string kind_key(const Operation& operation);

}  // namespace wavemma
