#include "wavemma/sim/mx.h"

#include <fmt/core.h>

#include "wavemma/sim/conversion/blocks.h"
#include "wavemma/support/error.h"

namespace wavemma {

MxMatrix quantize_mx(const MatrixView& source, const Format& element, const MxOptions& options,
                     const Progress& progress) {
  const Format& scale = *options.scale;
  if (element.is_integer() || !element.is_signed || element.width() > 8) {
    throw Error(fmt::format("{} cannot be an MX element; use e4m3fn, e5m2, e2m3, e3m2 or e2m1", element.name));
  }
  if (scale != kE8m0 && scale != kE4m3Fn && scale != kE5m3) {
    throw Error(fmt::format("{} cannot be a block's scale; use e8m0, e4m3fn or e5m3", scale.name));
  }
  if (options.block != 16 && options.block != 32) {
    throw Error(fmt::format("a block has 32 or 16 elements, not {}", options.block));
  }
  if (scale != kE8m0 && options.scale_rounding != ScaleRounding::kFloor) {
    throw Error(fmt::format("only e8m0 scales have a choice of rounding; {} scales round to nearest even", scale.name));
  }
  const bool along_rows = options.axis == BlockAxis::kAlongRows;
  return quantize_blocks(source,
                         {.element = &element,
                          .scale = &scale,
                          .rows = along_rows ? 1 : options.block,
                          .cols = along_rows ? options.block : 1,
                          .largest = to_double(element, element.largest()),
                          .scale_rounding = options.scale_rounding,
                          .rounding = options.rounding,
                          .threads = options.threads},
                         progress);
}

}  // namespace wavemma
