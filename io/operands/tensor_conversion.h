// A user's tensors in other formats: as operands, as results to judge, and quantized. In each function, `label` names
// the tensor in notes and errors.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "wavemma/io/front.h"
#include "wavemma/io/operands/operand_formats.h"
#include "wavemma/io/operands/operand_tensors.h"
#include "wavemma/layouts/preshuffle.h"
#include "wavemma/sim/conversion/float_scaled.h"
#include "wavemma/sim/mx.h"

namespace wavemma {

/// Whether it may be only a container of codes: it is untyped, or of unsigned integers.
[[nodiscard]] bool holds_codes(const Tensor& tensor);

/// The tensor in `format`, by the rules of to_operand. A note says what the conversion lost.
[[nodiscard]] Tensor convert_operand(Tensor tensor, const Format& format, std::string_view label, const Front& front,
                                     int threads = 0);

/// Where an operand came from, in the words of the front.
struct OperandSource {
  std::string label;
  /// How the user would say that it holds codes of a format: `add a_format="bf16"`. Empty if raw codes can only be
  /// meant as the operand's own.
  std::function<std::string(const Format&)> how_to_name;
};

/// Says that the tensor may hold raw codes, and how to name their format. The format in that advice is `likely`, if it
/// is given and its codes have the tensor's size.
[[nodiscard]] std::string unnamed_codes_text(const Tensor& tensor, const OperandSource& source,
                                             const Format* likely = nullptr);

/// The tensor in the format that `formats` choose for it. Throws Error for raw codes whose format nothing gives.
[[nodiscard]] Tensor convert_operand(Tensor tensor, Operand operand, OperandFormats& formats,
                                     const OperandSource& source, const Front& front, int threads = 0);

/// A result in `format`. Throws Error if that would change a value; only f64 may be rounded, with a note.
[[nodiscard]] Tensor result_in(const Format& format, Tensor result, std::string_view label, const Front& front);

/// The format to compare two results in: the narrower of their types, unless that is only a container of codes.
[[nodiscard]] const Format& common_format(const Tensor& got, const Tensor& expected);

struct QuantizedTensor {
  Tensor values;
  Tensor scales;  ///< Without a format unless there are any.
  Losses losses;
};

/// convert() for a tensor.
[[nodiscard]] QuantizedTensor quantize(const Tensor& source, const Format& format, const ConvertOptions& options = {},
                                       const std::function<bool(double)>& progress = {});

/// quantize_mx() for each of a tensor's matrices.
[[nodiscard]] QuantizedTensor quantize_mx(const Tensor& source, const Format& element, const MxOptions& options = {},
                                          const std::function<bool(double)>& progress = {});

/// quantize_scaled() for each of a tensor's matrices.
[[nodiscard]] QuantizedTensor quantize_scaled(const Tensor& source, const Format& element,
                                              const FloatScaleOptions& options = {}, const Progress& progress = {});

/// preshuffle() for each of a tensor's matrices; if `inverse`, unshuffle().
[[nodiscard]] Tensor preshuffle(const Tensor& source, Preshuffle order, bool inverse = false);

}  // namespace wavemma
