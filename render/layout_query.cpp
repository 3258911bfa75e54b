#include "wavemma/render/layout_query.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "wavemma/layouts/formulas.h"
#include "wavemma/render/layout_table.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

bool counts_stored_values(const Instruction& i, Operand operand) { return index_names(i, operand).col == "s"; }

std::string note_on(const Instruction& i, Operand operand, Element element) {
  if (counts_stored_values(i, operand)) {
    return fmt::format("stored value {} of k = {}-{}", element.col, element.col / 2 * 4, element.col / 2 * 4 + 3);
  }
  if (!is_scale(operand)) return "";
  const int first = i.scale_block * (operand == Operand::kScaleA ? element.col : element.row);
  return fmt::format("scales k = {}-{}", first, first + i.scale_block - 1);
}

void add_locations(std::vector<Location>& locations, const Layout& layout, Location location) {
  for (int copy = 0; copy < layout.copies(); ++copy) {
    location.slot = layout.slot_of(location.element, copy);
    locations.push_back(location);
  }
}

struct Question {
  Operand operand;
  std::optional<int> block;
  int row = 0;
  int col = 0;
  std::string col_name;  ///< The `k` of `k=70`.
};

Question read_question(std::string_view text, std::optional<Operand> operand) {
  const auto unreadable = [&] {
    return Error(
        fmt::format("cannot read the element '{}'; write A[3][70], or with a block A[2][3][1]", excerpt(text)));
  };
  std::string rest = to_lower(trim(text));
  const std::size_t name_length = std::min(rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"), rest.size());
  if (name_length > 0) operand = find_operand(rest.substr(0, name_length));
  if (!operand) throw Error(fmt::format("the element '{}' names no operand; write it as in A[3][70]", excerpt(text)));
  rest = replace_all(replace_all(rest.substr(name_length), "of block", ".b"), "=", " = ");
  rest = replace_all(rest, ".b", " .b ");
  std::ranges::replace_if(
      rest, [](char c) { return std::string_view("[](),").find(c) != std::string_view::npos; }, ' ');

  Question question{*operand};
  std::vector<std::string_view> words = split_words(rest);
  if (words.size() >= 4 && words.end()[-2] == ".b") {
    words.insert(words.begin(), std::string_view(words.back()));
    words.resize(words.size() - 2);
  }
  if (words.size() >= 4 && words.end()[-2] == "=") {
    question.col_name = words.end()[-3];
    words.erase(words.end() - 3, words.end() - 1);
  }
  if (words.size() != 2 && words.size() != 3) throw unreadable();
  std::vector<int> numbers;
  for (const std::string_view word : words) {
    const std::optional<std::int64_t> number = parse_integer(word);
    if (!number || *number != static_cast<int>(*number)) throw unreadable();
    numbers.push_back(*number);
  }
  if (numbers.size() == 3) question.block = numbers.front();
  question.row = numbers.end()[-2];
  question.col = numbers.back();
  return question;
}

/// The columns that the question can mean, each with its note. None if it is out of range.
std::vector<Location> columns_meant(const Instruction& i, const Question& question, int cols) {
  const bool sparse = counts_stored_values(i, question.operand);
  const std::string own_name = index_names(i, question.operand).col;
  const bool as_k = sparse && question.col_name == "k";
  if (!question.col_name.empty() && question.col_name != own_name && !as_k) {
    throw Error(fmt::format("the columns of {} count {}, not '{}'", to_upper(name_of(question.operand)), own_name,
                            excerpt(question.col_name)));
  }
  std::vector<Location> meant;
  if (question.col < 0) return meant;
  const Element given{.row = question.row, .col = question.col};
  if (!as_k && given.col < cols) meant.push_back({question.operand, given, {}, note_on(i, question.operand, given)});
  if (sparse && question.col_name != own_name && given.col < i.k) {
    // Indices ascend, so the first of a group is never at position 3, nor the second at 0.
    for (int second = given.col % 4 == 3 ? 1 : 0; second <= (given.col % 4 == 0 ? 0 : 1); ++second) {
      meant.push_back({question.operand,
                       {.row = given.row, .col = given.col / 4 * 2 + second},
                       {},
                       fmt::format("it is k = {} if its index is {}", given.col, given.col % 4)});
    }
  }
  return meant;
}

}  // namespace

std::vector<Location> locate_element(const Operation& operation, std::string_view text,
                                     std::optional<Operand> operand) {
  const Instruction& i = *operation.instruction;
  const Question question = read_question(text, operand);
  if (operand && question.operand != *operand)
    throw Error(fmt::format("'{}' is not an element of the operand {}", excerpt(text), name_of(*operand)));
  const Layout layout = layout_of(operation, question.operand);
  const std::vector<Location> meant = columns_meant(i, question, layout.cols());
  const int first_block = question.block.value_or(0);
  if (meant.empty() || question.row < 0 || question.row >= layout.rows() || first_block < 0 ||
      first_block >= i.blocks) {
    throw Error(fmt::format("'{}' is outside {} of {}, which has {}rows 0-{} and columns 0-{}{}", excerpt(text),
                            to_upper(name_of(question.operand)), i.mnemonic,
                            i.blocks > 1 ? fmt::format("blocks 0-{}, ", i.blocks - 1) : "one block, ",
                            layout.rows() - 1, layout.cols() - 1,
                            counts_stored_values(i, question.operand) ? fmt::format(" for k = 0-{}", i.k - 1) : ""));
  }
  std::vector<Location> locations;
  for (int block = first_block; block <= question.block.value_or(i.blocks - 1); ++block) {
    for (Location location : meant) {
      location.element.block = block;
      add_locations(locations, layout, location);
    }
  }
  return locations;
}

std::vector<Location> locations_in(const Operation& operation, Operand operand, std::optional<int> lane,
                                   std::optional<int> reg) {
  const Layout layout = layout_of(operation, operand);
  if (lane && (*lane < 0 || *lane >= layout.lanes)) {
    throw Error(
        fmt::format("there is no lane {}; {} has lanes 0-{}", *lane, layout_title(operation), layout.lanes - 1));
  }
  std::vector<Location> locations;
  for (const Element& element : layout.elements())
    add_locations(locations, layout, {operand, element, {}, note_on(*operation.instruction, operand, element)});
  if (!lane && !reg) return locations;

  std::erase_if(locations, [&](const Location& location) {
    if (!location.slot || location.slot->lane != lane.value_or(location.slot->lane)) return true;
    return reg &&
           (*reg < location.slot->reg || *reg > location.slot->reg + (location.slot->bit + layout.width - 1) / 32);
  });
  std::ranges::sort(locations, {}, [](const Location& x) {
    return std::tuple(x.slot->lane, x.slot->reg, x.slot->bit, x.element.block, x.element.row, x.element.col);
  });
  return locations;
}

std::string to_string(const Operation& operation, const Location& location) {
  const int width = operation.format(location.operand).width();
  return fmt::format("{} is in {}{}", element_name(*operation.instruction, location.operand, location.element),
                     location.slot ? slot_name(*location.slot, width) : "no register, and reads as 0",
                     location.note.empty() ? "" : " (" + location.note + ")");
}

std::vector<std::string> location_columns() {
  return {"target", "instruction", "wave",     "operand", "block", "row",
          "col",    "lane",        "register", "bit",     "width", "note"};
}

std::vector<std::string> location_row(const Operation& operation, const Location& location) {
  using std::to_string;
  const Instruction& i = *operation.instruction;
  const auto place = [&](int Slot::* field) { return location.slot ? to_string(*location.slot.*field) : ""; };
  return {std::string(i.target->name),
          i.mnemonic,
          to_string(i.wave),
          std::string(name_of(location.operand)),
          to_string(location.element.block),
          to_string(location.element.row),
          to_string(location.element.col),
          place(&Slot::lane),
          place(&Slot::reg),
          place(&Slot::bit),
          to_string(operation.format(location.operand).width()),
          location.note};
}

Json location_json(const Operation& operation, const Location& location) {
  const std::vector<std::string> keys = location_columns();
  const std::vector<std::string> values = location_row(operation, location);
  Json object = Json::object();
  for (std::size_t at = 0; at < keys.size(); ++at) {
    const std::optional<std::int64_t> number = parse_integer(values[at]);
    object.set(keys[at], number || values[at].empty() ? Json(number) : Json(values[at]));
  }
  return object;
}

}  // namespace wavemma
