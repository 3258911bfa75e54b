#include <array>
#include <bit>
#include <cmath>

#include "tests/kernels/needs.h"
#include "wavemma/isa/formats/number.h"

namespace wavemma {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const HipSource kProgram{WAVEMMA_SOURCE_DIR "/tests/kernels/compat.hip"};

const KernelModule& program(int wave = 64) {
  const auto load = [](const char* target) { return load_hip(kProgram, {.target = target}); };
  static const KernelModule wave32 = load("gfx1201");
  static const KernelModule wave64 = load("gfx942");
  return wave == 32 ? wave32 : wave64;
}

/// Every finite value of a small format, every tie, the floats next to each tie, and values out of range.
std::vector<float> hard_values(const Format& format) {
  std::vector<float> values;
  for (Code code = 0; code <= format.largest(); ++code) {
    const double value = to_double(format, code);
    const double spacing = std::ldexp(1, decode(format, code).unit_exponent());
    const auto tie = static_cast<float>(value + spacing / 2);
    for (const float x : {static_cast<float>(value), tie, std::nextafter(tie, 0.F), std::nextafter(tie, INFINITY)}) {
      values.insert(values.end(), {x, -x});
    }
  }
  values.insert(values.end(), {3e38F, -3e38F, INFINITY, -INFINITY, NAN});
  values.resize((values.size() + 63) / 64 * 64);
  return values;
}

using CompatibilityHeaders = NeedsLaunch;

TEST_F(CompatibilityHeaders, NarrowTypesConvertAsTheFormatsDo) {
  const Kernel convert = program().kernel("convert");
  const std::array formats{&kF16, &kBf16, &kBf16, &kE4m3Fn, &kE5m2, &kE4m3Fnuz, &kE5m2Fnuz, &kE2m1, &kE2m3, &kE3m2};
  for (int type = 0; type < std::ssize(formats); ++type) {
    const Format& format = *formats[type];
    const std::vector<float> values = hard_values(format);
    std::vector<std::uint32_t> codes(values.size());
    std::vector<float> back(values.size());
    const LaunchReport report =
        convert.launch({.grid = {std::ssize(values) / 64}, .block = {64}},
                       {i32_argument(type), input_buffer(values), output_buffer(codes), output_buffer(back)});
    ASSERT_FALSE(report.has_errors());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (format.width() < 8 && std::isnan(values[i])) continue;
      // Infinity passes only through gfx942's own instructions, which are for the FNUZ formats.
      const bool by_instruction = &format == &kE4m3Fnuz || &format == &kE5m2Fnuz;
      if (format.width() <= 8 && !by_instruction && std::isinf(values[i])) {
        ASSERT_EQ(back[i], std::copysign(to_double(format, format.largest()), values[i])) << format.name;
        continue;
      }
      const bool saturates = format.width() <= 8 && std::isfinite(values[i]);
      const Code expected =
          encode(format, values[i], {.overflow = saturates ? Overflow::kSaturate : Overflow::kInfinity});
      if (decode(format, expected).is_nan()) {
        ASSERT_TRUE(decode(format, codes[i]).is_nan() && std::isnan(back[i])) << format.name << " " << values[i];
      } else {
        ASSERT_EQ(codes[i], expected) << format.name << " " << values[i];
        ASSERT_EQ(std::bit_cast<std::uint32_t>(back[i]), encode(kF32, decode(format, expected))) << format.name;
      }
    }
  }
}

TEST_F(CompatibilityHeaders, ShufflesVotesAndAtomicsFollowTheWaveSize) {
  for (const int wave : {32, 64}) {
    std::array<std::array<int, 4>, 128> shuffled{};
    std::array<int, 4> totals{};
    const LaunchReport report =
        program(wave).kernel("across_lanes").launch({.block = {128}}, {output_buffer(shuffled), inout_buffer(totals)});
    EXPECT_THAT(findings_of(report), IsEmpty());
    for (int i = 0; i < 128; ++i) {
      EXPECT_THAT(shuffled[i],
                  ElementsAre(i / 8 * 8 + 3, i % 16 < 2 ? i : i - 2, i % wave < wave - 2 ? i + 2 : i, i ^ 5));
    }
    EXPECT_THAT(totals, ElementsAre(128 * wave / 2, 43, wave + 1000 * (128 - wave), 129));
  }
}

TEST_F(CompatibilityHeaders, SurprisingResultsAreThoseOfRocm63) {
  const std::array<float, 4> x{342, 0.447265625F, NAN, INFINITY};
  std::array<float, 10> results{};
  ASSERT_FALSE(
      program().kernel("surprises").launch({.block = {1}}, {input_buffer(x), output_buffer(results)}).has_errors());
  EXPECT_THAT(results, ElementsAre(496,     // hip_bfloat16 does not fuse: 152.96 becomes 153, and 495 ties to even.
                                   496,     // Nor does __hip_bfloat16.
                                   0,       // __half2int_rn truncates 0.89.
                                   1,       // __hne holds for a NaN.
                                   1,       // So does <=.
                                   -1,      // __hisnan2 of half2.
                                   1,       // The y of __hgt2 of equal bfloat16 pairs.
                                   0x7e,    // Infinity saturates in software.
                                   0x80,    // It becomes NaN by instruction.
                                   0x80));  // So does 342 in a pair.
}

TEST_F(CompatibilityHeaders, DirectedConversionsRoundDownUpAndTowardZero) {
  const std::array<std::int64_t, 4> integers{(1 << 24) + 3, -(1 << 24) - 1, INT64_MAX, INT64_MIN};
  const std::array<float, 4> floats{1e5F, -2049, 1e-9F, 0.5F};
  std::array<std::array<float, 6>, 4> results{};
  ASSERT_FALSE(program()
                   .kernel("directed")
                   .launch({.block = {4}}, {input_buffer(integers), input_buffer(floats), output_buffer(results)})
                   .has_errors());
  EXPECT_THAT(results[0], ElementsAre(0x1.000002p24F, 0x1.000004p24F, 0x1.000002p24F, 65504, INFINITY, 65504));
  EXPECT_THAT(results[1], ElementsAre(-0x1.000002p24F, -0x1p24F, -0x1p24F, -2050, -2048, -2048));
  EXPECT_THAT(results[2], ElementsAre(0x1.fffffep62F, 0x1p63F, 0x1.fffffep62F, 0, 0x1p-24F, 0));
  EXPECT_THAT(results[3], ElementsAre(-0x1p63F, -0x1p63F, -0x1p63F, 0.5F, 0.5F, 0.5F));
}

TEST_F(CompatibilityHeaders, GroupsRankTheirMembersInLaneOrder) {
  for (const int wave : {32, 64}) {
    std::array<std::array<int, 8>, 128> results{};
    const LaunchReport report = program(wave).kernel("groups").launch({.block = {16, 8}}, {output_buffer(results)});
    EXPECT_THAT(findings_of(report), IsEmpty());
    for (int i = 0; i < 128; ++i) {
      const int wave_sum = wave * (i / wave * wave) + wave * (wave - 1) / 2;
      EXPECT_THAT(results[i], ElementsAre(i % 8 == 7 ? i : i + 1, i / 8, 0b00100010, wave_sum, wave / 4,
                                          i / 8 * 8 + 2 + i % 2, i & ~2, 128))
          << "work-item " << i << ", wave" << wave;
    }
  }
}

TEST_F(CompatibilityHeaders, MathsIsCloseToTheHosts) {
  const std::array<float, 8> values{-7.5F, -2, -0.3F, 1e-5F, 0.01F, 0.9F, 3.25F, 20};
  std::array<std::array<float, 9>, values.size()> results{};
  ASSERT_FALSE(program()
                   .kernel("maths")
                   .launch({.block = {values.size()}}, {input_buffer(values), output_buffer(results)})
                   .has_errors());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double x = values[i];
    const std::array<double, 9> expected{
        std::tanh(x), std::erf(x), std::sin(x), std::cos(x), x * x * x, std::expm1(x), 1 / std::sqrt(std::abs(x)),
        14 + 36,      4 * x + 1};
    for (std::size_t f = 0; f < expected.size(); ++f) {
      EXPECT_NEAR(results[i][f], expected[f], 1e-5 * std::abs(expected[f])) << "function " << f << " of " << x;
    }
  }
}

using WholeProgram = NeedsCompiler;

TEST_F(WholeProgram, LinksAndKeepsTheKernelsThatMainLaunches) {
  const std::string code = disassemble(compile_to_code_object(kProgram, {.target = "gfx950"}));
  EXPECT_THAT(code, HasSubstr("_Z5scaleILi2EEvPf"));
  EXPECT_THAT(code, HasSubstr("_Z5scaleILi3EEvPf"));
  EXPECT_THAT(code, HasSubstr("_Z5scaleILi4EEvPf"));
}

}  // namespace
}  // namespace wavemma
