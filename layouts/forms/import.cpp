#include "wavemma/layouts/forms/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "wavemma/layouts/forms/forms.h"
#include "wavemma/support/error.h"
#include "wavemma/support/option.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using layout_forms::Found;
using layout_forms::Token;
using layout_forms::Tokens;

constexpr std::size_t kMostLayouts = 64;

/// From a name just before the layout, as in `#a = ` or `LayoutA_TV: `, or from JSON's `"operand": "a"`.
std::optional<Operand> operand_of(const Tokens& tokens, const Found& layout, int earliest) {
  constexpr int kReach = 12;
  for (int at = layout.end_token - 1; at >= earliest; --at) {
    if (tokens[at].kind != Token::Kind::kWord || !tokens.is(at + 1, {"=", ":"})) continue;
    const bool is_key = tokens.is(at, {"operand"});
    const std::optional<Operand> operand = layout_forms::split_name(tokens[is_key ? at + 2 : at].text).operand;
    if (operand && (is_key || layout.first_token - at <= kReach)) return operand;
  }
  return std::nullopt;
}

/// Such a text is not C either, and deserves a better message than C's reader would give.
void refuse_other_notations(const Tokens& tokens, std::string_view source) {
  bool assigns = false;
  for (int at = 0; at < tokens.size(); ++at) {
    const std::string_view word = tokens[at].text;
    if (word.starts_with("ttg.") || word.ends_with("DotOperandLayout") || word.ends_with("MALayout")) {
      tokens.fail(at, fmt::format("{} is not a linear layout; Gluon's to_linear_layout(layout, shape) gives its bases",
                                  tokens.quoted(at)));
    }
    assigns = assigns || tokens.is(at, {"=", "return", "define"});
  }
  if (assigns) return;
  throw Error(
      fmt::format("{} has no layout. Give Triton's register and lane bases, a CuTe or FlyDSL layout such as "
                  "((16,4),4):((1,64),16), IREE's outer, thread, tstrides and element, or C such as "
                  "'m = lane % 16; k = 4 * (lane / 16) + item'",
                  source));
}

std::vector<Found> find_layouts(const Tokens& tokens, std::string_view source) {
  std::vector<Found> found;
  for (const auto find : {layout_forms::find_triton, layout_forms::find_cute, layout_forms::find_iree})
    std::ranges::move(find(tokens), std::back_inserter(found));
  if (!std::ranges::all_of(found, &Found::doubtful)) std::erase_if(found, std::mem_fn(&Found::doubtful));
  const bool is_c = found.empty();
  if (is_c) {
    refuse_other_notations(tokens, source);
    found = layout_forms::find_c(tokens);
    if (found.empty())
      tokens.fail(0, "read as C, this gives neither row and col from a lane, nor lane and item from them");
  }
  std::ranges::sort(found, {}, &Found::first_token);
  for (std::size_t at = 0; !is_c && at < found.size(); ++at)
    found[at].operand = operand_of(tokens, found[at], at == 0 ? 0 : found[at - 1].end_token);
  return found;
}

/// Those named for the operand; else for its twin, since C and D share a layout; else those without a name; else all,
/// if they are for one other operand.
void keep_those_for(std::vector<Found>& found, Operand operand, std::string_view source) {
  const Operand twin = operand == Operand::kC ? Operand::kD : operand == Operand::kD ? Operand::kC : operand;
  for (const std::optional<Operand> name : {std::optional(operand), std::optional(twin), std::optional<Operand>()}) {
    if (std::ranges::count(found, name, &Found::operand) == 0) continue;
    std::erase_if(found, [&](const Found& layout) { return layout.operand != name; });
    return;
  }
  if (std::ranges::count(found, found.front().operand, &Found::operand) != std::ssize(found))
    throw Error(fmt::format("{} has layouts for several operands, but none for {}", source, name_of(operand)));
}

/// The code in the JSON of C exports. Empty for any other text.
std::string c_in_json(const Tokens& tokens) {
  std::string code;
  bool is_c = false;
  for (int at = 0; at < tokens.size(); ++at) {
    if (tokens.is(at, {"form"})) is_c = tokens.is(at + 2, {"c"});
    if (is_c && tokens.is(at, {"text"})) code += replace_all(tokens[at + 2].text, "\\n", "\n");
  }
  return code;
}

}  // namespace

std::vector<ImportedLayout> import_layouts(const Operation& operation, std::string_view text,
                                           std::optional<Operand> operand, std::string_view source) {
  const Tokens tokens(text, source);
  if (const std::string code = c_in_json(tokens); !code.empty())
    return import_layouts(operation, code, operand, source);
  std::vector<Found> found = find_layouts(tokens, source);
  if (operand) keep_those_for(found, *operand, source);
  if (found.size() > kMostLayouts) throw Error(fmt::format("{} has more than {} layouts", source, kMostLayouts));

  std::vector<ImportedLayout> layouts;
  for (const Found& layout : found) {
    if (!operand && !layout.operand)
      tokens.fail(layout.first_token,
                  "nothing says which operand this layout is for; name it with " + mention("operand"));
    layouts.push_back({operand ? *operand : *layout.operand, layout.form, tokens[layout.first_token].line});
    try {
      layout.expand(layout_forms::Subject(operation, layouts.back().operand), layouts.back());
    } catch (const Error& error) {
      tokens.fail(layout.first_token, error.what());
    }
  }
  return layouts;
}

}  // namespace wavemma
