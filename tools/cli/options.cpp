#include "tools/cli/options.h"

#include <map>
#include <string>

#include "wavemma/io/arithmetic_file.h"
#include "wavemma/isa/error.h"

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
          .help = "Compute with another model: one of 'wavemma list --models', such as 'exact', or a JSON file."};
}

Option format_option() { return {.name = "--format", .choices = {"text", "json"}, .help = "Default: text."}; }

std::optional<int> wave_from(const Arguments& arguments) { return arguments.integer("--wave", 32, 64); }

Operation operation_from(const Arguments& arguments) {
  if (!arguments.has("INSTR")) throw Error("name an instruction; 'wavemma list -t TARGET' shows them");
  if (arguments.text("INSTR").find(", ") != std::string::npos) {
    throw Error("INSTR is a name, without operands; 'wavemma run --asm LINE --dump FILE' runs a line of assembly");
  }
  // To the library an empty name means "any target", but here it is more likely an unset shell variable.
  const std::string_view target = arguments.has("--target") ? find_target(arguments.text("--target")).name : "";
  return find_operation(target, arguments.text("INSTR"),
                        {.wave = wave_from(arguments),
                         .modifiers = arguments.text("--modifiers"),
                         .mode = parse_mode(arguments.text("--mode"))});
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
