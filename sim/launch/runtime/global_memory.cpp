#include "wavemma/sim/launch/runtime/global_memory.h"

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/sim/launch/address_map.h"
#include "wavemma/sim/launch/runtime/kernarg.h"
#include "wavemma/support/error.h"

namespace wavemma {

GlobalMemory::GlobalMemory(const Program& program, const LaunchOptions& options,
                           std::span<const KernelArgument> arguments) {
  const std::vector<Variable>& variables = program.compiled.layout.globals;
  windows_.resize(kFirstVariableWindow + variables.size());
  int next = kFirstBufferWindow;
  const auto add_buffer = [&](const KernelArgument& argument, const std::string& name) {
    if (next == kFirstVariableWindow) throw Error(fmt::format("{}: there are too many buffers", name));
    windows_[next] = {.name = name,
                      .bytes = argument.memory,
                      .read_only = argument.kind == KernelArgument::Kind::kInput,
                      .element_bytes = argument.format != nullptr ? argument.format->storage_bytes() : 1};
    if (argument.kind == KernelArgument::Kind::kOutput) windows_[next].written.resize(argument.memory.size());
    return window_address(next++);
  };
  add_own(kKernargWindow, "the kernel's arguments", kernarg_segment(program, options, arguments, add_buffer), true);
  add_own(kDispatchWindow, "the dispatch packet", dispatch_packet(program, options), true);
  for (const Variable& variable : variables) {
    add_own(variable.address >> kWindowBits, "the variable " + variable.name, variable.initial, variable.constant);
  }
}

void GlobalMemory::add_own(std::size_t window, std::string name, std::vector<std::byte> bytes, bool read_only) {
  windows_[window] = {std::move(name), owned_.emplace_back(std::move(bytes)), read_only};
}

const std::byte* GlobalMemory::kernarg() const { return windows_[kKernargWindow].bytes.data(); }

std::vector<Finding> GlobalMemory::unwritten_outputs() const {
  std::vector<Finding> findings;
  for (const Buffer& buffer : windows_) {
    const std::vector<unsigned char>& written = buffer.written;
    const auto first = std::ranges::find(written, 0);
    if (first == written.end()) continue;
    const int size = buffer.element_bytes;
    std::int64_t count = 0;
    for (auto element = written.begin(); written.end() - element >= size; element += size) {
      count += std::find(element, element + size, 0) != element + size ? 1 : 0;
    }
    findings.push_back({.kind = FindingKind::kUnwrittenOutput,
                        .severity = Severity::kWarning,
                        .message = fmt::format("{} of the {} {} of {} were never written; the first is number {}",
                                               count, written.size() / size, size == 1 ? "bytes" : "elements",
                                               buffer.name, (first - written.begin()) / size)});
  }
  return findings;
}

}  // namespace wavemma
