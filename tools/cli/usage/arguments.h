// What the user gave a command.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wavemma {

/// Values by Option::name. The parser has checked what is required, what may repeat, and choices.
class Arguments {
 public:
  void add(std::string_view name, std::string value);

  [[nodiscard]] bool has(std::string_view name) const { return values_.contains(name); }
  [[nodiscard]] bool has_any(std::initializer_list<std::string_view> names) const;
  [[nodiscard]] std::optional<std::string> find(std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view name, std::string_view if_absent = "") const;
  /// Every value of an option that repeats, in order.
  [[nodiscard]] std::span<const std::string> texts(std::string_view name) const;
  /// Throws Error unless the value is a whole number from `least` to `most`.
  [[nodiscard]] std::optional<std::int64_t> integer(std::string_view name, std::int64_t least, std::int64_t most) const;
  /// Throws Error unless the value is a finite number.
  [[nodiscard]] std::optional<double> number(std::string_view name) const;
  /// `2x3` or `2,3`. Empty unless each is a whole number of at least 1.
  [[nodiscard]] std::vector<std::int64_t> sizes(std::string_view name) const;

  /// Throws Error if one of these was given: "NAME cannot be used with `context`".
  void refuse(std::initializer_list<std::string_view> names, std::string_view context) const;
  /// The same if any other was given.
  void refuse_all_but(std::initializer_list<std::string_view> names, std::string_view context) const;

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
};

}  // namespace wavemma
