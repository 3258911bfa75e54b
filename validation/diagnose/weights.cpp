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

}  // namespace wavemma::diagnosis
