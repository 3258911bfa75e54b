#include "wavemma/io/operands/executions.h"

#include <fmt/core.h>

#include <optional>
#include <utility>

#include "wavemma/io/operands/wave_tensors.h"
#include "wavemma/io/tensors/broadcast.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// Calls run(operands, front, evidence) for each execution, whose operands have `inner` dimensions, and stacks the
/// results.
template <class Run>
Tensor run_each(const OperandTensors& all, std::size_t inner, const Front& front, Run run) {
  constexpr Index kBetweenReports = 256;
  std::vector<Index> batches;
  for (const Operand operand : kAllOperands) {
    broadcast_with(batches, batch_dimensions(all[operand], inner), name_of(operand));
  }
  if (batches.empty()) {
    auto [d, evidence] = run(all, front);
    front.note(evidence);
    return std::move(d);
  }

  const Index count = tensor_bytes(kU8, batches, "the executions");
  OperandTensors one;
  for (const Operand operand : kAllOperands) {
    const Tensor& tensor = all[operand];
    if (!all.has(operand)) continue;
    one[operand] = {.format = tensor.format,
                    .shape = {tensor.shape.begin() + std::ssize(batch_dimensions(tensor, inner)), tensor.shape.end()}};
    // Without any execution, one on zeros still gives the checks, and D's shape.
    if (count == 0) one[operand].bytes = Bytes(tensor_bytes(*tensor.format, one[operand].shape, name_of(operand)));
  }
  const auto select = [&](Index execution) -> const OperandTensors& {
    for (const Operand operand : kAllOperands) {
      if (!all.has(operand) || count == 0) continue;
      const Index size = entries_in(one[operand].shape) * all[operand].format->storage_bytes();
      one[operand].borrowed =
          all[operand].data() + size * own_batch(batch_dimensions(all[operand], inner), batches, execution);
    }
    return one;
  };

  auto [d, evidence] = run(select(0), front);
  d.shape.insert(d.shape.begin(), batches.begin(), batches.end());
  const Index bytes = tensor_bytes(*d.format, d.shape, "D");
  check_memory(static_cast<double>(bytes), fmt::format("D, which is {},", shape_text(d.shape)));
  count == 0 ? d.bytes.resize(0) : d.bytes.reserve(bytes);
  for (Index execution = 1; execution < count; ++execution) {
    if (execution % kBetweenReports == 0 && front.progress &&
        !front.progress(static_cast<double>(execution) / static_cast<double>(count))) {
      throw Cancelled();
    }
    const auto next = run(select(execution), Front());  // Its notes would be the first one's again.
    d.bytes.append(next.first.bytes);
    evidence.lower_to(next.second);
  }
  front.note(evidence);
  return std::move(d);
}

}  // namespace

Tensor run_on_matrices(WaveExecutor& executor, const Operation& operation, const OperandTensors& matrices,
                       const Front& front) {
  const std::size_t inner = operation.instruction->blocks == 1 ? 2 : 3;
  return run_each(matrices, inner, front, [&](const OperandTensors& given, const Front& for_notes) {
    const PackedMatrices packed = pack_matrices(operation, given, for_notes);
    WaveResult result = executor.run(packed.operands);
    return std::pair(unpack_tensor(operation, Operand::kD, result.d, packed.rows, packed.cols),
                     std::move(result.evidence));
  });
}

Tensor run_on_registers(WaveExecutor& executor, const Operation& operation, const OperandTensors& registers,
                        const Front& front) {
  return run_each(registers, 2, front, [&](const OperandTensors& given, const Front& /*for_notes*/) {
    WaveResult result = executor.run(to_wave_operands(operation, given));
    return std::pair(to_tensor(result.d), std::move(result.evidence));
  });
}

}  // namespace wavemma
