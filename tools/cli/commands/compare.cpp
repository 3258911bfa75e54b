#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tools/cli/input/operands.h"
#include "tools/cli/output/judgement_report.h"
#include "tools/cli/output/saving.h"
#include "wavemma/io/files/output_file.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/compare/heat_map.h"
#include "wavemma/validation/golden/folder.h"

namespace wavemma {
namespace {

struct CompareArgs {
  std::string got;
  std::string expected;
  std::optional<std::string> as_format;
  JudgementArgs judgement;
  std::optional<std::string> heat_map;
  std::optional<OutputFormat> format;
  GemmRequest request;
  OperandSpecs operands;

  /// With --bound, the operands' types can choose it.
  [[nodiscard]] bool has_instruction() const { return request.instruction || (judgement.bound && request.target); }
};

/// The expected result, and as much as is known of where it comes from.
struct Expectation {
  Tensor d;
  CompareOptions defaults;
  std::optional<Evidence> evidence;
  std::optional<GemmProblem> problem;
  std::optional<Operation> registers_of;  ///< If both results are an instruction's registers.
};

Expectation from_golden_set(const CompareArgs& args) {
  GoldenSet set = read_intact_golden(args.expected);
  if (set.uncorrected) std::ranges::for_each(set.evidence.notes, print_note);
  GoldenRecipe& recipe = set.recipe;
  recipe.options.threads = args.request.threads.value_or(0);
  recipe.options.device = args.request.device.value_or(GemmDevice::kCpu);
  Expectation expectation{
      .d = std::move(set.d),
      .defaults = compare_defaults(*recipe.datapath.operation.instruction, set.evidence, recipe.options),
      .evidence = set.evidence};
  if (recipe.size) {
    expectation.problem = with_dequantized_weights({recipe.datapath, recipe.options, std::move(set.inputs)});
  } else {
    if (args.judgement.bound)
      throw Error("--bound cannot be used with one instruction's registers; make the set with --size");
    expectation.registers_of = recipe.datapath.operation;
  }
  return expectation;
}

Expectation from_instruction(const CompareArgs& args) {
  std::optional<GemmProblem> problem;
  if (args.judgement.bound) problem = read_problem(args.request, args.operands);
  const Datapath datapath = problem ? problem->datapath : requested_datapath(args.request);
  const GemmOptions options = to_gemm_options(args.request);
  const Evidence& evidence = datapath.operation.evidence;
  const Format& format = problem ? problem->output_format() : result_format(datapath, options.epilogue);
  return {.d = result_in(format, read_result(args.expected, &format), args.expected),
          .defaults = compare_defaults(*datapath.operation.instruction, evidence, options),
          .evidence = evidence,
          .problem = std::move(problem)};
}

/// With nothing but the two files. Reads both.
Expectation from_files(const CompareArgs& args, Tensor& got) {
  const Format* format = args.as_format ? &find_format(*args.as_format) : nullptr;
  got = read_result(args.got, format);
  Tensor expected = read_result(args.expected, format);
  if (format == nullptr) {
    format = &common_format(got, expected);
    if (holds_codes(got) && holds_codes(expected) && got.bytes != expected.bytes) {
      print_note("both files hold unsigned integers; if these are codes, name their format, as in --as bf16");
    }
  }
  return {.d = result_in(*format, std::move(expected), args.expected)};
}

Exit run_compare(const CompareArgs& args) {
  std::optional<OutputFile> picture(args.heat_map);
  const bool is_golden = names_a_golden_set(args.expected);
  Tensor as_read;
  Expectation expected = is_golden                ? from_golden_set(args)
                         : args.has_instruction() ? from_instruction(args)
                                                  : from_files(args, as_read);
  if (as_read.format == nullptr) as_read = read_result(args.got, expected.d.format);
  KernelOutput output = output_in(*expected.d.format, std::move(as_read), args.got);
  Tensor& got = output.codes;
  if (got.shape != expected.d.shape) {
    throw Error(fmt::format("{} is {}, but {} is {}; they must have one shape", args.got, shape_text(got.shape),
                            args.expected, shape_text(expected.d.shape)));
  }
  if (args.judgement.bound) check_result_shape(expected.problem.value(), got);
  if (expected.registers_of) {
    got = unpack_results(*expected.registers_of, got);
    expected.d = unpack_results(*expected.registers_of, expected.d);
  }

  const CompareOptions options = compare_options(args.judgement, expected.defaults);
  Judgement judgement{.comparison = compare(got, expected.d, options), .batched = got.batches() > 1};
  // A file that the user names may be as wrong as the kernel's result, so to equal it settles nothing.
  if (args.judgement.bound && (!judgement.comparison.matches() || !is_golden)) {
    judgement.bound = check_bound(expected.problem.value(), output.typed(), options);
  }
  const Exit status = judgement.status();
  if (picture) save_texts({{*picture, heat_map_svg(heat_map(got, expected.d, options))}});
  if (status != Exit::kSuccess && !judgement.bound && expected.evidence &&
      expected.evidence->arithmetic == Grade::kAssumed) {
    print_note(
        "the arithmetic is assumed, so a right kernel may differ in its low bits; --bound tells whether that is all");
  }
  if (args.format == OutputFormat::kJson) {
    Json report = judgement_json(judgement);
    if (expected.evidence) set_evidence(report, *expected.evidence);
    print_json(report);
  } else {
    print_judgement(judgement);
  }
  return status;
}

}  // namespace

void declare_compare(CommandLine& line) {
  line.describe("Compare a kernel's result with the expected one",
                "Exit status 0 means identical, and 1 different: then it says by how many ulps, and where. An "
                "instruction gives the format, the tile and the rule for NaNs. --bound also needs the operands, "
                "unless EXPECTED is a golden set; it exits with 2 if it cannot tell.");
  line.example("Compare two results", "compare got.npy d.npy");
  line.example("See where they differ", "compare got.npy d.npy --tile 32x32 --heat-map map.svg");
  line.example("Judge a result to within rounding, for arithmetic that is assumed", "compare got.npy set --bound");

  CompareArgs& args = line.runs(run_compare);
  line.add("GOT", args.got, "The kernel's result.").file(FileUse::kReadTensor).required();
  line.add("EXPECTED", args.expected, "A tensor file, or the folder of a golden set.")
      .file(FileUse::kReadStored)
      .required();
  const Options as = line.add("--as FORMAT", args.as_format, "The format of both, for files of raw codes.");
  line.add("--heat-map FILE.svg", args.heat_map, "Draw where the bits differ, with the grid of tiles.")
      .file(FileUse::kWrite);
  add_format(line, args.format);
  const Options threads = add_group(line, args.request, OptionGroup::kThreads);
  add_judgement(line, args.judgement);
  const Options for_any_file = line.all();

  line.section("The instruction");
  add_datapath(line, args.request);
  add_operands(line, args.operands);
  add_group(line, args.request, OptionGroup::kTransposes);
  add_schedule(line, args.request);
  const Options gemm = line.all() - for_any_file;
  const Options for_format =
      line.named({"--target", "INSTR", "--wave", "--modifiers", "--swap-operands", "--out-format"});
  const Options for_nans = line.named({"--mode", "--arithmetic", "--split-k", "--c-entry", "--alpha", "--beta"});
  const Options bound = line.named({"--bound"});

  line.check([=, &args] {
    if (args.heat_map && !to_lower(*args.heat_map).ends_with(".svg"))
      throw Error(
          fmt::format("--heat-map writes SVG, so its file's name must end in .svg, unlike '{}'", *args.heat_map));
    if (names_a_golden_set(args.expected)) {
      (as + gemm).refuse("a golden set, whose manifest says how D was computed");
    } else if (args.has_instruction()) {
      as.refuse("an instruction; --out-format names another format than its own");
    } else {
      (gemm + bound + threads).refuse("two files alone; name the instruction, or give a golden set");
    }
    if (args.judgement.bound) return;
    (gemm - for_format - for_nans)
        .refuse("a comparison of bits, which computes nothing; add --bound, or use 'gemm --got'");
    for_nans.note("can change only how NaNs are compared, unless --bound is given");
    threads.note("has no effect without --bound");
  });
}

}  // namespace wavemma
