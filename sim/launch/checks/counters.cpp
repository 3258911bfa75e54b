#include "wavemma/sim/launch/checks/counters.h"

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/isa/assembly/register_range.h"
#include "wavemma/sim/launch/machine/workgroup.h"

namespace wavemma::engine {

void Counters::reset() {
  for (Counter& counter : counters_) {
    complete(counter, 0);
    counter.issued = counter.completed = 0;
  }
}

void Counters::issue(Queue queue, int most) {
  Counter& counter = of(queue);
  if (++counter.issued - counter.completed > static_cast<std::uint32_t>(most)) complete(counter, most);
}

void Counters::expect(Queue queue, const Arg& result, LaneMask lanes, const Op& op) {
  if (!result.is_register() || lanes == 0) return;
  of(queue).loads.push_back({result, lanes, &op, of(queue).issued});
  ++loads_in_flight_;
  for (int reg = result.reg; reg < result.reg + result.words; ++reg) {
    ++loads_to_[reg];
    pending_.insert(reg);
  }
}

void Counters::wait(Queue queue, std::uint32_t allowed) {
  if (queue != Queue::kScalar || allowed == 0) complete(of(queue), allowed);
}

void Counters::complete(Counter& counter, std::uint32_t allowed) {
  if (counter.issued - counter.completed <= allowed) return;
  counter.completed = counter.issued - allowed;
  std::vector<Load>& loads = counter.loads;
  for (; counter.oldest < loads.size() && loads[counter.oldest].number <= counter.completed; ++counter.oldest) {
    const Arg& result = loads[counter.oldest].result;
    --loads_in_flight_;
    for (int reg = result.reg; reg < result.reg + result.words; ++reg) {
      if (--loads_to_[reg] == 0) pending_.erase(reg);
    }
  }
  if (2 * counter.oldest < loads.size()) return;
  loads.erase(loads.begin(), loads.begin() + static_cast<std::ptrdiff_t>(counter.oldest));
  counter.oldest = 0;
}

std::optional<Counters::Hazard> Counters::hazard_for(const Arg& arg, LaneMask lanes, Queue overtaken) const {
  for (int number = 0; number < kQueues; ++number) {
    const auto queue = static_cast<Queue>(number);
    const Counter& counter = of(queue);
    for (std::size_t i = counter.loads.size(); queue != overtaken && i-- > counter.oldest;) {
      const Load& load = counter.loads[i];
      const Arg& filled = load.result;
      const bool overlaps = filled.reg < arg.reg + arg.words && arg.reg < filled.reg + filled.words;
      if (!overlaps || (filled.part() & arg.part()) == 0 || (load.lanes & lanes) == 0) continue;
      const int newer = queue == Queue::kScalar ? 0 : static_cast<int>(counter.issued - load.number);
      return Hazard{load, queue, std::countr_zero(load.lanes & lanes), newer};
    }
  }
  return std::nullopt;
}

void check_waits(Wave& wave, const Args& args) {
  const auto check = [&](const Arg& arg, bool is_result) {
    if (!arg.is_register()) return false;
    // Loads of one queue return in order, so a later one may target the same register. A flat load has two queues.
    const Queue overtaken = is_result && wave.op->queue != Queue::kScalar ? wave.op->queue : Queue::kNone;
    const auto hazard = wave.counters.hazard_for(arg, arg.is_vector() ? wave.exec() : ~LaneMask{0}, overtaken);
    if (!hazard) return false;
    wave.report(FindingKind::kMissingWait, Severity::kError, hazard->lane, [&] {
      const std::string_view load = hazard->load.op->text;
      return fmt::format("{} {} before a wait covers the {} at {} that fills it; it needs {}",
                         is_result ? "overwrites" : "uses", register_name(wave, hazard->load.result),
                         load.substr(0, load.find(' ')), wave.program().place_of(*hazard->load.op),
                         wait_for(wave, hazard->queue, hazard->newer));
    });
    return true;
  };
  if (std::ranges::any_of(args.s, [&](const Arg& arg) { return check(arg, false); })) return;
  std::ignore = std::ranges::any_of(args.d, [&](const Arg& arg) { return check(arg, true); });
}

std::string wait_for(const Wave& wave, Queue queue, int allowed) {
  if (!wave.rules().dispatch.has_ids_in_ttmps)  // The counters were split in the same generation.
    return fmt::format("s_waitcnt {}cnt({})", queue == Queue::kLoad ? "vm" : "lgkm", allowed);
  constexpr std::array<std::string_view, kQueues> kCounters{"",   "load",  "store", "ds",
                                                            "km", "async", "async", "tensor"};
  return fmt::format("s_wait_{}cnt {}", kCounters[static_cast<std::size_t>(queue)], allowed);
}

std::string register_name(const Wave& wave, const Arg& arg) {
  if (arg.reg >= kVcc) {
    if (arg.reg >= kFirstTtmp && arg.reg < kM0) return fmt::format("ttmp{}", arg.reg - kFirstTtmp);
    if (arg.reg > kScc) return "special";
    return arg.reg == kScc ? "scc" : arg.reg >= kExec ? "exec" : arg.reg == kM0 ? "m0" : "vcc";
  }
  if (!arg.is_vector()) return to_string(RegisterRange{RegisterKind::kSgpr, arg.reg - kFirstSgpr, arg.words});
  if (arg.reg >= kFirstAgpr && wave.rules().registers.has_agprs)
    return to_string(RegisterRange{RegisterKind::kAgpr, arg.reg - kFirstAgpr, arg.words});
  return to_string(RegisterRange{RegisterKind::kVgpr, arg.reg, arg.words});
}

}  // namespace wavemma::engine
