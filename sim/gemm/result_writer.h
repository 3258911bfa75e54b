// The epilogue on many sums at once, in SIMD. It gives what Finisher gives, and needs a DefaultFloatEnvironment.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "wavemma/sim/conversion/converter.h"
#include "wavemma/sim/gemm/schedule.h"

namespace wavemma {

/// A tile's rows are too short to pay for a conversion each, so this collects them.
class ResultWriter {
 public:
  static constexpr Index kCapacity = 1024;

  /// `c` may be absent; it is read only if it comes after the sum.
  ResultWriter(const Epilogue& epilogue, const Format& sum_format, const Format& d_format, const MatrixView& c);

  /// Takes up to kCapacity sums of one row, as a CodeArray holds them. Their elements go `stride` entries apart from
  /// `out` on, by the next flush.
  void add(const std::uint32_t* sums, Index row, std::span<const Index> cols, std::byte* out, Index stride);
  void flush();

 private:
  struct Run {
    std::byte* out;
    Index stride;
    Index count;
  };
  using Buffer = std::array<std::byte, kCapacity * sizeof(Code)>;

  template <class T>
  void scale_and_add(const std::byte* sums, const std::byte* c, std::byte* out) const;

  Epilogue epilogue_;
  const Format& sum_format_;
  const Format& working_;
  const Format& d_format_;
  MatrixView c_;
  Index word_bytes_;  ///< What a sum takes.

  Index count_ = 0;
  std::size_t run_count_ = 0;
  std::array<Run, 64> runs_;
  Buffer sums_;
  Buffer c_codes_;
};

}  // namespace wavemma
