// D = A x B + C, with the bits that a kernel built from one matrix instruction gives.
//
//     const Operation op = find_operation("mi300x", "v_mfma_f32_16x16x16_bf16");
//     const Matrix d = gemm(op, {.a = a, .b = b}).d;
//
// Each output is a chain of the instruction over ascending tiles of K, whose edge is padded with +0. The bits do not
// depend on the number of threads, the vector width, or the caller's rounding and flush-to-zero modes.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "wavemma/sim/datapath.h"
#include "wavemma/sim/gemm/schedule.h"
#include "wavemma/sim/path.h"
#include "wavemma/support/progress.h"

namespace wavemma {

/// Codes in the formats that gemm_format names, with any strides.
struct GemmOperands {
  MatrixView a;  ///< M x K.
  MatrixView b;  ///< K x N.
  MatrixView c;  ///< M x N; zero if absent.
  /// For a sparse instruction. If present, the sparse operand holds only its stored values, two for every four k, and
  /// this has the same shape. Otherwise that operand is dense, and is compressed as compress_2_4 does it.
  MatrixView index;
  /// For a scaled instruction: M x ceil(K / block), and ceil(K / block) x N. Scales of 1 if absent.
  /// For any other they are floats of up to 32 bits, one for each block of A and of B; see Scaling and fit_blocks.
  MatrixView scale_a;
  MatrixView scale_b;
};

enum class GemmDevice { kCpu, kCuda, kHip };

struct GemmOptions {
  Schedule schedule;
  Epilogue epilogue;
  /// The rows and columns of D to compute, in the order given; all if absent.
  std::optional<std::vector<Index>> rows;
  std::optional<std::vector<Index>> cols;
  int threads = 0;  ///< 0 for one per CPU.
  Path path = Path::kVector;
  Progress progress;
  GemmDevice device = GemmDevice::kCpu;
  void* stream = nullptr;  ///< The device's.
};

struct GemmResult {
  Matrix d;
  Evidence evidence;
};

/// The format that an operand of the GEMM must have: the instruction's, or its partner's if operands are swapped.
[[nodiscard]] const Format& gemm_format(const Operation& operation, const Schedule& schedule, Operand operand);

/// The format of D: the one that the epilogue names, or else the instruction's.
[[nodiscard]] const Format& result_format(const Datapath& datapath, const Epilogue& epilogue);
/// The same for these operands: float scales turn an integer instruction's result into f32.
[[nodiscard]] const Format& result_format(const Datapath& datapath, const Epilogue& epilogue,
                                          const GemmOperands& operands);

/// Throws Error for mismatched shapes or formats, a code too wide for its format, a schedule that the instruction
/// cannot follow, or a modifier that broadcasts between lanes.
[[nodiscard]] GemmResult gemm(const Datapath& datapath, const GemmOperands& operands, const GemmOptions& options = {});

struct Cell {
  Index row = 0;
  Index col = 0;
};

/// Single elements of the same D, as one column. The options' `rows` and `cols` must be absent.
[[nodiscard]] GemmResult gemm_cells(const Datapath& datapath, const GemmOperands& operands, std::span<const Cell> cells,
                                    const GemmOptions& options = {});

}  // namespace wavemma
