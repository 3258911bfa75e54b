#include <fmt/format.h>

#include "wavemma/layouts/forms/forms.h"

namespace wavemma::layout_forms {
namespace {

/// Why the layout does more than permute bits, which is all that the compilers' forms can say. Empty if it does not.
std::string obstacle_in(const Subject& subject) {
  if (subject.layout.required_item_bits != 0) return "with these modifiers, some of its elements are in no register";
  if (!subject.inverse.reader_bases.empty())
    return "with these modifiers, elements are broadcast. Export it without them to get the layout that a kernel "
           "stores";
  if (subject.inverse.offset != Element{})
    return "with these modifiers, its lanes are rotated. Export it without them to get the layout that a kernel stores";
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

}  // namespace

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

}  // namespace wavemma::layout_forms
