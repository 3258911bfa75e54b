#include "wavemma/validation/probe/signed_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "wavemma/validation/probe/trials.h"
#include "wavemma/validation/reference/f64_product.h"
#include "wavemma/validation/reference/tolerance.h"

namespace wavemma::probing {
namespace {

double spacing_of(const Format& format) { return std::ldexp(1.0, -format.fraction_bits); }
int precision_of(const Format& format) { return format.is_integer() ? format.integer_bits : format.fraction_bits + 1; }

/// Without the subnormals of 16 bits or more, which some targets flush.
Inputs signed_inputs(const Subject& subject, bool varies_scales, Index seed) {
  constexpr Index kFirstSeed = 1000;
  Inputs inputs = trial_inputs(subject, TrialKind::kPlain, kFirstSeed + seed);
  if (!varies_scales) {
    Inputs ones = subject.uniform(0);
    for (const Factor scale : {kScaleOfA, kScaleOfB}) inputs[scale] = std::move(ones[scale]);
  }
  for (const Factor factor : {kValueA, kValueB}) {
    const Matrix& values = inputs[factor];
    const Format& format = values.format();
    if (format.is_integer() || format.width() < 16) continue;
    const double least = std::ldexp(1.0, format.min_exponent());
    inputs[factor] = matrix_like(values, [&](Index row, Index col) {
      return std::abs(values.value(row, col)) < least ? Code{0} : values.at(row, col);
    });
  }
  return inputs;
}

/// The rows of A or the columns of B, with their scales.
std::vector<double> lines_with_scales(const Subject& subject, const Inputs& inputs, Factor factor) {
  const GemmOperands x = view_of(inputs);
  const bool is_a = factor == kValueA;
  BlockScales blocks = is_a ? subject.blocks.a : subject.blocks.b;
  blocks.scales = is_a ? x.scale_a : x.scale_b.transposed();
  std::vector<double> lines;
  for (Index line = 0; line < (is_a ? subject.m : subject.n); ++line) {
    for (Index k = 0; k < subject.k; ++k)
      lines.push_back(inputs[factor].value(is_a ? line : k, is_a ? k : line) * blocks.at(line, k));
  }
  return lines;
}

struct Miss {
  Cell cell;
  double got;
  double exact;
  std::array<double, 2> factors{};  ///< Of a lone product: A's and B's, with their scales.
};

/// What all the wrong products have in common, or else how wrong they are.
std::string common_trait(std::vector<Miss> misses, Index outputs) {
  constexpr std::size_t kFewest = 16;  // Fewer may share a sign by chance.
  const auto all = [&](const auto& holds) { return misses.size() >= kFewest && std::ranges::all_of(misses, holds); };
  if (all([](const Miss& miss) { return miss.exact < 0 && miss.got == 0; }))
    return "Each of them is negative and comes out as zero, as after a ReLU.";
  for (const Factor factor : {kValueA, kValueB}) {
    if (all([&](const Miss& miss) { return miss.factors[factor] < 0; }))
      return fmt::format("Each of them has a negative element of {}.", factor == kValueA ? "A" : "B");
  }
  const auto error = [](const Miss& miss) {
    return std::isfinite(miss.got) ? std::abs(miss.got / miss.exact - 1) : HUGE_VAL;
  };
  const auto middle = misses.begin() + std::ssize(misses) / 2;
  std::ranges::nth_element(misses, middle, {}, error);
  // Narrowing changes most products a little; a clamp changes a few.
  constexpr double kCoarsestRounding = 0.25;
  const bool looks_narrowed = error(*middle) <= kCoarsestRounding && 4 * std::ssize(misses) >= outputs;
  return fmt::format("Their median relative error is {:.2g}{}.", error(*middle),
                     looks_narrowed ? ", as if a factor were narrowed to fewer bits" : "");
}

class ValueTest {
 public:
  ValueTest(Subject& subject, bool varies_scales)
      : subject_(subject), output_(subject.of_zeros.format()), varies_scales_(varies_scales) {
    const Format& a = *subject.like(kValueA).format;
    const Format& b = *subject.like(kValueB).format;
    const bool is_integer = a.is_integer() && b.is_integer() && output_.is_integer() && !varies_scales;
    wide_ = is_integer || (a == kF64 && b == kF64 && output_ == kF64) ? &kF64 : &kF32;
    // Products this short pass through 16 bits unchanged, and so would not show it.
    has_short_sums_ = varies_scales || (!is_integer && precision_of(a) + precision_of(b) <= precision_of(kF16));
  }

  /// The operand with more lines has one k in each, so that few runs reach all k.
  [[nodiscard]] std::vector<Miss> lone_products() {
    constexpr Index kMostRuns = 64;
    const Factor lone = subject_.m >= subject_.n ? kValueA : kValueB;
    const Index lines = std::max(subject_.m, subject_.n);
    const Index runs = std::min((subject_.k + lines - 1) / lines, kMostRuns);
    std::vector<Miss> misses;
    for (Index run = 0; run < runs && misses.empty(); ++run) {
      const auto k_of = [&](Index line) { return (run * lines + line) * subject_.k / (runs * lines); };
      Inputs inputs = signed_inputs(subject_, varies_scales_, run + 1);
      inputs[lone] = matrix_like(subject_.like(lone), [&](Index row, Index col) {
        return (lone == kValueA ? col == k_of(row) : row == k_of(col)) ? inputs[lone].at(row, col) : Code{0};
      });
      const std::vector<double> a = lines_with_scales(subject_, inputs, kValueA);
      const std::vector<double> b = lines_with_scales(subject_, inputs, kValueB);
      const Matrix d = subject_.run(inputs);
      for (Index at = 0; at < subject_.m * subject_.n; ++at) {
        const Cell cell{at / subject_.n, at % subject_.n};
        const Index k = k_of(lone == kValueA ? cell.row : cell.col);
        const std::array factors{a[cell.row * subject_.k + k], b[cell.col * subject_.k + k]};
        const Miss output{cell, d.value(cell.row, cell.col), factors[0] * factors[1], factors};
        if (!is_rounded_product(output)) misses.push_back(output);
      }
    }
    return misses;
  }

  /// Call it after lone_products().
  [[nodiscard]] std::vector<Miss> whole_sums() const {
    constexpr double kWalkNorms = 3;  // Partial sums of random terms stay within about this many of their norms.
    const Inputs inputs = signed_inputs(subject_, varies_scales_, 0);
    std::vector<double> a = lines_with_scales(subject_, inputs, kValueA);
    std::vector<double> b = lines_with_scales(subject_, inputs, kValueB);
    std::vector<double> sums(subject_.m * subject_.n);
    std::vector<double> squares(sums.size());
    add_f64_product(a, b, subject_.k, sums);
    for (std::vector<double>* lines : {&a, &b}) {
      for (double& value : *lines) value *= value;
    }
    add_f64_product(a, b, subject_.k, squares);
    const double steps = std::ceil(static_cast<double>(subject_.k) / kShortestTile);
    const double share = has_short_sums_ ? chain_error(kBf16, steps) : wide_error();
    const double underflow = has_short_sums_ ? steps * std::ldexp(1.0, kF16.min_exponent()) : 0;
    const Matrix d = subject_.run(inputs);
    std::vector<Miss> misses;
    for (Index at = 0; at < std::ssize(sums); ++at) {
      const Cell cell{at / subject_.n, at % subject_.n};
      const Miss output{cell, d.value(cell.row, cell.col), sums[at]};
      const double size = std::abs(sums[at]) + kWalkNorms * std::sqrt(squares[at]);
      if (!is_within(output, share * size + underflow)) misses.push_back(output);
    }
    return misses;
  }

 private:
  /// Over the size of the partial sums. Truncations add up in full.
  static double chain_error(const Format& format, double roundings) {
    return rounding_scatter(format, roundings) + roundings / 2 * spacing_of(format);
  }
  [[nodiscard]] double wide_error() const { return chain_error(*wide_, static_cast<double>(subject_.k)); }

  /// A sum that the output's format may not hold proves nothing.
  [[nodiscard]] bool is_within(const Miss& output, double bound) const {
    if (output_.is_integer() && wide_ != &kF64) bound += 1;
    return std::abs(output.got - output.exact) <= bound ||
           std::abs(output.exact) + bound > to_double(output_, output_.largest());
  }

  [[nodiscard]] bool is_rounded_product(const Miss& output) {
    const double size = std::abs(output.exact);
    if (is_within(output, wide_error() * size)) return true;
    if (wide_ == &kF64) return false;
    // A kernel may round each operand to 16 bits with its scale, and then the sum.
    const double roundings = varies_scales_ ? 3 : 1;
    const bool is_short = std::ranges::any_of(std::array{&kBf16, &kF16}, [&](const Format* format) {
      const double bound = (roundings * spacing_of(*format) + wide_error()) * size;
      return (varies_scales_ || holds_exactly(*format, output.got)) &&
             is_within(output, bound + std::ldexp(1.0, format->min_exponent()));
    });
    has_short_sums_ = has_short_sums_ || is_short;
    return is_short;
  }

  Subject& subject_;
  const Format& output_;
  bool varies_scales_;
  const Format* wide_;   ///< A right kernel sums in this format,
  bool has_short_sums_;  ///< or perhaps in 16 bits.
};

}  // namespace

std::optional<ValueFault> find_value_fault(Subject& subject) {
  for (const bool varies_scales : {false, true}) {
    if (varies_scales && !subject.has_scales()) break;
    ValueTest test(subject, varies_scales);
    std::vector<Miss> misses = test.lone_products();
    const bool are_lone = !misses.empty();
    if (!are_lone) misses = test.whole_sums();
    if (misses.empty()) continue;
    ValueFault fault;
    for (const Miss& miss : misses) fault.wrong.push_back(miss.cell);
    const Miss& first = misses.front();
    fault.observations = {
        fmt::format("It gives A x B for small positive integers, but not for {} of full precision.",
                    varies_scales ? "scales" : "signed values"),
        fmt::format("With {} in each output, {} of {} are further from the f64 product than rounding explains. "
                    "D[{}][{}] is {:.9g}, and should be {}{:.9g}.",
                    are_lone ? "one product" : "a whole sum", misses.size(), subject.m * subject.n, first.cell.row,
                    first.cell.col, first.got,
                    are_lone ? fmt::format("{:.9g} * {:.9g} = ", first.factors[0], first.factors[1]) : "",
                    first.exact)};
    if (are_lone) fault.observations.push_back(common_trait(std::move(misses), subject.m * subject.n));
    return fault;
  }
  return std::nullopt;
}

}  // namespace wavemma::probing
