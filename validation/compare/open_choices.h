#pragma once

namespace wavemma {

/// The choices of a kernel that its caller has left unnamed, so that they are inferred.
struct OpenChoices {
  bool instruction = false;  ///< Any of the target's that takes these operands and gives the output's type.
  bool k_order = true;
  bool swap_operands = true;
  bool split_k = true;
  bool split_tile = true;
  bool reduction = true;
  bool collapse = true;
  bool c_entry = true;
  bool fusion = true;
  bool promote_k = true;
  bool scale_order = true;
  bool scale_fusion = true;
};
inline constexpr OpenChoices kAnySchedule;

}  // namespace wavemma
