// Arithmetic models that a file could hold.
#pragma once

#include <random>

#include "wavemma/sim/arithmetic/parameters.h"

namespace wavemma {

/// A floating-point built-in model in which each parameter was drawn anew with that probability. A low one keeps many
/// models within reach of a vector kernel.
inline Arithmetic random_model(std::mt19937& random, double probability) {
  const auto pick = [&](const auto& items) { return items[random() % items.size()]; };
  for (;;) {
    Arithmetic model = pick(arithmetic_models());
    for (const ModelParameter& parameter : parameters_of(model.algorithm)) {
      if (static_cast<double>(random() % 1000) < 1000 * probability) parameter.set(model, pick(parameter.values));
    }
    model.name = parameters_text(model);
    const bool is_legal = model.step_length == 0 || group_count(model.algorithm) <= model.step_length;
    if (is_legal && !std::holds_alternative<IntegerStep>(model.algorithm)) return model;
  }
}

}  // namespace wavemma
