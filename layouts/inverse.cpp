#include "wavemma/layouts/inverse.h"

#include <map>
#include <utility>

#include "wavemma/support/error.h"

namespace wavemma {

InverseLayout inverse_of(const Layout& layout) {
  // Of the elements that share a place the first is kept, which is a linear choice.
  std::map<std::pair<int, int>, Element> held;
  Position varying;
  for (const Element& element : layout.elements()) {
    for (int copy = 0; copy < layout.copies(); ++copy) {
      const Position position = layout.position_of(element, copy);
      held.try_emplace({position.lane, position.item}, element);
      varying.lane |= position.lane ^ layout.offset.lane;
      varying.item |= position.item ^ layout.offset.item;
    }
  }
  const Position first{layout.offset.lane & ~varying.lane, layout.offset.item & ~varying.item};
  const auto element_at = [&](Position step) {
    const auto found = held.find({first.lane | (step.lane & varying.lane), first.item | (step.item & varying.item)});
    if (found == held.end()) throw Error("this layout cannot be inverted: it ties bits of the position to each other");
    return found->second;
  };

  const int items = items_per_lane(layout);
  InverseLayout inverse{
      .offset = element_at({}),
      .fixed_bits = {(layout.lanes - 1) & ~varying.lane, ((items - 1) & ~varying.item) | layout.required_item_bits},
      .fixed_value = {first.lane, first.item | layout.required_item_bits}};
  for (int lane = 1; lane < layout.lanes; lane *= 2)
    inverse.lane_bases.push_back(element_at({lane, 0}) ^ inverse.offset);
  for (int item = 1; item < items; item *= 2) inverse.item_bases.push_back(element_at({0, item}) ^ inverse.offset);

  for (int Element::* index : {&Element::block, &Element::row, &Element::col}) {
    const Element last{layout.blocks() - 1, layout.rows() - 1, layout.cols() - 1};
    for (Element step{}; (step.*index = step.*index == 0 ? 1 : 2 * step.*index) <= last.*index;) {
      const Position position = layout.position_of(step);
      const Element to_first = step ^ held.at({position.lane, position.item});
      if (to_first != Element{}) inverse.reader_bases.push_back(to_first);
    }
  }
  return inverse;
}

}  // namespace wavemma
