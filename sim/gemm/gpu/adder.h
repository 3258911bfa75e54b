// Takes a block's outputs through a Plan's walk. Each of its moves is a job for the GPU, on all of them at once.
#pragma once

#include <algorithm>
#include <map>

#include "wavemma/sim/gemm/gpu/gpu_gemm.h"
#include "wavemma/sim/gemm/gpu/memory.h"
#include "wavemma/sim/gemm/plan.h"

namespace wavemma::gpu {

/// Serves all blocks of one GEMM, one after another.
class Adder {
 public:
  struct Sum {
    Buffer<std::byte> words;  ///< Null while all are 0.
    const Format* format;
  };

  Adder(Queue& queue, const Datapath& datapath, const Plan& plan, const GemmOptions& options);

  [[nodiscard]] const FormatTable& formats() const { return formats_; }
  /// The most memory that the walk takes for a block of this shape.
  [[nodiscard]] double bytes_needed(Index products, Index rows, Index cols) const;
  /// The bytes that a block may take.
  [[nodiscard]] double budget() const { return budget_; }
  void lower_budget(std::size_t bytes) { budget_ = std::min(budget_, static_cast<double>(bytes)); }

  /// Computes the outputs, whose rows are of one class, and stores them where `destination` says.
  void compute(const Outputs& outputs, Index row_class, ElementJob destination, const Format& d_format);
  /// Waits for the GPU, and returns the Fault that it met, or 0.
  [[nodiscard]] std::uint32_t fault() const;

 private:
  friend Plan;  // Its walk calls these.
  [[nodiscard]] Sum start(Index part);
  [[nodiscard]] Sum zero() const { return {{}, instruction_.c}; }
  void run(const Stretch& stretch, Sum& sum);
  void add(Sum& sum, Sum more);
  void promote(Sum& total, Sum sum, Index k);
  void round(Sum& sum, const Format& format);

  /// A Pass on the GPU.
  struct Lists {
    Buffer<Index> a_k;
    Buffer<Index> b_k;
    Buffer<Index> scale_blocks;
  };

  const Lists& lists_of(const Pass& pass);
  /// A run is cut into pieces, whose packed factors take about half of the budget.
  [[nodiscard]] Index slots_at_a_time(double lines) const;
  void run_instructions(const Lists& lists, Index first, Index end, const Format& format, Sum& sum);
  [[nodiscard]] SumView view_of(const Sum& sum) const;
  [[nodiscard]] Sum new_sum(const Format& format) const;
  /// Completes and runs a job that gives sums of this format.
  [[nodiscard]] Sum apply(ElementJob job, const Format& format);

  Queue& queue_;
  const Datapath& datapath_;
  const Instruction& instruction_;
  const Plan& plan_;
  const GemmOptions& options_;
  FormatTable formats_;
  Buffer<std::uint32_t> fault_;
  FastForm form_;
  std::map<const Pass*, Lists> lists_;
  Outputs outputs_;
  double budget_ = kGpuBlockBytes;
};

}  // namespace wavemma::gpu
