#include "wavemma/validation/explain/recorder.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "wavemma/layouts/sparsity.h"
#include "wavemma/sim/arithmetic/exact_sum.h"
#include "wavemma/sim/gemm/epilogue.h"
#include "wavemma/sim/gemm/promotion.h"
#include "wavemma/sim/traced_products.h"
#include "wavemma/sim/vector/float_environment.h"

namespace wavemma {
namespace {

using enum Operand;

ExactValue exactly(double value) { return {kF64, std::bit_cast<Code>(value)}; }

StepTerm times(double factor, StepTerm term) {
  term.factor *= factor;
  term.value = exactly(factor) * term.value;
  return term;
}

/// What the term would be if no earlier step had lost anything.
ExactValue lossless_value(const StepTerm& term) {
  if (!term.step) return term.value;
  ExactValue value = exactly(term.factor) * term.step_exact;
  for (const OperandEntry& scale : term.entries) value = value * scale.value();
  return value;
}

/// `a` and `b` are the instruction's; under swapped operands the caller knows them the other way round.
StepTerm product_of(OperandEntry a, OperandEntry b) {
  if (a.operand == kB) std::swap(a, b);
  return {.name = a.col == b.row ? fmt::format("k {}", a.col) : fmt::format("k {}/{}", a.col, b.row),
          .value = a.value() * b.value(),
          .entries = {a, b},
          .k = b.row};
}

StepTerm sparse_product(OperandEntry a, const OperandEntry& b, const OperandEntry& index) {
  (a.operand == kA ? a.col : a.row) = a.operand == kA ? b.row : b.col;
  StepTerm term = product_of(a, b);
  term.entries.push_back(index);
  return term;
}

/// Term 0 is the accumulator.
std::vector<int> terms_of(Group group) {
  std::vector<int> terms;
  if (group.accumulator) terms.push_back(0);
  for (int p = group.first; p < group.end; p += group.stride) terms.push_back(p + 1);
  return terms;
}

/// A rounding's grid follows from the value, and so does whether it left the format's range.
void complete_rounding(Adjustment& adjustment) {
  const bool rounds = adjustment.action == Action::kRound || adjustment.action == Action::kTruncate;
  if (!rounds || adjustment.before.is_zero()) return;
  const Format& format = *adjustment.format;
  const Rounding rounding = adjustment.action == Action::kRound ? Rounding::kNearestEven : Rounding::kTowardZero;
  if (!adjustment.after.is_finite()) {
    adjustment.action = Action::kOverflow;
  } else if (encode_checked(format, adjustment.before.to_number(), {rounding}).overflowed ||
             !adjustment.before.is_finite()) {
    adjustment.action = Action::kSaturate;
  } else if (format.is_integer()) {
    adjustment.grid = 0;
  } else {
    adjustment.grid = std::max(adjustment.before.leading_exponent(), format.min_exponent()) - format.fraction_bits;
  }
}

std::vector<Adjustment> adjustments_of(const std::vector<StepTerm>& terms, const std::vector<TraceEvent>& events) {
  // The sum of a group is kept in the place of its first term.
  std::vector<ExactValue> values(terms.size());
  std::ranges::transform(terms, values.begin(), &StepTerm::value);
  std::vector<Adjustment> adjustments;
  for (const TraceEvent& event : events) {
    Adjustment next{terms_of(event.group), event.action, event.grid, event.format, {}, ExactValue(event.after)};
    if (next.terms.empty()) continue;
    for (const int term : next.terms) next.before = next.before + std::exchange(values[term], {});
    values[next.terms.front()] = next.after;
    if (next.before == next.after && (!next.before.has_bits() || next.action == Action::kFlush)) continue;
    complete_rounding(next);
    adjustments.push_back(std::move(next));
  }
  return adjustments;
}

/// What a kernel's ordinary instruction does to an exact result.
Action ordinary_action(const Format& format) { return format.is_integer() ? Action::kWrap : Action::kRound; }

/// alpha * value, as the GEMM's epilogue computes it in the working format.
Code scaled(double alpha, const Format& format, Code code, const Format& working) {
  const Code widened = Finisher({}, format, working, {}).finish(code, 0, 0);
  return Finisher({.alpha = alpha}, working, working, {}).finish(widened, 0, 0);
}

}  // namespace

RunningSum RunningSum::of(const OperandEntry& c) {
  return {c.format, c.code, {.name = "C", .value = c.value(), .entries = {c}}};
}

RunningSum RunningSum::zero(const Format& format) { return {&format, 0, {.name = "+0", .factor = 0}}; }

RunningSum StepRecorder::run_instruction(const Datapath& datapath, const EntryReader& read, RunningSum sum) {
  const Operation& op = datapath.operation;
  const Instruction& i = *op.instruction;
  std::vector<StepTerm> products;
  std::vector<Code> a_codes;
  std::vector<Code> b_codes;
  std::vector<Code> a_scales;
  std::vector<Code> b_scales;
  for (int p = 0; p < i.products(); ++p) {
    const OperandEntry a = read(kA, p);
    const OperandEntry b = read(kB, i.sparse ? expanded_k(p, read(kIndex, p).code) : p);
    a_codes.push_back(a.code);
    b_codes.push_back(b.code);
    StepTerm& term = products.emplace_back(i.sparse ? sparse_product(a, b, read(kIndex, p)) : product_of(a, b));
    const bool a_flips = op.signs.absolute_a && (a.code & op.a->sign_bit()) != 0;
    const bool b_flips = op.signs.absolute_b && (b.code & op.b->sign_bit()) != 0;
    if (op.signs.negates_product(p) != (a_flips != b_flips)) term = times(-1, term);
    if (!i.scaled()) continue;
    for (const Operand operand : {kScaleA, kScaleB}) {
      const OperandEntry& scale = term.entries.emplace_back(read(operand, p / i.scale_block));
      term.value = term.value * scale.value();
      if (p % i.scale_block == 0) (operand == kScaleA ? a_scales : b_scales).push_back(scale.code);
    }
    if (a.operand == kB) std::swap(term.entries[2], term.entries[3]);
  }
  if (const Code c = op.signs.apply_to_c(*i.c, sum.code); c != sum.code) {
    sum = {sum.format, c, times(-1, sum.term)};
    sum.term.name.insert(0, "-");
  }
  return run_products(datapath, std::move(products), {a_codes, b_codes, a_scales, b_scales}, std::move(sum));
}

RunningSum StepRecorder::run_chain(const Datapath& datapath, const Chain& chain, const EntryReader& read,
                                   RunningSum sum) {
  for (Index first = 0; first < std::ssize(chain.a_k); first += datapath.products()) {
    std::vector<StepTerm> products;
    std::vector<Code> a_codes;
    std::vector<Code> b_codes;
    for (Index p = first; p < first + datapath.products(); ++p) {
      const OperandEntry a = read(kA, chain.a_k[p]);
      const OperandEntry b = read(kB, chain.b_k[p]);
      a_codes.push_back(a.code);
      b_codes.push_back(b.code);
      products.push_back(product_of(a, b));
    }
    sum = run_products(datapath, std::move(products), {.a = a_codes, .b = b_codes}, std::move(sum));
  }
  return sum;
}

RunningSum StepRecorder::run_products(const Datapath& datapath, std::vector<StepTerm> products,
                                      const PairedCodes& codes, RunningSum sum) {
  auto next = std::make_move_iterator(products.begin());
  for (const StepTrace& trace : trace_products(datapath, codes, sum.code)) {
    std::vector<StepTerm> terms{sum.term};
    terms.insert(terms.end(), next, next + trace.products);
    next += trace.products;
    sum = add_step(StepKind::kProducts, std::move(terms), trace);
  }
  return sum;
}

RunningSum StepRecorder::add(const RunningSum& x, const RunningSum& y) {
  const Format& working = working_format(*x.format);
  const Code code = add_codes(working, scaled(1, *x.format, x.code, working), scaled(1, *y.format, y.code, working));
  StepTrace trace{.format = &working, .result = code};
  trace.record({.end = 1, .accumulator = true}, ordinary_action(working), working, code);
  return add_step(StepKind::kAddition, {x.term, y.term}, trace);
}

RunningSum StepRecorder::promote(ScaleRule rule, const RunningSum* total, RunningSum sum, const OperandEntry& a,
                                 const OperandEntry& b) {
  const DefaultFloatEnvironment environment;
  if (sum.format->is_integer()) sum = convert(sum, kF32, {});
  StepTerm term = sum.term;
  for (const OperandEntry& scale : a.operand == kScaleA ? std::array{a, b} : std::array{b, a}) {
    if (!scale.given) continue;
    term.entries.push_back(scale);
    term.value = term.value * scale.value();
  }
  term.name = "scaled " + term.name;

  const auto word = [](const Format& format, Code code) {
    return static_cast<std::uint32_t>(scaled(1, format, code, kF32));
  };
  const auto number = [](float value) { return decode(kF32, std::bit_cast<std::uint32_t>(value)); };
  const auto a_value = std::bit_cast<float>(word(*a.format, a.code));
  const auto b_value = std::bit_cast<float>(word(*b.format, b.code));
  const std::uint32_t sum_word = word(*sum.format, sum.code);
  auto result = total != nullptr ? word(*total->format, total->code) : static_cast<std::uint32_t>(kF32.sign_bit());
  promote_run(rule, a_value, {&b_value, 1}, &sum_word, &result);

  StepTrace trace{.format = &kF32, .result = result};
  const LastFactors last = last_factors(rule.order, std::bit_cast<float>(sum_word), a_value, b_value);
  trace.record(kAccumulator, Action::kRoundFactor, multiply(number(last.rounded), number(last.other)));
  if (!rule.fused)
    trace.record(kAccumulator, Action::kRound, kF32, std::bit_cast<std::uint32_t>(last.rounded * last.other));
  trace.record({.end = total != nullptr ? 1 : 0, .accumulator = true}, Action::kRound, kF32, result);
  std::vector<StepTerm> terms{std::move(term)};
  if (total != nullptr) terms.push_back(total->term);
  return add_step(StepKind::kPromotion, std::move(terms), trace);
}

RunningSum StepRecorder::run_epilogue(const Epilogue& epilogue, const RunningSum& sum, const OperandEntry* c) {
  const DefaultFloatEnvironment environment;
  const Format& working = working_format(*sum.format);
  const Action action = ordinary_action(working);
  const auto scaled_term = [&](std::string_view name, double factor, const StepTerm& term) {
    StepTerm result = times(to_double(working, encode(working, factor)), term);
    if (factor != 1) result.name = fmt::format("{}*{}", name, term.name);
    return result;
  };

  StepTrace trace{.format = &working};
  std::vector<StepTerm> terms{scaled_term("alpha", epilogue.alpha, sum.term)};
  MatrixView c_view;
  if (c != nullptr) {
    c_view = {c->format, reinterpret_cast<const std::byte*>(&c->code), 1, 1};
    terms.push_back(scaled_term("beta", epilogue.beta, RunningSum::of(*c).term));
    // A C of another format is converted before it is scaled, and that may lose bits of its own.
    const ExactValue converted(working, scaled(1, *c->format, c->code, working));
    if (converted != c->value())
      terms.back() = scaled_term("beta", epilogue.beta, convert(RunningSum::of(*c), working, {}).term);
    if (!epilogue.fused)
      trace.record(kAccumulator, action, working, scaled(epilogue.alpha, *sum.format, sum.code, working));
    trace.record(only_product(0), action, working, scaled(epilogue.beta, *c->format, c->code, working));
  }
  Epilogue unconverted = epilogue;
  unconverted.rounding = {};
  trace.result = Finisher(unconverted, *sum.format, working, c_view).finish(sum.code, 0, 0);
  trace.record({.end = c != nullptr ? 1 : 0, .accumulator = true}, action, working, trace.result);
  return add_step(StepKind::kEpilogue, std::move(terms), trace);
}

RunningSum StepRecorder::convert(const RunningSum& sum, const Format& format, EncodeOptions rounding) {
  StepTrace trace{.format = &format,
                  .result = Finisher({.rounding = rounding}, *sum.format, format, {}).finish(sum.code, 0, 0)};
  const Action action = rounding.rounding == Rounding::kTowardZero ? Action::kTruncate : Action::kRound;
  trace.record(kAccumulator, action, format, trace.result);
  return add_step(StepKind::kConversion, {sum.term}, trace);
}

RunningSum StepRecorder::add_step(StepKind kind, std::vector<StepTerm> terms, const StepTrace& trace) {
  ExplainedStep step{
      .kind = kind, .part = part, .instruction = instruction, .format = trace.format, .code = trace.result};
  for (const StepTerm& term : terms) step.exact = step.exact + lossless_value(term);
  step.adjustments = adjustments_of(terms, trace.events);
  step.terms = std::move(terms);
  const Index number = next_step_++;
  steps_.push_back(std::move(step));
  return {trace.format,
          trace.result,
          {.name = fmt::format("step {}", number),
           .value = steps_.back().result(),
           .step = number,
           .step_exact = steps_.back().exact}};
}

void StepRecorder::finish(Explanation& explanation) {
  explanation.steps.append(take_steps());
  explanation.d.format = explanation.steps.back().format;
  explanation.d.code = explanation.steps.back().code;
  explanation.causes = find_special_causes(explanation.steps);
}

}  // namespace wavemma
