#include "wavemma/layouts/forms/c_program.h"

#include <fmt/core.h>

#include "wavemma/layouts/forms/forms.h"

namespace wavemma::layout_forms {
namespace {

class ProgramReader {
 public:
  ProgramReader(const Tokens& tokens, bool (*is_result)(std::string_view)) : tokens_(tokens), is_result_(is_result) {}

  std::vector<Assignment> read() && {
    while (at_ < tokens_.size()) statement();
    if (!function_.empty()) tokens_.fail(at_, fmt::format("the function {} does not end", function_));
    return std::move(assignments_);
  }

 private:
  void statement() {
    if (tokens_.is(at_, {";", ","})) {
      ++at_;
    } else if (tokens_.is(at_, {"}"}) && !function_.empty()) {
      end_function();
    } else if (tokens_.is(at_, {"#"})) {
      directive();
    } else if (tokens_.is(at_, {"("}) && tokens_.is(at_ + 1, {"void"})) {
      at_ += 4;
    } else if (tokens_.is(at_, {"return"})) {
      assign(returns_result() ? function_ : kCondition, at_ + 1);
    } else if (tokens_.is(at_, {"only"}) && tokens_.is(at_ + 1, {"if"})) {
      assign(kCondition, at_ + 2);
    } else {
      declaration();
    }
  }

  /// Types and qualifiers, a name, and then a value or a function's parameters.
  void declaration() {
    const int start = at_;
    while (tokens_[at_].kind == Token::Kind::kWord || tokens_.is(at_, {"*", "&", "::"})) ++at_;
    const Token& name = tokens_[at_ - 1];
    if (at_ > start && name.kind == Token::Kind::kWord && tokens_.is(at_, {"="})) return assign(name.text, at_ + 1);
    if (at_ > start + 1 && function_.empty() && tokens_.is(at_, {"("})) {
      skip_parameters();
      if (tokens_.is(at_++, {"{"})) return start_function(name.text);
    }
    tokens_.fail(start,
                 fmt::format("cannot read the statement that starts with {}; C is read as assignments, functions "
                             "and #defines, without loops or branches",
                             tokens_.quoted(start)));
  }

  void directive() {
    const int line = tokens_[at_].line;
    if (tokens_.is(at_ + 1, {"define"}) && tokens_[at_ + 3].line == line && at_ + 3 < tokens_.size()) {
      const std::string_view name = tokens_[at_ + 2].text;
      at_ += 3;
      if (tokens_.is(at_, {"("}) && tokens_[at_].text.data() == name.data() + name.size()) skip_parameters();
      return assign(name, at_);
    }
    if (!tokens_.is(at_ + 1, {"define", "include", "pragma"}))
      tokens_.fail(at_, fmt::format("cannot read the directive {}; remove it", tokens_.quoted(at_ + 1)));
    while (at_ < tokens_.size() && tokens_[at_].line == line) ++at_;
  }

  void skip_parameters() {
    while (at_ < tokens_.size() && !tokens_.is(at_, {")"})) ++at_;
    ++at_;
  }

  [[nodiscard]] bool returns_result() const { return !function_.empty() && is_result_(plain_name(function_)); }

  void start_function(std::string_view name) {
    function_ = name;
    outside_ = definitions_;
    if (!returns_result()) ++scope_;
  }

  void end_function() {
    if (!returns_result()) ++scope_;
    function_ = "";
    definitions_ = outside_;
    in_use_.clear();
    ++at_;
  }

  void assign(std::string_view name, int value_at) {
    const std::string plain = plain_name(name);
    if (function_.empty() && is_result_(plain) && in_use_.contains(name)) {
      std::erase_if(definitions_, [&](const auto& definition) { return is_result_(plain_name(definition.first)); });
      in_use_.clear();
      ++scope_;
    }
    at_ = value_at;
    const Expression expression = read_expression(tokens_, at_, definitions_);
    if (at_ < tokens_.size() && !tokens_.is(at_, {";", ",", "}"}) && tokens_[at_].line == tokens_[at_ - 1].line)
      tokens_.fail(at_, fmt::format("expected an operator or ';', not {}", tokens_.quoted(at_)));
    in_use_.insert(expression.inputs.begin(), expression.inputs.end());
    in_use_.emplace(name);
    definitions_.insert_or_assign(std::string(name), expression);
    if (returns_result() && name != function_) return;
    const std::optional<Operand> operand = split_name(name).rest.empty() ? std::nullopt : split_name(name).operand;
    assignments_.push_back({plain, operand ? operand : split_name(function_).operand, expression, scope_, value_at});
  }

  const Tokens& tokens_;
  bool (*is_result_)(std::string_view);
  int at_ = 0;
  int scope_ = 0;
  std::string_view function_;
  Definitions definitions_;
  Definitions outside_;
  std::set<std::string, std::less<>> in_use_;
  std::vector<Assignment> assignments_;
};

}  // namespace

std::vector<Assignment> read_assignments(const Tokens& tokens, bool (*is_result)(std::string_view)) {
  return ProgramReader(tokens, is_result).read();
}

std::string plain_name(std::string_view name) { return name.size() == 1 ? std::string(name) : split_name(name).rest; }

}  // namespace wavemma::layout_forms
