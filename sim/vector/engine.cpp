#include "wavemma/sim/vector/engine.h"

#include <bit>

#include "wavemma/isa/formats/number.h"
#include "wavemma/layouts/sparsity.h"

namespace wavemma {
namespace {

/// Whether the line's values are known to be finite, and too small for a sum of products to overflow.
bool is_tame(const Panel& panel, int line) { return panel.top[line] < 60; }

}  // namespace

TileKernel select_kernel(const Datapath& datapath) {
  if (datapath.operation.flush_denormals) return select_fma_kernel(datapath);  // No other flushes.
  for (const auto select : {select_fma_kernel, select_integer_kernel, select_exact_kernel, select_tree_kernel,
                            select_aligned_kernel, select_ones_complement_kernel, select_floored_kernel}) {
    if (const TileKernel kernel = select(datapath); kernel.run != nullptr) return kernel;
  }
  return {};
}

TileEngine::TileEngine(const Datapath& datapath, Path path) : datapath_(datapath) {
  if (path == Path::kScalar) return;
  decoder_ = select_decoder();
  kernel_ = select_kernel(datapath);
}

bool TileEngine::can_fold() const {
  const Instruction& i = *datapath_.operation.instruction;
  return is_vectorised() && kernel_.form == PanelForm::kAligned && tile_cols() == 2 * kTileRows && !i.sparse &&
         i.n == kTileRows && i.m % kTileRows == 0;
}

Panel TileEngine::make_panel(Operand operand, int products) const {
  const Instruction& instruction = *datapath_.operation.instruction;
  const bool is_a = operand == Operand::kA;
  Panel panel{.is_a = is_a, .lines = is_a ? kTileRows : tile_cols()};
  panel.depth = instruction.sparse && !is_a ? 2 * products : products;
  panel.top.fill(kIrregularTop);
  const std::size_t size = static_cast<std::size_t>(panel.depth) * panel.lines;
  panel.codes = CodeArray(datapath_.operation.format(operand), size);
  if (instruction.sparse && is_a) panel.index = CodeArray(kU2, size);
  if (instruction.scaled()) panel.scales = CodeArray(kE8m0, size / instruction.scale_block);
  if (!is_vectorised()) return panel;

  if (panel.codes.wide() || kernel_.form == PanelForm::kWideValues) panel.wide_values.resize(size);
  if (!panel.codes.wide()) panel.values.resize(size);
  if (kernel_.form == PanelForm::kAligned) panel.terms.resize(is_a ? size : size / 2);
  panel.meets.resize(panel.index.size());
  return panel;
}

void TileEngine::decode(Panel& panel) const {
  if (is_vectorised()) decoder_.run(datapath_, kernel_.form, panel);
}

void TileEngine::accumulate(const Panel& a, const Panel& b, int rows, int cols, CodeArray& accumulators,
                            std::size_t tile) const {
  const Operation& op = datapath_.operation;
  const std::size_t first = tile * tile_size();
  if (op.signs.changes_c()) {
    for (std::size_t at = first; at < first + tile_size(); ++at) {
      accumulators.set(at, op.signs.apply_to_c(*op.instruction->c, accumulators.get(at)));
    }
  }
  if (a.folded) {
    rows = kFoldedRows;
    cols = tile_cols();
  }
  TileJob job{.datapath = datapath_, .a = a, .b = b, .rows = rows, .accumulators = accumulators.words(first)};
  if (is_vectorised()) {
    kernel_.run(job);
  } else {
    job.declined.fill(~0U);
  }
  for (int row = 0; row < rows; ++row) {
    for (std::uint32_t left = job.declined[row] & (~0U >> (32 - cols)); left != 0; left &= left - 1) {
      const int col = std::countr_zero(left);
      const std::size_t at = first + row * b.lines + col;
      const int half = a.folded ? col / kTileRows : 0;
      accumulators.set(
          at, accumulate_by_definition(a, b, row + half * kFoldedRows, col - half * kTileRows, accumulators.get(at)));
    }
  }
}

Code TileEngine::accumulate_by_definition(const Panel& a, const Panel& b, int row, int col, Code c) const {
  const Instruction& instruction = *datapath_.operation.instruction;
  // Tame factors do to an infinity or a NaN just what one zero product does, so a NaN costs little after its panel.
  if (!datapath_.operation.saturate_specials && is_tame(a, row) && is_tame(b, col) &&
      !wavemma::decode(*instruction.c, c).is_finite()) {
    const std::array<Code, 1> zero{};
    return accumulate_products(datapath_, {.a = zero, .b = zero}, c);
  }

  const int products = datapath_.products();
  const int blocks = instruction.scaled() ? products / instruction.scale_block : 0;
  std::array<Code, kMaxProducts> a_codes;
  std::array<Code, kMaxProducts> b_codes;
  std::array<Code, kMaxProducts> a_scales;
  std::array<Code, kMaxProducts> b_scales;
  const PairedCodes codes{std::span(a_codes).first(products), std::span(b_codes).first(products),
                          std::span(a_scales).first(blocks), std::span(b_scales).first(blocks)};
  for (int first = 0; first < a.depth; first += products) {
    for (int p = 0; p < products; ++p) {
      const int at = (first + p) * a.lines + row;
      const Index k = a.index.empty() ? first + p : expanded_k(first + p, a.index.get(at));
      a_codes[p] = a.codes.get(at);
      b_codes[p] = b.codes.get(k * b.lines + col);
    }
    for (int block = 0; block < blocks; ++block) {
      a_scales[block] = a.scales.get((first / instruction.scale_block + block) * a.lines + row);
      b_scales[block] = b.scales.get((first / instruction.scale_block + block) * b.lines + col);
    }
    c = accumulate_products(datapath_, codes, c);
    if (!has_payloads(datapath_.arithmetic.nans) && wavemma::decode(*datapath_.d, c).is_nan()) break;  // It stays.
  }
  return c;
}

}  // namespace wavemma
