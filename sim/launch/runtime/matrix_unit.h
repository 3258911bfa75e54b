// Hands a wave's matrix instructions to the model, and counts them.
#pragma once

#include <optional>
#include <vector>

#include "wavemma/sim/launch/runtime/finding_log.h"
#include "wavemma/sim/launch/runtime/program.h"
#include "wavemma/sim/wave.h"

namespace wavemma {

/// For one thread.
class MatrixUnit {
 public:
  MatrixUnit(const Program& program, FindingLog& findings);

  /// Lanes that are not active supply zeros.
  void run(const WaveCall& call);

  /// Adds what has run to the report's counts and evidence. The report has a count for each of the operations.
  void add_to(LaunchReport& report) const;

 private:
  struct Pipe {
    std::optional<WaveExecutor> executor;
    Mode mode;  ///< The executor's.
    WaveOperands operands;
    std::int64_t count = 0;
  };

  void report_copies(const WaveCall& call, const WaveOperands& operands);

  const Program& program_;
  FindingLog& findings_;
  std::vector<Pipe> pipes_;
  std::optional<Evidence> evidence_;
};

}  // namespace wavemma
