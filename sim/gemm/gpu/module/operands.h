// Reading a job's matrices and sums.
#pragma once

#include <type_traits>

#include "wavemma/sim/gemm/gpu/jobs.h"
#include "wavemma/sim/gemm/gpu/module/lanes.h"

namespace wavemma::gpu {

WAVEMMA_LANE std::int64_t thread_number() { return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

/// One row of a matrix, which may be absent.
class Line {
 public:
  WAVEMMA_LANE Line(const MatrixView& matrix, Index row)
      : bytes_(matrix.format == nullptr ? 0 : matrix.format->storage_bytes()),
        length_(matrix.format == nullptr ? 0 : matrix.cols),
        stride_(matrix.col_stride * bytes_),
        data_(matrix.data + row * matrix.row_stride * bytes_) {}

  /// `padding` beyond its end.
  [[nodiscard]] WAVEMMA_LANE Code at(Index col, Code padding = 0) const {
    if (col >= length_) return padding;
    const std::byte* const entry = data_ + col * stride_;
    if (bytes_ == 1) return *reinterpret_cast<const std::uint8_t*>(entry);
    if (bytes_ == 2) return *reinterpret_cast<const std::uint16_t*>(entry);
    return bytes_ == 4 ? *reinterpret_cast<const std::uint32_t*>(entry) : *reinterpret_cast<const Code*>(entry);
  }

 private:
  int bytes_;
  Index length_;
  Index stride_;
  const std::byte* data_;
};

/// An output's place among those of its job.
struct Output {
  WAVEMMA_LANE Output(const Outputs& outputs, unsigned number)
      : product(number / outputs.col_count / outputs.row_count),
        i(number / outputs.col_count % outputs.row_count),
        j(number % outputs.col_count) {}

  unsigned product;
  unsigned i;
  unsigned j;
};

WAVEMMA_LANE Code load_sum(const SumView& sums, unsigned number) {
  if (sums.words == nullptr) return 0;
  return sums.wide ? static_cast<const Code*>(sums.words)[number] : static_cast<const unsigned*>(sums.words)[number];
}

WAVEMMA_LANE void store_sum(const SumView& sums, unsigned number, Code code) {
  if (sums.wide) {
    static_cast<Code*>(sums.words)[number] = code;
  } else {
    static_cast<unsigned*>(sums.words)[number] = static_cast<unsigned>(code);
  }
}

/// How a body reads and writes the codes of its sums. A value is one of the format, or beyond its range.
class SumCodes {
 public:
  WAVEMMA_LANE explicit SumCodes(const SumView& sums)
      : sums_(sums), is_f16_(sums.format->exponent_bits == 5), shift_(sums.wide ? 0 : 32 - sums.format->width()) {}

  template <class Value>
  [[nodiscard]] WAVEMMA_LANE Value load(unsigned number) const {
    const Code code = load_sum(sums_, number);
    if constexpr (std::is_integral_v<Value>) {
      return static_cast<Value>(code);
    } else {
      if (sums_.wide) return static_cast<Value>(__longlong_as_double(code));
      return is_f16_ ? from_f16(code) : __uint_as_float(static_cast<unsigned>(code) << shift_);
    }
  }

  template <class Value>
  WAVEMMA_LANE void store(unsigned number, Value value) const {
    if constexpr (std::is_integral_v<Value>) {
      store_sum(sums_, number, static_cast<unsigned>(value));
    } else {
      const auto single = static_cast<float>(value);
      store_sum(sums_, number,
                sums_.wide ? __double_as_longlong(value)
                : is_f16_  ? to_f16(single)
                           : __float_as_uint(single) >> shift_);
    }
  }

 private:
  const SumView& sums_;
  bool is_f16_;
  int shift_;
};

/// A line's factors as the steps take them. Products and places in the pass are counted from the start of the run.
class Factors {
 public:
  WAVEMMA_LANE Factors(const RunJob& job, const Product& product, bool is_a, Index line)
      : job_(job),
        is_a_(is_a),
        format_(is_a ? *job.a : *job.b),
        ks_(is_a ? job.a_k : job.b_k),
        codes_(is_a ? product.a : product.b, line),
        index_(product.index, is_a ? line : 0),
        scales_(is_a ? product.scale_a : product.scale_b, line) {}

  [[nodiscard]] WAVEMMA_LANE const Format& format() const { return format_; }

  /// The factor at a place of the pass, as product `p` takes it, but for its scale.
  [[nodiscard]] WAVEMMA_LANE Number at(int place, int p) const {
    return job_.rules.factor(format_, checked(codes_.at(ks_[place]), format_), is_a_, p);
  }

  /// 1 for an instruction without scales, and where they are missing.
  [[nodiscard]] WAVEMMA_LANE Number scale(int p) const {
    if (job_.scale_block == 0) return Number::from_integer(1);
    const Format& format = is_a_ ? *job_.scale_a : *job_.scale_b;
    const Code one = static_cast<Code>(format.bias) << format.fraction_bits;
    return decode(format, checked(scales_.at(job_.scale_blocks[p / job_.scale_block], one), format));
  }

  [[nodiscard]] WAVEMMA_LANE Number scaled_at(int place, int p) const { return multiply(at(place, p), scale(p)); }

  /// The position in its group of four of a sparse A's stored value.
  [[nodiscard]] WAVEMMA_LANE int position(int p) const { return static_cast<int>(index_.at(ks_[p], p % 2)); }

 private:
  [[nodiscard]] WAVEMMA_LANE Code checked(Code code, const Format& format) const {
    if (code > format.code_mask()) *job_.fault = kWideCode;
    return code;
  }

  const RunJob& job_;
  bool is_a_;
  Format format_;  ///< A copy, so that the compiler may work out its masks once.
  const Index* ks_;
  Line codes_;
  Line index_;
  Line scales_;
};

/// What a line holds within a run. All zeros stand for a line of zeros, and the fields only grow.
struct LineRange {
  static constexpr int kBias = 1 << 20;

  int top;            ///< Every finite factor is below 2^(top - kBias),
  int bottom;         ///< and a multiple of 2^(kBias - bottom).
  int first_special;  ///< kBias less the first instruction with an infinity or a NaN.
  int special_end;    ///< The instruction after the last such.
};

/// What decides which outputs a fast body declines, and the list of those.
struct Screening {
  LineRange* ranges = nullptr;  ///< For each product, those of its rows and then of its columns.
  std::uint32_t* declined_count = nullptr;
  std::uint32_t* declined = nullptr;

  [[nodiscard]] constexpr LineRange& range(const Outputs& outputs, Index product, bool is_a, int line) const {
    return ranges[product * (outputs.row_count + outputs.col_count) + (is_a ? 0 : outputs.row_count) + line];
  }
};

}  // namespace wavemma::gpu
