#include "wavemma/sim/launch/instructions/decoder.h"

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/sim/launch/instructions/vector_alu.h"
#include "wavemma/sim/launch/machine/workgroup.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma::engine {
namespace {

void expand_into(std::vector<std::string>& names, const std::string& done, std::string_view rest) {
  const std::size_t open = rest.find('{');
  if (open == std::string_view::npos) return names.push_back(done + std::string(rest));
  const std::size_t close = rest.find('}');
  for (const std::string_view choice : split(rest.substr(open + 1, close - open - 1), ','))
    expand_into(names, done + std::string(rest.substr(0, open)).append(choice), rest.substr(close + 1));
}

bool is_matrix_instruction(std::string_view mnemonic) {
  return std::ranges::any_of(std::array{"v_mfma_", "v_smfmac_", "v_wmma_", "v_swmmac_"},
                             [&](const char* prefix) { return mnemonic.starts_with(prefix); });
}

void check_all_used(const Decoding& in) {
  if (const auto modifier = in.statement.unused_modifier()) throw Error(fmt::format("its '{}' is unknown", *modifier));
  if (in.operands_left() != 0) throw Error("it has more operands than expected");
}

std::optional<std::uint64_t> bind_op(Op& op, Word first_word, const Target& target, int wave, CodeFacts& facts) {
  const std::string_view text = op.text;
  const std::size_t dual = text.find(" :: ");
  const auto decoding = [&](std::string_view part) {
    return Decoding{Statement(part), first_word, target, *target.instruction_set, wave, facts, op};
  };
  Decoding in = decoding(text.substr(0, dual));
  if (dual != std::string_view::npos) {
    Decoding second = decoding(text.substr(dual + 4));
    bind_dual(in, second);
    check_all_used(second);
  } else if (is_matrix_instruction(in.statement.mnemonic)) {
    bind_matrix_instruction(in);
  } else if (const InstructionTable::Entry* const entry = all_instructions().find(in.statement.mnemonic)) {
    entry->bind(in);
    apply_dpp(in);
  } else {
    throw Error("");
  }
  check_all_used(in);
  for (const std::span<const Arg> args : {std::span<const Arg>(op.args.d), std::span<const Arg>(op.args.s)}) {
    for (const Arg& arg : args) {
      // One more, since an operand of the wrong width would otherwise leave the register file.
      if (arg.is_vector()) facts.vector_registers = std::max(facts.vector_registers, arg.reg + arg.words + 1);
    }
  }
  if (!in.hides_registers) op.registers = RegisterMask(op.args);
  return in.branch_target;
}

}  // namespace

Arg Decoding::take(Field field) {
  if (operands_left() == 0) throw Error("one of its operands is unknown");
  Arg arg = statement.operands[operands_taken++];
  arg.field = field;
  return arg;
}

std::vector<std::string> expand(std::string_view names) {
  std::vector<std::string> expanded;
  for (const std::string_view word : split_words(names)) expand_into(expanded, "", word);
  return expanded;
}

void InstructionTable::add(std::string_view names, const Binder& bind) {
  for (std::string& name : expand(names)) entries_[std::move(name)].bind = bind;
}

const InstructionTable::Entry* InstructionTable::find(std::string_view name) const {
  const auto found = entries_.find(std::string(name));
  return found == entries_.end() ? nullptr : &found->second;
}

const InstructionTable& all_instructions() {
  static const InstructionTable table = [] {
    InstructionTable all;
    for (const auto add :
         {add_barriers, add_comparisons, add_conversions, add_dot_products, add_float_arithmetic,
          add_integer_arithmetic, add_lane_moves, add_lds_accesses, add_program_flow, add_scalar_alu, add_scalar_memory,
          add_small_floats, add_tensor_moves, add_transcendentals, add_vector_memory, add_wave_state}) {
      add(all);
    }
    return all;
  }();
  return table;
}

std::optional<std::uint64_t> decode_instruction(Op& op, Word first_word, const Target& target, int wave,
                                                CodeFacts& facts) try {
  return bind_op(op, first_word, target, wave, facts);
} catch (const Error& error) {
  const std::string reason = error.what();
  std::string message = op.text.empty()
                            ? fmt::format("LLVM 22 knows no instruction {:#010x} on {}", first_word, target.name)
                            : fmt::format("'{}' is not implemented{}{}", op.text, reason.empty() ? "" : ": ", reason);
  op = {.run = [message = std::move(message)](Wave& running, const Args&) { running.refuse(message); },
        .address = op.address,
        .end = op.end,
        .text = std::move(op.text)};
  return std::nullopt;
}

std::optional<std::string> why_not_implemented(const std::string& text, Word first_word, const Target& target,
                                               int wave) try {
  Op op{.text = text};
  CodeFacts facts;
  bind_op(op, first_word, target, wave, facts);
  return std::nullopt;
} catch (const Error& error) {
  return error.what();
}

}  // namespace wavemma::engine
