// Dot products within a lane.
#include "wavemma/sim/arithmetic/steps.h"
#include "wavemma/sim/launch/instructions/lane_function.h"

namespace wavemma::engine {
namespace {

/// Bit 0 of `signs` says that A's items are signed, bit 1 B's, and bit 2 the sum.
template <int kItems>
I64 integer_dot(Word signs, U32 a, U32 b, U32 c) {
  constexpr int kBits = 32 / kItems;
  const auto item = [&](U32 word, int i, int operand) -> I64 {
    return (signs >> operand & 1) != 0 ? bit_field<I32>(word, i * kBits, kBits)
                                       : static_cast<I32>(bit_field(word, i * kBits, kBits));
  };
  I64 sum = (signs & 4) != 0 ? I64{static_cast<I32>(c)} : I64{c};
  for (int i = 0; i < kItems; ++i) sum += item(a, i, 0) * item(b, i, 1);
  return sum;
}

Word read_signs(Decoding& in, std::span<Arg> /*sources*/) {
  std::ignore = in.statement.has("op_sel_hi");
  if (in.named("_iu")) return (in.statement.list("neg_lo") & 3) | 4;
  return in.named("_i32_") ? 7 : 0;
}

template <int kItems>
void add_integer_dot(VectorAlu& alu, std::string_view names, std::string_view accumulating) {
  constexpr auto kWrapping = [](const Context& in, U32 a, U32 b, U32 c) {
    return static_cast<U32>(integer_dot<kItems>(in.immediate, a, b, c));
  };
  alu.add(accumulating, kWrapping).with_immediate(read_signs).with(&LaneFunction::accumulates);
  alu.add(names, kWrapping).with_immediate(read_signs).clamped([](const Context& in, U32 a, U32 b, U32 c) {
    const I64 sum = integer_dot<kItems>(in.immediate, a, b, c);
    return (in.immediate & 4) != 0 ? static_cast<U32>(saturated<I32>(sum)) : saturated<U32>(sum);
  });
}

/// The modifiers of a dot product of two 16-bit floats. Each has a bit for each source.
struct PairModifiers {
  std::uint8_t neg_lo;
  std::uint8_t neg_hi;
  std::uint8_t op_sel;
  std::uint8_t op_sel_hi : 3;
  std::uint8_t clamp : 1;
  std::uint8_t is_bf16 : 4;
};

Word read_pair_modifiers(Decoding& in, std::span<Arg> sources) {
  const bool is_bf16 = in.named("bf16");
  const bool is_packed = in.named("dot2_f32");
  const bool is_exact = !in.set.lanes.dot2_arithmetic.empty();
  const auto list = [&](std::string_view name, Word otherwise) {
    return static_cast<std::uint8_t>(is_packed ? in.statement.list(name, 1, otherwise) : otherwise);
  };
  // Where captures show how it rounds, they also show that `clamp` does nothing.
  PairModifiers modifiers{list("neg_lo", 0),
                          list("neg_hi", 0),
                          list("op_sel", 0),
                          static_cast<std::uint8_t>(list("op_sel_hi", 7) & 7),
                          in.statement.has("clamp") && !is_exact,
                          is_bf16};
  for (std::size_t i = 0; i < 2; ++i) {
    Arg written = in.statement.operands[i + 1];
    if (written.kind == Arg::Kind::kReal)
      sources[i].value =
          (typed(written, is_bf16 ? Type::kBf16 : Type::kF16).value & 0xffff) * (is_packed && !is_bf16 ? 1 : 0x10001);
  }
  if (sources[2].type == Type::kU16 && is_bf16 && !sources[2].is_register())
    sources[2].value = typed(in.statement.operands[3], Type::kBf16).value;
  in.op.is_approximate = !is_exact;
  return std::bit_cast<Word>(modifiers);
}

/// On RDNA it is one step of the matrix unit. Elsewhere its roundings are unknown, and it has one.
Code dot_of_pairs(const Context& in, U32 a, U32 b, Code c, bool is_narrow) {
  const auto modifiers = std::bit_cast<PairModifiers>(in.immediate);
  const Format& format = modifiers.is_bf16 != 0 ? kBf16 : kF16;
  const Format& sum_format = is_narrow ? format : kF32;
  const auto item = [&](U32 pair, int operand, bool high) {
    const int half = (high ? modifiers.op_sel_hi : modifiers.op_sel) >> operand & 1;
    return (pair >> 16 * half & 0xffff) ^ ((high ? modifiers.neg_hi : modifiers.neg_lo) >> operand & 1) << 15;
  };
  if ((modifiers.neg_lo & 4) != 0) c ^= sum_format.sign_bit();
  if (in.set.lanes.dot2_arithmetic.empty()) {
    const auto value = [&](Word code) -> double {
      return modifiers.is_bf16 != 0 ? widened_bf16(code) : widened_f16(code);
    };
    double sum =
        value(item(a, 0, false)) * value(item(b, 1, false)) + value(item(a, 0, true)) * value(item(b, 1, true));
    sum += is_narrow ? value(static_cast<Word>(c)) : std::bit_cast<float>(static_cast<Word>(c));
    if (modifiers.clamp != 0) sum = sum > 0 ? std::min(sum, 1.0) : 0;
    if (std::isnan(sum)) sum = kInvalid<double>;
    return is_narrow ? encode(format, sum) : bits_of(static_cast<float>(sum));
  }
  thread_local const Arithmetic* model = nullptr;
  if (model == nullptr || model->name != in.set.lanes.dot2_arithmetic)
    model = &find_arithmetic(in.set.lanes.dot2_arithmetic);
  const Number zero = decode(format, 0);
  const std::array x{decode_factor(format, item(a, 0, false)), decode_factor(format, item(a, 0, true)), zero, zero};
  const std::array y{decode_factor(format, item(b, 1, false)), decode_factor(format, item(b, 1, true)), zero, zero};
  const Step step{.a = std::span(x).first(model->step_length),
                  .b = std::span(y).first(model->step_length),
                  .full_length = model->step_length,
                  .is_first = true,
                  .c_format = sum_format,
                  .c_code = c,
                  .d_format = sum_format,
                  .saturate = false,
                  .nans = model->nans};
  return std::visit([&](const auto& algorithm) { return wavemma::run_step(algorithm, step); }, model->algorithm);
}

}  // namespace

void add_dot_products(InstructionTable& table) {
  VectorAlu alu{table};
  add_integer_dot<2>(alu, "v_dot2_i32_i16 v_dot2_u32_u16", "v_dot2c_i32_i16");
  add_integer_dot<4>(alu, "v_dot4_i32_{i,iu}8 v_dot4_u32_u8", "v_dot4c_i32_i8");
  add_integer_dot<8>(alu, "v_dot8_i32_{i,iu}4 v_dot8_u32_u4", "v_dot8c_i32_i4");

  constexpr auto kWide = [](const Context& in, U32 a, U32 b, U32 c) {
    return static_cast<U32>(dot_of_pairs(in, a, b, c, false));
  };
  alu.add("v_dot2_f32_{f16,bf16}", kWide).with_immediate(read_pair_modifiers);
  alu.add("v_dot2{c,acc}_f32_{f16,bf16}", kWide).with_immediate(read_pair_modifiers).with(&LaneFunction::accumulates);
  alu.add("v_dot2_f16_f16 v_dot2_bf16_bf16",
          [](const Context& in, U32 a, U32 b, U16 c) { return static_cast<U16>(dot_of_pairs(in, a, b, c, true)); })
      .with_immediate(read_pair_modifiers);

  // Only targets with OCP's formats have these.
  alu.add("v_dot4_f32_{fp8,bf8}_{fp8,bf8}",
          [](const Context& in, U32 a, U32 b, float c) {
            const auto item = [&](U32 word, int i, int operand) {
              return to_double((in.immediate >> operand & 1) != 0 ? kE5m2 : kE4m3Fn, word >> 8 * i & 0xff);
            };
            double sum = 0;
            for (int i = 0; i < 4; ++i) sum += item(a, i, 0) * item(b, i, 1);
            return static_cast<float>(sum + c);
          })
      .with(&LaneFunction::approximate)
      .with_immediate([](Decoding& in, std::span<Arg> sources) {
        sources[2].neg = (in.statement.list("neg_lo") & 4) != 0;
        sources[2].abs = (in.statement.list("neg_hi") & 4) != 0;
        return static_cast<Word>((in.named("f32_bf8") ? 1 : 0) | (in.statement.mnemonic.ends_with("bf8") ? 2 : 0));
      });
}

}  // namespace wavemma::engine
