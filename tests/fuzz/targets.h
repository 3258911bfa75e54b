// The fuzz targets. See docs/testing.md.
//
// Each takes any bytes. It may return, or throw wavemma::Error to refuse them; anything else is a finding.
#pragma once

#include <array>
#include <string_view>

namespace wavemma::fuzz {

void npy(std::string_view input);
void safetensors(std::string_view input);
void text(std::string_view input);
void dump(std::string_view input);
void assembly(std::string_view input);
void cases(std::string_view input);
void models(std::string_view input);
void layouts(std::string_view input);
void arithmetic(std::string_view input);

struct FuzzTarget {
  std::string_view name;  ///< Also that of its folder in inputs/.
  void (*run)(std::string_view input);
};

inline constexpr auto kTargets = std::to_array<FuzzTarget>({
    {"npy", npy},
    {"safetensors", safetensors},
    {"text", text},
    {"dump", dump},
    {"assembly", assembly},
    {"cases", cases},
    {"models", models},
    {"layouts", layouts},
    {"arithmetic", arithmetic},
});

}  // namespace wavemma::fuzz
