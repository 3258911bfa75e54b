#include "wavemma/sim/launch/intrinsics/declaration.h"

#include <fmt/format.h>

#include "wavemma/support/error.h"

namespace wavemma {
namespace {

void check_type(const ValueType& type, char letter, int elements, std::string_view what) {
  const auto require = [&](bool holds, std::string_view kind) {
    if (!holds) throw Error(fmt::format("{} must be {}", what, kind));
  };
  if (letter == 'p') return require(type.address_space.has_value(), "a pointer");
  if (letter == 'w') return require(type.bits() == 32, "32 bits wide");
  require(letter != 'f' || type.format != nullptr, "floating-point");
  require(letter != 'i' || type.format == nullptr, "an integer");
  require(type.element_bits <= 64, "at most 64 bits wide");
  require(type.elements == 1 || type.elements == elements, "a scalar, or as long as the result");
}

}  // namespace

decltype(Builtin::check) declared_as(std::string_view arguments, char result) {
  return [arguments = std::string(arguments), result](const CallSite& site, const Target&, int) {
    if (site.arguments.size() != arguments.size() || site.results.size() != 1) {
      throw Error(fmt::format("it must have {} argument(s) and one result", arguments.size()));
    }
    const int elements = site.results[0].type.elements;
    check_type(site.results[0].type, result, elements, "the result");
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      check_type(site.arguments[i].type, arguments[i], elements, fmt::format("argument {}", i + 1));
    }
  };
}

}  // namespace wavemma
