#include "wavemma/validation/diagnose/summation_tester.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "wavemma/support/error.h"
#include "wavemma/validation/diagnose/confirmation.h"
#include "wavemma/validation/diagnose/rounding.h"

namespace wavemma::diagnosis {
namespace {

/// A wrong summation nearly always fails on one of 4 x 4 elements, which cost little more than one.
constexpr Index kFewLines = 4;
constexpr Index kMostWitnesses = 8;
/// The block takes a few milliseconds, within limits that keep it telling for a long K and small for a short one.
constexpr double kBlockProducts = 1 << 25;
constexpr double kFewestBlockOutputs = 256;
constexpr double kMostBlockOutputs = 65536;
/// What setting up a small GEMM costs, as a number of outputs, and as a number of k.
constexpr double kSetupOutputs = 400;
constexpr double kSetupDepth = 200;

/// The work that a search may spend: a number of products, and a share of the user's GEMM.
struct Budget {
  double products;
  double gemms;
};
constexpr Budget kQuickBudget{.products = 4e8, .gemms = 2};     ///< About a tenth of a second.
constexpr Budget kFullBudget{.products = 1.5e10, .gemms = 16};  ///< A few seconds.
// For naming a summation, the larger of the two. With mistakes, it is spent on each of several dataflows.
constexpr Budget kAllBudget{.products = 2e9, .gemms = 1.0 / 4};
constexpr Budget kUsualBudget{.products = 2e8, .gemms = 1.0 / 64};
constexpr Budget kRivalBudget{.products = 1e9, .gemms = 1.0 / 4};

/// Nothing if the instruction cannot follow the summation.
std::optional<ElementMask> differences_of(const Replay& replay, const Summation& summation) try {
  return replay.compare(replay.run(summation));
} catch (const Error&) {
  return std::nullopt;
}

/// Anything is within the rounding of a long chain with a 16-bit accumulator. But the size of its errors depends on the
/// number of parts of K, and hardly on the order of k or of the parts. So one replay can rule out all of those.
class ShortChains {
 public:
  explicit ShortChains(const GemmTest& test) : test_(test) {}

  [[nodiscard]] bool may_give_the_output(const Summation& summation) {
    const Instruction* const instruction = summation.datapath.operation.instruction;
    if (instruction->c->width() != 16) return true;
    const Schedule& schedule = summation.schedule;
    const auto [entry, is_new] = known_.try_emplace({instruction, schedule.split_k, schedule.split_tile != 0});
    if (is_new) entry->second = has_errors_alike(summation);
    return entry->second;
  }

 private:
  bool has_errors_alike(const Summation& summation) try {
    constexpr Index kLines = 16;
    constexpr double kDeviations = 8;  // Of the logarithm of a ratio of sums of normal errors' magnitudes.
    if (!replay_) {
      replay_.emplace(test_, test_.intended, spread_over(test_.scope(), kLines, kLines));
      Summation exact = without_store(summation_of(test_, test_.intended));
      exact.in_f64 = true;
      exact_ = replay_->run(exact);
    }
    const Matrix result = replay_->run(summation);
    std::array<double, 2> errors{};
    for (const Index row : replay_->grid().rows) {
      for (const Index col : replay_->grid().cols) {
        const double exact = to_double(exact_.format(), replay_->code_at(exact_, {row, col}).value());
        errors[0] += std::abs(test_.got_at({row, col}) - exact);
        errors[1] += std::abs(to_double(result.format(), replay_->code_at(result, {row, col}).value()) - exact);
      }
    }
    return !(std::abs(std::log(errors[0] / errors[1])) >
             kDeviations / std::sqrt(static_cast<double>(replay_->grid().size()))) ||
           !std::isfinite(errors[0] + errors[1]);
  } catch (const Error&) {
    return true;  // Another order of k may allow this split.
  }

  const GemmTest& test_;
  std::optional<Replay> replay_;
  Matrix exact_;
  std::map<std::tuple<const Instruction*, int, bool>, bool> known_;
};

}  // namespace

OpenSearch search_open_summations(GemmTest& test, const OpenChoices& open, Effort effort) {
  const Budget& allowed = effort == Effort::kFull ? kFullBudget : kQuickBudget;
  const double budget = allowed.products + allowed.gemms * test.products();
  SummationTester tester(test, test.intended);
  ShortChains chains(test);
  OpenSearch search;
  for_each_open_summation(test, open,
                          {[&](const Summation& summation) {
                             return effort != Effort::kGlance &&
                                    !is_plainly_wrong(test, summation.datapath, tester.witnesses());
                           },
                           [&](const Summation& summation) { return chains.may_give_the_output(summation); }},
                          [&](const Summation& summation) {
                            test.report_progress(0);
                            if (tester.reproduces_all(summation)) search.found = summation;
                            search.gave_up = !search.found && tester.spent() >= budget;
                            return !search.found && !search.gave_up;
                          });
  if (!search.found)
    test.add_to_sample(tester.witnesses().first(std::min(std::ssize(tester.witnesses()), kMostWitnesses)));
  return search;
}

SummationTester::SummationTester(const GemmTest& test, const Dataflow& flow)
    : test_(test), flow_(flow), few_(std::in_place, test, flow, grid_through(test.sample, kFewLines)) {}

Grid SummationTester::grid_of(double outputs) const {
  const Grid& scope = test_.scope();
  const auto count = static_cast<Index>(outputs);
  const Index rows = std::min(std::ssize(scope.rows),
                              std::max(static_cast<Index>(std::sqrt(outputs)), count / std::ssize(scope.cols)));
  return grid_through(test_.sample, 4 * kFewLines, corner_of(scope, rows, count / rows));
}

const Replay& SummationTester::block() {
  if (block_) return *block_;
  const double outputs =
      std::clamp(kBlockProducts / static_cast<double>(flow_.k + 1), kFewestBlockOutputs, kMostBlockOutputs);
  return block_.emplace(test_, flow_, grid_of(outputs));
}

bool SummationTester::reproduces_on(const Replay& replay, const Summation& summation,
                                    const std::function<bool(double)>& progress) {
  const ElementMask unequal = replay.compare(replay.run(summation, progress));
  products_ += static_cast<double>(unequal.flags.size()) * static_cast<double>(flow_.k);
  if (unequal.count != 0) add_witnesses(unequal);
  return unequal.count == 0;
}

void SummationTester::add_witnesses(const ElementMask& unequal) {
  witnesses_.insert(witnesses_.begin(), unequal.examples.begin(), unequal.examples.end());
  few_.emplace(test_, flow_, grid_through(witnesses_, kMostWitnesses));
}

bool SummationTester::reproduces(const Summation& summation) {
  products_ += kSetupOutputs * (static_cast<double>(flow_.k) + kSetupDepth);
  const std::optional<ElementMask> first = differences_of(*few_, summation);
  return first && first->count == 0 && reproduces_on(block(), summation);
}

bool SummationTester::reproduces_all(const Summation& summation) {
  if (!reproduces(summation)) return false;
  if (block().grid().size() == test_.scope().size()) return true;
  const auto reproduces_grid = [&](Grid grid) {
    return reproduces_on(Replay(test_, flow_, std::move(grid)), summation, test_.options.progress);
  };
  if (!test_.is_large()) return reproduces_grid(test_.scope());
  // Where sums are nearly exact, two orders may differ in a few of millions of elements. So the grids grow.
  if (!summation.causes.empty() && !reproduces_grid(grid_of(kCorner * kCorner))) return false;
  const auto& [rows, cols] = test_.scope();
  // Each band packs B again. The summation as named is the likeliest to pass them all.
  const std::vector<Index> quarters = std::ssize(rows) < kCorner ? std::vector<Index>{4}
                                      : summation.causes.empty() ? std::vector<Index>{1, 4}
                                                                 : std::vector<Index>{1, 2, 3, 4};
  for (auto first = rows.begin(); const Index quarter : quarters) {
    const auto end = rows.begin() + std::ssize(rows) * quarter / 4;
    if (!reproduces_grid({{std::exchange(first, end), end}, cols})) return false;
  }
  return true;
}

bool SummationTester::singles_out(const Summation& summation) {
  const auto stored_alike = [&](Summation other) {
    other.epilogue.format = summation.epilogue.format;
    other.epilogue.rounding = summation.epilogue.rounding;
    return other;
  };
  const Summation given = stored_alike(summation_of(test_, flow_));
  // Without a narrowing, orders differ in most elements, and one that gives them all has no rival.
  const bool may_have_rivals = summation.narrows_sums();
  if (!may_have_rivals && block().compare(block().run(given)).count >= kFewestWitnesses) return true;
  block_.emplace(test_, flow_, grid_of(kCorner * kCorner));
  const ElementMask witnesses = block().compare(block().run(given));
  if (witnesses.count < kFewestWitnesses || !may_have_rivals) return witnesses.count >= kFewestWitnesses;

  // Any sum without the hardware's bias rounds to nearly the host's bits, so to differ from the model is not enough.
  Summation host = given;
  host.in_f64 = true;
  if (block().compare(block().run(host)).count < kFewestWitnesses) return false;

  // A rival has the same stored bits, but other sums.
  add_witnesses(witnesses);
  const Replay some(test_, flow_, grid_through(test_.sample, 4 * kFewLines));
  const Matrix sums = some.run(without_store(summation));
  const double budget = products_ + kRivalBudget.products + kRivalBudget.gemms * test_.products();
  bool has_rival = false;
  for_each_open_summation(test_, {.instruction = true}, {}, [&](const Summation& other) {
    has_rival = reproduces(stored_alike(other)) && some.run(without_store(other)) != sums;
    return !has_rival && products_ < budget;
  });
  return !has_rival;
}

std::optional<Summation> SummationTester::find(Scope scope) {
  // Any output fits a long 16-bit chain, so a fit is no reason to try its rarest orders.
  const Budget& allowed = scope == Scope::kAll && test_.instruction().c->width() != 16 ? kAllBudget : kUsualBudget;
  const double budget = std::max(allowed.products, allowed.gemms * test_.products());
  std::optional<Summation> found;
  for_each_summation(test_, summation_of(test_, flow_), scope, [&](const Summation& summation) {
    if (scope == Scope::kAll) test_.report_progress(0);  // The others run on several threads.
    if (reproduces(summation)) found = summation;
    return !found && products_ < budget;
  });
  if (!found || found->causes.empty() || scope == Scope::kAll) return found;
  if (found->datapath.d->width() > test_.datapath.d->width()) {
    // A right wide sum differs from the model's throughout, so that is no evidence for the dataflow's mistake.
    const std::optional<ElementMask> witnesses = differences_of(Replay(test_, test_.intended, block().grid()), *found);
    return witnesses && witnesses->count >= kFewestWitnesses ? found : std::nullopt;
  }
  // With few significant bits, sums are often exact in any order. A host then explains them as well as a schedule does.
  for_each_host_summation(test_, summation_of(test_, flow_), [&](const Summation& summation) {
    if (reproduces(summation)) found.reset();
    return found.has_value();
  });
  return found;
}

std::optional<Hypothesis> SummationTester::find_short_sum(bool seek_bits) {
  // With other arithmetic inside each stretch, a rounding now and then goes the other way.
  constexpr Index kLines = 12;
  constexpr double kMostUnequal = 0.1;
  constexpr double kBetterThanOneRounding = 4;  // A running sum must explain far more than one final rounding does.
  constexpr double kShortSumUlps = 16;          // What a chain of 16-bit roundings may drift.
  const Replay first(test_, flow_, grid_through(test_.sample, kFewLines));
  const Replay some(test_, flow_, grid_through(test_.sample, kLines));
  // Zeros and NaNs are no evidence: a sum that underflows or overflows gives them, but so does an unwritten output.
  const Index telling =
      mark(some.grid(), 1, [&](Cell cell, Index, int) { return std::abs(test_.got_at(cell)) > 0; }).count;
  if (telling == 0) return std::nullopt;
  const auto share_unequal = [&](const Summation& summation) {
    std::optional<ElementMask> differences = differences_of(first, summation);
    if (differences && 2 * differences->count > first.grid().size())
      return static_cast<double>(differences->count) / static_cast<double>(first.grid().size());
    if (differences) differences = differences_of(some, summation);
    return differences ? static_cast<double>(differences->count) / static_cast<double>(telling) : 1;
  };
  Summation narrowed_once = summation_of(test_, flow_);
  narrowed_once.epilogue.format = test_.got_precision;
  double least = std::min(kMostUnequal, share_unequal(narrowed_once) / kBetterThanOneRounding);

  std::optional<Hypothesis> best;
  for (const Format* format : {&kBf16, &kF16}) {
    const Format& found = *test_.got_precision;
    // Scales hide the format that a sum had. Without them, the output has no more bits than the sum.
    const bool is_last_rounding = narrowed_once.scales_sums() || *format == found;
    if (found.is_integer() ||
        !(is_last_rounding || (found.width() == 16 && format->fraction_bits > found.fraction_bits)))
      continue;
    if (best && best->exact) break;
    for_each_short_summation(test_, flow_, *format, [&](const Summation& summation) {
      const double share = share_unequal(summation);
      const bool exact = share == 0 && seek_bits && is_last_rounding && reproduces(summation);
      if (share >= least && !exact) return true;
      least = share;
      best = Hypothesis{flow_, summation, exact,
                        std::max(test_.noise, std::ldexp(kShortSumUlps, -format->fraction_bits)), !is_last_rounding};
      return !exact;
    });
  }
  return best;
}

}  // namespace wavemma::diagnosis
