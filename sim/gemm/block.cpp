#include "wavemma/sim/gemm/block.h"

#include <algorithm>
#include <utility>

#include "wavemma/sim/gemm/epilogue.h"
#include "wavemma/sim/gemm/gather.h"
#include "wavemma/sim/gemm/promotion.h"
#include "wavemma/sim/vector/float_environment.h"

namespace wavemma {
namespace {

Datapath without_narrowing(Datapath datapath) {
  datapath.d = datapath.operation.instruction->c;
  return datapath;
}

Index divide_up(Index count, Index size) { return (count + size - 1) / size; }

}  // namespace

BlockComputer::BlockComputer(const Datapath& datapath, const Plan& plan, const GemmOptions& options,
                             std::function<void(Index)> on_work)
    : plan_(plan),
      options_(options),
      instruction_(*datapath.operation.instruction),
      on_work_(std::move(on_work)),
      engine_(without_narrowing(datapath), options.path),
      last_engine_(datapath, options.path),
      a_panel_(engine_.make_panel(Operand::kA, kMaxPanelProducts)) {}

void BlockComputer::compute(const Block& block, const Destination& destination) {
  const DefaultFloatEnvironment environment;
  tiles_across_ = divide_up(std::ssize(block.cols), engine_.tile_cols());
  while (std::ssize(b_panels_) < tiles_across_) b_panels_.push_back(engine_.make_panel(Operand::kB, kMaxPanelProducts));

  for (Index row_class = 0; row_class < plan_.row_classes(); ++row_class) {
    rows_.clear();
    row_places_.clear();
    for (Index i = 0; i < std::ssize(block.rows); ++i) {
      if (plan_.class_of(block.rows[i]) != row_class) continue;
      rows_.push_back(block.rows[i]);
      row_places_.push_back(i);
    }
    block_ = {rows_, block.cols};
    if (!rows_.empty()) write(plan_.walk(*this, row_class), destination);
  }
}

template <class Visit>
void BlockComputer::for_each_run(const Visit& visit) const {
  const Index width = engine_.tile_cols();
  for (Index i = 0; i < std::ssize(block_.rows); ++i) {
    for (Index across = 0; across < tiles_across_; ++across) {
      const Index tile = i / kTileRows * tiles_across_ + across;
      visit(i, across * width, tile * engine_.tile_size() + i % kTileRows * width,
            std::min(width, std::ssize(block_.cols) - across * width));
    }
  }
}

BlockComputer::Sum BlockComputer::zero() const {
  const Index tiles = divide_up(std::ssize(block_.rows), kTileRows) * tiles_across_;
  return {CodeArray(*instruction_.c, tiles * engine_.tile_size()), instruction_.c};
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
    for (Index at = 0; at < count; ++at) sums.codes.set(place + at, c.at(block_.rows[i], block_.cols[j + at]));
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
  const Datapath& datapath = engine_.datapath();
  const Index slab = datapath.operation.signs.changes_c() ? datapath.products() : kMaxPanelProducts;
  const Index last = *instruction_.d == *instruction_.c ? end : end - datapath.products();
  for (Index first = stretch.first_tile * plan_.tile_products; first < last; first += slab)
    run_slab(engine_, pass, first, std::min(first + slab, last), sums);
  if (last < end) run_slab(last_engine_, pass, last, end, sums);
  sums.format = instruction_.d;
}

void BlockComputer::run_slab(const TileEngine& engine, const Pass& pass, Index first, Index end, Sum& sums) {
  load(Operand::kB, block_.cols, pass, first, end, std::span(b_panels_).first(tiles_across_));
  const Index cols = std::ssize(block_.cols);
  for (Index row = 0; row < std::ssize(block_.rows); row += kTileRows) {
    const Index rows = std::min<Index>(kTileRows, std::ssize(block_.rows) - row);
    load(Operand::kA, block_.rows.subspan(row, rows), pass, first, end, {&a_panel_, 1});
    for (Index across = 0; across < tiles_across_; ++across) {
      const Index width = std::min<Index>(engine.tile_cols(), cols - across * engine.tile_cols());
      engine.accumulate(a_panel_, b_panels_[across], static_cast<int>(rows), static_cast<int>(width), sums.codes,
                        row / kTileRows * tiles_across_ + across);
    }
    on_work_(rows * cols * (end - first));
  }
}

void BlockComputer::load(Operand operand, std::span<const Index> lines, const Pass& pass, Index first, Index end,
                         std::span<Panel> panels) const {
  const GemmOperands& operands = plan_.operands;
  const bool is_a = operand == Operand::kA;
  const Index k_per_product = instruction_.sparse && !is_a ? 2 : 1;
  const auto ks = std::span(is_a ? pass.a_k : pass.b_k).subspan(first * k_per_product, (end - first) * k_per_product);
  gather(is_a ? operands.a : operands.b.transposed(), lines, ks, {0, 0}, panels, &Panel::codes);
  if (instruction_.sparse && is_a) gather(operands.index, lines, ks, {0, 1}, panels, &Panel::index);
  if (const int block = instruction_.scale_block; block != 0) {
    const Code one = encode(engine_.datapath().operation.format(is_a ? Operand::kScaleA : Operand::kScaleB), 1.0);
    gather(is_a ? operands.scale_a : operands.scale_b.transposed(), lines,
           std::span(pass.scale_blocks).subspan(first / block, (end - first) / block), {one, one}, panels,
           &Panel::scales);
  }
  for (Panel& panel : panels) {
    panel.depth = static_cast<int>(ks.size());
    engine_.decode(panel);
  }
}

void BlockComputer::write(const Sum& sums, const Destination& destination) const {
  const Finisher finisher(options_.epilogue, *sums.format, destination.d.format(), plan_.operands.c);
  const bool plain = finisher.changes_nothing() && !sums.codes.wide();
  std::byte* const d = destination.d.bytes().data();
  with_storage_type(destination.d.format(), [&]<class T>(T) {
    for_each_run([&](Index i, Index j, Index place, Index count) {
      const Index stride = destination.col_stride;
      const Index first = destination.first + row_places_[i] * destination.row_stride + j * stride;
      const std::uint32_t* const words = sums.codes.words(place);
      for (Index at = 0; plain && at < count; ++at) store_entry(d, first + at * stride, static_cast<T>(words[at]));
      for (Index at = 0; !plain && at < count; ++at) {
        const Code code = finisher.finish(sums.codes.get(place + at), block_.rows[i], block_.cols[j + at]);
        store_entry(d, first + at * stride, static_cast<T>(code));
      }
    });
  });
}

}  // namespace wavemma
