// Integer instructions that compilers name directly.
#include <algorithm>

#include "wavemma/sim/launch/intrinsics/declaration.h"
#include "wavemma/sim/launch/intrinsics/intrinsics.h"
#include "wavemma/sim/launch/intrinsics/values.h"

namespace wavemma {
namespace {

/// Selectors 0 to 7 name a byte of the two words, 8 to 11 spread the sign of a half, 12 is 0x00 and the rest 0xff.
Code permute_bytes(const LaneCall& call) {
  const Code both = call.code(0) << 32 | call.code(1);
  Code result = 0;
  for (int i = 0; i < 4; ++i) {
    const Code select = packed_item(call.bytes(2), 8, i);
    const bool ones = select > 12 || (select >= 8 && select < 12 && ((both >> (16 * (select - 8) + 15)) & 1) != 0);
    result |= (select < 8 ? (both >> (8 * select)) & 0xff : ones ? 0xff : 0) << (8 * i);
  }
  return result;
}

Code bit_field(const LaneCall& call, bool is_signed) {
  const int bits = call.type(0).element_bits;
  const auto offset = static_cast<int>(call.code(1) % bits);
  const auto width = static_cast<int>(call.code(2) % bits);
  if (width == 0) return 0;
  if (is_signed) return sign_extended(signed_argument(call, 0) >> offset, width);
  return (call.code(0) >> offset) & ((Code{1} << width) - 1);
}

/// The fourth argument is a truth table, with the first argument as the highest bit of its index.
Code three_input_logic(const LaneCall& call) {
  Code result = 0;
  for (int row = 0; row < 8; ++row) {
    const auto term = [&](int i) { return (row & (4 >> i)) != 0 ? call.code(i) : ~call.code(i); };
    if (((call.code(3) >> row) & 1) != 0) result |= term(0) & term(1) & term(2);
  }
  return result;
}

/// Counted from the top, the first bit that differs from the sign; -1 if none does.
Code first_significant_bit(const LaneCall& call) {
  const auto value = call.get<std::int32_t>(0);
  const auto bits = static_cast<std::uint32_t>(value < 0 ? ~value : value);
  return bits == 0 ? ~Code{0} : std::countl_zero(bits);
}

Code signed_product_24(const LaneCall& call) {
  return sign_extended(call.code(0), 24) * sign_extended(call.code(1), 24);
}
Code unsigned_product_24(const LaneCall& call) { return (call.code(0) & 0xffffff) * (call.code(1) & 0xffffff); }

Code absolute_differences(const LaneCall& call, int bits) {
  Code total = call.code(2);
  for (int i = 0; i < 32 / bits; ++i) {
    const Code a = packed_item(call.bytes(0), bits, i);
    const Code b = packed_item(call.bytes(1), bits, i);
    total += std::max(a, b) - std::min(a, b);
  }
  return total;
}

/// The first two arguments, shifted right, saturated and packed as items of `format`.
Code pack_saturated(const LaneCall& call, const Format& format, bool from_signed, Code shift = 0) {
  const auto item = [&](int i) {
    const std::int64_t value = from_signed ? signed_argument(call, i) : static_cast<std::int64_t>(call.code(i));
    return encode(format, Number::from_integer(value >> (shift % 32)));
  };
  return item(0) | item(1) << format.width();
}

}  // namespace

void add_bit_operations(BuiltinTable& table) {
  using Call = const LaneCall&;
  const auto add = [&](std::string_view name, Code (*function)(Call)) -> Builtin& {
    return table.add_per_lane(name, [function](Call call) { call.set_result(function(call)); });
  };
  add("llvm.amdgcn.perm", permute_bytes);
  add("llvm.amdgcn.alignbyte", [](Call c) { return (c.code(0) << 32 | c.code(1)) >> (8 * (c.code(2) % 4)); });
  add("llvm.amdgcn.ubfe", [](Call c) { return bit_field(c, false); });
  add("llvm.amdgcn.sbfe", [](Call c) { return bit_field(c, true); });
  add("llvm.amdgcn.bitop3", three_input_logic);
  add("llvm.amdgcn.sffbh", first_significant_bit);
  add("llvm.amdgcn.prng.b32", [](Call c) -> Code { return next_random(c.code(0)); });
  add("llvm.amdgcn.mul.i24", signed_product_24);
  add("llvm.amdgcn.mul.u24", unsigned_product_24);
  add("llvm.amdgcn.mulhi.i24", [](Call c) { return signed_product_24(c) >> 32; });
  add("llvm.amdgcn.mulhi.u24", [](Call c) { return unsigned_product_24(c) >> 32; });
  add("llvm.amdgcn.sad.u8", [](Call c) { return absolute_differences(c, 8); });
  add("llvm.amdgcn.sad.u16", [](Call c) { return absolute_differences(c, 16); });
  add("llvm.amdgcn.cvt.pk.i16", [](Call c) { return pack_saturated(c, kI16, true); });
  add("llvm.amdgcn.cvt.pk.u16", [](Call c) { return pack_saturated(c, kU16, false); });
  add("llvm.amdgcn.ashr.pk.i8.i32", [](Call c) { return pack_saturated(c, kI8, true, c.code(2)); });
  add("llvm.amdgcn.ashr.pk.u8.i32", [](Call c) { return pack_saturated(c, kU8, true, c.code(2)); });

  const auto two_words = declared_as("ww", 'w');
  add("__ockl_mul24_i32", signed_product_24).check = two_words;
  add("__ockl_mul24_u32", unsigned_product_24).check = two_words;
  add("__ockl_mul_hi_i32", [](Call c) -> Code { return (signed_argument(c, 0) * signed_argument(c, 1)) >> 32; }).check =
      two_words;
  add("__ockl_mul_hi_u32", [](Call c) { return (c.code(0) * c.code(1)) >> 32; }).check = two_words;
  add("__ockl_sadd_u32", [](Call c) { return absolute_differences(c, 32); }).check = declared_as("www", 'w');
  for (const std::string_view name : {"__ockl_clz_u8", "__ockl_clz_u16", "__ockl_clz_u32", "__ockl_clz_u64"}) {
    add(name, [](Call c) -> Code { return c.type(0).element_bits - std::bit_width(c.code(0)); }).check =
        declared_as("i", 'i');
  }
}

}  // namespace wavemma
