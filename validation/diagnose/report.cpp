// A diagnosis as text and as JSON.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "wavemma/support/text.h"
#include "wavemma/validation/diagnose/diagnose.h"

namespace wavemma {
namespace {

std::string headline(const Diagnosis& diagnosis) {
  const auto first_group = std::ranges::count(diagnosis.causes, 0, &Cause::group);
  const bool exact = diagnosis.causes.empty() || diagnosis.causes.front().exact;
  switch (diagnosis.verdict) {
    case DiagnosisVerdict::kMatch:
      return "The output is the model's, bit for bit.";
    case DiagnosisVerdict::kRight:
      return fmt::format("The output differs from the model's only by rounding: the kernel is right.{}",
                         exact && !diagnosis.causes.empty() ? " This reproduces it exactly:" : "");
    case DiagnosisVerdict::kCannotTell:
      return "The output differs from the model's, and these inputs cannot tell whether the kernel is right.";
    case DiagnosisVerdict::kMistake:
      return fmt::format("The output differs from the model's. {} {}:",
                         first_group == 1 ? "This reproduces" : "Together, these reproduce",
                         exact ? "it exactly" : "it, though not bit for bit");
    case DiagnosisVerdict::kUnexplained:
      break;
  }
  return "The output differs from the model's, and no mistake that was tried reproduces it, alone or with a second.";
}

}  // namespace

std::string_view name_of(DiagnosisVerdict verdict) {
  constexpr std::array<std::string_view, 5> kNames{"match", "right", "cannot-tell", "mistake", "unexplained"};
  return kNames[static_cast<std::size_t>(verdict)];
}

std::string to_string(const Diagnosis& diagnosis, OptionStyle style) {
  std::string text =
      wrap_words("", (diagnosis.batch ? fmt::format("Batch {}: ", *diagnosis.batch) : "") + headline(diagnosis));
  int group = 0;
  for (const Cause& cause : diagnosis.causes) {
    if (std::exchange(group, cause.group) != cause.group) text += "\nWith these inputs, so does this:\n";
    text += fmt::format("\n  {}\n{}{}", cause.name, wrap_words("    ", cause.explanation),
                        wrap_words("    Fix: ", cause.fix));
  }
  if (!diagnosis.observations.empty()) text += "\n";
  for (const std::string& observation : diagnosis.observations) text += wrap_words("  ", observation);
  if (!diagnosis.gemm_options.empty()) text += "\n  gemm options: " + spell(diagnosis.gemm_options, style) + "\n";
  return spell(text, style);
}

Json diagnosis_json(const Diagnosis& diagnosis) {
  Json causes = Json::array();
  for (const Cause& cause : diagnosis.causes) {
    causes.push(Json::object({{"name", cause.name},
                              {"explanation", cause.explanation},
                              {"fix", cause.fix},
                              {"exact", cause.exact},
                              {"group", cause.group}}));
  }
  Json object = Json::object({{"match", diagnosis.matches()},
                              {"verdict", name_of(diagnosis.verdict)},
                              {"causes", causes},
                              {"gemm_options", Json::array_of(command_words(diagnosis.gemm_options))},
                              {"observations", Json::array_of(diagnosis.observations)}});
  if (diagnosis.batch) object.set("batch", *diagnosis.batch);
  set_evidence(object, diagnosis.evidence);
  return object;
}

}  // namespace wavemma
