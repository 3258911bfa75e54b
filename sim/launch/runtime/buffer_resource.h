// Buffer resources: 128 bits that give a buffer's address, stride and size.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "wavemma/sim/launch/runtime/memory.h"

namespace wavemma {

using ResourceBits = std::array<std::uint64_t, 2>;

/// What `llvm.amdgcn.make.buffer.rsrc` gives.
[[nodiscard]] ResourceBits make_resource(const Target& target, std::uint64_t base, std::uint16_t stride,
                                         std::uint64_t records, std::uint32_t flags);

struct BufferOffsets {
  std::optional<std::uint32_t> index;  ///< Of a record; absent in a raw access.
  std::uint32_t offset = 0;
  std::uint32_t scalar_offset = 0;  ///< Not part of the range check.
};

/// Throws Error for a resource that swizzles or adds the lane's number to the index.
[[nodiscard]] Pointer locate_in_buffer(const Target& target, const ResourceBits& resource,
                                       const BufferOffsets& offsets);

/// From a pointer in address space 7, which is an offset and then a resource.
[[nodiscard]] Pointer buffer_pointer_argument(const LaneCall& call, int argument);

}  // namespace wavemma
