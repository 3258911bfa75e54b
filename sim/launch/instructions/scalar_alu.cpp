// The scalar ALU's integer operations. As in lane_function.h, a function's types are those of its operands; here a bool
// is SCC.
#include <fmt/core.h>

#include "wavemma/sim/launch/instructions/decoder.h"
#include "wavemma/sim/launch/instructions/values.h"
#include "wavemma/sim/launch/machine/wave.h"

namespace wavemma::engine {
namespace {

/// A mnemonic with `k` has a 16-bit constant. In it, and where there are too few operands, the destination is the first
/// source too.
void take_scalar_operands(Decoding& in, Type result, bool sets_scc, std::initializer_list<Type> sources) {
  Args& args = in.op.args;
  in.op.category = InstructionClass::kScalarAlu;
  in.op.is_pure = true;
  in.op.compares = result == Type::kMask;
  args.d[0] = in.op.compares ? scalar_register(kScc) : in.take();
  if (sets_scc) args.d[1] = scalar_register(kScc);
  bool reads_result =
      std::cmp_less(in.operands_left(), std::ranges::count_if(sources, [](Type type) { return type != Type::kMask; }));
  for (std::size_t i = 0; const Type type : sources) {
    Arg& source = args.s[i++];
    source = type == Type::kMask                  ? scalar_register(kScc)
             : std::exchange(reads_result, false) ? args.d[0]
                                                  : typed(in.take(), type);
    if (in.named("k_") && !source.is_register() && !in.named("pack") && !in.named("mask"))
      source.value = in.statement.mnemonic.ends_with("u32") ? source.value & 0xffff : sign_extended(source.value, 16);
  }
}

template <class F, class Result, class... Sources>
Binder scalar_binder(Result (F::* /*function*/)(Sources...) const) {
  return [](Decoding& in) {
    constexpr bool kSetsScc = !std::is_same_v<ValueOf<Result>, Result>;
    take_scalar_operands(in, type_of<ValueOf<Result>>(), kSetsScc, {type_of<Sources>()...});
    in.op.run = [](Wave& wave, const Args& args) {
      const Result result = [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
        return F{}(static_cast<Sources>(wave.read(args.s[kIndex]))...);
      }(std::index_sequence_for<Sources...>());
      if constexpr (kSetsScc) {
        wave.write(args.d[0], result.value);
        wave.scalar(kScc) = result.carry;
      } else {
        wave.write(args.d[0], result);
      }
    };
  };
}

struct ScalarAlu {
  template <class F>
  void add(std::string_view names, F /*function*/) {
    table.add(names, scalar_binder(&F::operator()));
  }
  /// For each T, the names with its suffix, such as `_u32`. One that is unsigned also takes `_b32`.
  template <class... T, class F>
  void add_for(std::string_view stems, F /*function*/) {
    (add_suffixed(stems, type_of<T>(), scalar_binder(&F::template operator()<T>)), ...);
  }
  void add_suffixed(std::string_view stems, Type type, const Binder& binder) {
    const bool is_signed = type == Type::kI32 || type == Type::kI64;
    for (const std::string& stem : expand(stems))
      table.add(fmt::format("{}_{}{}", stem, is_signed ? "i" : "{u,b}", width_of(type)), binder);
  }

  InstructionTable& table;
};

/// SCC says whether the result is not zero.
template <class T>
WithCarry<T> tested(T value) {
  return {value, value != 0};
}

WithCarry<I32> with_overflow(I64 exact) { return {static_cast<I32>(exact), exact != static_cast<I32>(exact)}; }

template <int kShift>
constexpr auto kShiftAndAdd = [](U32 a, U32 b) {
  const U64 sum = (U64{a} << kShift) + b;
  return WithCarry<U32>{static_cast<U32>(sum), sum > UINT32_MAX};
};

void add_scalar_arithmetic(ScalarAlu& alu) {
  alu.add("s_add_{co_,}u32", [](U32 a, U32 b) { return add_with_carry(a, b, false); });
  alu.add("s_sub_{co_,}u32", [](U32 a, U32 b) { return subtract_with_borrow(a, b, false); });
  alu.add("s_addc_u32 s_add_co_ci_u32", [](U32 a, U32 b, bool scc) { return add_with_carry(a, b, scc); });
  alu.add("s_subb_u32 s_sub_co_ci_u32", [](U32 a, U32 b, bool scc) { return subtract_with_borrow(a, b, scc); });
  alu.add("s_add{,k}_{co_,}i32", [](I32 a, I32 b) { return with_overflow(I64{a} + b); });
  alu.add("s_sub_{co_,}i32", [](I32 a, I32 b) { return with_overflow(I64{a} - b); });
  alu.add("s_add_nc_u64", [](U64 a, U64 b) { return a + b; });
  alu.add("s_sub_nc_u64", [](U64 a, U64 b) { return a - b; });
  alu.add("s_lshl1_add_u32", kShiftAndAdd<1>);
  alu.add("s_lshl2_add_u32", kShiftAndAdd<2>);
  alu.add("s_lshl3_add_u32", kShiftAndAdd<3>);
  alu.add("s_lshl4_add_u32", kShiftAndAdd<4>);
  alu.add("s_mul{,k}_i32", [](U32 a, U32 b) { return a * b; });
  alu.add("s_mul_u64", [](U64 a, U64 b) { return a * b; });
  alu.add("s_mul_hi_u32", [](U32 a, U32 b) { return static_cast<U32>(U64{a} * b >> 32); });
  alu.add("s_mul_hi_i32", [](I32 a, I32 b) { return static_cast<I32>(I64{a} * b >> 32); });
  alu.add("s_abs_i32", [](U32 a) { return tested(static_cast<I32>(a) < 0 ? 0 - a : a); });
  alu.add("s_absdiff_i32", [](U32 a, U32 b) { return tested(static_cast<I32>(a - b) < 0 ? b - a : a - b); });
  alu.add_for<U32, I32>("s_min", []<class T>(T a, T b) { return WithCarry<T>{std::min(a, b), a < b}; });
  alu.add_for<U32, I32>("s_max", []<class T>(T a, T b) { return WithCarry<T>{std::max(a, b), a >= b}; });

  alu.add_for<U32, I32, U64>("s_cmp{,k}_eq", []<class T>(T a, T b) { return a == b; });
  alu.add_for<U32, I32, U64>("s_cmp{,k}_lg", []<class T>(T a, T b) { return a != b; });
  alu.add_for<U32, I32>("s_cmp{,k}_lt", []<class T>(T a, T b) { return a < b; });
  alu.add_for<U32, I32>("s_cmp{,k}_le", []<class T>(T a, T b) { return a <= b; });
  alu.add_for<U32, I32>("s_cmp{,k}_gt", []<class T>(T a, T b) { return a > b; });
  alu.add_for<U32, I32>("s_cmp{,k}_ge", []<class T>(T a, T b) { return a >= b; });
  alu.add_for<U32, U64>("s_bitcmp0", []<class T>(T a, U32 bit) { return (shifted_right(a, bit) & 1) == 0; });
  alu.add_for<U32, U64>("s_bitcmp1", []<class T>(T a, U32 bit) { return (shifted_right(a, bit) & 1) != 0; });
}

void add_scalar_moves(ScalarAlu& alu) {
  alu.add_for<U32, I32, U64>("s_mov{,k}", []<class T>(T a) { return a; });
  alu.add_for<U32, I32, U64>("s_cmov{,k}", []<class T>(T old, T a, bool scc) { return scc ? a : old; });
  alu.add_for<U32, U64>("s_cselect", []<class T>(T a, T b, bool scc) { return scc ? a : b; });
  alu.add("s_sext_i32_i8", [](I32 a) { return bit_field(a, 0, 8); });
  alu.add("s_sext_i32_i16", [](I32 a) { return bit_field(a, 0, 16); });
  alu.add("s_pack_ll_b32_b16", [](U32 a, U32 b) { return (a & 0xffff) | b << 16; });
  alu.add("s_pack_lh_b32_b16", [](U32 a, U32 b) { return (a & 0xffff) | (b & 0xffff0000); });
  alu.add("s_pack_hl_b32_b16", [](U32 a, U32 b) { return a >> 16 | b << 16; });
  alu.add("s_pack_hh_b32_b16", [](U32 a, U32 b) { return a >> 16 | (b & 0xffff0000); });
}

void add_scalar_bits(ScalarAlu& alu) {
  alu.add_for<U32, U64>("s_not", []<class T>(T a) { return tested<T>(~a); });
  alu.add_for<U32, U64>("s_lshl", []<class T>(T a, U32 count) { return tested(shifted_left(a, count)); });
  alu.add_for<U32, I32, U64, I64>("s_{lshr,ashr}",
                                  []<class T>(T a, U32 count) { return tested(shifted_right(a, count)); });
  alu.add_for<U32, I32, U64, I64>(
      "s_bfe", []<class T>(T a, U32 field) { return tested(bit_field(a, field, field >> 16 & 127)); });
  alu.add("s_bfm_b32", [](U32 width, U32 offset) { return bit_mask<U32>(width, offset); });
  alu.add("s_bfm_b64", [](U32 width, U32 offset) { return bit_mask<U64>(width, offset); });
  alu.add_for<U32, U64>("s_brev", []<class T>(T a) { return reversed_bits(a); });
  alu.add_for<U32, U64>("s_bitset0", []<class T>(T old, U32 bit) { return old & ~shifted_left<T>(1, bit); });
  alu.add_for<U32, U64>("s_bitset1", []<class T>(T old, U32 bit) { return old | shifted_left<T>(1, bit); });
  alu.add_for<U32, U64>("s_bcnt0_i32", []<class T>(T a) { return tested(std::popcount<T>(~a)); });
  alu.add_for<U32, U64>("s_bcnt1_i32", []<class T>(T a) { return tested(std::popcount(a)); });
  alu.add_for<U32, U64>("s_ff0_i32", []<class T>(T a) { return first_one_from_bottom<T>(~a); });
  alu.add_for<U32, U64>("s_{ff1,ctz}_i32", []<class T>(T a) { return first_one_from_bottom(a); });
  alu.add_for<U32, U64, I64>("s_{flbit,clz,cls}_i32", []<class T>(T a) { return first_one_from_top(a); });
  alu.add("s_{flbit,cls}_i32", [](I32 a) { return first_one_from_top(a); });
  alu.add_for<U32, U64>("s_quadmask", []<class T>(T a) {
    T quads = 0;
    for (int i = 0; i < kWidth<T> / 4; ++i) quads |= T{(a >> 4 * i & 15) != 0} << i;
    return tested(quads);
  });
  alu.add_for<U32, U64>("s_wqm",
                        []<class T>(T a) { return tested<T>(((a | a >> 1 | a >> 2 | a >> 3) & ~T{0} / 15) * 15); });
  alu.add("s_bitreplicate_b64_b32", [](U32 a) {
    U64 doubled = 0;
    for (int i = 0; i < 32; ++i) doubled |= U64{a >> i & 1} * 3 << 2 * i;
    return doubled;
  });
}

/// Each has forms in which the second source is EXEC, which takes the result. The destination then gets EXEC's old
/// value
/// (`saveexec`) or its new one (`wrexec`).
template <class F>
void add_logic_and_exec(ScalarAlu& alu, std::string_view stems, F /*function*/) {
  alu.add_for<U32, U64>(stems, []<class T>(T a, T b) { return tested(static_cast<T>(F{}(a, b))); });
  alu.table.add(fmt::format("{}_{{save,wr}}exec_b{{32,64}}", stems), [](Decoding& in) {
    const Arg exec = scalar_register(kExec, in.named("b64") ? 2 : 1);
    take_scalar_operands(in, Type::kU64, true, {exec.words == 2 ? Type::kU64 : Type::kU32});
    in.op.args.s[1] = in.op.args.d[2] = exec;
    in.op.run = [saves = in.named("save")](Wave& wave, const Args& args) {
      const U64 old = wave.read(args.s[1]);
      const U64 changed = F{}(wave.read(args.s[0]), old) & low_bits(32 * args.s[1].words);
      wave.write(args.d[0], saves ? old : changed);
      wave.write(args.d[2], changed);
      wave.scalar(kScc) = changed != 0;
    };
  });
}

void add_scalar_logic(ScalarAlu& alu) {
  add_logic_and_exec(alu, "s_and", [](U64 a, U64 b) { return a & b; });
  add_logic_and_exec(alu, "s_or", [](U64 a, U64 b) { return a | b; });
  add_logic_and_exec(alu, "s_xor", [](U64 a, U64 b) { return a ^ b; });
  add_logic_and_exec(alu, "s_nand", [](U64 a, U64 b) { return ~(a & b); });
  add_logic_and_exec(alu, "s_nor", [](U64 a, U64 b) { return ~(a | b); });
  add_logic_and_exec(alu, "s_xnor", [](U64 a, U64 b) { return ~(a ^ b); });
  add_logic_and_exec(alu, "s_and{n1,_not0}", [](U64 a, U64 b) { return ~a & b; });
  add_logic_and_exec(alu, "s_and{n2,_not1}", [](U64 a, U64 b) { return a & ~b; });
  add_logic_and_exec(alu, "s_or{n1,_not0}", [](U64 a, U64 b) { return ~a | b; });
  add_logic_and_exec(alu, "s_or{n2,_not1}", [](U64 a, U64 b) { return a | ~b; });
}

}  // namespace

void add_scalar_alu(InstructionTable& table) {
  ScalarAlu alu{table};
  for (const auto add : {add_scalar_arithmetic, add_scalar_moves, add_scalar_bits, add_scalar_logic}) add(alu);
}

}  // namespace wavemma::engine
