// Conversions to and from the small formats: plain, packed, scaled and stochastic. There are some 130, which differ in
// their formats and their operands, so a row describes each family and one function runs them all.
#include <fmt/core.h>

#include <cstring>

#include "wavemma/isa/formats/number.h"
#include "wavemma/sim/launch/instructions/vector_alu.h"
#include "wavemma/sim/launch/machine/wave.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma::engine {
namespace {

/// The operands are the items, then the odd items if they are apart, then a seed if the mnemonic has `sr`, then a scale
/// if it has `scale`. The last two parts of a mnemonic are the formats.
struct Family {
  std::string_view names;
  int items;
  bool has_odd_source = false;
};

constexpr auto kFamilies = std::to_array<Family>({
    {"v_cvt_{scalef32_,}{f32,f16}_{fp8,bf8}", 1},
    {"v_cvt_pk_{f32,f16}_{fp8,bf8} v_cvt_pk_{fp8,bf8}_f16", 2},
    {"v_cvt_pk_{fp8,bf8}_f32 v_cvt_sr_pk_{f16,bf16}_f32 v_cvt_scalef32_pk_{fp8,bf8,fp4}_f32", 2, true},
    {"v_cvt_sr_{fp8,bf8}_{f32,f16} v_cvt_sr_{f16,bf16}_f32 v_cvt_scalef32_sr_{fp8,bf8}_{f32,f16,bf16}", 1},
    {"v_cvt_scalef32_pk_{f32,f16,bf16}_{fp8,bf8,fp4} v_cvt_scalef32_pk_{fp8,bf8,fp4}_{f16,bf16}", 2},
    {"v_cvt_scalef32_sr_pk_fp4_{f32,f16,bf16}", 2},
    {"v_cvt_scalef32_{sr_,}pk8_{fp8,bf8,fp4}_{f32,f16,bf16} v_cvt_scale_pk8_{f32,f16,bf16}_{fp8,bf8,fp4}", 8},
    {"v_cvt_scalef32_{sr_,}pk16_{fp6,bf6}_{f32,f16,bf16} v_cvt_scale_pk16_{f32,f16,bf16}_{fp6,bf6}", 16},
    {"v_cvt_scalef32_{sr_,}pk32_{fp6,bf6}_{f32,f16,bf16} v_cvt_scalef32_pk32_{f32,f16,bf16}_{fp6,bf6}", 32},
    {"v_cvt_scalef32_2xpk16_{fp6,bf6}_f32", 32, true},
});

// Where the operands are kept.
constexpr std::size_t kSeed = 2;
constexpr std::size_t kScale = 3;

struct Conversion {
  const Format* to;
  const Format* from;
  int items;
  int sources;
  std::optional<int> scale_select;  ///< The scales are E8M0 bytes, which other lanes read too. Otherwise it is an f32.
  std::vector<Number> values;       ///< Of each code, if the source has 8 bits or fewer.
};

/// Bit 0 of the selection names the half of the wave that holds the scales, and the others the byte.
Code selected_scale(const Wave& wave, const Arg& scales, const Conversion& conversion, int lane) {
  const auto bit = [&](int i) { return *conversion.scale_select >> i & 1; };
  const int half = lane / 16;
  const int narrow_byte = bit(2) == 0 ? 2 * bit(1) + half : bit(1) + 2 * half;
  const int byte = conversion.from->width() < 8 ? narrow_byte : bit(3) == 0 ? 2 * bit(1) + bit(2) : half;
  return wave.read(scales, 16 * bit(0) + lane % 16) >> 8 * byte & 0xff;
}

Code item_of(const Wave& wave, const Arg& source, const Format& format, int lane, int item) {
  const int first = source.shift + item * format.width();
  U64 window = wave.read(source, lane, first / 32);
  if (first % 32 + format.width() > 32) window |= U64{wave.read(source, lane, first / 32 + 1)} << 32;
  const Code code = window >> first % 32 & format.code_mask();
  return (source.abs ? code & ~format.sign_bit() : code) ^ (source.neg ? format.sign_bit() : 0);
}

/// Adds the seed's top bits to those of an f32's fraction that `format` has no room for. Truncation follows.
Number with_noise(const Number& value, const Format& format, U32 seed) {
  if (!value.is_finite() || value.is_zero()) return value;
  const int noise_bits = kF32.fraction_bits - format.fraction_bits;
  const int unit = std::max(value.leading_exponent(), format.min_exponent()) - kF32.fraction_bits;
  const int shift = value.unit_exponent() - unit;
  const Code units = shift >= 0 ? value.significand << shift : value.significand >> std::min(-shift, 63);
  return {.significand = units + (seed >> (32 - noise_bits)), .exponent = unit, .negative = value.negative};
}

struct Narrower {
  const Format& format;
  Rounding rounding;
  bool saturates;
  bool saturates_infinity;
  bool nan_is_negative;

  [[nodiscard]] Code operator()(Number value) const {
    if (value.is_nan() && nan_is_negative) value.negative = true;
    const bool becomes_largest = value.is_nan() ? !format.has_nan() : value.is_infinity() && saturates_infinity;
    if (becomes_largest) return format.largest() | (value.negative ? format.sign_bit() : 0);
    const Encoded encoded = encode_checked(format, value, {rounding, Overflow::kSaturate});
    const bool overflows = value.is_infinity() || (encoded.overflowed && !saturates);
    return overflows ? encode(format, {.negative = value.negative, .kind = Number::Kind::kInfinity}) : encoded.code;
  }
};

Narrower narrower_for(const Wave& wave, const Args& args, const Format& to) {
  const LaneFeatures& features = wave.rules().lanes;
  const bool saturates =
      wave.mode.has(WaveMode::kFp16Overflow) && to.width() < 32 && (to != kBf16 || features.saturates_bf16);
  return {.format = to,
          .rounding = args.s[kSeed].is_present() ? Rounding::kTowardZero : Rounding::kNearestEven,
          .saturates = saturates,
          .saturates_infinity =
              saturates && to.width() == 8 && !args.s[kScale].is_present() && features.fp8_saturates_infinity,
          .nan_is_negative = to.width() == 8 && features.fp8_nan_is_negative};
}

void convert(Wave& wave, const Args& args, const Conversion& conversion) {
  const Format& to = *conversion.to;
  const Format& from = *conversion.from;
  const Narrower narrow = narrower_for(wave, args, to);
  const bool splits_seed = wave.rules().lanes.splits_seeds && conversion.items > 1;
  const Arg& result = args.d[0];
  std::array<std::array<Word, kMaxLanes>, 33> results;  // NOLINT(*-member-init): cleared as far as it is used.
  std::fill_n(results.begin(), result.words + 1, std::array<Word, kMaxLanes>{});
  for_each_lane(wave.exec(), [&](int lane) {
    Number scale = Number::from_integer(1);
    if (args.s[kScale].is_present())
      scale = decode(kE8m0, conversion.scale_select ? selected_scale(wave, args.s[kScale], conversion, lane)
                                                    : wave.read(args.s[kScale], lane) >> 23 & 0xff);
    if (to.width() < from.width()) scale.exponent = -scale.exponent;
    U32 seed = wave.read(args.s[kSeed], lane);
    for (int i = 0; i < conversion.items; ++i) {
      const Code code = item_of(wave, args.s[i % conversion.sources], from, lane, i / conversion.sources);
      Number value = multiply(conversion.values.empty() ? decode(from, code) : conversion.values[code], scale);
      if (args.s[kSeed].is_present())
        value = with_noise(value, to, !splits_seed ? seed : i % 2 == 0 ? seed << 16 : seed & 0xffff0000);
      if (!splits_seed || i % 2 == 1) seed = next_random(seed);
      const int first = i * to.width();
      const U64 placed = narrow(value) << first % 32;
      results[first / 32][lane] |= static_cast<Word>(placed);
      results[first / 32 + 1][lane] |= static_cast<Word>(placed >> 32);
    }
  });
  for (int word = 0; word < int{result.words}; ++word) {
    Arg part = result;
    part.reg += word;
    write_lanes(wave, part, results[word].data(), wave.exec());
  }
}

const Format& format_on(Decoding& in, std::string_view name) {
  if (name == "fp8" && in.statement.has("clamp") && in.set.lanes.has_e5m3) return kE5m3;
  const Format* const format = name == "fp8" ? in.set.fp8 : name == "bf8" ? in.set.bf8 : &find_format(name);
  if (format == nullptr) throw Error(fmt::format("{} has no 8-bit floating point", in.target.name));
  return *format;
}

/// Items that fill only a byte or a half of their register are in the part that the modifiers choose.
void select_part(Decoding& in, Arg& arg, int bits, Word half, Word byte) {
  if (bits >= 32) return;
  if (bits == 8) byte = static_cast<Word>(in.statement.number("byte_sel", byte));
  arg.shift = std::max<std::uint8_t>(arg.shift, bits == 16 ? 16 * (half & 1) : 8 * (byte & 3));
  arg.bits = static_cast<std::uint8_t>(bits);
}

void bind_conversion(Decoding& in, const Family& family) {
  const std::vector<std::string_view> parts = split(in.statement.mnemonic, '_');
  Conversion conversion{&format_on(in, parts[parts.size() - 2]), &format_on(in, parts.back()), family.items,
                        family.has_odd_source ? 2 : 1};
  const Format& from = *conversion.from;
  for (Code code = 0; from.width() <= 8 && code <= from.code_mask(); ++code)
    conversion.values.push_back(decode(from, code));

  Args& args = in.op.args;
  args.d[0] = in.take(Field::kDst);
  int field = 0;
  const auto take = [&](Type type) { return typed(in.take(static_cast<Field>(field++)), type); };
  for (int i = 0; i < conversion.sources; ++i)
    args.s[i] = take(from == kF16 ? Type::kF16 : from == kBf16 ? Type::kBf16 : Type::kU32);
  if (in.named("_sr_")) args.s[kSeed] = take(Type::kU32);
  if (in.named("_scale")) args.s[kScale] = take(Type::kU32);
  if (in.named("_scale_")) conversion.scale_select = static_cast<int>(in.statement.number("scale_sel"));
  if (from.width() == 8 && conversion.scale_select > 8) throw Error("only the scale selections 0 to 8 are known");

  const Word selections = in.statement.list("op_sel");
  read_selection(in.statement, "src0_sel", args.s[0]);
  select_part(in, args.s[0], family.items / conversion.sources * from.width(), selections, selections);
  select_part(in, args.d[0], family.items * conversion.to->width(), selections >> field, selections >> 2);
  for (int i = 0; i < conversion.sources; ++i) {
    if (args.s[i].is_register() && 32 * args.s[i].words < family.items / conversion.sources * from.width())
      throw Error("its source is too short");
  }
  in.op.category = InstructionClass::kVectorAlu;
  in.op.is_pure = true;
  in.op.is_approximate = in.named("_sr_");
  in.op.run = [conversion](Wave& wave, const Args& operands) { convert(wave, operands, conversion); };
}

}  // namespace

void add_small_floats(InstructionTable& table) {
  for (const Family& family : kFamilies)
    table.add(family.names, [&family](Decoding& in) { bind_conversion(in, family); });
}

}  // namespace wavemma::engine
