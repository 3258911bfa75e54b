// What only a C++ caller can pass. The "GPU" is the stand-in runtime.

#include "wavemma/validation/device/kernel_check.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/kernels/needs.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

constexpr const char* kAddNext = R"(
extern "C" __attribute__((global)) void add_next(const int* steps, int* first, int* second) {
  *first += steps[0];
  second[-1] += steps[1];
})";

using KernelCheck = NeedsLaunch;

TEST_F(KernelCheck, BuffersThatOverlapDoSoOnBothSides) {
  setenv("STAND_IN_DEVICES", "gfx942", 1);
  Gpu gpu({.runtime = STAND_IN_RUNTIME});
  const KernelModule module(compile_to_code_object({"add_next.hip", kAddNext}, {.target = "gfx942"}), "add_next.hip");
  const Kernel kernel = module.kernel();
  static constexpr std::array kSteps{10, 100};  // In memory that cannot be written.
  std::array values{1, 2, 3};
  const std::span<int> head = std::span(values).first(2);
  const std::span<int> tail = std::span(values).last(2);
  const std::vector arguments{input_buffer(kSteps), inout_buffer(head), inout_buffer(tail)};

  const ModelRun model = run_on_model(kernel, {}, arguments);
  EXPECT_THAT(findings_of(model.report), testing::IsEmpty());
  EXPECT_THAT(values, testing::ElementsAre(1, 2, 3));
  gpu.launch(module, kernel, {}, arguments);
  EXPECT_THAT(values, testing::ElementsAre(111, 2, 3));
  const auto is_equal = testing::Field(&BufferComparison::different, 0);
  EXPECT_THAT(compare_buffers(arguments, model), testing::ElementsAre(is_equal, is_equal));

  EXPECT_THROW(gpu.launch(module, kernel, {}, {pointer_argument(kSteps.data()), {}, {}}), Error);
}

}  // namespace
}  // namespace wavemma
