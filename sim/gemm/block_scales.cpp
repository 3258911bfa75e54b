#include "wavemma/sim/gemm/block_scales.h"

#include <fmt/core.h>

#include <bit>
#include <numeric>
#include <utility>

#include "wavemma/support/error.h"
#include "wavemma/support/option.h"

namespace wavemma {
namespace {

/// The length of `count` blocks along a side of `size`; 0 if there is none.
Index block_length(Index size, Index count, Index stated) {
  if (count == 1 || (count == 0 && size == 0)) return kWholeSide;
  if (count == 0 || size == 0) return 0;
  const auto fits = [&](Index length) { return (size + length - 1) / length == count; };
  if (stated != 0) return fits(stated) ? stated : 0;
  const auto power = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>((size + count - 1) / count)));
  if (fits(power)) return power;
  return size % count == 0 ? size / count : 0;
}

}  // namespace

float BlockScales::at(Index row, Index col) const {
  if (!scales.present() || scales.cols == 0) return 1;
  const Code code = scales.at(row / block_rows, col / block_cols);
  const Code word = scales.format == &kF32 ? code : encode(kF32, decode(*scales.format, code));
  return std::bit_cast<float>(static_cast<std::uint32_t>(word));
}

BlockScales fit_blocks(std::string_view name, const MatrixView& scales, const MatrixView& matrix, Index stated_rows,
                       Index stated_cols, Evidence* notes) {
  if (!scales.present()) return {};
  const auto side = [&](std::string_view lines, Index size, Index count, Index stated) {
    const Index length = block_length(size, count, stated);
    if (length == 0) {
      const std::string fault = stated != 0
                                    ? fmt::format("that does not fit the {}", mention("scale_block"))
                                    : fmt::format(
                                          "no {} equal blocks, and none of a power of two, make {} {}; if the shape is "
                                          "right, state the blocks with {}",
                                          count, size, lines, mention("scale_block"));
      throw Error(fmt::format("{} is {}x{} and its operand {}x{}; {}", name, scales.rows, scales.cols, matrix.rows,
                              matrix.cols, fault));
    }
    if (notes != nullptr && stated == 0 && count > 1 && size % count == 0 && length != size / count) {
      notes->add_note(
          fmt::format("{} is read as blocks of {} {} with a shorter last one, not as {} of {}; {} states them", name,
                      length, lines, count, size / count, mention("scale_block")));
    }
    return length;
  };
  return {scales, side("rows", matrix.rows, scales.rows, stated_rows),
          side("columns", matrix.cols, scales.cols, stated_cols)};
}

bool has_float_scales(const Instruction& instruction, const GemmOperands& operands) {
  return !instruction.scaled() && (operands.scale_a.present() || operands.scale_b.present());
}

LineScales line_scales(const Instruction& instruction, const GemmOperands& operands, const Schedule& schedule,
                       Evidence* notes) {
  if (instruction.scaled()) {
    return {{operands.scale_a, 1, instruction.scale_block},
            {operands.scale_b.transposed(), 1, instruction.scale_block}};
  }
  const ScaleBlock& stated = schedule.scaling.block;
  const Index k = schedule.swap_operands ? operands.a.cols : operands.b.rows;  // The other may be stored sparse.
  const MatrixView a{.rows = operands.a.rows, .cols = k};
  const MatrixView b{.rows = k, .cols = operands.b.cols};
  return {fit_blocks("scale_a", operands.scale_a, a, stated.m, stated.k, notes),
          fit_blocks("scale_b", operands.scale_b, b, stated.k, stated.n, notes).transposed()};
}

Index common_k_block(const LineScales& scales) {
  const Index a = scales.a.block_cols;
  const Index b = scales.b.block_cols;
  return a == kWholeSide || b == kWholeSide ? std::min(a, b) : std::gcd(a, b);
}

FloatScales plan_float_scales(const Instruction& instruction, const GemmOperands& given, const Schedule& schedule,
                              Index period, Evidence& notes) {
  FloatScales plan{line_scales(instruction, given, schedule, &notes), schedule.scaling.rule,
                   schedule.scaling.promote_k};
  if (const Index block = common_k_block(plan); block != kWholeSide) {
    if (plan.promote_k == 0) plan.promote_k = block;
    if (plan.promote_k < 0 || block % plan.promote_k != 0) {
      throw Error(fmt::format("the scales change every {} k, so {} must divide that", block,
                              mention("promote_k", plan.promote_k)));
    }
  }
  const Index k = schedule.swap_operands ? given.a.cols : given.b.rows;
  if (plan.promote_k < 0 || (plan.promote_k < k && plan.promote_k % period != 0)) {
    throw Error(
        fmt::format("sums cannot be scaled every {} k, since {} takes {} k at a time in this order; check that scale_a "
                    "has K along its columns and scale_b along its rows, or name a shorter instruction or k order",
                    plan.promote_k, instruction.mnemonic, period));
  }
  ScaleOrder& order = plan.rule.order;
  // With one scale there is one multiplication, and a product with 1 is exact.
  if (!given.scale_a.present() || !given.scale_b.present()) order = ScaleOrder::kProduct;
  if (!schedule.swap_operands) return plan;
  std::swap(plan.a, plan.b);
  if (order != ScaleOrder::kProduct) order = order == ScaleOrder::kAFirst ? ScaleOrder::kBFirst : ScaleOrder::kAFirst;
  return plan;
}

}  // namespace wavemma
