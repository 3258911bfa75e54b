// Registers as the assembler names them: v4, a[0:15], s[2:3].
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace wavemma {

enum class RegisterKind { kVgpr, kAgpr, kSgpr };

/// `VGPR`, `AGPR` or `SGPR`.
[[nodiscard]] std::string_view name_of(RegisterKind kind);

/// A run of consecutive registers.
struct RegisterRange {
  RegisterKind kind = RegisterKind::kVgpr;
  int first = 0;
  int count = 1;

  [[nodiscard]] int end() const { return first + count; }
  /// Its i-th register.
  [[nodiscard]] RegisterRange operator[](int i) const { return {kind, first + i, 1}; }
  [[nodiscard]] bool overlaps(const RegisterRange& other) const {
    return kind == other.kind && first < other.end() && other.first < end();
  }

  friend auto operator<=>(const RegisterRange&, const RegisterRange&) = default;
};

/// Reads `v4`, `v[4]`, `a[0:15]`, `acc[0:15]`, `s[2:3]` or `[v0,v1]`, in any letter case. Nothing for other text.
/// Whether a target has these registers is not checked.
[[nodiscard]] std::optional<RegisterRange> parse_register_range(std::string_view text);

[[nodiscard]] std::string to_string(const RegisterRange& range);

}  // namespace wavemma
