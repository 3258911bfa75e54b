#include "wavemma/sim/datapath.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "wavemma/layouts/sparsity.h"
#include "wavemma/layouts/virtual.h"
#include "wavemma/sim/arithmetic/exact_sum.h"
#include "wavemma/sim/arithmetic/mode.h"
#include "wavemma/sim/model_choice.h"
#include "wavemma/sim/traced_products.h"
#include "wavemma/support/error.h"

namespace wavemma {
namespace {

void check_model(const Instruction& instruction, const Arithmetic& model) {
  const auto refuse = [&](std::string_view needed) {
    throw Error(
        fmt::format("arithmetic model '{}' cannot serve {}, which needs {}", model.name, instruction.mnemonic, needed));
  };
  if (instruction.d->is_integer() != std::holds_alternative<IntegerStep>(model.algorithm)) {
    refuse(instruction.d->is_integer() ? "an integer model" : "a floating-point model");
  }
  if (*instruction.d == kF64 && !std::holds_alternative<ExactStep>(model.algorithm))
    refuse("exact steps, such as 'fma' or 'exact'");
}

void check_codes(const Operation& op, Operand operand, std::span<const Code> codes, int count) {
  if (!op.instruction->has(operand)) count = 0;
  if (std::cmp_not_equal(codes.size(), count)) {
    throw Error(fmt::format("operand {} of {} takes {} codes for one output, not {}", name_of(operand),
                            op.instruction->mnemonic, count, codes.size()));
  }
  for (const Code code : codes) {
    if (code <= op.format(operand).code_mask()) continue;
    throw Error(
        fmt::format("code {:x} of operand {} is too wide for {}", code, name_of(operand), op.format(operand).name));
  }
}

/// The factors as the steps take them: with the sign modifiers, the denormal mode and the scales applied.
void decode_factors(const Operation& op, const PairedCodes& codes, std::span<Number> a, std::span<Number> b) {
  const Signs& signs = op.signs;
  for (int p = 0; p < std::ssize(codes.a); ++p) {
    a[p] = decode_factor(*op.a, codes.a[p]);
    b[p] = decode_factor(*op.b, codes.b[p]);
    a[p].negative = (a[p].negative && !signs.absolute_a) != signs.negates_a(p);
    b[p].negative = (b[p].negative && !signs.absolute_b) != signs.negate_b;
    if (op.flush_denormals) {
      a[p] = flush_subnormal(a[p]);
      b[p] = flush_subnormal(b[p]);
    }
    if (codes.scale_a.empty()) continue;
    a[p] = multiply(a[p], decode(*op.scale_a, codes.scale_a[p / op.instruction->scale_block]));
    b[p] = multiply(b[p], decode(*op.scale_b, codes.scale_b[p / op.instruction->scale_block]));
  }
}

Code run_step_in_mode(const Datapath& datapath, Step& step) {
  const Operation& op = datapath.operation;
  if (op.flush_denormals) {
    for (int p = 0; p < step.length(); ++p) {
      if (const Number product = step.product(p); product.is_zero() || product.is_nan())
        step.becomes(only_product(p), Action::kFlush, product);
    }
    step.c_code = flush_subnormal(step, kAccumulator, step.c_format, step.c_code);
  }
  const Code result =
      std::visit([&](const auto& algorithm) { return run_step(algorithm, step); }, datapath.arithmetic.algorithm);
  if (op.flush_denormals) return flush_subnormal(step, step.all(), step.d_format, result);
  return op.saturate_specials ? saturate_specials(step, result) : result;
}

Code run_steps(const Datapath& datapath, const PairedCodes& codes, Code c, std::vector<StepTrace>* trace) {
  const Operation& op = datapath.operation;
  const int count = static_cast<int>(codes.a.size());
  thread_local std::array<Number, kMaxProducts> a;
  thread_local std::array<Number, kMaxProducts> b;
  decode_factors(op, codes, a, b);

  const Arithmetic& model = datapath.arithmetic;
  const int full_length = model.step_length == 0 ? count : model.step_length;
  for (int first = 0; first < count; first += full_length) {
    const int length = std::min(full_length, count - first);
    const Format& d_format = first + length == count ? *datapath.d : *op.instruction->c;
    Step step{.a = std::span(a).subspan(first, length),
              .b = std::span(b).subspan(first, length),
              .full_length = full_length,
              .is_first = first == 0,
              .c_format = *op.instruction->c,
              .c_code = c,
              .d_format = d_format,
              .saturate = op.saturate,
              .nans = model.nans,
              .trace = trace == nullptr ? nullptr : &trace->emplace_back(StepTrace{length, &d_format})};
    c = run_step_in_mode(datapath, step);
    if (trace != nullptr) trace->back().result = c;
  }
  return c;
}

/// chains_of takes far longer than an output does, and depends only on the instruction.
const std::vector<Chain>& known_chains(const Operation& operation) {
  thread_local std::map<std::pair<const Target*, std::string>, std::vector<Chain>> known;
  std::vector<Chain>& chains = known[{operation.instruction->target, operation.instruction->mnemonic}];
  if (chains.empty()) chains = chains_of(operation);
  return chains;
}

Code compute_virtual_element(const Datapath& datapath, const ElementOperands& operands) {
  std::optional<Code> total;
  for (const Chain& chain : known_chains(datapath.operation)) {
    std::vector<Code> a;
    std::vector<Code> b;
    Code sum = total ? 0 : operands.c;
    for (std::size_t p = 0; p < chain.a_k.size(); ++p) {
      a.push_back(operands.a[chain.a_k[p]]);
      b.push_back(operands.b[chain.b_k[p]]);
      if (std::cmp_less(a.size(), datapath.products())) continue;
      sum = accumulate_products(datapath, {.a = a, .b = b}, sum);
      a.clear();
      b.clear();
    }
    total = total ? add_codes(*datapath.d, *total, sum) : sum;
  }
  return total.value();
}

}  // namespace

Datapath::Datapath(const Operation& own)
    : operation(own), arithmetic(find_arithmetic(own.arithmetic)), d(own.instruction->d) {}

Datapath::Datapath(const Operation& base, const Arithmetic& model)
    : operation(base), arithmetic(model_for(base, model)), d(base.instruction->d) {
  check_model(*base.instruction, arithmetic);
  operation.evidence = evidence_with(base, model);
}

int Datapath::products() const {
  const Instruction& i = *operation.instruction;
  if (!i.is_virtual()) return i.products();
  return i.k / i.recipe->count / (i.recipe->kind == Recipe::Kind::kVmfma ? 1 : 2);
}

int Datapath::step_length() const {
  return arithmetic.step_length == 0 ? products() : std::min(arithmetic.step_length, products());
}

Code accumulate_products(const Datapath& datapath, const PairedCodes& codes, Code c) {
  return run_steps(datapath, codes, c, nullptr);
}

std::vector<StepTrace> trace_products(const Datapath& datapath, const PairedCodes& codes, Code c) {
  std::vector<StepTrace> trace;
  run_steps(datapath, codes, c, &trace);
  return trace;
}

ElementResult compute_element(const Datapath& datapath, const ElementOperands& operands) {
  const Operation& op = datapath.operation;
  const Instruction& i = *op.instruction;
  const int k_blocks = i.scaled() ? i.k / i.scale_block : 0;
  check_codes(op, Operand::kA, operands.a, i.products());
  check_codes(op, Operand::kB, operands.b, i.k);
  check_codes(op, Operand::kC, {&operands.c, 1}, 1);
  check_codes(op, Operand::kIndex, operands.index, i.products());
  check_codes(op, Operand::kScaleA, operands.scale_a, k_blocks);
  check_codes(op, Operand::kScaleB, operands.scale_b, k_blocks);
  if (i.is_virtual()) return {compute_virtual_element(datapath, operands), op.evidence};

  ElementResult result{.evidence = op.evidence};
  std::vector<Code> met = operands.b;
  met.resize(i.products());
  for (int p = 0; i.sparse && p < i.products(); ++p) {
    met[p] = operands.b[expanded_k(p, operands.index[p])];
    if (p % 2 == 1 && operands.index[p - 1] >= operands.index[p]) grade_unordered_index(i, result.evidence);
  }
  result.d = accumulate_products(datapath, {operands.a, met, operands.scale_a, operands.scale_b},
                                 op.signs.apply_to_c(*i.c, operands.c));
  return result;
}

}  // namespace wavemma
