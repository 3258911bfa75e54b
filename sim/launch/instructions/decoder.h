// From a line of disassembly to an Op. Each file of this folder gives the table its instructions.
//
//     table.add("s_{ff1,ctz}_i32_b32", [](Decoding& in) { in.op.run = ...; });
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "wavemma/sim/launch/program/program.h"
#include "wavemma/sim/launch/program/statement.h"

namespace wavemma::engine {

/// One instruction, while it is decoded.
struct Decoding {
  Statement statement;
  Word first_word;  ///< For the few fields that the assembler's syntax only paraphrases.
  const Target& target;
  const InstructionSet& set;
  int wave;
  CodeFacts& facts;
  Op& op;
  std::optional<std::uint64_t> branch_target;
  std::size_t operands_taken = 0;
  bool hides_registers = false;  ///< Its operands do not say which registers it uses, so it checks its own waits.

  /// The next operand. Throws Error if there is none.
  Arg take(Field field = Field::kNone);
  [[nodiscard]] std::size_t operands_left() const { return statement.operands.size() - operands_taken; }
  [[nodiscard]] bool named(std::string_view part) const { return statement.mnemonic.find(part) != std::string::npos; }
  /// VCC or EXEC, as wide as the wave.
  [[nodiscard]] Arg lane_mask(int reg) const { return typed(scalar_register(reg, wave / 32), Type::kMask); }
};

struct LaneFunction;

/// It throws Error for a form that it does not implement.
using Binder = std::function<void(Decoding&)>;

/// The words of `names`, with their braces expanded as a shell would: `v_{add,sub}_f32 v_mul_f32` has three.
[[nodiscard]] std::vector<std::string> expand(std::string_view names);

class InstructionTable {
 public:
  struct Entry {
    Binder bind;
    std::shared_ptr<LaneFunction> lane_function;  ///< If it is an operation of the vector ALU.
  };

  void add(std::string_view names, const Binder& bind);
  Entry& operator[](const std::string& name) { return entries_[name]; }
  /// Null if there is none.
  [[nodiscard]] const Entry* find(std::string_view name) const;

 private:
  std::unordered_map<std::string, Entry> entries_;
};

[[nodiscard]] const InstructionTable& all_instructions();

void add_barriers(InstructionTable& table);
void add_comparisons(InstructionTable& table);
void add_conversions(InstructionTable& table);
void add_dot_products(InstructionTable& table);
void add_float_arithmetic(InstructionTable& table);
void add_integer_arithmetic(InstructionTable& table);
void add_lane_moves(InstructionTable& table);
void add_lds_accesses(InstructionTable& table);
void add_program_flow(InstructionTable& table);
void add_scalar_alu(InstructionTable& table);
void add_scalar_memory(InstructionTable& table);
void add_small_floats(InstructionTable& table);
void add_tensor_moves(InstructionTable& table);
void add_transcendentals(InstructionTable& table);
void add_vector_memory(InstructionTable& table);
void add_wave_state(InstructionTable& table);
void bind_matrix_instruction(Decoding& in);
/// For an instruction that is bound. It does nothing unless there are such modifiers.
void apply_dpp(Decoding& in);

/// Fills in an Op that has its text and addresses, and gives where it branches to. If it is not implemented, it throws
/// Error when it is run.
std::optional<std::uint64_t> decode_instruction(Op& op, Word first_word, const Target& target, int wave,
                                                CodeFacts& facts);

/// Why an instruction cannot be run; nothing if it can.
[[nodiscard]] std::optional<std::string> why_not_implemented(const std::string& text, Word first_word,
                                                             const Target& target, int wave);

}  // namespace wavemma::engine
