#include "wavemma/sim/vector/register_map.h"

#include <array>
#include <cstring>

#include "wavemma/sim/vector/vectorised.h"

namespace wavemma {

// In every real instruction's layout, the lines of a tile lie in neighbouring lanes, 16 or 4 at a time.
RegisterMap::RegisterMap(const Layout& layout, const MapRegion& region, int lanes, int copy)
    : lanes_(lanes), run_length_(region.lines % 16 == 0 ? 16 : 4), width_(layout.width) {
  for (int k = 0; k < region.depth; ++k) {
    for (int line = 0; line < region.lines; line += run_length_) {
      Element element = region.corner;
      element.row += region.lines_are_rows ? line : k;
      element.col += region.lines_are_rows ? k : line;
      if (const std::optional<Slot> slot = layout.slot_of(element, copy))
        runs_.push_back({k * region.stride + line, slot->reg * lanes + slot->lane, slot->bit});
    }
  }
}

template <class Move>
void RegisterMap::for_each_run(const Move& move) const {
  const auto move_all = [&]<std::size_t kLength>(std::integral_constant<std::size_t, kLength>) {
    for (const Run run : runs_) {
      std::array<std::uint32_t, kLength> items;  // NOLINT(*-member-init)
      move(run, items);
    }
  };
  vectorised([&] {
    run_length_ == 16 ? move_all(std::integral_constant<std::size_t, 16>())
                      : move_all(std::integral_constant<std::size_t, 4>());
  });
}

void RegisterMap::read(const std::uint32_t* registers, CodeArray& codes) const {
  std::uint32_t* const entries = codes.words();
  const std::uint32_t mask = word_mask();
  if (width_ == 64) {
    for (const Run& run : runs_) {
      for (int j = 0; j < run_length_; ++j)
        codes.set(run.entry + j, registers[run.word + j] | Code{registers[run.word + lanes_ + j]} << 32);
    }
    return;
  }
  for_each_run([=, width = width_, lanes = lanes_](Run run, auto& items) {
    const std::uint32_t* const words = registers + run.word;
    for (std::size_t j = 0; j < items.size(); ++j) items[j] = words[j] >> run.bit & mask;
    if (run.bit + width > 32) {
      for (std::size_t j = 0; j < items.size(); ++j) items[j] |= words[lanes + j] << (32 - run.bit) & mask;
    }
    for (std::size_t j = 0; j < items.size(); ++j) entries[run.entry + j] = items[j];
  });
}

void RegisterMap::write(const CodeArray& codes, std::uint32_t* registers) const {
  if (width_ == 64) {
    for (const Run& run : runs_) {
      for (int j = 0; j < 2 * run_length_; ++j)
        registers[run.word + j % 2 * lanes_ + j / 2] = codes.words(run.entry)[j];
    }
    return;
  }
  for_each_run([registers, entries = codes.words(), mask = word_mask()](Run run, auto& items) {
    std::uint32_t* const words = registers + run.word;
    for (std::size_t j = 0; j < items.size(); ++j)
      items[j] = (words[j] & ~(mask << run.bit)) | entries[run.entry + j] << run.bit;
    for (std::size_t j = 0; j < items.size(); ++j) words[j] = items[j];
  });
}

}  // namespace wavemma
