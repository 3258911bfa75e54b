// Operations for tests that sweep the catalogue.
#pragma once

#include <set>
#include <string>
#include <tuple>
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

/// One operation for each way in which the kernels can be asked to compute.
inline std::vector<Operation> distinct_operations() {
  std::set<std::tuple<std::string_view, std::string, int, int, bool, bool, bool>> seen;
  std::vector<Operation> operations;
  const auto add = [&](const Operation& op) {
    const Instruction& i = *op.instruction;
    std::string formats;
    for (const Format* format : {op.a, op.b, i.c, i.d, op.scale_a, op.scale_b})
      formats += format == nullptr ? "" : format->name;
    if (seen.emplace(op.arithmetic, formats, i.products(), i.scale_block, i.sparse, op.saturate, op.flush_denormals)
            .second)
      operations.push_back(op);
  };
  for (const Instruction* row : representative_rows()) {
    for (const Operation& op : with_every_value_of(*row, {Role::kFormatA, Role::kFormatB, Role::kScaleFormatA,
                                                          Role::kScaleFormatB, Role::kSigned, Role::kSaturate})) {
      const bool mixed_narrow = op.a->width() != op.b->width() && op.a->width() + op.b->width() != 12;
      if (!mixed_narrow) add(op);
    }
    if (saturates(row->mode_rules.fp16_ovfl)) add(make_operation(*row, {}, {.fp16_ovfl = true}));
    if (row->mode_rules.fp_denorm == ModeEffect::kFlushes) add(make_operation(*row, {}, {.fp_denorm = 0}));
  }
  add(find_operation("gfx1251", "v_wmma_f64_16x16x4_f64"));
  add(find_operation("gfx950", "v_mfma_f32_32x32x64_f8f6f4", {.modifiers = "cbsz:3 blgp:4"}));
  add(find_operation("gfx950", "v_mfma_scale_f32_32x32x64_f8f6f4", {.modifiers = "cbsz:2 blgp:0"}));
  add(find_operation("gfx950", "v_mfma_scale_f32_32x32x64_f8f6f4",
                     {.modifiers = "cbsz:4 blgp:4", .mode = {.fp16_ovfl = true}}));
  return operations;
}

inline std::string describe(const Operation& op) {
  return label_of(*op.instruction) + " " + to_string(op.modifiers) + " " + to_string(op.mode);
}

}  // namespace wavemma::test
