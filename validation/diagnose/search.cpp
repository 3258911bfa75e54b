#include "wavemma/validation/diagnose/search.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "wavemma/support/parallel.h"
#include "wavemma/validation/diagnose/mistakes/mistakes.h"
#include "wavemma/validation/diagnose/trial.h"

namespace wavemma::diagnosis {
namespace {

/// The agreement that a story needs, in bits. The more candidates there are, the more of them agree by chance.
constexpr double kListedBits = 16;
constexpr double kSolvedBits = 48;

/// For search_operand_bits.
constexpr double kPairEffort = 3e5;
constexpr double kQuickEffort = 3e6;
constexpr double kFullEffort = 1.2e8;  ///< Covers a tile of 16x128; a fifth of it, one of 64x64.

struct Candidate {
  Story story;
  Fit fit;
  int stage = 0;
};

struct Findings {
  std::vector<Candidate> fitting;
  /// Stories that predict the first element, and may lack only a permutation of D.
  std::vector<Story> promising;
};

/// Offers mistakes to add to the screen's story.
using Source = std::function<void(Screen&, const Offer&)>;

Source offering(const Mistakes& mistakes) {
  return [&mistakes](Screen&, const Offer& offer) { (void)std::ranges::all_of(mistakes, offer); };
}

/// Each pair once. Two mistakes that do not commute move the same indices, and are found as one permutation.
Source offering_later(const Mistakes& mistakes) {
  return [&mistakes](Screen& screen, const Offer& offer) {
    const auto is_first = [&](const Mistake& mistake) {
      return mistake.cause.explanation == screen.story().causes.front().explanation;
    };
    (void)std::all_of(std::ranges::find_if(mistakes, is_first) + 1, mistakes.end(), offer);
  };
}

Source operand_bits(int side, double effort, bool at_tile_origins = false) {
  return [=](Screen& screen, const Offer& offer) { search_operand_bits(screen, side, effort, at_tile_origins, offer); };
}

Source k_map(int side) {
  return [=](Screen& screen, const Offer& offer) { search_k_map(screen, side, offer); };
}

/// Where blanks may hold anything, a story must not pass off right elements as blank.
bool blanks_are_wrong(const Story& story, Screen& base) {
  Index balance = 0;
  for (const Cell cell : base.scene().sample) {
    if (!story.source_of(cell)) balance += base.agrees(cell) ? -1 : 1;
  }
  return balance > 0;
}

/// Two maps of the output may undo each other, and leave only blanks.
bool moves_nothing(const Scene& scene, const Story& story) {
  const auto stays = [&](Cell cell) {
    const Cell source = story.source_of(cell).value_or(cell);
    return source.row == cell.row && source.col == cell.col;
  };
  return story.causes.back().kind == CauseKind::kPermutedOutput && std::ranges::all_of(scene.sample, stays);
}

/// Whether its one mistake is a permutation that has no name of its own.
bool is_bare_permutation(const Story& story) {
  if (story.causes.size() != 1) return false;
  const CauseKind kind = story.causes.front().kind;
  return kind == CauseKind::kPermutedOutput || kind == CauseKind::kPermutedOperand;
}

/// Whether the story differs from the base by more than rounding. If not, it would ride along with any other mistake.
bool shows(const Story& story, Screen& base) {
  constexpr Index kWitnesses = 16;
  const Scene& scene = base.scene();
  Screen screen(scene, story, &base);
  return std::ranges::any_of(std::span(scene.sample).first(std::min(kWitnesses, std::ssize(scene.sample))),
                             [&](Cell cell) {
                               const std::optional<Estimate> estimate = screen.estimate(cell);
                               return !estimate || !scene.agrees(estimate->value, base.estimate(cell).value());
                             });
}

/// The far-fetched mistakes, and pairs, each change far more elements than this.
bool is_nearly_all_right(const Scene& scene) {
  constexpr Index kElementsPerWrongOne = 16;
  Screen truth(scene, scene.truth);
  const Index wrong = std::ranges::count_if(scene.sample, [&](Cell cell) { return !truth.agrees(cell); });
  return wrong != 0 && wrong * kElementsPerWrongOne <= std::ssize(scene.sample);
}

/// Tries the story with each mistake that the source offers. One must agree with the sample by `bits`.
Findings screen_source(const Scene& scene, const Story& story, const Source& source, double bits) {
  constexpr std::size_t kMostFindings = 24;
  constexpr std::size_t kMostPromising = 8;
  int offers_left = 6000;
  Findings findings;
  Screen base(scene, story);
  const std::optional<Fit> base_fit = base.fit();
  const bool may_promise = story.causes.empty() && !base.agrees({0, 0});
  source(base, [&](const Mistake& mistake) {
    Screen screen(scene, after(story, mistake), &base);
    const std::optional<Fit> fit = screen.fit();
    if (!fit) {
      if (may_promise && !screen.story().output && findings.promising.size() < kMostPromising && screen.agrees({0, 0}))
        findings.promising.push_back(screen.story());
      return --offers_left > 0;
    }
    const bool changes_nothing =
        base_fit && std::abs(fit->residual - base_fit->residual) <= 1e-9 * fit->residual + 1e-15;
    const bool convincing = fit->bits >= bits || (screen.story().may_be_void && story.causes.empty());
    if (!changes_nothing && convincing && !(story.output && moves_nothing(scene, screen.story())) &&
        (!screen.story().blanks_hold_anything || blanks_are_wrong(screen.story(), base)))
      findings.fitting.push_back({screen.story(), *fit});
    // Where rounding is coarse, many small mistakes fit, and the best may come last.
    return --offers_left > 0 && (findings.fitting.size() < kMostFindings || base_fit);
  });
  return findings;
}

class Search {
 public:
  Search(const Scene& scene, bool seek_bits) : scene_(scene), seek_bits_(seek_bits) {}

  std::vector<Account> run() {
    const Story& truth = scene_.truth;
    Trial trial(scene_, truth);
    if (seek_bits_ && trial.reproduces(summation_of(scene_, truth)))
      return {{truth, summation_of(scene_, truth), true}};
    if (const std::optional<Fit> fit = Screen(scene_, truth).fit()) {
      if (const auto summation = seek_bits_ ? trial.find(Reach::kAll) : std::nullopt)
        return {{truth, *summation, true}};
      if (scene_.usual_noise < 0.25) candidates_.push_back({truth, *fit});
    }
    const std::optional<Account> short_sum = trial.find_short_sum(seek_bits_);
    if (short_sum && short_sum->exact) return {*short_sum};

    list_mistakes();
    const std::vector<Story> alone{truth};
    std::vector<Account> accounts = stage(alone, {offering(listed_)}, kListedBits);
    if (!accounts.empty() && accounts.front().exact) return accounts;
    if (scene_.is_flat) {
      if (accounts.empty()) accounts = stage(alone, {search_weights}, kListedBits);
    } else if (accounts.empty() || scene_.noise > scene_.wide_noise) {
      // A small mistake can hide in the rounding of a 16-bit accumulator, but not in that of a wider one.
      accounts =
          stage(alone, {search_weights, search_output_bits, search_output_lines, operand_bits(kSideA, kQuickEffort),
                        operand_bits(kSideB, kQuickEffort), k_map(kSideA), k_map(kSideB)});
    }
    if (!accounts.empty() && is_bare_permutation(accounts.front().story)) {
      // Two mistakes with names may add up to one permutation.
      candidates_.clear();
      std::vector<Account> pairs = stage(first_mistakes(), {offering(common_)});
      std::erase_if(pairs, [&](const Account& pair) { return accounts.front().exact && !pair.exact; });
      if (!pairs.empty()) return pairs;
    }
    if (!accounts.empty()) return accounts;
    if (short_sum) return {*short_sum};
    return scene_.is_flat || is_nearly_all_right(scene_) ? std::vector<Account>() : far_fetched_accounts();
  }

 private:
  /// A story for each common mistake that shows on the sample, to be the first of two.
  [[nodiscard]] std::vector<Story> first_mistakes() const {
    std::vector<Story> firsts;
    firsts.reserve(common_.size());
    Screen truth(scene_, scene_.truth);
    for (const Mistake& mistake : common_) firsts.push_back(after(scene_.truth, mistake));
    std::erase_if(firsts, [&](const Story& story) { return !shows(story, truth); });
    return firsts;
  }

  /// Pairs of mistakes and the wider searches, until one stage finds something.
  std::vector<Account> far_fetched_accounts() {
    const std::vector<Story> alone{scene_.truth};
    const std::vector<Story> firsts = first_mistakes();
    const double full_effort = scene_.is_large() && scene_.instruction().k <= 64 ? kFullEffort / 5 : kFullEffort;
    std::vector<std::pair<std::span<const Story>, std::vector<Source>>> stages{
        {alone, {offering(with_any_blanks_)}},
        {firsts, {offering_later(common_)}},
        {alone, {search_shared_scale_bits, search_unknown_scales}},
        {alone, {operand_bits(kSideA, full_effort), operand_bits(kSideB, full_effort)}},
        {firsts, {search_output_bits, operand_bits(kSideA, kPairEffort), operand_bits(kSideB, kPairEffort)}},
        {firsts, {search_weights, search_output_lines}},
        {affordable(firsts), {offering(listed_)}},
        {alone, {operand_bits(kSideA, kQuickEffort, true), operand_bits(kSideB, kQuickEffort, true)}},
    };
    if (scene_.is_large()) std::swap(stages[3], stages[4]);  // The cheaper one first, though its accounts are longer.
    for (const auto& [stories, sources] : stages) {
      if (std::vector<Account> accounts = stage(stories, sources); !accounts.empty()) return accounts;
    }
    return stage(std::exchange(promising_, {}), {search_output_bits, search_output_lines});
  }

  void list_mistakes() {
    for (const auto add : {add_output_mistakes, add_format_mistakes, add_precision_mistakes, add_selection_mistakes,
                           add_lane_mistakes, add_load_mistakes, add_borrowed_output_mistakes}) {
      add(scene_, listed_);
    }
    std::ranges::copy_if(listed_, std::back_inserter(common_), &Mistake::common);
    // A buffer that nobody cleared holds anything where it is not written.
    for (const Mistake& mistake : listed_) {
      if (!mistake.leaves_blanks) continue;
      with_any_blanks_.push_back({mistake.cause, [apply = mistake.apply](Story& story) {
                                    apply(story);
                                    story.blanks_hold_anything = true;
                                  }});
    }
    std::erase_if(listed_, [&](const Mistake& mistake) {
      return mistake.leaves_blanks && after(scene_.truth, mistake).blanks_hold_anything;
    });
  }

  /// As many first mistakes as can be paired with every listed one. A pair costs about a line of K entries.
  [[nodiscard]] std::span<const Story> affordable(std::span<const Story> firsts) const {
    const auto k = static_cast<double>(std::max<Index>(scene_.truth.k, 1));
    const double entries = scene_.is_large() ? scene_.products() / 1000 : 2e7;
    return firsts.first(static_cast<std::size_t>(std::min<double>(firsts.size(), entries / k / listed_.size())));
  }

  /// Screens what each source offers for each story, and returns the best accounts so far.
  std::vector<Account> stage(std::span<const Story> stories, const std::vector<Source>& sources,
                             double bits = kSolvedBits) {
    std::vector<Findings> findings(stories.size() * sources.size());
    parallel_for(std::ssize(findings), scene_.options.threads, [&](Index task, int worker) {
      if (worker == 0) scene_.report_progress(0);
      findings[task] = screen_source(scene_, stories[task % stories.size()], sources[task / stories.size()], bits);
    });
    ++stages_;
    for (Findings& found : findings) {
      for (Candidate& candidate : found.fitting)
        candidates_.push_back({std::move(candidate.story), candidate.fit, stages_});
      std::ranges::move(found.promising, std::back_inserter(promising_));
    }
    return best_accounts();
  }

  /// Those that are exact, if any are. Otherwise the earliest, unless a later one fits far better.
  std::vector<Account> best_accounts() {
    constexpr std::size_t kMostTried = 8;
    constexpr double kFarBetter = 3;
    if (candidates_.empty()) return {};
    const auto residual = [](const Candidate& candidate) { return candidate.fit.residual + 1e-14; };
    const double least = residual(std::ranges::min(candidates_, {}, residual));
    std::erase_if(candidates_, [&](const Candidate& candidate) { return residual(candidate) > kFarBetter * least; });

    std::vector<const Candidate*> by_residual;
    by_residual.reserve(candidates_.size());
    for (const Candidate& candidate : candidates_) by_residual.push_back(&candidate);
    std::ranges::stable_sort(by_residual, {}, [&](const Candidate* candidate) {
      return std::floor(8 * residual(*candidate) / least + 0.5);
    });
    by_residual.resize(std::min(by_residual.size(), kMostTried));
    std::erase_if(by_residual, [&](const Candidate* candidate) {
      const Story& story = candidate->story;
      return !seek_bits_ || story.causes.empty() || story.blanks_hold_anything || candidate->stage != stages_;
    });
    std::vector<Account> accounts = exact_accounts(by_residual);
    if (!accounts.empty()) return accounts;

    for (const Candidate& candidate : candidates_) {
      // A later stage finds the same again, without its name.
      if (candidate.stage != candidates_.front().stage || accounts.size() == kMostTried) break;
      accounts.push_back({candidate.story, summation_of(scene_, candidate.story), false, scene_.noise});
    }
    return accounts;
  }

  /// With the user's summation, if that serves any. Else with the usual others.
  [[nodiscard]] std::vector<Account> exact_accounts(std::span<const Candidate* const> candidates) const {
    std::vector<Account> accounts;
    for (const Candidate* candidate : candidates) {
      const Summation given = summation_of(scene_, candidate->story);
      if (Trial(scene_, candidate->story).reproduces(given)) accounts.push_back({candidate->story, given, true});
    }
    if (!accounts.empty()) return accounts;
    std::vector<std::optional<Summation>> found(candidates.size());
    parallel_for(std::ssize(candidates), scene_.options.threads, [&](Index i, int worker) {
      if (worker == 0) scene_.report_progress(0);
      // An output without information would match many a summation.
      if (candidates[i]->fit.bits >= kListedBits) found[i] = Trial(scene_, candidates[i]->story).find(Reach::kUsual);
    });
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i]) accounts.push_back({candidates[i]->story, *found[i], true});
    }
    return accounts;
  }

  const Scene& scene_;
  bool seek_bits_;
  Mistakes listed_;
  Mistakes common_;
  Mistakes with_any_blanks_;
  std::vector<Candidate> candidates_;
  int stages_ = 0;
  std::vector<Story> promising_;
};

}  // namespace

std::vector<Account> find_accounts(const Scene& scene, bool seek_bits) { return Search(scene, seek_bits).run(); }

}  // namespace wavemma::diagnosis
