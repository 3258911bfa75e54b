#include "wavemma/isa/formats/format.h"

#include <fmt/format.h>

#include <array>
#include <string>
#include <vector>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr std::array kFormats{&kF64,  &kF32,  &kXf32, &kF16,  &kBf16, &kE4m3Fn, &kE5m2, &kE4m3Fnuz, &kE5m2Fnuz,
                              &kE2m3, &kE3m2, &kE2m1, &kE8m0, &kE5m3, &kI4,     &kU4,   &kI8,       &kU8,
                              &kI16,  &kU16,  &kI32,  &kU32,  &kI64,  &kU64,    &kU2};

struct Alias {
  std::string_view name;
  const Format* format;
};

constexpr auto kAliases = std::to_array<Alias>({{"float64", &kF64},
                                                {"fp64", &kF64},
                                                {"double", &kF64},
                                                {"float32", &kF32},
                                                {"fp32", &kF32},
                                                {"float", &kF32},
                                                {"single", &kF32},
                                                {"tf32", &kXf32},
                                                {"float16", &kF16},
                                                {"fp16", &kF16},
                                                {"half", &kF16},
                                                {"bfloat16", &kBf16},
                                                {"fp8", &kE4m3Fn},
                                                {"e4m3", &kE4m3Fn},
                                                {"float8_e4m3fn", &kE4m3Fn},
                                                {"bf8", &kE5m2},
                                                {"float8_e5m2", &kE5m2},
                                                {"float8_e4m3fnuz", &kE4m3Fnuz},
                                                {"float8_e5m2fnuz", &kE5m2Fnuz},
                                                {"fp6", &kE2m3},
                                                {"float6_e2m3fn", &kE2m3},
                                                {"bf6", &kE3m2},
                                                {"float6_e3m2fn", &kE3m2},
                                                {"fp4", &kE2m1},
                                                {"f4", &kE2m1},
                                                {"float4_e2m1fn", &kE2m1},
                                                {"float8_e8m0fnu", &kE8m0},
                                                {"int4", &kI4},
                                                {"uint4", &kU4},
                                                {"int8", &kI8},
                                                {"uint8", &kU8},
                                                {"int16", &kI16},
                                                {"uint16", &kU16},
                                                {"int32", &kI32},
                                                {"uint32", &kU32},
                                                {"int64", &kI64},
                                                {"uint64", &kU64}});

}  // namespace

std::span<const Format* const> all_formats() { return kFormats; }

const Format& find_format(std::string_view name) {
  const std::string wanted = to_lower(trim(name));
  for (const Alias& alias : kAliases) {
    if (alias.name == wanted) return *alias.format;
  }
  std::vector<std::string_view> names;
  for (const Format* format : kFormats) {
    if (format->name == wanted) return *format;
    names.push_back(format->name);
  }
  throw Error(fmt::format("unknown number format '{}'; the formats are {}", name, fmt::join(names, ", ")));
}

const Format& code_format(const Format& format) {
  switch (format.storage_bytes()) {
    case 1:
      return kU8;
    case 2:
      return kU16;
    case 4:
      return kU32;
    default:
      return kU64;
  }
}

}  // namespace wavemma
