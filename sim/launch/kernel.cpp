#include "wavemma/sim/launch/device.h"
#include "wavemma/sim/launch/program/program.h"

namespace wavemma {

const KernelInfo& Kernel::info() const { return program_->kernel; }
const Target& Kernel::target() const { return program_->target; }
int Kernel::wave() const { return program_->descriptor.wave(); }

Resources Kernel::resources() const {
  return {.sgprs = info().sgprs,
          .vgprs = info().vgprs,
          .agprs = info().agprs,
          .sgpr_spills = info().sgpr_spills,
          .vgpr_spills = info().vgpr_spills,
          .lds_bytes = program_->descriptor.lds_bytes,
          .scratch_bytes = program_->descriptor.scratch_bytes};
}

LaunchReport Kernel::launch(const LaunchOptions& options, const std::vector<KernelArgument>& arguments) const {
  return Device().launch(*this, options, arguments);
}

}  // namespace wavemma
