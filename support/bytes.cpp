#include "wavemma/support/bytes.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <utility>

namespace wavemma {
namespace {

/// Takes what malloc or calloc returned.
std::byte* with_huge_pages(void* memory, std::size_t size) {
  if (memory == nullptr) throw std::bad_alloc();
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = 2 << 20;
  if (void* start = memory; std::align(kHugePage, kHugePage, start, size) != nullptr)
    madvise(start, size, MADV_HUGEPAGE);
#endif
  return static_cast<std::byte*>(memory);
}

}  // namespace

Bytes::Bytes(std::size_t size)
    : data_(size == 0 ? nullptr : with_huge_pages(std::calloc(size, 1), size)), size_(size), capacity_(size) {}

Bytes::Bytes(std::span<const std::byte> bytes) { append(bytes); }

Bytes::~Bytes() { std::free(data_); }

Bytes Bytes::uninitialized(std::size_t size) {
  Bytes bytes;
  bytes.grow_by(size);
  return bytes;
}

void Bytes::reserve(std::size_t capacity) {
  if (capacity <= capacity_) return;
  std::byte* const larger = with_huge_pages(std::malloc(capacity), capacity);
  std::copy_n(data_, size_, larger);
  std::free(std::exchange(data_, larger));
  capacity_ = capacity;
}

void Bytes::resize(std::size_t size) {
  if (const std::size_t had = size_; size > had) std::fill_n(grow_by(size - had), size - had, std::byte{});
  size_ = size;
}

void Bytes::append(std::span<const std::byte> more) { std::copy_n(more.data(), more.size(), grow_by(more.size())); }

void Bytes::swap(Bytes& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(capacity_, other.capacity_);
}

std::byte* Bytes::grow_by(std::size_t count) {
  if (size_ + count > capacity_) reserve(std::max(size_ + count, 2 * size_));
  return data_ + std::exchange(size_, size_ + count);
}

bool operator==(const Bytes& a, const Bytes& b) {
  return a.size_ == b.size_ && (a.empty() || std::memcmp(a.data_, b.data_, a.size_) == 0);
}

}  // namespace wavemma
