// A device's memory, within a launch and from one to the next.
#include "wavemma/sim/launch/device.h"

#include <gmock/gmock.h>

#include <cstring>

#include "tests/sim/launch/with_engine.h"
#include "tests/support/refusal.h"

namespace wavemma {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;

constexpr const char* kDeviceKernels = R"(
#define KERNEL extern "C" __attribute__((global)) void
#define LANE __builtin_amdgcn_workitem_id_x()
__attribute__((device)) int launches = 40;
KERNEL count(int* out) { *out = ++launches; }
KERNEL add_one(int* cells) { cells[LANE] += 1; }
KERNEL through_table(int** table) { *table[LANE] = 7 + LANE; }
KERNEL store_then_load(int* first, int* second) { *first = 5; second[1] = *second + 1; }
KERNEL store_then_export(int* cells) {
  cells[__builtin_amdgcn_workgroup_id_x()] = 9;
  if (__builtin_amdgcn_workgroup_id_x() == 3) asm volatile("exp null off, off, off, off" ::: "memory");
}
)";

class DeviceMemory : public WithEngine {
 protected:
  static const KernelModule& module() {
    static const KernelModule compiled(
        compile({.name = "device.hip", .text = kDeviceKernels}, Language::kHip, {.target = "gfx908"}), "device.hip");
    return compiled;
  }

  std::vector<Finding> run(const char* kernel, int lanes, const std::vector<KernelArgument>& arguments) {
    return device_.launch(module().kernel(kernel), {.block = {lanes}}, arguments).findings;
  }

  static std::vector<int> ints_in(std::span<const std::byte> bytes) {
    std::vector<int> values(bytes.size() / sizeof(int));
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  static auto is_only(FindingKind kind) { return ElementsAre(Field(&Finding::kind, kind)); }

  Device device_;
};

TEST_F(DeviceMemory, AnAllocationStartsAsZerosAndOutlivesALaunch) {
  const auto cells = device_.allocate(16);
  EXPECT_THAT(run("add_one", 4, {pointer_argument(cells.data())}), IsEmpty());
  EXPECT_THAT(run("add_one", 2, {pointer_argument(&cells[8])}), IsEmpty());
  EXPECT_THAT(ints_in(cells), ElementsAre(1, 1, 2, 2));
  EXPECT_EQ(device_.memory_at(&cells[15]).data(), cells.data());
}

TEST_F(DeviceMemory, AnOverrunNamesItsAllocation) {
  const auto cells = device_.allocate(4096, "the sums");
  const std::vector<Finding> findings = run("add_one", 2, {pointer_argument(&cells[4092])});
  ASSERT_THAT(findings, is_only(FindingKind::kOutOfBounds));
  EXPECT_THAT(findings[0].message, testing::HasSubstr("the sums"));
}

TEST_F(DeviceMemory, ReleasedMemoryIsOutOfBoundsEvenThroughAStoredPointer) {
  std::array<int, 1> cell{};
  std::array<int*, 1> table{cell.data()};
  device_.map(std::as_writable_bytes(std::span(cell)));
  EXPECT_TRUE(device_.release(cell.data()));
  EXPECT_FALSE(device_.release(cell.data()));
  EXPECT_THAT(run("through_table", 1, {input_buffer(table)}), is_only(FindingKind::kOutOfBounds));
  EXPECT_EQ(cell[0], 0);
}

TEST_F(DeviceMemory, APointerToFreedMemoryDoesNotReachWhatIsAllocatedNext) {
  for (const std::size_t bytes : {4, 4096, 3 << 20}) {
    const auto freed = device_.allocate(bytes, "the old sums");
    device_.release(freed.data());
    const auto next = device_.allocate(bytes);
    const std::vector<Finding> findings = run("add_one", 1, {pointer_argument(freed.data())});
    ASSERT_THAT(findings, is_only(FindingKind::kOutOfBounds)) << bytes;
    EXPECT_THAT(findings[0].message, testing::HasSubstr("at offset 0 of the old sums, which has been freed"));
    EXPECT_THAT(ints_in(next), Each(0));
  }
}

TEST_F(DeviceMemory, APointerToAnUnloadedModulesVariableDoesNotReachItsNextImage) {
  const auto unloaded = device_.variable(module(), "launches");
  device_.unload(module());
  const std::vector<Finding> findings = run("add_one", 1, {pointer_argument(unloaded.data())});
  ASSERT_THAT(findings, is_only(FindingKind::kOutOfBounds));
  EXPECT_THAT(findings[0].message, testing::HasSubstr("of an unloaded module"));
  EXPECT_THAT(ints_in(device_.variable(module(), "launches")), ElementsAre(40));
}

TEST_F(DeviceMemory, AVariableLastsUntilItsModuleIsUnloaded) {
  std::array<int, 1> seen{};
  for (const int expected : {41, 42}) {
    EXPECT_THAT(run("count", 1, {output_buffer(seen)}), IsEmpty());
    EXPECT_EQ(seen[0], expected);
  }
  EXPECT_THAT(ints_in(device_.variable(module(), "launches")), ElementsAre(42));
  EXPECT_TRUE(device_.variable(module(), "absent").empty());
  device_.unload(module());
  EXPECT_THAT(ints_in(device_.variable(module(), "launches")), ElementsAre(40));
}

TEST_F(DeviceMemory, AKernelLaunchedAloneStartsItsVariablesAfresh) {
  std::array<int, 1> seen{};
  for (int launch = 0; launch < 2; ++launch) {
    EXPECT_FALSE(module().kernel("count").launch({}, {output_buffer(seen)}).has_errors());
    EXPECT_EQ(seen[0], 41);
  }
}

TEST_F(DeviceMemory, StoredPointersReachAllocationsAndMappedMemory) {
  std::array<int, 2> host{};
  device_.map(std::as_writable_bytes(std::span(host)));
  const auto cells = device_.allocate(8);
  const std::array<void*, 2> table{&host[1], &cells[4]};
  EXPECT_THAT(run("through_table", 2, {input_buffer(table)}), IsEmpty());
  EXPECT_THAT(host, ElementsAre(0, 7));
  EXPECT_THAT(ints_in(cells), ElementsAre(0, 8));
}

TEST_F(DeviceMemory, AReadOnlyMappingIsNeitherWrittenNorMappedTwice) {
  std::array<int, 2> host{};
  const auto bytes = std::as_writable_bytes(std::span(host));
  device_.map(bytes, "weights", true);
  EXPECT_THROW(device_.map(bytes.subspan(4)), Error);
  EXPECT_THAT(run("add_one", 2, {pointer_argument(host.data())}), is_only(FindingKind::kReadOnlyWrite));
  EXPECT_THAT(host, Each(0));
}

TEST_F(DeviceMemory, OverlappingArgumentsShareTheirBytes) {
  std::array<int, 3> host{};
  std::span<int> tail = std::span(host).subspan(1);
  std::span<int> middle = tail.first(1);
  EXPECT_THAT(run("store_then_load", 1, {inout_buffer(middle), inout_buffer(tail)}), IsEmpty());
  EXPECT_THAT(host, ElementsAre(0, 5, 6));
}

TEST_F(DeviceMemory, AnExceptionLeavesItAsItWas) {
  std::array<int, 4> host{1, 2, 3, 4};
  const Kernel kernel = module().kernel("store_then_export");
  for (const int threads : {1, 3}) {
    EXPECT_REFUSED(device_.launch(kernel, {.grid = {4}, .threads = threads}, {inout_buffer(host)}), "not implemented");
    EXPECT_THAT(host, ElementsAre(1, 2, 3, 4));
  }
}

}  // namespace
}  // namespace wavemma
