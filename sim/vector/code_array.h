// Arrays that SIMD code loads whole vectors from.
#pragma once

#include <algorithm>
#include <cstdint>
#include <new>
#include <vector>

#include "wavemma/isa/formats/format.h"

namespace wavemma {

inline constexpr std::size_t kVectorAlignment = 64;

template <class T>
struct VectorAllocator {
  using value_type = T;

  VectorAllocator() = default;
  template <class U>
  explicit VectorAllocator(const VectorAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), std::align_val_t{kVectorAlignment}));
  }
  void deallocate(T* memory, std::size_t /*count*/) { ::operator delete(memory, std::align_val_t{kVectorAlignment}); }
  friend bool operator==(VectorAllocator, VectorAllocator) { return true; }
};

template <class T>
using AlignedVector = std::vector<T, VectorAllocator<T>>;

/// Codes in 32-bit words: one word each, or two for f64.
class CodeArray {
 public:
  CodeArray() = default;
  CodeArray(const Format& format, std::size_t count) : wide_(format.width() > 32), words_(wide_ ? 2 * count : count) {}

  [[nodiscard]] bool wide() const { return wide_; }
  [[nodiscard]] bool empty() const { return words_.empty(); }
  [[nodiscard]] std::size_t size() const { return wide_ ? words_.size() / 2 : words_.size(); }
  /// The words from code number `at` on.
  [[nodiscard]] std::uint32_t* words(std::size_t at = 0) { return words_.data() + (wide_ ? 2 * at : at); }
  [[nodiscard]] const std::uint32_t* words(std::size_t at = 0) const { return words_.data() + (wide_ ? 2 * at : at); }

  /// Keeps its memory where that is large enough.
  void assign_zeros(const Format& format, std::size_t count) {
    wide_ = format.width() > 32;
    words_.assign(wide_ ? 2 * count : count, 0);
  }
  void fill_with_zeros() { std::ranges::fill(words_, 0); }
  /// The code must be 0 for f64.
  void fill(std::size_t at, std::size_t count, Code code) {
    std::fill(words(at), words(at + count), static_cast<std::uint32_t>(code));
  }
  [[nodiscard]] Code get(std::size_t at) const {
    return wide_ ? words_[2 * at] | Code{words_[2 * at + 1]} << 32 : words_[at];
  }
  void set(std::size_t at, Code code) {
    *words(at) = static_cast<std::uint32_t>(code);
    if (wide_) words_[2 * at + 1] = static_cast<std::uint32_t>(code >> 32);
  }

 private:
  bool wide_ = false;
  AlignedVector<std::uint32_t> words_;
};

}  // namespace wavemma
