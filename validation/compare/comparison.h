// Comparing a result with the expected one: how many elements differ, by how much, and where. See docs/compare.md.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "wavemma/io/tensors/tensor.h"
#include "wavemma/sim/gemm/gemm.h"

namespace wavemma {

enum class NanMatch {
  kBits,
  kClass,  ///< Any NaN equals any other.
};

/// By bits where those were measured: the arithmetic's are, and no other instruction touches the result.
[[nodiscard]] NanMatch nan_match_for(const Evidence& evidence, const GemmOptions& options = {});

/// How many codes of the format lie between two values. The zeros count as one; nothing if either is not finite.
[[nodiscard]] std::optional<std::uint64_t> ulp_distance(const Format& format, Code x, Code y);

struct Place {
  Index batch = 0;
  Index row = 0;
  Index col = 0;

  friend bool operator==(const Place&, const Place&) = default;
};

struct Difference {
  Place place;
  Code got = 0;
  Code expected = 0;
  std::optional<std::uint64_t> ulps;
};

/// How one element stands to rounding.
enum class Closeness {
  kEqual,      ///< It has the model's value.
  kWithin,     ///< Rounding explains it.
  kUndecided,  ///< Rounding could explain it, but so could a lost tile of K.
  kOutside,
};

struct ElementCheck {
  Closeness closeness = Closeness::kEqual;
  /// It was held against the sums from `reference - bound` to `reference + bound`, as the store rounds them.
  double reference = 0;
  double bound = 0;
};

/// An element that rounding cannot explain.
struct Excess {
  Place place;
  Code got = 0;
  double reference = 0;
  double bound = 0;
  double ratio = 0;  ///< Its error over its bound. May be infinite.
};

/// Where some elements lie. Batches are counted together.
struct Clusters {
  Index tile_rows = 16;
  Index tile_cols = 16;
  Index count = 0;
  std::vector<Index> by_row;  ///< As long as the last row with an element demands.
  std::vector<Index> by_col;
  std::vector<Index> by_tile_position;  ///< Row-major; empty while there is no element.

  void add(const Place& place);
  /// Elements in one row, at ascending columns.
  void add(Index row, std::span<const Index> cols);
};

struct CompareOptions {
  NanMatch nans = NanMatch::kBits;
  Index tile_rows = 16;
  Index tile_cols = 16;
  int worst = 5;  ///< How many elements to keep.
};

/// Collects pairs of codes.
struct Comparison {
  Comparison(const Format& compared_format, const CompareOptions& compare_options);

  void add(const Place& place, Code got, Code expected) {
    ++elements;
    if (got != expected) add_unequal(place, got, expected);
  }
  /// Two matrices of the format and of one shape, whose rows are adjacent codes.
  void add(Index batch, const MatrixView& got, const MatrixView& expected);
  [[nodiscard]] bool matches() const { return differences.count == 0; }
  /// Over the differences between finite values.
  [[nodiscard]] double mean_ulps() const;

  const Format* format;
  CompareOptions options;
  Index elements = 0;
  Clusters differences;
  Index other_nans = 0;  ///< NaNs with other bits that NanMatch::kClass lets pass.
  Index not_finite = 0;  ///< Differences in which either side is infinite or NaN.
  /// The other differences, by the bit width of their distance: 0 (the sign of a zero), 1, 2 to 3, 4 to 7, ...
  std::array<Index, 65> by_ulps{};
  std::uint64_t largest_ulps = 0;
  double total_ulps = 0;
  double largest_error = 0;
  std::vector<Difference> worst;  ///< Those that are not finite, then by distance.

 private:
  void add_unequal(const Place& place, Code got, Code expected);
  template <class T>
  void add_unequal(Index batch, Index row, std::span<Index> cols, const T* got, const T* expected);
};

/// Throws Error unless they have one format and one shape.
[[nodiscard]] Comparison compare(const Tensor& got, const Tensor& expected, const CompareOptions& options = {});

enum class BoundVerdict { kRight, kCannotTell, kWrong };

/// Whether a result is a GEMM's to within rounding.
struct BoundCheck {
  BoundCheck(const Format& checked_format, const CompareOptions& compare_options);

  void add(const Place& place, Code got, const ElementCheck& check);
  [[nodiscard]] BoundVerdict verdict() const;
  [[nodiscard]] bool passes() const { return verdict() == BoundVerdict::kRight; }

  const Format* format;
  CompareOptions options;
  Index judged = 0;
  Index differing = 0;  ///< Of another value than the model's.
  Index undecided = 0;
  Clusters outside;
  std::vector<Excess> worst;
  /// If not null, the values have only this format's precision, where right ones have more.
  const Format* narrowed_to = nullptr;
  std::string mistake;          ///< If not empty, this kind of mistake gives every bit, though within the tolerance.
  bool has_legal_bits = false;  ///< Some schedule of the instruction gives every bit, which overrules all the above.
};

}  // namespace wavemma
