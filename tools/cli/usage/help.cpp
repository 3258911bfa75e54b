#include "tools/cli/usage/help.h"

#include <fmt/format.h>

#include <string>
#include <utility>

#include "tools/cli/output/printing.h"

namespace wavemma {
namespace {

constexpr std::size_t kOptionColumn = 30;

/// `--target TARGET`, `--format text|json` or `FILE...`.
std::string synopsis(const Option& option) {
  std::string text(option.name);
  if (!option.value.empty()) {
    text += fmt::format(" {}", option.value);
  } else if (!option.choices.empty()) {
    text += fmt::format(" {}", fmt::join(option.choices, "|"));
  }
  return option.repeats ? text + "..." : text;
}

void print_usage(const Command& command) {
  std::string usage = "[OPTIONS]";
  for (const Option& option : command.options) {
    if (option.required) usage += " " + synopsis(option);
    if (!option.required && option.is_positional()) usage += fmt::format(" [{}]", synopsis(option));
  }
  print_wrapped(fmt::format("Usage: wavemma {} ", command.name), usage);
}

void print_option(const Option& option) {
  const std::string short_name = option.short_name.empty() ? "" : fmt::format("{}, ", option.short_name);
  std::string label = fmt::format("  {}{}", short_name, synopsis(option));
  if (label.size() + 2 > kOptionColumn) fmt::print("{}\n", std::exchange(label, ""));
  print_wrapped(fmt::format("{:{}}", label, kOptionColumn), option.help);
}

void print_example(const Example& example) { fmt::print("  # {}\n  wavemma {}\n", example.what, example.arguments); }

}  // namespace

void print_overview(std::span<const Command> commands) {
  fmt::print(
      "wavemma: where AMD's GPU matrix instructions keep each element, and which bits they compute\n\n"
      "Usage: wavemma COMMAND [OPTIONS]\n"
      "       wavemma COMMAND --help\n"
      "       wavemma --version\n\n"
      "Commands:\n");
  for (const Command& command : commands) print_wrapped(fmt::format("  {:12}", command.name), command.summary);
  fmt::print("\nExamples:\n");
  for (const Command& command : commands) {
    if (!command.examples.empty()) print_example(command.examples.front());
  }
  fmt::print(
      "\nExit status: 0 success, 1 a comparison found a difference, 2 bad usage or input, 3 a part is absent.\n");
}

void print_help(const Command& command) {
  print_wrapped("", fmt::format("{}.", command.summary));
  fmt::print("\n");
  print_usage(command);
  if (!command.description.empty()) print_wrapped("", fmt::format("\n{}", command.description));
  for (const Option& option : command.options) {
    const bool first = &option == &command.options.front();
    if (first || !option.heading.empty()) fmt::print("\n{}:\n", option.heading.empty() ? "Options" : option.heading);
    print_option(option);
  }
  fmt::print("\nExamples:\n");
  for (const Example& example : command.examples) print_example(example);
}

}  // namespace wavemma
