#include "tools/cli/output/launch_remarks.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "wavemma/io/launch_report.h"
#include "wavemma/support/error.h"

namespace wavemma {

void print_remarks(const LaunchReport& report) {
  constexpr std::size_t kFindingsShown = 20;
  std::vector<Finding> findings;
  for (const Severity severity : {Severity::kError, Severity::kWarning}) {
    std::ranges::copy_if(report.findings, std::back_inserter(findings),
                         [&](const Finding& finding) { return finding.severity == severity; });
  }
  for (const Finding& finding : std::span(findings).first(std::min(findings.size(), kFindingsShown)))
    print_error(to_string(finding));
  if (findings.size() > kFindingsShown) {
    print_note(fmt::format("there are {} more findings; --format json lists all", findings.size() - kFindingsShown));
  }
  note_report(report, terminal_front());
}

bool prints_tensor(const LaunchArguments& passed, std::optional<OutputFormat> format) {
  const bool prints = std::ranges::any_of(passed.outputs(), is_standard_output, &TensorOutput::spec);
  if (prints && format) throw Error("--format cannot be used with an output on standard output");
  return prints;
}

std::vector<TensorOutput> outputs_to_save(const LaunchArguments& passed, bool fails) {
  std::vector<TensorOutput> outputs;
  for (const TensorOutput& output : passed.outputs()) {
    if (fails && passed.replaces_input(output)) {
      print_note(fmt::format("the launch failed, so its input {} is left as it was", output.spec));
    } else {
      outputs.push_back(output);
    }
  }
  return outputs;
}

Rows saving_rows(const LaunchArguments& passed, const std::vector<TensorOutput>& saved) {
  Rows rows;
  for (const TensorOutput& output : passed.outputs()) {
    rows.push_back(
        {std::ranges::count(saved, output.spec, &TensorOutput::spec) > 0 ? "saved" : "not saved", output.spec});
  }
  return rows;
}

}  // namespace wavemma
