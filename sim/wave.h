// One instruction on a wave's registers.
#pragma once

#include <memory>

#include "wavemma/layouts/copies.h"
#include "wavemma/layouts/registers.h"
#include "wavemma/sim/datapath.h"
#include "wavemma/sim/path.h"

namespace wavemma {

struct WaveResult {
  Registers d;
  /// The operation's, lowered if the inputs have an unknown effect on silicon: unequal copies, unordered indices.
  Evidence evidence;
  Copies copies = Copies::kEqual;
};

/// Registers where they are, each operand laid out as in Registers. Those that the instruction lacks are null.
struct RegisterPointers {
  const std::uint32_t* a = nullptr;
  const std::uint32_t* b = nullptr;
  const std::uint32_t* c = nullptr;  ///< Zeros if null. It is D, or does not overlap it.
  const std::uint32_t* index = nullptr;
  const std::uint32_t* scale_a = nullptr;
  const std::uint32_t* scale_b = nullptr;
  std::uint32_t* d = nullptr;
};

/// An instruction, prepared for running many times. It owns scratch memory, so each thread needs its own.
class WaveExecutor {
 public:
  explicit WaveExecutor(const Datapath& datapath, Path path = Path::kVector);
  WaveExecutor(WaveExecutor&&) noexcept;
  WaveExecutor& operator=(WaveExecutor&&) noexcept;
  ~WaveExecutor();

  /// Throws Error if an operand is missing, is not the instruction's, or has the wrong size.
  [[nodiscard]] WaveResult run(const WaveOperands& operands);

  /// The same for a real instruction, without checks or copies. It needs a DefaultFloatEnvironment, and lowers
  /// `evidence` if the inputs have an unknown effect.
  Copies run_in_place(const RegisterPointers& registers, Evidence& evidence);

  class Implementation;

 private:
  std::unique_ptr<Implementation> implementation_;
};

/// Runs the instruction once. Preparing it takes far longer than that, so keep a WaveExecutor to run it again.
[[nodiscard]] WaveResult execute(const Datapath& datapath, const WaveOperands& operands, Path path = Path::kVector);

}  // namespace wavemma
