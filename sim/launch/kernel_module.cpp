// Choosing the code objects for a target, and a kernel in them.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/sim/launch/launch.h"
#include "wavemma/sim/launch/program/program.h"
#include "wavemma/support/error.h"
#include "wavemma/support/option.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// What precedes the bracket that the name's last character closes.
std::string_view without_last_brackets(std::string_view name, char open, char close) {
  if (!name.ends_with(close)) return name;
  int depth = 0;
  for (std::size_t i = name.size(); i-- > 0;) {
    depth += name[i] == close ? 1 : name[i] == open ? -1 : 0;
    if (depth == 0) return name.substr(0, i);
  }
  return name;
}

/// `void ns::gemm<64>(float*)` also answers to `ns::gemm<64>`, `gemm<64>` and `gemm`, however they are spaced.
bool answers_to(std::string_view demangled, std::string_view wanted) {
  const std::string name = replace_all(wanted, " ", "");
  if (replace_all(demangled, " ", "") == name) return true;
  const std::string signature = replace_all(demangled.substr(demangled.starts_with("void ") ? 5 : 0), " ", "");
  const std::string_view instance = without_last_brackets(signature, '(', ')');
  return std::ranges::any_of(
      std::array{std::string_view(signature), instance, without_last_brackets(instance, '<', '>')},
      [&](std::string_view form) { return form == name || form.ends_with("::" + name); });
}

struct KernelPlace {
  const std::shared_ptr<const CodeObject>* object;
  const KernelInfo* kernel;
};

KernelPlace find_kernel(const std::vector<std::shared_ptr<const CodeObject>>& objects, std::string_view name,
                        std::string_view source) {
  std::set<std::string_view> all;
  std::set<std::string_view> matching;
  KernelPlace match{};
  for (const std::shared_ptr<const CodeObject>& object : objects) {
    for (const KernelInfo& kernel : object->kernels) {
      if (kernel.name == name) return {&object, &kernel};
    }
  }
  for (const std::shared_ptr<const CodeObject>& object : objects) {
    for (const KernelInfo& kernel : object->kernels) {
      all.insert(kernel.demangled);
      if ((name.empty() || answers_to(kernel.demangled, name)) && matching.insert(kernel.demangled).second)
        match = {&object, &kernel};
    }
  }
  if (matching.size() == 1) return match;
  if (all.empty())
    throw Error(fmt::format("{}: there is no kernel in it (a __global__ or amdgpu_kernel function)", source));
  if (matching.empty())
    throw Error(
        fmt::format("{}: there is no kernel '{}'. The kernels are:\n  {}", source, name, fmt::join(all, "\n  ")));
  throw Error(fmt::format("{}: name one of these kernels:\n  {}", source, fmt::join(matching, "\n  ")));
}

/// Code for the very chip is best, but that of another with its instructions serves too.
std::string processor_for(const std::set<std::string>& processors, const Target& target, std::string_view source) {
  if (processors.contains(std::string(target.name))) return std::string(target.name);
  for (const std::string& processor : processors) {
    if (runs_code_for(target, processor)) return processor;
  }
  throw Error(fmt::format("{}: it was compiled for {}, not for {}", source, fmt::join(processors, ", "), target.name));
}

const Target& only_target(const std::set<std::string>& processors, std::string_view source) {
  if (processors.size() == 1) return find_target(*processors.begin());
  throw Error(fmt::format("{}: it has code for {}; choose one with {}", source, fmt::join(processors, ", "),
                          mention("target")));
}

CompiledCode compiled(std::string_view code, std::string_view name, const HipOptions& options) {
  std::ignore = llvm_reader();  // Before the compiler takes its time.
  return compile({.name = std::string(name), .text = std::string(code)}, language_of(code), options);
}

}  // namespace

KernelModule::KernelModule(std::string_view code, std::string_view name, const Target& target, std::optional<int> wave)
    : KernelModule(compiled(code, name, {.target = std::string(target.name), .wave = wave}), name, &target, wave) {}

KernelModule::KernelModule(std::string_view code, std::string_view name)
    : KernelModule(compiled(code, name, {}), name) {}

KernelModule::KernelModule(const CompiledCode& code, std::string_view name, const Target* target,
                           std::optional<int> wave)
    : name_(name), target_(target), wave_(wave) {
  const LlvmReader& reader = llvm_reader();
  std::vector<BundleEntry> entries = reader.unbundle(code.machine_code, name);
  std::set<std::string> processors;
  for (const BundleEntry& entry : entries) processors.insert(entry.processor);
  if (processors.empty()) throw Error(fmt::format("{}: there is no code for an AMD GPU in it", name));
  if (target_ == nullptr) target_ = &only_target(processors, name);
  const std::string processor = processor_for(processors, *target_, name);
  for (BundleEntry& entry : entries) {
    if (entry.processor != processor) continue;
    objects_.push_back(reader.read(entry.elf, code.ir, name));
    files_.push_back(std::move(entry.elf));
  }
}

std::vector<std::string> KernelModule::kernel_names() const {
  std::vector<std::string> names;
  for (const std::shared_ptr<const CodeObject>& object : objects_) {
    for (const KernelInfo& kernel : object->kernels) names.push_back(kernel.name);
  }
  return names;
}

Kernel KernelModule::kernel(std::string_view name) const {
  const auto [object, info] = find_kernel(objects_, name, name_);
  Kernel kernel(std::make_shared<engine::Program>(*object, *info, *target_));
  if (kernel.wave() != wave_.value_or(kernel.wave())) {
    throw Error(fmt::format("{}: {} was compiled for waves of {} lanes, not {}", name_, info->demangled, kernel.wave(),
                            *wave_));
  }
  check_wave_size(*target_, kernel.wave());
  return kernel;
}

const std::string& KernelModule::elf_of(const Kernel& kernel) const {
  return files_.at(std::ranges::find(objects_, kernel.program().object) - objects_.begin());
}

bool launch_is_available() try {
  std::ignore = llvm_reader();
  return true;
} catch (const MissingPart&) {
  return false;
}

}  // namespace wavemma
