#pragma once

#include "wavemma/sim/launch/checks/finding_log.h"
#include "wavemma/sim/launch/instructions/matrix_unit.h"
#include "wavemma/sim/launch/launch.h"
#include "wavemma/sim/launch/machine/wave.h"
#include "wavemma/sim/launch/memory/global_port.h"

namespace wavemma::engine {

class Dispatch;

/// Thrown after a finding that ends the launch.
struct Failure {
  FindingKind kind;
};

/// What one thread keeps from workgroup to workgroup.
struct Worker {
  Worker(Dispatch& shared, bool on_calling_thread);

  [[nodiscard]] bool checks_races_exactly() const { return attempt.careful && options.check_races; }

  Dispatch& dispatch;
  const Program& program;
  const LaunchOptions& options;
  const Attempt& attempt;
  bool is_caller;
  GlobalPort global;
  MatrixUnit matrix_unit;
  FindingLog findings;
  Traffic traffic;
  std::vector<std::int64_t> runs;  ///< Of each of the program's instructions.
  std::string trace;
};

}  // namespace wavemma::engine
