#include "wavemma/layouts/forms/c_expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "wavemma/support/error.h"

namespace wavemma::layout_forms {
namespace {

using Value = std::int64_t;

constexpr int kMostOperations = 500;
constexpr int kDeepest = 100;

Value divisor(Value y) { return y != 0 ? y : throw Error("an expression divides by zero"); }
Value shift(Value y) { return y >= 0 && y < 32 ? y : throw Error(fmt::format("an expression shifts by {}", y)); }

struct Operator {
  std::string_view text;
  int precedence;
  Value (*apply)(Value, Value);
};

/// `<<` and `>>` are two tokens, and come before `<` and `>`.
constexpr std::array<Operator, 19> kOperators{{
    {"*", 10, [](Value x, Value y) { return x * y; }},
    {"/", 10, [](Value x, Value y) { return x / divisor(y); }},
    {"//", 10, [](Value x, Value y) { return x / divisor(y); }},
    {"%", 10, [](Value x, Value y) { return x % divisor(y); }},
    {"+", 9, [](Value x, Value y) { return x + y; }},
    {"-", 9, [](Value x, Value y) { return x - y; }},
    {"<<", 8, [](Value x, Value y) { return x << shift(y); }},
    {">>", 8, [](Value x, Value y) { return x >> shift(y); }},
    {"<", 7, [](Value x, Value y) -> Value { return x < y; }},
    {"<=", 7, [](Value x, Value y) -> Value { return x <= y; }},
    {">", 7, [](Value x, Value y) -> Value { return x > y; }},
    {">=", 7, [](Value x, Value y) -> Value { return x >= y; }},
    {"==", 6, [](Value x, Value y) -> Value { return x == y; }},
    {"!=", 6, [](Value x, Value y) -> Value { return x != y; }},
    {"&", 5, [](Value x, Value y) { return x & y; }},
    {"^", 4, [](Value x, Value y) { return x ^ y; }},
    {"|", 3, [](Value x, Value y) { return x | y; }},
    {"&&", 2, [](Value x, Value y) -> Value { return x != 0 && y != 0; }},
    {"||", 1, [](Value x, Value y) -> Value { return x != 0 || y != 0; }},
}};

Expression leaf(std::function<Value(const Inputs&)> function) {
  return {std::make_shared<const std::function<Value(const Inputs&)>>(std::move(function))};
}

Expression constant(Value value) {
  return leaf([value](const Inputs&) { return value; });
}

class Reader {
 public:
  Reader(const Tokens& tokens, int& at, const Definitions& definitions)
      : tokens_(tokens), at_(at), definitions_(definitions) {}

  Expression conditional(int depth) {
    Expression test = binary(1, depth);
    if (!accept("?")) return test;
    const Expression yes = conditional(depth + 1);
    expect(":");
    const Expression no = conditional(depth + 1);
    return made_of({test, yes, no}, [t = test.function, y = yes.function, n = no.function](const Inputs& inputs) {
      return (*t)(inputs) != 0 ? (*y)(inputs) : (*n)(inputs);
    });
  }

 private:
  bool accept(std::string_view text) {
    if (!tokens_.is(at_, {text})) return false;
    ++at_;
    return true;
  }

  void expect(std::string_view text) {
    if (!accept(text)) tokens_.fail(at_, fmt::format("expected '{}', not {}", text, tokens_.quoted(at_)));
  }

  Expression made_of(std::initializer_list<Expression> parts, std::function<Value(const Inputs&)> function) const {
    Expression whole = leaf(std::move(function));
    for (const Expression& part : parts) {
      whole.inputs.insert(part.inputs.begin(), part.inputs.end());
      whole.operations += part.operations;
    }
    if (whole.operations > kMostOperations) tokens_.fail(at_, "the expression is too long");
    return whole;
  }

  Expression applied(std::string_view text, const Expression& left, const Expression& right) const {
    const auto apply = std::ranges::find(kOperators, text, &Operator::text)->apply;
    return made_of({left, right}, [apply, x = left.function, y = right.function](const Inputs& inputs) {
      const Value result = apply((*x)(inputs), (*y)(inputs));
      return result == static_cast<int>(result) ? result : throw Error("an expression overflows an int");
    });
  }

  Expression binary(int lowest_precedence, int depth) {
    Expression left = unary(depth);
    while (true) {
      const bool is_shift = tokens_.is(at_, {"<", ">"}) && tokens_[at_ + 1].text == tokens_[at_].text;
      const std::string text(is_shift ? std::string(2, tokens_[at_].text.front()) : tokens_[at_].text);
      const auto* const found = std::ranges::find(kOperators, text, &Operator::text);
      if (found == kOperators.end() || found->precedence < lowest_precedence) return left;
      at_ += is_shift ? 2 : 1;
      left = applied(text, left, binary(found->precedence + 1, depth + 1));
    }
  }

  Expression unary(int depth) {
    if (depth > kDeepest) tokens_.fail(at_, "the expression is nested too deeply");
    if (accept("-")) return applied("-", constant(0), unary(depth + 1));
    if (accept("~")) return applied("^", constant(-1), unary(depth + 1));
    if (accept("!")) return applied("==", constant(0), unary(depth + 1));
    if (accept("+") || accept("*") || accept("floor")) return unary(depth + 1);
    if (tokens_.is(at_, {"("}) && tokens_.is(at_ + 1, {"int", "unsigned", "int32_t", "uint32_t", "size_t"}) &&
        tokens_.is(at_ + 2, {")"})) {
      at_ += 3;
      return unary(depth + 1);
    }
    if (!accept("(")) return atom();
    Expression inner = conditional(depth + 1);
    expect(")");
    return inner;
  }

  Expression atom() {
    const Token& token = tokens_[at_];
    if (token.kind != Token::Kind::kNumber && token.kind != Token::Kind::kWord)
      tokens_.fail(at_, fmt::format("expected a number or a name, not {}", tokens_.quoted(at_)));
    ++at_;
    if (tokens_.is(at_, {"(", "["}) && tokens_[at_].line == token.line)
      tokens_.fail(at_, fmt::format("{} is a call or an array; give plain arithmetic", tokens_.quoted(at_ - 1)));
    if (token.kind == Token::Kind::kNumber) return constant(token.value);
    if (const auto found = definitions_.find(token.text); found != definitions_.end()) return found->second;
    Expression input = leaf([name = std::string(token.text)](const Inputs& inputs) { return inputs.at(name); });
    input.inputs.emplace(token.text);
    return input;
  }

  const Tokens& tokens_;
  int& at_;
  const Definitions& definitions_;
};

}  // namespace

Expression read_expression(const Tokens& tokens, int& at, const Definitions& definitions) {
  return Reader(tokens, at, definitions).conditional(0);
}

}  // namespace wavemma::layout_forms
