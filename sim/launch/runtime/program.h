// A compiled kernel, and what each of its call sites does.
#pragma once

#include <optional>
#include <vector>

#include "wavemma/isa/builtins/intrinsic.h"
#include "wavemma/sim/launch/builtin.h"
#include "wavemma/sim/launch/jit/jit.h"

namespace wavemma {

/// Every CallSite that a running kernel reaches is one of these.
struct Site : CallSite {
  const Builtin* builtin = nullptr;
  /// For a matrix instruction: its operands, and its place in Program::operations.
  std::vector<IntrinsicOperand> operands;
  std::size_t operation = 0;
};

struct Program {
  KernelHeader header;
  const Target* target = nullptr;
  int wave = 64;
  CompiledKernel compiled;
  std::vector<Site> sites;
  std::vector<Operation> operations;  ///< All different.
};

/// Throws Error, listing everything that is not supported.
[[nodiscard]] Program make_program(IrModule& ir, const KernelHeader& kernel, const Target& target, int wave);

}  // namespace wavemma
