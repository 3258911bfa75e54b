#include "wavemma/sim/launch/memory/global_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace wavemma::engine {

Region::Region(const Allocation& whole, bool is_written)
    : allocation(whole),
      written(whole.is_output ? whole.bytes.size() : 0),
      state_(is_written ? State::kWritten : State::kUntouched),
      pages_(whole.read_only ? 0 : whole.bytes.size() / kPageBytes + 1) {}

std::span<std::byte> Region::bytes_of(const Page& page) const {
  const std::span<std::byte> rest = allocation.bytes.subspan(page.number * kPageBytes);
  return rest.first(std::min<std::size_t>(rest.size(), kPageBytes));
}

Region::Page& Region::add_page(std::uint64_t number) {
  const std::scoped_lock lock(mutex_);
  if (Page* const known = pages_[number].load()) return *known;
  Page& page = *kept_.emplace_back(std::make_unique_for_overwrite<Page>());
  page.number = number;
  std::ranges::copy(bytes_of(page), page.content.begin());
  pages_[number].store(&page, std::memory_order_release);
  return page;
}

void Region::undo() {
  for (const std::unique_ptr<Page>& page : kept_)
    std::memcpy(bytes_of(*page).data(), page->content.data(), bytes_of(*page).size());
}

Region* GlobalMemory::region_at(std::uint64_t address) {
  const Allocation* const allocation = space.find(address);
  if (allocation == nullptr) return nullptr;
  const bool is_written =
      allocation->is_output || allocation->is_mailbox || attempt_.written.contains(allocation->address);
  const std::scoped_lock lock(mutex_);
  return &regions_.try_emplace(allocation, *allocation, is_written).first->second;
}

void GlobalMemory::commit(Footprint& footprint) {
  const std::scoped_lock lock(mutex_);
  if (footprint.commit()) throw Restart{.careful = true};
}

void GlobalMemory::undo() {
  for (auto& entry : regions_) entry.second.undo();
}

std::optional<Finding> GlobalMemory::check_written(std::uint64_t address) {
  const Region* const region = region_at(address);
  if (region == nullptr || region->written.empty()) return std::nullopt;
  const std::vector<std::uint8_t>& written = region->written;
  const auto* const first = static_cast<const std::uint8_t*>(std::memchr(written.data(), 0, written.size()));
  if (first == nullptr) return std::nullopt;
  const int size = region->allocation.element_bytes;
  std::int64_t count = 0;
  for (auto element = written.begin(); written.end() - element >= size; element += size)
    count += std::find(element, element + size, 0) != element + size ? 1 : 0;
  return Finding{.kind = FindingKind::kUnwrittenOutput,
                 .severity = Severity::kWarning,
                 .message = fmt::format("{} of the {} {} of {} were never written; the first is number {}", count,
                                        written.size() / size, size == 1 ? "bytes" : "elements",
                                        region->allocation.name, (first - written.data()) / size)};
}

}  // namespace wavemma::engine
