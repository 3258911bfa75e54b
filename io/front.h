// How the library reaches the program that talks to the user: the command line, or the Python package.
#pragma once

#include <functional>
#include <string_view>

#include "wavemma/isa/evidence.h"
#include "wavemma/support/progress.h"

namespace wavemma {

struct Front {
  /// Receives each remark on the user's input, such as what rounding lost. If it is empty, they are dropped.
  std::function<void(std::string_view)> on_note;
  Progress progress;  ///< Lets the user stop a long conversion.

  void note(std::string_view text) const {
    if (on_note) on_note(text);
  }
  /// The evidence's notes, after a warning if its arithmetic is assumed.
  void note(const Evidence& evidence) const {
    if (evidence.arithmetic == Grade::kAssumed) {
      note("the arithmetic is assumed: it was not checked against silicon, whose bits may differ");
    }
    for (const std::string& text : evidence.notes) note(text);
  }
};

}  // namespace wavemma
