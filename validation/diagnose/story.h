// A story of what a kernel computed. It starts as the user's GEMM, and each mistake rewrites it.
//
// A and B are treated alike. Each has a *line* for every row or column of D, which runs along K.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "wavemma/validation/diagnose/causes.h"

namespace wavemma::diagnosis {

/// Entry `q` of line `x`.
struct At {
  Index x = 0;
  Index q = 0;
};
inline constexpr At kNowhere{-1, -1};

/// The codes that reach the instruction for one operand, computed on demand. A default one stands for "absent".
struct Feed {
  const Format* format = nullptr;
  Index lines = 0;
  Index depth = 0;
  Code padding = 0;
  std::shared_ptr<const std::function<Code(Index x, Index q)>> read;

  [[nodiscard]] bool present() const { return format != nullptr; }
  [[nodiscard]] Code operator()(At at) const {
    return at.x >= 0 && at.x < lines && at.q >= 0 && at.q < depth ? (*read)(at.x, at.q) : padding;
  }
  [[nodiscard]] double value(At at) const;
  [[nodiscard]] std::vector<double> values(Index x) const;

  /// The same shape with other codes.
  template <class Codes>
  [[nodiscard]] Feed with(Codes codes) const {
    Feed other = *this;
    other.read = std::make_shared<const std::function<Code(Index, Index)>>(
        [codes = std::move(codes)](Index x, Index q) -> Code { return codes(At{x, q}); });
    return other;
  }
  /// Each place gets the code from `source(place)`.
  template <class Source>
  [[nodiscard]] Feed moved(Source source) const {
    return with([before = *this, source = std::move(source)](At at) { return before(source(at)); });
  }
  [[nodiscard]] Feed filled(Code code) const;

  friend bool operator==(const Feed&, const Feed&) = default;
};

/// A line for each row of the view, which must outlive the feed.
[[nodiscard]] Feed feed_of(const MatrixView& view);

/// A or B, with what belongs to it.
struct Side {
  Feed values;  ///< If there is an index, the stored ones.
  Feed scales;
  Feed index;

  /// The k that a stored value meets.
  [[nodiscard]] Index k_of(At at) const;

  friend bool operator==(const Side&, const Side&) = default;
};

inline constexpr int kSideA = 0;
inline constexpr int kSideB = 1;
inline constexpr std::array kSides{kSideA, kSideB};

[[nodiscard]] constexpr const char* side_name(int side) { return side == kSideA ? "A" : "B"; }
/// Of one side, or of both.
[[nodiscard]] constexpr const char* sides_name(std::span<const int> sides) {
  return sides.size() == 2 ? "A and B" : side_name(sides.front());
}
[[nodiscard]] constexpr const char* line_name(int side) { return side == kSideA ? "row" : "column"; }
[[nodiscard]] constexpr Index& line_of(Cell& cell, int side) { return side == kSideA ? cell.row : cell.col; }
[[nodiscard]] constexpr Index line_of(const Cell& cell, int side) { return side == kSideA ? cell.row : cell.col; }
/// Where a line of this side meets one of the other side.
[[nodiscard]] constexpr Cell crossing(int side, Index line, Index other) {
  return side == kSideA ? Cell{line, other} : Cell{other, line};
}

/// For an element of the output, the element of the product that it holds. Nothing if it is blank: left as it was.
using OutputMap = std::function<std::optional<Cell>(Cell)>;

struct Story {
  std::array<Side, 2> sides;
  Feed c;
  Index k = 0;
  int scale_block = 0;

  OutputMap output;      ///< Empty if every element is in its place.
  bool c_stays = false;  ///< C does not move with the sums, as when a kernel loads and stores by the same wrong rule.
  bool blanks_hold_anything = false;  ///< Otherwise they must pass Scene::is_blank.

  double product_factor = 1;
  double c_factor = 1;
  bool keeps_subnormals = false;  ///< Even if the model flushes them.

  /// Output without information, such as all zeros or all NaN, is what this story predicts and not an accident.
  bool may_be_void = false;
  bool harmless = true;  ///< The result is A x B + C all the same.
  std::vector<PossibleCause> causes;

  [[nodiscard]] Index lines(int side) const { return sides[side].values.lines; }
  [[nodiscard]] std::optional<Cell> source_of(Cell cell) const;

  void move_output(OutputMap map);
  /// The kernel's k number `k`, of `new_k` in all, is the matrices' `source(k)`; nothing if that is negative. Scales
  /// and indices follow the first k of their block or group.
  void move_k(int side, const std::function<Index(Index)>& source, Index new_k);
  void move_k(const std::function<Index(Index)>& source, Index new_k);
};

/// One wrong thing that a kernel may do, as a change to a story.
struct Mistake {
  PossibleCause cause;
  std::function<void(Story&)> apply;
  bool common = false;         ///< Worth trying as the first of two.
  bool leaves_blanks = false;  ///< Some elements are never written.
};

/// The story with one more mistake.
[[nodiscard]] Story after(Story story, const Mistake& mistake);

}  // namespace wavemma::diagnosis
