#include "wavemma/io/launch_report.h"

#include <fmt/format.h>

namespace wavemma {
namespace {

Json finding_json(const Finding& finding) {
  Json object = Json::object({{"kind", name_of(finding.kind)},
                              {"severity", name_of(finding.severity)},
                              {"message", finding.message},
                              {"count", finding.count}});
  if (const std::optional<LanePosition>& at = finding.position) {
    object.set("workgroup", Json::array({at->workgroup.x, at->workgroup.y, at->workgroup.z}));
    object.set("wave", at->wave).set("lane", at->lane);
  }
  if (!finding.source.empty()) object.set("source", finding.source);
  if (!finding.instruction.empty())
    object.set("address", static_cast<std::int64_t>(finding.address)).set("instruction", finding.instruction);
  return object;
}

Json bytes_json(const Traffic& traffic) {
  const auto moved = [](const BytesMoved& bytes) {
    return Json::object({{"read", bytes.read}, {"written", bytes.written}});
  };
  return Json::object(
      {{"global", moved(traffic.global)}, {"lds", moved(traffic.lds)}, {"scratch", moved(traffic.scratch)}});
}

}  // namespace

Json resources_json(const Resources& resources) {
  return Json::object({{"sgprs", resources.sgprs},
                       {"vgprs", resources.vgprs},
                       {"agprs", resources.agprs},
                       {"sgpr_spills", resources.sgpr_spills},
                       {"vgpr_spills", resources.vgpr_spills},
                       {"lds_bytes", resources.lds_bytes},
                       {"scratch_bytes", resources.scratch_bytes}});
}

Json report_json(const Kernel& kernel, const LaunchReport& report) {
  Json instructions = Json::array();
  for (const MatrixInstructionCount& entry : report.matrix_instructions) {
    instructions.push(
        Json::object({{"instruction", entry.instruction}, {"count", entry.count}, {"cycles", entry.cycles}}));
  }
  Json classes = Json::object();
  for (int i = 0; i < kInstructionClasses; ++i)
    classes.set(std::string(name_of(static_cast<InstructionClass>(i))), report.instructions[i]);
  Json findings = Json::array();
  for (const Finding& finding : report.findings) findings.push(finding_json(finding));
  std::vector<std::string> notes = report.notes;
  if (report.evidence) notes.insert(notes.end(), report.evidence->notes.begin(), report.evidence->notes.end());
  return Json::object({{"kernel", kernel.name()},
                       {"target", kernel.target().name},
                       {"wave", kernel.wave()},
                       {"completed", report.completed},
                       {"matrix_instructions", instructions},
                       {"matrix_count", report.matrix_count()},
                       {"matrix_cycles", report.matrix_cycles()},
                       {"grade", report.evidence ? grades_json(*report.evidence) : Json()},
                       {"approximate", Json::array_of(report.approximate)},
                       {"notes", Json::array_of(notes)},
                       {"findings", findings},
                       {"instructions", classes},
                       {"bytes", bytes_json(report.bytes)},
                       {"resources", resources_json(report.resources)},
                       {"printed", report.printed},
                       {"printed_errors", report.printed_errors},
                       {"trace", report.trace}});
}

void note_report(const LaunchReport& report, const Front& front) {
  if (report.evidence) front.note(*report.evidence);
  if (!report.approximate.empty()) {
    front.note(fmt::format("the kernel uses approximate operations, whose last bits may differ on a GPU: {}",
                           fmt::join(report.approximate, ", ")));
  }
  for (const std::string& note : report.notes) front.note(note);
}

}  // namespace wavemma
