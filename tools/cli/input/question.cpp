#include "tools/cli/input/question.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "tools/cli/input/gemm_options.h"
#include "tools/cli/input/judgement.h"
#include "tools/cli/input/operands.h"
#include "tools/cli/input/options.h"
#include "tools/cli/input/registers.h"
#include "tools/cli/output/printing.h"
#include "wavemma/io/files/input_file.h"
#include "wavemma/io/operands/wave_tensors.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/compare/gemm_check.h"

namespace wavemma {
namespace {

/// Those that make the operands a GEMM's.
std::vector<Option> gemm_only_options() {
  return join_options({
      {{.name = "--gemm",
        .help = "A GEMM, even if the matrices fit one instruction. Larger ones, and the next options, imply it.",
        .heading = "A GEMM"},
       {.name = "--random", .value = "MxNxK", .help = "Make every operand from the seed, as gemm does."},
       seed_option(),
       {.name = "--got",
        .value = "TENSOR",
        .file = FileUse::kReadTensor,
        .help = "A kernel's output. Without --element, the element that differs most is explained."}},
      transpose_options(),
      schedule_options(),
  });
}

/// Reads `3,5`, `D[3][5]`, or either with a block or batch in front.
std::optional<Place> place_from(const Arguments& arguments) {
  if (!arguments.has("--element")) return std::nullopt;
  const std::string given = arguments.text("--element");
  std::string text = replace_all(to_lower(trim(given)), "][", ",");
  if (text.starts_with("d[")) text.erase(0, 1);
  if ((text.starts_with('[') && text.ends_with(']')) || (text.starts_with('(') && text.ends_with(')')))
    text = text.substr(1, text.size() - 2);
  std::vector<Index> numbers;
  for (const std::string_view word : split(text, ',')) numbers.push_back(parse_integer(trim(word)).value_or(-1));
  if (numbers.size() == 2) numbers.insert(numbers.begin(), 0);
  if (numbers.size() == 3 && std::ranges::min(numbers) >= 0 &&
      std::ranges::max(numbers) <= std::numeric_limits<int>::max())
    return Place{numbers[0], numbers[1], numbers[2]};
  throw Error(
      fmt::format("--element takes ROW,COL or D[ROW][COL], counted from 0, or BLOCK,ROW,COL for a block or a "
                  "batch; not '{}'",
                  given));
}

Element to_element(const Place& place) {
  return {static_cast<int>(place.batch), static_cast<int>(place.row), static_cast<int>(place.col)};
}

Question ask(const Datapath& datapath, const std::function<Explanation(const Datapath&)>& explain) {
  return {explain(datapath), explain};
}

Question wave_question(const Datapath& datapath, const WaveOperands& operands, std::optional<Place> place,
                       const std::optional<AssemblyOperands>& registers = {}) {
  return ask(datapath, [=](const Datapath& chosen) {
    Explanation explanation = explain_wave(chosen, operands, to_element(place.value_or(Place{})));
    explanation.registers = registers;
    return explanation;
  });
}

/// Returns read(the line's text). An Error gains the line's place.
auto read_line(const LineReader& lines, const Line& line, const auto& read) try {
  return read(line.text);
} catch (const Error& error) {
  throw Error(fmt::format("{}: line {}: {}", lines.name(), line.number, error.what()));
}

/// The line that `--id` or `--line` chooses, or the file's only one.
Line find_case(const Arguments& arguments, LineReader& lines) {
  const std::optional<Index> number = arguments.integer("--line", 1, std::numeric_limits<Index>::max());
  const std::string id = arguments.text("--id");
  std::optional<Line> found;
  while (std::optional<Line> line = lines.next()) {
    if (number == line->number) return *line;
    if (number) continue;
    const std::string own = read_line(lines, *line, [](std::string_view text) { return CaseLine(text).id().text(); });
    if (arguments.has("--id") && own != Json(id).text() && !(own == id && parse_integer(id))) continue;
    if (found && arguments.has("--id")) {
      throw Error(fmt::format("{}: lines {} and {} both have the id '{}'; choose one with --line", lines.name(),
                              found->number, line->number, id));
    }
    if (found) throw Error(fmt::format("{} has several cases; choose one with --id or --line", lines.name()));
    found = std::move(line);
  }
  if (found) return *found;
  const std::string wanted = number ? fmt::format(" on line {}", *number) : fmt::format(" with the id '{}'", id);
  throw Error(fmt::format("{} has no case{}", lines.name(), number || arguments.has("--id") ? wanted : ""));
}

Question case_question(const Arguments& arguments, std::optional<Place> place) {
  refuse_options(arguments, join_options({operand_options(), operand_format_options(), gemm_only_options()}),
                 "--cases: a case has its own operands");
  arguments.refuse({"--target", "INSTR", "--wave", "--modifiers", "--mode", "--registers", "--asm", "--dump"},
                   "--cases: a case names its own instruction");
  if (arguments.has("--id")) arguments.refuse({"--line"}, "--id");
  LineReader lines(arguments.text("--cases"), kMaxCaseBytes);
  Case given = read_line(lines, find_case(arguments, lines), parse_case);
  Explanation explanation =
      explain_case(given, place ? std::optional(to_element(*place)) : std::nullopt, arithmetic_from(arguments));
  const Element element = to_element({explanation.block, explanation.d.row, explanation.d.col});
  return {std::move(explanation), [given, element](const Datapath& chosen) mutable {
            given.operation = chosen.operation;
            const bool is_own = chosen.arithmetic.name == chosen.operation.arithmetic;
            return explain_case(given, element, is_own ? nullptr : &chosen.arithmetic);
          }};
}

Question assembly_question(const Arguments& arguments, std::optional<Place> place) {
  refuse_options(arguments, join_options({operand_options(), operand_format_options(), gemm_only_options()}), "--asm");
  arguments.refuse({"INSTR", "--modifiers", "--registers"}, "--asm");
  const auto [line, registers] = load_assembly(arguments);
  return wave_question(datapath_from(arguments, line.operation), read_sources(line.operation, line.operands, registers),
                       place, line.operands);
}

Question gemm_question(const Arguments& arguments, const GemmProblem& problem, std::optional<Place> place) {
  const std::optional<KernelOutput> got = got_from(arguments, problem);
  if (got && !place) {
    const TensorResult result = compute(problem);
    const Instruction& instruction = *problem.datapath.operation.instruction;
    const Comparison comparison =
        compare_result(problem, result.d, got->codes, compare_defaults(instruction, result.evidence, problem.options));
    print_note(fmt::format("--got differs in {} of {} elements", comparison.differences.count, comparison.elements));
    if (!comparison.matches()) place = comparison.worst.front().place;
  }
  const auto [batch, row, col] = place.value_or(Place{});
  Explanation explanation = explain_place(problem, {batch, row, col});
  if (got) explanation.recorded = got->codes.at((batch * problem.size().m + row) * problem.size().n + col);
  return {std::move(explanation)};
}

/// Whether `run` could take A and B, as far as their size goes.
bool fit_one_instruction(const LoadedOperands& loaded) {
  const Instruction& i = *loaded.operation.instruction;
  const auto fits = [&](const Tensor& tensor, Index rows, Index cols) {
    if (tensor.batches() != 1 && tensor.batches() != i.blocks) return false;
    const MatrixView matrix = tensor.matrix();
    return (matrix.rows <= rows || matrix.rows == i.blocks * rows) && matrix.cols <= cols;
  };
  // To a GEMM a vector B is a column.
  if (loaded[Operand::kB].shape.size() == 1 && loaded[Operand::kA].matrix().cols > 1 &&
      loaded[Operand::kB].entries() > 1)
    return false;
  return fits(loaded[Operand::kA], i.m, loaded.has(Operand::kIndex) ? i.products() : i.k) &&
         fits(loaded[Operand::kB], i.k, i.n);
}

Question matrix_question(const Arguments& arguments, std::optional<Place> place) {
  LoadedOperands loaded = load_operands(arguments, operation_from(arguments), gemm_options_from(arguments));
  if (has_any(arguments, gemm_only_options()) || !fit_one_instruction(loaded))
    return gemm_question(arguments, problem_from(arguments, std::move(loaded)), place);
  return wave_question(datapath_from(arguments, loaded.operation), pack_operands(arguments, loaded).operands, place);
}

}  // namespace

std::vector<Option> explain_input_options() {
  return join_options({
      datapath_options(false),
      {{.name = "--element",
        .value = "ROW,COL",
        .help = "The output to explain, also as D[3][5], or as BLOCK,ROW,COL for a block or a batch. Default: 0,0."}},
      operand_options(),
      operand_format_options(),
      wave_input_options(),
      {{.name = "--cases",
        .value = "FILE",
        .file = FileUse::kRead,
        .help = "A case file. Without --element, the first output that differs from the case's d is explained."},
       {.name = "--id", .value = "ID", .help = "Which case, if the file has several."},
       {.name = "--line", .value = "N", .help = "The same by its line, counted from 1."}},
      gemm_only_options(),
  });
}

Question question_from(const Arguments& arguments, const Explanation* output) {
  const std::optional<Place> place = output == nullptr
                                         ? place_from(arguments)
                                         : Place{output->batch.value_or(output->block), output->d.row, output->d.col};
  if (arguments.has("--cases")) return case_question(arguments, place);
  arguments.refuse({"--id", "--line"}, "no case file; add --cases");
  if (gives_assembly(arguments)) return assembly_question(arguments, place);
  if (arguments.has("--random")) {
    refuse_options(arguments, join_options({operand_options(), transpose_options()}),
                   "--random, which makes every operand");
    arguments.refuse({"--registers"}, "--random");
    return gemm_question(arguments, random_problem(arguments), place);
  }
  if (!arguments.has("--a") || !arguments.has("--b"))
    throw Error("explain needs --a and --b, --random, --asm or --cases; see 'wavemma explain --help'");
  arguments.refuse({"--seed"}, "given operands");
  if (arguments.has("--registers")) {
    refuse_options(arguments, gemm_only_options(), "--registers");
    const Operation operation = with_format_options(arguments, operation_from(arguments));
    return wave_question(datapath_from(arguments, operation), load_registers(arguments, operation), place);
  }
  Question question = matrix_question(arguments, place);
  question.from_tensors = true;
  return question;
}

}  // namespace wavemma
