#include "wavemma/layouts/layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/support/error.h"

namespace wavemma {
namespace {

Position combine(const std::vector<Position>& bases, int index) {
  Position position;
  for (std::size_t bit = 0; bit < bases.size(); ++bit) {
    if (((index >> bit) & 1) != 0) position = position ^ bases[bit];
  }
  return position;
}

}  // namespace

Position Layout::position_of(Element element, int copy) const {
  const auto outside = [](int index, int count) { return index < 0 || index >= count; };
  if (outside(element.block, blocks()) || outside(element.row, rows()) || outside(element.col, cols())) {
    throw Error(fmt::format("element [{}][{}] of block {} is outside an operand of {} block(s) of {}x{}", element.row,
                            element.col, element.block, blocks(), rows(), cols()));
  }
  return offset ^ combine(block_bases, element.block) ^ combine(row_bases, element.row) ^
         combine(col_bases, element.col) ^ combine(copy_bases, copy);
}

std::optional<Slot> Layout::slot_of(Element element, int copy) const {
  const Position position = position_of(element, copy);
  if ((position.item & required_item_bits) != required_item_bits) return std::nullopt;
  return Slot{.lane = position.lane, .reg = position.item * width / 32, .bit = position.item * width % 32};
}

std::vector<Slot> Layout::slots_of(Element element) const {
  std::vector<Slot> slots;
  for (int copy = 0; copy < copies(); ++copy) {
    if (const std::optional<Slot> slot = slot_of(element, copy)) slots.push_back(*slot);
  }
  return slots;
}

std::vector<Element> Layout::elements() const {
  std::vector<Element> all;
  all.reserve(blocks() * rows() * cols());
  for (int block = 0; block < blocks(); ++block) {
    for (int row = 0; row < rows(); ++row) {
      for (int col = 0; col < cols(); ++col) all.push_back({block, row, col});
    }
  }
  return all;
}

std::vector<Element> Layout::elements_at(Slot slot) const {
  const int wanted_bit = 32 * slot.reg + slot.bit;
  const auto covers = [&](const Slot& start) {
    const int first_bit = 32 * start.reg + start.bit;
    return start.lane == slot.lane && first_bit <= wanted_bit && wanted_bit < first_bit + width;
  };
  std::vector<Element> found = elements();
  std::erase_if(found, [&](const Element& element) { return std::ranges::none_of(slots_of(element), covers); });
  return found;
}

}  // namespace wavemma
