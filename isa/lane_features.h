// How targets differ in the instructions that surround matrix instructions in a kernel.
#pragma once

#include "wavemma/isa/format.h"
#include "wavemma/isa/target.h"

namespace wavemma {

struct LaneFeatures {
  /// What `fp8` and `bf8` mean in a mnemonic; null on a target that has neither.
  const Format* fp8 = nullptr;
  const Format* bf8 = nullptr;
  int permute_lanes = 64;        ///< `ds_permute` and `ds_bpermute` stay within groups of this many lanes.
  bool dpp_across_rows = false;  ///< `wave_shl`, `wave_rol`, `wave_shr`, `wave_ror` and `row_bcast`.
  bool dpp_row_share = false;    ///< CDNA calls it `row_newbcast`.
  bool dpp_row_xmask = false;
  /// With MODE.FP16_OVFL, an unscaled conversion to 8 bits makes an infinity the largest value too.
  bool fp8_saturates_infinity = false;
};

[[nodiscard]] const LaneFeatures& lane_features(const Target& target);

}  // namespace wavemma
