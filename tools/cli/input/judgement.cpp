#include "tools/cli/input/judgement.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tools/cli/input/operands.h"
#include "tools/cli/output/printing.h"
#include "wavemma/io/operands/tensor_conversion.h"
#include "wavemma/io/tensors/tensor_file.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// Throws Error if the format lacks the range of these f64 values, or has only integers where they are none.
void check_only_rounds(const Format& format, const Tensor& values, const std::string& spec) {
  for (Index entry = 0; entry < values.entries(); ++entry) {
    const Code code = values.at(entry);
    const Number value = decode(kF64, code);
    if (!value.is_finite()) continue;
    const Encoded encoded = encode_checked(format, value);
    if (!encoded.overflowed && !(encoded.inexact && format.is_integer())) continue;
    throw Error(fmt::format("{} holds {}, which is {} {}; the results cannot be compared in that format", spec,
                            to_decimal(kF64, code), encoded.overflowed ? "beyond the range of" : "no value of",
                            format.name));
  }
}

}  // namespace

std::vector<Option> judgement_options() {
  return {
      {.name = "--bound",
       .help = "Accept a result that is right to within rounding, for arithmetic that is assumed or a schedule that is "
               "unknown. Exit status 2 where rounding could hide a lost tile."},
      {.name = "--nan",
       .choices = {"bits", "class"},
       .help =
           "How NaNs are compared. Default: by class if the instruction is known and its NaN bits are not measured."},
      {.name = "--tile",
       .value = "MxN",
       .help = "The tile in which differences are located. Default: the instruction's, or 16x16."},
      {.name = "--worst", .value = "N", .help = "How many elements to show. Default: 5."},
  };
}

CompareOptions compare_options_from(const Arguments& arguments, CompareOptions defaults) {
  constexpr Index kLargestSide = 512;
  CompareOptions options = defaults;
  if (arguments.has("--nan")) options.nans = arguments.text("--nan") == "bits" ? NanMatch::kBits : NanMatch::kClass;
  options.worst = static_cast<int>(arguments.integer("--worst", 0, 10000).value_or(options.worst));
  if (!arguments.has("--tile")) return options;
  const std::vector<Index> tile = arguments.sizes("--tile");
  if (tile.size() != 2 || std::ranges::max(tile) > kLargestSide) {
    throw Error(
        fmt::format("--tile takes MxN with sides from 1 to {}, not '{}'", kLargestSide, arguments.text("--tile")));
  }
  options.tile_rows = tile[0];
  options.tile_cols = tile[1];
  return options;
}

Tensor read_result(const std::string& spec, const Format* format) { return read_tensor(spec, {.expected = format}); }

Tensor result_in(const Format& format, Tensor result, const std::string& spec) {
  if (*result.format == kF64 && !result.untyped) check_only_rounds(format, result, spec);
  return result_in(format, std::move(result), spec, command_line());
}

KernelOutput output_in(const Format& format, Tensor as_read, const std::string& spec) {
  const Format& type = *as_read.format;
  const bool is_narrower = !holds_codes(as_read) && !type.is_integer() && type.width() < format.width();
  std::optional<Tensor> narrower = is_narrower ? std::optional(as_read) : std::nullopt;
  return {result_in(format, std::move(as_read), spec), std::move(narrower)};
}

std::optional<KernelOutput> got_from(const Arguments& arguments, const GemmProblem& problem) {
  if (!arguments.has("--got")) return std::nullopt;
  const std::string spec = arguments.text("--got");
  KernelOutput got = output_in(problem.output_format(), read_result(spec, &problem.output_format()), spec);
  try {
    check_result_shape(problem, got.codes);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", spec, error.what()));
  }
  return got;
}

Exit Judgement::status() const {
  if (!bound) return comparison.matches() ? Exit::kSuccess : Exit::kDifference;
  if (bound->verdict() == BoundVerdict::kCannotTell) return Exit::kBadInput;
  return bound->passes() ? Exit::kSuccess : Exit::kDifference;
}

}  // namespace wavemma
