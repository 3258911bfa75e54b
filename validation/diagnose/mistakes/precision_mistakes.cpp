// Inputs that were flushed, narrowed or rounded on their way, or that kept bits which the instruction drops.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/validation/diagnose/mistakes/recoding.h"
#include "wavemma/validation/reference/step_losses.h"

namespace wavemma::diagnosis {
namespace {

struct Narrowing {
  const Format* format;
  Rounding rounding;
};

bool has_xf32(const GemmTest& test) {
  return std::ranges::any_of(instructions_of(*test.instruction().target),
                             [](const Instruction& row) { return *row.a == kXf32; });
}

/// The likeliest first. xf32 and f16 have one precision and often fit alike, so xf32 goes first only where an
/// instruction of the target truncates to it.
std::vector<Narrowing> narrowings(const GemmTest& test) {
  std::vector<Narrowing> all;
  for (const Format* format :
       {&kBf16, &kF16, &kXf32, &kF32, &kE4m3Fn, &kE5m2, &kE4m3Fnuz, &kE5m2Fnuz, &kE2m3, &kE3m2, &kE2m1}) {
    for (const Rounding rounding : {Rounding::kNearestEven, Rounding::kTowardZero}) all.push_back({format, rounding});
  }
  const auto truncation_to = [&](const Format& format) {
    return std::ranges::find(all, &format, &Narrowing::format) + 1;
  };
  if (has_xf32(test)) std::iter_swap(truncation_to(kF16), truncation_to(kXf32));
  return all;
}

const char* verb_for(Rounding rounding) { return rounding == Rounding::kTowardZero ? "truncated" : "rounded"; }

void add_flushing(const GemmTest& test, Mistakes& mistakes) {
  const std::string fix =
      "Scale small inputs up by a power of two and the result down again, or flush in the reference too.";
  if (flushes_subnormals(test.datapath, format_of(test, kSideA))) {
    mistakes.push_back({{CauseKind::kSubnormalFlush,
                         fmt::format("The output counts subnormal inputs, which {} reads as zero on {}.",
                                     test.instruction().mnemonic, test.instruction().target->name),
                         fix},
                        [](Dataflow& flow) {
                          flow.keeps_subnormals = true;
                          flow.harmless = flow.causes.size() == 1;
                        },
                        true});
  }
  for (const auto& [name, sides] : kChoicesOfSides) {
    Mistake mistake = recoding(
        {CauseKind::kSubnormalFlush, fmt::format("The subnormal values of {} are read as zero.", name), fix}, sides,
        [](const Format& own, Code code) {
          const bool keeps_sign = own.specials != Specials::kNanAtNegativeZero;
          return decode(own, code).is_subnormal() ? code & (keeps_sign ? own.sign_bit() : 0) : code;
        },
        sides.size() == 2);
    mistake.apply = [flush = mistake.apply](Dataflow& flow) {
      flush(flow);
      flow.may_be_constant = true;
    };
    mistakes.push_back(mistake);
  }
}

/// A quantiser that was written for FNUZ, and still clamps where that ends.
void add_fnuz_limits(const GemmTest& test, Mistakes& mistakes) {
  for (const auto& [name, sides] : kChoicesOfSides) {
    if (format_of(test, sides.front()) != kE4m3Fn || format_of(test, sides.back()) != kE4m3Fn) continue;
    for (const double limit : {240.0, 224.0}) {
      mistakes.push_back(recoding(
          {CauseKind::kNarrowedInput,
           fmt::format("The values of {} are clamped at {:g}, as for e4m3fnuz.", name, limit),
           "Clamp at 448, the largest value of e4m3fn, or scale for the same limit."},
          sides,
          [limit](const Format& own, Code code) {
            return encode(own, std::clamp(to_double(own, code), -limit, limit));
          },
          false));
    }
  }
}

/// The instruction ignores the low bits of its words; whoever made the output did not.
void add_untruncated(Mistakes& mistakes) {
  const auto cause = [](std::string_view what) {
    return PossibleCause{
        CauseKind::kXf32Truncation,
        fmt::format("The instruction drops the low 13 bits of each input, but in the output they {}.", what),
        "Clear those bits in the reference, or round the inputs to xf32 before the instruction."};
  };
  for (const auto& [name, sides] : kChoicesOfSides) {
    mistakes.push_back(recoding(
        cause(fmt::format("are rounded to nearest, in {}", name)), sides,
        [](const Format&, Code code) { return converted(kF32, code, kXf32); }, sides.size() == 2));
  }
  mistakes.push_back(recoding(
      cause("are rounded to nearest, ties away from zero"), {kSideA, kSideB},
      [](const Format&, Code code) {
        return decode(kF32, code).is_finite() ? code + (1 << (kXf32.ignored_bits - 1)) : code;
      },
      false));
  mistakes.push_back({cause("count in full"),
                      [](Dataflow& flow) {
                        for (Side& side : flow.sides) side.values.format = &kF32;
                      },
                      true});
}

bool loses_values(const Format& from, const Format& to) {
  return to.fraction_bits < from.fraction_bits || to.exponent_bits < from.exponent_bits;
}

PossibleCause narrowing_cause(std::string_view operands, const Format& narrow, Rounding rounding,
                              bool may_be_instruction) {
  const std::string text =
      fmt::format("The values of {} were {} to {} on their way.", operands, verb_for(rounding), narrow.name);
  if (narrow == kXf32 && may_be_instruction)
    return {CauseKind::kXf32Truncation, text, "Use the f32 instruction instead of xf32, or expect its error."};
  return {CauseKind::kNarrowedInput, text, "Remove that conversion, or make it in the reference too."};
}

Recode through(const Format& narrow, Rounding rounding, const Format& to) {
  return [&narrow, rounding, &to](const Format& from, Code code) {
    return converted(narrow, converted(from, code, narrow, rounding), to);
  };
}

void add_narrowings(const GemmTest& test, Mistakes& mistakes) {
  for (const Narrowing& narrowing : narrowings(test)) {
    const Format& narrow = *narrowing.format;
    for (const auto& [name, sides] : kChoicesOfSides) {
      if (!loses_values(format_of(test, sides.front()), narrow) && !loses_values(format_of(test, sides.back()), narrow))
        continue;
      mistakes.push_back(recoding(
          narrowing_cause(name, narrow, narrowing.rounding, has_xf32(test)), sides,
          [narrowing](const Format& own, Code code) {
            return converted(*narrowing.format, converted(own, code, *narrowing.format, narrowing.rounding), own);
          },
          sides.size() == 2 && narrow.width() >= 16));
    }
    const Loader& c = test.intended.c;
    if (!c.present() || narrow.width() < 16 || !loses_values(*c.format, narrow)) continue;
    mistakes.push_back({narrowing_cause("C", narrow, narrowing.rounding, /*may_be_instruction=*/false),
                        [codes = through(narrow, narrowing.rounding, *c.format)](Dataflow& flow) {
                          flow.c = recoded(flow.c, *flow.c.format, codes);
                        }});
  }
}

/// Other ways from the user's values to the operands than rounding to nearest.
void add_other_roundings(const GemmTest& test, Mistakes& mistakes) {
  const auto from_unrounded = [&](PossibleCause cause, const std::vector<int>& sides, const Format* narrow,
                                  Rounding rounding) {
    std::array<Loader, 2> loaders;
    for (const int side : sides) {
      const Format& own = format_of(test, side);
      if (!test.unrounded[side].present()) return;
      loaders[side] = recoded(test.unrounded[side], own, through(narrow != nullptr ? *narrow : own, rounding, own));
    }
    mistakes.push_back({std::move(cause), [loaders, sides](Dataflow& flow) {
                          for (const int side : sides) flow.sides[side].values = loaders[side];
                        }});
  };
  const auto& unrounded = test.unrounded;
  if (!unrounded[kSideA].present() && !unrounded[kSideB].present()) return;
  mistakes.push_back({{CauseKind::kHostReference,
                       fmt::format("The output is the product of the inputs as given, before they were rounded to {}.",
                                   format_of(test, unrounded[kSideA].present() ? kSideA : kSideB).name),
                       "Round the inputs once, and give the same values to the kernel and to its reference."},
                      [&test](Dataflow& flow) {
                        for (const int side : kSides) {
                          Loader& values = flow.sides[side].values;
                          if (test.unrounded[side].present() && values == test.intended.sides[side].values)
                            values = test.unrounded[side];
                        }
                        flow.harmless = flow.causes.size() == 1;
                      },
                      true});
  for (const auto& [name, sides] : kChoicesOfSides) {
    const Format& own = format_of(test, sides.front());
    from_unrounded(narrowing_cause(name, own, Rounding::kTowardZero, has_xf32(test)), sides, nullptr,
                   Rounding::kTowardZero);
    for (const auto& [narrow, rounding] : narrowings(test)) {
      if (loses_values(own, *narrow))
        from_unrounded(narrowing_cause(name, *narrow, rounding, has_xf32(test)), sides, narrow, rounding);
    }
  }
}

}  // namespace

void add_precision_mistakes(const GemmTest& test, Mistakes& mistakes) {
  if (format_of(test, kSideA).is_integer()) return;
  add_flushing(test, mistakes);
  if (format_of(test, kSideA) == kXf32) add_untruncated(mistakes);
  add_other_roundings(test, mistakes);
  add_narrowings(test, mistakes);
  add_fnuz_limits(test, mistakes);
}

}  // namespace wavemma::diagnosis
