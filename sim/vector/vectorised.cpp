#include "wavemma/sim/vector/vectorised.h"

#include <hwy/targets.h>

namespace wavemma {

const bool kCpuHasAvx2 = (hwy::SupportedTargets() & HWY_AVX2) != 0;

}  // namespace wavemma
