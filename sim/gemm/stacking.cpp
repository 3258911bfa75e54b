#include "wavemma/sim/gemm/stacking.h"

#include <cstdint>
#include <tuple>

namespace wavemma {
namespace {

using OperandField = MatrixView GemmOperands::*;

/// How many bytes each product's operand lies after the one before it; nothing unless that is always the same, and
/// they are alike otherwise.
std::optional<Index> even_spacing(std::span<const GemmOperands> batch, OperandField field) {
  const auto address = [&](std::size_t product) {
    return static_cast<Index>(reinterpret_cast<std::uintptr_t>((batch[product].*field).data));
  };
  const auto form = [](const MatrixView& x) {
    return std::tie(x.format, x.rows, x.cols, x.row_stride, x.col_stride, x.pairs);
  };
  const Index spacing = address(1) - address(0);
  for (std::size_t product = 1; product < batch.size(); ++product) {
    if (form(batch[product].*field) != form(batch[0].*field) || address(product) - address(product - 1) != spacing)
      return {};
  }
  return spacing;
}

}  // namespace

std::optional<GemmOperands> stack_rows(std::span<const GemmOperands> batch, const Plan& plan,
                                       const GemmOptions& options) {
  if (batch.size() < 2 || options.rows || options.schedule.swap_operands || plan.row_classes() > 1 || plan.float_scales)
    return {};
  if (even_spacing(batch, &GemmOperands::b) != 0 || even_spacing(batch, &GemmOperands::scale_b) != 0) return {};
  GemmOperands stacked = batch.front();
  for (const OperandField field : {&GemmOperands::a, &GemmOperands::c, &GemmOperands::index, &GemmOperands::scale_a}) {
    const std::optional<Index> spacing = even_spacing(batch, field);
    if (!spacing) return {};
    MatrixView& view = stacked.*field;
    if (!view.present()) continue;
    const Index size = view.format->storage_bytes();
    if (view.rows == 1) view.row_stride = *spacing / size;
    if (view.rows * view.row_stride * size != *spacing) return {};
    view.rows *= std::ssize(batch);
  }
  return stacked;
}

}  // namespace wavemma
