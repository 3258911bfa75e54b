#include "wavemma/io/tensors/broadcast.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wavemma/support/error.h"

namespace wavemma {

std::span<const Index> batch_dimensions(const Tensor& tensor, std::size_t inner) {
  return std::span(tensor.shape).first(tensor.shape.size() - std::min(tensor.shape.size(), inner));
}

void broadcast_with(std::vector<Index>& common, std::span<const Index> own, std::string_view name) {
  const auto agree = [](Index x, Index y) { return x == y || x == 1 || y == 1; };
  const auto shared = std::min(std::ssize(own), std::ssize(common));
  if (!std::equal(own.rbegin(), own.rbegin() + shared, common.rbegin(), agree)) {
    throw Error(fmt::format("{} has {} batches, but the operands before it have {}; each size must be the same, or 1",
                            name, shape_text(own), shape_text(common)));
  }
  common.insert(common.begin(), own.size() - shared, 1);
  const std::span<Index> sizes = std::span(common).last(own.size());
  std::ranges::transform(own, sizes, sizes.begin(), [](Index x, Index y) { return x == 1 ? y : x; });
  (void)tensor_bytes(kU8, common, "the batches together");
}

Index own_batch(std::span<const Index> own, std::span<const Index> common, Index batch) {
  if (std::ranges::equal(own, common)) return batch;
  Index number = 0;
  Index weight = 1;
  for (auto size = own.rbegin(), whole = common.rbegin(); size != own.rend() && batch != 0; ++size, ++whole) {
    if (*size != 1) number += batch % *whole * weight;
    batch /= *whole;
    weight *= *size;
  }
  return number;
}

void append_batch(Tensor& all, Matrix more) {
  if (all.bytes.empty()) {
    all.bytes = std::move(more).release();
    all.bytes.reserve(entries_in(all.shape) * all.format->storage_bytes());
  } else {
    all.bytes.append(more.bytes());
  }
}

}  // namespace wavemma
