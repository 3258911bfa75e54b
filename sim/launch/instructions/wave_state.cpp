// MODE and the other hardware registers, the clocks, and the offsets of VGPRs.
#include "wavemma/sim/launch/instructions/decoder.h"
#include "wavemma/sim/launch/machine/dispatch.h"
#include "wavemma/support/error.h"

namespace wavemma::engine {
namespace {

constexpr int kModeRegister = 1;

constexpr int kFirstMsbBit = 12;
/// Any number would do that makes a loop which waits for the clock end.
constexpr std::uint64_t kTicksPerInstruction = 4;

/// The operand `hwreg(id, offset, size)`.
struct HardwareField {
  int id;
  int offset;
  Word mask;
  std::string name;
};

HardwareField read_field(Decoding& in) {
  in.op.category = InstructionClass::kScalarAlu;
  const int offset = static_cast<int>(in.first_word >> 6 & 31);
  return {static_cast<int>(in.first_word & 63), offset,
          static_cast<Word>(low_bits(static_cast<int>(in.first_word >> 11 & 31) + 1) << offset),
          std::string(in.statement.text_of("hwreg").value_or(""))};
}

std::uint64_t ticks(const Wave& wave) { return wave.clock * kTicksPerInstruction; }

/// The cluster's number is 0 outside a cluster.
Word cluster_status(const Wave& wave) {
  const Dispatch& dispatch = wave.worker->dispatch;
  if (!dispatch.launch.cluster) return 0;
  const Dim3& at = wave.group->position_in_cluster;
  return static_cast<Word>(1 << 6 | (at.x + dispatch.cluster_size.x * (at.y + dispatch.cluster_size.y * at.z)) << 21);
}

/// Every wave is on the first SIMD of the first compute unit, and has raised no exception.
Word (*reader_of(const HardwareField& field))(const Wave&) {
  const auto is = [&](std::string_view part) { return field.name.find(part) != std::string::npos; };
  if (field.id == kModeRegister) return [](const Wave& wave) { return wave.mode.bits; };
  if (is("SHADER_CYCLES_HI")) return [](const Wave& wave) { return static_cast<Word>(ticks(wave) >> 32); };
  if (is("SHADER_CYCLES")) return [](const Wave& wave) { return static_cast<Word>(ticks(wave)); };
  if (is("IB_STS2")) return cluster_status;
  if (is("SH_MEM_BASES"))
    return [](const Wave&) { return static_cast<Word>(kSharedAperture >> 48 << 16 | kPrivateAperture >> 48); };
  if (is("HW_ID") || is("XCC_ID") || is("TRAPSTS") || is("EXCP_FLAG") || is("SCHED_MODE") || is("TRAP_CTRL"))
    return [](const Wave&) { return Word{0}; };
  throw Error("the model has no such hardware register");
}

/// MODE has the destination's two bits first.
void set_msbs_from_mode(Wave& wave) {
  for (int i = 0; i < 4; ++i) wave.vgpr_offsets[(i + 3) % 4] = (wave.mode.bits >> (kFirstMsbBit + 2 * i) & 3) << 8;
}

void set_mode_bits(Wave& wave, Word mask, Word bits) { wave.mode.bits = (wave.mode.bits & ~mask) | (bits & mask); }

void bind_setreg(Decoding& in) {
  const HardwareField field = read_field(in);
  const Arg value = in.op.args.s[0] = typed(in.take(), Type::kU32);
  if (field.id != kModeRegister) {
    if (field.name.find("FLAT_SCR") == std::string::npos && field.name.find("SCRATCH_BASE") == std::string::npos)
      reader_of(field);
    in.op.run = [](Wave&, const Args&) {};
    return;
  }
  const bool has_msbs = in.set.registers.vgprs > 256;
  constexpr Word kMsbs = 0xff << kFirstMsbBit;
  if (has_msbs && (value.is_register() || (value.value & kMsbs) != 0))
    in.facts.vector_registers = in.set.registers.vgprs + 1;
  const Word absent = (in.set.lanes.has_ieee_mode ? 0 : WaveMode::kIeee | WaveMode::kDx10Clamp) |
                      (in.set.registers.has_agprs ? 0 : WaveMode::kIndexing | WaveMode::kSkipVectors);
  in.op.run = [=, mask = field.mask & ~absent, offset = field.offset](Wave& wave, const Args& args) {
    const auto bits = static_cast<Word>(wave.read(args.s[0]));
    set_mode_bits(wave, mask, bits << offset);
    // LLVM notes that a constant sets these bits whatever the field, and puts them there.
    if (has_msbs && !value.is_register()) set_mode_bits(wave, kMsbs, bits);
    if (has_msbs) set_msbs_from_mode(wave);
  };
}

/// While it is on, M0 has the index in its low byte, and in bits 15:12 the fields that it applies to.
void bind_indexing(Decoding& in) {
  in.op.category = InstructionClass::kScalarAlu;
  in.facts.vector_registers = std::max(in.facts.vector_registers, 2 * in.set.registers.vgprs + 1);
  in.statement.ignore_modifiers();
  const bool turns_on = in.named("_on");
  const bool turns_off = in.named("_off");
  const bool sets_index = turns_on || in.statement.mnemonic.ends_with("_idx");
  const bool sets_fields = turns_on || in.named("_mode");
  if (sets_index) in.op.args.s[0] = in.take();
  in.op.args.d[0] = scalar_register(kM0);
  in.op.run = [=, fields = in.first_word >> (turns_on ? 8 : 0) & 15](Wave& wave, const Args& args) {
    Word& m0 = wave.scalar(kM0);
    if (sets_index) m0 = (m0 & ~0xffU) | (wave.read(args.s[0]) & 0xff);
    if (sets_fields) m0 = (m0 & ~0xf000U) | fields << 12;
    if (turns_on || turns_off) set_mode_bits(wave, WaveMode::kIndexing, turns_on ? WaveMode::kIndexing : 0);
  };
}

}  // namespace

void add_wave_state(InstructionTable& table) {
  table.add("s_getreg_b32", [](Decoding& in) {
    const HardwareField field = read_field(in);
    in.op.args.d[0] = in.take();
    in.op.run = [read = reader_of(field), mask = field.mask, offset = field.offset](Wave& wave, const Args& args) {
      wave.write(args.d[0], (read(wave) & mask) >> offset);
    };
  });
  table.add("s_setreg_{imm32_,}b32", bind_setreg);
  table.add("s_{round,denorm}_mode", [](Decoding& in) {
    in.op.run = [shift = in.named("round") ? 0 : 4, bits = static_cast<Word>(in.take().value)](
                    Wave& wave, const Args&) { set_mode_bits(wave, 15 << shift, bits << shift); };
  });
  table.add("s_set_vgpr_msb", [](Decoding& in) {
    in.facts.vector_registers = in.set.registers.vgprs + 1;
    in.op.run = [bits = static_cast<std::uint8_t>(in.take().value)](Wave& wave, const Args&) {
      set_mode_bits(wave, 0xff << kFirstMsbBit, std::rotl(bits, 2) << kFirstMsbBit);
      set_msbs_from_mode(wave);
    };
  });
  table.add("s_setvskip", [](Decoding& in) {
    in.op.category = InstructionClass::kScalarAlu;
    for (const int i : {0, 1}) in.op.args.s[i] = typed(in.take(), Type::kU32);
    in.op.run = [](Wave& wave, const Args& args) {
      const bool skips = (wave.read(args.s[0]) >> wave.read(args.s[1]) % 32 & 1) != 0;
      set_mode_bits(wave, WaveMode::kSkipVectors, skips ? WaveMode::kSkipVectors : 0);
    };
  });
  table.add("s_set_gpr_idx_{on,off,idx,mode}", bind_indexing);

  table.add("s_memtime s_memrealtime s_get_shader_cycles_u64 s_sendmsg_rtn_b{32,64}", [](Decoding& in) {
    in.op.args.d[0] = in.take();
    // The other messages ask for a doorbell or the like.
    const bool is_clock = in.statement.text_of("sendmsg").value_or("TIME").find("TIME") != std::string_view::npos;
    in.op.run = [is_clock, needs_wait = !in.named("cycles")](Wave& wave, const Args& args) {
      wave.write(args.d[0], is_clock ? ticks(wave) : 0);
      if (needs_wait) wave.issue(Queue::kScalar, args.d[0]);
    };
  });
}

}  // namespace wavemma::engine
