#include "tools/cli/input/question.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "tools/cli/input/judgement.h"
#include "wavemma/io/operands/scale_use.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

Element to_element(const Place& place) {
  return {static_cast<int>(place.batch), static_cast<int>(place.row), static_cast<int>(place.col)};
}

Question wave_question(const QuestionArgs& args, const Operation& operation, const WaveOperands& operands,
                       const std::optional<AssemblyOperands>& registers = {}) {
  const auto explain = [=, element = to_element(args.element.value_or(Place{}))](const Datapath& datapath) {
    Explanation explanation = explain_wave(datapath, operands, element);
    explanation.registers = registers;
    return explanation;
  };
  return {explain(requested_datapath(args.request, operation)), explain};
}

/// Returns read(the line's text). An Error gains the line's place.
auto read_line(const LineReader& lines, const Line& line, const auto& read) try {
  return read(line.text);
} catch (const Error& error) {
  throw Error(fmt::format("{}: line {}: {}", lines.name(), line.number, error.what()));
}

/// The line that `--id` or `--line` chooses, or the file's only one.
Line find_case(const QuestionArgs& args, LineReader& lines) {
  const std::optional<Index> number = args.line;
  const std::string id = args.id.value_or("");
  std::optional<Line> found;
  while (std::optional<Line> line = lines.next()) {
    if (number == line->number) return *line;
    if (number) continue;
    const std::string own = read_line(lines, *line, [](std::string_view text) { return CaseLine(text).id().text(); });
    if (args.id && own != Json(id).text() && !(own == id && parse_integer(id))) continue;
    if (found && args.id) {
      throw Error(fmt::format("{}: lines {} and {} both have the id '{}'; choose one with --line", lines.name(),
                              found->number, line->number, id));
    }
    if (found) throw Error(fmt::format("{} has several cases; choose one with --id or --line", lines.name()));
    found = std::move(line);
  }
  if (found) return *found;
  const std::string wanted = number ? fmt::format(" on line {}", *number) : fmt::format(" with the id '{}'", id);
  throw Error(fmt::format("{} has no case{}", lines.name(), number || args.id ? wanted : ""));
}

Question case_question(const QuestionArgs& args) {
  LineReader lines(*args.cases, kMaxCaseBytes);
  Case given = read_line(lines, find_case(args, lines), parse_case);
  Explanation explanation = explain_case(given, args.element ? std::optional(to_element(*args.element)) : std::nullopt,
                                         pointer_to(requested_arithmetic(args.request)));
  const Element element = to_element({explanation.block, explanation.d.row, explanation.d.col});
  return {std::move(explanation), [given, element](const Datapath& chosen) mutable {
            given.operation = chosen.operation;
            const bool is_own = chosen.arithmetic.name == chosen.operation.arithmetic;
            return explain_case(given, element, is_own ? nullptr : &chosen.arithmetic);
          }};
}

Question gemm_question(const QuestionArgs& args, const GemmProblem& problem) {
  const std::optional<KernelOutput> got = read_got(args.got, problem);
  std::optional<Place> place = args.element;
  if (got && !place) {
    const TensorResult result = compute(problem);
    const Comparison comparison =
        compare_result(problem, result.d, got->codes, compare_defaults(problem, result.evidence));
    print_note(fmt::format("--got differs in {} of {} elements", comparison.differences.count, comparison.elements));
    if (!comparison.matches()) place = comparison.worst.front().place;
  }
  const auto [batch, row, col] = place.value_or(Place{});
  Explanation explanation = explain_place(problem, {batch, row, col});
  if (got) explanation.recorded = got->codes.at((batch * problem.size().m + row) * problem.size().n + col);
  return {std::move(explanation)};
}

/// Whether `run` could take A and B, as far as their size goes.
bool fit_one_instruction(const ConvertedOperands& loaded) {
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

Question matrix_question(const QuestionArgs& args) {
  GivenOperands given = read_operands(args.request, args.operands);
  const GemmRequest request = with_instruction(args.request, given, terminal_front());
  const bool is_gemm = args.is_gemm || scale_use(request, given) != ScaleUse::kInstruction;
  ConvertedOperands operands = convert_gemm_operands(request, std::move(given), terminal_front());
  if (!is_gemm && fit_one_instruction(operands))
    return wave_question(args, operands.operation, pack_operands(operands, args.operands).operands);
  const GemmProblem problem = pose_gemm(request, std::move(operands), terminal_front());
  check_operands(problem, args.operands);
  return gemm_question(args, problem);
}

}  // namespace

Place element_place(const Argument& argument) {
  std::string text = replace_all(to_lower(trim(argument.text)), "][", ",");
  if (text.starts_with("d[")) text.erase(0, 1);
  if ((text.starts_with('[') && text.ends_with(']')) || (text.starts_with('(') && text.ends_with(')')))
    text = text.substr(1, text.size() - 2);
  std::vector<Index> numbers;
  for (const std::string_view word : split(text, ',')) numbers.push_back(parse_integer(trim(word)).value_or(-1));
  if (numbers.size() == 2) numbers.insert(numbers.begin(), 0);
  if (numbers.size() == 3 && std::ranges::min(numbers) >= 0 &&
      std::ranges::max(numbers) <= std::numeric_limits<int>::max())
    return Place{numbers[0], numbers[1], numbers[2]};
  argument.refuse("ROW,COL or D[ROW][COL], counted from 0, or BLOCK,ROW,COL for a block or a batch");
}

void add_question(CommandLine& line, QuestionArgs& args) {
  add_datapath(line, args.request);
  line.named({"INSTR"}).help(kOptionalInstructionHelp);
  const Options instruction = line.all() - line.named({"--arithmetic"});
  line.add("--element ROW,COL", args.element,
           "The output to explain, also as D[3][5], or as BLOCK,ROW,COL for a block or a batch. Default: 0,0.",
           element_place);
  const Options operands = add_operands(line, args.operands);
  const Options registers = add_registers(line, args.registers, operands);
  const Options cases =
      line.add("--cases FILE", args.cases,
               "A case file. Without --element, the first output that differs from the case's d is explained.");
  const Options id = line.add("--id ID", args.id, "Which case, if the file has several.").needs(cases);
  line.add("--line N", args.line, "The same by its line, counted from 1.", IntegerIn{1}).needs(cases).excludes(id);

  line.section("A GEMM");
  line.add(
      "--gemm", args.is_gemm,
      "Explain a GEMM, even if the matrices fit one instruction. Larger matrices imply it, as do the options below.");
  const Options random = line.add("--random MxNxK", args.random, "Make random operands, as gemm does.", gemm_size);
  add_seed(line, args.seed).needs(random);
  line.add("--got TENSOR", args.got,
           "A kernel's output. Without --element, the element that differs most is explained.")
      .file(FileUse::kReadTensor);
  random.excludes(operands + add_group(line, args.request, OptionGroup::kTransposes));
  Options gemm = line.in_section();
  gemm = gemm + add_schedule(line, args.request);

  gemm.excludes(registers);
  cases.file(FileUse::kRead).excludes(instruction + operands + registers + gemm);
  line.check([&args, gemm] { args.is_gemm = !gemm.given().empty(); });
}

Question question_from(const QuestionArgs& args) {
  if (args.cases) return case_question(args);
  if (args.registers.assembly) {
    const auto [line, registers] = load_assembly(args.request, args.registers);
    return wave_question(args, line.operation, read_sources(line.operation, line.operands, registers), line.operands);
  }
  if (args.random)
    return gemm_question(args, pose_random_gemm(args.request, *args.random, args.seed, terminal_front()));
  if (!args.operands.at(Operand::kA) || !args.operands.at(Operand::kB))
    throw Error("explain needs --a and --b, --random, --asm or --cases; see 'wavemma explain --help'");
  if (args.registers.as_registers) {
    const Operation operation = requested_operation(args.request);
    return wave_question(args, operation, read_registers(operation, args.operands));
  }
  Question question = matrix_question(args);
  question.from_tensors = true;
  return question;
}

}  // namespace wavemma
