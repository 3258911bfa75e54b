// What the names in a request stand for, and the user's operands in the formats that it selects.
#pragma once

#include <functional>

#include "wavemma/io/operands/tensor_conversion.h"
#include "wavemma/sim/gemm/request.h"

namespace wavemma {

/// The canonical name of the request's target; without one "", which look-ups read as "any".
[[nodiscard]] std::string_view requested_target(const GemmRequest& request);
/// From `wave`, or from a feature in the target's name.
[[nodiscard]] std::optional<int> requested_wave(const GemmRequest& request);
/// The model that `arithmetic` names, if it does.
[[nodiscard]] std::optional<Arithmetic> requested_arithmetic(const GemmRequest& request);

/// The named instruction, with the formats that the request chooses. Throws Error if it names none.
[[nodiscard]] OperandFormats requested_formats(const GemmRequest& request);
/// The same for another instruction than the request's.
[[nodiscard]] OperandFormats requested_formats(const GemmRequest& request, const Operation& operation);
[[nodiscard]] Operation requested_operation(const GemmRequest& request);
/// The operation with its own arithmetic, or with the request's.
[[nodiscard]] Datapath requested_datapath(const GemmRequest& request, const Operation& operation);
[[nodiscard]] Datapath requested_datapath(const GemmRequest& request);

/// The operands as the user gave them.
struct GivenOperands : OperandTensors {
  /// How messages refer to one. `own` is its format in the instruction, or null while there is no instruction.
  std::function<OperandSource(Operand, const Format* own)> source_of;
};

/// If the request names no instruction, names the target's usual one, with a note. Its types are those that the request
/// states, or else those of the operands, or else f16.
[[nodiscard]] GemmRequest with_instruction(GemmRequest request, const GivenOperands& operands, const Front& front);

struct ConvertedOperands : OperandTensors {
  Operation operation;  ///< With the formats that the request and the tensors' types chose.
};

/// Converts each operand by the rules of OperandFormats. Their shapes are not checked.
[[nodiscard]] ConvertedOperands convert_operands(const GemmRequest& request, GivenOperands given, const Front& front);

}  // namespace wavemma
