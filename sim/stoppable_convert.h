// The functions of convert.h and mx.h with a `progress`, which is as that of GemmOptions: it may be empty, and
// returning false throws Cancelled. They stand apart so that the public names are not overloaded, and can be passed as
// values.
#pragma once

#include <functional>

#include "wavemma/sim/convert.h"
#include "wavemma/sim/mx.h"

namespace wavemma {

[[nodiscard]] Losses sum_over_rows(Index rows, Index row_length, int threads, const std::function<Losses(Index)>& body,
                                   const std::function<bool(double)>& progress);
[[nodiscard]] Converted convert(const MatrixView& source, const Format& format, const ConvertOptions& options,
                                const std::function<bool(double)>& progress);
[[nodiscard]] OperandMatrix to_operand(const MatrixView& source, const Format& format, bool untyped, int threads,
                                       const std::function<bool(double)>& progress);
[[nodiscard]] MxMatrix quantize_mx(const MatrixView& source, const Format& element, const MxOptions& options,
                                   const std::function<bool(double)>& progress);

}  // namespace wavemma
