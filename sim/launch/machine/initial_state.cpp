// A wave's first state, as "Initial Kernel Execution State" in LLVM's AMDGPU guide has it.
#include <algorithm>

#include "wavemma/sim/launch/machine/dispatch.h"

namespace wavemma::engine {
namespace {

/// For recursion and calls through pointers, whose need no compiler knows.
constexpr std::uint64_t kDynamicStackBytes = 128 << 10;

constexpr bool has_bit(Word word, int bit) { return (word >> bit & 1) != 0; }

void set_user_sgprs(Wave& wave, const Descriptor& descriptor, const Launch& launch) {
  int next = kFirstSgpr;
  const auto put = [&](int property, std::initializer_list<std::uint64_t> pairs) {
    if (!has_bit(descriptor.properties, property)) return;
    for (const std::uint64_t pair : pairs) wave.write(scalar_register(std::exchange(next, next + 2), 2), pair);
  };
  // A resource that swizzles words, 64 lanes side by side, and adds the lane's number.
  put(0, {kSwizzledScratch | std::uint64_t{1} << 63, 0x00e00000'ffffffff});
  put(1, {launch.packet_address});
  put(2, {launch.queue_address});
  put(3, {launch.kernarg_address});
  put(4, {0});  // The dispatch's number.
  put(5, {kSwizzledScratch});
  if (has_bit(descriptor.properties, 6)) wave.scalar(next++) = descriptor.scratch_bytes;
  for (int i = 0; i < descriptor.preloaded_words() && next < kVcc; ++i) {
    const std::size_t offset = sizeof(Word) * (descriptor.first_preloaded_word() + i);
    if (offset + sizeof(Word) <= launch.kernarg.size())
      std::memcpy(&wave.scalar(next), &launch.kernarg[offset], sizeof(Word));
    ++next;
  }
}

void set_system_sgprs(Wave& wave, const Descriptor& descriptor) {
  const Workgroup& group = *wave.group;
  const DispatchRules& rules = wave.rules().dispatch;
  int next = kFirstSgpr + static_cast<int>(descriptor.rsrc2 >> 1 & (rules.has_clusters ? 63 : 31));
  for (int axis = 0; axis < 3; ++axis) {
    if (has_bit(descriptor.rsrc2, 7 + axis)) wave.scalar(next++) = group.position[axis];
  }
  if (has_bit(descriptor.rsrc2, 10))
    wave.scalar(next) = (wave.index == 0 ? 1U << 31 : 0) | wave.index << 20 | group.wave_count();
  // The wave's offset in scratch memory may follow. It is zero, since each wave has its own.
  if (!rules.has_ids_in_ttmps) return;
  const Dim3& size = wave.worker->dispatch.cluster_size;
  const Dim3& within = group.position_in_cluster;
  wave.scalar(kFirstTtmp + 6) = within.x | within.y << 4 | within.z << 8 | (size.x - 1) << 12 | (size.y - 1) << 16 |
                                (size.z - 1) << 20 | (size.volume() - 1) << 24;
  wave.scalar(kFirstTtmp + 7) = (group.position.y / size.y & 0xffff) | group.position.z / size.z << 16;
  wave.scalar(kFirstTtmp + 8) = 1U << 30 | wave.index << 25;
  wave.scalar(kFirstTtmp + 9) = group.position.x / size.x;
}

void set_item_ids(Wave& wave) {
  const Word* const packed = &wave.worker->dispatch.launch.item_ids[static_cast<std::size_t>(wave.index) * wave.lanes];
  // Y and Z are zero unless the descriptor asks for them. Compilers rely on that, and do not mask X.
  const int axes = std::min(static_cast<int>(wave.program().descriptor.rsrc2 >> 11 & 3) + 1, 3);
  std::transform(packed, packed + wave.lanes, wave.vector(0), [=](Word ids) { return ids & low_bits(10 * axes); });
  if (wave.rules().dispatch.packs_item_ids) return;
  for (int axis = 0; axis < axes; ++axis)
    std::transform(packed, packed + wave.lanes, wave.vector(axis), [&](Word ids) { return ids >> 10 * axis & 0x3ff; });
}

WaveMode initial_mode(Word rsrc1, const LaneFeatures& features) {
  WaveMode mode{rsrc1 >> 12 & 0xff};
  if (features.has_ieee_mode && has_bit(rsrc1, 21)) mode.bits |= WaveMode::kDx10Clamp;
  if (features.has_ieee_mode && has_bit(rsrc1, 23)) mode.bits |= WaveMode::kIeee;
  if (has_bit(rsrc1, 26)) mode.bits |= WaveMode::kFp16Overflow;
  return mode;
}

}  // namespace

void initialise(Wave& wave) {
  const Program& program = wave.program();
  const Descriptor& descriptor = program.descriptor;
  std::ranges::fill(wave.vectors, 0);
  wave.scalars = {};
  set_user_sgprs(wave, descriptor, wave.worker->dispatch.launch);
  set_system_sgprs(wave, descriptor);
  set_item_ids(wave);
  for (const auto& [reg, value] : {std::pair{kExec, wave.launched},
                                   {kSharedBase, kSharedAperture},
                                   {kSharedLimit, kSharedAperture + UINT32_MAX},
                                   {kPrivateBase, kPrivateAperture},
                                   {kPrivateLimit, kPrivateAperture + UINT32_MAX}}) {
    wave.write(scalar_register(reg, 2), value);
  }
  wave.mode = initial_mode(descriptor.rsrc1, wave.rules().lanes);
  wave.vgpr_offsets = {};
  wave.op = wave.next = program.entry;
  wave.state = Wave::State::kRunning;
  wave.clock = 0;
  wave.scratch.reset(descriptor.scratch_bytes + (descriptor.has_dynamic_stack() ? kDynamicStackBytes : 0));
  wave.named_barrier = 0;
  wave.barriers_passed = {};
  wave.signalled_round = 0;

  wave.counters.reset();
  wave.clocks.clear(wave.group->wave_count());
  wave.clocks.completed[stream_of(wave.index, Queue::kLds)] = UINT32_MAX;
  wave.doubts.reset();
  wave.lds_before_loop = 0;
  wave.missed_barrier = {};
  if (!wave.last_polled.empty()) wave.last_polled.clear();
  wave.fruitless_polls = 0;
}

}  // namespace wavemma::engine
