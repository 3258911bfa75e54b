#include "wavemma/validation/fit/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "wavemma/io/arithmetic_file.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr std::size_t kFailuresShown = 5;

std::string field(std::string_view label, std::string_view text) { return fmt::format("  {:<13} {}\n", label, text); }

/// What else fits and would give other results, or else what fits and was not seen to.
std::string alternatives_text(const KindFit& kind, std::string_view label, bool open) {
  std::string text;
  const auto add = [&](std::string_view line) { text += field(text.empty() ? label : "", line); };
  for (const ParameterRange& range : kind.ranges.front().parameters) {
    if (range.open == open && range.values.size() > 1)
      add(fmt::format("{}: {}", range.parameter->name, values_text(*range.parameter, range.values)));
  }
  std::vector<std::string_view> others;
  for (const AlgorithmRange& range : std::span(kind.ranges).subspan(1)) {
    if (range.differs == open) others.push_back(algorithm_name(range.algorithm));
  }
  if (!others.empty())
    add(fmt::format("algorithm: {}, {}", algorithm_name(kind.model.algorithm), fmt::join(others, ", ")));
  return text;
}

std::string_view grade_text(const KindFit& kind) {
  if (kind.model.measured) return "measured";
  if (!kind.nan_bits_match) return "assumed: no NaN rule gives the recorded NaNs' bits";
  return kind.from_device ? "assumed, until nothing is open" : "assumed: not every case was saved by 'wavemma device'";
}

std::string fitted_text(const KindFit& kind) {
  std::string text = field("model", parameters_text(kind.model)) + alternatives_text(kind, "open", true);
  if (!kind.deciding_cases.empty() && kind.sampled_outputs < kind.outputs)
    text += field("", fmt::format("(these were tried on {} of the outputs)", kind.sampled_outputs));
  return text + alternatives_text(kind, "same results", false) + field("grade", grade_text(kind));
}

std::string failure_text(const KindFit& kind) {
  std::string text = field("nearest", parameters_text(kind.model));
  text += field("fails on", fmt::format("{} output(s) in {} case(s)", kind.failing_outputs, kind.failing_count));
  const std::size_t shown = std::min(kind.failing_cases.size(), kFailuresShown);
  for (const FailingCase& failure : std::span(kind.failing_cases).first(shown)) {
    const std::string id = failure.id.empty() ? "" : ", case " + excerpt(failure.id, 100);
    text += fmt::format("    {}{}: {}\n", failure.place, id, failure.difference);
  }
  if (shown < kind.failing_cases.size())
    text += fmt::format("    and {} more\n", kind.failing_count - static_cast<std::int64_t>(shown));
  return text;
}

enum class Status { kDecided, kOpen, kNoModel };
constexpr std::array kStatusNames{"decided", "open", "no model fits"};

Status status_of(const KindFit& kind) {
  if (!kind.fits()) return Status::kNoModel;
  return kind.deciding_cases.empty() ? Status::kDecided : Status::kOpen;
}

std::string kind_text(const KindFit& kind) {
  const std::vector<ServedInstruction>& instructions = kind.model.instructions;
  const std::string more = instructions.size() > 1 ? fmt::format(" and {} more", instructions.size() - 1) : "";
  return fmt::format("{}: {}\n", kind.model.name, kStatusNames[static_cast<std::size_t>(status_of(kind))]) +
         field("captures", fmt::format("{} case(s), {} output(s), of {}{}", kind.cases, kind.outputs,
                                       instructions.front().mnemonic, more)) +
         (kind.fits() ? fitted_text(kind) : failure_text(kind));
}

Json range_json(const AlgorithmRange& range) {
  Json parameters = Json::object();
  for (const auto& [parameter, values, open] : range.parameters) {
    Json list = Json::array();
    for (const int value : values) list.push(parameter_json(*parameter, value));
    parameters.set(parameter->name, list);
  }
  return Json::object(
      {{"algorithm", algorithm_name(range.algorithm)}, {"parameters", parameters}, {"differs", range.differs}});
}

Json kind_json(const KindFit& kind) {
  Json failures = Json::array();
  for (const FailingCase& failure : kind.failing_cases)
    failures.push(Json::object({{"place", failure.place}, {"id", failure.id}, {"difference", failure.difference}}));
  return Json::object({{"name", kind.model.name},
                       {"target", kind.model.instructions.front().target},
                       {"cases", kind.cases},
                       {"outputs", kind.outputs},
                       {"sampled_outputs", kind.sampled_outputs},
                       {"fits", kind.fits()},
                       {"model", kind.fits() ? arithmetic_json(kind.model) : Json()},
                       {"grade", name_of(kind.model.measured ? Grade::kMeasured : Grade::kAssumed)},
                       {"nan_bits_match", kind.nan_bits_match},
                       {"open", Json::array_of(kind.open())},
                       {"candidates", Json::array_of(std::views::transform(kind.ranges, range_json))},
                       {"deciding_cases", kind.deciding_cases.size()},
                       {"nearest", kind.fits() ? Json() : arithmetic_json(kind.model)},
                       {"failing_outputs", kind.failing_outputs},
                       {"failing_count", kind.failing_count},
                       {"failing_cases", failures}});
}

}  // namespace

std::string fit_text(const FitResult& result) {
  std::string text;
  for (const KindFit& kind : result.kinds) text += kind_text(kind) + '\n';
  const auto count = [&](Status status) { return std::ranges::count(result.kinds, status, status_of); };
  text += fmt::format("{} kind(s) of instruction: {} decided, {} open, {} without a model\n", result.kinds.size(),
                      count(Status::kDecided), count(Status::kOpen), count(Status::kNoModel));
  if (result.left_out > 0)
    text += fmt::format("{} case(s) left out: it is unknown which operands silicon reads in them\n", result.left_out);
  return text;
}

Json fit_json(const FitResult& result) {
  const Json kinds = Json::array_of(std::views::transform(result.kinds, kind_json));
  return Json::object({{"fits", result.fits()}, {"left_out", result.left_out}, {"kinds", kinds}});
}

std::string deciding_cases_text(const FitResult& result) {
  std::string text;
  for (const KindFit& kind : result.kinds) {
    for (const Case& asked : kind.deciding_cases) text += format_case(asked) + '\n';
  }
  return text;
}

}  // namespace wavemma
