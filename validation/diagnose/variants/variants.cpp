#include "wavemma/validation/diagnose/variants/variants.h"

#include <cmath>

#include "wavemma/validation/diagnose/estimator.h"
#include "wavemma/validation/diagnose/hardware_error.h"

namespace wavemma::diagnosis {

double distance_from(const GemmTest& test, const Dataflow& flow) {
  Estimator estimator(test, flow);
  double errors = 0;
  double sizes = 0;
  for (const Cell cell : test.sample) {
    const Estimate estimate = estimator.estimate(cell).value();
    if (!std::isfinite(estimate.value)) continue;
    errors = std::hypot(errors, test.got_at(cell) - estimate.value);
    sizes = std::hypot(sizes, estimate.size);
  }
  return errors / sizes;
}

bool may_be_variant(const GemmTest& test) {
  constexpr double kFarthest = 0.05;  // None of them loses more.
  const Instruction& i = test.instruction();
  return !test.sums_integers() && i.c->width() != 16 && !i.sparse && !i.is_virtual() &&
         !test.datapath.operation.signs.changes_values() && distance_from(test, test.intended) < kFarthest;
}

bool may_have_atomics(const GemmTest& test) {
  const Format& type = *test.typed_precision();
  return type.width() == 16 && !type.is_integer() && !test.is_flat &&
         distance_from(test, test.intended) < 2 * step_at(type, 1.0);
}

std::optional<Diagnosis> recognise_variant(const GemmTest& test, const OpenChoices& open) {
  if (!may_be_variant(test)) return std::nullopt;
  // Of these, only a sum of 16-bit parts may have so few bits that it looks narrowed.
  std::optional<Diagnosis> found = test.looks_narrowed() ? std::nullopt : recognise_other_operands(test, open);
  if (!found) found = recognise_narrow_parts(test, open);
  if (!found || found->verdict == DiagnosisVerdict::kCannotTell) {
    if (std::optional<Diagnosis> both = recognise_parts_of_other_weights(test, open)) found = std::move(both);
  }
  if (!found && !test.looks_narrowed()) found = recognise_wide_atomics(test, open);
  if (found) found->observations.push_back(describe_precision(test));
  return found;
}

}  // namespace wavemma::diagnosis
