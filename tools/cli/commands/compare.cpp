#include <fmt/core.h>

#include <optional>
#include <utility>

#include "tools/cli/commands.h"
#include "tools/cli/input/gemm_options.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/judgement_report.h"
#include "tools/cli/output/printing.h"
#include "tools/cli/output/saving.h"
#include "wavemma/io/files/output_file.h"
#include "wavemma/io/operands/tensor_conversion.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/compare/gemm_check.h"
#include "wavemma/validation/compare/heat_map.h"
#include "wavemma/validation/golden/folder.h"

namespace wavemma {
namespace {

/// The expected result, and as much as is known of where it comes from.
struct Expectation {
  Tensor d;
  CompareOptions defaults;
  std::optional<Evidence> evidence;
  std::optional<GemmProblem> problem;
  std::optional<Operation> registers_of;  ///< If both results are an instruction's registers.
};

Expectation from_golden_set(const Arguments& arguments) {
  arguments.refuse_all_but(
      {"GOT", "EXPECTED", "--bound", "--nan", "--tile", "--worst", "--heat-map", "--threads", "--format"},
      "a golden set, whose manifest says how D was computed");
  GoldenSet set = read_intact_golden(arguments.text("EXPECTED"));
  GoldenRecipe& recipe = set.recipe;
  recipe.options.threads = threads_from(arguments);
  Expectation expectation{
      .d = std::move(set.d),
      .defaults = compare_defaults(*recipe.datapath.operation.instruction, set.evidence, recipe.options),
      .evidence = set.evidence};
  if (recipe.size) {
    expectation.problem = {recipe.datapath, recipe.options, std::move(set.inputs)};
  } else {
    arguments.refuse({"--bound"}, "one instruction's registers; make the set with --size");
    expectation.registers_of = recipe.datapath.operation;
  }
  return expectation;
}

Expectation from_instruction(const Arguments& arguments) {
  arguments.refuse({"--as"}, "an instruction; --out-format names another format than its own");
  std::optional<GemmProblem> problem;
  if (arguments.has("--bound")) {
    problem = problem_from(arguments);
  } else {
    constexpr std::string_view kContext =
        "a comparison of bits, which computes nothing; add --bound, or use 'gemm --got'";
    refuse_options(arguments, gemm_input_options(), kContext);
    arguments.refuse(
        {"--k-order", "--split-tile", "--reduction", "--collapse", "--unfused", "--rounding", "--overflow"}, kContext);
    for (const std::string_view name : {"--arithmetic", "--mode", "--split-k", "--c-entry", "--alpha", "--beta"}) {
      if (arguments.has(name))
        print_note(fmt::format("without --bound, {} can change only how NaNs are compared", name));
    }
  }
  const Datapath datapath = problem ? problem->datapath : datapath_from(arguments);
  const GemmOptions options = gemm_options_from(arguments);
  const Evidence& evidence = datapath.operation.evidence;
  const Format& format = result_format(datapath, options.epilogue);
  const std::string spec = arguments.text("EXPECTED");
  return {.d = result_in(format, read_result(spec, &format), spec),
          .defaults = compare_defaults(*datapath.operation.instruction, evidence, options),
          .evidence = evidence,
          .problem = std::move(problem)};
}

/// With nothing but the two files. Reads both.
Expectation from_files(const Arguments& arguments, Tensor& got) {
  arguments.refuse_all_but({"GOT", "EXPECTED", "--as", "--nan", "--tile", "--worst", "--heat-map", "--format"},
                           "two files alone; name the instruction, or give a golden set");
  const Format* format = arguments.has("--as") ? &find_format(arguments.text("--as")) : nullptr;
  const std::string spec = arguments.text("EXPECTED");
  got = read_result(arguments.text("GOT"), format);
  Tensor expected = read_result(spec, format);
  if (format == nullptr) {
    format = &common_format(got, expected);
    if (holds_codes(got) && holds_codes(expected) && got.bytes != expected.bytes) {
      print_note("both files hold unsigned integers; if these are codes, name their format, as in --as bf16");
    }
  }
  return {.d = result_in(*format, std::move(expected), spec)};
}

std::optional<OutputFile> open_heat_map(const Arguments& arguments) {
  if (!arguments.has("--heat-map")) return std::nullopt;
  const std::string path = arguments.text("--heat-map");
  if (!to_lower(path).ends_with(".svg")) {
    throw Error(fmt::format("--heat-map writes SVG, so its file's name must end in .svg, unlike '{}'", path));
  }
  return OutputFile(path);
}

Exit run_compare(const Arguments& arguments) {
  std::optional<OutputFile> picture = open_heat_map(arguments);
  const std::string got_spec = arguments.text("GOT");
  Tensor as_read;
  Expectation expected = names_a_golden_set(arguments.text("EXPECTED")) ? from_golden_set(arguments)
                         : arguments.has("INSTR")                       ? from_instruction(arguments)
                                                                        : from_files(arguments, as_read);
  if (as_read.format == nullptr) as_read = read_result(got_spec, expected.d.format);
  KernelOutput output = output_in(*expected.d.format, std::move(as_read), got_spec);
  Tensor& got = output.codes;
  if (got.shape != expected.d.shape) {
    throw Error(fmt::format("{} is {}, but {} is {}; they must have one shape", got_spec, shape_text(got.shape),
                            arguments.text("EXPECTED"), shape_text(expected.d.shape)));
  }
  if (arguments.has("--bound")) {
    check_result_shape(expected.problem.value(), got);
  } else {
    note_unused(arguments, {"--threads"}, "only --bound computes on several");
  }
  if (expected.registers_of) {
    got = unpack_results(*expected.registers_of, got);
    expected.d = unpack_results(*expected.registers_of, expected.d);
  }

  const CompareOptions options = compare_options_from(arguments, expected.defaults);
  Judgement judgement{.comparison = compare(got, expected.d, options), .batched = got.batches() > 1};
  // A file that the user names may be as wrong as the kernel's result, so to equal it settles nothing.
  if (arguments.has("--bound") && (!judgement.comparison.matches() || arguments.has("INSTR"))) {
    judgement.bound = check_bound(expected.problem.value(), output.typed(), options);
  }
  const Exit status = judgement.status();
  if (picture) save_texts({{*picture, heat_map_svg(heat_map(got, expected.d, options))}});
  if (status != Exit::kSuccess && !judgement.bound && expected.evidence &&
      expected.evidence->arithmetic == Grade::kAssumed) {
    print_note(
        "the arithmetic is assumed, so a right kernel may differ in its low bits; --bound tells whether that is all");
  }
  if (wants_json(arguments)) {
    Json report = judgement_json(judgement);
    if (expected.evidence) set_evidence(report, *expected.evidence);
    print_json(report);
  } else {
    print_judgement(judgement);
  }
  return status;
}

}  // namespace

Command compare_command() {
  return {
      .name = "compare",
      .summary = "Compare a kernel's result with the expected one",
      .description =
          "Exit status 0 means identical, and 1 different: then it says by how many ulps, and where. An "
          "instruction gives the format, the tile and the rule for NaNs. --bound also needs the operands, "
          "unless EXPECTED is a golden set; it exits with 2 if it cannot tell.",
      .options = join_options({
          {{.name = "GOT", .file = FileUse::kReadTensor, .help = "The kernel's result.", .required = true},
           {.name = "EXPECTED",
            .file = FileUse::kReadStored,
            .help = "A tensor file, or the folder of a golden set.",
            .required = true},
           {.name = "--as", .value = "FORMAT", .help = "The format of both, for files of raw codes."}},
          judgement_options(),
          {{.name = "--heat-map",
            .value = "FILE.svg",
            .file = FileUse::kWrite,
            .help = "Draw where the bits differ, under the grid of tiles."},
           format_option(),
           threads_option()},
          datapath_options(/*instruction_required=*/false),
          gemm_input_options(),
          schedule_options(),
      }),
      .examples = {{"Compare two results", "compare got.npy d.npy"},
                   {"See where they differ", "compare got.npy d.npy --tile 32x32 --heat-map map.svg"},
                   {"Judge a result to within rounding, for arithmetic that is assumed",
                    "compare got.npy set --bound"}},
      .run = run_compare,
  };
}

}  // namespace wavemma
