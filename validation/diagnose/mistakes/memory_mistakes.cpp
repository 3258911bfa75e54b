// Reads of what lies next to an operand's entries: between a view's rows, beyond K, or at an offset that has wrapped.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "wavemma/support/text.h"
#include "wavemma/validation/diagnose/mistakes/recoding.h"

namespace wavemma::diagnosis {
namespace {

Loader& loader_for(Dataflow& flow, Operand operand) {
  if (operand == Operand::kC) return flow.c;
  Side& side = flow.sides[operand == Operand::kA || operand == Operand::kScaleA ? kSideA : kSideB];
  return operand == Operand::kA || operand == Operand::kB ? side.values : side.scales;
}

void add_dense_readings(const GemmTest& test, const ViewedMemory& view, Mistakes& mistakes) {
  Dataflow intended = test.intended;
  const Loader& given = loader_for(intended, view.operand);
  const MatrixView& memory = view.memory;
  if (!given.present() || given.lines * given.depth != memory.rows * memory.cols) return;
  for (const bool k_fastest : {true, false}) {
    mistakes.push_back({dense_reading_cause(view, given, k_fastest),
                        [dense = read_as_dense(view, given, k_fastest), operand = view.operand](Dataflow& flow) {
                          loader_for(flow, operand) = dense;
                        },
                        true});
  }
}

void add_dense_store(const GemmTest& test, const ViewedMemory& view, Mistakes& mistakes) {
  if (view.strides.size() != 2) return;
  const auto source = [strides = view.strides, n = test.got.cols](Cell cell) {
    const Index address = cell.row * strides[0] + cell.col * strides[1];
    return Cell{address / n, address % n};
  };
  mistakes.push_back({{CauseKind::kWrongStride,
                       fmt::format("D is a view with the strides ({}), but is written as if it were dense.",
                                   fmt::join(view.strides, ", ")),
                       "Pass the view's strides to the kernel, or give it a contiguous output."},
                      [source](Dataflow& flow) { flow.move_output(source); },
                      /*common=*/false,
                      /*leaves_unwritten=*/true});
}

/// A tail of K without a mask. What follows the last line is taken for zero, as a buffer load gives it.
void add_overruns(const GemmTest& test, Mistakes& mistakes) {
  const Index k = test.intended.k;
  std::set<Index> ends;
  for (Index unit = 2; unit <= kLargestBlockTile; unit *= 2) ends.insert(round_up(k, unit));
  ends.insert(k + test.instruction().k);
  for (const Index end : ends) {
    if (end == k || k == 0 || test.instruction().sparse) continue;
    mistakes.push_back(
        {{CauseKind::kKOverrun,
          fmt::format("k runs to {}, not {}: in place of zeros, each row of A and column of B brings the start of the "
                      "next one.",
                      end, k),
          kOverrunFix},
         [end](Dataflow& flow) {
           const auto run_on = [](Loader& loader, Index depth) {
             loader = loader.moved(with_pitch(loader.depth, loader.depth));
             loader.depth = depth;
           };
           for (Side& side : flow.sides) {
             run_on(side.values, end);
             if (side.scales.present()) run_on(side.scales, round_up(end, flow.scale_block) / flow.scale_block);
           }
           flow.k = end;
         }});
  }
}

void add_wraps(const GemmTest& test, int side, Mistakes& mistakes) {
  constexpr int kFewestBits = 8;
  const Loader& given = test.intended.sides[side].values;
  const Index lines = given.lines;
  const Index depth = given.depth;
  for (int bits = kFewestBits; bits < bits_for(lines * depth); ++bits) {
    for (const bool k_fastest : {true, false}) {
      const Index mask = (Index{1} << bits) - 1;
      if (mask < 2 * (k_fastest ? depth : lines)) continue;  // That is a pointer which is never advanced.
      mistakes.push_back(moving(
          {CauseKind::kWrappedOffset,
           fmt::format("The offset into {} wraps at 2^{} entries: from {} {} on, it is read from its start again.",
                       side_name(side), bits,
                       k_fastest ? line_name(side) : "k =", (mask + 1) / (k_fastest ? depth : lines)),
           kWrapFix},
          side, &Side::values, [=](Coord at) {
            const Index address = (k_fastest ? at.x * depth + at.q : at.q * lines + at.x) & mask;
            return k_fastest ? Coord{address / depth, address % depth} : Coord{address % lines, address / lines};
          }));
    }
  }
}

}  // namespace

Loader read_as_dense(const ViewedMemory& view, const Loader& given, bool k_fastest) {
  const Format& own = *given.format;
  const bool holds_codes = *view.memory.format == own || (view.memory.format->is_integer() && !own.is_integer());
  return given.with([=, &own, memory = view.memory, lines = given.lines, depth = given.depth](Coord at) {
    const Index address = k_fastest ? at.x * depth + at.q : at.q * lines + at.x;
    const Code code = memory.at(address / memory.cols, address % memory.cols);
    return holds_codes ? code & own.code_mask() : converted(*memory.format, code & memory.format->code_mask(), own);
  });
}

PossibleCause dense_reading_cause(const ViewedMemory& view, const Loader& given, bool k_fastest) {
  const bool holds_scales = view.operand == Operand::kScaleA || view.operand == Operand::kScaleB;
  return {CauseKind::kWrongStride,
          fmt::format(
              "{} is a view with the strides ({}), but is read as if it were dense, with a leading dimension of {}.",
              holds_scales ? std::string(name_of(view.operand)) : to_upper(name_of(view.operand)),
              fmt::join(view.strides, ", "), k_fastest ? given.depth : given.lines),
          "Pass the view's strides to the kernel, or make it contiguous first."};
}

void add_memory_mistakes(const GemmTest& test, Mistakes& mistakes) {
  for (const ViewedMemory& view : test.origins.views)
    (view.operand == Operand::kD ? add_dense_store : add_dense_readings)(test, view, mistakes);
  add_overruns(test, mistakes);
  for (const int side : kSides) add_wraps(test, side, mistakes);
}

}  // namespace wavemma::diagnosis
