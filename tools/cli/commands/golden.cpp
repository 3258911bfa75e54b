#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "tools/cli/input/options.h"
#include "tools/cli/output/judgement_report.h"
#include "tools/cli/output/progress.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/golden/c_header.h"
#include "wavemma/validation/golden/corrections.h"
#include "wavemma/validation/golden/digest.h"
#include "wavemma/validation/golden/folder.h"
#include "wavemma/validation/problem/description.h"

namespace wavemma {
namespace {

enum class TensorFiles { kNpy, kSafetensors };

struct GoldenArgs {
  GemmRequest request;
  PatternOptions pattern;
  std::optional<Index> count;
  std::optional<GemmSize> size;
  std::optional<std::string> folder;
  TensorFiles tensors = TensorFiles::kNpy;
  bool cases = false;
  std::optional<std::string> header;
  std::optional<std::string> check;
  std::optional<std::string> renew;
  std::optional<OutputFormat> format;

  [[nodiscard]] GoldenRecipe recipe() const { return golden_recipe(request, pattern, size, count, terminal_front()); }
};

GoldenOutput output_from(const GoldenArgs& args) {
  const std::string& folder = *args.folder;
  const std::string extension = to_lower(std::filesystem::path(folder).extension().string());
  if (folder == "-" || extension == ".npy" || extension == ".safetensors" || extension == ".jsonl" ||
      extension == ".h") {
    throw Error(fmt::format("--output takes a folder, not '{}'; --tensors, --cases and --header choose the files in it",
                            folder));
  }
  if (args.header) check_header_name(*args.header);
  return {folder, args.tensors == TensorFiles::kSafetensors, args.cases, args.header.value_or("")};
}

GoldenSet with_progress(GoldenSet set, const auto& complete) {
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

Exit print_cases(const GoldenArgs& args) {
  const GoldenRecipe recipe = args.recipe();
  bool noted = false;  // Not before the pattern has been accepted.
  for_each_golden_case(recipe, [&](const std::string& line) {
    if (!std::exchange(noted, true))
      note_evidence({.recipe = recipe, .evidence = recipe.datapath.operation.evidence}, terminal_front());
    fmt::print("{}", line);
  });
  return Exit::kSuccess;
}

Exit save_set(const GoldenArgs& args, const GoldenSet& set, const GoldenOutput& output) {
  note_evidence(set, terminal_front());
  const WritingFiles writing;
  const std::vector<std::string> files = write_golden(set, output, WritingFiles::before_commit);
  if (args.format == OutputFormat::kJson) {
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

Exit write_set(const GoldenArgs& args) {
  const GoldenRecipe recipe = args.recipe();
  const GoldenOutput output = output_from(args);
  check_golden_output(recipe, output);
  return save_set(args, with_progress({.recipe = recipe}, [](const GoldenSet& set) { return make_golden(set.recipe); }),
                  output);
}

Exit renew_set(const GoldenArgs& args) {
  StoredGolden stored = read_golden(*args.renew);
  if (!stored.damage.empty()) throw Error("the golden set is damaged: " + stored.damage.front());
  stored.set.recipe.options.threads = args.request.threads.value_or(0);
  stored.set.recipe.options.device = args.request.device.value_or(GemmDevice::kCpu);
  return save_set(args, with_progress(std::move(stored.set), renew_golden), stored.output);
}

/// Compares the stored D with what this version computes from the stored inputs. It takes them, unless a correction
/// may have to be traced.
Judgement recompute(GoldenSet& set, const GemmRequest& request) {
  ProgressBar bar;
  GoldenRecipe recipe = set.recipe;
  recipe.options.threads = request.threads.value_or(0);
  recipe.options.device = request.device.value_or(GemmDevice::kCpu);
  recipe.options.progress = bar.callback();
  const Tensor d = compute_golden(recipe, set.uncorrected ? OperandTensors(set.inputs) : std::move(set.inputs)).d;
  const Operation& operation = recipe.datapath.operation;
  // A corrected model may have settled the bits of NaNs, which the stored grade left open.
  const CompareOptions options = compare_defaults(
      *operation.instruction, predates_correction(set) ? operation.evidence : set.evidence, recipe.options);
  if (recipe.size) return {compare(set.d, d, options)};
  return {.comparison = compare(unpack_results(operation, set.d), unpack_results(operation, d), options),
          .batched = true};
}

Exit check_set(const GoldenArgs& args) {
  StoredGolden stored = read_golden(*args.check);
  std::optional<Judgement> judgement;
  if (stored.damage.empty()) judgement = recompute(stored.set, args.request);
  const Exit status = judgement ? judgement->status() : Exit::kDifference;
  std::vector<std::string> corrections;
  if (judgement && status != Exit::kSuccess)
    corrections = corrections_behind(stored.set, judgement->comparison.worst.front().place.row);
  note_evidence(stored.set, terminal_front());
  if (args.format == OutputFormat::kJson) {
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

Exit run_golden(const GoldenArgs& args) {
  if (args.check) return check_set(args);
  if (args.renew) return renew_set(args);
  return args.folder ? write_set(args) : print_cases(args);
}

}  // namespace

void declare_golden(CommandLine& line) {
  line.describe("Write test vectors for one instruction or a whole GEMM",
                "A set is a folder with a manifest and a tensor for each operand and for D. Without --size they are "
                "one instruction's registers; without --output too, these are printed as a case file.");
  line.example("Test vectors for a whole GEMM",
               "golden -t gfx1201 v_wmma_f32_16x16x16_f16 --size 256x192x320 --k-order 8 -o set");
  line.example("Hard cases for one instruction, as a C header",
               "golden -t mi300x v_mfma_f32_16x16x16_f16 --pattern edges --header mfma -o edges");
  line.example("Check a stored set", "golden --check set");

  GoldenArgs& args = line.runs(run_golden);
  add_datapath(line, args.request);
  line.named({"INSTR"}).help("Any name of an instruction. Default: the target's usual one for --a-format, or for f16.");

  line.section("Data");
  line.add("--pattern random|edges|layout|exact", args.pattern.pattern,
           "random (the default); edges: ties, cancellation, subnormals, overflow, NaN; layout: each output encodes "
           "its row and column; exact: small integers, which no model rounds.");
  add_seed(line, args.pattern.seed);
  line.add("--count N", args.count, "Executions of one instruction. Default: 8.", IntegerIn{1, 1 << 16});
  const Options size = line.add("--size MxNxK", args.size, "A whole GEMM of this size.", gemm_size);
  add_schedule(line, args.request);

  line.section("Files");
  const Options folder = line.add("-o,--output FOLDER", args.folder, "Where the set goes.").file(FileUse::kWrite);
  size.needs(folder);
  line.add("--tensors npy|safetensors", args.tensors, "The tensors' file format. Default: npy.").needs(folder);
  line.add("--cases", args.cases, "Also write cases.jsonl.");
  line.add("--header NAME", args.header, "Also write the C header NAME.h, with arrays NAME_a, NAME_b, ...")
      .needs(folder);
  line.add("--check FOLDER", args.check,
           "Check a stored set: its digests, and its D by computing it again. Exit status 1 if either differs.")
      .file(FileUse::kReadStored);
  line.add("--renew FOLDER", args.renew, "Recompute a stored set's D from its operands, with the current model.")
      .file(FileUse::kWrite);
  line.named({"--check", "--renew"}).excludes(line.all());

  add_group(line, args.request, OptionGroup::kThreads);
  const Options format = add_format(line, args.format);
  line.check([=, &args] {
    if (!args.folder && !args.check && !args.renew) format.refuse("cases on standard output; add -o FOLDER");
  });
}

}  // namespace wavemma
