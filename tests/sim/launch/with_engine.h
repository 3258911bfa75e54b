// A fixture for tests that compile and run kernels.
#pragma once

#include <gtest/gtest.h>

#include "wavemma/sim/launch/launch.h"

namespace wavemma {

class WithEngine : public testing::Test {
 protected:
  void SetUp() override {
    if (!launch_is_available() || !is_installed(kClang) || !is_installed(kLinker))
      GTEST_SKIP() << "launch needs clang-22, lld-22 and the module libwavemma_jit";
  }
};

}  // namespace wavemma
