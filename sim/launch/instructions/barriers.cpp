// Barriers: the workgroup's, whole or split, the named ones, and the cluster's.
#include "wavemma/sim/launch/instructions/decoder.h"
#include "wavemma/sim/launch/machine/workgroup.h"

namespace wavemma::engine {
namespace {

/// Binds action(wave, args, the barrier's number). If the operand is M0, it may hold a member count too.
template <class Action>
Binder on_barrier(Action action, bool sets_scc = false) {
  return [=](Decoding& in) {
    in.op.category = InstructionClass::kBarrier;
    if (sets_scc) in.op.args.d[0] = scalar_register(kScc);
    if (in.operands_left() == 2) in.op.args.d[0] = in.take();
    if (in.operands_left() == 1) in.op.args.s[0] = in.take();
    in.op.run = [action](Wave& wave, const Args& args) {
      const std::uint64_t operand = wave.read(args.s[0]);
      action(wave, args, static_cast<int>(args.s[0].is_register() ? operand & 31 : sign_extended(operand, 16)));
    };
  };
}

void take_member_count(Wave& wave, const Args& args, int id) {
  const int count = args.s[0].is_register() ? static_cast<int>(wave.read(args.s[0]) >> 16 & 127) : 0;
  if (Barrier* const barrier = wave.group->barrier(id); barrier != nullptr && id > 0 && count != 0)
    barrier->members = count;
}

void signal_barrier(Wave& wave, const Args& args, int id) {
  take_member_count(wave, args, id);
  wave.write(args.d[0], wave.group->signal(wave, id));
}

void leave_barrier(Wave& wave, const Args& args, int /*id*/) {
  Barrier* const barrier = wave.group->barrier(std::exchange(wave.named_barrier, 0));
  wave.write(args.d[0], barrier != nullptr && --barrier->members == 0);
  if (barrier != nullptr) barrier->complete_if_full(wave.group->wave_count());
}

}  // namespace

void add_barriers(InstructionTable& table) {
  table.add("s_barrier", on_barrier([](Wave& wave, const Args& /*args*/, int /*id*/) {
              wave.group->signal(wave, Workgroup::kOwnBarrier);
              wave.group->wait(wave, Workgroup::kOwnBarrier);
            }));
  table.add("s_barrier_signal", on_barrier(signal_barrier));
  table.add("s_barrier_signal_isfirst", on_barrier(signal_barrier, true));
  table.add("s_barrier_wait", on_barrier([](Wave& wave, const Args& /*args*/, int id) { wave.group->wait(wave, id); }));
  table.add("s_barrier_leave", on_barrier(leave_barrier, true));
  table.add("s_barrier_init", on_barrier([](Wave& wave, const Args& args, int id) {
              take_member_count(wave, args, id);
              if (Barrier* const barrier = wave.group->barrier(id); barrier != nullptr && id > 0)
                barrier->signalled = 0;
            }));
  table.add("s_barrier_join", on_barrier([](Wave& wave, const Args& /*args*/, int id) {
              const Barrier* const barrier = id > 0 ? wave.group->barrier(id) : nullptr;
              wave.named_barrier = barrier != nullptr ? id : 0;
              wave.barriers_passed[1] = barrier != nullptr ? barrier->rounds : 0;
            }));
  table.add("s_get_barrier_state", on_barrier([](Wave& wave, const Args& args, int id) {
              const Barrier* const barrier = wave.group->barrier(id);
              wave.write(args.d[0], barrier == nullptr ? 0 : barrier->signalled << 16 | barrier->members << 4 | 1);
              wave.issue(Queue::kScalar, args.d[0]);
            }));
}

}  // namespace wavemma::engine
