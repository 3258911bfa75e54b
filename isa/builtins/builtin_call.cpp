#include "wavemma/isa/builtin_call.h"

#include <fmt/format.h>

#include <set>
#include <vector>

#include "wavemma/isa/builtins/signature.h"
#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/isa/lookup/names.h"

namespace wavemma {
namespace {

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
  const bool mfma = i.set().compilers.builtins == BuiltinFamily::kMfma;
  const bool cdna5 = i.set().compilers.builtins == BuiltinFamily::kGfx125;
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
  explicit Call(const Operation& operation) : operation_(operation), unexpressed_(operation.modifiers) {
    const Instruction& i = *operation.instruction;
    if (i.newer_than_llvm_22) comment("This needs a clang that is newer than 22.");
    if (i.wave != i.target->default_wave) comment("Compile with -mwavefrontsize64.");
    for (const Parameter& parameter : signature_of(i)) {
      if (parameter.in_builtin) pass(parameter);
    }
  }

  [[nodiscard]] std::string unexpressed() const { return to_string(unexpressed_); }

  std::string source(bool tied) {
    if (!unexpressed().empty())
      comment(fmt::format("The builtin has no argument for {}; that takes inline assembly.", unexpressed()));
    if (operation_.mode != Mode{}) comment(fmt::format("The call does not set MODE {}.", to_string(operation_.mode)));
    const std::string result = declare(type_of(operation_, kD));
    std::string callee = spelling(Spelling::Kind::kBuiltin, tied);
    std::string declaration;
    if (operation_.register_count(kIndex) == 2) {
      comment("clang 22's builtin passes only 32 of the index's 64 bits, so this calls LLVM's intrinsic.");
      callee = "intrinsic";
      declaration = fmt::format("__device__ {} {}({}) __asm(\"{}\");\n", result, callee, fmt::join(types_, ", "),
                                spelling(Spelling::Kind::kIntrinsic, tied));
    }
    return fmt::format("{}{}{}__device__ {} mma({}) {{\n  return {}({});\n}}", comments_, fmt::join(aliases_, ""),
                       declaration, result, fmt::join(parameters_, ", "), callee, fmt::join(arguments_, ", "));
  }

 private:
  void comment(std::string_view text) { comments_ += fmt::format("// {}\n", text); }

  /// A tied name follows the plain one.
  [[nodiscard]] std::string spelling(Spelling::Kind kind, bool tied) const {
    std::vector<Spelling> spellings = spellings_of(*operation_.instruction);
    std::erase_if(spellings, [&](const Spelling& other) { return other.kind != kind; });
    return (tied ? spellings.back() : spellings.front()).text;
  }

  void pass(const Parameter& parameter) {
    if (!parameter.operand) return pass_constant(parameter);
    const Operand operand = *parameter.operand;
    if (operand == kIndex) return pass_index();
    if (is_scale(operand)) return pass_scale(operand);
    pass_operand(operand, declare(type_of(operation_, operand)));
  }

  void pass_operand(Operand operand, std::string_view type, std::string_view suffix = "") {
    types_.emplace_back(type);
    parameters_.push_back(fmt::format("{} {}", type, name_of(operand)));
    arguments_.push_back(fmt::format("{}{}", name_of(operand), suffix));
  }

  void pass_constant(const Parameter& parameter) {
    const int value = take_constant(parameter, unexpressed_);
    types_.emplace_back(parameter.is_flag ? "bool" : "int");
    arguments_.push_back(parameter.is_flag ? fmt::format("/*{}=*/{}", parameter.name, value != 0)
                                           : fmt::format("/*{}=*/{}", parameter.name, value));
  }

  void pass_scale(Operand scale) {
    const int registers = operation_.register_count(scale);
    if (registers != 0) return pass_operand(scale, registers == 2 ? "long" : "int");
    if (scale == kScaleA) comment("Two scales that are the constant 0 select the unscaled instruction.");
    arguments_.push_back(fmt::format("/*{}=*/0", name_of(scale)));
  }

  /// There is no argument for `index_key`: the compiler makes it from a shift.
  void pass_index() {
    const ModifierRule* const key = operation_.instruction->rule_for(Modifier::kIndexKey);
    if (key == nullptr) return pass_operand(kIndex, "int");
    const int bits = 32 * operation_.register_count(kIndex);
    const int sets = key->legal + 1;
    const int shift = unexpressed_[key->modifier] % sets * bits / sets;
    unexpressed_.set(key->modifier, 0);
    pass_operand(kIndex, bits == 64 ? "unsigned long" : "unsigned", shift == 0 ? "" : fmt::format(" >> {}", shift));
  }

  std::string declare(const Type& type) {
    if (type.count > 1) {
      aliases_.insert(
          fmt::format("using {} = {} __attribute__((ext_vector_type({})));\n", type.name(), type.element, type.count));
    }
    return type.name();
  }

  const Operation& operation_;
  Modifiers unexpressed_;
  std::string comments_;
  std::set<std::string> aliases_;
  std::vector<std::string> types_;  ///< Of all the arguments.
  std::vector<std::string> parameters_;
  std::vector<std::string> arguments_;
};

}  // namespace

std::string builtin_call(const Operation& operation, bool tied) {
  const Instruction& i = *operation.instruction;
  if (i.is_virtual()) {
    return fmt::format("// {} is virtual and has no builtin. It runs {} of these:\n{}", i.mnemonic, i.recipe->count,
                       builtin_call(make_operation(real_instruction_of(i), {}, operation.mode)));
  }
  return Call(operation).source(tied);
}

bool builtin_expresses(const Operation& operation) { return Call(operation).unexpressed().empty(); }

}  // namespace wavemma
