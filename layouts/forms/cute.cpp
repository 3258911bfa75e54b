// CuTe's and FlyDSL's thread-value layouts: (thread, value) to an offset in a column-major (M, K), (N, K) or (M, N).
// Neither has instructions with blocks; here the block is a third, slowest dimension.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "wavemma/layouts/forms/forms.h"
#include "wavemma/support/text.h"

namespace wavemma::layout_forms {
namespace {

/// The thread or the value, as digits of which the first runs fastest.
struct Mode {
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> stride;

  [[nodiscard]] std::int64_t offset_of(std::int64_t index) const {
    std::int64_t offset = 0;
    for (std::size_t digit = 0; digit < shape.size(); index /= shape[digit++])
      offset += index % shape[digit] * stride[digit];
    return offset;
  }
};

bool is_transposed(const Subject& subject) {
  return subject.operand == Operand::kB || subject.operand == Operand::kScaleB;
}

/// Exchanges B's row and column, in either direction.
Element in_tile(const Subject& subject, Element e) {
  return is_transposed(subject) ? Element{e.block, e.col, e.row} : e;
}

Element tile_size(const Subject& subject) {
  return in_tile(subject, {subject.layout.blocks(), subject.layout.rows(), subject.layout.cols()});
}

Mode mode_of(const Subject& subject, const std::vector<Element>& bases) {
  const Element size = tile_size(subject);
  Mode mode;
  for (const Element& basis : bases) {
    const Element step = in_tile(subject, basis);
    const int stride = step.row + size.row * (step.col + size.col * step.block);
    if (!mode.shape.empty() && stride == mode.shape.back() * mode.stride.back()) {
      mode.shape.back() *= 2;
    } else {
      mode.shape.push_back(2);
      mode.stride.push_back(stride);
    }
  }
  return bases.empty() ? Mode{{1}, {0}} : mode;
}

std::string tuple_text(const std::vector<std::int64_t>& thread, const std::vector<std::int64_t>& value) {
  const auto text = [](const std::vector<std::int64_t>& digits) {
    return digits.size() == 1 ? std::to_string(digits.front()) : fmt::format("({})", fmt::join(digits, ","));
  };
  return fmt::format("({},{})", text(thread), text(value));
}

/// False unless the two are nested alike. `(4)` and `Int<4>` count as 4.
bool flatten(const Tuple& shape, const Tuple& stride, Mode& mode) {
  if (shape.items.size() == 1) return flatten(shape.items.front(), stride, mode);
  if (stride.items.size() == 1) return flatten(shape, stride.items.front(), mode);
  if (shape.number && stride.number) {
    mode.shape.push_back(*shape.number);
    mode.stride.push_back(*stride.number);
    return true;
  }
  return !shape.items.empty() && std::ranges::equal(shape.items, stride.items, [&](const Tuple& x, const Tuple& y) {
    return flatten(x, y, mode);
  });
}

void expand(const Mode& thread, const Mode& value, const Subject& subject, ImportedLayout& imported) {
  const std::int64_t values = bounded_product(value.shape);
  const Element size = tile_size(subject);
  // More values than one instruction takes lengthen the second dimension.
  const std::int64_t cols = size.col * std::max<std::int64_t>(values / std::ssize(subject.items), 1);
  const auto element = [&](int /*wave*/, int lane, int number) {
    const int offset = std::min<std::int64_t>(thread.offset_of(lane) + value.offset_of(number), 1 << 30);
    const int block = size.block > 1 ? offset / size.row / cols : 0;
    return in_tile(subject, {block, offset % size.row, static_cast<int>(offset / size.row - block * cols)});
  };
  add_values(subject, {1, bounded_product(thread.shape), values, element}, imported);
}

/// Moves past what joins a shape that started at `start` to its stride: `:`, `, stride =`, or a comma in `Layout<`.
bool skip_to_stride(const Tokens& tokens, int start, int& at) {
  const std::string maker = to_lower(tokens[start - 2].text);
  const bool in_maker =
      tokens.is(start - 1, {"(", "<"}) && maker.ends_with("layout") && !maker.ends_with("linearlayout");
  const bool named = tokens.is(at, {","}) && tokens.is(at + 1, {"stride"}) && tokens.is(at + 2, {"=", ":"});
  if (!named && !tokens.is(at, {":"}) && !(in_maker && tokens.is(at, {","}))) return false;
  at += named ? 3 : 1;
  return true;
}

}  // namespace

Written write_cute(const Subject& subject, LayoutForm form) {
  const Mode thread = mode_of(subject, subject.inverse.lane_bases);
  const Mode value = mode_of(subject, subject.value_bases);
  const std::string shape = tuple_text(thread.shape, value.shape);
  const std::string stride = tuple_text(thread.stride, value.stride);
  const auto json = [](const std::vector<std::int64_t>& digits) {
    return digits.size() == 1 ? Json(digits.front()) : Json::array_of(digits);
  };
  const std::string_view name = name_of(subject.operand);
  const Element size = tile_size(subject);
  const auto& [row, col] = subject.names;
  return {.code = form == LayoutForm::kCute
                      ? fmt::format("Layout{}_TV: {}:{}\n", to_upper(name), shape, stride)
                      : fmt::format("{}_layout = fx.make_layout({}, {})\n", name, replace_all(shape, ",", ", "),
                                    replace_all(stride, ",", ", ")),
          .reading = fmt::format("It maps (thread, value) to {} + {} * {}{}.", is_transposed(subject) ? col : row,
                                 size.row, is_transposed(subject) ? row : col,
                                 size.block > 1 ? fmt::format(" + {} * block", size.row * size.col) : ""),
          .fields = {{"shape", Json::array({json(thread.shape), json(value.shape)})},
                     {"stride", Json::array({json(thread.stride), json(value.stride)})}}};
}

std::vector<Found> find_cute(const Tokens& tokens) {
  std::vector<Found> found;
  for (int start = 0; start < tokens.size(); ++start) {
    int at = start;
    const std::optional<Tuple> shape = tokens.read_tuple(at);
    if (!shape || shape->number || !skip_to_stride(tokens, start, at)) continue;
    const std::optional<Tuple> stride = tokens.read_tuple(at);
    // CuTe prints layouts of other ranks beside an atom's.
    if (stride && shape->items.size() == 2) {
      if (tokens.is(start, {"o"}) || tokens.is(start - 1, {"o"}))
        tokens.fail(start, "a composed layout cannot be read; give SHAPE:STRIDE alone");
      std::array<Mode, 2> modes;
      if (stride->items.size() != 2 || !flatten(shape->items[0], stride->items[0], modes[0]) ||
          !flatten(shape->items[1], stride->items[1], modes[1]))
        tokens.fail(start, "the shape and the stride are not nested alike");
      const bool fly = tokens[start - 2].text.starts_with("fx.") || tokens[start - 2].text.starts_with("fly.");
      found.push_back(
          {fly ? LayoutForm::kFlyDsl : LayoutForm::kCute, start, at, std::bind_front(expand, modes[0], modes[1])});
    }
    start = at - 1;
  }
  return found;
}

}  // namespace wavemma::layout_forms
