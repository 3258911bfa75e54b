#include "wavemma/sim/conversion/float_scaled.h"

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/sim/conversion/blocks.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {

QuantizerBlock parse_quantizer_block(std::string_view text) {
  const std::string name = to_lower(text);
  if (name == "tensor") return {};
  if (name == "row") return {.rows = 1};
  if (name == "column") return {.cols = 1};
  const std::vector<std::string_view> sides = split(name, 'x');
  const QuantizerBlock block{parse_integer(sides.front()), parse_integer(sides.back())};
  if (sides.size() == 2 && block.rows > 0 && block.cols > 0) return block;
  throw Error(fmt::format("a scale is per tensor, row, column, or a block such as 1x128; not per '{}'", excerpt(text)));
}

ScaledMatrix quantize_scaled(const MatrixView& source, const Format& element, const FloatScaleOptions& options,
                             const Progress& progress) {
  if (!element.is_signed || element.width() > 8) {
    throw Error(fmt::format("{} takes no f32 scales; use a signed format of at most 8 bits", element.name));
  }
  const double most = to_double(element, element.largest());
  const double largest = options.largest.value_or(most);
  if (!(largest >= 1 && largest <= most)) {
    throw Error(fmt::format("the largest {} element must be from 1 to {}, not {}", element.name, most, largest));
  }
  const auto side = [](std::optional<Index> given, Index whole) {
    if (given && *given < 1) throw Error(fmt::format("a block cannot have a side of {}", *given));
    return std::max<Index>(std::min(given.value_or(whole), whole), 1);
  };
  return quantize_blocks(source,
                         {.element = &element,
                          .scale = &kF32,
                          .rows = side(options.per.rows, source.rows),
                          .cols = side(options.per.cols, source.cols),
                          .largest = largest,
                          .threads = options.threads},
                         progress);
}

}  // namespace wavemma
