// D stored, or C loaded, by the wrong rule. The wrong rules are the catalogue's right ones for other instructions.

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/layouts/layout.h"
#include "wavemma/validation/diagnose/mistakes/mistakes.h"

namespace wavemma::diagnosis {
namespace {

constexpr const char* kSeeLayout = "`wavemma layout --operand d` shows where each element is.";

/// For each row of a tile, the row whose results it gets; negative for none.
using RowMap = std::vector<Index>;

/// Which row of D each item of each lane holds. The column is the lane's low bits in every rule of one shape.
struct RowRule {
  const Instruction* instruction;
  std::vector<Position> positions;  ///< Of column 0, by row.
  bool has_gaps = false;            ///< Results take only one half of each register.
};

RowRule rule_of(const Operation& operation) {
  const Layout layout = layout_of(operation, Operand::kD);
  RowRule rule{operation.instruction};
  for (int row = 0; row < layout.rows(); ++row) rule.positions.push_back(layout.position_of({.row = row}));
  rule.has_gaps = layout.registers * 32 / layout.width * layout.lanes > std::ssize(layout.elements());
  return rule;
}

/// The rule for a kernel that does take one result from each register.
RowRule without_gaps(RowRule rule) {
  for (Position& position : rule.positions) position.item /= rule.has_gaps ? 2 : 1;
  rule.has_gaps = false;
  return rule;
}

/// The different rules for tiles of this size.
std::vector<RowRule> all_rules(int m, int n) {
  std::vector<RowRule> rules;
  for (const Target& target : all_targets()) {
    if (!target.representative) continue;
    for (const Instruction& other : instructions_of(target)) {
      if (other.m != m || other.n != n || other.blocks != 1) continue;
      const bool seen_its_like = std::ranges::any_of(rules, [&](const RowRule& rule) {
        const Instruction& seen = *rule.instruction;
        return seen.layout_family == other.layout_family && seen.wave == other.wave &&
               seen.d->width() == other.d->width();
      });
      if (!seen_its_like) rules.push_back(rule_of(make_operation(other)));
    }
  }
  return rules;
}

/// What is stored by a kernel that believes in one rule while the instruction follows another.
RowMap stored_rows(const RowRule& believed, const RowRule& real) {
  RowMap map;
  for (const Position position : believed.positions) {
    const auto found = std::ranges::find(real.positions, position);
    map.push_back(found == real.positions.end() ? -1 : found - real.positions.begin());
  }
  return map;
}

bool skips_rows(const RowMap& map) { return std::ranges::min(map) < 0; }

/// A mistake in storing D. A kernel that loads C by the same rule has C come out in its place, so that is a second
/// candidate; the third loads only C wrongly.
void add_variants(const GemmTest& test, const PossibleCause& cause, const OutputMap& map, bool common,
                  bool leaves_unwritten, Mistakes& mistakes) {
  const auto variant = [&](std::string_view remark, std::function<void(Dataflow&)> apply, bool is_common) {
    mistakes.push_back({{cause.kind, cause.explanation + std::string(remark), cause.fix},
                        std::move(apply),
                        is_common,
                        leaves_unwritten});
  };
  variant("", [map](Dataflow& flow) { flow.move_output(map); }, common);
  if (!test.intended.c.present()) return;
  variant(
      " C is loaded with the same mistake, so it lands in the right position.",
      [map](Dataflow& flow) {
        flow.move_output(map);
        flow.c_stays = true;
      },
      common);
  if (leaves_unwritten) return;
  variant(
      " This holds for C alone, so the fault is in its load.",
      [map](Dataflow& flow) {
        flow.c = flow.c.moved([map](Coord at) {
          const Cell source = map({at.x, at.q}).value();
          return Coord{source.row, source.col};
        });
      },
      false);
}

/// Adds each different map once, as the first kind that has it.
class RowMistakes {
 public:
  RowMistakes(const GemmTest& test, Mistakes& mistakes) : test_(test), mistakes_(mistakes) {}

  void add(const RowMap& map, CauseKind kind, const std::string& what, std::string_view fix, bool common) {
    if ((std::ranges::is_sorted(map) && !skips_rows(map)) || !seen_.insert(map).second) return;
    // The instruction's rows are D's columns in a kernel that swaps its operands, whether the user says so or not.
    for (const int side : kSides) {
      const Index size = std::ssize(map);
      const PossibleCause cause{kind,
                                fmt::format("{}: of every {} {}s, the output holds {}.", what, size, line_name(side),
                                            map_text([&](Index row) { return map[row]; }, size)),
                                fmt::format("{}; {}", fix, kSeeLayout)};
      add_variants(test_, cause, repeating_lines(side, map), common && test_.operand_of(side) == Operand::kA,
                   skips_rows(map), mistakes_);
    }
  }
  void skip(const RowMap& map) { seen_.insert(map); }

 private:
  const GemmTest& test_;
  Mistakes& mistakes_;
  std::set<RowMap> seen_;
};

std::string rule_name(const Instruction& i) {
  return fmt::format("{}'s rule for {} results in wave{}", i.target->name, i.d->name, i.wave);
}

/// The kind of mistake that it is to use the other's rule. Lower ranks are tried first.
std::pair<int, CauseKind> kind_of_confusion(const Instruction& own, const Instruction& other) {
  if (*own.d == kF64) return {other.layout_family == own.layout_family ? 0 : 2, CauseKind::kF64Rows};
  if (*other.d == kF64) return {other.target == own.target ? 0 : 2, CauseKind::kF64Rows};
  const bool unusual_wave = own.wave != own.target->default_wave && other.wave == other.target->default_wave;
  return unusual_wave ? std::pair(0, CauseKind::kWave64Rows) : std::pair(1, CauseKind::kOtherTargetRows);
}

/// Calls visit(map, kind, other) for each rule that differs from `own` only in the order of rows.
void for_each_confusion(const RowRule& own, std::vector<RowRule> rules,
                        const std::function<void(const RowMap&, CauseKind, const Instruction&)>& visit) {
  const auto kind = [&](const RowRule& rule) { return kind_of_confusion(*own.instruction, *rule.instruction); };
  std::ranges::stable_sort(rules, {}, [&](const RowRule& rule) { return kind(rule).first; });
  for (const RowRule& other : rules) {
    const RowMap map = stored_rows(without_gaps(other), without_gaps(own));
    if (other.instruction->wave == own.instruction->wave && !skips_rows(map))
      visit(map, kind(other).second, *other.instruction);
  }
}

void add_half_words(const RowRule& own, const std::vector<RowRule>& rules, RowMistakes& rows) {
  const auto add = [&](const RowRule& believed) {
    rows.add(stored_rows(believed, own), CauseKind::kHalfWordAccumulator,
             own.has_gaps
                 ? "D is read as packed 16-bit values, but each register holds one, in the half that op_sel picks"
                 : "D is read as one 16-bit value in each register, but two are packed there",
             own.has_gaps ? "Read every second value" : "Read every value", false);
  };
  for (const RowRule& other : rules) {
    if (other.instruction->wave == own.instruction->wave && other.has_gaps != own.has_gaps) add(other);
  }
  RowRule believed = own;
  if (!own.has_gaps) {
    for (Position& position : believed.positions) position.item *= 2;
    return add(believed);
  }
  // Kernels that take a lane's values for a whole column.
  for (int lane = 0; lane < own.instruction->wave; lane += own.instruction->n) {
    for (int row = 0; row < std::ssize(believed.positions); ++row) believed.positions[row] = {lane, row};
    add(believed);
  }
}

void add_transposed_tiles(const GemmTest& test, Mistakes& mistakes) {
  const auto add = [&](const PossibleCause& cause, Index size, bool common) {
    const auto source = [size](Cell cell) {
      const Index step = (cell.col & (size - 1)) - (cell.row & (size - 1));
      return Cell{cell.row + step, cell.col - step};
    };
    add_variants(test, cause, source, common, false, mistakes);
  };
  const auto add_tile = [&](Index size, bool common) {
    add({CauseKind::kTransposedTile, fmt::format("Each {0}x{0} tile of D is transposed in place.", size),
         fmt::format(
             "Exchange row and column in the store, or A and B in the call: a lane's low bits are the column. {}",
             kSeeLayout)},
        size, common);
  };
  const Index m = test.got.rows;
  const Index n = test.got.cols;
  const Index own = std::min(test.instruction().m, test.instruction().n);
  add_tile(own, true);
  for (Index size = 4; size < std::max(m, n) && size <= kLargestBlockTile; size *= 2) {
    if (size != own) add_tile(size, false);
  }
  if (m <= own && n <= own) return;
  const PossibleCause whole{CauseKind::kTransposedOutput, "D is stored column by column, but read row by row.",
                            "Exchange the strides of D in the kernel, or transpose what it gives."};
  add_variants(
      test, whole, [=](Cell cell) { return Cell{(cell.row * n + cell.col) % m, (cell.row * n + cell.col) / m}; }, true,
      false, mistakes);
  if (m == n) return;
  add_variants(
      test, whole, [=](Cell cell) { return Cell{(cell.col * m + cell.row) / n, (cell.col * m + cell.row) % n}; }, false,
      false, mistakes);
}

void add_offsets(const GemmTest& test, Mistakes& mistakes) {
  for (const int side : kSides) {
    const Index count = test.intended.lines(side);
    for (const Index step : {Index{1}, Index{-1}, test.tile(side), -test.tile(side)}) {
      for (const bool wraps : {false, true}) {
        if (std::abs(step) >= count) continue;
        const auto source = [=](Cell cell) {
          Index& line = line_of(cell, side);
          line = wraps ? (line + step + count) % count : line + step;
          return cell;
        };
        add_variants(test, shifted_lines(side, step), source, false, !wraps, mistakes);
      }
    }
  }
}

/// A shorter one would have workgroups overwrite each other, in no known order.
void add_longer_pitches(const GemmTest& test, Mistakes& mistakes) {
  const Index n = test.got.cols;
  std::set<Index> pitches{test.got.rows, test.intended.k, n + 1, 2 * n};
  for (Index unit = 8; unit <= kLargestBlockTile; unit *= 2) pitches.insert({n + unit, round_up(n, unit)});
  for (const Index pitch : pitches) {
    if (pitch <= n || test.got.rows == 1) continue;
    const auto source = [=](Cell cell) {
      return Cell{(cell.row * n + cell.col) / pitch, (cell.row * n + cell.col) % pitch};
    };
    add_variants(
        test,
        {CauseKind::kWrongStride, fmt::format("D is written with a leading dimension of {}, not {}.", pitch, n),
         "Pass the output's own leading dimension."},
        source, false, true, mistakes);
  }
}

}  // namespace

void add_output_mistakes(const GemmTest& test, Mistakes& mistakes) {
  add_transposed_tiles(test, mistakes);
  const Instruction& i = test.instruction();
  const RowRule own = rule_of(test.datapath.operation);
  const std::vector<RowRule> rules = all_rules(i.m, i.n);
  RowMistakes rows(test, mistakes);
  for_each_confusion(own, rules, [&](const RowMap& map, CauseKind kind, const Instruction& other) {
    rows.add(map, kind, "D is stored by " + rule_name(other), "Store it by " + rule_name(i), true);
  });
  if (i.d->width() == 16) add_half_words(own, rules, rows);
  add_offsets(test, mistakes);
  add_longer_pitches(test, mistakes);
}

void add_borrowed_output_mistakes(const GemmTest& test, Mistakes& mistakes) {
  constexpr int kUsualTile = 16;
  std::vector<RowRule> rules = all_rules(kUsualTile, kUsualTile);
  RowMistakes rows(test, mistakes);
  for_each_confusion(rule_of(test.datapath.operation), rules,
                     [&](const RowMap& map, CauseKind, const Instruction&) { rows.skip(map); });
  std::ranges::stable_sort(
      rules, {}, [](const RowRule& rule) { return rule.instruction->wave != rule.instruction->target->default_wave; });
  for (const RowRule& real : rules) {
    for_each_confusion(real, rules, [&](const RowMap& map, CauseKind kind, const Instruction& other) {
      if (*other.d == kF64 ||
          (other.wave != other.target->default_wave && other.layout_family != real.instruction->layout_family))
        return;
      rows.add(map, kind,
               fmt::format("D is shuffled as if {} were used for {}", rule_name(other), rule_name(*real.instruction)),
               "Store it by " + rule_name(test.instruction()), true);
    });
  }
}

}  // namespace wavemma::diagnosis
