#include "wavemma/validation/reference/tolerance.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "wavemma/validation/reference/step_losses.h"

namespace wavemma {
namespace {

/// Standard deviations of scatter that are allowed. A normal variable exceeds six once in 500 million draws.
constexpr double kDeviations = 6;
/// The partial sums of another order average at most this many norms of the terms, as those of a random walk do.
constexpr double kWalkNorms = 3;
/// Roundings after the chain: alpha, beta, their products, and the addition of C.
constexpr double kEpilogueRoundings = 4;
/// Those of a promotion: to f32, by each scale, and into the total.
constexpr double kPromotionRoundings = 4;
/// A loss must be this many tolerances to count as shown. Then four in five elements of a lost tile fall outside.
constexpr double kShownTolerances = 4;

double epsilon(const Format& format) { return std::ldexp(1.0, -format.fraction_bits); }
double least_normal(const Format& format) { return std::ldexp(1.0, format.min_exponent()); }
double largest_value(const Format& format) { return to_double(format, format.largest()); }
int significant_bits(const Format& format) {
  return format.is_integer() ? format.integer_bits : format.fraction_bits + 1;
}

/// NaNs are all alike, and so are the zeros.
bool is_same_value(double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); }

double rounded_to(const Format& format, double value, EncodeOptions options) {
  return std::isnan(value) ? value : to_double(format, encode(format, value, options));
}

/// Whether no product of these formats has a bit this far below another's leading one.
bool products_fit(const Operation& operation, int bits) {
  const auto span = [](const Format& f) { return f.max_exponent() - f.min_exponent() + f.fraction_bits; };
  const bool has_plain_scales =
      !operation.instruction->scaled() || (*operation.scale_a == kE8m0 && *operation.scale_b == kE8m0);
  return has_plain_scales && span(*operation.a) + span(*operation.b) <= bits;
}

/// What cutting products on a common grid scatters, over the terms' norm. A cut loses up to one step of the grid, in
/// either direction, and the grid lies on average a factor of root 2 further below the largest product than stated.
double alignment_scatter(const Operation& operation, const Arithmetic& model) {
  const StepLosses losses = losses_of(model);
  if (!losses.product_bits || !losses.merge_bits) return 0;
  const int bits = products_fit(operation, *losses.product_bits) ? *losses.merge_bits
                                                                 : std::min(*losses.product_bits, *losses.merge_bits);
  const double length = model.step_length == 0 ? operation.instruction->products() : model.step_length;
  return kDeviations * std::ldexp(std::sqrt((length / losses.groups + 1) / 6), -bits);
}

/// Assumed arithmetic may in truth align as any model does. Grids coarser than f32's precision are known only for
/// factors of 8 bits or fewer.
double alignment_scatter(const Datapath& datapath) {
  const Operation& operation = datapath.operation;
  double scatter = alignment_scatter(operation, datapath.arithmetic);
  if (operation.evidence.arithmetic != Grade::kAssumed || *operation.instruction->d == kF64) return scatter;
  const bool narrow = operation.a->width() <= 8 && operation.b->width() <= 8;
  for (const Arithmetic& model : arithmetic_models()) {
    if (narrow || losses_of(model).product_bits > kF32.fraction_bits)
      scatter = std::max(scatter, alignment_scatter(operation, model));
  }
  return scatter;
}

}  // namespace

double rounding_scatter(const Format& format, double count) {
  // An error that is uniform over one ulp has a variance of a twelfth of its square.
  return kDeviations * epsilon(format) * std::sqrt((count + kEpilogueRoundings) / 12);
}

const Format& wide_format(const Instruction& instruction, const Format& output) {
  return *instruction.c == kF64 && (output == kF64 || output.is_integer()) ? kF64 : kF32;
}

Tolerance::Tolerance(const Datapath& datapath, Index k, const GemmOptions& options, const Format& output)
    : operation_(datapath.operation),
      epilogue_(options.epilogue),
      k_(static_cast<double>(k)),
      declared_(&result_format(datapath, epilogue_)),
      output_(&output),
      wide_(&wide_format(*operation_.instruction, output)) {
  const Instruction& i = *operation_.instruction;
  const bool is_short = i.c->width() == 16;
  // Rounding in 16 bits is so coarse that a tolerance which shows a lost tile still hides most other faults.
  shown_share_ = std::min(1.0, (is_short ? 1 : std::max(i.k, kShortestTile)) / k_);
  const Schedule& schedule = options.schedule;
  for (const Format* format : {schedule.part_format, schedule.reduction_format}) {
    if (format == nullptr) continue;
    part_rounding_ = std::max(part_rounding_, rounding_scatter(*format, schedule.split_k));
    has_narrow_parts_ = has_narrow_parts_ || format->width() == 16;
  }
  if (i.c->is_integer()) {
    wide_rounding_ = rounding_scatter(*wide_, kPromotionRoundings * std::ceil(k_ / i.k));
    return;
  }
  const StepLosses losses = losses_of(datapath.arithmetic);
  const double products = i.sparse ? k_ / 2 : k_;
  const double roundings = is_short ? std::ceil(products / datapath.step_length()) : products;
  if (!losses.complements)
    exact_bits_ = std::min(i.c->fraction_bits, losses.running_bits.value_or(i.c->fraction_bits)) + 1;
  wide_rounding_ = rounding_scatter(*wide_, products);
  own_rounding_ = rounding_scatter(*i.c, roundings);
  alignment_ = alignment_scatter(datapath);

  // A floor or a truncation loses half a step of its grid on average, and these losses add up in full.
  if (losses.running_bits) {
    drift_ = std::ldexp(products / 2, -*losses.running_bits);
    own_rounding_ = std::max(own_rounding_,
                             std::ldexp(rounding_scatter(kF32, products), kF32.fraction_bits - *losses.running_bits));
  }
  if (losses.truncates_bf16 && *i.c == kBf16) drift_ += roundings / 2 * epsilon(kBf16);
  if (flushes_subnormals(datapath, kF32)) underflow_ = products * least_normal(kF32) * std::abs(epilogue_.alpha);

  // A chain that narrows at its end does so before the epilogue, where the store's rounding does not cover it.
  const bool is_followed =
      options.schedule.split_k > 1 || *declared_ != *i.d || epilogue_.c_entry == CEntry::kAfter || epilogue_.alpha != 1;
  if (*i.d != *i.c && is_followed) early_narrowing_ = epsilon(*i.d);
}

double Tolerance::stored(double sum) const {
  const double declared = rounded_to(*declared_, sum, epilogue_.rounding);
  // An array of integers is no reason to round, or to saturate.
  return output_->is_integer() ? declared : rounded_to(*output_, declared, epilogue_.rounding);
}

int Tolerance::stored_bits() const { return std::min(significant_bits(*declared_), significant_bits(*output_)); }

Tolerance::Scatter Tolerance::scatter(double exact, const SumSizes& sizes) const {
  const Format& accumulator = *operation_.instruction->c;
  // If every partial sum of every order has at most these bits, nothing is ever rounded.
  const auto is_exact_in = [&](int bits) {
    return epilogue_.alpha == 1 && epilogue_.beta == 1 &&
           std::sqrt(k_) * sizes.norm + std::abs(sizes.c) <= std::ldexp(sizes.unit, bits);
  };
  // A sum that grows steadily has partial sums of this size, even if the given order takes its large terms last.
  const double steady = std::abs(exact - sizes.c) / std::numbers::sqrt3;
  const double partial = std::max(sizes.running, steady) + sizes.norm + std::abs(sizes.c);
  const double walk = kWalkNorms * sizes.norm + std::abs(sizes.c);

  Scatter result{.own = alignment_ * sizes.norm + early_narrowing_ * (std::abs(exact) + walk) +
                        part_rounding_ * partial + underflow_};
  if (!is_exact_in(significant_bits(*wide_))) result.wide = wide_rounding_ * std::max(partial, least_normal(*wide_));
  if (!exact_bits_ || !is_exact_in(*exact_bits_))
    result.own += own_rounding_ * std::max(partial, least_normal(accumulator)) + drift_ * walk;
  return result;
}

bool Tolerance::covers(double got, double low, double high) const {
  if (low <= got && got <= high) return true;
  const double least = stored(low);
  const double most = stored(high);
  if (is_same_value(got, least) || is_same_value(got, most)) return true;
  // A format without infinities overflows to NaN.
  return (std::isnan(least) ? low < 0 : least <= got) && (std::isnan(most) ? high > 0 : got <= most) &&
         std::isfinite(got);
}

bool Tolerance::could_hide_a_loss(double tolerance, double exact, const SumSizes& sizes) const {
  // Terms of mixed signs add up like a random walk, and those of one sign in full.
  const double loss = std::max(sizes.norm * std::sqrt(shown_share_), std::abs(exact - sizes.c) * shown_share_);
  return !std::isfinite(tolerance) || kShownTolerances * tolerance > loss * std::sqrt(sizes.quietest);
}

ElementCheck Tolerance::check_integer(double got, double model, const SumSizes& sizes) const {
  // Only a sum that saturates on its way depends on the order.
  const double magnitudes = std::sqrt(k_) * sizes.norm;
  const bool order_matters = operation_.saturate && magnitudes + std::abs(sizes.c) > largest_value(kI32) &&
                             std::abs(got - model) <= magnitudes;
  return {order_matters ? Closeness::kUndecided : Closeness::kOutside, model};
}

ElementCheck Tolerance::check_not_finite(double got, double model, double exact) const {
  // The exact sum cannot tell a sparse operand's stored zero, which makes NaN of an infinity, from an absent value.
  if (operation_.instruction->sparse)
    return {std::isfinite(got) && std::isfinite(model) ? Closeness::kUndecided : Closeness::kOutside, model};
  return {is_same_value(got, stored(exact)) ? Closeness::kWithin : Closeness::kOutside, model};
}

ElementCheck Tolerance::check(double got, double model, double exact, const SumSizes& sizes) const {
  if (is_same_value(got, stored(model))) return {Closeness::kEqual, model};
  if (operation_.signs.changes_values()) return {Closeness::kUndecided, model};
  if (operation_.instruction->c->is_integer() && !sizes.float_scales) return check_integer(got, model, sizes);
  if (!std::isfinite(exact)) return check_not_finite(got, model, exact);
  if (is_same_value(got, stored(exact))) return {Closeness::kWithin, exact};

  const Scatter reach = scatter(exact, sizes);
  const double wide = reach.wide;
  const double own = reach.own;
  const auto found = [&](double tolerance, double reference) {
    const bool hides =
        !std::isfinite(model) || (has_narrow_parts_ && tolerance > wide) || could_hide_a_loss(tolerance, exact, sizes);
    return ElementCheck{hides ? Closeness::kUndecided : Closeness::kWithin, reference, tolerance};
  };
  if (covers(got, exact - wide, exact + wide)) return found(wide, exact);
  ElementCheck result{Closeness::kOutside, model, own};
  if (std::isfinite(model)) {
    if (covers(got, model - own, model + own)) return found(own, model);
    const auto [low, high] = std::minmax(model, exact);
    const double both = high - low + own;
    if (covers(got, low - own, high + own)) return found(both, exact);
    result = {Closeness::kOutside, low / 2 + high / 2, (high - low) / 2 + own};
  }
  // The order decides whether a partial sum overflows, and which infinities meet.
  const double peak = 2 * sizes.running + kWalkNorms * sizes.norm + std::abs(sizes.c);
  const bool may_overflow = peak > largest_value(*operation_.instruction->c) * std::abs(epilogue_.alpha);
  if (may_overflow && !std::isfinite(got)) result.closeness = Closeness::kUndecided;
  return result;
}

}  // namespace wavemma
