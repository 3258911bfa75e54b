// The answers about elements and registers.

#include <fmt/format.h>

#include <algorithm>

#include "wavemma/isa/catalog/calculator_facts.h"
#include "wavemma/render/calculator/calculator.h"
#include "wavemma/render/calculator/notation.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma::calculator {
namespace {

using enum Operand;

void check_range(const Instruction& instruction, std::string_view option, int value, int count,
                 std::string_view why = "") {
  if (value >= 0 && value < count) return;
  const std::string range = count == 1 ? "only 0" : fmt::format("0 to {}", count - 1);
  throw Error(fmt::format("{} takes {} on {}{}, not {}", option, range, instruction.mnemonic, why, value));
}

Element element_at(const Instruction& instruction, Operand operand, Coordinates at) {
  const int k_per_step = is_scale(operand) ? instruction.scale_block : 1;
  check_range(instruction, "-I", at.i, instruction.m);
  check_range(instruction, "-J", at.j, instruction.n);
  check_range(instruction, "-K", at.k, instruction.k / k_per_step,
              k_per_step == 1 ? "" : fmt::format(", where a scale's K counts blocks of {}", k_per_step));
  check_range(instruction, "--block", at.block, instruction.blocks);
  if (is_accumulator(operand)) return {at.block, at.i, at.j};
  return operand == kB || operand == kScaleB ? Element{at.block, at.k, at.j} : Element{at.block, at.i, at.k};
}

void check_subject(Subject subject) {
  if (subject.with_sum && subject.operand != kD)
    throw Error("-o shows the sum that makes an element of D; it needs -D");
}

enum class Terms { kPositions, kElements };

/// One operand's part in a sum.
class Source {
 public:
  /// A sparse instruction's accumulator has the signs of C and the name of D.
  Source(const Operation& operation, Operand operand, Terms terms)
      : operation_(operation),
        operand_(operand),
        named_(operand == kC && operation.instruction->sparse ? kD : operand),
        terms_(terms),
        notation_(operation, named_),
        stored_(elements_by_item(expanded(storage_layout_of(operation, named_), *operation.instruction, named_))) {}

  [[nodiscard]] std::string term(Element element) const {
    const std::string text = terms_ == Terms::kElements
                                 ? notation_.name(supplier_of(element))
                                 : fmt::format("{}_{}", source_field_of(named_), notation_.positions(element).front());
    return with_sign(operation_, operand_, element, text);
  }

 private:
  /// The element that is read in this one's place: another one under `cbsz` or `blgp`.
  [[nodiscard]] Element supplier_of(Element element) const {
    const Position position = notation_.layout().position_of(element);
    const std::vector<Element>& stored = stored_.at(position.item).at(position.lane);
    return std::ranges::count(stored, element) != 0 ? element : stored.front();
  }

  const Operation& operation_;
  Operand operand_;
  Operand named_;
  Terms terms_;
  Notation notation_;
  std::map<int, std::map<int, std::vector<Element>>> stored_;
};

/// The products of each K block are in brackets, behind their two scales.
std::string sum_of(const Operation& operation, Element d, Terms terms) {
  const Instruction& instruction = *operation.instruction;
  const Source a(operation, kA, terms);
  const Source b(operation, kB, terms);
  const auto products = [&](int first, int count) {
    std::vector<std::string> texts;
    for (int k = first; k < first + count; ++k) {
      texts.push_back(a.term({d.block, d.row, k}) + "*" + b.term({d.block, k, d.col}));
    }
    return fmt::to_string(fmt::join(texts, " + "));
  };
  const std::string c = Source(operation, kC, terms).term(d);
  if (!instruction.scaled()) return products(0, instruction.k) + " + " + c;

  const Source scale_a(operation, kScaleA, terms);
  const Source scale_b(operation, kScaleB, terms);
  std::string sum;
  for (int part = 0; part < instruction.k / instruction.scale_block; ++part) {
    sum += fmt::format("{}*{}*({}) + ", scale_a.term({d.block, d.row, part}), scale_b.term({d.block, part, d.col}),
                       products(part * instruction.scale_block, instruction.scale_block));
  }
  return sum + c;
}

/// `A[M][K]`.
std::string corner_of(const Instruction& instruction, Operand operand, bool transpose) {
  const std::string k = is_scale(operand) ? fmt::format("K/{}", instruction.scale_block) : "K";
  const bool like_b = operand == kB || operand == kScaleB;
  const std::string rows = like_b ? k : "M";
  const std::string cols = like_b || is_accumulator(operand) ? "N" : k;
  return fmt::format("{}[{}][{}]", letter_of(operand), transpose ? cols : rows, transpose ? rows : cols);
}

std::string block_title(int first, int count) {
  std::string title = fmt::format("{} {}", plural("Block", count), first);
  for (int block = first + 1; block < first + count; ++block) title += fmt::format(", {}", block);
  return title + '\n';
}

}  // namespace

std::string element_positions(const Operation& operation, Subject subject, Coordinates at) {
  check_subject(subject);
  const Notation notation(operation, subject.operand);
  const Element element = element_at(*operation.instruction, subject.operand, at);
  std::string text;
  for (const std::string& position : notation.positions(element)) {
    text += subject.with_sum ? fmt::format("{} = {}_{} = {}\n", notation.name(element), source_field_of(kD), position,
                                           sum_of(operation, element, Terms::kPositions))
                             : fmt::format("{} = {}\n", notation.name(element), position);
  }
  return text;
}

std::string register_entries(const Operation& operation, Subject subject, int reg, int lane) {
  check_subject(subject);
  const Notation notation(operation, subject.operand);
  const Layout& layout = notation.layout();
  check_range(*operation.instruction, "--register", reg, layout.registers,
              fmt::format("'s {}", letter_of(subject.operand)));
  check_range(*operation.instruction, "--lane", lane, layout.lanes);
  std::string text;
  for (const auto& [item, lanes] : elements_by_item(layout)) {
    const bool overlaps = item * layout.width < 32 * (reg + 1) && (item + 1) * layout.width > 32 * reg;
    if (!overlaps || !lanes.contains(lane)) continue;
    for (const Element element : lanes.at(lane)) {
      text += fmt::format("{} = {}{}\n", notation.position({lane, item}),
                          with_sign(operation, subject.operand, element, notation.name(element)),
                          subject.with_sum ? " = " + sum_of(operation, element, Terms::kElements) : "");
    }
  }
  return text.empty() ? fmt::format("Lane {} of v{} is not used by {}.\n", lane, reg, to_string(operation)) : text;
}

std::string register_layout(const Operation& operation, Operand operand, TableOptions options) {
  const Instruction& instruction = *operation.instruction;
  const Notation notation(operation, operand);
  const Layout& layout = notation.layout();
  const int sharing = operand == kA ? std::min(1 << operation.placement.broadcast_size, instruction.blocks) : 1;
  std::string text;
  for (int block = 0; block < layout.blocks(); block += sharing) {
    Table table{{TableCell{corner_of(instruction, operand, options.transpose)}}};
    for (int col = 0; col < layout.cols(); ++col) table.front().push_back({std::to_string(col)});
    for (int row = 0; row < layout.rows(); ++row) {
      table.push_back({TableCell{std::to_string(row)}});
      for (int col = 0; col < layout.cols(); ++col) {
        TableCell& cell = table.back().emplace_back(notation.positions({block, row, col}));
        for (std::string& position : cell) position = with_sign(operation, operand, {block, row, col}, position);
      }
    }
    if (is_mai(instruction)) text += block_title(block, sharing);
    text += table_text(table, options);
  }
  return text;
}

std::string matrix_layout(const Operation& operation, Operand operand, TableOptions options) {
  const Notation notation(operation, operand);
  Table table{{TableCell{"lane"}}};
  for (int lane = 0; lane < notation.layout().lanes; ++lane) table.push_back({TableCell{std::to_string(lane)}});
  for (auto& [item, lanes] : elements_by_item(notation.layout())) {
    table.front().push_back({notation.item_name(item)});
    for (int lane = 0; lane < notation.layout().lanes; ++lane) {
      TableCell& cell = table[lane + 1].emplace_back();
      for (const Element element : lanes[lane])
        cell.push_back(with_sign(operation, operand, element, notation.name(element)));
    }
  }
  return table_text(table, options);
}

}  // namespace wavemma::calculator
