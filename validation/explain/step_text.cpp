#include "wavemma/validation/explain/step_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "wavemma/support/text.h"
#include "wavemma/validation/explain/bit_picture.h"
#include "wavemma/validation/explain/wording.h"

namespace wavemma {
namespace {

using wording::Row;

bool is_blank(const StepTerm& term) { return term.k && term.entries[0].code == 0 && term.entries[1].code == 0; }

std::string heading(const Explanation& explanation, Index number, const std::string& side) {
  const ExplainedStep step = explanation.steps[number];
  std::string text = fmt::format("{}{}step {}: ", side, side.empty() ? "" : ", ", number);
  if (step.kind == StepKind::kProducts) text += step.terms.front().name + " + ";
  text += wording::contents(step);
  if (step.kind == StepKind::kProducts && explanation.size) {
    const bool split = explanation.options.schedule.split_k > 1;
    text += fmt::format(", in instruction {}{}", step.instruction, split ? fmt::format(" of part {}", step.part) : "");
  }
  return fmt::format("{:-<{}}\n", "-- " + text + " ", kTextWidth);
}

/// Codes, and then products, give way if the table would be too wide.
std::string factor_table(const Explanation& explanation, const ExplainedStep& step) {
  const auto table = [&](bool codes, bool products) {
    const bool scaled = explanation.datapath.operation.instruction->scaled();
    std::vector<Row> rows{{"k", fmt::format("A[{}][k]", explanation.d.row), "", "from",
                           fmt::format("B[k][{}]", explanation.d.col), "", "from"}};
    if (products) rows.front().emplace_back(scaled ? "scaled product" : "product");
    for (const StepTerm& term : step.terms) {
      if (!term.k || is_blank(term)) continue;
      Row& row = rows.emplace_back(Row{term.name.substr(2)});
      for (const OperandEntry& entry : {term.entries[0], term.entries[1]}) {
        row.insert(row.end(), {to_decimal(*entry.format, entry.code), codes ? to_hex(*entry.format, entry.code) : "",
                               wording::place(explanation, entry)});
      }
      if (products) row.push_back(wording::decimal(term.value, 8));
    }
    return rows.size() == 1 ? "" : wording::table(rows, ">><<><<>");
  };
  std::string text = table(true, true);
  if (wording::longest_line(text) > kTextWidth) text = table(false, true);
  return wording::longest_line(text) > kTextWidth ? table(false, false) : text;
}

/// C, each scale, and the indices in runs of neighbouring bits.
std::string other_inputs(const Explanation& explanation, const ExplainedStep& step) {
  struct Run {
    OperandEntry first;
    std::vector<Index> ks;
    std::vector<Code> codes;
  };
  std::vector<Run> runs;
  const auto continues = [](const Run& run, const OperandEntry& entry) {
    const OperandEntry& first = run.first;
    if (first.operand != entry.operand || first.given != entry.given) return false;
    if (entry.operand != Operand::kIndex) return first.row == entry.row && first.col == entry.col;
    return first.slot &&
           entry.slot == Slot{first.slot->lane, first.slot->reg, first.slot->bit + 2 * static_cast<int>(run.ks.size())};
  };
  for (const StepTerm& term : step.terms) {
    for (const OperandEntry& entry : std::span(term.entries).subspan(term.k ? 2 : 0)) {
      auto run = std::ranges::find_if(runs, [&](const Run& known) { return continues(known, entry); });
      if (run == runs.end()) run = runs.insert(run, {entry});
      if (term.k) run->ks.push_back(*term.k);
      run->codes.push_back(entry.code);
    }
  }
  std::string text;
  for (const auto& [first, ks, codes] : runs) {
    if (!first.given) continue;
    const bool is_index = first.operand == Operand::kIndex;
    text += wrap_words(
        "  ",
        fmt::format(
            "{} = {} from {}{}", is_index ? "indices" : wording::name(first),
            is_index ? fmt::to_string(fmt::join(codes, " ")) : wording::coded(*first.format, first.code),
            wording::place(explanation, first, is_index ? 2 * static_cast<int>(ks.size()) : 0),
            ks.empty() ? "" : fmt::format(", {} {}", is_index ? "which select" : "for", wording::k_list(ks, 60))));
  }
  return text;
}

std::string inputs_text(const Explanation& explanation, const ExplainedStep& step) {
  std::string text = factor_table(explanation, step);
  std::vector<Index> blank;
  std::vector<Index> negated;
  for (const StepTerm& term : step.terms) {
    if (term.k && term.factor < 0) negated.push_back(*term.k);
    if (is_blank(term)) blank.push_back(*term.k);
  }
  if (!blank.empty()) text += fmt::format("  both factors are +0 for {}\n", wording::k_list(blank, 60));
  if (!negated.empty()) text += fmt::format("  modifiers negate the products of {}\n", wording::k_list(negated, 56));
  return text + other_inputs(explanation, step);
}

std::string label_of(const ExplainedStep& step, const Adjustment& adjustment) {
  const std::vector<int>& terms = adjustment.terms;
  if (terms.size() == step.terms.size()) return terms.size() == 1 ? step.terms.front().name : "sum";
  if (terms.size() == 1) return step.terms[terms.front()].name;
  if (terms.size() + 1 == step.terms.size()) return "products";
  std::vector<Index> ks(terms.size());
  std::ranges::transform(terms, ks.begin(), [&](int term) { return *step.terms[term].k; });
  const bool alternates = terms[1] - terms[0] == 2;
  if (alternates) return terms[0] == 1 ? "sum even" : "sum odd";
  const std::string listed = wording::k_list(ks, 11);
  return listed.starts_with("k ") ? "sum" + listed.substr(1) : fmt::format("sum {}..", ks[0]);
}

/// Whether the picture would say as much without it.
bool is_redundant(const ExplainedStep& step, std::size_t number) {
  const Adjustment& adjustment = step.adjustments[number];
  if (adjustment.before != adjustment.after) return false;
  const auto same_terms = [&](const Adjustment& other) { return other.terms == adjustment.terms; };
  const auto all = std::span(step.adjustments);
  if (adjustment.terms.size() == step.terms.size()) {
    const auto changes_sum = [&](const Adjustment& other) { return same_terms(other) && other.before != other.after; };
    return std::ranges::any_of(all, changes_sum) || std::ranges::any_of(all.subspan(number + 1), same_terms);
  }
  if (adjustment.terms.size() == 1) return adjustment.action == Action::kRound;
  return adjustment.terms.size() + 1 == step.terms.size();
}

BitRow row_of(const ExplainedStep& step, const Adjustment& adjustment, std::optional<int> ulp_exponent) {
  const ExactValue change = adjustment.after - adjustment.before;
  const bool is_last = adjustment.terms.size() == step.terms.size();
  BitRow row{.label = label_of(step, adjustment), .value = adjustment.before, .grid = adjustment.grid};
  if (adjustment.action == Action::kRound && change.is_zero() && !is_last) row.grid.reset();
  if (change.is_zero()) return row;
  row.action = wording::action(adjustment);
  if (change.is_finite()) row.change = wording::amount(change, ulp_exponent);
  return row;
}

/// Each grid costs a column. Keeps those where bits are dropped, and the one that most rows share.
void thin_out_grids(std::vector<BitRow>& rows) {
  std::map<int, int> uses;
  std::set<int> kept;
  for (const BitRow& row : rows) {
    if (!row.grid) continue;
    ++uses[*row.grid];
    if (!row.action.empty()) kept.insert(*row.grid);
  }
  if (uses.empty()) return;
  kept.insert(
      std::ranges::max_element(uses, {}, [](const auto& use) { return std::pair(use.second, use.first); })->first);
  for (BitRow& row : rows) {
    if (row.grid && !kept.contains(*row.grid)) row.grid.reset();
  }
}

/// A term's own adjustments come with it; those of sums follow the terms.
std::vector<BitRow> bit_rows(const ExplainedStep& step, std::optional<int> ulp_exponent) {
  std::vector<std::vector<BitRow>> of_term(step.terms.size());
  std::vector<BitRow> of_sums;
  for (std::size_t number = 0; number < step.adjustments.size(); ++number) {
    const Adjustment& adjustment = step.adjustments[number];
    if (is_redundant(step, number)) continue;
    std::vector<BitRow>& rows = adjustment.terms.size() == 1 ? of_term[adjustment.terms.front()] : of_sums;
    if (adjustment.terms.size() == 1 && !rows.empty() && rows.back().action.empty()) rows.pop_back();
    rows.push_back(row_of(step, adjustment, ulp_exponent));
  }
  std::vector<BitRow> rows;
  for (std::size_t term = 0; term < step.terms.size(); ++term) {
    if (of_term[term].empty() && !step.terms[term].value.is_zero())
      rows.push_back({.label = step.terms[term].name, .value = step.terms[term].value});
    rows.insert(rows.end(), of_term[term].begin(), of_term[term].end());
  }
  rows.insert(rows.end(), of_sums.begin(), of_sums.end());
  thin_out_grids(rows);
  const Number result = decode(*step.format, step.code);
  rows.push_back({.label = "result", .value = step.result(), .lowest = result.unit_exponent()});
  for (BitRow& row : rows) {
    if (step.format->is_integer()) row.lowest = 0;
  }
  return rows;
}

std::string outcome(const ExplainedStep& step, std::optional<int> ulp_exponent) {
  const std::string values =
      fmt::format("  = {}; exact {}", wording::coded(*step.format, step.code), wording::decimal(step.exact));
  if (!step.error().is_finite() || !step.own_error().is_finite()) return values + "\n";
  const std::string errors = fmt::format("own error {}{}, so far {}", wording::amount(step.own_error(), ulp_exponent),
                                         ulp_exponent ? " ULP" : "", wording::amount(step.error(), ulp_exponent));
  return fmt::format("{};{}{}\n", values, values.size() + 2 + errors.size() <= kTextWidth ? " " : "\n    ", errors);
}

}  // namespace

std::string step_text(const Explanation& explanation, Index number, const StepStyle& style) {
  const ExplainedStep step = explanation.steps[number];
  const std::string inputs = inputs_text(explanation, step);
  std::string text = heading(explanation, number, style.side) + inputs;
  // An infinity or a NaN among the terms decides alone.
  if (step.result().is_finite() || !step.adjustments.empty()) {
    text += inputs.empty() ? "" : "\n";
    text += bit_picture(bit_rows(step, style.ulp_exponent), style.ulp_exponent ? "ULP" : "change", style.colour);
  }
  return text + outcome(step, style.ulp_exponent);
}

bool is_idle(const ExplainedStep& step) {
  return step.kind == StepKind::kProducts && std::ranges::all_of(std::span(step.terms).subspan(1), is_blank) &&
         step.result() == step.terms.front().value;
}

}  // namespace wavemma
