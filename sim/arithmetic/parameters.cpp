#include "wavemma/sim/arithmetic/parameters.h"

#include <fmt/format.h>

#include <array>
#include <numeric>
#include <type_traits>

namespace wavemma {
namespace {

using Type = ModelParameter::Type;

// A scaled product is below 16 times its nominal power of two, so 128 of them on a grid of 40 bits take 51.
constexpr int kLeastBits = 8;
constexpr int kMostBits = 40;
constexpr int kMostSumBits = 48;
constexpr int kNoCutoff = 49;

constexpr std::array<std::string_view, 5> kNanRules{"negative-quiet", "positive-quiet", "rdna", "rdna-fp8",
                                                    "propagated"};

std::vector<int> from_to(int least, int most) {
  std::vector<int> values(most - least + 1);
  std::iota(values.begin(), values.end(), least);
  return values;
}

template <class Algorithm, auto kMember>
ModelParameter field(std::string_view name, const std::vector<int>& values) {
  using Value = std::remove_reference_t<decltype(Algorithm{}.*kMember)>;
  return {.name = name,
          .type = std::is_same_v<Value, bool> ? Type::kFlag : Type::kNumber,
          .values = values,
          .get = [](const Arithmetic& model) { return int{std::get<Algorithm>(model.algorithm).*kMember}; },
          .set = [](Arithmetic& model,
                    int value) { std::get<Algorithm>(model.algorithm).*kMember = static_cast<Value>(value); }};
}

ModelParameter step_length() {
  return {.name = "step_length",
          .values = {0, 1, 2, 4, 8, 16, 32, 64, 128},
          .get = [](const Arithmetic& model) { return model.step_length; },
          .set = [](Arithmetic& model, int value) { model.step_length = value; }};
}

ModelParameter accumulator_cutoff() {
  const auto get = [](const Arithmetic& model) {
    return std::get<AlignedStep>(model.algorithm).accumulator_cutoff.value_or(kNoCutoff);
  };
  const auto set = [](Arithmetic& model, int value) {
    std::get<AlignedStep>(model.algorithm).accumulator_cutoff =
        value == kNoCutoff ? std::nullopt : std::optional(value);
  };
  return {.name = "accumulator_cutoff",
          .type = Type::kNumberOrNone,
          .values = from_to(kLeastBits, kNoCutoff),
          .get = get,
          .set = set};
}

ModelParameter nans() {
  return {.name = "nans",
          .type = Type::kName,
          .values = from_to(0, kNanRules.size() - 1),
          .names = kNanRules,
          .get = [](const Arithmetic& model) { return static_cast<int>(model.nans); },
          .set = [](Arithmetic& model, int value) { model.nans = static_cast<NanRule>(value); }};
}

struct AlgorithmRow {
  std::string_view name;
  std::vector<ModelParameter> parameters;
};

const AlgorithmRow& row_of(const StepAlgorithm& algorithm) {
  static const std::vector flag{0, 1};
  static const std::vector groups{1, 2, 4, 8, 16};
  static const std::vector bits = from_to(kLeastBits, kMostBits);
  // clang-format off
  static const std::array<AlgorithmRow, std::variant_size_v<StepAlgorithm>> rows{{
      {"exact", {step_length(), field<ExactStep, &ExactStep::keeps_negative_zero>("keeps_negative_zero", flag), nans()}},
      {"flushed-tree", {step_length(), nans()}},
      {"aligned", {step_length(),
                   field<AlignedStep, &AlignedStep::groups>("groups", groups),
                   field<AlignedStep, &AlignedStep::interleaved>("interleaved", flag),
                   field<AlignedStep, &AlignedStep::product_bits>("product_bits", bits),
                   field<AlignedStep, &AlignedStep::merge_bits>("merge_bits", bits),
                   accumulator_cutoff(),
                   field<AlignedStep, &AlignedStep::sum_bits>("sum_bits", from_to(kLeastBits, kMostSumBits)),
                   field<AlignedStep, &AlignedStep::products_overflow>("products_overflow", flag),
                   nans()}},
      {"ones-complement", {step_length(),
                           field<OnesComplementStep, &OnesComplementStep::product_bits>("product_bits", bits),
                           field<OnesComplementStep, &OnesComplementStep::accumulator_bits>("accumulator_bits", bits),
                           nans()}},
      {"floored", {step_length(),
                   field<FlooredStep, &FlooredStep::groups>("groups", groups),
                   field<FlooredStep, &FlooredStep::product_bits>("product_bits", bits),
                   field<FlooredStep, &FlooredStep::accumulator_bits>("accumulator_bits", bits),
                   nans()}},
      {"integer", {step_length()}},
  }};
  // clang-format on
  return rows[algorithm.index()];
}

bool is_number(const ModelParameter& parameter, int value) {
  return parameter.type == Type::kNumber || (parameter.type == Type::kNumberOrNone && value != parameter.values.back());
}

}  // namespace

std::span<const StepAlgorithm> step_algorithms() {
  static constexpr std::array<StepAlgorithm, std::variant_size_v<StepAlgorithm>> kAlgorithms{
      ExactStep{}, FlushedTreeStep{}, AlignedStep{}, OnesComplementStep{}, FlooredStep{}, IntegerStep{}};
  return kAlgorithms;
}

std::string_view algorithm_name(const StepAlgorithm& algorithm) { return row_of(algorithm).name; }

std::span<const ModelParameter> parameters_of(const StepAlgorithm& algorithm) { return row_of(algorithm).parameters; }

std::string value_text(const ModelParameter& parameter, int value) {
  if (is_number(parameter, value)) return std::to_string(value);
  if (parameter.type == Type::kName) return std::string(parameter.names[value]);
  if (parameter.type == Type::kFlag) return value != 0 ? "true" : "false";
  return "none";
}

std::string values_text(const ModelParameter& parameter, std::span<const int> values) {
  std::vector<std::string> runs;
  for (std::size_t first = 0, end = 1; first < values.size(); first = end++) {
    while (end < values.size() && values[end] == values[end - 1] + 1 && is_number(parameter, values[end])) ++end;
    if (end - first <= 3) end = first + 1;
    runs.push_back(value_text(parameter, values[first]));
    if (end - first > 1) runs.back() += fmt::format(" to {}", values[end - 1]);
  }
  return fmt::format("{}", fmt::join(runs, ", "));
}

std::string parameters_text(const Arithmetic& model) {
  std::string text(algorithm_name(model.algorithm));
  for (const ModelParameter& parameter : parameters_of(model.algorithm))
    text += fmt::format(" {}={}", parameter.name, value_text(parameter, parameter.get(model)));
  return text;
}

int group_count(const StepAlgorithm& algorithm) {
  if (const auto* step = std::get_if<AlignedStep>(&algorithm)) return step->groups;
  if (const auto* step = std::get_if<FlooredStep>(&algorithm)) return step->groups;
  return 1;
}

}  // namespace wavemma
