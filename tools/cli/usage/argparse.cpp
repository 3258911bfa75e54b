#include "tools/cli/usage/argparse.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "wavemma/support/text.h"

namespace wavemma {
namespace {

class Parser {
 public:
  Parser(const Command& command, std::span<const std::string> words)
      : command_(command), options_(command.options), words_(words) {
    options_.push_back({.name = "--help", .short_name = "-h"});
  }

  std::optional<Arguments> parse() {
    while (!words_.empty() && !arguments_.has("--help")) {
      const std::string_view word = next_word();
      if (word.size() < 2 || !word.starts_with('-') || word == "--") {
        refuse(fmt::format("unexpected argument '{}'", excerpt(word)));
      }
      word.starts_with("--") ? read_long(word) : read_short(word.substr(1));
    }
    return arguments_.has("--help") ? std::nullopt : std::optional(arguments_);
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const { refuse_usage(command_, cause); }

  std::string_view next_word() { return std::exchange(words_, words_.subspan(1)).front(); }

  [[nodiscard]] const Option& find_long(std::string_view name) const {
    const std::string wanted = replace_all(name, "_", "-");
    std::vector<std::string> all;
    std::vector<std::string_view> begun;
    for (const Option& option : options_) {
      const std::string spelling = replace_all(option.name, "_", "-");
      if (spelling == wanted) return option;
      if (spelling.starts_with(wanted)) begun.push_back(option.name);
      all.emplace_back(option.name);
    }
    if (begun.size() == 1) return *std::ranges::find(options_, begun.front(), &Option::name);
    if (!begun.empty()) refuse(fmt::format("{} could be {}", name, fmt::join(begun, " or ")));
    refuse(fmt::format("{} has no option {}; the nearest is {}", command_.name, excerpt(name),
                       nearest_names(name, all).front()));
  }

  void read_long(std::string_view word) {
    const std::size_t equals = word.find('=');
    const Option& option = find_long(word.substr(0, equals));
    equals == std::string_view::npos ? take(option) : take(option, word.substr(equals + 1));
  }

  /// `gAI3` is `-g -A -I 3`.
  void read_short(std::string_view letters) {
    const std::string name{'-', letters.front()};
    const auto option = std::ranges::find(options_, name, &Option::short_name);
    if (option == options_.end()) refuse(fmt::format("{} has no option {}", command_.name, excerpt(name)));
    const std::string_view rest = letters.substr(1);
    if (rest.starts_with('=')) return take(*option, rest.substr(1));
    if (!rest.empty() && !option->is_flag()) return take(*option, rest);
    take(*option);
    if (!rest.empty()) read_short(rest);
  }

  void take(const Option& option, std::string_view value) {
    if (option.is_flag()) refuse(fmt::format("{} takes no value", option.name));
    arguments_.add(option.name, std::string(value));
  }

  void take(const Option& option) {
    if (option.is_flag()) return arguments_.add(option.name, "");
    if (words_.empty() || (words_.front().starts_with('-') && !parse_integer(words_.front()))) {
      refuse(fmt::format("{} needs a value", option.name));
    }
    take(option, next_word());
  }

  const Command& command_;
  std::vector<Option> options_;
  std::span<const std::string> words_;
  Arguments arguments_;
};

}  // namespace

std::optional<Arguments> parse_like_argparse(const Command& command, std::span<const std::string> words) {
  return Parser(command, words).parse();
}

}  // namespace wavemma
