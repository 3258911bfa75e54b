#include "wavemma/validation/problem/gemm_settings.h"

#include <fmt/core.h>

#include <cmath>
#include <initializer_list>
#include <utility>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// Throws Error unless the name is one of the two.
template <class Enum>
Enum named_value(std::string_view what, std::string_view name, const SettingNames& names) {
  if (name == names[0] || name == names[1]) return static_cast<Enum>(name == names[1]);
  throw Error(fmt::format("{} is {} or {}, not '{}'", what, names[0], names[1], excerpt(name)));
}

/// Throws Error for the first setting that was given.
void refuse(std::initializer_list<std::pair<std::string_view, bool>> settings, std::string_view context,
            std::string_view remedy, const Front& front) {
  for (const auto& [keyword, given] : settings) {
    if (given) throw Error(fmt::format("{} cannot be used with {}; add {}", front.option(keyword), context, remedy));
  }
}

double factor(std::string_view keyword, std::optional<double> value, const Front& front) {
  if (!value || std::isfinite(*value)) return value.value_or(1);
  throw Error(fmt::format("{} takes a finite number, not {}", front.option(keyword), *value));
}

Schedule to_schedule(const GemmSettings& settings, const Front& front) {
  if (settings.k_order && settings.k_order->empty()) {
    throw Error(fmt::format("{} is empty; leave it out for the default", front.option("k_order")));
  }
  if (!settings.split_k) {
    refuse({{"split_tile", settings.split_tile.has_value()}, {"reduction", settings.reduction.has_value()}},
           "an unsplit K", front.option("split_k"), front);
  }
  return {.k_order = settings.k_order.value_or(""),
          .swap_operands = settings.swap_operands,
          .split_k = settings.split_k.value_or(1),
          .split_tile = settings.split_tile.value_or(0),
          .reduction = settings.reduction.value_or("ascending"),
          .collapse = named_value<Collapse>("the collapse", settings.collapse.value_or("per-tile"), kCollapseNames)};
}

Epilogue to_epilogue(const GemmSettings& settings, const Front& front) {
  const bool scales = settings.alpha || settings.beta;
  const auto c_entry =
      named_value<CEntry>("C's entry", settings.c_entry.value_or(scales ? "after" : "first"), kCEntryNames);
  const bool after = c_entry == CEntry::kAfter;
  if (!after) {
    refuse({{"beta", settings.beta.has_value()}, {"unfused", settings.unfused}}, "C as the first accumulator",
           front.option("c_entry", "after"), front);
  }
  if (!settings.out_format && !scales && !after && !settings.split_k) {
    refuse({{"rounding", settings.rounding.has_value()}, {"overflow", settings.overflow.has_value()}},
           "the instruction's own result, which is not rounded again", front.option("out_format"), front);
  }
  return {.c_entry = c_entry,
          .alpha = factor("alpha", settings.alpha, front),
          .beta = factor("beta", settings.beta, front),
          .fused = !settings.unfused,
          .format = settings.out_format ? &find_format(*settings.out_format) : nullptr,
          .rounding = {find_rounding(settings.rounding.value_or("nearest-even")),
                       find_overflow(settings.overflow.value_or("infinity"))}};
}

}  // namespace

GemmOptions to_gemm_options(const GemmSettings& settings, const Front& front) {
  return {
      .schedule = to_schedule(settings, front), .epilogue = to_epilogue(settings, front), .threads = settings.threads};
}

OpenChoices unnamed_in(const GemmSettings& settings) {
  return {.k_order = !settings.k_order,
          .split_k = !settings.split_k,
          .split_tile = !settings.split_tile,
          .reduction = !settings.reduction,
          .collapse = !settings.collapse,
          .c_entry = !settings.c_entry,
          .fusion = !settings.unfused};
}

void check_without_c(const GemmSettings& settings, const Front& front) {
  refuse({{"beta", settings.beta.value_or(0) != 0}}, "an absent C", front.option(Operand::kC), front);
}

Rounding find_rounding(std::string_view name) { return named_value<Rounding>("the rounding", name, kRoundingNames); }

Overflow find_overflow(std::string_view name) { return named_value<Overflow>("the overflow", name, kOverflowNames); }

}  // namespace wavemma
