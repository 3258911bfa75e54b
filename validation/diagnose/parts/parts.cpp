// The wrong elements are explained in turns. Each turn takes the finding that covers most of those that are left.
#include "wavemma/validation/diagnose/parts/parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "wavemma/support/text.h"
#include "wavemma/validation/diagnose/index_maps.h"
#include "wavemma/validation/diagnose/parts/findings.h"
#include "wavemma/validation/diagnose/rounds.h"
#include "wavemma/validation/diagnose/structure/structure.h"

namespace wavemma::diagnosis {
namespace {

/// The sentence with a small first letter, unless that names an operand.
std::string as_clause(std::string sentence) {
  const bool is_word = sentence[1] >= 'a' && sentence[1] <= 'z';
  return is_word ? to_lower(sentence.substr(0, 1)) + sentence.substr(1) : sentence;
}

/// The block's first lines that follow each other, up to the end of a tile of this size.
Grid first_piece(Grid block, Index tile) {
  for (const int side : kSides) {
    std::vector<Index>& lines = block.lines(side);
    const Index end = round_up(lines.front() + 1, tile);
    const auto last =
        std::ranges::adjacent_find(lines, [&](Index line, Index next) { return next != line + 1 || next == end; });
    if (last != lines.end()) lines.erase(last + 1, lines.end());
  }
  return block;
}

/// The wrong elements of the tiles in which the hypothesis explains them all, and whether it gives their bits.
void extend(const GemmTest& test, const Hypothesis& hypothesis, const Region& wrong, const Grid& hull, Finding& found) {
  const Confirmation check = confirm(test, hypothesis, hull);
  const auto for_each_wrong_one = [&](const auto& visit) {
    for (Index at = 0; const Index row : hull.rows) {
      for (const Index col : hull.cols) {
        if (wrong.has({row, col})) visit(Cell{row, col}, Cell{row / kRegionTile, col / kRegionTile}, at);
        ++at;
      }
    }
  };
  Region refuted(wrong.size().row / kRegionTile + 1, wrong.size().col / kRegionTile + 1);
  for_each_wrong_one([&](Cell, Cell tile, Index at) {
    if (check.wrong.count != 0 && check.wrong.flags[at] != 0) refuted.add(tile);
  });
  for_each_wrong_one([&](Cell cell, Cell tile, Index at) {
    if (refuted.has(tile)) return;
    found.covered.add(cell);
    found.exact = found.exact && check.unequal.flags[at] == 0;
  });
}

class PartsSearch {
 public:
  PartsSearch(GemmTest& test, const Confirmation& plain)
      : test_(test), right_(plain.predicted), left_(right_.rows(), right_.cols(), plain.wrong.flags) {}

  PartsResult run(int turns) {
    for (int turn = 0; turn < turns && left_.count() != 0; ++turn) {
      std::optional<Finding> found = best_finding();
      if (!found) break;
      left_.remove(found->covered);
      keep(std::move(*found));
    }
    return result();
  }

 private:
  std::optional<Finding> best_finding() {
    using Finder = std::function<std::optional<Finding>()>;
    const Grid block = std::ranges::max(left_.blocks(), {}, &Grid::size);
    const Index wrong = left_.count();
    std::optional<Finding> best;
    Index least = wrong;
    const auto consult = [&](const Finder& finder) {
      std::optional<Finding> found = least == 0 ? std::nullopt : finder();
      Region rest = left_;
      if (found) rest.remove(found->covered);
      if (!found || rest.count() >= least) return;
      least = rest.count();
      best = std::move(found);
    };
    const bool is_part = block.size() < right_.rows() * right_.cols();
    consult([&] { return find_filled(test_, left_); });
    const MatrixView got = test_.got.block(0, 0, right_.rows(), right_.cols());
    const auto misplaced = [&] { return find_misplaced(test_, got, right_, left_); };
    // A replay may have a better name for the same move, but a large problem cannot afford to seek it.
    const bool looks_up_first = is_part && test_.is_large();
    if (looks_up_first) consult(misplaced);
    if (!looks_up_first || !best) consult([&] { return is_part ? replayed(block) : fitted(block); });
    if (!looks_up_first) consult(misplaced);
    if (is_part) consult([&] { return find_carried(test_, got, right_, left_); });
    // Misplaced rows are products of B with something else too, so in a part they are looked up before any fit.
    if (is_part) consult([&] { return fitted(block); });
    // Neighbouring tiles may each have a fault of their own, as in a race.
    Grid tried = block;
    for (const Index tile : {Index{1} << 30, kRegionTile}) {
      const Grid piece = first_piece(block, tile);
      if (!best && (is_part || !test_.is_large()) && std::exchange(tried, piece) != piece)
        consult([&] { return replayed(piece); });
    }
    if (!best) consult([&] { return leftovers(); });
    return best;
  }

  /// A mistake that reproduces the seed, with the other tiles that it explains.
  std::optional<Finding> replayed(const Grid& seed) {
    constexpr Index kFewestElements = 16;
    if (seed.size() < kFewestElements) return std::nullopt;
    const Grid all = test_.scope();
    const std::vector<Cell> sample = test_.sample;
    test_.set_scope(seed);
    std::optional<Confirmation> plain;
    const std::optional<Hypothesis> hypothesis = search_and_confirm(test_, plain, [] { return false; }).hypothesis;
    test_.set_scope(all);
    test_.sample = sample;
    if (!hypothesis || hypothesis->flow.harmless) return std::nullopt;

    Finding found{hypothesis->flow.causes, left_.within(seed), hypothesis->exact};
    if (const Grid hull = left_.hull(); hull != seed) extend(test_, *hypothesis, left_, hull, found);
    return found;
  }

  std::optional<Finding> fitted(const Grid& block) {
    Structure structure = find_structure(test_, right_, block);
    if (findings_.empty()) remarks_ = std::move(structure.remarks);
    if (!structure.cause) return std::nullopt;
    return Finding{{*structure.cause}, left_.within(block)};
  }

  std::optional<Finding> leftovers() {
    Structure found = find_leftovers(test_, right_, left_);
    std::ranges::move(found.remarks, std::back_inserter(remarks_));
    if (!found.cause) return std::nullopt;
    return Finding{{*found.cause}, left_};
  }

  void keep(Finding found) {
    const auto same = std::ranges::find_if(findings_, [&](const Finding& other) {
      return std::ranges::equal(found.causes, other.causes, {}, &PossibleCause::explanation,
                                &PossibleCause::explanation);
    });
    if (same == findings_.end()) return findings_.push_back(std::move(found));
    same->covered.add(found.covered);
    same->exact = same->exact && found.exact;
  }

  [[nodiscard]] PartsResult result() const {
    constexpr std::size_t kMostRemarked = 4;
    PartsResult result{.found_any = !findings_.empty()};
    Region all(right_.rows(), right_.cols());
    const bool exact = std::ranges::all_of(findings_, &Finding::exact);
    for (const Finding& found : findings_) {
      all.add(found.covered);
      const std::string place = found.names_its_place ? "" : found.covered.text();
      for (PossibleCause cause : found.causes) {
        if (!place.empty()) cause.explanation = fmt::format("In {}: {}", place, as_clause(cause.explanation));
        result.causes.push_back(reported(cause, exact, 0));
      }
    }
    if (left_.count() == 0) {
      if (!all.text().empty()) result.observations.emplace_back("The rest of the output is right to within rounding.");
      return result;
    }
    for (const Cause& cause : std::span(result.causes).first(std::min(result.causes.size(), kMostRemarked)))
      result.observations.push_back(fmt::format("Some of them fit {}. {}", cause.name, cause.explanation));
    std::ranges::copy(remarks_, std::back_inserter(result.observations));
    result.causes.clear();
    return result;
  }

  GemmTest& test_;
  const Matrix& right_;
  Region left_;
  std::vector<Finding> findings_;
  std::vector<std::string> remarks_;
};

}  // namespace

PartsResult explain_parts(GemmTest& test, const Confirmation& plain) {
  constexpr int kTurns = 12;
  constexpr int kTurnsIfLarge = 4;
  return PartsSearch(test, plain).run(test.is_large() ? kTurnsIfLarge : kTurns);
}

PartsResult explain_one_part(GemmTest& test, const Confirmation& plain) { return PartsSearch(test, plain).run(1); }

}  // namespace wavemma::diagnosis
