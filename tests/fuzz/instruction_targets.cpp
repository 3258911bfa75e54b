// Text about instructions: whatever is read must be usable, and must read the same once it is written out.

#include <algorithm>

#include "tests/fuzz/support.h"
#include "tests/fuzz/targets.h"
#include "wavemma/io/arithmetic_file.h"
#include "wavemma/io/register_dump.h"
#include "wavemma/render/layout_query.h"
#include "wavemma/render/layout_table.h"
#include "wavemma/validation/cases.h"
#include "wavemma/validation/golden/manifest.h"
#include "wavemma/validation/layout_check.h"

namespace wavemma::fuzz {
namespace {

void check_case(std::string_view line) {
  const CaseLine document(line);
  const Case inputs = document.parse_inputs();
  check_rewriting(line, [](std::string_view json) { return format_case(parse_case(json)); });
  CaseRunner runner;
  const Case computed = runner.run(inputs);
  insist([&] {
    const Case recorded = parse_case(document.with_result(computed));
    require(verify_case(runner, recorded).mismatches.empty(), "a computed case passes");
  });
  if (attempt([&] { return verify_case(runner, document.parse()); })) return;
  throw Error("its 'd' is absent or refused");
}

std::string rewrite_manifest(std::string_view json) {
  const Manifest manifest = parse_manifest(json);
  GoldenSet set{.recipe = manifest.recipe, .evidence = manifest.evidence};
  for (const auto& [operand, record] : manifest.tensors) {
    (operand == Operand::kD ? set.d : set.inputs[operand]) = {record.format, record.shape};
  }
  return manifest_text(set, manifest.files);
}

const std::vector<Operation>& operations_with_unlike_layouts() {
  static const std::vector<Operation> operations{
      find_operation("gfx942", "v_mfma_f32_16x16x16_f16"),
      find_operation("gfx1201", "v_wmma_f32_16x16x16_f16"),
      find_operation("gfx1100", "v_wmma_f16_16x16x16_f16"),
      find_operation("gfx942", "v_mfma_f32_4x4x4_16b_f16", {.modifiers = "cbsz:1 abid:1"}),
      find_operation("gfx942", "v_smfmac_f32_16x16x32_f16"),
      find_operation("gfx950", "v_mfma_scale_f32_16x16x128_f8f6f4", {.modifiers = "cbsz:4 blgp:2"}),
      find_operation("gfx90a", "v_mfma_f64_16x16x4f64"),
      find_operation("gfx1201", "v_swmmac_i32_16x16x32_iu4", {.wave = 64}),
  };
  return operations;
}

void check_locations(const Operation& operation, const std::vector<Location>& locations) {
  for (const Location& location : locations) {
    const std::vector<Slot> slots = layout_of(operation, location.operand).slots_of(location.element);
    require(location.slot ? std::ranges::count(slots, *location.slot) == 1 : slots.empty(), "a query finds the slot");
    require(!to_string(operation, location).empty(), "a location can be shown");
  }
}

}  // namespace

void dump(std::string_view input) {
  const RegisterFile registers = parse_register_dump(input, "the input").registers;
  std::string written;
  for (const auto& [range, words] : registers) {
    require(range.count == 1 && (words.size() == 1 || words.size() == 32 || words.size() == 64), "registers are whole");
    written += register_dump_text(range, {static_cast<int>(words.size()), words});
  }
  require(insist([&] { return parse_register_dump(written, "what was written"); }).registers == registers,
          "what is written is read back");
}

void cases(std::string_view input) {
  LineReader lines(scratch_file(input), kMaxCaseBytes);
  while (const auto line = lines.next()) check_case(line->text);
}

/// An arithmetic model, or a golden set's manifest, which may hold one.
void models(std::string_view input) {
  if (check_rewriting(input, [](std::string_view json) { return arithmetic_text(parse_arithmetic(json)); })) return;
  if (!check_rewriting(input, rewrite_manifest)) throw Error("refused");
}

/// Two bytes choose the instruction and the operand, if any. The rest is a query, or a layout in any form.
void layouts(std::string_view input) {
  const Operation& operation = take_one_of(input, operations_with_unlike_layouts());
  const std::size_t choice = take_choice(input, kAllOperands.size() + 1);
  const auto operand = choice < kAllOperands.size() ? std::optional(kAllOperands[choice]) : std::nullopt;
  if (const auto locations = attempt([&] { return locate_element(operation, input, operand); })) {
    insist([&] { check_locations(operation, *locations); });
    return;
  }
  for (const LayoutCheck& check : check_layouts(operation, input, operand)) {
    require(!to_string(check).empty() && !to_json(check).text().empty(), "a verdict can be shown");
    if (check.k_order.empty()) continue;
    require(!insist([&] { return k_permutation(operation, check.k_order); }).empty(), "gemm takes the order of k");
  }
}

}  // namespace wavemma::fuzz
