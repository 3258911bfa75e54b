#include "tests/sim/register_kernel.h"

#include <functional>

#include "wavemma/layouts/virtual.h"
#include "wavemma/sim/wave.h"
#include "wavemma/support/text.h"

namespace wavemma::test {
namespace {

Code masked_load(const MatrixView& matrix, Index row, Index col, Code otherwise = 0) {
  return matrix.present() && row < matrix.rows && col < matrix.cols ? matrix.at(row, col) : otherwise;
}

Registers load(const Operation& op, Operand operand, const std::function<Code(const Element&)>& code_of) {
  if (!op.instruction->has(operand)) return {};
  const Layout layout = layout_of(op, operand);
  Registers registers = Registers::zeros(layout.registers, layout.lanes);
  for (const Element& element : layout.elements()) {
    for (const Slot& slot : layout.slots_of(element)) registers.write(slot, layout.width, code_of(element));
  }
  return registers;
}

/// The blocks of a multi-block instruction lie one below the other in D.
WaveOperands load_inputs(const Operation& op, const GemmData& x, Index top, Index left, const Index* ks) {
  const Instruction& i = *op.instruction;
  const auto row = [&](const Element& e) { return top + e.block * i.m + e.row; };
  const auto stored = [&](const Element& e) { return i.sparse ? ks[e.col / 2 * 4] / 2 + e.col % 2 : ks[e.col]; };
  const auto k_block = [&](int number) { return ks[number * i.scale_block] / i.scale_block; };
  return {
      .a = load(op, Operand::kA, [&](const Element& e) { return masked_load(x.a, row(e), stored(e)); }),
      .b = load(op, Operand::kB, [&](const Element& e) { return masked_load(x.b, ks[e.row], left + e.col); }),
      .index = load(op, Operand::kIndex,
                    [&](const Element& e) { return masked_load(x.index, row(e), stored(e), e.col % 2); }),
      .scale_a =
          load(op, Operand::kScaleA, [&](const Element& e) { return masked_load(x.scale_a, row(e), k_block(e.col)); }),
      .scale_b = load(op, Operand::kScaleB,
                      [&](const Element& e) { return masked_load(x.scale_b, k_block(e.row), left + e.col); }),
  };
}

/// The four real registers of a VDMFMA, added in pairs by the host.
Registers collapse_pairs(const Format& format, const Registers& real) {
  Registers d = Registers::zeros(2, real.lanes);
  for (int at = 0; at < 2 * real.lanes; ++at) {
    const std::uint32_t even = real.at(at / real.lanes * 2, at % real.lanes);
    const std::uint32_t odd = real.at(at / real.lanes * 2 + 1, at % real.lanes);
    d.words[at] = format.is_integer()
                      ? even + odd
                      : std::bit_cast<std::uint32_t>(std::bit_cast<float>(even) + std::bit_cast<float>(odd));
  }
  return d;
}

}  // namespace

Matrix run_register_kernel(const Operation& op, const GemmData& problem, const MatrixView& c,
                           const std::vector<Index>& ks, Collapse collapse) {
  const Instruction& i = *op.instruction;
  const bool hoisted = collapse == Collapse::kHoisted;
  const Operation twin = find_operation(i.target->name, replace_all(i.mnemonic, "bf16f32", "f32"),
                                        {.wave = i.wave, .modifiers = to_string(op.modifiers), .mode = op.mode});
  WaveExecutor chained(hoisted ? real_operation_of(op) : twin, Path::kScalar);
  WaveExecutor last(op, Path::kScalar);
  Matrix d(*i.d, problem.a.rows(), problem.b.cols());
  for (Index top = 0; top < d.rows(); top += i.blocks * i.m) {
    for (Index left = 0; left < d.cols(); left += i.n) {
      Registers sums = load(
          op, Operand::kC, [&](const Element& e) { return masked_load(c, top + e.block * i.m + e.row, left + e.col); });
      if (hoisted) sums = lower_accumulator(op, sums);
      for (Index first = 0; first < std::ssize(ks); first += i.k) {
        const WaveOperands inputs = load_inputs(op, problem, top, left, &ks[first]);
        for (int step = 0; step < (hoisted ? i.recipe->count : 1); ++step) {
          WaveOperands operands = hoisted ? lower_inputs(op, step, inputs.a, inputs.b) : inputs;
          operands.c = sums;
          sums = (hoisted || first + i.k < std::ssize(ks) ? chained : last).run(operands).d;
        }
      }
      const Matrix tile = unpack(op, Operand::kD, hoisted ? collapse_pairs(*i.d, sums) : sums);
      for (Index row = top; row < std::min(top + tile.rows(), d.rows()); ++row) {
        for (Index col = left; col < std::min(left + tile.cols(), d.cols()); ++col)
          d.set(row, col, tile.at(row - top, col - left));
      }
    }
  }
  return d;
}

}  // namespace wavemma::test
