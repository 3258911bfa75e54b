// A stand-in for libamdhip64 that checks how it is called, and has stand_in_kernel compute with the model. It tests
// plumbing only, and says in its name that it is no GPU. HIP's own header fixes the signatures and the constants.
//
//   STAND_IN_DEVICES  the architectures, separated by spaces
//   STAND_IN_FAIL     `hipMemcpy 2` fails the second call of that function
//   STAND_IN_FLIP     flips this bit of every kernel's last buffer; `STAND_IN_FLIP_ONCE`, of the first kernel's only
//   STAND_IN_LOG      a file that gets the name of each call, and at the end what was not released

#include <elf.h>
#include <hip/hip_runtime_api.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <list>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "wavemma/validation/device/hip_runtime.h"

static_assert(wavemma::kHipSuccess == hipSuccess && wavemma::kHipErrorNoDevice == hipErrorNoDevice &&
              wavemma::kHipErrorInvalidDevice == hipErrorInvalidDevice);
static_assert(wavemma::kHipMemcpyHostToDevice == hipMemcpyHostToDevice &&
              wavemma::kHipMemcpyDeviceToHost == hipMemcpyDeviceToHost);

struct ihipModule_t {  // NOLINT(readability-identifier-naming)
  std::string image;
};
struct ihipModuleSymbol_t {  // NOLINT(readability-identifier-naming)
  std::string name;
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
  ~State() { log("left " + std::to_string(memory.size() + modules.size())); }

  std::map<std::string, int> calls;
  int device = 0;
  int launches = 0;
  std::uintptr_t next_address = 0x7ee000000000;  ///< The host cannot read these.
  std::map<const void*, std::string> memory;
  std::list<ihipModule_t> modules;
  std::list<ihipModuleSymbol_t> kernels;
} state;

bool fails(const std::string& function) {
  log(function);
  return setting("STAND_IN_FAIL") == function + " " + std::to_string(++state.calls[function]);
}

bool run_helper(std::vector<std::string> words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  pid_t child = 0;
  int status = 0;
  return posix_spawn(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0 &&
         waitpid(child, &status, 0) == child && status == 0;
}

/// Among the packed arguments, an aligned address of ours is a buffer, and anything else a 32-bit integer.
bool run_kernel(std::vector<std::string> command, std::string_view packed) {
  std::map<std::string, std::string*> files;
  std::string* last = nullptr;
  for (std::size_t at = 0; at < packed.size();) {
    const void* address = nullptr;
    if (at % 8 == 0 && at + 8 <= packed.size()) std::memcpy(static_cast<void*>(&address), &packed[at], 8);
    if (const auto buffer = state.memory.find(address); buffer != state.memory.end()) {
      const std::string name = "stand-in-" + std::to_string(getpid()) + "-" + std::to_string(at);
      command.push_back(std::filesystem::temp_directory_path() / name);
      std::ofstream(command.back(), std::ios::binary) << buffer->second;
      files[command.back()] = last = &buffer->second;
      at += 8;
    } else {
      int value = 0;
      std::memcpy(&value, &packed[at], 4);
      command.push_back(std::to_string(value));
      at += 4;
    }
  }
  const bool succeeded = run_helper(command);
  for (const auto& [path, bytes] : files) {
    std::ifstream(path, std::ios::binary).read(bytes->data(), std::ssize(*bytes));
    std::filesystem::remove(path);
  }
  const std::string flip = setting("STAND_IN_FLIP") + (++state.launches == 1 ? setting("STAND_IN_FLIP_ONCE") : "");
  if (!flip.empty() && last != nullptr) last->at(std::stoi(flip) / 8) ^= static_cast<char>(1 << std::stoi(flip) % 8);
  return succeeded;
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
  *ptr = reinterpret_cast<void*>(state.next_address += 4096);  // NOLINT(performance-no-int-to-ptr)
  state.memory[*ptr] = std::string(size, '\xcd');
  return hipSuccess;
}

hipError_t hipFree(void* ptr) {
  if (state.memory.erase(ptr) == 0) return hipErrorInvalidValue;
  return fails(__func__) ? hipErrorUnknown : hipSuccess;
}

hipError_t hipMemcpy(void* dst, const void* src, size_t size, hipMemcpyKind kind) {
  if (fails(__func__)) return hipErrorUnknown;
  const bool to_device = kind == hipMemcpyHostToDevice;
  const auto buffer = state.memory.find(to_device ? dst : src);
  if (buffer == state.memory.end() || size > buffer->second.size()) return hipErrorInvalidValue;
  std::memcpy(to_device ? buffer->second.data() : dst, to_device ? src : buffer->second.data(), size);
  return hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  if (fails(__func__)) return hipErrorUnknown;
  Elf64_Ehdr header;
  std::memcpy(&header, image, sizeof(header));
  const int version = header.e_ident[EI_ABIVERSION] + 2;
  if (header.e_machine != EM_AMDGPU || header.e_type != ET_DYN || (STAND_IN_ROCM == 5 && version > 4))
    return hipErrorInvalidImage;
  const std::string bytes(static_cast<const char*>(image), header.e_shoff);
  const std::string architecture = devices().at(state.device);
  if (bytes.find("amdhsa--" + architecture.substr(0, architecture.find(':'))) == std::string::npos)
    return hipErrorNoBinaryForGpu;
  *module = &state.modules.emplace_back(ihipModule_t{bytes});
  return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t module) {
  if (state.modules.remove_if([&](const ihipModule_t& other) { return &other == module; }) == 0)
    return hipErrorInvalidValue;
  return fails(__func__) ? hipErrorUnknown : hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* kname) {
  if (fails(__func__)) return hipErrorUnknown;
  if (module->image.find(std::string(kname) + ".kd") == std::string::npos) return hipErrorNotFound;
  *function = &state.kernels.emplace_back(ihipModuleSymbol_t{kname});
  return hipSuccess;
}

// NOLINTBEGIN(readability-identifier-naming): the names are those in HIP's header.
hipError_t hipModuleLaunchKernel(hipFunction_t f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                                 unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ, unsigned sharedMemBytes,
                                 hipStream_t /*stream*/, void** kernelParams, void** extra) {
  if (fails(__func__)) return hipErrorUnknown;
  if (sharedMemBytes != 0 || kernelParams != nullptr || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
      extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE || extra[4] != HIP_LAUNCH_PARAM_END) {
    return hipErrorInvalidValue;
  }
  std::vector<std::string> command{STAND_IN_KERNEL, devices().at(state.device), f->name};
  for (const unsigned size : {gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ})
    command.push_back(std::to_string(size));
  const std::string_view packed(static_cast<const char*>(extra[1]), *static_cast<const std::size_t*>(extra[3]));
  return run_kernel(command, packed) ? hipSuccess : hipErrorLaunchFailure;
}

// NOLINTEND(readability-identifier-naming)

hipError_t hipDeviceSynchronize() { return fails(__func__) ? hipErrorUnknown : hipSuccess; }
