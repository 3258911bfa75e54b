#include "wavemma/validation/explain/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma::wording {
namespace {

/// value / 2^exponent. Beyond the range of a double, with a power of two.
std::string scaled_decimal(const ExactValue& value, int exponent, int digits) {
  if (value.is_nan()) return "nan";
  const double rounded = value.to_double(exponent);
  if (value.has_bits() && !std::isnormal(rounded)) {
    const int leading = value.leading_exponent();
    return fmt::format("{:.{}g}*2^{}", value.to_double(leading), digits, leading - exponent);
  }
  return digits == 17 ? fmt::format("{}", rounded) : fmt::format("{:.{}g}", rounded, digits);
}

}  // namespace

std::string decimal(const ExactValue& value, int digits) { return scaled_decimal(value, 0, digits); }

std::string coded(const Format& format, Code code) {
  return fmt::format("{} ({})", to_decimal(format, code), to_hex(format, code));
}

std::string amount(const ExactValue& error, std::optional<int> ulp_exponent) {
  const bool is_whole = error.has_bits() && error.lowest_exponent() >= 0 && error.leading_exponent() < 36;
  const std::string size = scaled_decimal(error, ulp_exponent.value_or(0), is_whole && !ulp_exponent ? 17 : 4);
  return error.is_zero() || error.is_nan() || error.is_negative() ? size : "+" + size;
}

std::string k_list(std::vector<Index> ks, int width) {
  std::ranges::sort(ks);
  const std::string list = index_list_text(ks);
  return std::ssize(list) <= width ? "k " + list : fmt::format("{} k in {}-{}", ks.size(), ks.front(), ks.back());
}

std::string name(const OperandEntry& entry) {
  const std::string_view operand = name_of(entry.operand);
  return fmt::format("{}[{}][{}]", operand.size() == 1 ? to_upper(operand) : operand, entry.row, entry.col);
}

std::string registers(const Explanation& explanation, const OperandEntry& entry, int bits) {
  if (!entry.slot) return "";
  RegisterRange operand;
  if (explanation.registers) {
    const std::optional<RegisterRange>& named = (*explanation.registers)[entry.operand].registers;
    if (!named) return "constant";
    if (named->kind == RegisterKind::kSgpr) return to_string((*named)[0]) + "[7:0]";
    operand = *named;
  }
  if (bits == 0) bits = entry.format->width();
  const Slot slot = *entry.slot;
  const std::string words = to_string({operand.kind, operand.first + slot.reg, (slot.bit + bits + 31) / 32});
  return slot.bit == 0 && bits % 32 == 0 ? words : fmt::format("{}[{}:{}]", words, slot.bit + bits - 1, slot.bit);
}

std::string place(const Explanation& explanation, const OperandEntry& entry, int bits) {
  if (!entry.slot) return explanation.size ? "memory" : "no register";
  if (!entry.given) return entry.operand == Operand::kA || entry.operand == Operand::kB ? "padding" : "default";
  const std::string words = registers(explanation, entry, bits);
  return words.starts_with('v') || words.starts_with('a') ? fmt::format("lane {} {}", entry.slot->lane, words) : words;
}

OperandEntry destination(const Explanation& explanation) {
  OperandEntry d = explanation.d;
  d.format = explanation.datapath.d;
  return d;
}

bool have_same_bits(const SideBySide& both) {
  return both.first.d.code == both.second.d.code && *both.first.d.format == *both.second.d.format;
}

std::vector<Index> k_of(const ExplainedStep& step) {
  std::vector<Index> ks;
  for (const StepTerm& term : step.terms) {
    if (term.k && term.entries[0].given && term.entries[1].given) ks.push_back(*term.k);
  }
  return ks;
}

std::string contents(const ExplainedStep& step) {
  const std::string& first = step.terms.front().name;
  if (step.kind == StepKind::kConversion) return fmt::format("{} to {}", first, step.format->name);
  if (step.kind != StepKind::kProducts) return step.terms.size() == 1 ? first : first + " + " + step.terms[1].name;
  const std::vector<Index> ks = k_of(step);
  return ks.empty() ? "padding" : k_list(ks, 22);
}

std::string action(const Adjustment& adjustment) {
  constexpr std::array<std::string_view, 12> kWords{"truncate", "floor",    "complement", "flush",
                                                    "discard",  "overflow", "round",      "truncate",
                                                    "wrap",     "saturate", "NaN to 0",   "round factor"};
  const std::string_view word = kWords[static_cast<std::size_t>(adjustment.action)];
  const ExactValue change = adjustment.after - adjustment.before;
  if (adjustment.action == Action::kRound && change.has_bits() && change.lowest_exponent() + 1 == adjustment.grid)
    return "tie, to even";
  const bool narrows = adjustment.action == Action::kRound || adjustment.action == Action::kTruncate;
  return narrows ? fmt::format("{} to {}", word, adjustment.format->name) : std::string(word);
}

std::string sentence(const Explanation& explanation, const SpecialCause& cause) {
  using enum SpecialCause::Kind;
  std::vector<std::string> entries;
  bool has_zero = false;
  for (const OperandEntry& entry : cause.entries) {
    if (entry.operand == Operand::kIndex) continue;
    entries.push_back(
        fmt::format("{} = {} in {}", name(entry), coded(*entry.format, entry.code), place(explanation, entry)));
    has_zero = has_zero || entry.value().is_zero();
  }
  const std::string inputs = fmt::format("{}", fmt::join(entries, " times "));
  const ExplainedStep step = explanation.steps[cause.step];
  switch (cause.kind) {
    case kNanInput:
    case kInfiniteInput:
      return fmt::format("{}, read in step {}", inputs, cause.step);
    case kOverflow:
      if (inputs.empty())
        return fmt::format("step {} ({}) overflows {}", cause.step, contents(step), step.format->name);
      return fmt::format("step {} overflows {}; its largest input is {}", cause.step, step.format->name, inputs);
    case kInfinityTimesZero:
      if (step.kind == StepKind::kEpilogue)
        return fmt::format("infinity times zero in step {}, {}", cause.step, contents(step));
      return fmt::format("infinity times zero in step {}: {}{}", cause.step, inputs,
                         has_zero ? "" : "; the subnormal is flushed to zero");
    case kOppositeInfinities:
      break;
  }
  return fmt::format("infinities of both signs meet in step {}", cause.step);
}

std::optional<std::vector<Index>> named_steps(std::string_view steps, Index count) {
  const std::string word = to_lower(trim(steps));
  if (steps.empty()) return std::nullopt;
  if (word == "none" || word == "list") return std::vector<Index>();
  if (word != "all" && word.find_first_of("0123456789:") == std::string::npos)
    throw Error(fmt::format("unknown steps '{}'; give all, none, list, or numbers such as 0-3,17", steps));
  std::vector<Index> numbers = parse_index_list(word == "all" ? ":" : word, count, "the steps");
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  return numbers;
}

bool lists_every_step(std::string_view steps) {
  const std::string word = to_lower(trim(steps));
  return word == "list" || word == "all";
}

std::string table(std::span<const Row> rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const Row& row : rows) {
    for (std::size_t col = 0; col < row.size(); ++col) widths[col] = std::max(widths[col], row[col].size());
  }
  std::string text;
  for (const Row& row : rows) {
    std::string line;
    for (std::size_t col = 0; col < row.size(); ++col) {
      if (widths[col] == 0) continue;
      line += alignment[col] == '>' ? fmt::format("  {:>{}}", row[col], widths[col])
                                    : fmt::format("  {:{}}", row[col], widths[col]);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

int longest_line(std::string_view text) {
  return static_cast<int>(std::ranges::max(split(text, '\n'), {}, &std::string_view::size).size());
}

}  // namespace wavemma::wording
