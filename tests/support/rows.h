#pragma once

#include <string>
#include <vector>

#include "wavemma/isa/catalog/catalog.h"

namespace wavemma {

/// Every row of every target, virtual ones included.
inline std::vector<const Instruction*> every_row() {
  std::vector<const Instruction*> rows;
  for (const Target& target : all_targets()) {
    for (const Instruction& row : instructions_of(target)) rows.push_back(&row);
  }
  return rows;
}

/// Those of one target for each instruction set.
inline std::vector<const Instruction*> representative_rows() {
  std::vector<const Instruction*> rows = every_row();
  std::erase_if(rows, [](const Instruction* row) { return !row->target->representative; });
  return rows;
}

/// For a failure's message.
inline std::string label_of(const Instruction& row) {
  return std::string(row.target->name) + " " + row.mnemonic + " wave" + std::to_string(row.wave);
}

}  // namespace wavemma
