#include "wavemma/validation/diagnose/parts/batches.h"

#include <fmt/format.h>

#include <algorithm>

#include "wavemma/validation/diagnose/confirmation.h"
#include "wavemma/validation/diagnose/index_maps.h"
#include "wavemma/validation/diagnose/parts/batch_addresses.h"
#include "wavemma/validation/diagnose/parts/findings.h"

namespace wavemma::diagnosis {
namespace {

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

std::string batches_text(std::span<const Index> batches) {
  return fmt::format("{} {}", batches.size() == 1 ? "batch" : "batches", list_text(batches));
}

Diagnosis diagnose_wrong_batches(const BatchedTest& batches, Diagnosis first, const MatrixJudge& judge) {
  std::vector<Index> wrong{first.batch.value()};
  for (Index batch = wrong.front() + 1; batch < batches.count(); ++batch) {
    if (!judge.accept(*batches.test_of(batch))) wrong.push_back(batch);
  }
  const std::string survey = survey_text(wrong, batches.count());
  const std::unique_ptr<GemmTest> test = batches.test_of(wrong.front());
  std::optional<Cause> cause;
  const bool is_open = first.causes.empty() || !first.causes.front().exact;
  if (is_open) cause = unwritten_batches(batches, wrong, *test);
  if (!cause && is_open) cause = borrowed_operands(batches, wrong, judge);
  // In one batch alone, a wrong stride may look like an offset.
  if (!cause && (is_open || wrong.size() > 1)) cause = wrong_batch_stride(batches, wrong, judge);
  if (!cause && is_open) cause = misplaced_between_batches(batches, *test);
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
