// Shell completion. The shells' scripts only pass on the words, so suggestions follow the commands and the catalogue.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tools/cli/commands.h"
#include "tools/cli/usage/parse.h"
#include "wavemma/isa/catalog/calculator_facts.h"
#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/sim/launch/embedded_file.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {

std::span<const EmbeddedFile> completion_scripts();

namespace {

/// Each word with what it means.
using Suggestions = std::map<std::string, std::string, std::less<>>;
using Words = std::span<const std::string>;

Suggestions targets() {
  Suggestions names;
  for (const Target& target : all_targets()) {
    names.emplace(target.name, target.products);
    for (const std::string_view alias : split_words(target.aliases)) names.emplace(alias, target.name);
    for (const std::string_view product : split(target.products, ',')) {
      if (trim(product).starts_with("MI")) names.emplace(to_lower(split_words(product).front()), target.name);
    }
  }
  return names;
}

/// Null if the words name no valid one.
const Target* target_among(const Command& command, Words words) try {
  for (std::size_t at = 0; at + 1 < words.size(); ++at) {
    const Option* option = option_named(command, words[at]);
    if (option != nullptr && option->value == "TARGET") return &find_calculator_target(words[at + 1]);
  }
  return nullptr;
} catch (const Error&) {
  return nullptr;
}

Suggestions instructions(const Target* chosen) {
  Suggestions names;
  for (const Target& target : all_targets()) {
    if (chosen != nullptr ? &target != chosen : !target.representative) continue;
    for (const Instruction& row : instructions_of(target)) names.emplace(row.mnemonic, kind_of(row));
  }
  return names;
}

Suggestions values_of(const Command& command, const Option& option, Words before) {
  const std::string_view kind = option.is_positional() ? option.name : option.value;
  if (kind == "TARGET") return targets();
  if (kind == "INSTR") return instructions(target_among(command, before));
  Suggestions values;
  for (const std::string_view choice : option.choices) values.emplace(choice, "");
  if (kind == "FORMAT" && values.empty()) {
    for (const Format* format : all_formats()) values.emplace(format->name, "");
  } else if (option.name == "--operand" && values.empty()) {
    for (const Operand operand : kAllOperands) values.emplace(name_of(operand), "");
  }
  return values;
}

Suggestions options_of(const Command& command) {
  Suggestions names{{"--help", "Describe this command"}};
  for (const Option& option : command.options) {
    if (!option.is_positional()) names.emplace(option.name, option.help.substr(0, option.help.find('\n')));
  }
  return names;
}

Suggestions arguments_of(const Command& command, Words before, std::string_view current) {
  const Option* waiting = option_named(command, before.back());
  if (waiting != nullptr && !waiting->is_flag()) return values_of(command, *waiting, before);
  const auto positional = std::ranges::find_if(command.options, &Option::is_positional);
  if (current.starts_with('-') || positional == command.options.end()) return options_of(command);
  const Suggestions values = values_of(command, *positional, before);
  const bool given = std::ranges::any_of(before, [&](const std::string& word) { return values.contains(word); });
  return given ? options_of(command) : values;
}

Suggestions suggestions_for(Words before, std::string_view current) {
  const std::vector<Command> commands = all_commands();
  if (before.empty() && current.starts_with('-'))
    return {{"--help", "List the commands"}, {"--version", "Print the version"}};
  if (before.empty() || (before.size() == 1 && before.front() == "help")) {
    Suggestions names;
    for (const Command& command : commands) names.emplace(command.name, command.summary);
    return names;
  }
  const auto command = std::ranges::find(commands, before.front(), &Command::name);
  return command == commands.end() ? Suggestions() : arguments_of(*command, before, current);
}

/// The last word is the one being typed. bash cuts `--target=gfx` into three words; the other shells leave it whole.
void print_suggestions(Words typed) {
  std::vector<std::string> words;
  std::string kept;
  for (const std::string& word : typed) {
    const std::size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    kept = equals == std::string::npos ? "" : word.substr(0, equals + 1);
    if (!kept.empty()) words.push_back(word.substr(0, equals));
    if (word != "=" || &word == &typed.back()) words.push_back(word == "=" ? "" : word.substr(kept.size()));
  }
  for (const auto& [word, meaning] : suggestions_for(Words(words).first(words.size() - 1), words.back())) {
    if (!to_lower(word).starts_with(to_lower(words.back()))) continue;
    fmt::print("{}{}{}{}\n", kept, word, meaning.empty() ? "" : "\t", meaning);
  }
}

/// What follows `--suggest` is another command's line, so none of it is an option here.
std::optional<Arguments> parse_completion(const Command& command, Words words) {
  if (words.size() < 2 || words.front() != "--suggest") return parse_arguments(command, words);
  Arguments arguments;
  for (const std::string& word : words.subspan(1)) arguments.add("--suggest", word);
  return arguments;
}

Exit run_completion(const Arguments& arguments) {
  if (arguments.has("--suggest")) {
    arguments.refuse({"SHELL"}, "--suggest");
    print_suggestions(arguments.texts("--suggest"));
    return Exit::kSuccess;
  }
  if (!arguments.has("SHELL")) throw Error("completion needs a shell: bash, zsh or fish");
  const std::span<const EmbeddedFile> scripts = completion_scripts();
  fmt::print("{}", std::ranges::find(scripts, "wavemma." + arguments.text("SHELL"), &EmbeddedFile::name)->text);
  return Exit::kSuccess;
}

}  // namespace

Command completion_command() {
  return {
      .name = "completion",
      .summary = "Print a shell's script for completing commands, options, targets and instructions",
      .description =
          "An installed wavemma has these scripts in place. Otherwise load one from the shell's start-up file, "
          "as in: source <(wavemma completion bash)",
      .options = {{.name = "SHELL", .choices = {"bash", "zsh", "fish"}, .help = "The shell whose script to print."},
                  {.name = "--suggest",
                   .value = "WORD",
                   .help = "For the scripts: print what the last of the words that follow could become.",
                   .repeats = true}},
      .examples = {{"the script for zsh", "completion zsh"}},
      .run = run_completion,
      .parse = parse_completion,
  };
}

}  // namespace wavemma
