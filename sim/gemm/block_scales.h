// Which scale belongs to which element. A scale matrix's shape gives its blocks.
#pragma once

#include <string_view>

#include "wavemma/sim/gemm/gemm.h"

namespace wavemma {

/// One number for each block of a matrix. The last blocks may be cut short.
struct BlockScales {
  MatrixView scales;  ///< If absent, every scale is 1.
  Index block_rows = kWholeSide;
  Index block_cols = kWholeSide;

  /// The scale of the matrix's element, which is exact in f32.
  [[nodiscard]] float at(Index row, Index col) const;
  [[nodiscard]] BlockScales transposed() const { return {scales.transposed(), block_cols, block_rows}; }
};

/// Finds the blocks that `scales` cut `matrix` into; only the shape of that is read. A side that is `stated` as 0 is
/// the power of two that gives as many blocks, or else an even share. `notes`, if not null, is told where these two
/// differ. Throws Error, which calls the scales `name`, if nothing fits.
[[nodiscard]] BlockScales fit_blocks(std::string_view name, const MatrixView& scales, const MatrixView& matrix,
                                     Index stated_rows, Index stated_cols, Evidence* notes = nullptr);

/// Whether there are scales that the instruction does not take, so that the kernel applies them to its sums.
[[nodiscard]] bool has_float_scales(const Instruction& instruction, const GemmOperands& operands);

/// By line and k: a row of A, or a column of B.
struct LineScales {
  BlockScales a;
  BlockScales b;
};

/// The scales of the operands as they are given, whether or not the instruction takes them.
[[nodiscard]] LineScales line_scales(const Instruction& instruction, const GemmOperands& operands,
                                     const Schedule& schedule, Evidence* notes = nullptr);

/// The k after which the scales of A or of B change; kWholeSide if they never do.
[[nodiscard]] Index common_k_block(const LineScales& scales);

/// What a Plan does with float scales.
struct FloatScales : LineScales {
  ScaleRule rule;
  /// A chain ends at each multiple of this k, and is scaled into its part's total. If 0, the whole sum is scaled once.
  Index promote_k = 0;

  /// A total without C. Adding -0 changes nothing, so a sum that is scaled once keeps the sign of its zero.
  [[nodiscard]] constexpr Code empty_total() const { return promote_k == 0 ? kF32.sign_bit() : 0; }
};

/// For the product that the instruction computes, which is the transposed one if operands are swapped. The order of k
/// repeats after `period`. Throws Error if a chain would meet two scales.
[[nodiscard]] FloatScales plan_float_scales(const Instruction& instruction, const GemmOperands& given,
                                            const Schedule& schedule, Index period, Evidence& notes);

}  // namespace wavemma
