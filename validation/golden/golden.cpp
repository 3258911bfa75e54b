#include "wavemma/validation/golden/golden.h"

#include <fmt/core.h>

#include <bit>
#include <cstring>
#include <utility>

#include "wavemma/io/case_file.h"
#include "wavemma/sim/wave.h"
#include "wavemma/support/error.h"
#include "wavemma/validation/problem/posing.h"

namespace wavemma {
namespace {

/// Adds one execution to a tensor of registers.
void push_registers(Tensor& tensor, const Registers& registers) {
  const Index executions = tensor.shape.empty() ? 0 : tensor.shape.front();
  const std::span<const std::byte> bytes = std::as_bytes(std::span(registers.words));
  tensor.format = &kU32;
  tensor.shape = {executions + 1, registers.count(), registers.lanes};
  tensor.bytes.append(bytes);
}

Registers registers_of(const Tensor& tensor, Index execution) {
  if (*tensor.format != kU32 || tensor.shape.size() != 3 || tensor.entries() == 0) {
    throw Error(fmt::format("a {} tensor of {} holds no registers; they are executions x registers x lanes in uint32",
                            shape_text(tensor.shape), tensor.format->name));
  }
  const MatrixView words = tensor.matrix(execution);
  Registers registers = Registers::zeros(static_cast<int>(words.rows), static_cast<int>(words.cols));
  std::memcpy(registers.words.data(), words.data, std::span(registers.words).size_bytes());
  return registers;
}

WaveOperands wave_of(const OperandTensors& inputs, Index execution) {
  WaveOperands operands;
  for (const Operand operand : kAllOperands) {
    if (inputs.has(operand)) operands[operand] = registers_of(inputs[operand], execution);
  }
  return operands;
}

OperandTensors generate_waves(const GoldenRecipe& recipe) {
  OperandTensors inputs;
  for (Index execution = 0; execution < recipe.count; ++execution) {
    const WaveOperands wave = generate_wave(recipe.datapath.operation, recipe.pattern, execution);
    for (const Operand operand : kAllOperands) {
      if (wave[operand].present()) push_registers(inputs[operand], wave[operand]);
    }
  }
  return inputs;
}

TensorResult run_waves(const GoldenRecipe& recipe, const OperandTensors& inputs) {
  WaveExecutor executor(recipe.datapath);
  TensorResult result{.evidence = recipe.datapath.operation.evidence};
  for (Index execution = 0; execution < recipe.count; ++execution) {
    const WaveResult wave = executor.run(wave_of(inputs, execution));
    push_registers(result.d, wave.d);
    result.evidence.lower_to(wave.evidence);
  }
  return result;
}

GoldenSet complete(const GoldenRecipe& recipe, OperandTensors inputs) {
  GemmProblem problem = with_dequantized_weights({recipe.datapath, recipe.options, std::move(inputs)});
  TensorResult result = recipe.size ? compute(problem) : run_waves(recipe, problem.inputs);
  for (const Operand operand : kGemmOperands) {
    if (problem.weights.has(operand)) problem.inputs[operand] = std::move(problem.weights[operand]);
  }
  return {recipe, std::move(problem.inputs), std::move(result.d), std::move(result.evidence)};
}

/// The layout pattern's sums name their places, and an epilogue may scale or round them.
void note_lost_places(GoldenSet& set) {
  const Epilogue& epilogue = set.recipe.options.epilogue;
  if (epilogue.alpha == 1 && epilogue.beta == 1 && epilogue.format == nullptr) return;
  const MatrixView d = set.d.matrix();
  const auto stride = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(d.cols)));
  for (Index at = 0; at < d.rows * d.cols; ++at) {
    const Index row = at / d.cols;
    const Index col = at % d.cols;
    if (d.value(row, col) == static_cast<double>(row * stride + col)) continue;
    return set.evidence.add_note(
        fmt::format("after the epilogue, the layout pattern's D no longer encodes positions: D[{}][{}] is {}, not {}",
                    row, col, to_decimal(*d.format, d.at(row, col)), row * stride + col));
  }
}

std::string case_line(const GoldenRecipe& recipe, Index execution, RegistersCase data, const Evidence& evidence) {
  return format_case({
             .id = fmt::format("{}-{}-{}", name_of(recipe.pattern.pattern), recipe.pattern.seed, execution),
             .operation = recipe.datapath.operation,
             .source = fmt::format("computed by wavemma's model '{}'; {}", recipe.datapath.arithmetic.name,
                                   to_string(recipe.pattern)),
             .data = std::move(data),
             .evidence = evidence,
         }) +
         '\n';
}

}  // namespace

GoldenRecipe golden_recipe(const GemmRequest& request, const PatternOptions& pattern,
                           const std::optional<GemmSize>& size, std::optional<Index> count, const Front& front) {
  if (size && count) throw Error(fmt::format("{} cannot be used with {}", mention("count"), mention("size")));
  for (const OptionGroup group : {OptionGroup::kSchedule, OptionGroup::kEpilogue}) {
    if (!size) refuse_group(request, group, fmt::format("one instruction; add {} for a whole GEMM", mention("size")));
  }
  const SeededGemm gemm = seeded_gemm(request, front);
  GoldenRecipe recipe{gemm.datapath, pattern, size, to_gemm_options(request, front)};
  recipe.outer = gemm.outer;
  recipe.count = count.value_or(recipe.count);
  return recipe;
}

GoldenSet make_golden(const GoldenRecipe& recipe) {
  if (!recipe.size && recipe.count < 1) throw Error("a golden set needs at least one execution");
  if (!recipe.size) return complete(recipe, generate_waves(recipe));
  GoldenSet set =
      complete(recipe, seeded_operands({recipe.datapath, recipe.outer}, *recipe.size, recipe.pattern, recipe.options));
  if (recipe.pattern.pattern == Pattern::kLayout) note_lost_places(set);
  return set;
}

void note_evidence(const GoldenSet& set, const Front& front) {
  if (set.recipe.pattern.pattern == Pattern::kExact && set.evidence.arithmetic == Grade::kAssumed) {
    front.note("the arithmetic is assumed, but no known model rounds the exact pattern");
    for (const std::string& note : set.evidence.notes) front.note(note);
  } else {
    front.note(set.evidence);
  }
}

TensorResult compute_golden(const GoldenRecipe& recipe, OperandTensors inputs) {
  GoldenSet set = complete(recipe, std::move(inputs));
  return {std::move(set.d), std::move(set.evidence)};
}

GoldenSet renew_golden(GoldenSet set) { return complete(set.recipe, std::move(set.inputs)); }

Tensor unpack_results(const Operation& operation, const Tensor& registers) {
  const Instruction& i = *operation.instruction;
  Tensor results{.format = i.d, .shape = {registers.batches(), Index{i.blocks} * i.m, i.n}};
  for (Index execution = 0; execution < registers.batches(); ++execution) {
    const Registers d = registers_of(registers, execution);
    check_registers(operation, Operand::kD, d);
    const Matrix matrix = unpack(operation, Operand::kD, d);
    results.bytes.append(matrix.bytes());
  }
  return results;
}

void check_has_cases(const GoldenRecipe& recipe) {
  if (recipe.size) throw Error("a case is one execution of one instruction, so a whole GEMM has no case file");
}

std::string to_case_file(const GoldenSet& set) {
  GoldenRecipe recipe = set.recipe;
  recipe.datapath = set.uncorrected.value_or(recipe.datapath);
  check_has_cases(recipe);
  std::string text;
  for (Index execution = 0; execution < recipe.count; ++execution) {
    text += case_line(recipe, execution,
                      {.operands = wave_of(set.inputs, execution), .d = registers_of(set.d, execution)}, set.evidence);
  }
  return text;
}

void for_each_golden_case(const GoldenRecipe& recipe, const std::function<void(const std::string&)>& visit) {
  check_has_cases(recipe);
  WaveExecutor executor(recipe.datapath);
  for (Index execution = 0; execution < recipe.count; ++execution) {
    WaveOperands operands = generate_wave(recipe.datapath.operation, recipe.pattern, execution);
    WaveResult result = executor.run(operands);
    visit(case_line(recipe, execution, {.operands = std::move(operands), .d = std::move(result.d)}, result.evidence));
  }
}

std::string to_string(const PatternOptions& pattern) {
  return fmt::format("{} pattern, seed {}", name_of(pattern.pattern), pattern.seed);
}

}  // namespace wavemma
