// Every catalogue row's probe, judged by LLVM's disassembler and by running it on the CPU.

#include "wavemma/validation/device/probe.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <cstdlib>
#include <map>
#include <set>

#include "tests/kernels/needs.h"
#include "wavemma/isa/assembly.h"
#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/sim/launch/compiler/compiler.h"
#include "wavemma/sim/launch/launch.h"
#include "wavemma/support/parallel.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/device/capture.h"
#include "wavemma/validation/device/probe_set.h"
#include "wavemma/validation/device/survey.h"

namespace wavemma {
namespace {

/// The quick survey of each row, or the full one if WAVEMMA_FULL_SURVEY is set, and a few settings of MODE.
std::vector<Operation> operations_of(const Target& target) {
  const Survey survey = std::getenv("WAVEMMA_FULL_SURVEY") != nullptr ? Survey::kFull : Survey::kQuick;
  std::vector<Operation> operations;
  for (const Instruction& row : instructions_of(target)) {
    for (const Operation& operation : survey_of(row, survey)) {
      if (!probe_obstacle(operation)) operations.push_back(operation);
    }
    if (row.mnemonic.starts_with("v_wmma_f16_16x16x") && row.a_type == "f16")
      operations.push_back(make_operation(row, {}, {.fp16_ovfl = true, .fp_round = 5, .fp_denorm = 3}));
    if (row.mnemonic == "v_mfma_f64_16x16x4_f64") operations.push_back(make_operation(row, {}, {.fp_round = 12}));
  }
  return operations;
}

/// The disassembler has to be told the wave size, so that is first checked in the code object's metadata.
std::string listing_of(const ProbeFile& object) {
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
  for (const ProbeFile& object : set.objects) {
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

class Probes : public NeedsCompiler, public testing::WithParamInterface<const char*> {
 protected:
  const Target& target_ = find_target(GetParam());
  std::vector<Operation> operations_ = operations_of(target_);
};

TEST_P(Probes, DisassembleToTheirRowModifiersAndMode) {
  const auto kernels = disassemble_probes(build_probe_set(target_, operations_, {}, 4));
  for (const Operation& operation : operations_) {
    const Instruction& row = *operation.instruction;
    const Operation real = row.is_virtual() ? make_operation(real_instruction_of(row), {}, operation.mode) : operation;
    EXPECT_EQ(kernels.at(probe_name(operation)),
              std::vector(row.is_virtual() ? row.recipe->count : 1, probe_name(real)));
  }
}

void expect_launch_equals_model(const KernelModule& module, const Operation& operation) {
  const ProbeRunner run_probe = [&](const Operation& /*same*/, std::span<const WaveOperands> waves) {
    const int lanes = operation.instruction->wave;
    const std::vector<std::uint32_t> in = probe_input(operation, waves);
    std::vector<std::uint32_t> out(waves.size() * lanes * operation.register_count(Operand::kD));
    const LaunchReport report = module.kernel(probe_name(operation))
                                    .launch({.grid = {std::ssize(waves)}, .block = {lanes}, .threads = 1},
                                            {input_buffer(in), output_buffer(out)});
    for (const Finding& finding : report.findings) ADD_FAILURE() << probe_name(operation) << ": " << to_string(finding);
    return probe_results(operation, out);
  };
  CaseRunner model;
  for (const Case& captured : capture(run_probe, survey_cases(operation, 2, 1))) {
    const Verdict verdict = verify_case(model, captured);
    if (verdict.mismatches.empty()) continue;
    ADD_FAILURE() << captured.id << ": " << describe(*operation.instruction, verdict.mismatches.front());
  }
}

TEST_P(Probes, EqualTheModelUnderLaunch) {
  if (!launch_is_available()) GTEST_SKIP() << "the launch module was not built";
  constexpr std::size_t kProbesInModule = 24;
  std::vector<std::vector<Operation>> modules;
  for (const Operation& operation : operations_) {
    // `launch` refuses to change the rounding of a whole kernel.
    if (operation.mode.fp_round != Mode{}.fp_round) continue;
    if (modules.empty() || modules.back().size() == kProbesInModule ||
        modules.back().front().instruction->wave != operation.instruction->wave) {
      modules.emplace_back();
    }
    modules.back().push_back(operation);
  }
  parallel_for(std::ssize(modules), 0, [&](Index number, int /*worker*/) {
    const std::vector<Operation>& operations = modules[number];
    const std::string ir = compile_to_ir({"probes.hip", probe_source(operations)},
                                         {.target = GetParam(), .wave = operations.front().instruction->wave});
    const KernelModule module(ir, "probes.hip", target_);
    for (const Operation& operation : operations) expect_launch_equals_model(module, operation);
  });
}

INSTANTIATE_TEST_SUITE_P(InstructionSets, Probes,
                         testing::Values("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"),
                         [](const auto& test) { return std::string(test.param); });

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
