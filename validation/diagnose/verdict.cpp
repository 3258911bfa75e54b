#include "wavemma/validation/diagnose/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wavemma/sim/gemm/request.h"
#include "wavemma/validation/diagnose/estimator.h"
#include "wavemma/validation/diagnose/hardware_error.h"
#include "wavemma/validation/diagnose/pattern.h"
#include "wavemma/validation/diagnose/rounding.h"
#include "wavemma/validation/diagnose/summation_tester.h"

namespace wavemma::diagnosis {
namespace {

bool has_cause(const std::vector<PossibleCause>& causes, CauseKind kind) {
  return std::ranges::find(causes, kind, &PossibleCause::kind) != causes.end();
}

bool is_mistake(const GemmTest& test, const Hypothesis& hypothesis) {
  using enum CauseKind;
  const Summation& summation = hypothesis.summation;
  return !hypothesis.flow.harmless || summation.short_sum || summation.datapath.d->width() < test.datapath.d->width() ||
         has_cause(summation.causes, kNarrowedOutput) || has_cause(summation.causes, kOutputRounding) ||
         has_cause(summation.causes, kOverflow);
}

/// Whether the user's own instruction gives every bit, in some order.
bool is_legal(const GemmTest& test, const Hypothesis& hypothesis) {
  return hypothesis.exact && hypothesis.flow.causes.empty() && !is_mistake(test, hypothesis) &&
         std::ranges::all_of(hypothesis.summation.causes,
                             [](const PossibleCause& cause) { return cause.kind == CauseKind::kKOrder; });
}

void add_causes(Hypothesis hypothesis, int group, std::vector<Cause>& causes) {
  // A host's inputs are no mistake, so they come after those that are.
  std::ranges::stable_partition(hypothesis.flow.causes,
                                [](const PossibleCause& cause) { return cause.kind != CauseKind::kHostReference; });
  for (const std::vector<PossibleCause>* const list : {&hypothesis.flow.causes, &hypothesis.summation.causes}) {
    for (const PossibleCause& cause : *list) causes.push_back(reported(cause, hypothesis.exact, group));
  }
}

/// Whether a reader would see the same twice. A mismatch of k is one mistake, whichever operand it is blamed on.
bool reads_alike(const Hypothesis& one, const Hypothesis& other) {
  return std::ranges::is_permutation(
      one.flow.causes, other.flow.causes, [](const PossibleCause& x, const PossibleCause& y) {
        return x.kind == y.kind && (x.kind == CauseKind::kKMismatch || x.explanation == y.explanation);
      });
}

/// f16 has xf32's precision, so it mimics that on most data.
bool mimics_xf32(const Hypothesis& best, const Hypothesis& other) {
  return has_cause(best.flow.causes, CauseKind::kXf32Truncation) &&
         has_cause(other.flow.causes, CauseKind::kNarrowedInput);
}

/// Takes away the causes that only name a way of summing, unless the output singles that way out. Says if it did so.
bool drop_untold_summation(const GemmTest& test, Hypothesis& hypothesis) {
  const auto names_a_way = [&](const PossibleCause& cause) {
    // Every bit of a CPU's unnarrowed sum is no accident, even in one element.
    return cause.kind == CauseKind::kKOrder || cause.kind == CauseKind::kOtherTargetArithmetic ||
           (cause.kind == CauseKind::kHostReference && hypothesis.summation.narrows_sums());
  };
  std::vector<PossibleCause>& causes = hypothesis.summation.causes;
  if (std::ranges::none_of(causes, names_a_way) ||
      SummationTester(test, hypothesis.flow).singles_out(hypothesis.summation))
    return false;
  std::erase_if(causes, names_a_way);
  return true;
}

/// Further hypotheses cost a GEMM each, so only a small problem gets them.
void add_alternatives(const GemmTest& test, const Hypothesis& best, std::span<const Hypothesis> hypotheses,
                      std::vector<Cause>& causes) {
  constexpr double kMostProducts = 1 << 28;
  constexpr int kMostHypotheses = 4;  // More would bury the first.
  if (test.products() > kMostProducts) return;
  std::vector<Hypothesis> seen{best};
  int group = 0;
  for (Hypothesis hypothesis : hypotheses) {
    if (group + 1 == kMostHypotheses || hypothesis.exact != best.exact || mimics_xf32(best, hypothesis) ||
        std::ranges::any_of(seen, [&](const Hypothesis& other) { return reads_alike(hypothesis, other); }))
      continue;
    seen.push_back(hypothesis);
    const Confirmation check = confirm(test, hypothesis);
    if ((hypothesis.exact ? check.unequal.count : check.wrong.count) != 0) continue;
    drop_untold_summation(test, hypothesis);
    add_causes(hypothesis, ++group, causes);
  }
}

Diagnosis explained(const GemmTest& test, DiagnosisVerdict verdict, Hypothesis hypothesis,
                    std::span<const Hypothesis> others = {}) {
  Diagnosis result{.verdict = verdict, .evidence = test.evidence};
  const bool untold = drop_untold_summation(test, hypothesis);
  add_causes(hypothesis, 0, result.causes);
  if (!hypothesis.flow.causes.empty()) add_alternatives(test, hypothesis, others, result.causes);
  if (untold) {
    result.observations.emplace_back(
        "Another order of the sums gives every bit, but too few elements differ to tell which one the kernel has.");
  } else if (hypothesis.exact && hypothesis.flow.causes.empty()) {
    result.gemm_options = gemm_options_for(test, hypothesis.summation);
  }
  if (!hypothesis.exact && verdict == DiagnosisVerdict::kMistake && test.looks_narrowed() &&
      !has_cause(hypothesis.summation.causes, CauseKind::kNarrowedOutput)) {
    result.observations.push_back(fmt::format("The output holds only {} values, while D is {}.",
                                              test.got_precision->name, test.output_format().name));
  }
  return result;
}

/// Why a right output has bits that were not reproduced. Nothing where the store has wiped out the evidence.
std::optional<PossibleCause> rounding_cause(GemmTest& test) {
  if (test.instruction().c->width() == 16) {
    const double own_noise = std::exchange(test.noise, test.wide_noise);
    const bool is_wide_sum = Estimator(test, test.intended).fit().has_value();
    test.noise = own_noise;
    if (is_wide_sum) return wide_sum_cause(test);
  }
  if (test.typed_precision()->width() < kF32.width() || test.instruction().c->width() == 16) return std::nullopt;
  return PossibleCause{
      CauseKind::kHostReference,
      fmt::format(
          "Every element is A x B + C to within rounding, but no order or arithmetic that was tried gives these very "
          "bits. A CPU's matrix product differs in this way; so would a kernel with a rarer order{}.",
          test.evidence.arithmetic == Grade::kAssumed ? ", or silicon that departs from the assumed model" : ""),
      "Expect equal bits only from the model, given the kernel's order; otherwise use " + mention("bound") + "."};
}

Diagnosis right_within_rounding(GemmTest& test, const Hypothesis& hypothesis, const BoundCheck& check) {
  Diagnosis result = explained(test, DiagnosisVerdict::kRight, hypothesis);
  if (hypothesis.exact && !result.causes.empty()) result.observations.push_back(describe_precision(test));
  if (hypothesis.exact || !hypothesis.flow.causes.empty()) return result;
  if (const std::optional<PossibleCause> cause = check.differing == 0 ? std::nullopt : rounding_cause(test))
    result.causes.push_back(reported(*cause, /*exact=*/false, 0));
  result.observations.push_back(
      check.differing == 0 ? "Only the signs of zeros, or the bits of NaNs, differ."
                           : fmt::format("{} of {} elements differ in their low bits.", check.differing, check.judged));
  return result;
}

Diagnosis cannot_tell(GemmTest& test, const BoundCheck& check) {
  if (const std::optional<Summation> legal = search_open_summations(test, kAnySchedule, Effort::kFull).found)
    return explained(test, DiagnosisVerdict::kRight, {test.intended, *legal, true});
  return {
      .verdict = DiagnosisVerdict::kCannotTell,
      .observations = {fmt::format("{} of {} elements differ by an amount that rounding could explain, but so could "
                                   "products that were lost. No order that was tried gives these bits.",
                                   check.undecided, check.judged),
                       "Name the kernel's order, or test with a shorter K, an f32 accumulator or the `exact` pattern."},
      .evidence = test.evidence};
}

Diagnosis narrowed_output(const GemmTest& test, const Format& format) {
  Hypothesis hypothesis = plain_hypothesis(test);
  hypothesis.summation.causes.push_back(narrowed_output_cause(test, format));
  return explained(test, DiagnosisVerdict::kMistake, hypothesis);
}

/// For a wrong output that the search took for a right one, or has no hypothesis of.
std::optional<Diagnosis> wrong_without_hypothesis(const GemmTest& test, const RoundingResult& rounding) {
  if (rounding.outside.count == 0) return narrowed_output(test, *rounding.check.narrowed_to);
  if (test.looks_narrowed()) {
    if (!check_rounding(test, test.intended, *test.got_precision).check.passes()) return std::nullopt;
    return narrowed_output(test, *test.got_precision);
  }
  Confirmation check = confirm(test, plain_hypothesis(test));
  check.wrong = rounding.outside;
  return Diagnosis{.verdict = DiagnosisVerdict::kUnexplained,
                   .observations = describe_errors(test, check),
                   .evidence = test.evidence};
}

}  // namespace

std::vector<Setting> gemm_options_for(const GemmTest& test, const Summation& summation) {
  if (summation.in_f64 || summation.short_sum) return {};
  std::vector<Setting> settings;
  const auto add = [&](bool wanted, const char* option, const OptionValue& value) {
    if (wanted) settings.push_back({option, value});
  };
  const Operation& operation = summation.datapath.operation;
  const Instruction& i = *operation.instruction;
  const std::string modifiers = to_string(operation.modifiers);
  const bool other = &i != &test.instruction();
  add(other, "target", std::string(i.target->name));
  add(other, "instruction", i.mnemonic);
  add(other && i.wave != i.target->default_wave, "wave", i.wave);
  add(other ? !modifiers.empty() : modifiers != to_string(test.datapath.operation.modifiers), "modifiers", modifiers);
  add(summation.datapath.arithmetic.name != (other ? std::string(operation.arithmetic) : test.datapath.arithmetic.name),
      "arithmetic", summation.datapath.arithmetic.name);
  for (const Setting& setting : settings_for({summation.schedule, summation.epilogue})) settings.push_back(setting);
  return settings;
}

Diagnosis legal_diagnosis(const GemmTest& test, const Summation& summation, bool name_it) {
  const DiagnosisVerdict verdict = summation.causes.empty() ? DiagnosisVerdict::kMatch : DiagnosisVerdict::kRight;
  Diagnosis result{.verdict = verdict, .evidence = test.evidence};
  if (name_it && verdict != DiagnosisVerdict::kMatch)
    result = explained(test, verdict, {test.intended, summation, true});
  if (name_it && verdict != DiagnosisVerdict::kMatch && test.sums_integers()) {
    const PossibleCause overflow{
        CauseKind::kOverflow, "Sums overflow, and saturate in other places than the model's.",
        "Keep the sums in range, or give the reference the kernel's order and clamp modifier."};
    result.causes.insert(result.causes.begin(), reported(overflow, /*exact=*/true, 0));
  }
  const Operation& used = summation.datapath.operation;
  const Operation& usual = test.datapath.operation;
  if (*used.a != *usual.a || *used.instruction->c != *usual.instruction->c) {
    const CauseKind loss = *used.a != *usual.a ? CauseKind::kXf32Truncation : CauseKind::kNarrowAccumulator;
    if (!result.causes.empty()) result.causes.front().name = name_of(loss);
    result.observations.push_back(fmt::format("These are the bits of {}, which is less precise than {}.",
                                              used.instruction->mnemonic, usual.instruction->mnemonic));
  }
  if (std::optional<std::string> error = describe_hardware_error(test, summation))
    result.observations.push_back(std::move(*error));
  return result;
}

std::optional<Diagnosis> hidden_mistake(GemmTest& test, Index differing) {
  if (differing < kFewestWitnesses) return std::nullopt;
  const std::vector<Hypothesis> found = find_exact_mistakes(test);
  if (found.empty() || confirm(test, found.front()).unequal.count != 0 ||
      search_open_summations(test, kAnySchedule, Effort::kQuick).found)
    return std::nullopt;
  return explained(test, DiagnosisVerdict::kMistake, found.front(), found);
}

std::optional<Diagnosis> judge(GemmTest& test, const SearchResult& searched) {
  const std::optional<Hypothesis>& found = searched.hypothesis;
  if (found && is_legal(test, *found)) return legal_diagnosis(test, found->summation, /*name_it=*/true);

  const bool mistaken = found && is_mistake(test, *found);
  const bool seems_wrong = mistaken || searched.met_errors();
  const auto as_found = [&] {
    Diagnosis result{.verdict = searched.parts.empty() ? DiagnosisVerdict::kUnexplained : DiagnosisVerdict::kMistake,
                     .causes = searched.parts,
                     .evidence = test.evidence};
    if (found) result = explained(test, DiagnosisVerdict::kMistake, *found, searched.others);
    std::ranges::copy(searched.observations, std::back_inserter(result.observations));
    return result;
  };
  if (seems_wrong && is_plainly_wrong(test, test.datapath)) return as_found();

  // The search's own tolerance is wider, and knows less of the hardware, so it settles nothing else.
  const Hypothesis hypothesis = found && !mistaken ? *found : plain_hypothesis(test);
  const RoundingResult rounding = check_rounding(test, hypothesis.flow, *test.got.format);
  const BoundCheck& check = rounding.check;
  if (check.passes()) {
    // Among thousands of candidates, one gives a few last bits by chance.
    if (mistaken && found->exact && check.differing >= kFewestWitnesses) return as_found();
    Diagnosis result = right_within_rounding(test, hypothesis, check);
    if (std::optional<std::string> error = describe_hardware_error(test, hypothesis.summation))
      result.observations.push_back(std::move(*error));
    return result;
  }
  if (seems_wrong) return as_found();
  if (check.verdict() == BoundVerdict::kCannotTell)
    return hypothesis.exact ? right_within_rounding(test, hypothesis, check) : cannot_tell(test, check);
  if (hypothesis.exact) {
    if (Diagnosis result = as_found(); !result.causes.empty()) return result;
  }
  return wrong_without_hypothesis(test, rounding);
}

}  // namespace wavemma::diagnosis
