#include "wavemma/io/front.h"

namespace wavemma {

void Front::note(std::string_view text) const {
  if (on_note) on_note(text);
}

void Front::note(const Evidence& evidence) const {
  if (evidence.arithmetic == Grade::kAssumed) {
    note("the arithmetic is assumed: it was not checked against silicon, whose bits may differ");
  }
  for (const std::string& text : evidence.notes) note(text);
}

}  // namespace wavemma
