// Shell completion. The shells' scripts only pass on the words, so suggestions follow the commands and the catalogue.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "tools/cli/commands.h"
#include "wavemma/isa/catalog/calculator_facts.h"
#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/support/embedded_file.h"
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
const Target* target_among(const CommandLine& line, Words words) try {
  for (std::size_t at = 0; at + 1 < words.size(); ++at) {
    const DeclaredOption* option = line.find(words[at]);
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

Suggestions values_of(const CommandLine& line, const DeclaredOption& option, Words before) {
  if (option.value == "TARGET") return targets();
  if (option.value == "INSTR") return instructions(target_among(line, before));
  Suggestions values;
  if (option.has_choices()) {
    for (const std::string_view choice : split(option.value, '|')) values.emplace(choice, "");
  } else if (option.value == "FORMAT") {
    for (const Format* format : all_formats()) values.emplace(format->name, "");
  } else if (option.value == "OPERAND") {
    for (const Operand operand : kAllOperands) values.emplace(name_of(operand), "");
  }
  return values;
}

Suggestions arguments_of(const Command& command, Words before, std::string_view current) {
  CommandLine line(command.name, command.declare);
  const DeclaredOption* waiting = line.find(before.back());
  if (waiting != nullptr && !waiting->value.empty()) return values_of(line, *waiting, before);

  Suggestions flags{{"--help", "Describe this command"}};
  std::optional<Suggestions> first_positional;
  for (const DeclaredOption* option : line.all().members) {
    if (!option->is_positional()) flags.emplace(option->name, option->help);
    if (option->is_positional() && !first_positional) first_positional = values_of(line, *option, before);
  }
  if (current.starts_with('-') || !first_positional) return flags;
  const bool given =
      std::ranges::any_of(before, [&](const std::string& word) { return first_positional->contains(word); });
  return given ? flags : *first_positional;
}

Suggestions suggestions_for(Words before, std::string_view current) {
  const std::vector<Command> commands = all_commands();
  if (before.empty() && current.starts_with('-'))
    return {{"--help", "List the commands"}, {"--version", "Print the version"}};
  if (before.empty() || (before.size() == 1 && before.front() == "help")) {
    Suggestions names;
    for (const auto& [name, declare] : commands) names.emplace(name, CommandLine(name, declare).summary());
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

struct CompletionArgs {
  std::optional<std::string> shell;
  std::vector<std::string> words;
};

Exit run_completion(const CompletionArgs& args) {
  if (args.shell) {
    const std::string script = "wavemma." + to_lower(*args.shell);
    fmt::print("{}", std::ranges::find(completion_scripts(), script, &EmbeddedFile::name)->text);
    return Exit::kSuccess;
  }
  if (args.words.empty()) throw Error("completion needs a shell: bash, zsh or fish");
  print_suggestions(args.words);
  return Exit::kSuccess;
}

}  // namespace

void declare_completion(CommandLine& line) {
  line.describe("Print a shell's script for completing commands, options, targets and instructions",
                "An installed wavemma has these scripts in place. Otherwise load one from the shell's start-up file, "
                "as in: source <(wavemma completion bash)");
  line.example("the script for zsh", "completion zsh");

  CompletionArgs& args = line.runs(run_completion);
  const Options shell = line.add("SHELL bash|zsh|fish", args.shell, "The shell whose script to print.");
  line.add("--suggest WORD", args.words, "For the scripts: print the completions of the last of the words that follow.")
      .takes_rest()
      .excludes(shell);
}

}  // namespace wavemma
