#include "wavemma/sim/launch/checks/doubts.h"

#include <algorithm>

#include "wavemma/sim/launch/machine/wave.h"

namespace wavemma::engine {
namespace {

using Snapshot = std::map<int, std::array<Word, kMaxLanes>>;

void save(Wave& wave, std::span<const Arg> args, Snapshot& snapshot) {
  for (const Arg& arg : args) {
    for (int reg = arg.reg; reg < arg.reg + arg.words; ++reg)
      std::ranges::copy(wave.words_of(reg), snapshot[reg].begin());
  }
}

void restore(Wave& wave, const Snapshot& snapshot) {
  for (const auto& [reg, words] : snapshot)
    std::copy_n(words.begin(), wave.words_of(reg).size(), wave.words_of(reg).begin());
}

}  // namespace

void Doubts::reset() {
  if (!registers_.empty()) doubted_ = {};
  registers_.clear();
  loads_.clear();
  used_ = 0;
}

/// The loads beyond 63 share the last bit.
Doubts::Loads Doubts::bit_of(const Op& load) {
  auto found = std::ranges::find(loads_, &load);
  if (found == loads_.end()) found = loads_.insert(found, &load);
  return Loads{1} << std::min<std::ptrdiff_t>(found - loads_.begin(), 63);
}

bool Doubts::is_used(const Op& load) const {
  const auto found = std::ranges::find(loads_, &load);
  return found != loads_.end() && (used_ >> std::min<std::ptrdiff_t>(found - loads_.begin(), 63) & 1) != 0;
}

void Doubts::set(int reg, const Doubt& doubt) {
  if ((doubt.loads & ~used_) != 0 && doubt.change != Lanes{}) {
    registers_[reg] = doubt;
    doubted_.insert(reg);
  } else if (registers_.erase(reg) != 0) {
    doubted_.erase(reg);
  }
}

LaneMask Doubts::lanes_changed(const Arg& arg, Loads& loads) const {
  LaneMask lanes = 0;
  const auto end = registers_.lower_bound(arg.reg + arg.words);
  for (auto doubt = registers_.lower_bound(arg.reg); doubt != end; ++doubt) {
    loads |= doubt->second.loads;
    for (int lane = 0; lane < kMaxLanes; ++lane)
      lanes |= LaneMask{(doubt->second.change[lane] & arg.part()) != 0} << lane;
  }
  return arg.is_vector() || lanes == 0 ? lanes : ~LaneMask{0};
}

void Doubts::run(Wave& wave, const Args& args) { wave.op->is_pure ? compute(wave, args) : consume(wave, args); }

void Doubts::compute(Wave& wave, const Args& args) {
  Loads loads = 0;
  LaneMask changed = 0;
  for (const Arg& arg : args.s) changed |= lanes_changed(arg, loads);
  Snapshot before;
  save(wave, args.s, before);
  save(wave, args.d, before);
  for (const auto& entry : before) {
    const auto doubt = registers_.find(entry.first);
    if (doubt == registers_.end()) continue;
    for (std::size_t lane = 0; Word& word : wave.words_of(entry.first)) word ^= doubt->second.change[lane++];
  }
  const LaneMask active = wave.exec();
  const bool keeps_part = args.d[0].is_vector() && (active != wave.all_lanes() || args.d[0].bits < 32);
  is_in_trial_ = true;
  wave.op->run(wave, args);
  is_in_trial_ = false;
  Snapshot second;
  save(wave, args.d, second);
  restore(wave, before);
  wave.op->run(wave, args);

  for (auto& [reg, change] : second) {
    for (std::size_t lane = 0; const Word word : wave.words_of(reg)) change[lane++] ^= word;
    // Two values may well compare alike, where a third would not.
    if (wave.op->compares)
      change[0] = static_cast<Word>(reg == kScc ? changed & 1 : (changed & active) >> reg % 2 * (wave.lanes - 32));
    if (wave.op->chooses && reg < kFirstSgpr)  // Or both lose.
      for_each_lane(changed & active,
                    [&lanes = change](int lane) { lanes[lane] |= 0x01010101 * std::to_integer<Word>(kChange); });
    Doubt doubt{change, loads};
    if (const auto earlier = registers_.find(reg); earlier != registers_.end() && (keeps_part || loads == 0))
      doubt.loads |= earlier->second.loads;
    if ((reg == kExec || reg == kExec + 1) && change[0] != 0) used_ |= doubt.loads;
    set(reg, doubt);
  }
}

void Doubts::consume(Wave& wave, const Args& args) {
  std::array<Loads, std::tuple_size_v<decltype(args.s)>> loads{};
  std::array<LaneMask, loads.size()> changed{};
  for (std::size_t i = 0; i < loads.size(); ++i) changed[i] = lanes_changed(args.s[i], loads[i]);
  for (const Arg& result : args.d) {
    for (int reg = result.reg; reg < result.reg + result.words; ++reg) {
      const auto found = registers_.find(reg);
      if (found == registers_.end()) continue;
      Doubt doubt = found->second;
      for_each_lane(result.is_vector() ? wave.exec() : 1, [&](int lane) { doubt.change[lane] &= ~result.part(); });
      set(reg, doubt);
    }
  }
  wave.lanes_accessed = wave.op->category == InstructionClass::kBranch ? ~LaneMask{0} : wave.exec();
  wave.op->run(wave, args);
  for (std::size_t i = 0; i < loads.size(); ++i) used_ |= (changed[i] & wave.lanes_accessed) != 0 ? loads[i] : 0;
}

void Doubts::load(Wave& wave, const Arg& result, const std::function<void(bool)>& fill) {
  const Loads own = bit_of(*wave.op);
  if ((own & used_) != 0) return fill(false);
  fill(true);
  Snapshot second;
  save(wave, {&result, 1}, second);
  fill(false);
  for (const auto& [reg, words] : second) {
    const auto earlier = registers_.find(reg);
    Doubt doubt = earlier == registers_.end() ? Doubt{} : earlier->second;
    for (std::size_t lane = 0; const Word word : wave.words_of(reg)) {
      doubt.change[lane] |= words[lane] ^ word;
      ++lane;
    }
    doubt.loads |= own;
    set(reg, doubt);
  }
}

}  // namespace wavemma::engine
