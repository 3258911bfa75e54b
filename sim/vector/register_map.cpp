#include "wavemma/sim/vector/register_map.h"

#include <array>
#include <cstring>

namespace wavemma {

RegisterMap::RegisterMap(const Layout& layout, const MapRegion& region, int copy) : width_(layout.width) {
  for (int k = 0; k < region.depth; ++k) {
    for (int line = 0; line < region.lines; line += kRunLength) {
      Element element = region.corner;
      element.row += region.lines_are_rows ? line : k;
      element.col += region.lines_are_rows ? k : line;
      const std::optional<Slot> slot = layout.slot_of(element, copy);
      if (!slot) continue;
      runs_.push_back({.entry = static_cast<std::uint16_t>(k * region.stride + line),
                       .word = static_cast<std::uint16_t>(slot->reg * layout.lanes + slot->lane),
                       .bit = static_cast<std::uint32_t>(slot->bit)});
    }
  }
}

void RegisterMap::read(const Registers& registers, CodeArray& codes) const {
  if (crosses_registers()) {
    for (const Run& run : runs_) {
      for (int j = 0; j < kRunLength; ++j) {
        const Slot slot{run.word % registers.lanes + j, run.word / registers.lanes, static_cast<int>(run.bit)};
        codes.set(run.entry + j, registers.read(slot, width_));
      }
    }
    return;
  }
  const std::uint32_t mask = ~0U >> (32 - width_);
  const std::uint32_t* const from = registers.words.data();
  std::uint32_t* const to = codes.words();
  for (const Run run : runs_) {
    std::array<std::uint32_t, kRunLength> words;
    for (int j = 0; j < kRunLength; ++j) words[j] = (from[run.word + j] >> run.bit) & mask;
    std::memcpy(to + run.entry, words.data(), sizeof words);
  }
}

void RegisterMap::write(const CodeArray& codes, Registers& registers) const {
  if (crosses_registers()) {
    for (const Run& run : runs_) {
      for (int j = 0; j < kRunLength; ++j) {
        const Slot slot{run.word % registers.lanes + j, run.word / registers.lanes, static_cast<int>(run.bit)};
        registers.write(slot, width_, codes.get(run.entry + j));
      }
    }
    return;
  }
  const std::uint32_t mask = ~0U >> (32 - width_);
  const std::uint32_t* const from = codes.words();
  std::uint32_t* const to = registers.words.data();
  for (const Run run : runs_) {
    std::array<std::uint32_t, kRunLength> words;
    for (int j = 0; j < kRunLength; ++j)
      words[j] = (to[run.word + j] & ~(mask << run.bit)) | from[run.entry + j] << run.bit;
    std::memcpy(to + run.word, words.data(), sizeof words);
  }
}

}  // namespace wavemma
