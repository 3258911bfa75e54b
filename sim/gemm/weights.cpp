#include "wavemma/sim/gemm/weights.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "wavemma/sim/convert.h"
#include "wavemma/sim/vector/float_environment.h"
#include "wavemma/support/error.h"
#include "wavemma/support/option.h"

namespace wavemma {
namespace {

void check_weights(const QuantizedWeights& weights) {
  if (!weights.values.present()) throw Error("quantized weights need their values");
  const Format& format = *weights.values.format;
  if (!format.is_integer() || format.width() > 8) {
    throw Error(fmt::format("quantized weights are i4, u4, i8 or u8, not {}; name their format with {}", format.name,
                            mention("b_format")));
  }
  if (!format.is_signed && !weights.zeros.present()) {
    throw Error(fmt::format("{} weights need a zero point; give {}, which may be one number such as 8 or 128",
                            format.name, mention("zero_b")));
  }
}

}  // namespace

Matrix dequantize(const QuantizedWeights& weights, const Format& format, int threads, Evidence* notes) {
  check_weights(weights);
  const MatrixView& values = weights.values;
  const BlockScales scales =
      fit_blocks("scale_b", weights.scales, values, weights.block_rows, weights.block_cols, notes);
  const BlockScales zeros = fit_blocks("zero_b", weights.zeros, values, weights.block_rows, weights.block_cols, notes);
  std::array<float, 256> value_of_code{};
  for (Code code = 0; code < value_of_code.size(); ++code)
    value_of_code[code] = static_cast<float>(decode(*values.format, code).signed_significand());

  Matrix wide(kF32, values.rows, values.cols);
  std::byte* const products = wide.bytes().data();
  (void)sum_over_rows(values.rows, values.cols, threads, [&](Index row) {
    const DefaultFloatEnvironment environment;
    for (Index col = 0; col < values.cols;) {
      const float scale = scales.at(row, col);
      const float zero = weights.zeros.present() ? zeros.at(row, col) : 0;
      const Index length =
          std::min(scales.block_cols - col % scales.block_cols, zeros.block_cols - col % zeros.block_cols);
      for (const Index end = std::min(col + length, values.cols); col < end; ++col) {
        const auto code = load_entry<std::uint8_t>(values.data, row * values.row_stride + col * values.col_stride);
        store_entry(products, row * values.cols + col, (value_of_code[code] - zero) * scale);
      }
    }
    return Losses();
  });
  try {
    OperandMatrix rounded = to_operand(wide, format, false, threads);
    return rounded.borrowed.present() ? Matrix(rounded.borrowed) : std::move(rounded.copy.matrix);
  } catch (const Error& error) {
    throw Error(fmt::format("the dequantized B: {}", error.what()));
  }
}

}  // namespace wavemma
