#include "wavemma/layouts/forms/form.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// In the order of LayoutForm.
constexpr std::array<std::string_view, 6> kFormNames{"c", "triton", "gluon", "cute", "flydsl", "iree"};

}  // namespace

std::string_view name_of(LayoutForm form) { return kFormNames[static_cast<std::size_t>(form)]; }

LayoutForm find_layout_form(std::string_view name) {
  const auto* const found = std::ranges::find(kFormNames, to_lower(trim(name)));
  if (found != kFormNames.end()) return static_cast<LayoutForm>(found - kFormNames.begin());
  throw Error(fmt::format("unknown form of layout '{}'; the forms are {}", excerpt(name), fmt::join(kFormNames, ", ")));
}

}  // namespace wavemma
