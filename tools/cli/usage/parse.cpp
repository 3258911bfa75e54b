// The only file that includes CLI11, which is slow to compile.
#include "tools/cli/usage/parse.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <iterator>
#include <tuple>
#include <utility>

#include "wavemma/isa/targets/target.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

bool asks_for_help(std::string_view word) { return to_lower(word) == "--help" || to_lower(word) == "-h"; }

/// `-.5`, `-inf` and `-nan 1; 2 3` are values, though there is an option --nan.
bool starts_with_number(const std::string& word) {
  char* end = nullptr;
  std::ignore = std::strtod(word.c_str(), &end);
  return end != word.c_str() && std::isalpha(static_cast<unsigned char>(*end)) == 0;
}

bool looks_like_option(const std::string& word) {
  return word.size() > 1 && word.starts_with('-') && !starts_with_number(word);
}

/// Writes each option as its name and then its value. Left to itself, CLI11 reads `-o=d.npy` as the file `=d.npy` and
/// `-threads` as `-t hreads`, and takes the next option for the value of `--modifiers=` or of an option without one.
/// Positional arguments go after `--`, where it cannot take `-.5` for an option.
std::vector<std::string> respell(const Command& command, std::span<const std::string> words) {
  const auto option_in = [&](std::string_view word) { return option_named(command, word.substr(0, word.find('='))); };
  const auto is_value = [&](const std::string& word) {
    return starts_with_number(word) || (!asks_for_help(word) && option_in(word) == nullptr);
  };
  std::vector<std::string> plain;
  std::vector<std::string> positional;
  std::size_t at = 0;
  for (; at < words.size() && words[at] != "--"; ++at) {
    const Option* option = option_in(words[at]);
    const std::size_t equals = words[at].find('=');
    if (option == nullptr) {
      (looks_like_option(words[at]) ? plain : positional).push_back(asks_for_help(words[at]) ? "--help" : words[at]);
      continue;
    }
    plain.emplace_back(option->name);
    if (equals != std::string::npos) {
      const std::string value = words[at].substr(equals + 1);
      if (!option->is_flag()) plain.push_back(value);
      if (option->is_flag() && !value.empty() && to_lower(value) != "true")
        refuse_usage(command, fmt::format("{} takes no value", option->name));
    } else if (!option->is_flag()) {
      if (at + 1 == words.size() || !is_value(words[at + 1]))
        refuse_usage(command, fmt::format("{} needs a value", words[at]));
      plain.push_back(words[++at]);
    }
  }
  plain.emplace_back("--");
  std::ranges::copy(positional, std::back_inserter(plain));
  std::ranges::copy(words.subspan(std::min(at + 1, words.size())), std::back_inserter(plain));
  return plain;
}

/// CLI11 only splits the words. The checks are in `collect`, for the sake of their messages. A list of positional
/// arguments is left among the remaining words, since CLI11 would read the file `[a,b]` as two.
const CLI::Option* declare(CLI::App& app, const Option& option) {
  const std::string names = fmt::format("{}{}{}", option.short_name, option.short_name.empty() ? "" : ",", option.name);
  if (option.is_positional() && option.repeats) return nullptr;
  return option.is_flag() ? app.add_flag(names) : app.add_option(names)->take_all();
}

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

/// What to write in place of an option that the command lacks.
std::string advice_for(const Command& command, std::string_view name) {
  const std::string bare = to_lower(name.substr(name.starts_with("--") ? 2 : 1));
  if (const Option* option = option_taking(command, bare)) return fmt::format("write {} {}", option->name, bare);
  if ((bare == "o" || bare == "output") && option_named(command, "--output") == nullptr)
    return "it prints its result, which > FILE saves";
  std::vector<std::string> names{"--help"};
  for (const Option& option : command.options) {
    if (!option.is_positional()) names.emplace_back(option.name);
  }
  // An abbreviation that works today would stop working with the next option that begins alike.
  std::vector<std::string> begun = names;
  std::erase_if(begun, [&](const std::string& full) { return bare.empty() || !full.starts_with("--" + bare); });
  if (!begun.empty()) return fmt::format("write {} in full", fmt::join(begun, " or "));
  return "the nearest is " + nearest_names(name, names).front();
}

/// `words` are all that were given, respelled.
void refuse_leftovers(const Command& command, std::span<const std::string> words, std::vector<std::string> leftovers) {
  std::erase(leftovers, "--");
  if (leftovers.empty()) return;
  if (const auto word = std::ranges::find_if(leftovers, looks_like_option); word != leftovers.end()) {
    const std::string_view name = split(*word, '=').front();
    refuse_usage(command,
                 fmt::format("{} has no option {}; {}", command.name, excerpt(name), advice_for(command, name)));
  }
  const bool lacks_target = std::ranges::count(words, "--target") == 0;
  const bool has_stray_target =
      option_named(command, "--target") != nullptr &&
      (is_target(leftovers.front()) || (lacks_target && std::ranges::any_of(words, is_target)));
  refuse_usage(command, fmt::format("unexpected argument '{}'{}", excerpt(leftovers.front(), 200),
                                    has_stray_target ? "; a target goes after -t" : ""));
}

}  // namespace

std::optional<Arguments> parse_arguments(const Command& command, std::span<const std::string> words) {
  CLI::App app;
  app.allow_extras();
  std::vector<const CLI::Option*> declared;
  declared.reserve(command.options.size());
  for (const Option& option : command.options) declared.push_back(declare(app, option));

  const std::vector<std::string> plain = respell(command, words);
  try {
    app.parse(std::vector<std::string>(plain.rbegin(), plain.rend()));
  } catch (const CLI::CallForHelp&) {
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    refuse_usage(command, error.what());
  }
  std::vector<std::string> remaining = app.remaining();
  const std::vector<std::string> listed =
      std::ranges::count(declared, nullptr) > 0 ? take_positionals(remaining) : std::vector<std::string>();
  refuse_leftovers(command, plain, std::move(remaining));

  Arguments arguments;
  for (std::size_t i = 0; i < declared.size(); ++i)
    collect(command, command.options[i], declared[i] == nullptr ? listed : declared[i]->results(), arguments);
  return arguments;
}

}  // namespace wavemma
