#include "tools/cli/commands/run_matrices.h"

#include <fmt/core.h>

#include "tools/cli/operand_input.h"
#include "tools/cli/output.h"
#include "wavemma/isa/error.h"
#include "wavemma/isa/number.h"
#include "wavemma/layouts/sparsity.h"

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
std::vector<MatrixView> blocks_of(const Tensor& tensor, int blocks, Index full_rows, const std::string& option) {
  if (tensor.batches() != 1 && tensor.batches() != blocks) {
    throw Error(fmt::format("{} is {}, but the instruction has {} block{}", option, shape_text(tensor.shape), blocks,
                            blocks == 1 ? "" : "s"));
  }
  const MatrixView first = tensor.matrix();
  const bool is_stack = tensor.batches() == 1 && first.rows == blocks * full_rows;
  if (tensor.batches() != blocks && !is_stack && first.rows <= full_rows) {
    print_note(fmt::format("{} is one matrix, and is used in all {} blocks", option, blocks));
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
Matrix fit(const LoadedOperands& loaded, Operand operand, Extent& rows, Extent& cols, Code padding = 0) {
  const Tensor& tensor = loaded[operand];
  const int blocks = loaded.operation.instruction->blocks;
  if (tensor.entries() == 1) {
    return stacked(*tensor.format, blocks, rows.full, cols.full, [&](auto...) { return tensor.at(0); });
  }
  const std::string option = option_for(operand);
  if (tensor.entries() == 0) throw Error(fmt::format("{} is empty", option));
  const std::vector<MatrixView> views = blocks_of(tensor, blocks, rows.full, option);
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
  return stacked(*tensor.format, blocks, rows.full, cols.full, [&](Index block, Index row, Index col) {
    return row < first.rows && col < first.cols ? views[block].at(row, col) : padding;
  });
}

SparseMatrix compress(const Matrix& dense) try { return compress_2_4(dense); } catch (const Error& error) {
  throw Error(fmt::format("--a: {}. Without --index, A is dense; with it, A holds the stored values", error.what()));
}

/// A and its index, both M x K/2. An index of two numbers serves every group.
SparseMatrix fit_stored(const LoadedOperands& loaded, Extent& m, Extent& k) {
  Extent stored("K/2", k.full / 2);
  SparseMatrix a{.values = fit(loaded, kA, m, stored)};
  const Tensor& index = loaded[kIndex];
  if (index.entries() == 1) throw Error("--index needs a position for each stored value, or one pair such as \"0 1\"");
  const bool is_pair = index.entries() == 2;
  const Matrix given = is_pair ? Matrix() : fit(loaded, kIndex, m, stored);
  if (stored.used % 2 != 0)
    throw Error(fmt::format("--a has {} stored values in a row; they come in pairs", stored.used));
  if (!stored.given_by.empty()) k.give(2 * stored.used, stored.given_by);
  a.index = stacked(kU2, 1, m.full, stored.full, [&](Index, Index row, Index col) -> Code {
    if (is_pair) return index.at(col % 2);
    return row < m.used && col < stored.used ? given.at(row, col) : col % 2;
  });
  return a;
}

Registers pack_scales(const LoadedOperands& loaded, Operand scale, Extent& rows, Extent& cols) {
  if (!loaded.has(scale)) return unit_scales(loaded.operation, scale);
  return pack(loaded.operation, scale, fit(loaded, scale, rows, cols, encode(*loaded[scale].format, 1.0)));
}

}  // namespace

Registers unit_scales(const Operation& operation, Operand scale) {
  const Layout layout = storage_layout_of(operation, scale);
  const Format& format = operation.format(scale);
  return pack(layout, stacked(format, 1, layout.rows(), layout.cols(), [&](auto...) { return encode(format, 1.0); }));
}

PackedMatrices pack_matrices(const Arguments& arguments, const Operation& operation) {
  const LoadedOperands loaded = load_operands(arguments, operation);
  const Operation& chosen = loaded.operation;
  const Instruction& i = *chosen.instruction;
  Extent m("M", i.m);
  Extent n("N", i.n);
  Extent k("K", i.k);
  WaveOperands operands;
  if (i.sparse) {
    const SparseMatrix a = loaded.has(kIndex) ? fit_stored(loaded, m, k) : compress(fit(loaded, kA, m, k));
    operands.a = pack(chosen, kA, a.values);
    operands.index = pack(chosen, kIndex, a.index);
  } else {
    operands.a = pack(chosen, kA, fit(loaded, kA, m, k));
  }
  operands.b = pack(chosen, kB, fit(loaded, kB, k, n));
  if (loaded.has(kC)) operands.c = pack(chosen, kC, fit(loaded, kC, m, n));
  if (i.scaled()) {
    Extent k_blocks("K/block", i.k / i.scale_block);
    k_blocks.give((k.used + i.scale_block - 1) / i.scale_block, "the product");
    operands.scale_a = pack_scales(loaded, kScaleA, m, k_blocks);
    operands.scale_b = pack_scales(loaded, kScaleB, k_blocks, n);
  }
  if (m.used != i.m || n.used != i.n || k.used != i.k) {
    print_note(fmt::format("the {}x{}x{} product (M x N x K) is padded with zeros to {}x{}x{}", m.used, n.used, k.used,
                           i.m, i.n, i.k));
  }
  return {.operation = chosen, .operands = std::move(operands), .rows = m.used, .cols = n.used};
}

}  // namespace wavemma
