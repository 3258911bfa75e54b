#include "wavemma/sim/launch/memory/pages.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <new>

namespace wavemma::engine {
namespace {

constexpr std::size_t kGapAfterPages = std::size_t{1} << 20;
/// Linux allows a process 65,530 mappings, and each freed allocation may be one.
constexpr std::size_t kMaxFreedAllocations = 4096;
constexpr std::size_t kMaxFreedBytes = std::size_t{64} << 30;

std::size_t mapped_bytes(const Pages& pages) { return pages.bytes().size() + kGapAfterPages; }

/// Under `ulimit -v`, most of the address space is left to the program.
std::size_t max_freed_bytes() {
  rlimit limit{.rlim_cur = RLIM_INFINITY, .rlim_max = RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return std::min<std::size_t>(kMaxFreedBytes, limit.rlim_cur / 16);
}

}  // namespace

Pages::Pages(std::size_t bytes) {
  if (bytes > SIZE_MAX - kGapAfterPages) throw std::bad_alloc();
  void* const start = mmap(nullptr, bytes + kGapAfterPages, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  bytes_ = {static_cast<std::byte*>(start), bytes};
}

Pages::~Pages() {
  if (bytes_.data() != nullptr) munmap(bytes_.data(), mapped_bytes(*this));
}

void Quarantine::add(NamedPages freed) {
  const std::size_t bytes = mapped_bytes(freed.pages);
  // A mapping without access in its place gives the memory back, and keeps the addresses.
  if (mmap(freed.pages.bytes().data(), bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
    return;
  held_.push_back(std::move(freed));
  address_bytes_ += bytes;
  const std::size_t max_bytes = max_freed_bytes();
  while (held_.size() > kMaxFreedAllocations || address_bytes_ > max_bytes) {
    address_bytes_ -= mapped_bytes(held_.front().pages);
    held_.pop_front();
  }
}

const NamedPages* Quarantine::find(std::uint64_t address) const {
  const auto found = std::ranges::find_if(held_, [address](const NamedPages& freed) {
    return address - address_of(freed.pages.bytes().data()) < freed.pages.bytes().size();
  });
  return found == held_.end() ? nullptr : &*found;
}

}  // namespace wavemma::engine
