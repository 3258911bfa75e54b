#include "wavemma/validation/layout_check.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "wavemma/layouts/inverse.h"
#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/sim/gemm/schedule.h"
#include "wavemma/support/error.h"
#include "wavemma/support/option.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/layouts/layout_judge.h"

namespace wavemma {
namespace {

/// An order repeats along K.
Index k_at(const std::vector<Index>& order, Index at) {
  const Index period = std::ssize(order);
  return at / period * period + order[at % period];
}

/// The first entry at which two orders differ in more than the place within a group of k.
std::optional<Index> first_difference(const std::vector<Index>& x, const std::vector<Index>& y, int group = 1) {
  for (Index at = 0; at < std::max(std::ssize(x), std::ssize(y)); ++at) {
    if (k_at(x, at) / group != k_at(y, at) / group) return at;
  }
  return std::nullopt;
}

bool is_run_length(const Operation& op, const std::vector<Index>& order, int run) try {
  return !first_difference(order, k_permutation(op, std::to_string(run)));
} catch (const Error&) {
  return false;  // The instruction cannot follow such runs.
}

/// Its shortest period, as in `0-3,8-11,4-7,12-15`.
std::string listed(const Instruction& i, std::vector<Index> order) {
  while (std::ssize(order) % (2 * i.k) == 0) {
    const std::vector<Index> half(order.begin(), order.begin() + std::ssize(order) / 2);
    if (first_difference(order, half)) break;
    order = half;
  }
  return index_list_text(order);
}

std::string k_order_name(const Operation& op, const std::vector<Index>& order) {
  if (std::ranges::is_sorted(order)) return "isa";
  for (int run = 1; run <= std::ssize(order); run *= 2) {
    if (is_run_length(op, order, run)) return std::to_string(run);
  }
  return listed(*op.instruction, order);
}

bool is_hardware(const LayoutJudgement& judgement) {
  return !judgement.fault && std::ranges::is_sorted(judgement.k_order);
}

std::vector<PlacedElement> transposed(std::vector<PlacedElement> elements) {
  for (PlacedElement& placed : elements) std::swap(placed.element.row, placed.element.col);
  return elements;
}

/// Each value becomes two neighbours along K.
std::vector<PlacedElement> unpacked(const std::vector<PlacedElement>& bytes, int Element::* k_axis, int items) {
  std::vector<PlacedElement> elements;
  for (const PlacedElement& byte : bytes) {
    for (const int half : {0, 1}) {
      PlacedElement placed = byte;
      const int value = 2 * (byte.step * items + byte.position.item) + half;
      placed.step = value / items;
      placed.position.item = value % items;
      placed.element.*k_axis = 2 * std::min(byte.element.*k_axis, 1 << 29) + half;
      elements.push_back(placed);
    }
  }
  return elements;
}

/// Triton keeps two 4-bit values in an i8. That is certain only if a lane would otherwise have too few.
LayoutJudgement judge_as_meant(const Operation& op, ImportedLayout& imported) {
  const Layout layout = layout_of(op, imported.operand);
  LayoutJudgement literal = judge_layout(op, imported.operand, imported.elements);
  const bool linear = imported.form == LayoutForm::kTriton || imported.form == LayoutForm::kGluon;
  if (!linear || layout.width != 4 || is_hardware(literal)) return literal;
  const int items = items_per_lane(layout);
  LayoutJudgement packed =
      judge_layout(op, imported.operand, unpacked(imported.elements, k_axis_of(imported.operand), items));
  if (packed.fault) return literal;
  if (std::ranges::none_of(imported.elements, [&](const PlacedElement& x) { return x.position.item == items - 1; })) {
    imported.notes.emplace_back("Its registers and k were taken to count bytes, each with two 4-bit values.");
    return packed;
  }
  imported.notes.push_back(fmt::format("It was taken to count 4-bit values. If it counts bytes, it is right, with {}.",
                                       mention("k_order", number_or_text(k_order_name(op, packed.k_order)))));
  return literal;
}

void set_fault(LayoutCheck& check, const LayoutFault& fault) {
  check.verdict = LayoutVerdict::kWrong;
  check.k_order.clear();
  check.witness = fault.witness;
  check.explanation = fault.explanation;
}

void add_hints(const Operation& op, const ImportedLayout& imported, LayoutCheck& check) {
  if (!imported.hint.empty()) check.notes.push_back(imported.hint);
  if (!judge_layout(op, imported.operand, transposed(imported.elements)).fault) {
    check.notes.push_back(fmt::format("With its rows and columns exchanged it would be right{}.",
                                      k_axis_of(imported.operand) == nullptr
                                          ? ", as in a kernel that passes B as A and A as B (Triton's isTransposed, "
                                            "gemm's " +
                                                mention("swap_operands", true) + ")"
                                          : ""));
  }
  const Layout read = layout_of(op, imported.operand);
  const Layout stored = storage_layout_of(op, imported.operand);
  if (read.offset != stored.offset || read.block_bases != stored.block_bases || read.row_bases != stored.row_bases ||
      read.col_bases != stored.col_bases)
    check.notes.emplace_back(
        "The modifiers make the instruction read other lanes. To check where a kernel stores the operand, leave them "
        "out.");
}

LayoutCheck check_of(const Operation& op, const ImportedLayout& imported, const LayoutJudgement& judgement) {
  LayoutCheck check{.operand = imported.operand, .form = imported.form, .line = imported.line, .notes = imported.notes};
  if (judgement.fault) {
    set_fault(check, *judgement.fault);
    add_hints(op, imported, check);
    return check;
  }
  if (!judgement.k_order.empty()) check.k_order = k_order_name(op, judgement.k_order);
  if (!is_hardware(judgement)) {
    check.verdict = LayoutVerdict::kRenumbered;
    check.explanation =
        "The product is the same if the other operands number k alike. Floating-point sums may round differently.";
  }
  const Layout layout = layout_of(op, imported.operand);
  if (const auto [blocks, rows, cols] = judgement.extent;
      judgement.extent != Element{layout.blocks(), layout.rows(), layout.cols()}) {
    check.notes.push_back(fmt::format("It covers {}{} x {}; a lane's values go to one instruction after another.",
                                      blocks > 1 ? fmt::format("{} blocks of ", blocks) : "", rows, cols));
  }
  if (judgement.waves_split_k)
    check.notes.push_back("Its waves share out K, which gemm describes with " + mention("split_k") + ".");
  return check;
}

/// Two layouts of one operand are alternatives, unless they are C's two directions.
void check_agreement(const Operation& op, const LayoutCheck& earlier, const std::vector<Index>& earlier_order,
                     LayoutCheck& check, const std::vector<Index>& order) {
  if (earlier.k_order.empty() || check.k_order.empty()) return;
  if (earlier.operand == check.operand && check.form != LayoutForm::kC) return;
  const int group =
      std::max(k_per_element(*op.instruction, earlier.operand), k_per_element(*op.instruction, check.operand));
  const std::optional<Index> at = first_difference(earlier_order, order, group);
  if (!at) return;
  set_fault(check, fault_at_k(op, check.operand, *at, k_at(order, *at),
                              fmt::format("{} on line {} has k = {} there: its k order is {}, and this one's is {}.",
                                          to_upper(name_of(earlier.operand)), earlier.line, k_at(earlier_order, *at),
                                          earlier.k_order, check.k_order)));
}

Json element_json(const std::optional<Element>& e) { return e ? Json::array({e->block, e->row, e->col}) : Json(); }

}  // namespace

std::string_view name_of(LayoutVerdict verdict) {
  constexpr std::array<std::string_view, 3> kNames{"hardware", "renumbered", "wrong"};
  return kNames[static_cast<std::size_t>(verdict)];
}

std::vector<LayoutCheck> check_layouts(const Operation& operation, std::string_view text,
                                       std::optional<Operand> operand, std::string_view source) {
  std::vector<LayoutCheck> checks;
  std::vector<std::vector<Index>> orders;
  for (ImportedLayout& imported : import_layouts(operation, text, operand, source)) {
    LayoutJudgement judgement = judge_as_meant(operation, imported);
    LayoutCheck check = check_of(operation, imported, judgement);
    for (std::size_t at = 0; at < checks.size(); ++at)
      check_agreement(operation, checks[at], orders[at], check, judgement.k_order);
    checks.push_back(std::move(check));
    orders.push_back(std::move(judgement.k_order));
  }
  return checks;
}

std::string to_string(const LayoutCheck& check, int width) {
  const std::string verdict = check.verdict == LayoutVerdict::kHardware ? "the hardware's layout"
                              : check.verdict == LayoutVerdict::kWrong
                                  ? "wrong"
                                  : "a harmless renumbering of k: " + mention("k_order", number_or_text(check.k_order));
  std::string text = fmt::format("{} ({}, line {}) is {}\n", to_upper(name_of(check.operand)), name_of(check.form),
                                 check.line, verdict);
  if (!check.explanation.empty()) text += wrap_words("  ", check.explanation, width);
  for (const std::string& note : check.notes) text += wrap_words("  ", note, width);
  return text;
}

Json to_json(const LayoutCheck& check) {
  Json witness;
  if (check.witness) {
    const auto& [slot, given, hardware] = *check.witness;
    witness = Json::object({{"lane", slot.lane},
                            {"register", slot.reg},
                            {"bit", slot.bit},
                            {"given", element_json(given)},
                            {"hardware", element_json(hardware)}});
  }
  return Json::object({{"operand", name_of(check.operand)},
                       {"form", name_of(check.form)},
                       {"line", check.line},
                       {"verdict", name_of(check.verdict)},
                       {"k_order", check.k_order.empty() ? Json() : Json(check.k_order)},
                       {"witness", witness},
                       {"explanation", check.explanation},
                       {"notes", Json::array_of(check.notes)}});
}

}  // namespace wavemma
