#include "wavemma/validation/fit/fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "tools/cli/input/options.h"
#include "tools/cli/output/progress.h"
#include "tools/cli/output/saving.h"
#include "wavemma/io/arithmetic_file.h"
#include "wavemma/io/files/output_file.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/fit/report.h"

namespace wavemma {
namespace {

struct FitArgs {
  std::vector<std::string> files;
  std::optional<std::string> output;
  std::optional<std::string> deciding_cases;
  std::optional<OutputFormat> format;
};

FitResult fit_files(const FitArgs& args) {
  CaptureStore captures;
  for (const std::string& path : args.files) captures.add_file(path);
  ProgressBar bar;
  return fit(captures, {.progress = bar.callback()});
}

Exit run_fit(const FitArgs& args) {
  if (args.output == "-" || args.deciding_cases == "-")
    throw Error("--output and --deciding-cases need a file: standard output carries the report");
  std::optional<OutputFile> model_file(args.output);
  std::optional<OutputFile> cases_file(args.deciding_cases);
  if (model_file && cases_file && same_file(model_file->name(), cases_file->name()))
    throw Error("--output and --deciding-cases name the same file");

  const FitResult result = fit_files(args);
  const std::optional<Arithmetic> model = fitted_model(result);
  const std::string cases = deciding_cases_text(result);
  std::vector<TextOutput> outputs;
  if (model_file && model) outputs.push_back({*model_file, arithmetic_text(*model)});
  if (cases_file) outputs.push_back({*cases_file, cases});
  save_texts(outputs);

  args.format == OutputFormat::kJson ? print_json(fit_json(result)) : fmt::print("{}", fit_text(result));
  flush_output();
  if (model_file && !model) print_note(fmt::format("no model fits, so {} is not written", model_file->name()));
  if (!cases.empty()) {
    const auto count = std::ranges::count(cases, '\n');
    print_note(
        cases_file
            ? fmt::format("{} case(s) tell the remaining models apart; run 'wavemma device --cases {} -o FILE', and "
                          "fit again with that file too",
                          count, cases_file->name())
            : fmt::format("--deciding-cases FILE saves {} case(s) that tell the remaining models apart", count));
  }
  return result.fits() ? Exit::kSuccess : Exit::kDifference;
}

}  // namespace

void declare_fit(CommandLine& line) {
  line.describe(
      "Find the arithmetic that reproduces a GPU's results",
      "For each kind of instruction in the captures, searches the step algorithms and their parameters for the "
      "models that reproduce every case. It says which parameters are still open, and writes the cases that "
      "decide them. The exit status is 1 if no model fits some kind.");
  line.example("Fit, and ask for what is missing", "fit captures.jsonl --deciding-cases ask.jsonl");
  line.example("Fit again with the GPU's answers", "fit captures.jsonl answers.jsonl -o model.json");

  FitArgs& args = line.runs(run_fit);
  line.add("FILE", args.files, "Case files with results, as 'wavemma device' saves them. - is standard input.")
      .file(FileUse::kRead)
      .required();
  line.add("-o,--output FILE", args.output, "Save the model, for --arithmetic.").file(FileUse::kWrite);
  line.add("--deciding-cases FILE", args.deciding_cases,
           "Save inputs that would settle the open parameters, for 'wavemma device --cases'.")
      .file(FileUse::kWrite);
  add_format(line, args.format);
}

}  // namespace wavemma
