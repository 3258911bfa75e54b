#include "wavemma/validation/diagnose/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "wavemma/validation/diagnose/hardware_error.h"
#include "wavemma/validation/diagnose/pattern.h"
#include "wavemma/validation/diagnose/rounding.h"
#include "wavemma/validation/diagnose/screen.h"
#include "wavemma/validation/diagnose/summations/gemm_words.h"
#include "wavemma/validation/diagnose/trial.h"

namespace wavemma::diagnosis {
namespace {

bool has_cause(const std::vector<PossibleCause>& causes, CauseKind kind) {
  return std::ranges::find(causes, kind, &PossibleCause::kind) != causes.end();
}

bool is_mistake(const Scene& scene, const Account& account) {
  using enum CauseKind;
  const Summation& summation = account.summation;
  return !account.story.harmless || summation.short_sum || summation.datapath.d->width() < scene.datapath.d->width() ||
         has_cause(summation.causes, kNarrowedOutput) || has_cause(summation.causes, kOutputRounding) ||
         has_cause(summation.causes, kOverflow);
}

/// Whether the user's own instruction gives every bit, in some order.
bool is_legal(const Scene& scene, const Account& account) {
  return account.exact && account.story.causes.empty() && !is_mistake(scene, account) &&
         std::ranges::all_of(account.summation.causes,
                             [](const PossibleCause& cause) { return cause.kind == CauseKind::kKOrder; });
}

void add_causes(Account account, int group, std::vector<Cause>& causes) {
  // A host's inputs are no mistake, so they come after those that are.
  std::ranges::stable_partition(account.story.causes,
                                [](const PossibleCause& cause) { return cause.kind != CauseKind::kHostReference; });
  for (const std::vector<PossibleCause>* const list : {&account.story.causes, &account.summation.causes}) {
    for (const PossibleCause& cause : *list) causes.push_back(reported(cause, account.exact, group));
  }
}

/// Equal for accounts that say the same. A mismatch of k is one, whichever operand it is blamed on.
std::multiset<std::string> explanations_of(const Account& account) {
  std::multiset<std::string> texts;
  for (const PossibleCause& cause : account.story.causes)
    texts.insert(cause.kind == CauseKind::kKMismatch ? "" : cause.explanation);
  return texts;
}

/// f16 has xf32's precision, so it mimics that on most data.
bool mimics_xf32(const Account& best, const Account& other) {
  return has_cause(best.story.causes, CauseKind::kXf32Truncation) &&
         has_cause(other.story.causes, CauseKind::kNarrowedInput);
}

/// Takes away the causes that only name a way of summing, unless the output singles that way out. Says if it did so.
bool drop_untold_summation(const Scene& scene, Account& account) {
  const auto names_a_way = [&](const PossibleCause& cause) {
    // Every bit of a host's unnarrowed sum is no accident, even in one element.
    return cause.kind == CauseKind::kKOrder || cause.kind == CauseKind::kOtherTargetArithmetic ||
           (cause.kind == CauseKind::kHostReference && account.summation.narrows_sums());
  };
  std::vector<PossibleCause>& causes = account.summation.causes;
  if (std::ranges::none_of(causes, names_a_way) || Trial(scene, account.story).singles_out(account.summation))
    return false;
  std::erase_if(causes, names_a_way);
  return true;
}

/// Further accounts cost a GEMM each, so only a small problem gets them.
void add_alternatives(const Scene& scene, const Account& best, std::span<const Account> accounts,
                      std::vector<Cause>& causes) {
  constexpr double kMostProducts = 1 << 28;
  constexpr int kMostAccounts = 4;
  if (scene.products() > kMostProducts) return;
  std::set<std::multiset<std::string>> seen{explanations_of(best)};
  int group = 0;
  for (Account account : accounts) {
    if (group + 1 == kMostAccounts || account.exact != best.exact || mimics_xf32(best, account) ||
        !seen.insert(explanations_of(account)).second)
      continue;
    const Confirmation check = confirm(scene, account);
    if ((account.exact ? check.unequal.count : check.wrong.count) != 0) continue;
    drop_untold_summation(scene, account);
    add_causes(account, ++group, causes);
  }
}

Diagnosis explained(const Scene& scene, DiagnosisVerdict verdict, Account account,
                    std::span<const Account> others = {}) {
  Diagnosis result{.verdict = verdict, .evidence = scene.evidence};
  const bool untold = drop_untold_summation(scene, account);
  add_causes(account, 0, result.causes);
  if (!account.story.causes.empty()) add_alternatives(scene, account, others, result.causes);
  if (untold) {
    result.observations.emplace_back(
        "Another order of the sums gives every bit, but too few elements differ to tell which one the kernel has.");
  } else if (account.exact && account.story.causes.empty()) {
    result.gemm_options = gemm_words(scene, account.summation).value_or(result.gemm_options);
  }
  if (!account.exact && verdict == DiagnosisVerdict::kMistake && scene.looks_narrowed() &&
      !has_cause(account.summation.causes, CauseKind::kNarrowedOutput)) {
    result.observations.push_back(fmt::format("The output holds only {} values, while D is {}.",
                                              scene.got_precision->name, scene.output_format().name));
  }
  return result;
}

/// Why a right output has bits that were not reproduced. Nothing where the store has wiped out the evidence.
std::optional<PossibleCause> rounding_cause(Scene& scene) {
  if (scene.instruction().c->width() == 16) {
    const double own_noise = std::exchange(scene.noise, scene.wide_noise);
    const bool is_wide_sum = Screen(scene, scene.truth).fit().has_value();
    scene.noise = own_noise;
    if (is_wide_sum) return wide_sum_cause(scene);
  }
  if (scene.typed_precision()->width() < kF32.width() || scene.instruction().c->width() == 16) return std::nullopt;
  return PossibleCause{
      CauseKind::kHostReference,
      fmt::format(
          "Every element is A x B + C to within rounding, but no order or arithmetic that was tried gives these very "
          "bits. A host's matrix product differs in this way; so would a kernel with a rarer order{}.",
          scene.evidence.arithmetic == Grade::kAssumed ? ", or silicon that departs from the assumed model" : ""),
      "Expect equal bits only from the model, given the kernel's order; otherwise use " + mention("bound") + "."};
}

Account plain_account(const Scene& scene) { return {scene.truth, summation_of(scene, scene.truth)}; }

Diagnosis right_within_rounding(Scene& scene, const Account& account, const BoundCheck& check) {
  Diagnosis result = explained(scene, DiagnosisVerdict::kRight, account);
  if (account.exact || !account.story.causes.empty()) return result;
  if (const std::optional<PossibleCause> cause = check.differing == 0 ? std::nullopt : rounding_cause(scene))
    result.causes.push_back(reported(*cause, /*exact=*/false, 0));
  result.observations.push_back(
      check.differing == 0 ? "Only the signs of zeros, or the bits of NaNs, differ."
                           : fmt::format("{} of {} elements differ in their low bits.", check.differing, check.judged));
  return result;
}

Diagnosis cannot_tell(Scene& scene, const BoundCheck& check) {
  if (const std::optional<Summation> legal = find_open_summation(scene, kAnySchedule, Effort::kFull))
    return explained(scene, DiagnosisVerdict::kRight, {scene.truth, *legal, true});
  return {
      .verdict = DiagnosisVerdict::kCannotTell,
      .observations = {fmt::format("{} of {} elements differ by an amount that rounding could explain, but so could "
                                   "products that were lost. No order that was tried gives these bits.",
                                   check.undecided, check.judged),
                       "Name the kernel's order, or test with a shorter K, an f32 accumulator or the `exact` pattern."},
      .evidence = scene.evidence};
}

Diagnosis narrowed_output(const Scene& scene, const Format& format) {
  Account account = plain_account(scene);
  account.summation.causes.push_back(narrowed_output_cause(scene, format));
  return explained(scene, DiagnosisVerdict::kMistake, account);
}

/// For a wrong output that the search took for a right one, or has no account of.
std::optional<Diagnosis> wrong_without_account(const Scene& scene, const RoundingResult& rounding) {
  if (rounding.outside.count == 0) return narrowed_output(scene, *rounding.check.narrowed_to);
  if (scene.looks_narrowed()) {
    if (!check_rounding(scene, scene.truth, *scene.got_precision).check.passes()) return std::nullopt;
    return narrowed_output(scene, *scene.got_precision);
  }
  Confirmation check = confirm(scene, plain_account(scene));
  check.wrong = rounding.outside;
  return Diagnosis{.verdict = DiagnosisVerdict::kUnexplained,
                   .observations = describe_errors(scene, check),
                   .evidence = scene.evidence};
}

}  // namespace

Diagnosis legal_diagnosis(const Scene& scene, const Summation& summation, bool name_it) {
  const DiagnosisVerdict verdict = summation.causes.empty() ? DiagnosisVerdict::kMatch : DiagnosisVerdict::kRight;
  Diagnosis result{.verdict = verdict, .evidence = scene.evidence};
  if (name_it && verdict != DiagnosisVerdict::kMatch)
    result = explained(scene, verdict, {scene.truth, summation, true});
  if (name_it && verdict != DiagnosisVerdict::kMatch && scene.datapath.d->is_integer()) {
    const PossibleCause overflow{
        CauseKind::kOverflow, "Sums overflow, and saturate in other places than the model's.",
        "Keep the sums in range, or give the reference the kernel's order and clamp modifier."};
    result.causes.insert(result.causes.begin(), reported(overflow, /*exact=*/true, 0));
  }
  const Operation& used = summation.datapath.operation;
  const Operation& usual = scene.datapath.operation;
  if (*used.a != *usual.a || *used.instruction->c != *usual.instruction->c) {
    result.observations.push_back(fmt::format("These are the bits of {}, which is less precise than {}.",
                                              used.instruction->mnemonic, usual.instruction->mnemonic));
  }
  if (std::optional<std::string> error = describe_hardware_error(scene, summation))
    result.observations.push_back(std::move(*error));
  return result;
}

std::optional<Diagnosis> judge(Scene& scene, const Finding& finding) {
  const std::optional<Account>& found = finding.account;
  if (found && is_legal(scene, *found)) return legal_diagnosis(scene, found->summation, /*name_it=*/true);

  const bool mistaken = found && is_mistake(scene, *found);
  const bool seems_wrong = mistaken || !finding.pattern.empty();
  const auto as_found = [&] {
    if (found) return explained(scene, DiagnosisVerdict::kMistake, *found, finding.others);
    return Diagnosis{
        .verdict = DiagnosisVerdict::kUnexplained, .observations = finding.pattern, .evidence = scene.evidence};
  };
  if (seems_wrong && is_plainly_wrong(scene, scene.datapath)) return as_found();

  // The search's own tolerance is wider, and knows less of the hardware, so it settles nothing else.
  const Account account = found && !mistaken ? *found : plain_account(scene);
  const RoundingResult rounding = check_rounding(scene, account.story, *scene.got.format);
  const BoundCheck& check = rounding.check;
  if (check.passes()) {
    // Among thousands of candidates, one gives a few last bits by chance.
    if (mistaken && found->exact && check.differing >= kFewestWitnesses) return as_found();
    Diagnosis result = right_within_rounding(scene, account, check);
    if (std::optional<std::string> error = describe_hardware_error(scene, account.summation))
      result.observations.push_back(std::move(*error));
    return result;
  }
  if (seems_wrong) return as_found();
  if (check.verdict() == BoundVerdict::kCannotTell)
    return account.exact ? right_within_rounding(scene, account, check) : cannot_tell(scene, check);
  if (account.exact) {
    if (Diagnosis result = as_found(); !result.causes.empty()) return result;
  }
  return wrong_without_account(scene, rounding);
}

}  // namespace wavemma::diagnosis
