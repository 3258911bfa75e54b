#include "wavemma/validation/golden/c_header.h"

#include <fmt/format.h>

#include <iterator>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/golden/manifest.h"

namespace wavemma {
namespace {

constexpr Index kLineWidth = 116;

/// The braces of one array along `axis`, from `entry` on, which it advances.
void append_array(std::string& text, const Tensor& tensor, std::size_t axis, Index& entry) {
  const std::string indent(2 * axis + 2, ' ');
  const int digits = tensor.format->hex_digits();
  const bool innermost = axis + 1 == tensor.shape.size();
  const Index per_line = innermost ? std::bit_floor<std::uint64_t>(kLineWidth / (digits + 4)) : 1;
  text += '{';
  for (Index i = 0; i < tensor.shape[axis]; ++i) {
    text += i % per_line == 0 ? "\n" + indent : " ";
    if (innermost) {
      fmt::format_to(std::back_inserter(text), "0x{:0{}x}", tensor.at(entry++), digits);
    } else {
      append_array(text, tensor, axis + 1, entry);
    }
    text += ',';
  }
  text += fmt::format("\n{}}}", indent.substr(2));
}

std::string size_macros(const GoldenRecipe& recipe, std::string_view prefix) {
  const Instruction& i = *recipe.datapath.operation.instruction;
  const GemmSize size = recipe.size.value_or(GemmSize{i.m, i.n, i.k});
  std::string text =
      fmt::format("#define {0}_M {1}\n#define {0}_N {2}\n#define {0}_K {3}\n", prefix, size.m, size.n, size.k);
  if (!recipe.size) text += fmt::format("#define {0}_COUNT {1}\n#define {0}_LANES {2}\n", prefix, recipe.count, i.wave);
  return text;
}

}  // namespace

void check_header_name(std::string_view name) {
  const std::string lower = to_lower(name);
  if (!lower.empty() && lower.front() >= 'a' &&
      lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz_0123456789") == std::string::npos) {
    return;
  }
  throw Error(
      fmt::format("'{}' cannot name a header's arrays; give a letter, then letters, digits and _, without .h", name));
}

std::string to_c_header(const GoldenSet& set, std::string_view name) {
  check_header_name(name);
  const std::string prefix = to_upper(name);
  std::string text = fmt::format(
      "/* Golden data, written by wavemma.\n\n{1}*/\n#ifndef {0}_GOLDEN_H\n#define {0}_GOLDEN_H\n\n#include "
      "<stdint.h>\n\n{2}",
      prefix, replace_all(replace_all(manifest_text(set, {}), "*/", "* /"), "/*", "/ *"),
      size_macros(set.recipe, prefix));
  for (const Operand operand : kGemmOperands) {
    if (!set.has(operand)) continue;
    const Tensor& tensor = set[operand];
    const std::string meaning = set.recipe.size ? fmt::format("One {} code in each entry.", tensor.format->name)
                                                : fmt::format("[execution][register][lane], holding {}.",
                                                              set.recipe.datapath.operation.format(operand).name);
    text += fmt::format("\n/* {} */\nstatic const uint{}_t {}_{}[{}] = ", meaning, code_format(*tensor.format).width(),
                        name, name_of(operand), fmt::join(tensor.shape, "]["));
    Index entry = 0;
    append_array(text, tensor, 0, entry);
    text += ";\n";
  }
  return text + "\n#endif\n";
}

}  // namespace wavemma
