#include "wavemma/io/case_file.h"

#include "tests/io/scratch.h"
#include "tests/support/refusal.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

const std::string kElement =
    R"({"id":"e","target":"gfx942","instruction":"v_mfma_f32_4x4x4_16b_f16","wave":64,)"
    R"("element":{"a":"3c00 4000 4200 4400","b":"3c00 3c00 3c00 bc00","c":"00000000","d":"40000000"}})";
const std::string kRegisters = R"({"id":"r","target":"gfx1201","instruction":"v_wmma_i32_16x16x16_iu8","wave":64,)"
                               R"("registers":{"a":["1"],"b":["2"],"d":["3","-","4","5"]}})";

Case changed(const std::string& line, std::string_view from, std::string_view to) {
  EXPECT_THAT(line, HasSubstr(std::string(from)));
  return parse_case(replace_all(line, from, to));
}

TEST(ParseCase, ReadsAnElement) {
  const Case read = parse_case(kElement);
  EXPECT_EQ(read.id, "e");
  EXPECT_EQ(read.operation.instruction->blocks, 16);
  const auto& element = std::get<ElementCase>(read.data);
  EXPECT_THAT(element.operands.a, ElementsAre(0x3c00, 0x4000, 0x4200, 0x4400));
  EXPECT_EQ(element.d, 0x40000000);
}

TEST(ParseCase, OneWordStandsForEveryLane) {
  const auto wave = std::get<RegistersCase>(parse_case(kRegisters).data);
  EXPECT_EQ(wave.operands.b.words, std::vector<std::uint32_t>(64, 2));
  EXPECT_FALSE(wave.operands.c.present());
  EXPECT_EQ(wave.d.at(2, 63), 4);
  EXPECT_TRUE(wave.recorded[63]);
  EXPECT_FALSE(wave.recorded[64]);
}

TEST(ParseCase, OtherSpellingsMeanTheSame) {
  const std::vector<std::pair<const char*, const char*>> changes{
      {"3c00 4000", " 0x3C00\\t 0X4000"},
      {R"("wave":64,)", ""},
      {"64,", "null,"},
      {"64,", "64.0,"},
      {R"("c":"00000000",)", ""},
      {"gfx942", "MI300X"},
      {"v_mfma_f32_4x4x4_16b_f16", "mfma_f32_4x4x4f16"},
      {R"("wave")", R"("extra":{"wave":[1,{"wave":2}]},"modifiers":"","mode":{},"wave")"}};
  for (const auto& [from, to] : changes) EXPECT_EQ(format_case(changed(kElement, from, to)), kElement) << to;
}

TEST(ParseCase, AMistypedKeyIsNeverPassedOver) {
  EXPECT_REFUSED(changed(kElement, R"("c")", R"("C")"), "element.C is unknown; the keys are a, b, c");
  EXPECT_REFUSED(changed(kRegisters, R"("a")", R"("acc":[],"a")"), "registers.acc is unknown");
  EXPECT_REFUSED(changed(kElement, R"("wave":64)", R"("mode":{"fp16_ovf":1})"), "mode.fp16_ovf is unknown");
  EXPECT_REFUSED(changed(kElement, R"("wave":64)", R"("Modifiers":"cbsz:1")"), "must be written 'modifiers'");
  EXPECT_EQ(changed(kElement, R"("wave":64)", R"("Note":"mine")").operation.instruction->wave, 64);
}

TEST(ParseCase, AssemblerRejectsAllowsHandSetBits) {
  EXPECT_REFUSED(changed(kRegisters, R"("id":"r")", R"("modifiers":"neg_hi:[1,0,0]")"), "cannot take neg_hi");
  EXPECT_EQ(
      changed(kRegisters, R"("id":"r")", R"("modifiers":"neg_hi:[1,0,0]","assembler_rejects":true)").operation.encoding,
      Encoding::kByHand);
}

TEST(ParseCase, RefusesBadOperands) {
  EXPECT_REFUSED(changed(kElement, " 4400", ""), "element.a has 3 code(s); v_mfma_f32_4x4x4_16b_f16 takes 4");
  EXPECT_REFUSED(changed(kElement, "bc00", "bc00 0"), "element.b has 5 code(s)");
  EXPECT_REFUSED(changed(kElement, "4400", "14400"), "element.a: '14400' is not a hex code of at most 16 bits");
  EXPECT_REFUSED(changed(kElement, "4400", "4.0"), "'4.0' is not a hex code");
  EXPECT_REFUSED(changed(kElement, R"("00000000")", "0"), "element.c must be a string");
  EXPECT_REFUSED(changed(kElement, "00000000", ""), "element.c has 0 code(s)");
  EXPECT_REFUSED(changed(kElement, R"("c")", R"("index")"), "has no operand index");
  EXPECT_REFUSED(changed(kRegisters, R"("b":["2"],)", ""), "operand b of v_wmma_i32_16x16x16_iu8 is missing");
  EXPECT_REFUSED(changed(kRegisters, R"(["1"])", R"(["1 2"])"), "registers.a[0] has 2 words");
  EXPECT_REFUSED(changed(kRegisters, R"(["1"])", R"(["1","1"])"), "registers.a has 2 register(s)");
  EXPECT_REFUSED(changed(kRegisters, R"(["1"])", R"(["-"])"), "'-' is not a hex code");
  EXPECT_REFUSED(changed(kRegisters, R"(["1"])", R"(["100000000"])"), "at most 32 bits");
  EXPECT_REFUSED(changed(kRegisters, R"(["1"])", R"("1")"), "registers.a must be a list");
  EXPECT_REFUSED(changed(kRegisters, R"(,"5")", ""), "registers.d has 3 register(s)");
}

TEST(ParseCase, RefusesBadKeys) {
  EXPECT_REFUSED(changed(kElement, "element", "elements"), "this has neither");
  EXPECT_REFUSED(changed(kElement, R"("wave":64)", R"("registers":{})"), "this has both");
  EXPECT_REFUSED(changed(kElement, "gfx942", ""), "has no target");
  EXPECT_REFUSED(changed(kElement, R"("id":"e")", R"("wave":32)"), R"(key "wave" is given twice)");
  for (const char* wave : {"64.5,", "\"64\",", "4294967360,", "true,"}) {
    EXPECT_REFUSED(changed(kElement, "64,", wave), "wave must be a small whole number") << wave;
  }
  EXPECT_REFUSED(changed(kElement, R"("wave":64)", R"("mode":{"fp_round":16})"), "0 to 15");
  EXPECT_REFUSED(changed(kElement, R"("wave":64)", R"("assembler_rejects":"no")"), "true or false");
}

TEST(ParseCase, RefusesWhatIsNotOneJsonObject) {
  EXPECT_REFUSED(parse_case(kElement.substr(0, 50)), "the line ends before its JSON does");
  EXPECT_REFUSED(parse_case("{'id': 1}"), "column 2");
  EXPECT_REFUSED(parse_case(kElement + kElement), "bad JSON");
  EXPECT_REFUSED(parse_case(kElement + '\0' + kElement), "zero byte");
  EXPECT_REFUSED(parse_case("[" + kElement + "]"), "one JSON object on one line");
  EXPECT_REFUSED(parse_case(R"({"x":1e999})"), "too large");
}

TEST(ParseCase, HasLimits) {
  EXPECT_REFUSED(parse_case(std::string(100000, '[')), "nested more than 32 deep");
  EXPECT_REFUSED(parse_case(kElement + std::string(kMaxCaseBytes, ' ')), "longer than");
  std::string keys = "{";
  for (int key = 0; key < 2000; ++key) keys += '"' + std::to_string(key) + "\":0,";
  EXPECT_REFUSED(parse_case(keys), "more than 1000 keys");
}

TEST(FormatCase, WritesSettingsAndEveryLane) {
  Case written =
      changed(kRegisters, R"("id":"r")", R"("id":"r","mode":{"fp_denorm":0},"modifiers":"clamp","source":"s")");
  written.evidence = {.layout = Grade::kMeasured, .arithmetic = Grade::kAssumed, .notes = {"why"}};
  const auto lanes = [](const std::string& word) {
    std::string text = word;
    for (int lane = 1; lane < 64; ++lane) text += " " + word;
    return '"' + text + '"';
  };
  EXPECT_EQ(format_case(written),
            R"({"id":"r","target":"gfx1201","instruction":"v_wmma_i32_16x16x16_iu8","wave":64,"modifiers":"clamp",)"
            R"("mode":{"fp_denorm":0},"source":"s","registers":{"a":[)" +
                lanes("00000001") + R"(],"b":[)" + lanes("00000002") + R"(],"d":[)" + lanes("00000003") + "," +
                lanes("-") + "," + lanes("00000004") + "," + lanes("00000005") +
                R"(]},"grade":{"layout":"measured","arithmetic":"assumed"},"grade_notes":["why"]})");
}

TEST(Json, EscapesTextAndKeepsOrder) {
  const Json value = Json::object({{"z", "a\"\n\xff"}, {"y", Json::array({1, true, 0.5, std::optional<int>()})}});
  EXPECT_EQ(value.text(), "{\"z\":\"a\\\"\\n\xef\xbf\xbd\",\"y\":[1,true,0.5,null]}");
}

class Lines : public InScratchFolder {
 protected:
  static std::vector<std::string> numbered(const std::string& content, std::size_t longest = 1 << 20) {
    LineReader reader(put("lines", content), longest);
    std::vector<std::string> lines;
    while (const auto line = reader.next()) lines.push_back(std::to_string(line->number) + ":" + line->text);
    return lines;
  }
};

TEST_F(Lines, BlankOnesAreCountedButSkippedWhateverTheLineEnd) {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    EXPECT_THAT(numbered(replace_all("\xef\xbb\xbf{}|| \t|x|\xef\xbb\xbfy", "|", end)),
                ElementsAre("1:{}", "4:x", "5:y"));
  }
}

TEST_F(Lines, ALineEndMayBeSplitBetweenReads) {
  const std::string line((64 << 10) - 1, 'x');
  EXPECT_THAT(numbered(line + "\r\ny\r\n"), ElementsAre("1:" + line, "2:y"));
}

TEST_F(Lines, AnOverlongOneIsCutAndTheNextIsWhole) {
  EXPECT_THAT(numbered(std::string(200000, 'x') + "\nabc\n", 4), ElementsAre("1:xxxxx", "2:abc"));
}

TEST_F(Lines, Utf16IsConverted) {
  EXPECT_THAT(numbered("\xff\xfex\0\r\0\n\0y\0"s), ElementsAre("1:x", "2:y"));
  EXPECT_THAT(numbered("\0x\0\n\0y"s), ElementsAre("1:x", "2:y"));
}

TEST_F(Lines, FailuresNameTheFile) {
  EXPECT_REFUSED(LineReader("absent", 1).next(), "absent: cannot open");
  EXPECT_REFUSED(LineReader(".", 1).next(), ".: cannot read");
  EXPECT_REFUSED(numbered("\x1f\x8b\x08"), "lines: this is compressed");
}

}  // namespace
}  // namespace wavemma
