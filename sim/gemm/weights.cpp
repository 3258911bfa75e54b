#include "wavemma/sim/gemm/weights.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "wavemma/sim/conversion/converter.h"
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
  check_code_widths(weights.values);
  for (const MatrixView* numbers : {&weights.scales, &weights.zeros}) {
    if (numbers->present()) check_code_widths(*numbers);
  }
  if (!format.is_signed && !weights.zeros.present()) {
    throw Error(fmt::format("{} weights need a zero point; give {}, which may be one number such as 8 or 128",
                            format.name, mention("zero_b")));
  }
}

/// Rows are padded to a multiple of this, so that the compiler turns their arithmetic into vectors.
constexpr Index kLanes = 16;

std::vector<float> padded_row(Index cols) { return std::vector<float>((cols + kLanes - 1) / kLanes * kLanes); }

std::byte* bytes_of(std::vector<float>& values) { return reinterpret_cast<std::byte*>(values.data()); }

/// The number of each column's block, in one row after another.
class RowNumbers {
 public:
  RowNumbers(const BlockScales& blocks, Index cols, float if_absent) : blocks_(blocks), numbers_(padded_row(cols)) {
    std::ranges::fill(numbers_, if_absent);
  }

  [[nodiscard]] const float* in_row(Index row) {
    const MatrixView& given = blocks_.scales;
    if (!given.present() || std::exchange(block_row_, row / blocks_.block_rows) == row / blocks_.block_rows)
      return numbers_.data();
    Converter(*given.format, kF32)(given.block(block_row_, 0, 1, given.cols).data, given.col_stride, given.cols,
                                   bytes_of(numbers_));
    for (Index block = given.cols - 1; block >= 0 && blocks_.block_cols != 1; --block) {
      const Index first = block * blocks_.block_cols;
      std::fill_n(numbers_.begin() + first, std::min(blocks_.block_cols, std::ssize(numbers_) - first),
                  float{numbers_[block]});
    }
    return numbers_.data();
  }

 private:
  const BlockScales& blocks_;
  std::vector<float> numbers_;
  Index block_row_ = -1;
};

Losses dequantize_rows(const MatrixView& values, const BlockScales& scales, const BlockScales& zeros, Index first,
                       Index count, Matrix& out) {
  const DefaultFloatEnvironment environment;
  const Matrix band(values.block(first, 0, count, values.cols));
  RowNumbers row_scales(scales, values.cols, 1);
  RowNumbers row_zeros(zeros, values.cols, 0);
  std::vector<float> weights = padded_row(values.cols);
  Losses losses;
  for (Index row = first; row < first + count; ++row) {
    Converter(*values.format, kF32)(&band.bytes()[(row - first) * values.cols], 1, values.cols, bytes_of(weights));
    const float* const scale = row_scales.in_row(row);
    const float* const zero = row_zeros.in_row(row);
    for (Index col = 0; col < values.cols; col += kLanes) {
      std::array<float, kLanes> lanes{};
      for (Index lane = 0; lane < kLanes; ++lane)
        lanes[lane] = (weights[col + lane] - zero[col + lane]) * scale[col + lane];
      std::ranges::copy(lanes, weights.begin() + col);
    }
    losses += Converter(kF32, container_format(out.format()))(
        bytes_of(weights), 1, values.cols, &out.bytes()[row * values.cols * out.format().storage_bytes()]);
  }
  return losses;
}

}  // namespace

Matrix dequantize(const QuantizedWeights& weights, const Format& format, int threads, Evidence* notes) {
  check_weights(weights);
  const MatrixView& values = weights.values;
  const BlockScales scales =
      fit_blocks("scale_b", weights.scales, values, weights.block_rows, weights.block_cols, notes);
  const BlockScales zeros = fit_blocks("zero_b", weights.zeros, values, weights.block_rows, weights.block_cols, notes);
  constexpr Index kBandRows = 64;
  Matrix b = Matrix::uninitialized(format, values.rows, values.cols);
  if (b.bytes().empty()) return b;
  const Losses losses =
      sum_over_rows((values.rows + kBandRows - 1) / kBandRows, kBandRows * values.cols, threads, [&](Index band) {
        return dequantize_rows(values, scales, zeros, band * kBandRows,
                               std::min(kBandRows, values.rows - band * kBandRows), b);
      });
  if (const Index beyond = losses.saturated + losses.not_finite; beyond != 0)
    throw Error(fmt::format("{} of the dequantized weights are too large for {}; check scale_b", beyond, format.name));
  return b;
}

}  // namespace wavemma
