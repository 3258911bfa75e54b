#include "wavemma/isa/targets/card.h"

#include <array>

namespace wavemma {
namespace {

struct CardRow {
  const InstructionSet* instruction_set;
  Card card;
};

// The limits on waves and registers are those of LLVM's occupancy. The rest is nominal, and no result depends on it.
// clang-format off
constexpr auto kCards = std::to_array<CardRow>({
    {&kCdna1, {.multiprocessors = 120, .memory_gib = 32, .clock_mhz = 1502, .l2_mib = 8,
               .waves_per_simd = 10, .vgprs_per_simd = 256, .vgpr_granule = 4, .lds_kib = 64}},
    {&kCdna2, {.multiprocessors = 110, .memory_gib = 64, .clock_mhz = 1700, .l2_mib = 8,
               .waves_per_simd = 8, .vgprs_per_simd = 512, .vgpr_granule = 8, .lds_kib = 64}},
    {&kCdna3, {.multiprocessors = 304, .memory_gib = 192, .clock_mhz = 2100, .l2_mib = 4, .dies = 8,
               .waves_per_simd = 8, .vgprs_per_simd = 512, .vgpr_granule = 8, .lds_kib = 64}},
    {&kCdna4, {.multiprocessors = 256, .memory_gib = 288, .clock_mhz = 2400, .l2_mib = 4, .dies = 8,
               .waves_per_simd = 8, .vgprs_per_simd = 512, .vgpr_granule = 8, .lds_kib = 160}},
    {&kCdna5, {.multiprocessors = 256, .memory_gib = 432, .clock_mhz = 2400, .l2_mib = 4, .dies = 8,
               .waves_per_simd = 16, .vgprs_per_simd = 1024, .vgpr_granule = 16, .lds_kib = 320}},
    {&kRdna4, {.multiprocessors = 32, .memory_gib = 16, .clock_mhz = 2400, .l2_mib = 8,
               .waves_per_simd = 16, .vgprs_per_simd = 1536, .vgpr_granule = 24, .lds_kib = 128}},
    {&kRdna3, {.multiprocessors = 48, .memory_gib = 24, .clock_mhz = 2300, .l2_mib = 6,
               .waves_per_simd = 16, .vgprs_per_simd = 1536, .vgpr_granule = 24, .lds_kib = 128}},
});
// clang-format on

}  // namespace

const Card& card_of(const Target& target) {
  for (const CardRow& row : kCards) {
    if (row.instruction_set == target.instruction_set) return row.card;
  }
  return kCards.back().card;  // RDNA4m, of which no card is known, belongs to gfx11.
}

const Target& usual_target() { return representative_of(&kCdna3); }

int default_wave_of(std::string_view processor) { return processor.starts_with("gfx1") ? 32 : 64; }

}  // namespace wavemma
