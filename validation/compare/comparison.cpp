#include "wavemma/validation/compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <utility>

#include "wavemma/sim/conversion/converter.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// Numbers a format's finite values in their order.
class Ranks {
 public:
  explicit Ranks(const Format& format)
      : sign_bit_(format.sign_bit()), ignored_bits_(format.ignored_bits), is_integer_(format.is_integer()) {}

  [[nodiscard]] std::uint64_t distance(Code x, Code y) const {
    const std::uint64_t x_rank = rank_of(x);
    const std::uint64_t y_rank = rank_of(y);
    return negated_if(x_rank < y_rank, x_rank - y_rank);
  }

 private:
  [[nodiscard]] std::uint64_t rank_of(Code code) const {
    if (is_integer_) return code ^ sign_bit_;
    const Code magnitude = (code & ~sign_bit_) >> ignored_bits_;
    return sign_bit_ + negated_if((code & sign_bit_) != 0, magnitude);
  }

  /// A branch would be mispredicted half the time.
  static std::uint64_t negated_if(bool condition, std::uint64_t value) {
    const std::uint64_t mask = 0 - static_cast<std::uint64_t>(condition);
    return (value ^ mask) - mask;
  }

  Code sign_bit_;
  int ignored_bits_;
  bool is_integer_;
};

/// Keeps the `count` largest, and the earliest among equals.
template <class Item, class Size>
void keep_worst(std::vector<Item>& worst, int count, const Item& item, Size size) {
  const auto place = std::ranges::upper_bound(worst, std::invoke(size, item), std::greater(), size);
  if (place - worst.begin() >= count) return;
  worst.insert(place, item);
  if (std::cmp_greater(worst.size(), count)) worst.pop_back();
}

/// A row is compared this many elements at a time.
constexpr Index kComparedAtOnce = 512;

void make_room(std::vector<Index>& counts, Index at) {
  if (at >= std::ssize(counts)) counts.resize(at + 1);
}

}  // namespace

NanMatch nan_match_for(const Evidence& evidence, const GemmOptions& options) {
  const Epilogue& epilogue = options.epilogue;
  const bool untouched = options.schedule.split_k == 1 && epilogue.c_entry == CEntry::kFirst && epilogue.alpha == 1 &&
                         epilogue.format == nullptr && options.schedule.scaling == Scaling();
  return evidence.arithmetic == Grade::kMeasured && untouched ? NanMatch::kBits : NanMatch::kClass;
}

std::optional<std::uint64_t> ulp_distance(const Format& format, Code x, Code y) {
  if (!decode(format, x).is_finite() || !decode(format, y).is_finite()) return std::nullopt;
  return Ranks(format).distance(x, y);
}

void Clusters::add(const Place& place) { add(place.row, {&place.col, 1}); }

void Clusters::add(Index row, std::span<const Index> cols) {
  if (cols.empty()) return;
  count += std::ssize(cols);
  make_room(by_row, row);
  make_room(by_col, cols.back());
  by_tile_position.resize(tile_rows * tile_cols);
  by_row[row] += std::ssize(cols);
  Index* const in_tile = &by_tile_position[row % tile_rows * tile_cols];
  const Index width = tile_cols;
  Index left = 0;
  for (const Index col : cols) {
    if (col - left >= width) left = col - col % width;
    ++by_col[col];
    ++in_tile[col - left];
  }
}

Comparison::Comparison(const Format& compared_format, const CompareOptions& compare_options)
    : format(&compared_format), options(compare_options), differences{options.tile_rows, options.tile_cols} {}

double Comparison::mean_ulps() const {
  const Index finite = differences.count - not_finite;
  return finite == 0 ? 0 : total_ulps / static_cast<double>(finite);
}

template <class T>
void Comparison::add_unequal(Index batch, Index row, std::span<Index> cols, const T* got, const T* expected) {
  std::array<double, kComparedAtOnce> got_values;
  std::array<double, kComparedAtOnce> expected_values;
  const Converter to_f64(*format, kF64, {}, NonFinite::kAsInstruction);
  for (const auto& [codes, values] : {std::pair{got, got_values.data()}, {expected, expected_values.data()}}) {
    to_f64(reinterpret_cast<const std::byte*>(codes), 1, std::ssize(cols), reinterpret_cast<std::byte*>(values));
  }
  static constexpr std::uint64_t kWorst = std::numeric_limits<std::uint64_t>::max();
  const auto size_of = [](const Difference& difference) { return difference.ulps.value_or(kWorst); };
  const auto has_room = [&] { return std::ssize(worst) < options.worst; };
  const auto least_kept = [&] { return worst.empty() ? kWorst : size_of(worst.back()); };

  const Ranks ranks(*format);
  // Sums in members would go through memory.
  std::uint64_t most_ulps = largest_ulps;
  double ulps_sum = total_ulps;
  double most_error = largest_error;
  bool keeps_any = has_room();
  std::uint64_t keeps_above = least_kept();
  std::size_t differing = 0;
  for (std::size_t i = 0; i < cols.size(); ++i) {
    const double x = got_values[i];
    const double y = expected_values[i];
    const bool is_finite = std::isfinite(x) && std::isfinite(y);
    const std::uint64_t ulps = is_finite ? ranks.distance(got[i], expected[i]) : kWorst;
    if (is_finite) {
      ++by_ulps[std::bit_width(ulps)];
      most_ulps = std::max(most_ulps, ulps);
      ulps_sum += static_cast<double>(ulps);
      most_error = std::max(most_error, std::abs(x - y));
    } else if (options.nans == NanMatch::kClass && std::isnan(x) && std::isnan(y)) {
      ++other_nans;
      continue;
    } else {
      ++not_finite;
    }
    if (keeps_any || ulps > keeps_above) {
      keep_worst(worst, options.worst,
                 {{batch, row, cols[i]}, got[i], expected[i], is_finite ? std::optional(ulps) : std::nullopt}, size_of);
      keeps_any = has_room();
      keeps_above = least_kept();
    }
    cols[differing++] = cols[i];
  }
  largest_ulps = most_ulps;
  total_ulps = ulps_sum;
  largest_error = most_error;
  differences.add(row, cols.first(differing));
}

void Comparison::add_unequal(const Place& place, Code got, Code expected) {
  Index col = place.col;
  add_unequal(place.batch, place.row, {&col, 1}, &got, &expected);  // One code is its word's first bytes.
}

void Comparison::add(Index batch, const MatrixView& got, const MatrixView& expected) {
  elements += got.rows * got.cols;
  with_storage_type(*format, [&]<class T>(T) {
    std::array<Index, kComparedAtOnce> cols;
    std::array<T, kComparedAtOnce> got_codes;
    std::array<T, kComparedAtOnce> expected_codes;
    for (Index row = 0; row < got.rows; ++row) {
      for (Index first = 0; first < got.cols; first += kComparedAtOnce) {
        const Index length = std::min(kComparedAtOnce, got.cols - first);
        const std::byte* const x = got.block(row, first, 1, length).data;
        const std::byte* const y = expected.block(row, first, 1, length).data;
        if (std::memcmp(x, y, length * sizeof(T)) == 0) continue;
        std::size_t unequal = 0;
        for (Index i = 0; i < length; ++i) {
          const T x_code = got_codes[unequal] = load_entry<T>(x, i);
          const T y_code = expected_codes[unequal] = load_entry<T>(y, i);
          cols[unequal] = first + i;
          unequal += x_code != y_code ? 1 : 0;
        }
        add_unequal(batch, row, {cols.data(), unequal}, got_codes.data(), expected_codes.data());
      }
    }
  });
}

Comparison compare(const Tensor& got, const Tensor& expected, const CompareOptions& options) {
  if (*got.format != *expected.format || got.shape != expected.shape) {
    throw Error(fmt::format("a {} tensor of {} cannot be compared with a {} tensor of {}", shape_text(got.shape),
                            got.format->name, shape_text(expected.shape), expected.format->name));
  }
  Comparison comparison(*expected.format, options);
  for (Index batch = 0; batch < expected.batches() && expected.entries() != 0; ++batch) {
    comparison.add(batch, got.matrix(batch), expected.matrix(batch));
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
