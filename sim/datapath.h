// An operation with its arithmetic, and the scalar definition of one output element.
#pragma once

#include <span>
#include <vector>

#include "wavemma/isa/operation.h"
#include "wavemma/sim/arithmetic/models.h"

namespace wavemma {

/// No instruction has more products in one output.
inline constexpr int kMaxProducts = 128;

/// Everything that decides an instruction's result. An Operation converts to one with the instruction's own arithmetic.
struct Datapath {
  Datapath(const Operation& own);
  /// Swaps in another model, which makes the arithmetic `assumed`. On an integer instruction `exact` means `integer`.
  /// Throws Error if the model cannot serve the instruction's types.
  Datapath(const Operation& base, const Arithmetic& model);

  Operation operation;
  Arithmetic arithmetic;
  /// The format of a real instruction's result. A GEMM sets it to C's for all but a `bf16f32` chain's last tile.
  const Format* d;

  /// Products in one output of a real instruction; for a virtual one, of each that it is made of.
  [[nodiscard]] int products() const;
  [[nodiscard]] int step_length() const;
};

/// The codes behind one output: a row of A and a column of B, in the ISA's order of k.
struct ElementOperands {
  std::vector<Code> a;  ///< Sparse: the K/2 stored values.
  std::vector<Code> b;
  Code c = 0;
  std::vector<Code> index;
  std::vector<Code> scale_a;  ///< One for each K block.
  std::vector<Code> scale_b;
};

struct ElementResult {
  Code d = 0;
  Evidence evidence;
};

/// One output of one instruction. Modifiers act on values and formats; those that only move lanes have no effect.
/// Throws Error for a wrong number of codes or a code too wide for its format.
[[nodiscard]] ElementResult compute_element(const Datapath& datapath, const ElementOperands& operands);

/// The factors of one output of a real instruction, already paired: b[p] is the element that a[p] meets.
struct PairedCodes {
  std::span<const Code> a;
  std::span<const Code> b;
  std::span<const Code> scale_a;
  std::span<const Code> scale_b;
};

/// compute_element without checks, and without the modifiers of C.
[[nodiscard]] Code accumulate_products(const Datapath& datapath, const PairedCodes& codes, Code c);

}  // namespace wavemma
