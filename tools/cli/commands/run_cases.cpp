#include "tools/cli/commands/run_cases.h"

#include <fmt/core.h>

#include "tools/cli/options.h"
#include "tools/cli/output.h"
#include "wavemma/isa/error.h"
#include "wavemma/validation/cases.h"

namespace wavemma {

Exit run_cases(const Arguments& arguments) {
  if (arguments.text("--format") == "text") throw Error("--format text cannot be used with --cases, which prints JSON");
  arguments.refuse_all_but({"--cases", "--arithmetic", "--format"},
                           "--cases: each case names its own instruction and operands");
  CaseRunner runner(arithmetic_from(arguments));
  LineReader lines(arguments.text("--cases"), kMaxCaseBytes);
  EvidenceNotes notes;
  Exit status = Exit::kSuccess;
  while (const std::optional<Line> line = lines.next()) {
    Json id;
    try {
      const CaseLine text(line->text);
      id = text.id();
      const Case computed = runner.run(text.parse_inputs());
      notes.print(*computed.evidence);
      fmt::print("{}\n", text.with_result(computed));
    } catch (const Error& error) {
      const std::string message = fmt::format("line {}: {}", line->number, error.what());
      print_json(Json::object({{"id", id}, {"line", line->number}, {"error", message}}));
      print_error(fmt::format("{}: {}", lines.name(), message));
      status = Exit::kBadInput;
    }
    // Whoever writes the cases may be waiting for this answer.
    flush_output();
  }
  return status;
}

}  // namespace wavemma
