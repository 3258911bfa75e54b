// The ordinary arithmetic around the matrix instructions: adding partial sums, alpha and beta, the output's format.
// These functions need a DefaultFloatEnvironment.
#pragma once

#include "wavemma/sim/gemm/schedule.h"
#include "wavemma/sim/vector/code_array.h"

namespace wavemma {

/// The format that a kernel computes in after an accumulator of this one: f32, f64 or i32.
[[nodiscard]] const Format& working_format(const Format& accumulator);

/// Converts codes to their working format, which is exact.
void widen(const Format& format, CodeArray& codes);

/// sums += more, as add_codes does it, in a working format.
void add_into(const Format& format, CodeArray& sums, const CodeArray& more);

/// Turns a finished sum into an element of D.
class Finisher {
 public:
  /// `c` may be absent; it is read only if it comes after the sum.
  Finisher(const Epilogue& epilogue, const Format& sum_format, const Format& d_format, const MatrixView& c);

  /// Whether D's codes are the sums' codes.
  [[nodiscard]] bool changes_nothing() const { return !computes_ && sum_format_ == d_format_; }
  [[nodiscard]] Code finish(Code sum, Index row, Index col) const;

 private:
  template <class T>
  [[nodiscard]] Code scale_and_add(Code sum, Code c) const;

  Epilogue epilogue_;
  const Format& sum_format_;
  const Format& working_;
  const Format& d_format_;
  MatrixView c_;
  Code alpha_;
  Code beta_;
  bool computes_;
};

}  // namespace wavemma
