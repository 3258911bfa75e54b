#include "wavemma/validation/diagnose/replay.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "wavemma/sim/arithmetic/exact_sum.h"
#include "wavemma/sim/convert.h"
#include "wavemma/sim/gemm/epilogue.h"
#include "wavemma/validation/reference/reference.h"

namespace wavemma::diagnosis {
namespace {

/// Smaller replays are many, and are not worth threads or progress reports.
constexpr double kLargeReplay = 1 << 24;

template <class CodeAt>
Matrix written(const Format& format, Index rows, Index cols, int threads, const CodeAt& code_at) {
  Matrix matrix(format, rows, cols);
  with_storage_type(format, [&]<class T>(T) {
    (void)sum_over_rows(rows, cols, threads, [&](Index row) {
      for (Index col = 0; col < cols; ++col)
        store_entry(matrix.bytes().data(), row * cols + col, static_cast<T>(code_at(row, col)));
      return Losses{};
    });
  });
  return matrix;
}

Matrix written(const Loader& loader, std::span<const Index> lines, int threads) {
  if (!loader.present()) return {};
  if (loader.memory != nullptr && !lines.empty() && std::ranges::max(lines) < loader.lines) {
    Matrix matrix(*loader.format, std::ssize(lines), loader.depth);
    const Index length = loader.depth * loader.format->storage_bytes();
    for (std::byte* next = matrix.bytes().data(); const Index line : lines)
      next = std::copy_n(loader.view().block(line, 0, 1, loader.depth).data, length, next);
    return matrix;
  }
  return written(*loader.format, std::ssize(lines), loader.depth, threads,
                 [&](Index i, Index q) { return loader({lines[i], q}); });
}

Matrix rounded(const Matrix& matrix, const Format& format, EncodeOptions rounding = {}) {
  return written(format, matrix.rows(), matrix.cols(), 1, [&](Index row, Index col) {
    return encode(format, decode(matrix.format(), matrix.at(row, col)), rounding);
  });
}

Matrix run_in_f64(const Datapath& datapath, const GemmOperands& operands, const GemmOptions& options) {
  const std::vector<double> values = reference_product(datapath, operands, options).values;
  const Format& format = result_format(datapath, options.epilogue);
  return written(format, operands.a.rows, operands.b.cols, options.threads, [&](Index row, Index col) {
    const double value = values[row * operands.b.cols + col];
    return std::isnan(value) && !format.has_nan() ? 0 : encode(format, value, options.epilogue.rounding);
  });
}

}  // namespace

Summation summation_of(const GemmTest& test, const Dataflow& flow) {
  Summation summation{test.datapath, test.options.schedule, test.options.epilogue, flow.float_scales};
  if (flow.keeps_subnormals) summation.datapath = Datapath(test.datapath.operation, find_arithmetic("exact"));
  for (const int side : kSides) {
    if (flow.sides[side].values.format->width() != test.intended.sides[side].values.format->width())
      summation.in_f64 = true;
  }
  if (flow.scale_block < test.intended.scale_block) {
    // The instruction may be too long to be scaled this often.
    const Index period = std::ssize(k_permutation(test.datapath.operation, summation.schedule.k_order));
    summation.in_f64 = summation.in_f64 || flow.scale_block % period != 0;
    Index& promote_k = summation.schedule.scaling.promote_k;
    promote_k = promote_k == 0 ? 0 : std::gcd(promote_k, flow.scale_block);
  }
  return summation;
}

Summation without_store(Summation summation) {
  summation.epilogue.format = summation.float_scales ? &kF32 : &working_format(*summation.datapath.d);
  return summation;
}

Replay::Replay(const GemmTest& test, const Dataflow& flow, Grid grid)
    : test_(test), flow_(flow), grid_(std::move(grid)) {
  const auto for_each_source = [&](const auto& visit) {
    for (const Index row : grid_.rows) {
      for (const Index col : grid_.cols) {
        if (const std::optional<Cell> source = flow.source_of({row, col})) visit(Cell{row, col}, *source);
      }
    }
  };
  for (const int side : kSides) places_[side].assign(flow.lines(side), -1);
  const auto need = [&](int side, Index line) {
    if (places_[side][line] >= 0) return;
    // In some orders of k, even and odd lines differ. So a line takes a place of its own parity.
    if (std::ssize(lines_[side]) % 2 != line % 2) lines_[side].push_back(line);
    places_[side][line] = std::ssize(lines_[side]);
    lines_[side].push_back(line);
  };
  const bool whole = std::ssize(grid_.rows) == test.got.rows && std::ssize(grid_.cols) == test.got.cols;
  if (flow.output && !whole) {
    for_each_source([&](Cell, Cell source) {
      need(kSideA, source.row);
      need(kSideB, source.col);
    });
  } else {
    for (const Index row : grid_.rows) need(kSideA, row);
    for (const Index col : grid_.cols) need(kSideB, col);
  }

  const int threads = test.options.threads;
  for (const int side : kSides) {
    const std::vector<Index>& lines = lines_[side];
    const auto is_gap = [](Index line, Index next) { return next != line + 1; };
    const bool is_run = !lines.empty() && std::ranges::adjacent_find(lines, is_gap) == lines.end();
    const auto view_of = [&](const Loader& loader) -> MatrixView {
      if (is_run && loader.memory != nullptr && lines.back() < loader.lines)
        return loader.view().block(lines.front(), 0, std::ssize(lines), loader.depth);
      return copies_.emplace_back(written(loader, lines, threads));
    };
    const Side& own = flow.sides[side];
    sides_[side] = {view_of(own.values), view_of(own.scales_by_line()), view_of(own.index)};
  }
  if (!flow.c.present() || flow.c_factor == 0) return;
  const Format& format = *flow.c.format;
  // The epilogue multiplies C by the products' factor too, if it comes first.
  const bool first = test.options.epilogue.c_entry == CEntry::kFirst;
  const double factor = flow.c_factor / (first ? flow.product_factor : 1);
  const auto c_at = [&](Cell cell) {
    const Coord at{cell.row, cell.col};
    return factor == 1 ? flow.c(at) : encode(format, factor * flow.c.value(at));
  };
  const auto& [rows, cols] = lines_;
  c_ = written(format, std::ssize(rows), std::ssize(cols), threads,
               [&](Index i, Index j) { return c_at({lines_[kSideA][i], lines_[kSideB][j]}); });
  if (!flow.c_stays) return;
  for_each_source(
      [&](Cell cell, Cell source) { c_.set(places_[kSideA][source.row], places_[kSideB][source.col], c_at(cell)); });
}

GemmOperands Replay::operands(Index first_k, Index end_k) const {
  const auto part = [&](const MatrixView& matrix, Index entries, Index group) {
    if (!matrix.present() || group == kWholeSide) return matrix;
    const Index first = first_k / group * entries;
    return matrix.block(0, first, matrix.rows, (end_k + group - 1) / group * entries - first);
  };
  const auto values = [&](const Written& side) {
    return side.index.present() ? part(side.values, 2, 4) : part(side.values, 1, 1);
  };
  const auto& [a, b] = sides_;
  return {.a = values(a),
          .b = values(b).transposed(),
          .c = c_,
          .index = a.index.present() ? part(a.index, 2, 4) : part(b.index, 2, 4).transposed(),
          .scale_a = part(a.scales, 1, flow_.scale_block),
          .scale_b = part(b.scales, 1, flow_.scale_block).transposed()};
}

Schedule Replay::fitted(Schedule schedule) const {
  if (flow_.float_scales) schedule.scaling.block = {1, 1, flow_.scale_block};
  return schedule;
}

Matrix Replay::run(const Summation& summation, const std::function<bool(double)>& progress) const {
  Datapath datapath = summation.datapath;
  // An xf32 instruction in the place of an f32 one reads the same words.
  const bool reads_xf32 = *datapath.operation.a == kXf32 && *test_.datapath.operation.a == kF32;
  for (const int side : kSides) {
    Operation& op = datapath.operation;
    const bool first = test_.operand_of(side) == Operand::kA;
    if (!reads_xf32) (first ? op.a : op.b) = flow_.sides[side].values.format;
    if (op.instruction->scaled()) (first ? op.scale_a : op.scale_b) = flow_.sides[side].scales.format;
  }
  GemmOptions options{.schedule = fitted(summation.schedule), .epilogue = summation.epilogue, .threads = 1};
  // An empty order would have the plan look for a note about it.
  if (options.schedule.k_order.empty()) options.schedule.k_order = default_k_order(summation.datapath.operation);
  options.epilogue.alpha *= flow_.product_factor;
  if (static_cast<double>(lines_[kSideA].size() * lines_[kSideB].size()) * flow_.k > kLargeReplay) {
    options.progress = progress;
    options.threads = test_.options.threads;
    options.device = test_.options.device;
  }
  if (summation.short_sum && summation.scales_sums())
    return run_with_late_scales(datapath, options, *summation.short_sum->format);
  if (summation.short_sum) return run_with_short_sum(datapath, options, *summation.short_sum);

  GemmOperands x = operands(0, flow_.k);
  if (reads_xf32) {
    x.a = x.a.as(kXf32);
    x.b = x.b.as(kXf32);
  }
  const bool fractional =
      datapath.d->is_integer() && !flow_.float_scales && options.epilogue.alpha != std::trunc(options.epilogue.alpha);
  if (summation.in_f64 || fractional) return run_in_f64(datapath, x, options);
  const Format& accumulator = *datapath.operation.instruction->c;
  if (!c_.present() || flow_.float_scales || options.epilogue.c_entry == CEntry::kAfter || c_.format() == accumulator)
    return gemm(datapath, x, options).d;
  const Matrix c = rounded(c_, accumulator);
  x.c = c;
  return gemm(datapath, x, options).d;
}

Matrix Replay::run_with_short_sum(const Datapath& datapath, GemmOptions options, const ShortSum& sum) const {
  const Format& wide = *datapath.operation.instruction->c;
  const Epilogue epilogue = std::exchange(options.epilogue, {.format = sum.format});
  Matrix total = c_.present() ? rounded(c_, *sum.format)
                              : Matrix(*sum.format, std::ssize(lines_[kSideA]), std::ssize(lines_[kSideB]));
  for (Index first = 0; first < flow_.k; first += sum.stretch) {
    GemmOperands x = operands(first, std::min(first + sum.stretch, flow_.k));
    const Matrix before = sum.rounds_parts ? Matrix() : rounded(first == 0 && c_.present() ? c_ : total, wide);
    x.c = before;
    Matrix part = gemm(datapath, x, options).d;
    total =
        !sum.rounds_parts ? std::move(part) : written(*sum.format, part.rows(), part.cols(), 1, [&](Index i, Index j) {
          return add_codes(*sum.format, total.at(i, j), part.at(i, j));
        });
  }
  return rounded(total, result_format(datapath, epilogue), epilogue.rounding);
}

Matrix Replay::run_with_late_scales(const Datapath& datapath, GemmOptions options, const Format& format) const {
  const GemmOperands x = operands();
  const Epilogue epilogue = std::exchange(options.epilogue, {.format = &format});
  options.schedule.scaling = {};
  GemmOperands unscaled = x;
  unscaled.c = {};
  if (flow_.float_scales) unscaled.scale_a = unscaled.scale_b = {};
  const Matrix sums = gemm(datapath, unscaled, options).d;
  const auto at = [](const MatrixView& view, Index row, Index col, float otherwise) {
    return view.present() ? static_cast<float>(view.value(row, col)) : otherwise;
  };
  const Format& stored = result_format(datapath, epilogue);
  return written(stored, sums.rows(), sums.cols(), options.threads, [&](Index row, Index col) {
    float value = at(sums, row, col, 0);
    if (flow_.float_scales) value = value * at(x.scale_a, row, 0, 1) * at(x.scale_b, 0, col, 1);
    value =
        value * static_cast<float>(epilogue.alpha) + static_cast<float>(test_.c_weight()) * at(x.c, row, col, -0.0F);
    return encode(stored, value, epilogue.rounding);
  });
}

ElementMask Replay::compare(const Matrix& result) const {
  const MatrixView& got = test_.got;
  const Decoder decoder(result.format());
  const bool same_format = *got.format == result.format() && got.pairs == Pairs::kNone;
  const bool nan_bits_count =
      same_format && flow_.causes.empty() && nan_match_for(test_.evidence, test_.options) == NanMatch::kBits;
  const auto differs = [&](Cell cell, std::optional<Code> code) {
    if (!code) return flow_.unwritten_hold_anything || !test_.is_unwritten(cell);
    const double value = decoder(*code);
    if (std::isnan(value)) return !std::isnan(test_.got_at(cell)) || nan_bits_count;
    return std::bit_cast<Code>(value) != std::bit_cast<Code>(test_.got_at(cell));
  };
  return with_storage_type(result.format(), [&]<class T>(T) {
    return mark(grid_, test_.options.threads, [&, codes = result.view()](Cell cell, Index /*at*/, int /*worker*/) {
      const std::optional<Cell> place = place_of(cell);
      if (!place) return differs(cell, std::nullopt);
      const T code = load_entry<T>(codes.data, place->row * codes.cols + place->col);
      if (same_format && code == load_entry<T>(got.data, cell.row * got.row_stride + cell.col * got.col_stride))
        return false;
      return differs(cell, code);
    });
  });
}

}  // namespace wavemma::diagnosis
