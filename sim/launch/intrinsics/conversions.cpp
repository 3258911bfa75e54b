// Conversions to and from the small formats: plain, packed, scaled and stochastic. There are some 130, which differ in
// their formats and in the order of their arguments, so a row describes each family and one function runs them all.
#include <fmt/format.h>

#include <string>

#include "wavemma/isa/targets/target.h"
#include "wavemma/sim/launch/intrinsics/intrinsics.h"
#include "wavemma/sim/launch/intrinsics/values.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

/// What an argument is for.
enum Part {
  kSource,        ///< Packed items.
  kOddSource,     ///< With it, kSource has the even items and this the odd ones.
  kSourceSelect,  ///< Which group of `count` items is read.
  kOld,           ///< The bits of the result that are not written.
  kResultSelect,  ///< Which group of `count` items is written.
  kSeed,          ///< Asks for stochastic rounding.
  kScale,         ///< An f32, of which only the exponent counts.
  kScaleBytes,    ///< Four E8M0 scales, which other lanes read too.
  kScaleSelect,   ///< Which lane's kScaleBytes, and which byte.
};

/// The intrinsics `llvm.amdgcn.cvt.PREFIX` + `TO.FROM`, for each type of `to` and each of `from`.
struct Family {
  std::string_view prefix;
  std::vector<std::string_view> to;
  std::vector<std::string_view> from;
  int count;
  std::vector<Part> arguments;
};

std::vector<Family> families() {
  const std::vector<std::string_view> wide{"f32", "f16", "bf16"};
  const std::vector<std::string_view> halves{"f16", "bf16"};
  const std::vector<std::string_view> bytes{"fp8", "bf8"};
  const std::vector<std::string_view> sixes{"fp6", "bf6"};
  const std::vector<std::string_view> eights{"fp8", "bf8", "fp4"};
  return {
      {"", {"f32", "f16"}, bytes, 1, {kSource, kSourceSelect}},
      {"pk.", {"f32"}, bytes, 2, {kSource, kSourceSelect}},
      {"pk.", {"f16"}, bytes, 2, {kSource}},
      {"pk.", bytes, {"f32"}, 2, {kSource, kOddSource, kOld, kResultSelect}},
      {"pk.", bytes, {"f16"}, 2, {kSource}},
      {"sr.", bytes, {"f32", "f16"}, 1, {kSource, kSeed, kOld, kResultSelect}},
      {"sr.", halves, {"f32"}, 1, {kOld, kSource, kSeed, kResultSelect}},
      {"scalef32.", {"f32"}, bytes, 1, {kSource, kScale, kSourceSelect}},
      {"scalef32.", {"f16"}, bytes, 1, {kOld, kSource, kScale, kSourceSelect, kResultSelect}},
      {"scalef32.pk.", wide, eights, 2, {kSource, kScale, kSourceSelect}},
      {"scalef32.pk.", eights, {"f32"}, 2, {kOld, kSource, kOddSource, kScale, kResultSelect}},
      {"scalef32.pk.", eights, halves, 2, {kOld, kSource, kScale, kResultSelect}},
      {"scalef32.pk8.", eights, wide, 8, {kSource, kScale}},
      {"scalef32.pk16.", sixes, wide, 16, {kSource, kScale}},
      {"scalef32.pk32.", sixes, halves, 32, {kSource, kScale}},
      {"scalef32.pk32.", wide, sixes, 32, {kSource, kScale}},
      {"scalef32.2xpk16.", sixes, {"f32"}, 32, {kSource, kOddSource, kScale}},
      {"scalef32.sr.", bytes, wide, 1, {kOld, kSource, kSeed, kScale, kResultSelect}},
      {"scalef32.sr.pk.", {"fp4"}, wide, 2, {kOld, kSource, kSeed, kScale, kResultSelect}},
      {"scalef32.sr.pk8.", eights, wide, 8, {kSource, kSeed, kScale}},
      {"scalef32.sr.pk16.", sixes, wide, 16, {kSource, kSeed, kScale}},
      {"scalef32.sr.pk32.", sixes, wide, 32, {kSource, kSeed, kScale}},
      {"scale.pk8.", wide, eights, 8, {kSource, kScaleBytes, kScaleSelect}},
      {"scale.pk16.", wide, sixes, 16, {kSource, kScaleBytes, kScaleSelect}},
  };
}

struct Conversion {
  const Format* to;  ///< With OCP's formats for `fp8` and `bf8`.
  const Format* from;
  int count;
  std::vector<Part> arguments;

  [[nodiscard]] int position(Part part) const {
    return static_cast<int>(std::ranges::find(arguments, part) - arguments.begin());
  }
  [[nodiscard]] bool has(Part part) const { return position(part) < std::ssize(arguments); }
};

/// Null if the target lacks the format.
const Format* on_target(const Format* format, const Target& target) {
  if (format == &kE4m3Fn) return target.instruction_set->fp8;
  return format == &kE5m2 ? target.instruction_set->bf8 : format;
}

/// gfx1250's scale selection: bit 0 names the half of the wave that holds the scales, and the others the byte.
Code selected_scale(const Conversion& conversion, const LaneCall& call) {
  const Code select = call.code(conversion.position(kScaleSelect));
  const auto bit = [&](int i) { return static_cast<int>((select >> i) & 1); };
  const int half = call.lane / 16;
  const int narrow_byte = bit(2) == 0 ? 2 * bit(1) + half : bit(1) + 2 * half;
  const int byte = conversion.from->width() < 8 ? narrow_byte : bit(3) == 0 ? 2 * bit(1) + bit(2) : half;
  const LaneCall holder{call.wave, 16 * bit(0) + call.lane % 16};
  return call.wave.is_active(holder.lane) ? packed_item(holder.bytes(1), 8, byte) : kE8m0.nan();
}

Number scale_of(const Conversion& conversion, const LaneCall& call) {
  if (conversion.has(kScaleBytes)) return decode(kE8m0, selected_scale(conversion, call));
  if (conversion.has(kScale)) return decode(kE8m0, (call.code(conversion.position(kScale)) >> 23) & 0xff);
  return Number::from_integer(1);
}

/// Adds the seed's top bits to those of an f32's fraction that `format` has no room for. Truncation follows.
Number with_noise(const Number& value, const Format& format, std::uint32_t seed) {
  if (!value.is_finite() || value.is_zero()) return value;
  const int noise_bits = kF32.fraction_bits - format.fraction_bits;
  const int unit = std::max(value.leading_exponent(), format.min_exponent()) - kF32.fraction_bits;
  const int shift = value.unit_exponent() - unit;
  const Code units = shift >= 0 ? value.significand << shift : value.significand >> std::min(-shift, 63);
  return {.significand = units + (seed >> (32 - noise_bits)), .exponent = unit, .negative = value.negative};
}

Code round_to(const Format& format, const Number& value, Rounding rounding, bool saturate, bool saturate_infinity) {
  const bool becomes_largest =
      value.is_nan() ? !format.has_nan() : value.is_infinity() && saturate && saturate_infinity;
  if (becomes_largest) return format.largest() | (value.negative ? format.sign_bit() : 0);
  const Encoded encoded = encode_checked(format, value, {rounding, Overflow::kSaturate});
  const bool overflows = value.is_infinity() || (encoded.overflowed && !saturate);
  return overflows ? encode(format, {.negative = value.negative, .kind = Number::Kind::kInfinity}) : encoded.code;
}

void convert(const Conversion& conversion, const LaneCall& call) {
  const Format& from = *on_target(conversion.from, *call.wave.target);
  const Format& to = *on_target(conversion.to, *call.wave.target);
  const auto code_or_zero = [&](Part part) { return conversion.has(part) ? call.code(conversion.position(part)) : 0; };
  const auto first_item = [&](Part select, const Format& format) {
    return static_cast<int>(code_or_zero(select) * conversion.count % (32 / format.width()));
  };

  Number scale = scale_of(conversion, call);
  if (to.width() < from.width()) scale.exponent = -scale.exponent;
  const bool saturate = call.wave.mode.fp16_ovfl && to.width() < 32;
  const bool saturate_infinity =
      to.width() == 8 && !conversion.has(kScale) && call.wave.target->instruction_set->lanes.fp8_saturates_infinity;
  const bool stochastic = conversion.has(kSeed);
  auto seed = static_cast<std::uint32_t>(code_or_zero(kSeed));

  if (conversion.has(kOld)) std::ranges::copy(call.bytes(conversion.position(kOld)), call.result_bytes().begin());
  const int sources = conversion.has(kOddSource) ? 2 : 1;
  for (int i = 0; i < conversion.count; ++i, seed = next_random(seed)) {
    const Code code = packed_item(call.bytes(conversion.position(kSource) + i % sources), from.width(),
                                  first_item(kSourceSelect, from) + i / sources);
    const Number value = multiply(decode(from, code), scale);
    set_packed_item(call.result_bytes(), to.width(), first_item(kResultSelect, to) + i,
                    round_to(to, stochastic ? with_noise(value, to, seed) : value,
                             stochastic ? Rounding::kTowardZero : Rounding::kNearestEven, saturate, saturate_infinity));
  }
}

void check(const Conversion& conversion, const CallSite& site, const Target& target) {
  if (on_target(conversion.from, target) == nullptr || on_target(conversion.to, target) == nullptr) {
    throw Error(fmt::format("{} has no 8-bit floating point", target.name));
  }
  if (conversion.has(kScaleSelect) && conversion.from->width() == 8) {
    const std::uint64_t select = site.arguments[conversion.position(kScaleSelect)].constant.value_or(0);
    if (select > 8) throw Error(fmt::format("scale selection {} is not modelled; 0 to 8 are", select));
  }
}

void add_conversion(BuiltinTable& table, const std::string& name, const Conversion& conversion) {
  const LaneFunction function = [conversion](const LaneCall& call) { convert(conversion, call); };
  Builtin& builtin =
      conversion.has(kScaleBytes)
          ? table.add_wave_wide(name, [function](const WaveCall& call) { for_each_lane(call, function); })
          : table.add_per_lane(name, function);
  builtin.check = [conversion](const CallSite& site, const Target& target, int) { check(conversion, site, target); };
  builtin.approximate = conversion.has(kSeed);
}

Code truncated(const Format& format, const Number& value) {
  return encode(format, value, {Rounding::kTowardZero, value.is_finite() ? Overflow::kSaturate : Overflow::kInfinity});
}

/// `llvm.fptrunc.round`. Rounding away from zero is truncation and then, if that lost anything, the next code.
void narrow_with_rounding(const LaneCall& call) {
  const Format& format = *call.result_type().format;
  const Number value = decode(*call.type(0).format, call.code(0));
  const std::string& mode = call.wave.site->text;
  if (mode == "round.tonearest" || !value.is_finite()) return call.set_result_code(encode(format, value));
  const Encoded low = encode_checked(format, value, {Rounding::kTowardZero, Overflow::kSaturate});
  const bool away = mode == (value.negative ? "round.downward" : "round.upward") && (low.inexact || low.overflowed);
  call.set_result_code(low.code + (away ? 1 : 0));
}

}  // namespace

void add_conversions(BuiltinTable& table) {
  for (const Family& family : families()) {
    for (const std::string_view to : family.to) {
      for (const std::string_view from : family.from) {
        add_conversion(table, fmt::format("llvm.amdgcn.cvt.{}{}.{}", family.prefix, to, from),
                       {&find_format(to), &find_format(from), family.count, family.arguments});
      }
    }
  }
  add_conversion(table, "llvm.amdgcn.cvt.f32.fp8.e5m3", {&kF32, &kE5m3, 1, {kSource, kSourceSelect}});
  table.add_elementwise("llvm.amdgcn.cvt.pkrtz", [](const LaneCall& call) {
    call.set_result_code(truncated(kF16, decode(kF32, call.code(call.element))));
  });
  table.add_per_lane("llvm.amdgcn.cvt.off.f32.i4", [](const LaneCall& call) {
    set_real_result(call, static_cast<double>(sign_extended(call.code(0), 4)) / 16);
  });
  table.add_elementwise("llvm.fptrunc.round", narrow_with_rounding).check = [](const CallSite& site, const Target&,
                                                                               int) {
    if (site.text == "round.tonearestaway") throw Error("AMD's GPUs do not round ties away from zero");
  };
}

}  // namespace wavemma
