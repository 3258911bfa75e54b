// Calling a builtin without a kernel.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "wavemma/sim/launch/builtin.h"

namespace wavemma::test {

using Codes = std::vector<Code>;

inline constexpr ValueType kBit{.element_bits = 1};
inline constexpr ValueType kWord{.element_bits = 32};
inline constexpr ValueType kLong{.element_bits = 64};
[[nodiscard]] ValueType reals(const Format& format, int elements = 1);
[[nodiscard]] ValueType words(int elements);

struct Argument {
  ValueType type;
  std::function<Codes(int lane)> elements;
};

[[nodiscard]] Argument word(Code value);
[[nodiscard]] Argument flag(bool value);
[[nodiscard]] Argument real(double value, const Format& format = kF32);
[[nodiscard]] Argument vector_of(const ValueType& type, const Codes& elements);
[[nodiscard]] Argument per_lane(const std::function<Code(int)>& value, const ValueType& type = kWord);

struct Wave {
  std::string_view target = "gfx950";
  int size = 64;
  std::uint64_t active = ~std::uint64_t{0};
  Mode mode;
  std::string text;

  /// For each lane, the elements of all its results. `name` is without `llvm.amdgcn.` if it starts with a dot.
  [[nodiscard]] std::vector<Codes> run(std::string_view name, const std::vector<ValueType>& results,
                                       const std::vector<Argument>& arguments) const;
  /// Each lane's word; 0 for an inactive lane.
  [[nodiscard]] Codes lanes(std::string_view name, const std::vector<Argument>& arguments) const;
  /// The first active lane's result.
  [[nodiscard]] Codes elements(std::string_view name, const ValueType& result,
                               const std::vector<Argument>& arguments) const;
  [[nodiscard]] Code code(std::string_view name, const std::vector<Argument>& arguments,
                          const ValueType& result = kWord) const;
  [[nodiscard]] double value(std::string_view name, const std::vector<Argument>& arguments,
                             const Format& result = kF32) const;
};

}  // namespace wavemma::test
