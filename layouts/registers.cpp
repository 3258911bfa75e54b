#include "wavemma/layouts/registers.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// In the order of Operand.
constexpr std::array kMembers{&WaveOperands::a,        &WaveOperands::b,     &WaveOperands::c,
                              &WaveOperands::d_before, &WaveOperands::index, &WaveOperands::scale_a,
                              &WaveOperands::scale_b};

bool has_size(const Registers& registers, int count, int lanes) {
  return registers.lanes == lanes && std::cmp_equal(registers.words.size(), count * lanes);
}

}  // namespace

const Registers& WaveOperands::operator[](Operand operand) const {
  return this->*kMembers[static_cast<std::size_t>(operand)];
}
Registers& WaveOperands::operator[](Operand operand) { return this->*kMembers[static_cast<std::size_t>(operand)]; }

Registers pack(const Layout& layout, const MatrixView& matrix) {
  if (matrix.rows != layout.blocks() * layout.rows() || matrix.cols != layout.cols()) {
    const std::string stacked = layout.blocks() == 1 ? "" : fmt::format(" ({} blocks, stacked)", layout.blocks());
    throw Error(fmt::format("the matrix is {}x{}; it must be {}x{}{}", matrix.rows, matrix.cols,
                            layout.blocks() * layout.rows(), layout.cols(), stacked));
  }
  Registers registers = Registers::zeros(layout.registers, layout.lanes);
  for (const Element& element : layout.elements()) {
    const int row = element.block * layout.rows() + element.row;
    const Code code = matrix.at(row, element.col);
    if (std::cmp_greater(std::bit_width(code), layout.width)) {
      throw Error(fmt::format("code {:#x} at [{}][{}] has more than {} bits", code, row, element.col, layout.width));
    }
    for (int copy = 0; copy < layout.copies(); ++copy) {
      if (const std::optional<Slot> slot = layout.slot_of(element, copy)) {
        registers.write(*slot, layout.width, code);
      } else if (code != 0) {
        throw Error(
            fmt::format("entry [{}][{}] is in no register under these modifiers, so it must be 0", row, element.col));
      }
    }
  }
  return registers;
}

Matrix unpack(const Layout& layout, const Format& format, const Registers& registers) {
  if (!has_size(registers, layout.registers, layout.lanes) || format.width() != layout.width) {
    throw Error(fmt::format("the layout has {}-bit items in {} registers of {} lanes, not {} in {} of {}", layout.width,
                            layout.registers, layout.lanes, format.name, registers.count(), registers.lanes));
  }
  Matrix matrix(format, layout.blocks() * layout.rows(), layout.cols());
  for (const Element& element : layout.elements()) {
    const std::optional<Slot> slot = layout.slot_of(element);
    if (slot) matrix.set(element.block * layout.rows() + element.row, element.col, registers.read(*slot, layout.width));
  }
  return matrix;
}

Registers pack(const Operation& operation, Operand operand, const MatrixView& matrix) {
  const Format& format = operation.format(operand);
  try {
    if (!matrix.present()) throw Error("it is missing");
    if (*matrix.format != format) throw Error(fmt::format("it is {}; it must be {}", matrix.format->name, format.name));
    return pack(storage_layout_of(operation, operand), matrix);
  } catch (const Error& error) {
    throw Error(fmt::format("operand {} of {}: {}", name_of(operand), operation.instruction->mnemonic, error.what()));
  }
}

Matrix unpack(const Operation& operation, Operand operand, const Registers& registers) {
  check_registers(operation, operand, registers);
  return unpack(storage_layout_of(operation, operand), operation.format(operand), registers);
}

void check_registers(const Operation& operation, Operand operand, const Registers& registers) {
  const Instruction& i = *operation.instruction;
  const int count = operation.register_count(operand);
  if (has_size(registers, count, i.wave) || (count == 0 && !registers.present())) return;
  if (count == 0) throw Error(fmt::format("{} has no operand {}", i.mnemonic, name_of(operand)));
  throw Error(fmt::format(
      "operand {} of {} takes {} register(s) of {} lanes; {}", name_of(operand), to_string(operation), count, i.wave,
      registers.present() ? fmt::format("got {} of {}", registers.count(), registers.lanes) : "it is missing"));
}

}  // namespace wavemma
