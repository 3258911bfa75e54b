#include "tools/cli/output/layout_views.h"

#include <fmt/format.h>

#include <algorithm>

#include "wavemma/render/layout_difference.h"
#include "wavemma/render/layout_query.h"
#include "wavemma/render/layout_svg.h"
#include "wavemma/render/layout_table.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using enum OutputFormat;

std::vector<Operand> those_of(const Operation& op, std::span<const Operand> operands) {
  std::vector<Operand> present(operands.begin(), operands.end());
  std::erase_if(present, [&](Operand operand) { return !op.instruction->has(operand); });
  return present;
}

struct Answer {
  const Operation* operation;
  std::vector<Location> locations;
  std::vector<std::string> remarks;  ///< Why an operand has nothing to show.
};

/// No value has a comma or a quote, so CSV needs no quoting.
void print_location_table(std::span<const Answer> answers, const LayoutView& view) {
  Rows rows{location_columns()};
  for (const Answer& answer : answers) {
    for (const Location& location : answer.locations) rows.push_back(location_row(*answer.operation, location));
  }
  if (view.format == kMarkdown) return fmt::print("{}", markdown_table(rows));
  for (const std::vector<std::string>& row : rows) fmt::print("{}\n", fmt::join(row, ","));
}

Answer answer_to_elements(const LayoutView& view, const Operation& op) {
  Answer answer{&op};
  for (const std::string& text : view.elements)
    std::ranges::copy(locate_element(op, text, view.only_operand("--element")), std::back_inserter(answer.locations));
  return answer;
}

Answer answer_to_place(const Operation& op, std::span<const Operand> operands, std::optional<int> lane,
                       std::optional<int> reg) {
  Answer answer{&op};
  for (const Operand operand : those_of(op, operands)) {
    const std::vector<Location> found = locations_in(op, operand, lane, reg);
    std::ranges::copy(found, std::back_inserter(answer.locations));
    if (!found.empty()) continue;
    const int count = op.register_count(operand);
    answer.remarks.push_back(fmt::format("{} has nothing there{}", to_upper(name_of(operand)),
                                         reg.value_or(0) >= count ? fmt::format(": it ends at v{}", count - 1) : ""));
  }
  return answer;
}

void check_register(std::span<const Operation> operations, std::span<const Operand> operands, int reg) {
  int most = 0;
  for (const Operation& op : operations) {
    for (const Operand operand : operands) most = std::max(most, op.register_count(operand));
  }
  if (reg < most) return;
  throw Error(
      fmt::format("there is no v{}: registers count from the operand's first, and the last is v{}", reg, most - 1));
}

}  // namespace

std::optional<Operand> LayoutView::only_operand(std::string_view option) const {
  if (named_operands.size() > 1) throw Error(fmt::format("{} takes at most one --operand", option));
  return named_operands.empty() ? std::nullopt : std::optional(named_operands.front());
}

void print_layouts(const LayoutView& view, std::span<const Operation> operations, std::span<const Operand> operands) {
  if (view.format == kSvg) return fmt::print("{}", layout_svg(operations, operands));
  if (view.format == kCsv) return print_answers(view, operations, operands);
  for (const Operation& op : operations) {
    const std::vector<Operand> own = those_of(op, operands);
    if (view.format == kJson) {
      for (const Operand operand : own) print_json(layout_json(op, operand));
    } else if (!own.empty()) {
      fmt::print("{}{}", &op == &operations.front() ? "" : "\n",
                 view.format == kText ? layout_text(op, own, view.style()) : layout_markdown(op, own));
    }
  }
}

Exit print_differences(const LayoutView& view, std::span<const Operation> operations,
                       std::span<const Operand> operands) {
  const int width = view.format == kText ? view.style().width : 0;
  std::string summary =
      wrap_words("", layout_title(operations[0]) + " against\n" + layout_title(operations[1]), width) + "\n";
  std::vector<Operand> differing;
  for (const Operand operand : operands) {
    const LayoutDifference difference = compare_layouts(operations[0], operations[1], operand);
    if (!difference.same()) differing.push_back(operand);
    if (view.format == kJson) print_json(to_json(difference));
    summary += to_string(difference, width);
  }
  if (view.format == kCsv || view.format == kSvg) {
    print_layouts(view, operations, operands);
  } else if (view.format != kJson) {
    fmt::print("{}{}", view.format == kText ? summary : "```text\n" + summary + "```\n", differing.empty() ? "" : "\n");
    print_layouts(view, operations, differing);
  }
  return differing.empty() ? Exit::kSuccess : Exit::kDifference;
}

void print_answers(const LayoutView& view, std::span<const Operation> operations, std::span<const Operand> operands) {
  if (view.reg) check_register(operations, operands, *view.reg);
  std::vector<Answer> answers;
  for (const Operation& op : operations) {
    answers.push_back(view.elements.empty() ? answer_to_place(op, operands, view.lane, view.reg)
                                            : answer_to_elements(view, op));
  }

  if (view.format == kCsv || view.format == kMarkdown) return print_location_table(answers, view);
  const int width = view.style().width;
  Json json = Json::array();
  std::string text;
  for (const auto& [op, locations, remarks] : answers) {
    text += (text.empty() ? "" : "\n") + wrap_words("", layout_title(*op), width);
    for (const Location& location : locations) {
      json.push(location_json(*op, location));
      text += wrap_words("  ", to_string(*op, location), width);
    }
    for (const std::string& remark : remarks) text += wrap_words("  ", remark, width);
  }
  fmt::print("{}", view.format == kJson ? json.text() + "\n" : text);
}

}  // namespace wavemma
