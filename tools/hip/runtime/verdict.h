// What the runtime tells the user, and the exit status that follows from it. Any thread may call these.
#pragma once

#include <string_view>

namespace wavemma::hip {

/// One line on standard error, after what the program has printed so far.
void say(std::string_view message);

/// Says it, unless it was said before, and counts an error.
void fail(std::string_view message);

/// A program that would exit with 0 now exits with 1.
void count_error();

}  // namespace wavemma::hip
