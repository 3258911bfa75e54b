#include <fmt/format.h>

#include <algorithm>

#include "wavemma/isa/assembly.h"
#include "wavemma/isa/assembly/inline_constant.h"
#include "wavemma/isa/assembly/register_rules.h"
#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/isa/lookup/names.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

/// A block comment that names registers replaces the word before it.
std::string without_comments(std::string_view line) {
  std::string code;
  line = line.substr(0, std::min(line.find("//"), line.find(';')));
  for (std::size_t open = line.find("/*"); open != kNowhere; open = line.find("/*")) {
    const std::size_t close = line.find("*/", open + 2);
    if (close == kNowhere) throw Error(fmt::format("the comment '{}' has no end", line.substr(open)));
    const std::string_view comment = line.substr(open + 2, close - open - 2);
    code.append(line.substr(0, open));
    code.erase(code.find_last_not_of(" \t") + 1);
    const std::size_t word = code.find_last_of(" \t,") + 1;
    const auto low = parse_register_range(std::string_view(code).substr(word));
    const auto high = parse_register_range(comment);
    constexpr int kBank = 256;
    if (low && high && *low == RegisterRange{high->kind, high->first % kBank, high->count}) {
      code.replace(word, kNowhere, trim(comment));
    }
    code += ' ';
    line.remove_prefix(close + 2);
  }
  return code.append(line);
}

std::string only_statement(std::string_view text) {
  std::vector<std::string> statements;
  for (const std::string_view line : split(text, '\n')) {
    if (std::string code = without_comments(line); !trim(code).empty()) statements.push_back(std::move(code));
  }
  if (statements.size() != 1) {
    throw Error(fmt::format("expected one line of assembly, but found {}", statements.size()));
  }
  return statements.front();
}

/// Cuts off the text up to the first comma or white space outside brackets.
std::string_view take_word(std::string_view& text) {
  text = trim(text);
  std::size_t end = 0;
  for (int depth = 0; end < text.size(); ++end) {
    const char c = text[end];
    depth += (c == '[' ? 1 : 0) - (c == ']' ? 1 : 0);
    if (depth <= 0 && (c == ',' || c == ' ' || c == '\t')) break;
  }
  const std::string_view word = text.substr(0, end);
  text = trim(text.substr(end));
  return word;
}

/// Passes over what disassemblers put first: `=> 0x7f10 <kernel(float*)+16>:`, a label, an address, raw bytes.
std::string_view take_mnemonic(std::string_view& text) {
  if (const std::size_t symbol_end = text.rfind(">:"); symbol_end != kNowhere) text.remove_prefix(symbol_end + 2);
  std::string_view word = take_word(text);
  while (word == "=>" || word.ends_with(':') || parse_hex(word)) word = take_word(text);
  if (word.empty()) throw Error("the line of assembly has no instruction");
  return word;
}

/// Leaves the modifiers in `text`.
std::vector<std::string_view> take_operands(std::string_view& text, const Instruction& instruction) {
  const std::vector<Operand> expected = written_operands(instruction);
  std::vector<std::string_view> words;
  for (bool more = !text.empty(); more;) {
    std::string_view rest = text;
    const std::string_view word = take_word(rest);
    if (words.size() >= expected.size() && !parse_register_range(word) && !parse_integer(word)) break;
    words.push_back(word);
    more = rest.starts_with(',');
    text = rest.substr(more ? 1 : 0);
  }
  if (words.size() == expected.size()) return words;
  std::vector<std::string_view> names(expected.size());
  std::ranges::transform(expected, names.begin(), [](Operand operand) { return name_of(operand); });
  throw Error(fmt::format("{} takes {} operands with commas between ({}), not {}. For example: {}",
                          instruction.mnemonic, expected.size(), fmt::join(names, ", "), words.size(),
                          assembly_text(make_operation(instruction))));
}

/// Where there are two wave sizes, D has twice the registers in the smaller.
std::optional<int> wave_with_destination(const Instruction& instruction, std::string_view destination) {
  const std::optional<RegisterRange> d = parse_register_range(destination);
  for (const Instruction& row : instructions_of(*instruction.target)) {
    if (d && row.mnemonic == instruction.mnemonic && make_operation(row).register_count(Operand::kD) == d->count) {
      return row.wave;
    }
  }
  return std::nullopt;
}

AssemblyOperand parse_operand(const Operation& operation, Operand operand, std::string_view word) {
  if (const auto registers = parse_register_range(word)) return {.registers = registers};
  const Instruction& instruction = *operation.instruction;
  const RegisterRules& rules = instruction.set().registers;
  const auto refusal = [&](std::string_view rule) {
    return Error(fmt::format("{} on {} cannot take '{}' as operand {}: {}", instruction.mnemonic,
                             instruction.target->name, word, name_of(operand), rule));
  };
  if (operand == Operand::kC && rules.constant_c) {
    if (const auto code = parse_inline_constant(word, *instruction.c)) return {.constant = code};
    throw refusal(fmt::format("it must be registers or an inline constant ({})", kInlineConstants));
  }
  if (is_scale(operand) && rules.scalar_scales) {
    if (parse_inline_constant(word, kI32) != Code{0}) throw refusal("it must be numbered VGPRs or SGPRs, or 0");
    if (operation.format(operand) != kE8m0) throw refusal("the constant 0 has a known effect only as an E8M0 scale");
    constexpr Code kOne = 0x7f;
    return {.constant = kOne};
  }
  throw refusal("it must be registers, written like v4, v[4:7] or a[0:3]");
}

}  // namespace

AssemblyLine parse_assembly(std::string_view target, std::string_view line, const AssemblyOptions& options) {
  const std::string statement = only_statement(line);
  std::string_view text = statement;
  const std::string_view mnemonic = take_mnemonic(text);
  const Instruction& named = *find_instruction(target, mnemonic, options.wave).instruction;
  if (named.is_virtual()) {
    throw Error(fmt::format("{} is virtual and has no assembly; it is made of {}", named.mnemonic, named.recipe->real));
  }
  const std::vector<std::string_view> words = take_operands(text, named);
  const std::optional<int> wave = options.wave ? options.wave : wave_with_destination(named, words.front());

  AssemblyLine parsed{
      find_operation(target, mnemonic, {.wave = wave, .modifiers = std::string(text), .mode = options.mode})};
  auto word = words.begin();
  for (const Operand operand : written_operands(named)) {
    parsed.operands[operand] = parse_operand(parsed.operation, operand, *word++);
  }
  if (named.sparse) parsed.operands[Operand::kC] = parsed.operands[Operand::kD];
  check_register_use(parsed);
  return parsed;
}

}  // namespace wavemma
