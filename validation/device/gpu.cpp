#include "wavemma/validation/device/gpu.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "wavemma/sim/launch/kernarg.h"
#include "wavemma/sim/launch/program/program.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/device/gpu_buffers.h"

namespace wavemma {
namespace {

constexpr int kMajorVersion = 10'000'000;
constexpr int kMinorVersion = 100'000;

std::string version_text(int version) {
  if (version < kMajorVersion) return std::to_string(version);
  return fmt::format("{}.{}.{}", version / kMajorVersion, version % kMajorVersion / kMinorVersion,
                     version % kMinorVersion);
}

int count_devices(const HipRuntime& hip) {
  int count = 0;
  const int status = hip.device_count.call(&count);
  if (status == kHipSuccess && count > 0) return count;
  // ROCm 5 reports an invalid device when it finds no driver.
  if (status != kHipSuccess && status != kHipErrorNoDevice && status != kHipErrorInvalidDevice)
    throw MissingPart(
        fmt::format("no AMD GPU can be used: {} in {}", hip.failure(hip.device_count.name, status), hip.path));
  throw MissingPart(
      fmt::format("no AMD GPU: the HIP runtime {} finds none. If there is one, check that the amdgpu driver is loaded "
                  "and that you may open /dev/kfd",
                  hip.path));
}

GpuInfo read_device(const HipRuntime& hip, int number) {
  // Several times the size that hipDeviceProp_t has in ROCm 7.
  alignas(std::max_align_t) std::array<char, 8192> properties{};
  hip(hip.properties, properties.data(), number);
  const auto text_at = [&](std::size_t offset) {
    return std::string(&properties[offset], strnlen(&properties[offset], kHipNameBytes));
  };
  GpuInfo info{
      .number = number, .name = text_at(0), .architecture = text_at(hip.properties_layout.architecture_offset)};
  const auto target = std::ranges::find(all_targets(), split(info.architecture, ':').front(), &Target::name);
  if (target != all_targets().end()) info.target = &*target;
  return info;
}

GpuInfo choose_device(const HipRuntime& hip, const GpuChoice& choice) {
  const int count = count_devices(hip);
  std::vector<std::string> found;
  for (int number = 0; number < count; ++number) {
    GpuInfo info = read_device(hip, number);
    const bool fits = info.target != nullptr && (choice.target == nullptr || choice.target == info.target);
    if (fits && choice.device.value_or(number) == number) return info;
    found.push_back(
        fmt::format("device {} is {} ({}){}", number, info.architecture, info.name,
                    lacks_matrix_instructions(info.architecture) ? ", which has no matrix instructions" : ""));
  }
  throw MissingPart(fmt::format("no AMD GPU {}{}: {}",
                                choice.target != nullptr ? fmt::format("that is a {}", choice.target->name)
                                                         : "with matrix instructions that wavemma knows",
                                choice.device ? fmt::format(" as device {}", *choice.device) : "",
                                fmt::join(found, ", ")));
}

bool holds_address(const KernelArgument& argument) {
  return argument.kind == KernelArgument::Kind::kAddress || std::ranges::any_of(argument.fields, holds_address);
}

}  // namespace

int GpuInfo::code_object_version() const { return runtime_version < 6 * kMajorVersion ? 4 : 5; }

std::string to_string(const GpuInfo& info) {
  return fmt::format("{} ({}), HIP runtime {} in {}, driver {} on {}", info.name, info.architecture,
                     version_text(info.runtime_version), info.runtime, version_text(info.driver_version), info.system);
}

Gpu::Gpu(const GpuChoice& choice)
    : hip_(std::make_unique<HipRuntime>(choice.runtime)), info_(choose_device(*hip_, choice)) {
  const HipRuntime& hip = *hip_;
  hip(hip.set_device, info_.number);
  hip(hip.runtime_version, &info_.runtime_version);
  hip(hip.driver_version, &info_.driver_version);
  info_.runtime = hip.path;
  if (utsname system{}; uname(&system) == 0) info_.system = fmt::format("{} {}", system.sysname, system.release);
}

Gpu::~Gpu() {
  for (const auto& [bytes, module] : modules_) hip_->unload_module.call(module);
}

void Gpu::unload() {
  while (!modules_.empty()) {
    const auto loaded = modules_.extract(modules_.begin());
    (*hip_)(hip_->unload_module, loaded.mapped());
  }
}

void* Gpu::module_of(const std::string& code_object) {
  const auto [entry, is_new] = modules_.try_emplace(code_object);
  if (!is_new) return entry->second;
  const int status = hip_->load_module.call(&entry->second, entry->first.data());
  if (status == kHipSuccess) return entry->second;
  modules_.erase(entry);
  throw Error(
      fmt::format("{}; the runtime must know {} and the code object's version, and this one surely loads version {}",
                  hip_->failure(hip_->load_module.name, status), info_.target->name, info_.code_object_version()));
}

void Gpu::launch(const KernelModule& module, const Kernel& kernel, const LaunchOptions& options,
                 const std::vector<KernelArgument>& arguments) {
  if (std::ranges::any_of(arguments, holds_address)) throw Error("a GPU cannot be given an address of the model's");
  if (options.cluster) throw Error("a GPU is given only the clusters that the kernel itself asks for");
  const std::string& code_object = module.elf_of(kernel);
  run(code_object, kernel.info(), kernel.program().descriptor.kernarg_bytes, options, arguments);
  const auto loaded = modules_.extract(code_object);
  (*hip_)(hip_->unload_module, loaded.mapped());
}

Launcher Gpu::launcher(const std::string& code_object) {
  return [this, &code_object](const std::string& kernel, const Dim3& grid, const Dim3& block,
                              const std::vector<KernelArgument>& arguments) {
    run(code_object, {.name = kernel}, 0, {.grid = grid, .block = block}, arguments);
  };
}

void Gpu::run(const std::string& code_object, const KernelInfo& kernel, std::int64_t declared_bytes,
              const LaunchOptions& options, const std::vector<KernelArgument>& arguments) try {
  const HipRuntime& hip = *hip_;
  void* function = nullptr;
  hip(hip.find_kernel, &function, module_of(code_object), kernel.name.c_str());

  GpuBuffers buffers(hip);
  buffers.upload(arguments);
  std::vector<std::byte> packed = explicit_arguments(
      kernel, declared_bytes, arguments, [&](const KernelArgument& buffer) { return buffers.address_of(buffer); });

  // HIP_LAUNCH_PARAM_BUFFER_POINTER, _BUFFER_SIZE and _END. ROCm 5 documents no other way to pass arguments.
  std::size_t size = packed.size();
  std::array<void*, 5> extra{reinterpret_cast<void*>(1), packed.data(), reinterpret_cast<void*>(2), &size,
                             reinterpret_cast<void*>(3)};
  const Dim3& grid = options.grid;
  const Dim3& block = options.block;
  hip(hip.launch, function, grid.x, grid.y, grid.z, block.x, block.y, block.z, options.shared_bytes, nullptr, nullptr,
      extra.data());
  hip(hip.synchronize);
  buffers.download(arguments);
  buffers.free();
} catch (const Error& error) {
  throw Error(fmt::format("running {}: {}", kernel.name, error.what()));
}

}  // namespace wavemma
