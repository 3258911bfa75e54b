// Finds the entries behind one output, and takes them through the recorder in the kernel's order.

#include "wavemma/validation/explain/explain.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "wavemma/isa/error.h"
#include "wavemma/sim/gemm/checks.h"
#include "wavemma/sim/gemm/plan.h"
#include "wavemma/validation/cases.h"
#include "wavemma/validation/explain/recorder.h"

namespace wavemma {
namespace {

using enum Operand;

/// The row and column of an operand's entry number `k` behind an output.
Cell cell_behind(Operand operand, Cell output, Index k) {
  if (operand == kC || operand == kD) return output;
  return operand == kB || operand == kScaleB ? Cell{k, output.col} : Cell{output.row, k};
}

/// Where one instruction has the entries behind one output.
class SlotFinder {
 public:
  SlotFinder(const Operation& op, Element output, Layout (*layout)(const Operation&, Operand) = layout_of)
      : op_(op), output_(output) {
    for (const Operand operand : kAllOperands) {
      if (op.instruction->has(operand)) layouts_[operand] = layout(op, operand);
    }
  }

  /// The entry without its code.
  [[nodiscard]] OperandEntry entry(Operand operand, Index k) const {
    const Cell cell = cell_behind(operand, {output_.row, output_.col}, k);
    const Element element{output_.block, static_cast<int>(cell.row), static_cast<int>(cell.col)};
    // Where groups of 16 lanes have their own copy of A and B, an output reads its group's.
    const bool own_copy =
        (operand == kA || operand == kB) && layouts_.at(kA).copies() > 1 && !op_.instruction->is_virtual();
    const int copy = own_copy ? layouts_.at(kD).position_of(output_).lane / 16 : 0;
    return {operand, cell.row, cell.col, &op_.format(operand), 0, true, layouts_.at(operand).slot_of(element, copy)};
  }

 private:
  const Operation& op_;
  Element output_;
  std::map<Operand, Layout> layouts_;
};

Explanation explain_instruction(const Datapath& datapath, const Evidence& evidence, const EntryReader& read) {
  StepRecorder recorder;
  RunningSum sum = RunningSum::of(read(kC, 0));
  if (datapath.operation.instruction->is_virtual()) {
    const std::vector<Chain> chains = chains_of(datapath.operation);
    sum = recorder.run_chain(datapath, chains.front(), read, sum);
    if (chains.size() == 2)
      sum = recorder.add(sum, recorder.run_chain(datapath, chains.back(), read, RunningSum::zero(*sum.format)));
  } else {
    sum = recorder.run_instruction(datapath, read, sum);
  }
  Explanation explanation{.datapath = datapath, .evidence = evidence, .d = read(kD, 0)};
  recorder.finish(explanation);
  return explanation;
}

/// One output of a GEMM, by its plan.
class GemmWalk {
 public:
  GemmWalk(const Datapath& datapath, const Plan& plan, const GemmOptions& options, Cell cell)
      : datapath_(datapath),
        instruction_(*datapath.operation.instruction),
        plan_(plan),
        options_(options),
        cell_(options.schedule.swap_operands ? Cell{cell.col, cell.row} : cell),
        slots_(datapath.operation,
               {0, static_cast<int>(cell_.row % instruction_.m), static_cast<int>(cell_.col % instruction_.n)}),
        chains_(instruction_.is_virtual() ? chains_of(datapath.operation) : std::vector<Chain>()) {}

  void explain(Explanation& explanation) {
    RunningSum sum = plan_.walk(*this, plan_.class_of(cell_.row));
    const Epilogue& epilogue = options_.epilogue;
    const bool adds_c = epilogue.c_entry == CEntry::kAfter && epilogue.beta != 0 && plan_.operands.c.present();
    OperandEntry c = entry(kC, 0, 0);
    c.slot.reset();
    if (adds_c || epilogue.alpha != 1) sum = recorder_.run_epilogue(epilogue, sum, adds_c ? &c : nullptr);
    const Format& format = result_format(datapath_, epilogue);
    if (*sum.format != format || recorder_.empty()) sum = recorder_.convert(sum, format, epilogue.rounding);
    explanation.d = entry(kD, 0, 0);
    explanation.d.given = true;
    recorder_.finish(explanation);
  }

 private:
  friend Plan;  // Its walk calls these four.
  using Sum = RunningSum;

  Sum start(Index part) {
    recorder_.part = part;
    return part == 0 && options_.epilogue.c_entry == CEntry::kFirst ? Sum::of(entry(kC, 0, 0)) : zero();
  }
  [[nodiscard]] Sum zero() const { return Sum::zero(*instruction_.c); }
  void run(const Stretch& stretch, Sum& sum) {
    for (Index tile = stretch.first_tile; tile < stretch.end_tile; ++tile) {
      report_progress();
      recorder_.instruction = tile;
      sum = chains_.empty() ? run_real(stretch.pass, tile, sum)
                            : run_virtual(stretch.pass, chains_[stretch.chain], tile, sum);
    }
  }
  void add(Sum& sum, const Sum& more) { sum = recorder_.add(sum, more); }

  void report_progress() {
    const double done = static_cast<double>(tiles_run_++ * instruction_.k) / (plan_.operands.b.rows + 1);
    if (options_.progress && !options_.progress(std::min(done, 1.0))) throw Cancelled();
  }

  /// The instruction's entry number `place`, which is number `k` of the matrix.
  [[nodiscard]] OperandEntry entry(Operand operand, Index place, Index k) const {
    const GemmOperands& x = plan_.operands;
    const MatrixView matrix =
        std::array{x.a, x.b, x.c, MatrixView(), x.index, x.scale_a, x.scale_b}[static_cast<std::size_t>(operand)];
    const Cell cell = cell_behind(operand, cell_, k);
    OperandEntry found = slots_.entry(operand, place);
    found.row = cell.row;
    found.col = cell.col;
    found.given = matrix.present() && cell.row < matrix.rows && cell.col < matrix.cols;
    if (found.given) {
      found.format = matrix.format;
      found.code = matrix.at(cell.row, cell.col);
    } else if (operand == kIndex) {
      found.code = place % 2;
    } else if (operand == kScaleA || operand == kScaleB) {
      found.code = encode(*found.format, 1.0);
    }
    if (options_.schedule.swap_operands) {
      found.operand = swapped_operand(operand);
      std::swap(found.row, found.col);
    }
    return found;
  }

  RunningSum run_real(const Pass& pass, Index tile, const RunningSum& sum) {
    const Instruction& i = instruction_;
    Datapath datapath = datapath_;
    if ((tile + 1) * i.k < std::ssize(pass.b_k)) datapath.d = i.c;
    const auto read = [&](Operand operand, Index place) {
      if (operand == kB) return entry(kB, place, pass.b_k[tile * i.k + place]);
      if (operand == kA || operand == kIndex) return entry(operand, place, pass.a_k[tile * i.products() + place]);
      return entry(operand, place, pass.scale_blocks[tile * (i.k / i.scale_block) + place]);
    };
    return recorder_.run_instruction(datapath, read, sum);
  }

  RunningSum run_virtual(const Pass& pass, const Chain& chain, Index tile, const RunningSum& sum) {
    const auto read = [&](Operand operand, Index place) {
      const std::vector<Index>& places = operand == kA ? chain.a_k : chain.b_k;
      const Index at = tile * std::ssize(places) + (std::ranges::find(places, place) - places.begin());
      return entry(operand, place, (operand == kA ? pass.a_k : pass.b_k)[at]);
    };
    return recorder_.run_chain(datapath_, chain, read, sum);
  }

  const Datapath& datapath_;
  const Instruction& instruction_;
  const Plan& plan_;
  const GemmOptions& options_;
  Cell cell_;  ///< Of the plan's product.
  SlotFinder slots_;
  std::vector<Chain> chains_;
  StepRecorder recorder_;
  Index tiles_run_ = 0;
};

/// The first element that is not as the case records it; else D[0][0].
Element telling_element(const Datapath& datapath, const Case& given, const RegistersCase& wave) {
  if (!wave.d.present()) return {};
  CaseRunner runner(&datapath.arithmetic);
  for (const Mismatch& mismatch : verify_case(runner, given).mismatches) {
    if (mismatch.element) return *mismatch.element;
  }
  return {};
}

std::optional<Code> recorded_code(const RegistersCase& wave, Slot slot, int width) {
  if (!wave.d.present()) return std::nullopt;
  for (int reg = slot.reg; !wave.recorded.empty() && reg <= slot.reg + (width - 1) / 32; ++reg) {
    if (!wave.recorded.at(reg * wave.d.lanes + slot.lane)) return std::nullopt;
  }
  return wave.d.read(slot, width);
}

}  // namespace

ExactValue ExplainedStep::own_error() const {
  ExactValue error = result();
  for (const StepTerm& term : terms) error = error - term.value;
  return error;
}

std::optional<int> Explanation::ulp_exponent() const {
  const ExactValue value = exact().has_bits() ? exact() : d.value();
  if (d.format->is_integer() || !value.has_bits() || !d.value().is_finite()) return std::nullopt;
  return std::clamp(value.leading_exponent(), d.format->min_exponent(), d.format->max_exponent()) -
         d.format->fraction_bits;
}

Explanation explain_element(const Datapath& datapath, const ElementOperands& operands) {
  const Evidence evidence = compute_element(datapath, operands).evidence;
  const SlotFinder slots(datapath.operation, {}, storage_layout_of);
  const std::vector<Code> c{operands.c};
  const std::array codes{&operands.a, &operands.b, &c, &c, &operands.index, &operands.scale_a, &operands.scale_b};
  return explain_instruction(datapath, evidence, [&](Operand operand, Index k) {
    OperandEntry entry = slots.entry(operand, k);
    entry.code = codes[static_cast<std::size_t>(operand)]->at(k);
    return entry;
  });
}

Explanation explain_wave(const Datapath& datapath, const WaveOperands& operands, Element element) {
  const Instruction& i = *datapath.operation.instruction;
  if (element.row < 0 || element.row >= i.m || element.col < 0 || element.col >= i.n) {
    throw Error(
        fmt::format("D has no element [{}][{}]; {} gives {}x{}", element.row, element.col, i.mnemonic, i.m, i.n));
  }
  if (element.block < 0 || element.block >= i.blocks)
    throw Error(fmt::format("D has no block {}; {} has {}, counted from 0", element.block, i.mnemonic, i.blocks));
  const Evidence evidence = execute(datapath, operands).evidence;
  const SlotFinder slots(datapath.operation, element);
  Explanation explanation = explain_instruction(datapath, evidence, [&](Operand operand, Index k) {
    OperandEntry entry = slots.entry(operand, k);
    entry.given = operand == kD || (entry.slot && operands[operand].present());
    if (entry.given && operand != kD) entry.code = operands[operand].read(*entry.slot, entry.format->width());
    return entry;
  });
  explanation.block = element.block;
  return explanation;
}

Explanation explain_gemm(const Datapath& datapath, const GemmOperands& operands, Cell cell,
                         const GemmOptions& options) {
  const Plan plan(datapath, operands, options);
  const GemmSize size{operands.a.rows, operands.b.cols, plan.operands.b.rows};
  check_cell(operands, cell);
  Explanation explanation{.datapath = datapath,
                          .evidence = plan.evidence,
                          .size = size,
                          .options = {.schedule = options.schedule, .epilogue = options.epilogue}};
  GemmWalk(datapath, plan, options, cell).explain(explanation);
  return explanation;
}

Explanation explain_place(const GemmProblem& problem, const Place& place) {
  if (place.batch < 0 || place.batch >= problem.batches())
    throw Error(fmt::format("D has no batch {}; it has {}, counted from 0", place.batch, problem.batches()));
  Explanation explanation =
      explain_gemm(problem.datapath, problem.operands(place.batch), {place.row, place.col}, problem.options);
  if (problem.batches() > 1) explanation.batch = place.batch;
  return explanation;
}

Explanation explain_case(const Case& given, std::optional<Element> element, const Arithmetic* model) {
  const Datapath datapath = model == nullptr ? Datapath(given.operation) : Datapath(given.operation, *model);
  if (const auto* single = std::get_if<ElementCase>(&given.data)) {
    if (element && *element != Element{}) throw Error("an element case has only D[0][0]");
    Explanation explanation = explain_element(datapath, single->operands);
    explanation.recorded = single->d;
    return explanation;
  }
  const auto& wave = std::get<RegistersCase>(given.data);
  Explanation explanation =
      explain_wave(datapath, wave.operands, element ? *element : telling_element(datapath, given, wave));
  explanation.recorded = recorded_code(wave, *explanation.d.slot, explanation.d.format->width());
  return explanation;
}

}  // namespace wavemma
