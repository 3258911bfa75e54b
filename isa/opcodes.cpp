#include "wavemma/isa/opcodes.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "wavemma/isa/error.h"
#include "wavemma/isa/text.h"

namespace wavemma {
namespace {

struct Entry {
  int opcode;
  std::string_view mnemonic;
};

// A mnemonic has the same opcode on every target that has it. A test compares these with LLVM's assembler.
// clang-format off
constexpr auto kOpcodes = std::to_array<Entry>({
    // First on gfx908.
    {0x40, "v_mfma_f32_32x32x1f32"},                {0x41, "v_mfma_f32_16x16x1f32"},
    {0x42, "v_mfma_f32_4x4x1f32"},                  {0x44, "v_mfma_f32_32x32x2f32"},
    {0x45, "v_mfma_f32_16x16x4f32"},                {0x48, "v_mfma_f32_32x32x4f16"},
    {0x49, "v_mfma_f32_16x16x4f16"},                {0x4a, "v_mfma_f32_4x4x4f16"},
    {0x4c, "v_mfma_f32_32x32x8f16"},                {0x4d, "v_mfma_f32_16x16x16f16"},
    {0x50, "v_mfma_i32_32x32x4i8"},                 {0x51, "v_mfma_i32_16x16x4i8"},
    {0x52, "v_mfma_i32_4x4x4i8"},                   {0x54, "v_mfma_i32_32x32x8i8"},
    {0x55, "v_mfma_i32_16x16x16i8"},                {0x68, "v_mfma_f32_32x32x2bf16"},
    {0x69, "v_mfma_f32_16x16x2bf16"},               {0x6b, "v_mfma_f32_4x4x2bf16"},
    {0x6c, "v_mfma_f32_32x32x4bf16"},               {0x6d, "v_mfma_f32_16x16x8bf16"},
    // First on gfx90a.
    {0x63, "v_mfma_f32_32x32x4bf16_1k"},            {0x64, "v_mfma_f32_16x16x4bf16_1k"},
    {0x65, "v_mfma_f32_4x4x4bf16_1k"},              {0x66, "v_mfma_f32_32x32x8bf16_1k"},
    {0x67, "v_mfma_f32_16x16x16bf16_1k"},           {0x6e, "v_mfma_f64_16x16x4f64"},
    {0x6f, "v_mfma_f64_4x4x4f64"},
    // First on gfx942.
    {0x3e, "v_mfma_f32_16x16x8_xf32"},              {0x3f, "v_mfma_f32_32x32x4_xf32"},
    {0x40, "v_mfma_f32_32x32x1_2b_f32"},            {0x41, "v_mfma_f32_16x16x1_4b_f32"},
    {0x42, "v_mfma_f32_4x4x1_16b_f32"},             {0x44, "v_mfma_f32_32x32x2_f32"},
    {0x45, "v_mfma_f32_16x16x4_f32"},               {0x48, "v_mfma_f32_32x32x4_2b_f16"},
    {0x49, "v_mfma_f32_16x16x4_4b_f16"},            {0x4a, "v_mfma_f32_4x4x4_16b_f16"},
    {0x4c, "v_mfma_f32_32x32x8_f16"},               {0x4d, "v_mfma_f32_16x16x16_f16"},
    {0x50, "v_mfma_i32_32x32x4_2b_i8"},             {0x51, "v_mfma_i32_16x16x4_4b_i8"},
    {0x52, "v_mfma_i32_4x4x4_16b_i8"},              {0x56, "v_mfma_i32_32x32x16_i8"},
    {0x57, "v_mfma_i32_16x16x32_i8"},               {0x5d, "v_mfma_f32_32x32x4_2b_bf16"},
    {0x5e, "v_mfma_f32_16x16x4_4b_bf16"},           {0x5f, "v_mfma_f32_4x4x4_16b_bf16"},
    {0x60, "v_mfma_f32_32x32x8_bf16"},              {0x61, "v_mfma_f32_16x16x16_bf16"},
    {0x62, "v_smfmac_f32_16x16x32_f16"},            {0x64, "v_smfmac_f32_32x32x16_f16"},
    {0x66, "v_smfmac_f32_16x16x32_bf16"},           {0x68, "v_smfmac_f32_32x32x16_bf16"},
    {0x6a, "v_smfmac_i32_16x16x64_i8"},             {0x6c, "v_smfmac_i32_32x32x32_i8"},
    {0x6e, "v_mfma_f64_16x16x4_f64"},               {0x6f, "v_mfma_f64_4x4x4_4b_f64"},
    {0x70, "v_mfma_f32_16x16x32_bf8_bf8"},          {0x71, "v_mfma_f32_16x16x32_bf8_fp8"},
    {0x72, "v_mfma_f32_16x16x32_fp8_bf8"},          {0x73, "v_mfma_f32_16x16x32_fp8_fp8"},
    {0x74, "v_mfma_f32_32x32x16_bf8_bf8"},          {0x75, "v_mfma_f32_32x32x16_bf8_fp8"},
    {0x76, "v_mfma_f32_32x32x16_fp8_bf8"},          {0x77, "v_mfma_f32_32x32x16_fp8_fp8"},
    {0x78, "v_smfmac_f32_16x16x64_bf8_bf8"},        {0x79, "v_smfmac_f32_16x16x64_bf8_fp8"},
    {0x7a, "v_smfmac_f32_16x16x64_fp8_bf8"},        {0x7b, "v_smfmac_f32_16x16x64_fp8_fp8"},
    {0x7c, "v_smfmac_f32_32x32x32_bf8_bf8"},        {0x7d, "v_smfmac_f32_32x32x32_bf8_fp8"},
    {0x7e, "v_smfmac_f32_32x32x32_fp8_bf8"},        {0x7f, "v_smfmac_f32_32x32x32_fp8_fp8"},
    // First on gfx950.
    {0x2d, "v_mfma_f32_16x16x128_f8f6f4"},          {0x2e, "v_mfma_f32_32x32x64_f8f6f4"},
    {0x35, "v_mfma_f32_16x16x32_bf16"},             {0x36, "v_mfma_i32_16x16x64_i8"},
    {0x37, "v_mfma_f32_32x32x16_bf16"},             {0x38, "v_mfma_i32_32x32x32_i8"},
    {0x39, "v_smfmac_f32_16x16x64_bf16"},           {0x3a, "v_smfmac_i32_16x16x128_i8"},
    {0x3b, "v_smfmac_f32_16x16x128_bf8_bf8"},       {0x3c, "v_smfmac_f32_16x16x128_bf8_fp8"},
    {0x3d, "v_smfmac_f32_16x16x128_fp8_bf8"},       {0x43, "v_smfmac_f32_16x16x128_fp8_fp8"},
    {0x46, "v_smfmac_f32_32x32x32_bf16"},           {0x47, "v_smfmac_i32_32x32x64_i8"},
    {0x4b, "v_smfmac_f32_32x32x64_bf8_bf8"},        {0x4e, "v_smfmac_f32_32x32x64_bf8_fp8"},
    {0x4f, "v_smfmac_f32_32x32x64_fp8_bf8"},        {0x53, "v_smfmac_f32_32x32x64_fp8_fp8"},
    {0x54, "v_mfma_f32_16x16x32_f16"},              {0x55, "v_mfma_f32_32x32x16_f16"},
    {0x5a, "v_smfmac_f32_16x16x64_f16"},            {0x5b, "v_smfmac_f32_32x32x32_f16"},
    // First on gfx1100.
    {0x40, "v_wmma_f32_16x16x16_f16"},              {0x41, "v_wmma_f32_16x16x16_bf16"},
    {0x42, "v_wmma_f16_16x16x16_f16"},              {0x43, "v_wmma_bf16_16x16x16_bf16"},
    {0x44, "v_wmma_i32_16x16x16_iu8"},              {0x45, "v_wmma_i32_16x16x16_iu4"},
    // First on gfx1201.
    {0x46, "v_wmma_f32_16x16x16_fp8_fp8"},          {0x47, "v_wmma_f32_16x16x16_fp8_bf8"},
    {0x48, "v_wmma_f32_16x16x16_bf8_fp8"},          {0x49, "v_wmma_f32_16x16x16_bf8_bf8"},
    {0x4a, "v_wmma_i32_16x16x32_iu4"},              {0x50, "v_swmmac_f32_16x16x32_f16"},
    {0x51, "v_swmmac_f32_16x16x32_bf16"},           {0x52, "v_swmmac_f16_16x16x32_f16"},
    {0x53, "v_swmmac_bf16_16x16x32_bf16"},          {0x54, "v_swmmac_i32_16x16x32_iu8"},
    {0x55, "v_swmmac_i32_16x16x32_iu4"},            {0x56, "v_swmmac_i32_16x16x64_iu4"},
    {0x57, "v_swmmac_f32_16x16x32_fp8_fp8"},        {0x58, "v_swmmac_f32_16x16x32_fp8_bf8"},
    {0x59, "v_swmmac_f32_16x16x32_bf8_fp8"},        {0x5a, "v_swmmac_f32_16x16x32_bf8_bf8"},
    // First on gfx1250.
    {0x33, "v_wmma_f32_16x16x128_f8f6f4"},          {0x5d, "v_wmma_f32_16x16x4_f32"},
    {0x60, "v_wmma_f32_16x16x32_f16"},              {0x61, "v_wmma_f16_16x16x32_f16"},
    {0x62, "v_wmma_f32_16x16x32_bf16"},             {0x63, "v_wmma_bf16_16x16x32_bf16"},
    {0x64, "v_wmma_bf16f32_16x16x32_bf16"},         {0x65, "v_swmmac_f32_16x16x64_f16"},
    {0x66, "v_swmmac_f32_16x16x64_bf16"},           {0x67, "v_swmmac_f16_16x16x64_f16"},
    {0x68, "v_swmmac_bf16_16x16x64_bf16"},          {0x69, "v_swmmac_bf16f32_16x16x64_bf16"},
    {0x6a, "v_wmma_f32_16x16x64_fp8_fp8"},          {0x6b, "v_wmma_f32_16x16x64_fp8_bf8"},
    {0x6c, "v_wmma_f32_16x16x64_bf8_fp8"},          {0x6d, "v_wmma_f32_16x16x64_bf8_bf8"},
    {0x6e, "v_wmma_f16_16x16x64_fp8_fp8"},          {0x6f, "v_wmma_f16_16x16x64_fp8_bf8"},
    {0x70, "v_wmma_f16_16x16x64_bf8_fp8"},          {0x71, "v_wmma_f16_16x16x64_bf8_bf8"},
    {0x72, "v_wmma_i32_16x16x64_iu8"},              {0x73, "v_swmmac_f32_16x16x128_fp8_fp8"},
    {0x74, "v_swmmac_f32_16x16x128_fp8_bf8"},       {0x75, "v_swmmac_f32_16x16x128_bf8_fp8"},
    {0x76, "v_swmmac_f32_16x16x128_bf8_bf8"},       {0x77, "v_swmmac_f16_16x16x128_fp8_fp8"},
    {0x78, "v_swmmac_f16_16x16x128_fp8_bf8"},       {0x79, "v_swmmac_f16_16x16x128_bf8_fp8"},
    {0x7a, "v_swmmac_f16_16x16x128_bf8_bf8"},       {0x7b, "v_swmmac_i32_16x16x128_iu8"},
    {0x80, "v_wmma_f32_16x16x128_fp8_fp8"},         {0x81, "v_wmma_f32_16x16x128_fp8_bf8"},
    {0x82, "v_wmma_f32_16x16x128_bf8_fp8"},         {0x83, "v_wmma_f32_16x16x128_bf8_bf8"},
    {0x84, "v_wmma_f16_16x16x128_fp8_fp8"},         {0x85, "v_wmma_f16_16x16x128_fp8_bf8"},
    {0x86, "v_wmma_f16_16x16x128_bf8_fp8"},         {0x87, "v_wmma_f16_16x16x128_bf8_bf8"},
    {0x88, "v_wmma_f32_32x16x128_f4"},
});
// clang-format on

std::optional<int> scale_prefix_of(const Instruction& instruction) {
  if (!instruction.scaled()) return std::nullopt;
  if (instruction.layout_family == LayoutFamily::kMfma) return 0x2c;
  return instruction.scale_block == 32 ? 0x35 : 0x3a;
}

}  // namespace

Opcode opcode_of(const Instruction& instruction) {
  const std::string unscaled = replace_all(replace_all(instruction.mnemonic, "_scale16", ""), "_scale", "");
  const auto* const entry = std::ranges::find(kOpcodes, unscaled, &Entry::mnemonic);
  if (entry == kOpcodes.end()) throw Error(fmt::format("{} has no opcode", instruction.mnemonic));
  return {.main = entry->opcode, .scale_prefix = scale_prefix_of(instruction)};
}

}  // namespace wavemma
