// The same order with other roundings.

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/support/error.h"
#include "wavemma/support/option.h"
#include "wavemma/validation/diagnose/summations/changes.h"

namespace wavemma::diagnosis {
namespace {

constexpr const char* kKeepWide =
    "Keep the sum in f32 until K is done, or make the reference with the 16-bit instruction.";
constexpr const char* kNameTheInstruction =
    "Make the reference for the target and the instruction that the kernel ran with.";

/// Whether it is a real instruction of the same kind, which can be chained.
bool is_relative(const Instruction& other, const Instruction& own) {
  return other.sparse == own.sparse && other.scale_block == own.scale_block && !other.is_virtual() &&
         *other.c == *other.d;
}

/// Calls visit(operation) for each instruction that takes the same operands, whatever its accumulator.
void for_each_relative(const GemmTest& test, const std::function<void(const Operation&)>& visit) {
  const Operation& own = test.datapath.operation;
  const Instruction& i = *own.instruction;
  const auto visit_target = [&](const Target& target) {
    for (const Instruction& other : instructions_of(target)) {
      const auto takes = [&](Operand operand) {
        return std::ranges::any_of(formats_of(other, operand),
                                   [&](const Format* format) { return *format == own.format(operand); });
      };
      if (!is_relative(other, i) || !takes(Operand::kA) || !takes(Operand::kB)) continue;
      try {
        visit(with_formats(make_operation(other), {own.a, own.b, own.scale_a, own.scale_b}));
      } catch (const Error&) {
        continue;  // It takes these formats, but not together.
      }
    }
  };
  visit_target(*i.target);
  for (const Target& target : all_targets()) {
    if (target.representative && target.instruction_set != i.target->instruction_set) visit_target(target);
  }
}

Change instruction_change(PossibleCause cause, const Datapath& datapath) {
  return {std::move(cause), [datapath](Summation& s) {
            s.datapath = datapath;
            s.schedule.collapse = Collapse::kPerTile;
          }};
}

/// The same target's instruction with an accumulator of this format; else any target's.
std::optional<Operation> relative_with(const GemmTest& test, const Format& accumulator) {
  std::optional<Operation> found;
  const auto distance = [&](const Instruction& other) {
    const Instruction& own = test.instruction();
    return std::tuple(other.target != own.target, other.k != own.k, other.wave != own.wave);
  };
  for_each_relative(test, [&](const Operation& operation) {
    const Instruction& other = *operation.instruction;
    if (*other.d == accumulator && (!found || distance(other) < distance(*found->instruction))) found = operation;
  });
  return found;
}

}  // namespace

Changes roundings(const GemmTest& test, Scope scope) {
  const bool narrowed = scope == Scope::kAll && test.looks_narrowed();
  const Format& format = narrowed ? *test.got_precision : test.output_format();
  Changes changes;
  if (narrowed)
    changes.push_back({narrowed_output_cause(test, format), [&format](Summation& s) { s.epilogue.format = &format; }});
  if (format == *test.datapath.d || format.is_integer()) return or_unchanged(changes);
  const bool truncates = test.options.epilogue.rounding.rounding == Rounding::kNearestEven;
  changes.push_back(
      {PossibleCause{CauseKind::kOutputRounding,
                     fmt::format("The sums are {} to {}.",
                                 truncates ? "truncated, not rounded to nearest," : "rounded to nearest", format.name),
                     kRoundingFix},
       [&format, truncates](Summation& s) {
         s.epilogue.format = &format;
         s.epilogue.rounding.rounding = truncates ? Rounding::kTowardZero : Rounding::kNearestEven;
       }});
  return or_unchanged(changes);
}

Changes own_target_instructions(const GemmTest& test) {
  const Operation& own = test.datapath.operation;
  const Instruction& i = *own.instruction;
  Changes changes;
  for (const Instruction& other : instructions_of(*i.target)) {
    const bool gives_the_type = *other.d == *i.d || *other.d == test.output_format();
    if (&other == &i || !is_relative(other, i) || other.wave != i.wave || !gives_the_type) continue;
    try {
      // Other modifiers only choose formats, and mean something else on another instruction.
      Operation operation =
          make_operation(other, own.saturate || own.signs.changes_values() ? own.modifiers : Modifiers(), own.mode);
      if (*other.a != kXf32 || *own.a != kF32)
        operation = with_formats(operation, {own.a, own.b, own.scale_a, own.scale_b});
      const Arithmetic& model = test.datapath.arithmetic;
      const Datapath datapath = model.name == own.arithmetic ? Datapath(operation) : Datapath(operation, model);
      changes.push_back(instruction_change(
          {CauseKind::kKOrder, fmt::format("The kernel uses {}.", other.mnemonic), kNameTheInstruction}, datapath));
    } catch (const Error&) {
      continue;  // It does not take these formats or modifiers.
    }
  }
  return changes;
}

Changes other_arithmetic(const GemmTest& test) {
  const Instruction& own = test.instruction();
  std::set<std::pair<std::string, int>> seen{{test.datapath.arithmetic.name, test.datapath.step_length()}};
  Changes changes;
  for_each_relative(test, [&](const Operation& operation) {
    const Instruction& other = *operation.instruction;
    const Datapath datapath(operation);
    if (*other.d != *own.d || !seen.emplace(datapath.arithmetic.name, datapath.step_length()).second) return;
    const std::string text = fmt::format("The sums are rounded as {} does it on {}: {}.", other.mnemonic,
                                         other.target->name, datapath.arithmetic.summary);
    changes.push_back(
        instruction_change({other.target == own.target ? CauseKind::kKOrder : CauseKind::kOtherTargetArithmetic, text,
                            kNameTheInstruction},
                           operation));
  });
  for (const Arithmetic& model : arithmetic_models()) {
    if (model.step_length == 1) continue;  // That is a CPU's arithmetic.
    try {
      const Datapath datapath(test.datapath.operation, model);
      if (!seen.emplace(datapath.arithmetic.name, datapath.step_length()).second) continue;
      changes.push_back(
          {PossibleCause{CauseKind::kOtherTargetArithmetic,
                         fmt::format("The sums are rounded by the model '{}': {}.", model.name, model.summary),
                         kNameTheInstruction},
           [datapath](Summation& s) { s.datapath = datapath; }});
    } catch (const Error&) {
      continue;  // It cannot serve these types.
    }
  }
  return changes;
}

bool has_short_accumulator(const GemmTest& test) { return test.instruction().c->width() == 16; }

Change widened(const GemmTest& test, std::optional<PossibleCause> cause) {
  if (!has_short_accumulator(test)) return {};
  return {std::move(cause), [twin = relative_with(test, kF32).value(), &test](Summation& s) {
            s.datapath = twin;
            if (s.epilogue.format == nullptr) s.epilogue.format = &test.output_format();
          }};
}

Changes hosts(const GemmTest& test) {
  if (test.sums_integers()) return {};
  const auto cause = [&](std::string_view how) {
    return PossibleCause{
        CauseKind::kHostReference,
        fmt::format("The output is what a CPU computes: {}. The instruction rounds at different points.", how),
        "Compare with the model's result instead of the CPU's, or use " + mention("bound") + "."};
  };
  Changes changes{{cause("the f64 sum, rounded once"), [](Summation& s) { s.in_f64 = true; }}};
  if (test.datapath.step_length() == 1 || test.instruction().d->is_integer()) return changes;
  changes.push_back({cause("a plain loop of fused multiply-adds, as a kernel without matrix instructions has too"),
                     [](Summation& s) { s.datapath = Datapath(s.datapath.operation, find_arithmetic("fma")); }});
  return changes;
}

Changes saturations(const GemmTest& test) {
  const Operation& own = test.datapath.operation;
  if (!own.instruction->d->is_integer() || own.instruction->rule_for(Role::kSaturate) == nullptr) return {};
  Modifiers modifiers = own.modifiers;
  modifiers.set(Modifier::kClamp, own.saturate ? 0 : 1);
  return {instruction_change(
      {CauseKind::kOverflow, own.saturate ? "Sums that overflow wrap around." : "Sums that overflow saturate.",
       "Give the reference the same clamp modifier as the kernel."},
      make_operation(*own.instruction, modifiers, own.mode, own.encoding))};
}

Changes short_twin(const GemmTest& test, const Format& format) {
  const std::optional<Operation> twin = relative_with(test, format);
  if (!twin || has_short_accumulator(test)) return {};
  const std::string text = fmt::format("The running sum is kept in {}, as by a chain of {} on {}.", format.name,
                                       twin->instruction->mnemonic, twin->instruction->target->name);
  return {instruction_change({CauseKind::kNarrowAccumulator, text, kKeepWide}, *twin)};
}

Changes narrowed_before_scales(const Dataflow& flow, const Format& format) {
  if (flow.float_scales && flow.scale_block != kWholeSide) return {};
  return {{PossibleCause{CauseKind::kScaleMisapplied,
                         fmt::format("The sums are converted to {} before {} them.", format.name,
                                     flow.float_scales ? "the scales multiply" : "alpha multiplies"),
                         "Scale the sums in f32 and convert last, or expect that error."},
           [&format, k = flow.k](Summation& s) { s.short_sum = {&format, k}; }}};
}

Changes short_sums(const GemmTest& test, const Format& format) {
  Changes stretches;
  const Index k = test.intended.k;
  std::set<Index> lengths;
  for (Index length = test.instruction().k; length < k; length *= 2) lengths.insert(length);
  for (const Index parts : {2, 3, 4, 8}) {
    if (k % (parts * test.instruction().k) == 0 && k != 0) lengths.insert(k / parts);
  }
  constexpr Index kLongestForShortRuns = 512;  // Each run of k costs a GEMM call.
  if (k <= kLongestForShortRuns && !test.instruction().sparse && !test.instruction().scaled())
    lengths.insert({1, 8, 16, 32});
  for (const Index length : lengths) {
    for (const bool rounds_parts : {false, true}) {
      if (rounds_parts && may_be_split_k(test, (k + length - 1) / length)) continue;
      stretches.push_back(
          {PossibleCause{CauseKind::kNarrowAccumulator,
                         rounds_parts
                             ? fmt::format("The sums of every {} k are rounded to {}, and added in that format.",
                                           length, format.name)
                             : fmt::format("The running sum is rounded to {} after every {} k.", format.name, length),
                         kKeepWide},
           [=, &format](Summation& s) {
             s.short_sum = {&format, length, rounds_parts};
             s.epilogue.c_entry = CEntry::kFirst;
           }});
    }
  }
  return stretches;
}

}  // namespace wavemma::diagnosis
