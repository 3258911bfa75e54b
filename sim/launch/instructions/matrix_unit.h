// Hands a wave's matrix instructions to the model.
#pragma once

#include <optional>
#include <vector>

#include "wavemma/sim/launch/program/program.h"
#include "wavemma/sim/vector/code_array.h"
#include "wavemma/sim/wave.h"

namespace wavemma::engine {

/// For one thread.
class MatrixUnit {
 public:
  explicit MatrixUnit(const Program& program) : program_(program), pipes_(program.facts.operations.size()) {}

  /// The sources are A, B, C, the sparsity index, and the scales of A and B.
  void run(Wave& wave, const Args& args);

  /// Adds to the report's counts and evidence. `runs` says how often each of the program's instructions ran.
  void add_to(LaunchReport& report, std::span<const std::int64_t> runs) const;

 private:
  void multiply(Wave& wave, const Args& args);
  struct Pipe {
    std::optional<WaveExecutor> executor;
    Mode mode;  ///< The executor's.
  };

  const Program& program_;
  std::vector<Pipe> pipes_;
  std::optional<Evidence> evidence_;
  std::array<AlignedVector<Word>, 6> copies_;  ///< Of the sources that cannot be read where they are.
};

}  // namespace wavemma::engine
