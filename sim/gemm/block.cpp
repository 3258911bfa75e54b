#include "wavemma/sim/gemm/block.h"

#include <algorithm>
#include <utility>

#include "wavemma/sim/gemm/epilogue.h"
#include "wavemma/sim/gemm/promotion.h"
#include "wavemma/sim/gemm/result_writer.h"

namespace wavemma {
namespace {

std::optional<Datapath> without_narrowing(const Datapath& datapath) {
  if (*datapath.d == *datapath.operation.instruction->c) return std::nullopt;
  Datapath chained = datapath;
  chained.d = datapath.operation.instruction->c;
  return chained;
}

Index divide_up(Index count, Index size) { return (count + size - 1) / size; }

/// Stores codes as entries of type T, `stride` apart.
template <class T>
void copy_run(const std::uint32_t* words, Index count, std::byte* to, Index stride) {
  constexpr Index kPiece = 16;  // A constant length needs no call.
  Index at = 0;
  for (; sizeof(T) == 4 && stride == 1 && at + kPiece <= count; at += kPiece)
    std::memcpy(to + at * 4, words + at, kPiece * 4);
  for (; at < count; ++at) store_entry(to, at * stride, static_cast<T>(words[at]));
}

}  // namespace

BlockComputer::BlockComputer(const Datapath& datapath, const Plan& plan, const GemmOptions& options,
                             std::function<void(Index)> on_work)
    : plan_(plan),
      options_(options),
      instruction_(*datapath.operation.instruction),
      on_work_(std::move(on_work)),
      unnarrowed_(without_narrowing(datapath)),
      engine_(unnarrowed_ ? *unnarrowed_ : datapath, options.path),
      last_engine_(unnarrowed_ ? TileEngine(datapath, options.path) : engine_) {
  const Index longest = std::ssize(plan.parts_by_row_class.front().front().front().a_k);
  slab_products_ = datapath.operation.signs.changes_c() ? datapath.products()
                                                        : static_cast<int>(std::min<Index>(longest, kMaxPanelProducts));
}

void BlockComputer::compute(const Block& block, const Destination& destination) {
  for (Index row_class = 0; row_class < plan_.row_classes(); ++row_class) {
    block_ = {plan_.row_classes() == 1 ? block.rows : rows_in_class(block.rows, row_class), block.cols};
    if (block_.rows.empty()) continue;
    arrange_tiles();
    Sum sums = plan_.walk(*this, row_class);
    write(sums, destination);
    spare_sums_ = std::move(sums.codes);
  }
}

std::span<const Index> BlockComputer::rows_in_class(std::span<const Index> rows, Index row_class) {
  rows_.clear();
  row_places_.clear();
  for (Index i = 0; i < std::ssize(rows); ++i) {
    if (plan_.class_of(rows[i]) != row_class) continue;
    rows_.push_back(rows[i]);
    row_places_.push_back(i);
  }
  return rows_;
}

void BlockComputer::arrange_tiles() {
  const Index width = engine_.tile_cols();
  const auto folds = [&](Index rows, Index cols) {
    return engine_.can_fold() && last_engine_.can_fold() && cols <= kTileRows && rows > kFoldedRows;
  };
  const auto vector_rows = [&](Index rows, Index cols) {
    return folds(rows, cols) ? divide_up(rows, kTileRows) * kFoldedRows : rows * divide_up(cols, width);
  };
  const Index m = std::ssize(block_.rows);
  const Index n = std::ssize(block_.cols);
  // Transposed outputs are read and written one by one, so the gain must be clear.
  transposed_ = !instruction_.sparse && n < width && 3 * vector_rows(n, m) < 2 * vector_rows(m, n);
  tiled_ = transposed_ ? Block{block_.cols, block_.rows} : block_;
  folded_ = folds(std::ssize(tiled_.rows), std::ssize(tiled_.cols));
  tiles_across_ = divide_up(std::ssize(tiled_.cols), width);

  Panels& panels = panels_[transposed_ ? 1 : 0];
  if (!panels.rows) panels.rows = engine_.make_panel(transposed_ ? Operand::kB : Operand::kA, true, slab_products_);
  while (std::ssize(panels.columns) < tiles_across_)
    panels.columns.push_back(engine_.make_panel(transposed_ ? Operand::kA : Operand::kB, false, slab_products_));
  panels.rows->folded = panels.columns.front().folded = folded_;
  constexpr Index kLeastReusedSide = 64;
  panels.rows->is_reused = std::min(m, n) >= kLeastReusedSide;
}

template <class Visit>
void BlockComputer::for_each_run(const Visit& visit) const {
  const Index width = engine_.tile_cols();
  const Index cols = std::ssize(tiled_.cols);
  const Index tiles_across = tiles_across_;
  const bool transposed = transposed_;
  for (Index i = 0, rows = std::ssize(tiled_.rows); i < rows; ++i) {
    const Index in_tile =
        folded_ ? i % kFoldedRows * width + i % kTileRows / kFoldedRows * kTileRows : i % kTileRows * width;
    for (Index across = 0; across < tiles_across; ++across) {
      const Index place = (i / kTileRows * tiles_across + across) * kTileRows * width + in_tile;
      const Index count = std::min(width, cols - across * width);
      if (!transposed) visit(i, across * width, place, count);
      for (Index j = 0; transposed && j < count; ++j) visit(across * width + j, i, place + j, 1);
    }
  }
}

BlockComputer::Sum BlockComputer::zero() const {
  const Index tiles = divide_up(std::ssize(tiled_.rows), kTileRows) * tiles_across_;
  Sum sums{std::exchange(spare_sums_, {}), instruction_.c};
  sums.codes.assign_zeros(*instruction_.c, tiles * engine_.tile_size());
  return sums;
}

BlockComputer::Sum BlockComputer::start(Index part) const {
  Sum sums = zero();
  const MatrixView& c = plan_.operands.c;
  const std::span words(sums.codes.words(), sums.codes.size());
  if (plan_.float_scales) {
    sums.format = &kF32;
    std::ranges::fill(words, plan_.float_scales->empty_total());
  }
  if (part != 0 || !c.present() || options_.epilogue.c_entry != CEntry::kFirst) return sums;
  for_each_run([&](Index i, Index j, Index place, Index count) {
    with_storage_type(*c.format, [&]<class T>(T) {
      const Index start = block_.rows[i] * c.row_stride;
      for (Index at = 0; at < count; ++at)
        sums.codes.set(place + at, load_entry<T>(c.data, start + block_.cols[j + at] * c.col_stride));
    });
    if (plan_.float_scales) to_f32(*c.format, words.subspan(place, count));
  });
  return sums;
}

void BlockComputer::promote(Sum& totals, Sum sums, Index k) const {
  const FloatScales& scales = *plan_.float_scales;
  const std::vector<float> a = scales_at(scales.a, block_.rows, k);
  const std::vector<float> b = scales_at(scales.b, block_.cols, k);
  to_f32(*sums.format, {sums.codes.words(), sums.codes.size()});
  for_each_run([&](Index i, Index j, Index place, Index count) {
    promote_run(scales.rule, a[i], std::span(b).subspan(j, count), sums.codes.words(place), totals.codes.words(place));
  });
}

void BlockComputer::round(Sum& sums, const Format& format) {
  widen(*sums.format, sums.codes);
  sums.format = &kF32;
  round_to(format, {sums.codes.words(), sums.codes.size()});
}

void BlockComputer::add(Sum& sums, Sum more) {
  widen(*sums.format, sums.codes);
  widen(*more.format, more.codes);
  sums.format = &working_format(*sums.format);
  add_into(*sums.format, sums.codes, more.codes);
}

void BlockComputer::run(const Stretch& stretch, Sum& sums) {
  const Pass& pass = stretch.pass;
  const Index end = stretch.end_tile * plan_.tile_products;
  const Index last = unnarrowed_ ? end - unnarrowed_->products() : end;
  for (Index first = stretch.first_tile * plan_.tile_products; first < last; first += slab_products_)
    run_slab(engine_, pass, first, std::min(first + slab_products_, last), sums);
  if (last < end) run_slab(last_engine_, pass, last, end, sums);
  sums.format = instruction_.d;
}

void BlockComputer::run_slab(const TileEngine& engine, const Pass& pass, Index first, Index end, Sum& sums) {
  Panels& panels = panels_[transposed_ ? 1 : 0];
  Panel& row_panel = panels.rows.value();
  load(slab_of(panels.columns.front().operand, pass, first, end), tiled_.cols,
       std::span(panels.columns).first(tiles_across_));
  const Slab& row_slab = slab_of(row_panel.operand, pass, first, end);
  const Index cols = std::ssize(tiled_.cols);
  for (Index row = 0; row < std::ssize(tiled_.rows); row += kTileRows) {
    const Index rows = std::min<Index>(kTileRows, std::ssize(tiled_.rows) - row);
    load(row_slab, tiled_.rows.subspan(row), {&row_panel, 1});
    for (Index across = 0; across < tiles_across_; ++across) {
      const Index width = std::min<Index>(engine.tile_cols(), cols - across * engine.tile_cols());
      engine.accumulate(row_panel, panels.columns[across], static_cast<int>(rows), static_cast<int>(width), sums.codes,
                        row / kTileRows * tiles_across_ + across);
    }
    if (on_work_) on_work_(rows * cols * (end - first));
  }
}

const BlockComputer::Slab& BlockComputer::slab_of(Operand operand, const Pass& pass, Index first, Index end) {
  const GemmOperands& operands = plan_.operands;
  const bool is_a = operand == Operand::kA;
  const Index k_per_product = instruction_.sparse && !is_a ? 2 : 1;
  const auto ks = std::span(is_a ? pass.a_k : pass.b_k).subspan(first * k_per_product, (end - first) * k_per_product);
  std::optional<Slab>& slab = slabs_[is_a ? 0 : 1];
  if (slab && slab->ks.ks.data() == ks.data() && slab->ks.ks.size() == ks.size()) return *slab;
  const int block = instruction_.scale_block;
  const auto blocks = block == 0 ? std::span<const Index>()
                                 : std::span(pass.scale_blocks).subspan(first / block, (end - first) / block);
  return slab.emplace(operand, ks, is_a ? operands.a.cols : operands.b.rows, blocks,
                      is_a ? operands.scale_a.cols : operands.scale_b.rows);
}

void BlockComputer::load(const Slab& slab, std::span<const Index> lines, std::span<Panel> panels) const {
  const GemmOperands& operands = plan_.operands;
  const bool is_a = slab.operand == Operand::kA;
  gather({is_a ? operands.a : operands.b.transposed(), lines, slab.ks, {0, 0}, panels, &Panel::codes});
  if (instruction_.sparse && is_a) gather({operands.index, lines, slab.ks, {0, 1}, panels, &Panel::index});
  if (instruction_.scaled()) {
    const Operation& op = engine_.datapath().operation;
    const Format& format = is_a ? *op.scale_a : *op.scale_b;
    const Code one = static_cast<Code>(format.bias) << format.fraction_bits;
    gather({is_a ? operands.scale_a : operands.scale_b.transposed(),
            lines,
            slab.scale_blocks,
            {one, one},
            panels,
            &Panel::scales});
  }
  for (Panel& panel : panels) {
    panel.depth = static_cast<int>(slab.ks.ks.size());
    panel.decoded_forms = 0;
  }
}

void BlockComputer::write(const Sum& sums, const Destination& destination) {
  const Format& format = destination.d.format();
  if (std::exchange(last_written_, sums.format) != sums.format)
    copies_sums_ =
        Finisher(options_.epilogue, *sums.format, format, plan_.operands.c).changes_nothing() && !sums.codes.wide();
  const Index size = format.storage_bytes();
  const Index stride = destination.col_stride;
  const auto start_of = [&, d = destination.d.bytes().data()](Index i, Index j) {
    return d + (destination.first + (row_places_.empty() ? i : row_places_[i]) * destination.row_stride + j * stride) *
                   size;
  };
  if (copies_sums_) {
    return with_storage_type(format, [&]<class T>(T) {
      for_each_run([&](Index i, Index j, Index place, Index count) {
        copy_run<T>(sums.codes.words(place), count, start_of(i, j), stride);
      });
    });
  }
  if (options_.path == Path::kVector) {
    ResultWriter writer(options_.epilogue, *sums.format, format, plan_.operands.c);
    for_each_run([&](Index i, Index j, Index place, Index count) {
      writer.add(sums.codes.words(place), block_.rows[i], block_.cols.subspan(j, count), start_of(i, j), stride);
    });
    return writer.flush();
  }
  const Finisher finisher(options_.epilogue, *sums.format, format, plan_.operands.c);
  with_storage_type(format, [&]<class T>(T) {
    for_each_run([&](Index i, Index j, Index place, Index count) {
      for (Index at = 0; at < count; ++at) {
        const Code code = finisher.finish(sums.codes.get(place + at), block_.rows[i], block_.cols[j + at]);
        store_entry(start_of(i, j), at * stride, static_cast<T>(code));
      }
    });
  });
}

}  // namespace wavemma
