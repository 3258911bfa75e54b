// Decodes A and B for a fast body, in the order of the pass. Infinities and NaNs are packed as zeros, and are noted in
// their line's range.
#pragma once

#include "wavemma/layouts/sparsity.h"
#include "wavemma/sim/gemm/gpu/module/quads.h"

namespace wavemma::gpu {

/// The product that a slot belongs to; if a pair shares four slots, one of the two.
WAVEMMA_LANE int product_in_slot(const RunJob& job, int slot) {
  const int p = job.form.spread == 3 ? slot / 3 : slot >> (job.form.spread / 2);
  if (job.form.interleaved_groups == 1) return p;
  const int in_step = p & (job.step_length - 1);
  const int size = job.step_length / job.form.interleaved_groups;
  return p - in_step + in_step % size * job.form.interleaved_groups + in_step / size;
}

/// A sparse A's factor in a slot. `collides` is set if two stored values would share one.
WAVEMMA_LANE Number spread_factor(const RunJob& job, const Factors& factors, int p, int position, bool& collides) {
  if (job.form.spread == 2) {
    p &= ~1;
    collides = collides || factors.position(p) == factors.position(p + 1);
    if (factors.position(p) != position) ++p;
  }
  return factors.position(p) == position ? factors.at(p, p) : Number{};
}

WAVEMMA_LANE void widen_range(LineRange& all, const LineRange& more) {
  atomicMax(&all.top, more.top);
  atomicMax(&all.bottom, more.bottom);
  if (more.special_end == 0) return;
  atomicMax(&all.first_special, more.first_special);
  atomicMax(&all.special_end, more.special_end);
}

/// A thread takes one slab of one line.
template <class Quad>
__global__ void __launch_bounds__(128) pack(const RunJob job, const Packed packed, const Screening screening) {
  const Outputs& outputs = job.outputs;
  const FastForm& form = job.form;
  const unsigned lines = 4 * (packed.row_quads + packed.col_quads);
  const auto number = static_cast<unsigned>(thread_number());
  const int product = number / lines / packed.slabs;
  if (product >= outputs.product_count) return;
  const int slab = number / lines % packed.slabs;
  const int place = number % lines;
  const bool is_a = place < 4 * packed.row_quads;
  const int line = is_a ? place : place - 4 * packed.row_quads;
  const int count = is_a ? outputs.row_count : outputs.col_count;
  std::byte* const quads = packed.at(product, slab, place / 4);
  reinterpret_cast<int*>(quads + packed.pitch - 16)[line % 4] = 0;

  // The lines that fill up the last quad repeat the last line.
  const Factors factors(job, outputs.products[product], is_a,
                        (is_a ? outputs.rows : outputs.cols)[min(line, count - 1)]);
  typename Quad::Writer writer;
  LineRange range{};
  bool collides = false;
  Number scale;
#pragma unroll 1
  for (int at = 0, slot = slab * packed.depth; at < packed.depth; ++at, ++slot) {
    Number factor;
    if (slot < job.slots()) {
      const int p = product_in_slot(job, slot);
      // Every block of scales has a multiple of 16 products.
      if (at % 16 == 0) scale = factors.scale(p);
      // Of two ascending positions, the first is not 3 and the second not 0.
      const int position = form.spread == 3 ? slot % 3 + p % 2 : slot % 4;
      factor = job.sparse && is_a ? spread_factor(job, factors, p, position, collides)
                                  : factors.at(job.sparse ? static_cast<int>(expanded_k(p, position)) : p, p);
      if (job.scale_block != 0) factor = multiply(factor, scale);
    }
    if (!factor.is_finite()) {
      const int instruction = slot / form.instruction_slots;
      range.first_special = max(range.first_special, LineRange::kBias - instruction);
      range.special_end = instruction + 1;
      factor = {};
    }
    if (form.body == BodyKind::kTree) factor = flush_input(FlushedTreeStep{}, factor);
    if (form.body == BodyKind::kOnesComplement) factor = flush_input(OnesComplementStep{}, factor);
    if (!factor.is_zero()) {
      range.top = max(range.top, LineRange::kBias + factor.leading_exponent() + 1);
      range.bottom = max(range.bottom, LineRange::kBias - factor.unit_exponent());
    }
    writer.put(form, {factor, at, line % 4, is_a, factors.format(), scale.exponent}, reinterpret_cast<Quad*>(quads));
  }
  if (collides) range.top = 4 * LineRange::kBias;
  if (line < count) widen_range(screening.range(outputs, product, is_a, line), range);
}

}  // namespace wavemma::gpu
