// Outputs that pin every number of the measured models: change one, and a witness disagrees.

#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "tests/support/rows.h"
#include "wavemma/sim/arithmetic/parameters.h"
#include "wavemma/sim/datapath.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// One output, in hex codes. Factors that are left out are +0.
struct Witness {
  const char* target;
  const char* instruction;
  const char* a;
  const char* b;
  const char* c;
  const char* d;
  const char* modifiers = "";
  const char* scales = "";  ///< Of each K block, the same for A and B.
};

constexpr const char* kMx = "v_mfma_scale_f32_32x32x64_f8f6f4";
constexpr const char* kBf6 = "cbsz:3 blgp:3";
constexpr const char* kUnscaled = "7f 7f";

constexpr auto kWitnesses = std::to_array<Witness>({
    // Captured on a W7900, an R9700, an MI300X and an MI350X by the authors of rocjitsu, in ROCm/rocm-systems.
    // Copyright (c) 2026 Advanced Micro Devices, Inc., MIT licence.
    {"gfx1100", "v_wmma_bf16_16x16x16_bf16", "0080", "3f80", "007f", "0080"},
    {"gfx1100", "v_wmma_bf16_16x16x16_bf16",
     "3f80 bf80 3f80 bf80 3f80 bf80 3f80 bf80 3f80 bf80 3f80 bf80 3f80 bf80 3f80 bf80",
     "4000 4040 4000 4040 4000 4040 4000 4040 4000 4040 4000 4040 4000 4040 4000 4040", "3f80", "c0df"},
    {"gfx1100", "v_wmma_f16_16x16x16_f16",
     "4600 c800 c600 4200 c200 3c00 c600 c800 c700 4500 c600 c200 c000 fc00 4000 c500",
     "c200 c600 c600 7c00 4400 c600 c800 4700 c600 4400 c800 4800 bc00 0000 4500 4600", "fe01", "fe00"},
    {"gfx1100", "v_wmma_f32_16x16x16_f16",
     "86ab b4be 3414 d964 9a26 c290 335b cf0c 35bc 60f4 2807 bb24 2504 828f 5b84 c1f7",
     "1fc2 cffd 20a9 bc06 f06a 210c 8b35 0bea c1a8 0173 3ee5 8311 d52a 1c1c 2ec6 1e2c", "9958b2f8", "4368f484"},
    {"gfx1100", "v_wmma_f32_16x16x16_f16",
     "86ab b4be 3414 d964 9a26 c290 335b cf0c 35bc 60f4 2807 bb24 2504 828f 5b84 c1f7",
     "b5aa bd85 8326 137f f7a8 f876 2cc6 99a2 2a0d f352 73e1 275b 60ba 7310 0673 dfb5", "4a966dd2", "ca87ea59"},
    {"gfx1100", "v_wmma_f32_16x16x16_f16",
     "2c83 4301 eda8 abcd 7e2a 5e5d 5616 4e98 19e1 5486 7e5e 3ab9 c71a fdde a4fc cb6f",
     "ae52 cfaa 9ce8 4f70 8987 dd0c ed33 afda d105 d758 fe40 63d1 d71f 3e8b 42ea 76eb", "3155ab78", "ffc00a3d"},
    {"gfx1100", "v_wmma_f32_16x16x16_f16",
     "d82c a713 52c3 9c6d d7f0 175f 012e d34b 35e5 153f 0444 d7d8 3f99 4e83 1f5e 3a59",
     "66bc 1e72 4003 1a01 0d60 276d 2368 813d b4d5 de5a c0d6 20c1 71f5 8017 6cf5 e3f2", "80000001", "c84ac738"},
    {"gfx1100", "v_wmma_i32_16x16x16_iu4", "a 0 d c 9 1 f f 4 0 6 1 2 e b", "a 7 5 a 2 a 4 b 9 5 b 3 a 1 b 7",
     "80000000", "8000000b", "neg_lo:[1,1,0] clamp"},
    {"gfx1100", "v_wmma_i32_16x16x16_iu8", "73 dc 86 7a 56 4c 78 50 f6 c4 fb 26 16 a4 32 df",
     "9e 18 9f 6d 36 24 1b 32 cf cd 1f d3 7f 4d 22 56", "7ffff000", "7fffe382", "neg_lo:[1,1,0] clamp"},
    {"gfx1201", "v_wmma_f16_16x16x16_f16",
     "4600 c800 c600 4200 c700 4500 c600 c200 c200 3c00 c600 c800 c000 fc00 4000 c500",
     "c200 c600 c600 7c00 c600 4400 c800 4800 4400 c600 c800 4700 bc00 0000 4500 4600", "fe01", "fe00"},
    {"gfx1201", "v_wmma_f32_16x16x16_bf8_bf8", "e3 fa 75 e9 88 cb ce c0 cb 1d ad 75 2c ca 53 51",
     "42 f2 6f 8b 26 1d 4e 90 28 2f 76 0f b0 ce dd e0", "80000001", "4e32fd5c"},
    {"gfx1201", "v_wmma_f32_16x16x16_f16",
     "86ab b4be 9a26 c290 377a ec26 a15d 5620 3414 d964 335b cf0c 3023 0c37 ceb0 08bf",
     "8302 420f 169c 2779 6cc3 75f7 4a1e 38c8 d111 1eca 3294 1750 15fd 1763 39a6 9a5c", "43800001", "ccc5f411"},
    {"gfx1201", "v_wmma_f32_16x16x16_f16",
     "7c01 7c01 03ff 0400 0400 7c01 8000 fe01 7e01 fc00 fc00 03ff bc00 fbff 8001 7c01",
     "7c01 3c00 fbff fc01 03ff fbff 7c00 bc00 7e01 7c00 0400 fc00 8001 3c00 03ff", "7fc12345", "ffc00a3d"},
    {"gfx1201", "v_wmma_f32_16x16x16_fp8_bf8", "", "7c 7c 7c 7c 7c 7c 7c 7c 7c 7c 7c 7c 7c 7c 7c 7c", "ffc54321",
     "ffc00a3d"},
    {"gfx1201", "v_wmma_f32_16x16x16_fp8_bf8", "83 2c 01 43 a8 ed cd ab 2a 04 a5 48 5b 7d 9b 25",
     "52 ae aa cf e8 9c 70 4f 91 95 4d 6f 70 ab 19 a4", "3155ab78", "481863a8"},
    {"gfx1201", "v_wmma_f32_16x16x16_fp8_bf8", "ab 86 be b4 14 34 64 d9 7a 37 26 ec 23 30 37 0c",
     "bc 66 72 1e 03 40 01 1a 8b 23 6d 1a 72 ba 0c 46", "1ecad111", "c68ee192"},
    {"gfx1201", "v_wmma_i32_16x16x16_iu4", "2 d 8 6 b 2 4 b 2 8 1 c 8 2 2", "a 7 5 a 2 a 4 b 0 9 2 0 5 f 9", "80000000",
     "80000002", "neg_lo:[1,1,0] clamp"},
    {"gfx1201", "v_wmma_i32_16x16x32_iu4", "1 3 f 4 e d 8 2 7 4 8 0 a 0 e c f e f 4 a f 0 5 0 0 4 8 6 6 1 3",
     "6 f a f 0 0 8 4 5 9 c e 2 1 5 5 7 3 c a 5 c 8 1 e f a a 4 f 9", "7fffffff", "7fffffec", "neg_lo:[1,1,0] clamp"},
    {"gfx942", "v_mfma_f32_16x16x16_f16",
     "cb23 0a03 49f8 2967 34cf b768 a94a 3edc 3fb6 5c52 a838 a05b b5a1 b046 6f42 8707",
     "77da e91f 701d f771 3e02 c63a ac98 be2c e60d a195 20fd 8cb6 c973 652f aaf9 3063", "47e146a7", "c8722c1f"},
    {"gfx942", "v_mfma_f32_16x16x32_fp8_fp8",
     "f4 fd 7e 15 9c 56 c7 1a 4c e9 0a b7 cc 83 0f be 0f 00 cf 6c 94 c7 f6 f9 8b 13 ac 1a 70 6f ef 2b",
     "7b 52 c5 c1 43 ed 15 24 6b 5d 2e 99 ba c4 f1 40 ba 48 52 6f 2f d6 46 1d a6 28 45 99 7f 99 19 0a", "3e87cadf",
     "c4735808"},
    {"gfx942", "v_mfma_f32_16x16x4_4b_f16", "a482 743c f65e 409e", "f7e5 6f26 72cd 1428", "a620c53a", "cd61566d"},
    {"gfx942", "v_mfma_f32_16x16x4_4b_f16", "7bff b374 bb51 305a", "b305 b308 bbc8 b5f5", "7fc00000", "ffc00000"},
    {"gfx942", "v_mfma_f32_16x16x8_xf32", "00000000 bf000000 c4800000 bf802000 c0400000 c4800000 3f400000 40400000",
     "3a800000 bf000000 3f800000 3f802000 bf400000 c4800000 c0400000 ba800000", "3f000000", "497fbffb"},
    {"gfx942", "v_mfma_f32_32x32x16_fp8_fp8", "f3 31 80 81 57 d8 4c 7c 2e 3b b6 6d ea 64 f9 e0",
     "e9 03 b1 e3 ed 65 0e 39 e0 e8 d6 ed b3 cd 78 fe", "bd442de7", "ffc00000"},
    {"gfx942", "v_mfma_f32_32x32x4_xf32", "3f27a552 beee428f 7fc00000 bf0193c7", "bd438c0c 3f7ced8c 3f5a9941 bef1e1d8",
     "3f1ff4c2", "ffc00000"},
    {"gfx942", "v_mfma_f32_4x4x4_16b_bf16", "bf40 ba80 3a80 4480", "ba80 4040 3f40 4480", "bf802000", "497fffef"},
    {"gfx942", "v_mfma_f32_4x4x4_16b_bf16", "cb9f dce5 ca51 b2f8", "5afb cf24 4c04 c76e", "4e79019d", "6c92a084"},
    {"gfx950", "v_mfma_f32_16x16x32_bf8_bf8",
     "5e 4d 43 c2 5b 4a 82 c5 69 c7 99 c2 da 3a c1 c0 c2 45 b3 c1 ad b1 ab 42 59 b1 f2 c3 e6 c1 34 b6",
     "23 bf 2f b2 c6 bb 84 bb 74 bf 9f 3d 24 c5 30 32 16 c0 3e ce 84 ce 04 b6 e3 34 92 c3 44 3b 7b b4", "bf800000",
     "4c1f7ab7"},
    {"gfx950", "v_mfma_f32_16x16x32_bf8_bf8",
     "9b bc 7a cb 3d b5 e9 c7 3c 4b 91 37 22 4a 3a 4b 17 c6 cd b1 93 33 2d b3 19 34 4e 48 82 40 2e cd",
     "5c ca e8 4b 98 3a f9 35 e6 4b 9e 3e 77 33 5a 42 50 cd ef bf 31 47 c1 37 8e 4e d3 38 39 3c a4 39", "bf800000",
     "4a84500f"},
    {"gfx950", "v_mfma_f64_4x4x4_4b_f64", "bfc102ae2ca7d1e0 40019c4b13efb996 c0068c117c0faea0 c005f48f08b09f5e",
     "3fdb6575b1ccf3b0 3fe4e0f5aa49fd98 3ffe5c089178c8d0 4007832372b79c7e", "c00d0bbc58939afe", "c02f5485490e821b"},

    // Printed by a CDNA3 card in the probe notebook of microsoft/MMA-Sim, MIT licence.
    {"gfx942", "v_mfma_f32_16x16x32_fp8_fp8", "78", "78", "ba000000", "467fffff"},
    {"gfx942", "v_mfma_f32_16x16x32_fp8_fp8", "78", "78", "b9800000", "46800000"},
    {"gfx942", "v_mfma_f32_16x16x32_fp8_fp8", "40 04", "40 40", "4b800004", "4b800004"},
    {"gfx942", "v_mfma_f32_16x16x32_fp8_fp8", "40 08", "40 40", "4b800004", "4b800005"},
    {"gfx942", "v_mfma_f32_16x16x32_fp8_fp8", "78 88 78", "78 18 f8", "00000000", "ba800000"},

    // Not captures: results of Khattak et al. (arXiv:2609.14845) and, last, of Xie et al. (arXiv:2511.10909).
    {"gfx942", "v_mfma_f32_16x16x16_f16", "8c00 8be0 8180", "0c00 0800 0100", "3f800000", "3f7ffffe"},
    {"gfx942", "v_mfma_f32_16x16x16_f16", "0c08", "0c00", "3f800000", "3f800001"},
    {"gfx942", "v_mfma_f32_16x16x8_xf32", "1a000000 18000000", "1a000000 18000000", "00000000", "00000000"},
    {"gfx942", "v_mfma_f32_16x16x8_xf32", "1a000000 18800000", "1a000000 18000000", "00000000", "00000001"},
    {"gfx942", "v_mfma_f32_16x16x8_xf32", "c6000000 bf000000 be800000 be000000", "44800000 3f800000 3f800000 3f800000",
     "4b000000", "bf000000"},

    // Not captures, but worked out from the rules. Products overflow before they meet, so 2^128 - 2^128 is NaN.
    {"gfx942", "v_mfma_f32_4x4x4_16b_bf16", "5f80 5f80", "5f80 df80", "0", "ffc00000"},
    {"gfx942", "v_mfma_f32_32x32x4_xf32", "5f800000 5f800000", "5f800000 df800000", "0", "ffc00000"},
    // Only 8-bit inputs have a cutoff, so 1 - 2^-149 is floored to 1 - 2^-24.
    {"gfx942", "v_mfma_f32_32x32x4_xf32", "3f800000", "3f800000", "80000001", "3f7fffff"},

    // gfx950's fp8. Beside 2^24 + 8, 1 + 2^-7 is more than a tie and 1 + 2^-8 is not.
    {"gfx950", kMx, "38 04", "38 38", "4b800004", "4b800005", "", kUnscaled},
    {"gfx950", kMx, "38 02", "38 38", "4b800004", "4b800004", "", kUnscaled},
    // 2^254 - 2^254 is 0, and no NaN has a payload.
    {"gfx950", kMx, "38 b8", "38 38", "0", "0", "", "fe fe"},
    {"gfx950", kMx, "", "", "7fc00009", "ffc00000", "", kUnscaled},
    // Beside 1, a C of -2^-25 is floored to -2^-24.
    {"gfx950", kMx, "38", "38", "b3000000", "3f7fffff", "", kUnscaled},
    // The first four again, in bf6.
    {"gfx950", kMx, "0c 01", "0c 02", "4b800004", "4b800005", kBf6, kUnscaled},
    {"gfx950", kMx, "0c 01", "0c 01", "4b800004", "4b800004", kBf6, kUnscaled},
    {"gfx950", kMx, "0c 2c", "0c 0c", "0", "0", kBf6, "fe fe"},
    {"gfx950", kMx, "", "", "7fc00009", "ffc00000", kBf6, kUnscaled},
    // Beside 2^8, a group of eight k keeps 2^-5 and loses 2^-6. The next group keeps that too.
    {"gfx950", kMx, "1c 01", "1c 08", "0", "43800400", kBf6, kUnscaled},
    {"gfx950", kMx, "1c 0 0 0 0 0 0 01", "1c 0 0 0 0 0 0 04", "0", "43800000", kBf6, kUnscaled},
    {"gfx950", kMx, "1c 0 0 0 0 0 0 0 01", "1c 0 0 0 0 0 0 0 04", "0", "43800200", kBf6, kUnscaled},
    // Beside 1, a C of -2^-25 is floored to -2^-24, and one of -2^-26 vanishes.
    {"gfx950", kMx, "0c", "0c", "b3000000", "3f7fffff", kBf6, kUnscaled},
    {"gfx950", kMx, "0c", "0c", "b2800000", "3f800000", kBf6, kUnscaled},
    // 2^24 + 1 + 1 is exact if the ones share a step, as k = 0 and 31 do. k = 0 and 32 do not.
    {"gfx950", kMx, "0c 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0c",
     "0c 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0c", "4b800000", "4b800001", kBf6, kUnscaled},
    {"gfx950", kMx, "0c 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0c",
     "0c 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0c", "4b800000", "4b800000", kBf6, kUnscaled},
    // gfx950's f64 rounds after each product, so 1 + 2^-53 + 2^-53 is 1.
    {"gfx950", "v_mfma_f64_16x16x4_f64", "3ca0000000000000 3ca0000000000000", "3ff0000000000000 3ff0000000000000",
     "3ff0000000000000", "3ff0000000000000"},
    // gfx950's f32 keeps -0, and the payload of a NaN.
    {"gfx950", "v_mfma_f32_4x4x1_16b_f32", "80000000", "3f800000", "80000000", "80000000"},
    {"gfx950", "v_mfma_f32_4x4x1_16b_f32", "7f800055", "3f800000", "7fc00123", "7fc00055"},
});

std::vector<Code> codes_of(const char* text, int count) {
  std::vector<Code> codes;
  for (const std::string_view word : split_words(text)) codes.push_back(parse_hex(word).value());
  codes.resize(count);
  return codes;
}

Operation operation_of(const Witness& witness) {
  return find_operation(witness.target, witness.instruction, {.modifiers = witness.modifiers});
}

bool agrees(const Witness& witness, const Datapath& datapath) {
  const Instruction& i = *datapath.operation.instruction;
  const std::vector<Code> scales = codes_of(witness.scales, i.scaled() ? i.k / i.scale_block : 0);
  const ElementOperands operands{.a = codes_of(witness.a, i.k),
                                 .b = codes_of(witness.b, i.k),
                                 .c = parse_hex(witness.c).value(),
                                 .scale_a = scales,
                                 .scale_b = scales};
  return compute_element(datapath, operands).d == parse_hex(witness.d);
}

/// Each other value of each parameter that all of the model's witnesses agree with.
std::vector<std::string> unnoticed_changes(const Arithmetic& model) {
  std::vector<std::pair<Witness, Operation>> witnesses;
  for (const Witness& witness : kWitnesses) {
    const Operation operation = operation_of(witness);
    if (operation.arithmetic == model.name) witnesses.emplace_back(witness, operation);
  }
  std::vector<std::string> changes;
  for (const ModelParameter& parameter : parameters_of(model.algorithm)) {
    for (const int value : parameter.values) {
      if (value == parameter.get(model)) continue;
      Arithmetic mutant = model;
      parameter.set(mutant, value);
      if (std::ranges::all_of(witnesses, [&](const auto& pair) { return agrees(pair.first, {pair.second, mutant}); }))
        changes.push_back(model.name + " " + std::string(parameter.name) + "=" + value_text(parameter, value));
    }
  }
  return changes;
}

TEST(Witnesses, AgreeWithTheModels) {
  for (const Witness& witness : kWitnesses)
    EXPECT_TRUE(agrees(witness, operation_of(witness))) << witness.instruction << ", d " << witness.d;
}

TEST(Witnesses, NoticeEveryChangeOfAMeasuredModelThatCanShow) {
  std::set<std::string_view> measured;
  for (const Instruction* row : every_row()) {
    if (row->evidence.arithmetic != Grade::kMeasured) continue;
    measured.insert(row->arithmetic);
    if (!row->narrow_arithmetic.empty()) measured.insert(row->narrow_arithmetic);
  }
  std::vector<std::string> unnoticed;
  for (const std::string_view name : measured)
    std::ranges::move(unnoticed_changes(find_arithmetic(name)), std::back_inserter(unnoticed));
  // A single group has nothing to interleave with, and a product of 8-bit values is far below 2^128.
  EXPECT_THAT(unnoticed, testing::UnorderedElementsAre("cdna3 interleaved=true", "cdna3-xf32 interleaved=true",
                                                       "cdna3-fp8 products_overflow=false"));
}

}  // namespace
}  // namespace wavemma
