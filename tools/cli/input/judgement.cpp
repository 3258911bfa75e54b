#include "tools/cli/input/judgement.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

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

std::pair<Index, Index> tile_size(const Argument& argument) {
  constexpr Index kLargestSide = 512;
  const std::vector<Index> sides = sizes_in(argument);
  if (sides.size() != 2 || std::ranges::max(sides) > kLargestSide)
    argument.refuse(fmt::format("MxN with sides from 1 to {}", kLargestSide));
  return {sides[0], sides[1]};
}

}  // namespace

Options add_judgement(CommandLine& line, JudgementArgs& args) {
  line.section("Comparing");
  line.add("--bound", args.bound,
           "Accept a result that is right to within rounding, for arithmetic that is assumed or a schedule that is "
           "unknown. Exit status 2 if rounding could hide a lost tile.");
  line.add("--nan bits|class", args.nans,
           "Compare NaNs by their bits, or let any NaN match any other. Default: class if the instruction is known and "
           "its NaN bits are not measured.");
  line.add("--tile MxN", args.tile,
           "Group the differences by tiles of this size. Default: the instruction's, or 16x16.", tile_size);
  line.add("--worst N", args.worst, "How many of the worst elements to show. Default: 5.", IntegerIn{0, 10000});
  return line.in_section();
}

CompareOptions compare_options(const JudgementArgs& args, CompareOptions defaults) {
  defaults.nans = args.nans.value_or(defaults.nans);
  defaults.worst = args.worst.value_or(defaults.worst);
  if (args.tile) std::tie(defaults.tile_rows, defaults.tile_cols) = *args.tile;
  return defaults;
}

Tensor read_result(const std::string& spec, const Format* format) { return read_tensor(spec, {.expected = format}); }

Tensor result_in(const Format& format, Tensor result, const std::string& spec) {
  if (*result.format == kF64 && !result.untyped) check_only_rounds(format, result, spec);
  return result_in(format, std::move(result), spec, terminal_front());
}

KernelOutput output_in(const Format& format, Tensor as_read, const std::string& spec) {
  const Format& type = *as_read.format;
  const bool is_narrower = !holds_codes(as_read) && !type.is_integer() && type.width() < format.width();
  std::optional<Tensor> narrower = is_narrower ? std::optional(as_read) : std::nullopt;
  return {result_in(format, std::move(as_read), spec), std::move(narrower)};
}

std::optional<KernelOutput> read_got(const std::optional<std::string>& spec, const GemmProblem& problem) {
  if (!spec) return std::nullopt;
  KernelOutput got = output_in(problem.output_format(), read_result(*spec, &problem.output_format()), *spec);
  try {
    check_result_shape(problem, got.codes);
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", *spec, error.what()));
  }
  return got;
}

Exit Judgement::status() const {
  if (!bound) return comparison.matches() ? Exit::kSuccess : Exit::kDifference;
  if (bound->verdict() == BoundVerdict::kCannotTell) return Exit::kBadInput;
  return bound->passes() ? Exit::kSuccess : Exit::kDifference;
}

}  // namespace wavemma
