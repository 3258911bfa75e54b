#include "wavemma/layouts/formulas.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "wavemma/layouts/inverse.h"

namespace wavemma {
namespace {

/// An input, and what each of its bits contributes to one output.
struct Source {
  std::string name;
  std::vector<int> images;
};

/// Neighbouring bits of an input that stay neighbours in the output.
struct Field {
  const Source* source;
  int from;
  int to;
  int length = 1;

  [[nodiscard]] int mask() const { return ((1 << length) - 1) << to; }
};

template <class T>
Source source_of(std::string name, const std::vector<T>& bases, int T::* output) {
  Source source{std::move(name), {}};
  for (const T& basis : bases) source.images.push_back(basis.*output);
  return source;
}

std::vector<Field> fields_of(const std::vector<Source>& sources) {
  std::vector<Field> fields;
  for (int to = 0; to < 16; ++to) {
    for (const Source& source : sources) {
      for (int from = 0; from < std::ssize(source.images); ++from) {
        if ((source.images[from] >> to & 1) == 0) continue;
        const auto below = std::ranges::find_if(fields, [&](const Field& f) {
          return f.source == &source && f.from + f.length == from && f.to + f.length == to;
        });
        if (below == fields.end()) {
          fields.push_back({&source, from, to});
        } else {
          ++below->length;
        }
      }
    }
  }
  return fields;
}

std::string bracketed(const std::string& expression) {
  return expression.find(' ') == std::string::npos ? expression : "(" + expression + ")";
}

std::string times(int factor, const std::string& expression) {
  return factor == 1 || expression == "0" ? expression : fmt::format("{} * {}", factor, bracketed(expression));
}

std::string to_string(const Field& field) {
  std::string text = field.source->name;
  if (field.from > 0) text += fmt::format(" / {}", 1 << field.from);
  if (field.from + field.length < std::ssize(field.source->images)) text += fmt::format(" % {}", 1 << field.length);
  return times(1 << field.to, text);
}

/// Terms that share no bit are added; the others follow with XOR.
std::string expression_of(const std::vector<Source>& sources, int constant) {
  std::vector<std::string> added;
  std::vector<std::string> xored;
  int taken = 0;
  const auto include = [&](int mask, const std::string& term) {
    ((mask & taken) == 0 ? added : xored).push_back(term);
    taken |= mask;
  };
  for (const Field& field : fields_of(sources)) include(field.mask(), to_string(field));
  if (constant != 0 || added.empty()) include(constant, std::to_string(constant));
  std::string text = fmt::format("{}", fmt::join(added, " + "));
  if (!xored.empty()) text = bracketed(text);
  for (const std::string& term : xored) text += " ^ " + bracketed(term);
  return text;
}

/// Of `(value >> down) % 2^bits << up`, where the sources and the constant make `value`.
std::string part_of(std::vector<Source> sources, int constant, int down, int bits, int up) {
  const auto part = [&](int value) { return (value >> down) % (1 << bits) << up; };
  for (Source& source : sources) std::ranges::transform(source.images, source.images.begin(), part);
  return expression_of(sources, part(constant));
}

std::vector<Formula> register_and_bit(const std::vector<Source>& item, int constant, int width) {
  if (!std::has_single_bit(static_cast<unsigned>(width))) {
    const std::string first_bit = times(width, expression_of(item, constant));
    return {{"reg", first_bit + " / 32"}, {"bit", first_bit + " % 32"}};
  }
  const int width_bits = std::countr_zero(static_cast<unsigned>(width));
  const int packed_bits = std::max(5 - width_bits, 0);
  return {{"reg", part_of(item, constant, packed_bits, 16, std::max(width_bits - 5, 0))},
          {"bit", part_of(item, constant, 0, packed_bits, width_bits)}};
}

/// Adds the tests that the `fixed` bits of a variable below `count` are as in `value`.
void add_tests(std::vector<std::string>& tests, const std::string& name, int count, int fixed, int value) {
  Source source{name, {}};
  for (int bit = 1; bit < count; bit *= 2) source.images.push_back(bit & fixed);
  const std::vector<Source> sources{source};
  for (const Field& field : fields_of(sources)) {
    const int wanted = (value & field.mask()) >> field.to;
    const bool lowest_values = wanted == 0 && field.from > 0 && 1 << (field.from + field.length) == count;
    tests.push_back(lowest_values
                        ? fmt::format("{} < {}", name, 1 << field.from)
                        : fmt::format("{} == {}", to_string({field.source, field.from, 0, field.length}), wanted));
  }
}

std::vector<Formulas::Input> inputs_of(const std::vector<Source>& sources) {
  std::vector<Formulas::Input> inputs;
  inputs.reserve(sources.size());
  for (const Source& source : sources) inputs.push_back({source.name, 1 << source.images.size()});
  return inputs;
}

}  // namespace

IndexNames index_names(const Instruction& instruction, Operand operand) {
  switch (operand) {
    case Operand::kA:
    case Operand::kIndex:
      return {"m", instruction.sparse ? "s" : "k"};
    case Operand::kB:
      return {"k", "n"};
    case Operand::kScaleA:
      return {"m", "kb"};
    case Operand::kScaleB:
      return {"kb", "n"};
    default:
      return {"m", "n"};
  }
}

Formulas position_formulas(const Layout& layout, const IndexNames& names) {
  const auto sources_of = [&](int Position::* output) {
    std::vector<Source> sources;
    if (layout.blocks() > 1) sources.push_back(source_of("block", layout.block_bases, output));
    sources.push_back(source_of(names.row, layout.row_bases, output));
    sources.push_back(source_of(names.col, layout.col_bases, output));
    if (layout.copies() > 1) sources.push_back(source_of("copy", layout.copy_bases, output));
    return sources;
  };
  const std::vector<Source> item = sources_of(&Position::item);
  Formulas formulas{.inputs = inputs_of(item),
                    .outputs = {{"lane", expression_of(sources_of(&Position::lane), layout.offset.lane)},
                                {"item", expression_of(item, layout.offset.item)}}};
  for (Formula& formula : register_and_bit(item, layout.offset.item, layout.width))
    formulas.outputs.push_back(std::move(formula));

  std::vector<std::string> tests;
  for (int bit = 0; layout.required_item_bits >> bit != 0; ++bit) {
    if ((layout.required_item_bits >> bit & 1) == 0) continue;
    tests.push_back(fmt::format("{} == {}", bracketed(part_of(item, 0, bit, 1, 0)), ~layout.offset.item >> bit & 1));
  }
  formulas.condition = fmt::format("{}", fmt::join(tests, " && "));
  return formulas;
}

Formulas element_formulas(const Layout& layout, const IndexNames& names) {
  const InverseLayout inverse = inverse_of(layout);
  Formulas formulas;
  const auto add = [&](const std::string& name, int Element::* output) {
    std::vector<Source> sources{source_of("lane", inverse.lane_bases, output),
                                source_of("item", inverse.item_bases, output)};
    if (!inverse.reader_bases.empty()) sources.push_back(source_of("reader", inverse.reader_bases, output));
    formulas.inputs = inputs_of(sources);
    formulas.outputs.push_back({name, expression_of(sources, inverse.offset.*output)});
  };
  if (layout.blocks() > 1) add("block", &Element::block);
  add(names.row, &Element::row);
  add(names.col, &Element::col);

  std::vector<std::string> tests;
  add_tests(tests, "lane", layout.lanes, inverse.fixed_bits.lane, inverse.fixed_value.lane);
  add_tests(tests, "item", items_per_lane(layout), inverse.fixed_bits.item, inverse.fixed_value.item);
  formulas.condition = fmt::format("{}", fmt::join(tests, " && "));
  return formulas;
}

std::vector<std::string> to_lines(const Formulas& formulas) {
  std::vector<std::string> lines;
  lines.reserve(formulas.outputs.size() + 1);
  for (const Formula& formula : formulas.outputs) lines.push_back(formula.name + " = " + formula.expression);
  if (!formulas.condition.empty()) lines.push_back("only if " + formulas.condition);
  return lines;
}

}  // namespace wavemma
