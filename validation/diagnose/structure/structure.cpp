#include "wavemma/validation/diagnose/structure/structure.h"

#include "wavemma/validation/diagnose/structure/errors.h"

namespace wavemma::diagnosis {

Structure find_structure(const GemmTest& test, const Matrix& right, const Grid& block) {
  if (test.is_flat || test.intended.k == 0) return {};
  Estimator estimator(test, test.intended);
  const Errors errors(estimator, right, block);
  for (const auto fit : {fit_zero_point, fit_added_term, fit_line_factors, fit_group_shifts, fit_scale_rounding}) {
    test.report_progress(0);
    if (std::optional<PossibleCause> cause = fit(errors)) return {std::move(cause)};
  }
  Structure foreign = fit_foreign_values(errors);
  if (foreign.cause) return foreign;
  Structure rank = fit_low_rank(errors);
  rank.remarks.insert(rank.remarks.begin(), foreign.remarks.begin(), foreign.remarks.end());
  return rank;
}

}  // namespace wavemma::diagnosis
