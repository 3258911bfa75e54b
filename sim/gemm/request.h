// A GEMM as a user asks for it, and the one table of its options. See docs/gemm.md.
//
// The command line's flags and their help, Python's keywords and the keys of golden manifests all come from the table.
// A new option is a field here, and in request.cpp its row and its line in `unchecked_options` and `to_request`.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "wavemma/sim/gemm/gemm.h"
#include "wavemma/support/option.h"

namespace wavemma {

/// Holds only what the user named. The table, Schedule and Epilogue describe the fields.
struct GemmRequest {
  std::optional<std::string> target;
  std::optional<std::string> instruction;
  std::optional<int> wave;
  std::optional<std::string> modifiers;

  std::optional<std::string> a_format;
  std::optional<std::string> b_format;
  std::optional<std::string> scale_a_format;
  std::optional<std::string> scale_b_format;

  std::optional<std::string> mode;
  std::optional<std::string> arithmetic;
  std::optional<Arithmetic> loaded_arithmetic;  ///< The model that `arithmetic` names, if it has been read already.

  std::optional<std::string> k_order;
  std::optional<bool> swap_operands;
  std::optional<int> split_k;
  std::optional<Index> split_tile;
  std::optional<std::string> reduction;
  std::optional<Collapse> collapse;
  std::optional<std::string> part_format;
  std::optional<std::string> reduction_format;
  std::optional<std::string> scale_block;
  std::optional<Index> promote_k;
  std::optional<ScaleOrder> scale_order;
  std::optional<bool> unfused_scales;

  std::optional<CEntry> c_entry;
  std::optional<double> alpha;
  std::optional<double> beta;
  std::optional<bool> unfused;
  std::optional<std::string> out_format;
  std::optional<Rounding> rounding;
  std::optional<Overflow> overflow;

  std::optional<int> threads;
  std::optional<GemmDevice> device;

  bool transpose_a = false;
  bool transpose_b = false;
};

/// Options that are offered together, in the order of the fields.
enum class OptionGroup { kInstruction, kFormats, kArithmetic, kSchedule, kEpilogue, kThreads, kTransposes };

using SwitchField = bool GemmRequest::*;
template <class T>
using OptionalField = std::optional<T> GemmRequest::*;
using RequestField =
    std::variant<SwitchField, OptionalField<bool>, OptionalField<int>, OptionalField<Index>, OptionalField<double>,
                 OptionalField<std::string>, OptionalField<Collapse>, OptionalField<CEntry>, OptionalField<Rounding>,
                 OptionalField<Overflow>, OptionalField<ScaleOrder>, OptionalField<GemmDevice>>;

struct RequestOption {
  std::string_view name;
  RequestField field;
  OptionGroup group = OptionGroup::kInstruction;
  /// What help calls the value, or the choices as in `first|after`. Those of an enumeration are in its order.
  std::string_view value;
  std::int64_t least = 0;  ///< The range of an integer.
  std::int64_t most = INT32_MAX;
  std::string_view help;
  /// The key of an option that every manifest has. Any other is stored under its name, and older manifests lack it.
  std::string_view required_key;
  bool stored_negated = false;
};

[[nodiscard]] std::span<const RequestOption> request_options();
[[nodiscard]] std::vector<RequestOption> request_options(OptionGroup group);
[[nodiscard]] const RequestOption& option_for(RequestField field);

/// Returns `use(T())` for the alternative T of OptionValue that the option takes. An enumeration takes text.
auto with_value_type(const RequestOption& option, const auto& use) {
  const auto holds = [&]<class Field>(Field) { return std::holds_alternative<Field>(option.field); };
  if (holds(SwitchField()) || holds(OptionalField<bool>())) return use(bool());
  if (holds(OptionalField<int>()) || holds(OptionalField<Index>())) return use(std::int64_t());
  return holds(OptionalField<double>()) ? use(double()) : use(std::string());
}

/// Nothing if the request leaves the option out; `false` for a SwitchField.
[[nodiscard]] OptionValue value_of(const GemmRequest& request, const RequestOption& option);
/// The value must be of the option's type. Throws Error if it is out of range, or not among the choices.
void set_value(GemmRequest& request, const RequestOption& option, const OptionValue& value);

/// Also drops the options that one part leaves without effect.
void set_split_k(GemmRequest& request, int parts);

/// Throws Error if the request names an option of the group: "OPTION cannot be used with `context`".
void refuse_group(const GemmRequest& request, OptionGroup group, std::string_view context);

/// The schedule, the epilogue and the threads. Throws Error for an option that would have no effect.
[[nodiscard]] GemmOptions to_gemm_options(const GemmRequest& request);
/// The same for a request that names every option, as a manifest does.
[[nodiscard]] GemmOptions unchecked_options(const GemmRequest& request);
/// The reverse: a request that names the schedule and the epilogue, and in full the options that every manifest has.
[[nodiscard]] GemmRequest to_request(const GemmOptions& options);
/// The fewest settings that select this schedule and epilogue.
[[nodiscard]] std::vector<Setting> settings_for(const GemmOptions& options);

}  // namespace wavemma
