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
// search.cpp orders the candidates. If none passes, pattern.h describes the errors. These checks only find causes;
// verdict.h decides whether the output is right.

#include "wavemma/io/tensors/broadcast.h"
#include "wavemma/validation/diagnose/diagnose.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "wavemma/sim/gemm/block_scales.h"
#include "wavemma/sim/vector/float_environment.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/diagnose/hardware_error.h"
#include "wavemma/validation/diagnose/pattern.h"
#include "wavemma/validation/diagnose/rounding.h"
#include "wavemma/validation/diagnose/summation_tester.h"
#include "wavemma/validation/diagnose/verdict.h"

namespace wavemma {
namespace diagnosis {
namespace {

/// Whether it is the user's GEMM as it was given.
bool is_plain(const Hypothesis& hypothesis) {
  return hypothesis.flow.causes.empty() && hypothesis.summation.causes.empty();
}

/// If most elements are wrong, one corner of a large output shows the pattern.
std::optional<SearchResult> unexplained_by_corner(const GemmTest& test, const Hypothesis& plain) {
  if (std::min(test.got.rows, test.got.cols) < 2 * kCorner) return std::nullopt;
  const Confirmation corner = confirm(test, plain, kCorner);
  if (2 * corner.wrong.count <= kCorner * kCorner) return std::nullopt;
  SearchResult result{.pattern = describe_errors(test, corner)};
  result.pattern.insert(result.pattern.begin(), fmt::format("In the first {} rows and columns:", kCorner));
  return result;
}

/// Where the model itself fails the screen, the search has tried no other summation.
SearchResult explained_by_bits_alone(GemmTest& test, const Confirmation& plain_check) {
  test.add_to_sample(plain_check.unequal.examples);
  const std::optional<Summation> summation = SummationTester(test, test.intended).find(Scope::kAll);
  if (!summation) return {};
  const Hypothesis hypothesis{test.intended, *summation, true};
  return confirm(test, hypothesis).unequal.count == 0 ? SearchResult{hypothesis} : SearchResult{};
}

/// When the search has found nothing. `plain_check` is that of the dataflow without mistakes, if it has been made.
SearchResult without_hypothesis(GemmTest& test, std::optional<Confirmation> plain_check) {
  if (!plain_check) {
    const Hypothesis plain{test.intended, summation_of(test, test.intended)};
    if (const std::optional<SearchResult> result = unexplained_by_corner(test, plain)) return *result;
    plain_check = confirm(test, plain);
  }
  if (plain_check->wrong.count == 0) return explained_by_bits_alone(test, *plain_check);
  test.add_to_sample(plain_check->wrong.examples);
  return {.pattern = describe_errors(test, *plain_check)};
}

SearchResult search_causes(GemmTest& test) {
  constexpr int kRounds = 6;         // Each may cost a whole GEMM.
  constexpr int kRoundsForBits = 4;  // The last rounds settle for a cause that fits to within rounding.
  std::optional<Confirmation> plain_check;
  std::optional<SearchResult> inexact;
  for (int round = 0; round < kRounds; ++round) {
    const std::vector<Hypothesis> hypotheses = find_hypotheses(test, round < kRoundsForBits);
    if (hypotheses.empty() || (inexact && !hypotheses.front().exact)) break;
    Hypothesis hypothesis = hypotheses.front();
    if (hypothesis.exact && hypothesis.flow.causes.empty() && test.is_large()) {
      // Where sums are nearly exact, two orders may differ in one element of ten thousand.
      const std::vector<Cell> unequal = confirm(test, hypothesis, kCorner).unequal.examples;
      test.add_to_sample(unequal);
      if (!unequal.empty()) continue;
    }
    const bool plain = is_plain(hypothesis);
    Confirmation check = plain && plain_check ? *plain_check : confirm(test, hypothesis);
    const bool was_exact = std::exchange(hypothesis.exact, check.unequal.count == 0 && !hypothesis.rounded_again);
    if (hypothesis.exact) return {hypothesis, hypotheses};
    if (check.wrong.count == 0) {
      // Without the bits, nothing shows that the order was this one.
      if (was_exact && !hypothesis.summation.short_sum) hypothesis.summation = summation_of(test, hypothesis.flow);
      inexact = {hypothesis, hypotheses};
      if (!was_exact) break;
    }
    test.add_to_sample(check.wrong.count == 0 ? check.unequal.examples : check.wrong.examples);
    if (plain) plain_check = std::move(check);
  }
  return inexact ? *inexact : without_hypothesis(test, std::move(plain_check));
}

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

Diagnosis diagnose_test(GemmTest& test, const OpenChoices& open, std::optional<Demand> demand) {
  if (test.sample.empty()) return {.evidence = test.evidence, .has_bits_as_named = true};
  const auto by_bits = [&](Effort effort) -> std::optional<Diagnosis> {
    const std::optional<Summation> legal = find_open_summation(test, open, effort);
    if (!legal) return std::nullopt;
    Diagnosis result = legal_diagnosis(test, *legal, /*name_it=*/!demand);
    result.has_bits_as_named = true;
    return result;
  };
  if (std::optional<Diagnosis> result = by_bits(demand == Demand::kBits ? Effort::kFull : Effort::kQuick))
    return *result;
  if (demand == Demand::kWithinRounding) {
    if (std::optional<Diagnosis> result = within_rounding(test)) return *result;
  }
  if (std::optional<Diagnosis> result = judge(test, search_causes(test))) return *result;
  // Values that only look narrow have blunted the search.
  test.got_precision = test.typed_precision();
  return judge(test, search_causes(test)).value();
}

/// An unsigned array holds codes: of D's format, or else of bf16, for which NumPy has no type.
MatrixView as_numbers(const MatrixView& got, const Format& expected) {
  if (!got.present() || !got.format->is_integer() || got.format->is_signed || *got.format == expected) return got;
  if (*got.format == code_format(expected)) return got.as(container_format(expected));
  if (*got.format == kU16) return got.as(kBf16);
  throw Error(fmt::format("the output is {}, which holds neither numbers nor codes of {}; name its format",
                          got.format->name, expected.name));
}

/// Calls body(test). A kernel whose output has a coarser floating-point type than D has converted to that type.
template <class Body>
auto with_test(const Datapath& datapath, const GemmOperands& operands, const MatrixView& given, GemmOptions options,
               const std::array<MatrixView, 2>& unrounded, const Body& body) {
  if (has_float_scales(*datapath.operation.instruction, operands))
    throw Error("a GEMM with scales outside its instruction cannot be diagnosed; compare its output with gemm's");
  const DefaultFloatEnvironment environment;
  const MatrixView got = as_numbers(given, result_format(datapath, options.epilogue));
  const Format& own = *datapath.d;
  if (got.present() && options.epilogue.format == nullptr && !got.format->is_integer() &&
      got.format->width() < own.width() + (own.is_integer() ? 1 : 0))
    options.epilogue.format = got.format;
  GemmTest test(datapath, operands, got, std::move(options), unrounded);
  return body(test);
}

/// Throws Error unless the output has the shape of D. Returns how many batches hold anything.
Index checked_batches(const GemmProblem& problem, const Tensor& got) {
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
  return got.entries() == 0 && batches > 1 ? 0 : batches;  // There may be billions of empty batches.
}

MatrixView batch_of(const GemmProblem& problem, const Tensor& got, Index batch) {
  const MatrixView output = got.matrix(batch);
  return output.rows == problem.size().m ? output : output.transposed();
}

/// Whether holds(test) is true for some batch that has elements. It stops at the first.
template <class Predicate>
bool any_batch(const GemmProblem& problem, const Tensor& got, const Predicate& holds) {
  const Index batches = checked_batches(problem, got);
  for (Index batch = 0; batch < batches; ++batch) {
    if (with_test(problem.datapath, problem.operands(batch), batch_of(problem, got, batch), problem.options, {},
                  [&](GemmTest& test) { return !test.sample.empty() && holds(test); }))
      return true;
  }
  return false;
}

/// Absent unless the tensor has the operand's values before they were rounded.
MatrixView unrounded_batch(const GemmProblem& problem, const Tensor& tensor, Operand operand, Index batch) {
  if (tensor.format == nullptr || tensor.untyped || tensor.format->is_integer() ||
      tensor.shape != problem.inputs[operand].shape)
    return {};
  const MatrixView stored = tensor.matrix(own_batch(batch_dimensions(tensor), problem.batch_shape(), batch));
  return (operand == Operand::kA ? problem.transpose_a : problem.transpose_b) ? stored.transposed() : stored;
}

Diagnosis diagnose_matrix(const Datapath& datapath, const GemmOperands& operands, const MatrixView& got,
                          const GemmOptions& options, const DiagnoseOptions& how,
                          const std::array<MatrixView, 2>& unrounded) {
  return with_test(datapath, operands, got, options, unrounded, [&](GemmTest& test) {
    return diagnose_test(test, how.open.value_or(unnamed_in(options)), how.demand);
  });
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
          .fusion = options.epilogue.fused};
}

Diagnosis diagnose(const Datapath& datapath, const GemmOperands& operands, const MatrixView& got,
                   const GemmOptions& options, const DiagnoseOptions& how) {
  const auto whole = [](const Tensor& tensor) { return tensor.format != nullptr ? tensor.matrix() : MatrixView(); };
  return diagnosis::diagnose_matrix(datapath, operands, got, options, how,
                                    {whole(how.unrounded_a), whole(how.unrounded_b)});
}

Diagnosis diagnose(const GemmProblem& problem, const Tensor& got, const DiagnoseOptions& options) {
  using diagnosis::rank_of;
  using diagnosis::unrounded_batch;
  const Index batches = diagnosis::checked_batches(problem, got);
  Diagnosis worst{.evidence = problem.datapath.operation.evidence, .has_bits_as_named = true};
  for (Index batch = 0; batch < batches && worst.verdict < DiagnosisVerdict::kMistake; ++batch) {
    Diagnosis found = diagnosis::diagnose_matrix(problem.datapath, problem.operands(batch),
                                                 diagnosis::batch_of(problem, got, batch), problem.options, options,
                                                 {unrounded_batch(problem, options.unrounded_a, Operand::kA, batch),
                                                  unrounded_batch(problem, options.unrounded_b, Operand::kB, batch)});
    if (batches > 1 && !(found.matches() && found.observations.empty())) found.batch = batch;
    if (batch == 0 || rank_of(found) > rank_of(worst)) worst = std::move(found);
  }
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
    return !find_open_summation(test, open, diagnosis::Effort::kFull);
  });
}

}  // namespace wavemma
