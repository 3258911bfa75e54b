#include "wavemma/validation/patterns/patterns.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "wavemma/io/tensors/tensor.h"
#include "wavemma/layouts/sparsity.h"
#include "wavemma/support/error.h"
#include "wavemma/support/parallel.h"
#include "wavemma/validation/patterns/entries.h"

namespace wavemma {
namespace {

using enum Operand;
using patterns::Entries;
using patterns::Factor;
using patterns::Request;

class RandomPattern final : public Entries {
 public:
  explicit RandomPattern(const Request& request)
      : request_(request), a_(request.format(kA)), b_(request.format(kB)), c_(request.format(kC)) {
    for (const Operand operand : kAllOperands) streams_[static_cast<std::size_t>(operand)] = request.stream(operand);
  }

  [[nodiscard]] Code factor(const Factor& f) const override {
    return (f.operand == kA ? a_ : b_)(word(f.operand, f.line, f.k));
  }
  [[nodiscard]] Code c(Index row, Index col) const override { return c_(word(kC, row, col)); }
  [[nodiscard]] Code scale(Operand operand, Index line, Index block) const override {
    return random_scale(request_.format(operand), word(operand, line, block));
  }

 private:
  [[nodiscard]] Random word(Operand operand, Index line, Index along) const {
    return streams_[static_cast<std::size_t>(operand)][line][along];
  }

  Request request_;
  RandomValues a_;
  RandomValues b_;
  RandomValues c_;
  std::array<Random, kAllOperands.size()> streams_;
};

std::unique_ptr<Entries> entries_of(Pattern pattern, const Request& request) {
  if ((pattern == Pattern::kLayout || pattern == Pattern::kExact) && request.operation.signs.changes_values()) {
    throw Error(fmt::format("the {} pattern cannot follow modifiers that change signs ({}); use random or edges",
                            name_of(pattern), to_string(request.operation.modifiers)));
  }
  switch (pattern) {
    case Pattern::kEdges:
      return patterns::edge_entries(request);
    case Pattern::kLayout:
      return patterns::layout_entries(request);
    case Pattern::kExact:
      return patterns::exact_entries(request);
    default:
      return std::make_unique<RandomPattern>(request);
  }
}

/// The matrix of entry(row, col).
template <class Entry>
Matrix fill(const Format& format, Index rows, Index cols, int threads, Entry entry) {
  constexpr Index kWorthThreads = 1 << 16;
  Matrix matrix = Matrix::uninitialized(format, rows, cols);
  parallel_for(rows, rows * cols < kWorthThreads ? 1 : threads, [&](Index row, int /*worker*/) {
    for (Index col = 0; col < cols; ++col) matrix.set(row, col, entry(row, col));
  });
  return matrix;
}

/// Fills in A or B, with its index and its scales.
void generate_factor(const Request& request, const Entries& entries, Operand operand, GemmData& data) {
  const Instruction& instruction = *request.operation.instruction;
  const GemmSize& size = request.size;
  // A's lines are rows, and B's are columns.
  const auto fill_lines = [&](Operand filled, Index length, auto entry) {
    const Format& format = request.format(filled);
    const int threads = request.options.threads;
    data[filled] = operand == kA
                       ? fill(format, size.m, length, threads, entry)
                       : fill(format, length, size.n, threads, [&](Index i, Index line) { return entry(line, i); });
  };

  if (instruction.sparse && operand == (request.options.schedule.swap_operands ? kB : kA)) {
    const auto position = [&](Index line, Index stored) {
      return patterns::sparse_position(request, entries.lines_share_positions() ? 0 : line, stored);
    };
    fill_lines(kIndex, stored_count(size.k), position);
    fill_lines(operand, stored_count(size.k), [&](Index line, Index stored) {
      const Index k = expanded_k(stored, position(line, stored));
      return k < size.k ? entries.factor({operand, line, k, stored}) : 0;
    });
  } else {
    fill_lines(operand, size.k, [&](Index line, Index k) { return entries.factor({operand, line, k, k}); });
  }
  if (instruction.scaled()) {
    const Operand scale = operand == kA ? kScaleA : kScaleB;
    fill_lines(scale, (size.k + instruction.scale_block - 1) / instruction.scale_block,
               [&](Index line, Index block) { return entries.scale(scale, line, block); });
  }
}

GemmData generate(Pattern pattern, Request request) {
  for (const Operand operand : kAllOperands) {
    if (!request.operation.instruction->has(operand)) continue;
    request.formats[static_cast<std::size_t>(operand)] =
        &gemm_format(request.operation, request.options.schedule, operand);
  }
  const std::unique_ptr<const Entries> entries = entries_of(pattern, request);
  GemmData data;
  generate_factor(request, *entries, kA, data);
  generate_factor(request, *entries, kB, data);
  data.c = fill(request.format(kC), request.size.m, request.size.n, request.options.threads,
                [&](Index row, Index col) { return entries->c(row, col); });
  return data;
}

Matrix stack(std::span<GemmData> blocks, Operand operand) {
  Bytes bytes;
  for (GemmData& block : blocks) bytes.append(block[operand].bytes());
  const Matrix& first = blocks.front()[operand];
  return {first.format(), first.rows() * std::ssize(blocks), first.cols(), std::move(bytes)};
}

}  // namespace

std::string_view name_of(Pattern pattern) { return kPatternNames[static_cast<std::size_t>(pattern)]; }

Pattern find_pattern(std::string_view name) {
  const auto* found = std::ranges::find(kPatternNames, name);
  if (found == kPatternNames.end()) {
    throw Error(fmt::format("unknown pattern '{}'; the patterns are {}", name, fmt::join(kPatternNames, ", ")));
  }
  return static_cast<Pattern>(found - kPatternNames.begin());
}

Matrix& GemmData::operator[](Operand operand) {
  if (operand == kD) throw Error("D is not one of a GEMM's inputs");
  return *std::array{&a, &b, &c, &c, &index, &scale_a, &scale_b}[static_cast<std::size_t>(operand)];
}

GemmData generate_gemm(const Operation& operation, const GemmSize& size, const PatternOptions& pattern,
                       const GemmOptions& options) {
  const auto bytes = [&](Operand operand, Index rows, Index cols) {
    return static_cast<double>(rows) * static_cast<double>(cols) * operation.format(operand).storage_bytes();
  };
  check_memory(bytes(kA, size.m, size.k) + bytes(kB, size.k, size.n) + bytes(kD, size.m, size.n) * 2,
               fmt::format("a {}x{}x{} GEMM", size.m, size.n, size.k));
  return generate(pattern.pattern, {operation, options, size, Random{pattern.seed}});
}

WaveOperands generate_wave(const Operation& operation, const PatternOptions& pattern, Index number) {
  constexpr Index kWaveStream = 8;
  const Instruction& i = *operation.instruction;
  const GemmOptions options;
  std::vector<GemmData> blocks(i.blocks);
  for (int block = 0; block < i.blocks; ++block) {
    blocks[block] = generate(pattern.pattern, {.operation = operation,
                                               .options = options,
                                               .size = {i.m, i.n, i.k},
                                               .random = Random{pattern.seed}[kWaveStream][number][block],
                                               .first_row = Index{block} * i.m,
                                               .turn = number * i.blocks + block});
  }
  WaveOperands operands;
  for (const Operand operand : kAllOperands) {
    if (operand != kD && i.has(operand)) operands[operand] = pack(operation, operand, stack(blocks, operand));
  }
  return operands;
}

}  // namespace wavemma
