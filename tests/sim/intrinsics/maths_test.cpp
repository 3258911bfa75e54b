#include <gtest/gtest.h>

#include <cmath>

#include "tests/sim/intrinsics/calls.h"
#include "wavemma/isa/formats/number.h"

namespace wavemma::test {
namespace {

const Wave kLane{.active = 1};

TEST(BitOperations, FollowTheGuides) {
  struct Case {
    std::string_view name;
    Codes arguments;
    Code result;
  };
  const std::vector<Case> cases{
      {".perm", {0x77665544, 0x33221100, 0x07000401}, 0x77004411},
      {".perm", {0x80000000, 0x00008000, 0x0b0a0908}, 0xff0000ff},
      {".perm", {1, 1, 0x0c0d0cff}, 0x00ff00ff},
      {".alignbyte", {0x77665544, 0x33221100, 5}, 0x44332211},
      {".ubfe", {0xabcd1234, 16, 8}, 0xcd},
      {".sbfe", {0xabcd1234, 48, 8}, 0xffffffcd},
      {".sbfe", {0xabcd1234, 28, 8}, 0xfffffffa},
      {".ubfe", {0xabcd1234, 0, 32}, 0},
      {".bitop3", {0xf0, 0xcc, 0xaa, 0x6a}, 0x6a},
      {".sffbh", {0xffff0000}, 16},
      {".sffbh", {0xffffffff}, 0xffffffff},
      {".prng.b32", {0x80000001}, 199},
      {".mul.i24", {0x01ffffff, 3}, 0xfffffffd},
      {".mulhi.u24", {0xffffffff, 0x800000}, 0x7fff},
      {".sad.u8", {0x01ff0005, 0x03000502, 1}, 266},
      {".cvt.pk.i16", {70000, 0xffff0000}, 0x80007fff},
      {".cvt.pk.u16", {5, 0xffff0000}, 0xffff0005},
      {".ashr.pk.u8.i32", {0xffffff00, 0x120, 4}, 0x1200},
      {".sdot4", {0xff020304, 0x01010101, 10, 0}, 18},
      {".udot8", {0xf000000f, 0x20000001, 0xffffffff, 0}, 44},
      {".udot8", {0xf000000f, 0x20000001, 0xffffffff, 1}, 0xffffffff},
      {".sdot2", {0x80008000, 0x80008000, 0, 1}, 0x7fffffff},
      {".sudot4", {1, 0xff, 0, 0xff, 0, 0}, 0xffffff01},
      {"__ockl_clz_u32", {0}, 32},
      {"__ockl_mul_hi_i32", {0xffffffff, 2}, 0xffffffff},
  };
  for (const Case& each : cases) {
    std::vector<Argument> arguments;
    for (const Code code : each.arguments) arguments.push_back(word(code));
    EXPECT_EQ(kLane.code(each.name, arguments), each.result) << each.name << ' ' << std::hex << each.arguments[0];
  }
}

TEST(Maths, ResultsHaveTheExpectedBits) {
  struct Case {
    std::string_view name;
    std::vector<double> arguments;
    double result;
  };
  const std::vector<Case> cases{
      {"llvm.maxnum", {NAN, -2}, -2},
      {"llvm.maxnum", {-0.0, 0}, 0},
      {"llvm.minnum", {0, -0.0}, -0.0},
      {"llvm.maximum", {1, -NAN}, NAN},
      {"llvm.exp2", {-140}, 0x1p-140},
      {".exp2", {-140}, 0},
      {".log", {0x1p-140}, -INFINITY},
      {".log", {8}, 3},
      {".rcp", {-0x1p127}, -0.0},
      {".rsq", {-1}, NAN},
      {".sin", {1000.25}, 1},
      {".cos", {0.5}, -1},
      {".fmed3", {5, -1, 2}, 2},
      {".fmed3", {5, NAN, 2}, 2},
      {".fract", {-0x1p-40}, 1 - 0x1p-24},
      {".fract", {INFINITY}, NAN},
      {".frexp.mant", {-12}, -0.75},
      {".fmul.legacy", {-0.0, INFINITY}, 0},
      {"__ocml_pow_f32", {-3, 3}, -27},
      {"__ocml_round_f32", {-2.5}, -3},
      // The exact sum is just above a tie, by less than an f64 can hold.
      {"__ocml_fma_f32", {1 + 0x1p-12, 1 + 0x1p-12, 0x1p-90}, 1 + 0x1p-11 + 0x1p-23},
  };
  for (const Case& each : cases) {
    std::vector<Argument> arguments;
    arguments.reserve(each.arguments.size());
    for (const double value : each.arguments) arguments.push_back(real(value));
    EXPECT_EQ(kLane.code(each.name, arguments, reals(kF32)), encode(kF32, each.result)) << each.name;
  }
}

TEST(Maths, IntegersAndVectorsMixWithReals) {
  const Argument pair = vector_of(reals(kF16, 2), {0x4600, 0x0001});  // 6 and 2^-24
  EXPECT_EQ(kLane.run("llvm.frexp", {reals(kF16, 2), words(2)}, {pair})[0], (Codes{0x3a00, 0x3800, 3, 0xffffffe9}));
  EXPECT_EQ(kLane.value("llvm.ldexp", {real(3), word(-150)}), 0x1p-148);
  EXPECT_EQ(kLane.code(".frexp.exp", {real(0.1)}), 0xfffffffd);
  EXPECT_EQ(kLane.value(".fdot2", {pair, pair, real(0.5), flag(false)}), 36.5);
  EXPECT_EQ(kLane.value(".fdot2", {pair, pair, real(0.5), flag(true)}), 1);
  EXPECT_EQ(kLane.value(".trig.preop", {real(1, kF64), word(0)}, kF64), 0x1.45f306dc9c882p-1);
}

TEST(Maths, EachClassHasItsBit) {
  const Codes in_order{0x7c01, 0xfe00, 0xfc00, 0xbc00, 0x8001, 0x8000, 0x0000, 0x03ff, 0x0400, 0x7c00};
  for (std::size_t code = 0; code < in_order.size(); ++code) {
    for (std::size_t bit = 0; bit < in_order.size(); ++bit) {
      EXPECT_EQ(kLane.code(".class", {vector_of(reals(kF16), {in_order[code]}), word(1 << bit)}, kBit), code == bit);
    }
  }
}

TEST(Maths, OnlyWhatAGpuApproximatesIsFlagged) {
  for (const char* name : {"llvm.exp", "llvm.amdgcn.rcp", "llvm.amdgcn.sqrt", "__ocml_tanh_f32", "llvm.amdgcn.fdot2"}) {
    EXPECT_TRUE(all_builtins().find(name)->approximate) << name;
  }
  for (const char* name : {"llvm.maxnum", "llvm.ldexp", "__ocml_sqrt_f32", "llvm.amdgcn.cvt.pk.fp8.f32"}) {
    EXPECT_FALSE(all_builtins().find(name)->approximate) << name;
  }
}

}  // namespace
}  // namespace wavemma::test
