// Moves between the lanes of a wave, and between registers that M0 chooses.
#include "wavemma/sim/launch/instructions/vector_alu.h"
#include "wavemma/sim/launch/machine/workgroup.h"

namespace wavemma::engine {
namespace {

using LaneWords = std::array<Word, kMaxLanes>;

/// Takes the destination and all the sources.
void take_operands(Decoding& in, InstructionClass category = InstructionClass::kVectorAlu) {
  in.op.category = category;
  in.op.is_pure = true;
  in.op.args.d[0] = in.take(Field::kDst);
  for (int i = 0; in.operands_left() != 0; ++i) in.op.args.s[i] = typed(in.take(static_cast<Field>(i)), Type::kU32);
}

/// Lane `index`, modulo `size`, of the group of `size` lanes that `lane` is in.
int in_group(int lane, int size, U32 index) { return lane / size * size + static_cast<int>(index % size); }

/// What a lane gets from a source lane that is inactive.
enum class Inactive { kRead, kZero, kNothing };

/// The active lanes of d[0] get `source` as it is in lane source_of(lane).
void gather(Wave& wave, const Args& args, const Arg& source, Inactive inactive, const auto& source_of) {
  LaneWords values{};
  const LaneMask exec = wave.exec();
  LaneMask written = exec;
  for_each_lane(exec, [&](int lane) {
    const int from = source_of(lane) & (wave.lanes - 1);
    const bool is_read = inactive == Inactive::kRead || has_lane(exec, from);
    values[lane] = is_read ? wave.read(source, from) : 0;
    if (!is_read && inactive == Inactive::kNothing) written &= ~(LaneMask{1} << lane);
  });
  write_lanes(wave, args.d[0], values.data(), written);
}

int swizzle_source(int lane, U32 pattern) {
  const U32 self = lane % 32;
  const U32 mask = pattern & 31;
  const U32 middle = pattern >> 5 & 31;
  const U32 high = pattern >> 10 & 31;
  if (pattern >= 0xe000)
    return in_group(lane, 32, (reversed_bits(self) >> 27 >> std::popcount(mask)) | (self & mask));  // FFT
  if (pattern >= 0xc000)
    return in_group(lane, 32, (self & mask) | ((high % 2 == 0 ? self + middle : self - middle) & ~mask));  // Rotation
  return pattern >= 0x8000 ? in_group(lane, 4, pattern >> 2 * (lane % 4))
                           : in_group(lane, 32, ((self & mask) | middle) ^ high);
}

void add_lane_reads(InstructionTable& table) {
  table.add("v_read{first,}lane_b32", [](Decoding& in) {
    take_operands(in);
    in.op.names_lane = in.op.args.s[1].is_present();
    in.op.run = [](Wave& wave, const Args& args) {
      const U64 lane = args.s[1].is_present() ? wave.read(args.s[1]) : std::countr_zero(wave.exec());
      wave.write(args.d[0], wave.read(args.s[0], static_cast<int>(lane % wave.lanes)));
    };
  });
  table.add("v_writelane_b32", [](Decoding& in) {
    take_operands(in);
    in.op.names_lane = true;
    in.op.run = [](Wave& wave, const Args& args) {
      wave.vector(args.d[0].reg)[wave.read(args.s[1]) % wave.lanes] = static_cast<Word>(wave.read(args.s[0]));
    };
  });
}

void add_permlanes(InstructionTable& table) {
  table.add("v_permlane{,x}16_{var_,}b32", [](Decoding& in) {
    take_operands(in);
    const Word controls = in.statement.list("op_sel");
    const Inactive inactive = (controls & 1) != 0   ? Inactive::kRead
                              : (controls & 2) != 0 ? Inactive::kZero
                                                    : Inactive::kNothing;
    in.op.run = [inactive, across = in.named("x16") ? 16 : 0, varies = in.named("_var_")](Wave& wave,
                                                                                          const Args& args) {
      gather(wave, args, args.s[0], inactive, [&](int lane) {
        return in_group(
            lane ^ across, 16,
            varies ? wave.read(args.s[1], lane) : wave.read(args.s[1 + lane % 16 / 8], lane) >> 4 * (lane % 8));
      });
    };
  });
  table.add("v_permlane64_b32", [](Decoding& in) {
    take_operands(in);
    in.op.run = [](Wave& wave, const Args& args) {
      if (wave.lanes == 64) gather(wave, args, args.s[0], Inactive::kRead, [](int lane) { return lane ^ 32; });
    };
  });

  // The second source is a number of lanes, and the third the size of a group.
  const auto add_grouped = [&](std::string_view name, int (*source_of)(int lane, U32 self, U32 n, U32 size)) {
    table.add(name, [source_of](Decoding& in) {
      take_operands(in);
      in.op.run = [source_of](Wave& wave, const Args& args) {
        const U32 size = std::clamp<U32>(wave.read(args.s[2], 0), 1, wave.lanes);
        gather(wave, args, args.s[0], Inactive::kRead,
               [&](int lane) { return source_of(lane, lane % size, wave.read(args.s[1], 0), size); });
      };
    });
  };
  add_grouped("v_permlane_bcast_b32",
              [](int lane, U32 self, U32 n, U32 size) { return static_cast<int>(lane - self + n % size); });
  add_grouped("v_permlane_up_b32",
              [](int lane, U32 self, U32 n, U32 /*size*/) { return self < n ? lane : static_cast<int>(lane - n); });
  add_grouped("v_permlane_down_b32",
              [](int lane, U32 self, U32 n, U32 size) { return n < size - self ? static_cast<int>(lane + n) : lane; });
  add_grouped("v_permlane_xor_b32", [](int lane, U32 self, U32 n, U32 size) {
    return (lane ^ n) < lane - self + size ? static_cast<int>(lane ^ n) : lane;
  });
}

/// Both operands are sources and destinations.
void take_swapped(Decoding& in) {
  take_operands(in);
  Args& args = in.op.args;
  args.d[1] = args.s[0];
  args.s[1] = args.d[0];
}

void add_swaps(InstructionTable& table) {
  table.add("v_swap_b{16,32}", [](Decoding& in) {
    take_swapped(in);
    in.op.run = [](Wave& wave, const Args& args) {
      std::array<LaneWords, 2> values{};
      for (const int i : {0, 1})
        for_each_lane(wave.exec(), [&](int lane) { values[i][lane] = wave.read(args.s[i], lane) >> args.s[i].shift; });
      for (const int i : {0, 1}) write_lanes(wave, args.d[i], values[i].data(), wave.exec());
    };
  });
  // The odd groups of lanes in the first register change places with the even ones in the second.
  table.add("v_permlane{16,32}_swap_b32", [](Decoding& in) {
    take_swapped(in);
    const bool reads_inactive = in.statement.has("fi");
    const bool reads_zero = in.statement.has("bound_ctrl");
    in.op.run = [=, size = in.named("32_swap") ? 32 : 16](Wave& wave, const Args& args) {
      std::array<LaneWords, 2> values{};
      std::array<LaneMask, 2> written{};
      for_each_lane(wave.exec(), [&](int lane) {
        const int i = (lane & size) != 0 ? 0 : 1;
        const bool is_read = reads_inactive || has_lane(wave.exec(), lane ^ size);
        values[i][lane] = is_read ? wave.read(args.s[i], lane ^ size) : 0;
        written[i] |= LaneMask{is_read || reads_zero} << lane;
      });
      for (const int i : {0, 1}) write_lanes(wave, args.d[i], values[i].data(), written[i]);
    };
  });
}

/// These pass through LDS's crossbar, so their results need a wait.
void add_crossbar(InstructionTable& table) {
  const auto bind = [](Decoding& in, auto move) {
    take_operands(in, InstructionClass::kLds);
    in.op.queue = Queue::kLds;
    std::ignore = in.statement.has("offset");
    in.op.run = [move, offset = in.first_word & 0xffff](Wave& wave, const Args& args) {
      move(wave, args, offset);
      if (!wave.doubts.is_in_trial()) wave.issue(Queue::kLds, args.d[0]);
    };
  };
  static constexpr auto kAddressed = [](const Wave& wave, const Args& args, U32 offset, int lane) {
    return in_group(lane, std::min(wave.lanes, wave.rules().lanes.permute_lanes),
                    (wave.read(args.s[0], lane) + offset) / 4);
  };
  table.add("ds_swizzle_b32", [=](Decoding& in) {
    bind(in, [](Wave& wave, const Args& args, U32 pattern) {
      gather(wave, args, args.s[0], Inactive::kZero, [&](int lane) { return swizzle_source(lane, pattern); });
    });
  });
  table.add("ds_bpermute_{fi_,}b32", [=](Decoding& in) {
    bind(in,
         [inactive = in.named("_fi_") ? Inactive::kRead : Inactive::kZero](Wave& wave, const Args& args, U32 offset) {
           gather(wave, args, args.s[1], inactive, [&](int lane) { return kAddressed(wave, args, offset, lane); });
         });
  });
  table.add("ds_permute_b32", [=](Decoding& in) {
    bind(in, [](Wave& wave, const Args& args, U32 offset) {
      LaneWords values{};
      for_each_lane(wave.exec(),
                    [&](int lane) { values[kAddressed(wave, args, offset, lane)] = wave.read(args.s[1], lane); });
      write_lanes(wave, args.d[0], values.data(), wave.exec());
    });
  });
}

/// A register beyond the file is read as the first, and is not written.
void add_relative_moves(InstructionTable& table) {
  table.add("v_movrel{s,d,sd,sd_2}_b32 s_movrel{s,d}_b{32,64} s_movrelsd_2_b32", [](Decoding& in) {
    const bool is_vector = in.statement.mnemonic.starts_with('v');
    take_operands(in, is_vector ? InstructionClass::kVectorAlu : InstructionClass::kScalarAlu);
    in.op.args.s[1] = scalar_register(kM0);
    if (is_vector) in.facts.vector_registers = std::max(in.facts.vector_registers, in.set.registers.vgprs + 1);
    in.op.is_pure = false;
    in.hides_registers = true;
    in.op.run = [=, moves_source = in.named("rels"), moves_result = in.named("reld") || in.named("relsd"),
                 has_two = in.named("_2_")](Wave& wave, const Args& args) {
      const U32 m0 = wave.scalar(kM0);
      const auto move = [&](Arg& arg, U32 offset) {
        const bool exists =
            U64{offset} + arg.reg + arg.words <= static_cast<U64>(is_vector ? wave.rules().registers.vgprs : kVcc);
        arg.reg = exists ? arg.reg + offset : is_vector ? 0 : kFirstSgpr;
        return exists;
      };
      Args moved = args;
      if (moves_source) move(moved.s[0], has_two ? m0 & 0x3ff : m0);
      if (moves_result && !move(moved.d[0], has_two ? m0 >> 16 & 0x3ff : m0)) return;
      check_waits(wave, moved);
      if (!is_vector) return wave.write(moved.d[0], wave.read(moved.s[0]));
      gather(wave, moved, moved.s[0], Inactive::kRead, [](int lane) { return lane; });
    };
  });
}

}  // namespace

void add_lane_moves(InstructionTable& table) {
  for (const auto add : {add_lane_reads, add_permlanes, add_swaps, add_crossbar, add_relative_moves}) add(table);
}

}  // namespace wavemma::engine
