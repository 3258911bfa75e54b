#include "wavemma/isa/evidence.h"

#include <algorithm>

namespace wavemma {

std::string_view name_of(Grade grade) {
  if (grade == Grade::kMeasured) return "measured";
  return grade == Grade::kPublished ? "published" : "assumed";
}

void Evidence::add_note(std::string_view note) {
  if (std::ranges::find(notes, note) == notes.end()) notes.emplace_back(note);
}

void Evidence::assume_all(std::string_view reason) {
  layout = Grade::kAssumed;
  assume_arithmetic(reason);
}

void Evidence::assume_arithmetic(std::string_view reason) {
  arithmetic = Grade::kAssumed;
  add_note(reason);
}

void Evidence::limit_to_published() { lower_to({.layout = Grade::kPublished, .arithmetic = Grade::kPublished}); }

void Evidence::lower_to(const Evidence& other) {
  layout = std::min(layout, other.layout);
  arithmetic = std::min(arithmetic, other.arithmetic);
  for (const std::string& note : other.notes) add_note(note);
}

Json grades_json(const Evidence& evidence) {
  return Json::object({{"layout", name_of(evidence.layout)}, {"arithmetic", name_of(evidence.arithmetic)}});
}

void set_evidence(Json& object, const Evidence& evidence) {
  object.set("grade", grades_json(evidence));
  if (!evidence.notes.empty()) object.set("notes", Json::array_of(evidence.notes));
}

}  // namespace wavemma
