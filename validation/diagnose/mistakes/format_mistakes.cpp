// Codes that were read as another format of their width, or with the other sign.

#include <fmt/core.h>

#include <array>
#include <utility>

#include "wavemma/validation/diagnose/mistakes/recoding.h"

namespace wavemma::diagnosis {
namespace {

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
Mistake misreading(const GemmTest& test, const std::array<const Format*, 2>& others, bool stored) {
  std::string text;
  bool only_encoding = true;
  for (const int side : kSides) {
    const Format& own = format_of(test, side);
    if (*others[side] == own) continue;
    only_encoding = only_encoding && own.width() == 8 && own.exponent_bits == others[side]->exponent_bits;
    text += fmt::format("{}{} is stored as {} but read as {}", text.empty() ? "" : ", and ", side_name(side),
                        (stored ? others[side] : &own)->name, (stored ? &own : others[side])->name);
  }
  const std::string expected = fmt::format("{} x {}", format_of(test, kSideA).name, format_of(test, kSideB).name);
  PossibleCause cause{
      CauseKind::kWrongFormat, text + ".",
      "Make the data's type, the instruction and its format modifiers agree; " + expected + " is expected."};
  if (others[kSideA]->is_integer()) {
    cause = {CauseKind::kSignedness, text + ".",
             "Give each operand its true signedness; on iu8 and iu4 instructions a bit of neg_lo marks it as signed."};
  } else if (only_encoding) {
    cause = {CauseKind::kFp8Encoding,
             text + "; the same byte is worth twice as much in OCP as in FNUZ." +
                 (test.intended.float_scales ? " A scale that was not adapted to the encoding does the same." : ""),
             "Convert the data, and the reference, to the encoding that this instruction reads: " + expected + "."};
  }
  return {cause,
          [others, stored](Dataflow& flow) {
            for (const int side : kSides) {
              Loader& values = flow.sides[side].values;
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
            flow.may_be_constant = others[kSideA]->width() == 8 && !others[kSideA]->is_integer();
          },
          only_encoding || others[kSideA]->width() == 16};
}

void add_misreadings(const GemmTest& test, Mistakes& mistakes) {
  Mistakes rarer;
  for (const Format* b : look_alikes(format_of(test, kSideB))) {
    for (const Format* a : look_alikes(format_of(test, kSideA))) {
      if (*a == format_of(test, kSideA) && *b == format_of(test, kSideB)) continue;
      for (const bool stored : {false, true}) {
        if (stored && a->is_integer()) continue;
        Mistake mistake = misreading(test, {a, b}, stored);
        (mistake.common ? mistakes : rarer).push_back(std::move(mistake));
      }
    }
  }
  mistakes.insert(mistakes.end(), rarer.begin(), rarer.end());
}

void add_misread_scales(const GemmTest& test, Mistakes& mistakes) {
  for (const auto& [name, sides] : kChoicesOfSides) {
    const Loader& scales = test.intended.sides[sides.front()].scales;
    for (const Format* other : {&kE8m0, &kE4m3Fn, &kE5m3}) {
      if (!scales.present() || *other == *scales.format) continue;
      mistakes.push_back(
          {{CauseKind::kWrongFormat,
            fmt::format("The scales of {} are {}, but are read as {}.", name, scales.format->name, other->name),
            "Set the instruction's scale format modifiers to the scales' format."},
           [other, chosen = sides](Dataflow& flow) {
             for (const int side : chosen) flow.sides[side].scales.format = other;
           }});
    }
  }
}

/// The user's values, encoded straight to the other fp8 encoding. Its range and its subnormals differ from the
/// operand's.
void add_other_encodings(const GemmTest& test, Mistakes& mistakes) {
  for (const auto& [name, sides] : kChoicesOfSides) {
    std::array<const Format*, 2> others{&format_of(test, kSideA), &format_of(test, kSideB)};
    std::array<Loader, 2> loaders;
    for (const int side : sides) {
      const Format& own = format_of(test, side);
      for (const Format* other : look_alikes(own)) {
        if (*other == own || other->exponent_bits != own.exponent_bits || !test.unrounded[side].present()) continue;
        others[side] = other;
        loaders[side] = recoded(test.unrounded[side], own,
                                [other](const Format& from, Code code) { return converted(from, code, *other); });
      }
    }
    if (!loaders[sides.front()].present() || !loaders[sides.back()].present()) continue;
    mistakes.push_back({misreading(test, others, true).cause,
                        [loaders, chosen = sides](Dataflow& flow) {
                          for (const int side : chosen) flow.sides[side].values = loaders[side];
                          flow.may_be_constant = true;
                        },
                        true});
  }
}

}  // namespace

void add_format_mistakes(const GemmTest& test, Mistakes& mistakes) {
  add_misreadings(test, mistakes);
  if (test.instruction().scaled()) add_misread_scales(test, mistakes);
  if (format_of(test, kSideA).is_integer()) return;
  mistakes.push_back(recoding(
      {CauseKind::kConstantFactor, "The products have the wrong sign.", "Check the modifiers that negate an operand."},
      {kSideA}, [](const Format& own, Code code) { return decode(own, code).is_zero() ? code : code ^ own.sign_bit(); },
      false));
  add_other_encodings(test, mistakes);
}

}  // namespace wavemma::diagnosis
