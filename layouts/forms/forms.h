// Each form has a file that writes it and finds it in pasted text.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "wavemma/layouts/forms/import.h"
#include "wavemma/layouts/forms/tokens.h"
#include "wavemma/layouts/formulas.h"
#include "wavemma/layouts/inverse.h"

namespace wavemma::layout_forms {

/// An operand as compilers see it: a lane has *values*, which are those of its items that are in use.
struct Subject {
  Subject(const Operation& operation, Operand which);

  const Instruction* instruction;
  Operand operand;
  Layout layout;
  InverseLayout inverse;
  IndexNames names;
  std::vector<int> items;  ///< Of each value.
  std::vector<Element> value_bases;

  /// `[block,] row, col`.
  [[nodiscard]] std::vector<int> coordinates(Element element) const;
  [[nodiscard]] std::vector<int> shape() const { return coordinates({layout.blocks(), layout.rows(), layout.cols()}); }
};

struct Written {
  std::string code;
  std::string reading;  ///< What the dimensions are, as a sentence.
  std::vector<Json::Member> fields;
  std::string obstacle;
};

/// In any form, or with the obstacle that prevents it.
[[nodiscard]] Written write(const Subject& subject, LayoutForm form);
[[nodiscard]] Written write_c(const Subject& subject);
/// These need a layout that only permutes bits.
[[nodiscard]] Written write_triton(const Subject& subject, LayoutForm form);
[[nodiscard]] Written write_cute(const Subject& subject, LayoutForm form);
[[nodiscard]] Written write_iree(const Subject& subject);

/// `The dimensions are (m, k).`
[[nodiscard]] std::string dimensions_sentence(const Subject& subject);

/// Which item holds value v: `v`, `2 * v + 1`.
[[nodiscard]] std::string item_of_value(const Subject& subject);

struct Found {
  LayoutForm form;
  int first_token = 0;
  int end_token = 0;
  /// Adds the elements and any notes. Throws Error, which need not name the place, if it cannot be for this subject.
  std::function<void(const Subject&, ImportedLayout&)> expand;
  std::optional<Operand> operand;
  /// It has only keys that other attributes have too, such as `block` or `strides`.
  bool doubtful = false;
};

[[nodiscard]] std::vector<Found> find_triton(const Tokens& tokens);
[[nodiscard]] std::vector<Found> find_cute(const Tokens& tokens);
[[nodiscard]] std::vector<Found> find_iree(const Tokens& tokens);
/// All of the text must be C. It finds each layout's operand itself.
[[nodiscard]] std::vector<Found> find_c(const Tokens& tokens);

/// A name such as `a_row`, `LayoutA_TV` or `lhs`, as the operand that it mentions and the rest, in lower case.
struct OperandName {
  std::optional<Operand> operand;
  std::string rest;
};
[[nodiscard]] OperandName split_name(std::string_view name);

/// A layout that says what each lane's values are.
struct ValueTable {
  std::int64_t waves = 1;
  std::int64_t lanes = 1;
  std::int64_t values = 1;
  std::function<Element(int wave, int lane, int value)> element;
};
void add_values(const Subject& subject, const ValueTable& table, ImportedLayout& imported);

/// From `[block,] row, col`.
[[nodiscard]] Element element_at(const std::vector<int>& coordinates);

/// The product. Throws Error if it is more than a layout may have of anything.
[[nodiscard]] std::int64_t bounded_product(const std::vector<std::int64_t>& factors);

}  // namespace wavemma::layout_forms
