#include "wavemma/validation/diagnose/summations/gemm_words.h"

#include <fmt/format.h>

namespace wavemma::diagnosis {

std::optional<std::vector<std::string>> gemm_words(const Scene& scene, const Summation& summation) {
  if (summation.in_f64 || summation.short_sum) return std::nullopt;
  std::vector<std::string> words;
  const auto add = [&](bool wanted, const char* option, const auto&... value) {
    if (wanted) words.insert(words.end(), {option, fmt::to_string(value)...});
  };
  const Operation& operation = summation.datapath.operation;
  const Instruction& i = *operation.instruction;
  const std::string modifiers = to_string(operation.modifiers);
  const bool other = &i != &scene.instruction();
  add(other, "-t", i.target->name, i.mnemonic);
  add(other && i.wave != i.target->default_wave, "--wave", i.wave);
  add(other ? !modifiers.empty() : modifiers != to_string(scene.datapath.operation.modifiers), "--modifiers",
      modifiers);
  add(summation.datapath.arithmetic.name != (other ? std::string(operation.arithmetic) : scene.datapath.arithmetic.name),
      "--arithmetic", summation.datapath.arithmetic.name);

  const Schedule& s = summation.schedule;
  add(!s.k_order.empty(), "--k-order", s.k_order);
  add(s.swap_operands, "--swap-operands");
  add(s.split_k != 1, "--split-k", s.split_k);
  add(s.split_tile != 0, "--split-tile", s.split_tile);
  add(s.reduction != "ascending", "--reduction", s.reduction);
  add(s.collapse == Collapse::kHoisted, "--collapse", "hoisted");

  const Epilogue& e = summation.epilogue;
  const bool after = e.c_entry == CEntry::kAfter;
  add(after != (e.alpha != 1 || e.beta != 1), "--c-entry", after ? "after" : "first");
  add(e.alpha != 1, "--alpha", e.alpha);
  add(e.beta != 1, "--beta", e.beta);
  add(!e.fused, "--unfused");
  if (e.format != nullptr) add(true, "--out-format", e.format->name);
  add(e.rounding.rounding == Rounding::kTowardZero, "--rounding", "toward-zero");
  add(e.rounding.overflow == Overflow::kSaturate, "--overflow", "saturate");
  return words;
}

}  // namespace wavemma::diagnosis
