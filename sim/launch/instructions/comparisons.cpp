// Comparisons of the vector ALU, and those of floats in the scalar one.
#include <fmt/core.h>

#include "wavemma/sim/launch/instructions/lane_function.h"
#include "wavemma/support/text.h"

namespace wavemma::engine {
namespace {

/// The classes, from bit 0: signalling and quiet NaN; negative infinity, normal, subnormal and zero; then the positive
/// ones from zero up.
template <int kFractionBits, class Bits>
bool is_in_class(Bits bits, U32 classes) {
  constexpr Bits kSign = Bits{1} << (kWidth<Bits> - 1);
  constexpr Bits kLeastNormal = Bits{1} << kFractionBits;
  constexpr Bits kInfinity = kSign - kLeastNormal;
  const Bits magnitude = bits & ~kSign;
  const U32 size = (magnitude != 0) + (magnitude >= kLeastNormal) + (magnitude == kInfinity);
  const U32 number = bits == magnitude ? 6 + size : 5 - size;
  return (classes >> (magnitude > kInfinity ? magnitude >> (kFractionBits - 1) & 1 : number) & 1) != 0;
}

/// A condition is the set of outcomes for which it holds. The opcodes of floats count through them in this order.
constexpr Word kLess = 1;
constexpr Word kEqual = 2;
constexpr Word kGreater = 4;
constexpr Word kUnordered = 8;
constexpr std::string_view kFloatConditions = "f lt eq le gt lg ge o u nge nlg ngt nle neq nlt tru";

Word read_condition(Decoding& in, std::span<Arg> /*sources*/) {
  std::string_view name = split(in.statement.mnemonic, '_')[2];
  if (name == "ne") name = "neq";
  if (name == "t") name = "tru";
  const std::vector<std::string_view> conditions = split_words(kFloatConditions);
  return static_cast<Word>(std::ranges::find(conditions, name) - conditions.begin());
}

}  // namespace

void add_comparisons(InstructionTable& table) {
  VectorAlu alu{table};
  const std::string floats = replace_all(kFloatConditions, " ", ",");
  alu.add<float, double, U16, I16, U32, I32, U64, I64>(
         fmt::format("v_cmp{{,x}}_{{{0},t}}_f{{16,32,64}} s_cmp_{{{0}}}_f{{16,32}} "
                     "v_cmp{{,x}}_{{f,lt,eq,le,gt,ne,ge,t}}_{{u,i}}{{16,32,64}}",
                     floats),
         []<class T>(const Context& in, T a, T b) {
           return (in.immediate & (a < b ? kLess : a == b ? kEqual : a > b ? kGreater : kUnordered)) != 0;
         })
      .with_immediate(read_condition);
  // Subnormals are classed as such whatever MODE says, so these take bits.
  alu.add("v_cmp{,x}_class_f16", [](U16 bits, U16 classes) { return is_in_class<10>(bits, classes); });
  alu.add("v_cmp{,x}_class_f32", [](U32 bits, U32 classes) { return is_in_class<23>(bits, classes); });
  alu.add("v_cmp{,x}_class_f64", [](U64 bits, U32 classes) { return is_in_class<52>(bits, classes); });
}

}  // namespace wavemma::engine
