// The loop that runs a wave's instructions.
#include <fmt/format.h>

#include "wavemma/sim/launch/machine/workgroup.h"

namespace wavemma::engine {
namespace {

constexpr std::size_t kLongestTrace = std::size_t{256} << 20;

/// The operands after `s_set_vgpr_msb` or `s_set_gpr_idx_on`.
Args relocated(Wave& wave, Args args) {
  const Word index = wave.mode.has(WaveMode::kIndexing) ? wave.scalar(kM0) : 0;
  const auto relocate = [&](Arg& arg) {
    if (!arg.is_vector() || arg.field == Field::kNone) return;
    const auto field = static_cast<std::size_t>(arg.field);
    arg.reg += wave.vgpr_offsets[field] + (index >> (12 + field) & 1) * (index & 0xff);
    if (arg.reg + arg.words >= wave.program().facts.vector_registers)
      arg.reg = 0;  // As the guides have it for a source.
  };
  // An index counts for the vector ALU alone.
  if (wave.rules().registers.has_agprs && wave.op->category != InstructionClass::kVectorAlu) return args;
  std::ranges::for_each(args.d, relocate);
  std::ranges::for_each(args.s, relocate);
  return args;
}

bool is_skipped(const Wave& wave) {
  using enum InstructionClass;
  const InstructionClass category = wave.op->category;
  return wave.mode.has(WaveMode::kSkipVectors) &&
         (category == kMatrix || category == kVectorAlu || category == kVectorMemory || category == kLds);
}

[[gnu::always_inline]] inline void run_checked(Wave& wave, const Args& args, const RegisterMask& registers) {
  if (wave.counters.may_be_waiting(registers)) [[unlikely]]
    check_waits(wave, args);
  if (wave.doubts.concern(registers)) [[unlikely]]
    return wave.doubts.run(wave, args);
  wave.op->run(wave, args);
}

/// ` v[2:3]=00000000,3ff00000` for each register operand.
std::string values_of(const Wave& wave, std::span<const Arg> args, int lane) {
  std::string text;
  for (const Arg& arg : args) {
    for (int word = 0; word < int{arg.words}; ++word)
      text +=
          fmt::format("{}{:08x}", word == 0 ? " " + register_name(wave, arg) + "=" : ",", wave.read(arg, lane, word));
  }
  return text;
}

void run_traced(Wave& wave, const Args& args, int lane) {
  std::string& trace = wave.worker->trace;
  if (trace.size() >= kLongestTrace) return run_checked(wave, args, RegisterMask(args));
  const Op& op = *wave.op;
  const std::string sources = values_of(wave, args.s, lane);
  const LaneMask active = wave.exec();
  const std::size_t line = trace.size();
  trace += fmt::format("{:6x}  {}\n", op.address, op.text);  // It stays if the instruction fails.
  run_checked(wave, args, RegisterMask(args));
  const std::string results = values_of(wave, args.d, lane);
  trace.pop_back();
  if (!sources.empty() || !results.empty()) {
    trace.resize(std::max(trace.size(), line + 64), ' ');
    trace += fmt::format(" ;{}{}{}", sources, results.empty() ? "" : " ->", results);
    if (active != wave.launched) trace += fmt::format("  [exec {:0{}x}]", active, wave.lanes / 4);
  }
  trace += trace.size() >= kLongestTrace ? "\n(the trace is cut off here)\n" : "\n";
}

bool is_traced(const Wave& wave) {
  const std::optional<LanePosition>& traced = wave.worker->options.trace;
  const Dim3& at = wave.group->position;
  return traced && traced->wave == wave.index && traced->workgroup.x == at.x && traced->workgroup.y == at.y &&
         traced->workgroup.z == at.z;
}

}  // namespace

void run_instructions(Wave& wave, int count) {
  std::int64_t* const runs = wave.worker->runs.data();
  const bool traced = is_traced(wave);
  for (; count > 0 && wave.state == Wave::State::kRunning; --count) {
    const Op& op = *(wave.op = wave.next++);
    ++runs[op.number];
    ++wave.clock;
    if (!traced && std::bit_cast<std::uint64_t>(wave.vgpr_offsets) == 0 &&
        !wave.mode.has(WaveMode::kIndexing | WaveMode::kSkipVectors)) [[likely]] {
      run_checked(wave, op.args, op.registers);
    } else if (is_skipped(wave)) {
      --runs[op.number];
    } else if (const Args args = relocated(wave, op.args); traced) {
      run_traced(wave, args, wave.worker->options.trace->lane);
    } else {
      run_checked(wave, args, RegisterMask(args));
    }
  }
}

}  // namespace wavemma::engine
