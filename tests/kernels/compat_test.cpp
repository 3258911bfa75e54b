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

/// With the maths that code objects get, which `launch` would otherwise supply itself.
const KernelModule& program(int wave = 64) {
  const auto load = [](const char* target) {
    return load_hip(kProgram, {.target = target, .defines = {"WAVEMMA_OWN_DEVICE_LIBRARY"}});
  };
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
  const std::array formats{&kF16, &kBf16, &kBf16, &kE4m3Fn, &kE5m2, &kE4m3Fnuz, &kE5m2Fnuz};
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
      const bool saturates = format.width() == 8 && std::isfinite(values[i]);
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

TEST_F(WholeProgram, LinksWithoutADeviceLibraryAndKeepsTheKernelsThatMainLaunches) {
  const std::string code = disassemble(compile_to_code_object(kProgram, {.target = "gfx950"}));
  EXPECT_THAT(code, HasSubstr("_Z5scaleILi2EEvPf"));
  EXPECT_THAT(code, HasSubstr("_Z5scaleILi3EEvPf"));
}

}  // namespace
}  // namespace wavemma
