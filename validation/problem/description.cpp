#include "wavemma/validation/problem/description.h"

#include <fmt/format.h>

#include <vector>

namespace wavemma {

std::string describe_operation(const Operation& operation) {
  const Instruction& instruction = *operation.instruction;
  const std::string mode = to_string(operation.mode);
  return fmt::format("{} {}, wave{}{}", instruction.target->name, to_string(operation), instruction.wave,
                     mode.empty() ? "" : ", MODE " + mode);
}

std::string describe_schedule(const Operation& operation, const GemmOptions& options) {
  const Schedule& schedule = options.schedule;
  const Epilogue& epilogue = options.epilogue;
  std::vector<std::string> parts{"k order " + k_order_of(operation, schedule)};
  if (schedule.swap_operands) parts.emplace_back("operands swapped");
  if (schedule.split_k > 1) {
    parts.push_back(fmt::format("K in {} parts{} ({})", schedule.split_k,
                                schedule.split_tile == 0 ? "" : fmt::format(" by turns of {}", schedule.split_tile),
                                schedule.reduction));
  }
  if (schedule.part_format != nullptr) parts.push_back(fmt::format("parts in {}", schedule.part_format->name));
  if (schedule.reduction_format != nullptr)
    parts.push_back(fmt::format("added in {}", schedule.reduction_format->name));
  const Scaling& scaling = schedule.scaling;
  if (scaling.block != ScaleBlock()) parts.push_back("scale block " + to_string(scaling.block));
  if (scaling.promote_k != 0) parts.push_back(fmt::format("promoted every {} k", scaling.promote_k));
  if (scaling.rule.order == ScaleOrder::kBFirst) parts.emplace_back("B's scale first");
  if (scaling.rule.order == ScaleOrder::kProduct) parts.emplace_back("scales multiplied first");
  if (!scaling.rule.fused) parts.emplace_back("scales unfused");
  if (schedule.collapse == Collapse::kHoisted) parts.emplace_back("collapse hoisted");
  if (epilogue.c_entry == CEntry::kAfter) {
    parts.push_back(
        fmt::format("then {} * sum + {} * C{}", epilogue.alpha, epilogue.beta, epilogue.fused ? "" : " unfused"));
  } else if (epilogue.alpha != 1) {
    parts.push_back(fmt::format("then {} * sum", epilogue.alpha));
  }
  if (epilogue.rounding.rounding == Rounding::kTowardZero) parts.emplace_back("rounded toward zero");
  if (epilogue.rounding.overflow == Overflow::kSaturate) parts.emplace_back("saturated");
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_evidence(const Datapath& datapath, const Evidence& evidence) {
  return fmt::format("arithmetic {} (model {}), layout {}", name_of(evidence.arithmetic), datapath.arithmetic.name,
                     name_of(evidence.layout));
}

}  // namespace wavemma
