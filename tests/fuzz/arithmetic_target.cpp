// The vector kernels against the scalar steps, for any instruction, model and codes.

#include <hwy/targets.h>

#include "tests/fuzz/support.h"
#include "tests/fuzz/targets.h"
#include "tests/support/rows.h"
#include "wavemma/sim/arithmetic/parameters.h"
#include "wavemma/sim/gemm/gemm.h"

namespace wavemma::fuzz {
namespace {

Operation take_operation(std::string_view& input) {
  static const std::vector<const Instruction*> rows = representative_rows();
  const std::size_t high = take_choice(input, 256);
  const Instruction& row = *rows[(256 * high + take_choice(input, 256)) % rows.size()];
  Modifiers modifiers;
  for (const ModifierRule& rule : row.modifier_rules) {
    if (rule.role == Role::kBroadcastSize || rule.role == Role::kBroadcastBlock || rule.role == Role::kLanePattern)
      continue;  // A GEMM refuses these.
    const auto choice = static_cast<int>(take_choice(input, rule.legal + 1));
    modifiers.set(rule.modifier, is_bit_list(rule.modifier) ? choice & rule.legal : choice);
  }
  return make_operation(row, modifiers, {.fp16_ovfl = take_choice(input, 8) == 1});
}

/// The instruction's own model, another built-in one, or one with any numbers that a model file may have.
Datapath take_datapath(std::string_view& input) {
  const Operation operation = take_operation(input);
  const std::size_t kind = take_choice(input, 4);
  if (kind < 2) return operation;
  Arithmetic model = take_one_of(input, arithmetic_models());
  if (kind == 2) return {operation, model};
  model.name = "custom";
  for (const ModelParameter& parameter : parameters_of(model.algorithm)) {
    parameter.set(model, take_one_of(input, parameter.values));
  }
  if (group_count(model.algorithm) > std::max(model.step_length, 1)) throw Error("more groups than products");
  return {operation, model};
}

/// Hands out a text's bytes, over and over.
class Codes {
 public:
  explicit Codes(std::string_view bytes) : bytes_(bytes) {}

  /// Entries differ from one code only in the bits of a mask, so that they often tie or cancel.
  Matrix matrix(const Format& format, Index rows, Index cols) {
    const Code common = next(format);
    const Code mask = next(format);
    Matrix result(format, rows, cols);
    for (Index i = 0; i < rows * cols; ++i) result.set(i / cols, i % cols, common ^ (next(format) & mask));
    return result;
  }

 private:
  Code next(const Format& format) {
    Code code = 0;
    for (int i = 0; i < format.storage_bytes() && !bytes_.empty(); ++i) {
      code = code << 8 | static_cast<std::uint8_t>(bytes_[used_++ % bytes_.size()]);
    }
    return code & format.code_mask();
  }

  std::string_view bytes_;
  std::size_t used_ = 0;
};

}  // namespace

void arithmetic(std::string_view input) {
  static const std::vector<std::int64_t> vector_targets = hwy::SupportedAndGeneratedTargets();
  constexpr Index kRows = 3;
  constexpr Index kCols = 5;
  const Datapath datapath = take_datapath(input);
  const Operation& op = datapath.operation;
  const Instruction& row = *op.instruction;
  const Index k = 4 * static_cast<Index>(1 + take_choice(input, (row.k + 1) / 2));
  const std::int64_t vector_target = take_one_of(input, vector_targets);

  Codes codes(input);
  const Matrix c = codes.matrix(*row.c, kRows, kCols);
  const Matrix a = codes.matrix(*op.a, kRows, row.sparse ? k / 2 : k);
  const Matrix b = codes.matrix(*op.b, k, kCols);
  const Matrix index = row.sparse ? codes.matrix(kU2, kRows, k / 2) : Matrix();
  const Index blocks = row.scaled() ? (k + row.scale_block - 1) / row.scale_block : 0;
  const Matrix scale_a = row.scaled() ? codes.matrix(*op.scale_a, kRows, blocks) : Matrix();
  const Matrix scale_b = row.scaled() ? codes.matrix(*op.scale_b, blocks, kCols) : Matrix();
  const auto result = [&](Path path) {
    return attempt([&] { return gemm(datapath, {a, b, c, index, scale_a, scale_b}, {.threads = 1, .path = path}).d; });
  };

  hwy::SetSupportedTargetsForTest(vector_target);
  const std::optional<Matrix> d = result(Path::kVector);
  require(d == result(Path::kScalar), "both paths give the same bits for " + label_of(row) + " " +
                                          to_string(op.modifiers) + " as " + parameters_text(datapath.arithmetic));
  if (!d) throw Error("both paths refuse");
}

}  // namespace wavemma::fuzz
