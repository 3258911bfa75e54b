// Pasted C, C++, Python, MLIR or JSON, cut into tokens, and the nested lists of numbers in it.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wavemma::layout_forms {

struct Token {
  /// A number may be spelt `_16` or `16u`. A string is one of JSON's that is not a single word.
  enum class Kind { kEnd, kWord, kNumber, kSymbol, kString };

  Kind kind = Kind::kEnd;
  std::string_view text;
  int line = 0;
  int value = 0;
};

/// A number, or a list in any kind of brackets.
struct Tuple {
  std::optional<int> number;
  std::vector<Tuple> items;

  /// The items, if they are all numbers.
  [[nodiscard]] std::optional<std::vector<int>> numbers() const;
};

/// Comments are dropped, except that `/*name=*/` counts as `name =`. The text must outlive this.
class Tokens {
 public:
  Tokens(std::string_view text, std::string_view source);

  [[nodiscard]] int size() const { return static_cast<int>(tokens_.size()); }
  /// Outside the text there are tokens of kind kEnd.
  [[nodiscard]] const Token& operator[](int at) const { return at >= 0 && at < size() ? tokens_[at] : end_; }
  [[nodiscard]] bool is(int at, std::initializer_list<std::string_view> texts) const;

  /// Whether an MLIR attribute or type starts or ends from `first` up to `end`.
  [[nodiscard]] bool has_angle_bracket(int first, int end) const;

  /// Reads a tuple and moves `at` past it, if one starts there. A list may follow a name, as in `Shape<_4, _16>`.
  [[nodiscard]] std::optional<Tuple> read_tuple(int& at, int depth = 0) const;
  /// The same, where there must be a list that is not part of a larger expression.
  [[nodiscard]] Tuple expect_list(int& at, std::string_view what) const;

  /// Throws Error("SOURCE, line N: cause").
  [[noreturn]] void fail(int at, std::string_view cause) const;
  /// The token in quotes, or "the end".
  [[nodiscard]] std::string quoted(int at) const;

 private:
  std::size_t add_word(std::string_view rest);
  std::size_t add_next(std::string_view rest, bool json);
  [[nodiscard]] bool divides(std::string_view rest) const;

  std::string_view source_;
  std::vector<Token> tokens_;
  Token end_{.line = 1};
};

}  // namespace wavemma::layout_forms
