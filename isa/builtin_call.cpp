#include "wavemma/isa/builtin_call.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <vector>

#include "wavemma/isa/catalog.h"
#include "wavemma/isa/names.h"

namespace wavemma {
namespace {

using enum Modifier;
using enum Operand;

struct Type {
  std::string_view element;
  std::string_view short_name;  ///< Vectors are named f32x4, because HIP has taken float4.
  int count = 1;

  [[nodiscard]] std::string name() const {
    return count == 1 ? std::string(element) : fmt::format("{}x{}", short_name, count);
  }
};

/// The type that clang 22 declares for A, B, C or D.
Type type_of(const Operation& operation, Operand operand) {
  const Instruction& i = *operation.instruction;
  if (i.sparse && operand == kD) operand = kC;
  const Format& format = operation.format(operand);
  // A builtin that takes several formats has room for the widest.
  const int words = make_operation(i).register_count(operand);
  const bool mfma = i.layout_family == LayoutFamily::kMfma;
  const bool cdna5 = i.layout_family == LayoutFamily::kCdna5;
  if (format == kF64) return {"double", "f64", words / 2};
  if (format == kF32 || format == kXf32) return {"float", "f32", words};
  if (format == kF16) {
    return cdna5 || (i.sparse && !mfma) ? Type{"__fp16", "fp16", 2 * words} : Type{"_Float16", "f16", 2 * words};
  }
  if (format == kBf16) {
    const bool new_in_cdna4 = mfma && operation.register_count(kA) == 4;
    return cdna5 || new_in_cdna4 ? Type{"__bf16", "bf16", 2 * words} : Type{"short", "i16", 2 * words};
  }
  return mfma && !i.sparse && words == 2 ? Type{"long"} : Type{"int", "i32", words};
}

/// A call in the making. It keeps track of the modifiers that no argument has expressed yet.
class Call {
 public:
  explicit Call(const Operation& op) : operation(op), unexpressed_(op.modifiers) {}

  /// These bits of the modifier, which count as expressed from now on.
  int take(Modifier modifier, int bits = ~0) {
    unexpressed_.set(modifier, unexpressed_[modifier] & ~bits);
    return operation.modifiers[modifier] & bits;
  }
  int take_bit(Modifier modifier, int bit) { return take(modifier, bit) != 0 ? 1 : 0; }

  void pass(Operand operand) { pass(operand, declare(type_of(operation, operand))); }
  void pass(Operand operand, std::string_view type, std::string_view suffix = "") {
    parameters_.push_back(fmt::format("{} {}", type, name_of(operand)));
    arguments_.push_back(fmt::format("{}{}", name_of(operand), suffix));
  }
  template <class T>
  void constant(std::string_view name, T value) {
    arguments_.push_back(fmt::format("/*{}=*/{}", name, value));
  }
  void number(Modifier modifier) { constant(name_of(modifier), take(modifier)); }
  void flag(std::string_view name, Modifier modifier, int bit = 1) { constant(name, take(modifier, bit) != 0); }
  void comment(std::string_view text) { comments_ += fmt::format("// {}\n", text); }

  std::string source() {
    if (const std::string rest = to_string(unexpressed_); !rest.empty()) {
      comment(fmt::format("The builtin has no argument for {}; that takes inline assembly.", rest));
    }
    if (operation.mode != Mode{}) comment(fmt::format("The call does not set MODE {}.", to_string(operation.mode)));
    const std::vector<Spelling> spellings = spellings_of(*operation.instruction);
    const std::string result = declare(type_of(operation, kD));
    return fmt::format("{}{}__device__ {} mma({}) {{\n  return {}({});\n}}", comments_, fmt::join(aliases_, ""), result,
                       fmt::join(parameters_, ", "),
                       std::ranges::find(spellings, Spelling::Kind::kBuiltin, &Spelling::kind)->text,
                       fmt::join(arguments_, ", "));
  }

  const Operation& operation;

 private:
  std::string declare(const Type& type) {
    if (type.count > 1) {
      aliases_.insert(
          fmt::format("using {} = {} __attribute__((ext_vector_type({})));\n", type.name(), type.element, type.count));
    }
    return type.name();
  }

  Modifiers unexpressed_;
  std::string comments_;
  std::set<std::string> aliases_;
  std::vector<std::string> parameters_;
  std::vector<std::string> arguments_;
};

void pass_mfma_scale(Call& call, Operand scale, int bit) {
  const int byte = call.take_bit(kOpSel, bit) + 2 * call.take_bit(kOpSelHi, bit);
  call.constant(fmt::format("{}_byte", name_of(scale)), byte);
  if (call.operation.instruction->scaled()) return call.pass(scale, "int");
  call.constant(name_of(scale), 0);
}

void pass_mfma_arguments(Call& call) {
  const Instruction& i = *call.operation.instruction;
  for (const Operand operand : {kA, kB, kC}) call.pass(operand);
  if (i.sparse) call.pass(kIndex, "int");
  call.number(kCbsz);
  if (i.rule_for(Role::kFormatA) != nullptr) {
    if (!i.scaled()) call.comment("Two scales that are the constant 0 select the unscaled instruction.");
    call.number(kBlgp);
    pass_mfma_scale(call, kScaleA, kBitA);
    pass_mfma_scale(call, kScaleB, kBitB);
    return;
  }
  call.number(kAbid);
  if (!i.sparse) call.number(i.rule_for(kNeg) != nullptr ? kNeg : kBlgp);
}

void pass_wmma_input(Call& call, Operand operand) {
  const Instruction& i = *call.operation.instruction;
  const bool is_a = operand == kA;
  if (i.d->is_integer()) {
    call.flag(is_a ? "a_signed" : "b_signed", kNegLo, is_a ? kBitA : kBitB);
  } else if (i.rule_for(Role::kFormatA) != nullptr) {
    call.number(is_a ? kMatrixAFmt : kMatrixBFmt);
  } else if (i.layout_family == LayoutFamily::kCdna5 && i.a->width() >= 16) {
    call.constant("reserved", false);
  }
  call.pass(operand);
}

/// There is no argument for `index_key`: the compiler makes it from a shift.
void pass_wmma_index(Call& call) {
  if (call.operation.register_count(kIndex) == 2) {
    call.comment("clang 22 passes only 32 of the index's 64 bits; LLVM's intrinsic and inline assembly take all.");
    return call.pass(kIndex, "unsigned");
  }
  const int sets = call.operation.instruction->rule_for(kIndexKey)->legal + 1;
  const int shift = call.take(kIndexKey) % sets * 32 / sets;
  call.pass(kIndex, "unsigned", shift == 0 ? "" : fmt::format(" >> {}", shift));
}

void pass_wmma_scale(Call& call, Operand scale, Modifier lanes, Modifier format) {
  call.number(lanes);
  call.number(format);
  call.pass(scale, call.operation.register_count(scale) == 2 ? "long" : "int");
}

void pass_wmma_arguments(Call& call) {
  const Instruction& i = *call.operation.instruction;
  pass_wmma_input(call, kA);
  pass_wmma_input(call, kB);
  if (i.layout_family == LayoutFamily::kCdna5 && !i.sparse && !i.d->is_integer()) {
    call.constant("c_modifier", call.take_bit(kNegLo, kBitC) + 2 * call.take_bit(kNegHi, kBitC));
  }
  call.pass(kC);
  if (i.sparse) pass_wmma_index(call);
  if (i.scaled()) {
    pass_wmma_scale(call, kScaleA, kMatrixAScale, kMatrixAScaleFmt);
    pass_wmma_scale(call, kScaleB, kMatrixBScale, kMatrixBScaleFmt);
  }
  if (i.rule_for(kMatrixAReuse) != nullptr) {
    for (const Modifier reuse : {kMatrixAReuse, kMatrixBReuse}) call.flag(name_of(reuse), reuse);
  }
  if (i.rule_for(Role::kAccumulatorHalf) != nullptr) call.flag("high_half", kOpSel, kBitC);
  if (i.d->is_integer()) call.flag("clamp", kClamp);
}

}  // namespace

std::string builtin_call(const Operation& operation) {
  const Instruction& i = *operation.instruction;
  if (i.is_virtual()) {
    return fmt::format("// {} is virtual and has no builtin. It runs {} of these:\n{}", i.mnemonic, i.recipe->count,
                       builtin_call(make_operation(real_instruction_of(i), {}, operation.mode)));
  }
  Call call(operation);
  if (i.wave != i.target->default_wave) call.comment("Compile with -mwavefrontsize64.");
  if (i.layout_family == LayoutFamily::kMfma) {
    pass_mfma_arguments(call);
  } else {
    pass_wmma_arguments(call);
  }
  return call.source();
}

}  // namespace wavemma
