// The kernel around the fast bodies. A thread computes 4 x 4 outputs: a quad of rows by a quad of columns.
// A workgroup copies its quads to shared memory a slab of slots at a time, and its threads run the body on that.
//
// A body has:
//
//     using Value;                    // An accumulator.
//     using Quad;                     // One of quads.h.
//     kThreads, kWorkgroups           // The size of a workgroup, and how many a multiprocessor should hold.
//     void run(const FastForm&, const Slab<Quad>&, Tile<Value>& sums);
#pragma once

#include <array>

#include "wavemma/sim/gemm/gpu/module/quads.h"

namespace wavemma::gpu {

template <class T>
using Tile = std::array<T, 16>;

[[nodiscard]] constexpr int row_of(int out) { return out / 4; }
[[nodiscard]] constexpr int col_of(int out) { return out % 4; }

template <class Visit>
WAVEMMA_LANE void for_each_output(const Visit& visit) {
  unroll<16>(visit);
}

/// A thread's quads of `depth` slots.
template <class Quad>
struct Slab {
  const Quad* a;
  const Quad* b;
  int first;  ///< Of the run's slots.
  int depth;
  bool is_last;
};

struct TileShape {
  int row_quads;  ///< Of a workgroup. Both are powers of two, and at least 2.
  int col_quads;
  int down;  ///< Workgroups for one product.
  int across;
  bool prefetches;  ///< Shared memory holds a second slab, which arrives while the first is used.
};

WAVEMMA_LANE void start_copies(std::byte* to, const std::byte* from, int bytes) {
#pragma unroll 1
  for (int at = 16 * threadIdx.x; at < bytes; at += 16 * blockDim.x)
    start_copy(reinterpret_cast<uint4*>(to + at), reinterpret_cast<const uint4*>(from + at));
}

template <class Body>
__global__ void __launch_bounds__(Body::kThreads, Body::kWorkgroups)
    multiply(const RunJob job, const Packed packed, const TileShape shape) {
  using Quad = typename Body::Quad;
  using Value = typename Body::Value;
  extern __shared__ uint4 shared_words[];
  const Outputs& outputs = job.outputs;

  // Workgroups go down bands of tiles, so that those that run together share their factors in the L2 cache.
  constexpr int kBand = 16;
  const int product = blockIdx.x / (shape.down * shape.across);
  const int tile = blockIdx.x % (shape.down * shape.across);
  const int band_top = tile / (kBand * shape.across) * kBand;
  const int band_height = min(kBand, shape.down - band_top);
  const int in_band = tile % (kBand * shape.across);
  const int first_row_quad = (band_top + in_band % band_height) * shape.row_quads;
  const int first_col_quad = in_band / band_height * shape.col_quads;
  const auto stage_of = [&](int slab) {
    const int stage = shape.prefetches ? slab % 2 : 0;
    return reinterpret_cast<std::byte*>(shared_words) + stage * (shape.row_quads + shape.col_quads) * packed.pitch;
  };
  const auto fetch = [&](int slab) {
    if (slab == packed.slabs) return;
    start_copies(stage_of(slab), packed.at(product, slab, first_row_quad),
                 min(shape.row_quads, packed.row_quads - first_row_quad) * packed.pitch);
    start_copies(stage_of(slab) + shape.row_quads * packed.pitch,
                 packed.at(product, slab, packed.row_quads + first_col_quad),
                 min(shape.col_quads, packed.col_quads - first_col_quad) * packed.pitch);
  };
  fetch(0);

  // Four neighbouring lanes take 2 x 2 quads, which halves the cycles of a 16-byte read from shared memory.
  const int square = threadIdx.x / 4;
  const int row_quad = square / (shape.col_quads / 2) * 2 + threadIdx.x / 2 % 2;
  const int col_quad = square % (shape.col_quads / 2) * 2 + threadIdx.x % 2;
  const int row = 4 * (first_row_quad + row_quad);
  const int col = 4 * (first_col_quad + col_quad);
  const bool computes = row_quad < shape.row_quads && row < outputs.row_count && col < outputs.col_count;
  const auto for_each_number = [&](const auto& visit) {
    for_each_output([&](int out) {
      const int i = row_of(out);
      const int j = col_of(out);
      if (computes && row + i < outputs.row_count && col + j < outputs.col_count)
        visit(out, (product * outputs.row_count + row + i) * outputs.col_count + col + j);
    });
  };

  Tile<Value> sums{};
  if (job.in.words != nullptr) {
    const SumCodes in(job.in);
    for_each_number([&](int out, unsigned number) { sums[out] = in.load<Value>(number); });
  }
  Body body;
  for (int slab = 0; slab < packed.slabs; ++slab) {
    wait_for_copies();
    __syncthreads();
    if (shape.prefetches) fetch(slab + 1);
    if (computes) {
      const int first = slab * packed.depth;
      body.run(job.form,
               {.a = reinterpret_cast<const Quad*>(stage_of(slab) + row_quad * packed.pitch),
                .b = reinterpret_cast<const Quad*>(stage_of(slab) + (shape.row_quads + col_quad) * packed.pitch),
                .first = first,
                .depth = min(packed.depth, job.slots() - first),
                .is_last = slab + 1 == packed.slabs},
               sums);
    }
    if (shape.prefetches) continue;
    __syncthreads();
    fetch(slab + 1);
  }
  const SumCodes results(job.out);
  for_each_number([&](int out, unsigned number) { results.store(number, sums[out]); });
}

}  // namespace wavemma::gpu
