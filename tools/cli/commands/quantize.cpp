#include <fmt/core.h>

#include <algorithm>

#include "tools/cli/commands.h"
#include "tools/cli/input/gemm_options.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/printing.h"
#include "tools/cli/output/progress.h"
#include "tools/cli/output/saving.h"
#include "wavemma/io/operands/tensor_conversion.h"
#include "wavemma/io/tensors/tensor_file.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/problem/gemm_settings.h"

namespace wavemma {
namespace {

void check_quantize_usage(const Arguments& arguments) {
  std::vector<std::string> outputs{arguments.text("--output")};
  if (arguments.has("--scales")) {
    arguments.refuse({"--overflow"}, "--scales: MX elements always saturate");
    if (!arguments.has("--operand"))
      throw Error("--scales needs --operand a or --operand b, to know along which axis k runs");
    outputs.push_back(arguments.text("--scales"));
    if (std::ranges::all_of(outputs, is_standard_output))
      throw Error("--output and --scales are the same file; give two");
  } else {
    arguments.refuse({"--operand", "--block", "--scale-format"}, "a plain conversion; add --scales for MX blocks");
  }
  if (std::ranges::any_of(outputs, is_standard_output)) arguments.refuse({"--format"}, "a tensor on standard output");
  check_tensor_outputs(outputs);
}

/// `mxfp4` is fp4 with scales.
const Format& wanted_format(const Arguments& arguments) {
  const std::string name = to_lower(arguments.text("--to"));
  if (!name.starts_with("mx")) return find_format(name);
  const Format& element = find_format(name.substr(2));
  if (!arguments.has("--scales"))
    throw Error(fmt::format("{} has block scales; add --scales FILE --operand a|b", name));
  return element;
}

Tensor read_values(const Arguments& arguments, const Format& format) {
  const std::string spec = arguments.text("INPUT");
  const bool rounds_once = !arguments.has("--scales") && rounding_from(arguments) == Rounding::kNearestEven;
  Tensor tensor = read_tensor_or_text(spec, "INPUT", {.expected = rounds_once ? &format : nullptr});
  if (tensor.untyped || (holds_codes(tensor) && !format.is_integer())) {
    const std::string file = names_a_file(spec) ? spec : "FILE";
    const auto how_to_name = [&](const Format& codes) { return "write " + spec_with_format(file, codes); };
    throw Error(unnamed_codes_text(tensor, {names_a_file(spec) ? spec : "INPUT", how_to_name}));
  }
  return tensor;
}

QuantizedTensor convert_values(const Arguments& arguments, const Tensor& source, const Format& format) {
  const Overflow overflow = find_overflow(arguments.text("--overflow", "saturate"));
  if (overflow == Overflow::kInfinity && !format.has_nan()) {
    note_unused(arguments, {"--overflow"}, fmt::format("{} has only finite values, so it saturates", format.name));
  }
  return quantize(source, format, {{rounding_from(arguments), overflow}, threads_from(arguments)});
}

QuantizedTensor quantize_blocks(const Arguments& arguments, const Tensor& source, const Format& format) {
  const bool along_rows = arguments.text("--operand") == "a";
  const MxOptions options{.scale = &find_format(arguments.text("--scale-format", "e8m0")),
                          .block = static_cast<int>(arguments.integer("--block", 16, 32).value_or(32)),
                          .axis = along_rows ? BlockAxis::kAlongRows : BlockAxis::kAlongColumns,
                          .rounding = rounding_from(arguments),
                          .threads = threads_from(arguments)};
  return quantize_mx(source, format, options);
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

Exit run_quantize(const Arguments& arguments) {
  const Format& format = wanted_format(arguments);
  check_quantize_usage(arguments);
  const Tensor source = read_values(arguments, format);
  const bool mx = arguments.has("--scales");
  const QuantizedTensor result =
      mx ? quantize_blocks(arguments, source, format) : convert_values(arguments, source, format);

  std::vector<TensorOutput> outputs{{arguments.text("--output"), result.values}};
  if (mx) outputs.push_back({arguments.text("--scales"), result.scales});
  save_tensors(outputs);
  if (is_standard_output(outputs.front().spec) || is_standard_output(outputs.back().spec)) {
    print_note(summary_text(source, result));
  } else if (wants_json(arguments)) {
    print_json(summary_json(result));
  } else {
    fmt::print("{}\n", summary_text(source, result));
  }
  return Exit::kSuccess;
}

}  // namespace

Command quantize_command() {
  return {
      .name = "quantize",
      .summary = "Round a tensor to an operand format, or to MX blocks with scales",
      .description =
          "Says how many values saturated or became zero. Formats that NumPy lacks are saved as raw codes, "
          "one in each entry, and the file records their format.",
      .options =
          {{.name = "INPUT",
            .file = FileUse::kReadTensor,
            .help = "A tensor file, or numbers such as \"1 2; 3 4\".",
            .required = true},
           {.name = "--to",
            .value = "FORMAT",
            .help = "f32, xf32, f16, bf16, e4m3fn, e5m2, e4m3fnuz, e5m2fnuz, fp6, bf6, fp4, i8, i4, ...",
            .required = true},
           {.name = "--output",
            .short_name = "-o",
            .value = "TENSOR",
            .file = FileUse::kWriteTensor,
            .help = "Where the values go; - is text on standard output.",
            .required = true},
           rounding_option(),
           {.name = "--overflow",
            .choices = {"saturate", "infinity"},
            .help = "What becomes of a finite value that is too large. Default: saturate."},
           threads_option(),
           format_option(),
           {.name = "--scales",
            .value = "TENSOR",
            .file = FileUse::kWriteTensor,
            .help = "Quantize to MX blocks, and save their scales here.",
            .heading = "MX blocks"},
           {.name = "--operand",
            .choices = {"a", "b"},
            .help = "a: k runs along rows, as in M x K, and in a B for --transpose-b. b: down columns, as in K x N."},
           {.name = "--block", .choices = {"32", "16"}, .help = "How many k share a scale. Default: 32."},
           {.name = "--scale-format", .value = "FORMAT", .help = "e8m0 (the default), e4m3 or e5m3."}},
      .examples = {{"Round to gfx942's FP8", "quantize a.npy --to e4m3fnuz -o a8.npy"},
                   {"Make an MXFP4 operand", "quantize a.npy --to fp4 --operand a -o a4.npy --scales scale_a.npy"}},
      .run = run_quantize,
  };
}

}  // namespace wavemma
