#include "wavemma/sim/launch/launch.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>

#include "wavemma/isa/targets/target.h"
#include "wavemma/sim/gemm/gemm.h"
#include "wavemma/sim/launch/runtime/workgroup.h"
#include "wavemma/sim/vector/float_environment.h"
#include "wavemma/support/error.h"
#include "wavemma/support/parallel.h"

namespace wavemma {
namespace {

constexpr std::int64_t kMaxWorkItems = 1024;
constexpr std::int64_t kMaxWorkgroups = std::int64_t{1} << 40;
constexpr std::int64_t kMaxPrivateBytes = 1 << 20;
constexpr std::chrono::milliseconds kProgressInterval{20};

std::string text_of(const Dim3& size) { return fmt::format("{},{},{}", size.x, size.y, size.z); }

bool is_within(const Dim3& size, std::int64_t most) {
  return std::min({size.x, size.y, size.z}) >= 1 && size.z <= most / size.x / size.y;
}

void check_sizes(const Program& program, const LaunchOptions& options) {
  const KernelHeader& kernel = program.header;
  const std::int64_t most = std::min<std::int64_t>(kMaxWorkItems, kernel.max_block.value_or(kMaxWorkItems));
  if (!is_within(options.block, most)) {
    throw Error(fmt::format("the block is {}, but {} takes 1 to {} work-items", text_of(options.block),
                            kernel.demangled, most));
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (!kernel.required_block.empty() && kernel.required_block[axis] != options.block[axis]) {
      throw Error(fmt::format("the block is {}, but {} requires {}", text_of(options.block), kernel.demangled,
                              fmt::join(kernel.required_block, ",")));
    }
    if (!is_within(options.grid, kMaxWorkgroups) || options.grid[axis] * options.block[axis] > UINT32_MAX) {
      throw Error(fmt::format(
          "the grid is {}, but each axis must have 1 to 2^32 - 1 work-items, and all at most 2^40 workgroups",
          text_of(options.grid)));
    }
  }
  const KernelLayout& layout = program.compiled.layout;
  const int lds_bytes = program.target->instruction_set->memory.lds_bytes;
  if (options.shared_bytes < 0 || options.shared_bytes > lds_bytes - layout.static_lds_bytes) {
    throw Error(fmt::format("{} bytes of static LDS and {} of dynamic do not fit the {} that a workgroup has on {}",
                            layout.static_lds_bytes, options.shared_bytes, lds_bytes, program.target->name));
  }
  if (layout.private_bytes > kMaxPrivateBytes) {
    throw Error(fmt::format("{} has {} bytes of private arrays; the most is {}", kernel.demangled, layout.private_bytes,
                            kMaxPrivateBytes));
  }
}

void run_workgroups(Workgroup& workgroup, WorkgroupQueue& queue) {
  const DefaultFloatEnvironment environment;
  while (const std::optional<std::int64_t> index = queue.take()) {
    try {
      workgroup.run(*index);
    } catch (...) {
      queue.stop_after(-1);
      queue.finish(*index);
      throw;
    }
    queue.finish(*index);
  }
}

/// The calling thread only watches, so that it can cancel a kernel that never ends.
void watch(std::future<void>& work, Dispatch& dispatch) try {
  while (work.wait_for(kProgressInterval) != std::future_status::ready) {
    if (dispatch.options.progress && !dispatch.options.progress(dispatch.queue.fraction_done())) throw Cancelled();
  }
  work.get();
} catch (...) {
  dispatch.queue.stop_after(-1);
  throw;
}

LaunchReport make_report(const Dispatch& dispatch, std::deque<Workgroup>& workers) {
  const Program& program = dispatch.program;
  LaunchReport report{.completed = dispatch.queue.completes(),
                      .approximate = {program.compiled.approximate.begin(), program.compiled.approximate.end()}};
  for (const Operation& operation : program.operations) report.matrix_instructions.push_back({to_string(operation)});
  FindingLog log;
  for (Workgroup& worker : workers) {
    log.merge(worker.findings());
    worker.matrix_unit().add_to(report);
  }
  std::erase_if(report.matrix_instructions, [](const MatrixInstructionCount& entry) { return entry.count == 0; });
  report.findings = log.findings();
  if (report.completed) std::ranges::move(dispatch.memory.unwritten_outputs(), std::back_inserter(report.findings));
  if (program.header.flushes_subnormals)
    report.notes.emplace_back("the kernel lets a GPU flush f32 subnormals to zero; here they are kept");
  return report;
}

}  // namespace

const std::string& Kernel::name() const { return program_->header.name; }

int Kernel::wave() const { return program_->wave; }

LaunchReport Kernel::launch(const LaunchOptions& options, const std::vector<KernelArgument>& arguments) const {
  check_sizes(*program_, options);
  Dispatch dispatch{*program_, options, GlobalMemory(*program_, options, arguments),
                    WorkgroupQueue(options.grid.volume())};
  const auto threads = static_cast<int>(std::min<std::int64_t>(thread_count(options.threads), options.grid.volume()));
  std::deque<Workgroup> workers;
  for (int i = 0; i < threads; ++i) workers.emplace_back(dispatch);
  std::future<void> work = std::async(std::launch::async, [&] {
    parallel_for(threads, threads, [&](Index task, int /*worker*/) { run_workgroups(workers[task], dispatch.queue); });
  });
  watch(work, dispatch);
  return make_report(dispatch, workers);
}

}  // namespace wavemma
