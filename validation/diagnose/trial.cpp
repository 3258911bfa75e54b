#include "wavemma/validation/diagnose/trial.h"

#include <algorithm>
#include <cmath>

#include "wavemma/isa/error.h"

namespace wavemma::diagnosis {
namespace {

constexpr Index kFewLines = 4;
constexpr double kBlockProducts = 1 << 25;
/// What setting up a small GEMM costs, as a number of outputs, and as a number of k.
constexpr double kSetupOutputs = 400;
constexpr double kSetupDepth = 200;

/// Nothing if the instruction cannot follow the summation.
std::optional<Marks> differences_of(const Replay& replay, const Summation& summation) try {
  return replay.compare(replay.run(summation));
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace

Trial::Trial(const Scene& scene, const Story& story)
    : scene_(scene), story_(story), few_(std::in_place, scene, story, grid_through(scene.sample, kFewLines)) {}

const Replay& Trial::block() {
  if (block_) return *block_;
  const double outputs = std::clamp(kBlockProducts / static_cast<double>(story_.k + 1), 256.0, 65536.0);
  const Index rows = std::min(scene_.got.rows, static_cast<Index>(std::sqrt(outputs)));
  const Index cols = std::min(scene_.got.cols, static_cast<Index>(outputs) / rows);
  return block_.emplace(scene_, story_, grid_through(scene_.sample, 4 * kFewLines, rows, cols));
}

bool Trial::reproduces(const Summation& summation) {
  const auto depth = static_cast<double>(story_.k);
  products_ += kSetupOutputs * (depth + kSetupDepth);
  const std::optional<Marks> first = differences_of(*few_, summation);
  if (!first || first->count != 0) return false;
  const Marks second = block().compare(block().run(summation));
  products_ += static_cast<double>(second.flags.size()) * depth;
  if (second.count != 0) few_.emplace(scene_, story_, grid_through(second.examples, std::ssize(second.examples)));
  return second.count == 0;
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
