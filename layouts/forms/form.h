// The notations in which compilers and kernels state a layout.
#pragma once

#include <string_view>

namespace wavemma {

enum class LayoutForm { kC, kTriton, kGluon, kCute, kFlyDsl, kIree };

/// `c`, `triton`, `gluon`, `cute`, `flydsl` or `iree`.
[[nodiscard]] std::string_view name_of(LayoutForm form);
/// The form of that name, in any letter case. Throws Error for any other.
[[nodiscard]] LayoutForm find_layout_form(std::string_view name);

}  // namespace wavemma
