// The search runs on a sample of D, and its answer is confirmed on all of D. Elements that refute an answer join the
// sample for the next search.
//
//     GemmTest         gemm_test.h         the user's GEMM, the kernel's output, and the sample
//     Dataflow         dataflow.h          which values a kernel multiplied, and where it stored the sums
//     Mistake          dataflow.h          one change to a dataflow; mistakes/ lists them, or solves for them
//     Summation        replay.h            the order and rounding of the sums; summations/ lists the alternatives
//     Hypothesis       search.h            a dataflow with a summation, which together decide every bit
//
// A hypothesis must pass three checks, each slower than the one before:
//
//     Estimator        estimator.h         the dataflow on the sample, in f64, to within rounding
//     SummationTester  summation_tester.h  its summations on a block of D, bit for bit, replayed through the model
//     Confirmation     confirmation.h      the best hypothesis on all of D
//
// search.cpp orders the candidates, and rounds.cpp repeats it. If none passes, cause_search.cpp goes on to:
//
//     parts/             the wrong regions and batches, each searched alone, looked up elsewhere, or found unwritten
//     structure/         errors that a few fitted numbers describe
//     coarse_rounding.h  the same again, beneath the rounding of a variant
//     pattern.h          a description of the errors
//
// All these only find causes. verdict.h decides whether the output is right, and variants/ knows the right kernels
// that are not one chain of the instruction.

#include "wavemma/validation/diagnose/diagnose.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "wavemma/sim/vector/float_environment.h"
#include "wavemma/validation/diagnose/estimator.h"
#include "wavemma/validation/diagnose/hardware_error.h"
#include "wavemma/validation/diagnose/parts/batches.h"
#include "wavemma/validation/diagnose/rounding.h"
#include "wavemma/validation/diagnose/summation_tester.h"
#include "wavemma/validation/diagnose/variants/variants.h"
#include "wavemma/validation/diagnose/verdict.h"

namespace wavemma {
namespace diagnosis {
namespace {

/// Nothing unless the output is within the tolerance.
std::optional<Diagnosis> within_rounding(GemmTest& test) {
  if (is_plainly_wrong(test, test.datapath)) return std::nullopt;
  const BoundCheck check = check_rounding(test, test.intended, *test.got.format).check;
  if (!check.passes()) return std::nullopt;
  if (std::optional<Diagnosis> mistake = hidden_mistake(test, check.differing)) return mistake;
  Diagnosis result{.verdict = DiagnosisVerdict::kRight, .evidence = test.evidence};
  if (const auto error = describe_hardware_error(test, summation_of(test, test.intended)))
    result.observations.push_back(*error);
  return result;
}

/// A kernel that was built for f16 writes into an array of bf16, or the reverse.
std::optional<Diagnosis> in_the_other_16_bit_format(const GemmTest& test) {
  const Format& own = *test.got.format;
  if (own != kF16 && own != kBf16) return std::nullopt;
  GemmOptions options = test.options;
  options.epilogue.format = own == kF16 ? &kBf16 : &kF16;
  const std::unique_ptr<GemmTest> other =
      make_test(test.datapath, test.operands, test.got.as(*options.epilogue.format), options);
  if (other->is_flat || wrong_share(*other) != 0) return std::nullopt;
  const Confirmation check = confirm(*other, plain_hypothesis(*other));
  if (check.wrong.count != 0) return std::nullopt;
  const PossibleCause cause{CauseKind::kWrongFormat,
                            fmt::format("D is stored as {} but read as {}.", options.epilogue.format->name, own.name),
                            "Call the kernel that was built for the output's type."};
  return Diagnosis{.verdict = DiagnosisVerdict::kMistake,
                   .causes = {reported(cause, check.unequal.count == 0, 0)},
                   .evidence = test.evidence};
}

/// One output on its way to a verdict.
class Examination {
 public:
  Examination(GemmTest& test, const OpenChoices& open, std::optional<Demand> demand)
      : test_(test), open_(open), demand_(demand) {}

  /// Nothing unless the output has legal bits, meets the demand in another way, or is that of a known variant.
  [[nodiscard]] std::optional<Diagnosis> without_search() {
    if (test_.sample.empty()) return Diagnosis{.evidence = test_.evidence, .has_bits_as_named = true};
    // Errors of this size also suit hundreds of splits with a 16-bit accumulator, which take longer to rule out.
    const bool is_variant_likely = demand_ != Demand::kBits && test_.is_large() && may_have_atomics(test_) &&
                                   is_plainly_wrong(test_, test_.datapath);
    std::optional<Diagnosis> variant = is_variant_likely ? recognise_variant(test_, open_) : std::nullopt;
    if (variant && variant->meets(Demand::kWithinRounding)) return variant;
    std::optional<Diagnosis> result = by_legal_bits(demand_ == Demand::kBits ? Effort::kFull : Effort::kQuick);
    if (!result && demand_ == Demand::kWithinRounding) result = within_rounding(test_);
    if (result) return result;
    return is_variant_likely ? variant : recognise_variant(test_, open_);
  }

  [[nodiscard]] Diagnosis diagnosis() {
    const std::optional<Diagnosis> known = without_search();
    if (known && known->verdict != DiagnosisVerdict::kCannotTell) return *known;
    Diagnosis found = with_search();
    if (found.meets(Demand::kWithinRounding)) return found;
    // A mistake may give the same bits as a legal schedule, as when 16-bit sums stall. Such bits are never blamed.
    std::optional<Diagnosis> better = has_untried_choices_ ? by_legal_bits(Effort::kFull) : std::nullopt;
    if (!better && !(found.verdict == DiagnosisVerdict::kMistake && found.causes.front().exact)) {
      better = recognise_stream_k(test_, open_);
      if (!better && wrong_share(test_) > kFewWrong) better = in_the_other_16_bit_format(test_);
      if (!better) better = known;
    }
    return better.value_or(found);
  }

 private:
  Diagnosis with_search() {
    if (std::optional<Diagnosis> result = judge(test_, search_causes(test_))) return *result;
    test_.got_precision = test_.typed_precision();  // Values that only look narrow have blunted the search.
    return judge(test_, search_causes(test_)).value();
  }

  std::optional<Diagnosis> by_legal_bits(Effort effort) {
    const OpenSearch search = search_open_summations(test_, open_, effort);
    has_untried_choices_ = search.gave_up && effort != Effort::kFull;
    if (!search.found) return std::nullopt;
    Diagnosis result = legal_diagnosis(test_, *search.found, /*name_it=*/!demand_);
    result.has_bits_as_named = true;
    return result;
  }

  GemmTest& test_;
  OpenChoices open_;
  std::optional<Demand> demand_;
  bool has_untried_choices_ = false;
};

/// Whether holds(test) is true for some batch that has elements. It stops at the first.
template <class Predicate>
bool any_batch(const GemmProblem& problem, const Tensor& got, const Predicate& holds) {
  const DefaultFloatEnvironment environment;
  const DiagnoseOptions none;
  const BatchedTest batches(problem, got, none);
  for (Index batch = 0; batch < batches.count(); ++batch) {
    const std::unique_ptr<GemmTest> test = batches.test_of(batch);
    if (!test->sample.empty() && holds(*test)) return true;
  }
  return false;
}

/// The batch to report is the first of the highest rank.
std::tuple<DiagnosisVerdict, bool, bool, bool> rank_of(const Diagnosis& diagnosis) {
  const bool is_right = diagnosis.verdict <= DiagnosisVerdict::kRight;
  return {is_right ? DiagnosisVerdict::kRight : diagnosis.verdict, !diagnosis.has_bits_as_named, !diagnosis.matches(),
          !diagnosis.observations.empty()};
}

}  // namespace
}  // namespace diagnosis

OpenChoices unnamed_in(const GemmOptions& options) {
  const Schedule& schedule = options.schedule;
  const Schedule usual;
  return {.k_order = schedule.k_order == usual.k_order,
          .split_k = schedule.split_k == usual.split_k,
          .split_tile = schedule.split_tile == usual.split_tile,
          .reduction = schedule.reduction == usual.reduction,
          .collapse = schedule.collapse == usual.collapse,
          .c_entry = options.epilogue.c_entry == CEntry::kFirst,
          .fusion = options.epilogue.fused,
          .promote_k = schedule.scaling.promote_k == usual.scaling.promote_k,
          .scale_order = schedule.scaling.rule.order == usual.scaling.rule.order,
          .scale_fusion = schedule.scaling.rule.fused};
}

Diagnosis diagnose(const Datapath& datapath, const GemmOperands& operands, const MatrixView& got,
                   const GemmOptions& options, const DiagnoseOptions& how) {
  const DefaultFloatEnvironment environment;
  const auto test = diagnosis::make_test(datapath, operands, got, options, diagnosis::origins_of(operands, how));
  return diagnosis::Examination(*test, how.open.value_or(unnamed_in(options)), how.demand).diagnosis();
}

Diagnosis diagnose(const GemmProblem& problem, const Tensor& got, const DiagnoseOptions& options) {
  using diagnosis::Examination;
  using diagnosis::GemmTest;
  using diagnosis::rank_of;
  const DefaultFloatEnvironment environment;
  const diagnosis::BatchedTest batches(problem, got, options);
  const OpenChoices open = options.open.value_or(unnamed_in(problem.options));
  const diagnosis::MatrixJudge judge{
      [&](GemmTest& test) {
        std::optional<Diagnosis> found = Examination(test, open, Demand::kWithinRounding).without_search();
        return found && found->meets(Demand::kWithinRounding) ? found : std::nullopt;
      },
      [&](GemmTest& test) { return Examination(test, open, options.demand).diagnosis(); }};
  Diagnosis worst{.evidence = problem.datapath.operation.evidence, .has_bits_as_named = true};
  for (Index batch = 0; batch < batches.count(); ++batch) {
    Diagnosis found = judge.diagnose(*batches.test_of(batch));
    if (batches.count() > 1 && !(found.matches() && found.observations.empty())) found.batch = batch;
    if (found.batch && found.verdict >= DiagnosisVerdict::kMistake)
      return diagnose_wrong_batches(batches, std::move(found), judge);
    if (batch == 0 || rank_of(found) > rank_of(worst)) worst = std::move(found);
  }
  if (options.widening && worst.verdict <= DiagnosisVerdict::kCannotTell)
    worst.observations.push_back(options.widening->remark);
  return worst;
}

std::string exact_mistake_in(const GemmProblem& problem, const Tensor& got, Index differing) {
  std::optional<Diagnosis> found;
  diagnosis::any_batch(problem, got, [&](diagnosis::GemmTest& test) {
    found = hidden_mistake(test, differing);
    return found.has_value();
  });
  return found ? found->causes.front().name : "";
}

bool has_legal_bits(const GemmProblem& problem, const Tensor& got, const OpenChoices& open) {
  return !diagnosis::any_batch(problem, got, [&](diagnosis::GemmTest& test) {
    const bool has_atomics = test.options.schedule.reduction_format != nullptr && may_be_variant(test);
    const std::optional<Diagnosis> parts = has_atomics ? recognise_narrow_parts(test, open) : std::nullopt;
    if (parts && parts->verdict == DiagnosisVerdict::kRight && parts->causes.front().exact) return false;
    return !search_open_summations(test, open, diagnosis::Effort::kFull).found;
  });
}

}  // namespace wavemma
