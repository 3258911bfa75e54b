#include "wavemma/validation/patterns/random.h"

#include <algorithm>
#include <bit>
#include <set>

namespace wavemma {

RandomValues::RandomValues(const Format& format) : integer_mask_(format.is_integer() ? format.code_mask() : 0) {
  // The bits that xf32 ignores are filled too: a reference that rounds them is wrong.
  if (!format.is_integer() && format != kF64)
    from_f64_.emplace(container_format(format), EncodeOptions{.overflow = Overflow::kSaturate});
}

Code RandomValues::operator()(Random random) const {
  if (integer_mask_ != 0)
    return static_cast<Code>(std::int64_t{static_cast<std::int16_t>(random.word)}) & integer_mask_;
  const auto field = [&](int number) { return std::int64_t{static_cast<std::uint16_t>(random.word >> (16 * number))}; };
  const std::int64_t sum = field(0) + field(1) + field(2) + field(3) - 2 * 0xffff;
  const std::int64_t units = (sum << 35) + static_cast<std::int64_t>(random[0].word >> 29);
  // With at most 53 bits this is exact, whatever the host's rounding mode.
  const auto code = std::bit_cast<Code>(static_cast<double>(units) * 0x1p-50);
  return from_f64_ ? from_f64_->round</*kToInteger=*/false>(code).code : code;
}

Code random_scale(const Format& format, Random random) {
  const Index one = Index{format.bias} << format.fraction_bits;
  const Index two_binades = Index{2} << format.fraction_bits;
  return random.between(one - two_binades, one + two_binades);
}

std::vector<Index> random_subset(Index limit, Index count, Random random) {
  // Floyd's algorithm.
  std::set<Index> chosen;
  for (Index top = limit - std::min(count, limit); top < limit; ++top) {
    if (!chosen.insert(random[top].between(0, top)).second) chosen.insert(top);
  }
  return {chosen.begin(), chosen.end()};
}

}  // namespace wavemma
