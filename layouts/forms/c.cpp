// C index expressions, from an element to its position or back. The names of the variables say which is which.

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "wavemma/layouts/forms/c_program.h"
#include "wavemma/layouts/forms/forms.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma::layout_forms {
namespace {

std::string function_text(const std::string& name, const Formulas& formulas) {
  std::vector<std::string> parameters;
  std::string body;
  std::string used = " " + formulas.condition + " ";
  for (const Formula& output : formulas.outputs) used += output.expression + " ";
  used = replace_all(replace_all(used, "(", " "), ")", " ");
  for (const Formulas::Input& input : formulas.inputs) {
    parameters.push_back("int " + input.name);
    if (used.find(" " + input.name + " ") == std::string::npos) body += fmt::format("  (void){};\n", input.name);
  }
  for (const Formula& output : formulas.outputs) {
    parameters.push_back("int* " + output.name);
    body += fmt::format("  *{} = {};\n", output.name, output.expression);
  }
  return fmt::format("static inline int {}({}) {{\n{}  return {};\n}}\n", name, fmt::join(parameters, ", "), body,
                     formulas.condition.empty() ? "1" : formulas.condition);
}

Json formulas_json(const Formulas& formulas) {
  Json inputs = Json::object();
  for (const Formulas::Input& input : formulas.inputs) inputs.set(input.name, input.count);
  Json outputs = Json::object();
  for (const Formula& output : formulas.outputs) outputs.set(output.name, output.expression);
  return Json::object(
      {{"inputs", inputs}, {"outputs", outputs}, {"condition", formulas.condition.empty() ? "1" : formulas.condition}});
}

// What each variable may be called. Of several results, the earliest name here counts.
constexpr std::string_view kLaneNames = "lane lane_id laneid lane_idx tid thread thread_id threadidx.x lid l";
constexpr std::string_view kItemResults = "item value elem";
constexpr std::string_view kItemNames = "item value element elem ele val idx i j e v t";
constexpr std::string_view kRegisterNames = "reg register gpr gpr_num vgpr r";
constexpr std::string_view kBlockNames = "block blk";
constexpr std::string_view kElementNames = "block blk row col column m n k s kb i j";

bool is_one_of(std::string_view name, std::string_view names) {
  return std::ranges::count(split_words(names), name) != 0;
}

bool is_position_result(std::string_view name) {
  return name == "lane" || name == "bit" || is_one_of(name, kItemResults) || is_one_of(name, kRegisterNames);
}

bool is_result(std::string_view name) { return is_position_result(name) || is_one_of(name, kElementNames); }

/// AMD's documents call m and n i and j.
std::string index_aliases(const std::string& own, std::string_view general) {
  return fmt::format("{} {} {}", own, general, own == "m" ? "i" : own == "n" ? "j" : "");
}

/// The assignments of one scope that make one direction of one operand's layout.
struct Direction {
  std::map<std::string, Expression, std::less<>> results;

  [[nodiscard]] const Expression* find(std::string_view names) const {
    for (const std::string_view name : split_words(names)) {
      if (const auto found = results.find(name); found != results.end()) return &found->second;
    }
    return nullptr;
  }

  /// Null only for an index that has one value.
  [[nodiscard]] const Expression* need(std::string_view names, int count) const {
    if (find(names) != nullptr || count == 1) return find(names);
    throw Error(fmt::format("the expressions give no {}", fmt::join(split_words(names), " or ")));
  }
};

/// Gives the inputs of some expressions their values, by what each input's name means.
class Binding {
 public:
  Binding(std::initializer_list<const Expression*> expressions, const std::vector<std::string>& meanings) {
    for (const Expression* expression : expressions) {
      if (expression == nullptr) continue;
      for (const std::string& name : expression->inputs) bind(name, meanings);
    }
  }

  [[nodiscard]] bool uses(int meaning) const { return names_.contains(meaning); }

  void set(const std::vector<int>& values) {
    for (const auto& [meaning, name] : names_) inputs_[name] = values[meaning];
  }
  [[nodiscard]] int value_of(const Expression* expression, int if_absent = 0) const {
    return expression == nullptr ? if_absent : (*expression)(inputs_);
  }

 private:
  void bind(const std::string& name, const std::vector<std::string>& meanings) {
    const auto found =
        std::ranges::find_if(meanings, [&](const std::string& x) { return is_one_of(plain_name(name), x); });
    if (found == meanings.end()) {
      std::vector<std::string_view> known(meanings.size());
      std::ranges::transform(meanings, known.begin(), [](const std::string& x) { return split_words(x).front(); });
      throw Error(fmt::format("'{}' has no value; the expressions may use {}", excerpt(name), fmt::join(known, ", ")));
    }
    const std::string& bound = names_.emplace(found - meanings.begin(), name).first->second;
    if (bound != name) {
      throw Error(fmt::format("'{}' and '{}' would both be the {}; give one of them a value", excerpt(bound),
                              excerpt(name), split_words(*found).front()));
    }
  }

  std::map<int, std::string> names_;
  Inputs inputs_;
};

bool k_is_row(const Subject& subject) { return subject.names.col == "n"; }

/// Expressions do not say how much of K they are for. This takes the fewest instructions for which they stay within as
/// many: `k = 8 * (lane / 16) + item` needs two, if each takes four items.
void expand_over_k(const Subject& subject, ImportedLayout& imported, const auto& elements_for) {
  constexpr int kMostSteps = 16;
  const bool has_k = !is_accumulator(subject.operand);
  const int depth = k_is_row(subject) ? subject.layout.rows() : subject.layout.cols();
  for (int steps = 1; has_k && steps <= kMostSteps; steps *= 2) {
    imported.elements = elements_for(steps);
    const auto within = [&](const PlacedElement& placed) {
      return placed.step < steps && (k_is_row(subject) ? placed.element.row : placed.element.col) < steps * depth;
    };
    if (std::ranges::all_of(imported.elements, within)) return;
  }
  imported.elements = elements_for(1);
}

/// The other forms count only the items that are in use, and so may the author of an expression.
void hint_at_unused_items(const Subject& subject, ImportedLayout& imported) {
  if (subject.items.back() + 1 == std::ssize(subject.items)) return;
  imported.hint = fmt::format(
      "In C, item counts all {}-bit items of a lane's registers, unused ones too: a lane's value v is item {}.",
      subject.layout.width, item_of_value(subject));
}

void expand_elements(const Direction& direction, const Subject& subject, ImportedLayout& imported) {
  constexpr int kItem = 1;
  const Layout& layout = subject.layout;
  const Expression* block = direction.need(kBlockNames, layout.blocks());
  const Expression* row = direction.need(index_aliases(subject.names.row, "row"), layout.rows());
  const Expression* col = direction.need(index_aliases(subject.names.col, "col column"), layout.cols());
  const Expression* condition = direction.find(kCondition);
  Binding binding({block, row, col, condition},
                  {std::string(kLaneNames), std::string(kItemNames), std::string(kRegisterNames), "bit", "reader"});
  if (binding.uses(kItem)) hint_at_unused_items(subject, imported);
  const int items = items_per_lane(layout);
  expand_over_k(subject, imported, [&](int steps) {
    std::vector<PlacedElement> elements;
    for (int at = 0; at < (steps * items * layout.lanes) << subject.inverse.reader_bases.size(); ++at) {
      const int lane = at % layout.lanes;
      const int item = at / layout.lanes % (steps * items);
      const bool read = (lane & subject.inverse.fixed_bits.lane) == subject.inverse.fixed_value.lane &&
                        std::ranges::binary_search(subject.items, item % items);
      binding.set(
          {lane, item, item * layout.width / 32, item * layout.width % 32, at / layout.lanes / (steps * items)});
      if (!read || binding.value_of(condition, 1) == 0) continue;
      elements.push_back({0,
                          item / items,
                          {lane, item % items},
                          {binding.value_of(block), binding.value_of(row), binding.value_of(col)}});
    }
    return elements;
  });
}

/// The item that the expressions give, and the one that their register and bit give, if that is another.
std::set<int> items_given(const Binding& binding, const Expression* item, const Expression* reg, const Expression* bit,
                          int width) {
  std::set<int> items;
  if (item != nullptr) items.insert(binding.value_of(item));
  if (reg == nullptr) return items;
  const int own_bit = binding.value_of(bit, std::int64_t{binding.value_of(item)} * width % 32);
  const std::int64_t first_bit = std::int64_t{32} * binding.value_of(reg) + own_bit;
  if (first_bit % width != 0 || own_bit < 0 || own_bit > 31 || first_bit != static_cast<int>(first_bit))
    throw Error(fmt::format("no {}-bit item starts at bit {} of register {}", width, own_bit, binding.value_of(reg)));
  items.insert(first_bit / width);
  return items;
}

void expand_positions(const Direction& direction, const Subject& subject, ImportedLayout& imported) {
  constexpr int kCopy = 3;
  const Layout& layout = subject.layout;
  const int items = items_per_lane(layout);
  const Expression* lane = direction.need("lane", layout.lanes);
  const Expression* reg = direction.find(kRegisterNames);
  const Expression* bit = direction.find("bit");
  const bool reg_suffices = reg != nullptr && (bit != nullptr || layout.width >= 32);
  const Expression* item = direction.need(kItemResults, reg_suffices ? 1 : items);
  const Expression* condition = direction.find(kCondition);
  Binding binding({lane, item, reg, bit, condition},
                  {index_aliases(subject.names.row, "row"), index_aliases(subject.names.col, "col column"),
                   std::string(kBlockNames), "copy"});
  if (item != nullptr) hint_at_unused_items(subject, imported);
  if (layout.copies() > 1 && !binding.uses(kCopy))
    imported.notes.emplace_back("The expressions give one copy of each element; every 16th lane must hold another.");
  expand_over_k(subject, imported, [&](int steps) {
    Layout longer = layout;
    for (int more = 1; more < steps; more *= 2)
      (k_is_row(subject) ? longer.row_bases : longer.col_bases).emplace_back();
    std::vector<PlacedElement> elements;
    for (const Element& element : longer.elements()) {
      for (int copy = 0; copy < layout.copies(); ++copy) {
        binding.set({element.row, element.col, element.block, copy});
        if (binding.value_of(condition, 1) == 0) continue;
        const int to_copy = binding.uses(kCopy) ? 0 : (layout.position_of({}, copy) ^ layout.offset).lane;
        for (const int given :
             item == nullptr && reg == nullptr ? std::set{0} : items_given(binding, item, reg, bit, layout.width))
          elements.push_back({0, given / items, {binding.value_of(lane) ^ to_copy, given % items}, element});
      }
    }
    return elements;
  });
}

bool reads(const Expression& expression, std::string_view names) {
  return std::ranges::any_of(expression.inputs, [&](const std::string& x) { return is_one_of(plain_name(x), names); });
}

}  // namespace

Written write_c(const Subject& subject) {
  const Formulas position = position_formulas(subject.layout, subject.names);
  const Formulas element = element_formulas(subject.layout, subject.names);
  const std::string name(name_of(subject.operand));
  std::string reading = fmt::format("Item t is {0} bits from bit {0} * t of a lane's registers.", subject.layout.width);
  for (const Formulas::Input& last : {position.inputs.back(), element.inputs.back()}) {
    if (last.name == "copy") reading += fmt::format(" Each element has copies 0 to {}.", last.count - 1);
    if (last.name == "reader") reading += fmt::format(" Each item has readers 0 to {}.", last.count - 1);
  }
  if (!position.condition.empty() || !element.condition.empty())
    reading += " A function returns 0 where there is no answer.";
  return {.code = function_text(name + "_position", position) + function_text(name + "_element", element),
          .reading = reading,
          .fields = {{"position", formulas_json(position)}, {"element", formulas_json(element)}}};
}

std::vector<Found> find_c(const Tokens& tokens) {
  // A variable that is computed from the lane, as `lane = tid % 64` is, is not a position but a step on the way.
  std::map<std::tuple<int, std::optional<Operand>, bool>, std::pair<int, Direction>> directions;
  for (const Assignment& a : read_assignments(tokens, is_result)) {
    for (const bool to_position : {true, false}) {
      const bool belongs = to_position ? is_position_result(a.name) && !reads(a.expression, kLaneNames)
                                       : is_one_of(a.name, kElementNames) && !reads(a.expression, "row col m n k");
      if (!belongs && a.name != kCondition) continue;
      auto& [token, direction] =
          directions.try_emplace({a.scope, a.operand, to_position}, a.token, Direction()).first->second;
      direction.results.insert_or_assign(a.name, a.expression);
    }
  }
  std::vector<Found> found;
  for (const auto& [key, value] : directions) {
    const auto& [token, direction] = value;
    const bool to_position = std::get<2>(key);
    const auto is_variable = [](const auto& result) {
      return result.first != kCondition && !result.second.inputs.empty();
    };
    if (to_position ? direction.find("lane") == nullptr : std::ranges::none_of(direction.results, is_variable))
      continue;
    found.push_back({LayoutForm::kC, token, token,
                     std::bind_front(to_position ? expand_positions : expand_elements, direction), std::get<1>(key)});
  }
  return found;
}

}  // namespace wavemma::layout_forms
