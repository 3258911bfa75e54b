#include "wavemma/layouts/forms/forms.h"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma::layout_forms {
namespace {

/// Why the layout does more than permute bits, which is all that the compilers' forms can say. Empty if it does not.
std::string obstacle_in(const Subject& subject) {
  if (subject.layout.required_item_bits != 0) return "with these modifiers, some of its elements are in no register";
  if (!subject.inverse.reader_bases.empty())
    return "with these modifiers, elements are broadcast. Export it without them to get the layout that a kernel "
           "stores";
  if (subject.inverse.offset != Element{})
    return "with these modifiers, its lanes are rotated. Export it without them to get the layout that a kernel stores";
  return "";
}

std::vector<int> lanes_read(const Subject& subject) {
  std::vector<int> lanes;
  for (int lane = 0; lane < subject.layout.lanes; ++lane) {
    if ((lane & subject.inverse.fixed_bits.lane) == subject.inverse.fixed_value.lane) lanes.push_back(lane);
  }
  return lanes;
}

/// These forms cannot leave a place empty.
void explain_gaps(const Subject& subject, Written& written) {
  const std::vector<int> lanes = lanes_read(subject);
  if (subject.inverse.fixed_bits.item != 0) {
    written.reading += fmt::format(" Value v is the {}-bit item {}; the others are not used.", subject.layout.width,
                                   item_of_value(subject));
  }
  if (subject.inverse.fixed_bits.lane != 0)
    written.reading += fmt::format(" Only lanes {}-{} are read; the others get copies.", lanes.front(), lanes.back());
  written.fields.emplace_back("items", Json::array_of(subject.items));
  written.fields.emplace_back("lanes", Json::array_of(lanes));
}

}  // namespace

Subject::Subject(const Operation& operation, Operand which)
    : instruction(operation.instruction),
      operand(which),
      layout(layout_of(operation, which)),
      inverse(inverse_of(layout)),
      names(index_names(*instruction, which)) {
  for (int item = 0; item < items_per_lane(layout); ++item) {
    if ((item & inverse.fixed_bits.item) == inverse.fixed_value.item) items.push_back(item);
  }
  for (std::size_t bit = 0; bit < inverse.item_bases.size(); ++bit) {
    if ((inverse.fixed_bits.item >> bit & 1) == 0) value_bases.push_back(inverse.item_bases[bit]);
  }
}

std::vector<int> Subject::coordinates(Element element) const {
  if (layout.blocks() > 1) return {element.block, element.row, element.col};
  return {element.row, element.col};
}

Written write(const Subject& subject, LayoutForm form) {
  using enum LayoutForm;
  if (form == kC) return write_c(subject);
  if (const std::string obstacle = obstacle_in(subject); !obstacle.empty()) return {.obstacle = obstacle};
  Written written = form == kIree                       ? write_iree(subject)
                    : form == kTriton || form == kGluon ? write_triton(subject, form)
                                                        : write_cute(subject, form);
  if (written.obstacle.empty()) explain_gaps(subject, written);
  return written;
}

Element element_at(const std::vector<int>& coordinates) {
  return {coordinates.size() > 2 ? coordinates.front() : 0, coordinates.end()[-2], coordinates.back()};
}

std::string dimensions_sentence(const Subject& subject) {
  return fmt::format("The dimensions are ({}{}, {}).", subject.layout.blocks() > 1 ? "block, " : "", subject.names.row,
                     subject.names.col);
}

std::string item_of_value(const Subject& subject) {
  const std::vector<int>& items = subject.items;
  const int step = items.size() > 1 ? items[1] - items[0] : 1;
  return fmt::format("{}v{}", step > 1 ? fmt::format("{} * ", step) : "",
                     items[0] != 0 ? fmt::format(" + {}", items[0]) : "");
}

OperandName split_name(std::string_view name) {
  using enum Operand;
  constexpr std::array<std::pair<std::string_view, Operand>, 12> kWords{{{"scale_a", kScaleA},
                                                                         {"a_scale", kScaleA},
                                                                         {"scale_b", kScaleB},
                                                                         {"b_scale", kScaleB},
                                                                         {"a", kA},
                                                                         {"lhs", kA},
                                                                         {"b", kB},
                                                                         {"rhs", kB},
                                                                         {"c", kC},
                                                                         {"acc", kC},
                                                                         {"d", kD},
                                                                         {"index", kIndex}}};
  const std::string text = replace_all(to_lower(name), "layout", "_");
  const std::size_t first = text.find_first_not_of('_');
  const std::string bare = first == std::string::npos ? "" : text.substr(first, text.find_last_not_of('_') + 1 - first);
  for (const auto& [view, operand] : kWords) {
    const std::string word(view);
    if (bare == word) return {operand, ""};
    if (bare.starts_with(word + "_")) return {operand, bare.substr(word.size() + 1)};
    // A `row_index` is not the operand.
    if (bare.ends_with("_" + word) && operand != kIndex)
      return {operand, bare.substr(0, bare.size() - word.size() - 1)};
  }
  return {std::nullopt, bare};
}

std::int64_t bounded_product(const std::vector<std::int64_t>& factors) {
  constexpr std::int64_t kMost = 1 << 18;
  std::int64_t product = 1;
  for (const std::int64_t factor : factors) {
    if (factor < 1) throw Error("the layout has a size of 0");
    if (factor > kMost / product)
      throw Error(fmt::format("the layout has more than {} values; give a smaller tile", kMost));
    product *= factor;
  }
  return product;
}

void add_values(const Subject& subject, const ValueTable& table, ImportedLayout& imported) {
  imported.elements.reserve(bounded_product({table.waves, table.lanes, table.values}));
  if (table.lanes != subject.layout.lanes) {
    imported.notes.push_back(
        fmt::format("The layout has {} lanes, and the instruction a wave of {}.", table.lanes, subject.layout.lanes));
  }
  // A layout that repeats a value in an item that is not in use counts every item.
  const int all_items = items_per_lane(subject.layout);
  const int unused = subject.inverse.fixed_bits.item & -subject.inverse.fixed_bits.item;
  const bool padded =
      unused != 0 && table.values % all_items == 0 && table.element(0, 0, unused) == table.element(0, 0, 0);
  const int per_step = padded ? all_items : std::ssize(subject.items);
  for (int wave = 0; wave < table.waves; ++wave) {
    for (int value = 0; value < table.values; ++value) {
      const int item = padded ? value % per_step : subject.items[value % per_step];
      for (int lane = 0; lane < table.lanes; ++lane)
        imported.elements.push_back({wave, value / per_step, {lane, item}, table.element(wave, lane, value)});
    }
  }
}

}  // namespace wavemma::layout_forms
