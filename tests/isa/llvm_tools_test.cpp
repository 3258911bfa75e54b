// Assembly text and builtin calls, judged by LLVM 22 itself.

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>

#include "tests/io/scratch.h"
#include "wavemma/isa/assembly.h"
#include "wavemma/isa/builtin_call.h"
#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

struct Machine {
  const Target* target;
  int wave;
};

std::ostream& operator<<(std::ostream& out, const Machine& machine) {
  return out << machine.target->name << "_wave" << machine.wave;
}

std::vector<Machine> machines_of(bool siblings_too) {
  std::vector<Machine> machines;
  for (const Target& target : all_targets()) {
    if (target.newer_than_llvm_22 || (!target.representative && !siblings_too)) continue;
    for (const Instruction& row : instructions_of(target)) {
      const bool known = !machines.empty() && machines.back().target == &target && machines.back().wave == row.wave;
      if (!known) machines.push_back({&target, row.wave});
    }
  }
  return machines;
}

bool is_legal(const Instruction& row, const Modifiers& modifiers) {
  return error_of([&] { (void)make_operation(row, modifiers); }) == "no error";
}

/// Each modifier in turn at the largest value that is legal beside those before it.
Modifiers fullest_modifiers(const Instruction& row) {
  Modifiers modifiers;
  for (const ModifierRule& rule : row.modifier_rules) {
    int value = rule.legal;
    do {
      modifiers.set(rule.modifier, value--);
    } while (!is_legal(row, modifiers));
  }
  return modifiers;
}

/// Every legal value of each modifier, alone and beside the fullest set of the others.
std::vector<Operation> variants_of(const Instruction& row) {
  std::vector<Operation> operations{make_operation(row)};
  for (const Modifiers& others : {Modifiers{}, fullest_modifiers(row)}) {
    for (const ModifierRule& rule : row.modifier_rules) {
      for (int value = 1; value <= rule.accepted(); ++value) {
        Modifiers modifiers = others;
        modifiers.set(rule.modifier, value);
        if (is_legal(row, modifiers)) operations.push_back(make_operation(row, modifiers));
      }
    }
  }
  return operations;
}

/// Fewer, for the compiler: each bit of each modifier alone, and the fullest set.
std::vector<Operation> bit_variants_of(const Instruction& row) {
  std::vector<Operation> operations{make_operation(row), make_operation(row, fullest_modifiers(row))};
  for (const ModifierRule& rule : row.modifier_rules) {
    for (int bit = 1; bit <= rule.legal; bit *= 2) {
      Modifiers modifiers;
      modifiers.set(rule.modifier, bit);
      if (is_legal(row, modifiers)) operations.push_back(make_operation(row, modifiers));
    }
  }
  return operations;
}

std::vector<std::string> matrix_lines(std::string_view listing) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(listing, '\n')) {
    for (const std::string_view start : {"v_mfma", "v_smfmac", "v_wmma", "v_swmmac"}) {
      if (trim(line).starts_with(start)) lines.emplace_back(line);
    }
  }
  return lines;
}

/// What LLVM's output should read back as: a virtual instruction's real one, without the bits that LLVM drops.
std::string expected_from(const Operation& operation) {
  const Instruction& row = *operation.instruction;
  if (row.is_virtual()) return row.recipe->real;
  Modifiers modifiers = operation.modifiers;
  for (const Modifier byte : {Modifier::kOpSel, Modifier::kOpSelHi}) {
    if (row.scaled()) modifiers.set(byte, modifiers[byte] & ~kBitC);
  }
  // RDNA3's op_sel_hi has no effect, and LLVM takes all ones for its default.
  if (!row.scaled() && modifiers[Modifier::kOpSelHi] == (kBitA | kBitB | kBitC)) modifiers.set(Modifier::kOpSelHi, 0);
  return std::string(trim(row.mnemonic + " " + to_string(modifiers)));
}

class Llvm : public InScratchFolder, public testing::WithParamInterface<Machine> {
 protected:
  void SetUp() override {
    InScratchFolder::SetUp();
    static const bool installed =
        run("llvm-mc-22 --version") && run("llvm-objdump-22 --version") && run("clang-22 --version");
    if (!installed) GTEST_SKIP() << "llvm-mc-22, llvm-objdump-22 and clang-22 are not all installed";
  }

  /// Whether the command succeeds. What it prints is in the files `out` and `err`.
  static bool run(const std::string& command) {
    const std::vector<std::string_view> pieces = split_words(command);
    std::vector<std::string> words(pieces.begin(), pieces.end());
    std::vector<char*> arguments(words.size() + 1);
    std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "out", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "err", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child = 0;
    const bool started = posix_spawnp(&child, arguments[0], &files, nullptr, arguments.data(), environ) == 0;
    posix_spawn_file_actions_destroy(&files);
    int status = 0;
    return started && waitpid(child, &status, 0) == child && status == 0;
  }

  std::vector<const Instruction*> rows() const {
    std::vector<const Instruction*> found;
    for (const Instruction& row : instructions_of(*GetParam().target)) {
      if (row.wave == wave_ && !row.newer_than_llvm_22) found.push_back(&row);
    }
    return found;
  }

  bool run_llvm(std::string_view command) const {
    return run(fmt::format("{} --triple=amdgcn-amd-amdhsa --mcpu={} --mattr=+wavefrontsize{}", command, chip_, wave_));
  }
  bool assemble(const std::vector<std::string>& lines, std::string_view options = "--show-encoding") const {
    put("in.s", fmt::format("{}\n", fmt::join(lines, "\n")));
    return run_llvm(fmt::format("llvm-mc-22 in.s {}", options));
  }
  static std::string first_errors() { return content_of("err").substr(0, 2000); }

  std::string_view chip_ = GetParam().target->name;
  int wave_ = GetParam().wave;
};

class LlvmOperands : public Llvm {};

TEST_P(Llvm, PrintsAndDisassemblesTheOperationThatWasWritten) {
  std::vector<Operation> operations;
  std::vector<std::string> lines;
  for (const Instruction* row : rows()) {
    for (const Operation& operation : variants_of(*row)) {
      if (assembly_text(operation).find("LLVM refuses") != std::string::npos) continue;
      operations.push_back(operation);
      lines.push_back(assembly_text(operation));
    }
  }
  const auto check_output = [&] {
    const std::vector<std::string> printed = matrix_lines(content_of("out"));
    ASSERT_EQ(printed.size(), lines.size());
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const AssemblyLine parsed = parse_assembly(chip_, printed[i]);
      ASSERT_EQ(to_string(parsed.operation), expected_from(operations[i])) << printed[i];
      ASSERT_EQ(parsed.operation.instruction->wave, wave_) << printed[i];
      ASSERT_TRUE(parsed.operands == parse_assembly(chip_, lines[i]).operands) << printed[i];
    }
  };
  ASSERT_TRUE(assemble(lines)) << first_errors();
  check_output();
  ASSERT_TRUE(assemble(lines, "--filetype=obj -o in.o")) << first_errors();
  ASSERT_TRUE(run_llvm("llvm-objdump-22 -d in.o")) << first_errors();
  check_output();
}

/// Lines that differ from the row's example in one operand.
std::vector<std::string> register_variants_of(const Instruction& row) {
  const std::string example = assembly_text(make_operation(row)).substr(row.mnemonic.size());
  const std::vector<std::string_view> words = split(example, ',');
  const RegisterRange d = *parse_register_range(words[0]);
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto [kind, first, count] = *parse_register_range(words[i]);
    using enum RegisterKind;
    for (const std::string& other :
         {to_string({kVgpr, 100, count}), to_string({kAgpr, 100, count}), to_string({kSgpr, 16, count}),
          to_string({kind, 101, count}), to_string({kind, 100, count + 1}), to_string({kind, d.first, count}),
          to_string({kind, d.first + 2, count}), std::string("0"), std::string("65")}) {
      std::vector<std::string_view> changed = words;
      changed[i] = other;
      lines.push_back(fmt::format("{} {}", row.mnemonic, fmt::join(changed, ", ")));
    }
  }
  return lines;
}

TEST_P(LlvmOperands, AreRefusedWhereLlvmRefusesThem) {
  std::vector<std::string> lines;
  for (const Instruction* row : rows()) {
    if (!row->is_virtual()) std::ranges::move(register_variants_of(*row), std::back_inserter(lines));
  }
  ASSERT_FALSE(assemble(lines));
  std::vector<bool> accepted(lines.size(), true);
  const std::string errors = content_of("err");
  for (const std::string_view error : split(errors, '\n')) {
    if (error.starts_with("in.s:")) accepted.at(*parse_integer(split(error, ':')[1]) - 1) = false;
  }
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string error = error_of([&] { (void)parse_assembly(chip_, lines[i], {.wave = wave_}); });
    const bool unchecked_by_llvm =
        lines[i].find("32x32x64_f8f6f4") != std::string::npos && error.find("exactly D") != std::string::npos;
    if (unchecked_by_llvm) continue;
    EXPECT_EQ(error == "no error", accepted[i]) << lines[i] << "\n" << error;
  }
}

TEST_P(LlvmOperands, InlineConstantsSurviveDisassembly) {
  std::vector<std::string> lines;
  for (const Instruction* row : rows()) {
    if (row->is_virtual() || row->sparse || row->scaled() || chip_ == "gfx908") continue;
    const std::string example = assembly_text(make_operation(*row));
    for (const char* constant : {"0", "1", "64", "-16", "0.5", "-4.0"}) {
      lines.push_back(example.substr(0, example.rfind(' ') + 1) + constant);
    }
  }
  ASSERT_TRUE(assemble(lines, "--filetype=obj -o in.o")) << first_errors();
  ASSERT_TRUE(run_llvm("llvm-objdump-22 -d in.o")) << first_errors();
  const std::vector<std::string> printed = matrix_lines(content_of("out"));
  ASSERT_EQ(printed.size(), lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    EXPECT_TRUE(parse_assembly(chip_, printed[i]).operands == parse_assembly(chip_, lines[i]).operands) << printed[i];
  }
}

/// The modifiers that the source's comment disclaims.
Modifiers disclaimed_by(std::string_view source, const Operation& operation) {
  constexpr std::string_view kStart = "no argument for ";
  const std::size_t start = source.find(kStart);
  if (start == std::string_view::npos) return {};
  const Modifiers disclaimed = parse_modifiers(split(source.substr(start + kStart.size()), ';').front());
  // Builtins lack RDNA's floating-point signs, and bits without effect.
  const Instruction& row = *operation.instruction;
  const bool rdna = row.target->architecture.starts_with("RDNA");
  for (const ModifierRule& rule : row.modifier_rules) {
    const int bits = disclaimed[rule.modifier];
    const bool expected = bits == 0 || (rdna && (rule.role == Role::kNegateEven || rule.role == Role::kNegateOdd)) ||
                          (rdna && rule.role == Role::kIgnored) ||
                          (rdna && rule.role == Role::kSigned && bits == kBitC) ||
                          (rule.role == Role::kAccumulatorHalf && bits < kBitC) || (row.scaled() && bits == kBitC);
    EXPECT_TRUE(expected) << source;
  }
  return disclaimed;
}

TEST_P(Llvm, CompilesEachBuiltinCallToItsInstruction) {
  std::string program = "#define __device__ __attribute__((device, used))\n";
  std::vector<std::string> expected;
  for (const Instruction* row : rows()) {
    const bool sweep = GetParam().target->representative;
    for (Operation operation : sweep ? bit_variants_of(*row) : std::vector{make_operation(*row)}) {
      const std::string source = builtin_call(operation);
      program += fmt::format("namespace call{} {{\n{}\n}}\n", expected.size(), source);
      const Modifiers disclaimed = disclaimed_by(source, operation);
      for (const ModifierRule& rule : row->modifier_rules) {
        operation.modifiers.set(rule.modifier, operation.modifiers[rule.modifier] & ~disclaimed[rule.modifier]);
      }
      expected.push_back(expected_from(operation));
    }
  }
  put("in.hip", program);
  ASSERT_TRUE(
      run(fmt::format("clang-22 -x hip --cuda-device-only --offload-arch={} {} -nogpulib -nogpuinc -O1 -S "
                      "-flax-vector-conversions=none -Wall -Werror in.hip -o -",
                      chip_, wave_ == 64 ? "-mwavefrontsize64" : "")))
      << first_errors();
  const std::vector<std::string> printed = matrix_lines(content_of("out"));
  ASSERT_EQ(printed.size(), expected.size());
  for (std::size_t i = 0; i < printed.size(); ++i) {
    EXPECT_EQ(to_string(parse_assembly(chip_, printed[i]).operation), expected[i]) << printed[i];
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, Llvm, testing::ValuesIn(machines_of(true)), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(InstructionSets, LlvmOperands, testing::ValuesIn(machines_of(false)),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace wavemma
