// The instructions and models that the validation tests range over.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "tests/support/rows.h"
#include "wavemma/sim/datapath.h"
#include "wavemma/support/error.h"

namespace wavemma {

/// Every instruction of every instruction set in its default wave size, and those with a choice of formats in several.
inline std::vector<Operation> every_operation() {
  std::vector<Operation> operations;
  for (const Instruction* row : representative_rows()) {
    if (row->wave != row->target->default_wave) continue;
    const Operation plain = make_operation(*row);
    operations.push_back(plain);
    const std::vector<const Format*> formats = formats_of(*row, Operand::kA);
    for (std::size_t f = 1; f < formats.size(); ++f) {
      operations.push_back(with_formats(plain, {.a = formats[f], .b = formats[f % 2 == 0 ? f : f - 1]}));
    }
    if (*row->a == kE2m1 && row->scaled()) {
      operations.push_back(with_formats(plain, {.scale_a = &kE4m3Fn, .scale_b = &kE4m3Fn}));
      operations.push_back(with_formats(plain, {.scale_a = &kE5m3, .scale_b = &kE5m3}));
    }
  }
  return operations;
}

/// One for each combination of formats and kind.
inline std::vector<Operation> distinct_operations() {
  std::vector<Operation> operations;
  std::set<std::string> seen;
  for (const Operation& op : every_operation()) {
    const Instruction& i = *op.instruction;
    std::string key(kind_of(i));
    for (const Format* format : {op.a, op.b, i.c, i.d, i.scaled() ? op.scale_a : i.d}) key += format->name;
    if (seen.insert(key).second) operations.push_back(op);
  }
  return operations;
}

/// The operation under every model that can serve it.
inline std::vector<Datapath> every_datapath(const Operation& operation) {
  std::vector<Datapath> datapaths;
  for (const Arithmetic& model : arithmetic_models()) {
    try {
      datapaths.emplace_back(operation, model);
    } catch (const Error&) {
      continue;
    }
  }
  return datapaths;
}

/// IREE's lowering of some VDMFMAs pairs the wrong k, and their evidence says so.
inline bool is_a_product(const Operation& operation) {
  return !operation.instruction->is_virtual() || operation.evidence.notes.empty();
}

inline std::string label_of(const Datapath& datapath) {
  return std::string(datapath.operation.instruction->target->name) + " " + to_string(datapath.operation) + " under " +
         datapath.arithmetic.name;
}

}  // namespace wavemma
