#include "wavemma/validation/diagnose/mistakes/recoding.h"

#include <utility>

namespace wavemma::diagnosis {

Code converted(const Format& from, Code code, const Format& to, Rounding rounding) {
  const Number value = decode(from, code);
  if (value.is_nan() && !to.has_nan()) return 0;
  return encode(to, value, {rounding, to.width() >= 16 ? Overflow::kInfinity : Overflow::kSaturate});
}

Feed recoded(const Feed& feed, const Format& format, Recode codes) {
  Feed result = feed.with([feed, codes = std::move(codes)](At at) { return codes(*feed.format, feed(at)); });
  result.format = &format;
  return result;
}

Mistake recoding(PossibleCause cause, std::vector<int> sides, Recode codes, bool common) {
  return {std::move(cause),
          [sides = std::move(sides), codes = std::move(codes)](Story& story) {
            for (const int side : sides) {
              Feed& values = story.sides[side].values;
              values = recoded(values, *values.format, codes);
            }
          },
          common};
}

const Format& format_of(const Scene& scene, int side) { return *scene.truth.sides[side].values.format; }

}  // namespace wavemma::diagnosis
