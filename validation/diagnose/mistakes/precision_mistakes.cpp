// Inputs that were flushed, narrowed or rounded on their way, or that kept bits which the instruction drops.

#include <fmt/core.h>

#include <array>
#include <utility>

#include "wavemma/validation/diagnose/mistakes/recoding.h"
#include "wavemma/validation/reference/step_losses.h"

namespace wavemma::diagnosis {
namespace {

// xf32 and f16 have one precision, so they often fit alike. The earlier is named, and only xf32 is a usual choice.
constexpr std::array kFloats{&kBf16,     &kXf32,     &kF16,  &kF32,  &kE4m3Fn, &kE5m2,
                             &kE4m3Fnuz, &kE5m2Fnuz, &kE2m3, &kE3m2, &kE2m1};
constexpr std::array kRoundings{Rounding::kNearestEven, Rounding::kTowardZero};

const char* verb_for(Rounding rounding) { return rounding == Rounding::kTowardZero ? "truncated" : "rounded"; }

void add_flushing(const Scene& scene, Mistakes& mistakes) {
  const std::string fix =
      "Scale small inputs up by a power of two and the result down again, or flush in the reference too.";
  if (flushes_subnormals(scene.datapath, format_of(scene, kSideA))) {
    mistakes.push_back({{CauseKind::kSubnormalFlush,
                         fmt::format("The output counts subnormal inputs, which {} reads as zero on {}.",
                                     scene.instruction().mnemonic, scene.instruction().target->name),
                         fix},
                        [](Story& story) {
                          story.keeps_subnormals = true;
                          story.harmless = story.causes.size() == 1;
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
    mistake.apply = [flush = mistake.apply](Story& story) {
      flush(story);
      story.may_be_void = true;
    };
    mistakes.push_back(mistake);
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
                      [](Story& story) {
                        for (Side& side : story.sides) side.values.format = &kF32;
                      },
                      true});
}

bool loses_values(const Format& from, const Format& to) {
  return to.fraction_bits < from.fraction_bits || to.exponent_bits < from.exponent_bits;
}

PossibleCause narrowing_cause(std::string_view operands, const Format& narrow, Rounding rounding) {
  const std::string text =
      fmt::format("The values of {} were {} to {} on their way.", operands, verb_for(rounding), narrow.name);
  if (narrow == kXf32)
    return {CauseKind::kXf32Truncation, text, "Use the f32 instruction instead of xf32, or expect its error."};
  return {CauseKind::kNarrowedInput, text, "Remove that conversion, or make it in the reference too."};
}

Recode through(const Format& narrow, Rounding rounding, const Format& to) {
  return [&narrow, rounding, &to](const Format& from, Code code) {
    return converted(narrow, converted(from, code, narrow, rounding), to);
  };
}

void add_narrowings(const Scene& scene, Mistakes& mistakes) {
  for (const Format* narrow : kFloats) {
    for (const Rounding rounding : kRoundings) {
      for (const auto& [name, sides] : kChoicesOfSides) {
        if (!loses_values(format_of(scene, sides.front()), *narrow) &&
            !loses_values(format_of(scene, sides.back()), *narrow))
          continue;
        mistakes.push_back(recoding(
            narrowing_cause(name, *narrow, rounding), sides,
            [narrow, rounding](const Format& own, Code code) {
              return converted(*narrow, converted(own, code, *narrow, rounding), own);
            },
            sides.size() == 2 && narrow->width() >= 16));
      }
      const Feed& c = scene.truth.c;
      if (!c.present() || narrow->width() < 16 || !loses_values(*c.format, *narrow)) continue;
      PossibleCause cause = narrowing_cause("C", *narrow, rounding);
      cause.kind = CauseKind::kNarrowedInput;
      mistakes.push_back({cause, [codes = through(*narrow, rounding, *c.format)](Story& story) {
                            story.c = recoded(story.c, *story.c.format, codes);
                          }});
    }
  }
}

/// Other ways from the user's values to the operands than rounding to nearest.
void add_other_roundings(const Scene& scene, Mistakes& mistakes) {
  const auto from_unrounded = [&](PossibleCause cause, const std::vector<int>& sides, const Format* narrow,
                                  Rounding rounding) {
    std::array<Feed, 2> feeds;
    for (const int side : sides) {
      const Format& own = format_of(scene, side);
      if (!scene.unrounded[side].present()) return;
      feeds[side] = recoded(scene.unrounded[side], own, through(narrow != nullptr ? *narrow : own, rounding, own));
    }
    mistakes.push_back({std::move(cause), [feeds, sides](Story& story) {
                          for (const int side : sides) story.sides[side].values = feeds[side];
                        }});
  };
  const auto& unrounded = scene.unrounded;
  if (!unrounded[kSideA].present() && !unrounded[kSideB].present()) return;
  mistakes.push_back({{CauseKind::kHostReference,
                       fmt::format("The output is the product of the inputs as given, before they were rounded to {}.",
                                   format_of(scene, unrounded[kSideA].present() ? kSideA : kSideB).name),
                       "Round the inputs once, and give the same values to the kernel and to its reference."},
                      [&scene](Story& story) {
                        for (const int side : kSides) {
                          Feed& values = story.sides[side].values;
                          if (scene.unrounded[side].present() && values == scene.truth.sides[side].values)
                            values = scene.unrounded[side];
                        }
                        story.harmless = story.causes.size() == 1;
                      },
                      true});
  for (const auto& [name, sides] : kChoicesOfSides) {
    const Format& own = format_of(scene, sides.front());
    from_unrounded(narrowing_cause(name, own, Rounding::kTowardZero), sides, nullptr, Rounding::kTowardZero);
    for (const Format* narrow : kFloats) {
      if (!loses_values(own, *narrow)) continue;
      for (const Rounding rounding : kRoundings)
        from_unrounded(narrowing_cause(name, *narrow, rounding), sides, narrow, rounding);
    }
  }
}

}  // namespace

void add_precision_mistakes(const Scene& scene, Mistakes& mistakes) {
  if (format_of(scene, kSideA).is_integer()) return;
  add_flushing(scene, mistakes);
  if (format_of(scene, kSideA) == kXf32) add_untruncated(mistakes);
  add_other_roundings(scene, mistakes);
  add_narrowings(scene, mistakes);
}

}  // namespace wavemma::diagnosis
