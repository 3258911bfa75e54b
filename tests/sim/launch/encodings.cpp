#include "tests/sim/launch/encodings.h"

#include <array>

#include "wavemma/sim/launch/object/code_object.h"

namespace wavemma {
namespace {

using CodeWords = std::array<std::uint32_t, 3>;

/// From the guides' chapter "Microcode Formats".
struct OpcodeField {
  const char* family;
  std::uint32_t prefix;
  int shift;
  std::uint32_t count;
  /// LLVM wants zeros in the fields that an instruction lacks, so several choices are tried.
  std::vector<CodeWords> operands{CodeWords{}};
};

constexpr std::uint32_t kV0 = 0x100;
constexpr std::uint32_t kDpp16 = 0xfa;
constexpr std::uint32_t kDpp8 = 0xe9;
constexpr std::uint32_t kSdwa = 0xf9;
constexpr std::uint32_t kRowShiftLeft = 0xff010100;
constexpr std::uint32_t kRowBroadcast = 0xff015100;  ///< The only control that 64-bit operands take.
constexpr std::uint32_t kNullSgpr = 0x7c;
constexpr std::uint32_t kSecondV0 = kV0 << 9;
constexpr std::uint32_t kThirdV0 = kV0 << 18;

/// VOP3 and VOP3P with three, two, one or no sources. `first` is the first one's code.
std::vector<CodeWords> sources(std::uint32_t first, std::uint32_t third_word = 0) {
  return {{0, first | kSecondV0 | kThirdV0, third_word}, {0, first | kSecondV0, third_word}, {0, first, third_word}};
}

std::vector<CodeWords> vop3_operands() {
  std::vector<CodeWords> operands = sources(kV0);
  operands.push_back({});
  return operands;
}

/// Many need OP_SEL_HI set for the sources that they have, or for all three.
std::vector<CodeWords> vop3p_operands(std::uint32_t first, std::uint32_t third_word = 0) {
  std::vector<CodeWords> operands = sources(first, third_word);
  for (const CodeWords& plain : sources(first, third_word))
    operands.push_back({1U << 14, plain[1] | 3U << 27, third_word});
  return operands;
}

void add_short_vector_forms(std::vector<OpcodeField>& fields, const char* family, const std::vector<CodeWords>& with) {
  const auto name = [&](const char* plain) { return family != nullptr ? family : plain; };
  fields.push_back({name("VOP2"), 0, 25, 62, with});
  fields.push_back({name("VOP1"), 0x7e000000, 9, 256, with});
  fields.push_back({name("VOPC"), 0x7c000000, 17, 256, with});
}

void add_gfx9(std::vector<OpcodeField>& fields) {
  const std::vector<CodeWords> flat{{0, 0}, {1U << 16, 0}, {0, 0x7fU << 16}, {1U << 16, 0x7fU << 16}};
  add_short_vector_forms(fields, "SDWA", {{kSdwa, 0x06060600}, {kSdwa, 0x00060600}, {kSdwa, 0x06060000}});
  fields.insert(fields.end(), {{"SMEM", 0xc0000000, 18, 256, {{1U << 17}, {}}},
                               {"VOP3", 0xd0000000, 16, 0x380, vop3_operands()},
                               {"VOP3P", 0xd3800000, 16, 128, vop3p_operands(kV0)},
                               {"DS", 0xd8000000, 17, 256, {{}, {1U << 16}}},
                               {"buffer", 0xe0000000, 18, 128, {{}, {1U << 14}, {1U << 15}, {1U << 16}}},
                               {"typed buffer", 0xe8000000, 15, 16},
                               {"flat", 0xdc000000, 18, 128, flat},
                               {"scratch", 0xdc004000, 18, 128, flat},
                               {"global", 0xdc008000, 18, 128, flat},
                               {"image", 0xf0000100, 18, 128},
                               {"export", 0xc4000000, 0, 1},
                               {"interpolation", 0xd4000000, 16, 4}});
}

void add_gfx11_and_later(std::vector<OpcodeField>& fields) {
  const std::vector<CodeWords> dual{{kV0, kV0 + 1}};
  add_short_vector_forms(fields, "DPP8", {{kDpp8}});
  fields.insert(fields.end(), {{"VOP3", 0xd4000000, 16, 1024, vop3_operands()},
                               {"VOP3P", 0xcc000000, 16, 256, vop3p_operands(kV0)},
                               {"DPP16", 0xd4000000, 16, 1024, sources(kDpp16, kRowShiftLeft)},
                               {"DPP16", 0xcc000000, 16, 256, vop3p_operands(kDpp16, kRowShiftLeft)},
                               {"DPP8", 0xd4000000, 16, 1024, sources(kDpp8)},
                               {"DPP8", 0xcc000000, 16, 256, vop3p_operands(kDpp8)},
                               {"VOPD", 0xc8000000, 17, 512, dual},
                               {"DS", 0xd8000000, 18, 256, {{}, {1U << 17}}},
                               {"export", 0xf8000000, 0, 1},
                               {"interpolation", 0xcd000000, 16, 128, sources(kV0)},
                               {"interpolation", 0xce000000, 20, 4}});
}

void add_gfx11(std::vector<OpcodeField>& fields) {
  const std::vector<CodeWords> flat{{0, kNullSgpr << 16}, {1U << 14, kNullSgpr << 16}, {}};
  fields.insert(fields.end(), {{"SMEM", 0xf4000000, 18, 256, {{0, kNullSgpr << 25}, {}}},
                               {"buffer", 0xe0000000, 18, 256, {{}, {1U << 14}}},
                               {"typed buffer", 0xe8000000, 15, 16},
                               {"flat", 0xdc000000, 18, 128, flat},
                               {"scratch", 0xdc010000, 18, 128, flat},
                               {"global", 0xdc020000, 18, 128, flat},
                               {"image", 0xf0000100, 18, 256, {{}, {0x8e80}}}});
}

void add_gfx12(std::vector<OpcodeField>& fields) {
  const std::vector<CodeWords> flat{{kNullSgpr}, {kNullSgpr, 1U << 20}, {}};
  const std::uint32_t format = 1U << 23;
  fields.insert(
      fields.end(),
      {{"SMEM", 0xf4000000, 13, 64, {{0, kNullSgpr << 25}, {}}},
       {"VOPD", 0xcf000000, 12, 4096, {{kV0, kV0 + 1, 2U << 24}}},
       {"buffer", 0xc4000000, 14, 128, {{0, format}, {0, format | 1U << 20}}},
       {"typed buffer", 0xc4200000, 14, 16, {{0, format}}},
       {"flat", 0xec000000, 14, 256, flat},
       {"scratch", 0xed000000, 14, 256, flat},
       {"global", 0xee000000, 14, 256, flat},
       {"image", 0xd0400000, 14, 256, {{}, {0x03800010}, {1, kNullSgpr << 24, 0x7c7c0400}, {1, 0, 0x7c7c0400}}},
       {"image", 0xe4400000, 14, 256}});
}

std::vector<OpcodeField> fields_of(const std::string& processor) {
  constexpr std::uint32_t kModeRegister = 0xf801;
  std::vector<OpcodeField> fields{{"SOP2", 0x80000000, 23, 96},
                                  {"SOPK", 0xb0000000, 23, 29, {{kModeRegister}}},
                                  {"SOP1", 0xbe800000, 8, 256, {{}, {0x7d}, {0x80}}},
                                  {"SOPC", 0xbf000000, 16, 128},
                                  {"SOPP", 0xbf800000, 16, 128}};
  add_short_vector_forms(fields, nullptr, {{kV0}, {}});
  add_short_vector_forms(fields, "DPP16", {{kDpp16, kRowShiftLeft}, {kDpp16, kRowBroadcast}});
  if (processor.starts_with("gfx9")) {
    add_gfx9(fields);
  } else {
    add_gfx11_and_later(fields);
    (processor.starts_with("gfx11") ? add_gfx11 : add_gfx12)(fields);
  }
  return fields;
}

}  // namespace

std::vector<SampleInstruction> sample_every_opcode(const std::string& processor, int wave) {
  std::vector<SampleInstruction> samples;
  for (const OpcodeField& field : fields_of(processor)) {
    for (std::uint32_t opcode = 0; opcode < field.count; ++opcode) {
      for (CodeWords words : field.operands) {
        words[0] |= field.prefix | opcode << field.shift;
        std::string text = llvm_reader().disassemble(std::as_bytes(std::span(words)), processor, wave).front().text;
        if (!text.empty()) samples.push_back({.family = field.family, .text = std::move(text), .first_word = words[0]});
      }
    }
  }
  return samples;
}

}  // namespace wavemma
