// The GPU's twins of ExactStep. They bound the exact sum from both sides, by rounding every addition down and also up.
// A sum that the bounds leave in doubt goes to the scalar definition.
#pragma once

#include "wavemma/sim/gemm/gpu/module/anchors.h"

namespace wavemma::gpu {

/// A sum that equals its bounds, or else lies strictly between them.
struct Bounded {
  double odd;     ///< It rounds to f32 and to the 16-bit formats as the sum does,
  bool in_doubt;  ///< unless a tie may lie between the bounds.

  WAVEMMA_LANE Bounded(double lower, double upper) {
    const bool inexact = lower != upper;
    const bool negative = high_word(upper) < 0;
    const std::int64_t inner = __double_as_longlong(negative ? upper : lower);
    const std::int64_t outer = __double_as_longlong(negative ? lower : upper);
    odd = __longlong_as_double(inner | (inexact ? 1 : 0));
    // Every such tie has zeros in the low 28 bits of an f64.
    in_doubt = inexact && (inner ^ (outer - 1)) >> 28 != 0;
  }
};

/// The sum of c and four products that f64 holds exactly, as Bounded::odd.
__device__ __noinline__ double defined_sum(double c, const ValueQuad<double>* a, const ValueQuad<double>* b, int out) {
  constexpr int kCount = 4;
  const auto number = [](double x) { return decode(kPortable<kF64>, __double_as_longlong(x)); };
  std::array<Number, kCount> products;
  std::array<Number, kCount> ones;
  for (int p = 0; p < kCount; ++p) {
    products[p] = number(a[p].values[row_of(out)] * b[p].values[col_of(out)]);
    ones[p] = Number::from_integer(1);
  }
  const Encoded sum = encode_checked(kPortable<kF64>, exact_dot(products, ones, number(c)), {Rounding::kTowardZero});
  return __longlong_as_double(sum.code | (sum.inexact ? 1 : 0));
}

/// The sum rounded to odd. That rounds to fewer bits as the sum does.
WAVEMMA_LANE double odd_sum(double x, double y) {
  const double lower = add_down(x, y);
  const double upper = add_up(x, y);
  return (__double2loint(lower) & 1) != 0 ? lower : upper;
}

/// Two products and an f32 accumulator. If the products' sum loses bits, one of them is tiny, and its trace in the last
/// bit is enough, unless the accumulator cancels the other.
struct ExactPairsBody {
  using Value = double;
  using Quad = ValueQuad<double>;
  static constexpr int kThreads = 128;
  static constexpr int kWorkgroups = 4;

  WAVEMMA_LANE static void run(const FastForm& form, const Slab<Quad>& slab, Tile<double>& sums) {
#pragma unroll 1
    for (int first = 0; first < slab.depth; first += 2) {
      const std::array a{slab.a[first], slab.a[first + 1]};
      const std::array b{slab.b[first], slab.b[first + 1]};
      for_each_output([&](int out) {
        const double c = sums[out];
        const double x = a[0].values[row_of(out)] * b[0].values[col_of(out)];
        const double y = a[1].values[row_of(out)] * b[1].values[col_of(out)];
        const double sum = odd_sum(odd_sum(x, y), c);
        sums[out] = round_sum(form.sum, c == -x ? y : c == -y ? x : sum);
      });
    }
  }
};

/// Four products from formats with a narrow range, whose sum is seldom in doubt.
struct ExactFoursBody {
  static constexpr int kLength = 4;
  using Value = double;
  using Quad = ValueQuad<double>;
  static constexpr int kThreads = 128;
  static constexpr int kWorkgroups = 3;

  WAVEMMA_LANE static void run(const FastForm& form, const Slab<Quad>& slab, Tile<double>& sums) {
#pragma unroll 1
    for (int first = 0; first < slab.depth; first += kLength) {
      const Quad* const a = slab.a + first;
      const Quad* const b = slab.b + first;
      unsigned in_doubt = 0;
      for_each_output([&](int out) {
        double lower = a[0].values[row_of(out)] * b[0].values[col_of(out)];
        double upper = lower;
        unroll<kLength - 1>([&](int p) {
          lower = fma_down(a[p + 1].values[row_of(out)], b[p + 1].values[col_of(out)], lower);
          upper = fma_up(a[p + 1].values[row_of(out)], b[p + 1].values[col_of(out)], upper);
        });
        const Bounded sum(add_down(lower, sums[out]), add_up(upper, sums[out]));
        if (sum.in_doubt) {
          in_doubt |= 1 << out;
        } else {
          sums[out] = sum.odd;
        }
      });
      if (in_doubt != 0) {
        for_each_output([&](int out) {
          if ((in_doubt >> out & 1) != 0 && isfinite(sums[out])) sums[out] = defined_sum(sums[out], a, b, out);
        });
      }
      for_each_output([&](int out) { sums[out] = round_sum(form.sum, sums[out]); });
      narrow_sums(form.sum, sums);
    }
  }
};

/// With more products, tiny ones of both signs beside a tie would leave doubt. So the terms are added to an anchor,
/// which is exact but for what falls below its grid, and only the sum of those remainders is bounded.
/// A sum in doubt becomes a NaN, which declines its output.
struct ExactBody {
  using Value = double;
  using Quad = TermQuad;
  static constexpr int kThreads = 128;
  static constexpr int kWorkgroups = 3;

  WAVEMMA_LANE void run(const FastForm& form, const Slab<Quad>& slab, Tile<double>& sums) {
    const int count = min(form.group_slots, slab.depth);
#pragma unroll 1
    for (int first = 0; first < slab.depth; first += count) {
      const Anchors asked = slots_of<4>(slab, first, count).anchors();
      Tile<int> anchors;
      for_each_output([&](int out) {
        anchors[out] = max((high_word(sums[out]) & kExponentField) + form.accumulator_shift, asked.word(out));
        const double sum = sums[out] + from_words(anchors[out]);
        add_remainder(out, sums[out] - (sum - from_words(anchors[out])));
        sums[out] = sum;
      });
      slots_of<2>(slab, first, count).for_each_product([&](int out, double a, double b) {
        const double sum = fma(a, b, sums[out]);
        add_remainder(out, fma(a, b, sums[out] - sum));
        sums[out] = sum;
      });
      for_each_output([&](int out) { sums[out] -= from_words(anchors[out]); });
      if (((slab.first + first + count) & (form.step_slots - 1)) != 0) continue;

      const SumFormat& format = slab.is_last && first + count == slab.depth ? form.last_sum : form.sum;
      for_each_output([&](int out) {
        const Bounded sum(add_down(lower_[out], sums[out]), add_up(upper_[out], sums[out]));
        sums[out] = round_sum(format, sum.in_doubt ? from_words(kExponentField, 1) : sum.odd);
        lower_[out] = upper_[out] = 0;
      });
      narrow_sums(format, sums);
    }
  }

 private:
  WAVEMMA_LANE void add_remainder(int out, double remainder) {
    lower_[out] = add_down(remainder, lower_[out]);
    upper_[out] = add_up(remainder, upper_[out]);
  }

  /// The bounds of the remainders' sum in a step, which may be longer than a slab.
  Tile<double> lower_{};
  Tile<double> upper_{};
};

}  // namespace wavemma::gpu
