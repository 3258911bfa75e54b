// An explanation as text: the answer, a line for each step, and some steps in full.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>

#include "wavemma/support/option.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/explain/explain.h"
#include "wavemma/validation/explain/step_text.h"
#include "wavemma/validation/explain/wording.h"
#include "wavemma/validation/problem/description.h"

namespace wavemma {
namespace {

using wording::Row;

constexpr Index kMostLines = 16;  ///< A longer list is folded.
constexpr Index kMostInFull = 4;  ///< Of more steps, only the most telling is shown unasked.
constexpr Index kMostCauses = 6;

std::string field(std::string_view label, std::string_view text) {
  return wrap_words(fmt::format("  {:<10} ", label), text);
}

std::string element_name(const Explanation& explanation) {
  std::string name = wording::name(explanation.d);
  if (explanation.datapath.operation.instruction->blocks > 1 && !explanation.size)
    name += fmt::format(" of block {}", explanation.block);
  return explanation.batch ? fmt::format("{} of batch {}", name, *explanation.batch) : name;
}

std::string in_ulps(const ExactValue& error, std::optional<int> ulp_exponent) {
  return wording::amount(error, ulp_exponent) + (ulp_exponent ? " ULP" : "");
}

std::string error_text(const Explanation& explanation, std::optional<int> ulp_exponent) {
  const ExactValue error = explanation.steps.back().error();
  if (error.is_zero()) return "none";
  const Format& format = *explanation.d.format;
  std::string text = in_ulps(error, ulp_exponent);
  if (format.is_integer()) return text;
  if (ulp_exponent) text += fmt::format(" (1 ULP is 2^{})", *ulp_exponent);
  if (explanation.exact().is_negative() && !format.is_signed) return text;
  const Code nearest = encode(format, explanation.exact().to_number());
  return ExactValue(format, nearest) == explanation.d.value()
             ? text + "; D is the exact sum, correctly rounded"
             : fmt::format("{}; rounding once would give {}", text, wording::coded(format, nearest));
}

std::string recorded_text(const Explanation& explanation, std::optional<int> ulp_exponent) {
  const Format& format = *explanation.d.format;
  const Code code = *explanation.recorded;
  const ExactValue difference = ExactValue(format, code) - explanation.d.value();
  const std::string verdict = code == explanation.d.code ? "the same bits"
                              : difference.has_bits()    ? in_ulps(difference, ulp_exponent) + " from the model's"
                                                         : "not the model's bits";
  return fmt::format("{}, {}", wording::coded(format, code), verdict);
}

/// What was computed and how, and the answer.
std::string summary(const Explanation& explanation) {
  const std::optional<int> ulp_exponent = explanation.ulp_exponent();
  const Datapath& datapath = explanation.datapath;
  std::string text;
  if (const auto& size = explanation.size)
    text += field("gemm", fmt::format("{}x{}x{}, {}", size->m, size->n, size->k,
                                      describe_schedule(explanation.datapath.operation, explanation.options)));
  text += field("model", fmt::format("{} ({}): {}", datapath.arithmetic.name, name_of(explanation.evidence.arithmetic),
                                     datapath.arithmetic.summary));
  text += field("result", fmt::format("{} = {}, {} {}", element_name(explanation),
                                      wording::coded(*explanation.d.format, explanation.d.code),
                                      explanation.size ? "summed in" : "in",
                                      wording::place(explanation, wording::destination(explanation))));
  if (explanation.recorded) text += field("recorded", recorded_text(explanation, ulp_exponent));
  text += field("exact", wording::decimal(explanation.exact()));
  if (explanation.steps.back().error().is_finite()) text += field("error", error_text(explanation, ulp_exponent));
  const Index causes = std::ssize(explanation.causes);
  for (Index number = 0; number < std::min(causes, kMostCauses); ++number)
    text += field(number == 0 ? "cause" : "and", wording::sentence(explanation, explanation.causes[number]));
  if (causes > kMostCauses) text += field("and", fmt::format("{} more, which the JSON lists", causes - kMostCauses));
  return text;
}

/// Of the steps from `first` to `last`: all that do something if they are few. Otherwise the one where the result turns
/// infinite or NaN, or else the one that loses most.
std::vector<Index> telling_steps(const Explanation& explanation, Index first, Index last) {
  const auto loss = [](const ExplainedStep& step) {
    const ExactValue error = step.own_error();
    const int exponent = error.has_bits() ? error.leading_exponent() : std::numeric_limits<int>::min();
    return std::tuple(step.result().is_nan(), !step.result().is_finite(), exponent,
                      error.has_bits() ? std::abs(error.to_double(exponent)) : 0);
  };
  std::vector<Index> busy;  // No more than show that they are too many.
  Index worst = first;
  std::optional<decltype(loss({}))> worst_loss;
  for (Index number = first; number <= last; ++number) {
    const ExplainedStep step = explanation.steps[number];
    if (is_idle(step)) continue;
    if (std::ssize(busy) <= kMostInFull) busy.push_back(number);
    if (const auto own = loss(step); own > worst_loss) std::tie(worst, worst_loss) = std::pair(number, own);
  }
  return busy.empty() || std::ssize(busy) > kMostInFull ? std::vector{worst} : busy;
}

/// Whether more than `count` of the steps from `first` to `last` do something.
bool has_busy_steps(const Explanation& explanation, Index first, Index last, Index count = 0) {
  for (Index number = first; number <= last && count >= 0; ++number)
    count -= is_idle(explanation.steps[number]) ? 0 : 1;
  return count < 0;
}

/// Runs of the numbers below `count`, each given by its last. Those in `alone`, and the ends, are runs of their own.
std::vector<Index> folded(Index count, std::set<Index> alone, bool all) {
  alone.insert({0, 1, count - 2, count - 1});
  std::vector<Index> ends;
  const auto stretch = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(count + 7) / 8));
  for (Index at = 0; at < count; ++at) {
    if (all || count <= kMostLines || alone.contains(at) || alone.contains(at + 1) || (at + 1) % stretch == 0)
      ends.push_back(at);
  }
  return ends;
}

std::string span_text(Index first, Index last) {
  return first >= last ? std::to_string(last) : fmt::format("{}-{}", first, last);
}

/// What some consecutive steps add, and what they lose.
struct StepSpan {
  std::string contents;
  ExactValue own_error;
};

StepSpan span_of(const Explanation& explanation, Index first, Index last) {
  if (first >= last) return {wording::contents(explanation.steps[last]), explanation.steps[last].own_error()};
  std::vector<Index> ks;
  ExactValue own_error;
  for (Index number = first; number <= last; ++number) {
    const ExplainedStep step = explanation.steps[number];
    std::ranges::copy(wording::k_of(step), std::back_inserter(ks));
    own_error = own_error + step.own_error();
  }
  return {ks.empty() ? fmt::format("{} steps", last - first + 1) : wording::k_list(ks, 22), own_error};
}

std::string finite_amount(const ExactValue& error, std::optional<int> ulp_exponent) {
  return error.is_finite() ? wording::amount(error, ulp_exponent) : "";
}

std::string step_list(const Explanation& explanation, std::span<const Index> in_full, bool all) {
  const std::optional<int> ulp = explanation.ulp_exponent();
  const bool split = explanation.options.schedule.split_k > 1;
  const std::string unit = ulp ? " (ULP)" : "";
  std::vector<Row> rows{{"step", split ? "part" : "", "adds", "result", "", "own error" + unit, "so far"}};
  std::set<Index> alone(in_full.begin(), in_full.end());
  const ExplainedSteps& steps = explanation.steps;
  // The epilogue and the conversions come last.
  for (Index number = steps.size() - 1; number >= 0; --number) {
    if (const StepKind kind = steps[number].kind; kind != StepKind::kEpilogue && kind != StepKind::kConversion) break;
    alone.insert(number);
  }
  Index first = 0;
  const std::vector<Index> ends = folded(std::ssize(steps), alone, all);
  for (auto end = ends.begin(); end != ends.end(); ++end) {
    const Index last = *end;
    const auto only_zeros = [&](Index until) { return !has_busy_steps(explanation, first, until); };
    if (!all && end + 1 != ends.end() && only_zeros(end[1])) continue;
    const ExplainedStep step = steps[last];
    const StepSpan span = span_of(explanation, first, last);
    const bool has_part = split && step.kind == StepKind::kProducts && explanation.steps[first].part == step.part;
    rows.push_back({span_text(first, last), has_part ? std::to_string(step.part) : "",
                    only_zeros(last) ? "zeros" : span.contents, to_decimal(*step.format, step.code),
                    step.format->width() == 64 ? "" : to_hex(*step.format, step.code),
                    finite_amount(span.own_error, ulp), finite_amount(step.error(), ulp)});
    first = last + 1;
  }
  return wording::table(rows, ">><><>>");
}

std::string steps_in_full(const Explanation& explanation, std::span<const Index> numbers, const StepStyle& style) {
  std::string text;
  for (const Index number : numbers) text += "\n" + step_text(explanation, number, style);
  return text;
}

/// How to read the steps that `shown` has in full.
std::string legend(const Explanation& explanation, std::string_view shown, bool more_steps) {
  std::string text;
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kMeanings{{
      {"|", "Magnitudes are in binary, and bits right of | are dropped. "},
      {"~", "~ stands for columns left out. "},
      {"  floor  ", "A floor rounds toward minus infinity. "},
      {"complement", "A ones' complement is off by one in the last place. "},
  }};
  for (const auto& [sign, meaning] : kMeanings) {
    if (shown.find(sign) != std::string_view::npos) text += meaning;
  }
  if (!shown.empty() && !explanation.registers) text += "Each operand starts at v0. ";
  if (!shown.empty() && explanation.options.schedule.swap_operands)
    text += "A is in the registers of the instruction's B, and B in those of its A. ";
  if (more_steps) text += mention("steps") + " chooses the steps to show in full.";
  return text.empty() ? "" : "\n" + wrap_words("", text);
}

/// What tells the two sides apart, in a word or three.
std::pair<std::string, std::string> side_names(const SideBySide& both) {
  const auto names = [](const Explanation& side) {
    const Instruction& i = *side.datapath.operation.instruction;
    const Schedule& schedule = side.options.schedule;
    const std::string order = k_order_of(side.datapath.operation, schedule);
    return std::array{std::string(i.target->name),   fmt::format("{}x{}x{}", i.m, i.n, i.k),
                      side.datapath.arithmetic.name, "k order " + order,
                      fmt::format("wave{}", i.wave), fmt::format("split-k {}", schedule.split_k)};
  };
  const auto first = names(both.first);
  const auto second = names(both.second);
  const auto [left, right] = std::ranges::mismatch(first, second);
  if (left == first.end() || std::max(left->size(), right->size()) > 14) return {"first", "second"};
  return {*left, *right};
}

/// The checkpoint before number `at`; before the first, one at step -1.
SideBySide::Checkpoint before(const SideBySide& both, Index at) {
  return at == 0 ? SideBySide::Checkpoint{-1, -1} : both.checkpoints[at - 1];
}

std::string checkpoint_list(const SideBySide& both, std::optional<int> ulp, bool all) {
  const auto [left, right] = side_names(both);
  const auto table = [&, &left = left, &right = right](bool errors) {
    const std::string error = !errors ? "" : ulp ? "ULP off" : "error";
    std::vector<Row> rows{{"adds", "step", left, error, "step", right, error, ""}};
    const Index parting = both.parting.value_or(0);
    Index first = 0;
    for (const Index last : folded(std::ssize(both.checkpoints), {parting - 1, parting}, all)) {
      const SideBySide::Checkpoint from = before(both, first);
      const SideBySide::Checkpoint to = both.checkpoints[last];
      Row& row = rows.emplace_back(Row{span_of(both.first, from.first + 1, to.first).contents});
      const auto add_side = [&](const Explanation& side, Index after, Index number) {
        const ExplainedStep step = side.steps[number];
        row.insert(row.end(), {span_text(after + 1, number), to_decimal(*step.format, step.code),
                               errors ? finite_amount(step.error(), ulp) : ""});
      };
      add_side(both.first, from.first, to.first);
      add_side(both.second, from.second, to.second);
      const bool same = both.first.steps[to.first].result() == both.second.steps[to.second].result();
      row.emplace_back(both.parting == last ? "<- first difference" : same ? "same" : "");
      first = last + 1;
    }
    return wording::table(rows, "<>>>>>><");
  };
  const std::string text = table(true);
  return wording::longest_line(text) > kTextWidth ? table(false) : text;
}

/// The largest single change among some steps, as a clause.
std::string largest_change(const Explanation& side, Index first, Index last, std::optional<int> ulp) {
  std::string text = "nothing is lost";
  double largest = 0;
  for (Index number = first; number <= last; ++number) {
    const ExplainedStep step = side.steps[number];
    for (const Adjustment& adjustment : step.adjustments) {
      const ExactValue change = adjustment.after - adjustment.before;
      const double size = std::abs(change.to_double(ulp.value_or(0)));
      if (!(size > largest)) continue;
      largest = size;
      text = fmt::format("largest change {} ({}, step {})", in_ulps(change, ulp), wording::action(adjustment), number);
    }
  }
  return text;
}

std::string outcome_sentence(const SideBySide& both, std::optional<int> ulp) {
  if (wording::have_same_bits(both)) return "The results have the same bits.";
  if (both.first.d.value() == both.second.d.value()) return "The results differ only in their bits, not in value.";
  const ExactValue difference = both.second.d.value() - both.first.d.value();
  if (!difference.is_finite()) return "The results differ.";
  const auto [left, right] = side_names(both);
  return fmt::format("The results differ: {} is {} from {}.", right, in_ulps(difference, ulp), left);
}

std::string verdict(const SideBySide& both, std::optional<int> ulp) {
  const auto [left, right] = side_names(both);
  std::string text = outcome_sentence(both, ulp);
  if (both.first.exact() != both.second.exact())
    text += " Their exact sums differ too, so the two do not read the same values, or not with the same signs.";
  if (!both.parting) return wrap_words("", text + " They agree wherever both have added the same products.");

  const SideBySide::Checkpoint from = before(both, *both.parting);
  const SideBySide::Checkpoint to = both.checkpoints[*both.parting];
  text = wrap_words(
      "", fmt::format("{} They first differ at {}:", text, span_of(both.first, from.first + 1, to.first).contents));
  const std::size_t width = std::max(left.size(), right.size());
  const auto add_side = [&](const std::string& name, const Explanation& side, Index after, Index last) {
    const ExplainedStep step = side.steps[last];
    text +=
        wrap_words(fmt::format("  {:{}}  ", name, width),
                   fmt::format("{} after {} {}; {}", to_decimal(*step.format, step.code), plural("step", last - after),
                               span_text(after + 1, last), largest_change(side, after + 1, last, ulp)));
  };
  add_side(left, both.first, from.first, to.first);
  add_side(right, both.second, from.second, to.second);
  return text;
}

}  // namespace

std::string explanation_text(const Explanation& explanation, const ExplainView& view) {
  const Index count = std::ssize(explanation.steps);
  const std::optional<int> ulp = explanation.ulp_exponent();
  const std::optional<std::vector<Index>> named = wording::named_steps(view.steps, count);
  const std::vector<Index> in_full = named ? *named : telling_steps(explanation, 0, count - 1);
  const std::string shown = steps_in_full(explanation, in_full, {ulp, view.colour});
  const bool more_steps = !named && has_busy_steps(explanation, 0, count - 1, std::ssize(in_full));
  return wrap_words("", describe_operation(explanation.datapath.operation)) + summary(explanation) +
         (count > 1 || shown.empty() ? "\n" + step_list(explanation, in_full, wording::lists_every_step(view.steps))
                                     : "") +
         shown + legend(explanation, shown, more_steps);
}

std::string explanation_text(const SideBySide& both, const ExplainView& view) {
  const auto [left, right] = side_names(both);
  const std::optional<int> ulp = both.first.ulp_exponent();
  const auto named =
      wording::named_steps(view.steps, std::max(std::ssize(both.first.steps), std::ssize(both.second.steps)));
  std::string text;
  std::string shown;
  const auto add_side = [&](const std::string& name, const Explanation& side, Index SideBySide::Checkpoint::* step) {
    const std::string operation = describe_operation(side.datapath.operation);
    text += wrap_words("", operation.starts_with(name) ? operation : name + ": " + operation) + summary(side) + "\n";
    std::vector<Index> in_full = named.value_or(std::vector<Index>());
    std::erase_if(in_full, [&](Index number) { return number >= std::ssize(side.steps); });
    if (!named && both.parting)
      in_full = telling_steps(side, before(both, *both.parting).*step + 1, both.checkpoints[*both.parting].*step);
    shown += steps_in_full(side, in_full, {ulp, view.colour, name});
  };
  add_side(left, both.first, &SideBySide::Checkpoint::first);
  add_side(right, both.second, &SideBySide::Checkpoint::second);
  if (ulp && ulp != both.second.ulp_exponent()) text += fmt::format("Below, 1 ULP is 2^{} on both sides.\n\n", *ulp);
  return text + checkpoint_list(both, ulp, wording::lists_every_step(view.steps)) + "\n" + verdict(both, ulp) + shown +
         legend(both.first, shown, false);
}

}  // namespace wavemma
