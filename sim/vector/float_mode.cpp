#include "wavemma/sim/vector/float_mode.h"

#include "wavemma/sim/vector/float_environment.h"

namespace wavemma {
namespace {

float sum_in(FloatMode mode, float x, float y) {
  const volatile float left = x;
  volatile float sum = y;
  const ScopedFloatMode scope(mode);
  sum = left + sum;
  return sum;
}

}  // namespace

bool float_modes_work() {
  static const bool work = [] {
    const DefaultFloatEnvironment environment;
    return sum_in(FloatMode::kDown, -1, -0x1p-30F) < -1 && sum_in(FloatMode::kTowardZero, 1, -0x1p-30F) < 1 &&
           sum_in(FloatMode::kFlushing, 0x1.8p-126F, -0x1p-126F) == 0 &&
           !computes_exactly([] { sum_in(FloatMode::kNearest, 1, 0x1p-30F); });
  }();
  return work;
}

}  // namespace wavemma
