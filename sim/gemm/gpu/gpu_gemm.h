// The GEMM on a GPU. It follows the same Plan as the CPU's, and gives the same bits. See docs/gpu.md.
//
// `gemm` comes here when its options name a device. Call gemm_on_gpu itself to keep D on the GPU.
#pragma once

#include <cstddef>
#include <span>

#include "wavemma/sim/gemm/gemm.h"

namespace wavemma {

/// A GEMM works on blocks of D that need at most this much of the GPU's memory, or half of what is free.
inline constexpr std::size_t kGpuBlockBytes = std::size_t{2} << 30;

/// Computes products of one shape on the calling thread's current GPU, in the order of the options' stream. `d` gets
/// their D's one after another, row-major, in result_format.
///
/// `d` and each operand may be in the host's memory or in the GPU's, the same for the whole batch. Managed memory
/// counts as the GPU's. If `d` is on the GPU, the call may return before it is written.
///
/// Throws MissingPart without a GPU or its module, and Error as gemm does, or if a call to the GPU fails.
Evidence gemm_on_gpu(const Datapath& datapath, std::span<const GemmOperands> batch, const GemmOptions& options,
                     std::byte* d, std::size_t block_bytes = kGpuBlockBytes);

/// The same into a new matrix on the host, with the D's stacked by rows. The batch must not be empty.
[[nodiscard]] GemmResult gemm_on_gpu(const Datapath& datapath, std::span<const GemmOperands> batch,
                                     const GemmOptions& options);

/// Loads the device's module. Throws MissingPart without that, or without a GPU.
void require_gpu(GemmDevice device);

/// Whether the address is in the memory of a GPU whose module is loaded.
[[nodiscard]] bool is_on_gpu(const void* address);

/// Copies from such an address, once all of the GPU's streams have finished their work.
void copy_from_gpu(std::byte* to, const std::byte* from, std::size_t bytes);

}  // namespace wavemma
