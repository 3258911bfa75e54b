// The only file that includes CLI11, which is slow to compile.
#include "tools/cli/parse.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>

#include "wavemma/io/input_file.h"
#include "wavemma/isa/error.h"
#include "wavemma/isa/target.h"
#include "wavemma/isa/text.h"

namespace wavemma {
namespace {

[[noreturn]] void refuse_usage(const Command& command, std::string_view cause) {
  throw Error(fmt::format("{}; see 'wavemma {} --help'", cause, command.name));
}

/// CLI11 only splits the words. The checks are in `collect`, for the sake of their messages.
const CLI::Option* declare(CLI::App& app, const Option& option) {
  const std::string names = fmt::format("{}{}{}", option.short_name, option.short_name.empty() ? "" : ",", option.name);
  if (option.is_flag()) return app.add_flag(names);
  CLI::Option* declared = app.add_option(names)->take_all();
  return option.is_positional() && option.repeats ? declared->expected(1, -1)->allow_extra_args() : declared;
}

void collect(const Command& command, const Option& option, std::span<const std::string> values, Arguments& arguments) {
  if (option.required && values.empty()) refuse_usage(command, fmt::format("{} needs {}", command.name, option.name));
  if (!option.repeats && values.size() > 1) refuse_usage(command, fmt::format("{} is given twice", option.name));
  for (const std::string& value : values) {
    // CLI11 reads `--flag=false` too, and records a bare flag as nothing or as "true".
    if (option.is_flag() && !value.empty() && value != "true") {
      refuse_usage(command, fmt::format("{} takes no value", option.name));
    }
    if (!option.choices.empty() && std::ranges::find(option.choices, to_lower(value)) == option.choices.end()) {
      throw Error(fmt::format("{} takes {}, not '{}'", option.name, fmt::join(option.choices, " or "), excerpt(value)));
    }
    arguments.add(option.name, option.choices.empty() ? value : to_lower(value));
  }
}

bool is_target(std::string_view word) try { return !find_target(word).name.empty(); } catch (const Error&) {
  return false;
}

/// The option that has `word` among its choices, as `--format` has `json`.
const Option* option_taking(const Command& command, std::string_view word) {
  const auto found = std::ranges::find_if(command.options, [&](const Option& option) {
    return std::ranges::find(option.choices, word) != option.choices.end();
  });
  return found == command.options.end() ? nullptr : &*found;
}

void refuse_leftovers(const Command& command, std::span<const std::string> words) {
  std::vector<std::string> names{"--help"};
  for (const Option& option : command.options) {
    if (!option.is_positional()) names.emplace_back(option.name);
  }
  for (const std::string& word : words) {
    if (word == "--" || word == "-" || !word.starts_with('-')) continue;
    const std::string_view name = split(word, '=').front();
    const std::string_view bare = name.substr(name.starts_with("--") ? 2 : 1);
    if (const Option* option = option_taking(command, bare)) {
      refuse_usage(command, fmt::format("{} has no option {}; write {} {}", command.name, name, option->name, bare));
    }
    refuse_usage(command, fmt::format("{} has no option {}; the nearest is {}", command.name, excerpt(name),
                                      nearest_names(name, names).front()));
  }
  for (const std::string& word : words) {
    if (word == "--") continue;
    const bool may_be_target = std::ranges::find(names, "--target") != names.end() && is_target(word);
    refuse_usage(command, fmt::format("unexpected argument '{}'{}", excerpt(word, 200),
                                      may_be_target ? "; a target goes after -t" : ""));
  }
}

}  // namespace

std::optional<Arguments> parse_arguments(const Command& command, std::span<const std::string> words) {
  CLI::App app;
  app.allow_extras();
  std::vector<const CLI::Option*> declared;
  declared.reserve(command.options.size());
  for (const Option& option : command.options) declared.push_back(declare(app, option));
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return std::nullopt;
  } catch (const CLI::ArgumentMismatch&) {
    refuse_usage(command, fmt::format("{} needs a value", words.back()));
  } catch (const CLI::ParseError& error) {
    refuse_usage(command, error.what());
  }
  refuse_leftovers(command, app.remaining());

  Arguments arguments;
  for (std::size_t i = 0; i < declared.size(); ++i)
    collect(command, command.options[i], declared[i]->results(), arguments);
  return arguments;
}

}  // namespace wavemma
