// D[m][n] = m * stride + n, so that a misplaced output tells where it belongs.
//
// Each digit of m and of n has a k of its own, where one operand holds the digit and the other its weight. C adds what
// narrow formats or a short K leave missing. At every other k one operand is 1 and the other 0, so a wrong pairing
// shows.

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "wavemma/layouts/sparsity.h"
#include "wavemma/support/bits.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/patterns/entries.h"

namespace wavemma::patterns {
namespace {

using enum Operand;

/// With digits of at most 4 bits, no product has more than 13, which the coarsest model's grid still holds.
constexpr int kDigitBits = 4;
constexpr int kLargestWeightExponent = 9;

/// Some bits of a row's number (in A) or a column's (in B).
struct Digit {
  Operand operand;
  int first_bit;
  int bits;
  int weight_exponent;
  Index k = 0;

  [[nodiscard]] Index of(Index number) const { return (number >> first_bit) & ((Index{1} << bits) - 1); }
};

/// The k at which both operands have a value.
std::vector<Index> usable_k(const Request& request) {
  std::vector<Index> usable;
  for (Index p = 0;; ++p) {
    const Index k = request.operation.instruction->sparse ? expanded_k(p, sparse_position(request, 0, p)) : p;
    if (k >= request.size.k) return usable;
    usable.push_back(k);
  }
}

class LayoutPattern final : public Entries {
 public:
  explicit LayoutPattern(const Request& request) : request_(request), column_bits_(bits_for(request.size.n)) {
    const Instruction& instruction = *request.operation.instruction;
    const Index rows = request.first_row + request.size.m;
    if (rows > exact_capacity(instruction) >> column_bits_) {
      throw Error(
          fmt::format("the layout pattern cannot encode {}x{} positions: the accumulator of {} holds every integer "
                      "only up to {}",
                      rows, request.size.n, instruction.mnemonic, exact_capacity(instruction)));
    }
    add_digits(kB, column_bits_, 0);
    add_digits(kA, bits_for(rows), column_bits_);

    const std::vector<Index> usable = usable_k(request);
    const std::vector<Index> chosen = random_subset(std::ssize(usable), std::ssize(digits_), request.shared(0));
    digits_.resize(chosen.size());
    for (std::size_t i = 0; i < chosen.size(); ++i) digits_[i].k = usable[chosen[i]];
  }

  [[nodiscard]] Code factor(const Factor& f) const override {
    const Format& format = request_.format(f.operand);
    const auto digit = std::ranges::find(digits_, f.k, &Digit::k);
    if (digit == digits_.end())
      return integer_code(format, request_.shared(1)[f.k].coin() == (f.operand == kA) ? 1 : 0);
    if (digit->operand != f.operand) return power_of_two(format, digit->weight_exponent);
    return integer_code(format, digit->of(f.operand == kA ? request_.first_row + f.line : f.line));
  }

  [[nodiscard]] Code c(Index row, Index col) const override {
    row += request_.first_row;
    Index missing = (row << column_bits_) + col;
    for (const Digit& digit : digits_) missing -= digit.of(digit.operand == kA ? row : col) << digit.weight_exponent;
    return integer_code(request_.format(kC), missing);
  }

  /// They differ from block to block, and cancel.
  [[nodiscard]] Code scale(Operand operand, Index /*line*/, Index block) const override {
    const int exponent = static_cast<int>(block % 5) - 2;
    return power_of_two(request_.format(operand), operand == kScaleA ? exponent : -exponent);
  }

  [[nodiscard]] bool lines_share_positions() const override { return true; }

 private:
  void add_digits(Operand operand, int bits, int lowest_weight) {
    const int digit_bits = std::min(integer_bits(request_.format(operand)), kDigitBits);
    const Format& other = request_.format(operand == kA ? kB : kA);
    const int largest_weight =
        std::min(other.is_integer() ? integer_bits(other) - 1 : other.max_exponent(), kLargestWeightExponent);
    for (int bit = 0; bit < bits; bit += digit_bits) {
      digits_.push_back({operand, bit, digit_bits, std::min(lowest_weight + bit, largest_weight)});
    }
  }

  Request request_;
  int column_bits_;
  std::vector<Digit> digits_;
};

}  // namespace

std::unique_ptr<Entries> layout_entries(const Request& request) { return std::make_unique<LayoutPattern>(request); }

}  // namespace wavemma::patterns
