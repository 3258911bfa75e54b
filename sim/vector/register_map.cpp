#include "wavemma/sim/vector/register_map.h"

#include <array>
#include <cstring>

namespace wavemma {

// In every real instruction's layout, the lines of a tile lie in neighbouring lanes, 16 or 4 at a time.
RegisterMap::RegisterMap(const Layout& layout, const MapRegion& region, int copy)
    : run_length_(region.lines % 16 == 0 ? 16 : 4), width_(layout.width) {
  for (int k = 0; k < region.depth; ++k) {
    for (int line = 0; line < region.lines; line += run_length_) {
      Element element = region.corner;
      element.row += region.lines_are_rows ? line : k;
      element.col += region.lines_are_rows ? k : line;
      if (const std::optional<Slot> slot = layout.slot_of(element, copy))
        runs_.push_back({k * region.stride + line, *slot});
    }
  }
}

void RegisterMap::copy_run(const std::uint32_t* from, std::uint32_t* to) const {
  run_length_ == 16 ? std::memcpy(to, from, 16 * sizeof *to) : std::memcpy(to, from, 4 * sizeof *to);
}

template <class MoveFour, class MoveOne>
void RegisterMap::for_each_run(int lanes, const MoveFour& move_four, const MoveOne& move_one) const {
  if (32 % width_ != 0) {
    for (const auto& [entry, slot] : runs_) {
      for (int j = 0; j < run_length_; ++j) move_one(entry + j, Slot{slot.lane + j, slot.reg, slot.bit});
    }
    return;
  }
  const bool long_runs = run_length_ == 16;
  for (const Run& run : runs_) {
    const std::size_t entry = run.entry;
    const std::size_t word = run.slot.reg * lanes + run.slot.lane;
    const int bit = run.slot.bit;
    move_four(entry, word, bit);
    if (!long_runs) continue;
    move_four(entry + 4, word + 4, bit);
    move_four(entry + 8, word + 8, bit);
    move_four(entry + 12, word + 12, bit);
  }
}

void RegisterMap::read(const Registers& registers, CodeArray& codes) const {
  if (width_ == 32) {
    for (const auto& [entry, slot] : runs_)
      copy_run(&registers.words[slot.reg * registers.lanes + slot.lane], codes.words(entry));
    return;
  }
  const auto read_four = [words = registers.words.data(), entries = codes.words(), mask = word_mask()](
                             std::size_t entry, std::size_t word, int bit) {
    std::array<std::uint32_t, 4> four;
    for (int j = 0; j < 4; ++j) four[j] = (words[word + j] >> bit) & mask;
    std::memcpy(entries + entry, four.data(), sizeof four);
  };
  for_each_run(registers.lanes, read_four,
               [&](int entry, Slot slot) { codes.set(entry, registers.read(slot, width_)); });
}

void RegisterMap::write(const CodeArray& codes, Registers& registers) const {
  if (width_ == 32) {
    for (const auto& [entry, slot] : runs_) copy_run(codes.words(entry), &registers.at(slot.reg, slot.lane));
    return;
  }
  const auto write_four = [words = registers.words.data(), entries = codes.words(), mask = word_mask()](
                              std::size_t entry, std::size_t word, int bit) {
    std::array<std::uint32_t, 4> four;
    for (int j = 0; j < 4; ++j) four[j] = (words[word + j] & ~(mask << bit)) | entries[entry + j] << bit;
    std::memcpy(words + word, four.data(), sizeof four);
  };
  for_each_run(registers.lanes, write_four,
               [&](int entry, Slot slot) { registers.write(slot, width_, codes.get(entry)); });
}

}  // namespace wavemma
