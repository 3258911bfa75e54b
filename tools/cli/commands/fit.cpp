#include "wavemma/validation/fit/fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "tools/cli/commands.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/printing.h"
#include "tools/cli/output/progress.h"
#include "tools/cli/output/saving.h"
#include "wavemma/io/arithmetic_file.h"
#include "wavemma/io/files/output_file.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/fit/report.h"

namespace wavemma {
namespace {

std::optional<OutputFile> open_output(const Arguments& arguments, std::string_view option) {
  if (!arguments.has(option)) return std::nullopt;
  const std::string path = arguments.text(option);
  if (path == "-") throw Error(fmt::format("{} needs a file: standard output carries the report", option));
  return OutputFile(path);
}

FitResult fit_files(const Arguments& arguments) {
  CaptureStore captures;
  for (const std::string& path : arguments.texts("FILE")) captures.add_file(path);
  ProgressBar bar;
  return fit(captures, {.progress = bar.callback()});
}

Exit run_fit(const Arguments& arguments) {
  std::optional<OutputFile> model_file = open_output(arguments, "--output");
  std::optional<OutputFile> cases_file = open_output(arguments, "--deciding-cases");
  if (model_file && cases_file && same_file(model_file->name(), cases_file->name()))
    throw Error("--output and --deciding-cases name the same file");

  const FitResult result = fit_files(arguments);
  const std::optional<Arithmetic> model = fitted_model(result);
  const std::string cases = deciding_cases_text(result);
  std::vector<TextOutput> outputs;
  if (model_file && model) outputs.push_back({*model_file, arithmetic_text(*model)});
  if (cases_file) outputs.push_back({*cases_file, cases});
  save_texts(outputs);

  wants_json(arguments) ? print_json(fit_json(result)) : fmt::print("{}", fit_text(result));
  flush_output();
  if (model_file && !model) print_note(fmt::format("no model fits, so {} is not written", model_file->name()));
  if (!cases.empty()) {
    const auto count = std::ranges::count(cases, '\n');
    print_note(cases_file ? fmt::format("{} case(s) decide what is open; run 'wavemma device --cases {} -o FILE', and "
                                        "fit again with that file too",
                                        count, cases_file->name())
                          : fmt::format("--deciding-cases FILE saves {} case(s) that decide what is open", count));
  }
  return result.fits() ? Exit::kSuccess : Exit::kDifference;
}

}  // namespace

Command fit_command() {
  return {
      .name = "fit",
      .summary = "Find the arithmetic that reproduces a GPU's results",
      .description =
          "For each kind of instruction in the captures, searches the step algorithms and their parameters for the "
          "models that reproduce every case. It says which parameters are still open, and writes the cases that "
          "decide them. The exit status is 1 if no model fits some kind.",
      .options = {{.name = "FILE",
                   .file = FileUse::kRead,
                   .help = "Case files with results, as 'wavemma device' saves them. - is standard input.",
                   .required = true,
                   .repeats = true},
                  {.name = "--output",
                   .short_name = "-o",
                   .value = "FILE",
                   .file = FileUse::kWrite,
                   .help = "Save the model, for --arithmetic."},
                  {.name = "--deciding-cases",
                   .value = "FILE",
                   .file = FileUse::kWrite,
                   .help = "Save the inputs that decide what is open, for 'wavemma device --cases'."},
                  format_option()},
      .examples = {{"Fit, and ask for what is missing", "fit captures.jsonl --deciding-cases ask.jsonl"},
                   {"Fit again with the GPU's answers", "fit captures.jsonl answers.jsonl -o model.json"}},
      .run = run_fit,
  };
}

}  // namespace wavemma
