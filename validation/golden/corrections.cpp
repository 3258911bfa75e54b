#include "wavemma/validation/golden/corrections.h"

#include <fmt/core.h>

namespace wavemma {
namespace {

/// Revision 0 kept the sign of a sum that underflows; no model does now.
bool is_aligned(const Datapath& datapath) { return std::holds_alternative<AlignedStep>(datapath.arithmetic.algorithm); }

bool same_values(const MatrixView& x, const MatrixView& y) {
  for (Index row = 0; row < x.rows; ++row) {
    for (Index col = 0; col < x.cols; ++col) {
      if (x.at(row, col) != y.at(row, col) && x.value(row, col) != y.value(row, col)) return false;
    }
  }
  return true;
}

bool gives_stored_values(const GoldenSet& set, const Datapath& datapath, Index row) {
  GoldenRecipe recipe = set.recipe;
  recipe.datapath = datapath;
  recipe.options.rows = {row};
  const Tensor d = compute_golden(recipe, set.inputs).d;
  if (recipe.size) return same_values(set.d.matrix().block(row, 0, 1, recipe.size->n), d.matrix());
  const Tensor stored = unpack_results(datapath.operation, set.d);
  const Tensor computed = unpack_results(datapath.operation, d);
  return same_values(stacked(stored), stacked(computed));
}

}  // namespace

Arithmetic find_stored_arithmetic(std::string_view name) {
  const Arithmetic withdrawn{.name = "cdna4-f8f6f4",
                             .summary = "steps of 32 products aligned to 13 bits in groups of 8",
                             .step_length = 32,
                             .algorithm = AlignedStep{.groups = 4, .product_bits = 13, .products_overflow = false}};
  return name == withdrawn.name ? withdrawn : find_arithmetic(name);
}

std::optional<Datapath> before_corrections(const Datapath& today, const Arithmetic& model) {
  Datapath before(today.operation, model);
  Operation& op = before.operation;
  op.saturate = op.saturate || (op.mode.fp16_ovfl && op.instruction->mode_rules.fp16_ovfl == ModeEffect::kNoneAssumed);
  op.saturate_specials = false;
  if (op.instruction->rule_for(Role::kAbsolute) != nullptr)
    op.signs.absolute_a = op.signs.absolute_b = op.signs.absolute_c = false;
  if (!is_aligned(before) && corrections_between(before, today).empty()) return std::nullopt;
  return before;
}

std::vector<std::string> corrections_between(const Datapath& before, const Datapath& today) {
  const Operation& then = before.operation;
  const Operation& now = today.operation;
  std::vector<std::string> corrections;
  if (before.arithmetic.name != today.arithmetic.name && !today.d->is_integer()) {
    corrections.push_back(fmt::format("captures show that {} computes by the model '{}', not '{}'",
                                      now.instruction->target->name, today.arithmetic.name, before.arithmetic.name));
  }
  if (now.saturate_specials) corrections.emplace_back("under fp16_ovfl, every infinity saturates and a NaN becomes +0");
  if (then.saturate && !now.saturate) corrections.emplace_back("fp16_ovfl has no effect with f32 inputs");
  if (now.instruction->rule_for(Role::kAbsolute) != nullptr && now.modifiers[Modifier::kCbsz] != 0)
    corrections.emplace_back("cbsz takes absolute values");
  return corrections;
}

bool predates_correction(const GoldenSet& set) {
  return set.uncorrected && !corrections_between(*set.uncorrected, set.recipe.datapath).empty();
}

std::vector<std::string> corrections_behind(const GoldenSet& set, Index row) {
  if (!set.uncorrected || !gives_stored_values(set, *set.uncorrected, row)) return {};
  std::vector<std::string> corrections = corrections_between(*set.uncorrected, set.recipe.datapath);
  if (corrections.empty()) corrections.emplace_back("a negative sum that underflows gives +0, not -0");
  return corrections;
}

}  // namespace wavemma
