#include "tools/cli/output/device_kernel.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <iterator>

#include "tools/cli/output/device_run.h"
#include "tools/cli/output/judgement_report.h"
#include "tools/cli/output/launch_remarks.h"
#include "tools/cli/output/progress.h"
#include "wavemma/io/files/input_file.h"
#include "wavemma/io/launch_report.h"
#include "wavemma/isa/formats/number.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/device/possible_causes.h"

namespace wavemma {
namespace {

/// The runtime writes a kernel's `printf` to this process's standard output, where it would spoil a report or a tensor.
class OutputToErrors {
 public:
  OutputToErrors() {
    flush_output();
    saved_ = dup(STDOUT_FILENO);
    if (saved_ >= 0) dup2(STDERR_FILENO, STDOUT_FILENO);
  }
  OutputToErrors(const OutputToErrors&) = delete;
  OutputToErrors& operator=(const OutputToErrors&) = delete;
  ~OutputToErrors() {
    if (saved_ < 0) return;
    std::fflush(stdout);
    dup2(saved_, STDOUT_FILENO);
    close(saved_);
  }

 private:
  int saved_ = -1;
};

struct KernelOutcome {
  ModelRun model;
  bool was_sent = false;
  std::vector<BufferComparison> buffers;
  std::vector<PossibleCause> causes;

  /// Absent unless both sides ran to the end.
  [[nodiscard]] std::optional<bool> match() const {
    if (!was_sent || !model.report.completed) return std::nullopt;
    return std::ranges::all_of(buffers, [](const BufferComparison& buffer) { return buffer.different == 0; });
  }
};

ModelRun model_run_with_progress(const Kernel& kernel, LaunchOptions options, const LaunchArguments& passed) {
  ProgressBar bar;
  options.progress = bar.callback();
  return run_on_model(kernel, options, passed.arguments());
}

/// The indices of a row-major position.
std::vector<Index> indices_of(Index position, std::span<const Index> shape) {
  if (shape.empty()) return {position};
  std::vector<Index> indices(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) indices[axis] = position % shape[axis];
  return indices;
}

void print_buffer(const BufferComparison& buffer, std::span<const Index> shape) {
  if (buffer.different == 0) {
    return fmt::print("{}: {} of {}, all equal\n", buffer.name, quantity(buffer.elements, "element"),
                      buffer.format->name);
  }
  fmt::print("{}: {} of {} differ{}\n", buffer.name, buffer.different, quantity(buffer.elements, "element"),
             buffer.largest_ulps ? fmt::format(", finite ones by at most {} ulp", *buffer.largest_ulps) : "");
  for (const ElementDifference& difference : buffer.first) {
    fmt::print("  [{}]: the device returned {}, the model computed {}\n",
               fmt::join(indices_of(difference.index, shape), "]["), code_text(*buffer.format, difference.device),
               code_text(*buffer.format, difference.model));
  }
  if (const Index more = buffer.different - std::ssize(buffer.first); more > 0) fmt::print("  and {} more\n", more);
}

void print_comparison(const KernelOutcome& outcome, const LaunchArguments& passed) {
  for (const BufferComparison& buffer : outcome.buffers) print_buffer(buffer, passed.shape_of(*buffer.buffer));
  if (outcome.match() != false) return;
  fmt::print("{}\n", outcome.causes.empty() ? "nothing that the model knows of explains this" : "possible causes:");
  for (const PossibleCause& cause : outcome.causes) print_wrapped(fmt::format("  {}: ", cause.name), cause.explanation);
}

std::string_view verdict_text(const KernelOutcome& outcome) {
  if (!outcome.was_sent) return "not sent to the GPU";
  if (!outcome.match()) return "not compared: the kernel did not end on the model";
  if (outcome.buffers.empty()) return "there is no buffer to compare";
  return *outcome.match() ? "every bit matches" : "the GPU and the model differ";
}

Json buffer_json(const BufferComparison& buffer, std::span<const Index> shape) {
  const auto element = [&](Code code) {
    return Json::object({{"code", to_hex(*buffer.format, code)}, {"value", to_decimal(*buffer.format, code)}});
  };
  Json first = Json::array();
  for (const ElementDifference& difference : buffer.first) {
    first.push(Json::object({{"index", Json::array_of(indices_of(difference.index, shape))},
                             {"device", element(difference.device)},
                             {"model", element(difference.model)}}));
  }
  return Json::object({{"name", buffer.name},
                       {"format", buffer.format->name},
                       {"elements", buffer.elements},
                       {"different", buffer.different},
                       {"largest_ulps", buffer.largest_ulps},
                       {"first", first}});
}

Json outcome_json(const KernelOutcome& outcome, const LaunchArguments& passed, const std::vector<TensorOutput>& saved) {
  Json buffers = Json::array();
  for (const BufferComparison& buffer : outcome.buffers)
    buffers.push(buffer_json(buffer, passed.shape_of(*buffer.buffer)));
  Json causes = Json::array();
  for (const PossibleCause& cause : outcome.causes)
    causes.push(Json::object({{"name", cause.name}, {"explanation", cause.explanation}}));
  Json files = Json::array();
  for (const TensorOutput& output : saved) files.push(output.spec);
  return Json::object({{"match", outcome.match()},
                       {"sent", outcome.was_sent},
                       {"buffers", buffers},
                       {"causes", causes},
                       {"saved", files}});
}

void note_difference(const BufferComparison& buffer) {
  if (buffer.different == 0) return;
  print_error(fmt::format("{}: {} of {} differ from the model's", buffer.name, buffer.different,
                          quantity(buffer.elements, "element")));
}

}  // namespace

Exit run_kernel_on_device(KernelRequest request, GemmRequest choice, const DeviceKernelSettings& settings) {
  // What is wrong with the request is said before what is missing from the machine.
  const LaunchArguments passed(request.arguments, request.file);
  const bool has_report = !prints_tensor(passed, settings.format);
  if (std::error_code ignored; request.file != "-" && !std::filesystem::exists(request.file, ignored))
    (void)InputFile(request.file);

  Gpu gpu(settings.gpu);
  if (!choice.target) choice.target = gpu.info().target->name;
  request.hip.code_object_version = settings.code_object_version.value_or(gpu.info().code_object_version());
  const KernelModule module = load_module(request, choice);
  const Kernel kernel = module.kernel(request.kernel);

  KernelOutcome outcome{.model = model_run_with_progress(kernel, request.options, passed)};
  const LaunchReport& report = outcome.model.report;
  print_remarks(report);
  outcome.was_sent = settings.force || !report.has_errors();
  if (outcome.was_sent) {
    const OutputToErrors diverted;
    gpu.launch(module, kernel, request.options, passed.arguments());
  } else {
    print_note(
        "a kernel with an error may hang the GPU or write to other memory, so it was not sent; --force sends it");
  }
  if (outcome.was_sent && report.completed) {
    outcome.buffers = compare_buffers(passed.arguments(), outcome.model);
    outcome.causes = possible_causes(kernel, request.options, report, outcome.buffers);
  }

  const bool fails = report.has_errors() || outcome.match() != true;
  const std::vector<TensorOutput> saved =
      outcome.was_sent ? outputs_to_save(passed, fails) : std::vector<TensorOutput>();
  save_tensors(saved);
  if (settings.format == OutputFormat::kJson) {
    print_json(outcome_json(outcome, passed, saved)
                   .set("device", device_json(gpu.info()))
                   .set("model", report_json(kernel, report)));
  } else if (has_report) {
    fmt::print("device {}: {}\n", gpu.info().number, to_string(gpu.info()));
    print_comparison(outcome, passed);
    Rows rows{{"kernel", fmt::format("{} on {}, wave{}", kernel.name(), kernel.target().name, kernel.wave())},
              {"findings", std::to_string(report.findings.size())},
              {"result", std::string(verdict_text(outcome))}};
    std::ranges::move(saving_rows(passed, saved), std::back_inserter(rows));
    print_table(rows);
  } else {
    std::ranges::for_each(outcome.buffers, note_difference);
  }
  return fails ? Exit::kDifference : Exit::kSuccess;
}

}  // namespace wavemma
