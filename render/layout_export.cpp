#include "wavemma/render/layout_export.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "wavemma/io/input_file.h"
#include "wavemma/isa/error.h"
#include "wavemma/isa/text.h"
#include "wavemma/render/layout_forms/forms.h"
#include "wavemma/render/layout_table.h"

namespace wavemma {
namespace {

using layout_forms::Subject;
using layout_forms::Written;

/// In the order of LayoutForm.
constexpr std::array<std::string_view, 6> kFormNames{"c", "triton", "gluon", "cute", "flydsl", "iree"};

/// Why the layout does more than permute bits, which is all that the compilers' forms can say. Empty if it does not.
std::string obstacle_in(const Subject& subject) {
  if (subject.layout.required_item_bits != 0) return "with these modifiers, some of its elements are in no register";
  if (!subject.inverse.reader_bases.empty())
    return "with these modifiers, several elements are read from one place. A kernel stores it as without them";
  if (subject.inverse.offset != Element{})
    return "with these modifiers, its lanes are rotated. A kernel stores it as without them";
  return "";
}

std::vector<int> lanes_read(const Subject& subject) {
  std::vector<int> lanes;
  for (int lane = 0; lane < subject.layout.lanes; ++lane) {
    if ((lane & subject.inverse.fixed_bits.lane) == subject.inverse.fixed_value.lane) lanes.push_back(lane);
  }
  return lanes;
}

/// These forms cannot leave a place empty.
void explain_gaps(const Subject& subject, Written& written) {
  const std::vector<int> lanes = lanes_read(subject);
  if (subject.inverse.fixed_bits.item != 0) {
    written.reading += fmt::format(" Value v is the {}-bit item {}; the others are not used.", subject.layout.width,
                                   item_of_value(subject));
  }
  if (subject.inverse.fixed_bits.lane != 0)
    written.reading += fmt::format(" Only lanes {}-{} are read; the others get copies.", lanes.front(), lanes.back());
  written.fields.emplace_back("items", Json::array_of(subject.items));
  written.fields.emplace_back("lanes", Json::array_of(lanes));
}

Written write(const Subject& subject, LayoutForm form) {
  using enum LayoutForm;
  if (form == kC) return write_c(subject);
  if (const std::string obstacle = obstacle_in(subject); !obstacle.empty()) return {.obstacle = obstacle};
  Written written = form == kIree                       ? write_iree(subject)
                    : form == kTriton || form == kGluon ? write_triton(subject, form)
                                                        : write_cute(subject, form);
  if (written.obstacle.empty()) explain_gaps(subject, written);
  return written;
}

std::string comment(LayoutForm form, const std::string& text) {
  const std::string mark = form == LayoutForm::kGluon || form == LayoutForm::kFlyDsl ? "# " : "// ";
  return mark + replace_all(trim(wrap_words("", text, 117)), "\n", "\n" + mark) + "\n";
}

}  // namespace

std::string_view name_of(LayoutForm form) { return kFormNames[static_cast<std::size_t>(form)]; }

LayoutForm find_layout_form(std::string_view name) {
  const auto* const found = std::ranges::find(kFormNames, to_lower(trim(name)));
  if (found != kFormNames.end()) return static_cast<LayoutForm>(found - kFormNames.begin());
  throw Error(fmt::format("unknown form of layout '{}'; the forms are {}", excerpt(name), fmt::join(kFormNames, ", ")));
}

LayoutExport export_layout(const Operation& operation, Operand operand, LayoutForm form) {
  const Instruction& i = *operation.instruction;
  const Subject subject(operation, operand);
  const Written written = write(subject, form);
  const std::string title = fmt::format("{} of {}", to_upper(name_of(operand)), layout_title(operation));
  LayoutExport result;
  if (written.obstacle.empty()) {
    result.text =
        comment(form, fmt::format("{}: {} {}, {}.\n{}{}", title, fmt::join(subject.shape(), " x "),
                                  operation.format(operand).name, name_of(operation.evidence.layout), written.reading,
                                  subject.names.col == "s" ? " s counts stored values." : "")) +
        written.code;
  } else {
    result.obstacle =
        fmt::format("{} has no {} form: {}. The c form expresses it.", title, name_of(form), written.obstacle);
    result.text = comment(form, result.obstacle);
  }
  result.json = Json::object({{"target", i.target->name},
                              {"instruction", i.mnemonic},
                              {"wave", i.wave},
                              {"modifiers", to_string(operation.modifiers)},
                              {"operand", name_of(operand)},
                              {"form", name_of(form)}});
  for (const auto& [key, value] : written.fields) result.json.set(key, value);
  result.json.set("text", result.text).set("obstacle", result.obstacle.empty() ? Json() : Json(result.obstacle));
  set_evidence(result.json, operation.evidence);
  return result;
}

}  // namespace wavemma
