#include "tools/cli/output/device_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tools/cli/output/judgement_report.h"
#include "tools/cli/output/progress.h"
#include "wavemma/io/files/output_file.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/device/capture.h"
#include "wavemma/validation/device/cross_check.h"
#include "wavemma/validation/device/gemm_check.h"
#include "wavemma/validation/device/probe.h"
#include "wavemma/validation/device/survey.h"

namespace wavemma {
namespace {

constexpr std::size_t kInputsShown = 12;

/// In a Mismatch the recorded code is the expected one, and here that is the device's.
std::string describe_both(const Instruction& instruction, const Mismatch& mismatch) {
  return describe(instruction, mismatch, "the device returned", "the model computed");
}

/// What the batches of one probe came to.
struct Tally {
  std::int64_t cases = 0;
  std::int64_t different = 0;
  Evidence evidence;              ///< Of the first case.
  ProbeOutcome first_difference;  ///< The first batch that had one.
};

Case case_of(std::string_view record) {
  const std::size_t space = record.find(' ');
  Case read = CaseLine(record.substr(space + 1)).parse_inputs();
  if (read.id.empty()) read.id = record.substr(0, space);
  return read;
}

void print_difference(const Tally& tally) {
  const ProbeOutcome& outcome = tally.first_difference;
  const JudgedCase& first = *std::ranges::find_if(outcome.cases, &JudgedCase::differs);
  const Operation& operation = first.captured.operation;
  const Evidence& evidence = first.verdict.evidence;
  fmt::print("{}: {} of {} cases differ (layout: {}, arithmetic: {})\n", probe_label(operation), tally.different,
             tally.cases, name_of(evidence.layout), name_of(evidence.arithmetic));
  fmt::print("  case {}, {}\n", first.captured.id,
             describe_both(*operation.instruction, first.verdict.mismatches.front()));
  if (!outcome.shrunk) return fmt::print("  the difference did not repeat when the case ran again\n");

  const std::vector<std::string> inputs = describe_inputs(outcome.shrunk->captured);
  fmt::print("  shrunk to {} input(s), {}\n", inputs.size(),
             describe_both(*operation.instruction, outcome.shrunk->verdict.mismatches.front()));
  for (const std::string& input : std::span(inputs).first(std::min(inputs.size(), kInputsShown)))
    fmt::print("    {}\n", input);
  if (inputs.size() > kInputsShown) fmt::print("    and {} more\n", inputs.size() - kInputsShown);
}

void print_gemm(const std::string& name, const Comparison& comparison) {
  if (comparison.matches()) return;
  const Difference& worst = comparison.worst.front();
  fmt::print("{}: {} of {} outputs differ\n  D[{}][{}]: the device returned {}, the model computed {}\n", name,
             comparison.differences.count, comparison.elements, worst.place.row, worst.place.col,
             code_text(*comparison.format, worst.got), code_text(*comparison.format, worst.expected));
}

/// One run of the command: it prints as it goes, and counts.
class DeviceRun {
 public:
  DeviceRun(const DeviceSettings& settings, Gpu& gpu, const ProbeSet& probes)
      : settings_(settings), gpu_(gpu), probes_(probes) {
    if (settings.output) output_.emplace(*settings.output);
    if (!settings.json()) fmt::print("device {}: {}\n", gpu.info().number, to_string(gpu.info()));
  }

  void check(const DeviceWork& work, std::size_t number) {
    const Operation& operation = work.operations[number];
    Json entry = probe_json(operation);
    if (const std::optional<std::string> obstacle = probe_obstacle(operation)) {
      ++omitted_;
      probe_entries_.push(entry);
      if (!settings_.json()) fmt::print("{}: no probe: {}\n", probe_label(operation), *obstacle);
      return;
    }
    Tally tally;
    if (work.cases.empty()) {
      run_batch(survey_cases(operation, settings_.count, settings_.seed), tally);
    } else {
      run_list(work.spool, work.cases[number], tally);
    }
    ++probes_run_;
    cases_run_ += tally.cases;
    cases_different_ += tally.different;
    const std::optional<JudgedCase>& shrunk = tally.first_difference.shrunk;
    if (shrunk) save(*shrunk);
    entry.set("cases", tally.cases).set("different", tally.different);
    entry.set("shrunk", shrunk ? Json::parse(format_case(shrunk->captured)) : Json());
    set_evidence(entry, tally.evidence);
    probe_entries_.push(entry);
    if (tally.different > 0 && !settings_.json()) print_difference(tally);
  }

  void check(const std::string& gemm) {
    const ProbeObject& object = *std::ranges::find(probes_.objects, gemm, &ProbeObject::gemm);
    const Comparison comparison =
        cross_check_gemm(gpu_.launcher(object.bytes), *probes_.target, gemm, settings_.seed, settings_.model);
    ++gemms_run_;
    if (!comparison.matches()) ++gemms_different_;
    gemm_entries_.push(Json::object(
        {{"kernel", gemm}, {"outputs", comparison.elements}, {"different", comparison.differences.count}}));
    if (!settings_.json()) print_gemm(gemm, comparison);
  }

  /// An older file is not given up for an empty one after a failure.
  void commit(bool even_if_empty) {
    if (output_ && (even_if_empty || saved_ > 0)) output_->commit();
  }

  [[nodiscard]] bool matches() const { return cases_different_ == 0 && gemms_different_ == 0; }

  void print_summary() const {
    if (settings_.json()) {
      return print_json(Json::object({{"match", matches()},
                                      {"device", device_json(gpu_.info())},
                                      {"code_object_version", probes_.code_object_version},
                                      {"probes", probe_entries_},
                                      {"gemms", gemm_entries_}}));
    }
    fmt::print("{} probe(s), {} case(s): {} matched, {} differed", probes_run_, cases_run_,
               cases_run_ - cases_different_, cases_different_);
    if (omitted_ > 0) fmt::print("; {} without a probe", omitted_);
    if (gemms_run_ > 0)
      fmt::print("\n{} GEMM kernel(s): {} matched, {} differed", gemms_run_, gemms_run_ - gemms_different_,
                 gemms_different_);
    if (output_) fmt::print("\n{}: {} case(s) saved", output_->name(), saved_);
    fmt::print("\n");
  }

 private:
  void run_batch(std::vector<Case> cases, Tally& tally) {
    ProbeOutcome outcome = cross_check(gpu_, probes_, std::move(cases), settings_.model);
    for (const JudgedCase& judged : outcome.cases) save(judged);
    if (tally.cases == 0) tally.evidence = outcome.cases.front().verdict.evidence;
    const std::int64_t different = std::ranges::count_if(outcome.cases, &JudgedCase::differs);
    tally.cases += std::ssize(outcome.cases);
    if (tally.different == 0 && different > 0) tally.first_difference = std::move(outcome);
    tally.different += different;
  }

  void run_list(const Spool& spool, const Spool::List& list, Tally& tally) {
    constexpr std::size_t kBatch = 128;
    std::vector<Case> cases;
    spool.for_each(list, [&](std::string_view record) {
      if (cases.size() == kBatch) run_batch(std::exchange(cases, {}), tally);
      WritingFiles::before_commit();
      cases.push_back(case_of(record));
    });
    run_batch(std::move(cases), tally);
  }

  void save(const JudgedCase& judged) {
    if (!output_ || (settings_.saved == SavedCases::kDifferences && !judged.differs())) return;
    output_->write(format_case(judged.captured) + '\n');
    ++saved_;
  }

  const DeviceSettings& settings_;
  Gpu& gpu_;
  const ProbeSet& probes_;
  std::optional<OutputFile> output_;
  Json probe_entries_ = Json::array();
  Json gemm_entries_ = Json::array();
  std::int64_t probes_run_ = 0;
  std::int64_t omitted_ = 0;
  std::int64_t cases_run_ = 0;
  std::int64_t cases_different_ = 0;
  std::int64_t gemms_run_ = 0;
  std::int64_t gemms_different_ = 0;
  std::int64_t saved_ = 0;
};

}  // namespace

Json device_json(const GpuInfo& info) {
  return Json::object({{"number", info.number},
                       {"name", info.name},
                       {"architecture", info.architecture},
                       {"target", info.target->name},
                       {"runtime", info.runtime},
                       {"runtime_version", info.runtime_version},
                       {"driver_version", info.driver_version},
                       {"system", info.system}});
}

std::string probe_label(const Operation& operation) {
  const Instruction& i = *operation.instruction;
  std::vector<std::string> details;
  if (i.wave != i.target->default_wave) details.push_back(fmt::format("wave {}", i.wave));
  if (operation.mode != Mode{}) details.push_back(to_string(operation.mode));
  return to_string(operation) + (details.empty() ? "" : fmt::format(" ({})", fmt::join(details, ", ")));
}

Json probe_json(const Operation& operation) {
  const std::optional<std::string> obstacle = probe_obstacle(operation);
  return Json::object({{"instruction", operation.instruction->mnemonic},
                       {"wave", operation.instruction->wave},
                       {"modifiers", to_string(operation.modifiers)},
                       {"mode", to_string(operation.mode)},
                       {obstacle ? "reason" : "kernel", obstacle.value_or(probe_name(operation))}});
}

Exit run_on_device(const DeviceSettings& settings, Gpu& gpu, const ProbeSet& probes, const DeviceWork& work) {
  const auto has_probe = [](const Operation& operation) { return !probe_obstacle(operation); };
  if (work.gemms.empty() && std::ranges::none_of(work.operations, has_probe)) {
    throw Error(fmt::format("there is nothing to run{}",
                            work.operations.empty() ? "" : ": " + probe_obstacle(work.operations.front()).value()));
  }
  for (const Operation& operation : work.operations) {
    if (has_probe(operation)) (void)probes.object_with(operation);
  }

  const WritingFiles writing;
  DeviceRun run(settings, gpu, probes);
  try {
    for (std::size_t i = 0; i < work.operations.size(); ++i) {
      run.check(work, i);
      flush_output();
      WritingFiles::before_commit();
    }
    for (const std::string& gemm : work.gemms) run.check(gemm);
    gpu.unload();
  } catch (const Error&) {
    run.commit(/*even_if_empty=*/false);
    throw;
  }
  WritingFiles::before_commit();
  run.commit(/*even_if_empty=*/true);
  run.print_summary();
  return run.matches() ? Exit::kSuccess : Exit::kDifference;
}

}  // namespace wavemma
