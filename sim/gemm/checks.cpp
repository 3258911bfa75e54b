#include "wavemma/sim/gemm/checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "wavemma/layouts/layout.h"
#include "wavemma/layouts/sparsity.h"
#include "wavemma/sim/gemm/block_scales.h"
#include "wavemma/sim/gemm/gpu/gpu_gemm.h"
#include "wavemma/support/error.h"
#include "wavemma/support/option.h"

namespace wavemma {
namespace {

constexpr int kMostParts = 4096;

void check_shape(std::string_view name, const MatrixView& matrix, Index rows, Index cols, std::string_view reason) {
  if (matrix.rows == rows && matrix.cols == cols) return;
  throw Error(fmt::format("{} is {}x{}; it must be {}x{}, {}", name, matrix.rows, matrix.cols, rows, cols, reason));
}

void check_codes(std::string_view name, const MatrixView& matrix, const Format& format, GemmDevice device) {
  if (*matrix.format != format)
    throw Error(fmt::format("{} is {}; it must be {}", name, matrix.format->name, format.name));
  // On a GPU, the kernel that reads the codes checks them. The CPU's GEMM never asks a GPU: it must work after a fork.
  if ((format.width() < 8 && device != GemmDevice::kCpu && is_on_gpu(matrix.data)) || codes_fit(matrix)) return;
  const auto largest = static_cast<std::uint8_t>(format.code_mask());
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Index col = 0; col < matrix.cols; ++col) {
      const auto code = load_entry<std::uint8_t>(matrix.data, row * matrix.row_stride + col * matrix.col_stride);
      if (code > largest)
        throw Error(fmt::format("code {:#x} at {}[{}][{}] is too wide for {}", code, name, row, col, format.name));
    }
  }
}

void check_pairs(const Instruction& i, const GemmOperands& x, GemmDevice device) {
  const auto has_pairs = [](const MatrixView& matrix) { return matrix.pairs != Pairs::kNone; };
  const auto is_readable = [&](const MatrixView& by_k) {
    return !has_pairs(by_k) ||
           (by_k.pairs == Pairs::kInRows && by_k.format->width() == 4 && !i.sparse && device == GemmDevice::kCpu);
  };
  if (!is_readable(x.a) || !is_readable(x.b.transposed()) ||
      std::ranges::any_of(std::array{x.c, x.index, x.scale_a, x.scale_b}, has_pairs))
    throw Error("pairs of codes must be 4 bits each, and lie along k in A or B of a dense GEMM on the CPU");
}

void check_modifiers(const Operation& op) {
  if (op.placement.broadcast_size != 0 || op.placement.lane_pattern != 0) {
    throw Error(
        fmt::format("{} moves operands between lanes, which has no meaning for whole matrices; run it as one "
                    "instruction, or leave out cbsz, abid and blgp",
                    to_string(op)));
  }
  if (op.instruction->sparse && layout_of(op, Operand::kIndex).required_item_bits != 0) {
    throw Error(fmt::format("{} reads only half of its indices, so it cannot compute a GEMM; leave out index_key",
                            to_string(op)));
  }
}

/// Returns K.
Index check_factors(const Operation& op, const GemmOperands& x, const GemmOptions& options) {
  const bool swapped = options.schedule.swap_operands;
  if (!x.index.present()) {
    check_shape("B", x.b, x.a.cols, x.b.cols, fmt::format("since A is {}x{}", x.a.rows, x.a.cols));
    return x.a.cols;
  }
  (void)op.format(Operand::kIndex);
  const Index k = swapped ? x.a.cols : x.b.rows;
  const Index stored = stored_count(k);
  const std::string reason = fmt::format("two stored values for every four of the {} k", k);
  const MatrixView& values = swapped ? x.b : x.a;
  check_shape(swapped ? "B" : "A", values, swapped ? stored : values.rows, swapped ? values.cols : stored, reason);
  check_shape("the index", x.index, values.rows, values.cols, "like the stored values");
  check_codes("the index", x.index, kU2, options.device);
  return k;
}

void check_schedule(const Instruction& i, const Schedule& schedule) {
  if (schedule.split_k < 1 || schedule.split_k > kMostParts) {
    throw Error(fmt::format("K can be split into 1 to {} parts, not {}", kMostParts, schedule.split_k));
  }
  if (schedule.split_tile != 0 && schedule.split_k == 1)
    throw Error("a split tile needs K to be split into two or more parts");
  const bool two_chains = i.is_virtual() && i.recipe->kind != Recipe::Kind::kVmfma;
  if (schedule.collapse != Collapse::kPerTile && !two_chains) {
    throw Error(fmt::format("{} has no collapse to hoist; only VDMFMA has one", i.mnemonic));
  }
}

void check_part_formats(const Instruction& i, const Schedule& schedule, bool scaled_parts) {
  for (const Format* format : {schedule.part_format, schedule.reduction_format}) {
    if (format == nullptr) continue;
    if (schedule.split_k == 1) throw Error("a format for the parts needs K to be split into two or more");
    if (*format != kF16 && *format != kBf16 && *format != kF32)
      throw Error(fmt::format("split-K parts can be f16, bf16 or f32, not {}", format->name));
    if (*i.d == kF64 || (i.d->is_integer() && !scaled_parts))
      throw Error(
          fmt::format("the parts of {} are {}, and cannot be rounded to {}", i.mnemonic, i.d->name, format->name));
  }
}

void check_float_codes(std::string_view name, const MatrixView& matrix, GemmDevice device) {
  if (!matrix.present()) return;
  if (matrix.format->is_integer() || matrix.format->width() > 32) {
    throw Error(fmt::format("{} is {}; scales outside the instruction need floats of up to 32 bits", name,
                            matrix.format->name));
  }
  check_codes(name, matrix, *matrix.format, device);
}

void check_float_scales(const Instruction& i, const GemmOperands& operands, const GemmOptions& options) {
  if (*i.d == kF64 || *i.d != *i.c) {
    throw Error(fmt::format("float scales act in f32, so they cannot follow {}; name an instruction that gives f32",
                            i.mnemonic));
  }
  check_float_codes("scale_a", operands.scale_a, options.device);
  check_float_codes("scale_b", operands.scale_b, options.device);
  check_float_codes("C", operands.c, options.device);
  (void)line_scales(i, operands, options.schedule);
}

void check_epilogue(const Instruction& i, const Epilogue& epilogue, bool float_scales) {
  if (epilogue.beta != 1 && epilogue.c_entry == CEntry::kFirst) {
    throw Error("beta needs C to be added afterwards; as the first accumulator C is not scaled");
  }
  if (float_scales) return;
  for (const double factor : {epilogue.alpha, epilogue.beta}) {
    if (!i.d->is_integer() || (std::isfinite(factor) && to_double(kI32, encode(kI32, factor)) == factor)) continue;
    throw Error(fmt::format("{} computes in i32, so alpha and beta must be such integers, not {}", i.mnemonic, factor));
  }
}

void check_selection(const std::optional<std::vector<Index>>& selection, Index count, std::string_view name) {
  if (!selection) return;
  for (const Index index : *selection) {
    if (index < 0 || index >= count) throw Error(fmt::format("D has no {0} {1}; it has {2} {0}s", name, index, count));
  }
}

}  // namespace

Operand swapped_operand(Operand operand) {
  using enum Operand;
  constexpr std::array kSwapped{kB, kA, kC, kD, kIndex, kScaleB, kScaleA};
  return kSwapped[static_cast<std::size_t>(operand)];
}

const Format& gemm_format(const Operation& operation, const Schedule& schedule, Operand operand) {
  return operation.format(schedule.swap_operands ? swapped_operand(operand) : operand);
}

void check_cell(const GemmOperands& operands, Cell cell) {
  const Index m = operands.a.rows;
  const Index n = operands.b.cols;
  if (cell.row < 0 || cell.row >= m || cell.col < 0 || cell.col >= n)
    throw Error(fmt::format("D has no element [{}][{}]; it is {}x{}", cell.row, cell.col, m, n));
}

void check_gemm(const Operation& operation, const GemmOperands& operands, const GemmOptions& options) {
  check_modifiers(operation);
  check_schedule(*operation.instruction, options.schedule);
  const bool float_scales = has_float_scales(*operation.instruction, operands);
  if (!float_scales && options.schedule.scaling != Scaling()) {
    throw Error(fmt::format("{}, {}, {} and {} are for float scales that act on the sums; {}", mention("scale_block"),
                            mention("promote_k"), mention("scale_order"), mention("unfused_scales"),
                            operation.instruction->scaled() ? "this instruction takes its own" : "there are none"));
  }
  check_epilogue(*operation.instruction, options.epilogue, float_scales);
  if (options.threads < 0) throw Error(fmt::format("the number of threads cannot be {}", options.threads));
  check_gemm_operands(operation, operands, options);
  const Schedule& schedule = options.schedule;
  const LineScales scales = line_scales(*operation.instruction, operands, schedule);
  check_part_formats(*operation.instruction, schedule,
                     float_scales && (schedule.scaling.promote_k != 0 ||
                                      std::min(scales.a.block_cols, scales.b.block_cols) != kWholeSide));
  check_selection(options.rows, operands.a.rows, "row");
  check_selection(options.cols, operands.b.cols, "column");
}

void check_gemm_operands(const Operation& operation, const GemmOperands& operands, const GemmOptions& options) {
  const Instruction& i = *operation.instruction;
  const auto format = [&](Operand operand) -> const Format& {
    return gemm_format(operation, options.schedule, operand);
  };
  if (!operands.a.present() || !operands.b.present()) throw Error("a GEMM needs both A and B");
  check_pairs(i, operands, options.device);

  const Index m = operands.a.rows;
  const Index n = operands.b.cols;
  const Index k = check_factors(operation, operands, options);
  check_codes("A", operands.a, format(Operand::kA), options.device);
  check_codes("B", operands.b, format(Operand::kB), options.device);
  if (operands.c.present()) check_shape("C", operands.c, m, n, "like A x B");
  if (has_float_scales(i, operands)) return check_float_scales(i, operands, options);
  if (operands.c.present()) {
    check_codes("C", operands.c, options.epilogue.c_entry == CEntry::kFirst ? *i.c : *operands.c.format,
                options.device);
  }
  if (!operands.scale_a.present() && !operands.scale_b.present()) return;
  const Index blocks = i.scaled() ? (k + i.scale_block - 1) / i.scale_block : 0;
  const std::string per_block = fmt::format(
      "a scale for every {} of the {} k. For other blocks, such as 1x128, state them with {}, and name no scaled "
      "instruction: the scales then act on the sums",
      i.scale_block, k, mention("scale_block"));
  if (operands.scale_a.present()) {
    check_codes("scale_a", operands.scale_a, format(Operand::kScaleA), options.device);
    check_shape("scale_a", operands.scale_a, m, blocks, per_block);
  }
  if (operands.scale_b.present()) {
    check_codes("scale_b", operands.scale_b, format(Operand::kScaleB), options.device);
    check_shape("scale_b", operands.scale_b, blocks, n, per_block);
  }
}

}  // namespace wavemma
