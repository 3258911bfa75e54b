#include "wavemma/sim/vector/register_map.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "wavemma/sim/vector/register_map.cpp"
#include <hwy/foreach_target.h>

#include "wavemma/sim/vector/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace wavemma::HWY_NAMESPACE {
namespace {

/// Calls move(tag, entry, word, bit) for each vector's worth of the runs.
template <std::size_t kLength, class Move>
HWY_INLINE void for_each_vector(std::span<const RegisterRun> runs, const Move& move) {
  constexpr hwy::HWY_NAMESPACE::CappedTag<std::uint32_t, kLength> kTag;
  for (const RegisterRun run : runs) {
    for (std::size_t at = 0; at < kLength; at += Lanes(kTag)) move(kTag, run.entry + at, run.word + at, run.bit);
  }
}

template <class Move>
HWY_INLINE void for_each_vector(const RegisterRuns& map, const Move& move) {
  map.length == 4 ? for_each_vector<4>(map.runs, move) : for_each_vector<16>(map.runs, move);
}

std::uint32_t item_mask(int width) { return static_cast<std::uint32_t>(~Code{0} >> (64 - width)); }

}  // namespace

void read_runs(const RegisterRuns& map, const std::uint32_t* registers, std::uint32_t* entries) {
  if (map.width == 32) {
    return for_each_vector(map, [=](auto d, std::size_t entry, std::size_t word, int /*bit*/)
                                    WAVEMMA_INLINE { StoreU(LoadU(d, registers + word), d, entries + entry); });
  }
  for_each_vector(map, [=, width = map.width, lanes = map.lanes](auto d, std::size_t entry, std::size_t word, int bit)
                           WAVEMMA_INLINE {
                             auto items = ShiftRightSame(LoadU(d, registers + word), bit);
                             if (bit + width > 32)
                               items = Or(items, ShiftLeftSame(LoadU(d, registers + word + lanes), 32 - bit));
                             StoreU(And(items, Set(d, item_mask(width))), d, entries + entry);
                           });
}

void write_runs(const RegisterRuns& map, const std::uint32_t* entries, std::uint32_t* registers) {
  if (map.width == 32) {
    return for_each_vector(map, [=](auto d, std::size_t entry, std::size_t word, int /*bit*/)
                                    WAVEMMA_INLINE { StoreU(LoadU(d, entries + entry), d, registers + word); });
  }
  for_each_vector(
      map, [=, mask = item_mask(map.width)](auto d, std::size_t entry, std::size_t word, int bit) WAVEMMA_INLINE {
        const auto others = AndNot(Set(d, mask << bit), LoadU(d, registers + word));
        StoreU(Or(others, ShiftLeftSame(LoadU(d, entries + entry), bit)), d, registers + word);
      });
}

}  // namespace wavemma::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace wavemma {

HWY_EXPORT(read_runs);
HWY_EXPORT(write_runs);

// In every real instruction's layout, the lines of a tile lie in neighbouring lanes, 16 or 4 at a time.
RegisterMap::RegisterMap(const Layout& layout, const MapRegion& region, int lanes, int copy)
    : map_{.length = region.lines % 16 == 0 ? 16 : 4, .lanes = lanes, .width = layout.width} {
  for (int k = 0; k < region.depth; ++k) {
    const int entry = region.folded ? k % kFoldedRows * region.stride + k / kFoldedRows * kTileRows : k * region.stride;
    for (int line = 0; line < region.lines; line += map_.length) {
      Element element = region.corner;
      element.row += region.lines_are_rows ? line : k;
      element.col += region.lines_are_rows ? k : line;
      if (const std::optional<Slot> slot = layout.slot_of(element, copy))
        map_.runs.push_back({entry + line, slot->reg * lanes + slot->lane, slot->bit});
    }
  }
}

void RegisterMap::read(const std::uint32_t* registers, CodeArray& codes) const {
  if (map_.width <= 32) return HWY_DYNAMIC_DISPATCH(read_runs)(map_, registers, codes.words());
  for (const RegisterRun& run : map_.runs) {
    for (int j = 0; j < map_.length; ++j)
      codes.set(run.entry + j, registers[run.word + j] | Code{registers[run.word + map_.lanes + j]} << 32);
  }
}

void RegisterMap::write(const CodeArray& codes, std::uint32_t* registers) const {
  if (map_.width <= 32) return HWY_DYNAMIC_DISPATCH(write_runs)(map_, codes.words(), registers);
  for (const RegisterRun& run : map_.runs) {
    for (int j = 0; j < 2 * map_.length; ++j)
      registers[run.word + j % 2 * map_.lanes + j / 2] = codes.words(run.entry)[j];
  }
}

}  // namespace wavemma
#endif
