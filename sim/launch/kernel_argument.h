// What a launch passes for one parameter of a kernel.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "wavemma/isa/formats/format.h"

namespace wavemma {

/// Buffers are the caller's memory. A default argument is a null pointer.
struct KernelArgument {
  enum class Kind {
    kNull,
    kInput,   ///< A write to it is a finding.
    kOutput,  ///< What the kernel does not write keeps its value, and is a finding.
    kInOut,
    kAddress,  ///< A pointer as it is: into memory that a Device has.
    kScalar,
    kStruct,  ///< Also a vector or an array. Only the order of the scalars and pointers counts, not their nesting.
    kBytes,   ///< The parameter's very bytes. A lone kBytes or kStruct may also stand for all parameters.
  };

  Kind kind = Kind::kNull;
  std::span<std::byte> memory;     ///< Of a buffer, or the bytes.
  const Format* format = nullptr;  ///< Of a scalar; of a buffer, if known.
  Code code = 0;                   ///< Of a scalar, or the address.
  std::vector<KernelArgument> fields;
  std::string name;                ///< For messages, if there is a better one than its position.
  bool format_is_default = false;  ///< Of a buffer: nobody chose it, as for numbers in text.
};

/// These take a vector, an array or a span.
[[nodiscard]] KernelArgument input_buffer(const auto& values) {
  const std::span<const std::byte> bytes = std::as_bytes(std::span(values));
  return {.kind = KernelArgument::Kind::kInput, .memory = {const_cast<std::byte*>(bytes.data()), bytes.size()}};
}
[[nodiscard]] KernelArgument output_buffer(auto& values) {
  return {.kind = KernelArgument::Kind::kOutput, .memory = std::as_writable_bytes(std::span(values))};
}
[[nodiscard]] KernelArgument inout_buffer(auto& values) {
  return {.kind = KernelArgument::Kind::kInOut, .memory = std::as_writable_bytes(std::span(values))};
}

[[nodiscard]] inline KernelArgument pointer_argument(const void* address) {
  return {.kind = KernelArgument::Kind::kAddress, .code = reinterpret_cast<std::uintptr_t>(address)};
}

[[nodiscard]] inline KernelArgument scalar_argument(const Format& format, Code code) {
  return {.kind = KernelArgument::Kind::kScalar, .format = &format, .code = code & format.code_mask()};
}
[[nodiscard]] inline KernelArgument i32_argument(std::int32_t value) { return scalar_argument(kI32, value); }
[[nodiscard]] inline KernelArgument i64_argument(std::int64_t value) { return scalar_argument(kI64, value); }
[[nodiscard]] inline KernelArgument f32_argument(float value) {
  return scalar_argument(kF32, std::bit_cast<std::uint32_t>(value));
}
[[nodiscard]] inline KernelArgument struct_argument(std::vector<KernelArgument> fields) {
  return {.kind = KernelArgument::Kind::kStruct, .fields = std::move(fields)};
}

}  // namespace wavemma
