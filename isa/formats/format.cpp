#include "wavemma/isa/formats/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr std::array kFormats{&kF64,  &kF32,  &kXf32, &kF16,  &kBf16, &kE4m3Fn, &kE5m2, &kE4m3Fnuz, &kE5m2Fnuz,
                              &kE2m3, &kE3m2, &kE2m1, &kE8m0, &kE5m3, &kI4,     &kU4,   &kI8,       &kU8,
                              &kI16,  &kU16,  &kI32,  &kU32,  &kI64,  &kU64,    &kU2};

struct Aliases {
  const Format* format;
  std::string_view names;  ///< Separated by spaces.
};

constexpr auto kAliases = std::to_array<Aliases>({{&kF64, "float64 fp64 double"},
                                                  {&kF32, "float32 fp32 float single"},
                                                  {&kXf32, "tf32"},
                                                  {&kF16, "float16 fp16 half"},
                                                  {&kBf16, "bfloat16"},
                                                  {&kE4m3Fn, "fp8 e4m3 float8_e4m3fn"},
                                                  {&kE5m2, "bf8 float8_e5m2"},
                                                  {&kE4m3Fnuz, "float8_e4m3fnuz"},
                                                  {&kE5m2Fnuz, "float8_e5m2fnuz"},
                                                  {&kE2m3, "fp6 float6_e2m3fn"},
                                                  {&kE3m2, "bf6 float6_e3m2fn"},
                                                  {&kE2m1, "fp4 f4 float4_e2m1fn"},
                                                  {&kE8m0, "float8_e8m0fnu"},
                                                  {&kI4, "int4"},
                                                  {&kU4, "uint4"},
                                                  {&kI8, "int8"},
                                                  {&kU8, "uint8"},
                                                  {&kI16, "int16"},
                                                  {&kU16, "uint16"},
                                                  {&kI32, "int32"},
                                                  {&kU32, "uint32"},
                                                  {&kI64, "int64"},
                                                  {&kU64, "uint64"}});

}  // namespace

std::span<const Format* const> all_formats() { return kFormats; }

const Format& find_format(std::string_view name) {
  static const auto kByName = [] {
    std::unordered_map<std::string_view, const Format*> formats;
    for (const Format* format : kFormats) formats.emplace(format->name, format);
    for (const Aliases& aliases : kAliases) {
      for (const std::string_view alias : split_words(aliases.names)) formats.emplace(alias, aliases.format);
    }
    return formats;
  }();
  if (const auto found = kByName.find(to_lower(trim(name))); found != kByName.end()) return *found->second;
  std::vector<std::string_view> names(kFormats.size());
  std::ranges::transform(kFormats, names.begin(), &Format::name);
  throw Error(fmt::format("unknown number format '{}'; the formats are {}", name, fmt::join(names, ", ")));
}

const Format& code_format(const Format& format) {
  const int bytes = format.storage_bytes();
  return bytes == 1 ? kU8 : bytes == 2 ? kU16 : bytes == 4 ? kU32 : kU64;
}

}  // namespace wavemma
