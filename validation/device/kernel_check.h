// A user's kernel on the model and on a GPU: the same code object and arguments, compared bit for bit.
//
//     Gpu gpu({});
//     const KernelModule module(code_object, "gemm.co", *gpu.info().target);
//     const Kernel kernel = module.kernel("gemm");
//     const ModelRun model = run_on_model(kernel, options, arguments);
//     if (model.report.has_errors()) return;  // It might hang the GPU, or write to memory that is not its own.
//     gpu.launch(module, kernel, options, arguments);
//     const std::vector<BufferComparison> buffers = compare_buffers(arguments, model);
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "wavemma/layouts/matrix.h"
#include "wavemma/sim/launch/launch.h"
#include "wavemma/validation/device/gpu.h"

namespace wavemma {

struct ModelRun {
  LaunchReport report;
  /// What each buffer held at the end, in the order of buffers_in. That of a kInput is empty.
  std::vector<std::vector<std::byte>> buffers;
};

/// As Kernel::launch, but the caller's buffers end as they began, ready for the GPU.
[[nodiscard]] ModelRun run_on_model(const Kernel& kernel, const LaunchOptions& options,
                                    const std::vector<KernelArgument>& arguments);

struct ElementDifference {
  Index index = 0;  ///< Row-major.
  Code device = 0;
  Code model = 0;
};

struct BufferComparison {
  const KernelArgument* buffer = nullptr;
  std::string name;                ///< Such as `argument 3 (d.npy)`.
  const Format* format = nullptr;  ///< The buffer's; u8 if it has none, or one narrower than a byte.
  Index elements = 0;
  Index different = 0;
  Index different_nans = 0;  ///< Of those, the ones that are NaN on both sides.
  /// Between finite values of a floating-point format; absent if no such pair differs.
  std::optional<std::uint64_t> largest_ulps;
  std::vector<ElementDifference> first;
};

/// Holds what the buffers now contain against the model's results. A kInput is left out. `kept` limits `first`.
[[nodiscard]] std::vector<BufferComparison> compare_buffers(std::span<const KernelArgument> arguments,
                                                            const ModelRun& model, std::size_t kept = 8);

}  // namespace wavemma
