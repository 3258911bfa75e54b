#pragma once

#include <string>
#include <string_view>

namespace wavemma {

/// The label, then the text in lines of at most `width` columns, the further ones indented as far as the label is long.
/// Every line is ended. A width of 0 sets no limit.
[[nodiscard]] std::string wrap_words(std::string_view label, std::string_view text, int width);

}  // namespace wavemma
