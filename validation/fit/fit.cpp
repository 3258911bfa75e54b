#include "wavemma/validation/fit/fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <iterator>
#include <map>
#include <set>
#include <stdexcept>
#include <utility>

#include "wavemma/isa/error.h"
#include "wavemma/sim/model_choice.h"
#include "wavemma/sim/parallel.h"
#include "wavemma/validation/cases.h"
#include "wavemma/validation/device/probe.h"
#include "wavemma/validation/fit/search.h"
#include "wavemma/validation/fit/separation.h"
#include "wavemma/validation/random.h"

namespace wavemma {
namespace {

using Captures = std::vector<const CaptureGroup*>;
using KeyOf = std::string (*)(const Operation&);

/// Of a kind's cases: so many are in memory at once, to draw the sample from or to join it.
constexpr std::int64_t kMostHeld = 480;

std::int64_t count_cases(const Captures& captures) {
  std::int64_t count = 0;
  for (const CaptureGroup* group : captures) count += group->cases.size;
  return count;
}

std::vector<Captures> grouped(const Captures& captures, KeyOf key_of) {
  std::map<std::string, Captures> by_key;
  for (const CaptureGroup* capture : captures) by_key[key_of(capture->operation)].push_back(capture);
  std::vector<Captures> groups;
  groups.reserve(by_key.size());
  for (auto& [key, group] : by_key) groups.push_back(std::move(group));
  return groups;
}

std::string instruction_key(const Operation& operation) { return on_hardware(operation).instruction->mnemonic; }
std::string width_key(const Operation& operation) {
  return std::to_string(std::max(operation.a->width(), operation.b->width()));
}
std::string formats_key(const Operation& operation) {
  return instruction_key(operation) + ' ' + inputs_name(operation);
}

/// A virtual instruction's outputs are slow to compute one by one, so they are taken only if there are no others.
Captures worth_sampling(const Captures& captures) {
  Captures real = captures;
  std::erase_if(real, [](const CaptureGroup* group) { return group->operation.instruction->is_virtual(); });
  return real.empty() ? captures : real;
}

/// The outputs that the search works on.
class Sample {
 public:
  /// Takes the outputs of evenly spaced cases in turns, so that a short case is wholly in it.
  Sample(const CaptureStore& store, const Captures& captures)
      : store_(store), groups_(worth_sampling(captures)), cases_(count_cases(groups_)) {
    constexpr std::int64_t kMostProducts = 1 << 20;
    constexpr std::int64_t kLeastCharge = 64;
    std::vector<std::pair<Case, std::vector<Element>>> waiting;
    for_each_case(/*chosen=*/true,
                  [&](const Case& recorded) { waiting.emplace_back(recorded, recorded_outputs(recorded)); });
    for (std::int64_t products = 0; products < kMostProducts;) {
      std::erase_if(waiting, [](const auto& entry) { return entry.second.empty(); });
      if (waiting.empty()) break;
      for (auto& [recorded, left] : waiting) {
        std::swap(left[Random{}[std::ssize(observations_)].between(0, std::ssize(left) - 1)], left.back());
        add(recorded, left.back());
        left.pop_back();
        products += std::max<std::int64_t>(observations_.back().datapath().products(), kLeastCharge);
      }
    }
  }

  void add(const Case& recorded, const Element& output) { observations_.push_back(observe(recorded, output)); }

  /// Tries the models on an output of each case that was passed over, and adds those that refute one. False if none
  /// does.
  bool add_refutations(std::vector<Arithmetic> models) {
    if (cases_ <= kMostHeld) return false;
    const std::size_t before = observations_.size();
    Index number = 0;
    for_each_case(/*chosen=*/false, [&](const Case& recorded) {
      const std::vector<Element> outputs = recorded_outputs(recorded);
      if (outputs.empty()) return;
      Observation seen = observe(recorded, outputs[Random{}[number++].between(0, std::ssize(outputs) - 1)]);
      if (std::erase_if(models, [&](const Arithmetic& model) { return seen.distance(model) != 0; }) > 0)
        observations_.push_back(std::move(seen));
    });
    return observations_.size() > before;
  }

  [[nodiscard]] std::span<const Observation> observations() const { return observations_; }

 private:
  void for_each_case(bool chosen, const std::function<void(const Case&)>& visit) const {
    for (const CaptureGroup* group : groups_) {
      std::int64_t number = 0;
      store_.for_each(*group, [&](const Capture& capture) {
        if ((number++ * kMostHeld % cases_ < kMostHeld) == chosen) visit(capture.recorded);
      });
    }
  }

  Observation observe(const Case& recorded, const Element& output) {
    std::shared_ptr<Datapath>& datapath = datapaths_[operation_key(recorded.operation)];
    if (datapath == nullptr) datapath = scratch_datapath(recorded.operation);
    return {datapath, recorded, output};
  }

  const CaptureStore& store_;
  Captures groups_;
  std::int64_t cases_;
  std::map<std::string, std::shared_ptr<Datapath>> datapaths_;
  std::vector<Observation> observations_;
};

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
  return fmt::format("{}-{}-{}-k{}", i.target->name, kind_of(i), input_class(i), k);
}

/// An integer step's length shows only when the sum saturates, and a later step takes it back from the limit.
Operation signed_and_saturating(const Instruction& i) {
  Modifiers modifiers;
  const ModifierRule* clamp = i.rule_for(Role::kSaturate);
  if (clamp != nullptr) modifiers.set(clamp->modifier, 1);
  const ModeEffect overflow = i.mode_rules.fp16_ovfl;
  const bool by_mode = overflow == ModeEffect::kSaturates || overflow == ModeEffect::kSaturatesAssumed;
  const Format* format = i.a->width() == 4 ? &kI4 : &kI8;
  return with_formats(make_operation(i, modifiers, {.fp16_ovfl = clamp == nullptr && by_mode}), {format, format});
}

/// For deciding cases: each instruction in each of its captured formats, with no other modifier.
std::vector<Operation> operations_to_ask(const Captures& captures) {
  const auto plain = [](const Operation& op) {
    if (op.a->is_integer()) return signed_and_saturating(*op.instruction);
    return with_formats(make_operation(*op.instruction), {op.a, op.b, op.scale_a, op.scale_b});
  };
  std::set<std::string> seen;
  std::vector<Operation> operations;
  for (const CaptureGroup* capture : captures) {
    const Operation operation = plain(on_hardware(capture->operation));
    if (seen.insert(probe_name(operation)).second) operations.push_back(operation);
  }
  return operations;
}

AlgorithmRange range_of(const StepAlgorithm& algorithm, std::span<const Arithmetic> models,
                        const std::vector<bool>& differs) {
  AlgorithmRange range{.algorithm = algorithm};
  const bool is_chosen = models.front().algorithm.index() == algorithm.index();
  for (const ModelParameter& parameter : parameters_of(algorithm)) {
    std::set<int> values;
    std::set<int> harmless;
    for (std::size_t m = 0; m < models.size(); ++m) {
      if (models[m].algorithm.index() != algorithm.index()) continue;
      values.insert(parameter.get(models[m]));
      if (!differs[m]) harmless.insert(parameter.get(models[m]));
      range.differs = range.differs || differs[m];
    }
    range.parameters.push_back({&parameter, {values.begin(), values.end()}, is_chosen && values != harmless});
  }
  return range;
}

void describe_rivals(std::span<const Arithmetic> models, const Captures& captures, KindFit& kind) {
  Separation separation = separate(models, operations_to_ask(captures));
  kind.deciding_cases = std::move(separation.cases);
  std::set<std::size_t> seen;
  for (const Arithmetic& model : models) {
    if (seen.insert(model.algorithm.index()).second)
      kind.ranges.push_back(range_of(model.algorithm, models, separation.differs));
  }
}

/// A kind's fit, with the cases behind it.
struct Attempt {
  KindFit kind;
  std::vector<std::pair<Case, Element>> wrong_outputs;  ///< The first of each case, up to kMostHeld.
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
    if (first.element && std::ssize(attempt.wrong_outputs) < kMostHeld)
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
  if (usable.empty()) throw Error("there is no case of which it is known what operands silicon reads");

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
