#include "tools/cli/input/gemm_options.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "tools/cli/input/operands.h"
#include "tools/cli/input/options.h"
#include "tools/cli/output/printing.h"
#include "wavemma/sim/gemm/checks.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/problem/gemm_settings.h"

namespace wavemma {
namespace {

GemmSettings settings_from(const Arguments& arguments) {
  return {.k_order = arguments.find("--k-order"),
          .swap_operands = arguments.has("--swap-operands"),
          .split_k = arguments.integer("--split-k", 1, 4096),
          .split_tile = arguments.integer("--split-tile", 1, Index{1} << 40),
          .reduction = arguments.find("--reduction"),
          .collapse = arguments.find("--collapse"),
          .c_entry = arguments.find("--c-entry"),
          .alpha = arguments.number("--alpha"),
          .beta = arguments.number("--beta"),
          .unfused = arguments.has("--unfused"),
          .out_format = arguments.find("--out-format"),
          .rounding = arguments.find("--rounding"),
          .overflow = arguments.find("--overflow"),
          .threads = threads_from(arguments)};
}

void check_operands(const Arguments& arguments, const GemmProblem& problem) {
  if (problem.batches() == 0) return;
  const GemmOperands x = problem.operands(0);
  if (x.a.cols != x.b.rows && !x.index.present() && (x.a.cols == x.b.cols || x.a.rows == x.b.rows)) {
    const std::string_view flag = x.a.cols == x.b.cols ? "--transpose-b" : "--transpose-a";
    throw Error(fmt::format("A is {}x{} and B is {}x{}, so their K differ; they would fit {} {}", x.a.rows, x.a.cols,
                            x.b.rows, x.b.cols, arguments.has(flag) ? "without" : "with", flag));
  }
  check_gemm_operands(problem.datapath.operation, x, problem.options);
}

}  // namespace

std::vector<Option> transpose_options() {
  return {{.name = "--transpose-a", .help = "A is given as K x M. Its scales and index are transposed too."},
          {.name = "--transpose-b", .help = "B is given as N x K, likewise."}};
}

std::vector<Option> gemm_input_options() {
  return join_options({operand_options(), transpose_options(), operand_format_options()});
}

std::vector<Option> schedule_options() {
  return {
      {.name = "--k-order",
       .value = "ORDER",
       .help = "How the kernel feeds k to lanes: isa, a run length per lane (Triton's kWidth), iree, flydsl, "
               "rocwmma, or a permutation such as 0-3,8-11,4-7,12-15. Default: the one that compilers agree on.",
       .heading = "Schedule"},
      {.name = "--swap-operands", .help = "The kernel passes B as the instruction's A, and A as its B."},
      {.name = "--split-k", .value = "PARTS", .help = "K is cut into parts, whose sums are added afterwards."},
      {.name = "--split-tile",
       .value = "K",
       .help = "The parts take turns, this many k at a time. Default: one run each."},
      {.name = "--reduction",
       .value = "ORDER",
       .help = "How the parts are added: ascending (the default), descending, tree, or a list such as 2,0,1,3."},
      {.name = "--collapse",
       .choices = {"per-tile", "hoisted"},
       .help = "When a VDMFMA's two chains are added. Default: per-tile."},
      {.name = "--c-entry",
       .choices = {"first", "after"},
       .help =
           "C is the first accumulator (the default), or is added after the sum (the default with --alpha or --beta).",
       .heading = "Epilogue"},
      {.name = "--alpha", .value = "NUMBER", .help = "D = alpha * sum + beta * C. Default: 1."},
      {.name = "--beta", .value = "NUMBER", .help = "Default: 1."},
      {.name = "--unfused", .help = "alpha * sum is rounded before the addition. Default: a fused multiply-add."},
      {.name = "--out-format", .value = "FORMAT", .help = "D is converted to this format. Default: the instruction's."},
      rounding_option(),
      {.name = "--overflow",
       .choices = {"infinity", "saturate"},
       .help = "What becomes of a value too large for that format. Default: infinity."},
  };
}

Option rounding_option() {
  return {.name = "--rounding", .choices = {"nearest-even", "toward-zero"}, .help = "Default: nearest-even."};
}

GemmOptions gemm_options_from(const Arguments& arguments) {
  return to_gemm_options(settings_from(arguments), command_line());
}

void note_idle_schedule_options(const Arguments& arguments) {
  if (settings_from(arguments).split_k == 1) note_unused(arguments, {"--split-tile", "--reduction"}, "K has one part");
}

Rounding rounding_from(const Arguments& arguments) {
  return find_rounding(arguments.text("--rounding", "nearest-even"));
}

GemmSize size_from(const Arguments& arguments, std::string_view option) {
  const std::vector<Index> sizes = arguments.sizes(option);
  if (sizes.size() != 3) {
    throw Error(fmt::format("{} takes MxNxK with sizes of at least 1, such as 512x512x512, not '{}'", option,
                            excerpt(arguments.text(option))));
  }
  for (std::size_t i = 0; i < 3; ++i) (void)tensor_bytes(kF32, std::array{sizes[i], sizes[(i + 1) % 3]}, option);
  return {sizes[0], sizes[1], sizes[2]};
}

GemmProblem random_problem(const Arguments& arguments) {
  const GemmOptions options = gemm_options_from(arguments);
  const Operation operation = with_format_options(arguments, operation_from(arguments), options.schedule.swap_operands);
  const GemmSize size = size_from(arguments, "--random");
  return {datapath_from(arguments, operation), options,
          to_tensors(generate_gemm(operation, size, {.seed = seed_from(arguments)}, options))};
}

GemmProblem problem_from(const Arguments& arguments, OperandTensors* as_read) {
  const GemmOptions options = gemm_options_from(arguments);
  const Operation operation = operation_from(arguments);
  if (!arguments.has("--a") || !arguments.has("--b")) throw Error("a GEMM needs both --a and --b");
  return problem_from(arguments, load_operands(arguments, operation, options, as_read));
}

GemmProblem problem_from(const Arguments& arguments, LoadedOperands loaded) {
  if (!arguments.has("--c")) check_without_c(settings_from(arguments), command_line());
  GemmProblem problem{.datapath = datapath_from(arguments, loaded.operation),
                      .options = gemm_options_from(arguments),
                      .inputs = {std::move(loaded.tensors)},
                      .transpose_a = arguments.has("--transpose-a"),
                      .transpose_b = arguments.has("--transpose-b")};
  try {
    check_operands(arguments, problem);
  } catch (const Error& error) {
    throw with_operand_files(error, arguments);
  }
  return problem;
}

}  // namespace wavemma
