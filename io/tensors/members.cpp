#include "wavemma/io/tensors/members.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr std::size_t kLongestNameShown = 200;

}  // namespace

std::string find_member(const InputFile& file, std::span<const std::string> names, std::string_view name) {
  constexpr int kNamesShown = 5;
  if (names.empty()) file.fail("the file holds no tensor");
  if (name.empty() && names.size() == 1) return names.front();
  if (std::ranges::find(names, name) != names.end()) return std::string(name);

  std::vector<std::string> shown = nearest_names(name, names, kNamesShown);
  for (std::string& other : shown) other = excerpt(other, kLongestNameShown);
  if (!name.empty()) {
    file.fail(fmt::format("there is no {}; the nearest are {}", member_label(name), fmt::join(shown, ", ")));
  }
  file.fail(fmt::format("the file holds {} tensors ({}{}); name one, as in {}:{}", names.size(), fmt::join(shown, ", "),
                        names.size() > kNamesShown ? ", ..." : "", file.name(), shown[0]));
}

std::string member_label(std::string_view name) { return fmt::format("tensor '{}'", excerpt(name, kLongestNameShown)); }

}  // namespace wavemma
