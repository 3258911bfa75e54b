#include "wavemma/io/operands/wave_tensors.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wavemma/isa/formats/number.h"
#include "wavemma/layouts/sparsity.h"
#include "wavemma/support/error.h"
#include "wavemma/support/option.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using enum Operand;

/// One dimension of the product. The first matrix that has it may make it smaller; the others must then agree.
struct Extent {
  Extent(std::string_view label, Index size) : name(label), full(size), used(size) {}

  void give(Index size, const std::string& option) {
    if (!given_by.empty() && size != used) {
      throw Error(fmt::format("{0} has {1} = {2}, but {3} has {1} = {4}", option, name, size, given_by, used));
    }
    used = size;
    given_by = option;
  }

  std::string_view name;
  Index full;
  Index used;
  std::string given_by;
};

/// The user's matrices for one execution.
struct Given {
  const Operation& operation;
  const OperandTensors& matrices;
  const Front& front;
};

/// An operand's blocks, stacked, with `code_at(block, row, col)` in each entry.
template <class CodeAt>
Matrix stacked(const Format& format, Index blocks, Index rows, Index cols, const CodeAt& code_at) {
  Matrix matrix(format, blocks * rows, cols);
  for (Index row = 0; row < matrix.rows(); ++row) {
    for (Index col = 0; col < cols; ++col) matrix.set(row, col, code_at(row / rows, row % rows, col));
  }
  return matrix;
}

/// The matrix of each block: from a 3-D tensor, from a full stack, or one matrix for all.
std::vector<MatrixView> blocks_of(const Tensor& tensor, int blocks, Index full_rows, const std::string& option,
                                  const Front& front) {
  if (tensor.batches() != 1 && tensor.batches() != blocks) {
    throw Error(fmt::format("{} is {}, but the instruction has {}", option, shape_text(tensor.shape),
                            quantity(blocks, "block")));
  }
  const MatrixView first = tensor.matrix();
  const bool is_stack = tensor.batches() == 1 && first.rows == blocks * full_rows;
  if (tensor.batches() != blocks && !is_stack && first.rows <= full_rows) {
    front.note(fmt::format("{} is one matrix, and is used in all {} blocks", option, blocks));
  }
  std::vector<MatrixView> views;
  views.reserve(blocks);
  for (int block = 0; block < blocks; ++block) {
    views.push_back(is_stack ? first.block(block * full_rows, 0, full_rows, first.cols)
                             : tensor.matrix(block % tensor.batches()));
  }
  return views;
}

/// The operand at its full size.
Matrix fit(const Given& given, Operand operand, Extent& rows, Extent& cols, Code padding = 0) {
  const Tensor& tensor = given.matrices[operand];
  const int blocks = given.operation.instruction->blocks;
  if (tensor.entries() == 1) {
    return stacked(*tensor.format, blocks, rows.full, cols.full, [&](auto...) { return tensor.at(0); });
  }
  const std::string option = mention(name_of(operand));
  if (tensor.entries() == 0) throw Error(fmt::format("{} is empty", option));
  const std::vector<MatrixView> views = blocks_of(tensor, blocks, rows.full, option, given.front);
  const MatrixView& first = views.front();
  if (first.rows > rows.full || first.cols > cols.full) {
    const bool transposed = first.rows == cols.full && first.cols == rows.full;
    throw Error(fmt::format("{} is {}, but the instruction takes {} x {} = {}x{}{}; {}", option,
                            shape_text(tensor.shape), rows.name, cols.name, rows.full, cols.full,
                            blocks == 1 ? "" : fmt::format(" in each of {} blocks", blocks),
                            transposed ? "it looks transposed" : "'wavemma gemm' takes any size"));
  }
  rows.give(first.rows, option);
  cols.give(first.cols, option);
  if (blocks == 1 && first.rows == rows.full && first.cols == cols.full) return Matrix(first);
  return stacked(*tensor.format, blocks, rows.full, cols.full, [&](Index block, Index row, Index col) {
    return row < first.rows && col < first.cols ? views[block].at(row, col) : padding;
  });
}

SparseMatrix compress(const Matrix& dense) try { return compress_2_4(dense); } catch (const Error& error) {
  throw Error(fmt::format("{}: {}. Without {}, A is dense; with it, A holds the stored values", mention(name_of(kA)),
                          error.what(), mention(name_of(kIndex))));
}

/// A and its index, both M x K/2. An index of two numbers serves every group.
SparseMatrix fit_stored(const Given& given, Extent& m, Extent& k) {
  Extent stored("K/2", k.full / 2);
  SparseMatrix a{.values = fit(given, kA, m, stored)};
  const Tensor& index = given.matrices[kIndex];
  if (index.entries() == 1) {
    throw Error(mention(name_of(kIndex)) + " needs a position for each stored value, or one pair such as \"0 1\"");
  }
  const bool is_pair = index.entries() == 2;
  const Matrix positions = is_pair ? Matrix() : fit(given, kIndex, m, stored);
  if (stored.used % 2 != 0) {
    throw Error(fmt::format("{} has {} stored values in a row; they come in pairs", mention(name_of(kA)), stored.used));
  }
  if (!stored.given_by.empty()) k.give(2 * stored.used, stored.given_by);
  a.index = stacked(kU2, 1, m.full, stored.full, [&](Index, Index row, Index col) -> Code {
    if (is_pair) return index.at(col % 2);
    return row < m.used && col < stored.used ? positions.at(row, col) : col % 2;
  });
  return a;
}

Registers unit_scales(const Operation& operation, Operand scale) {
  const Layout layout = storage_layout_of(operation, scale);
  const Format& format = operation.format(scale);
  return pack(layout, stacked(format, 1, layout.rows(), layout.cols(), [&](auto...) { return encode(format, 1.0); }));
}

Registers pack_scales(const Given& given, Operand scale, Extent& rows, Extent& cols) {
  if (!given.matrices.has(scale)) return unit_scales(given.operation, scale);
  return pack(given.operation, scale, fit(given, scale, rows, cols, encode(*given.matrices[scale].format, 1.0)));
}

/// The words as registers x lanes; absent if the shape fits in no way. No operand has as many registers as lanes.
MatrixView as_registers(const MatrixView& words, int count, int lanes) {
  if (words.rows == count && words.cols == lanes) return words;
  if (words.rows == lanes && words.cols == count) return words.transposed();
  const Index entries = words.rows * words.cols;
  if (entries != 1 && (entries != count || std::min(words.rows, words.cols) != 1)) return {};
  return {.format = &kU32,
          .data = words.data,
          .rows = count,
          .cols = lanes,
          .row_stride = entries == 1 ? 0 : 1,
          .col_stride = 0};
}

}  // namespace

PackedMatrices pack_matrices(const Operation& operation, const OperandTensors& matrices, const Front& front) {
  if (!matrices.has(kA) || !matrices.has(kB)) throw Error("an instruction needs both A and B");
  const Given given{operation, matrices, front};
  const Instruction& i = *operation.instruction;
  Extent m("M", i.m);
  Extent n("N", i.n);
  Extent k("K", i.k);
  WaveOperands operands;
  if (i.sparse) {
    const SparseMatrix a = given.matrices.has(kIndex) ? fit_stored(given, m, k) : compress(fit(given, kA, m, k));
    operands.a = pack(operation, kA, a.values);
    operands.index = pack(operation, kIndex, a.index);
  } else {
    operands.a = pack(operation, kA, fit(given, kA, m, k));
  }
  operands.b = pack(operation, kB, fit(given, kB, k, n));
  if (given.matrices.has(kC)) operands.c = pack(operation, kC, fit(given, kC, m, n));
  if (i.scaled()) {
    Extent k_blocks("K/block", i.k / i.scale_block);
    k_blocks.give((k.used + i.scale_block - 1) / i.scale_block, "the product");
    operands.scale_a = pack_scales(given, kScaleA, m, k_blocks);
    operands.scale_b = pack_scales(given, kScaleB, k_blocks, n);
  }
  if (m.used != i.m || n.used != i.n || k.used != i.k) {
    front.note(fmt::format("the {}x{}x{} product (M x N x K) is padded with zeros to {}x{}x{}", m.used, n.used, k.used,
                           i.m, i.n, i.k));
  }
  return {.operands = std::move(operands), .rows = m.used, .cols = n.used};
}

Registers pack_tensor(const Operation& operation, Operand operand, const Tensor& matrix) {
  const Layout layout = storage_layout_of(operation, operand);
  const std::vector<Index> blocks{layout.blocks(), layout.rows(), layout.cols()};
  const std::vector<Index> stack{blocks[0] * blocks[1], blocks[2]};
  if (matrix.shape != blocks && matrix.shape != stack) {
    throw Error(fmt::format("{} is {}; it must be {}", name_of(operand), shape_text(matrix.shape),
                            shape_text(layout.blocks() == 1 ? stack : blocks)));
  }
  return pack(operation, operand, stacked(matrix));
}

Tensor unpack_tensor(const Operation& operation, Operand operand, const Registers& registers, std::optional<Index> rows,
                     std::optional<Index> cols) {
  Matrix all = unpack(operation, operand, registers);
  const Index blocks = operation.instruction->blocks;
  const Index full_rows = all.rows() / blocks;
  const Index height = rows.value_or(full_rows);
  const Index width = cols.value_or(all.cols());
  const auto code_at = [&](Index block, Index row, Index col) { return all.at(block * full_rows + row, col); };
  const bool is_whole = height == full_rows && width == all.cols();
  Tensor tensor = to_tensor(is_whole ? std::move(all) : stacked(all.format(), blocks, height, width, code_at));
  if (blocks > 1) tensor.shape = {blocks, height, width};
  return tensor;
}

Registers to_registers(const Operation& operation, Operand operand, const Tensor& tensor) {
  const Format& format = operation.format(operand);
  const Format& type = *tensor.format;
  const int count = operation.register_count(operand);
  const int lanes = operation.instruction->wave;

  const bool holds_words = type == kU32 || type == kI32 || (type == kF32 && container_format(format) == kF32);
  const bool holds_items = type.width() % 8 == 0 && (type == format || type == code_format(format));
  MatrixView words;
  if (tensor.batches() == 1 && holds_words) {
    words = as_registers(tensor.matrix(), count, lanes);
  } else if (tensor.batches() == 1 && holds_items && tensor.matrix().rows == lanes &&
             tensor.matrix().cols * type.width() == 32 * count) {
    words = MatrixView{&kU32, tensor.data(), lanes, count, count}.transposed();
  }
  if (!words.present()) {
    throw Error(
        fmt::format("{0} is {1} of {2}, but the operand has {4} in {5} lanes. Give 32-bit words "
                    "(one for all, one per register, {3}x{5} or {5}x{3}), or a row of {6} for each lane",
                    mention(name_of(operand)), shape_text(tensor.shape), type.name, count, quantity(count, "register"),
                    lanes, format.width() % 8 == 0 ? format.name : "packed bytes"));
  }
  Registers registers = Registers::zeros(count, lanes);
  copy_codes(words, reinterpret_cast<std::byte*>(registers.words.data()));
  return registers;
}

WaveOperands to_wave_operands(const Operation& operation, const OperandTensors& registers) {
  WaveOperands operands;
  for (const Operand operand : kAllOperands) {
    if (registers.has(operand)) {
      operands[operand] = to_registers(operation, operand, registers[operand]);
    } else if (operation.instruction->scaled() && is_scale(operand)) {
      operands[operand] = unit_scales(operation, operand);
    }
  }
  return operands;
}

Tensor to_tensor(const Registers& registers) {
  const auto bytes = std::as_bytes(std::span(registers.words));
  return {.format = &kU32, .shape = {registers.count(), registers.lanes}, .bytes = bytes, .untyped = true};
}

}  // namespace wavemma
