#include "tools/cli/input/judgement.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tools/cli/input/operands.h"
#include "tools/cli/output/printing.h"
#include "wavemma/io/tensor_conversion.h"
#include "wavemma/io/tensor_file.h"
#include "wavemma/isa/error.h"

namespace wavemma {

std::vector<Option> judgement_options() {
  return {
      {.name = "--bound",
       .help = "Accept every element within its error bound of the f64 product. For arithmetic that is assumed, or a "
               "schedule that is unknown."},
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
  return result_in(format, std::move(result), spec, command_line());
}

std::optional<Tensor> got_from(const Arguments& arguments, const GemmProblem& problem) {
  if (!arguments.has("--got")) return std::nullopt;
  const std::string spec = arguments.text("--got");
  Tensor got = result_in(problem.output_format(), read_result(spec, &problem.output_format()), spec);
  try {
    check_result_shape(problem, got);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", spec, error.what()));
  }
  return got;
}

Exit Judgement::status() const {
  if (comparison.matches()) return Exit::kSuccess;
  if (bound && bound->judged == 0) {
    throw Error("no element has an error bound: each has an input that is not finite, or may overflow");
  }
  return bound && bound->passes() ? Exit::kSuccess : Exit::kDifference;
}

}  // namespace wavemma
