#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "wavemma/sim/launch/runtime/builtins.h"
#include "wavemma/sim/launch/runtime/workgroup.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// Every access is complete before its wave goes on, so waits, caches and scheduling have nothing to do.
constexpr std::string_view kHints =
    "buffer.wbinvl1 buffer.wbinvl1.sc buffer.wbinvl1.vol flat.prefetch global.prefetch iglp.opt s.buffer.prefetch.data "
    "s.dcache.inv s.dcache.inv.vol s.dcache.wb s.dcache.wb.vol s.decperflevel s.incperflevel s.nop s.prefetch.data "
    "s.setprio s.setprio.inc.wg s.sleep s.sleep.var s.ttracedata s.ttracedata.imm s.wait.asynccnt s.wait.bvhcnt "
    "s.wait.dscnt s.wait.expcnt s.wait.kmcnt s.wait.loadcnt s.wait.samplecnt s.wait.storecnt s.wait.tensorcnt "
    "s.waitcnt sched.barrier sched.group.barrier unreachable wave.barrier";
constexpr std::string_view kMarkers =
    "llvm.assume llvm.donothing llvm.experimental.noalias.scope.decl llvm.invariant.end llvm.invariant.start "
    "llvm.lifetime.end llvm.lifetime.start llvm.prefetch llvm.sideeffect llvm.stackrestore llvm.stacksave "
    "__atomic_work_item_fence";
/// Beginnings of the same in assembly.
constexpr std::array kHintMnemonics{"s_wait",    "s_nop",     "v_nop",      "s_setprio", "s_sleep",    "s_delay_alu",
                                    "s_dcache_", "buffer_wb", "buffer_inv", "buffer_gl", "global_inv", "global_wb"};

enum class BarrierStep { kSignal, kWait };

/// Throws Error for an instruction that is neither a hint nor the workgroup's barrier.
std::vector<BarrierStep> read_assembly(std::string_view text) {
  std::vector<BarrierStep> steps;
  for (std::string_view line : split(text, '\n')) {
    line = trim(line.substr(0, std::min(line.find(';'), line.find("//"))));
    const std::string instruction = to_lower(line);
    const std::vector<std::string_view> words = split_words(instruction);
    if (words.empty() ||
        std::ranges::any_of(kHintMnemonics, [&](const char* hint) { return words[0].starts_with(hint); }))
      continue;
    const bool whole = words[0] == "s_barrier";
    const bool names_workgroup = words.size() == 2 && (words[1] == "-1" || words[1] == "0xffff");
    const bool signals = whole || (names_workgroup && words[0] == "s_barrier_signal");
    const bool waits = whole || (names_workgroup && words[0] == "s_barrier_wait");
    if (!signals && !waits)
      throw Error(fmt::format("'{}'; inline assembly may hold only barriers, waits and hints", line));
    if (signals) steps.push_back(BarrierStep::kSignal);
    if (waits) steps.push_back(BarrierStep::kWait);
  }
  return steps;
}

void signal(const WaveCall& call) { call.workgroup->signal_barrier(call); }
void wait(const WaveCall& call) { call.workgroup->wait_at_barrier(call); }

void barrier(const WaveCall& call) {
  signal(call);
  wait(call);
}

void run_assembly(const WaveCall& call) {
  // Waits are common in inner loops, and text without a b need not be searched for a barrier.
  if (call.site->text.find_first_of("bB") == std::string::npos) return;
  for (const BarrierStep step : read_assembly(call.site->text))
    step == BarrierStep::kSignal ? signal(call) : wait(call);
}

void check_barrier_number(const CallSite& site, const Target& /*target*/, int /*wave*/) {
  const CallValue& number = site.arguments.front();
  if (number.constant != (std::uint64_t{1} << number.type.bits()) - 1)
    throw Error("only the workgroup's barrier, -1, is supported");
}

void set_overflow_mode(const WaveCall& call) {
  call.workgroup->set_mode(call, {.fp16_ovfl = (LaneCall{call, call.first_active()}.code(1) & 1) != 0});
}

void check_register_field(const CallSite& site, const Target& /*target*/, int /*wave*/) {
  constexpr std::uint64_t kOverflowField = 1 | 23 << 6;  // hwreg(HW_REG_MODE, 23, 1)
  if (site.arguments.front().constant != kOverflowField) throw Error("only MODE.FP16_OVFL can be set");
}

void fail(const WaveCall& call, const std::string& message) {
  call.workgroup->fail(FindingKind::kTrap, {call, call.first_active()}, message);
}

std::string string_argument(const LaneCall& call, int argument) {
  std::string text;
  for (Pointer pointer = pointer_argument(call, argument); text.size() < 200; ++pointer.address) {
    std::byte next{};
    call.wave.workgroup->memory().read(call, pointer, {&next, 1});
    if (next == std::byte{0}) break;
    text += static_cast<char>(next);
  }
  return text;
}

}  // namespace

void add_control_builtins(BuiltinTable& table) {
  for (const std::string_view hint : split_words(kHints)) table.add_no_op(fmt::format("llvm.amdgcn.{}", hint));
  for (const std::string_view marker : split_words(kMarkers)) table.add_no_op(marker);
  table.add_wave_wide("converge", [](const WaveCall& /*call*/) {});

  table.add_wave_wide("llvm.amdgcn.s.barrier", barrier);
  table.add_wave_wide("__ockl_barrier", barrier);
  table.add_wave_wide("llvm.amdgcn.s.barrier.signal", signal).check = check_barrier_number;
  table.add_wave_wide("llvm.amdgcn.s.barrier.wait", wait).check = check_barrier_number;
  table
      .add_wave_wide("llvm.amdgcn.s.barrier.signal.isfirst",
                     [](const WaveCall& call) {
                       const bool first = call.workgroup->signal_barrier(call);
                       for_each_lane(call, [&](const LaneCall& lane) { lane.set_result(first); });
                     })
      .check = check_barrier_number;
  table.add_wave_wide("asm", run_assembly).check = [](const CallSite& site, const Target& /*target*/, int /*wave*/) {
    read_assembly(site.text);
  };

  table.add_wave_wide("llvm.amdgcn.s.setreg", set_overflow_mode).check = check_register_field;
  table.add_wave_wide("llvm.amdgcn.endpgm", [](const WaveCall& call) { call.workgroup->end_lanes(call); });
  for (const char* const name : {"llvm.trap", "llvm.debugtrap", "llvm.ubsantrap"}) {
    table.add_wave_wide(name, [](const WaveCall& call) { fail(call, "the kernel traps"); });
  }
  table.add_wave_wide(
      "unreachable", [](const WaveCall& call) { fail(call, "reaches code that the compiler took to be unreachable"); });
  table
      .add_wave_wide("__assert_fail",
                     [](const WaveCall& call) {
                       fail(call, "assertion failed: " + string_argument({call, call.first_active()}, 0));
                     })
      .check = takes_arguments(4, 0);
}

}  // namespace wavemma
