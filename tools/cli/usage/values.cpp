#include "tools/cli/usage/values.h"

#include <fmt/core.h>

#include <cctype>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <tuple>

#include "wavemma/isa/targets/target.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {

void Argument::refuse(std::string_view expected) const {
  throw Error(fmt::format("{} takes {}, not '{}'", option, expected, excerpt(text)));
}

std::int64_t IntegerIn::operator()(const Argument& argument) const {
  const std::optional<std::int64_t> value = parse_integer(argument.text);
  if (value && *value >= least && *value <= most) return *value;
  argument.refuse(fmt::format("a whole number from {} to {}", least, most));
}

double finite_number(const Argument& argument) {
  char* end = nullptr;
  errno = 0;
  const double value = std::strtod(argument.text.c_str(), &end);
  if (errno == ERANGE && value == 0)
    throw Error(fmt::format("{} {} is too small to tell from 0", argument.option, excerpt(argument.text)));
  if (argument.text.empty() || *end != '\0' || !std::isfinite(value)) argument.refuse("a finite number");
  return value;
}

std::vector<std::int64_t> sizes_in(const Argument& argument) {
  const std::string text = to_lower(argument.text);
  std::vector<std::int64_t> sizes;
  for (const std::string_view part : split(text, ',')) {
    // The x of 0x10 is no separator.
    for (const std::string_view word : parse_integer(trim(part)) ? std::vector{part} : split(part, 'x')) {
      sizes.push_back(parse_integer(trim(word)).value_or(0));
      if (sizes.back() < 1) return {};
    }
  }
  return sizes;
}

bool starts_with_number(const std::string& word) {
  char* end = nullptr;
  std::ignore = std::strtod(word.c_str(), &end);
  return end != word.c_str() && std::isalpha(static_cast<unsigned char>(*end)) == 0;
}

bool is_target_name(std::string_view word) try { return !find_target(word).name.empty(); } catch (const Error&) {
  return false;
}

}  // namespace wavemma
