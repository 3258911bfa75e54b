// What the library must know of the program that talks to the user: the command line, or the Python package.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "wavemma/isa/instruction.h"

namespace wavemma {

struct Front {
  enum class Spelling {
    kKeywords,  ///< `c_entry="after"`.
    kFlags,     ///< `--c-entry after`.
  };

  Spelling spelling = Spelling::kKeywords;
  /// Receives each remark on the user's input, such as what rounding lost. If it is empty, they are dropped.
  std::function<void(std::string_view)> on_note;
  /// Lets the user stop a long conversion, as that of GemmOptions does a GEMM.
  std::function<bool(double)> progress;

  /// An option as the user writes it, for a message. `keyword` has underscores.
  [[nodiscard]] std::string option(std::string_view keyword, std::string_view value = {}) const;
  [[nodiscard]] std::string option(Operand operand) const { return option(name_of(operand)); }
  void note(std::string_view text) const;
  /// The evidence's notes, after a warning if its arithmetic is assumed.
  void note(const Evidence& evidence) const;
};

}  // namespace wavemma
