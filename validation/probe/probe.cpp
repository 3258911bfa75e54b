// The course of a probe, and its report.
//
// stripes.cpp tests whether the kernel computes A x B. If it does not, map_reading.cpp reads the terms of the wrong
// outputs. If it does, sum_order.cpp measures the order, and reproduction.cpp turns that into options.
// If none give its bits, signed_data.cpp tests whether it is A x B for other values than those of the stripes.

#include "wavemma/validation/probe/probe.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>

#include "wavemma/io/catalog_json.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/probe/map_reading.h"
#include "wavemma/validation/probe/reproduction.h"
#include "wavemma/validation/probe/signed_data.h"
#include "wavemma/validation/problem/description.h"

namespace wavemma {
namespace probing {
namespace {

bool has_any(const Mismatches& mismatches) { return std::ranges::count(mismatches.ks, true) != 0; }

/// One data set, in as few stripes as the output's format allows.
bool looks_like_product(Subject& subject) {
  const Format& output = subject.of_zeros.format();
  const int bits = std::min(output.is_integer() ? output.integer_bits - 1 : output.fraction_bits + 1, 20);
  return !has_any(find_mismatches(subject, 1, std::ldexp(1.0, bits)));
}

/// Tests the map thoroughly, and reads it if it is not that of A x B.
bool reports_other_map(Subject& subject, ProbeReport& report) {
  constexpr int kDataSets = 10;
  const Mismatches mismatches = find_mismatches(subject, kDataSets, kExactSum);
  if (!has_any(mismatches)) return false;
  report = {.map = read_map(subject, mismatches)};
  report.verdict =
      std::ssize(report.map.known) == report.map.examined ? ProbeVerdict::kOtherMap : ProbeVerdict::kUnexplained;
  report.observations = describe_map(report.map);
  return true;
}

void report_value_fault(Subject& subject, ProbeReport& report) {
  std::optional<ValueFault> fault = find_value_fault(subject);
  if (!fault) return;
  report = {
      .verdict = ProbeVerdict::kUnexplained, .map = plain_map(subject), .observations = std::move(fault->observations)};
  report.map.wrong = std::move(fault->wrong);
  report.map.depends_on_values = true;
}

std::vector<Setting> settings_of(const Reproduction& found, const GemmRequest& request) {
  const Operation& op = found.datapath.operation;
  const Instruction& i = *op.instruction;
  std::vector<Setting> settings{{"target", std::string(i.target->name)}, {"instruction", std::string(i.mnemonic)}};
  if (i.wave != i.target->default_wave) settings.push_back({"wave", std::int64_t{i.wave}});
  if (const std::string text = to_string(op.modifiers); !text.empty()) settings.push_back({"modifiers", text});
  if (request.mode) settings.push_back({"mode", *request.mode});
  if (request.arithmetic) settings.push_back({"arithmetic", *request.arithmetic});
  std::ranges::move(settings_for(found.options), std::back_inserter(settings));
  return settings;
}

void report_order(Subject& subject, std::span<const Datapath> datapaths, const GemmRequest& request,
                  ProbeReport& report) {
  report.verdict = ProbeVerdict::kCannotTell;
  std::vector<std::string>& observations = report.observations;
  if (!is_repeatable(subject)) {
    observations.emplace_back(
        "Its bits change from run to run, as they do with atomic additions, so it has no one order.");
    return;
  }
  report.order = measure_order(subject, datapaths.empty() ? 1 : datapaths.front().step_length());
  const std::optional<SumParts> parts = report.order ? std::optional(parts_of(*report.order)) : std::nullopt;
  observations = parts
                     ? describe_order(*parts)
                     : std::vector<std::string>{"These formats have too little range to show the order of summation."};
  const GemmOptions base = to_gemm_options({.scale_block = request.scale_block, .threads = request.threads});
  report.reproduction = find_reproduction(subject, datapaths, parts, base, observations);
  if (report.reproduction) {
    report.verdict = ProbeVerdict::kReproduced;
    report.gemm_options = settings_of(*report.reproduction, request);
  } else if (datapaths.empty()) {
    observations.push_back(fmt::format("{} has no instruction for {} x {}.", *request.target,
                                       subject.like(kValueA).format->name, subject.like(kValueB).format->name));
  } else {
    observations.push_back(fmt::format(
        "No instruction of {} gave its bits in any order that was tried, so {}the arithmetic may be another target's.",
        datapaths.front().operation.instruction->target->name,
        parts ? "the measured order is not confirmed, and " : ""));
  }
}

Json tree_json(const SumTree& tree) {
  Json list = Json::array_of(tree.ks);
  for (const SumTree& term : tree.terms) list.push(tree_json(term));
  return list;
}

}  // namespace
}  // namespace probing

std::string_view name_of(ProbeVerdict verdict) {
  constexpr std::array<std::string_view, 4> kNames{"reproduced", "cannot-tell", "other-map", "unexplained"};
  return kNames[static_cast<std::size_t>(verdict)];
}

ProbeReport probe_gemm(const BlackBox& kernel, const GemmRequest& request, const Progress& progress) {
  using namespace probing;
  Subject subject(kernel, request.scale_block ? parse_scale_block(*request.scale_block) : ScaleBlock(), progress);
  const std::vector<Datapath> datapaths = possible_datapaths(kernel, request);
  ProbeReport report{.map = plain_map(subject)};
  // Equal bits on random data show the map too, so the thorough test is needed only where they are not found.
  const bool is_suspect = !looks_like_product(subject);
  if (!is_suspect || !reports_other_map(subject, report)) {
    report_order(subject, datapaths, request, report);
    if (!is_suspect && !report.reproduction) reports_other_map(subject, report);
  }
  if (report.verdict == ProbeVerdict::kCannotTell) report_value_fault(subject, report);
  report.runs = subject.runs;
  return report;
}

std::string to_string(const ProbeReport& report, OptionStyle style) {
  constexpr std::array<std::string_view, 4> kHeadlines{
      "The kernel computes A x B, and gemm gave its bits on fresh data.",
      "The kernel computes A x B, but no options for gemm were found that give its bits.",
      "The kernel does not compute A x B. What follows predicted its outputs on fresh data.",
      "The kernel does not compute A x B, and not all of what it computes was found."};
  std::string text = wrap_words("", kHeadlines[static_cast<std::size_t>(report.verdict)]);
  for (const std::string& sentence : report.observations) text += wrap_words("  - ", spell(sentence, style));
  if (report.reproduction) {
    const Datapath& datapath = report.reproduction->datapath;
    text += fmt::format("  options   {}\n  evidence  {}\n", spell(report.gemm_options, style),
                        describe_evidence(datapath, datapath.operation.evidence));
  }
  return text + fmt::format("  runs      {}\n", report.runs);
}

Json probe_json(const ProbeReport& report) {
  Json options = Json::object();
  for (const auto& [name, value] : report.gemm_options) {
    const auto to_json = []<class T>(const T& held) {
      if constexpr (std::is_same_v<T, std::monostate>) {
        return Json();
      } else {
        return Json(held);
      }
    };
    options.set(name, std::visit(to_json, value));
  }
  Json object = Json::object({{"verdict", name_of(report.verdict)},
                              {"gemm_options", options},
                              {"order", report.order ? probing::tree_json(*report.order) : Json()},
                              {"wrong_outputs", report.map.wrong.size()},
                              {"known_outputs", report.map.known.size()},
                              {"observations", Json::array_of(report.observations)},
                              {"runs", report.runs}});
  if (report.reproduction) set_evidence(object, report.reproduction->datapath.operation.evidence);
  return object;
}

}  // namespace wavemma
