#include "wavemma/validation/diagnose/summations/gemm_words.h"

#include "wavemma/sim/gemm/request.h"

namespace wavemma::diagnosis {

std::optional<std::vector<Setting>> gemm_words(const Scene& scene, const Summation& summation) {
  if (summation.in_f64 || summation.short_sum) return std::nullopt;
  std::vector<Setting> settings;
  const auto add = [&](bool wanted, const char* option, const OptionValue& value) {
    if (wanted) settings.push_back({option, value});
  };
  const Operation& operation = summation.datapath.operation;
  const Instruction& i = *operation.instruction;
  const std::string modifiers = to_string(operation.modifiers);
  const bool other = &i != &scene.instruction();
  add(other, "target", std::string(i.target->name));
  add(other, "instruction", i.mnemonic);
  add(other && i.wave != i.target->default_wave, "wave", i.wave);
  add(other ? !modifiers.empty() : modifiers != to_string(scene.datapath.operation.modifiers), "modifiers", modifiers);
  add(summation.datapath.arithmetic.name !=
          (other ? std::string(operation.arithmetic) : scene.datapath.arithmetic.name),
      "arithmetic", summation.datapath.arithmetic.name);
  for (const Setting& setting : settings_for({summation.schedule, summation.epilogue})) settings.push_back(setting);
  return settings;
}

}  // namespace wavemma::diagnosis
