#include "wavemma/validation/compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// A finite code's number among the format's values, counted from the lowest.
std::uint64_t rank_of(const Format& format, Code code) {
  if (format.is_integer()) return code ^ format.sign_bit();
  const Code magnitude = (code & ~format.sign_bit()) >> format.ignored_bits;
  return (code & format.sign_bit()) != 0 ? format.sign_bit() - magnitude : format.sign_bit() + magnitude;
}

/// Keeps the `count` largest, and the earliest among equals.
template <class Item, class Size>
void keep_worst(std::vector<Item>& worst, int count, const Item& item, Size size) {
  const auto place = std::ranges::upper_bound(worst, std::invoke(size, item), std::greater(), size);
  if (place - worst.begin() >= count) return;
  worst.insert(place, item);
  if (std::cmp_greater(worst.size(), count)) worst.pop_back();
}

void count_at(std::vector<Index>& counts, Index at) {
  if (at >= std::ssize(counts)) counts.resize(at + 1);
  ++counts[at];
}

}  // namespace

NanMatch nan_match_for(const Evidence& evidence, const GemmOptions& options) {
  const Epilogue& epilogue = options.epilogue;
  const bool untouched = options.schedule.split_k == 1 && epilogue.c_entry == CEntry::kFirst && epilogue.alpha == 1 &&
                         epilogue.format == nullptr;
  return evidence.arithmetic == Grade::kMeasured && untouched ? NanMatch::kBits : NanMatch::kClass;
}

std::optional<std::uint64_t> ulp_distance(const Format& format, Code x, Code y) {
  if (!decode(format, x).is_finite() || !decode(format, y).is_finite()) return std::nullopt;
  const auto [low, high] = std::minmax({rank_of(format, x), rank_of(format, y)});
  return high - low;
}

void Clusters::add(const Place& place) {
  ++count;
  count_at(by_row, place.row);
  count_at(by_col, place.col);
  by_tile_position.resize(tile_rows * tile_cols);
  ++by_tile_position[place.row % tile_rows * tile_cols + place.col % tile_cols];
}

Comparison::Comparison(const Format& compared_format, const CompareOptions& compare_options)
    : format(&compared_format), options(compare_options), differences{options.tile_rows, options.tile_cols} {}

double Comparison::mean_ulps() const {
  const Index finite = differences.count - not_finite;
  return finite == 0 ? 0 : total_ulps / static_cast<double>(finite);
}

void Comparison::add_unequal(const Place& place, Code got, Code expected) {
  if (options.nans == NanMatch::kClass && decode(*format, got).is_nan() && decode(*format, expected).is_nan()) {
    ++other_nans;
    return;
  }
  differences.add(place);
  const std::optional<std::uint64_t> ulps = ulp_distance(*format, got, expected);
  if (ulps) {
    ++by_ulps[std::bit_width(*ulps)];
    largest_ulps = std::max(largest_ulps, *ulps);
    total_ulps += static_cast<double>(*ulps);
    largest_error = std::max(largest_error, std::abs(to_double(*format, got) - to_double(*format, expected)));
  } else {
    ++not_finite;
  }
  keep_worst(worst, options.worst, {place, got, expected, ulps},
             [](const Difference& d) { return d.ulps.value_or(std::numeric_limits<std::uint64_t>::max()); });
}

Comparison compare(const Tensor& got, const Tensor& expected, const CompareOptions& options) {
  if (*got.format != *expected.format || got.shape != expected.shape) {
    throw Error(fmt::format("a {} tensor of {} cannot be compared with a {} tensor of {}", shape_text(got.shape),
                            got.format->name, shape_text(expected.shape), expected.format->name));
  }
  Comparison comparison(*expected.format, options);
  if (got.bytes == expected.bytes) {
    comparison.elements = expected.entries();
    return comparison;
  }
  for (Index batch = 0; batch < expected.batches(); ++batch) {
    const MatrixView got_matrix = got.matrix(batch);
    const MatrixView expected_matrix = expected.matrix(batch);
    for (Index row = 0; row < got_matrix.rows; ++row) {
      for (Index col = 0; col < got_matrix.cols; ++col) {
        comparison.add({batch, row, col}, got_matrix.at(row, col), expected_matrix.at(row, col));
      }
    }
  }
  return comparison;
}

BoundCheck::BoundCheck(const Format& checked_format, const CompareOptions& compare_options)
    : format(&checked_format), options(compare_options), outside{options.tile_rows, options.tile_cols} {}

void BoundCheck::add(const Place& place, Code got, const ElementCheck& check) {
  ++judged;
  if (check.closeness != Closeness::kEqual) ++differing;
  if (check.closeness == Closeness::kUndecided) ++undecided;
  if (check.closeness != Closeness::kOutside) return;
  outside.add(place);
  const double ratio = std::abs(to_double(*format, got) - check.reference) / check.bound;
  keep_worst(
      worst, options.worst,
      {place, got, check.reference, check.bound, std::isnan(ratio) ? std::numeric_limits<double>::infinity() : ratio},
      &Excess::ratio);
}

BoundVerdict BoundCheck::verdict() const {
  if (has_legal_bits) return BoundVerdict::kRight;
  if (outside.count != 0 || narrowed_to != nullptr || !mistake.empty()) return BoundVerdict::kWrong;
  return undecided == 0 ? BoundVerdict::kRight : BoundVerdict::kCannotTell;
}

}  // namespace wavemma
