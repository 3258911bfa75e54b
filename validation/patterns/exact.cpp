// Integers so small that no model of sim/arithmetic/models.h rounds them.
//
// - Every partial sum fits the accumulator, and every product has at most 12 bits, so no grid cuts one.
// - Nothing is subnormal, so nothing is flushed.
// - All terms of an output share a sign, even those that are zero, because a ones' complement adder loses a unit on any
//   other: sign A[m][k] = s(m) t(k), sign B[k][n] = t(k) u(n), and sign C[m][n] = s(m) u(n).

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/layouts/virtual.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/patterns/entries.h"

namespace wavemma::patterns {
namespace {

using enum Operand;

/// The largest magnitudes.
struct Limits {
  Index a = 0;
  Index b = 0;
  int scale_exponent = 0;
  Index c = 0;

  [[nodiscard]] Index product() const { return (a * b) << (2 * scale_exponent); }
};

Limits choose_limits(const Request& request) {
  const Instruction& instruction = *request.operation.instruction;
  const Index capacity = exact_capacity(instruction);
  const Index products =
      instruction.sparse ? request.size.k / 4 * 2 + std::min<Index>(request.size.k % 4, 2) : request.size.k;
  const auto largest = [&](Operand operand) {
    return (Index{1} << std::min(integer_bits(request.format(operand)), 4)) - 1;
  };

  Limits limits{.a = largest(kA), .b = largest(kB), .scale_exponent = instruction.scaled() ? 2 : 0};
  while (products > (capacity - 1) / limits.product()) {
    Index& larger = limits.a > limits.b ? limits.a : limits.b;
    if (limits.product() == 1) {
      throw Error(fmt::format(
          "the exact pattern cannot have K = {}: the accumulator of {} holds every integer only up "
          "to {}, so K can be at most {}",
          request.size.k, instruction.mnemonic, capacity, instruction.sparse ? 2 * capacity - 3 : capacity - 1));
    }
    if (larger > 2 || limits.scale_exponent == 0) {
      --larger;
    } else {
      --limits.scale_exponent;
    }
  }
  limits.c = std::min<Index>(capacity - products * limits.product(), 255);
  return limits;
}

/// Whether each k of A meets the same k of B, in the same block.
bool pairs_equal_k(const Operation& operation) {
  if (operation.placement.broadcast_size != 0 || operation.placement.lane_pattern != 0) return false;
  return !operation.instruction->is_virtual() ||
         std::ranges::all_of(chains_of(operation), [](const Chain& chain) { return chain.a_k == chain.b_k; });
}

/// Whether +0 takes part in the sums, as padding or as the start of a chain. No output can be negative then.
bool adds_plus_zero(const Request& request) {
  const Operation& operation = request.operation;
  const Schedule& schedule = request.options.schedule;
  return request.size.k % std::ssize(k_permutation(operation, schedule.k_order)) != 0 || schedule.split_k > 1 ||
         request.options.epilogue.c_entry == CEntry::kAfter ||
         (operation.instruction->is_virtual() && chains_of(operation).size() > 1);
}

class ExactPattern final : public Entries {
 public:
  explicit ExactPattern(const Request& request)
      : request_(request),
        limits_(choose_limits(request)),
        integer_(request.operation.instruction->d->is_integer()),
        signed_k_(pairs_equal_k(request.operation)),
        signed_outputs_(signed_k_ && !adds_plus_zero(request)) {}

  [[nodiscard]] Code factor(const Factor& f) const override {
    const Format& format = request_.format(f.operand);
    const Random random = request_.stream(f.operand)[f.line][f.k];
    const Index most = f.operand == kA ? limits_.a : limits_.b;
    // Where only 1 is left, zeros tell the outputs apart. They need a sign.
    const Index least = most == 1 && format.specials != Specials::kNanAtNegativeZero ? 0 : 1;
    const bool k_negative = signed_k_ && request_.shared(2)[f.k].coin();
    return integer_code(format, random.between(least, most),
                        integer_ ? random.coin() : line_negative(f.operand, f.line) != k_negative);
  }

  [[nodiscard]] Code c(Index row, Index col) const override {
    const Random random = request_.stream(kC)[row][col];
    return integer_code(request_.format(kC), random.between(1, limits_.c),
                        integer_ ? random.coin() : line_negative(kA, row) != line_negative(kB, col));
  }

  [[nodiscard]] Code scale(Operand operand, Index line, Index block) const override {
    return power_of_two(request_.format(operand),
                        request_.stream(operand)[line][block].between(0, limits_.scale_exponent));
  }

 private:
  [[nodiscard]] bool line_negative(Operand operand, Index line) const {
    return signed_outputs_ && request_.shared(operand == kA ? 0 : 1)[line].coin();
  }

  Request request_;
  Limits limits_;
  bool integer_;
  bool signed_k_;
  bool signed_outputs_;
};

}  // namespace

std::unique_ptr<Entries> exact_entries(const Request& request) { return std::make_unique<ExactPattern>(request); }

}  // namespace wavemma::patterns
