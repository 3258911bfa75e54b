// Search on a sample, confirm on everything; what a confirmation fails on joins the sample for the next search.
//
// The folder's words, each defined in the header named:
//
//     Scene         scene.h         what is given: the user's GEMM, the output, and a sample of its elements
//     Story         story.h         what a kernel may have computed: which codes met, and where the sums went
//     Mistake       story.h         one change to a story; mistakes/ lists them, or solves for them
//     Summation     replay.h        how a story's products are added up; summations/ lists the other ways
//     Account       search.h        a story with a summation, which is all that decides an output's bits
//
// An account passes three tests, each dearer than the one before:
//
//     Screen        screen.h        the story on the sample, in f64, to within rounding
//     Trial         trial.h         its summations on a block of D, bit for bit, by a Replay through the model
//     Confirmation  confirmation.h  the best account on all of D
//
// search.cpp decides what meets the first two, and in which order. If nothing passes, pattern.h describes the errors.

#include "wavemma/validation/diagnose/diagnose.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "wavemma/isa/error.h"
#include "wavemma/sim/vector/float_environment.h"
#include "wavemma/validation/diagnose/pattern.h"
#include "wavemma/validation/diagnose/screen.h"
#include "wavemma/validation/diagnose/summations/gemm_words.h"
#include "wavemma/validation/diagnose/trial.h"

namespace wavemma {
namespace diagnosis {
namespace {

/// The side of the part of a large output that is looked at before all of it.
constexpr Index kCorner = 512;

/// Whether it is the user's GEMM as it was given.
bool is_plain(const Scene& scene, const Account& account) {
  const Summation& summation = account.summation;
  return account.story.causes.empty() && summation.causes.empty() &&
         summation.epilogue.format == scene.options.epilogue.format;
}

/// A right output whose bits were not reproduced.
PossibleCause rounding_cause(Scene& scene) {
  if (scene.instruction().c->width() == 16) {
    const double own_noise = std::exchange(scene.noise, scene.wide_noise);
    const bool is_wide_sum = Screen(scene, scene.truth).fit().has_value();
    scene.noise = own_noise;
    if (is_wide_sum) return wide_sum_cause(scene);
  }
  return {
      CauseKind::kHostReference,
      fmt::format(
          "Every element is A x B + C to within rounding, but no order or arithmetic that was tried gives these very "
          "bits. A host's matrix product differs in this way; so would a kernel with a rarer order{}.",
          scene.evidence.arithmetic == Grade::kAssumed ? ", or silicon that departs from the assumed model" : ""),
      "Expect equal bits only from the model, given the kernel's order; otherwise use `compare --bound`."};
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

/// Further accounts cost a GEMM each, so only a small problem gets them.
void add_alternatives(const Scene& scene, const Account& best, std::span<const Account> accounts,
                      std::vector<Cause>& causes) {
  constexpr double kMostProducts = 1 << 28;
  constexpr int kMostAccounts = 4;
  if (scene.products() > kMostProducts) return;
  std::set<std::multiset<std::string>> seen{explanations_of(best)};
  int group = 0;
  for (const Account& account : accounts) {
    if (group + 1 == kMostAccounts || account.exact != best.exact || !seen.insert(explanations_of(account)).second)
      continue;
    const Confirmation check = confirm(scene, account);
    if ((account.exact ? check.unequal.count : check.wrong.count) == 0) add_causes(account, ++group, causes);
  }
}

Diagnosis explained(Scene& scene, const Account& account, const Confirmation& check, std::span<const Account> others) {
  Diagnosis result{.evidence = scene.evidence};
  if (account.exact && is_plain(scene, account)) return result;
  const bool short_sum =
      account.summation.short_sum || account.summation.datapath.d->width() < scene.datapath.d->width();
  result.verdict = account.story.harmless && !short_sum ? DiagnosisVerdict::kRight : DiagnosisVerdict::kMistake;
  add_causes(account, 0, result.causes);
  if (!account.story.causes.empty()) add_alternatives(scene, account, others, result.causes);
  if (result.causes.empty() && !account.exact)
    result.causes.push_back(reported(rounding_cause(scene), /*exact=*/false, 0));

  const bool narrowed = scene.got_precision->width() < scene.output_format().width();
  if (narrowed && (!account.exact || account.summation.epilogue.format != scene.options.epilogue.format)) {
    result.observations.push_back(
        fmt::format("The output holds only {} values, while D is {}: it was rounded once more.",
                    scene.got_precision->name, scene.output_format().name));
  } else if (!account.exact && account.story.causes.empty()) {
    result.observations.push_back(
        fmt::format("{} of {} elements differ in their low bits.", check.unequal.count, check.unequal.flags.size()));
  }
  if (account.exact && account.story.causes.empty())
    result.gemm_options = gemm_words(scene, account.summation).value_or(result.gemm_options);
  return result;
}

/// `check` is that of the story without mistakes.
Diagnosis unexplained(const Scene& scene, const Confirmation& check) {
  Diagnosis result{.verdict = DiagnosisVerdict::kUnexplained, .evidence = scene.evidence};
  if (check.wrong.count == 0) {
    result.observations.push_back(
        fmt::format("{} of {} elements differ. The model's own rounding or modifiers take it so far from A x B + C "
                    "that only equal bits could tell a cause.",
                    check.unequal.count, check.unequal.flags.size()));
    return result;
  }
  const Pattern pattern = find_pattern(scene, check);
  result.observations = pattern.sentences;
  if (pattern.cause) {
    result.verdict = DiagnosisVerdict::kMistake;
    result.causes.push_back(reported(*pattern.cause, /*exact=*/false, 0));
  }
  return result;
}

/// If most elements are wrong, one corner of a large output shows the pattern.
std::optional<Diagnosis> unexplained_by_corner(const Scene& scene, const Account& plain) {
  if (std::min(scene.got.rows, scene.got.cols) < 2 * kCorner) return std::nullopt;
  const Confirmation corner = confirm(scene, plain, kCorner);
  if (2 * corner.wrong.count <= kCorner * kCorner) return std::nullopt;
  Diagnosis result = unexplained(scene, corner);
  result.observations.insert(result.observations.begin(), fmt::format("In the first {} rows and columns:", kCorner));
  return result.causes.empty() ? std::optional(result) : std::nullopt;
}

/// Where the model itself fails the screen, the search has tried no other summation.
std::optional<Diagnosis> explained_by_bits_alone(Scene& scene, const Confirmation& plain_check) {
  scene.add_to_sample(plain_check.unequal.examples);
  const std::optional<Summation> summation = Trial(scene, scene.truth).find(Reach::kAll);
  if (!summation) return std::nullopt;
  const Account account{scene.truth, *summation, true};
  const Confirmation check = confirm(scene, account);
  return check.unequal.count == 0 ? std::optional(explained(scene, account, check, {})) : std::nullopt;
}

/// When the search has found nothing. `plain_check` is that of the story without mistakes, if it has been made.
Diagnosis without_account(Scene& scene, std::optional<Confirmation> plain_check) {
  if (!plain_check) {
    const Account plain{scene.truth, summation_of(scene, scene.truth)};
    if (const std::optional<Diagnosis> result = unexplained_by_corner(scene, plain)) return *result;
    plain_check = confirm(scene, plain);
  }
  if (plain_check->wrong.count == 0) {
    if (const std::optional<Diagnosis> result = explained_by_bits_alone(scene, *plain_check)) return *result;
  }
  return unexplained(scene, *plain_check);
}

Diagnosis diagnose_scene(Scene& scene) {
  constexpr int kRounds = 6;
  constexpr int kRoundsForBits = 4;
  if (scene.sample.empty()) return {.evidence = scene.evidence};
  std::optional<Confirmation> plain_check;
  std::optional<Diagnosis> inexact;
  for (int round = 0; round < kRounds; ++round) {
    const std::vector<Account> accounts = find_accounts(scene, round < kRoundsForBits);
    if (accounts.empty() || (inexact && !accounts.front().exact)) break;
    Account account = accounts.front();
    if (account.exact && account.story.causes.empty() && scene.is_large()) {
      // Where sums are nearly exact, two orders may differ in one element of ten thousand.
      const std::vector<Cell> unequal = confirm(scene, account, kCorner).unequal.examples;
      scene.add_to_sample(unequal);
      if (!unequal.empty()) continue;
    }
    const bool plain = is_plain(scene, account);
    Confirmation check = plain && plain_check ? *plain_check : confirm(scene, account);
    const bool was_exact = std::exchange(account.exact, check.unequal.count == 0 && !account.rounded_again);
    if (account.exact) return explained(scene, account, check, accounts);
    if (check.wrong.count == 0) {
      // Without the bits, nothing shows that the order was this one.
      if (was_exact && !account.summation.short_sum) account.summation = summation_of(scene, account.story);
      inexact = explained(scene, account, check, accounts);
      if (!was_exact) break;
    }
    scene.add_to_sample(check.wrong.count == 0 ? check.unequal.examples : check.wrong.examples);
    if (plain) plain_check = std::move(check);
  }
  return inexact ? *inexact : without_account(scene, std::move(plain_check));
}

/// An unsigned array holds codes: of D's format, or else of bf16, for which NumPy has no type.
MatrixView as_numbers(const MatrixView& got, const Format& expected) {
  if (!got.present() || !got.format->is_integer() || got.format->is_signed || *got.format == expected) return got;
  if (*got.format == code_format(expected)) return got.as(container_format(expected));
  if (*got.format == kU16) return got.as(kBf16);
  throw Error(fmt::format("the output is {}, which holds neither numbers nor codes of {}; name its format",
                          got.format->name, expected.name));
}

Diagnosis diagnose_matrix(const Datapath& datapath, const GemmOperands& operands, const MatrixView& got,
                          const GemmOptions& options, const std::array<MatrixView, 2>& unrounded) {
  const DefaultFloatEnvironment environment;
  Scene scene(datapath, operands, as_numbers(got, result_format(datapath, options.epilogue)), options, unrounded);
  return diagnose_scene(scene);
}

}  // namespace
}  // namespace diagnosis

Diagnosis diagnose(const Datapath& datapath, const GemmOperands& operands, const MatrixView& got,
                   const GemmOptions& options) {
  return diagnosis::diagnose_matrix(datapath, operands, got, options, {});
}

Diagnosis diagnose(const GemmProblem& problem, const Tensor& got, const DiagnoseOptions& options) {
  if (!problem.sample.empty()) throw Error("a diagnosis needs all of D, not a sample");
  const GemmSize size = problem.size();
  const Index batches = problem.batches();
  const bool is_vector =
      got.shape.size() == 1 && batches == 1 && std::min(size.m, size.n) == 1 && got.entries() == size.m * size.n;
  const bool is_stack =
      got.shape == problem.whole_shape() || (batches == 1 && got.shape.size() >= 2 && got.batches() == 1 &&
                                             got.shape.back() == size.n && got.shape.end()[-2] == size.m);
  if (!is_vector && !is_stack)
    throw Error(fmt::format("the output is {}, but D is {}", shape_text(got.shape), shape_text(problem.whole_shape())));

  Diagnosis worst{.evidence = problem.datapath.operation.evidence};
  if (got.entries() == 0 && batches > 1) return worst;  // There may be billions of empty batches.
  for (Index batch = 0; batch < batches && worst.verdict < DiagnosisVerdict::kMistake; ++batch) {
    const auto unrounded = [&](const Tensor& tensor, Operand operand, bool transposed) {
      if (tensor.format == nullptr || tensor.untyped || tensor.format->is_integer() ||
          tensor.shape != problem.inputs[operand].shape)
        return MatrixView();
      const MatrixView stored = tensor.matrix(tensor.batches() == 1 ? 0 : batch);
      return transposed ? stored.transposed() : stored;
    };
    const MatrixView output = got.matrix(batch);
    Diagnosis found = diagnosis::diagnose_matrix(problem.datapath, problem.operands(batch),
                                                 output.rows == size.m ? output : output.transposed(), problem.options,
                                                 {unrounded(options.unrounded_a, Operand::kA, problem.transpose_a),
                                                  unrounded(options.unrounded_b, Operand::kB, problem.transpose_b)});
    if (batches > 1 && !found.matches()) found.batch = batch;
    if (batch == 0 || found.verdict > worst.verdict) worst = std::move(found);
  }
  return worst;
}

}  // namespace wavemma
