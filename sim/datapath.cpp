#include "wavemma/sim/datapath.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "wavemma/layouts/sparsity.h"
#include "wavemma/layouts/virtual.h"
#include "wavemma/sim/arithmetic/exact_sum.h"
#include "wavemma/sim/arithmetic/step_rules.h"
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

Code run_steps(const Datapath& datapath, const PairedCodes& codes, Code c, std::vector<StepTrace>* trace) {
  const Operation& op = datapath.operation;
  const StepRules rules = step_rules(datapath);
  thread_local std::array<Number, kMaxProducts> a;
  thread_local std::array<Number, kMaxProducts> b;
  return rules.run(static_cast<int>(codes.a.size()), c, [&](int first, int length) {
    for (int at = 0, p = first; at < length; ++at, ++p) {
      a[at] = rules.factor(*op.a, codes.a[p], true, p);
      b[at] = rules.factor(*op.b, codes.b[p], false, p);
      if (codes.scale_a.empty()) continue;
      a[at] = multiply(a[at], decode(*op.scale_a, codes.scale_a[p / op.instruction->scale_block]));
      b[at] = multiply(b[at], decode(*op.scale_b, codes.scale_b[p / op.instruction->scale_block]));
    }
    return StepInputs{std::span(a).first(length), std::span(b).first(length),
                      trace == nullptr ? nullptr : &trace->emplace_back(StepTrace{length})};
  });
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

StepRules step_rules(const Datapath& datapath) {
  const Operation& op = datapath.operation;
  return {.c = op.instruction->c,
          .d = datapath.d,
          .signs = op.signs,
          .saturate = op.saturate,
          .saturate_specials = op.saturate_specials,
          .flush_denormals = op.flush_denormals,
          .step_length = datapath.arithmetic.step_length,
          .algorithm = datapath.arithmetic.algorithm,
          .nans = datapath.arithmetic.nans};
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
