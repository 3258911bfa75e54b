// One answer from all the active lanes: ballots, votes and reductions. Also a lane's place in a mask.
#include <fmt/format.h>

#include <functional>

#include "wavemma/sim/launch/intrinsics/declaration.h"
#include "wavemma/sim/launch/intrinsics/intrinsics.h"
#include "wavemma/sim/launch/intrinsics/values.h"

namespace wavemma {
namespace {

using Predicate = bool (*)(const LaneCall&);

bool is_set(const LaneCall& call) { return call.code(0) != 0; }

/// LLVM numbers them eq 32, ne, ugt, uge, ult, ule, sgt, sge, slt, sle 41.
bool compare_integers(const LaneCall& call) {
  const Code predicate = call.code(2);
  if (predicate <= 33) return (call.code(0) == call.code(1)) == (predicate == 32);
  const auto order =
      predicate >= 38 ? signed_argument(call, 0) <=> signed_argument(call, 1) : call.code(0) <=> call.code(1);
  if (order == 0) return predicate % 2 == 1;
  return (order > 0) == ((predicate - 34) % 4 < 2);
}

/// LLVM's predicate has a bit each for equal, greater, less and unordered.
bool compare_reals(const LaneCall& call) {
  const double a = real_argument(call, 0);
  const double b = real_argument(call, 1);
  return (call.code(2) & (a == b ? 1 : a > b ? 2 : a < b ? 4 : 8)) != 0;
}

std::uint64_t ballot(const WaveCall& call, Predicate predicate) {
  std::uint64_t mask = 0;
  for_each_lane(call, [&](const LaneCall& lane) { mask |= Code{predicate(lane)} << lane.lane; });
  return mask;
}

void broadcast(const WaveCall& call, Code code) {
  for_each_lane(call, [code](const LaneCall& lane) { lane.set_result_code(code); });
}

int count_below(int lane, std::uint64_t mask) { return std::popcount(mask & ((Code{1} << lane) - 1)); }

void add_ballots(BuiltinTable& table) {
  const auto add = [&](std::string_view name, Predicate predicate) {
    table.add_wave_wide(name, [predicate](const WaveCall& call) { broadcast(call, ballot(call, predicate)); });
  };
  add("llvm.amdgcn.ballot", is_set);
  add("llvm.amdgcn.icmp", compare_integers);
  add("llvm.amdgcn.fcmp", compare_reals);
  table.add_wave_wide("__ockl_wfany_i32", [](const WaveCall& call) { broadcast(call, ballot(call, is_set) != 0); })
      .check = declared_as("i", 'i');
  table
      .add_wave_wide("__ockl_wfall_i32",
                     [](const WaveCall& call) { broadcast(call, ballot(call, is_set) == call.active); })
      .check = declared_as("i", 'i');
}

void add_lane_counts(BuiltinTable& table) {
  table.add_per_lane("llvm.amdgcn.inverse.ballot",
                     [](const LaneCall& call) { call.set_result_code((call.code(0) >> call.lane) & 1); });
  table.add_per_lane("llvm.amdgcn.mbcnt.lo", [](const LaneCall& call) {
    call.set_result_code(call.code(1) + count_below(call.lane, call.code(0)));
  });
  table.add_per_lane("llvm.amdgcn.mbcnt.hi", [](const LaneCall& call) {
    call.set_result_code(call.code(1) + count_below(call.lane, call.code(0) << 32));
  });
  table.add_per_lane("__ockl_lane_u32", [](const LaneCall& call) { call.set_result_code(call.lane); }).check =
      declared_as("", 'i');
  table
      .add_wave_wide("__ockl_activelane_u32",
                     [](const WaveCall& call) {
                       for_each_lane(call, [&](const LaneCall& lane) {
                         lane.set_result_code(count_below(lane.lane, call.active));
                       });
                     })
      .check = declared_as("", 'i');
}

/// Combines the lanes in ascending order. A difference starts from zero, so it is minus the sum.
template <class Combine>
WaveFunction integer_reduction(Combine combine, bool from_zero = false) {
  return [=](const WaveCall& call) {
    Code total = 0;
    for_each_lane(call, [&](const LaneCall& lane) {
      // Sign extension keeps the unsigned order too.
      const auto value = static_cast<Code>(signed_argument(lane, 0));
      total = lane.lane == call.first_active() && !from_zero ? value : combine(total, value);
    });
    broadcast(call, total);
  };
}

/// The same, rounding at each step.
template <class Combine>
WaveFunction real_reduction(Combine combine, bool from_zero = false) {
  return [=](const WaveCall& call) {
    const Format& format = *call.site->results[0].type.format;
    double total = 0;
    for_each_lane(call, [&](const LaneCall& lane) {
      const double value = real_argument(lane, 0);
      const bool starts = lane.lane == call.first_active() && !from_zero;
      total = starts ? value : to_double(format, encode(format, combine(total, value)));
    });
    for_each_lane(call, [total](const LaneCall& lane) { set_real_result(lane, total); });
  };
}

void add_reductions(BuiltinTable& table) {
  const auto add = [&](std::string_view name, WaveFunction function) -> Builtin& {
    return table.add_wave_wide(fmt::format("llvm.amdgcn.wave.reduce.{}", name), std::move(function));
  };
  const auto signed_less = [](Code a, Code b) { return sign_extended(a, 64) < sign_extended(b, 64); };
  add("add", integer_reduction(std::plus()));
  add("sub", integer_reduction(std::minus(), true));
  add("and", integer_reduction(std::bit_and()));
  add("or", integer_reduction(std::bit_or()));
  add("xor", integer_reduction(std::bit_xor()));
  add("umin", integer_reduction([](Code a, Code b) { return std::min(a, b); }));
  add("umax", integer_reduction([](Code a, Code b) { return std::max(a, b); }));
  add("min", integer_reduction([=](Code a, Code b) { return std::min(a, b, signed_less); }));
  add("max", integer_reduction([=](Code a, Code b) { return std::max(a, b, signed_less); }));
  add("fmin", real_reduction(smaller_number));
  add("fmax", real_reduction(larger_number));
  // The order of the sum is the compiler's choice.
  add("fadd", real_reduction(std::plus())).approximate = true;
  add("fsub", real_reduction(std::minus(), true)).approximate = true;
}

}  // namespace

void add_wave_reductions(BuiltinTable& table) {
  add_ballots(table);
  add_lane_counts(table);
  add_reductions(table);
}

}  // namespace wavemma
