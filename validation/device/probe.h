// Probes: kernels that load a wave's registers, run one instruction on them, and store the result.
//
//     extern "C" __global__ void probe_...(const unsigned* in, unsigned* out);
//
// A workgroup is one wave and runs one case. Its part of `in` is A, B, C, the index and the scales, and its part of
// `out` is D, each as Registers::words has it. The destination starts as C. Folders of built probes rely on all this.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "wavemma/layouts/registers.h"

namespace wavemma {

/// Why LLVM 22 cannot build the operation's probe; nothing if it can.
[[nodiscard]] std::optional<std::string> probe_obstacle(const Operation& operation);

/// `probe_v_mfma_f32_4x4x4_16b_f16_w64__cbsz_2__abid_1`. No two operations of a target share one.
[[nodiscard]] std::string probe_name(const Operation& operation);

/// HIP source that needs no headers, with a kernel for each operation. A virtual instruction's is IREE's lowering.
/// Throws Error if one has an obstacle.
[[nodiscard]] std::string probe_source(std::span<const Operation> operations);

/// The operands that a probe can run and that give the same result: C is present, and where D fills only half of each
/// word, the other halves of C and of the destination are those of the destination.
[[nodiscard]] WaveOperands as_probe_operands(const Operation& operation, WaveOperands operands);

/// The kernel's `in`, for operands from as_probe_operands.
[[nodiscard]] std::vector<std::uint32_t> probe_input(const Operation& operation, std::span<const WaveOperands> cases);

/// D of each case, from the kernel's `out`.
[[nodiscard]] std::vector<Registers> probe_results(const Operation& operation, std::span<const std::uint32_t> out);

}  // namespace wavemma
