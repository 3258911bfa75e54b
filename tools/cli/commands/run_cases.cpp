#include "tools/cli/commands/run_cases.h"

#include "tools/cli/output.h"

namespace wavemma {

Exit run_cases(const Arguments& arguments) {
  arguments.refuse_all_but({"--cases", "--arithmetic"}, "--cases: each case names its own instruction and operands");
  print_error("this build cannot read case files");
  return Exit::kMissingPart;
}

}  // namespace wavemma
