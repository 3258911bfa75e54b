// Checks a launch as HIP does, runs it on the model, and prints what came of it.
#include <fmt/core.h>

#include <cstdio>
#include <cstring>

#include "tools/hip/runtime/occupancy.h"
#include "tools/hip/runtime/verdict.h"
#include "tools/hip/runtime/work.h"
#include "wavemma/sim/launch/kernarg.h"
#include "wavemma/support/error.h"

namespace wavemma::hip {
namespace {

Dim3 sizes_of(const dim3& size) { return {size.x, size.y, size.z}; }

void check_shape(Runtime& runtime, const Kernel& kernel, const LaunchRequest& request) {
  const Dim3 grid = sizes_of(request.grid);
  const Dim3 block = sizes_of(request.block);
  for (int axis = 0; axis < 3; ++axis) {
    require(block[axis] >= 1 && block[axis] <= kLargestBlock, request.bad_shape);
    require(grid[axis] >= 1 && grid[axis] * block[axis] <= UINT32_MAX, request.bad_shape);
  }
  require(block.volume() <= kLargestBlock, request.bad_shape);
  require(request.lds <= most_dynamic_lds(kernel));
  require(block.volume() <= largest_block(kernel), hipErrorLaunchFailure);
  if (!request.is_cooperative) return;
  const std::int64_t most =
      runtime.card().multiprocessors * resident_workgroups(kernel, static_cast<int>(block.volume()), request.lds);
  require(grid.z <= most / grid.x / grid.y, hipErrorCooperativeLaunchTooLarge);
}

std::span<const std::byte> buffer_in(void* const* extra) {
  const void* start = nullptr;
  const std::size_t* bytes = nullptr;
  for (; *extra != HIP_LAUNCH_PARAM_END; extra += 2) {
    require(*extra == HIP_LAUNCH_PARAM_BUFFER_POINTER || *extra == HIP_LAUNCH_PARAM_BUFFER_SIZE);
    if (*extra == HIP_LAUNCH_PARAM_BUFFER_POINTER) start = extra[1];
    if (*extra == HIP_LAUNCH_PARAM_BUFFER_SIZE) bytes = static_cast<const std::size_t*>(extra[1]);
  }
  require(start != nullptr || at(bytes) == 0);
  return {static_cast<const std::byte*>(start), at(bytes)};
}

/// The kernarg segment without its hidden part.
std::vector<std::byte> packed_arguments(const KernelInfo& kernel, const LaunchRequest& request) {
  require(request.arguments == nullptr || request.extra == nullptr);
  std::vector<std::byte> segment;
  if (request.extra != nullptr) {
    const std::span<const std::byte> buffer = buffer_in(request.extra);
    segment.assign(buffer.begin(), buffer.end());
  }
  if (!kernel.parameters || kernel.parameters->empty()) return segment;
  std::size_t end = 0;
  void* const* argument = request.arguments;
  for (const KernelParameter& parameter : *kernel.parameters) {
    if (is_hidden(parameter)) continue;
    end = std::max<std::size_t>(end, parameter.offset + parameter.bytes);
    if (request.extra != nullptr) continue;
    segment.resize(end);
    std::memcpy(segment.data() + parameter.offset, &at(static_cast<const std::byte*>(at(argument++))), parameter.bytes);
  }
  segment.resize(end);
  return segment;
}

void print_report(Runtime& runtime, Function& function, const LaunchReport& report) {
  std::fwrite(report.printed.data(), 1, report.printed.size(), stdout);
  if (!report.printed.empty()) std::fflush(stdout);
  std::fwrite(report.printed_errors.data(), 1, report.printed_errors.size(), stderr);
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::kError || runtime.settings.strict) count_error();
    if (function.reported.emplace(finding.kind, finding.address).second)
      say(fmt::format("{}: {}", function.kernel.info().demangled, to_string(finding)));
  }
}

hipError_t fault_of(const LaunchReport& report) {
  if (report.completed) return hipSuccess;
  for (const Finding& finding : report.findings) {
    if (finding.kind == FindingKind::kTimeLimit || finding.kind == FindingKind::kDeadlock) return hipErrorLaunchTimeOut;
  }
  return hipErrorLaunchFailure;
}

}  // namespace

Work launch_work(Runtime& runtime, hipFunction_t function, const LaunchRequest& request) {
  const Kernel& kernel = runtime.functions[function].kernel;
  check_shape(runtime, kernel, request);
  LaunchOptions options = runtime.settings.launch;
  options.grid = sizes_of(request.grid);
  options.block = sizes_of(request.block);
  options.shared_bytes = static_cast<std::int64_t>(request.lds);
  return [function, options, segment = packed_arguments(kernel.info(), request)](Runtime& now) mutable {
    Function& own = now.functions[function];
    std::vector<KernelArgument> arguments;
    if (!segment.empty()) arguments.push_back({.kind = KernelArgument::Kind::kBytes, .memory = segment});
    try {
      const LaunchReport report = now.memory.launch(own.kernel, options, arguments);
      print_report(now, own, report);
      now.fault = fault_of(report);
    } catch (const Error& error) {
      fail(fmt::format("{} cannot run: {}", own.kernel.info().demangled, error.what()));
      now.fault = hipErrorLaunchFailure;
    }
  };
}

}  // namespace wavemma::hip
