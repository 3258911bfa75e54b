// A wave's registers by name, and running a line of assembly on them.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "wavemma/isa/assembly.h"
#include "wavemma/sim/wave.h"

namespace wavemma {

/// The registers whose content is known, one to an entry: a word per lane, or a single word for every lane.
using RegisterFile = std::map<RegisterRange, std::vector<std::uint32_t>>;

/// What a parsed line reads. Throws Error if the file lacks a source or holds one for another wave size.
[[nodiscard]] WaveOperands read_sources(const Operation& operation, const AssemblyOperands& operands,
                                        const RegisterFile& file);

/// Runs a parsed line: `execute(line.operation, line.operands, file)`. Reads every source, then writes D to the file.
/// Throws Error, leaving the file as it was, if it lacks a source or holds one for another wave size.
WaveResult execute(const Datapath& datapath, const AssemblyOperands& operands, RegisterFile& file);

}  // namespace wavemma
