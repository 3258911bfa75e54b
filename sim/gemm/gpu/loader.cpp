#include "wavemma/sim/gemm/gpu/loader.h"

#include <fmt/core.h>

#include <array>
#include <atomic>

#include "wavemma/sim/gemm/gpu/gpu_gemm.h"
#include "wavemma/support/error.h"
#include "wavemma/support/modules.h"
#include "wavemma/support/option.h"

namespace wavemma {
namespace gpu {
namespace {

struct Platform {
  const char* module;
  const char* variable;
  const char* compiler;
  std::atomic<OpenQueue*> open = nullptr;  ///< Once it has found a GPU.
};

std::array<Platform, 2> platforms{{
    {.module = "libwavemma_gemm_cuda", .variable = "WAVEMMA_CUDA_MODULE", .compiler = "CUDA's nvcc"},
    {.module = "libwavemma_gemm_hip", .variable = "WAVEMMA_HIP_MODULE", .compiler = "ROCm's hipcc"},
}};

OpenQueue* load(const Platform& platform) {
  const ModuleSymbol found = find_module_symbol(platform.module, platform.variable, kOpenQueueSymbol);
  if (found.address != nullptr) return reinterpret_cast<OpenQueue*>(found.address);
  throw MissingPart(fmt::format("computing on this GPU needs the module {} ({}). Put {} on the PATH, and build again",
                                platform.module, found.failure, platform.compiler));
}

std::unique_ptr<Queue> queue_holding(const void* address) {
  for (const Platform& platform : platforms) {
    if (platform.open == nullptr) continue;
    std::unique_ptr<Queue> queue(platform.open.load()(nullptr, kGpuBlockBytes));
    if (queue->holds(address)) return queue;
  }
  return nullptr;
}

}  // namespace

std::unique_ptr<Queue> open_queue(GemmDevice device, void* stream) {
  if (device == GemmDevice::kCpu) throw Error(fmt::format("name a GPU, as with {}", mention("device", "cuda")));
  Platform& platform = platforms[device == GemmDevice::kCuda ? 0 : 1];
  OpenQueue* const open = platform.open != nullptr ? platform.open.load() : load(platform);
  std::unique_ptr<Queue> queue(open(stream, kGpuBlockBytes));
  platform.open = open;
  return queue;
}

}  // namespace gpu

void require_gpu(GemmDevice device) { (void)gpu::open_queue(device, nullptr); }

bool is_on_gpu(const void* address) { return address != nullptr && gpu::queue_holding(address) != nullptr; }

void copy_from_gpu(std::byte* to, const std::byte* from, std::size_t bytes) {
  const std::unique_ptr<gpu::Queue> queue = gpu::queue_holding(from);
  if (queue == nullptr) throw Error("the address to copy from is not on a GPU");
  queue->wait_for_all();
  queue->download(to, bytes, from, bytes, 1);
}

}  // namespace wavemma
