// What the fuzz targets share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "wavemma/support/error.h"

namespace wavemma::fuzz {

/// Reports a finding unless the property holds.
inline void require(bool holds, std::string_view property) {
  if (!holds) throw std::logic_error("it does not hold that " + std::string(property));
}

/// The action's result, or nothing if it refuses.
template <class Action>
auto attempt(const Action& action) -> std::optional<decltype(action())> try {
  return action();
} catch (const Error&) {
  return std::nullopt;
}

/// The action's result. A refusal is a finding.
auto insist(const auto& action) try { return action(); } catch (const Error& error) {
  throw std::logic_error(std::string("what must be accepted is refused: ") + error.what());
}

/// `rewrite` reads a text and writes it out. Says whether it takes the input.
bool check_rewriting(std::string_view input, const auto& rewrite) {
  const std::optional<std::string> once = attempt([&] { return rewrite(input); });
  if (once) require(insist([&] { return rewrite(*once); }) == *once, "what is written is read back: " + *once);
  return once.has_value();
}

/// Takes a byte off the input, and makes it a number below `count`. The digits stand for themselves, so that seeds stay
/// readable.
inline std::size_t take_choice(std::string_view& input, std::size_t count) {
  if (input.empty()) return 0;
  const auto number = static_cast<std::uint8_t>(input.front() - '0');
  input.remove_prefix(1);
  return number % count;
}

const auto& take_one_of(std::string_view& input, const auto& choices) {
  return choices[take_choice(input, std::size(choices))];
}

/// The path of a file with this content. It lasts until the next call.
std::string scratch_file(std::string_view content);

}  // namespace wavemma::fuzz
