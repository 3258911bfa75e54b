// The GPU's twins of ExactStep. They bound the exact sum from both sides, by rounding every addition down and also up.
// A sum that the bounds leave in doubt goes to the scalar definition.
#pragma once

#include "wavemma/sim/gemm/gpu/module/offsets.h"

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
__device__ __noinline__ double defined_sum(double c, const ValueQuad<double>* a, const ValueQuad<double>* b, int i,
                                           int j) {
  constexpr int kCount = 4;
  const auto number = [](double x) { return decode(kPortable<kF64>, __double_as_longlong(x)); };
  std::array<Number, kCount> products;
  std::array<Number, kCount> ones;
  for (int p = 0; p < kCount; ++p) {
    products[p] = number(a[p].values[i] * b[p].values[j]);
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
      for_each_output([&](int i, int j) {
        const double c = sums[i][j];
        const double x = a[0].values[i] * b[0].values[j];
        const double y = a[1].values[i] * b[1].values[j];
        const double sum = odd_sum(odd_sum(x, y), c);
        sums[i][j] = round_sum(form.sum, c == -x ? y : c == -y ? x : sum);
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
      for_each_output([&](int i, int j) {
        double lower = a[0].values[i] * b[0].values[j];
        double upper = lower;
        unrolled<kLength - 1>([&](int p) {
          lower = fma_down(a[p + 1].values[i], b[p + 1].values[j], lower);
          upper = fma_up(a[p + 1].values[i], b[p + 1].values[j], upper);
        });
        const Bounded sum(add_down(lower, sums[i][j]), add_up(upper, sums[i][j]));
        if (sum.in_doubt) {
          in_doubt |= 1 << (4 * i + j);
        } else {
          sums[i][j] = sum.odd;
        }
      });
      if (in_doubt != 0) {
        for_each_output([&](int i, int j) {
          if ((in_doubt >> (4 * i + j) & 1) != 0 && isfinite(sums[i][j]))
            sums[i][j] = defined_sum(sums[i][j], a, b, i, j);
        });
      }
      for_each_output([&](int i, int j) { sums[i][j] = round_sum(form.sum, sums[i][j]); });
      narrow_sums(form.sum, sums);
    }
  }
};

/// With more products, tiny ones of both signs beside a tie would leave doubt. So the terms are added to an offset,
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
      const Offsets asked = Offsets::of<4>(slab.a + first, slab.b + first, count);
      Tile<int> offsets;
      for_each_output([&](int i, int j) {
        offsets[i][j] = max((high_word(sums[i][j]) & kExponentField) + form.accumulator_shift, asked.word(i, j));
        const double sum = sums[i][j] + from_words(offsets[i][j]);
        add_remainder(i, j, sums[i][j] - (sum - from_words(offsets[i][j])));
        sums[i][j] = sum;
      });
      for_each_product<2>(slab.a + first, slab.b + first, count, [&](int i, int j, double a, double b) {
        const double sum = fma(a, b, sums[i][j]);
        add_remainder(i, j, fma(a, b, sums[i][j] - sum));
        sums[i][j] = sum;
      });
      for_each_output([&](int i, int j) { sums[i][j] -= from_words(offsets[i][j]); });
      if (((slab.first + first + count) & (form.step_slots - 1)) != 0) continue;

      const SumFormat& format = slab.is_last && first + count == slab.depth ? form.last_sum : form.sum;
      for_each_output([&](int i, int j) {
        const Bounded sum(add_down(lower_[i][j], sums[i][j]), add_up(upper_[i][j], sums[i][j]));
        sums[i][j] = round_sum(format, sum.in_doubt ? from_words(kExponentField, 1) : sum.odd);
        lower_[i][j] = upper_[i][j] = 0;
      });
      narrow_sums(format, sums);
    }
  }

 private:
  WAVEMMA_LANE void add_remainder(int i, int j, double remainder) {
    lower_[i][j] = add_down(remainder, lower_[i][j]);
    upper_[i][j] = add_up(remainder, upper_[i][j]);
  }

  /// The bounds of the remainders' sum in a step, which may be longer than a slab.
  Tile<double> lower_{};
  Tile<double> upper_{};
};

}  // namespace wavemma::gpu
