// A place where a kernel calls the runtime, described without LLVM's types.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/isa/formats/format.h"

namespace wavemma {

/// LLVM's numbers.
enum class AddressSpace {
  kFlat = 0,
  kGlobal = 1,
  kLds = 3,
  kConstant = 4,
  kPrivate = 5,
  kBufferPointer = 7,
  kBufferResource = 8,
};

/// A scalar or a vector. In memory its elements are packed, as in registers; a scalar `i1` is a byte that holds 0 or 1.
struct ValueType {
  int element_bits = 0;
  int elements = 1;
  const Format* format = nullptr;             ///< f16, bf16, f32 or f64; null for integers and pointers.
  std::optional<AddressSpace> address_space;  ///< For pointers.

  [[nodiscard]] int bits() const { return element_bits * elements; }
  [[nodiscard]] int bytes() const { return (bits() + 7) / 8; }
};

/// An argument or a result.
struct CallValue {
  ValueType type;
  int offset = 0;                         ///< Where it is in the memory that a lane shares with the runtime.
  std::optional<std::uint64_t> constant;  ///< Zero-extended, if it is a constant scalar integer.
};

/// The CallSite::name of inline assembly that starts with a matrix instruction.
inline constexpr std::string_view kMatrixAssembly = "matrix asm";

struct CallSite {
  /// The callee. An intrinsic's name is without its type suffixes: `llvm.amdgcn.update.dpp`.
  std::string name;
  /// A struct counts as its fields. Metadata arguments are left out.
  std::vector<CallValue> arguments;
  std::vector<CallValue> results;
  std::string text;    ///< The strings of the metadata arguments, or the text of inline assembly.
  std::string source;  ///< `FILE:LINE`; empty if the IR does not say.
};

}  // namespace wavemma
