#include "wavemma/sim/launch/runtime/buffer_resource.h"

#include <cstring>

#include "wavemma/isa/targets/target.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

constexpr std::uint64_t field(std::uint64_t word, int first, int bits) {
  return (word >> first) & ((std::uint64_t{1} << bits) - 1);
}

/// RDNA's OOB_SELECT.
enum RangeCheck { kIndexAndOffset = 0, kOnlyEmptiness = 2 };

}  // namespace

ResourceBits make_resource(const Target& target, std::uint64_t base, std::uint16_t stride, std::uint64_t records,
                           std::uint32_t flags) {
  if (target.instruction_set->memory.wide_resources) {
    return {base | records << 57, field(records, 7, 38) | std::uint64_t{stride} << 44 | std::uint64_t{flags} << 60};
  }
  return {field(base, 0, 48) | std::uint64_t{stride} << 48, field(records, 0, 32) | std::uint64_t{flags} << 32};
}

Pointer locate_in_buffer(const Target& target, const ResourceBits& resource, const BufferOffsets& offsets) {
  const MemoryRules& rules = target.instruction_set->memory;
  const auto [low, high] = resource;
  const bool wide = rules.wide_resources;
  if (!wide && (field(low, 63, 1) != 0 || field(high, 55, 1) != 0)) {
    throw Error("the kernel uses a buffer resource with SWIZZLE_ENABLE or ADD_TID_ENABLE set, which is not supported");
  }
  const std::uint64_t stride = wide ? field(high, 44, 14) : field(low, 48, 14);
  const std::uint64_t records = wide ? field(low, 57, 7) | field(high, 0, 38) << 7 : field(high, 0, 32);
  const std::uint64_t offset = offsets.index.value_or(0) * stride + offsets.offset;
  Pointer pointer{.address = field(low, 0, wide ? 57 : 48) + offset + offsets.scalar_offset};

  const auto selects = [&](RangeCheck check) { return rules.selects_range_check && field(high, 60, 2) == check; };
  if (selects(kOnlyEmptiness)) {
    if (records == 0) pointer.in_range = 0;
  } else if (wide || !offsets.index || stride == 0) {
    pointer.in_range = records - std::min(records, offset);
  } else if (*offsets.index >= records) {
    pointer.in_range = 0;
  } else if (selects(kIndexAndOffset)) {
    pointer.in_range = stride - std::min<std::uint64_t>(stride, offsets.offset);
  }
  return pointer;
}

Pointer buffer_pointer_argument(const LaneCall& call, int argument) {
  ResourceBits resource;
  std::memcpy(resource.data(), &call.bytes(argument)[4], sizeof resource);
  return locate_in_buffer(*call.wave.target, resource, {.offset = call.get<std::uint32_t>(argument)});
}

}  // namespace wavemma
