#include "wavemma/validation/diagnose/coarse_rounding.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "wavemma/support/option.h"
#include "wavemma/validation/diagnose/estimator.h"
#include "wavemma/validation/diagnose/parts/parts.h"

namespace wavemma::diagnosis {
namespace {

/// Has the test allow for a coarse rounding while it lives.
class Allowance {
 public:
  Allowance(GemmTest& test, const CoarseRounding& rounding)
      : test_(test), usual_noise_(test.usual_noise), noise_(test.noise) {
    test.set_noise(std::max(noise_, kDeviations * rounding.error), std::max(usual_noise_, rounding.error));
  }
  Allowance(const Allowance&) = delete;
  Allowance& operator=(const Allowance&) = delete;
  ~Allowance() { test_.set_noise(noise_, usual_noise_); }

 private:
  static constexpr double kDeviations = 4;
  GemmTest& test_;
  double usual_noise_;
  double noise_;
};

std::string rest_text(const CoarseRounding& rounding) {
  return fmt::format("What is left is as small as {}.", rounding.text);
}

}  // namespace

std::optional<CoarseRounding> coarse_rounding_of(const GemmTest& test) {
  const Format& type = *test.typed_precision();
  const Format& b = *test.intended.sides[kSideB].values.format;
  if (test.instruction().c->width() != 32 || type.is_integer()) return std::nullopt;
  // A second search would double the time, and a large GEMM seldom has both a gross mistake and an unnamed variant.
  if (test.is_large() && test.options.schedule.split_k == 1 && !resembles_the_product(test)) return std::nullopt;
  if (type.width() == 16 || test.origins.weights.values.present()) {
    const Format& format = type.width() == 16 ? type : b;
    return CoarseRounding{
        std::ldexp(0.5, -format.fraction_bits),
        fmt::format("a few roundings to {}, as of the parts of a split K or of scaled inputs", format.name)};
  }
  if (b != kF32) return std::nullopt;
  return CoarseRounding{std::ldexp(0.5, -2 * kBf16.fraction_bits - 1), "the rounding of bf16x3"};
}

std::optional<SearchResult> mistake_beneath(GemmTest& test, const CoarseRounding& rounding) {
  const Allowance allowance(test, rounding);
  if (wrong_share(test) <= kFewWrong) return std::nullopt;
  std::optional<Confirmation> plain_check;
  const Confirmed found = search_and_confirm(test, plain_check, [] { return false; });
  if (!found.hypothesis || found.hypothesis->flow.harmless) return std::nullopt;
  return SearchResult{{found.hypothesis}, {}, {rest_text(rounding)}};
}

void add_parts_beneath(GemmTest& test, const CoarseRounding& rounding, SearchResult& result) {
  const Allowance allowance(test, rounding);
  const Confirmation check = confirm(test, plain_hypothesis(test));
  if (check.wrong.count == 0) {
    const bool may_be_split = test.options.schedule.split_k == 1 && test.typed_precision()->width() == 16;
    result.observations.insert(
        result.observations.end() - 1,
        fmt::format("No error is larger than {}.{}", rounding.text,
                    may_be_split ? " If the kernel splits K, specify " + mention("split_k") + "." : ""));
  } else if (PartsResult parts = explain_parts(test, check); !parts.causes.empty()) {
    result = {.parts = std::move(parts.causes), .observations = {rest_text(rounding)}};
  }
}

}  // namespace wavemma::diagnosis
