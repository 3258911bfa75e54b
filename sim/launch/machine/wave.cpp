#include "wavemma/sim/launch/machine/wave.h"

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/sim/launch/machine/dispatch.h"
#include "wavemma/support/error.h"

namespace wavemma::engine {
namespace {

Finding finding_of(const Wave& wave, FindingKind kind, Severity severity, int lane, std::string message) {
  return {kind, severity, std::move(message), LanePosition{wave.group->position, wave.index, lane}};
}

}  // namespace

void Wave::release(Clocks& into, bool follows_own_lds) const {
  const int own_lds = stream_of(index, Queue::kLds);
  const std::uint32_t known = into.completed[own_lds];
  into.merge(clocks, group->wave_count());
  into.completed[own_lds] = std::max(
      {known, lds_before_loop, follows_own_lds ? counters.issued(Queue::kLds) : counters.completed(Queue::kLds)});
  for (int number = 1; number < kQueues; ++number)
    into.issued[stream_of(index, static_cast<Queue>(number))] = counters.issued(static_cast<Queue>(number));
}

void Wave::acquire(const Clocks& from) { clocks.merge(from, group->wave_count()); }

void Wave::jump_to(std::uint64_t address) {
  next = program().op_at(address);
  if (next == nullptr)
    fail(FindingKind::kTrap, fmt::format("goes on to {:#x}, where the kernel has no instruction", address));
}

void Wave::report(FindingKind kind, Severity severity, int lane, const std::function<std::string()>& message) const {
  if (!worker->findings.repeats(*op, kind, severity))
    worker->findings.add(*op, finding_of(*this, kind, severity, lane, message()));
}

void Wave::suspect(Wave& reader, const Op& load, FindingKind kind, Severity severity, int lane,
                   const std::function<std::string()>& message) {
  const auto known = std::ranges::find_if(reader.suspicions, [&](const Suspicion& suspicion) {
    return suspicion.load == &load && suspicion.op == op && suspicion.finding.kind == kind;
  });
  if (known != reader.suspicions.end()) {
    ++known->finding.count;
  } else {
    reader.suspicions.push_back({&load, op, finding_of(*this, kind, severity, lane, message())});
  }
}

void Wave::fail(FindingKind kind, const std::string& message) const {
  report(kind, Severity::kError, std::countr_zero(exec()) % kMaxLanes, [&] { return message; });
  group->cluster.conclude();
  throw Failure{kind};
}

void Wave::refuse(const std::string& message) const {
  throw Error(fmt::format("{}: at address {:#x} of {}: {}", program().place_of(*op), op->address,
                          program().kernel.demangled, message));
}

}  // namespace wavemma::engine
