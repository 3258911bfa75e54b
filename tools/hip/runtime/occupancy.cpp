#include "tools/hip/runtime/occupancy.h"

#include <algorithm>

namespace wavemma::hip {

int largest_block(const Kernel& kernel) {
  return static_cast<int>(std::min<std::int64_t>(kernel.info().max_block.value_or(kLargestBlock), kLargestBlock));
}

std::size_t most_dynamic_lds(const Kernel& kernel) {
  return std::max<std::int64_t>(kernel.target().instruction_set->memory.lds_bytes - kernel.resources().lds_bytes, 0);
}

int resident_workgroups(const Kernel& kernel, int block, std::size_t lds) {
  if (block > kLargestBlock || lds > most_dynamic_lds(kernel)) return 0;
  const Card& card = card_of(kernel.target());
  const Resources resources = kernel.resources();
  const int words = std::max(resources.vgprs.value_or(1), 1) * kernel.wave() / kernel.target().default_wave;
  const int granules = (words + card.vgpr_granule - 1) / card.vgpr_granule;
  const int waves = card.simds * std::min(card.waves_per_simd, card.vgprs_per_simd / card.vgpr_granule / granules);
  const int by_waves = waves / ((block + kernel.wave() - 1) / kernel.wave());
  const int lds_bytes = static_cast<int>(resources.lds_bytes + lds);
  return lds_bytes == 0 ? by_waves : std::min(by_waves, (card.lds_kib << 10) / lds_bytes);
}

}  // namespace wavemma::hip
