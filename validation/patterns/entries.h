// What a pattern is: a rule for each entry of each operand.
#pragma once

#include <algorithm>
#include <array>
#include <memory>

#include "wavemma/validation/patterns/patterns.h"
#include "wavemma/validation/patterns/random.h"

namespace wavemma::patterns {

/// What a pattern is asked for.
struct Request {
  const Operation& operation;
  const GemmOptions& options;
  GemmSize size;
  Random random;
  /// For a block of one instruction: its first row, with the blocks stacked.
  Index first_row = 0;
  /// Which of several tiles this is. Patterns with kinds of rows and columns go on where the one before ended.
  Index turn = 0;
  /// Looked up once, since every entry needs one.
  std::array<const Format*, kAllOperands.size()> formats{};

  [[nodiscard]] const Format& format(Operand operand) const { return *formats[static_cast<std::size_t>(operand)]; }
  /// An operand's own random words.
  [[nodiscard]] Random stream(Operand operand) const { return random[static_cast<Index>(operand)]; }
  /// Words for choices that several operands share.
  [[nodiscard]] Random shared(Index choice) const { return random[kAllOperands.size()][choice]; }
};

/// One factor of a product.
struct Factor {
  Operand operand;  ///< A or B.
  Index line;       ///< The row of A or the column of B.
  Index k;
  Index product;  ///< Counts the line's stored values; for a dense operand it is k.
};

class Entries {
 public:
  virtual ~Entries() = default;

  [[nodiscard]] virtual Code factor(const Factor& f) const = 0;
  [[nodiscard]] virtual Code c(Index row, Index col) const = 0;
  /// For Operand::kScaleA or kScaleB.
  [[nodiscard]] virtual Code scale(Operand operand, Index line, Index block) const = 0;
  /// Whether every line of a sparse operand has the index of line 0.
  [[nodiscard]] virtual bool lines_share_positions() const { return false; }
};

[[nodiscard]] std::unique_ptr<Entries> edge_entries(const Request& request);
[[nodiscard]] std::unique_ptr<Entries> layout_entries(const Request& request);
[[nodiscard]] std::unique_ptr<Entries> exact_entries(const Request& request);

/// The position within its group of a sparse line's stored value.
[[nodiscard]] inline Code sparse_position(const Request& request, Index line, Index stored) {
  constexpr std::array<std::array<Code, 2>, 6> kPairs{{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}};
  return kPairs[request.stream(Operand::kIndex)[line][stored / 2].between(0, 5)][stored % 2];
}

/// The format holds every integer below 2^this.
[[nodiscard]] inline int integer_bits(const Format& format) {
  if (format.is_integer()) return format.width() - (format.is_signed ? 1 : 0);
  return std::min(format.fraction_bits, format.max_exponent()) + 1;
}

/// The largest magnitude up to which an accumulator holds every integer, at every point of the chain.
[[nodiscard]] inline Index exact_capacity(const Instruction& instruction) {
  if (instruction.d->is_integer()) return static_cast<Index>(instruction.d->largest());
  return Index{1} << std::min(integer_bits(*instruction.c), integer_bits(*instruction.d));
}

[[nodiscard]] inline Code integer_code(const Format& format, Index magnitude, bool negative = false) {
  return encode(format, Number{.significand = static_cast<Code>(magnitude), .negative = negative && format.is_signed});
}

[[nodiscard]] inline Code power_of_two(const Format& format, int exponent) {
  return encode(format, Number::from_integer(1, exponent));
}

}  // namespace wavemma::patterns
