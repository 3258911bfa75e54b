// Every catalogue row's probe, as the code object that a GPU gets: run in the engine, and read by LLVM's disassembler.

#include "wavemma/validation/device/probe.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <set>

#include "tests/kernels/needs.h"
#include "wavemma/isa/assembly.h"
#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/sim/launch/compiler/compiler.h"
#include "wavemma/sim/launch/launch.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/device/rehearsal.h"
#include "wavemma/validation/device/survey.h"

namespace wavemma {
namespace {

/// Every value of every field, several at once; of these, the ones whose effect on the row is known.
std::vector<Operation> modes_of(const Instruction& row, bool also_singly) {
  std::vector<Mode> modes;
  for (int value = 0; value < 16; ++value) {
    modes.push_back({.fp16_ovfl = value % 2 == 1, .fp_round = value, .fp_denorm = 15 - value});
    if (also_singly) modes.insert(modes.end(), {{.fp_round = value}, {.fp_denorm = value}});
  }
  std::vector<Operation> operations;
  for (const Mode& mode : modes) {
    try {
      operations.push_back(make_operation(row, {}, mode));
    } catch (const Error&) {
      continue;
    }
  }
  return operations;
}

/// Every row with all its modifiers at once. On the chip that stands for its instruction set, also each modifier's
/// value and each MODE with an effect, on the first row that has it, and every MODE on one row. WAVEMMA_FULL_SURVEY
/// gives every chip and row its full survey, and every MODE to one row for each set of rules.
std::vector<Operation> operations_of(const Target& target) {
  const bool is_full = std::getenv("WAVEMMA_FULL_SURVEY") != nullptr;
  std::vector<Operation> operations;
  std::set<std::string> seen;
  const auto is_first = [&](const std::string& kind) { return target.representative && seen.insert(kind).second; };
  for (const Instruction& row : instructions_of(target)) {
    operations.push_back(survey_of(row, Survey::kQuick).back());
    const std::string rules =
        fmt::format("{} {} {}", fmt::underlying(row.mode_rules.fp16_ovfl), fmt::underlying(row.mode_rules.fp_round),
                    fmt::underlying(row.mode_rules.fp_denorm));
    for (const Operation& operation : survey_of(row, Survey::kFull)) {
      const std::string setting =
          operation.mode == Mode{} ? to_string(operation.modifiers) : to_string(operation.mode) + rules;
      if (is_first(fmt::format("{} {} {} {}", setting, row.sparse, row.scaled(), row.d->is_integer())) || is_full)
        operations.push_back(operation);
    }
    const std::vector<Operation> modes = modes_of(row, is_full);
    if (is_full ? seen.insert(rules).second : modes.size() == 16 && is_first("MODE"))
      operations.insert(operations.end(), modes.begin(), modes.end());
  }
  std::erase_if(operations, [](const Operation& operation) { return probe_obstacle(operation).has_value(); });
  return operations;
}

/// The disassembler has to be told the wave size, so that is first checked in the code object's metadata.
std::string listing_of(const ProbeObject& object) {
  const int wave = object.probes.front().instruction->wave;
  EXPECT_NE(object.bytes.find(fmt::format(".wavefront_size{:c}", wave)), std::string::npos);
  TemporaryFolder folder;
  const std::vector arguments{folder.write("probes.co", object.bytes), fmt::format("--mattr=+wavefrontsize{}", wave),
                              std::string("--disassemble")};
  return run_tool(kDisassembler, arguments).output;
}

void follow_mode(std::string_view line, Mode& mode) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kSetters{{{"MODE, 0, 4),", "fp_round"},
                                                                                   {"s_round_mode", "fp_round"},
                                                                                   {"MODE, 4, 4),", "fp_denorm"},
                                                                                   {"s_denorm_mode", "fp_denorm"},
                                                                                   {"MODE, 23, 1),", "fp16_ovfl"}}};
  for (const auto& [setter, field] : kSetters) {
    if (line.find(setter) != std::string::npos)
      set_mode_field(mode, field, parse_integer(split_words(line).back()).value());
  }
}

/// Each kernel's matrix instructions, with the MODE that they run under, by their probes' names.
std::map<std::string, std::vector<std::string>> disassemble_probes(const ProbeSet& set) {
  std::map<std::string, std::vector<std::string>> kernels;
  for (const ProbeObject& object : set.objects) {
    std::string kernel;
    Mode mode;
    const std::string listing = listing_of(object);
    for (const std::string_view whole : split(listing, '\n')) {
      const std::string_view line = whole.substr(0, whole.find("//"));
      if (line.ends_with(">:")) {
        kernel = split(split(line, '<').back(), '>').front();
        mode = {};
      } else if (line.find("mfma") != std::string::npos || line.find("wmma") != std::string::npos) {
        kernels[kernel].push_back(probe_name(parse_assembly(set.target->name, line, {.mode = mode}).operation));
      } else {
        follow_mode(line, mode);
      }
    }
  }
  return kernels;
}

/// The results cannot show a modifier or a MODE that has no effect, so the disassembly must.
void expect_disassembly(const ProbeSet& set, std::span<const Operation> operations) {
  const auto kernels = disassemble_probes(set);
  for (const Operation& operation : operations) {
    const Instruction& row = *operation.instruction;
    const Operation real = row.is_virtual() ? make_operation(real_instruction_of(row), {}, operation.mode) : operation;
    EXPECT_EQ(kernels.at(probe_name(operation)),
              std::vector(row.is_virtual() ? row.recipe->count : 1, probe_name(real)));
  }
}

std::vector<std::string> compiled_targets() {
  std::vector<std::string> names;
  for (const Target& target : all_targets()) {
    if (!target.newer_than_llvm_22) names.emplace_back(target.name);
  }
  return names;
}

class Probes : public NeedsCompiler, public testing::WithParamInterface<std::string> {};

TEST_P(Probes, HoldTheirInstructionAndEqualTheModelInTheEngine) {
  const Target& target = find_target(GetParam());
  const std::vector<Operation> operations = operations_of(target);
  const ProbeSet set = build_probe_set(target, operations, {}, 5);
  if (target.representative) expect_disassembly(set, operations);
  if (!launch_is_available()) GTEST_SKIP() << "the launch module was not built";
  EXPECT_THAT(rehearse(set, /*count=*/1), testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Targets, Probes, testing::ValuesIn(compiled_targets()),
                         [](const auto& test) { return test.param; });

using Rehearsal = NeedsLaunch;

TEST_F(Rehearsal, FindsAProbeThatDoesNotSetItsMode) {
  const Operation probe = find_operation("gfx1201", "v_wmma_f16_16x16x16_f16", {.mode = {.fp16_ovfl = true}});
  const std::string source = replace_all(probe_source({&probe, 1}), "__builtin_amdgcn_s_setreg", "// ");
  const ProbeSet set{
      .target = probe.instruction->target,
      .objects = {{.bytes = compile_to_code_object({"probes.hip", source}, {.target = "gfx1201"}), .probes = {probe}}}};
  EXPECT_THAT(rehearse(set, /*count=*/4), testing::ElementsAre(testing::HasSubstr("the code object gave")));
}

/// docs/device.md has the same list.
TEST(ProbeObstacles, AreOnlyTheBitsForCOfRdna4SparseAndOfScaledMfma) {
  for (const Target& target : all_targets()) {
    for (const Instruction& row : instructions_of(target)) {
      if (row.newer_than_llvm_22) continue;
      std::set<std::string> expected;
      if (target.architecture == "RDNA4" && row.sparse && !row.d->is_integer())
        expected = {"neg_lo:[0,0,1]", "neg_hi:[0,0,1]"};
      if (row.mnemonic.starts_with("v_mfma_scale")) expected = {"op_sel:[0,0,1]", "op_sel_hi:[0,0,1]"};
      std::set<std::string> found;
      for (const Operation& operation : survey_of(row, Survey::kFull)) {
        if (probe_obstacle(operation)) found.insert(to_string(operation.modifiers));
      }
      EXPECT_EQ(found, expected) << target.name << " " << row.mnemonic;
    }
  }
}

}  // namespace
}  // namespace wavemma
