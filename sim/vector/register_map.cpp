#include "wavemma/sim/vector/register_map.h"

#include <array>
#include <cstring>

namespace wavemma {

RegisterMap::RegisterMap(const Layout& layout, const MapRegion& region, int copy) : width_(layout.width) {
  for (int k = 0; k < region.depth; ++k) {
    for (int line = 0; line < region.lines; line += kQuad) {
      Element element = region.corner;
      element.row += region.lines_are_rows ? line : k;
      element.col += region.lines_are_rows ? k : line;
      const std::optional<Slot> slot = layout.slot_of(element, copy);
      if (!slot) continue;
      const int entry = k * region.stride + line;
      Run* const last = runs_.empty() ? nullptr : &runs_.back();
      if (last != nullptr && entry == last->entry + last->length &&
          *slot == Slot{last->slot.lane + last->length, last->slot.reg, last->slot.bit}) {
        last->length += kQuad;
      } else {
        runs_.push_back({entry, kQuad, *slot});
      }
    }
  }
}

void RegisterMap::read(const Registers& registers, CodeArray& codes) const {
  if (crosses_registers()) {
    for (Run run : runs_) {
      for (; run.length > 0; --run.length, ++run.slot.lane) codes.set(run.entry++, registers.read(run.slot, width_));
    }
    return;
  }
  const std::uint32_t mask = ~0U >> (32 - width_);
  const std::uint32_t* const words = registers.words.data();
  std::uint32_t* const entries = codes.words();
  const int lanes = registers.lanes;
  for (const Run run : runs_) {
    const std::uint32_t* from = words + run.slot.reg * lanes + run.slot.lane;
    for (std::uint32_t *to = entries + run.entry, *end = to + run.length; to != end; to += kQuad, from += kQuad) {
      std::array<std::uint32_t, kQuad> quad;
      for (int j = 0; j < kQuad; ++j) quad[j] = (from[j] >> run.slot.bit) & mask;
      std::memcpy(to, quad.data(), sizeof quad);
    }
  }
}

void RegisterMap::write(const CodeArray& codes, Registers& registers) const {
  if (crosses_registers()) {
    for (Run run : runs_) {
      for (; run.length > 0; --run.length, ++run.slot.lane) registers.write(run.slot, width_, codes.get(run.entry++));
    }
    return;
  }
  const std::uint32_t mask = ~0U >> (32 - width_);
  const std::uint32_t* const entries = codes.words();
  std::uint32_t* const words = registers.words.data();
  const int lanes = registers.lanes;
  for (const Run run : runs_) {
    std::uint32_t* to = words + run.slot.reg * lanes + run.slot.lane;
    for (const std::uint32_t *from = entries + run.entry, *end = from + run.length; from != end;
         to += kQuad, from += kQuad) {
      std::array<std::uint32_t, kQuad> quad;
      for (int j = 0; j < kQuad; ++j) quad[j] = (to[j] & ~(mask << run.slot.bit)) | from[j] << run.slot.bit;
      std::memcpy(to, quad.data(), sizeof quad);
    }
  }
}

}  // namespace wavemma
