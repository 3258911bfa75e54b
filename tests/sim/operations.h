// Operations for tests that sweep the catalogue.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "tests/support/rows.h"
#include "wavemma/isa/operation.h"
#include "wavemma/support/error.h"

namespace wavemma::test {

/// The row under every legal combination of the modifiers that have one of these roles.
inline std::vector<Operation> with_every_value_of(const Instruction& row, const std::set<Role>& roles) {
  std::vector<Modifiers> combinations(1);
  for (const ModifierRule& rule : row.modifier_rules) {
    if (!roles.contains(rule.role)) continue;
    const std::size_t so_far = combinations.size();
    for (int value = 1; value <= rule.legal; ++value) {
      for (std::size_t i = 0; i < so_far; ++i) {
        combinations.push_back(combinations[i]);
        combinations.back().set(rule.modifier, value);
      }
    }
  }
  std::vector<Operation> operations;
  for (const Modifiers& modifiers : combinations) {
    try {
      operations.push_back(make_operation(row, modifiers));
    } catch (const Error&) {
      continue;  // Not every combination of legal values is legal.
    }
  }
  return operations;
}

inline std::string describe(const Operation& op) {
  return label_of(*op.instruction) + " " + to_string(op.modifiers) + " " + to_string(op.mode);
}

}  // namespace wavemma::test
