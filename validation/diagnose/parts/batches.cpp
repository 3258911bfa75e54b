#include "wavemma/validation/diagnose/parts/batches.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "wavemma/support/error.h"
#include "wavemma/validation/diagnose/confirmation.h"
#include "wavemma/validation/diagnose/estimator.h"
#include "wavemma/validation/diagnose/index_maps.h"
#include "wavemma/validation/diagnose/parts/findings.h"
#include "wavemma/validation/diagnose/weights.h"
#include "wavemma/validation/reference/reference.h"

namespace wavemma::diagnosis {
namespace {

std::string batches_text(std::span<const Index> batches) {
  return fmt::format("{} {}", batches.size() == 1 ? "batch" : "batches", list_text(batches));
}

std::string survey_text(std::span<const Index> wrong, Index count) {
  if (std::ssize(wrong) == count) return fmt::format("None of the {} batches is right.", count);
  if (2 * std::ssize(wrong) <= count)
    return fmt::format("Of the {} batches, all but {} are right.", count, batches_text(wrong));
  std::vector<Index> right;
  for (Index batch = 0; batch < count; ++batch) {
    if (!std::ranges::binary_search(wrong, batch)) right.push_back(batch);
  }
  return fmt::format("Of the {} batches, only {} {} right.", count, batches_text(right),
                     right.size() == 1 ? "is" : "are");
}

/// An operand, or a part of the quantized weights that B was made from.
struct BatchedOperand {
  Operand operand;
  const char* name;
  MatrixView GemmOperands::* view = nullptr;
  MatrixView QuantizedWeights::* weights = nullptr;
};
constexpr std::array<BatchedOperand, 6> kBatchedOperands{{{Operand::kA, "A", &GemmOperands::a},
                                                          {Operand::kB, "B", &GemmOperands::b},
                                                          {Operand::kC, "C", &GemmOperands::c},
                                                          {Operand::kIndex, "the index", &GemmOperands::index},
                                                          {Operand::kScaleA, "A's scales", &GemmOperands::scale_a},
                                                          {Operand::kScaleB, "B's scales", &GemmOperands::scale_b}}};
constexpr std::array<BatchedOperand, 3> kBatchedWeights{
    {{Operand::kB, "the weights' codes", nullptr, &QuantizedWeights::values},
     {Operand::kScaleB, "the weights' scales", nullptr, &QuantizedWeights::scales},
     {Operand::kZeroB, "the weights' zero points", nullptr, &QuantizedWeights::zeros}}};

using OperandChoice = std::vector<BatchedOperand>;

/// The choices among those that differ from batch to batch, the smallest first.
std::vector<OperandChoice> choices_among(std::span<const BatchedOperand> all, const OperandTensors& tensors) {
  std::vector<OperandChoice> choices{{}};
  for (const BatchedOperand& one : all) {
    if (!tensors.has(one.operand) || tensors[one.operand].batches() == 1) continue;
    for (OperandChoice choice : std::vector(choices)) {
      choice.push_back(one);
      choices.push_back(std::move(choice));
    }
  }
  std::ranges::stable_sort(choices, {}, [](const auto& choice) { return choice.size(); });
  choices.erase(choices.begin());
  return choices;
}

std::span<const Cell> first_cells(const GemmTest& test) {
  constexpr Index kCells = 4;
  return std::span(test.sample).first(std::min(kCells, std::ssize(test.sample)));
}

/// Whether these are roughly the values of the test's first cells.
bool is_promising(const GemmTest& test, std::span<const double> values) {
  constexpr double kRoughly = 1.0 / 8;
  double errors = 0;
  double sizes = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    errors += std::abs(test.got_at(test.sample[i]) - values[i]);
    sizes += std::abs(values[i]);
  }
  return errors < kRoughly * sizes;
}

/// The test's operands with the chosen ones of the batch `source`. Nothing unless that is promising.
std::optional<GemmOperands> with_operands_of(const GemmTest& test, const GemmProblem& problem, Index source,
                                             const OperandChoice& choice) {
  GemmOperands mixed = test.operands;
  for (const BatchedOperand& one : choice) mixed.*one.view = problem.operands(source).*one.view;
  const GemmOptions options{.schedule = test.options.schedule, .epilogue = test.options.epilogue, .threads = 1};
  if (!is_promising(test, reference_cells(test.datapath, mixed, first_cells(test), options).values))
    return std::nullopt;
  return mixed;
}

/// The same for parts of the weights. Their columns of B are kept in `columns`.
std::optional<GemmOperands> with_weights_of(const GemmTest& test, const GemmProblem& problem, Index source,
                                            const OperandChoice& choice, Matrix& columns) try {
  const Format& format = *test.operands.b.format;
  QuantizedWeights weights = test.origins.weights;
  for (const BatchedOperand& one : choice) weights.*one.weights = problem.quantized_weights(source).*one.weights;
  Dataflow flow = test.intended;
  flow.sides[kSideB].values = WeightLoaders(weights).dequantized(format);
  Estimator estimator(test, flow);
  std::vector<double> values;
  for (const Cell cell : first_cells(test)) values.push_back(estimator.estimate(cell).value().value);
  if (!is_promising(test, values)) return std::nullopt;
  columns = dequantize(weights, format, test.options.threads);
  GemmOperands mixed = test.operands;
  mixed.b = MatrixView(columns).transposed();
  return mixed;
} catch (const Error&) {
  return std::nullopt;  // Such a weight is beyond the format's range.
}

PossibleCause borrowing_cause(std::span<const BatchedOperand> choice, std::span<const Index> wrong,
                              std::span<const Index> sources) {
  std::vector<const char*> names;
  std::ranges::transform(choice, std::back_inserter(names), &BatchedOperand::name);
  const Index first = wrong.front();
  const bool stays = std::ranges::max(sources) == 0;
  const bool wraps =
      !stays && first > 1 && std::ranges::equal(wrong, sources, {}, [&](Index batch) { return batch % first; });
  return {wraps ? CauseKind::kWrappedOffset : CauseKind::kWrongBatch,
          fmt::format("In {}, the kernel reads {} of {}{}.", batches_text(wrong), fmt::join(names, " and "),
                      batches_text(stays ? sources.first(1) : sources),
                      wraps ? fmt::format(": an offset wraps after {} batches", first) : ""),
          "Check that operand's batch stride and the batch's index, and compute their product in 64 bits."};
}

/// Each wrong batch is right for the same operands of some other batch.
std::optional<Cause> borrowed_operands(const BatchedTest& batches, std::span<const Index> wrong,
                                       const MatrixJudge& judge) {
  const GemmProblem& problem = batches.problem();
  std::vector<OperandChoice> choices = choices_among(kBatchedOperands, problem.inputs);
  std::ranges::move(choices_among(kBatchedWeights, problem.weights), std::back_inserter(choices));
  for (const OperandChoice& choice : choices) {
    std::vector<Index> sources;
    bool exact = true;
    const auto has_source = [&](Index batch) {
      const std::unique_ptr<GemmTest> test = batches.test_of(batch);
      // Most follow on from the one before.
      for (Index turn = 0, first = sources.empty() ? 0 : sources.back(); turn < batches.count(); ++turn) {
        const Index source = (first + turn) % batches.count();
        if (source == batch) continue;
        Matrix columns;
        const std::optional<GemmOperands> mixed = choice.front().view != nullptr
                                                      ? with_operands_of(*test, problem, source, choice)
                                                      : with_weights_of(*test, problem, source, choice, columns);
        if (!mixed) continue;
        const std::optional<Diagnosis> accepted = judge.accept(*batches.test_of(batch, *mixed));
        if (!accepted) continue;
        sources.push_back(source);
        exact = exact && accepted->has_bits_as_named;
        return true;
      }
      return false;
    };
    if (std::ranges::all_of(wrong, has_source)) return reported(borrowing_cause(choice, wrong, sources), exact, 0);
  }
  return std::nullopt;
}

/// The wrong elements are right ones of other batches.
std::optional<Cause> misplaced_between_batches(const BatchedTest& batches, const GemmTest& first) {
  const Index rows = batches.count() * first.got.rows;
  Bytes right;
  std::vector<std::uint8_t> flags;
  for (Index batch = 0; batch < batches.count(); ++batch) {
    const std::unique_ptr<GemmTest> test = batches.test_of(batch);
    Confirmation check = confirm(*test, plain_hypothesis(*test));
    right.append(check.predicted.bytes());
    std::ranges::copy(check.wrong.flags, std::back_inserter(flags));
    flags.resize((batch + 1) * test->scope().size());
  }
  Region wrong(rows, first.got.cols, flags);
  MatrixView got = batches.test_of(0)->got;
  got.rows = rows;
  const std::optional<Finding> found =
      find_misplaced(first, got, Matrix(first.output_format(), rows, got.cols, std::move(right)), wrong);
  if (!found) return std::nullopt;
  wrong.remove(found->covered);
  return wrong.count() == 0 ? std::optional(reported(found->causes.front(), found->exact, 0)) : std::nullopt;
}

std::optional<Cause> unwritten_batches(const BatchedTest& batches, std::span<const Index> wrong,
                                       const GemmTest& first) {
  const Code filler = first.got.at(0, 0);
  const auto is_filled = [&](Index batch) {
    const MatrixView got = batches.test_of(batch)->got;
    return mark(first.scope(), 1, [&](Cell cell, Index, int) { return got.at(cell.row, cell.col) != filler; }).count ==
           0;
  };
  if (std::ssize(wrong) == batches.count() || first.scope().size() < kRegionTile ||
      !std::ranges::all_of(wrong, is_filled))
    return std::nullopt;
  return reported({CauseKind::kUnwrittenOutput,
                   fmt::format("In {}, the output holds only {}: it was never written.", batches_text(wrong),
                               to_decimal(*first.got.format, filler)),
                   "Check that the grid reaches every batch, and the output's batch stride."},
                  /*exact=*/true, 0);
}

/// Diagnoses a few of the later ones, each alone.
void add_later_batches(const BatchedTest& batches, std::span<const Index> later, const MatrixJudge& judge,
                       Diagnosis& first) {
  constexpr std::size_t kMostDiagnosed = 3;
  std::vector<Index> alike;
  std::size_t done = 0;
  for (bool explained = true; explained && done < std::min(later.size(), kMostDiagnosed);) {
    const Index batch = later[done++];
    const Diagnosis other = judge.diagnose(*batches.test_of(batch));
    explained = other.verdict == DiagnosisVerdict::kMistake;
    if (!explained) {
      first.observations.push_back(fmt::format("Nothing that was tried explains batch {}.", batch));
    } else if (!first.causes.empty() && other.causes.front().explanation == first.causes.front().explanation) {
      alike.push_back(batch);
    } else {
      for (const Cause& cause : other.causes) {
        if (cause.group == 0)
          first.observations.push_back(
              fmt::format("Batch {} has its own cause, {}. {}", batch, cause.name, cause.explanation));
      }
    }
  }
  if (!alike.empty()) first.observations.push_back(fmt::format("The same cause explains {}.", batches_text(alike)));
  if (done < later.size())
    first.observations.push_back(fmt::format("No cause was sought for {}.", batches_text(later.subspan(done))));
}

}  // namespace

Diagnosis diagnose_wrong_batches(const BatchedTest& batches, Diagnosis first, const MatrixJudge& judge) {
  std::vector<Index> wrong{first.batch.value()};
  for (Index batch = wrong.front() + 1; batch < batches.count(); ++batch) {
    if (!judge.accept(*batches.test_of(batch))) wrong.push_back(batch);
  }
  const std::string survey = survey_text(wrong, batches.count());
  const std::unique_ptr<GemmTest> test = batches.test_of(wrong.front());
  std::optional<Cause> cause;
  if (first.causes.empty() || !first.causes.front().exact) {
    cause = unwritten_batches(batches, wrong, *test);
    if (!cause) cause = borrowed_operands(batches, wrong, judge);
    if (!cause) cause = misplaced_between_batches(batches, *test);
  }
  if (cause) {
    return {.verdict = DiagnosisVerdict::kMistake,
            .causes = {*cause},
            .observations = {survey},
            .batch = first.batch,
            .evidence = first.evidence};
  }
  first.observations.push_back(survey);
  add_later_batches(batches, std::span(wrong).subspan(1), judge, first);
  return first;
}

}  // namespace wavemma::diagnosis
