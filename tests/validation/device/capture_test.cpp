// Surveys, capturing and shrinking, with functions in place of a GPU.

#include "wavemma/validation/device/capture.h"

#include <gmock/gmock.h>

#include "tests/support/rows.h"
#include "wavemma/validation/device/element_wave.h"
#include "wavemma/validation/device/probe.h"
#include "wavemma/validation/device/survey.h"

namespace wavemma {
namespace {

using enum Operand;
using testing::ElementsAre;
using testing::StartsWith;

/// The model, and then a fault.
ProbeRunner faulty(std::function<void(const WaveOperands&, Registers&)> fault) {
  return [fault = std::move(fault)](const Operation& operation, std::span<const WaveOperands> waves) {
    std::vector<Registers> results;
    WaveExecutor executor(operation);
    for (const WaveOperands& wave : waves) fault(wave, results.emplace_back(executor.run(wave).d));
    return results;
  };
}

std::optional<Case> shrink_first_difference(const ProbeRunner& device, const Operation& operation) {
  CaseRunner model;
  for (const Case& captured : capture(device, survey_cases(operation, 2, 0))) {
    if (!verify_case(model, captured).mismatches.empty()) return shrink(device, model, captured);
  }
  ADD_FAILURE() << "no case differs";
  return std::nullopt;
}

TEST(Survey, TriesEveryModifierAndHasLegalDataForIt) {
  for (const Instruction* row : representative_rows()) {
    const std::vector<Operation> operations = survey_of(*row, Survey::kFull);
    for (const ModifierRule& rule : row->modifier_rules) {
      int bits = 0;
      for (const Operation& operation : operations) bits |= operation.modifiers[rule.modifier];
      EXPECT_EQ(bits & rule.legal, rule.legal) << row->mnemonic << " " << name_of(rule.modifier);
    }
    for (const Operation& operation : operations) {
      const Case first = survey_cases(operation, 1, 0).front();
      const WaveResult result = WaveExecutor(operation).run(std::get<RegistersCase>(first.data).operands);
      const bool zeros_enter = row->sparse && layout_of(operation, kIndex).required_item_bits != 0;
      if (!zeros_enter) {
        EXPECT_EQ(result.evidence.notes, operation.evidence.notes) << first.id;
      }
    }
  }
}

TEST(ElementWave, PutsAnOutputAtTheCornerOfEveryRow) {
  for (const Instruction* row : representative_rows()) {
    for (const Operation& operation : survey_of(*row, Survey::kQuick)) {
      const WaveOperands wave = std::get<RegistersCase>(survey_cases(operation, 1, 3).back().data).operands;
      const Element last{row->blocks - 1, row->m - 1, row->n - 1};
      const ElementOperands element = extract_element(operation, wave, last);
      const Layout d = layout_of(operation, kD);
      WaveExecutor executor(operation);
      const Code expected = executor.run(wave).d.read(*d.slot_of(last), d.width);
      EXPECT_EQ(compute_element(operation, element).d, expected) << probe_name(operation);
      EXPECT_EQ(executor.run(embed_element(operation, element)).d.read(*d.slot_of({}), d.width), expected)
          << probe_name(operation);
    }
  }
}

TEST(ProbeOperands, KeepWhatTheDestinationHeldBesideHalfWords) {
  const Operation operation = find_operation("gfx1100", "v_wmma_f16_16x16x16_f16", {.modifiers = "op_sel:[0,0,1]"});
  WaveOperands given = std::get<RegistersCase>(survey_cases(operation, 1, 0).front().data).operands;
  std::ranges::fill(given.d_before.words, 0x12345678);
  const WaveOperands prepared = as_probe_operands(operation, given);
  EXPECT_EQ(prepared.c, prepared.d_before);
  EXPECT_EQ(execute(operation, prepared).d, execute(operation, given).d);
}

TEST(Shrink, KeepsJustTheInputsThatAFaultNeeds) {
  // On gfx1201, A[5][1] and B[2][7] are in these half words.
  const ProbeRunner device = faulty([](const WaveOperands& wave, Registers& d) {
    if (wave.a.at(0, 5) >> 16 != 0 && (wave.b.at(1, 7) & 0xffff) != 0) d.at(3, 9) ^= 1;
  });
  const std::optional<Case> shrunk =
      shrink_first_difference(device, find_operation("gfx1201", "v_wmma_f32_16x16x16_f16"));
  ASSERT_TRUE(shrunk);
  EXPECT_TRUE(std::holds_alternative<RegistersCase>(shrunk->data));
  EXPECT_THAT(describe_inputs(*shrunk), ElementsAre(StartsWith("a[5][1] = "), StartsWith("b[2][7] = ")));
}

TEST(Shrink, GivesOneOutputForOtherArithmetic) {
  const ProbeRunner device = [](const Operation& operation, std::span<const WaveOperands> waves) {
    std::vector<Registers> results;
    for (const WaveOperands& wave : waves)
      results.push_back(WaveExecutor({operation, find_arithmetic("exact")}).run(wave).d);
    return results;
  };
  for (const char* name :
       {"v_mfma_f32_16x16x16_f16", "v_smfmac_f32_16x16x32_f16", "v_mfma_scale_f32_16x16x128_f8f6f4"}) {
    const std::optional<Case> shrunk = shrink_first_difference(device, find_operation("gfx950", name));
    ASSERT_TRUE(shrunk) << name;
    const auto& element = std::get<ElementCase>(shrunk->data);
    EXPECT_EQ(element.d, compute_element({shrunk->operation, find_arithmetic("exact")}, element.operands).d) << name;
    EXPECT_NE(element.d, compute_element(shrunk->operation, element.operands).d) << name;
    EXPECT_LE(describe_inputs(*shrunk).size(), 16U) << name;
  }
}

TEST(Shrink, FindsADestroyedHalfWord) {
  const ProbeRunner device = faulty([](const WaveOperands& /*wave*/, Registers& d) { d.at(2, 4) &= 0xffff; });
  const std::optional<Case> shrunk =
      shrink_first_difference(device, find_operation("gfx1100", "v_wmma_f16_16x16x16_f16"));
  ASSERT_TRUE(shrunk);
  EXPECT_THAT(describe_inputs(*shrunk), testing::IsEmpty());
  EXPECT_NE(std::get<RegistersCase>(shrunk->data).operands.d_before.at(2, 4) >> 16, 0U);
}

TEST(Shrink, GivesNothingForADifferenceThatDoesNotRepeat) {
  int runs = 0;
  const ProbeRunner device =
      faulty([&](const WaveOperands& /*wave*/, Registers& d) { d.at(0, 0) ^= runs++ == 0 ? 1 : 0; });
  EXPECT_FALSE(shrink_first_difference(device, find_operation("gfx942", "v_mfma_i32_16x16x32_i8")));
}

}  // namespace
}  // namespace wavemma
