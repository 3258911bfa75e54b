#include "wavemma/validation/diagnose/gemm_test.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <utility>

#include "wavemma/sim/convert.h"
#include "wavemma/sim/gemm/plan.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/diagnose/estimator.h"
#include "wavemma/validation/diagnose/replay.h"
#include "wavemma/validation/reference/tolerance.h"

namespace wavemma::diagnosis {
namespace {

/// As many rows and columns as the largest tile has, so that the sample meets each of its lanes.
constexpr Index kSampleLines = 32;
constexpr Index kSampleCells = 128;
/// A wrong value that recurs this often in the sample is what the buffer was filled with.
constexpr Index kFillerRepeats = 8;
/// Within this range, any value agrees with a good share of the elements.
constexpr double kFlatTolerances = 6;

/// Few lines, since decoding one costs more than an element.
std::vector<Cell> first_sample(const Grid& scope) {
  const Index m = std::ssize(scope.rows);
  const Index n = std::ssize(scope.cols);
  const auto [rows, cols] =
      spread_over(scope, std::max(kSampleLines, kSampleCells / n), std::max(kSampleLines, kSampleCells / m));
  std::vector<Cell> cells;
  const Index longer = std::max(std::ssize(rows), std::ssize(cols));
  for (Index turn = 0; turn < std::min(m, n) && std::ssize(cells) < kSampleCells; ++turn) {
    for (Index i = 0; i < longer; ++i) cells.push_back({rows[i % rows.size()], cols[(i + turn) % cols.size()]});
  }
  return cells;
}

/// `typed` is the format that the output is known to have.
const Format* precision_of(const MatrixView& got, const Format& typed) {
  constexpr Index kLines = 64;  // So many values do not all fit a narrower format by chance.
  const auto holds_all = [&](const Format& format) {
    for (const Index row : spread_lines(got.rows, kLines, kSideA)) {
      for (const Index col : spread_lines(got.cols, kLines, kSideB)) {
        const Number value = decode(*got.format, got.at(row, col));
        if (value.is_finite() && encode_checked(format, value).inexact) return false;
      }
    }
    return true;
  };
  const int typed_bits = typed.is_integer() ? typed.integer_bits : typed.fraction_bits;
  for (const Format* format : {&kBf16, &kF16, &kF32}) {
    const bool is_coarser = format->fraction_bits < typed_bits && (format->width() == 16 || !typed.is_integer());
    if (is_coarser && holds_all(*format)) return format;
  }
  return &typed;
}

bool was_rounded(const Loader& before, const Loader& operand) {
  if (!before.present() || before.lines != operand.lines || before.depth != operand.depth) return false;
  for (const Index x : spread_lines(before.lines, kSampleLines, kSideA)) {
    for (Index q = 0; q < before.depth; ++q) {
      if (std::bit_cast<Code>(before.value({x, q})) != std::bit_cast<Code>(operand.value({x, q}))) return true;
    }
  }
  return false;
}

double largest_value(const Format& format) { return to_double(format, format.largest()); }

}  // namespace

GemmTest::GemmTest(Datapath given_datapath, const GemmOperands& given_operands, const MatrixView& output,
                   GemmOptions given_options, Origins given_origins)
    : datapath(std::move(given_datapath)),
      options(std::move(given_options)),
      got(output),
      operands(given_operands),
      origins(std::move(given_origins)),
      got_decoder_(got.present() ? *got.format : kF32) {
  if (options.rows || options.cols) throw Error("a diagnosis needs all of D, not a choice of rows or columns");
  // Without an order the plan would add a note that suggests one, which the diagnosis knows better.
  GemmOptions ordered = options;
  if (ordered.schedule.k_order.empty()) ordered.schedule.k_order = default_k_order(datapath.operation);
  const Plan plan(datapath, operands, ordered);
  evidence = plan.evidence;
  if (!got.present() || got.rows != operands.a.rows || got.cols != operands.b.cols) {
    throw Error(
        fmt::format("the output is {}x{}, but D is {}x{}", got.rows, got.cols, operands.a.rows, operands.b.cols));
  }

  const Instruction& i = instruction();
  const GemmOperands& x = plan.operands;
  intended = {.c = loader_of(operands.c), .k = x.b.rows, .scale_block = i.scale_block};
  for (const int side : kSides) {
    const bool first = operand_of(side) == Operand::kA;
    Side& own = intended.sides[side];
    // The plan owns an operand that it compressed.
    const auto kept = [&](const MatrixView& view) { return loader_of(copies_.emplace_back(view)); };
    own.values = first && i.sparse ? kept(x.a) : loader_along_k(first ? x.a : x.b.transposed());
    if (first && i.sparse) own.index = kept(x.index);
    const MatrixView before = side == kSideA ? origins.unrounded[side] : origins.unrounded[side].transposed();
    if (was_rounded(loader_of(before), own.values)) unrounded[side] = loader_of(before);
    if (!i.scaled()) continue;
    const Format& format = datapath.operation.format(first ? Operand::kScaleA : Operand::kScaleB);
    const Code one = encode(format, 1.0);
    own.scales = loader_along_k(first ? x.scale_a : x.scale_b.transposed());
    if (!own.scales.present())
      own.scales = Loader{&format, own.values.lines, (intended.k + i.scale_block - 1) / i.scale_block}.filled(one);
    own.scales.padding = one;
  }

  if (plan.float_scales) take_float_scales();

  const bool empty = got.rows == 0 || got.cols == 0;
  got_precision = precision_of(got, *typed_precision());
  const Format& wide = sums_integers() ? *i.c : wide_format(i, *got_precision);
  const auto k = static_cast<double>(intended.k);
  noise = usual_noise = chain_noise = wide_noise = wide.is_integer() ? 0 : rounding_scatter(wide, k);
  if (!wide.is_integer()) underflow_ = std::ldexp(2.0, wide.min_exponent());
  if (!i.c->is_integer()) underflow_ = std::max(underflow_, std::sqrt(k) * step_at(*i.c, 0));
  if (empty) return;
  scope_ = whole_grid(got.rows, got.cols);
  sample = first_sample(scope_);
  Summation summation = without_store(summation_of(*this, intended));
  const Schedule named = summation.schedule;
  summation.schedule.part_format = summation.schedule.reduction_format = nullptr;
  calibrate(summation);
  chain_noise = noise;
  summation.schedule = named;
  if (named.part_format != nullptr || named.reduction_format != nullptr) calibrate(summation);
  study_sample();
}

void GemmTest::set_scope(Grid grid) {
  scope_ = std::move(grid);
  sample = first_sample(scope_);
  study_sample();
}

bool GemmTest::is_in_scope(Cell cell) const {
  return std::ranges::binary_search(scope_.rows, cell.row) && std::ranges::binary_search(scope_.cols, cell.col);
}

Loader GemmTest::loader_along_k(const MatrixView& lines) {
  if (!lines.present() || lines.col_stride == 1) return loader_of(lines);
  constexpr Index kBand = 64;
  Matrix& copy = copies_.emplace_back(Matrix::uninitialized(*lines.format, lines.rows, lines.cols));
  (void)sum_over_rows((lines.rows + kBand - 1) / kBand, kBand * lines.cols, options.threads, [&](Index band) {
    const Index first = band * kBand;
    copy_codes(lines.block(first, 0, std::min(kBand, lines.rows - first), lines.cols),
               copy.bytes().data() + first * lines.cols * lines.format->storage_bytes());
    return Losses{};
  });
  return loader_of(copy);
}

/// Both sides get the shorter of their blocks of K.
void GemmTest::take_float_scales() {
  const LineScales given = line_scales(instruction(), operands, options.schedule);
  const Index block = common_k_block(given);
  intended.float_scales = true;
  intended.scale_block = block;
  for (const int side : kSides) {
    const BlockScales& blocks = side == kSideA ? given.a : given.b;
    if (!blocks.scales.present()) continue;
    Loader stored = loader_of(blocks.scales);
    stored.padding = encode(*stored.format, 1.0);
    Side& own = intended.sides[side];
    own.lines_per_scale = blocks.block_rows;
    own.scales = stored;
    if (blocks.block_cols == block && stored.depth != 0) continue;
    own.scales =
        stored.moved([block, width = blocks.block_cols](Coord at) { return Coord{at.x, at.q * block / width}; });
    own.scales.depth = std::max<Index>((intended.k + block - 1) / block, 1);
  }
}

/// Measures the model's own rounding, which for 16-bit accumulators and short alignment grids is far above f32's.
void GemmTest::calibrate(const Summation& summation) {
  constexpr double kMargin = 4;  // All of D has worse elements than the few measured here.
  Estimator estimator(*this, intended);
  const Grid grid = grid_through(sample, kSampleLines / 2);
  const Replay replay(*this, intended, grid);
  const Matrix model = replay.run(summation);
  double squares = 0;
  for (const Index row : grid.rows) {
    for (const Index col : grid.cols) {
      const Estimate estimate = estimator.estimate({row, col}).value();
      const double error = std::abs(to_double(model.format(), *replay.code_at(model, {row, col})) - estimate.value);
      if (error <= underflow_ || !std::isfinite(error) || model.format().is_integer()) continue;
      noise = std::max(noise, kMargin * error / estimate.size);
      squares += std::pow(error / estimate.size, 2);
    }
  }
  usual_noise = std::max(usual_noise, std::sqrt(squares / static_cast<double>(grid.rows.size() * grid.cols.size())));
}

void GemmTest::set_noise(double most, double usual) {
  noise = most;
  usual_noise = usual;
  judge_flatness();
}

/// A small scope is as flat as the whole output is.
void GemmTest::judge_flatness() {
  if (std::ssize(sample) < kSampleCells) return;
  const auto [low, high] = std::ranges::minmax(sample, {}, [&](Cell cell) { return got_at(cell); });
  const double range = got_at(high) - got_at(low);
  // A long bf16 sum has so much noise that values of any size and sign would count as alike.
  const double noisy_share = std::min(kFlatTolerances * noise, 0.5);
  is_flat = range <= kFlatTolerances * tolerance(got_at(high), 0) + noisy_share * std::abs(got_at(high)) &&
            std::ranges::all_of(sample, [&](Cell cell) { return std::isfinite(got_at(cell)); });
}

/// Also puts its wrong elements first.
void GemmTest::study_sample() {
  judge_flatness();
  Estimator estimator(*this, intended);
  const auto right = std::ranges::stable_partition(sample, [&](Cell cell) { return !estimator.agrees(cell); });
  std::map<Code, Index> counts;
  for (auto cell = sample.begin(); cell != right.begin(); ++cell) {
    if (++counts[got.at(cell->row, cell->col)] > kFillerRepeats) filler_ = got_at(*cell);
  }
}

Operand GemmTest::operand_of(int side) const {
  return (side == kSideA) != options.schedule.swap_operands ? Operand::kA : Operand::kB;
}

Index GemmTest::tile(int side) const { return operand_of(side) == Operand::kA ? instruction().m : instruction().n; }

const Format& GemmTest::output_format() const { return result_format(datapath, options.epilogue); }

const Format* GemmTest::typed_precision() const {
  const Format& declared = output_format();
  const bool is_coarser =
      !got.format->is_integer() && (declared.is_integer() ? got.format->width() <= declared.width()
                                                          : got.format->fraction_bits < declared.fraction_bits);
  return is_coarser ? got.format : &declared;
}

double GemmTest::c_weight() const {
  return options.epilogue.c_entry == CEntry::kFirst ? options.epilogue.alpha : options.epilogue.beta;
}

bool GemmTest::agrees(double got_value, const Estimate& estimate) const {
  if (!std::isfinite(estimate.value)) return agrees_with_special(got_value, estimate);
  if (std::isfinite(got_value) && std::abs(got_value - estimate.value) < tolerance(got_value, estimate.size))
    return true;
  // What is left is overflow.
  if (sums_integers()) return agrees_by_integer_overflow(got_value, estimate);
  if (!std::isfinite(got_value) && estimate.size > largest_value(*instruction().c)) return true;
  const double largest = largest_value(*got_precision);
  return std::abs(estimate.value) + noise * estimate.size >= largest && !(std::abs(got_value) < largest) &&
         !(got_value * estimate.value < 0);
}

bool GemmTest::agrees_with_special(double got_value, const Estimate& estimate) const {
  // If the finite terms may overflow too, the order decides which infinities meet.
  if (estimate.finite_size > largest_value(*instruction().c) / 2)
    return !std::isfinite(got_value) || datapath.operation.saturate;
  if (!std::isnan(got_value)) return got_value == estimate.value;
  // The estimate cannot tell a sparse operand's stored zero, which makes NaN of an infinity, from an absent value.
  return std::isnan(estimate.value) || !got_precision->has_infinity() || instruction().sparse;
}

bool GemmTest::agrees_by_integer_overflow(double got_value, const Estimate& estimate) const {
  const double largest = largest_value(*instruction().c);
  if (estimate.size <= largest) return false;
  // A conversion may wrap or saturate the sum again, and only a replay can tell how.
  if (*got.format != *instruction().c) return true;
  const double slack = tolerance(got_value, 0) + estimate.size * std::numeric_limits<double>::epsilon();
  if (std::abs(std::remainder(got_value - estimate.value, 2 * (largest + 1))) < slack) return true;
  if (!datapath.operation.saturate && instruction().rule_for(Role::kSaturate) == nullptr) return false;
  // A sum that saturates on the way ends as far from the limit as the later products take it. Alpha wraps it anywhere.
  return options.epilogue.alpha != 1 ||
         std::abs(got_value - std::clamp(estimate.value, -largest, largest)) < 2 * estimate.product_size + slack;
}

bool GemmTest::is_unwritten(Cell cell) const {
  const double value = got_at(cell);
  if (value == 0 || value == filler_ || (std::isnan(value) && std::isnan(filler_))) return true;
  return intended.c.present() && std::abs(value - intended.c.value({cell.row, cell.col})) < tolerance(value, 0);
}

void GemmTest::add_to_sample(std::span<const Cell> cells) { sample.insert(sample.begin(), cells.begin(), cells.end()); }

void GemmTest::report_progress(double done) const {
  if (options.progress && !options.progress(done)) throw Cancelled();
}

}  // namespace wavemma::diagnosis
