// The words and numbers that an explanation's text and JSON share.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/validation/explain/explanation.h"

namespace wavemma::wording {

/// With at most this many significant digits.
[[nodiscard]] std::string decimal(const ExactValue& value, int digits = 17);
/// `1.5 (3e00)`.
[[nodiscard]] std::string coded(const Format& format, Code code);
/// An error with its sign, in units of 2^ulp_exponent if there is one. `0` if it is zero.
[[nodiscard]] std::string amount(const ExactValue& error, std::optional<int> ulp_exponent);
/// `k 0-3,8-11`; or `64 k in 0-254`, if the list would be longer than `width`.
[[nodiscard]] std::string k_list(std::vector<Index> ks, int width);

/// `A[0][3]`.
[[nodiscard]] std::string name(const OperandEntry& entry);
/// `v1[31:16]`, or `constant`. `bits` wide from the entry's slot; 0 for its own width. Empty if it has no slot.
[[nodiscard]] std::string registers(const Explanation& explanation, const OperandEntry& entry, int bits = 0);
/// `lane 16 v1[31:16]`, or why it is in no register.
[[nodiscard]] std::string place(const Explanation& explanation, const OperandEntry& entry, int bits = 0);
/// D's entry, in the format that the instruction writes.
[[nodiscard]] OperandEntry destination(const Explanation& explanation);

/// Whether the two results have one format and one code.
[[nodiscard]] bool have_same_bits(const SideBySide& both);

/// The k of the step's products, without padding.
[[nodiscard]] std::vector<Index> k_of(const ExplainedStep& step);
/// `k 0-7`, `step 3 + step 7`, `step 8 to bf16`.
[[nodiscard]] std::string contents(const ExplainedStep& step);
/// `floor`, `round to f32`.
[[nodiscard]] std::string action(const Adjustment& adjustment);
[[nodiscard]] std::string sentence(const Explanation& explanation, const SpecialCause& cause);

/// The steps that ExplainView::steps names; nothing if it is empty.
[[nodiscard]] std::optional<std::vector<Index>> named_steps(std::string_view steps, Index count);
/// Whether it asks for a line for every step.
[[nodiscard]] bool lists_every_step(std::string_view steps);

using Row = std::vector<std::string>;
/// Indented lines. `alignment` has `<` or `>` for each column. An empty column takes no room.
[[nodiscard]] std::string table(std::span<const Row> rows, std::string_view alignment);
[[nodiscard]] int longest_line(std::string_view text);

}  // namespace wavemma::wording
