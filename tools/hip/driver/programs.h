// Running a program on this one's standard streams.
#pragma once

#include <string>
#include <vector>

namespace wavemma {

/// Replaces this process. The first word is looked for in PATH. Throws Error if it cannot be run.
[[noreturn]] void become_program(std::vector<std::string> words);

/// Returns its exit status, as a shell would.
[[nodiscard]] int wait_for_program(std::vector<std::string> words);

}  // namespace wavemma
