#include "wavemma/validation/probe/subject.h"

#include <fmt/core.h>

#include <utility>

#include "wavemma/io/tensors/tensor.h"
#include "wavemma/support/error.h"

namespace wavemma::probing {
namespace {

void check_factor(Factor factor, const MatrixView& like) {
  if (!like.present()) return;
  const std::string_view name = kFactorNames[factor];
  if (like.rows < 1 || like.cols < 1 || like.rows > INT32_MAX / like.cols)
    throw Error(fmt::format("{} is {}x{}; a probe needs from 1 to 2^31 entries", name, like.rows, like.cols));
  const bool is_scale = factor >= kScaleOfA;
  if (!holds_exactly(*like.format, is_scale ? 4 : 3) ||
      (is_scale && (like.format->is_integer() || like.format->width() > 32)))
    throw Error(fmt::format("{} cannot be {}; if it holds raw codes, name their format", name, like.format->name));
}

}  // namespace

const MatrixView& factor_of(const GemmOperands& operands, Factor factor) {
  return *std::array{&operands.a, &operands.b, &operands.scale_a, &operands.scale_b}[factor];
}

GemmOperands view_of(const Inputs& inputs) {
  return {.a = inputs[kValueA], .b = inputs[kValueB], .scale_a = inputs[kScaleOfA], .scale_b = inputs[kScaleOfB]};
}

bool holds_exactly(const Format& format, double value) { return to_double(format, encode(format, value)) == value; }

void set_in_line(Inputs& inputs, Factor factor, Index line, Index along, Code code) {
  const bool is_row = factor == kValueA || factor == kScaleOfA;
  inputs[factor].set(is_row ? line : along, is_row ? along : line, code);
}

Subject::Subject(const BlackBox& kernel, const ScaleBlock& stated, Progress progress)
    : m(kernel.like.a.rows),
      n(kernel.like.b.cols),
      k(kernel.like.a.cols),
      kernel_(kernel),
      progress_(std::move(progress)) {
  const GemmOperands& x = kernel.like;
  if (!x.a.present() || !x.b.present() || !kernel.run) throw Error("a probe needs a kernel, and the shapes of A and B");
  if (x.c.present() || x.index.present()) throw Error("a probe takes a dense GEMM without C");
  if (x.b.rows != k) throw Error(fmt::format("A is {}x{} and B is {}x{}, so their K differ", m, k, x.b.rows, n));
  for (const Factor factor : kFactors) check_factor(factor, like(factor));
  constexpr double kBytesPerEntry = 48;  // Several inputs and outputs at a time, some in f64.
  check_memory(kBytesPerEntry * (static_cast<double>(m * k + k * n) + static_cast<double>(m) * static_cast<double>(n)),
               fmt::format("probing a {}x{}x{} GEMM", m, n, k));
  blocks = {fit_blocks("scale_a", x.scale_a, x.a, stated.m, stated.k),
            fit_blocks("scale_b", x.scale_b, x.b, stated.k, stated.n).transposed()};
  of_zeros = run(uniform(0));
}

Inputs Subject::uniform(double value) const {
  Inputs inputs;
  for (const Factor factor : kFactors) {
    if (!like(factor).present()) continue;
    const Code code = encode(*like(factor).format, factor < kScaleOfA ? value : 1.0);
    inputs[factor] = matrix_like(like(factor), [&](Index, Index) { return code; });
  }
  return inputs;
}

Matrix Subject::run(const Inputs& inputs) {
  report_progress();
  ++runs;
  Matrix d = kernel_.run(view_of(inputs));
  if (!d.present() || d.rows() != m || d.cols() != n)
    throw Error(fmt::format("the kernel's output is {}x{}, but A x B is {}x{}", d.rows(), d.cols(), m, n));
  const Format& format = d.format();
  if (of_zeros.present() && format != of_zeros.format())
    throw Error(fmt::format("the kernel's output was {}, and is now {}", of_zeros.format().name, format.name));
  if (!format.is_signed || format.width() < 16) {
    throw Error(fmt::format("the kernel's output is {}; a probe needs signed numbers of 16 bits or more", format.name));
  }
  return d;
}

void Subject::report_progress() const {
  // How many runs are needed is not known beforehand. Few kernels take more than K.
  if (progress_ && !progress_(static_cast<double>(runs) / static_cast<double>(runs + k))) throw Cancelled();
}

}  // namespace wavemma::probing
