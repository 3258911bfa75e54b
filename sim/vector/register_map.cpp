#include "wavemma/sim/vector/register_map.h"

#include <cstring>

#include "wavemma/sim/vector/vectorised.h"

namespace wavemma {

// In every real instruction's layout, the lines of a tile lie in neighbouring lanes, 16 or 4 at a time.
RegisterMap::RegisterMap(const Layout& layout, const MapRegion& region, int lanes, int copy)
    : lanes_(lanes), run_length_(region.lines % 16 == 0 ? 16 : 4), width_(layout.width) {
  for (int k = 0; k < region.depth; ++k) {
    const int entry = region.folded ? k % kFoldedRows * region.stride + k / kFoldedRows * kTileRows : k * region.stride;
    for (int line = 0; line < region.lines; line += run_length_) {
      Element element = region.corner;
      element.row += region.lines_are_rows ? line : k;
      element.col += region.lines_are_rows ? k : line;
      if (const std::optional<Slot> slot = layout.slot_of(element, copy))
        runs_.push_back({entry + line, slot->reg * lanes + slot->lane, slot->bit});
    }
  }
}

template <class Move>
void RegisterMap::for_each_run(const Move& given) const {
  vectorised([this, &given] {
    const Move move = given;  // No store can change a copy.
    if (run_length_ == 4) {
      for (const Run run : runs_) move(run.entry, run.word, run.bit, static_cast<FourWords*>(nullptr));
      return;
    }
    for (const Run run : runs_) {
      move(run.entry, run.word, run.bit, static_cast<EightWords*>(nullptr));
      move(run.entry + 8, run.word + 8, run.bit, static_cast<EightWords*>(nullptr));
    }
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
  if (width_ == 32) {
    return for_each_run([=]<class Words>(int entry, int word, int /*bit*/, Words*) {
      std::memcpy(entries + entry, registers + word, sizeof(Words));
    });
  }
  for_each_run([=, width = width_, lanes = lanes_]<class Words>(int entry, int word, int bit, Words*) {
    Words items;
    load_vector(items, registers + word);
    items >>= bit;
    if (bit + width > 32) {
      Words next;
      load_vector(next, registers + word + lanes);
      items |= next << (32 - bit);
    }
    store_vector<Words>(items & mask, entries + entry);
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
  const std::uint32_t* const entries = codes.words();
  if (width_ == 32) {
    return for_each_run([=]<class Words>(int entry, int word, int /*bit*/, Words*) {
      std::memcpy(registers + word, entries + entry, sizeof(Words));
    });
  }
  for_each_run([=, mask = word_mask()]<class Words>(int entry, int word, int bit, Words*) {
    Words items;
    Words old;
    load_vector(items, entries + entry);
    load_vector(old, registers + word);
    store_vector<Words>((old & ~(mask << bit)) | items << bit, registers + word);
  });
}

}  // namespace wavemma
