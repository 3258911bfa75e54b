#include "wavemma/validation/probe/stripes.h"

#include <algorithm>
#include <utility>

#include "wavemma/validation/patterns/random.h"
#include "wavemma/validation/reference/f64_product.h"

namespace wavemma::probing {
namespace {

/// The three values that each factor takes. Scales vary apart from B, which keeps the products small.
using Choices = std::array<std::array<double, 3>, kFactors.size()>;
constexpr Choices kVariedValues{{{1, 2, 3}, {1, 2, 3}, {1, 1, 1}, {1, 1, 1}}};
constexpr Choices kVariedScales{{{1, 1, 2}, {1, 1, 1}, {1, 2, 4}, {1, 2, 4}}};

void run_stripes(Subject& subject, const Choices& choices, Random random, double largest_sum,
                 const std::function<void(const Stripe&)>& visit) {
  std::array<std::vector<double>, kFactors.size()> values;
  Inputs inputs;
  double largest_product = 1;
  for (const Factor factor : kFactors) {
    const MatrixView& like = subject.like(factor);
    if (!like.present()) continue;
    largest_product *= choices[factor].back();
    std::array<Code, 3> codes{};
    std::ranges::transform(choices[factor], codes.begin(), [&](double value) { return encode(*like.format, value); });
    inputs[factor] = matrix_like(like, [&](Index row, Index col) {
      const Index choice = random[static_cast<Index>(factor)][row][col].between(0, 2);
      values[factor].push_back(choices[factor][choice]);
      return codes[choice];
    });
  }
  const Matrix b = std::exchange(inputs[kValueB], Matrix(*subject.like(kValueB).format, subject.k, subject.n));
  const auto length = static_cast<Index>(largest_sum / largest_product);
  for (Index first = 0; first < subject.k; first += length) {
    const Index end = std::min(first + length, subject.k);
    const Index row_bytes = subject.n * b.format().storage_bytes();
    const std::span<std::byte> rows = inputs[kValueB].bytes().subspan(first * row_bytes, (end - first) * row_bytes);
    std::ranges::copy(b.bytes().subspan(first * row_bytes, rows.size()), rows.begin());
    visit({first, end, values, subject.run(inputs)});
    std::ranges::fill(rows, std::byte{0});
  }
}

/// The stripe's part of each row of A, or of each column of B, with its scales.
std::vector<double> scaled_lines(const Subject& subject, const Stripe& stripe, bool is_a) {
  const BlockScales& blocks = is_a ? subject.blocks.a : subject.blocks.b;
  const std::vector<double>& scales = stripe.values[is_a ? kScaleOfA : kScaleOfB];
  const auto position = [&](Index line, Index along, Index lines, Index length) {
    return is_a ? line * length + along : along * lines + line;
  };
  const Index lines = is_a ? subject.m : subject.n;
  std::vector<double> factors;
  for (Index line = 0; line < lines; ++line) {
    for (Index k = stripe.first_k; k < stripe.end_k; ++k) {
      factors.push_back(stripe.values[is_a ? kValueA : kValueB][position(line, k, lines, subject.k)]);
      if (scales.empty()) continue;
      factors.back() *=
          scales[position(line / blocks.block_rows, k / blocks.block_cols, blocks.scales.rows, blocks.scales.cols)];
    }
  }
  return factors;
}

}  // namespace

double Stripe::value_of(const MapTerm& term) const {
  double product = term.weight;
  for (const Factor factor : kFactors) {
    if (term.entries[factor] != MapTerm::kNone) product *= values[factor][term.entries[factor]];
  }
  return product;
}

void for_each_stripe(Subject& subject, Index seed, double largest_sum,
                     const std::function<void(const Stripe&)>& visit) {
  run_stripes(subject, kVariedValues, Random{}[seed][0], largest_sum, visit);
  if (subject.has_scales()) run_stripes(subject, kVariedScales, Random{}[seed][1], largest_sum, visit);
}

Mismatches find_mismatches(Subject& subject, int data_sets, double largest_sum) {
  Mismatches found{std::vector<bool>(subject.m * subject.n), std::vector<bool>(subject.k)};
  const auto check = [&](const Stripe& stripe) {
    std::vector<double> sums(found.outputs.size());
    add_f64_product(scaled_lines(subject, stripe, true), scaled_lines(subject, stripe, false),
                    stripe.end_k - stripe.first_k, sums);
    bool any = false;
    for (Index at = 0; at < std::ssize(sums); ++at) {
      if (stripe.d.value(at / subject.n, at % subject.n) != sums[at]) found.outputs[at] = any = true;
    }
    if (any) std::fill(found.ks.begin() + stripe.first_k, found.ks.begin() + stripe.end_k, true);
  };
  for (int seed = 0; seed < data_sets; ++seed) for_each_stripe(subject, seed, largest_sum, check);
  return found;
}

}  // namespace wavemma::probing
