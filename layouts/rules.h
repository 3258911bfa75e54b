// The layout rules, one per family. A rule is a formula as the ISA guides give it; layout_of samples it at each bit.
#pragma once

#include "wavemma/layouts/layout.h"

namespace wavemma::rules {

/// An element, in terms that let A and B share a formula.
struct Place {
  int block;
  int x;  ///< m; for B and its scales, n.
  int q;  ///< k, a stored value's number or a K block; for C and D, n.
};

using Rule = Position (*)(const Operation& operation, Operand operand, Place place);

Position mfma(const Operation& operation, Operand operand, Place place);
Position rdna3(const Operation& operation, Operand operand, Place place);
Position rdna4(const Operation& operation, Operand operand, Place place);
Position cdna5(const Operation& operation, Operand operand, Place place);
Position iree_virtual(const Operation& operation, Operand operand, Place place);

/// Runs of `run` consecutive q are dealt in turn to `groups` groups of lanes. Gives q's group (as `lane`) and its item.
constexpr Position deal(int q, int run, int groups) { return {q / run % groups, q % run + run * (q / (run * groups))}; }

}  // namespace wavemma::rules
