#include "wavemma/sim/launch/memory/scratch.h"

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/sim/launch/machine/workgroup.h"

namespace wavemma::engine {

void Scratch::reset(std::uint64_t limit) {
  limit_ = limit;
  std::ranges::fill(bytes_, std::byte{0});
}

void Scratch::grow(std::uint64_t bytes, int lanes) {
  const std::uint64_t stride = std::bit_ceil(std::max<std::uint64_t>(bytes, 64)) + 16;  // Spreads lanes over the cache.
  std::vector<std::byte> grown(stride * lanes);
  for (int lane = 0; lane < lanes; ++lane) std::copy_n(bytes_.data() + lane * stride_, stride_, &grown[lane * stride]);
  bytes_ = std::move(grown);
  stride_ = stride;
}

void Scratch::locate(Wave& wave, Access& access) {
  std::uint64_t end = 0;
  for_each_lane(access.lanes,
                [&](int lane) { end = std::max(end, std::min(access.addresses[lane] + access.bytes, limit_)); });
  if (end > stride_) grow(end, wave.lanes);
  for_each_lane(access.lanes, [&](int lane) {
    const std::uint64_t address = access.addresses[lane];
    const bool inside = address + access.bytes <= limit_;
    access.pointers[lane] = inside ? &bytes_[lane * stride_ + address] : nowhere(access.use);
    if (inside) return;
    wave.report(FindingKind::kOutOfBounds, Severity::kError, lane, [&] {
      return fmt::format("{} {} bytes at offset {}, outside the lane's private memory, which has {} bytes",
                         verb_of(access.use), access.bytes, static_cast<std::int32_t>(address), limit_);
    });
  });
  wave.worker->traffic.scratch.add(access.use != Use::kWrite, access.use != Use::kRead,
                                   std::popcount(access.lanes) * access.bytes);
}

}  // namespace wavemma::engine
