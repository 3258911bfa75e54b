#include "tools/hip/runtime/code.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "tools/hip/runtime/verdict.h"
#include "wavemma/support/error.h"

namespace wavemma::hip {
namespace {

const Target* known_target(std::string_view processor) try { return &find_target(processor); } catch (const Error&) {
  return nullptr;
}

hipModule_t module_of(Runtime& runtime, FatBinary& binary) {
  hipModule_t& module = binary.modules[this_thread().device];
  if (module != nullptr) return module;
  require(binary.bundle != nullptr, hipErrorInvalidImage);
  module = load_module(runtime, image_at(binary.bundle), program_invocation_short_name);
  for (const auto& [name, memory] : binary.managed) {
    const std::span<std::byte> pointer = runtime.memory.variable(runtime.modules[module].code, name);
    if (pointer.size() == sizeof memory) std::memcpy(pointer.data(), static_cast<const void*>(&memory), sizeof memory);
  }
  return module;
}

}  // namespace

const Target& target_for(const std::list<FatBinary>& binaries) {
  for (const FatBinary& binary : binaries) {
    if (binary.bundle == nullptr) continue;
    const Target* chosen = nullptr;
    for (const BundleEntry& entry : llvm_reader().unbundle(image_at(binary.bundle), program_invocation_short_name)) {
      const Target* const target = known_target(entry.processor);
      if (target != nullptr && chosen != &usual_target()) chosen = target;
    }
    if (chosen != nullptr) return *chosen;
  }
  return usual_target();
}

std::string_view image_at(const void* start) {
  const std::optional<std::size_t> length = llvm_reader().length_at(start);
  require(length.has_value(), hipErrorInvalidImage);
  return {static_cast<const char*>(start), *length};
}

hipModule_t load_module(Runtime& runtime, std::string_view image, std::string_view name) {
  const LlvmReader& reader = llvm_reader();
  try {
    std::ignore = reader.unbundle(image, name);
  } catch (const Error& error) {
    say(error.what());
    throw Refusal{hipErrorInvalidImage};
  }
  try {
    return runtime.modules.add(
        {.code = KernelModule(CompiledCode{.machine_code = std::string(image)}, name, &runtime.target())});
  } catch (const Error& error) {
    fail(error.what());
    throw Refusal{hipErrorNoBinaryForGpu};
  }
}

hipFunction_t function_in(Runtime& runtime, hipModule_t module, const std::string& name) {
  Module& own = runtime.modules[module];
  if (const auto found = own.functions.find(name); found != own.functions.end()) return found->second;
  require(std::ranges::count(own.code.kernel_names(), name) != 0, hipErrorNotFound);
  return own.functions[name] = runtime.functions.add({.kernel = own.code.kernel(name)});
}

hipFunction_t function_at(Runtime& runtime, const void* kernel) {
  const auto found = runtime.kernels.find(kernel);
  require(found != runtime.kernels.end(), hipErrorInvalidDeviceFunction);
  const auto& [binary, name] = found->second;
  hipModule_t module = module_of(runtime, *binary);
  try {
    return function_in(runtime, module, name);
  } catch (const Refusal&) {
    fail(fmt::format("the program's code for {} has no kernel {}", runtime.target().name, name));
    throw Refusal{hipErrorInvalidDeviceFunction};
  }
}

std::span<std::byte> variable_at(Runtime& runtime, const void* symbol) {
  if (const auto managed = runtime.allocations.find(symbol);
      managed != runtime.allocations.end() && managed->second.is_variable) {
    return managed->second.bytes;
  }
  const auto found = runtime.variables.find(symbol);
  require(found != runtime.variables.end(), hipErrorInvalidSymbol);
  const auto& [binary, name] = found->second;
  const std::span<std::byte> bytes = runtime.memory.variable(runtime.modules[module_of(runtime, *binary)].code, name);
  require(bytes.data() != nullptr, hipErrorInvalidSymbol);
  return bytes;
}

void unload_module(Runtime& runtime, hipModule_t module) {
  runtime.memory.unload(runtime.modules[module].code);
  for (const auto& entry : runtime.modules[module].functions) runtime.functions.remove(entry.second);
  runtime.modules.remove(module);
}

}  // namespace wavemma::hip
