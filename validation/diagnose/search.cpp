#include "wavemma/validation/diagnose/search.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <utility>

#include "wavemma/support/parallel.h"
#include "wavemma/validation/diagnose/mistakes/mistakes.h"
#include "wavemma/validation/diagnose/summation_tester.h"
#include "wavemma/validation/diagnose/weights.h"

namespace wavemma::diagnosis {
namespace {

/// The agreement that a dataflow needs, in bits. The more candidates there are, the more of them agree by chance.
constexpr double kListedBits = 16;
constexpr double kSolvedBits = 48;

// The additions that search_operand_bits may spend.
constexpr double kPairEffort = 3e5;          ///< Spent once for each first mistake.
constexpr double kQuickEffort = 3e6;         ///< Spent on nearly every wrong output.
constexpr double kSquareTileEffort = 2.4e7;  ///< Covers a tile of 64x64.
constexpr double kFullEffort = 1.2e8;        ///< Covers a tile of 16x128.

/// Residuals are sums in f64, and differences below this are the rounding of those sums.
constexpr double kResidualFloor = 1e-14;
/// Beyond this relative noise, agreement with the sample says nothing.
constexpr double kMostUsefulNoise = 0.25;

struct Candidate {
  Dataflow flow;
  Fit fit;
  int stage = 0;
};

struct Screened {
  std::vector<Candidate> fitting;
  /// Dataflows that predict the first element, and may lack only a mistake that leaves it in its place.
  std::vector<Dataflow> promising;
};

/// Offers mistakes to add to the estimator's dataflow.
using Source = std::function<void(Estimator&, const MistakeSink&)>;

Source offering(std::span<const Mistake> mistakes) {
  return [mistakes](Estimator&, const MistakeSink& offer) { (void)std::ranges::all_of(mistakes, offer); };
}

/// A large problem shares the list out among threads. The shares are fixed, so that any number of threads gives the
/// same answer.
std::vector<Source> offering_in_shares(std::span<const Mistake> mistakes, const GemmTest& test) {
  const std::size_t shares = test.is_large() ? 8 : 1;
  std::vector<Source> sources;
  for (std::size_t left = shares; left > 0; --left) {
    const std::size_t count = mistakes.size() / left;
    sources.push_back(offering(mistakes.first(count)));
    mistakes = mistakes.subspan(count);
  }
  return sources;
}

/// Each pair once. Two mistakes that do not commute move the same indices, and are found as one permutation.
Source offering_later(const Mistakes& mistakes) {
  return [&mistakes](Estimator& estimator, const MistakeSink& offer) {
    (void)std::all_of(mistakes.begin() + estimator.flow().causes.front().list_index + 1, mistakes.end(), offer);
  };
}

Source operand_bits(int side, double effort, bool at_tile_origins = false) {
  return [=](Estimator& estimator, const MistakeSink& offer) {
    search_operand_bits(estimator, side, effort, at_tile_origins, offer);
  };
}

Source k_map(int side) {
  return [=](Estimator& estimator, const MistakeSink& offer) { search_k_map(estimator, side, offer); };
}

/// Where unwritten elements may hold anything, a dataflow must not pass off right elements as unwritten.
bool unwritten_are_wrong(const Dataflow& flow, Estimator& base) {
  Index balance = 0;
  for (const Cell cell : base.test().sample) {
    if (!flow.source_of(cell)) balance += base.agrees(cell) ? -1 : 1;
  }
  return balance > 0;
}

/// Two maps of the output may undo each other, and leave only unwritten elements.
bool moves_nothing(const GemmTest& test, const Dataflow& flow) {
  const auto stays = [&](Cell cell) {
    const Cell source = flow.source_of(cell).value_or(cell);
    return source.row == cell.row && source.col == cell.col;
  };
  return flow.causes.back().kind == CauseKind::kPermutedOutput && std::ranges::all_of(test.sample, stays);
}

/// Whether its one mistake is a permutation that has no name of its own.
bool is_bare_permutation(const Dataflow& flow) {
  if (flow.causes.size() != 1) return false;
  const CauseKind kind = flow.causes.front().kind;
  return kind == CauseKind::kPermutedOutput || kind == CauseKind::kPermutedOperand;
}

/// Whether the dataflow differs from the base by more than rounding. If not, it would ride along with any other
/// mistake.
bool shows(const Dataflow& flow, Estimator& base) {
  constexpr Index kWitnesses = 16;  // A common mistake changes a large share of the elements.
  const GemmTest& test = base.test();
  Estimator estimator(test, flow, &base);
  return std::ranges::any_of(std::span(test.sample).first(std::min(kWitnesses, std::ssize(test.sample))),
                             [&](Cell cell) {
                               const std::optional<Estimate> estimate = estimator.estimate(cell);
                               return !estimate || !test.agrees(estimate->value, base.estimate(cell).value());
                             });
}

/// Tries the dataflow with each mistake that the source offers. One must agree with the sample by `bits`.
Screened screen_source(const GemmTest& test, const Dataflow& flow, const Source& source, double bits) {
  // These bound the time on data that many mistakes fit, such as a matrix of ones.
  constexpr std::size_t kMostFitting = 24;
  constexpr std::size_t kMostPromising = 8;
  constexpr int kMostOffers = 6000;
  constexpr double kSameResidual = 1e-9;  // Relative. Only the order of the f64 sums differs.
  int offers_left = kMostOffers;
  Screened screened;
  Estimator base(test, flow);
  const std::optional<Fit> base_fit = base.fit();
  const bool may_promise = flow.causes.empty() && test.sees_all() && !base.agrees({0, 0});
  source(base, [&](const Mistake& mistake) {
    Estimator estimator(test, after(flow, mistake), &base);
    const std::optional<Fit> fit = estimator.fit();
    if (!fit) {
      if (may_promise && !estimator.flow().output && screened.promising.size() < kMostPromising &&
          estimator.agrees({0, 0}))
        screened.promising.push_back(estimator.flow());
      return --offers_left > 0;
    }
    const bool changes_nothing =
        base_fit && std::abs(fit->residual - base_fit->residual) <= kSameResidual * fit->residual + kResidualFloor / 10;
    const bool convincing = fit->bits >= bits || (estimator.flow().may_be_constant && flow.causes.empty());
    if (!changes_nothing && convincing && !(flow.output && moves_nothing(test, estimator.flow())) &&
        (!estimator.flow().unwritten_hold_anything || unwritten_are_wrong(estimator.flow(), base)))
      screened.fitting.push_back({estimator.flow(), *fit});
    // Where rounding is coarse, many small mistakes fit, and the best may come last.
    return --offers_left > 0 && (screened.fitting.size() < kMostFitting || base_fit);
  });
  return screened;
}

class Search {
 public:
  Search(const GemmTest& test, bool seek_bits) : test_(test), seek_bits_(seek_bits) {}

  std::vector<Hypothesis> run(const std::function<bool()>& try_unlikely) {
    const Dataflow& intended = test_.intended;
    SummationTester tester(test_, intended);
    if (seek_bits_ && tester.reproduces(summation_of(test_, intended)))
      return {{intended, summation_of(test_, intended), true}};
    if (const std::optional<Fit> fit = Estimator(test_, intended).fit()) {
      if (const auto summation = seek_bits_ ? tester.find(Scope::kAll) : std::nullopt)
        return {{intended, *summation, true}};
      if (test_.usual_noise < kMostUsefulNoise) candidates_.push_back({intended, *fit});
    }
    std::optional<Hypothesis> short_sum = tester.find_short_sum(seek_bits_);
    const std::optional<Dataflow> scaled = short_sum ? std::nullopt : with_scales_on_sums(test_);
    if (scaled && scaled->scale_block == kWholeSide)
      short_sum = SummationTester(test_, *scaled).find_short_sum(seek_bits_);
    if (short_sum && short_sum->exact) return {*short_sum};

    if (test_.noise >= 1) return short_sum ? std::vector{*short_sum} : best_hypotheses();  // Everything would agree.

    list_mistakes();
    const std::vector<Dataflow> alone{intended};
    std::vector<Hypothesis> hypotheses = stage(alone, offering_in_shares(listed_, test_), kListedBits);
    if (!hypotheses.empty() && hypotheses.front().exact) return hypotheses;
    if (hypotheses.empty() && !test_.is_flat) {
      hypotheses = stage(alone, {search_arrangements, search_addresses, search_stale_tile, search_sparse_packing});
      if (!hypotheses.empty() && hypotheses.front().exact) return hypotheses;
    }
    if (test_.is_flat) {
      if (hypotheses.empty()) hypotheses = stage(alone, {search_weights}, kListedBits);
      if (hypotheses.empty() || !hypotheses.front().exact) {
        if (std::optional<Hypothesis> exact = exact_despite_flatness()) return {*exact};
      }
    } else if (hypotheses.empty() || test_.noise > test_.wide_noise) {
      // A small mistake can hide in the rounding of a 16-bit accumulator, but not in that of a wider one.
      hypotheses = stage(alone, {search_weights, search_output_bits, search_output_lines, search_output_start,
                                 operand_bits(kSideA, kQuickEffort), operand_bits(kSideB, kQuickEffort), k_map(kSideA),
                                 k_map(kSideB)});
    }
    if (!hypotheses.empty() && is_bare_permutation(hypotheses.front().flow)) {
      // Two mistakes with names may add up to one permutation.
      candidates_.clear();
      std::vector<Hypothesis> pairs = stage(first_mistakes(), {offering(common_)});
      std::erase_if(pairs, [&](const Hypothesis& pair) { return hypotheses.front().exact && !pair.exact; });
      if (!pairs.empty()) return pairs;
    }
    if (!hypotheses.empty()) return hypotheses;
    if (short_sum) return {*short_sum};
    return test_.is_flat || !try_unlikely() ? std::vector<Hypothesis>() : unlikely_hypotheses();
  }

  std::vector<Hypothesis> exact_mistakes() {
    list_mistakes();
    std::vector<Hypothesis> found = stage({&test_.intended, 1}, {offering(listed_), search_weights}, kListedBits);
    std::erase_if(found, [](const Hypothesis& hypothesis) { return !hypothesis.exact || hypothesis.flow.harmless; });
    return found;
  }

 private:
  /// On a flat output most mistakes fit, so a fit says nothing. But if its last bits vary, to give them all does.
  [[nodiscard]] std::optional<Hypothesis> exact_despite_flatness() const {
    constexpr std::size_t kFewestValues = 8;
    std::set<double> values;
    for (const Cell cell : test_.sample) values.insert(test_.got_at(cell));
    if (!seek_bits_ || values.size() < kFewestValues) return std::nullopt;
    for (const Source& source :
         std::vector<Source>{offering(common_), search_weights, offering(listed_), k_map(kSideA), k_map(kSideB)}) {
      test_.report_progress(0);
      for (const Candidate& candidate : screen_source(test_, test_.intended, source, /*bits=*/0).fitting) {
        const Summation given = summation_of(test_, candidate.flow);
        if (SummationTester(test_, candidate.flow).reproduces(given)) return Hypothesis{candidate.flow, given, true};
      }
    }
    return std::nullopt;
  }

  /// A dataflow for each common mistake that shows on the sample, to be the first of two.
  [[nodiscard]] std::vector<Dataflow> first_mistakes() const {
    std::vector<Dataflow> firsts;
    firsts.reserve(common_.size());
    Estimator intended(test_, test_.intended);
    for (const Mistake& mistake : common_) firsts.push_back(after(test_.intended, mistake));
    std::erase_if(firsts, [&](const Dataflow& flow) { return !shows(flow, intended); });
    return firsts;
  }

  /// Pairs of mistakes and the wider searches, until one stage finds something.
  std::vector<Hypothesis> unlikely_hypotheses() {
    const std::vector<Dataflow> alone{test_.intended};
    const std::vector<Dataflow> firsts = first_mistakes();
    // The wrong choices of scales are most of them, and each costs every solver a run.
    std::vector<Dataflow> solvable = firsts;
    std::erase_if(solvable, [&](const Dataflow& flow) {
      return test_.is_large() && flow.causes.front().kind == CauseKind::kScaleSelect;
    });
    const bool economises = (test_.is_large() && test_.instruction().k <= 64) || resembles_the_product(test_);
    const double full_effort = economises ? kSquareTileEffort : kFullEffort;
    std::vector<std::pair<std::span<const Dataflow>, std::vector<Source>>> stages{
        {alone, {offering(on_dirty_buffer_)}},
        {firsts, {offering_later(common_)}},
        {alone, {search_shared_scale_bits, search_unknown_scales}},
        {alone, {operand_bits(kSideA, full_effort), operand_bits(kSideB, full_effort)}},
        {solvable, {search_output_bits, operand_bits(kSideA, kPairEffort), operand_bits(kSideB, kPairEffort)}},
        {solvable, {search_weights, search_output_lines}},
        {affordable(firsts), {offering(listed_)}},
        {alone, {operand_bits(kSideA, kQuickEffort, true), operand_bits(kSideB, kQuickEffort, true)}},
    };
    if (test_.is_large()) std::swap(stages[3], stages[4]);  // The cheaper one first, though its hypotheses are longer.
    for (const auto& [flows, sources] : stages) {
      if (std::vector<Hypothesis> hypotheses = stage(flows, sources); !hypotheses.empty()) return hypotheses;
    }
    return stage(std::exchange(promising_, {}), {search_output_bits, search_output_lines, search_addresses});
  }

  void list_mistakes() {
    for (const auto add :
         {add_omissions, add_output_mistakes, add_format_mistakes, add_precision_mistakes, add_selection_mistakes,
          add_scaling_mistakes, add_weight_mistakes, add_lane_mistakes, add_memory_mistakes, add_load_mistakes,
          add_arrangement_mistakes, add_borrowed_output_mistakes}) {
      add(test_, listed_);
    }
    std::ranges::copy_if(listed_, std::back_inserter(common_), &Mistake::common);
    for (int index = 0; Mistake& mistake : common_) mistake.cause.list_index = index++;
    // A buffer that nobody cleared holds anything where it is not written.
    for (const Mistake& mistake : listed_) {
      if (!mistake.leaves_unwritten) continue;
      on_dirty_buffer_.push_back({mistake.cause, [apply = mistake.apply](Dataflow& flow) {
                                    apply(flow);
                                    flow.unwritten_hold_anything = true;
                                  }});
    }
    std::erase_if(listed_, [&](const Mistake& mistake) {
      return mistake.leaves_unwritten && after(test_.intended, mistake).unwritten_hold_anything;
    });
  }

  /// As many first mistakes as can be paired with every listed one. A pair costs about a line of K entries.
  [[nodiscard]] std::span<const Dataflow> affordable(std::span<const Dataflow> firsts) const {
    const auto k = static_cast<double>(std::max<Index>(test_.intended.k, 1));
    constexpr double kProductsPerEntry = 1000;  // An entry is decoded by scalar code, and a product is not.
    constexpr double kEntriesIfSmall = 2e7;     // A fraction of a second.
    const double entries = test_.is_large() ? test_.products() / kProductsPerEntry : kEntriesIfSmall;
    return firsts.first(static_cast<std::size_t>(std::min<double>(firsts.size(), entries / k / listed_.size())));
  }

  /// Screens what each source offers for each dataflow, and returns the best hypotheses so far.
  std::vector<Hypothesis> stage(std::span<const Dataflow> flows, const std::vector<Source>& sources,
                                double bits = kSolvedBits) {
    std::vector<Screened> screened(flows.size() * sources.size());
    parallel_for(std::ssize(screened), test_.options.threads, [&](Index task, int worker) {
      if (worker == 0) test_.report_progress(0);
      screened[task] = screen_source(test_, flows[task % flows.size()], sources[task / flows.size()], bits);
    });
    ++stages_;
    for (Screened& found : screened) {
      for (Candidate& candidate : found.fitting)
        candidates_.push_back({std::move(candidate.flow), candidate.fit, stages_});
      std::ranges::move(found.promising, std::back_inserter(promising_));
    }
    return best_hypotheses();
  }

  /// Those that are exact, if any are. Otherwise the earliest, unless a later one fits far better.
  std::vector<Hypothesis> best_hypotheses() {
    constexpr std::size_t kMostTried = 8;    // Each costs a search of the summations.
    constexpr double kFarBetter = 3;         // A smaller ratio may come from the order of the sums.
    constexpr double kRanksPerResidual = 8;  // Closer residuals tie, so that the likelier mistake stays first.
    if (candidates_.empty()) return {};
    const auto residual = [](const Candidate& candidate) { return candidate.fit.residual + kResidualFloor; };
    const double least = residual(std::ranges::min(candidates_, {}, residual));
    std::erase_if(candidates_, [&](const Candidate& candidate) { return residual(candidate) > kFarBetter * least; });

    std::vector<const Candidate*> by_residual;
    by_residual.reserve(candidates_.size());
    for (const Candidate& candidate : candidates_) by_residual.push_back(&candidate);
    std::ranges::stable_sort(by_residual, {}, [&](const Candidate* candidate) {
      return std::floor(kRanksPerResidual * residual(*candidate) / least + 0.5);
    });
    by_residual.resize(std::min(by_residual.size(), kMostTried));
    std::erase_if(by_residual, [&](const Candidate* candidate) {
      const Dataflow& flow = candidate->flow;
      return !seek_bits_ || flow.causes.empty() || flow.unwritten_hold_anything || candidate->stage != stages_;
    });
    std::vector<Hypothesis> hypotheses = exact_hypotheses(by_residual);
    if (!hypotheses.empty()) return hypotheses;

    for (const Candidate& candidate : candidates_) {
      // A later stage finds the same again, without its name.
      if (candidate.stage != candidates_.front().stage || hypotheses.size() == kMostTried) break;
      hypotheses.push_back({candidate.flow, summation_of(test_, candidate.flow), false, test_.noise});
    }
    return hypotheses;
  }

  /// With the user's summation, if that serves any. Else with the usual others.
  [[nodiscard]] std::vector<Hypothesis> exact_hypotheses(std::span<const Candidate* const> candidates) const {
    std::vector<Hypothesis> hypotheses;
    for (const Candidate* candidate : candidates) {
      const Summation given = summation_of(test_, candidate->flow);
      if (SummationTester(test_, candidate->flow).reproduces(given))
        hypotheses.push_back({candidate->flow, given, true});
      if (!hypotheses.empty() && test_.is_large()) break;  // It gets no alternatives.
    }
    if (!hypotheses.empty()) return hypotheses;
    std::vector<std::optional<Summation>> found(candidates.size());
    parallel_for(std::ssize(candidates), test_.options.threads, [&](Index i, int worker) {
      if (worker == 0) test_.report_progress(0);
      // An output without information would match many a summation.
      if (candidates[i]->fit.bits >= kListedBits)
        found[i] = SummationTester(test_, candidates[i]->flow).find(Scope::kUsual);
    });
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (found[i]) hypotheses.push_back({candidates[i]->flow, *found[i], true});
    }
    return hypotheses;
  }

  const GemmTest& test_;
  bool seek_bits_;
  Mistakes listed_;
  Mistakes common_;
  Mistakes on_dirty_buffer_;
  std::vector<Candidate> candidates_;
  int stages_ = 0;
  std::vector<Dataflow> promising_;
};

}  // namespace

std::vector<Hypothesis> find_hypotheses(const GemmTest& test, bool seek_bits,
                                        const std::function<bool()>& try_unlikely) {
  return Search(test, seek_bits).run(try_unlikely);
}

std::vector<Hypothesis> find_exact_mistakes(const GemmTest& test) {
  return Search(test, /*seek_bits=*/true).exact_mistakes();
}

}  // namespace wavemma::diagnosis
