#include "wavemma/render/calculator/calculator.h"

#include <fmt/format.h>

#include "tools/cli/input/options.h"
#include "wavemma/isa/catalog/calculator_facts.h"
#include "wavemma/support/error.h"
#include "wavemma/support/version.h"

namespace wavemma {
namespace {

enum class Query { kDetails, kRegister, kEntry, kRegisterLayout, kMatrixLayout };

struct CalculatorArgs {
  GemmRequest request;
  bool version = false;
  bool list = false;
  std::optional<Query> query;
  std::optional<Operand> matrix;
  calculator::Coordinates element;
  int reg = 0;
  int lane = 0;
  calculator::Fields fields;
  bool with_sum = false;
  calculator::TableOptions table;
};

std::string answer_to(const CalculatorArgs& args, const Operation& operation,
                      std::optional<calculator::Subject> subject) {
  switch (*args.query) {
    case Query::kDetails:
      return calculator::instruction_details(operation);
    case Query::kRegister:
      return calculator::element_positions(operation, *subject, args.element);
    case Query::kEntry:
      return calculator::register_entries(operation, *subject, args.reg, args.lane);
    case Query::kRegisterLayout:
      return calculator::register_layout(operation, subject->operand, args.table);
    case Query::kMatrixLayout:
      break;
  }
  return calculator::matrix_layout(operation, subject->operand, args.table);
}

void answer_query(const CalculatorArgs& args, const Target& target) {
  if (!args.query) throw Error("calculator needs one of the queries -L, -d, -g, -m, -R and -M");
  std::optional<calculator::Subject> subject;
  if (args.query != Query::kDetails) {
    if (!args.matrix) throw Error("this query needs one of the matrices -A, -B, -C, -D, -k, --scale-a and --scale-b");
    subject = {*args.matrix, args.with_sum && (args.query == Query::kRegister || args.query == Query::kEntry)};
  }
  GemmRequest request = args.request;
  if (!request.instruction) throw Error("calculator needs --instruction; see 'wavemma calculator --help'");
  if (request.wave == 0) request.wave.reset();
  const Operation named =
      find_operation(target.name, *request.instruction,
                     {.wave = requested_wave(request), .modifiers = request.modifiers.value_or("")});
  const Operation operation =
      requested_formats(request, calculator::with_fields(named, args.fields, subject)).operation();
  fmt::print("{}{}", calculator::heading(*operation.instruction), answer_to(args, operation, subject));
  if (operation.evidence.layout != Grade::kAssumed) return;
  for (const std::string& note : operation.evidence.notes) print_note(note);
}

Exit run_calculator(const CalculatorArgs& args) {
  if (args.version) {
    fmt::print("wavemma {}, with the options of AMD Matrix Instruction Calculator 1.3.2\n", version());
    return Exit::kSuccess;
  }
  if (!args.request.target) throw Error("calculator needs --architecture; see 'wavemma calculator --help'");
  const Target& target = find_calculator_target(*args.request.target);
  args.list ? print_text(calculator::instruction_list(target)) : answer_query(args, target);
  return Exit::kSuccess;
}

/// The options that the query does not read. AMD's script accepts them, so a script may well pass them.
Options unread_options(CommandLine& line, const CalculatorArgs& args, const Options& matrices, const Options& styles) {
  using enum Operand;
  if (args.list) return line.all() - line.named({"--list-instructions", "--architecture"});
  const Options element = line.named({"--I-coordinate", "--J-coordinate", "--K-coordinate", "--block"});
  const Options slot = line.named({"--register", "--lane"});
  const Options sum = line.named({"--output-calculation"});
  const Options table = styles + line.named({"--transpose"});
  if (args.query == Query::kDetails) return matrices + element + slot + sum + table;
  if (args.query == Query::kEntry) return element + table;
  if (args.query != Query::kRegister) return element + slot + sum;
  // Each matrix has two of the three coordinates.
  const bool lacks_k = args.matrix == kC || args.matrix == kD;
  const bool lacks_i = args.matrix == kB || args.matrix == kScaleB;
  return line.named({lacks_k ? "--K-coordinate" : lacks_i ? "--I-coordinate" : "--J-coordinate"}) + slot + table;
}

}  // namespace

void declare_calculator(CommandLine& line) {
  line.describe("Answer with the options and output of AMD's matrix_calculator.py",
                "A position is written v1{17}.[15:0]: register, lane and bits. An element is written A[1][2].B4: row, "
                "column and block.");
  line.example("where an element of A lives", "calculator -a cdna3 -i v_mfma_f32_32x32x8_f16 -g -A -I 3 -K 5");
  line.example("an instruction's opcode, cycles and formulas", "calculator -a rdna4 -i v_wmma_f32_16x16x16_f16 -d");
  line.example("the scales that each lane holds",
               "calculator -a gfx950 -i v_mfma_scale_f32_16x16x128_f8f6f4 -M --scale-a --csv");

  using enum Operand;
  using enum calculator::TableStyle;
  constexpr IntegerIn kAny{-999'999, 999'999};  // The library checks the range, which depends on the instruction.
  CalculatorArgs& args = line.runs(run_calculator);
  line.imitate_argparse();
  line.add("-a,--architecture TARGET", args.request.target,
           "An architecture, a chip or a product: cdna3, gfx950, mi300x.");
  line.add("-i,--instruction INSTR", args.request.instruction, "A mnemonic from -L.");
  line.add("-w,--wavefront N", args.request.wave, "The wave size: on RDNA 32 (the default) or 64.", kAny);
  line.add("-v,--version", args.version, "Print the version.");

  line.section("Queries");
  const Options list = line.add("-L,--list-instructions", args.list, "The architecture's mnemonics.");
  line.add_choice("-d,--detail-instruction", args.query, Query::kDetails,
                  "Opcode, shape, cycles, registers and formulas.");
  line.add_choice("-g,--get-register", args.query, Query::kRegister, "The register, lane and bits of one element.");
  line.add_choice("-m,--matrix-entry", args.query, Query::kEntry, "The elements in one lane of one register.");
  line.add_choice("-R,--register-layout", args.query, Query::kRegisterLayout,
                  "The matrix, with each element's position.");
  line.add_choice("-M,--matrix-layout", args.query, Query::kMatrixLayout, "Lanes by registers, with their elements.");
  const Options queries = line.in_section() - list;

  line.section("The matrix, for -g, -m, -R and -M");
  line.add_choice("-A,--A-matrix", args.matrix, kA, "A, M x K.");
  line.add_choice("-B,--B-matrix", args.matrix, kB, "B, K x N.");
  line.add_choice("-C,--C-matrix", args.matrix, kC, "C, M x N.");
  line.add_choice("-D,--D-matrix", args.matrix, kD, "D, M x N.");
  line.add_choice("-k,--compression", args.matrix, kIndex, "A sparse A's indices, printed as K.");
  line.add_choice("--scale-a", args.matrix, kScaleA, "A's scales, printed as SA. Their k counts blocks.");
  line.add_choice("--scale-b", args.matrix, kScaleB, "B's scales, printed as SB.");
  const Options matrices = line.in_section();

  line.section("The position; each is 0 by default");
  line.add("-I,--I-coordinate N", args.element.i, "For -g: the row of A, C or D.", kAny);
  line.add("-J,--J-coordinate N", args.element.j, "For -g: the column of B, C or D.", kAny);
  line.add("-K,--K-coordinate N", args.element.k, "For -g: the column of A or the row of B.", kAny);
  line.add("-b,--block N", args.element.block, "For -g: the block.", kAny);
  line.add("-r,--register N", args.reg, "For -m: the register, counted from the operand's first.", kAny);
  line.add("-l,--lane N", args.lane, "For -m: the lane.", kAny);

  line.section("Modifiers");
  line.add("--cbsz N", args.fields.cbsz, "2^N blocks share one A. On f8f6f4 MFMA: A's format.", kAny);
  line.add("--abid N", args.fields.abid, "The block that supplies A. On SMFMAC: the index set.", kAny);
  line.add("--blgp N", args.fields.blgp, "B's lane pattern. On f64: negation. On f8f6f4 MFMA: B's format.", kAny);
  line.add("--opsel N", args.fields.opsel,
           "4 puts a 16-bit C and D in the upper half on RDNA3. On SWMMAC: the index set. On scaled MFMA: op_sel.",
           kAny);
  line.add("--neg N", args.fields.neg, "Bits 0 and 1 negate A and B at even k; bit 2 negates C.", kAny);
  line.add("--neg_hi N", args.fields.neg_hi, "The same at odd k; bit 2 takes C's absolute value.", kAny);
  add_options(line, args.request, {&GemmRequest::modifiers, &GemmRequest::a_format, &GemmRequest::b_format});

  line.section("Tables");
  line.add_choice("-c,--csv", args.table.style, kCsv, "As CSV.");
  line.add_choice("--markdown", args.table.style, kMarkdown, "As Markdown.");
  line.add_choice("--asciidoc", args.table.style, kAsciiDoc, "As AsciiDoc.");
  const Options styles = line.in_section();
  line.add("--transpose", args.table.transpose, "Exchange rows and columns.");

  line.section("Output");
  line.add("-o,--output-calculation", args.with_sum, "With -D, and -g or -m: also the sum that makes the element.");

  line.check([=, &line, &args] {
    if (args.version || (!args.list && !args.query)) return;
    const Options unread = unread_options(line, args, matrices, styles);
    for (const Options& group : {queries, matrices, styles}) {
      const std::vector<std::string> given = (group - unread).given();
      if (given.size() > 1) throw Error(fmt::format("{} cannot be used with {}", given[1], given[0]));
    }
    unread.note("has no effect on " + (list + queries).given().front());
  });
}

}  // namespace wavemma
