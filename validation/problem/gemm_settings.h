// A GEMM's options as a user states them: by name, and each only if it is wanted. See docs/gemm.md.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "wavemma/io/front.h"
#include "wavemma/sim/gemm/gemm.h"
#include "wavemma/validation/compare/open_choices.h"

namespace wavemma {

/// The names of an enumeration's two values, in their order. Stored manifests hold them.
using SettingNames = std::array<std::string_view, 2>;
inline constexpr SettingNames kCollapseNames{"per-tile", "hoisted"};
inline constexpr SettingNames kCEntryNames{"first", "after"};
inline constexpr SettingNames kRoundingNames{"nearest-even", "toward-zero"};
inline constexpr SettingNames kOverflowNames{"infinity", "saturate"};

/// Schedule and Epilogue describe the fields.
struct GemmSettings {
  std::optional<std::string> k_order;
  bool swap_operands = false;
  std::optional<int> split_k;
  std::optional<Index> split_tile;
  std::optional<std::string> reduction;
  std::optional<std::string> collapse;  ///< `per-tile` or `hoisted`.

  std::optional<std::string> c_entry;  ///< `first` or `after`; by default `after` if there is an alpha or a beta.
  std::optional<double> alpha;
  std::optional<double> beta;
  bool unfused = false;
  std::optional<std::string> out_format;
  std::optional<std::string> rounding;
  std::optional<std::string> overflow;

  int threads = 0;
};

/// Throws Error for an unknown name, and for a setting that would have no effect.
[[nodiscard]] GemmOptions to_gemm_options(const GemmSettings& settings, const Front& front);

/// The choices that the settings do not name. The instruction is not among them.
[[nodiscard]] OpenChoices unnamed_in(const GemmSettings& settings);

/// For a GEMM without C. Throws Error if the settings would scale it.
void check_without_c(const GemmSettings& settings, const Front& front);

/// `nearest-even` or `toward-zero`. Throws Error for any other name.
[[nodiscard]] Rounding find_rounding(std::string_view name);
/// `infinity` or `saturate`. Throws Error for any other name.
[[nodiscard]] Overflow find_overflow(std::string_view name);

}  // namespace wavemma
