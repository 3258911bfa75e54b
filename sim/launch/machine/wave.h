// A wave's state.
#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "wavemma/sim/launch/checks/clocks.h"
#include "wavemma/sim/launch/checks/doubts.h"
#include "wavemma/sim/launch/machine/lanes.h"
#include "wavemma/sim/launch/memory/scratch.h"
#include "wavemma/sim/launch/program/program.h"
#include "wavemma/sim/vector/code_array.h"

namespace wavemma::engine {

class Workgroup;
struct Worker;

/// The MODE register.
struct WaveMode {
  static constexpr Word kDx10Clamp = 1 << 8;
  static constexpr Word kIeee = 1 << 9;
  static constexpr Word kFp16Overflow = 1 << 23;
  // These two are CDNA's.
  static constexpr Word kIndexing = 1 << 27;
  static constexpr Word kSkipVectors = 1 << 28;

  Word bits = 0;

  [[nodiscard]] bool has(Word bit) const { return (bits & bit) != 0; }
  /// 0 is to nearest even, 1 up, 2 down and 3 toward zero. f64 and the 16-bit types share their fields.
  [[nodiscard]] int rounding(Type type) const { return static_cast<int>(bits >> (type == Type::kF32 ? 0 : 2) & 3); }
  [[nodiscard]] bool flushes_inputs(Type type) const {
    return type != Type::kBf16 && !has(type == Type::kF32 ? 1 << 4 : 1 << 6);
  }
  [[nodiscard]] bool flushes_results(Type type) const {
    return type != Type::kBf16 && !has(type == Type::kF32 ? 1 << 5 : 1 << 7);
  }
};

/// A finding that holds only if the value that `load` gave this wave turns out to be used.
struct Suspicion {
  const Op* load;
  const Op* op;
  Finding finding;
};

struct Wave {
  enum class State {
    kRunning,
    kYielding,   ///< It lets the others run first.
    kAtBarrier,  ///< Its next instruction is the wait.
    kEnded,
  };

  /// They follow the vector registers that the code may use, and hold the source that DPP has moved.
  static constexpr int kSpareRegisters = 2;

  // Fixed for a launch.
  int lanes = 64;
  int index = 0;  ///< In its workgroup.
  LaneMask launched = 0;
  Workgroup* group = nullptr;
  Worker* worker = nullptr;
  const InstructionSet* set = nullptr;

  // What the guides describe.
  AlignedVector<Word> vectors;  ///< Register by register, lane 0 first.
  std::array<Word, kRegisterCount - kFirstSgpr> scalars{};
  WaveMode mode;
  /// What `s_set_vgpr_msb` adds to the VGPRs of each Field.
  std::array<std::uint16_t, 4> vgpr_offsets{};
  const Op* op = nullptr;  ///< The one that is running.
  const Op* next = nullptr;
  State state = State::kEnded;
  std::uint64_t clock = 0;  ///< Counts instructions.
  Scratch scratch;
  int named_barrier = 0;  ///< The one that it has joined.
  /// How often the workgroup's, the named and the cluster's barrier had completed when it last passed them.
  std::array<std::uint32_t, 3> barriers_passed{};
  std::uint32_t signalled_round = 0;  ///< The round of the workgroup's barrier that it last signalled, from 1.

  // What the checks keep.
  Counters counters;
  Clocks clocks;  ///< Its own DS instructions count as complete, since they run in order.
  Doubts doubts;
  std::vector<Suspicion> suspicions;
  /// Its DS instructions before the last backward branch. LLVM 22 can drop the wait of a barrier at the head of a loop.
  std::uint32_t lds_before_loop = 0;
  LaneMask lanes_accessed = 0;  ///< By the last memory instruction, without those that a range check dropped.
  struct {
    const Op* op = nullptr;
    LaneMask lanes = 0;
  } missed_barrier;  ///< The last barrier that only some lanes reached, and the others.
  std::unordered_map<const Op*, std::uint64_t> last_polled;  ///< A hash of what each coherent load last gave.
  int fruitless_polls = 0;

  [[nodiscard]] const Program& program() const;
  [[nodiscard]] const InstructionSet& rules() const { return *set; }
  [[nodiscard]] LaneMask all_lanes() const { return low_bits(lanes); }

  [[nodiscard]] Word* vector(int reg) { return vectors.data() + static_cast<std::ptrdiff_t>(reg) * lanes; }
  [[nodiscard]] Word& scalar(int reg) { return scalars[reg - kFirstSgpr]; }
  [[nodiscard]] Word scalar(int reg) const { return scalars[reg - kFirstSgpr]; }
  [[nodiscard]] std::span<Word> words_of(int reg) {
    return reg < kFirstSgpr ? std::span(vector(reg), lanes) : std::span(&scalar(reg), 1);
  }
  [[nodiscard]] std::uint64_t pair(int reg) const { return scalar(reg) | std::uint64_t{scalar(reg + 1)} << 32; }
  [[nodiscard]] LaneMask exec() const { return pair(kExec) & all_lanes(); }

  /// A constant, or up to two scalar registers.
  [[nodiscard]] std::uint64_t read(const Arg& arg) const {
    return arg.words == 0 ? arg.value : arg.words == 1 ? scalar(arg.reg) : pair(arg.reg);
  }
  void write(const Arg& arg, std::uint64_t value) {
    if (arg.words >= 1) scalar(arg.reg) = static_cast<Word>(value);
    if (arg.words >= 2) scalar(arg.reg + 1) = static_cast<Word>(value >> 32);
  }
  /// One word of any operand in one lane.
  [[nodiscard]] Word read(const Arg& arg, int lane, int word = 0) const {
    if (arg.is_vector()) return vectors[(arg.reg + word) * lanes + lane];
    return arg.is_register() ? scalar(arg.reg + word) : static_cast<Word>(arg.value >> 32 * (word % 2));
  }

  /// Counts an access of the running instruction, and notes that the registers wait for it.
  [[gnu::always_inline]] void issue(Queue queue, const Arg& result = {}) {
    counters.issue(queue, queue == Queue::kLds ? rules().memory.most_lds_in_flight : 63);
    counters.expect(queue, result, result.is_vector() ? exec() : ~LaneMask{0}, *op);
    note_completed(queue);
  }
  /// Completes all but the newest `allowed` of the queue.
  void wait(Queue queue, std::uint32_t allowed) {
    counters.wait(queue, allowed);
    note_completed(queue);
  }
  void note_completed(Queue queue) {
    std::uint32_t& own = clocks.completed[stream_of(index, queue)];
    own = std::max(own, counters.completed(queue));
  }
  /// Adds its clocks, with its own accesses so far, to those of a barrier.
  void release(Clocks& into, bool follows_own_lds = false) const;
  void acquire(const Clocks& from);

  /// An address of the code object.
  void jump_to(std::uint64_t address);

  /// A finding at the running instruction. `message` is called only for the first of its kind there.
  void report(FindingKind kind, Severity severity, int lane, const std::function<std::string()>& message) const;
  /// The same, but only if `reader`, which may be this wave, goes on to use what `load` gave it.
  void suspect(Wave& reader, const Op& load, FindingKind kind, Severity severity, int lane,
               const std::function<std::string()>& message);
  /// Reports an error that ends the launch.
  [[noreturn]] void fail(FindingKind kind, const std::string& message) const;
  /// Throws Error, with the place: the model cannot do what the instruction asks.
  [[noreturn]] void refuse(const std::string& message) const;
};

/// Runs up to `count` instructions, while the wave's state is kRunning.
void run_instructions(Wave& wave, int count);

}  // namespace wavemma::engine
