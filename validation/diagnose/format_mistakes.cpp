// Codes that were read as another format, or rounded on their way to the instruction.

#include <fmt/core.h>

#include <array>
#include <utility>

#include "wavemma/validation/diagnose/mistakes.h"

namespace wavemma::diagnosis {
namespace {

using Recode = std::function<Code(const Format&, Code)>;

struct Sides {
  const char* name;
  std::vector<int> sides;
};
const std::array<Sides, 3> kChoicesOfSides{{{"A and B", {kSideA, kSideB}}, {"A", {kSideA}}, {"B", {kSideB}}}};

constexpr std::array kFloats{&kBf16,     &kF16,      &kXf32, &kF32,  &kE4m3Fn, &kE5m2,
                             &kE4m3Fnuz, &kE5m2Fnuz, &kE2m3, &kE3m2, &kE2m1};
constexpr std::array kRoundings{Rounding::kNearestEven, Rounding::kTowardZero};

const char* name_of(Rounding rounding) { return rounding == Rounding::kTowardZero ? "truncated" : "rounded"; }

/// As a conversion instruction does it.
Code converted(const Format& from, Code code, const Format& to, Rounding rounding = Rounding::kNearestEven) {
  const Number value = decode(from, code);
  if (value.is_nan() && !to.has_nan()) return 0;
  return encode(to, value, {rounding, to.width() >= 16 ? Overflow::kInfinity : Overflow::kSaturate});
}

/// `codes` gives codes of `format` for those of the feed.
Feed recoded(const Feed& feed, const Format& format, Recode codes) {
  Feed result = feed.with([feed, codes = std::move(codes)](At at) { return codes(*feed.format, feed(at)); });
  result.format = &format;
  return result;
}

Mistake recoding(Cause cause, std::vector<int> sides, Recode codes, bool common) {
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

/// The format, and the others whose codes are as wide.
std::vector<const Format*> look_alikes(const Format& format) {
  std::vector<const Format*> formats{&format};
  for (const Format* other : all_formats()) {
    const bool same_kind = format.is_integer() ? other->is_integer() : !other->is_integer() && other->is_signed;
    if (same_kind && other->width() == format.width() && format.width() <= 16 && *other != format)
      formats.push_back(other);
  }
  return formats;
}

/// `stored`: the values were encoded in the other formats. Otherwise the codes are read as these.
Mistake misreading(const Scene& scene, const std::array<const Format*, 2>& others, bool stored) {
  std::string text;
  bool only_encoding = true;
  for (const int side : kSides) {
    const Format& own = format_of(scene, side);
    if (*others[side] == own) continue;
    only_encoding = only_encoding && own.width() == 8 && own.exponent_bits == others[side]->exponent_bits;
    text += fmt::format("{}{} is stored as {} but read as {}", text.empty() ? "" : ", and ", side_name(side),
                        (stored ? others[side] : &own)->name, (stored ? &own : others[side])->name);
  }
  const std::string expected = fmt::format("{} x {}", format_of(scene, kSideA).name, format_of(scene, kSideB).name);
  Cause cause{"wrong-format", text + ".",
              "Make the data's type, the instruction and its format modifiers agree; " + expected + " is expected."};
  if (others[kSideA]->is_integer()) {
    cause = {"signedness", text + ".",
             "Give each operand its true signedness; on iu8 and iu4 instructions a bit of neg_lo marks it as signed."};
  } else if (only_encoding) {
    cause = {"fp8-encoding", text + "; the same byte is worth twice as much in OCP as in FNUZ.",
             "Convert the data, and the reference, to the encoding that this instruction reads: " + expected + "."};
  }
  return {cause,
          [others, stored](Story& story) {
            for (const int side : kSides) {
              Feed& values = story.sides[side].values;
              const Format& other = *others[side];
              if (other == *values.format) continue;
              if (stored) {
                values = recoded(values, *values.format,
                                 [&other](const Format& own, Code code) { return converted(own, code, other); });
              } else if (other.width() == values.format->width()) {
                values.format = &other;
              }
            }
            // One special code in each line makes every element NaN.
            story.may_be_void = others[kSideA]->width() == 8 && !others[kSideA]->is_integer();
          },
          only_encoding || others[kSideA]->width() == 16};
}

void add_misreadings(const Scene& scene, Mistakes& mistakes) {
  Mistakes rarer;
  for (const Format* b : look_alikes(format_of(scene, kSideB))) {
    for (const Format* a : look_alikes(format_of(scene, kSideA))) {
      if (*a == format_of(scene, kSideA) && *b == format_of(scene, kSideB)) continue;
      for (const bool stored : {false, true}) {
        if (stored && a->is_integer()) continue;
        Mistake mistake = misreading(scene, {a, b}, stored);
        (mistake.common ? mistakes : rarer).push_back(std::move(mistake));
      }
    }
  }
  mistakes.insert(mistakes.end(), rarer.begin(), rarer.end());

  for (const auto& [name, sides] : kChoicesOfSides) {
    const Feed& scales = scene.truth.sides[sides.front()].scales;
    for (const Format* other : {&kE8m0, &kE4m3Fn, &kE5m3}) {
      if (!scales.present() || *other == *scales.format) continue;
      mistakes.push_back(
          {{"wrong-format",
            fmt::format("The scales of {} are {}, but are read as {}.", name, scales.format->name, other->name),
            "Set the instruction's scale format modifiers to the scales' format."},
           [other, chosen = sides](Story& story) {
             for (const int side : chosen) story.sides[side].scales.format = other;
           }});
    }
  }
}

void add_flushing(const Scene& scene, Mistakes& mistakes) {
  const std::string fix =
      "Scale small inputs up by a power of two and the result down again, or flush in the reference too.";
  if (scene.model_bound.flushes_anything()) {
    mistakes.push_back({{"subnormal-flush",
                         fmt::format("The output counts subnormal inputs, which {} reads as zero on {}.",
                                     scene.instruction().mnemonic, scene.instruction().target->name),
                         fix},
                        [](Story& story) { story.keeps_subnormals = true; },
                        true});
  }
  for (const auto& [name, sides] : kChoicesOfSides) {
    Mistake mistake = recoding(
        {"subnormal-flush", fmt::format("The subnormal values of {} are read as zero.", name), fix}, sides,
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
    return Cause{"xf32-truncation",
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

Cause narrowing_cause(std::string_view operands, const Format& narrow, Rounding rounding) {
  const std::string text =
      fmt::format("The values of {} were {} to {} on their way.", operands, name_of(rounding), narrow.name);
  if (narrow == kXf32)
    return {"xf32-truncation", text, "Use the f32 instruction instead of xf32, or expect its error."};
  return {"narrowed-input", text, "Remove that conversion, or make it in the reference too."};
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
      Cause cause = narrowing_cause("C", *narrow, rounding);
      cause.name = "narrowed-input";
      mistakes.push_back({cause, [codes = through(*narrow, rounding, *c.format)](Story& story) {
                            story.c = recoded(story.c, *story.c.format, codes);
                          }});
    }
  }
}

/// Other ways from the user's values to the operands than rounding to nearest.
void add_other_roundings(const Scene& scene, Mistakes& mistakes) {
  const auto from_unrounded = [&](Cause cause, const std::vector<int>& sides, const Format* narrow, Rounding rounding) {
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
  mistakes.push_back({{"host-reference",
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

/// The user's values, encoded straight to the other fp8 encoding. Its range and its subnormals differ from the
/// operand's.
void add_other_encodings(const Scene& scene, Mistakes& mistakes) {
  for (const auto& [name, sides] : kChoicesOfSides) {
    std::array<const Format*, 2> others{&format_of(scene, kSideA), &format_of(scene, kSideB)};
    std::array<Feed, 2> feeds;
    for (const int side : sides) {
      const Format& own = format_of(scene, side);
      for (const Format* other : look_alikes(own)) {
        if (*other == own || other->exponent_bits != own.exponent_bits || !scene.unrounded[side].present()) continue;
        others[side] = other;
        feeds[side] = recoded(scene.unrounded[side], own,
                              [other](const Format& from, Code code) { return converted(from, code, *other); });
      }
    }
    if (!feeds[sides.front()].present() || !feeds[sides.back()].present()) continue;
    mistakes.push_back({misreading(scene, others, true).cause,
                        [feeds, chosen = sides](Story& story) {
                          for (const int side : chosen) story.sides[side].values = feeds[side];
                          story.may_be_void = true;
                        },
                        true});
  }
}

}  // namespace

void add_format_mistakes(const Scene& scene, Mistakes& mistakes) {
  add_misreadings(scene, mistakes);
  if (format_of(scene, kSideA).is_integer()) return;
  mistakes.push_back(recoding(
      {"constant-factor", "The products have the wrong sign.", "Check the modifiers that negate an operand."}, {kSideA},
      [](const Format& own, Code code) { return decode(own, code).is_zero() ? code : code ^ own.sign_bit(); }, false));
  add_other_encodings(scene, mistakes);
  add_flushing(scene, mistakes);
  if (format_of(scene, kSideA) == kXf32) add_untruncated(mistakes);
  add_other_roundings(scene, mistakes);
  add_narrowings(scene, mistakes);
}

}  // namespace wavemma::diagnosis
