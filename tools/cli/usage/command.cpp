#include "tools/cli/usage/command.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {

std::vector<Option> join_options(std::initializer_list<std::vector<Option>> lists) {
  std::vector<Option> all;
  for (const std::vector<Option>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

const Option* option_named(const Command& command, std::string_view word) {
  if (word.size() < 2 || !word.starts_with('-')) return nullptr;
  const std::string plain = replace_all(to_lower(word), "_", "-");
  for (const std::string& spelling : {std::string(word), plain, to_upper(word), '-' + plain}) {
    for (const Option& option : command.options) {
      if (option.name == spelling || option.short_name == spelling) return &option;
    }
  }
  return nullptr;
}

void refuse_usage(const Command& command, std::string_view cause) {
  throw Error(fmt::format("{}; see 'wavemma {} --help'", cause, command.name));
}

void refuse_options(const Arguments& arguments, const std::vector<Option>& options, std::string_view context) {
  for (const Option& option : options) arguments.refuse({option.name}, context);
}

bool has_any(const Arguments& arguments, const std::vector<Option>& options) {
  return std::ranges::any_of(options, [&](const Option& option) { return arguments.has(option.name); });
}

}  // namespace wavemma
