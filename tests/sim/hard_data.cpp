#include "tests/sim/hard_data.h"

#include <algorithm>
#include <array>
#include <limits>
#include <random>

namespace wavemma::test {
namespace {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  int between(int low, int high) { return low + static_cast<int>(engine_() % (high - low + 1)); }
  bool one_in(int count) { return count != 0 && engine_() % count == 0; }
  int any_of(std::initializer_list<int> choices) { return choices.begin()[engine_() % choices.size()]; }

 private:
  std::mt19937_64 engine_;
};

struct Character {
  int centre = 0;
  int spread = 2;
  int fraction_bits = 52;  ///< How many may be set.
  bool all_ones = false;
  bool one_sign = false;
  int zero_in = 0;
  int special_in = 0;
  int repeats_at = 0;  ///< Each second run of this many repeats the run before it.
};

Character any_character(const Format& format, Dice& dice) {
  const int wide = std::min(format.max_exponent(), 40);
  return {
      .centre = dice.one_in(8)   ? dice.between(format.min_exponent() - 2, format.max_exponent())
                : dice.one_in(3) ? dice.between(std::max(format.min_exponent(), -45), wide)
                                 : 0,
      .spread = dice.one_in(16) ? 2 * format.max_exponent() : std::min(dice.any_of({0, 0, 1, 3, 7, 13, 24}), wide + 1),
      .fraction_bits = dice.any_of({0, 1, 3, 52, 52}),
      .all_ones = dice.one_in(8),
      .one_sign = dice.one_in(3),
      .zero_in = dice.any_of({0, 0, 0, 8, 2, -4, -16}),
      .special_in = dice.one_in(16) ? 24 : 0,
      .repeats_at = dice.any_of({0, 0, 1, 1, 2, 4})};
}

/// Two such operands have products at the ends of the kernels' windows as often as well within them.
Character shared_character(const Format& format, Dice& dice) {
  const auto within = [&](int exponent) { return std::clamp(exponent, format.min_exponent(), format.max_exponent()); };
  Character character = any_character(format, dice);
  character.centre =
      within(dice.one_in(2) ? 0 : dice.any_of({-126, -62, -50, -42, -36, -20, 10, 28, 50, 62}) + dice.between(-3, 3));
  character.spread = std::min(dice.any_of({0, 0, 1, 1, 3, 3, 7, 13, 40}), format.max_exponent() + 1);
  character.special_in = dice.one_in(16) ? 200 : 0;
  return character;
}

Code draw(const Format& format, const Character& character, Dice& dice) {
  if (format.is_integer()) return character.all_ones ? format.largest() : dice.bits() & format.code_mask();
  const double sign = !character.one_sign && format.is_signed && dice.one_in(2) ? -1 : 1;
  if (dice.one_in(character.special_in)) {
    if (format.has_infinity() && dice.one_in(2)) return encode(format, sign * std::numeric_limits<double>::infinity());
    if (format.has_infinity())
      return (dice.bits() & format.code_mask()) | format.infinity() | Code{1} << format.ignored_bits;
    if (format.has_nan()) return format.nan();
  }
  const bool zero = character.zero_in < 0 ? !dice.one_in(-character.zero_in) : dice.one_in(character.zero_in);
  if (zero && format.has_zero) return encode(format, sign * 0.0);
  const std::uint64_t fraction =
      (character.all_ones ? ~std::uint64_t{0} : dice.bits()) >> 12 >> (52 - character.fraction_bits);
  const Number value{.significand = std::uint64_t{1} << character.fraction_bits | fraction,
                     .exponent = character.centre + dice.between(-character.spread, character.spread),
                     .fraction_bits = static_cast<std::int16_t>(character.fraction_bits),
                     .negative = sign < 0};
  return encode(format, value, {.rounding = Rounding::kTowardZero}) |
         (dice.bits() & ((Code{1} << format.ignored_bits) - 1));
}

/// A line for each row. Repeats in A are negated, so against repeats in B they cancel.
Matrix draw_lines(const Format& format, Index lines, Index length, bool negates, Mix mix, Dice& dice,
                  std::vector<int>& centres) {
  Matrix matrix(format, lines, length);
  const bool alike = mix == Mix::kAlike && !format.is_integer();
  Character character = alike ? shared_character(format, dice) : Character{};
  for (Index line = 0; line < lines; ++line) {
    if (mix == Mix::kHard)
      character = format.is_integer() ? Character{.all_ones = dice.one_in(4)} : any_character(format, dice);
    centres.push_back(character.centre);
    for (Index k = 0; k < length; ++k) {
      const bool repeats = character.repeats_at != 0 && k / character.repeats_at % 2 == 1 && !dice.one_in(6);
      const Code earlier = repeats ? matrix.at(line, k - character.repeats_at) : 0;
      matrix.set(line, k, earlier != 0 ? earlier ^ (negates ? format.sign_bit() : 0) : draw(format, character, dice));
    }
  }
  return matrix;
}

Code draw_c(const Format& format, int centre, Mix mix, Dice& dice) {
  if (mix == Mix::kOrdinary) return format.is_integer() ? dice.bits() % 1000 : draw(format, {}, dice);
  if (format.is_integer()) {
    const Code limit = format.sign_bit();
    return dice.one_in(2) ? dice.bits() & format.code_mask()
                          : limit + dice.between(-(1 << 16), 1 << 16) / dice.any_of({1, 100});
  }
  return draw(format,
              {.centre = dice.one_in(16) ? format.min_exponent() : centre,
               .spread = dice.one_in(32) ? 2 * format.max_exponent() : dice.any_of({2, 12, 30, 45}),
               .fraction_bits = dice.any_of({0, 2, 52}),
               .all_ones = dice.one_in(6),
               .zero_in = 6,
               .special_in = 64},
              dice);
}

/// Zeros, values about as far from the products as the steps' grids are, or a mask.
void fill_alike(Matrix& c, int products_centre, Dice& dice) {
  const Format& format = c.format();
  const int centre = std::clamp(products_centre + dice.any_of({-50, -26, -12, 0, 0, 7, 10, 24, 30}),
                                format.min_exponent(), format.max_exponent());
  const Character plain{.centre = centre,
                        .spread = dice.any_of({0, 3, 9}),
                        .fraction_bits = dice.any_of({0, 2, 52, 52}),
                        .all_ones = dice.one_in(6),
                        .one_sign = dice.one_in(2),
                        .zero_in = dice.any_of({0, 0, 1, 6})};
  const Character mask{.centre = format.max_exponent() - dice.any_of({0, 27, 28}),
                       .spread = 0,
                       .fraction_bits = dice.any_of({0, 52}),
                       .special_in = 2};
  const int masked_in = dice.one_in(5) ? 3 : 0;
  for (Index at = 0; at < c.rows() * c.cols(); ++at)
    c.set(at / c.cols(), at % c.cols(), draw(format, dice.one_in(masked_in) ? mask : plain, dice));
}

Matrix draw_scales(const Format& format, Index lines, Index blocks, Mix mix, Dice& dice) {
  Matrix scales(format, lines, blocks);
  const Character alike = mix == Mix::kAlike
                              ? Character{.centre = format == kE8m0 ? dice.any_of({0, 0, 0, -48, 26}) : 0,
                                          .spread = dice.any_of({0, 1, 2, 5})}
                              : Character{};
  for (Index line = 0; line < lines; ++line) {
    const Character hard{.spread = dice.any_of({0, 1, 4, 12, 25, 127}), .zero_in = 16, .special_in = 64};
    for (Index block = 0; block < blocks; ++block)
      scales.set(line, block, draw(format, mix == Mix::kHard ? hard : alike, dice));
  }
  return scales;
}

}  // namespace

GemmData make_problem(const Operation& op, Index m, Index n, Index k, Mix mix, std::uint64_t seed) {
  const Instruction& i = *op.instruction;
  Dice dice(seed);
  std::vector<int> a_centres;
  std::vector<int> b_centres;
  GemmData problem;
  problem.a = draw_lines(*op.a, m, i.sparse ? (k + 3) / 4 * 2 : k, true, mix, dice, a_centres);
  problem.b = Matrix(draw_lines(*op.b, n, k, false, mix, dice, b_centres).view().transposed());
  problem.c = Matrix(*i.c, m, n);
  for (Index at = 0; at < m * n; ++at)
    problem.c.set(at / n, at % n, draw_c(*i.c, a_centres[at / n] + b_centres[at % n], mix, dice));
  if (mix == Mix::kAlike && !i.c->is_integer()) fill_alike(problem.c, a_centres.front() + b_centres.front(), dice);
  if (i.sparse) {
    problem.index = Matrix(kU2, m, problem.a.cols());
    for (Index at = 0; at < m * problem.a.cols(); at += 2) {
      const int first = dice.between(0, 2);
      problem.index.set(at / problem.a.cols(), at % problem.a.cols(), first);
      problem.index.set(at / problem.a.cols(), at % problem.a.cols() + 1, dice.between(first + 1, 3));
    }
  }
  if (i.scaled()) {
    const Index blocks = (k + i.scale_block - 1) / i.scale_block;
    problem.scale_a = draw_scales(*op.scale_a, m, blocks, mix, dice);
    problem.scale_b = Matrix(draw_scales(*op.scale_b, n, blocks, mix, dice).view().transposed());
  }
  return problem;
}

testing::AssertionResult same_bits(const MatrixView& got, const MatrixView& expected) {
  if (got.rows != expected.rows || got.cols != expected.cols || *got.format != *expected.format) {
    return testing::AssertionFailure() << "the shapes or formats differ";
  }
  for (Index row = 0; row < got.rows; ++row) {
    for (Index col = 0; col < got.cols; ++col) {
      if (got.at(row, col) == expected.at(row, col)) continue;
      return testing::AssertionFailure() << "[" << row << "][" << col << "] is "
                                         << to_hex(*got.format, got.at(row, col)) << ", not "
                                         << to_hex(*got.format, expected.at(row, col));
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace wavemma::test
