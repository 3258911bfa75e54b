#include "wavemma/validation/probe/sum_order.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/validation/probe/map_reading.h"

namespace wavemma::probing {
namespace {

/// What is sorted: single k, or whole scale blocks where only the scales have the range.
using Leaves = std::vector<Index>;

/// The leaves that hold H, -H and the small product.
struct Triple {
  Index plus;
  Index minus;
  Index small;
};

/// Puts the same magnitudes in the first line of one operand, and a triple in each line of the other.
class Swamping {
 public:
  /// Nothing if it cannot be done.
  static std::optional<Swamping> of(Subject& subject) {
    // H is 2^14, so that f16 holds both it and the small product. f64 sums need more.
    const double large = *subject.like(kValueA).format == kF64 ? 0x1p15 : 0x1p7;
    const auto has_range = [&](Factor factor) {
      const Format* format = subject.like(factor).format;
      return format != nullptr && holds_exactly(*format, large) && holds_exactly(*format, 1 / large);
    };
    if (has_range(kValueA) && has_range(kValueB)) return Swamping(subject, large, 0);
    const auto& [a, b] = subject.blocks;
    const bool by_scales = has_range(kScaleOfA) && has_range(kScaleOfB) && a.block_rows == 1 && b.block_rows == 1 &&
                           a.block_cols == b.block_cols && a.block_cols < subject.k &&
                           subject.like(kValueA).format->is_signed && subject.like(kValueB).format->is_signed;
    return by_scales ? std::optional(Swamping(subject, large, a.block_cols)) : std::nullopt;
  }

  [[nodiscard]] Index leaf_length() const { return std::max<Index>(scale_block_, 1); }

  /// Whether each small product survives. No leaf may be small in one triple and large in another.
  [[nodiscard]] std::vector<bool> survivals(std::span<const Triple> triples) const {
    const bool by_column = subject_->n >= subject_->m;
    const Factor shared = by_column ? kValueA : kValueB;
    const Factor own = by_column ? kValueB : kValueA;
    const Index lines = std::max(subject_->m, subject_->n);
    std::vector<bool> survived;
    for (Index first = 0; first < std::ssize(triples); first += lines) {
      const Index count = std::min(lines, std::ssize(triples) - first);
      Inputs inputs = zeros_;
      for (Index line = 0; line < count; ++line) {
        const Triple& triple = triples[first + line];
        for (const auto& [leaf, value] :
             {std::pair{triple.plus, large_}, {triple.minus, -large_}, {triple.small, 1 / large_}}) {
          put(inputs, shared, 0, leaf, std::abs(value));
          put(inputs, own, line, leaf, value);
        }
      }
      const Matrix d = subject_->run(inputs);
      // On RDNA3, H - H leaves a few units of its grid, each of which is an even number of small products.
      for (Index line = 0; line < count; ++line)
        survived.push_back(
            std::fmod(std::round(d.value(by_column ? 0 : line, by_column ? line : 0) * large_ * large_), 2) != 0);
    }
    return survived;
  }

 private:
  Swamping(Subject& subject, double large, Index scale_block)
      : subject_(&subject), large_(large), scale_block_(scale_block), zeros_(subject.uniform(0)) {}

  void put(Inputs& inputs, Factor factor, Index line, Index leaf, double value) const {
    if (scale_block_ != 0) {
      const Factor scale = factor == kValueA ? kScaleOfA : kScaleOfB;
      set_in_line(inputs, scale, line, leaf, encode(inputs[scale].format(), std::abs(value)));
      value = std::copysign(1.0, value);
    }
    set_in_line(inputs, factor, line, leaf * leaf_length(), encode(inputs[factor].format(), value));
  }

  Subject* subject_;
  double large_;
  Index scale_block_;  ///< 0 if the values have the range.
  Inputs zeros_;
};

/// The leaves by when they join the pivot's sum. It is a quicksort that splits all its ranges in the same runs.
std::vector<Leaves> levels_around(const Swamping& swamping, Index pivot, Leaves leaves) {
  struct Range {
    Leaves leaves;
    bool ties = false;

    [[nodiscard]] Index middle() const { return leaves[leaves.size() / 2]; }
  };
  std::vector<Range> ranges{{std::move(leaves)}};
  while (!std::ranges::all_of(ranges, &Range::ties)) {
    std::vector<Triple> leaf_small;
    std::vector<Triple> middle_small;
    for (const Range& range : ranges) {
      for (const Index leaf : range.leaves) {
        if (range.ties || leaf == range.middle()) continue;
        leaf_small.push_back({pivot, range.middle(), leaf});
        middle_small.push_back({pivot, leaf, range.middle()});
      }
    }
    // In one step both are lost, or if it is exact both survive.
    const std::vector<bool> leaf_survives = swamping.survivals(leaf_small);
    const std::vector<bool> middle_survives = swamping.survivals(middle_small);
    std::vector<Range> next;
    std::size_t answer = 0;
    for (const Range& range : ranges) {
      std::array<Range, 3> parts{{{}, {.ties = true}, {}}};
      for (const Index leaf : range.leaves) {
        const bool was_asked = !range.ties && leaf != range.middle();
        parts[was_asked ? 1 + int{leaf_survives[answer]} - int{middle_survives[answer]} : 1].leaves.push_back(leaf);
        if (was_asked) ++answer;
      }
      std::ranges::copy_if(parts, std::back_inserter(next), [](const Range& part) { return !part.leaves.empty(); });
    }
    ranges = std::move(next);
  }
  std::vector<Leaves> levels(ranges.size());
  std::ranges::transform(ranges, levels.begin(), &Range::leaves);
  return levels;
}

struct TreeBuilder {
  const Swamping& swamping;
  Index step_leaves;  ///< It grows if a longer step is found.
  Index depth;

  [[nodiscard]] SumTree step_of(const Leaves& leaves) const {
    SumTree step;
    const Index length = swamping.leaf_length();
    for (const Index leaf : leaves) {
      for (Index k = leaf * length; k < std::min((leaf + 1) * length, depth); ++k) step.ks.push_back(k);
    }
    return step;
  }

  /// All that comes before a pivot ties, so one in the last step shows nothing. Of more than a step has, one is not.
  [[nodiscard]] std::vector<Leaves> levels_of(const Leaves& leaves) const {
    const Index count = std::ssize(leaves);
    for (Index attempt = 0; count > step_leaves && attempt <= step_leaves; ++attempt) {
      const Index pivot = leaves[attempt * count / (step_leaves + 1)];
      Leaves others = leaves;
      std::erase(others, pivot);
      std::vector<Leaves> levels = levels_around(swamping, pivot, std::move(others));
      levels.front().insert(std::ranges::lower_bound(levels.front(), pivot), pivot);
      if (levels.size() > 1) return levels;
    }
    return {};
  }

  /// Where a step sums its products before the accumulator joins, the pivot meets them first, and the earlier steps
  /// next.
  void join_pivots_step(std::vector<Leaves>& levels) const {
    const std::size_t count = levels.size();
    while (levels.size() > 2 && std::ssize(levels[0]) + std::ssize(levels[1]) <= step_leaves) {
      levels[0].insert(levels[0].end(), levels[1].begin(), levels[1].end());
      levels.erase(levels.begin() + 1);
    }
    std::ranges::sort(levels[0]);
    if (levels.size() != count && std::ssize(levels[1]) > step_leaves) std::swap(levels[0], levels[1]);
  }

  [[nodiscard]] SumTree tree_of(const Leaves& leaves) {
    if (step_leaves == 1 && leaves.size() == 2) return {.terms = {step_of({leaves[0]}), step_of({leaves[1]})}};
    std::vector<Leaves> levels = levels_of(leaves);
    if (levels.empty()) {
      step_leaves = std::max(step_leaves, std::ssize(leaves));
      return step_of(leaves);
    }
    join_pivots_step(levels);
    SumTree tree = tree_of(levels.front());
    if (tree.terms.empty()) tree = {.terms = {tree}};
    for (const Leaves& level : std::span(levels).subspan(1)) tree.terms.push_back(tree_of(level));
    return tree;
  }
};

/// Adds the tree's chains, and returns their numbers in the order of adding, unless two sums of several chains meet.
std::optional<std::vector<Index>> collect_chains(const SumTree& tree, std::vector<StepChain>& chains) {
  std::optional<std::vector<Index>> order = std::vector{std::ssize(chains)};
  StepChain& chain = chains.emplace_back();
  if (tree.terms.empty()) chain.push_back(tree.ks);
  auto term = tree.terms.begin();
  for (; term != tree.terms.end() && term->terms.empty(); ++term) chain.push_back(term->ks);
  for (; term != tree.terms.end(); ++term) {
    std::optional<std::vector<Index>> more = collect_chains(*term, chains);
    if (order && more && more->size() > 1) std::swap(order, more);
    if (order && more && more->size() == 1) {
      order->push_back(more->front());
    } else {
      order.reset();
    }
  }
  return order;
}

}  // namespace

std::optional<SumTree> measure_order(Subject& subject, int step_length) {
  const std::optional<Swamping> swamping = Swamping::of(subject);
  if (!swamping) return std::nullopt;
  const Index length = swamping->leaf_length();
  TreeBuilder builder{*swamping, std::max<Index>(step_length / length, 1), subject.k};
  return builder.tree_of(indices_below((subject.k + length - 1) / length));
}

std::vector<Index> ks_of(const StepChain& chain) {
  std::vector<Index> ks;
  for (const std::vector<Index>& step : chain) ks.insert(ks.end(), step.begin(), step.end());
  std::ranges::sort(ks);
  return ks;
}

SumParts parts_of(const SumTree& tree) {
  SumParts parts;
  parts.reduction = collect_chains(tree, parts.chains);
  const auto lowest_k = [](const StepChain& chain) { return std::ranges::min(chain).front(); };
  std::vector<Index> lowest(parts.chains.size());
  std::ranges::transform(parts.chains, lowest.begin(), lowest_k);
  std::ranges::sort(parts.chains, {}, lowest_k);
  if (!parts.reduction) return parts;
  for (Index& part : *parts.reduction) part = std::ranges::count_if(lowest, [&](Index k) { return k < lowest[part]; });
  return parts;
}

std::vector<std::string> describe_order(const SumParts& parts) {
  constexpr std::size_t kShownSteps = 4;
  const StepChain& first = parts.chains.front();
  std::vector<std::string> steps;
  for (std::size_t i = 0; i < std::min(first.size(), kShownSteps); ++i) steps.push_back(short_list(first[i]));
  std::vector<std::string> sentences;
  if (parts.chains.size() > 1) {
    sentences.push_back(fmt::format("It sums {} parts of K, and adds them {}. Part 0 has k = {}.", parts.chains.size(),
                                    parts.reduction ? "in the order " + short_list(*parts.reduction) : "as a tree",
                                    short_list(ks_of(first))));
  }
  sentences.push_back(fmt::format("{} k = {}{}.",
                                  parts.chains.size() > 1 ? "Its steps add" : "It sums in one chain, whose steps add",
                                  fmt::join(steps, "; then "), first.size() > kShownSteps ? "; and so on" : ""));
  return sentences;
}

}  // namespace wavemma::probing
