// Which values a kernel multiplied, and where it stored the sums. It starts as the user's GEMM, and each mistake
// changes it.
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
struct Coord {
  Index x = 0;
  Index q = 0;
};
inline constexpr Coord kNowhere{-1, -1};

/// What a kernel loads for one operand: a code for each coordinate, computed on demand. A default one stands for
/// "absent".
struct Loader {
  const Format* format = nullptr;
  Index lines = 0;
  Index depth = 0;
  Code padding = 0;
  std::shared_ptr<const std::function<Code(Index x, Index q)>> read;
  /// If not null, `read` only loads from here, where lines are dense and this many entries apart.
  const std::byte* memory = nullptr;
  Index pitch = 0;

  [[nodiscard]] bool present() const { return format != nullptr; }
  [[nodiscard]] Code operator()(Coord at) const {
    return at.x >= 0 && at.x < lines && at.q >= 0 && at.q < depth ? (*read)(at.x, at.q) : padding;
  }
  /// Only if it has memory.
  [[nodiscard]] MatrixView view() const { return {format, memory, lines, depth, pitch, 1}; }
  [[nodiscard]] double value(Coord at) const;
  [[nodiscard]] std::vector<double> values(Index x) const;

  /// The same shape with other codes.
  template <class Codes>
  [[nodiscard]] Loader with(Codes codes) const {
    Loader other = *this;
    other.memory = nullptr;
    other.read = std::make_shared<const std::function<Code(Index, Index)>>(
        [codes = std::move(codes)](Index x, Index q) -> Code { return codes(Coord{x, q}); });
    return other;
  }
  /// Each place gets the code from `source(place)`.
  template <class Source>
  [[nodiscard]] Loader moved(Source source) const {
    return with([before = *this, source = std::move(source)](Coord at) { return before(source(at)); });
  }
  [[nodiscard]] Loader filled(Code code) const;

  friend bool operator==(const Loader&, const Loader&) = default;
};

/// A line for each row of the view, which must outlive the loader.
[[nodiscard]] Loader loader_of(const MatrixView& view);

/// A or B, with what belongs to it.
struct Side {
  Loader values;  ///< If there is an index, the stored ones.
  Loader scales;
  Loader index;
  Index lines_per_scale = 1;

  /// The k that a stored value meets.
  [[nodiscard]] Index k_of(Coord at) const;
  /// The scales with a line for each line of the values.
  [[nodiscard]] Loader scales_by_line() const;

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

/// For an element of the output, the element of the product that it holds. Nothing if it is unwritten: left as it was.
using OutputMap = std::function<std::optional<Cell>(Cell)>;

struct Dataflow {
  std::array<Side, 2> sides;
  Loader c;
  Index k = 0;
  Index scale_block = 0;      ///< Along K, for both sides. May be kWholeSide.
  bool float_scales = false;  ///< The kernel applies them to its sums, so they do not move with an operand's values.

  OutputMap output;      ///< Empty if every element is in its place.
  bool c_stays = false;  ///< C does not move with the sums, as when a kernel loads and stores by the same wrong rule.
  bool unwritten_hold_anything = false;  ///< Otherwise they must pass GemmTest::is_unwritten.

  double product_factor = 1;
  double c_factor = 1;
  bool keeps_subnormals = false;  ///< Even if the model flushes them.

  /// Output without information, such as all zeros or all NaN, is what this dataflow predicts and not an accident.
  bool may_be_constant = false;
  bool harmless = true;  ///< The result is A x B + C all the same.
  std::vector<PossibleCause> causes;

  [[nodiscard]] Index lines(int side) const { return sides[side].values.lines; }
  [[nodiscard]] std::optional<Cell> source_of(Cell cell) const {
    if (!output) return cell;
    const std::optional<Cell> source = output(cell);
    const auto inside = [&](int side) { return line_of(*source, side) >= 0 && line_of(*source, side) < lines(side); };
    return source && inside(kSideA) && inside(kSideB) ? source : std::nullopt;
  }

  void move_output(OutputMap map);
  /// The kernel's k number `k`, of `new_k` in all, is the matrices' `source(k)`; nothing if that is negative. Scales
  /// and indices follow the first k of their block or group.
  void move_k(int side, const std::function<Index(Index)>& source, Index new_k);
  void move_k(const std::function<Index(Index)>& source, Index new_k);
};

/// One wrong thing that a kernel may do, as a change to a dataflow.
struct Mistake {
  PossibleCause cause;
  std::function<void(Dataflow&)> apply;
  bool common = false;            ///< Worth trying as the first of two.
  bool leaves_unwritten = false;  ///< Some elements are never written.
};

/// The dataflow with one more mistake.
[[nodiscard]] Dataflow after(Dataflow flow, const Mistake& mistake);
/// Two mistakes that are tried as one, but each keep their cause.
[[nodiscard]] Mistake followed_by(Mistake first, const Mistake& second);

}  // namespace wavemma::diagnosis
