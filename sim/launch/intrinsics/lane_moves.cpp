// Moves between the lanes of a wave: readlane, permutes, swizzles and DPP.
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "wavemma/isa/targets/target.h"
#include "wavemma/sim/launch/intrinsics/intrinsics.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

constexpr int kRow = 16;
constexpr int kNoLane = -1;

/// What a lane gets in place of a source lane that is inactive or does not exist.
enum class Absent {
  kZero,
  kOld,      ///< Its own first argument.
  kUnknown,  ///< A GPU reads whatever the register last held. Here it is all ones: -1, or a NaN.
};

/// The result is argument `argument` of lane `source`.
void fetch(const LaneCall& to, int source, int argument, Absent absent, int field = 0) {
  const std::span<std::byte> result = to.result_bytes(field);
  if (to.wave.is_active(source)) {
    std::ranges::copy(LaneCall{to.wave, source}.bytes(argument), result.begin());
  } else if (absent == Absent::kOld) {
    std::ranges::copy(to.bytes(0), result.begin());
  } else {
    std::ranges::fill(result, absent == Absent::kZero ? std::byte{0} : std::byte{0xff});
  }
}

/// An operand that the instruction takes from a scalar register. Compilers put the first active lane's there.
unsigned uniform(const LaneCall& call, int argument) {
  return LaneCall{call.wave, call.wave.first_active()}.get<unsigned>(argument);
}

/// Lane `index`, modulo `size`, of the group of `size` lanes that `lane` is in.
int in_group(int lane, int size, unsigned index) { return lane / size * size + static_cast<int>(index % size); }

int quad_source(int lane, unsigned selects) { return in_group(lane, 4, selects >> (2 * (lane % 4))); }

int swizzle_source(int lane, unsigned pattern) {
  const unsigned self = lane % 32;
  const unsigned mask = pattern & 31;
  const unsigned middle = (pattern >> 5) & 31;
  const unsigned high = (pattern >> 10) & 31;
  if (pattern >= 0xe000) {  // FFT
    unsigned reversed = 0;
    for (int bit = 0; bit < 5; ++bit) reversed |= ((self >> bit) & 1) << (4 - bit);
    return in_group(lane, 32, (reversed >> std::popcount(mask)) | (self & mask));
  }
  if (pattern >= 0xc000) {  // Rotation
    return in_group(lane, 32, (self & mask) | ((high % 2 == 0 ? self + middle : self - middle) & ~mask));
  }
  return pattern >= 0x8000 ? quad_source(lane, pattern) : in_group(lane, 32, ((self & mask) | middle) ^ high);
}

/// Nothing if the target has no such control.
std::optional<int> dpp_source(int lane, unsigned control, const LaneFeatures& features) {
  const int self = lane % kRow;
  const int n = static_cast<int>(control % 16);
  if (control <= 0xff) return quad_source(lane, control);
  if (control > 0x100 && control <= 0x10f) return self + n < kRow ? lane + n : kNoLane;  // row_shl
  if (control > 0x110 && control <= 0x11f) return self >= n ? lane - n : kNoLane;        // row_shr
  if (control > 0x120 && control <= 0x12f) return in_group(lane, kRow, self - n);        // row_ror
  if (control == 0x140) return lane ^ 15;                                                // row_mirror
  if (control == 0x141) return lane ^ 7;                                                 // row_half_mirror
  if (control / 16 == 0x15 && features.dpp_row_share) return in_group(lane, kRow, n);
  if (control / 16 == 0x16 && features.dpp_row_xmask) return lane ^ n;
  if (!features.dpp_across_rows) return {};
  if (control == 0x130) return lane + 1;                   // wave_shl
  if (control == 0x134) return (lane + 1) % 64;            // wave_rol
  if (control == 0x138) return lane - 1;                   // wave_shr
  if (control == 0x13c) return (lane + 63) % 64;           // wave_ror
  if (control == 0x142) return lane - self - 1;            // row_bcast:15
  if (control == 0x143) return lane >= 32 ? 31 : kNoLane;  // row_bcast:31
  return {};
}

/// Adds a move that `move(LaneCall)` makes for each active lane.
template <class Move>
Builtin& add_move(BuiltinTable& table, std::string_view name, Move move) {
  return table.add_wave_wide(fmt::format("llvm.amdgcn.{}", name),
                             [move](const WaveCall& call) { for_each_lane(call, move); });
}

/// The arguments from `value` on are the source, the control, the row mask, the bank mask and bound_ctrl.
void add_dpp(BuiltinTable& table, std::string_view name, int value) {
  add_move(table, name, [value](const LaneCall& call) {
    const bool row_on = ((call.code(value + 2) >> (call.lane / kRow)) & 1) != 0;
    const bool bank_on = ((call.code(value + 3) >> (call.lane % kRow / 4)) & 1) != 0;
    if (!row_on || !bank_on) return fetch(call, kNoLane, value, Absent::kOld);
    const int source = *dpp_source(call.lane, call.code(value + 1), call.wave.target->instruction_set->lanes);
    fetch(call, source, value, call.code(value + 4) != 0 ? Absent::kZero : Absent::kOld);
  }).check = [value](const CallSite& site, const Target& target, int) {
    const std::uint64_t control = site.arguments[value + 1].constant.value_or(0);
    if (!dpp_source(0, control, target.instruction_set->lanes)) {
      throw Error(fmt::format("{} has no DPP control {:#x}", target.name, control));
    }
  };
}

/// Reads lane `select` of this row or, if `cross`, of its partner. The last two arguments are fi and bound_ctrl.
void permute_row(const LaneCall& call, unsigned select, bool cross) {
  const int last = static_cast<int>(call.wave.site->arguments.size()) - 1;
  const Absent bounded = call.code(last) != 0 ? Absent::kZero : Absent::kOld;
  const int source = in_group(call.lane ^ (cross ? kRow : 0), kRow, select);
  fetch(call, source, 1, call.code(last - 1) != 0 ? Absent::kUnknown : bounded);
}

void add_permlanes(BuiltinTable& table) {
  for (const bool cross : {false, true}) {
    const std::string name = cross ? "permlanex16" : "permlane16";
    add_move(table, name, [cross](const LaneCall& call) {
      permute_row(call, uniform(call, call.lane % kRow < 8 ? 2 : 3) >> (4 * (call.lane % 8)), cross);
    });
    add_move(table, name + ".var", [cross](const LaneCall& call) { permute_row(call, call.code(2), cross); });
  }
  add_move(table, "permlane64",
           [](const LaneCall& call) { fetch(call, (call.lane + 32) % call.wave.wave, 0, Absent::kUnknown); });
  for (const int size : {16, 32}) {
    // The odd groups of the first value change places with the even groups of the second.
    add_move(table, fmt::format("permlane{}.swap", size), [size](const LaneCall& call) {
      const int kept = call.lane / size % 2;
      fetch(call, call.lane, kept, Absent::kUnknown, kept);
      fetch(call, call.lane ^ size, kept, Absent::kUnknown, 1 - kept);
    });
  }
}

/// The lane that `call` names with its first argument, a byte address.
int addressed_lane(const LaneCall& call) {
  const int group = std::min(call.wave.wave, call.wave.target->instruction_set->lanes.permute_lanes);
  return in_group(call.lane, group, call.code(0) / 4);
}

void add_lds_permutes(BuiltinTable& table) {
  add_move(table, "ds.bpermute", [](const LaneCall& call) { fetch(call, addressed_lane(call), 1, Absent::kZero); });
  add_move(table, "ds.bpermute.fi.b32",
           [](const LaneCall& call) { fetch(call, addressed_lane(call), 1, Absent::kUnknown); });
  table.add_wave_wide("llvm.amdgcn.ds.permute", [](const WaveCall& call) {
    for_each_lane(call, [](const LaneCall& lane) { lane.set_result_code(0); });
    // Of several lanes that name one, the highest wins.
    for_each_lane(call, [&](const LaneCall& from) {
      const int to = addressed_lane(from);
      if (call.is_active(to)) LaneCall{call, to}.set_result_code(from.code(1));
    });
  });
  add_move(table, "ds.swizzle", [](const LaneCall& call) {
    fetch(call, swizzle_source(call.lane, call.get<std::uint16_t>(1)), 0, Absent::kZero);
  });
}

}  // namespace

void add_lane_moves(BuiltinTable& table) {
  add_move(table, "readfirstlane",
           [](const LaneCall& call) { fetch(call, call.wave.first_active(), 0, Absent::kUnknown); });
  add_move(table, "readlane", [](const LaneCall& call) {
    fetch(call, in_group(0, call.wave.wave, uniform(call, 1)), 0, Absent::kUnknown);
  });
  add_move(table, "writelane", [](const LaneCall& call) {
    const bool written = call.lane == in_group(0, call.wave.wave, uniform(call, 1));
    fetch(call, written ? call.wave.first_active() : call.lane, written ? 0 : 2, Absent::kUnknown);
  });
  add_move(table, "wave.shuffle",
           [](const LaneCall& call) { fetch(call, in_group(0, call.wave.wave, call.code(1)), 0, Absent::kUnknown); });
  add_lds_permutes(table);
  add_permlanes(table);
  add_dpp(table, "update.dpp", 1);
  add_dpp(table, "mov.dpp", 0);
  add_move(table, "mov.dpp8", [](const LaneCall& call) {
    fetch(call, in_group(call.lane, 8, call.code(1) >> (3 * (call.lane % 8))), 0, Absent::kZero);
  });
}

}  // namespace wavemma
