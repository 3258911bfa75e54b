// Groups of work-items: the grid, a workgroup, and any set of one wave's lanes.
#pragma once

#include <hip/hip_runtime.h>

#ifdef __HIP__

#include <wavemma_hip/grid_barrier.h>

namespace cooperative_groups {

/// Any group. The classes below add no state but a tile's place in its parent, so they can be passed as this one.
class thread_group {
 public:
  WAVEMMA_DEVICE uint32_t size() const { return size_; }
  WAVEMMA_DEVICE uint32_t num_threads() const { return size_; }
  WAVEMMA_DEVICE uint32_t thread_rank() const { return rank_; }
  WAVEMMA_DEVICE bool is_valid() const { return scope_ != Scope::kGrid || wavemma_hip::cooperative_grid() != nullptr; }
  WAVEMMA_DEVICE void sync() const {
    if (scope_ == Scope::kGrid) wavemma_hip::grid_barrier();
    if (scope_ == Scope::kWorkgroup) __syncthreads();
    if (scope_ == Scope::kWave) __syncwarp();
  }

 protected:
  enum class Scope { kGrid, kWorkgroup, kWave };
  WAVEMMA_DEVICE thread_group(Scope scope, uint32_t size, uint32_t rank, uint64_t lanes = ~uint64_t{0})
      : scope_(scope), size_(size), rank_(rank), lanes_(lanes) {}

  Scope scope_;
  uint32_t size_;
  uint32_t rank_;
  uint64_t lanes_;  ///< Its members within this wave.

  friend class coalesced_group;
};

class thread_block : public thread_group {
 public:
  WAVEMMA_DEVICE thread_block()
      : thread_group(Scope::kWorkgroup, blockDim.x * blockDim.y * blockDim.z,
                     (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) {}

  static WAVEMMA_DEVICE dim3 group_index() { return blockIdx; }
  static WAVEMMA_DEVICE dim3 thread_index() { return threadIdx; }
  static WAVEMMA_DEVICE dim3 group_dim() { return blockDim; }
  static WAVEMMA_DEVICE dim3 dim_threads() { return blockDim; }
  static WAVEMMA_DEVICE uint32_t size() { return thread_block().size_; }
  static WAVEMMA_DEVICE uint32_t num_threads() { return size(); }
  static WAVEMMA_DEVICE uint32_t thread_rank() { return thread_block().rank_; }
  static WAVEMMA_DEVICE void sync() { __syncthreads(); }
};

/// Its `sync` needs a cooperative launch.
class grid_group : public thread_group {
 public:
  WAVEMMA_DEVICE grid_group()
      : thread_group(Scope::kGrid, num_blocks() * thread_block::size(),
                     block_rank() * thread_block::size() + thread_block::thread_rank()) {}

  static WAVEMMA_DEVICE dim3 group_dim() { return gridDim; }
  static WAVEMMA_DEVICE uint32_t num_blocks() { return gridDim.x * gridDim.y * gridDim.z; }
  static WAVEMMA_DEVICE uint32_t block_rank() { return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
};

/// Some lanes of a wave, ranked in their order. Ranks, ballots and matches count members, not lanes.
class coalesced_group : public thread_group {
 public:
  WAVEMMA_DEVICE explicit coalesced_group(uint64_t lanes, uint32_t place = 0, uint32_t places = 1)
      : thread_group(Scope::kWave, __popcll(lanes), __popcll(lanes & (__lanemask_eq() - 1)), lanes),
        place_(place),
        places_(places) {}

  /// The tile of `size` consecutive members of `parent` that this lane is in. `size` is a power of two up to warpSize.
  WAVEMMA_DEVICE coalesced_group(const thread_group& parent, uint32_t size)
      : coalesced_group(tile_of(parent, size), parent.rank_ / size, (parent.size_ + size - 1) / size) {}

  WAVEMMA_DEVICE uint32_t meta_group_rank() const { return place_; }
  WAVEMMA_DEVICE uint32_t meta_group_size() const { return places_; }

  template <class T>
  WAVEMMA_DEVICE T shfl(T value, int rank) const {
    return __shfl(value, __fns64(lanes_, 0, rank % size_ + 1));
  }
  template <class T>
  WAVEMMA_DEVICE T shfl_up(T value, unsigned distance) const {
    return shfl(value, distance <= rank_ ? rank_ - distance : rank_);
  }
  template <class T>
  WAVEMMA_DEVICE T shfl_down(T value, unsigned distance) const {
    return shfl(value, distance < size_ - rank_ ? rank_ + distance : rank_);
  }

  WAVEMMA_DEVICE unsigned long long ballot(int vote) const { return by_rank(__ballot(vote)); }
  WAVEMMA_DEVICE int any(int vote) const { return __any_sync(lanes_, vote); }
  WAVEMMA_DEVICE int all(int vote) const { return __all_sync(lanes_, vote); }
  template <class T>
  WAVEMMA_DEVICE unsigned long long match_any(T value) const {
    return by_rank(__match_any(value));
  }
  template <class T>
  WAVEMMA_DEVICE unsigned long long match_all(T value, int& all_equal) const {
    return by_rank(__match_all_sync(lanes_, value, &all_equal));
  }

  /// The members that vote as this lane does.
  WAVEMMA_DEVICE coalesced_group agreeing(bool vote) const {
    const uint64_t ayes = __ballot(vote);
    return coalesced_group(lanes_ & (vote ? ayes : ~ayes));
  }

 private:
  static WAVEMMA_DEVICE uint64_t tile_of(const thread_group& parent, uint32_t size) {
    if (parent.scope_ != Scope::kWave) return ~uint64_t{0} >> (64 - size) << (__lane_id() & -size);
    uint64_t tile = 0;
    uint32_t rank = 0;
    for (uint64_t left = parent.lanes_; left != 0; left &= left - 1) {
      if (rank++ / size == parent.rank_ / size) tile |= left & -left;
    }
    return tile;
  }

  WAVEMMA_DEVICE uint64_t by_rank(uint64_t by_lane) const {
    uint64_t result = 0;
    uint32_t rank = 0;
    for (uint64_t left = lanes_; left != 0; left &= left - 1)
      result |= uint64_t{(by_lane & left & -left) != 0} << rank++;
    return result;
  }

  uint32_t place_;
  uint32_t places_;
};

using tiled_group = coalesced_group;

/// An aligned run of lanes, whose shuffles need no search.
template <unsigned kSize, class Parent = void>
class thread_block_tile : public coalesced_group {
  static_assert(kSize != 0 && kSize <= 64 && (kSize & (kSize - 1)) == 0, "a tile's size is a power of two up to 64");

 public:
  WAVEMMA_DEVICE explicit thread_block_tile(const thread_group& parent) : coalesced_group(parent, kSize) {}
  template <class Other>
  WAVEMMA_DEVICE thread_block_tile(const thread_block_tile<kSize, Other>& other) : coalesced_group(other) {}

  static WAVEMMA_DEVICE constexpr uint32_t size() { return kSize; }
  static WAVEMMA_DEVICE constexpr uint32_t num_threads() { return kSize; }
  static WAVEMMA_DEVICE uint32_t thread_rank() { return __lane_id() % kSize; }

#define WAVEMMA_SHUFFLE(name, Source)                   \
  template <class T>                                    \
  WAVEMMA_DEVICE T name(T value, Source source) const { \
    return __##name(value, source, kSize);              \
  }
  WAVEMMA_SHUFFLE(shfl, int)
  WAVEMMA_SHUFFLE(shfl_up, unsigned)
  WAVEMMA_SHUFFLE(shfl_down, unsigned)
  WAVEMMA_SHUFFLE(shfl_xor, unsigned)
#undef WAVEMMA_SHUFFLE
};

WAVEMMA_DEVICE grid_group this_grid() { return {}; }
WAVEMMA_DEVICE thread_block this_thread_block() { return {}; }
WAVEMMA_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
WAVEMMA_DEVICE coalesced_group this_thread() { return coalesced_group(__lanemask_eq()); }

WAVEMMA_DEVICE tiled_group tiled_partition(const thread_group& parent, unsigned size) { return {parent, size}; }
template <unsigned kSize, class Parent>
WAVEMMA_DEVICE thread_block_tile<kSize, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<kSize, Parent>(static_cast<const thread_group&>(parent));
}
WAVEMMA_DEVICE coalesced_group binary_partition(const coalesced_group& parent, bool vote) {
  return parent.agreeing(vote);
}

WAVEMMA_DEVICE uint32_t group_size(const thread_group& group) { return group.size(); }
WAVEMMA_DEVICE uint32_t thread_rank(const thread_group& group) { return group.thread_rank(); }
WAVEMMA_DEVICE bool is_valid(const thread_group& group) { return group.is_valid(); }
WAVEMMA_DEVICE void sync(const thread_group& group) { group.sync(); }

}  // namespace cooperative_groups

#endif
