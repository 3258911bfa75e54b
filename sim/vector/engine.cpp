#include "wavemma/sim/vector/engine.h"

#include "wavemma/layouts/sparsity.h"

namespace wavemma {
TileKernels select_kernels(const Datapath& datapath) {
  const Operation& op = datapath.operation;
  if (datapath.d->is_integer()) return select_integer_kernels(datapath);
  if (const TileKernels kernels = select_fma_kernels(datapath); !kernels.empty()) return kernels;

  // The others round every step alike, hold products in f64, and know only NaNs whose bits are the same for any factor.
  const int length = datapath.step_length();
  const bool even_steps =
      *datapath.d == *op.instruction->c ? datapath.products() % length == 0 : datapath.products() == length;
  if (!even_steps || *op.a == kF64 || op.flush_denormals || datapath.arithmetic.nans == NanRule::kPropagated) return {};
  if (!float_modes_work()) return {};
  for (const auto select : {select_cdna_kernels, select_rdna3_kernels, select_rdna4_kernels, select_exact_kernels}) {
    if (const TileKernels kernels = select(datapath); !kernels.empty()) return kernels;
  }
  return {};
}

TileEngine::TileEngine(const Datapath& datapath, Path path)
    : datapath_(datapath), step_length_(datapath.step_length()) {
  if (path == Path::kScalar) return;
  decoder_ = select_decoder();
  kernels_ = select_kernels(datapath);
}

bool TileEngine::can_fold() const {
  return kernels_.fold && tile_cols() == 2 * kTileRows && !datapath_.operation.instruction->sparse;
}

Panel TileEngine::make_panel(Operand operand, bool is_rows, int products) const {
  const Instruction& instruction = *datapath_.operation.instruction;
  const bool is_a = operand == Operand::kA;
  const int depth = instruction.sparse && !is_a ? 2 * products : products;
  Panel panel{.operand = operand,
              .is_rows = is_rows,
              .lines = is_rows ? kTileRows : tile_cols(),
              .capacity = depth,
              .depth = depth};
  const std::size_t size = static_cast<std::size_t>(depth) * panel.lines;
  panel.codes = CodeArray(datapath_.operation.format(operand), size);
  if (instruction.sparse && is_a) panel.index = CodeArray(kU2, size);
  if (instruction.scaled()) panel.scales = CodeArray(kE8m0, size / instruction.scale_block);
  return panel;
}

void TileEngine::decode(Panel& panel, PanelForm form) const {
  const std::uint32_t bit = 1U << static_cast<int>(form);
  if ((panel.decoded_forms & bit) != 0) return;
  decoder_.run(datapath_, form, panel);
  panel.decoded_forms |= bit;
}

inline bool TileEngine::run(const TileKernel& kernel, Panel& a, Panel& b, const TileJob& job) const {
  if (kernel.run == nullptr || (a.is_reused && !kernel.takes_reused)) return false;
  for (Panel* panel : {&a, &b}) {
    if (panel->decoded_forms == 0) decode(*panel, kernel.form);  // Any form gives the bounds.
  }
  if (kernel.window && !kernel.window->takes(a.bounds, b.bounds)) return false;
  decode(a, kernel.form);
  decode(b, kernel.form);
  const ScopedFloatMode mode(kernel.mode);
  return kernel.run(job);
}

int TileEngine::accumulate(Panel& a, Panel& b, int rows, int cols, CodeArray& accumulators, std::size_t tile) const {
  const Operation& op = datapath_.operation;
  const std::size_t first = tile * tile_size();
  if (op.signs.changes_c()) {
    for (std::size_t at = first; at < first + tile_size(); ++at) {
      accumulators.set(at, op.signs.apply_to_c(*op.instruction->c, accumulators.get(at)));
    }
  }
  // The next tile is nearly always wanted next, and a block's sums are too many for the nearer caches.
  constexpr int kWordsPerLine = kVectorAlignment / sizeof(std::uint32_t);
  if (first + 2 * tile_size() <= accumulators.size()) {
    for (int at = 0; at < rows * tile_cols(); at += kWordsPerLine)
      __builtin_prefetch(accumulators.words(first + tile_size() + at));
  }
  const TileJob job{.datapath = datapath_,
                    .a = a,
                    .b = b,
                    .rows = a.folded ? kFoldedRows : rows,
                    .cols = a.folded ? tile_cols() : cols,
                    .step_length = step_length_,
                    .accumulators = accumulators.words(first)};
  for (int place = 0; place < std::ssize(kernels_.list); ++place) {
    if (run(kernels_.list[place], a, b, job)) return place;
  }
  for (int row = 0; row < rows; ++row) {
    for (int col = 0; col < cols; ++col) {
      const std::size_t at = first + row * b.lines + col;
      const Code c = accumulators.get(at);
      accumulators.set(at, a.operand == Operand::kA ? accumulate_by_definition(a, b, row, col, c)
                                                    : accumulate_by_definition(b, a, col, row, c));
    }
  }
  return -1;
}

Code TileEngine::accumulate_by_definition(const Panel& a, const Panel& b, int row, int col, Code c) const {
  const Instruction& instruction = *datapath_.operation.instruction;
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
  }
  return c;
}

}  // namespace wavemma
