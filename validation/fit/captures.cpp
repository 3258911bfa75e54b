#include "wavemma/validation/fit/captures.h"

#include <fmt/core.h>

#include "wavemma/layouts/virtual.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/device/cross_check.h"

namespace wavemma {
namespace {

Capture read_capture(const std::string& place, std::string_view text) try {
  const CaseLine line(text);
  Capture capture{.recorded = line.parse(), .place = place};
  capture.from_device = capture.recorded.source.starts_with(kDeviceSourcePrefix) && !line.is_computed();
  return capture;
} catch (const Error& error) {
  throw Error(fmt::format("{}: {}", place, error.what()));
}

/// How many outputs it records. 0 if the layout may not hold for its modifiers and operands; only sparse indices and
/// copies can put that in doubt.
std::int64_t usable_outputs(const Capture& capture, CaseRunner& runner) try {
  const std::int64_t outputs = std::ssize(recorded_outputs(capture.recorded));
  if (outputs == 0) throw Error("the case records no d; 'wavemma device --cases' gets one from a GPU");
  const Operation& op = capture.recorded.operation;
  const bool depends_on_data = op.instruction->sparse || layout_of(op, Operand::kA).copies() > 1;
  const Evidence evidence = depends_on_data ? runner.run(capture.recorded).evidence.value() : op.evidence;
  return evidence.layout >= op.instruction->evidence.layout ? outputs : 0;
} catch (const Error& error) {
  throw Error(fmt::format("{}: {}", capture.place, error.what()));
}

}  // namespace

void CaptureStore::add(const Capture& capture) {
  const std::int64_t outputs = usable_outputs(capture, runner_);
  if (outputs == 0) {
    ++left_out_;
    return;
  }
  const Operation& op = capture.recorded.operation;

  const auto [place, is_new] = places_.try_emplace(operation_key(op), groups_.size());
  CaptureGroup& group = is_new ? groups_.emplace_back(CaptureGroup{.operation = op}) : groups_[place->second];
  spool_.append(group.cases, format_case(capture.recorded) + '\n' + capture.place);
  group.outputs += outputs;
  group.from_device = group.from_device && capture.from_device;
}

void CaptureStore::add_file(std::string_view path) {
  LineReader lines(path, kMaxCaseBytes);
  std::optional<Line> line = lines.next();
  if (!line) throw Error(fmt::format("{}: there are no cases in it", lines.name()));
  for (; line; line = lines.next())
    add(read_capture(fmt::format("{}: line {}", lines.name(), line->number), line->text));
}

void CaptureStore::for_each(const CaptureGroup& group, const std::function<void(const Capture&)>& visit) const {
  spool_.for_each(group.cases, [&](std::string_view record) {
    const std::size_t end = record.find('\n');
    visit({parse_case(record.substr(0, end)), std::string(record.substr(end + 1)), group.from_device});
  });
}

std::vector<Element> recorded_outputs(const Case& recorded) {
  if (const auto* element = std::get_if<ElementCase>(&recorded.data)) return std::vector<Element>(element->d ? 1 : 0);
  const auto& wave = std::get<RegistersCase>(recorded.data);
  if (!wave.d.present()) return {};
  check_registers(recorded.operation, Operand::kD, wave.d);
  const Layout layout = layout_of(recorded.operation, Operand::kD);
  std::vector<Element> outputs = layout.elements();
  if (wave.recorded.empty()) return outputs;

  Registers missing = wave.d;
  for (std::size_t word = 0; word < missing.words.size(); ++word) missing.words[word] = wave.recorded[word] ? 0 : ~0U;
  std::erase_if(outputs,
                [&](const Element& output) { return missing.read(layout.slot_of(output).value(), layout.width) != 0; });
  return outputs;
}

std::string input_class(const Operation& operation) {
  const Instruction& instruction = *operation.instruction;
  if (operation.arithmetic == instruction.narrow_arithmetic) return "f6f4";
  const int width = instruction.a->width();
  if (instruction.a->is_integer()) return fmt::format("int{}", width);
  const bool has_twin = (width == 8 || width == 16) && formats_of(instruction, Operand::kA).size() == 1;
  return has_twin ? fmt::format("{}bit", width) : instruction.a_type;
}

Operation on_hardware(const Operation& operation) {
  return operation.instruction->is_virtual() ? real_operation_of(operation) : operation;
}

std::string kind_key(const Operation& operation) {
  const Instruction& i = *on_hardware(operation).instruction;
  const int in_a_lane = i.blocks * i.m * i.products() / i.target->default_wave;
  return fmt::format("{:>8} {} {} {:3}", i.target->name, kind_of(i), input_class(operation), in_a_lane);
}

}  // namespace wavemma
