#include "wavemma/sim/launch/checks/counters.h"

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/isa/assembly/register_range.h"
#include "wavemma/sim/launch/machine/workgroup.h"

namespace wavemma::engine {

RegisterMask::RegisterMask(const Args& args) {
  const auto add = [&](int word, std::uint64_t added) {
    std::size_t i = 0;
    while (i < bits.size() && bits[i] != 0 && int{words[i]} != word) ++i;
    if (i == bits.size()) word = words[--i] = kOverflow;
    words[i] = static_cast<std::uint8_t>(word);
    bits[i] |= added;
  };
  const auto add_arg = [&](const Arg& arg) {
    const auto [low, high] = RegisterSet::halves(arg.reg, arg.words);
    if (low != 0) add(arg.reg / 64, low);
    if (high != 0) add(arg.reg / 64 + 1, high);
  };
  std::ranges::for_each(args.d, add_arg);
  std::ranges::for_each(args.s, add_arg);
}

void Counters::reset() {
  for (Counter& counter : counters_) {
    complete(counter, 0);
    counter.issued = counter.completed = 0;
  }
}

void Counters::complete(Counter& counter, std::uint32_t allowed) {
  counter.completed = counter.issued - allowed;
  for (; counter.oldest != counter.end && counter.loads[counter.oldest % kMostLoads].number <= counter.completed;
       ++counter.oldest) {
    const Load& load = counter.loads[counter.oldest % kMostLoads];
    --loads_in_flight_;
    pending_.erase(load.reg, load.words);
  }
  if (!have_overlapped_) return;
  have_overlapped_ = loads_in_flight_ != 0;
  for (const Queue queue : {Queue::kLoad, Queue::kLds, Queue::kScalar}) {
    const Counter& other = of(queue);
    for (std::uint32_t i = other.oldest; i != other.end; ++i)
      pending_.insert(other.loads[i % kMostLoads].reg, other.loads[i % kMostLoads].words);
  }
}

std::optional<Counters::Hazard> Counters::hazard_for(const Arg& arg, LaneMask lanes, Queue overtaken) const {
  for (int number = 0; number < kQueues; ++number) {
    const auto queue = static_cast<Queue>(number);
    const Counter& counter = of(queue);
    for (std::uint32_t i = counter.end; queue != overtaken && i-- != counter.oldest;) {
      const Load& load = counter.loads[i % kMostLoads];
      const bool overlaps = load.reg < arg.reg + arg.words && arg.reg < load.reg + load.words;
      if (!overlaps || (load.part & arg.part()) == 0 || (load.lanes & lanes) == 0) continue;
      const int newer = queue == Queue::kScalar ? 0 : static_cast<int>(counter.issued - load.number);
      return Hazard{load, queue, std::countr_zero(load.lanes & lanes), newer};
    }
  }
  return std::nullopt;
}

void check_waits(Wave& wave, const Args& args) {
  const LaneMask lanes = wave.op->names_lane ? LaneMask{1} << wave.read(args.s[1]) % wave.lanes : wave.exec();
  const auto check = [&](const Arg& arg, bool is_result) {
    if (!arg.is_register()) return false;
    // Where loads return in order, a later one may target the same register. A flat load has two queues.
    const Queue own = wave.op->queue;
    const bool is_in_order = own == Queue::kLds || (own == Queue::kLoad && wave.rules().memory.loads_fill_in_order);
    const Queue overtaken = is_result && is_in_order ? own : Queue::kNone;
    const auto hazard = wave.counters.hazard_for(arg, arg.is_vector() ? lanes : ~LaneMask{0}, overtaken);
    if (!hazard) return false;
    wave.report(FindingKind::kMissingWait, Severity::kError, hazard->lane, [&] {
      const std::string_view load = hazard->load.op->text;
      return fmt::format(
          "{} {} before a wait covers the {} at {} that fills it; it needs {}", is_result ? "overwrites" : "uses",
          register_name(wave, scalar_register(hazard->load.reg, hazard->load.words)), load.substr(0, load.find(' ')),
          wave.program().place_of(*hazard->load.op), wait_for(wave, hazard->queue, hazard->newer));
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
  if (arg.reg >= kFirstSgpr) return to_string(RegisterRange{RegisterKind::kSgpr, arg.reg - kFirstSgpr, arg.words});
  if (arg.reg >= kFirstAgpr && wave.rules().registers.has_agprs)
    return to_string(RegisterRange{RegisterKind::kAgpr, arg.reg - kFirstAgpr, arg.words});
  return to_string(RegisterRange{RegisterKind::kVgpr, arg.reg, arg.words});
}

}  // namespace wavemma::engine
