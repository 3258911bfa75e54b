#include "tools/cli/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "wavemma/io/input_file.h"
#include "wavemma/isa/error.h"
#include "wavemma/isa/text.h"

namespace wavemma {

void Arguments::add(std::string_view name, std::string value) {
  values_[std::string(name)].push_back(std::move(value));
}

std::string Arguments::text(std::string_view name, std::string_view if_absent) const {
  return has(name) ? texts(name).back() : std::string(if_absent);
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
  const double value = std::strtod(digits.c_str(), &end);
  if (!digits.empty() && *end == '\0' && std::isfinite(value)) return value;
  throw Error(fmt::format("{} takes a finite number, not '{}'", name, excerpt(digits)));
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
