#include "wavemma/validation/device/kernel_check.h"

#include <algorithm>
#include <cstring>

#include "wavemma/isa/formats/number.h"
#include "wavemma/sim/launch/kernarg.h"
#include "wavemma/validation/compare/comparison.h"

namespace wavemma {
namespace {

/// An input may be memory that cannot be written.
std::span<std::byte> writable_memory(const NamedBuffer& buffer) {
  return buffer.argument->kind == KernelArgument::Kind::kInput ? std::span<std::byte>() : buffer.argument->memory;
}

std::vector<std::vector<std::byte>> contents_of(std::span<const NamedBuffer> buffers) {
  std::vector<std::vector<std::byte>> contents;
  for (const NamedBuffer& buffer : buffers) {
    const std::span<const std::byte> bytes = writable_memory(buffer);
    contents.emplace_back(bytes.begin(), bytes.end());
  }
  return contents;
}

const Format& compared_format(const KernelArgument& buffer) {
  const Format* const format = buffer.format;
  const bool is_whole = format != nullptr && format->width() == 8 * format->storage_bytes() &&
                        buffer.memory.size() % format->storage_bytes() == 0;
  return is_whole ? *format : kU8;
}

void count_difference(BufferComparison& comparison, const ElementDifference& difference, std::size_t kept) {
  const Format& format = *comparison.format;
  ++comparison.different;
  if (comparison.first.size() < kept) comparison.first.push_back(difference);
  if (format.is_integer()) return;
  if (decode(format, difference.device).is_nan() && decode(format, difference.model).is_nan())
    ++comparison.different_nans;
  comparison.largest_ulps =
      std::max(comparison.largest_ulps, ulp_distance(format, difference.device, difference.model));
}

BufferComparison compare_buffer(const NamedBuffer& buffer, std::span<const std::byte> model, std::size_t kept) {
  const std::span<const std::byte> device = buffer.argument->memory;
  const Format& format = compared_format(*buffer.argument);
  const Index bytes = format.storage_bytes();
  BufferComparison comparison{
      .buffer = buffer.argument, .name = buffer.name, .format = &format, .elements = std::ssize(device) / bytes};
  if (device.empty() || std::memcmp(device.data(), model.data(), device.size()) == 0) return comparison;
  for (Index index = 0; index < comparison.elements; ++index) {
    ElementDifference pair{.index = index};
    std::memcpy(&pair.device, &device[index * bytes], bytes);
    std::memcpy(&pair.model, &model[index * bytes], bytes);
    if (pair.device != pair.model) count_difference(comparison, pair, kept);
  }
  return comparison;
}

}  // namespace

ModelRun run_on_model(const Kernel& kernel, const LaunchOptions& options,
                      const std::vector<KernelArgument>& arguments) {
  // It runs in place, so that buffers which overlap still do.
  const std::vector<NamedBuffer> buffers = buffers_in(arguments);
  const std::vector<std::vector<std::byte>> before = contents_of(buffers);
  ModelRun run{.report = kernel.launch(options, arguments)};
  run.buffers = contents_of(buffers);
  for (const NamedBuffer& buffer : buffers) std::ranges::copy(before[buffer.number], writable_memory(buffer).begin());
  return run;
}

std::vector<BufferComparison> compare_buffers(std::span<const KernelArgument> arguments, const ModelRun& model,
                                              std::size_t kept) {
  std::vector<BufferComparison> comparisons;
  for (const NamedBuffer& buffer : buffers_in(arguments)) {
    if (buffer.argument->kind != KernelArgument::Kind::kInput)
      comparisons.push_back(compare_buffer(buffer, model.buffers.at(buffer.number), kept));
  }
  return comparisons;
}

}  // namespace wavemma
