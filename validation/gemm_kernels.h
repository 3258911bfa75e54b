// The GEMMs of kernels/: what each computes, and how to call it under `launch` or on a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "wavemma/sim/gemm/gemm.h"
#include "wavemma/sim/launch/compiler/compiler.h"
#include "wavemma/sim/launch/kernel_argument.h"
#include "wavemma/sim/launch/report.h"
#include "wavemma/validation/problem/gemm_problem.h"

namespace wavemma {

/// The files of kernels/.
[[nodiscard]] std::span<const EmbeddedFile> kernel_files();

/// One of them, ready to compile. Throws Error for any other name.
[[nodiscard]] HipSource kernel_source(std::string_view file);

/// Its bits are those of `gemm` with this instruction and schedule, and no C. It runs in the target's default wave.
struct GemmKernel {
  std::string_view name;  ///< Also its symbol.
  std::string_view file;
  const InstructionSet* instruction_set;
  std::string_view instruction;
  std::string_view modifiers;
  Schedule schedule;
  int workgroup = 0;  ///< Work-items, all along x.
  GemmSize tile;      ///< A workgroup's part of D, and the step along K. Sizes are multiples of it.

  [[nodiscard]] bool runs_on(const Target& target) const;
  [[nodiscard]] Operation operation(const Target& target) const;
};

[[nodiscard]] std::span<const GemmKernel> gemm_kernels();

/// Throws Error, with the names, if there is none such.
[[nodiscard]] const GemmKernel& find_gemm_kernel(std::string_view name);

/// Row-major, with no unused bits between codes. Their width must divide a byte, or be whole bytes.
[[nodiscard]] std::vector<std::byte> packed_codes(const MatrixView& matrix);

/// The parameters of each kernel are the inputs, `d`, `n` and `k`, in that order.
struct GemmCall {
  /// A and B, then the index or the two scales. Each has a row for every m or n, with k ascending along it. Codes of
  /// less than a byte share one, lowest bits first.
  std::vector<std::vector<std::byte>> inputs;
  Matrix d;  ///< Zeros.
  std::int32_t n = 0;
  std::int32_t k = 0;
  Dim3 grid;  ///< In workgroups.
  Dim3 block;

  /// For Kernel::launch. They point into this call.
  [[nodiscard]] std::vector<KernelArgument> arguments();
};

/// Throws Error for operands that `gemm` would refuse, a C, absent scales, or sizes that are not whole tiles.
[[nodiscard]] GemmCall make_gemm_call(const GemmKernel& kernel, const GemmOperands& operands);

}  // namespace wavemma
