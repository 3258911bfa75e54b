#include "wavemma/render/calculator/calculator.h"

#include <fmt/format.h>

#include <algorithm>

#include "tools/cli/commands.h"
#include "tools/cli/input/operands.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/printing.h"
#include "tools/cli/usage/argparse.h"
#include "wavemma/isa/catalog/calculator_facts.h"
#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/support/error.h"
#include "wavemma/support/version.h"

namespace wavemma {
namespace {

using Names = std::vector<std::string_view>;

struct Query {
  std::string_view option;
  bool about_a_matrix = true;
  Names own_options;
};

const std::vector<Query> kQueries{
    {"--detail-instruction", false, {}},
    {"--get-register", true, {"--I-coordinate", "--J-coordinate", "--K-coordinate", "--block", "--output-calculation"}},
    {"--matrix-entry", true, {"--register", "--lane", "--output-calculation"}},
    {"--register-layout", true, {"--csv", "--markdown", "--asciidoc", "--transpose"}},
    {"--matrix-layout", true, {"--csv", "--markdown", "--asciidoc", "--transpose"}},
};
/// In the order of Operand.
const Names kMatrices{"--A-matrix",    "--B-matrix", "--C-matrix", "--D-matrix",
                      "--compression", "--scale-a",  "--scale-b"};
/// In the order of TableStyle, after the grid.
const Names kStyles{"--csv", "--markdown", "--asciidoc"};

/// The place among `names` of the one that was given.
std::optional<std::size_t> choice_among(const Arguments& arguments, const Names& names) {
  std::optional<std::size_t> chosen;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (!arguments.has(names[at])) continue;
    if (chosen) arguments.refuse({names[at]}, names[*chosen]);
    chosen = at;
  }
  return chosen;
}

std::size_t needed_choice_among(const Arguments& arguments, const Names& names, std::string_view who) {
  if (const std::optional<std::size_t> chosen = choice_among(arguments, names)) return *chosen;
  throw Error(fmt::format("{} needs one of {}", who, fmt::join(names, ", ")));
}

const Query& query_from(const Arguments& arguments) {
  Names names(kQueries.size());
  std::ranges::transform(kQueries, names.begin(), &Query::option);
  return kQueries[needed_choice_among(arguments, names, "calculator, without --list-instructions,")];
}

std::string needed_text(const Arguments& arguments, std::string_view name) {
  if (!arguments.has(name)) throw Error(fmt::format("calculator needs {}; see 'wavemma calculator --help'", name));
  return arguments.text(name);
}

/// The library checks the range, which depends on the instruction.
int number_from(const Arguments& arguments, std::string_view name) {
  return static_cast<int>(arguments.integer(name, -999'999, 999'999).value_or(0));
}

/// AMD's script accepts options that its query does not read, so a script may well pass them.
void note_unread(const Arguments& arguments, std::string_view query, const Names& read) {
  for (const Option& option : calculator_command().options) {
    if (!arguments.has(option.name) || option.name == query || std::ranges::count(read, option.name) != 0) continue;
    print_note(fmt::format("{} has no effect on {}", option.name, query));
  }
}

/// Each matrix has two of the three coordinates.
std::string_view coordinate_lacked_by(Operand operand) {
  if (operand == Operand::kC || operand == Operand::kD) return "--K-coordinate";
  return operand == Operand::kB || operand == Operand::kScaleB ? "--I-coordinate" : "--J-coordinate";
}

Names options_read_by(const Query& query) {
  Names names{"--architecture", "--instruction", "--wavefront", "--cbsz",      "--abid",     "--blgp",
              "--opsel",        "--neg",         "--neg_hi",    "--modifiers", "--a-format", "--b-format"};
  names.insert(names.end(), query.own_options.begin(), query.own_options.end());
  if (query.about_a_matrix) names.insert(names.end(), kMatrices.begin(), kMatrices.end());
  return names;
}

Operation operation_for(const Arguments& arguments, const Target& target, std::optional<calculator::Subject> subject) {
  const auto number = [&](std::string_view name) { return number_from(arguments, name); };
  const int wave = number("--wavefront");
  const Operation named = find_operation(
      target.name, needed_text(arguments, "--instruction"),
      {.wave = chosen_wave(arguments.text("--architecture"), wave == 0 ? std::nullopt : std::optional(wave)),
       .modifiers = arguments.text("--modifiers")});
  const calculator::Fields fields{.cbsz = number("--cbsz"),
                                  .abid = number("--abid"),
                                  .blgp = number("--blgp"),
                                  .opsel = number("--opsel"),
                                  .neg = number("--neg"),
                                  .neg_hi = number("--neg_hi")};
  return with_format_options(arguments, calculator::with_fields(named, fields, subject));
}

std::string matrix_answer(const Arguments& arguments, const Operation& operation, calculator::Subject subject) {
  const auto number = [&](std::string_view name) { return number_from(arguments, name); };
  if (arguments.has("--get-register")) {
    return calculator::element_positions(
        operation, subject,
        {number("--I-coordinate"), number("--J-coordinate"), number("--K-coordinate"), number("--block")});
  }
  if (arguments.has("--matrix-entry")) {
    return calculator::register_entries(operation, subject, number("--register"), number("--lane"));
  }
  const std::optional<std::size_t> style = choice_among(arguments, kStyles);
  const calculator::TableOptions options{.style = static_cast<calculator::TableStyle>(style ? *style + 1 : 0),
                                         .transpose = arguments.has("--transpose")};
  return arguments.has("--register-layout") ? calculator::register_layout(operation, subject.operand, options)
                                            : calculator::matrix_layout(operation, subject.operand, options);
}

void answer_query(const Arguments& arguments, const Target& target) {
  const Query& query = query_from(arguments);
  std::optional<calculator::Subject> subject;
  if (query.about_a_matrix) {
    constexpr std::string_view kSum = "--output-calculation";
    subject = {.operand = kAllOperands[needed_choice_among(arguments, kMatrices, query.option)],
               .with_sum = arguments.has(kSum) && std::ranges::count(query.own_options, kSum) != 0};
  }
  const Operation operation = operation_for(arguments, target, subject);
  const std::string heading = calculator::heading(*operation.instruction);
  fmt::print("{}{}", heading,
             subject ? matrix_answer(arguments, operation, *subject) : calculator::instruction_details(operation));
  Names read = options_read_by(query);
  if (subject) std::erase(read, coordinate_lacked_by(subject->operand));
  note_unread(arguments, query.option, read);
  if (operation.evidence.layout != Grade::kAssumed) return;
  for (const std::string& note : operation.evidence.notes) print_note(note);
}

Exit run_calculator(const Arguments& arguments) {
  if (arguments.has("--version")) {
    fmt::print("wavemma {}, with the options of AMD Matrix Instruction Calculator 1.3.2\n", version());
    return Exit::kSuccess;
  }
  const Target& target = find_calculator_target(needed_text(arguments, "--architecture"));
  if (arguments.has("--list-instructions")) {
    fmt::print("{}", calculator::instruction_list(target));
    note_unread(arguments, "--list-instructions", {"--architecture"});
  } else {
    answer_query(arguments, target);
  }
  return Exit::kSuccess;
}

std::vector<Option> calculator_options() {
  // clang-format off
  return {
      {.name = "--architecture", .short_name = "-a", .value = "TARGET",
       .help = "An architecture, a chip or a product: cdna3, gfx950, mi300x.", .required = true},
      {.name = "--instruction", .short_name = "-i", .value = "INSTR", .help = "A mnemonic from -L."},
      {.name = "--wavefront", .short_name = "-w", .value = "N", .help = "The wave size: on RDNA 32 (the default) or 64."},
      {.name = "--version", .short_name = "-v", .help = "Print the version."},

      {.name = "--list-instructions", .short_name = "-L", .help = "The architecture's mnemonics.", .heading = "Queries"},
      {.name = "--detail-instruction", .short_name = "-d", .help = "Opcode, shape, cycles, registers and formulas."},
      {.name = "--get-register", .short_name = "-g", .help = "The register, lane and bits of one element."},
      {.name = "--matrix-entry", .short_name = "-m", .help = "The elements in one lane of one register."},
      {.name = "--register-layout", .short_name = "-R", .help = "The matrix, with each element's position."},
      {.name = "--matrix-layout", .short_name = "-M", .help = "Lanes by registers, with the elements in them."},

      {.name = "--A-matrix", .short_name = "-A", .help = "A, M x K.", .heading = "The matrix, for -g, -m, -R and -M"},
      {.name = "--B-matrix", .short_name = "-B", .help = "B, K x N."},
      {.name = "--C-matrix", .short_name = "-C", .help = "C, M x N."},
      {.name = "--D-matrix", .short_name = "-D", .help = "D, M x N."},
      {.name = "--compression", .short_name = "-k", .help = "A sparse A's indices, printed as K."},
      {.name = "--scale-a", .help = "A's scales, printed as SA. Their k counts blocks."},
      {.name = "--scale-b", .help = "B's scales, printed as SB."},

      {.name = "--I-coordinate", .short_name = "-I", .value = "N", .help = "For -g: the row of A, C or D.",
       .heading = "The place; each is 0 by default"},
      {.name = "--J-coordinate", .short_name = "-J", .value = "N", .help = "For -g: the column of B, C or D."},
      {.name = "--K-coordinate", .short_name = "-K", .value = "N", .help = "For -g: the column of A or the row of B."},
      {.name = "--block", .short_name = "-b", .value = "N", .help = "For -g: the block."},
      {.name = "--register", .short_name = "-r", .value = "N", .help = "For -m: counted from the operand's first."},
      {.name = "--lane", .short_name = "-l", .value = "N", .help = "For -m: the lane."},

      {.name = "--cbsz", .value = "N", .help = "2^N blocks share one A. On f8f6f4 MFMA: A's format.", .heading = "Modifiers"},
      {.name = "--abid", .value = "N", .help = "The block that supplies A. On SMFMAC: the index set."},
      {.name = "--blgp", .value = "N", .help = "B's lane pattern. On f64: negation. On f8f6f4 MFMA: B's format."},
      {.name = "--opsel", .value = "N",
       .help = "4 puts a 16-bit C and D in the upper half on RDNA3. On SWMMAC: the index set. On scaled MFMA: op_sel."},
      {.name = "--neg", .value = "N", .help = "Bits 0 and 1 negate A and B at even k; bit 2 negates C."},
      {.name = "--neg_hi", .value = "N", .help = "The same at odd k; bit 2 takes C's absolute value."},
      modifiers_option(),
      {.name = "--a-format", .value = "FORMAT", .help = "A's format where modifiers choose it, such as fp6."},
      {.name = "--b-format", .value = "FORMAT", .help = "The same for B."},

      {.name = "--output-calculation", .short_name = "-o",
       .help = "With -D, and -g or -m: also the sum that makes the element.", .heading = "Output"},
      {.name = "--csv", .short_name = "-c", .help = "Tables as CSV."},
      {.name = "--markdown", .help = "Tables as Markdown."},
      {.name = "--asciidoc", .help = "Tables as AsciiDoc."},
      {.name = "--transpose", .help = "Exchange a table's rows and columns."},
  };
  // clang-format on
}

}  // namespace

Command calculator_command() {
  return {
      .name = "calculator",
      .summary = "Answer with the options and output of AMD's matrix_calculator.py",
      .description =
          "A position is written v1{17}.[15:0]: register, lane and bits. An element is written A[1][2].B4: row, "
          "column and block.",
      .options = calculator_options(),
      .examples = {{"where an element of A lives", "calculator -a cdna3 -i v_mfma_f32_32x32x8_f16 -g -A -I 3 -K 5"},
                   {"an instruction's opcode, cycles and formulas",
                    "calculator -a rdna4 -i v_wmma_f32_16x16x16_f16 -d"},
                   {"the scales that each lane holds",
                    "calculator -a gfx950 -i v_mfma_scale_f32_16x16x128_f8f6f4 -M --scale-a --csv"}},
      .run = run_calculator,
      .parse = parse_like_argparse,
  };
}

}  // namespace wavemma
