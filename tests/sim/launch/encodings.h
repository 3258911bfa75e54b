// Every value of the opcode field of every encoding, with plausible operands, as LLVM decodes them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wavemma {

struct SampleInstruction {
  std::string family;
  std::string text;
  std::uint32_t first_word = 0;
};

/// An opcode may have several samples, with different operands.
[[nodiscard]] std::vector<SampleInstruction> sample_every_opcode(const std::string& processor, int wave);

}  // namespace wavemma
