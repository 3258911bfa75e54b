// The arithmetic around the instructions, a thread for each output. The rules are those of the CPU.
#pragma once

#include "wavemma/sim/gemm/gpu/module/operands.h"

namespace wavemma::gpu {

WAVEMMA_LANE float scale_of(const MatrixView& scales, const ScalePlace& place, Index line) {
  if (scales.format == nullptr || scales.cols == 0) return 1;
  return __uint_as_float(to_f32_code(*scales.format, Line(scales, line / place.block_lines).at(place.column)));
}

WAVEMMA_LANE void store_element(const ElementJob& job, const Output& output, Code code) {
  const Index at =
      output.product * job.product_stride + job.row_places[output.i] * job.row_stride + output.j * job.col_stride;
  const int bytes = job.epilogue.d_format->storage_bytes();
  if (bytes == 1) reinterpret_cast<std::uint8_t*>(job.d)[at] = code;
  if (bytes == 2) reinterpret_cast<std::uint16_t*>(job.d)[at] = code;
  if (bytes == 4) reinterpret_cast<std::uint32_t*>(job.d)[at] = code;
  if (bytes == 8) reinterpret_cast<Code*>(job.d)[at] = code;
}

__global__ void __launch_bounds__(256) map_elements(const ElementJob job) {
  if (thread_number() >= job.outputs.count()) return;
  const auto number = static_cast<unsigned>(thread_number());
  const Output output(job.outputs, number);
  const Product& product = job.outputs.products[output.product];
  const Index row = job.outputs.rows[output.i];
  const Index col = job.outputs.cols[output.j];
  const Code x = load_sum(job.x, number);
  const Code y = load_sum(job.y, number);
  const Code c = job.reads_c ? Line(product.c, row).at(col) : 0;
  if (job.reads_c && c > product.c.format->code_mask()) *job.fault = kWideCode;

  using enum ElementJob::Kind;
  if (job.kind == kStart) {
    const bool converts = job.reads_c && product.c.format != job.out.format;
    store_sum(job.out, number, converts ? to_f32_code(*product.c.format, c) : job.reads_c ? c : job.empty);
  } else if (job.kind == kAdd) {
    const Format& working = *job.out.format;
    const Code left = convert_code(*job.x.format, working, x);
    const Code right = convert_code(*job.y.format, working, y);
    store_sum(job.out, number,
              with_working_type(working, [&]<class T>(T) { return add_native<T>(working, left, right); }));
  } else if (job.kind == kPromote) {
    store_sum(job.out, number,
              promoted_code(job.scale_rule, x, to_f32_code(*job.y.format, y),
                            scale_of(product.scale_a, job.scale_a, row), scale_of(product.scale_b, job.scale_b, col)));
  } else if (job.kind == kRound) {
    store_sum(job.out, number, rounded_through(*job.format, convert_code(*job.x.format, *job.out.format, x)));
  } else {
    const EpilogueRule& epilogue = job.epilogue;
    const Code value = epilogue.unrounded(x, c);
    if (!epilogue.d_format->has_nan() && decode(epilogue.unrounded_format(), value).is_nan()) *job.fault = kNanInD;
    store_element(job, output, epilogue.rounded(value));
  }
}

}  // namespace wavemma::gpu
