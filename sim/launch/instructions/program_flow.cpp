// Branches, calls, traps, waits, and the hints that change no result.
#include <fmt/core.h>

#include "wavemma/sim/launch/instructions/decoder.h"
#include "wavemma/sim/launch/machine/dispatch.h"
#include "wavemma/support/text.h"

namespace wavemma::engine {
namespace {

std::uint64_t image_of(const Wave& wave) { return wave.worker->dispatch.launch.image_address; }

void skip_operands(Decoding& in) {
  in.operands_taken = in.statement.operands.size();
  in.statement.ignore_modifiers();
}

void take_branch_offset(Decoding& in) {
  in.op.category = InstructionClass::kBranch;
  in.branch_target = in.op.end + 4 * sign_extended(in.take().value, 16);
}

void take_branch(Wave& wave) {
  wave.next = wave.op->target;
  if (wave.next == nullptr) wave.fail(FindingKind::kTrap, "branches to where the kernel has no instruction");
  if (wave.next <= wave.op) wave.lds_before_loop = wave.counters.issued(Queue::kLds);
}

void add_branches(InstructionTable& table) {
  table.add("s_branch s_cbranch_{scc0,scc1,vccz,vccnz,execz,execnz}", [](Decoding& in) {
    take_branch_offset(in);
    if (in.named("cbranch"))
      in.op.args.s[0] = in.named("scc") ? scalar_register(kScc) : in.lane_mask(in.named("vcc") ? kVcc : kExec);
    in.op.run = [if_set = in.named("scc1") || in.named("nz")](Wave& wave, const Args& args) {
      if ((wave.read(args.s[0]) != 0) == if_set) take_branch(wave);
    };
  });
  table.add("s_call_{b,i}64", [](Decoding& in) {
    in.op.args.d[0] = in.take();
    take_branch_offset(in);
    in.op.run = [](Wave& wave, const Args& args) {
      wave.write(args.d[0], image_of(wave) + wave.op->end);
      take_branch(wave);
    };
  });
  table.add("s_getpc_b64 s_get_pc_i64", [](Decoding& in) {
    in.op.category = InstructionClass::kScalarAlu;
    in.op.args.d[0] = in.take();
    in.op.run = [](Wave& wave, const Args& args) { wave.write(args.d[0], image_of(wave) + wave.op->end); };
  });
  table.add("s_{set,swap}pc_b64 s_{set,swap,add}_pc_i64", [](Decoding& in) {
    in.op.category = InstructionClass::kBranch;
    in.facts.jumps_indirectly = true;
    if (in.named("swap")) in.op.args.d[0] = in.take();
    in.op.args.s[0] = typed(in.take(), Type::kI64);
    in.op.run = [is_relative = in.named("add")](Wave& wave, const Args& args) {
      const std::uint64_t address = wave.read(args.s[0]) + (is_relative ? wave.op->end : 0 - image_of(wave));
      wave.write(args.d[0], image_of(wave) + wave.op->end);
      wave.jump_to(address);
    };
  });
}

void add_endings(InstructionTable& table) {
  table.add("s_endpgm", [](Decoding& in) {
    skip_operands(in);
    in.op.run = [](Wave& wave, const Args&) { wave.group->end(wave); };
  });
  table.add("s_trap s_sethalt s_setkill", [](Decoding& in) {
    const bool stops = in.take().value != 0 || in.named("trap");
    in.op.run = [stops](Wave& wave, const Args&) {
      if (!stops) return;
      // A failed assertion has just said why.
      const std::optional<Hostcall>& host = wave.worker->dispatch.launch.hostcall;
      const std::string_view said = host ? split(trim(host->printed_errors), '\n').back() : "";
      wave.fail(FindingKind::kTrap, fmt::format("the kernel traps{}{}", said.empty() ? "" : ": ", said));
    };
  });
  table.add("s_code_end", [](Decoding& in) {
    in.op.run = [](Wave& wave, const Args&) { wave.fail(FindingKind::kTrap, "runs past the end of the code"); };
  });
}

using Waits = std::vector<std::pair<Queue, std::uint32_t>>;

void bind_waits(Decoding& in, Waits waits) {
  in.op.category = InstructionClass::kWait;
  skip_operands(in);
  std::erase_if(waits, [](const auto& wait) {
    return wait.second == UINT32_MAX || (wait.first == Queue::kScalar && wait.second != 0);
  });
  if (waits.size() == 1) {
    in.op.run = [only = waits.front()](Wave& wave, const Args&) { wave.wait(only.first, only.second); };
    return;
  }
  in.op.run = [waits = std::move(waits)](Wave& wave, const Args&) {
    for (const auto& [queue, allowed] : waits) wave.wait(queue, allowed);
  };
}

void add_waits(InstructionTable& table) {
  table.add("s_waitcnt", [](Decoding& in) {
    const auto count = [&](std::string_view name) {
      return static_cast<std::uint32_t>(in.statement.number(name, UINT32_MAX));
    };
    bind_waits(in,
               {{Queue::kLoad, count("vmcnt")}, {Queue::kLds, count("lgkmcnt")}, {Queue::kScalar, count("lgkmcnt")}});
  });
  const auto add_wait = [&](std::string_view names, const std::vector<Queue>& queues) {
    table.add(names, [queues](Decoding& in) {
      Waits waits;
      for (const Queue queue : queues) waits.emplace_back(queue, in.first_word & 0xffff);
      bind_waits(in, std::move(waits));
    });
  };
  add_wait("s_wait_loadcnt s_waitcnt_vmcnt", {Queue::kLoad});
  add_wait("s_wait_storecnt s_waitcnt_vscnt", {Queue::kStore});
  add_wait("s_wait_dscnt", {Queue::kLds});
  add_wait("s_wait_kmcnt", {Queue::kScalar});
  add_wait("s_waitcnt_lgkmcnt", {Queue::kLds, Queue::kScalar});
  add_wait("s_wait_asynccnt", {Queue::kAsyncLoad, Queue::kAsyncStore});
  add_wait("s_wait_tensorcnt", {Queue::kTensor});
  add_wait("s_wait_{expcnt,samplecnt,bvhcnt,xcnt,alu,event} s_waitcnt_{expcnt,depctr}", {});
  table.add("s_wait_{load,store}cnt_dscnt", [](Decoding& in) {
    bind_waits(in, {{in.named("load") ? Queue::kLoad : Queue::kStore, in.first_word >> 8 & 63},
                    {Queue::kLds, in.first_word & 63}});
  });
  table.add("s_wait_idle", [](Decoding& in) {
    Waits waits;
    for (int queue = 0; queue < kQueues; ++queue) waits.emplace_back(static_cast<Queue>(queue), 0);
    bind_waits(in, std::move(waits));
  });
}

/// The model has no caches and no timing.
void add_hints(InstructionTable& table) {
  table.add(
      "s_nop v_nop v_pipeflush v_clrexcp s_delay_alu s_clause s_setprio s_setprio_inc_wg s_wakeup s_wakeup_barrier "
      "s_icache_inv "
      "s_{inc,dec}perflevel s_ttracedata{,_imm} s_set_inst_prefetch_distance s_dcache_{inv,wb}{,_vol} "
      "s_dcache_discard{,_x2} "
      "s_gl1_inv s_atc_probe{,_buffer} s_prefetch_{inst,data}{,_pc_rel} s_buffer_prefetch_data "
      "{global,flat}_prefetch_b8 "
      "s_sendmsg s_version ds_nop",
      [](Decoding& in) {
        skip_operands(in);
        in.op.run = [](Wave&, const Args&) {};
      });
  table.add("s_sleep s_sleep_var s_monitor_sleep", [](Decoding& in) {
    skip_operands(in);
    in.op.run = [](Wave& wave, const Args&) { wave.state = Wave::State::kYielding; };
  });
  table.add("buffer_{inv,invl2,wbl2,wbinvl1,wbinvl1_vol,gl0_inv,gl1_inv} global_{inv,wb,wbinv}", [](Decoding& in) {
    skip_operands(in);
    const bool as_store = in.named("global_wb");
    in.op.run = [as_store](Wave& wave, const Args&) { wave.issue(as_store ? Queue::kStore : Queue::kLoad); };
  });
}

}  // namespace

void add_program_flow(InstructionTable& table) {
  for (const auto add : {add_branches, add_endings, add_waits, add_hints}) add(table);
}

}  // namespace wavemma::engine
