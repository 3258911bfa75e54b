#include "wavemma/layouts/forms/tokens.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma::layout_forms {
namespace {

using Kind = Token::Kind;

constexpr int kDeepestTuple = 12;
constexpr int kLargestNumber = 1 << 30;
constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
constexpr std::array<std::string_view, 9> kPairs{"->", "==", "!=", "<=", ">=", "&&", "||", "::", "//"};

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }

/// Dots join words, as in `threadIdx.x`.
std::size_t word_length(std::string_view text) {
  const auto continues = [](char c) { return is_letter(c) || is_digit(c) || c == '.'; };
  return text.starts_with('.') ? 0 : std::ranges::find_if_not(text, continues) - text.begin();
}

std::size_t length_through(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

}  // namespace

std::optional<std::vector<int>> Tuple::numbers() const {
  if (number) return std::nullopt;
  std::vector<int> list;
  for (const Tuple& item : items) {
    if (!item.number) return std::nullopt;
    list.push_back(*item.number);
  }
  return list;
}

Tokens::Tokens(std::string_view text, std::string_view source) : source_(source) {
  const std::string_view start = trim(text);
  const bool json = start.starts_with('{') && trim(start.substr(1)).starts_with('"');
  while (!text.empty()) {
    const std::size_t length = add_next(text, json);
    end_.line += std::ranges::count(text.substr(0, length), '\n');
    text.remove_prefix(length);
  }
  if (!tokens_.empty()) end_.line = tokens_.back().line;
}

std::size_t Tokens::add_word(std::string_view rest) {
  const std::string_view word = rest.substr(0, word_length(rest));
  std::string_view digits = word.substr(word.starts_with('_') ? 1 : 0);
  digits = digits.substr(0, digits.find_last_not_of("uUlL") + 1);
  const bool octal = digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]);
  const std::int64_t number = octal ? -1 : parse_integer(digits).value_or(-1);
  const bool is_number = number >= 0 && number <= kLargestNumber;
  tokens_.push_back(
      {is_number ? Kind::kNumber : Kind::kWord, word, end_.line, is_number ? static_cast<int>(number) : 0});
  return word.size();
}

/// Whether `//` is Python's division: it follows a value, and no phrase follows it.
bool Tokens::divides(std::string_view rest) const {
  const Token& last = (*this)[size() - 1];
  const bool after_value = last.kind == Kind::kWord || last.kind == Kind::kNumber || last.text == ")";
  if (!after_value || last.line != end_.line) return false;
  const std::string_view after = trim(rest.substr(2, rest.find('\n') - 2));
  const std::string_view after_word = trim(after.substr(word_length(after)));
  return !after.empty() && (after_word.empty() || !is_letter(after_word.front()));
}

std::size_t Tokens::add_next(std::string_view rest, bool json) {
  const auto add = [&](Kind kind, std::string_view text) { tokens_.push_back({kind, text, end_.line}); };
  if (json && rest.starts_with('"')) {
    const std::size_t length = length_through(rest, "\"", 1);
    const std::string_view content = rest.substr(1, length - 2);
    add(word_length(content) == content.size() ? Kind::kWord : Kind::kString, content);
    return length;
  }
  if (rest.starts_with("/*")) {
    const std::size_t length = length_through(rest, "*/", 2);
    const std::string_view comment = trim(rest.substr(2, length - 4));
    if (comment.ends_with('=') && word_length(comment) == trim(comment.substr(0, comment.size() - 1)).size()) {
      add_word(comment);
      add(Kind::kSymbol, "=");
    }
    return length;
  }
  if ((rest.starts_with("//") && !divides(rest)) || rest.starts_with("# ") || rest.starts_with("```"))
    return length_through(rest, "\n", 0);
  if (rest.starts_with("\x1b[")) return length_through(rest, "m", 0);  // A terminal's colour.
  if (rest.starts_with(kNoBreakSpace)) return kNoBreakSpace.size();
  if (std::string_view(" \t\r\n\"'`\\").find(rest.front()) != std::string_view::npos) return 1;
  if (word_length(rest) > 0) return add_word(rest);
  const std::size_t length = std::ranges::count(kPairs, rest.substr(0, 2)) + 1;
  add(Kind::kSymbol, rest.substr(0, length));
  return length;
}

bool Tokens::is(int at, std::initializer_list<std::string_view> texts) const {
  return std::ranges::find(texts, (*this)[at].text) != texts.end();
}

bool Tokens::has_angle_bracket(int first, int end) const {
  while (first < end && !is(first, {"<", ">"})) ++first;
  return first < end;
}

std::optional<Tuple> Tokens::read_tuple(int& at, int depth) const {
  int next = at;
  if ((*this)[next].kind == Kind::kNumber) {
    at += is(next + 1, {"{"}) && is(next + 2, {"}"}) ? 3 : 1;
    return Tuple{.number = (*this)[next].value};
  }
  if (is(next + 1, {"::"})) next += 2;
  if ((*this)[next].kind == Kind::kWord) ++next;
  if (!is(next, {"(", "[", "{", "<"}) || depth > kDeepestTuple) return std::nullopt;
  const std::string_view close =
      std::string_view(")]}>").substr(std::string_view("([{<").find((*this)[next++].text), 1);
  Tuple tuple;
  while (!is(next, {close})) {
    std::optional<Tuple> item = read_tuple(next, depth + 1);
    if (!item || !is(next, {",", close})) return std::nullopt;
    tuple.items.push_back(std::move(*item));
    if (is(next, {","})) ++next;
  }
  at = next + (is(next + 1, {"{"}) && is(next + 2, {"}"}) ? 3 : 1);
  return tuple;
}

Tuple Tokens::expect_list(int& at, std::string_view what) const {
  const int start = at;
  const std::optional<Tuple> tuple = read_tuple(at);
  if (!tuple || tuple->number || is(at, {"+", "*", "if", "["}))
    fail(start, fmt::format("cannot read {}; it must be a list, written out in numbers from 0 up", what));
  return *tuple;
}

void Tokens::fail(int at, std::string_view cause) const {
  throw Error(fmt::format("{}, line {}: {}", source_, (*this)[at].line, cause));
}

std::string Tokens::quoted(int at) const { return at < size() ? "'" + excerpt((*this)[at].text) + "'" : "the end"; }

}  // namespace wavemma::layout_forms
