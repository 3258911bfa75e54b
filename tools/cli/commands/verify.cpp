#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "tools/cli/input/options.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/cases.h"

namespace wavemma {
namespace {

constexpr std::size_t kMismatchesShown = 4;

struct VerifyArgs {
  std::vector<std::string> files;
  GemmRequest request;  ///< The arithmetic.
};

struct Counts {
  std::int64_t matched = 0;
  std::int64_t different = 0;
  std::int64_t failed = 0;  ///< Cases that could not be checked.
  std::int64_t unreadable_files = 0;

  [[nodiscard]] std::int64_t cases() const { return matched + different + failed; }
};

void print_difference(std::string_view place, const Operation& op, const Verdict& verdict) {
  const auto elements =
      std::ranges::count_if(verdict.mismatches, [](const Mismatch& m) { return m.element.has_value(); });
  fmt::print("{}: {} on {}: {} of {} outputs differ (arithmetic: {})\n", place, to_string(op),
             op.instruction->target->name, elements, verdict.compared, name_of(verdict.evidence.arithmetic));
  const std::size_t shown = std::min(verdict.mismatches.size(), kMismatchesShown);
  for (const Mismatch& mismatch : std::span(verdict.mismatches).first(shown)) {
    fmt::print("  {}\n", describe(*op.instruction, mismatch));
  }
  if (shown < verdict.mismatches.size()) fmt::print("  and {} more\n", verdict.mismatches.size() - shown);
}

void verify_file(std::string_view path, CaseRunner& runner, EvidenceNotes& notes, Counts& counts) {
  LineReader lines(path, kMaxCaseBytes);
  const std::int64_t cases_before = counts.cases();
  while (const std::optional<Line> line = lines.next()) {
    if (counts.cases() == cases_before && line->text.find('\0') != std::string::npos && !line->text.starts_with('{')) {
      throw Error(fmt::format("{} is not text, so not a case file; 'wavemma compare' checks tensors", lines.name()));
    }
    std::string place = fmt::format("{}: line {}", lines.name(), line->number);
    try {
      const CaseLine text(line->text);
      if (const Json id = text.id(); id.text() != "null") place += ", case " + excerpt(id.text(), 100);
      const Case recorded = text.parse();
      const Verdict verdict = verify_case(runner, recorded);
      notes.print(verdict.evidence);
      ++(verdict.mismatches.empty() ? counts.matched : counts.different);
      if (!verdict.mismatches.empty()) print_difference(place, recorded.operation, verdict);
    } catch (const Error& error) {
      ++counts.failed;
      print_error(fmt::format("{}: {}", place, error.what()));
    }
  }
  if (counts.cases() == cases_before) throw Error(fmt::format("{}: there are no cases in it", lines.name()));
}

Exit run_verify(const VerifyArgs& args) {
  const std::optional<Arithmetic> model = requested_arithmetic(args.request);
  CaseRunner runner(pointer_to(model));
  EvidenceNotes notes;
  Counts counts;
  for (const std::string& path : args.files) {
    try {
      verify_file(path, runner, notes, counts);
    } catch (const Error& error) {
      ++counts.unreadable_files;
      print_error(error.what());
    }
  }
  fmt::print("{}: {} matched, {} differed", quantity(counts.cases(), "case"), counts.matched, counts.different);
  if (counts.failed > 0) fmt::print(", {} could not be checked", counts.failed);
  if (counts.unreadable_files > 0) fmt::print("; {} file(s) could not be used", counts.unreadable_files);
  fmt::print("\n");
  if (counts.failed + counts.unreadable_files > 0) return Exit::kBadInput;
  return counts.different > 0 ? Exit::kDifference : Exit::kSuccess;
}

}  // namespace

void declare_verify(CommandLine& line) {
  line.describe("Check the results recorded in case files against the model",
                "Every recorded bit is compared. NaNs are compared by their bits where the arithmetic is measured; "
                "elsewhere any NaN matches any other. The exit status is 1 if a case differs, and 2 if one could "
                "not be checked.");
  line.example("Check outputs captured on a GPU", "verify captures.jsonl");
  line.example("Try another model on them", "verify captures.jsonl --arithmetic exact");

  VerifyArgs& args = line.runs(run_verify);
  line.add("FILE", args.files, "Case files. - is standard input.").file(FileUse::kRead).required();
  add_options(line, args.request, {&GemmRequest::arithmetic});
}

}  // namespace wavemma
