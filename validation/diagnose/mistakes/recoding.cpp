#include "wavemma/validation/diagnose/mistakes/recoding.h"

#include <utility>

namespace wavemma::diagnosis {

Code converted(const Format& from, Code code, const Format& to, Rounding rounding) {
  const Number value = decode(from, code);
  if (value.is_nan() && !to.has_nan()) return 0;
  return encode(to, value, {rounding, to.width() >= 16 ? Overflow::kInfinity : Overflow::kSaturate});
}

double rounded_in(const Format& format, double value, Rounding rounding) {
  return to_double(format, encode(format, value, {rounding}));
}

Loader recoded(const Loader& loader, const Format& format, Recode codes) {
  Loader result =
      loader.with([loader, codes = std::move(codes)](Coord at) { return codes(*loader.format, loader(at)); });
  result.format = &format;
  return result;
}

Mistake recoding(PossibleCause cause, std::vector<int> sides, Recode codes, bool common) {
  return {std::move(cause),
          [sides = std::move(sides), codes = std::move(codes)](Dataflow& flow) {
            for (const int side : sides) {
              Loader& values = flow.sides[side].values;
              values = recoded(values, *values.format, codes);
            }
          },
          common};
}

const Format& format_of(const GemmTest& test, int side) { return *test.intended.sides[side].values.format; }

}  // namespace wavemma::diagnosis
