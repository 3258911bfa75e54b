// AMD's guides draw these loads' results for one choice of addresses. Which lanes form a matrix follows AMD's
// simulator, rocjitsu, and Triton's lowering.
#include <cstring>

#include "wavemma/sim/launch/instructions/transfer.h"
#include "wavemma/sim/launch/machine/wave.h"

namespace wavemma::engine {

/// Item i of lane l is item l % items of the run that lane sources[l][i] addresses.
struct Transposition {
  constexpr Transposition(std::string_view mnemonic, int bits, int count, int (*source)(int lane, int item))
      : name(mnemonic), item_bits(bits), items(count) {
    for (int lane = 0; lane < kMaxLanes; ++lane) {
      for (int item = 0; item < items; ++item) sources[lane][item] = static_cast<std::uint8_t>(source(lane, item));
    }
  }

  std::string_view name;
  int item_bits;
  int items;
  std::array<std::array<std::uint8_t, 16>, kMaxLanes> sources{};
};

namespace {

/// Sixteen lanes address `kItems` rows of 16 items, row after row.
template <int kItems>
constexpr int row_after_row(int lane, int item) {
  return lane / 16 * 16 + item * (16 / kItems) + lane % 16 / kItems;
}

constexpr int eight_neighbours(int lane, int item) { return lane / 8 * 8 + item; }

/// Runs of `kRun` lanes go in turn to one of two matrices.
template <int kItems, int kRun>
constexpr int alternating_runs(int lane, int item) {
  return lane / (2 * kItems) * (2 * kItems) + item / kRun * (2 * kRun) + lane / kItems % 2 * kRun + item % kRun;
}

constexpr auto kTranspositions = std::to_array<Transposition>({
    {"ds_read_b64_tr_b16", 16, 4, row_after_row<4>},
    {"ds_read_b64_tr_b8", 8, 8, row_after_row<8>},
    {"ds_read_b96_tr_b6", 6, 16, row_after_row<16>},
    {"ds_read_b64_tr_b4", 4, 16, row_after_row<16>},
    {"ds_load_tr16_b128", 16, 8, eight_neighbours},
    {"ds_load_tr8_b64", 8, 8, alternating_runs<8, 4>},
    {"ds_load_tr6_b96", 6, 16, alternating_runs<16, 4>},
    {"ds_load_tr4_b64", 4, 16, alternating_runs<16, 8>},
    {"global_load_tr_b128", 16, 8, eight_neighbours},
    {"global_load_tr16_b128", 16, 8, eight_neighbours},
    {"global_load_tr_b64", 8, 8, eight_neighbours},
    {"global_load_tr8_b64", 8, 8, alternating_runs<8, 4>},  // As CDNA5's section 10.9.2 draws it.
    {"global_load_tr6_b96", 6, 16, alternating_runs<16, 4>},
    {"global_load_tr4_b64", 4, 16, alternating_runs<16, 8>},
});

template <int kBits>
[[gnu::always_inline]] inline Word item_at(const std::byte* run, int first) {
  if constexpr (kBits == 16) {
    std::uint16_t half = 0;
    std::memcpy(&half, run + first / 8, sizeof half);
    return half;
  }
  const Word window =
      static_cast<Word>(run[first / 8]) | (first % 8 + kBits > 8 ? static_cast<Word>(run[first / 8 + 1]) << 8 : 0);
  return window >> first % 8 & low_bits(kBits);
}

template <int kBits>
void transpose(Wave& wave, const LanePointers& pointers, int readers, const Arg& result,
               const Transposition& transposition) {
  // In RDNA4's wave64 forms lane l + 32 takes the second half of lane l's result.
  const int items = transposition.items * readers / wave.lanes;
  Word* const to = wave.vector(result.reg);
  for (int lane = 0; lane < wave.lanes; ++lane) {
    const std::uint8_t* const sources = &transposition.sources[lane & (readers - 1)][lane >= readers ? items : 0];
    const int first = (lane & (transposition.items - 1)) * kBits;
    // Whole words, which for 6 bits are three at a time.
    constexpr int kGroup = kBits == 6 ? 16 : 32 / kBits;
    for (int group = 0; group < items / kGroup; ++group) {
      std::array<std::uint64_t, kGroup * kBits / 32> words{};
#pragma GCC unroll 16
      for (int item = 0; item < kGroup; ++item)
        words[item * kBits / 32] |= std::uint64_t{item_at<kBits>(pointers[sources[group * kGroup + item]], first)}
                                    << item * kBits % 32;
      for (std::size_t word = 0; word < words.size(); ++word)
        to[(group + word) * wave.lanes + lane] =
            static_cast<Word>(words[word] | (word > 0 ? words[word - 1] >> 32 : 0));
    }
  }
}

}  // namespace

const Transposition* transposition_of(std::string_view mnemonic) {
  const auto* const found = std::ranges::find(kTranspositions, mnemonic, &Transposition::name);
  return found == kTranspositions.end() ? nullptr : found;
}

LaneMask transposition_readers(const Wave& wave, const Arg& result, int bytes) {
  return wave.exec() == 0 ? 0 : low_bits(4 * result.words < bytes ? wave.lanes / 2 : wave.lanes);
}

void load_transposed(Wave& wave, const Access& access, const Arg& result, const Transposition& transposition) {
  if (access.lanes == 0) return;
  const int bits = transposition.item_bits;
  const auto move = bits == 16 ? transpose<16> : bits == 8 ? transpose<8> : bits == 6 ? transpose<6> : transpose<4>;
  load(wave, access, result,
       [&](const LanePointers& pointers) { move(wave, pointers, std::popcount(access.lanes), result, transposition); });
}

}  // namespace wavemma::engine
