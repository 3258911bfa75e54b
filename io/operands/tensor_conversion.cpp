#include "wavemma/io/operands/tensor_conversion.h"

#include <fmt/core.h>

#include <utility>

#include "wavemma/support/error.h"

namespace wavemma {
namespace {

const Format& choose_format(OperandFormats& formats, Operand operand, const Tensor& tensor,
                            std::string_view label) try {
  return formats.choose_for(operand, tensor);
} catch (const Error& error) {
  throw Error(fmt::format("{}: {}", label, error.what()));
}

}  // namespace

bool holds_codes(const Tensor& tensor) {
  return tensor.untyped || (tensor.format->is_integer() && !tensor.format->is_signed);
}

Tensor convert_operand(Tensor tensor, const Format& format, std::string_view label, const Front& front,
                       int threads) try {
  OperandMatrix operand = to_operand(stacked(tensor), format, tensor.untyped, threads, front.progress);
  if (const Losses& losses = operand.copy.losses; losses.changed != 0) {
    front.note(fmt::format("{} is rounded to {}: {}", label, format.name, to_string(losses)));
  }
  if (!operand.borrowed.present()) tensor.bytes = std::move(operand.copy.matrix).release();
  return {.format = &format, .shape = std::move(tensor.shape), .bytes = std::move(tensor.bytes)};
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
  Converted converted = convert(stacked(source), format, options, progress);
  return {.values = {&format, source.shape, std::move(converted.matrix).release()}, .losses = converted.losses};
}

QuantizedTensor quantize_mx(const Tensor& source, const Format& element, const MxOptions& options,
                            const std::function<bool(double)>& progress) {
  const std::size_t axes_from_k = options.axis == BlockAxis::kAlongRows ? 1 : 2;
  if (source.shape.size() < axes_from_k) {
    throw Error(fmt::format("the input's shape is {}; MX blocks need a matrix", shape_text(source.shape)));
  }
  // This checks the options, even if there are no batches.
  (void)quantize_mx(MatrixView{.format = source.format}, element, options);
  QuantizedTensor result{.values = {&element, source.shape}, .scales = {options.scale, source.shape}};
  Index& blocks = result.scales.shape[source.shape.size() - axes_from_k];
  blocks = (blocks + options.block - 1) / options.block;
  if (source.bytes.empty()) return result;
  for (Index batch = 0; batch < source.batches(); ++batch) {
    const MxMatrix mx = quantize_mx(source.matrix(batch), element, options, progress);
    result.values.bytes.insert(result.values.bytes.end(), mx.values.bytes().begin(), mx.values.bytes().end());
    result.scales.bytes.insert(result.scales.bytes.end(), mx.scales.bytes().begin(), mx.scales.bytes().end());
    result.losses += mx.losses;
  }
  return result;
}

}  // namespace wavemma
