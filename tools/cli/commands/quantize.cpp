#include <fmt/core.h>

#include <algorithm>

#include "tools/cli/input/options.h"
#include "tools/cli/output/saving.h"
#include "wavemma/io/tensors/tensor_file.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

struct QuantizeArgs {
  std::string input;
  std::string to;
  std::string output;
  GemmRequest request;  ///< The rounding and the threads.
  std::optional<Overflow> overflow;
  std::optional<OutputFormat> format;
  std::optional<std::string> scales;
  MxOptions mx;
  std::optional<QuantizerBlock> per;
  std::optional<double> largest;

  [[nodiscard]] Rounding rounding() const { return request.rounding.value_or(Rounding::kNearestEven); }
};

void check_quantize_outputs(const QuantizeArgs& args) {
  std::vector<std::string> outputs{args.output};
  if (args.scales) outputs.push_back(*args.scales);
  const auto printed = std::ranges::count_if(outputs, is_standard_output);
  if (printed > 1) throw Error("--output and --scales are the same file; give two");
  if (printed > 0 && args.format) throw Error("--format cannot be used with a tensor on standard output");
  check_tensor_outputs(outputs);
}

/// `mxfp4` is fp4 with scales.
const Format& wanted_format(const QuantizeArgs& args) {
  const std::string name = to_lower(args.to);
  if (!name.starts_with("mx")) return find_format(name);
  const Format& element = find_format(name.substr(2));
  if (args.per)
    throw Error(fmt::format("--per makes f32 scales, unlike those of {}; write --to {}", name, name.substr(2)));
  if (!args.scales) throw Error(fmt::format("{} has block scales; add --scales FILE --operand a|b", name));
  return element;
}

Tensor read_values(const QuantizeArgs& args, const Format& format) {
  const std::string& spec = args.input;
  const bool rounds_once = !args.scales && args.rounding() == Rounding::kNearestEven;
  Tensor tensor = read_tensor_or_text(spec, "INPUT", {.expected = rounds_once ? &format : nullptr});
  if (tensor.untyped || (holds_codes(tensor) && !format.is_integer())) {
    const std::string file = names_a_file(spec) ? spec : "FILE";
    const auto how_to_name = [&](const Format& codes) { return "write " + spec_with_format(file, codes); };
    throw Error(unnamed_codes_text(tensor, {names_a_file(spec) ? spec : "INPUT", how_to_name}));
  }
  return tensor;
}

QuantizedTensor quantize_values(const QuantizeArgs& args, const Tensor& source, const Format& format) {
  MxOptions mx = args.mx;
  mx.rounding = args.rounding();
  mx.threads = args.request.threads.value_or(0);
  if (args.per) return quantize_scaled(source, format, {*args.per, args.largest, mx.threads});
  if (args.scales) return quantize_mx(source, format, mx);
  if (args.overflow == Overflow::kInfinity && !format.has_nan())
    print_note(fmt::format("--overflow has no effect: {} has only finite values, so it saturates", format.name));
  return quantize(source, format, {{mx.rounding, args.overflow.value_or(Overflow::kSaturate)}, mx.threads});
}

Json summary_json(const QuantizedTensor& result) {
  const auto tensor_json = [](const Tensor& tensor) {
    if (tensor.format == nullptr) return Json();
    return Json::object({{"format", tensor.format->name}, {"shape", Json::array_of(tensor.shape)}});
  };
  return Json::object({{"values", tensor_json(result.values)},
                       {"scales", tensor_json(result.scales)},
                       {"changed", result.losses.changed},
                       {"saturated", result.losses.saturated},
                       {"became_zero", result.losses.zeroed},
                       {"became_not_finite", result.losses.not_finite}});
}

std::string summary_text(const Tensor& source, const QuantizedTensor& result) {
  const Tensor& scales = result.scales;
  return fmt::format(
      "{} {} -> {}{}: {}", shape_text(source.shape), source.format->name, result.values.format->name,
      scales.format == nullptr ? "" : fmt::format(" with {} {} scales", shape_text(scales.shape), scales.format->name),
      to_string(result.losses));
}

Exit run_quantize(const QuantizeArgs& args) {
  const Format& format = wanted_format(args);
  check_quantize_outputs(args);
  const Tensor source = read_values(args, format);
  const QuantizedTensor result = quantize_values(args, source, format);

  std::vector<TensorOutput> outputs{{args.output, result.values}};
  if (args.scales) outputs.push_back({*args.scales, result.scales});
  save_tensors(outputs);
  if (is_standard_output(outputs.front().spec) || is_standard_output(outputs.back().spec)) {
    print_note(summary_text(source, result));
  } else if (args.format == OutputFormat::kJson) {
    print_json(summary_json(result));
  } else {
    fmt::print("{}\n", summary_text(source, result));
  }
  return Exit::kSuccess;
}

}  // namespace

void declare_quantize(CommandLine& line) {
  line.describe("Round a tensor to an operand format, with or without scales",
                "Says how many values saturated or became zero. Formats that NumPy lacks are saved as raw codes, "
                "one in each entry, and the file records their format.");
  line.example("Round to gfx942's FP8", "quantize a.npy --to e4m3fnuz -o a8.npy");
  line.example("Make an MXFP4 operand", "quantize a.npy --to fp4 --operand a -o a4.npy --scales scale_a.npy");
  line.example("FP8 with an f32 scale for each row",
               "quantize a.npy --to fp8 --per row -o a8.npy --scales scale_a.npy");

  QuantizeArgs& args = line.runs(run_quantize);
  line.add("INPUT", args.input, "A tensor file, or numbers such as \"1 2; 3 4\".")
      .file(FileUse::kReadTensor)
      .required();
  line.add("--to FORMAT", args.to, "f32, xf32, f16, bf16, e4m3fn, e5m2, e4m3fnuz, e5m2fnuz, fp6, bf6, fp4, i8, i4, ...")
      .required();
  line.add("-o,--output TENSOR", args.output, "Where the values go; - is text on standard output.")
      .file(FileUse::kWriteTensor)
      .required();
  const Options overflow =
      line.add("--overflow infinity|saturate", args.overflow,
               "What a finite value that is too large becomes. Default: saturate, as MX elements always do.");
  add_options(line, args.request, {&GemmRequest::rounding, &GemmRequest::threads});
  add_format(line, args.format);

  const Options scales =
      line.add("--scales TENSOR", args.scales, "Make scales, as --operand or --per says, and save them here.");

  line.section("MX blocks");
  const Options operand =
      line.add("--operand a|b", args.mx.axis,
               "a: k runs along rows, as in M x K, and in a B for --transpose-b. b: down columns, as in K x N.");
  line.add("--block 32|16", args.mx.block, "How many k share a scale. Default: 32.");
  line.add("--scale-format FORMAT", args.mx.scale, "e8m0 (the default), e4m3 or e5m3.",
           [](const Argument& name) { return &find_format(name.text); });
  const Options scale_rounding =
      line.add(fmt::format("--scale-rounding {}", kScaleRoundingNames), args.mx.scale_rounding,
               "The rule for e8m0 scales: OCP's (the default), Quark's or Triton's.");
  const Options blocks = line.in_section();

  line.section("f32 scales");
  const Options per =
      line.add("--per BLOCK", args.per, "What shares a scale: tensor, row, column, or a block such as 1x128.",
               [](const Argument& block) { return parse_quantizer_block(block.text); });
  line.add("--largest NUMBER", args.largest,
           "What a block's largest magnitude is scaled to. Default: the largest element.")
      .needs(per);
  (blocks + per).needs(scales.file(FileUse::kWriteTensor).excludes(overflow));
  per.excludes(blocks + line.named({"--rounding"}));
  line.check([=, &args] {
    if (args.scales && !args.per && operand.given().empty())
      throw Error("--scales needs --operand a|b for MX blocks, or --per for f32 scales");
    if (*args.mx.scale != kE8m0) scale_rounding.refuse("scales that are not e8m0; those round to nearest even");
  });
}

}  // namespace wavemma
