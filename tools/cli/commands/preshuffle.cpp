#include <fmt/core.h>

#include "tools/cli/input/options.h"
#include "tools/cli/output/saving.h"
#include "wavemma/io/tensors/tensor_file.h"

namespace wavemma {
namespace {

struct PreshuffleArgs {
  std::string input;
  Preshuffle order = Preshuffle::kWeights16;
  bool inverse = false;
  std::string output;
};

Exit run_preshuffle(const PreshuffleArgs& args) {
  check_tensor_outputs({&args.output, 1});
  const Tensor source = read_tensor(args.input);
  const Tensor result = preshuffle(source, args.order, args.inverse);
  save_tensors({{args.output, result}});
  if (!is_standard_output(args.output)) {
    fmt::print("{} {} -> {}\n", shape_text(source.shape), source.format->name, shape_text(result.shape));
  }
  return Exit::kSuccess;
}

}  // namespace

void declare_preshuffle(CommandLine& line) {
  line.describe("Store weights or MX scales in the order that a kernel loads them",
                "The input's rows run along k: N x K for weights, and M or N x K/32 for scales, which are padded to "
                "whole tiles with 1. No code changes.");
  line.example("Weights for aiter's pre-shuffled GEMMs", "preshuffle a.npy --order weights-16 -o shuffled.npy");

  PreshuffleArgs& args = line.runs(run_preshuffle);
  line.add("INPUT", args.input, "A tensor file.").file(FileUse::kReadTensor).required();
  line.add(fmt::format("--order {}", kPreshuffleNames), args.order,
           "Weights in tiles of 16 or 32 rows; scales for the 16x16 or 32x32 instructions; or scales-16 with aiter's "
           "padding to 256 rows.")
      .required();
  line.add("--inverse", args.inverse, "Undo that order. Any padding stays.");
  line.add("-o,--output TENSOR", args.output, "Where the result goes; - is text on standard output.")
      .file(FileUse::kWriteTensor)
      .required();
}

}  // namespace wavemma
