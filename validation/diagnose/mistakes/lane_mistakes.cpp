// Lanes that are absent, that repeat others where they should not, or that do not where they should.
//
// Which k a lane holds depends on the kernel's order, so each is tried for every bit of k that a lane may give.

#include <fmt/core.h>

#include <algorithm>

#include "wavemma/layouts/layout.h"
#include "wavemma/validation/diagnose/mistakes/mistakes.h"

namespace wavemma::diagnosis {
namespace {

constexpr int kHalfWave = 16;

/// The side that the instruction takes as its A.
int first_side(const GemmTest& test) { return test.operand_of(kSideA) == Operand::kA ? kSideA : kSideB; }

/// The bits of k within two instructions, the highest within one first.
std::vector<Index> lane_bits_of_k(const GemmTest& test) {
  std::vector<Index> bits;
  for (Index bit = test.instruction().k / 2; bit > 0; bit /= 2) bits.push_back(bit);
  if (test.intended.k > test.instruction().k) bits.push_back(test.instruction().k);
  return bits;
}

std::string kept_k(Index bit, Index runs = 2) {
  return fmt::format("k = {} of every {}", map_text([](Index k) { return k; }, bit), runs * bit);
}

void add_needless_replication(const GemmTest& test, Mistakes& mistakes) {
  const PossibleCause cause{
      CauseKind::kNeedlessReplication, "",
      "Give each group of lanes its own k: only some targets want A and B repeated across the wave. "
      "`wavemma layout --operand a` shows the rule."};
  for (const Index bit : lane_bits_of_k(test)) {
    if (bit == test.instruction().k) continue;
    const auto source = [bit](Index k) { return k & ~bit; };
    Mistake both{cause, [=](Dataflow& flow) { flow.move_k(source, flow.k); }, 4 * bit >= test.instruction().k};
    both.cause.explanation =
        fmt::format("Lanes repeat each other's k: {} count twice, and the rest are lost.", kept_k(bit));
    mistakes.push_back(both);
    for (const int side : kSides) {
      mistakes.push_back({cause, [=](Dataflow& flow) { flow.move_k(side, source, flow.k); }});
      mistakes.back().cause.explanation =
          fmt::format("In {}, lanes repeat each other's k: they all hold {}.", side_name(side), kept_k(bit));
    }
  }
  // No lane group has its own k.
  for (Index run = test.instruction().k / 4; run > 0; run /= 2) {
    const Index mask = test.instruction().k - run;
    mistakes.push_back({cause, [=](Dataflow& flow) { flow.move_k([=](Index k) { return k & ~mask; }, flow.k); }});
    mistakes.back().cause.explanation =
        fmt::format("Lanes repeat each other's k: of every {}, only the first {} are used.", test.instruction().k, run);
  }
}

/// The model gives each output the copies of A and B in its own group of lanes.
void add_missing_replication(const GemmTest& test, const Layout& d, Mistakes& mistakes) {
  const int side = first_side(test);
  std::vector<Index> groups(d.rows());
  for (int row = 0; row < d.rows(); ++row) groups[row] = d.position_of({.row = row}).lane / kHalfWave;
  const auto group_of = [groups](Index row) { return groups[row % std::ssize(groups)]; };
  const auto cause = [](std::string_view how) {
    return PossibleCause{
        CauseKind::kNoReplication,
        fmt::format("The lanes from 16 on do not repeat lanes 0-15 of A and B: {}. AMD defines no result for "
                    "that; the output is what it would be if each group of 16 lanes used its own copy.",
                    how),
        "Load the same row of A and column of B, with all their k, into every group of 16 lanes."};
  };
  const auto add = [&](std::string_view how, const std::function<Index(Index group, Index k)>& source, bool common) {
    mistakes.push_back(moving(
        cause(how), side, &Side::values, [=](Coord at) { return Coord{at.x, source(group_of(at.x), at.q)}; }, common));
  };
  add("they hold zeros", [](Index group, Index k) { return group == 0 ? k : -1; }, true);
  if (d.lanes > 2 * kHalfWave)
    add("lanes 32-63 hold zeros", [](Index group, Index k) { return group < 2 ? k : -1; }, false);
  for (const Index bit : lane_bits_of_k(test)) {
    for (const Index count : {2, 4}) {
      if (count * kHalfWave > d.lanes) continue;
      const std::string how = fmt::format("k alternates between the lane groups in runs of {}", bit);
      const auto is_own = [=](Index group, Index k) { return k / bit % count == group % count; };
      add(how, [=](Index group, Index k) { return is_own(group, k) ? k : -1; }, 2 * bit == test.instruction().k);
      if (count * bit == test.instruction().k) {
        add(
            "only the k of lanes 0-15 count, " + kept_k(bit, count),
            [=](Index, Index k) { return is_own(0, k) ? k : -1; }, false);
      }
      add(
          how + ", in one operand", [=](Index group, Index k) { return is_own(0, k) ? k + group % count * bit : -1; },
          false);
      add(
          how + ", in the other operand",
          [=](Index group, Index k) { return is_own(group, k) ? k - group % count * bit : -1; }, false);
    }
  }
  mistakes.push_back({cause("only the outputs in lanes 0-15 are right"),
                      [=](Dataflow& flow) {
                        flow.move_output([=](Cell cell) {
                          return group_of(line_of(cell, side)) == 0 ? std::optional(cell) : std::nullopt;
                        });
                        flow.unwritten_hold_anything = true;
                      },
                      false, true});
}

void add_wave_size(const GemmTest& test, const Layout& d, bool replicated, Mistakes& mistakes) {
  const int side = first_side(test);
  const int k_side = dense_side(test);
  // The row bit that tells the halves of this wave apart comes first.
  std::vector<Index> row_bits;
  for (Index bit = 1; bit < d.rows(); bit *= 2) row_bits.push_back(bit);
  const auto is_own = [&](Index bit) { return d.position_of({.row = static_cast<int>(bit)}).lane == d.lanes / 2; };
  std::ranges::stable_partition(row_bits, is_own);
  std::vector<Index> k_bits = lane_bits_of_k(test);
  if (replicated) k_bits.insert(k_bits.begin(), 0);

  for (const Index row_bit : row_bits) {
    for (const Index k_bit : k_bits) {
      if (k_bit == 0 && !is_own(row_bit)) continue;
      const std::string text =
          fmt::format("Half of the wave takes no part: of every {} {}s only the first {} are written{}.", 2 * row_bit,
                      line_name(side), row_bit, k_bit == 0 ? "" : ", and their sums have only " + kept_k(k_bit));
      mistakes.push_back({{CauseKind::kWaveSize, text,
                           fmt::format("Write and launch the kernel for the wave size that it is compiled for; this "
                                       "instruction takes {} lanes.",
                                       d.lanes)},
                          [=](Dataflow& flow) {
                            flow.move_k(k_side, [=](Index k) { return (k & k_bit) == 0 ? k : -1; }, flow.k);
                            flow.move_output([=](Cell cell) {
                              return (line_of(cell, side) & row_bit) == 0 ? std::optional(cell) : std::nullopt;
                            });
                          },
                          is_own(row_bit) && k_bit == k_bits.front(),
                          true});
    }
  }
}

}  // namespace

void add_lane_mistakes(const GemmTest& test, Mistakes& mistakes) {
  const Operation& operation = test.datapath.operation;
  const Layout d = layout_of(operation, Operand::kD);
  const bool replicated = layout_of(operation, Operand::kA).copies() > 1;
  if (replicated) add_missing_replication(test, d, mistakes);
  add_wave_size(test, d, replicated, mistakes);
  add_needless_replication(test, mistakes);
}

}  // namespace wavemma::diagnosis
