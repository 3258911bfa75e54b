// The fast twins of the steps, written once for the CPU's SIMD kernels and for the GPU's.
//
// They compute in f64, whose range holds every product of the matrix formats. A value is cut on a grid by adding it to
// an *anchor*: a double so large that its last bit is that grid. A directed rounding does the cutting, within the
// multiply-add, and subtracting the anchor again is exact. So an anchor's fraction does not matter, as long as no sum
// carries it into another binade.
//
// This file has no guard. It is included within the namespace of one kind of lane, which first defines `Doubles`,
// WAVEMMA_LANE for functions, WAVEMMA_INLINE for lambdas, and these:
//
//     unroll
//     add_down, fma_down, add_toward_zero, fma_toward_zero, flushed_sum
//     negated, magnitude_of, with_sign_of, binade_of, larger_binade, times_power, anchor_for, zero_if_lower
//
// A *block* is an array of outputs. A *group* is some of their products, and has:
//
//     a(out, p), b(out, p)       // The factors of product p.
//     for_each_product(visit)    // Calls visit(out, a, b).
//
// *Nudged* factors are a little too large in magnitude, and a nudged zero is only far below every grid. So no product
// lies on a grid, and none passes a point of one. Flooring such a product gives its ones' complement if it is negative:
// -2 and -2.5 become -3, and -0 becomes -1. One unit more is then the product cut toward zero.

/// block[out] = compute(out).
template <class T, std::size_t kOutputs, class Compute>
WAVEMMA_LANE void update(std::array<T, kOutputs>& block, const Compute& compute) {
  unroll<kOutputs>([&](int out) WAVEMMA_INLINE { block[out] = compute(out); });
}

/// The sum of a FlushedTreeStep's products, from `first` on.
template <int kCount, class Product>
WAVEMMA_LANE auto tree_sum(const Product& product, int first = 0) {
  if constexpr (kCount == 1) {
    return product(first);
  } else {
    return flushed_sum(tree_sum<kCount / 2>(product, first), tree_sum<kCount / 2>(product, first + kCount / 2));
  }
}

/// Floors each product on the grid of the anchor within its sum.
template <class Products, class Block>
WAVEMMA_LANE void add_floored(const Products& group, Block& sums) {
  group.for_each_product([&](int out, Doubles a, Doubles b) WAVEMMA_INLINE { sums[out] = fma_down(a, b, sums[out]); });
}

/// Sums a group on the grids of its `own` anchors, and floors that on those of the step, which are within `sums`.
/// A FlooredStep `starts` from those anchors. An AlignedStep has nudged factors, and starts one unit above them for
/// each negative product.
template <class Products, class Block>
WAVEMMA_LANE void add_group(const Products& group, const Block& own, Block starts, Block& sums) {
  add_floored(group, starts);
  update(sums, [&](int out) WAVEMMA_INLINE { return add_down(starts[out] - own[out], sums[out]); });
}

/// c, or 0 if an AlignedStep's accumulator_cutoff discards it. The anchor lies `binades` above the least c that counts.
WAVEMMA_LANE Doubles unless_cut_off(Doubles c, Doubles least_binade, Doubles anchor, int binades) {
  return zero_if_lower(larger_binade(binade_of(c), least_binade), times_power(binade_of(anchor), -binades), c);
}

/// Ends an AlignedStep. `products` has the anchor within it, and c is floored on the same grid. The total is then
/// floored to sum_bits, with `sum_anchor` times its binade; round(total, binade) has to take that anchor away.
///
/// A c that is too large for the anchor is on its grid already. The anchor's last four bits must be clear: then the
/// first addition is inexact only beside a c that the products cannot change, and that the rounding restores.
template <class Round>
WAVEMMA_LANE Doubles add_aligned_accumulator(Doubles c, Doubles anchor, Doubles products, Doubles least_binade,
                                             Doubles sum_anchor, const Round& round) {
  const Doubles total = add_down(add_down(c, negated(anchor)), products);
  const Doubles binade = larger_binade(binade_of(total), least_binade);
  return round(fma_down(binade, sum_anchor, total), binade);
}

/// A FlooredStep's group of two. The larger product lies on the pair's grid, and the step's is no finer, so one floor
/// does.
template <class Products, class Block>
WAVEMMA_LANE void add_floored_pair(const Products& pair, Block& sums) {
  update(sums, [&](int out) WAVEMMA_INLINE {
    return add_down(fma_down(pair.a(out, 0), pair.b(out, 0), pair.a(out, 1) * pair.b(out, 1)), sums[out]);
  });
}

/// A OnesComplementStep of nudged factors, which leaves its anchors within `c`. They have c's sign, so rounding toward
/// zero complements the products of the other sign.
template <class Products, class Block>
WAVEMMA_LANE void add_ones_complement(const Products& pair, const Block& anchors, Block& c) {
  update(c, [&](int out) WAVEMMA_INLINE { return add_toward_zero(c[out], anchors[out]); });
  pair.for_each_product([&](int out, Doubles a, Doubles b) WAVEMMA_INLINE { c[out] = fma_toward_zero(a, b, c[out]); });
}

/// RDNA's bf16 result, from its f32 one.
WAVEMMA_LANE Doubles truncated_to_bf16(Doubles x, Doubles least_binade) {
  constexpr int kFractionBits = 7;
  const Doubles anchor = anchor_for(larger_binade(binade_of(x), least_binade), kFractionBits);
  return with_sign_of(x, add_down(magnitude_of(x), anchor) - anchor);
}
