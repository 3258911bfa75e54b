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

/// By its name in any letter case and with `_` for `-`, or by its short name.
const Option* option_named(const Command& command, std::string_view name) {
  const std::string plain = replace_all(to_lower(name), "_", "-");
  const auto found = std::ranges::find_if(command.options, [&](const Option& option) {
    return name.starts_with('-') && (option.name == plain || option.short_name == name);
  });
  return found == command.options.end() ? nullptr : &*found;
}

/// Writes each option as its name and then its value. Left to itself, CLI11 reads `-o=d.npy` as the file `=d.npy` and
/// `-threads` as `-t hreads`, and takes the next option for the value of `--modifiers=`, or of an option that lacks
/// one.
std::vector<std::string> respell(const Command& command, std::span<const std::string> words) {
  const auto option_in = [&](std::string_view word) {
    const std::string name(word.substr(0, word.find('=')));
    const Option* option = option_named(command, name);
    return option == nullptr && name.size() > 2 && name.starts_with('-') ? option_named(command, '-' + name) : option;
  };
  std::vector<std::string> plain;
  std::size_t at = 0;
  for (; at < words.size() && words[at] != "--"; ++at) {
    const Option* option = option_in(words[at]);
    const std::size_t equals = words[at].find('=');
    plain.emplace_back(option == nullptr ? std::string_view(words[at]) : option->name);
    if (option == nullptr) continue;
    if (equals != std::string::npos) {
      const std::string value = words[at].substr(equals + 1);
      if (!option->is_flag()) plain.push_back(value);
      if (option->is_flag() && !value.empty() && value != "true")
        refuse_usage(command, fmt::format("{} takes no value", option->name));
    } else if (!option->is_flag()) {
      const std::string_view next = at + 1 < words.size() ? std::string_view(words[at + 1]) : "--help";
      const bool has_value = next != "--help" && next != "-h" && option_in(next) == nullptr;
      if (!has_value) refuse_usage(command, fmt::format("{} needs a value", words[at]));
      plain.push_back(words[++at]);
    }
  }
  plain.insert(plain.end(), words.begin() + static_cast<std::ptrdiff_t>(at), words.end());
  return plain;
}

/// CLI11 only splits the words. The checks are in `collect`, for the sake of their messages. A list of positional
/// arguments is left among the remaining words, since CLI11 would read the file `[a,b]` as two.
const CLI::Option* declare(CLI::App& app, const Option& option) {
  const std::string names = fmt::format("{}{}{}", option.short_name, option.short_name.empty() ? "" : ",", option.name);
  if (option.is_positional() && option.repeats) return nullptr;
  return option.is_flag() ? app.add_flag(names) : app.add_option(names)->take_all();
}

bool looks_like_option(std::string_view word) { return word.size() > 1 && word.starts_with('-'); }

/// Moves the positional arguments out of the remaining words.
std::vector<std::string> take_positionals(std::vector<std::string>& remaining) {
  const auto mark = std::ranges::find(remaining, "--");
  const auto first = std::stable_partition(remaining.begin(), mark, looks_like_option);
  std::vector<std::string> taken(first, mark);
  if (mark != remaining.end()) taken.insert(taken.end(), mark + 1, remaining.end());
  remaining.erase(first, remaining.end());
  return taken;
}

void collect(const Command& command, const Option& option, std::span<const std::string> values, Arguments& arguments) {
  if (option.required && values.empty()) refuse_usage(command, fmt::format("{} needs {}", command.name, option.name));
  for (const std::string& value : values) {
    if (!option.repeats && !option.is_flag() && value != values.front()) {
      refuse_usage(command, fmt::format("{} is given twice, as '{}' and as '{}'", option.name, excerpt(values.front()),
                                        excerpt(value)));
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
    if (word == "--" || !looks_like_option(word)) continue;
    const std::string_view name = split(word, '=').front();
    const std::string_view bare = name.substr(name.starts_with("--") ? 2 : 1);
    if (const Option* option = option_taking(command, bare)) {
      refuse_usage(command, fmt::format("{} has no option {}; write {} {}", command.name, name, option->name, bare));
    }
    // An abbreviation that works today would stop working with the next option that begins alike.
    std::vector<std::string> begun = names;
    std::erase_if(begun,
                  [&](const std::string& full) { return bare.empty() || !full.starts_with("--" + to_lower(bare)); });
    if (!begun.empty()) {
      refuse_usage(command,
                   fmt::format("{} has no option {}; write {} in full", command.name, name, fmt::join(begun, " or ")));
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
    const std::vector<std::string> plain = respell(command, words);
    app.parse(std::vector<std::string>(plain.rbegin(), plain.rend()));
  } catch (const CLI::CallForHelp&) {
    return std::nullopt;

  } catch (const CLI::ParseError& error) {
    refuse_usage(command, error.what());
  }
  std::vector<std::string> remaining = app.remaining();
  const std::vector<std::string> listed =
      std::ranges::count(declared, nullptr) > 0 ? take_positionals(remaining) : std::vector<std::string>();
  refuse_leftovers(command, remaining);

  Arguments arguments;
  for (std::size_t i = 0; i < declared.size(); ++i)
    collect(command, command.options[i], declared[i] == nullptr ? listed : declared[i]->results(), arguments);
  return arguments;
}

}  // namespace wavemma
