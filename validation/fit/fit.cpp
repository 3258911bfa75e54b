// Groups the captures into kinds. For each: search on a sample, check on every case, and divide the kind if that fails.

#include "wavemma/validation/fit/fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <map>
#include <ranges>
#include <set>
#include <stdexcept>
#include <utility>

#include "wavemma/sim/model_choice.h"
#include "wavemma/support/error.h"
#include "wavemma/support/parallel.h"
#include "wavemma/validation/fit/rivals.h"
#include "wavemma/validation/fit/sample.h"
#include "wavemma/validation/fit/search.h"

namespace wavemma {
namespace {

using KeyOf = std::string (*)(const Operation&);

std::vector<Captures> grouped(const Captures& captures, KeyOf key_of) {
  std::map<std::string, Captures> by_key;
  for (const CaptureGroup* capture : captures) by_key[key_of(capture->operation)].push_back(capture);
  const auto groups = std::views::values(by_key);
  return {groups.begin(), groups.end()};
}

std::string instruction_key(const Operation& operation) { return on_hardware(operation).instruction->mnemonic; }
std::string width_key(const Operation& operation) {
  return std::to_string(std::max(operation.a->width(), operation.b->width()));
}
std::string formats_key(const Operation& operation) {
  return instruction_key(operation) + ' ' + inputs_name(operation);
}

std::vector<ServedInstruction> instructions_in(const Captures& captures) {
  std::vector<ServedInstruction> instructions;
  for (const Captures& group : grouped(captures, instruction_key)) {
    const Instruction& i = *on_hardware(group.front()->operation).instruction;
    std::set<std::string> inputs;
    for (const CaptureGroup* capture : group) {
      if (formats_of(i, Operand::kA).size() > 1) inputs.insert(inputs_name(capture->operation));
    }
    instructions.push_back(
        {std::string(i.target->name), i.mnemonic, {inputs.begin(), inputs.end()}, count_cases(group)});
  }
  return instructions;
}

/// `gfx950-dense-16bit-k32`, after the longest instruction.
std::string name_for(const Captures& captures) {
  int k = 0;
  for (const CaptureGroup* capture : captures) k = std::max(k, on_hardware(capture->operation).instruction->k);
  const Instruction& i = *on_hardware(captures.front()->operation).instruction;
  return fmt::format("{}-{}-{}-k{}", i.target->name, kind_of(i), input_class(captures.front()->operation), k);
}

/// A kind's fit, with the cases behind it.
struct Attempt {
  KindFit kind;
  std::vector<std::pair<Case, Element>> wrong_outputs;  ///< The first of each case, up to Sample::kMostHeld.
  std::set<std::string> wrong_formats;                  ///< By formats_key.
};

/// Runs the case whole, as `verify` does.
void check_case(CaseRunner& runner, const Capture& capture, Attempt& attempt) {
  constexpr std::int64_t kMostListed = 1000;
  const Case& recorded = capture.recorded;
  FailingCase failure{capture.place, recorded.id};
  try {
    const std::vector<Mismatch> mismatches = verify_case(runner, recorded).mismatches;
    if (mismatches.empty()) return;
    const Mismatch& first = mismatches.front();
    failure.difference = describe(*recorded.operation.instruction, first, "recorded", "the model computed");
    attempt.kind.failing_outputs += std::ssize(mismatches);
    if (first.element && std::ssize(attempt.wrong_outputs) < Sample::kMostHeld)
      attempt.wrong_outputs.emplace_back(recorded, *first.element);
  } catch (const Error& error) {
    failure.difference = error.what();
  }
  if (++attempt.kind.failing_count <= kMostListed) attempt.kind.failing_cases.push_back(std::move(failure));
  attempt.wrong_formats.insert(formats_key(recorded.operation));
}

Attempt attempt_with(const Candidates& candidates, const CaptureStore& store, const Captures& captures,
                     const Sample& sample) {
  std::int64_t outputs = 0;
  for (const CaptureGroup* group : captures) outputs += group->outputs;
  Attempt attempt{.kind = {.model = candidates.nearest,
                           .cases = count_cases(captures),
                           .outputs = outputs,
                           .sampled_outputs = std::min<std::int64_t>(std::ssize(sample.observations()), outputs),
                           .from_device = std::ranges::all_of(captures, &CaptureGroup::from_device),
                           .nan_bits_match = candidates.nan_bits_match}};
  Arithmetic& model = attempt.kind.model;
  model.name = name_for(captures);
  model.instructions = instructions_in(captures);
  // For the check only: a measured model answers for the bits of its NaNs.
  model.measured = !candidates.fitting.empty() && candidates.nan_bits_match;
  CaseRunner runner(&model);
  for (const CaptureGroup* group : captures)
    store.for_each(*group, [&](const Capture& capture) { check_case(runner, capture, attempt); });
  model.measured = false;
  return attempt;
}

/// One model for all the cases. Outputs beyond the sample that refute it join the sample, and the search runs again.
Attempt fit_together(const CaptureStore& store, const Captures& captures) {
  constexpr int kMostRounds = 12;
  Sample sample(store, captures);
  for (int round = 1;; ++round) {
    const Candidates candidates = search_models(sample.observations());
    Attempt attempt = attempt_with(candidates, store, captures, sample);
    KindFit& kind = attempt.kind;
    if (kind.fits()) {
      if (candidates.fitting.empty()) throw std::logic_error("a model reproduces the cases, but not their outputs");
      if (round < kMostRounds && sample.add_refutations(candidates.fitting)) continue;
      describe_rivals(candidates.fitting, captures, kind);
      kind.model.measured = kind.from_device && kind.nan_bits_match && kind.deciding_cases.empty();
      return attempt;
    }
    if (candidates.fitting.empty() || attempt.wrong_outputs.empty() || round == kMostRounds) {
      for (ServedInstruction& instruction : kind.model.instructions) instruction.cases = 0;
      return attempt;
    }
    for (const auto& [recorded, output] : attempt.wrong_outputs) sample.add(recorded, output);
  }
}

/// The instructions that the nearest model serves and those that it does not; failing that, each apart.
std::vector<Captures> parts_after(const Attempt& attempt, const Captures& captures) {
  std::vector<Captures> parts(2);
  for (const CaptureGroup* capture : captures)
    parts[attempt.wrong_formats.count(formats_key(capture->operation))].push_back(capture);
  if (!parts.front().empty()) return parts;
  parts = grouped(captures, instruction_key);
  return parts.size() > 1 ? parts : grouped(captures, width_key);
}

std::vector<KindFit> fit_kind(const CaptureStore& store, const Captures& captures) {
  const Attempt whole = fit_together(store, captures);
  if (whole.kind.fits()) return {whole.kind};
  const std::vector<Captures> parts = parts_after(whole, captures);
  if (parts.size() == 1) return {whole.kind};
  std::vector<KindFit> fits;
  for (const Captures& part : parts) {
    std::ranges::move(fit_kind(store, part), std::back_inserter(fits));
    // If two parts have no model either, the trouble is not that they were mixed.
    if (fits.size() >= 2 && std::ranges::none_of(fits, &KindFit::fits)) return {whole.kind};
  }
  return fits;
}

void name_uniquely(std::vector<KindFit>& kinds) {
  std::map<std::string, int> uses;
  for (KindFit& kind : kinds) {
    if (const int use = ++uses[kind.model.name]; use > 1) kind.model.name += fmt::format("-{}", use);
    int number = 0;
    for (Case& asked : kind.deciding_cases) asked.id = fmt::format("{}-deciding-{}", kind.model.name, number++);
  }
}

}  // namespace

std::vector<std::string_view> KindFit::open() const {
  if (ranges.empty()) return {};
  std::vector<std::string_view> names;
  if (std::any_of(ranges.begin() + 1, ranges.end(), std::mem_fn(&AlgorithmRange::differs)))
    names.emplace_back("algorithm");
  for (const ParameterRange& range : ranges.front().parameters) {
    if (range.open) names.push_back(range.parameter->name);
  }
  return names;
}

bool FitResult::fits() const { return std::ranges::all_of(kinds, &KindFit::fits); }

FitResult fit(std::span<const Capture> captures, const FitOptions& options) {
  CaptureStore store;
  for (const Capture& capture : captures) store.add(capture);
  return fit(store, options);
}

FitResult fit(const CaptureStore& captures, const FitOptions& options) {
  Captures usable;
  for (const CaptureGroup& group : captures.groups()) usable.push_back(&group);
  if (usable.empty()) throw Error("no case can be used: in each, it is unknown which operands the hardware reads");

  const std::vector<Captures> kinds = grouped(usable, kind_key);
  std::vector<std::vector<KindFit>> fits(kinds.size());
  std::atomic<int> done = 0;
  parallel_for(std::ssize(kinds), options.threads, [&](Index kind, int worker) {
    fits[kind] = fit_kind(captures, kinds[kind]);
    ++done;
    if (worker == 0 && options.progress) options.progress(done / static_cast<double>(kinds.size()));
  });
  FitResult result{.left_out = captures.left_out()};
  for (std::vector<KindFit>& some : fits) std::ranges::move(some, std::back_inserter(result.kinds));
  name_uniquely(result.kinds);
  return result;
}

std::optional<Arithmetic> fitted_model(const FitResult& result) {
  Arithmetic set{.name = "fitted"};
  for (const KindFit& kind : result.kinds) {
    if (kind.fits()) set.members.push_back(kind.model);
  }
  if (set.members.empty()) return std::nullopt;
  return result.kinds.size() == 1 ? set.members.front() : set;
}

}  // namespace wavemma
