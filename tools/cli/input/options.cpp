#include "tools/cli/input/options.h"

#include <fmt/core.h>

#include <filesystem>
#include <limits>
#include <map>
#include <string>

#include "wavemma/io/arithmetic_file.h"
#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/support/error.h"

namespace wavemma {

Option target_option() {
  return {.name = "--target",
          .short_name = "-t",
          .value = "TARGET",
          .help = "A chip, architecture or product: gfx942, cdna3, mi300x. See 'wavemma list --targets'."};
}

Option instruction_option(bool required) {
  return {.name = "INSTR",
          .help = "A mnemonic, an older alias, or the clang builtin, LLVM intrinsic, ROCDL or IREE name.",
          .required = required};
}

Option wave_option() {
  return {.name = "--wave", .choices = {"32", "64"}, .help = "Lanes in a wave. Default: HIP's for the target."};
}

Option modifiers_option() {
  return {.name = "--modifiers", .value = "TEXT", .help = "As the assembler writes them: \"cbsz:1 abid:1\"."};
}

Option mode_option() {
  return {.name = "--mode",
          .value = "TEXT",
          .help = "Fields of the MODE register. Default: \"fp16_ovfl:0 fp_round:0 fp_denorm:15\"."};
}

Option arithmetic_option() {
  return {.name = "--arithmetic",
          .value = "MODEL",
          .file = FileUse::kRead,
          .help = "Compute with another model: one of 'wavemma list --models', such as 'exact', or a JSON file."};
}

Option format_option() { return {.name = "--format", .choices = {"text", "json"}, .help = "Default: text."}; }

Option seed_option() {
  return {.name = "--seed", .value = "N", .help = "Gives the same data on every machine. Default: 0."};
}

Option threads_option() {
  return {.name = "--threads", .value = "N", .help = "The result does not depend on it. Default: one per processor."};
}

std::vector<Option> datapath_options(bool instruction_required) {
  return {target_option(), instruction_option(instruction_required),
          wave_option(),   modifiers_option(),
          mode_option(),   arithmetic_option()};
}

Option with_help(Option option, std::string_view help) {
  option.help = help;
  return option;
}

const Target* target_from(const Arguments& arguments, std::string_view option) {
  return arguments.has(option) ? &find_target(arguments.text(option)) : nullptr;
}

std::string_view target_name_from(const Arguments& arguments) {
  const Target* target = target_from(arguments);
  return target == nullptr ? "" : target->name;
}

std::optional<int> wave_from(const Arguments& arguments, std::string_view target, std::string_view option) {
  return chosen_wave(arguments.text(target), arguments.integer(option, 32, 64));
}

int threads_from(const Arguments& arguments) {
  return static_cast<int>(arguments.integer("--threads", 0, 4096).value_or(0));
}

std::uint64_t seed_from(const Arguments& arguments) {
  return arguments.integer("--seed", 0, std::numeric_limits<std::int64_t>::max()).value_or(0);
}

Operation operation_from(const Arguments& arguments) try {
  if (!arguments.has("INSTR")) throw Error("name an instruction; 'wavemma list -t TARGET' shows them");
  if (arguments.text("INSTR").find(", ") != std::string::npos) {
    throw Error("INSTR is a name, without operands; 'wavemma run --asm LINE --dump FILE' runs a line of assembly");
  }
  return find_operation(target_name_from(arguments), arguments.text("INSTR"),
                        {.wave = wave_from(arguments),
                         .modifiers = arguments.text("--modifiers"),
                         .mode = parse_mode(arguments.text("--mode"))});
} catch (const Error& error) {
  std::error_code ignored;
  if (!std::filesystem::exists(arguments.text("INSTR"), ignored)) throw;
  throw Error(
      fmt::format("{}\nThere is a file of the name given as INSTR; a file goes after its option.", error.what()));
}

const Arithmetic* arithmetic_from(const Arguments& arguments) {
  if (!arguments.has("--arithmetic")) return nullptr;
  // Callers keep the pointer, and a pipe can be read only once.
  static std::map<std::string, Arithmetic> loaded;
  const std::string given = arguments.text("--arithmetic");
  if (!loaded.contains(given)) loaded.emplace(given, load_arithmetic(given));
  return &loaded.at(given);
}

Datapath datapath_from(const Arguments& arguments, const Operation& operation) {
  const Arithmetic* model = arithmetic_from(arguments);
  return model == nullptr ? Datapath(operation) : Datapath(operation, *model);
}

Datapath datapath_from(const Arguments& arguments) { return datapath_from(arguments, operation_from(arguments)); }

bool wants_json(const Arguments& arguments) { return arguments.text("--format") == "json"; }

}  // namespace wavemma
