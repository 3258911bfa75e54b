#include "wavemma/io/operands/tensor_conversion.h"

#include <fmt/core.h>

#include <utility>

#include "wavemma/io/tensors/broadcast.h"
#include "wavemma/io/tensors/on_host.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

const Format& choose_format(OperandFormats& formats, Operand operand, const Tensor& tensor,
                            std::string_view label) try {
  return formats.choose_for(operand, tensor);
} catch (const Error& error) {
  throw Error(fmt::format("{}: {}", label, error.what()));
}

/// A tensor with the source's batches, and none of their codes yet, of matrices with the rows of `tall` and the columns
/// of `wide`.
Tensor batches_like(const Tensor& source, const Matrix& tall, const Matrix& wide) {
  if (!tall.present()) return {};
  Tensor result{&tall.format(), source.shape};
  if (!result.shape.empty()) result.shape.back() = wide.cols();
  if (result.shape.size() > 1) result.shape.rbegin()[1] = tall.rows();
  return result;
}

/// Stacks what `map` makes of each matrix. It need not make scales.
QuantizedTensor map_matrices(const Tensor& source, const std::function<ScaledMatrix(const MatrixView&)>& map) {
  const auto shaped = [&](const ScaledMatrix& tall, const ScaledMatrix& wide) {
    return QuantizedTensor{batches_like(source, tall.values, wide.values),
                           batches_like(source, tall.scales, wide.scales)};
  };
  if (source.entries() == 0) {
    // Its sizes may be huge. Two matrices without entries give the checks and the shapes.
    const Index rows = source.shape.size() < 2 ? 1 : source.shape.rbegin()[1];
    return shaped(map({.format = source.format, .rows = rows}),
                  map({.format = source.format, .cols = source.shape.back()}));
  }
  QuantizedTensor result;
  for (Index batch = 0; batch < source.batches(); ++batch) {
    ScaledMatrix next = map(source.matrix(batch));
    if (batch == 0) result = shaped(next, next);
    append_batch(result.values, std::move(next.values));
    if (next.scales.present()) append_batch(result.scales, std::move(next.scales));
    result.losses += next.losses;
  }
  return result;
}

}  // namespace

bool holds_codes(const Tensor& tensor) {
  return tensor.untyped || (tensor.format->is_integer() && !tensor.format->is_signed);
}

Tensor convert_operand(Tensor tensor, const Format& format, std::string_view label, const Front& front,
                       int threads) try {
  // A GPU checks the width of the codes that it holds.
  const bool needs_no_look =
      is_read_as_codes(*tensor.format, format, tensor.untyped) &&
      format.storage_bytes() == tensor.format->storage_bytes() &&
      (tensor.pairs != Pairs::kNone ? format == *tensor.format : format.width() % 8 == 0 || tensor.on_gpu);
  if (!needs_no_look) {
    tensor = on_host(std::move(tensor));
    if (!is_stackable(tensor)) tensor = compact(tensor);
    OperandMatrix operand = to_operand(stacked(tensor), format, tensor.untyped, threads, front.progress);
    if (const Losses& losses = operand.copy.losses; losses.changed != 0) {
      front.note(fmt::format("{} is rounded to {}: {}", label, format.name, to_string(losses)));
    }
    if (!operand.borrowed.present())
      return {&format, std::move(tensor.shape), std::move(operand.copy.matrix).release()};
  }
  tensor.format = &format;
  tensor.untyped = false;
  tensor.format_is_default = false;
  return tensor;
} catch (const Error& error) {
  throw Error(
      fmt::format("{}{}: {}", label, tensor.shape.size() > 2 ? ", with its matrices stacked" : "", error.what()));
}

std::string unnamed_codes_text(const Tensor& tensor, const OperandSource& source, const Format* likely) {
  const Format& type = *tensor.format;
  if (likely == nullptr || code_format(*likely) != code_format(type)) {
    likely = type.width() <= 8 ? &kE4m3Fn : type == kU16 ? &kBf16 : type == kU32 ? &kF32 : &kF64;
  }
  return fmt::format(
      "{} holds {}, and nothing names their format. If they are {}, {}; any other format is named likewise{}",
      source.label, tensor.untyped ? "raw codes" : "unsigned integers, which may be raw codes", likely->name,
      source.how_to_name(*likely), tensor.untyped ? "" : ". Values go in a signed or floating-point type");
}

Tensor convert_operand(Tensor tensor, Operand operand, OperandFormats& formats, const OperandSource& source,
                       const Front& front, int threads) {
  const bool lacks_format = source.how_to_name && formats.lacks_format(operand, tensor);
  const Format& format = choose_format(formats, operand, tensor, source.label);
  if (lacks_format) throw Error(unnamed_codes_text(tensor, source, &format));
  if (holds_codes(tensor) && !format.is_integer()) tensor.untyped = true;
  return convert_operand(std::move(tensor), format, source.label, front, threads);
}

Tensor result_in(const Format& format, Tensor result, std::string_view label, const Front& front) {
  const Format& type = *result.format;
  if (type == code_format(format) || (holds_codes(result) && !format.is_integer())) result.untyped = true;
  if (type == kF64 || type == format || holds_codes(result)) {
    return convert_operand(std::move(result), format, label, front);
  }
  Converted converted = convert(stacked(result), container_format(format));
  if (converted.losses.changed != 0) {
    throw Error(fmt::format("{} is {}, and {} of its values are not {} values; check the format of D", label, type.name,
                            converted.losses.changed, format.name));
  }
  return {.format = &format, .shape = std::move(result.shape), .bytes = std::move(converted.matrix).release()};
}

const Format& common_format(const Tensor& got, const Tensor& expected) {
  if (holds_codes(got) != holds_codes(expected)) return holds_codes(got) ? *expected.format : *got.format;
  return got.format->width() < expected.format->width() ? *got.format : *expected.format;
}

QuantizedTensor quantize(const Tensor& source, const Format& format, const ConvertOptions& options,
                         const std::function<bool(double)>& progress) {
  if (!is_stackable(source)) return quantize(compact(source), format, options, progress);
  Converted converted = convert(stacked(source), format, options, progress);
  return {.values = {&format, source.shape, std::move(converted.matrix).release()}, .losses = converted.losses};
}

QuantizedTensor quantize_mx(const Tensor& source, const Format& element, const MxOptions& options,
                            const std::function<bool(double)>& progress) {
  const std::size_t axes_from_k = options.axis == BlockAxis::kAlongRows ? 1 : 2;
  if (source.shape.size() < axes_from_k) {
    throw Error(fmt::format("the input's shape is {}; MX blocks need a matrix", shape_text(source.shape)));
  }
  // Blocks along rows take no notice of where a matrix ends.
  if (axes_from_k == 1 && source.batches() > 1 && source.strides.empty()) {
    ScaledMatrix all = quantize_mx(stacked(source), element, options, progress);
    std::vector<Index> blocks = source.shape;
    blocks.back() = all.scales.cols();
    return {{&element, source.shape, std::move(all.values).release()},
            {options.scale, std::move(blocks), std::move(all.scales).release()},
            all.losses};
  }
  return map_matrices(source,
                      [&](const MatrixView& matrix) { return quantize_mx(matrix, element, options, progress); });
}

QuantizedTensor quantize_scaled(const Tensor& source, const Format& element, const FloatScaleOptions& options,
                                const Progress& progress) {
  return map_matrices(source,
                      [&](const MatrixView& matrix) { return quantize_scaled(matrix, element, options, progress); });
}

Tensor preshuffle(const Tensor& source, Preshuffle order, bool inverse) {
  if (source.shape.size() < 2) {
    throw Error(fmt::format("the input's shape is {}; a shuffle needs a matrix", shape_text(source.shape)));
  }
  const auto rearrange = [&](const MatrixView& matrix) {
    return ScaledMatrix{.values = inverse ? unshuffle(matrix, order) : preshuffle(matrix, order)};
  };
  return map_matrices(source, rearrange).values;
}

}  // namespace wavemma
