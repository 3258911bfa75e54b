// How well an answer is known.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "wavemma/support/json.h"

namespace wavemma {

/// In ascending order of confidence.
enum class Grade {
  kAssumed,    ///< Carried over from a relative or from compilers; not claimed bit-accurate.
  kPublished,  ///< Follows AMD's documentation, or a published model that its authors checked on silicon.
  kMeasured,   ///< Reproduces outputs captured on that architecture's silicon, for that kind of instruction.
};

[[nodiscard]] std::string_view name_of(Grade grade);

struct Evidence {
  Grade layout = Grade::kAssumed;
  Grade arithmetic = Grade::kAssumed;
  /// Why this answer's grades are below its instruction's, and warnings that go with it.
  std::vector<std::string> notes;

  /// Adds a note, once.
  void add_note(std::string_view note);
  /// For a modifier or an input with which silicon may read other operands than the model does.
  void assume_all(std::string_view reason);
  void assume_arithmetic(std::string_view reason);
  /// For an input that AMD's own libraries rely on, but that no capture has.
  void limit_to_published();
  /// For an answer that also rests on another: takes the lower of each grade, and the other's notes.
  void lower_to(const Evidence& other);
};

/// `{"layout": GRADE, "arithmetic": GRADE}`.
[[nodiscard]] Json grades_json(const Evidence& evidence);

/// Adds `"grade"` to an object, and `"notes"` if there are any.
void set_evidence(Json& object, const Evidence& evidence);

}  // namespace wavemma
