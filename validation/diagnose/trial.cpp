#include "wavemma/validation/diagnose/trial.h"

#include <algorithm>
#include <cmath>

#include "wavemma/support/error.h"
#include "wavemma/validation/diagnose/confirmation.h"
#include "wavemma/validation/diagnose/rounding.h"

namespace wavemma::diagnosis {
namespace {

constexpr Index kFewLines = 4;
constexpr Index kMostWitnesses = 8;
constexpr double kBlockProducts = 1 << 25;
/// What setting up a small GEMM costs, as a number of outputs, and as a number of k.
constexpr double kSetupOutputs = 400;
constexpr double kSetupDepth = 200;

/// For the open summations: products for the trials, and whole GEMMs for those that nearly fit.
struct Budget {
  double products;
  double gemms;
};
constexpr Budget kQuickBudget{.products = 4e8, .gemms = 2};     ///< About a tenth of a second.
constexpr Budget kFullBudget{.products = 1.5e10, .gemms = 16};  ///< A few seconds.

/// Nothing if the instruction cannot follow the summation.
std::optional<Marks> differences_of(const Replay& replay, const Summation& summation) try {
  return replay.compare(replay.run(summation));
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

std::optional<Summation> find_open_summation(Scene& scene, const OpenChoices& open, Effort effort) {
  const Budget& allowed = effort == Effort::kFull ? kFullBudget : kQuickBudget;
  const double budget = allowed.products + allowed.gemms * scene.products();
  Trial trial(scene, scene.truth);
  std::optional<Summation> found;
  for_each_open_summation(
      scene, open,
      [&](const Summation& summation) { return !is_plainly_wrong(scene, summation.datapath, trial.witnesses()); },
      [&](const Summation& summation) {
        scene.report_progress(0);
        if (trial.reproduces_all(summation)) found = summation;
        return !found && trial.spent() < budget;
      });
  if (!found) scene.add_to_sample(trial.witnesses().first(std::min(std::ssize(trial.witnesses()), kMostWitnesses)));
  return found;
}

Trial::Trial(const Scene& scene, const Story& story)
    : scene_(scene), story_(story), few_(std::in_place, scene, story, grid_through(scene.sample, kFewLines)) {}

Grid Trial::grid_of(double outputs) const {
  const MatrixView& got = scene_.got;
  const auto count = static_cast<Index>(outputs);
  const Index rows = std::min(got.rows, std::max(static_cast<Index>(std::sqrt(outputs)), count / got.cols));
  return grid_through(scene_.sample, 4 * kFewLines, rows, std::min(got.cols, count / rows));
}

const Replay& Trial::block() {
  if (block_) return *block_;
  const double outputs = std::clamp(kBlockProducts / static_cast<double>(story_.k + 1), 256.0, 65536.0);
  return block_.emplace(scene_, story_, grid_of(outputs));
}

bool Trial::reproduces_on(const Replay& replay, const Summation& summation,
                          const std::function<bool(double)>& progress) {
  const Marks unequal = replay.compare(replay.run(summation, progress));
  products_ += static_cast<double>(unequal.flags.size()) * static_cast<double>(story_.k);
  if (unequal.count != 0) add_witnesses(unequal);
  return unequal.count == 0;
}

void Trial::add_witnesses(const Marks& unequal) {
  witnesses_.insert(witnesses_.begin(), unequal.examples.begin(), unequal.examples.end());
  few_.emplace(scene_, story_, grid_through(witnesses_, kMostWitnesses));
}

bool Trial::reproduces(const Summation& summation) {
  products_ += kSetupOutputs * (static_cast<double>(story_.k) + kSetupDepth);
  const std::optional<Marks> first = differences_of(*few_, summation);
  return first && first->count == 0 && reproduces_on(block(), summation);
}

bool Trial::reproduces_all(const Summation& summation) {
  if (!reproduces(summation)) return false;
  const MatrixView& got = scene_.got;
  if (std::ssize(block().grid().rows) == got.rows && std::ssize(block().grid().cols) == got.cols) return true;
  // Where sums are nearly exact, two orders may differ in one element of ten thousand.
  if (scene_.is_large() && !summation.causes.empty() &&
      !reproduces_on(Replay(scene_, story_, grid_of(kCorner * kCorner)), summation))
    return false;
  return reproduces_on(Replay(scene_, story_, grid_through({}, 0, got.rows, got.cols)), summation,
                       scene_.options.progress);
}

bool Trial::singles_out(const Summation& summation) {
  constexpr double kRivalProducts = 1e9;
  const auto stored_alike = [&](Summation other) {
    other.epilogue.format = summation.epilogue.format;
    other.epilogue.rounding = summation.epilogue.rounding;
    return other;
  };
  const Summation given = stored_alike(summation_of(scene_, story_));
  // Without a narrowing, orders differ in most elements, and one that gives them all has no rival.
  const bool may_have_rivals = summation.narrows_sums();
  if (!may_have_rivals && block().compare(block().run(given)).count >= kFewestWitnesses) return true;
  block_.emplace(scene_, story_, grid_of(kCorner * kCorner));
  const Marks witnesses = block().compare(block().run(given));
  if (witnesses.count < kFewestWitnesses || !may_have_rivals) return witnesses.count >= kFewestWitnesses;

  // Any sum without the hardware's bias rounds to nearly the host's bits, so to differ from the model is not enough.
  Summation host = given;
  host.in_f64 = true;
  if (block().compare(block().run(host)).count < kFewestWitnesses) return false;

  // A rival has the same stored bits, but other sums.
  add_witnesses(witnesses);
  const Replay some(scene_, story_, grid_through(scene_.sample, 4 * kFewLines));
  const Matrix sums = some.run(without_store(summation));
  const double budget = products_ + kRivalProducts + scene_.products() / 4;
  bool has_rival = false;
  for_each_open_summation(
      scene_, {.instruction = true}, [](const Summation&) { return true; },
      [&](const Summation& other) {
        has_rival = reproduces(stored_alike(other)) && some.run(without_store(other)) != sums;
        return !has_rival && products_ < budget;
      });
  return !has_rival;
}

std::optional<Summation> Trial::find(Reach reach) {
  const double whole = scene_.products();
  const double budget = reach == Reach::kAll ? std::max(2e9, whole / 4) : std::max(2e8, whole / 64);
  std::optional<Summation> found;
  for_each_summation(scene_, summation_of(scene_, story_), reach, [&](const Summation& summation) {
    if (reach == Reach::kAll) scene_.report_progress(0);  // The others run on several threads.
    if (reproduces(summation)) found = summation;
    return !found && products_ < budget;
  });
  if (!found || found->causes.empty() || reach == Reach::kAll) return found;
  // With few significant bits, sums are often exact in any order. A host then explains them as well as a schedule does.
  for_each_host_summation(scene_, summation_of(scene_, story_), [&](const Summation& summation) {
    if (reproduces(summation)) found.reset();
    return found.has_value();
  });
  return found;
}

std::optional<Account> Trial::find_short_sum(bool seek_bits) {
  // With other arithmetic inside each stretch, a rounding now and then goes the other way.
  constexpr Index kLines = 12;
  constexpr double kMostUnequal = 0.1;
  const Replay some(scene_, story_, grid_through(scene_.sample, kLines));
  const auto share_unequal = [&](const Summation& summation) {
    const std::optional<Marks> differences = differences_of(some, summation);
    return differences ? static_cast<double>(differences->count) / static_cast<double>(differences->flags.size()) : 1;
  };
  Summation narrowed_once = summation_of(scene_, story_);
  narrowed_once.epilogue.format = scene_.got_precision;
  double least = std::min(kMostUnequal, share_unequal(narrowed_once) / 4);

  std::optional<Account> best;
  for (const Format* format : {&kBf16, &kF16}) {
    const Format& found = *scene_.got_precision;
    if (found.width() != 16 || found.is_integer() || format->fraction_bits < found.fraction_bits) continue;
    if (best && best->exact) break;
    for_each_short_summation(scene_, *format, [&](const Summation& summation) {
      const double share = share_unequal(summation);
      const bool exact = share == 0 && seek_bits && *format == found && reproduces(summation);
      if (share >= least && !exact) return true;
      least = share;
      best = Account{story_, summation, exact, std::max(scene_.noise, std::ldexp(16.0, -format->fraction_bits)),
                     *format != found};
      return !exact;
    });
  }
  return best;
}

}  // namespace wavemma::diagnosis
