#include "tools/cli/output/layout_views.h"

#include <fmt/format.h>

#include <algorithm>

#include "tools/cli/output/printing.h"
#include "tools/cli/output/terminal.h"
#include "wavemma/render/layout_difference.h"
#include "wavemma/render/layout_query.h"
#include "wavemma/render/layout_svg.h"
#include "wavemma/render/layout_table.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

std::string format_from(const Arguments& arguments) { return arguments.text("--format", "text"); }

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
void print_location_table(std::span<const Answer> answers, std::string_view format) {
  Rows rows{location_columns()};
  for (const Answer& answer : answers) {
    for (const Location& location : answer.locations) rows.push_back(location_row(*answer.operation, location));
  }
  if (format == "markdown") return fmt::print("{}", markdown_table(rows));
  for (const std::vector<std::string>& row : rows) fmt::print("{}\n", fmt::join(row, ","));
}

std::optional<int> register_from(const Arguments& arguments) {
  if (!arguments.has("--register")) return std::nullopt;
  const std::string text = to_lower(trim(arguments.text("--register")));
  const auto number = parse_integer(text.substr(text.starts_with('v') || text.starts_with('a') ? 1 : 0));
  if (number && *number >= 0 && *number < 1024) return *number;
  throw Error(fmt::format("--register takes one register, such as v5 or 5, not '{}'", excerpt(text)));
}

Answer answer_to_elements(const Arguments& arguments, const Operation& op, std::span<const Operand> operands) {
  if (arguments.texts("--operand").size() > 1) throw Error("--element takes at most one --operand; write A[3][70]");
  Answer answer{&op};
  const auto operand = arguments.has("--operand") ? std::optional(operands.front()) : std::nullopt;
  for (const std::string& text : arguments.texts("--element"))
    std::ranges::copy(locate_element(op, text, operand), std::back_inserter(answer.locations));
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

void print_layouts(const Arguments& arguments, std::span<const Operation> operations,
                   std::span<const Operand> operands) {
  const std::string format = format_from(arguments);
  if (format == "svg") return fmt::print("{}", layout_svg(operations, operands));
  if (format == "csv") return print_answers(arguments, operations, operands);
  for (const Operation& op : operations) {
    const std::vector<Operand> own = those_of(op, operands);
    if (format == "json") {
      for (const Operand operand : own) print_json(layout_json(op, operand));
    } else if (!own.empty()) {
      fmt::print("{}{}", &op == &operations.front() ? "" : "\n",
                 format == "text" ? layout_text(op, own, terminal_style_from(arguments)) : layout_markdown(op, own));
    }
  }
}

Exit print_differences(const Arguments& arguments, std::span<const Operation> operations,
                       std::span<const Operand> operands) {
  const std::string format = format_from(arguments);
  const int width = format == "text" ? terminal_style_from(arguments).width : 0;
  std::string summary =
      wrap_words("", layout_title(operations[0]) + " against\n" + layout_title(operations[1]), width) + "\n";
  std::vector<Operand> differing;
  for (const Operand operand : operands) {
    const LayoutDifference difference = compare_layouts(operations[0], operations[1], operand);
    if (!difference.same()) differing.push_back(operand);
    if (format == "json") print_json(to_json(difference));
    summary += to_string(difference, width);
  }
  if (format == "csv" || format == "svg") {
    print_layouts(arguments, operations, operands);
  } else if (format != "json") {
    fmt::print("{}{}", format == "text" ? summary : "```text\n" + summary + "```\n", differing.empty() ? "" : "\n");
    print_layouts(arguments, operations, differing);
  }
  return differing.empty() ? Exit::kSuccess : Exit::kDifference;
}

void print_answers(const Arguments& arguments, std::span<const Operation> operations,
                   std::span<const Operand> operands) {
  const std::optional<int> lane = arguments.integer("--lane", 0, 63);
  const std::optional<int> reg = register_from(arguments);
  if (reg) check_register(operations, operands, *reg);
  std::vector<Answer> answers;
  for (const Operation& op : operations) {
    answers.push_back(arguments.has("--element") ? answer_to_elements(arguments, op, operands)
                                                 : answer_to_place(op, operands, lane, reg));
  }

  const std::string format = format_from(arguments);
  if (format == "csv" || format == "markdown") return print_location_table(answers, format);
  const int width = terminal_style_from(arguments).width;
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
  fmt::print("{}", format == "json" ? json.text() + "\n" : text);
}

}  // namespace wavemma
