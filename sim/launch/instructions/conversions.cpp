// Conversions between integers and floats of 16 bits or more.
#include "wavemma/sim/launch/instructions/lane_function.h"

namespace wavemma::engine {
namespace {

/// Toward zero, and saturating. A NaN gives 0.
template <class Integer>
Integer truncated(double value) {
  constexpr double kLeast = std::numeric_limits<Integer>::min();
  constexpr double kMost = std::numeric_limits<Integer>::max();
  return static_cast<Integer>(std::isnan(value) ? 0 : std::clamp(value, kLeast, kMost));
}

/// [0, 1] or [-1, 1] in steps of the integer's largest value.
template <class Integer>
Integer normalised(float value) {
  const double bounded = std::clamp<double>(value, std::is_signed_v<Integer> ? -1 : 0, 1);
  return truncated<Integer>(nearest_even(bounded * std::numeric_limits<Integer>::max()));
}

/// Each of the signed items of `kFrom` bits, saturated to half as many.
template <int kFrom>
U16 halved_items(U32 items, I32 least, I32 most, bool is_signed = true) {
  U32 packed = 0;
  for (int i = 0; i < 32 / kFrom; ++i) {
    const I32 item =
        is_signed ? bit_field<I32>(items, i * kFrom, kFrom) : static_cast<I32>(bit_field(items, i * kFrom, kFrom));
    packed |= (std::clamp(item, least, most) & low_bits(kFrom / 2)) << i * kFrom / 2;
  }
  return static_cast<U16>(packed);
}

void add_float_conversions(VectorAlu& alu) {
  constexpr auto kSame = [](float a) { return a; };
  alu.add("{v,s}_cvt_f32_f16 v_cvt_f32_bf16 {v,s}_cvt_f16_f32", kSame);
  alu.add("v_cvt_pk_{f16,bf16}_f32", kSame).with(&LaneFunction::pairs);
  alu.add("v_cvt_pkrtz_f16_f32 {v,s}_cvt_pk_rtz_f16_f32", kSame)
      .with(&LaneFunction::pairs)
      .with(&LaneFunction::toward_zero);
  alu.add("s_cvt_hi_f32_f16", [](U32 pair) { return widened_f16(pair >> 16); });
  alu.add("v_cvt_f32_f64", [](double a) { return static_cast<float>(a); });
  alu.add("v_cvt_f64_f32", [](float a) { return static_cast<double>(a); });
  alu.add("v_pack_b32_f16", [](U16 a) { return a; }).with(&LaneFunction::pairs);
}

void add_conversions_to_floats(VectorAlu& alu) {
  alu.add<U16, I16, U32, I32>("v_cvt_f16_{u,i}16 {v,s}_cvt_f32_{u,i}32",
                              []<class T>(T a) { return static_cast<float>(a); });
  alu.add<U32, I32>("v_cvt_f64_{u,i}32", []<class T>(T a) { return static_cast<double>(a); });
  alu.add("v_cvt_f32_ubyte{0,1,2,3}",
          [](const Context& in, U32 a) { return static_cast<float>(static_cast<I32>(a >> 8 * in.immediate & 0xff)); })
      .with_immediate([](Decoding& in, std::span<Arg> /*sources*/) {
        return static_cast<Word>(in.statement.mnemonic.back() - '0');
      });
  alu.add("v_cvt_off_f32_i4", [](I32 a) { return static_cast<float>(bit_field(a, 0, 4)) / 16; });
}

void add_conversions_to_integers(VectorAlu& alu) {
  alu.add<float, double>("v_cvt_i32_f{32,64} s_cvt_i32_f32", []<class T>(T a) { return truncated<I32>(a); });
  alu.add<float, double>("v_cvt_u32_f{32,64} s_cvt_u32_f32", []<class T>(T a) { return truncated<U32>(a); });
  constexpr auto kToI16 = [](float a) { return truncated<I16>(a); };
  constexpr auto kToU16 = [](float a) { return truncated<U16>(a); };
  alu.add("v_cvt_i16_f16", kToI16);
  alu.add("v_cvt_u16_f16", kToU16);
  alu.add("v_cvt_pk_i16_f32", kToI16).with(&LaneFunction::pairs);
  alu.add("v_cvt_pk_u16_f32", kToU16).with(&LaneFunction::pairs);
  alu.add("v_cvt_{rpi,nearest}_i32_f32", [](float a) { return truncated<I32>(std::floor(a + 0.5)); });
  alu.add("v_cvt_{flr,floor}_i32_f32", [](float a) { return truncated<I32>(std::floor(a)); });

  constexpr auto kToSnorm = [](float a) { return normalised<I16>(a); };
  constexpr auto kToUnorm = [](float a) { return normalised<U16>(a); };
  alu.add("v_cvt_norm_i16_f16", kToSnorm);
  alu.add("v_cvt_norm_u16_f16", kToUnorm);
  alu.add("v_cvt_pk{,_}norm_i16_f{16,32}", kToSnorm).with(&LaneFunction::pairs);
  alu.add("v_cvt_pk{,_}norm_u16_f{16,32}", kToUnorm).with(&LaneFunction::pairs);
  alu.add("v_cvt_pk_u8_f32", [](float a, U32 byte, U32 old) {
    return (old & ~shifted_left(0xffU, 8 * byte)) |
           shifted_left<U32>(truncated<std::uint8_t>(nearest_even(a)), 8 * byte);
  });
}

void add_integer_conversions(VectorAlu& alu) {
  alu.add("v_cvt_u32_u16", [](U16 a) { return U32{a}; });
  alu.add("v_cvt_i32_i16", [](I16 a) { return I32{a}; });
  alu.add("v_cvt_pk_u16_u32", [](U32 a) { return saturated<U16>(a); }).with(&LaneFunction::pairs);
  alu.add("v_cvt_pk_i16_i32", [](I32 a) { return saturated<I16>(a); }).with(&LaneFunction::pairs);
  alu.add("v_sat_pk_u8_i16", [](U32 a) { return halved_items<16>(a, 0, 255); });
  alu.add("v_sat_pk4_i4_i8", [](U32 a) { return halved_items<8>(a, -8, 7); });
  alu.add("v_sat_pk4_u4_u8", [](U32 a) { return halved_items<8>(a, 0, 15, false); });
  static constexpr auto kShiftedPair = [](I32 a, I32 b, U32 count, I32 least, I32 most) {
    const auto byte = [=](I32 value) { return std::clamp(shifted_right(value, count), least, most) & 0xff; };
    return static_cast<U16>(byte(a) | byte(b) << 8);
  };
  alu.add("v_ashr_pk_i8_i32", [](I32 a, I32 b, U32 count) { return kShiftedPair(a, b, count, -128, 127); });
  alu.add("v_ashr_pk_u8_i32", [](I32 a, I32 b, U32 count) { return kShiftedPair(a, b, count, 0, 255); });
}

}  // namespace

void add_conversions(InstructionTable& table) {
  VectorAlu alu{table};
  for (const auto add :
       {add_float_conversions, add_conversions_to_floats, add_conversions_to_integers, add_integer_conversions})
    add(alu);
}

}  // namespace wavemma::engine
