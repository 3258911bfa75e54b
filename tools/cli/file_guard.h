// What must hold between the files of one command line, whatever the command.
#pragma once

#include "tools/cli/command.h"

namespace wavemma {

/// Throws Error if an output, or standard output, would overwrite an input, or if standard input is named twice.
/// An option is known to name a file by what its help calls the value: TENSOR, FILE, FOLDER, MODEL or LAYOUT.
void guard_files(const Command& command, const Arguments& arguments);

}  // namespace wavemma
