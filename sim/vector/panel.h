// The operands of one tile, as the vector kernels read them. A *line* is a row of A or a column of B; a panel holds a
// few lines side by side, k after k, so that neighbouring outputs lie across vector lanes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <new>
#include <vector>

#include "wavemma/isa/formats/format.h"

namespace wavemma {

inline constexpr int kTileRows = 16;
inline constexpr int kFoldedRows = kTileRows / 2;
/// A tile is two vectors of f32 wide.
inline constexpr int kMaxTileCols = 32;
/// The most products that a panel of A holds.
inline constexpr int kMaxPanelProducts = 128;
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

  void fill_with_zeros() { std::ranges::fill(words_, 0); }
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

/// Arrays are indexed by k * lines + line.
struct Panel {
  bool is_a = false;
  int lines = 0;
  int depth = 0;  ///< How many k are in use; for a sparse A, stored values.

  /// For a tile of 16 columns, where vectors have 16 lanes. Its lower eight rows take the place of a right half.
  bool folded = false;

  // Filled by the caller.
  CodeArray codes;
  CodeArray index;   ///< For a sparse A.
  CodeArray scales;  ///< By K block.

  // Filled by TileEngine::decode, as far as its kernel needs them. Scales and sign modifiers are applied.
  AlignedVector<float> values;
  AlignedVector<double> wide_values;
  /// Two 16-bit alignment terms a word (see lanes-inl.h). In A both are the line's; in B they belong to lines j and
  /// j + lines / 2, so B has half as many words.
  AlignedVector<std::uint32_t> terms;
  /// For each stored value of a sparse A, the k of B's panel that it meets, times half the lines of that panel.
  AlignedVector<std::uint32_t> meets;
  /// Every value of a line is below 2^top in magnitude, and a multiple of 2^bottom.
  alignas(kVectorAlignment) std::array<std::int32_t, kMaxTileCols> top{};
  alignas(kVectorAlignment) std::array<std::int32_t, kMaxTileCols> bottom{};
};

/// The `top` of a line that no kernel takes: it holds an infinity, a NaN or an extreme exponent.
inline constexpr int kIrregularTop = 10000;

}  // namespace wavemma
