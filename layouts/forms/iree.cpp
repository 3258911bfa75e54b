// IREE's layouts. Along each dimension, index = (outer * threads + thread) * elements + element, where thread is
// lane / tstride % threads. A lane's values go dimension by dimension, the last fastest. A nested_layout puts a
// subgroup and a batch above the outer.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "wavemma/layouts/forms/forms.h"
#include "wavemma/support/error.h"

namespace wavemma::layout_forms {
namespace {

enum Field { kOuter, kThread, kThreadStride, kElement, kBatch, kSubgroup, kSubgroupStride, kFieldCount };
constexpr std::array<std::string_view, 4> kNeededNames{"outer", "thread", "tstrides", "element"};

using Fields = std::map<Field, std::vector<int>>;
using Dimension = std::array<int, kFieldCount>;

/// Two neighbouring lanes of a VDMFMA's A are one thread. The even one has the first half of its elements.
int lanes_per_thread(const Subject& subject) {
  const std::optional<Recipe>& recipe = subject.instruction->recipe;
  return recipe && recipe->kind != Recipe::Kind::kVmfma && subject.operand == Operand::kA ? 2 : 1;
}

std::vector<Dimension> dimensions_of(const Fields& fields) {
  for (const Field field : {kOuter, kThread, kThreadStride, kElement}) {
    if (!fields.contains(field)) throw Error(fmt::format("IREE's layout lacks {}", kNeededNames[field]));
  }
  std::vector<Dimension> dimensions(fields.at(kOuter).size(), {1, 1, 0, 1, 1, 1, 0});
  for (const auto& [field, numbers] : fields) {
    if (numbers.size() != dimensions.size() || numbers.size() < 2 || numbers.size() > 3)
      throw Error("the lists of IREE's layout must all have two numbers, or three with the block first");
    for (std::size_t at = 0; at < numbers.size(); ++at) dimensions[at][field] = numbers[at];
  }
  return dimensions;
}

std::int64_t product_of(const std::vector<Dimension>& dimensions, std::initializer_list<Field> fields) {
  std::vector<std::int64_t> factors;
  for (const Dimension& dimension : dimensions) {
    for (const Field field : fields) factors.push_back(dimension[field]);
  }
  return bounded_product(factors);
}

/// `batch` and `value` count over all dimensions.
std::vector<int> coordinates_of(const std::vector<Dimension>& dimensions, int wave, int lane, int batch, int value) {
  const auto take = [](int& number, int radix) { return std::exchange(number, number / radix) % radix; };
  const auto digit = [](int id, int stride, int count) { return stride == 0 ? 0 : id / stride % count; };
  std::vector<int> coordinates(dimensions.size());
  for (int at = std::ssize(dimensions) - 1; at >= 0; --at) {
    const Dimension& d = dimensions[at];
    const int element = take(value, d[kElement]);
    const int tile = digit(wave, d[kSubgroupStride], d[kSubgroup]) * d[kBatch] + take(batch, d[kBatch]);
    const int outer = tile * d[kOuter] + take(value, d[kOuter]);
    coordinates[at] = (outer * d[kThread] + digit(lane, d[kThreadStride], d[kThread])) * d[kElement] + element;
  }
  return coordinates;
}

/// IREE gives a scaled instruction's k as two dimensions: the block of K, and the k within it.
Element element_from(const Subject& subject, const std::vector<int>& at) {
  const int block = subject.instruction->scale_block;
  if (at.size() == 3 && block != 0 && subject.operand == Operand::kA) return {0, at[0], at[1] * block + at[2]};
  if (at.size() == 3 && block != 0 && subject.operand == Operand::kB) return {0, at[0] * block + at[1], at[2]};
  return element_at(at);
}

ValueTable table_of(const Subject& subject, const std::vector<Dimension>& dimensions) {
  static_cast<void>(product_of(dimensions, {kSubgroup, kBatch, kOuter, kThread, kElement}));  // Bounds the coordinates.
  const int sharing = lanes_per_thread(subject);
  const int per_batch = std::max<int>(product_of(dimensions, {kOuter, kElement}) / sharing, 1);
  ValueTable table{.lanes = subject.layout.lanes, .values = product_of(dimensions, {kBatch}) * per_batch};
  for (const Dimension& d : dimensions) {
    if (d[kThread] > 1) table.lanes = std::max(table.lanes, std::int64_t{d[kThread]} * d[kThreadStride]);
    if (d[kSubgroup] > 1) table.waves = std::max(table.waves, std::int64_t{d[kSubgroup]} * d[kSubgroupStride]);
  }
  table.element = [=, &subject](int wave, int lane, int value) {
    const int own_value = value % per_batch + lane % sharing * per_batch;
    return element_from(subject, coordinates_of(dimensions, wave, lane, value / per_batch, own_value));
  };
  return table;
}

void expand_fields(const Fields& fields, const Subject& subject, ImportedLayout& imported) {
  add_values(subject, table_of(subject, dimensions_of(fields)), imported);
}

/// The only candidate: the index's lowest bits that lanes supply are the thread, those below it the element.
Dimension dimension_along(const Subject& subject, const std::vector<Position>& bases) {
  Dimension dimension{1, 1, 0, 1, 1, 1, 0};
  for (const Position& basis : bases) {
    const bool in_lanes = basis.lane >= lanes_per_thread(subject);
    if (in_lanes && dimension[kThread] == 1) dimension[kThreadStride] = basis.lane;
    dimension[in_lanes ? kThread : dimension[kThread] == 1 ? kElement : kOuter] *= 2;
  }
  return dimension;
}

/// Bases suffice, since both sides only permute bits.
bool is_the_layout(const Subject& subject, const ValueTable& table) {
  for (std::size_t bit = 0; bit < subject.inverse.lane_bases.size(); ++bit) {
    if (table.element(0, 1 << bit, 0) != subject.inverse.lane_bases[bit]) return false;
  }
  for (std::size_t bit = 0; bit < subject.value_bases.size(); ++bit) {
    if (table.element(0, 0, 1 << bit) != subject.value_bases[bit]) return false;
  }
  return true;
}

std::optional<Field> field_named(const Tokens& tokens, int at) {
  if (!tokens.is(at + 1, {"=", ":"}) || !tokens.is(at + 2, {"[", "{", "("})) return std::nullopt;
  std::string_view name = tokens[at].text;
  if (name.ends_with("_tile")) name.remove_suffix(5);
  if (name == "outer") return kOuter;
  if (name == "thread") return kThread;
  if (name == "tstrides" || name == "strides" || name == "thread_strides") return kThreadStride;
  if (name == "element") return kElement;
  if (name == "batch") return kBatch;
  if (name == "subgroup") return kSubgroup;
  if (name == "subgroup_strides") return kSubgroupStride;
  return std::nullopt;
}

/// Four lists in braces, without their names.
std::optional<Fields> read_initialiser(const Tokens& tokens, int& at) {
  int end = at;
  const std::optional<Tuple> tuple =
      tokens.is(at, {"{"}) && !tokens.is(at - 1, {","}) ? tokens.read_tuple(end) : std::nullopt;
  if (!tuple || tuple->items.size() != kNeededNames.size()) return std::nullopt;
  Fields fields;
  for (const Field field : {kOuter, kThread, kThreadStride, kElement}) {
    const std::optional<std::vector<int>> numbers = tuple->items[field].numbers();
    if (!numbers) return std::nullopt;
    fields[field] = *numbers;
  }
  at = end;
  return fields;
}

}  // namespace

Written write_iree(const Subject& subject) {
  const Layout& layout = subject.layout;
  std::vector<Dimension> dimensions{dimension_along(subject, layout.row_bases),
                                    dimension_along(subject, layout.col_bases)};
  if (layout.blocks() > 1) dimensions.insert(dimensions.begin(), dimension_along(subject, layout.block_bases));
  if (!is_the_layout(subject, table_of(subject, dimensions))) {
    const std::vector<std::string> lines = to_lines(position_formulas(layout, subject.names));
    return {.obstacle = fmt::format("an index's bits must go in order to items, to neighbouring bits of the lane, and "
                                    "to items again, but here {} and {}",
                                    lines[0], lines[1])};
  }
  Written written{.reading = dimensions_sentence(subject)};
  if (lanes_per_thread(subject) > 1) written.reading += " A thread is two lanes, which each have half of its elements.";
  std::vector<std::string> members;
  for (const Field field : {kOuter, kThread, kThreadStride, kElement}) {
    std::vector<int> numbers(dimensions.size());
    std::ranges::transform(dimensions, numbers.begin(), [&](const Dimension& d) { return d[field]; });
    members.push_back(fmt::format("/*{}=*/{{{}}}", kNeededNames[field], fmt::join(numbers, ", ")));
    written.fields.emplace_back(kNeededNames[field], Json::array_of(numbers));
  }
  written.code = fmt::format("const MMASingleSubgroupLayout {}_layout = {{\n    {}}};\n", name_of(subject.operand),
                             fmt::join(members, ", "));
  return written;
}

std::vector<Found> find_iree(const Tokens& tokens) {
  std::vector<Found> found;
  Fields fields;
  for (int at = 0; at < tokens.size();) {
    const int start = at;
    if (const std::optional<Field> field = field_named(tokens, at)) {
      const auto numbers = tokens.expect_list(at += 2, tokens.quoted(start)).numbers();
      if (!numbers) tokens.fail(start, tokens.quoted(start) + " must be a list of numbers");
      if (found.empty() || fields.contains(*field) || tokens.has_angle_bracket(found.back().end_token, start)) {
        found.push_back({LayoutForm::kIree, start});
        fields.clear();
      }
      fields[*field] = *numbers;
    } else if (std::optional<Fields> unnamed = read_initialiser(tokens, at)) {
      found.push_back({LayoutForm::kIree, start});
      fields = std::move(*unnamed);
    } else {
      ++at;
      continue;
    }
    found.back().end_token = at;
    found.back().doubtful = !fields.contains(kOuter) && !fields.contains(kElement);
    found.back().expand = std::bind_front(expand_fields, fields);
  }
  return found;
}

}  // namespace wavemma::layout_forms
