// An explanation as JSON. Exact values are text, in hex; docs/explain.md lists the fields.

#include <algorithm>
#include <array>
#include <ranges>

#include "wavemma/validation/explain/explain.h"
#include "wavemma/validation/explain/wording.h"
#include "wavemma/validation/golden/manifest.h"

namespace wavemma {
namespace {

/// Rises only with a change that an older reader would misread.
constexpr int kVersion = 1;

// The names of enumerations' values, in their order.
constexpr std::array kActions{"cut-toward-zero", "cut-down", "complement", "flush",    "discard",     "overflow",
                              "round",           "truncate", "wrap",       "saturate", "nan-to-zero", "round-factor"};
constexpr std::array kStepKinds{"products", "addition", "epilogue", "conversion", "promotion"};
constexpr std::array kCauseKinds{"nan-input", "infinite-input", "overflow", "infinity-times-zero",
                                 "opposite-infinities"};

Json array_by(const auto& items, const auto& convert) { return Json::array_of(std::views::transform(items, convert)); }

Json ulps_json(const ExactValue& error, std::optional<int> ulp_exponent) {
  return ulp_exponent ? Json(error.to_double(*ulp_exponent)) : Json();
}

Json code_json(const Format& format, Code code) {
  return Json::object({{"format", format.name},
                       {"code", to_hex(format, code)},
                       {"value", ExactValue(format, code).to_hex()},
                       {"decimal", to_decimal(format, code)}});
}

/// `located` is the entry as its register holds it.
Json entry_json(const Explanation& explanation, const OperandEntry& entry, const OperandEntry& located) {
  Json object = code_json(*entry.format, entry.code);
  object.set("operand", name_of(entry.operand)).set("row", entry.row).set("col", entry.col).set("given", entry.given);
  if (!entry.slot) return object;
  object.set("lane", entry.slot->lane).set("register", entry.slot->reg).set("bit", entry.slot->bit);
  return object.set("name", wording::registers(explanation, located));
}

Json entries_json(const Explanation& explanation, const std::vector<OperandEntry>& entries) {
  return array_by(entries, [&](const OperandEntry& entry) { return entry_json(explanation, entry, entry); });
}

Json adjustment_json(const Adjustment& adjustment) {
  return Json::object({{"action", kActions[static_cast<std::size_t>(adjustment.action)]},
                       {"terms", Json::array_of(adjustment.terms)},
                       {"grid", adjustment.grid},
                       {"format", adjustment.format != nullptr ? Json(adjustment.format->name) : Json()},
                       {"before", adjustment.before.to_hex()},
                       {"after", adjustment.after.to_hex()},
                       {"change", (adjustment.after - adjustment.before).to_hex()}});
}

Json step_json(const Explanation& explanation, Index number, bool in_full) {
  const ExplainedStep step = explanation.steps[number];
  Json object = Json::object({{"step", number}, {"kind", kStepKinds[static_cast<std::size_t>(step.kind)]}});
  if (step.kind == StepKind::kProducts)
    object.set("part", step.part).set("instruction", step.instruction).set("k", Json::array_of(wording::k_of(step)));
  object.set("result", code_json(*step.format, step.code)).set("exact", step.exact.to_hex());
  object.set("error", step.error().to_hex()).set("own_error", step.own_error().to_hex());
  object.set("error_ulps", ulps_json(step.error(), explanation.ulp_exponent()));
  if (!in_full) return object;
  object.set("terms", array_by(step.terms, [&](const StepTerm& term) {
               return Json::object({{"name", term.name},
                                    {"value", term.value.to_hex()},
                                    {"factor", term.factor},
                                    {"k", term.k},
                                    {"step", term.step},
                                    {"entries", entries_json(explanation, term.entries)}});
             }));
  return object.set("adjustments", array_by(step.adjustments, &adjustment_json));
}

/// All steps are in full unless some are named.
Json side_json(const Explanation& explanation, const std::optional<std::vector<Index>>& named) {
  Json object = Json::object({{"version", kVersion}});
  set_datapath(object, explanation.datapath);
  if (explanation.size)
    set_gemm(object, explanation.datapath, *explanation.size, explanation.options, *explanation.d.format);
  set_evidence(object, explanation.evidence);
  object.set("block", explanation.block).set("batch", explanation.batch);
  object.set("d", entry_json(explanation, explanation.d, wording::destination(explanation)));
  object.set("recorded", explanation.recorded ? code_json(*explanation.d.format, *explanation.recorded) : Json());
  const ExactValue error = explanation.steps.back().error();
  object.set("exact", explanation.exact().to_hex()).set("error", error.to_hex());
  object.set("ulp_exponent", explanation.ulp_exponent())
      .set("error_ulps", ulps_json(error, explanation.ulp_exponent()));
  object.set("causes", array_by(explanation.causes, [&](const SpecialCause& cause) {
               return Json::object({{"kind", kCauseKinds[static_cast<std::size_t>(cause.kind)]},
                                    {"step", cause.step},
                                    {"entries", entries_json(explanation, cause.entries)},
                                    {"explanation", wording::sentence(explanation, cause)}});
             }));
  Json steps = Json::array();
  for (Index number = 0; number < std::ssize(explanation.steps); ++number)
    steps.push(step_json(explanation, number, !named || std::ranges::binary_search(*named, number)));
  object.set("steps", std::move(steps));
  return object;
}

}  // namespace

Json explanation_json(const Explanation& explanation, const ExplainView& view) {
  return side_json(explanation, wording::named_steps(view.steps, std::ssize(explanation.steps)));
}

Json explanation_json(const SideBySide& both, const ExplainView& view) {
  const auto named =
      wording::named_steps(view.steps, std::max(std::ssize(both.first.steps), std::ssize(both.second.steps)));
  const auto checkpoint_json = [](SideBySide::Checkpoint at) {
    return Json::object({{"first", at.first}, {"second", at.second}});
  };
  return Json::object({{"version", kVersion},
                       {"match", wording::have_same_bits(both)},
                       {"parting", both.parting ? checkpoint_json(both.checkpoints[*both.parting]) : Json()},
                       {"checkpoints", array_by(both.checkpoints, checkpoint_json)},
                       {"first", side_json(both.first, named)},
                       {"second", side_json(both.second, named)}});
}

}  // namespace wavemma
