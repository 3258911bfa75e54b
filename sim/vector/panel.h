// The operands of one tile, as the vector kernels read them. A *line* is a row of A or a column of B; a panel holds a
// few lines side by side, k after k, so that neighbouring outputs lie across vector lanes.
#pragma once

#include <cstdint>
#include <memory>

#include "wavemma/isa/instruction.h"
#include "wavemma/sim/vector/code_array.h"

namespace wavemma {

inline constexpr int kTileRows = 16;
inline constexpr int kFoldedRows = kTileRows / 2;
/// A tile is two vectors of f32 wide.
inline constexpr int kMaxTileCols = 32;
/// The most products that a panel of rows holds.
inline constexpr int kMaxPanelProducts = 128;

/// See Panel::signs.
inline constexpr int kSignsInWord = 8;

/// An aligned array that is allocated when it is first needed, and never cleared.
template <class T>
class Scratch {
 public:
  [[nodiscard]] T* data() const { return memory_.get(); }
  /// Every call must give the same count.
  T* allocated(std::size_t count) {
    if (!memory_) memory_.reset(VectorAllocator<T>().allocate(count));
    return data();
  }

 private:
  struct Release {
    void operator()(T* memory) const { VectorAllocator<T>().deallocate(memory, 0); }
  };
  std::unique_ptr<T, Release> memory_;
};

/// What a kernel reads of a panel. Scales and sign modifiers are applied. A datapath's kernels use at most one of the
/// narrow forms and one of the wide ones.
enum class PanelForm {
  kCodes,         ///< `values` or `wide_values`, which are the f32 or f64 codes themselves.
  kIntegerPairs,  ///< `terms`: two k a word, as i16. A sparse operand is made dense.
  kFlushed,       ///< `values`, with +0 for every zero and subnormal.
  kNarrow,        ///< `values` and `terms`. Subnormals of bf16 and xf32 are flushed.
  kPaired,        ///< As kNarrow, but with the terms of two k in the place of the first.
  kWide,          ///< `wide_values` and `wide_terms`.
  kSigned,        ///< As kWide, but values are nudged, and a term's last bit is the sign. It also fills `signs`.
  kNudged,        ///< As kWide, but bf16's subnormals are flushed, and values are then nudged.
};

/// The range of a panel's values.
struct Bounds {
  int top = 0;     ///< Every finite value is below 2^top in magnitude,
  int bottom = 0;  ///< and a multiple of 2^bottom.
  bool finite = true;
  bool has_zeros = false;  ///< Flushed values count. Known only in the wide forms.
  bool narrow = true;      ///< Normal f32 and their alignment terms can hold them.
};

/// Arrays are indexed by k * lines + line.
struct Panel {
  Operand operand = Operand::kA;
  /// Its lines are the tile's rows, whose values are broadcast. They are A's unless the product is transposed.
  bool is_rows = false;
  int lines = 0;
  int capacity = 0;  ///< The largest depth.
  int depth = 0;     ///< How many k are in use; for a sparse A, stored values.

  /// For a tile of 16 columns, where vectors have 16 lanes. Its lower eight rows take the place of a right half.
  bool folded = false;

  // Filled by the caller.
  bool is_reused = false;  ///< It serves so many tiles that the time to decode it hardly counts.
  CodeArray codes;
  CodeArray index;   ///< For a sparse A.
  CodeArray scales;  ///< By K block.

  // Filled by the engine, as far as its kernels need them.
  std::uint32_t decoded_forms = 0;  ///< A bit for each PanelForm.
  Bounds bounds;
  Scratch<float> values;
  Scratch<double> wide_values;
  /// Two 16-bit alignment terms a word (see lanes-inl.h and wide-inl.h). Among rows both are the line's; among columns
  /// they belong to two lines, so there are half as many words.
  Scratch<std::uint32_t> terms;
  Scratch<std::uint32_t> wide_terms;
  /// Packed as terms are, for every eight k: the signs of the first four in one byte, and the others' in the next.
  Scratch<std::uint32_t> signs;
  /// For each stored value of a sparse A, the k of B's panel that it meets, times half the lines of that panel.
  Scratch<std::uint32_t> meets;
};

}  // namespace wavemma
