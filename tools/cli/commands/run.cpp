#include "tools/cli/commands.h"
#include "tools/cli/commands/run_cases.h"
#include "tools/cli/options.h"

namespace wavemma {

Command run_command() {
  return {
      .name = "run",
      .summary = "Run single instructions",
      .options = {{.name = "--cases",
                   .value = "FILE",
                   .help = "Print each case of a case file again, with its d computed. - is standard input.",
                   .required = true},
                  arithmetic_option()},
      .examples = {{"Compute the result of every case in a file", "run --cases cases.jsonl"}},
      .run = run_cases,
  };
}

}  // namespace wavemma
