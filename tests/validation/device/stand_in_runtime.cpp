// A stand-in for libamdhip64 that checks how it is called, and executes code objects with `launch`'s engine. It tests
// plumbing only, and says in its name that it is no GPU. HIP's own header fixes the signatures and the constants.
//
//   STAND_IN_DEVICES  the architectures, separated by spaces
//   STAND_IN_FAIL     `hipMemcpy 2` fails the second call of that function
//   STAND_IN_LOG      a file that gets the name of each call, and at the end what was not released
//
// planted_results.h has the variables that change results.

#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <list>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "planted_results.h"
#include "wavemma/sim/launch/device.h"
#include "wavemma/sim/launch/kernarg.h"
#include "wavemma/validation/device/hip_runtime.h"

static_assert(wavemma::kHipSuccess == hipSuccess && wavemma::kHipErrorNoDevice == hipErrorNoDevice &&
              wavemma::kHipErrorInvalidDevice == hipErrorInvalidDevice);
static_assert(wavemma::kHipMemcpyHostToDevice == hipMemcpyHostToDevice &&
              wavemma::kHipMemcpyDeviceToHost == hipMemcpyDeviceToHost);

struct ihipModule_t {  // NOLINT(readability-identifier-naming)
  wavemma::KernelModule code;
};
struct ihipModuleSymbol_t {  // NOLINT(readability-identifier-naming)
  wavemma::Kernel kernel;
};

namespace {

constexpr const char* kName = "stand-in for tests, not a GPU";

std::string setting(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

void log(const std::string& line) { std::ofstream(setting("STAND_IN_LOG"), std::ios::app) << line << '\n'; }

std::vector<std::string> devices() {
  std::istringstream names(setting("STAND_IN_DEVICES"));
  return {std::istream_iterator<std::string>(names), {}};
}

struct State {
  ~State() { log("left " + std::to_string(allocations + modules.size())); }

  std::map<std::string, int> calls;
  int device = 0;
  wavemma::Device engine;
  int allocations = 0;
  std::list<ihipModule_t> modules;
  std::list<ihipModuleSymbol_t> kernels;
} state;

bool fails(const std::string& function) {
  log(function);
  return setting("STAND_IN_FAIL") == function + " " + std::to_string(++state.calls[function]);
}

hipError_t failed_launch(const std::string& reason) {
  std::fprintf(stderr, "stand-in: %s\n", reason.c_str());
  return hipErrorLaunchFailure;
}

/// Like a GPU, it notices only what stops a kernel, and access to memory that it does not have.
hipError_t run_kernel(const wavemma::Kernel& kernel, const wavemma::LaunchOptions& options,
                      std::span<std::byte> packed) try {
  std::vector<std::span<std::byte>> buffers;
  std::int64_t size = 0;
  for (const wavemma::KernelParameter& parameter : kernel.info().parameters.value()) {
    if (is_hidden(parameter)) continue;
    size = parameter.offset + parameter.bytes;
    if (size > std::ssize(packed)) return hipErrorInvalidValue;
    if (parameter.kind != "global_buffer") continue;
    const void* address = nullptr;
    std::memcpy(static_cast<void*>(&address), &packed[parameter.offset], sizeof(address));
    if (address != nullptr) buffers.push_back(state.engine.memory_at(address));
  }
  if (size != std::ssize(packed)) return hipErrorInvalidValue;

  std::vector<wavemma::KernelArgument> arguments;
  if (size > 0) arguments.push_back({.kind = wavemma::KernelArgument::Kind::kBytes, .memory = packed});
  const wavemma::LaunchReport report = state.engine.launch(kernel, options, arguments);
  std::fputs(report.printed.c_str(), stdout);
  for (const wavemma::Finding& finding : report.findings) {
    if (!report.completed || finding.kind == wavemma::FindingKind::kOutOfBounds)
      return failed_launch(to_string(finding));
  }
  plant_results(kernel, buffers);
  return hipSuccess;
} catch (const std::exception& error) {
  return failed_launch(error.what());
}

}  // namespace

const char* hipGetErrorName(hipError_t hip_error) {
  return hip_error == hipErrorUnknown ? "hipErrorUnknown" : "hipErrorOfTheStandIn";
}

hipError_t hipGetDeviceCount(int* count) {
  if (fails(__func__)) return hipErrorUnknown;
  *count = static_cast<int>(devices().size());
  return *count > 0 ? hipSuccess : hipErrorNoDevice;
}

hipError_t hipRuntimeGetVersion(int* version) {
  *version = STAND_IN_ROCM * 10'000'000 + 100'002;
  return fails(__func__) ? hipErrorUnknown : hipSuccess;
}

hipError_t hipDriverGetVersion(int* version) {
  *version = STAND_IN_ROCM * 10'000'000 + 300'004;
  return fails(__func__) ? hipErrorUnknown : hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* prop, int device) {
  if (fails(__func__)) return hipErrorUnknown;
  *prop = {};
  std::strcpy(prop->name, kName);
  devices().at(device).copy(prop->gcnArchName, sizeof(prop->gcnArchName) - 1);
  return hipSuccess;
}

#if STAND_IN_ROCM >= 6 && HIP_VERSION_MAJOR < 6
/// The size and the offset are those in tinygrad's bindings, which are generated from ROCm 6's header.
extern "C" hipError_t hipGetDevicePropertiesR0600(char* prop, int device) {  // NOLINT(readability-identifier-naming)
  if (fails(__func__)) return hipErrorUnknown;
  std::memset(prop, 1, 1472);
  std::strcpy(prop, kName);
  std::strcpy(prop + 1160, devices().at(device).c_str());
  return hipSuccess;
}
#endif

hipError_t hipSetDevice(int device) {
  state.device = device;
  return fails(__func__) ? hipErrorUnknown : hipSuccess;
}

hipError_t hipMalloc(void** ptr, size_t size) {
  if (fails(__func__)) return hipErrorUnknown;
  const std::span<std::byte> memory = state.engine.allocate(size);
  std::ranges::fill(memory, std::byte{0xcd});
  *ptr = memory.data();
  ++state.allocations;
  return hipSuccess;
}

hipError_t hipFree(void* ptr) {
  if (!state.engine.release(ptr)) return hipErrorInvalidValue;
  --state.allocations;
  return fails(__func__) ? hipErrorUnknown : hipSuccess;
}

hipError_t hipMemcpy(void* dst, const void* src, size_t size, hipMemcpyKind kind) {
  if (fails(__func__)) return hipErrorUnknown;
  const bool to_device = kind == hipMemcpyHostToDevice;
  const auto* const start = static_cast<const std::byte*>(to_device ? dst : src);
  const std::span<const std::byte> memory = state.engine.memory_at(start);
  if (memory.empty() || start + size > memory.data() + memory.size()) return hipErrorInvalidValue;
  if (!state.engine.memory_at(to_device ? src : dst).empty()) return hipErrorInvalidValue;
  std::memcpy(dst, src, size);
  return hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) try {
  if (fails(__func__)) return hipErrorUnknown;
  const std::string bytes(static_cast<const char*>(image), wavemma::llvm_reader().length_at(image).value());
  wavemma::KernelModule code(wavemma::CompiledCode{.machine_code = bytes}, "the image");
  const wavemma::CodeObject& object = *code.code_objects().front();
  if (STAND_IN_ROCM == 5 && object.version > 4) return hipErrorInvalidImage;
  if (object.processor != wavemma::find_target(devices().at(state.device)).name) return hipErrorNoBinaryForGpu;
  *module = &state.modules.emplace_back(ihipModule_t{std::move(code)});
  return hipSuccess;
} catch (const std::exception&) {
  return hipErrorInvalidImage;
}

hipError_t hipModuleUnload(hipModule_t module) {
  const auto loaded = std::ranges::find(state.modules, module, [](ihipModule_t& other) { return &other; });
  if (loaded == state.modules.end()) return hipErrorInvalidValue;
  state.engine.unload(loaded->code);
  state.modules.erase(loaded);
  return fails(__func__) ? hipErrorUnknown : hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* kname) {
  if (fails(__func__)) return hipErrorUnknown;
  if (std::ranges::count(module->code.kernel_names(), std::string(kname)) == 0) return hipErrorNotFound;
  *function = &state.kernels.emplace_back(ihipModuleSymbol_t{module->code.kernel(kname)});
  return hipSuccess;
}

// NOLINTBEGIN(readability-identifier-naming): the names are those in HIP's header.
hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                                 unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                                 hipStream_t /*stream*/, void** kernelParams, void** extra) {
  if (fails(__func__)) return hipErrorUnknown;
  if (kernelParams != nullptr || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
      extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE || extra[4] != HIP_LAUNCH_PARAM_END) {
    return hipErrorInvalidValue;
  }
  return run_kernel(f->kernel,
                    {.grid = {gridDimX, gridDimY, gridDimZ},
                     .block = {blockDimX, blockDimY, blockDimZ},
                     .shared_bytes = sharedMemBytes,
                     .check_races = false,
                     .threads = 1},
                    {static_cast<std::byte*>(extra[1]), *static_cast<const std::size_t*>(extra[3])});
}

// NOLINTEND(readability-identifier-naming)

hipError_t hipDeviceSynchronize() { return fails(__func__) ? hipErrorUnknown : hipSuccess; }
