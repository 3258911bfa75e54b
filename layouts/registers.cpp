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

[[noreturn]] void refuse_code(Code code, int row, int col, int width) {
  if (std::cmp_greater(std::bit_width(code), width)) {
    throw Error(fmt::format("code {:#x} at [{}][{}] has more than {} bits", code, row, col, width));
  }
  throw Error(fmt::format("entry [{}][{}] is in no register under these modifiers, so it must be 0", row, col));
}

/// What each value of an index contributes to a position.
std::vector<Position> contributions(const std::vector<Position>& bases) {
  std::vector<Position> all(std::size_t{1} << bases.size());
  for (std::size_t index = 1; index < all.size(); ++index) {
    all[index] = all[index & (index - 1)] ^ bases[std::countr_zero(index)];
  }
  return all;
}

/// Calls visit(row, col, slot) for one copy of each element, with the blocks stacked. The slot is Layout::slot_of's, or
/// null.
template <class Visit>
void for_each_slot(const Layout& layout, int copy, Visit visit) {
  const std::vector<Position> of_col = contributions(layout.col_bases);
  const unsigned width = layout.width;
  const int required = layout.required_item_bits;
  const int rows = layout.rows();
  for (int row = 0; row < layout.blocks() * rows; ++row) {
    const Position first = layout.position_of({row / rows, row % rows, 0}, copy);
    for (int col = 0, cols = layout.cols(); col < cols; ++col) {
      const auto [lane, item] = first ^ of_col[col];
      const Slot slot{lane, static_cast<int>(item * width / 32), static_cast<int>(item * width % 32)};
      visit(row, col, (item & required) == required ? &slot : nullptr);
    }
  }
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
  const int width = layout.width;
  with_storage_type(*matrix.format, [&, matrix]<class T>(T) {
    for (int copy = 0; copy < layout.copies(); ++copy) {
      for_each_slot(layout, copy, [&](int row, int col, const Slot* slot) {
        const Code code = load_entry<T>(matrix.data, row * matrix.row_stride + col * matrix.col_stride);
        if (code >> (width - 1) > 1 || (slot == nullptr && code != 0)) refuse_code(code, row, col, width);
        if (slot != nullptr) registers.write(*slot, width, code);
      });
    }
  });
  return registers;
}

Matrix unpack(const Layout& layout, const Format& format, const Registers& registers) {
  if (!has_size(registers, layout.registers, layout.lanes) || format.width() != layout.width) {
    throw Error(fmt::format("the layout has {}-bit items in {} registers of {} lanes, not {} in {} of {}", layout.width,
                            layout.registers, layout.lanes, format.name, registers.count(), registers.lanes));
  }
  Matrix matrix(format, layout.blocks() * layout.rows(), layout.cols());
  with_storage_type(format, [&, out = matrix.bytes().data(), cols = matrix.cols(), width = layout.width]<class T>(T) {
    for_each_slot(layout, 0, [&](int row, int col, const Slot* slot) {
      if (slot != nullptr) store_entry(out, row * cols + col, static_cast<T>(registers.read(*slot, width)));
    });
  });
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
