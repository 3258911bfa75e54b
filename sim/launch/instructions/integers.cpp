// The vector ALU's integer and bit operations.
#include "wavemma/sim/launch/instructions/lane_function.h"
#include "wavemma/sim/launch/machine/wave.h"

namespace wavemma::engine {
namespace {

template <class T>
T saturated_sum(T a, T b) {
  T sum;
  return !__builtin_add_overflow(a, b, &sum) ? sum
         : b > 0                             ? std::numeric_limits<T>::max()
                                             : std::numeric_limits<T>::min();
}

/// Sixteen lookups in a table of 6- or 8-bit items. The second source is the table's low end.
void bind_lookups(Decoding& in) {
  in.op.category = InstructionClass::kVectorAlu;
  in.op.is_pure = true;
  const int width = in.named("_b6_") ? 6 : 8;
  in.op.args.d[0] = in.take(Field::kDst);
  for (const int i : {0, 1, 2})
    in.op.args.s[i] = typed(in.take(static_cast<Field>(i)), i == 0 && width == 6 ? Type::kU32 : Type::kU64);
  in.op.run = [width](Wave& wave, const Args& args) {
    for_each_lane(wave.exec(), [&](int lane) {
      const auto pair = [&](int i) {
        return wave.read(args.s[i], lane) | U64{args.s[i].words == 1 ? 0 : wave.read(args.s[i], lane, 1)} << 32;
      };
      const __uint128_t table = __uint128_t{pair(0)} << 64 | pair(1);
      __uint128_t items = 0;
      for (int i = 0; i < 16; ++i) items |= (table >> width * (pair(2) >> 4 * i & 15) & low_bits(width)) << width * i;
      for (int word = 0; word < width / 2; ++word)
        wave.vector(args.d[0].reg + word)[lane] = static_cast<Word>(items >> 32 * word);
    });
  };
}

/// The low 24 bits, extended as T is signed.
template <class T>
constexpr T low_24(T value) {
  return bit_field(value, 0, 24);
}

constexpr U32 distance(U32 a, U32 b) { return std::max(a, b) - std::min(a, b); }
constexpr U32 byte_of(U32 word, int i) { return word >> 8 * i & 0xff; }

/// The sum of the bytes' distances. `masked` leaves out those where b's is zero.
constexpr U32 byte_distances(U32 a, U32 b, bool masked = false) {
  U32 sum = 0;
  for (int i = 0; i < 4; ++i) sum += masked && byte_of(b, i) == 0 ? 0 : distance(byte_of(a, i), byte_of(b, i));
  return sum;
}

/// Byte `select` of the eight in a and b; from 8 on the sign of byte 1, 3, 5 or 7, then 0x00 and 0xff.
[[gnu::always_inline]] constexpr U32 permuted_byte(U32 a, U32 b, U32 select) {
  const U32 is_sign = select >> 3 & 1;
  const U32 source = select << is_sign | is_sign;
  const U32 on_top = (b ^ ((a ^ b) & (0 - (source >> 2 & 1)))) << (~(8 * source) & 24);
  const auto byte = static_cast<U32>(static_cast<I32>(on_top) >> (24 + 7 * is_sign));
  const auto above = [=](I32 limit) { return static_cast<U32>((limit - static_cast<I32>(select)) >> 31); };
  return ((byte & ~above(11)) | above(12)) & 0xff;
}

/// Bit 4a + 2b + c of the table, for each bit of the three.
constexpr U32 by_truth_table(U32 table, U32 a, U32 b, U32 c) {
  const auto choose = [](U32 mask, U32 one, U32 zero) { return (mask & one) | (~mask & zero); };
  const auto by_c = [&](int row) { return choose(c, 0 - (table >> (row + 1) & 1), 0 - (table >> row & 1)); };
  return choose(a, choose(b, by_c(6), by_c(4)), choose(b, by_c(2), by_c(0)));
}

Word read_truth_table(Decoding& in, std::span<Arg> /*sources*/) {
  return static_cast<Word>(in.statement.number("bitop3"));
}

void add_sums(VectorAlu& alu) {
  alu.add<U16, I16, U32, I32>("v_{pk_,}add_{u,i}16 v_add_{u,i}32 v_add_nc_{u,i}{16,32}",
                              []<class T>(T a, T b) -> T { return Wrapping<T>(a) + b; })
      .clamped([]<class T>(T a, T b) { return saturated<T>(I64{a} + b); });
  alu.add<U16, I16, U32, I32>("v_{pk_,}sub_{u,i}16 v_sub_{u,i}32 v_sub_nc_{u,i}{16,32}",
                              []<class T>(T a, T b) -> T { return Wrapping<T>(a) - b; })
      .clamped([]<class T>(T a, T b) { return saturated<T>(I64{a} - b); });
  alu.add<U16, U32>("v_subrev_u{16,32} v_subrev_nc_u32", []<class T>(T a, T b) -> T { return b - a; })
      .clamped([]<class T>(T a, T b) { return saturated<T>(I64{b} - a); });
  alu.add("v_add_nc_u64", [](U64 a, U64 b) { return a + b; }).clamped([](U64 a, U64 b) { return a + std::min(b, ~a); });
  alu.add("v_sub_nc_u64", [](U64 a, U64 b) { return a - b; }).clamped([](U64 a, U64 b) { return a - std::min(a, b); });

  static constexpr auto kOr = [](WithCarry<U32> result, U32 limit) {
    return WithCarry<U32>{result.carry ? limit : result.value, result.carry};
  };
  alu.add("v_add_co_u32", [](U32 a, U32 b) { return add_with_carry(a, b, false); }).clamped([](U32 a, U32 b) {
    return kOr(add_with_carry(a, b, false), ~0U);
  });
  alu.add("v_sub_co_u32", [](U32 a, U32 b) { return subtract_with_borrow(a, b, false); }).clamped([](U32 a, U32 b) {
    return kOr(subtract_with_borrow(a, b, false), 0);
  });
  alu.add("v_subrev_co_u32", [](U32 a, U32 b) { return subtract_with_borrow(b, a, false); }).clamped([](U32 a, U32 b) {
    return kOr(subtract_with_borrow(b, a, false), 0);
  });
  alu.add("v_addc_co_u32 v_add_co_ci_u32", [](U32 a, U32 b, bool carry) { return add_with_carry(a, b, carry); })
      .clamped([](U32 a, U32 b, bool carry) { return kOr(add_with_carry(a, b, carry), ~0U); });
  alu.add("v_subb_co_u32 v_sub_co_ci_u32", [](U32 a, U32 b, bool borrow) { return subtract_with_borrow(a, b, borrow); })
      .clamped([](U32 a, U32 b, bool borrow) { return kOr(subtract_with_borrow(a, b, borrow), 0); });
  alu.add("v_subbrev_co_u32 v_subrev_co_ci_u32",
          [](U32 a, U32 b, bool borrow) { return subtract_with_borrow(b, a, borrow); })
      .clamped([](U32 a, U32 b, bool borrow) { return kOr(subtract_with_borrow(b, a, borrow), 0); });

  alu.add("v_add3_u32", [](U32 a, U32 b, U32 c) { return a + b + c; });
  alu.add("v_xad_u32", [](U32 a, U32 b, U32 c) { return (a ^ b) + c; });
  alu.add("v_add_lshl_u32", [](U32 a, U32 b, U32 count) { return shifted_left(a + b, count); });
  alu.add("v_lshl_add_u32", [](U32 a, U32 count, U32 c) { return shifted_left(a, count) + c; });
  alu.add("v_lshl_add_u64", [](U64 a, U32 count, U64 c) { return (a << (count % 8 <= 4 ? count % 8 : 0)) + c; });
  alu.add<U16, I16, U32, I32>("v_pk_add_max_{u,i}16 v_add_max_{u,i}32",
                              []<class T>(T a, T b, T c) { return std::max(saturated<T>(I64{a} + b), c); })
      .clamped([]<class T>(T a, T b, T c) { return std::max({saturated<T>(I64{a} + b), c, T{0}}); });
  alu.add<U16, I16, U32, I32>("v_pk_add_min_{u,i}16 v_add_min_{u,i}32",
                              []<class T>(T a, T b, T c) { return std::min(saturated<T>(I64{a} + b), c); })
      .clamped([]<class T>(T a, T b, T c) { return std::max(std::min(saturated<T>(I64{a} + b), c), T{0}); });

  alu.add("v_sad_u8", [](U32 a, U32 b, U32 c) { return byte_distances(a, b) + c; }).clamped([](U32 a, U32 b, U32 c) {
    return saturated<U32>(I64{byte_distances(a, b)} + c);
  });
  alu.add("v_sad_hi_u8", [](U32 a, U32 b, U32 c) { return (byte_distances(a, b) << 16) + c; })
      .clamped([](U32 a, U32 b, U32 c) { return saturated<U32>(I64{byte_distances(a, b) << 16} + c); });
  alu.add("v_msad_u8", [](U32 a, U32 b, U32 c) { return byte_distances(a, b, true) + c; })
      .clamped([](U32 a, U32 b, U32 c) { return saturated<U32>(I64{byte_distances(a, b, true)} + c); });
  alu.add("v_sad_u16",
          [](U32 a, U32 b, U32 c) { return distance(a & 0xffff, b & 0xffff) + distance(a >> 16, b >> 16) + c; })
      .clamped([](U32 a, U32 b, U32 c) {
        return saturated<U32>(I64{c} + distance(a & 0xffff, b & 0xffff) + distance(a >> 16, b >> 16));
      });
  alu.add("v_sad_u32", [](U32 a, U32 b, U32 c) { return distance(a, b) + c; }).clamped([](U32 a, U32 b, U32 c) {
    return saturated<U32>(I64{distance(a, b)} + c);
  });
  static constexpr auto kSlidingDistances = [](U64 bytes, U32 b, U64 sums, bool masked) {
    U64 results = 0;
    for (int i = 0; i < 4; ++i)
      results |= ((byte_distances(static_cast<U32>(bytes >> 8 * i), b, masked) + (sums >> 16 * i)) & 0xffff) << 16 * i;
    return results;
  };
  alu.add("v_qsad_pk_u16_u8", [](U64 a, U32 b, U64 c) { return kSlidingDistances(a, b, c, false); });
  alu.add("v_mqsad_pk_u16_u8", [](U64 a, U32 b, U64 c) { return kSlidingDistances(a, b, c, true); });
  alu.add("v_lerp_u8", [](U32 a, U32 b, U32 c) {
    U32 means = 0;
    for (int i = 0; i < 4; ++i) means |= (byte_of(a, i) + byte_of(b, i) + (byte_of(c, i) & 1)) / 2 << 8 * i;
    return means;
  });
}

void add_products(VectorAlu& alu) {
  alu.add<U16, U32, U64>("v_{pk_,}mul_lo_u16 v_mul_lo_u32 v_mul_u64",
                         []<class T>(T a, T b) -> T { return Wrapping<T>(a) * b; });
  alu.add("v_mul_hi_u32", [](U32 a, U32 b) { return static_cast<U32>(U64{a} * b >> 32); });
  alu.add("v_mul_hi_i32", [](I32 a, I32 b) { return static_cast<I32>(I64{a} * b >> 32); });
  alu.add<U32, I32>("v_mul_u32_u24 v_mul_i32_i24",
                    []<class T>(T a, T b) -> T { return static_cast<U32>(low_24(a)) * low_24(b); })
      .clamped([]<class T>(T a, T b) { return saturated<T>(I64{low_24(a)} * low_24(b)); });
  alu.add<U32, I32>("v_mul_hi_u32_u24 v_mul_hi_i32_i24",
                    []<class T>(T a, T b) -> T { return I64{low_24(a)} * low_24(b) >> 32; });
  alu.add<U32, I32>("v_mad_u32_u24 v_mad_i32_i24",
                    []<class T>(T a, T b, T c) -> T { return static_cast<U32>(low_24(a)) * low_24(b) + c; })
      .clamped([]<class T>(T a, T b, T c) { return saturated<T>(I64{low_24(a)} * low_24(b) + c); });
  alu.add<U16, I16>("v_{pk_,}mad_{u,i}16 v_mad_legacy_{u,i}16",
                    []<class T>(T a, T b, T c) -> T { return Wrapping<T>(a) * b + c; })
      .clamped([]<class T>(T a, T b, T c) { return saturated<T>(I64{a} * b + c); });
  alu.add("v_mad_u32", [](U32 a, U32 b, U32 c) { return a * b + c; });
  alu.add("v_mad_u32_u16", [](U16 a, U16 b, U32 c) { return U32{a} * b + c; }).clamped([](U16 a, U16 b, U32 c) {
    return saturated<U32>(I64{a} * b + c);
  });
  alu.add("v_mad_i32_i16", [](I16 a, I16 b, U32 c) { return static_cast<U32>(a * b) + c; })
      .clamped([](I16 a, I16 b, I32 c) { return saturated<I32>(I64{a} * b + c); });
  alu.add("v_mad_nc_u64_u32", [](U32 a, U32 b, U64 c) { return U64{a} * b + c; }).clamped([](U32 a, U32 b, U64 c) {
    return saturated_sum(U64{a} * b, c);
  });
  alu.add("v_mad_nc_i64_i32", [](I32 a, I32 b, I64 c) { return static_cast<U64>(I64{a} * b) + c; })
      .clamped([](I32 a, I32 b, I64 c) { return saturated_sum(I64{a} * b, c); });
  alu.add("v_mad_{co_,}u64_u32", [](U32 a, U32 b, U64 c) { return WithCarry<U64>{U64{a} * b + c, U64{a} * b > ~c}; })
      .clamped([](U32 a, U32 b, U64 c) { return WithCarry<U64>{saturated_sum(U64{a} * b, c), U64{a} * b > ~c}; });
  alu.add("v_mad_{co_,}i64_i32",
          [](I32 a, I32 b, I64 c) {
            const I64 product = I64{a} * b;
            const auto sum = static_cast<I64>(static_cast<U64>(product) + c);
            return WithCarry<I64>{sum, ((product & c) | ((product | c) & sum)) < 0};  // Bit 64 is the exact sum's sign.
          })
      .clamped([](I32 a, I32 b, I64 c) {
        const I64 sum = saturated_sum(I64{a} * b, c);
        return WithCarry<I64>{sum, sum < 0};
      });
}

void add_extremes(VectorAlu& alu) {
  alu.add<U16, I16, U32, I32, U64, I64>("v_pk_min_{u,i}16 v_min_{u,i}{16,32,64}",
                                        []<class T>(T a, T b) { return std::min(a, b); });
  alu.add<U16, I16, U32, I32, U64, I64>("v_pk_max_{u,i}16 v_max_{u,i}{16,32,64}",
                                        []<class T>(T a, T b) { return std::max(a, b); });
  alu.add<U16, I16, U32, I32>("v_pk_min3_{u,i}16 v_min3_{u,i}{16,32}",
                              []<class T>(T a, T b, T c) { return std::min(std::min(a, b), c); });
  alu.add<U16, I16, U32, I32>("v_pk_max3_{u,i}16 v_max3_{u,i}{16,32}",
                              []<class T>(T a, T b, T c) { return std::max(std::max(a, b), c); });
  alu.add<U16, I16, U32, I32>("v_med3_{u,i}{16,32}", []<class T>(T a, T b, T c) {
    return std::max(std::min(a, b), std::min(std::max(a, b), c));
  });
  alu.add<U32, I32>("v_minmax_{u,i}32", []<class T>(T a, T b, T c) { return std::max(std::min(a, b), c); });
  alu.add<U32, I32>("v_maxmin_{u,i}32", []<class T>(T a, T b, T c) { return std::min(std::max(a, b), c); });
}

void add_logic(VectorAlu& alu) {
  alu.add<U16, U32, U64>("v_mov_b{16,32,64} v_accvgpr_{read,write,mov}_b32", []<class T>(T a) { return a; });
  alu.add("v_pk_mov_b32", [](U32 a) { return a; }).with(&LaneFunction::pairs);
  alu.add<U16, U32>("v_cndmask_b{16,32}", []<class T>(T a, T b, bool second) { return second ? b : a; });
  alu.add<U16, U32>("v_not_b{16,32}", []<class T>(T a) -> T { return ~a; });
  alu.add<U16, U32>("v_and_b{16,32}", []<class T>(T a, T b) -> T { return a & b; });
  alu.add<U16, U32>("v_or_b{16,32}", []<class T>(T a, T b) -> T { return a | b; });
  alu.add<U16, U32>("v_xor_b{16,32}", []<class T>(T a, T b) -> T { return a ^ b; });
  alu.add("v_xnor_b32", [](U32 a, U32 b) { return ~(a ^ b); });
  alu.add("v_or3_b32", [](U32 a, U32 b, U32 c) { return a | b | c; });
  alu.add("v_xor3_b32", [](U32 a, U32 b, U32 c) { return a ^ b ^ c; });
  alu.add("v_and_or_b32", [](U32 a, U32 b, U32 c) { return (a & b) | c; });
  alu.add("v_bfi_b32", [](U32 mask, U32 a, U32 b) { return (mask & a) | (~mask & b); });
  alu.add<U16, U32>(
         "v_bitop3_b{16,32}",
         []<class T>(const Context& in, T a, T b, T c) -> T { return by_truth_table(in.immediate, a, b, c); })
      .with_immediate(read_truth_table);
  alu.add("v_bitop2_b32", [](const Context& in, U32 a, U32 b) { return by_truth_table(in.immediate, a, b, 0); })
      .with_immediate(read_truth_table);
}

/// Nearly every `v_perm_b32` moves the same four bytes in all lanes.
bool move_same_bytes(const LaneData& data) {
  return vectorised(
      [a = data.sources[0], b = data.sources[1], selects = data.sources[2], result = data.result, lanes = data.lanes] {
        Word others = selects[0] & 0xf8f8f8f8;
        for_all_lanes(lanes, [&](std::ptrdiff_t lane) { others |= selects[lane] ^ selects[0]; });
        if (others != 0) return false;
        const auto byte = [=, same = selects[0]](int i) {
          return [i, words = byte_of(same, i) < 4 ? b : a, shift = byte_of(same, i) % 4 * 8](std::ptrdiff_t lane) {
            return (words[lane] >> shift & 0xff) << 8 * i;
          };
        };
        for_all_lanes(lanes, [result, b0 = byte(0), b1 = byte(1), b2 = byte(2), b3 = byte(3)](std::ptrdiff_t lane) {
          result[lane] = b0(lane) | b1(lane) | b2(lane) | b3(lane);
        });
        return true;
      });
}

void add_shifts(VectorAlu& alu) {
  alu.add("v_{pk_,}lshlrev_b16", [](U16 count, U16 a) { return shifted_left(a, count); });
  alu.add<U16, I16>("v_{pk_,}lshrrev_b16 v_{pk_,}ashrrev_i16",
                    []<class T>(U16 count, T a) { return shifted_right(a, count); });
  alu.add<U32, U64>("v_lshlrev_b{32,64}", []<class T>(U32 count, T a) { return shifted_left(a, count); });
  alu.add<U32, I32, U64, I64>("v_lshrrev_b{32,64} v_ashrrev_i{32,64}",
                              []<class T>(U32 count, T a) { return shifted_right(a, count); });
  alu.add("v_lshl_or_b32", [](U32 a, U32 count, U32 c) { return shifted_left(a, count) | c; });
  alu.add("v_alignbit_b32",
          [](U32 high, U32 low, U32 count) { return shifted_right(low, count) | shifted_left(high << 1, ~count); });
  alu.add("v_alignbyte_b32", [](U32 high, U32 low, U32 count) {
    return shifted_right(low, 8 * count) | shifted_left(high << 1, ~(8 * count));
  });
  alu.add<U32, I32>("v_bfe_{u,i}32",
                    []<class T>(T a, U32 offset, U32 width) { return bit_field(a, offset, width % 32); });
  alu.add("v_bfm_b32", [](U32 width, U32 offset) { return bit_mask<U32>(width, offset); });
  alu.add("v_bfrev_b32", [](U32 a) { return reversed_bits(a); });
  alu.add("v_perm_b32",
          [](U32 a, U32 b, U32 selects) {
            const auto byte = [=](int i) { return permuted_byte(a, b, byte_of(selects, i)) << 8 * i; };
            return byte(0) | byte(1) | byte(2) | byte(3);
          })
      .with_shortcut(move_same_bytes);
  alu.add("v_perm_pk16_b4_u4", [](U32 high, U32 low, U64 indices) {
    U64 items = 0;
    for (int i = 0; i < 64; i += 4) items |= ((U64{high} << 32 | low) >> 4 * (indices >> i & 15) & 15) << i;
    return items;
  });
  alu.table.add("v_perm_pk16_b{6,8}_u4", bind_lookups);
}

void add_counts(VectorAlu& alu) {
  alu.add("v_bcnt_u32_b32", [](U32 a, U32 b) { return std::popcount(a) + b; });
  alu.add("v_ffbl_b32 v_ctz_i32_b32", [](U32 a) { return first_one_from_bottom(a); });
  alu.add<U32, I32>("v_ffbh_{u,i}32 v_clz_i32_u32 v_cls_i32", []<class T>(T a) { return first_one_from_top(a); });
  alu.add("v_mbcnt_lo_u32_b32",
          [](const Context& in, U32 mask, U32 b) { return std::popcount(mask & low_bits(in.lane)) + b; });
  alu.add("v_mbcnt_hi_u32_b32",
          [](const Context& in, U32 mask, U32 b) { return std::popcount(mask & low_bits(in.lane) >> 32) + b; });
  alu.add("v_permlane_idx_gen_b32", [](const Context& in, U32 select, U32 group) {
    return ((select & 63 & (group - 1)) + (in.lane & ~(group - 1))) << 2;
  });
  alu.add("v_prng_b32", [](U32 seed) { return next_random(seed); });
}

/// Its four words are more than a LaneFunction can give.
void bind_wide_sliding_distances(Decoding& in) {
  in.op.category = InstructionClass::kVectorAlu;
  in.op.is_pure = true;
  in.op.args.d[0] = in.take(Field::kDst);
  for (int i = 0; i < 3; ++i) in.op.args.s[i] = typed(in.take(static_cast<Field>(i)), i == 0 ? Type::kU64 : Type::kU32);
  in.op.run = [](Wave& wave, const Args& args) {
    for_each_lane(wave.exec(), [&](int lane) {
      const U64 bytes = wave.read(args.s[0], lane) | U64{wave.read(args.s[0], lane, 1)} << 32;
      std::array<U32, 4> sums{};
      for (int i = 0; i < 4; ++i)
        sums[i] = byte_distances(static_cast<U32>(bytes >> 8 * i), wave.read(args.s[1], lane), true) +
                  wave.read(args.s[2], lane, i);
      for (int i = 0; i < 4; ++i) wave.vector(args.d[0].reg + i)[lane] = sums[i];
    });
  };
}

}  // namespace

void add_integer_arithmetic(InstructionTable& table) {
  VectorAlu alu{table};
  for (const auto add : {add_sums, add_products, add_extremes, add_logic, add_shifts, add_counts}) add(alu);
  table.add("v_mqsad_u32_u8", bind_wide_sliding_distances);
}

}  // namespace wavemma::engine
