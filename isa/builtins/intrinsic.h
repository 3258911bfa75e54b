// A call of one of LLVM's matrix intrinsics as an operation, described without LLVM's types.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "wavemma/isa/operation.h"

namespace wavemma {

struct IntrinsicArgument {
  int bits = 0;                           ///< The size of its type: 1 for `i1`, 128 for `<8 x half>`.
  std::optional<std::uint64_t> constant;  ///< Zero-extended, if it is a constant scalar integer.
};

/// Where a lane's share of an operand comes from.
struct IntrinsicOperand {
  Operand operand;  ///< Operand::kD is the destination's earlier content, which a tied intrinsic keeps.
  int argument = 0;
  int registers = 0;
  /// How many of the argument's bytes count, from its lowest. They fill the registers in order; any rest is zero.
  int bytes = 0;
  std::optional<std::uint32_t> fill;  ///< If present, every register holds this word instead.
};

struct IntrinsicCall {
  Operation operation;  ///< The result is its `register_count(Operand::kD)` registers.
  std::vector<IntrinsicOperand> operands;
};

/// Whether the name is that of an MFMA, SMFMAC, WMMA or SWMMAC intrinsic, on whichever target.
[[nodiscard]] bool is_matrix_intrinsic(std::string_view name);

/// What LLVM 22 compiles the call to. The name may have its type suffixes. Two constant-zero scales on gfx950 select
/// the unscaled instruction, and a constant-zero scale on gfx1250 means 1. Throws Error if the target lacks the
/// instruction, an argument has the wrong size for this wave, or the constants are illegal or have an unknown effect.
[[nodiscard]] IntrinsicCall read_intrinsic_call(const Target& target, int wave, std::string_view name,
                                                std::span<const IntrinsicArgument> arguments, const Mode& mode = {});

/// The same for inline assembly that is one matrix instruction on VGPRs, and in which `$N` is argument N. Argument 0
/// is the result's earlier content. Throws Error for any other text.
[[nodiscard]] IntrinsicCall read_assembly_call(const Target& target, int wave, std::string_view text,
                                               std::span<const IntrinsicArgument> arguments);

}  // namespace wavemma
