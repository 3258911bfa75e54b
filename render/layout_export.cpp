#include "wavemma/render/layout_export.h"

#include <fmt/format.h>

#include "wavemma/io/catalog_json.h"
#include "wavemma/layouts/forms/forms.h"
#include "wavemma/render/layout_table.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using layout_forms::Subject;
using layout_forms::Written;

std::string comment(LayoutForm form, const std::string& text) {
  const std::string mark = form == LayoutForm::kGluon || form == LayoutForm::kFlyDsl ? "# " : "// ";
  return mark + replace_all(trim(wrap_words("", text, 117)), "\n", "\n" + mark) + "\n";
}

}  // namespace

LayoutExport export_layout(const Operation& operation, Operand operand, LayoutForm form) {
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
  result.json = naming_json(operation).set("operand", name_of(operand)).set("form", name_of(form));
  for (const auto& [key, value] : written.fields) result.json.set(key, value);
  result.json.set("text", result.text).set("obstacle", result.obstacle.empty() ? Json() : Json(result.obstacle));
  set_evidence(result.json, operation.evidence);
  return result;
}

}  // namespace wavemma
