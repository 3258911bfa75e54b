#include "wavemma/validation/diagnose/weights.h"

namespace wavemma::diagnosis {
namespace {

BlockLoader block_loader(const QuantizedWeights& weights, const MatrixView& numbers, double otherwise) {
  const BlockScales blocks = fit_blocks("", numbers, weights.values, weights.block_rows, weights.block_cols);
  Loader loader = numbers.present() ? loader_of(numbers) : Loader{&kF32};
  loader.padding = encode(*loader.format, otherwise);
  return {loader, {blocks.block_rows, blocks.block_cols}};
}

}  // namespace

WeightLoaders::WeightLoaders(const QuantizedWeights& weights)
    : codes(loader_of(weights.values)),
      scales(block_loader(weights, weights.scales, 1)),
      zeros(block_loader(weights, weights.zeros, 0)) {}

Loader WeightLoaders::dequantized(const Format& format,
                                  const std::function<double(double, double, double)>& formula) const {
  Loader result = codes.with([given = *this, &format, formula](Coord at) {
    const double code = given.codes.value(at);
    const double zero = given.zeros.at(at);
    const double scale = given.scales.at(at);
    return encode(format,
                  static_cast<float>(formula ? formula(code, zero, scale) : static_cast<float>(code - zero) * scale));
  });
  result.format = &format;
  return result;
}

std::optional<Dataflow> with_scales_on_sums(const GemmTest& test) {
  if (!test.origins.weights.values.present()) return std::nullopt;
  const WeightLoaders weights(test.origins.weights);
  Dataflow flow = test.intended;
  const auto [lines, group] = weights.scales.block;
  if (weights.scales.numbers.lines == 0 || (group != flow.scale_block && flow.scale_block != 0)) return std::nullopt;
  flow.float_scales = true;
  flow.scale_block = group;
  Side& b = flow.sides[kSideB];
  b.values = weights.dequantized(*b.values.format, [](double code, double zero, double) { return code - zero; });
  b.scales = weights.scales.numbers;
  b.lines_per_scale = lines;
  return flow;
}

}  // namespace wavemma::diagnosis
