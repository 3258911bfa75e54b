// The scalar steps on a GPU: for models without a fast body, and for the outputs that one has to decline.
#pragma once

#include "wavemma/layouts/sparsity.h"
#include "wavemma/sim/gemm/gpu/module/operands.h"

namespace wavemma::gpu {

/// Marks a declined output whose finite sums cannot overflow. An infinity or a NaN then decides it, whatever they are.
inline constexpr std::uint32_t kOnlySpecials = 1U << 31;

WAVEMMA_LANE std::array<LineRange, 2> ranges_of(const RunJob& job, const Screening& screening, const Output& output) {
  return {screening.range(job.outputs, output.product, true, output.i),
          screening.range(job.outputs, output.product, false, output.j)};
}

/// Lists the outputs for which the fast body's result does not hold.
__global__ void __launch_bounds__(256) screen(const RunJob job, const Screening screening) {
  if (thread_number() >= job.outputs.count()) return;
  const auto number = static_cast<std::uint32_t>(thread_number());
  const auto [a, b] = ranges_of(job, screening, Output(job.outputs, number));
  const FastForm& form = job.form;
  const bool is_integer = form.body == BodyKind::kInteger;
  const double c = is_integer ? 0 : SumCodes(job.in).load<double>(number);
  const double d = is_integer ? 0 : SumCodes(job.out).load<double>(number);

  // The exact bodies give no -0. It takes one in C, or a sum that underflows.
  const bool may_underflow =
      2 * LineRange::kBias - a.bottom - b.bottom < form.least_unit || job.out.format != job.in.format;
  const bool sign_in_doubt = form.loses_negative_zero && d == 0 && (may_underflow || (c == 0 && sign_of(c) != 0));
  const bool fails = a.top + b.top - 2 * LineRange::kBias > form.top || (isfinite(c) && isnan(d)) || sign_in_doubt;
  if (!fails && isfinite(c) && a.special_end == 0 && b.special_end == 0) return;

  const bool may_overflow = !is_integer && isfinite(c) && job.in.format->max_exponent() < form.top;
  const bool only_specials = !fails && !may_overflow && !job.rules.saturate_specials;
  screening.declined[atomicAdd(screening.declined_count, 1U)] = number | (only_specials ? kOnlySpecials : 0);
}

/// The Numbers of shared memory that a thread of `define` needs. The one more puts neighbours in different banks.
[[nodiscard]] constexpr int numbers_per_thread(const RunJob& job) { return 2 * job.step_length + 1; }

WAVEMMA_LANE void define_output(const RunJob& job, const Screening& screening, std::uint32_t number, bool only_specials,
                                Number* scratch) {
  const Output output(job.outputs, number);
  const Product& product = job.outputs.products[output.product];
  const Factors row(job, product, true, job.outputs.rows[output.i]);
  const Factors col(job, product, false, job.outputs.cols[output.j]);
  int first_needed = 0;
  int needed_end = job.instructions;
  if (only_specials) {
    const auto [a, b] = ranges_of(job, screening, output);
    first_needed = LineRange::kBias - max(a.first_special, b.first_special);
    needed_end = max(a.special_end, b.special_end);
  }

  StepRules rules = job.rules;
  const bool nan_stays = !has_payloads(rules.nans) && !rules.saturate_specials;
  const int last = job.instructions - 1;
  Code sum = load_sum(job.in, number);
  for (int instruction = min(first_needed, last); instruction <= last; ++instruction) {
    if (instruction >= needed_end || (nan_stays && decode(*rules.c, sum).is_nan())) instruction = last;
    rules.d = instruction == last ? job.rules.d : rules.c;
    sum = rules.run(job.products, rules.signs.apply_to_c(*rules.c, sum), [&](int first, int length) {
      for (int at = 0, p = instruction * job.products + first; at < length; ++at, ++p) {
        scratch[at] = row.scaled_at(p, p);
        scratch[length + at] = col.scaled_at(job.sparse ? static_cast<int>(expanded_k(p, row.position(p))) : p, p);
      }
      return StepInputs{{scratch, scratch + length}, {scratch + length, scratch + 2 * length}};
    });
  }
  // A sparse A may have met none of B's special values. Then the fast body's result holds.
  if (only_specials && decode(*rules.d, sum).is_finite()) return;
  store_sum(job.out, number, sum);
}

/// Computes the declined outputs; all of them if there is no fast body.
__global__ void __launch_bounds__(128) define(const RunJob job, const Screening screening) {
  extern __shared__ uint4 shared_words[];
  Number* const scratch = reinterpret_cast<Number*>(shared_words) + threadIdx.x * numbers_per_thread(job);
  const bool all = job.form.body == BodyKind::kNone;
  const std::int64_t count = all ? job.outputs.count() : *screening.declined_count;
  for (std::int64_t at = thread_number(); at < count; at += std::int64_t{gridDim.x} * blockDim.x) {
    const auto entry = all ? static_cast<std::uint32_t>(at) : screening.declined[at];
    define_output(job, screening, entry & ~kOnlySpecials, (entry & kOnlySpecials) != 0, scratch);
  }
}

}  // namespace wavemma::gpu
