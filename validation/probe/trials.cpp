#include "wavemma/validation/probe/trials.h"

#include <algorithm>
#include <utility>

#include "wavemma/sim/gemm/index_list.h"

namespace wavemma::probing {
namespace {

constexpr EncodeOptions kSaturating{.overflow = Overflow::kSaturate};

/// Where the values have too little range for their sums to be rounded, the scales bring it.
Matrix spread_scales(const MatrixView& like, bool varies_by_row, bool varies_by_col, Random random) {
  return matrix_like(like, [&](Index row, Index col) {
    const Random word = random[varies_by_row ? row : 0][varies_by_col ? col : 0];
    if (*like.format != kE8m0) return random_scale(*like.format, word);
    return static_cast<Code>(word.between(kE8m0.bias - 12, kE8m0.bias + 1));
  });
}

/// Pairs the k at random, and makes the second product of each pair the negative of the first.
void make_cancel(Inputs& inputs, Random random) {
  Matrix& a = inputs[kValueA];
  Matrix& b = inputs[kValueB];
  std::vector<Index> ks = indices_below(a.cols());
  std::ranges::sort(ks, {}, [&](Index k) { return random[k].word; });
  for (std::size_t pair = 0; pair + 1 < ks.size(); pair += 2) {
    for (Index row = 0; row < a.rows(); ++row) a.set(row, ks[pair + 1], a.at(row, ks[pair]));
    for (Index col = 0; col < b.cols(); ++col) {
      Number value = decode(b.format(), b.at(ks[pair], col));
      value.negative = !value.negative;
      b.set(ks[pair + 1], col, encode(b.format(), value, kSaturating));
    }
  }
  for (Index col = 0; ks.size() % 2 != 0 && col < b.cols(); ++col) b.set(ks.back(), col, 0);
}

/// Of either sign, with exponents spread widely enough that even sums of fp8 products are rounded.
Matrix spread_values(const MatrixView& like, Random random) {
  const Format& format = *like.format;
  const RandomValues values(format.is_integer() ? format : kF64);
  // Sums of a few thousand such products stay within f16.
  const Index least = format.width() < 8 ? 0 : -7;
  const Index most = format.width() < 8 ? 1 : 4;
  return matrix_like(like, [&](Index row, Index col) {
    const Random word = random[row][col];
    if (format.is_integer()) return values(word);
    Number value = decode(kF64, values(word));
    value.exponent += static_cast<int>(word[1].between(least, most));
    return encode(format, value, kSaturating);
  });
}

}  // namespace

Inputs trial_inputs(const Subject& subject, TrialKind kind, Index seed) {
  const Random random = Random{1}[seed];
  const bool is_plain = kind == TrialKind::kPlain;
  Inputs inputs = subject.uniform(0);
  inputs[kValueA] = spread_values(subject.like(kValueA), random[0]);
  inputs[kValueB] = spread_values(subject.like(kValueB), random[1]);
  if (kind != TrialKind::kCancellingUnscaled) {
    inputs[kScaleOfA] = spread_scales(subject.like(kScaleOfA), true, is_plain, random[2]);
    inputs[kScaleOfB] = spread_scales(subject.like(kScaleOfB), is_plain, true, random[3]);
  }
  if (!is_plain) make_cancel(inputs, random[4]);
  return inputs;
}

Trial run_trial(Subject& subject, TrialKind kind, Index seed) {
  Inputs inputs = trial_inputs(subject, kind, seed);
  Matrix d = subject.run(inputs);
  return {std::move(inputs), std::move(d)};
}

std::optional<Trial> run_scale_trial(Subject& subject, ScaleOrder first, ScaleOrder second, EncodeOptions rounding) {
  constexpr Index kMostDraws = 1 << 21;
  constexpr float kValue = 3;
  Inputs inputs = subject.uniform(0);
  for (const Factor factor : {kValueA, kValueB}) inputs[factor].set(0, 0, encode(inputs[factor].format(), kValue));
  for (Index draw = 0; draw < kMostDraws; ++draw) {
    for (const Factor scale : {kScaleOfA, kScaleOfB})
      inputs[scale].set(0, 0, random_scale(inputs[scale].format(), Random{3}[draw][static_cast<Index>(scale)]));
    const float a = BlockScales{inputs[kScaleOfA]}.at(0, 0);
    const float b = BlockScales{inputs[kScaleOfB]}.at(0, 0);
    const auto output = [&](ScaleOrder order) {
      return encode(subject.of_zeros.format(), promoted({order}, 0, kValue * kValue, a, b), rounding);
    };
    if (output(first) == output(second)) continue;
    Matrix d = subject.run(inputs);
    return Trial{std::move(inputs), std::move(d)};
  }
  return std::nullopt;
}

GemmOperands operands_for(const Operation& operation, const Inputs& inputs) {
  GemmOperands operands = view_of(inputs);
  operands.a = operands.a.as(*operation.a);
  operands.b = operands.b.as(*operation.b);
  return operands;
}

Index count_equal(const Matrix& result, const Matrix& d) {
  const auto is_nan = [&](Code code) { return decode(d.format(), code).is_nan(); };
  Index count = 0;
  for (Index row = 0; row < result.rows(); ++row) {
    for (Index col = 0; col < result.cols(); ++col) {
      const Code model = result.at(row, col);
      const Code got = d.at(row, col);
      if (model == got || (is_nan(model) && is_nan(got))) ++count;
    }
  }
  return count;
}

}  // namespace wavemma::probing
