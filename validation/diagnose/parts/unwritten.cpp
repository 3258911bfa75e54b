// Elements that no workgroup stored: they hold what the buffer was filled with, or what the allocator left there.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "wavemma/validation/diagnose/parts/findings.h"

namespace wavemma::diagnosis {
namespace {

constexpr const char* kCoverFix =
    "Check that the grid and the order of tiles reach every tile, and the masks of the store.";

/// Whether nearly all elements of the region's blocks have the property.
template <class Predicate>
bool fills_its_blocks(const Region& region, const Predicate& holds) {
  constexpr Index kFewestElements = 16;
  constexpr Index kElementsPerException = 8;
  Index elements = 0;
  Index exceptions = 0;
  const std::vector<Grid> blocks = region.blocks();
  for (const Grid& block : blocks) {
    elements += block.size();
    for (const Index row : block.rows)
      exceptions += std::ranges::count_if(block.cols, [&](Index col) { return !holds(Cell{row, col}); });
  }
  return elements >= kFewestElements * std::max<Index>(std::ssize(blocks), 1) &&
         exceptions * kElementsPerException < elements;
}

/// Nothing if no code recurs among those that are counted.
std::optional<Code> commonest_code(const GemmTest& test, const Region& wrong) {
  constexpr Index kCounted = 1024;
  const Index step = wrong.count() / kCounted + 1;
  std::map<Code, Index> counts;
  Index skip = 0;
  wrong.for_each([&](Cell cell) {
    if (skip-- != 0) return;
    skip = step - 1;
    ++counts[test.got.at(cell.row, cell.col)];
  });
  const auto [code, count] = *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  return count > 1 ? std::optional(code) : std::nullopt;
}

/// Sums over some elements. Values that are not finite count as huge.
struct Likeness {
  double count = 0;
  double got_squares = 0;
  double right_squares = 0;
  double products = 0;

  void add(double got, double right) {
    constexpr double kHuge = 1e100;
    if (!std::isfinite(right)) return;
    if (!(std::abs(got) < kHuge)) got = kHuge;
    ++count;
    got_squares += got * got;
    right_squares += right * right;
    products += got * right;
  }
  [[nodiscard]] double correlation() const { return products / std::sqrt(got_squares) / std::sqrt(right_squares); }
  [[nodiscard]] bool has_other_magnitude() const {
    constexpr double kRatio = 16;  // Of the squares.
    return got_squares > kRatio * right_squares || right_squares > kRatio * got_squares;
  }
};

/// A wrong load also gives unrelated values, but of the right magnitude, and all along the lines that it concerns. Of
/// those, a grid that is too small misses the last.
bool looks_like_missed_tiles(const Grid& block, Cell size, const Likeness& likeness) {
  constexpr Index kFewestLines = 8;
  return std::ranges::all_of(kSides, [&](int side) {
    const std::vector<Index>& lines = block.lines(side);
    const Index count = line_of(size, side);
    if (likeness.has_other_magnitude() || std::ssize(lines) == count) return true;
    if (alignment_of(block, size, side) < kFewestLines) return false;
    const bool runs_across = std::ssize(block.lines(1 - side)) == line_of(size, 1 - side);
    return runs_across ? lines.front() + std::ssize(lines) == count : !recurs_in_each_workgroup(lines, count);
  });
}

}  // namespace

std::optional<Finding> find_filled(const GemmTest& test, const Region& wrong) {
  const auto filled = [&](const auto& holds, const std::string& text) -> std::optional<Finding> {
    Region covered(wrong.size().row, wrong.size().col);
    wrong.for_each([&](Cell cell) {
      if (holds(cell)) covered.add(cell);
    });
    if (!fills_its_blocks(covered, holds) || covered.text().empty()) return std::nullopt;
    return Finding{{{CauseKind::kUnwrittenOutput, text, kCoverFix}}, std::move(covered), /*exact=*/true};
  };
  const Loader& c = test.intended.c;
  const auto holds_c = [&](Cell cell) {
    return std::abs(test.got_at(cell) - c.value({cell.row, cell.col})) < test.tolerance(test.got_at(cell), 0);
  };
  if (c.present()) {
    if (auto found = filled(holds_c, "The output still holds C: it was never written, or no product was added."))
      return found;
  }
  const std::optional<Code> code = commonest_code(test, wrong);
  if (!code) return std::nullopt;
  const double value = to_double(*test.got.format, *code);
  return filled(
      [&](Cell cell) { return std::isnan(value) ? std::isnan(test.got_at(cell)) : test.got_at(cell) == value; },
      fmt::format("The output holds only {}: it was never written{}.", to_decimal(*test.got.format, *code),
                  value == 0              ? ", or all its inputs were masked"
                  : !std::isfinite(value) ? ", or such an input was read"
                                          : ""));
}

Structure find_leftovers(const GemmTest& test, const Matrix& right, const Region& wrong) {
  constexpr double kChanceDeviations = 4.5;
  constexpr double kFewestElements = 128;  // With fewer, a strong correlation would pass for chance.
  if (wrong.text().empty() || !fills_its_blocks(wrong, [&](Cell cell) { return wrong.has(cell); })) return {};
  const Decoder decoder(right.format());
  Likeness likeness;
  wrong.for_each([&](Cell cell) { likeness.add(test.got_at(cell), decoder(right.at(cell.row, cell.col))); });
  const auto is_missed = [&](const Grid& block) { return looks_like_missed_tiles(block, wrong.size(), likeness); };
  if (likeness.count < kFewestElements ||
      !(std::abs(likeness.correlation()) < kChanceDeviations / std::sqrt(likeness.count)) ||
      !std::ranges::all_of(wrong.blocks(), is_missed))
    return {};
  constexpr const char* kTest = "Fill the output with NaN before the launch, and unwritten tiles keep it.";
  const auto is_foreign = [&](const Grid& block) { return is_no_product(test, right, block); };
  if (!likeness.has_other_magnitude() && std::ranges::none_of(wrong.blocks(), is_foreign)) {
    return {.remarks = {fmt::format("In {}, the values are as large as the right ones, but unrelated to them. They may "
                                    "be products of the wrong data, or never written. {}",
                                    wrong.text(), kTest)}};
  }
  return {PossibleCause{
      CauseKind::kUnwrittenOutput,
      "Whole tiles hold values that have nothing to do with the product, and are found nowhere else in it: "
      "they were never written, or were written with other data.",
      fmt::format("{} {}", kCoverFix, kTest)}};
}

}  // namespace wavemma::diagnosis
