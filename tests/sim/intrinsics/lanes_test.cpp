// Expected values are worked out from the pseudocode and examples in AMD's ISA guides.
#include <gtest/gtest.h>

#include <cmath>

#include "tests/sim/intrinsics/calls.h"
#include "tests/support/refusal.h"
#include "wavemma/isa/formats/number.h"

namespace wavemma::test {
namespace {

constexpr Code kOld = 999;
constexpr Code kUnknown = 0xffffffff;
const Wave kCdna;
const Wave kRdna{.target = "gfx1201", .size = 32};

/// Lane l holds l + 1, so that zero stands out.
const Argument kIds = per_lane([](int lane) { return lane + 1; });

Codes at(const Codes& codes, const std::vector<int>& lanes) {
  Codes picked;
  for (const int lane : lanes) picked.push_back(codes[lane]);
  return picked;
}

Codes dpp(const Wave& wave, Code control, Code rows = 15, Code banks = 15, bool bound = false) {
  return wave.lanes(".update.dpp", {word(kOld), kIds, word(control), word(rows), word(banks), flag(bound)});
}

TEST(Dpp, EachControlReadsItsLane) {
  const std::vector<int> lanes{0, 1, 15, 16, 37, 63};
  const std::vector<std::pair<Code, Codes>> controls{
      {0x01b, {4, 3, 13, 20, 39, 61}},            // quad_perm:[3,2,1,0]
      {0x102, {3, 4, kOld, 19, 40, kOld}},        // row_shl:2
      {0x111, {kOld, 1, 15, kOld, 37, 63}},       // row_shr:1
      {0x123, {14, 15, 13, 30, 35, 61}},          // row_ror:3
      {0x130, {2, 3, 17, 18, 39, kOld}},          // wave_shl
      {0x134, {2, 3, 17, 18, 39, 1}},             // wave_rol
      {0x138, {kOld, 1, 15, 16, 37, 63}},         // wave_shr
      {0x13c, {64, 1, 15, 16, 37, 63}},           // wave_ror
      {0x140, {16, 15, 1, 32, 43, 49}},           // row_mirror
      {0x141, {8, 7, 9, 24, 35, 57}},             // row_half_mirror
      {0x142, {kOld, kOld, kOld, 16, 32, 48}},    // row_bcast:15
      {0x143, {kOld, kOld, kOld, kOld, 32, 32}},  // row_bcast:31
      {0x152, {3, 3, 3, 19, 35, 51}},             // row_newbcast:2
  };
  for (const auto& [control, expected] : controls) EXPECT_EQ(at(dpp(kCdna, control), lanes), expected) << control;
  EXPECT_EQ(at(dpp(kRdna, 0x165), {0, 5, 18}), (Codes{6, 1, 24}));  // row_xmask:5
}

TEST(Dpp, MasksKeepTheOldValueAndBoundControlGivesZero) {
  EXPECT_EQ(at(dpp(kCdna, 0x111, 0b0010, 0b0101, true), {1, 16, 17, 20, 24, 33}), (Codes{kOld, 0, 17, kOld, 24, kOld}));
  const Wave without_lane_2{.active = ~Code{4}};
  EXPECT_EQ(dpp(without_lane_2, 0x111)[3], kOld);
  EXPECT_EQ(dpp(without_lane_2, 0x111, 15, 15, true)[3], 0);
  EXPECT_EQ(at(kCdna.lanes(".mov.dpp", {kIds, word(0x111), word(15), word(15), flag(true)}), {0, 9}), (Codes{0, 9}));
}

TEST(Dpp, AControlThatTheTargetLacksIsRefused) {
  EXPECT_REFUSED(dpp(kRdna, 0x142), "gfx1201 has no DPP control 0x142");
  EXPECT_REFUSED(dpp(kCdna, 0x161), "0x161");
  EXPECT_REFUSED(dpp(kCdna, 0x100), "0x100");
}

TEST(Dpp, EightLaneFormHasThreeBitsALane) {
  EXPECT_EQ(at(kRdna.lanes(".mov.dpp8", {kIds, word(020000057)}), {0, 1, 2, 7, 25}), (Codes{8, 6, 1, 3, 30}));
}

TEST(Swizzle, EveryMode) {
  const auto swizzle = [](Code pattern) {
    return at(kCdna.lanes(".ds.swizzle", {kIds, word(pattern)}), {0, 1, 2, 3, 31, 33});
  };
  EXPECT_EQ(swizzle(0x401f), (Codes{17, 18, 19, 20, 16, 50}));  // Exclusive or with 16
  EXPECT_EQ(swizzle(0x0058), (Codes{3, 3, 3, 3, 27, 35}));      // Lane 2 of each 8
  EXPECT_EQ(swizzle(0x80b1), (Codes{2, 1, 4, 3, 31, 33}));      // Quads: 1, 0, 3, 2
  EXPECT_EQ(swizzle(0xc020), (Codes{2, 3, 4, 5, 1, 35}));       // Rotate left
  EXPECT_EQ(swizzle(0xc420), (Codes{32, 1, 2, 3, 31, 33}));     // Rotate right
  EXPECT_EQ(swizzle(0xc021), (Codes{1, 4, 3, 6, 2, 36}));       // Rotate left with mask 1
  EXPECT_EQ(swizzle(0xe000), (Codes{1, 17, 9, 25, 32, 49}));    // FFT
  EXPECT_EQ(swizzle(0xe010), (Codes{1, 9, 5, 13, 32, 41}));
  EXPECT_EQ(Wave{.active = 1}.code(".ds.swizzle", {kIds, word(0x041f)}), 0);
}

TEST(Permute, TheGuidesExamples) {
  const Argument addresses = per_lane([](int lane) { return Codes{0, 0, 12, 4}[lane % 4]; });
  const auto permute = [&](std::string_view name, Code active) {
    return at(Wave{.active = active}.lanes(name, {addresses, kIds}), {0, 1, 2, 3});
  };
  EXPECT_EQ(permute(".ds.permute", 0xf), (Codes{2, 4, 0, 3}));
  EXPECT_EQ(permute(".ds.permute", 0xa), (Codes{0, 4, 0, 0}));
  EXPECT_EQ(permute(".ds.bpermute", 0xf), (Codes{1, 1, 4, 2}));
  EXPECT_EQ(permute(".ds.bpermute", 0xa), (Codes{0, 0, 0, 2}));
}

TEST(Permute, AddressesWrapAndRdna3StaysInItsHalf) {
  const std::vector<Argument> lane_104{word(4 * 104), kIds};
  EXPECT_EQ(kCdna.code(".ds.bpermute", lane_104), 41);
  EXPECT_EQ(kRdna.code(".ds.bpermute", lane_104), 9);
  EXPECT_EQ(at(Wave{.target = "gfx1100"}.lanes(".ds.bpermute", lane_104), {0, 32}), (Codes{9, 41}));
}

TEST(Permlane, RowsAndHalves) {
  const auto permlane = [](const Wave& wave, std::string_view name, bool fetch_inactive, bool bound) {
    return wave.lanes(name, {word(kOld), kIds, word(0x3f), word(0x70000000), flag(fetch_inactive), flag(bound)});
  };
  EXPECT_EQ(at(permlane(kRdna, ".permlane16", false, false), {0, 1, 15, 17}), (Codes{16, 4, 8, 20}));
  EXPECT_EQ(at(permlane(kRdna, ".permlanex16", false, false), {0, 1, 15, 17}), (Codes{32, 20, 24, 4}));
  const Wave one_row{.target = "gfx1201", .size = 32, .active = 0xffff};
  EXPECT_EQ(permlane(one_row, ".permlanex16", false, false)[0], kOld);
  EXPECT_EQ(permlane(one_row, ".permlanex16", false, true)[0], 0);
  EXPECT_EQ(permlane(one_row, ".permlanex16", true, true)[0], kUnknown);
  EXPECT_EQ(kRdna.lanes(".permlanex16.var", {word(kOld), kIds, kIds, flag(false), flag(false)})[3], 21);
  EXPECT_EQ(at(Wave{.target = "gfx1100"}.lanes(".permlane64", {kIds}), {1, 40}), (Codes{34, 9}));
  EXPECT_EQ(kRdna.lanes(".permlane64", {kIds})[1], 2);
}

TEST(Permlane, SwapsExchangeOddGroupsOfTheFirstWithEvenGroupsOfTheSecond) {
  const std::vector<Argument> arguments{kIds, per_lane([](int lane) { return lane + 101; }), flag(false), flag(false)};
  const auto rows = kCdna.run(".permlane16.swap", {kWord, kWord}, arguments);
  EXPECT_EQ(rows[0], (Codes{1, 17}));
  EXPECT_EQ(rows[50], (Codes{135, 151}));
  const auto halves = kCdna.run(".permlane32.swap", {kWord, kWord}, arguments);
  EXPECT_EQ(halves[16], (Codes{17, 49}));
  EXPECT_EQ(halves[32], (Codes{101, 133}));
}

TEST(Lanes, ReadAndWriteOne) {
  const Wave wave{.active = 0xf0};
  EXPECT_EQ(wave.code(".readfirstlane", {kIds}), 5);
  EXPECT_EQ(wave.code(".readlane", {kIds, word(64 + 6)}), 7);
  EXPECT_EQ(wave.code(".readlane", {kIds, word(0)}), kUnknown);
  EXPECT_EQ(at(wave.lanes(".writelane", {word(kOld), word(5), kIds}), {4, 5, 6}), (Codes{5, kOld, 7}));
  EXPECT_EQ(kRdna.lanes(".wave.shuffle", {kIds, kIds})[31], 1);
  const Argument wide = per_lane([](int lane) { return Code{0x100000001} * lane; }, kLong);
  EXPECT_EQ(wave.code(".readlane", {wide, word(7)}, kLong), 0x700000007);
}

TEST(Ballot, CountsOnlyActiveLanes) {
  const Wave wave{.active = 0xf00000000000000f};
  EXPECT_EQ(wave.code(".ballot", {per_lane([](int lane) { return lane % 2; }, kBit)}, kLong), 0xa00000000000000a);
  EXPECT_EQ(wave.lanes("__ockl_activelane_u32", {})[61], 5);
  EXPECT_EQ(wave.code("__ockl_wfall_i32", {kIds}), 1);
  EXPECT_EQ(wave.code("__ockl_wfany_i32", {word(0)}), 0);
  EXPECT_EQ(kCdna.run(".inverse.ballot", {kBit}, {vector_of(kLong, {Code{1} << 40})})[40], Codes{1});
  EXPECT_EQ(at(kCdna.lanes(".mbcnt.lo", {word(0xff), word(10)}), {0, 3, 40}), (Codes{10, 13, 18}));
  EXPECT_EQ(at(kCdna.lanes(".mbcnt.hi", {word(0xff), word(10)}), {31, 35, 63}), (Codes{10, 13, 18}));
}

TEST(Ballot, EveryPredicate) {
  const Wave wave{.active = 0xf};
  const Argument integers = per_lane([](int lane) { return lane - 1; });  // -1, 0, 1, 2
  const Codes masks{0b0100, 0b1011, 0b1001, 0b1101, 0b0010, 0b0110, 0b1000, 0b1100, 0b0011, 0b0111};
  for (Code i = 0; i < masks.size(); ++i) EXPECT_EQ(wave.code(".icmp", {integers, word(1), word(32 + i)}), masks[i]);
  // Equal, greater, less and unordered, which is the order of the predicate's bits.
  const Argument floats =
      per_lane([](int l) { return encode(kF32, std::array{1., 2., 0., std::nan("")}[l]); }, reals(kF32));
  for (Code i = 0; i < 16; ++i) EXPECT_EQ(wave.code(".fcmp", {floats, real(1), word(i)}), i);
}

TEST(Reduction, CombinesTheActiveLanes) {
  const Wave wave{.active = 0b11010};
  const Argument values = per_lane([](int lane) { return 2 * lane - 3; });  // -1, 3, 5
  const std::vector<std::pair<std::string, Code>> results{
      {"add", 7},          {"sub", 0xfffffff9}, {"and", 1},  {"or", 0xffffffff},  {"xor", 0xfffffff9},
      {"min", 0xffffffff}, {"max", 5},          {"umin", 3}, {"umax", 0xffffffff}};
  for (const auto& [name, result] : results) EXPECT_EQ(wave.code(".wave.reduce." + name, {values, word(0)}), result);
  const Argument floats = per_lane([](int lane) { return encode(kF32, lane - 1.5); }, reals(kF32));
  EXPECT_EQ(wave.value(".wave.reduce.fadd", {floats, word(0)}), 3.5);
  EXPECT_EQ(wave.value(".wave.reduce.fmin", {floats, word(0)}), -0.5);
}

}  // namespace
}  // namespace wavemma::test
