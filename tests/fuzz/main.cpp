// libFuzzer's entry. WAVEMMA_FUZZ_TARGET names the target.

#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets.h"
#include "wavemma/support/error.h"

namespace {

const wavemma::fuzz::FuzzTarget& chosen_target() {
  const char* name = std::getenv("WAVEMMA_FUZZ_TARGET");
  for (const auto& target : wavemma::fuzz::kTargets) {
    if (name != nullptr && target.name == name) return target;
  }
  fmt::print(stderr, "WAVEMMA_FUZZ_TARGET must name a folder of tests/fuzz/inputs\n");
  std::_Exit(2);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  static const auto run = chosen_target().run;
  run({reinterpret_cast<const char*>(data), size});
  return 0;
} catch (const wavemma::Error&) {
  return 0;
}
