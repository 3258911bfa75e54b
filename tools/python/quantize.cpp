// Values in other formats and orders.
#include "bindings.h"

namespace wavemma {
namespace {

/// The values, the scales, and what was lost if any value was out of range.
using Quantized = std::tuple<ReturnedCodes, std::optional<ReturnedCodes>, std::optional<std::string>>;

Quantized quantize_with(const GivenCodes& given,
                        const std::function<QuantizedTensor(const Tensor&, const Progress&)>& method) {
  const Tensor source = borrow_tensor(given);
  QuantizedTensor result;
  run_interruptibly([&](const Progress& progress) { result = method(source, progress); });
  const Losses& losses = result.losses;
  return {to_codes(std::move(result.values)),
          result.scales.format != nullptr ? std::optional(to_codes(std::move(result.scales))) : std::nullopt,
          losses.saturated + losses.not_finite != 0 ? std::optional(to_string(losses)) : std::nullopt};
}

/// The `rounding` and `overflow` of a conversion take the names that a GEMM's do.
template <class Enum>
Enum named_choice(OptionalField<Enum> field, std::string_view name) {
  const RequestOption& option = option_for(field);
  return static_cast<Enum>(find_choice(option.name, option.value, name));
}

Quantized quantize_plain(const GivenCodes& given, std::string_view to, std::string_view rounding,
                         std::string_view overflow, int threads) {
  const EncodeOptions encoding{named_choice(&GemmRequest::rounding, rounding),
                               named_choice(&GemmRequest::overflow, overflow)};
  return quantize_with(given, [&](const Tensor& source, const Progress& progress) {
    return quantize(source, find_format(to), {encoding, threads}, progress);
  });
}

Quantized quantize_to_mx(const GivenCodes& given, std::string_view to, bool along_rows, int block,
                         std::string_view scale_format, std::string_view scale_rounding, std::string_view rounding,
                         int threads) {
  const MxOptions options{
      .scale = &find_format(scale_format),
      .block = block,
      .axis = along_rows ? BlockAxis::kAlongRows : BlockAxis::kAlongColumns,
      .rounding = named_choice(&GemmRequest::rounding, rounding),
      .threads = threads,
      .scale_rounding = static_cast<ScaleRounding>(find_choice("scale_rounding", kScaleRoundingNames, scale_rounding))};
  return quantize_with(given, [&](const Tensor& source, const Progress& progress) {
    return quantize_mx(source, find_format(to), options, progress);
  });
}

Quantized quantize_with_floats(const GivenCodes& given, std::string_view to, std::string_view per,
                               std::optional<double> largest, int threads) {
  return quantize_with(given, [&](const Tensor& source, const Progress& progress) {
    return quantize_scaled(source, find_format(to), {parse_quantizer_block(per), largest, threads}, progress);
  });
}

ReturnedCodes decode_codes(const GivenCodes& given, std::string_view format) {
  Tensor codes = borrow_tensor(given);
  codes.untyped = true;
  run_interruptibly([&](const Progress& progress) {
    codes = quantize(convert_operand(std::move(codes), find_format(format), "codes", {}), kF64, {}, progress).values;
  });
  return to_codes(std::move(codes));
}

ReturnedCodes shuffle_codes(const GivenCodes& given, std::string_view order, bool inverse) {
  Tensor codes = borrow_tensor(given);
  run_interruptibly([&](const Progress& /*progress*/) {
    codes = preshuffle(codes, static_cast<Preshuffle>(find_choice("order", kPreshuffleNames, order)), inverse);
  });
  return to_codes(std::move(codes));
}

}  // namespace

void bind_quantize(nb::module_& core) {
  core.def("format_name", [](std::string_view name) { return find_format(name).name; });
  core.def("quantize", quantize_plain);
  core.def("quantize_mx", quantize_to_mx);
  core.def("quantize_scaled", quantize_with_floats);
  core.def("decode", decode_codes);
  core.def("preshuffle", shuffle_codes);
}

}  // namespace wavemma
