#include "wavemma/support/json_limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>
#include <vector>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// The parser's callback could check the same, but with one, a list of objects takes quadratic time.
class Checker final : public nlohmann::json::json_sax_t {
 public:
  explicit Checker(JsonLimits limits) : limits_(limits) {}

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second) return fail(fmt::format("key \"{}\" is given twice", excerpt(name)));
    return keys_.back().size() <= limits_.keys || fail(fmt::format("an object has more than {} keys", limits_.keys));
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    constexpr int kNumberOverflow = 406;
    return error.id == kNumberOverflow ? fail("a JSON number is too large") : fail("bad JSON", position - 1);
  }

  std::optional<JsonFault> fault;

 private:
  bool open() {
    keys_.emplace_back();
    return std::ssize(keys_) <= limits_.nesting + 1 ||
           fail(fmt::format("the JSON is nested more than {} deep", limits_.nesting));
  }

  bool close() {
    keys_.pop_back();
    return true;
  }

  bool fail(std::string cause, std::optional<std::size_t> offset = {}) {
    fault = {std::move(cause), offset};
    return false;
  }

  JsonLimits limits_;
  std::vector<std::set<std::string>> keys_;  ///< Of each open object or array.
};

}  // namespace

std::optional<JsonFault> find_json_fault(std::string_view text, bool allow_comments, JsonLimits limits) {
  Checker checker(limits);
  nlohmann::json::sax_parse(text, &checker, nlohmann::json::input_format_t::json, /*strict=*/true, allow_comments);
  return std::move(checker.fault);
}

void check_json(std::string_view text, bool allow_comments) {
  const std::optional<JsonFault> fault = find_json_fault(text, allow_comments);
  if (!fault) return;
  if (!fault->offset) throw Error(fault->cause);
  const std::string_view before = text.substr(0, *fault->offset);
  const auto line = 1 + std::ranges::count(before, '\n');
  if (before.size() == text.size()) throw Error(fmt::format("the text ends on line {}, before its JSON does", line));
  const std::string_view rest = text.substr(before.size());
  throw Error(fmt::format("{} at line {}, column {}, at '{}'", fault->cause, line,
                          before.size() - (before.rfind('\n') + 1) + 1, excerpt(rest.substr(0, rest.find('\n')), 20)));
}

}  // namespace wavemma
