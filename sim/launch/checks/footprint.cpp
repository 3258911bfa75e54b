#include "wavemma/sim/launch/checks/footprint.h"

#include <algorithm>

#include "wavemma/sim/launch/machine/lanes.h"

namespace wavemma::engine {

void Footprint::add(PageUses& page, std::uint64_t begin, std::uint64_t end, Use use) {
  if (&page != last_page_) {
    Entry*& entry = entries_[&page];
    if (entry == nullptr) entry = entries_.size() <= pool_.size() ? &pool_[entries_.size() - 1] : &pool_.emplace_back();
    last_page_ = &page;
    last_entry_ = entry;
  }
  for (std::uint64_t line = begin / 64; line * 64 < end; ++line) {
    const auto below = [&](std::uint64_t limit) {
      return low_bits(static_cast<int>(std::max(limit, line * 64) - line * 64));
    };
    last_entry_->uses[line][static_cast<std::size_t>(use)] |= below(end) & ~below(begin);
    last_entry_->lines |= std::uint64_t{1} << line;
  }
}

bool Footprint::commit() {
  std::uint64_t conflicts = 0;
  for (const auto& touched : entries_) {
    for_each_lane(std::exchange(touched.second->lines, 0), [&](int line) {
      const auto [read, written, updated] = std::exchange(touched.second->uses[line], {});
      auto& [all_read, all_written, all_updated] = (*touched.first)[line];
      conflicts |= (all_written & (read | written | updated)) | (all_read & (written | updated)) |
                   (all_updated & (read | written));
      all_read |= read;
      all_written |= written;
      all_updated |= updated;
    });
  }
  entries_.clear();
  last_page_ = nullptr;
  return conflicts != 0;
}

}  // namespace wavemma::engine
