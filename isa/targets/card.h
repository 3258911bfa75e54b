// What a runtime says of the card that a chip is on.
#pragma once

#include "wavemma/isa/targets/target.h"

namespace wavemma {

/// The largest card of an instruction set. A multiprocessor is HIP's word for a compute unit, or on RDNA for a
/// workgroup processor of two.
struct Card {
  int multiprocessors = 0;
  int memory_gib = 0;
  int clock_mhz = 0;
  int l2_mib = 0;
  int dies = 1;
  int simds = 4;           ///< Of a multiprocessor.
  int waves_per_simd = 0;  ///< At most.
  int vgprs_per_simd = 0;  ///< In each lane of a wave of the default size.
  int vgpr_granule = 0;
  int lds_kib = 0;  ///< Of a multiprocessor.
};

[[nodiscard]] const Card& card_of(const Target& target);

/// For a program that is compiled or run without naming a target.
[[nodiscard]] const Target& usual_target();

/// HIP's default for any processor of LLVM's, with or without matrix instructions.
[[nodiscard]] int default_wave_of(std::string_view processor);

}  // namespace wavemma
