// The ordinary arithmetic around the matrix instructions: adding partial sums, alpha and beta, the output's format.
// These functions need a DefaultFloatEnvironment.
#pragma once

#include "wavemma/sim/gemm/element_rules.h"
#include "wavemma/sim/gemm/schedule.h"
#include "wavemma/sim/vector/code_array.h"

namespace wavemma {

/// The format that a kernel computes in after an accumulator of this one: f32, f64 or i32.
[[nodiscard]] const Format& working_format(const Format& accumulator);

/// Converts codes to their working format, which is exact.
void widen(const Format& format, CodeArray& codes);

/// sums += more, as add_codes does it, in a working format.
void add_into(const Format& format, CodeArray& sums, const CodeArray& more);

/// `c_format` is null without a C.
[[nodiscard]] EpilogueRule epilogue_rule(const Epilogue& epilogue, const Format& sum_format, const Format& d_format,
                                         const Format* c_format);

/// Turns a finished sum into an element of D.
class Finisher {
 public:
  /// `c` may be absent; it is read only if it comes after the sum.
  Finisher(const Epilogue& epilogue, const Format& sum_format, const Format& d_format, const MatrixView& c);

  /// Whether D's codes are the sums' codes.
  [[nodiscard]] bool changes_nothing() const { return !rule_.computes && *rule_.sum_format == *rule_.d_format; }
  [[nodiscard]] Code finish(Code sum, Index row, Index col) const;

 private:
  EpilogueRule rule_;
  MatrixView c_;
};

}  // namespace wavemma
