// The model against the reference data: LLVM's catalogue, AMD's layout tables and captures from silicon.
#include <zlib.h>

#include <fstream>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/reference_data.h"
#include "tests/support/refusal.h"
#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/isa/lookup/names.h"
#include "wavemma/render/layout_table.h"
#include "wavemma/sim/arithmetic/steps.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/cases.h"

namespace wavemma {
namespace {

using nlohmann::json;
using Reference = WithReferenceData;
using Names = std::set<std::string>;

/// Calls `check` on each line of a file that may be compressed, and returns their number.
int for_each_line(const std::filesystem::path& path, const std::function<void(std::string_view)>& check) {
  gzFile file = gzopen(path.c_str(), "rb");
  std::vector<char> buffer(kMaxCaseBytes);
  int count = 0;
  while (file != nullptr && gzgets(file, buffer.data(), static_cast<int>(buffer.size())) != nullptr) {
    SCOPED_TRACE(path.filename().string() + ":" + std::to_string(++count));
    EXPECT_NO_THROW(check(trim(buffer.data())));
  }
  gzclose(file);
  return count;
}

int for_each_row(const std::filesystem::path& path, const std::function<void(const json&)>& check) {
  return for_each_line(path, [&](std::string_view line) { check(json::parse(line)); });
}

std::string text(const json& row, const char* key) { return row.at(key).get<std::string>(); }

Operation operation_of(const json& row) {
  const json& modifiers = row.at("modifiers");
  return find_operation(
      text(row, "target"), text(row, "instruction"),
      {.wave = row.at("wave").get<int>(), .modifiers = modifiers.is_string() ? modifiers.get<std::string>() : ""});
}

Names listed(const json& row, std::initializer_list<const char*> keys) {
  Names names;
  for (const char* key : keys) {
    for (const json& name : row.value(key, json())) names.insert(name.get<std::string>());
  }
  return names;
}

Names spelled(const Instruction& instruction, Spelling::Kind kind) {
  Names names;
  for (const Spelling& spelling : spellings_of(instruction)) {
    if (spelling.kind == kind) names.insert(spelling.text);
  }
  return names;
}

TEST_F(Reference, TheCatalogueHasLlvmsShapesFormatsAndRegisters) {
  const int rows = for_each_row(reference("catalog/instructions.jsonl"), [](const json& row) {
    const Operation op = operation_of(row);
    const Instruction& i = *op.instruction;
    json ours{
        {"instruction", i.mnemonic}, {"m", i.m}, {"n", i.n}, {"k", i.k}, {"blocks", i.blocks}, {"sparse", i.sparse},
        {"scaled", i.scaled()}};
    for (const Operand operand : kAllOperands) {
      const std::string name(name_of(operand));
      ours["registers"][name] = op.register_count(operand);
      if (name.size() == 1) ours[name] = type_name(i, operand);
    }
    // The table has no cycles for gfx950. Ours are from the CDNA4 guide.
    if (i.target->name != "gfx950") ours["cycles"] = i.cycles ? json(*i.cycles) : json();
    for (const auto& field : ours.items()) EXPECT_EQ(field.value().dump(), row.at(field.key()).dump()) << field.key();
  });
  EXPECT_GE(rows, 272);
}

TEST_F(Reference, TheCatalogueHasLlvmsModifiers) {
  for_each_row(reference("catalog/instructions.jsonl"), [](const json& row) {
    const Names assembled = listed(row, {"modifiers"});
    const Instruction& i = *operation_of(row).instruction;
    Names known;
    for (const ModifierRule& rule : i.modifier_rules) {
      const std::string name(name_of(rule.modifier));
      // Some rules only explain a refusal. SWMMAC's bits for C are taken, unlike in LLVM, because captures show them.
      const int legal = i.sparse && is_bit_list(rule.modifier) ? rule.legal & ~kBitC : rule.legal;
      if (legal != 0 || assembled.contains(name)) known.insert(name);
    }
    EXPECT_EQ(known, assembled) << i.mnemonic;
  });
}

TEST_F(Reference, EveryNameIsKnownAndResolves) {
  for_each_row(reference("catalog/instructions.jsonl"), [](const json& row) {
    using enum Spelling::Kind;
    const Instruction& i = *operation_of(row).instruction;
    EXPECT_EQ(spelled(i, kAlias), listed(row, {"aliases"}));
    EXPECT_EQ(spelled(i, kBuiltin), listed(row, {"builtin", "builtin_tied"}));
    EXPECT_EQ(spelled(i, kIntrinsic), listed(row, {"intrinsic", "intrinsic_tied"}));
    EXPECT_EQ(spelled(i, kRocdl), listed(row, {"rocdl"}));
    for (const std::string& name :
         listed(row, {"aliases", "builtin", "builtin_tied", "intrinsic", "intrinsic_tied", "rocdl"})) {
      const bool means_scaled = !i.scaled() && name.find("scale") != std::string::npos;
      const std::optional<int> wave = name.starts_with("__builtin") ? std::nullopt : std::optional(i.wave);
      const Instruction& found = *find_instruction(i.target->name, name, wave).instruction;
      EXPECT_EQ(found.mnemonic, means_scaled ? replace_all(i.mnemonic, "mfma", "mfma_scale") : i.mnemonic) << name;
      EXPECT_EQ(found.wave, i.wave) << name;
    }
  });
}

TEST_F(Reference, EveryTargetAndProductResolvesAndHasNoOtherInstructions) {
  const json groups = json::parse(std::ifstream(reference("catalog/targets.json"))).at("groups");
  for (const json& group : groups) {
    for (const json& row : group.at("targets")) {
      const std::string name = text(row, "name");
      if (group.at("catalog_target").is_null()) {
        EXPECT_REFUSED(find_target(name), "ambiguous");
        continue;
      }
      const Target& target = find_target(name);
      EXPECT_EQ(target.name, name.ends_with("generic") ? text(group, "catalog_target") : name);
      EXPECT_EQ(representative_of(target.instruction_set).name, text(group, "catalog_target"));
      for (const std::string& product : listed(row, {"products"}))
        EXPECT_EQ(find_target(product).name, name) << product;
      const auto real = std::ranges::count_if(
          instructions_of(target), [](const Instruction& i) { return !i.is_virtual() && !i.newer_than_llvm_22; });
      EXPECT_EQ(real, group.at("instructions").get<int>() * group.at("waves").size()) << name;
    }
  }
}

TEST_F(Reference, EveryLayoutTableIsEqual) {
  // Slots come last, and are compared as text: parsing millions of them would be slow.
  const auto split_table = [](std::string_view line) {
    const std::size_t slots = line.find(R"(,"slots":)");
    return std::pair(json::parse(std::string(line.substr(0, slots)) + "}"), line.substr(slots));
  };
  int tables = 0;
  for (const auto& file : std::filesystem::directory_iterator(reference("layouts"))) {
    tables += for_each_line(file.path(), [&](std::string_view line) {
      const auto [expected, expected_slots] = split_table(line);
      const std::string table = layout_json(operation_of(expected), find_operand(text(expected, "operand"))).text();
      const auto [ours, our_slots] = split_table(table);
      EXPECT_TRUE(our_slots == expected_slots) << expected;
      for (const char* key : {"target", "instruction", "wave", "modifiers", "operand", "width"})
        EXPECT_EQ(ours.at(key).dump(), expected.at(key).dump());
      for (const char* key : {"disputed", "partial"}) EXPECT_EQ(ours.contains(key), expected.contains(key)) << key;
    });
  }
  EXPECT_GE(tables, 1779);
}

TEST_F(Reference, ScaledWmmaIsLegalWhereTheIsaSaysSo) {
  const std::map<std::string, std::string> words_by_reason{
      {"32x16x128 takes fp4 only", "fp4 data only"},
      {"E5M3 and E4M3 scales need fp4 data", "need fp4 data"},
      {"fp4 x fp4 needs equal scale formats", "equal scale formats"},
      {"A scales of 32x16x128 fill all 32 lanes", "fill all 32 lanes"}};
  const int rows = for_each_row(reference("catalog/scaled-wmma-legality.jsonl"), [&](const json& row) {
    const auto make = [&] {
      return find_operation("gfx1250", text(row, "instruction"), {.modifiers = text(row, "modifiers")});
    };
    if (text(row, "isa") == "legal") {
      EXPECT_EQ(make().a, &find_format(text(row, "a_format")));
      EXPECT_EQ(make().b, &find_format(text(row, "b_format")));
    } else if (text(row, "tile") == "32x16x128" && row.at("a_first_scale_lane") != 0 && text(row, "isa") == "illegal") {
      EXPECT_REFUSED(make(), "Allowed: ");  // It breaks two rules.
    } else {
      EXPECT_REFUSED(make(), words_by_reason.at(text(row, "isa_reason")));
    }
  });
  EXPECT_EQ(rows, 3600);
}

TEST_F(Reference, EveryCaptureVerifiesOnBothPaths) {
  CaseRunner runner;
  int cases = 0;
  for (const auto& file : std::filesystem::directory_iterator(reference("silicon"))) {
    cases += for_each_line(file.path(), [&](std::string_view line) {
      const Case recorded = parse_case(line);
      const Verdict verdict = verify_case(runner, recorded);
      EXPECT_TRUE(verdict.mismatches.empty())
          << recorded.id << ": " << describe(*recorded.operation.instruction, verdict.mismatches.front());
      if (const auto* wave = std::get_if<RegistersCase>(&recorded.data)) {
        const Registers scalar = execute(recorded.operation, wave->operands, Path::kScalar).d;
        EXPECT_TRUE(scalar == std::get<RegistersCase>(runner.run(recorded).data).d) << recorded.id;
      }
    });
  }
  EXPECT_GE(cases, 2384);
}

TEST_F(Reference, EveryDot2CaptureIsOneStep) {
  const int rows = for_each_row(reference("dot2-steps.jsonl"), [](const json& row) {
    const std::string mnemonic = text(row, "instruction");
    const Format& output = find_format(split(mnemonic, '_').at(2));
    const Format& input = find_format(split(mnemonic, '_').at(3));
    const Arithmetic& model = find_arithmetic(text(row, "target") == "gfx1100" ? "rdna3" : "rdna4");
    const json& codes = row.at("step");
    const auto factors = [&](const char* key) {
      const std::string pair = text(codes, key);
      std::vector<Number> numbers;
      for (const std::string_view word : split_words(pair)) numbers.push_back(decode(input, parse_hex(word).value()));
      numbers.resize(model.step_length, decode(input, 0));
      return numbers;
    };
    const std::vector<Number> a = factors("a");
    const std::vector<Number> b = factors("b");
    const Step step{.a = a,
                    .b = b,
                    .full_length = model.step_length,
                    .is_first = true,
                    .c_format = output,
                    .c_code = parse_hex(text(codes, "c")).value(),
                    .d_format = output,
                    .saturate = false,
                    .nans = model.nans};
    const Code d = std::visit([&](const auto& algorithm) { return run_step(algorithm, step); }, model.algorithm);
    EXPECT_EQ(to_hex(output, d), text(codes, "d")) << text(row, "id");
  });
  EXPECT_GE(rows, 226);
}

}  // namespace
}  // namespace wavemma
