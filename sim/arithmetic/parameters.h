// A model's numbers as data, for the code that reads, writes or searches them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/sim/arithmetic/models.h"

namespace wavemma {

/// One parameter. Its values are small integers, whatever its type in the model.
struct ModelParameter {
  enum class Type {
    kNumber,
    kNumberOrNone,  ///< The last value stands for none.
    kFlag,
    kName,  ///< An index into `names`.
  };

  std::string_view name;
  Type type = Type::kNumber;
  /// All that a model file may give it, ascending. With these, no step's sums leave 64 bits.
  std::vector<int> values;
  std::span<const std::string_view> names;
  int (*get)(const Arithmetic&) = nullptr;
  void (*set)(Arithmetic&, int) = nullptr;
};

/// Each algorithm with its default numbers, in the order of StepAlgorithm's alternatives.
[[nodiscard]] std::span<const StepAlgorithm> step_algorithms();
/// `exact`, `flushed-tree`, `aligned`, `ones-complement`, `floored` or `integer`.
[[nodiscard]] std::string_view algorithm_name(const StepAlgorithm& algorithm);

/// The step length, the algorithm's own parameters, and the NaN rule where it has one.
[[nodiscard]] std::span<const ModelParameter> parameters_of(const StepAlgorithm& algorithm);

/// `24`, `none`, `true` or `rdna`.
[[nodiscard]] std::string value_text(const ModelParameter& parameter, int value);
/// Ascending values, with runs as ranges: `8, 24 to 31, none`.
[[nodiscard]] std::string values_text(const ModelParameter& parameter, std::span<const int> values);
/// `floored step_length=4 groups=2 ...`: equal for models with equal numbers. Model files store it.
[[nodiscard]] std::string parameters_text(const Arithmetic& model);

/// The parameter `groups`; 1 for an algorithm without it.
[[nodiscard]] int group_count(const StepAlgorithm& algorithm);

}  // namespace wavemma
