#include "wavemma/validation/layouts/layout_judge.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "wavemma/render/layout_table.h"

namespace wavemma {
namespace {

constexpr std::array kAxes{&Element::block, &Element::row, &Element::col};

using Key = std::tuple<int, int, int>;
Key key_of(Element e) { return {e.block, e.row, e.col}; }
Element element_of(const Key& key) { return std::make_from_tuple<Element>(key); }

/// One instruction's registers: the elements at each (lane, item). There are several under a broadcast.
using Fragment = std::map<std::pair<int, int>, std::set<Key>>;

Fragment fragment_of(const Layout& layout) {
  Fragment fragment;
  for (const Element& element : layout.elements()) {
    for (int copy = 0; copy < layout.copies() && layout.slot_of(element); ++copy) {
      const Position position = layout.position_of(element, copy);
      fragment[{position.lane, position.item}].insert(key_of(element));
    }
  }
  return fragment;
}

Slot slot_at(std::pair<int, int> place, int width) {
  return {place.first, place.second * width / 32, place.second * width % 32};
}

LayoutFault fault_of(const Operation& op, Operand operand, const LayoutWitness& witness,
                     std::pair<int, int> wave_and_step, const std::string& why) {
  const Layout layout = layout_of(op, operand);
  const auto name = [&](const std::optional<Element>& e) {
    return e ? element_name(*op.instruction, operand, *e) : "nothing";
  };
  const auto [wave, step] = wave_and_step;
  std::string text =
      fmt::format("The layout has {} in {}{}{}, where the instruction {} {}.", name(witness.given),
                  slot_name(witness.slot, layout.width), step != 0 ? fmt::format(" of instruction {}", step) : "",
                  wave != 0 ? fmt::format(" in wave {}", wave) : "", operand == Operand::kD ? "writes" : "reads",
                  name(witness.hardware));
  return {witness, why.empty() ? text : text + " " + why};
}

/// Goes through the layout's instructions in turn, and collects the k that each one takes.
class Judge {
 public:
  Judge(const Operation& op, Operand operand)
      : op_(op),
        operand_(operand),
        layout_(layout_of(op, operand)),
        hardware_(fragment_of(layout_)),
        size_{layout_.blocks(), layout_.rows(), layout_.cols()},
        k_axis_(k_axis_of(operand)) {}

  LayoutJudgement judge(std::span<const PlacedElement> elements) && {
    result_.extent = size_;
    fragments_[{0, 0}];
    for (const auto& [wave, step, position, element] : elements) {
      if (position.lane < 0 || position.lane >= layout_.lanes) {
        const LayoutWitness witness{slot_at({position.lane, position.item}, layout_.width), element, {}};
        return {fault_of(op_, operand_, witness, {wave, step}, fmt::format("Its lanes are 0-{}.", layout_.lanes - 1))};
      }
      fragments_[{wave, step}][{position.lane, position.item}].insert(key_of(element));
    }
    for (const auto& [id, fragment] : fragments_) {
      if (auto fault = add_fragment(id, fragment)) return {std::move(fault)};
    }
    result_.fault = find_uncovered();
    if (!result_.fault && k_axis_ != nullptr) result_.fault = find_k_order();
    return std::move(result_);
  }

 private:
  std::string name(Element element) const { return element_name(*op_.instruction, operand_, element); }

  /// "A[1][0] belongs in lane 1, v0."
  std::string home_of(Element element) const {
    const auto inside = [&](int Element::* axis) { return element.*axis >= 0 && element.*axis < size_.*axis; };
    const std::optional<Slot> slot = std::ranges::all_of(kAxes, inside) ? layout_.slot_of(element) : std::nullopt;
    return slot ? fmt::format("{} belongs in {}.", name(element), slot_name(*slot, layout_.width)) : "";
  }

  /// The instruction's element, moved to the tile of the larger matrix that `sample` is in.
  Element in_tile_of(Element sample, Element element) const {
    for (const auto axis : kAxes) {
      if (axis != k_axis_) element.*axis += std::max(sample.*axis, 0) / size_.*axis * size_.*axis;
    }
    return element;
  }

  std::optional<LayoutFault> add_fragment(std::pair<int, int> id, const Fragment& fragment) {
    std::optional<Element> sample;
    std::map<int, std::pair<Element, Slot>> first_with_k;
    for (const auto& [place, wanted] : hardware_) {
      const Slot slot = slot_at(place, layout_.width);
      const auto found = fragment.find(place);
      const Element first_wanted = in_tile_of(sample.value_or(Element{}), element_of(*wanted.begin()));
      if (found == fragment.end()) return fault_of(op_, operand_, {slot, {}, first_wanted}, id, "");
      const std::set<Key>& given = found->second;
      if (given.size() != wanted.size()) {
        const Element odd = element_of(*given.begin() == key_of(first_wanted) ? *given.rbegin() : *given.begin());
        return fault_of(op_, operand_, {slot, odd, first_wanted}, id,
                        fmt::format("It has {} elements in that place, not {}.", given.size(), wanted.size()));
      }
      if (!sample) sample = element_of(*given.begin());
      for (auto g = given.begin(), w = wanted.begin(); g != given.end(); ++g, ++w) {
        const Element element = element_of(*g);
        const Element expected = in_tile_of(*sample, element_of(*w));
        const auto differs = [&](int Element::* axis) {
          return axis == k_axis_ ? element.*axis < 0 : element.*axis != expected.*axis;
        };
        if (std::ranges::any_of(kAxes, differs))
          return fault_of(op_, operand_, {slot, element, expected}, id, home_of(element));
        cover(element);
        if (k_axis_ == nullptr) continue;
        const auto& [other, other_slot] = first_with_k.try_emplace(expected.*k_axis_, element, slot).first->second;
        if (other.*k_axis_ == element.*k_axis_) continue;
        return fault_of(op_, operand_, {slot, element, expected}, id,
                        fmt::format("That is no renumbering: the same k of the instruction is {} in {}.", name(other),
                                    slot_name(other_slot, layout_.width)));
      }
    }
    if (k_axis_ != nullptr) add_k_list(id.first, first_with_k);
    return std::nullopt;
  }

  void cover(Element element) {
    covered_.insert(key_of(element));
    for (const auto axis : kAxes)
      result_.extent.*axis = std::max(result_.extent.*axis - 1, std::min(element.*axis, 1 << 30)) + 1;
  }

  /// A k that the instruction reads from no register keeps its number.
  void add_k_list(int wave, const std::map<int, std::pair<Element, Slot>>& first_with_k) {
    std::vector<int> list(size_.*k_axis_);
    for (int k = 0; k < std::ssize(list); ++k)
      list[k] = first_with_k.contains(k) ? first_with_k.at(k).first.*k_axis_ : k;
    if (!lists_seen_.insert(list).second) return;
    std::ranges::copy(list, std::back_inserter(along_k_));
    if (wave != 0) result_.waves_split_k = true;
  }

  std::optional<LayoutFault> find_uncovered() const {
    const Element& extent = result_.extent;
    for (Element e; e.block < extent.block; ++e.block) {
      for (e.row = 0; e.row < extent.row; ++e.row) {
        for (e.col = 0; e.col < extent.col; ++e.col) {
          const Element own{e.block % size_.block, e.row % size_.row, e.col % size_.col};
          if (covered_.contains(key_of(e)) || !layout_.slot_of(own)) continue;
          const Position place = layout_.position_of(own);
          const Element there = element_of(*fragments_.at({0, 0}).at({place.lane, place.item}).begin());
          return fault_of(op_, operand_, {*layout_.slot_of(own), there, own}, {},
                          fmt::format("{} is in no place that an instruction uses.", name(e)));
        }
      }
    }
    return std::nullopt;
  }

  std::optional<LayoutFault> find_k_order() {
    const Instruction& i = *op_.instruction;
    const int step = k_per_element(i, operand_);
    std::vector<Index>& order = result_.k_order;
    for (const Index element : along_k_) {
      for (int k = 0; k < step; ++k) order.push_back(step * element + k);
    }
    std::set<Index> used;
    for (Index at = 0; at < std::ssize(order); ++at) {
      const auto fault = [&](const std::string& why) { return fault_at_k(op_, operand_, at, order[at], why); };
      if (!used.insert(order[at]).second) return fault(fmt::format("So k = {} is multiplied twice.", order[at]));
      if (i.sparse && order[at] != order[at - at % 4] / 4 * 4 + at % 4)
        return fault("A sparse instruction needs each group of four k whole and in order.");
      if (i.scaled() && order[at] / i.scale_block != order[at - at % i.scale_block] / i.scale_block) {
        return fault(fmt::format("So k = {} and k = {} come under one scale; each block of {} must stay together.",
                                 order[at - at % i.scale_block], order[at], i.scale_block));
      }
    }
    return std::nullopt;
  }

  const Operation& op_;
  Operand operand_;
  Layout layout_;
  Fragment hardware_;
  Element size_;
  int Element::* k_axis_;

  std::map<std::pair<int, int>, Fragment> fragments_;  ///< By wave and step.
  std::set<Key> covered_;
  std::set<std::vector<int>> lists_seen_;
  std::vector<int> along_k_;
  LayoutJudgement result_;
};

}  // namespace

int Element::* k_axis_of(Operand operand) {
  if (is_accumulator(operand)) return nullptr;
  return operand == Operand::kB || operand == Operand::kScaleB ? &Element::row : &Element::col;
}

int k_per_element(const Instruction& instruction, Operand operand) {
  if (is_scale(operand)) return instruction.scale_block;
  return instruction.sparse && operand != Operand::kB ? 2 : 1;
}

LayoutFault fault_at_k(const Operation& operation, Operand operand, Index at, Index k, const std::string& why) {
  const Instruction& i = *operation.instruction;
  const Layout layout = layout_of(operation, operand);
  Element hardware;
  Element given;
  hardware.*k_axis_of(operand) = at % i.k / k_per_element(i, operand);
  given.*k_axis_of(operand) = k / k_per_element(i, operand);
  const Position place = layout.position_of(hardware);
  return fault_of(operation, operand, {slot_at({place.lane, place.item}, layout.width), given, hardware}, {0, at / i.k},
                  why);
}

LayoutJudgement judge_layout(const Operation& operation, Operand operand, std::span<const PlacedElement> elements) {
  return Judge(operation, operand).judge(elements);
}

}  // namespace wavemma
