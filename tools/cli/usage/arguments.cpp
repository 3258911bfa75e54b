#include "tools/cli/usage/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {

void Arguments::add(std::string_view name, std::string value) {
  values_[std::string(name)].push_back(std::move(value));
}

bool Arguments::has_any(std::initializer_list<std::string_view> names) const {
  return std::ranges::any_of(names, [this](std::string_view name) { return has(name); });
}

std::optional<std::string> Arguments::find(std::string_view name) const {
  return has(name) ? std::optional(texts(name).back()) : std::nullopt;
}

std::string Arguments::text(std::string_view name, std::string_view if_absent) const {
  return find(name).value_or(std::string(if_absent));
}

std::span<const std::string> Arguments::texts(std::string_view name) const {
  const auto entry = values_.find(name);
  return entry == values_.end() ? std::span<const std::string>() : entry->second;
}

std::optional<std::int64_t> Arguments::integer(std::string_view name, std::int64_t least, std::int64_t most) const {
  if (!has(name)) return std::nullopt;
  const std::optional<std::int64_t> value = parse_integer(text(name));
  if (value && *value >= least && *value <= most) return value;
  throw Error(fmt::format("{} takes a whole number from {} to {}, not '{}'", name, least, most, excerpt(text(name))));
}

std::optional<double> Arguments::number(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  const std::string digits = text(name);
  char* end = nullptr;
  errno = 0;
  const double value = std::strtod(digits.c_str(), &end);
  if (errno == ERANGE && value == 0)
    throw Error(fmt::format("{} {} is too small to tell from 0", name, excerpt(digits)));
  if (!digits.empty() && *end == '\0' && std::isfinite(value)) return value;
  throw Error(fmt::format("{} takes a finite number, not '{}'", name, excerpt(digits)));
}

std::vector<std::int64_t> Arguments::sizes(std::string_view name) const {
  const std::string given = to_lower(text(name));
  std::vector<std::int64_t> sizes;
  for (const std::string_view part : split(given, ',')) {
    // The x of 0x10 parts nothing.
    for (const std::string_view word : parse_integer(trim(part)) ? std::vector{part} : split(part, 'x')) {
      sizes.push_back(parse_integer(trim(word)).value_or(0));
      if (sizes.back() < 1) return {};
    }
  }
  return sizes;
}

void Arguments::refuse(std::initializer_list<std::string_view> names, std::string_view context) const {
  for (const std::string_view name : names) {
    if (has(name)) throw Error(fmt::format("{} cannot be used with {}", name, context));
  }
}

void Arguments::refuse_all_but(std::initializer_list<std::string_view> names, std::string_view context) const {
  for (const auto& [name, values] : values_) {
    if (std::ranges::find(names, name) == names.end()) refuse({name}, context);
  }
}

}  // namespace wavemma
