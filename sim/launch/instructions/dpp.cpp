// DPP: the first source of any instruction of the vector ALU may come from other lanes.
#include "wavemma/sim/launch/instructions/decoder.h"
#include "wavemma/sim/launch/machine/wave.h"
#include "wavemma/support/error.h"

namespace wavemma::engine {
namespace {

struct Dpp {
  std::array<std::int8_t, kMaxLanes> sources{};  ///< -1 if there is none.
  LaneMask writes = ~LaneMask{0};                ///< By `row_mask` and `bank_mask`.
  bool reads_zero = false;                       ///< For a source that is absent or inactive; else nothing is written.
  bool reads_inactive = false;
};

/// Nothing if the instruction has no such modifiers.
std::optional<Dpp> read_dpp(Statement& statement) {
  Dpp dpp{.reads_inactive = statement.has("fi")};
  const auto choose = [&](auto source_of) {
    for (int lane = 0; lane < kMaxLanes; ++lane) dpp.sources[lane] = static_cast<std::int8_t>(source_of(lane));
  };
  if (statement.has("dpp8")) {
    choose([selects = statement.list("dpp8", 3)](int lane) { return lane / 8 * 8 + (selects >> 3 * (lane % 8) & 7); });
    dpp.reads_zero = true;
    return dpp;
  }
  if (!statement.has("row_mask")) return std::nullopt;

  bool is_known = false;
  const auto control = [&](std::string_view name, auto source_of) {
    if (!statement.has(name)) return;
    is_known = true;
    choose([&, n = static_cast<int>(statement.number(name, statement.list(name, 2)))](int lane) {
      return source_of(lane, lane % 16, n);
    });
  };
  control("quad_perm",
          [](int lane, int /*self*/, int selects) { return lane / 4 * 4 + (selects >> 2 * (lane % 4) & 3); });
  control("row_shl", [](int lane, int self, int n) { return self + n < 16 ? lane + n : -1; });
  control("row_shr", [](int lane, int self, int n) { return self >= n ? lane - n : -1; });
  control("row_ror", [](int lane, int self, int n) { return lane - self + (self + 16 - n) % 16; });
  control("row_mirror", [](int lane, int /*self*/, int /*n*/) { return lane ^ 15; });
  control("row_half_mirror", [](int lane, int /*self*/, int /*n*/) { return lane ^ 7; });
  control("row_xmask", [](int lane, int /*self*/, int n) { return lane ^ n; });
  for (const char* const name : {"row_share", "row_newbcast"})
    control(name, [](int lane, int self, int n) { return lane - self + n; });
  control("wave_shl", [](int lane, int /*self*/, int /*n*/) { return lane < 63 ? lane + 1 : -1; });
  control("wave_shr", [](int lane, int /*self*/, int /*n*/) { return lane - 1; });
  control("wave_rol", [](int lane, int /*self*/, int /*n*/) { return (lane + 1) % 64; });
  control("wave_ror", [](int lane, int /*self*/, int /*n*/) { return (lane + 63) % 64; });
  // That a row without a source reads itself rests on AMD's emulator alone.
  control("row_bcast", [](int lane, int self, int n) { return lane <= n ? lane : n == 15 ? lane - self - 1 : 31; });
  if (!is_known) throw Error("the target has no such DPP control");

  dpp.reads_zero = statement.has("bound_ctrl");
  const std::int64_t rows = statement.number("row_mask");
  const std::int64_t banks = statement.number("bank_mask");
  for (int lane = 0; lane < kMaxLanes; ++lane)
    dpp.writes &= ~(static_cast<LaneMask>(~(rows >> lane / 16 & banks >> lane % 16 / 4) & 1) << lane);
  return dpp;
}

/// Returns the lanes that are written.
LaneMask move_lanes(const Wave& wave, const Dpp& dpp, const Arg& source, Word* to) {
  const LaneMask readable = dpp.reads_inactive ? wave.all_lanes() : wave.exec();
  LaneMask written = wave.exec() & dpp.writes;
  for (int lane = 0; lane < wave.lanes; ++lane) {
    const std::int8_t from = dpp.sources[lane];
    const bool exists = from >= 0 && has_lane(readable, from);
    for (int word = 0; word < int{source.words}; ++word)
      to[word * wave.lanes + lane] = exists ? wave.read(source, from, word) : 0;
    if (!exists && !dpp.reads_zero) written &= ~(LaneMask{1} << lane);
  }
  return written;
}

}  // namespace

void apply_dpp(Decoding& in) {
  const std::optional<Dpp> found = read_dpp(in.statement);
  if (!found) return;
  if (!in.op.is_pure) throw Error("it cannot take DPP");
  in.op.chooses = false;
  const bool writes_exec = std::ranges::any_of(in.op.args.d, [](const Arg& arg) { return arg.reg == kExec; });
  in.op.run = [dpp = *found, writes_exec, run = std::move(in.op.run)](Wave& wave, const Args& args) {
    const int spare = wave.program().facts.vector_registers;
    const std::uint64_t exec = wave.pair(kExec);
    const Arg mask = scalar_register(kExec, wave.lanes / 32);
    wave.write(mask, move_lanes(wave, dpp, args.s[0], wave.vector(spare)));
    Args moved = args;
    for (Arg& source : moved.s) {
      if (source.field == Field::kSrc0) source.reg = static_cast<std::uint16_t>(spare);
    }
    run(wave, moved);
    if (!writes_exec) wave.write(mask, exec);
  };
}

}  // namespace wavemma::engine
