#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "tools/cli/commands.h"
#include "tools/cli/input/gemm_options.h"
#include "tools/cli/input/operands.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/judgement_report.h"
#include "tools/cli/output/printing.h"
#include "tools/cli/output/progress.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/golden/c_header.h"
#include "wavemma/validation/golden/corrections.h"
#include "wavemma/validation/golden/digest.h"
#include "wavemma/validation/golden/folder.h"

namespace wavemma {
namespace {

GoldenRecipe recipe_from(const Arguments& arguments) {
  constexpr Index kMostExecutions = 1 << 16;
  if (arguments.has("--size")) {
    arguments.refuse({"--count"}, "--size");
  } else {
    refuse_options(arguments, schedule_options(), "one instruction; add --size for a whole GEMM");
  }
  const GemmOptions options = gemm_options_from(arguments);
  const Operation operation = with_format_options(arguments, operation_from(arguments), options.schedule.swap_operands);
  GoldenRecipe recipe{.datapath = datapath_from(arguments, operation),
                      .pattern = {find_pattern(arguments.text("--pattern", "random")), seed_from(arguments)},
                      .options = options};
  if (arguments.has("--size")) recipe.size = size_from(arguments, "--size");
  recipe.count = arguments.integer("--count", 1, kMostExecutions).value_or(recipe.count);
  note_idle_schedule_options(arguments);
  return recipe;
}

GoldenOutput output_from(const Arguments& arguments) {
  const std::string folder = arguments.text("--output");
  const std::string extension = to_lower(std::filesystem::path(folder).extension().string());
  if (folder == "-" || extension == ".npy" || extension == ".safetensors" || extension == ".jsonl" ||
      extension == ".h") {
    throw Error(fmt::format("--output takes a folder, not '{}'; --tensors, --cases and --header choose the files in it",
                            folder));
  }
  if (arguments.has("--header")) check_header_name(arguments.text("--header"));
  return {.folder = folder,
          .safetensors = arguments.text("--tensors") == "safetensors",
          .cases = arguments.has("--cases"),
          .header = arguments.text("--header")};
}

GoldenSet with_progress(GoldenSet set, GoldenSet (*complete)(GoldenSet)) {
  ProgressBar bar;
  set.recipe.options.progress = bar.callback();
  set = complete(std::move(set));
  set.recipe.options.progress = {};
  return set;
}

void print_description(const GoldenSet& set) {
  const GoldenRecipe& recipe = set.recipe;
  fmt::print("{}\n", describe_operation(recipe.datapath.operation));
  const std::string extent = recipe.size ? fmt::format("{}x{}x{} GEMM", recipe.size->m, recipe.size->n, recipe.size->k)
                                         : quantity(recipe.count, "execution") + " in lane layout";
  print_field("set", fmt::format("{}, {}", extent, to_string(recipe.pattern)));
  if (recipe.size) print_field("schedule", describe_schedule(recipe.datapath.operation, recipe.options));
  print_field("evidence", describe_evidence(set.uncorrected.value_or(recipe.datapath), set.evidence));
}

Exit print_cases(const Arguments& arguments) {
  arguments.refuse({"--size", "--tensors", "--header", "--format"}, "cases on standard output; add -o FOLDER");
  const GoldenRecipe recipe = recipe_from(arguments);
  bool noted = false;  // Not before the pattern has been accepted.
  for_each_golden_case(recipe, [&](const std::string& line) {
    if (!std::exchange(noted, true))
      note_evidence({.recipe = recipe, .evidence = recipe.datapath.operation.evidence}, command_line());
    fmt::print("{}", line);
  });
  return Exit::kSuccess;
}

Exit save_set(const Arguments& arguments, const GoldenSet& set, const GoldenOutput& output) {
  note_evidence(set, command_line());
  const WritingFiles writing;
  const std::vector<std::string> files = write_golden(set, output, WritingFiles::before_commit);
  if (wants_json(arguments)) {
    Json summary =
        Json::object({{"folder", output.folder}, {"files", Json::array_of(files)}, {"sha256", digest_of(set.d)}});
    set_evidence(summary, set.evidence);
    print_json(summary);
  } else {
    print_description(set);
    print_field("sha256", digest_of(set.d));
    print_field("saved", fmt::format("{}: {}", output.folder, fmt::join(files, ", ")));
  }
  return Exit::kSuccess;
}

Exit write_set(const Arguments& arguments) {
  const GoldenRecipe recipe = recipe_from(arguments);
  const GoldenOutput output = output_from(arguments);
  check_golden_output(recipe, output);
  return save_set(arguments, with_progress({.recipe = recipe}, [](GoldenSet set) { return make_golden(set.recipe); }),
                  output);
}

Exit renew_set(const Arguments& arguments) {
  arguments.refuse_all_but({"--renew", "--threads", "--format"}, "--renew");
  StoredGolden stored = read_golden(arguments.text("--renew"));
  if (!stored.damage.empty()) throw Error("the golden set is damaged: " + stored.damage.front());
  stored.set.recipe.options.threads = threads_from(arguments);
  return save_set(arguments, with_progress(std::move(stored.set), renew_golden), stored.output);
}

/// Compares the stored D with what this version computes from the stored inputs. It takes them, unless a correction
/// may have to be traced.
Judgement recompute(GoldenSet& set, int threads) {
  ProgressBar bar;
  GoldenRecipe recipe = set.recipe;
  recipe.options.threads = threads;
  recipe.options.progress = bar.callback();
  const Tensor d = compute_golden(recipe, set.uncorrected ? OperandTensors(set.inputs) : std::move(set.inputs)).d;
  const Operation& operation = recipe.datapath.operation;
  const CompareOptions options = compare_defaults(*operation.instruction, set.evidence, recipe.options);
  if (recipe.size) return {compare(set.d, d, options)};
  return {.comparison = compare(unpack_results(operation, set.d), unpack_results(operation, d), options),
          .batched = true};
}

Exit check_set(const Arguments& arguments) {
  arguments.refuse_all_but({"--check", "--threads", "--format"}, "--check");
  StoredGolden stored = read_golden(arguments.text("--check"));
  std::optional<Judgement> judgement;
  if (stored.damage.empty()) judgement = recompute(stored.set, threads_from(arguments));
  const Exit status = judgement ? judgement->status() : Exit::kDifference;
  std::vector<std::string> corrections;
  if (judgement && status != Exit::kSuccess)
    corrections = corrections_behind(stored.set, judgement->comparison.worst.front().place.row);
  note_evidence(stored.set, command_line());
  if (wants_json(arguments)) {
    Json summary = Json::object({{"match", status == Exit::kSuccess},
                                 {"damage", Json::array_of(stored.damage)},
                                 {"corrections", Json::array_of(corrections)},
                                 {"comparison", judgement ? judgement_json(*judgement) : Json()}});
    set_evidence(summary, stored.set.evidence);
    print_json(summary);
    return status;
  }
  print_description(stored.set);
  for (const std::string& line : stored.damage) print_field("damaged", line);
  if (judgement) {
    print_field("files", "all have their recorded digests; D was computed again from them");
    print_judgement(*judgement);
  }
  if (corrections.empty()) return status;
  fmt::print("\nD differs because the model has been corrected since the set was made:\n  {}\n",
             fmt::join(corrections, "\n  "));
  fmt::print("To renew D from the stored operands, run: wavemma golden --renew '{}'\n",
             replace_all(stored.output.folder, "'", R"('\'')"));
  return status;
}

Exit run_golden(const Arguments& arguments) {
  if (arguments.has("--check")) return check_set(arguments);
  if (arguments.has("--renew")) return renew_set(arguments);
  return arguments.has("--output") ? write_set(arguments) : print_cases(arguments);
}

}  // namespace

Command golden_command() {
  return {
      .name = "golden",
      .summary = "Write test vectors for one instruction or a whole GEMM",
      .description =
          "A set is a folder with a manifest and a tensor for each operand and for D. Without --size they are "
          "one instruction's registers; without --output too, these are printed as a case file.",
      .options = join_options({
          datapath_options(/*instruction_required=*/false),
          operand_format_options(),
          {{.name = "--pattern",
            .choices = {kPatternNames.begin(), kPatternNames.end()},
            .help = "random (the default); edges: ties, cancellation, subnormals, overflow, NaN; layout: each output "
                    "names its place; exact: no model rounds.",
            .heading = "Data"},
           seed_option(),
           {.name = "--count", .value = "N", .help = "Executions of one instruction. Default: 8."},
           {.name = "--size", .value = "MxNxK", .help = "A whole GEMM of this size."}},
          schedule_options(),
          {{.name = "--output",
            .short_name = "-o",
            .value = "FOLDER",
            .file = FileUse::kWrite,
            .help = "Where the set goes.",
            .heading = "Files"},
           {.name = "--tensors", .choices = {"npy", "safetensors"}, .help = "Default: npy."},
           {.name = "--cases", .help = "Also write cases.jsonl."},
           {.name = "--header",
            .value = "NAME",
            .help = "Also write the C header NAME.h, with arrays NAME_a, NAME_b, ..."},
           {.name = "--check",
            .value = "FOLDER",
            .file = FileUse::kReadStored,
            .help =
                "Check a stored set: its digests, and its D by computing it again. Exit status 1 if either differs."},
           {.name = "--renew",
            .value = "FOLDER",
            .file = FileUse::kWrite,
            .help = "Replace a stored set's D by what today's model gives for its operands."},
           threads_option(),
           format_option()},
      }),
      .examples = {{"Test vectors for a whole GEMM",
                    "golden -t gfx1201 v_wmma_f32_16x16x16_f16 --size 256x192x320 --k-order 8 -o set"},
                   {"Hard cases for one instruction, as a C header",
                    "golden -t mi300x v_mfma_f32_16x16x16_f16 --pattern edges --header mfma -o edges"},
                   {"Check a stored set", "golden --check set"}},
      .run = run_golden,
  };
}

}  // namespace wavemma
