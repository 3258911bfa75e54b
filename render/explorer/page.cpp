#include "wavemma/render/explorer_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <span>

#include "wavemma/isa/catalog/catalog.h"
#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/render/explorer/data.h"
#include "wavemma/render/palette.h"
#include "wavemma/support/embedded_file.h"
#include "wavemma/support/text.h"

namespace wavemma {

/// render/explorer/web/, defined by cmake/embed.cmake.
std::span<const EmbeddedFile> explorer_files();

namespace {

/// index.html with its style sheet and scripts in place of the tags that name them.
std::string page_without_data() {
  std::string page(std::ranges::find(explorer_files(), "index.html", &EmbeddedFile::name)->text);
  for (const auto& [name, text] : explorer_files()) {
    page = replace_all(page, fmt::format(R"(<link rel="stylesheet" href="{}">)", name),
                       fmt::format("<style>\n{}</style>", text));
    page = replace_all(page, fmt::format(R"(<script src="{}">)", name), fmt::format("<script>\n{}", text));
  }
  return page;
}

/// The first with measured arithmetic.
const Target& usual_target() {
  return *std::ranges::find_if(all_targets(), [](const Target& target) {
    return std::ranges::any_of(instructions_of(target),
                               [](const Instruction& i) { return i.evidence.arithmetic == Grade::kMeasured; });
  });
}

/// With the keys of a fragment.
Json opening_json(const ExplorerOpening& opening) {
  const Instruction* i = opening.operation ? opening.operation->instruction : nullptr;
  const Target& target = i != nullptr ? *i->target : opening.target != nullptr ? *opening.target : usual_target();
  const int wave = i != nullptr ? i->wave : opening.wave.value_or(target.default_wave);
  check_wave_size(target, wave);
  Json keys = Json::object({{"target", target.name}, {"wave", wave}});
  if (i != nullptr)
    keys.set("instruction", i->mnemonic).set("modifiers", to_string(explorer_modifiers(*opening.operation)));
  if (opening.versus == nullptr) return keys;
  keys.set("target2", opening.versus->name);
  if (opening.versus_wave) {
    check_wave_size(*opening.versus, *opening.versus_wave);
    keys.set("wave2", *opening.versus_wave);
  }
  return keys;
}

}  // namespace

std::string explorer_page(const ExplorerOpening& opening) {
  const auto colours = std::views::transform(kPalette, [](Colour colour) { return to_string(colour); });
  const Json data = explorer_data()
                        .set("opening", opening_json(opening))
                        .set("usual_target", usual_target().name)
                        .set("palette", Json::array_of(colours));
  // No text in the data may end the script element that holds it.
  return replace_all(page_without_data(), "@DATA@", replace_all(data.text(), "<", "\\u003c"));
}

}  // namespace wavemma
