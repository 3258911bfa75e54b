#include "wavemma/layouts/virtual.h"

#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/layouts/sparsity.h"

namespace wavemma {
namespace {

bool is_vmfma(const Operation& op) { return op.instruction->recipe->kind == Recipe::Kind::kVmfma; }

int items_per_lane(const Operation& op, Operand operand) {
  return 32 * op.register_count(operand) / op.format(operand).width();
}

Slot slot_at(int lane, int item, int width) { return {lane, item * width / 32, item * width % 32}; }

/// The lane's virtual item that becomes item `item` of real instruction `step`.
int source_item(const Operation& op, Operand operand, int step, int item) {
  const int per_lane = items_per_lane(op, operand);
  const int per_step = per_lane / op.instruction->recipe->count;
  if (operand == Operand::kA || is_vmfma(op)) return step * per_step + item;
  // Pairs from the lower and the upper half alternate, so each group has two k of the even lane, then two of the odd.
  return step * per_step / 2 + 2 * (item / 4) + item % 2 + per_lane / 2 * (item / 2 % 2);
}

Registers lower_input(const Operation& op, const Operation& real, Operand operand, int step, const Registers& source) {
  check_registers(op, operand, source);
  const int width = op.format(operand).width();
  Registers lowered = Registers::zeros(real.register_count(operand), source.lanes);
  for (int item = 0; item < items_per_lane(real, operand); ++item) {
    const int from = source_item(op, operand, step, item);
    for (int lane = 0; lane < source.lanes; ++lane) {
      lowered.write(slot_at(lane, item, width), width, source.read(slot_at(lane, from, width), width));
    }
  }
  return lowered;
}

/// Registers in which each element of A or B is its own k.
Registers k_numbers(const Operation& op, Operand operand) {
  const Layout layout = layout_of(op, operand);
  Matrix numbers(op.format(operand), layout.rows(), layout.cols());
  for (const Element& e : layout.elements()) numbers.set(e.row, e.col, operand == Operand::kA ? e.col : e.row);
  return pack(layout, numbers);
}

}  // namespace

Operation real_operation_of(const Operation& virtual_operation) {
  return make_operation(real_instruction_of(*virtual_operation.instruction), {}, virtual_operation.mode);
}

WaveOperands lower_inputs(const Operation& virtual_operation, int step, const Registers& a, const Registers& b) {
  const Operation real = real_operation_of(virtual_operation);
  WaveOperands operands{.a = lower_input(virtual_operation, real, Operand::kA, step, a),
                        .b = lower_input(virtual_operation, real, Operand::kB, step, b)};
  if (is_vmfma(virtual_operation)) return operands;
  operands.index = Registers::zeros(1, a.lanes);
  const int unused_bits = 32 - 2 * items_per_lane(real, Operand::kA);
  for (int lane = 0; lane < a.lanes; ++lane)
    operands.index.at(0, lane) = (lane % 2 == 0 ? 0x44444444U : 0xeeeeeeeeU) >> unused_bits;
  return operands;
}

Registers lower_accumulator(const Operation& virtual_operation, const Registers& c) {
  check_registers(virtual_operation, Operand::kC, c);
  if (is_vmfma(virtual_operation)) return c;
  Registers expanded = Registers::zeros(2 * c.count(), c.lanes);
  for (int reg = 0; reg < c.count(); ++reg) {
    for (int lane = 0; lane < c.lanes; ++lane) expanded.at(2 * reg, lane) = c.at(reg, lane);
  }
  return expanded;
}

std::vector<Chain> chains_of(const Operation& virtual_operation) {
  const Operation real = real_operation_of(virtual_operation);
  const Registers a_numbers = k_numbers(virtual_operation, Operand::kA);
  const Registers b_numbers = k_numbers(virtual_operation, Operand::kB);
  std::vector<Chain> chains(is_vmfma(virtual_operation) ? 1 : 2);
  for (int step = 0; step < virtual_operation.instruction->recipe->count; ++step) {
    const WaveOperands lowered = lower_inputs(virtual_operation, step, a_numbers, b_numbers);
    const Matrix a = unpack(real, Operand::kA, lowered.a);
    const Matrix b = unpack(real, Operand::kB, lowered.b);
    const Matrix index = lowered.index.present() ? unpack(real, Operand::kIndex, lowered.index) : Matrix();
    for (std::size_t number = 0; number < chains.size(); ++number) {
      const auto row = static_cast<Index>(number);
      for (Index p = 0; p < a.cols(); ++p) {
        chains[number].a_k.push_back(static_cast<Index>(a.at(row, p)));
        chains[number].b_k.push_back(
            static_cast<Index>(b.at(index.present() ? expanded_k(p, index.at(row, p)) : p, 0)));
      }
    }
  }
  return chains;
}

}  // namespace wavemma
