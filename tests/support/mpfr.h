// MPFR as the independent oracle for rounding.
#pragma once

#include <mpfr.h>

#include <algorithm>
#include <cmath>

#include "wavemma/isa/formats/format.h"

namespace wavemma::test {

/// A real number with enough bits to hold any sum of f64 products exactly.
class Real {
 public:
  explicit Real(double value = 0) {
    mpfr_init2(value_, kPrecision);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(value_); }

  void add_product(double a, double b) { mpfr_fma(value_, Real(a).value_, Real(b).value_, value_, MPFR_RNDN); }

  /// Rounded to the format's precision, with its subnormals but with no upper limit.
  [[nodiscard]] double rounded(const Format& format, mpfr_rnd_t mode = MPFR_RNDN) const {
    if (mpfr_regular_p(value_) == 0) return mpfr_get_d(value_, MPFR_RNDN);
    const long unit = std::max<long>(mpfr_get_exp(value_) - 1, format.min_exponent()) - format.fraction_bits;
    Real units;
    mpfr_mul_2si(units.value_, value_, -unit, MPFR_RNDN);
    mpfr_rint(units.value_, units.value_, mode);
    mpfr_mul_2si(units.value_, units.value_, unit, MPFR_RNDN);
    return mpfr_get_d(units.value_, MPFR_RNDN);
  }

 private:
  static constexpr int kPrecision = 4400;
  mpfr_t value_;
};

}  // namespace wavemma::test
