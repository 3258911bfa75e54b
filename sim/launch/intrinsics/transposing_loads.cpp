// Loads in which each lane reads a run of n items, and n lanes then exchange them as the rows of an n x n matrix.
// AMD's guides draw the result for one choice of addresses; which lanes form a matrix follows AMD's simulator,
// rocjitsu, and Triton's lowering.
#include <fmt/format.h>

#include <array>

#include "wavemma/sim/launch/intrinsics/intrinsics.h"
#include "wavemma/sim/launch/intrinsics/values.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// Item i of lane l is item l % items of the run that lane source(l, i) addresses.
struct TransposingLoad {
  std::string_view name;
  int item_bits;
  int items;
  int (*source)(int lane, int item);

  [[nodiscard]] int bytes() const { return item_bits * items / 8; }
};

/// Sixteen lanes address `kItems` rows of 16 items, row after row.
template <int kItems>
int row_after_row(int lane, int item) {
  return lane / 16 * 16 + item * (16 / kItems) + lane % 16 / kItems;
}

int eight_neighbours(int lane, int item) { return lane / 8 * 8 + item; }

/// Runs of `kRun` lanes go in turn to one of two matrices.
template <int kItems, int kRun>
int alternating_runs(int lane, int item) {
  return lane / (2 * kItems) * (2 * kItems) + item / kRun * (2 * kRun) + lane / kItems % 2 * kRun + item % kRun;
}

constexpr std::array<TransposingLoad, 11> kLoads{{
    {"ds.read.tr16.b64", 16, 4, row_after_row<4>},
    {"ds.read.tr8.b64", 8, 8, row_after_row<8>},
    {"ds.read.tr4.b64", 4, 16, row_after_row<16>},
    {"ds.load.tr16.b128", 16, 8, eight_neighbours},
    {"ds.load.tr8.b64", 8, 8, alternating_runs<8, 4>},
    {"ds.load.tr6.b96", 6, 16, alternating_runs<16, 4>},
    {"ds.load.tr4.b64", 4, 16, alternating_runs<16, 8>},
    {"global.load.tr.b128", 16, 8, eight_neighbours},
    {"global.load.tr.b64", 8, 8, eight_neighbours},
    {"global.load.tr6.b96", 6, 16, alternating_runs<16, 4>},
    {"global.load.tr4.b64", 4, 16, alternating_runs<16, 8>},
}};

/// In RDNA4's wave64 forms only 32 lanes give addresses, and lane l + 32 takes the second half of lane l's result.
bool is_halved(const TransposingLoad& load, const CallSite& site, int wave) {
  return wave == 64 && site.arguments[0].type.address_space == AddressSpace::kGlobal &&
         site.results[0].type.bytes() * 2 == load.bytes();
}

void run(const TransposingLoad& load, const WaveCall& call) {
  if (std::popcount(call.active) != call.wave) {
    throw Error(fmt::format("{} needs all {} lanes of a wave, but {} reach it", call.site->name, call.wave,
                            std::popcount(call.active)));
  }
  const int readers = is_halved(load, *call.site, call.wave) ? 32 : call.wave;
  const int items = load.items * readers / call.wave;
  std::array<std::array<std::byte, 16>, 64> runs{};
  for (int lane = 0; lane < readers; ++lane) LaneCall{call, lane}.load(0, std::span(runs[lane]).first(load.bytes()));
  for_each_lane(call, [&](const LaneCall& to) {
    for (int item = 0; item < items; ++item) {
      const int source = load.source(to.lane % readers, to.lane / readers * items + item);
      set_packed_item(to.result_bytes(), load.item_bits, item,
                      packed_item(runs[source], load.item_bits, to.lane % load.items));
    }
  });
}

}  // namespace

void add_transposing_loads(BuiltinTable& table) {
  for (const TransposingLoad& load : kLoads) {
    Builtin& builtin = table.add_wave_wide(fmt::format("llvm.amdgcn.{}", load.name),
                                           [&load](const WaveCall& call) { run(load, call); });
    builtin.check = [&load](const CallSite& site, const Target&, int wave) {
      const int bytes = site.results[0].type.bytes();
      if (bytes != load.bytes() && !is_halved(load, site, wave)) {
        throw Error(fmt::format("the result has {} bytes, not {}", bytes, load.bytes()));
      }
    };
  }
}

}  // namespace wavemma
