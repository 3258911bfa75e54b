// Triton's linear layouts: for each bit of the register, lane and warp numbers, the coordinates that it adds by XOR.
// A "register" is one value, whatever its width.

#include <fmt/format.h>

#include <array>
#include <map>

#include "wavemma/layouts/forms/forms.h"
#include "wavemma/support/error.h"

namespace wavemma::layout_forms {
namespace {

enum Input { kRegister, kLane, kWarp, kBlock };
constexpr std::array<std::string_view, 4> kInputNames{"register", "lane", "warp", "block"};

using Bases = std::vector<std::vector<int>>;

std::string list_text(const std::vector<int>& numbers) { return fmt::format("[{}]", fmt::join(numbers, ", ")); }

std::string bases_text(const Subject& subject, const std::vector<Element>& bases) {
  std::vector<std::string> lists;
  lists.reserve(bases.size());
  for (const Element& basis : bases) lists.push_back(list_text(subject.coordinates(basis)));
  return fmt::format("[{}]", fmt::join(lists, ", "));
}

Json bases_json(const Subject& subject, const std::vector<Element>& bases) {
  Json lists = Json::array();
  for (const Element& basis : bases) lists.push(Json::array_of(subject.coordinates(basis)));
  return lists;
}

/// As MLIR, Gluon and Triton's C++ spell them.
std::optional<Input> input_named(const Tokens& tokens, int at) {
  if (tokens.is(at, {"register", "reg_bases", "kRegister", "kReg"})) return kRegister;
  if (tokens.is(at, {"lane", "lane_bases", "kLane"})) return kLane;
  if (tokens.is(at, {"warp", "warp_bases", "kWarp"})) return kWarp;
  if (tokens.is(at, {"block", "block_bases", "kBlock"})) return kBlock;
  return std::nullopt;
}

void expand_bases(const std::map<Input, Bases>& given, const Subject& subject, ImportedLayout& imported) {
  if (!given.contains(kRegister) || !given.contains(kLane))
    throw Error("a linear layout needs register and lane bases");
  std::array<std::vector<Element>, 3> bases;
  std::size_t rank = 0;
  for (const auto& [input, lists] : given) {
    for (const std::vector<int>& list : lists) {
      if (rank == 0) rank = list.size();
      if (list.size() != rank || rank < 2 || rank > 3) {
        throw Error(
            fmt::format("the basis {} does not fit: all must have two coordinates, or three with the block first",
                        list_text(list)));
      }
      bases[std::min(input, kWarp)].push_back(element_at(list));
    }
  }
  const auto count = [&](Input input) { return bounded_product(std::vector<std::int64_t>(bases[input].size(), 2)); };
  const auto image = [&](Input input, int index) {
    Element sum;
    for (std::size_t bit = 0; index >> bit != 0; ++bit)
      sum = sum ^ ((index >> bit & 1) != 0 ? bases[input][bit] : Element{});
    return sum;
  };
  add_values(subject,
             {count(kWarp), count(kLane), count(kRegister),
              [&](int warp, int lane, int value) {
                return image(kWarp, warp) ^ image(kLane, lane) ^ image(kRegister, value);
              }},
             imported);
}

std::vector<int> basis_from(const Tokens& tokens, int at, const Tuple& tuple) {
  const std::optional<std::vector<int>> numbers = tuple.numbers();
  if (!numbers) tokens.fail(at, "bases are lists of coordinates, as in [[0, 1], [0, 2]]");
  return *numbers;
}

Bases read_list(const Tokens& tokens, int& at, Input input) {
  const int start = at;
  Bases bases;
  for (const Tuple& item : tokens.expect_list(at, fmt::format("the {} bases", kInputNames[input])).items)
    bases.push_back(basis_from(tokens, start, item));
  return bases;
}

/// Reads one input's bases, if its name is at `at`: a list, or the lines `lane=1 -> (0, 1)` of LinearLayout::toString.
std::optional<Bases> read_named(const Tokens& tokens, int& at, Input input) {
  if (tokens.is(at + 1, {"is"}) && tokens.is(at + 3, {"size"})) {
    at += 6;  // "is a size 1 dimension"
    return Bases();
  }
  const bool gluon = tokens[at].text.ends_with("_bases");
  if (tokens.is(at + 1, {"=", ":", ","}) && (tokens.is(at + 2, {"[", "{"}) || (gluon && tokens.is(at + 1, {"="}))))
    return read_list(tokens, at += 2, input);
  Bases bases;
  while (input_named(tokens, at) == input && tokens.is(at + 1, {"="}) && tokens.is(at + 3, {"->"})) {
    if (bases.size() > 30 || tokens[at + 2].value != 1 << bases.size())
      tokens.fail(at, fmt::format("the bases of {} must be those for 1, 2, 4 and so on, in order", kInputNames[input]));
    const int start = at += 4;
    bases.push_back(basis_from(tokens, start, tokens.expect_list(at, "the basis")));
  }
  return bases.empty() ? std::nullopt : std::optional(bases);
}

}  // namespace

Written write_triton(const Subject& subject, LayoutForm form) {
  const std::string registers = bases_text(subject, subject.value_bases);
  const std::string lanes = bases_text(subject, subject.inverse.lane_bases);
  const std::string_view name = name_of(subject.operand);
  Written written{.reading = dimensions_sentence(subject),
                  .fields = {{"register", bases_json(subject, subject.value_bases)},
                             {"lane", bases_json(subject, subject.inverse.lane_bases)},
                             {"shape", Json::array_of(subject.shape())}}};
  if (subject.layout.width < 8)
    written.reading += fmt::format(" A register is one {}-bit value here, not a byte.", subject.layout.width);
  written.code = form == LayoutForm::kTriton
                     ? fmt::format("#{} = #ttg.linear<{{register = {}, lane = {}, warp = [], block = []}}>\n", name,
                                   registers, lanes)
                     : fmt::format(
                           "{}_layout = gl.DistributedLinearLayout(\n    reg_bases={},\n    lane_bases={},\n"
                           "    warp_bases=[],\n    block_bases=[],\n    shape={},\n)\n",
                           name, registers, lanes, list_text(subject.shape()));
  return written;
}

std::vector<Found> find_triton(const Tokens& tokens) {
  std::vector<Found> found;
  std::map<Input, Bases> given;
  const auto add = [&](Input input, Bases bases, int start, int end) {
    if (found.empty() || given.contains(input) || tokens.has_angle_bracket(found.back().end_token, start)) {
      const bool gluon = tokens[start].text.ends_with("_bases") || tokens.is(start, {"["});
      found.push_back({gluon ? LayoutForm::kGluon : LayoutForm::kTriton, start});
      given.clear();
    }
    given[input] = std::move(bases);
    found.back().end_token = end;
    found.back().doubtful = !given.contains(kLane);
    found.back().expand = std::bind_front(expand_bases, given);
  };
  for (int at = 0; at < tokens.size();) {
    const int start = at;
    if (const std::optional<Input> input = input_named(tokens, at)) {
      if (std::optional<Bases> bases = read_named(tokens, at, *input)) add(*input, std::move(*bases), start, at);
    } else if (tokens[at].text.ends_with("DistributedLinearLayout") && tokens.is(at + 1, {"("})) {
      // Its first arguments may come without their names.
      ++at;
      for (int number = kRegister; number <= kBlock && tokens.is(at, {"(", ","}) && tokens.is(at + 1, {"["});
           ++number) {
        const int list = ++at;
        Bases bases = read_list(tokens, at, static_cast<Input>(number));
        add(static_cast<Input>(number), std::move(bases), list, at);
      }
    }
    if (at == start) ++at;
  }
  return found;
}

}  // namespace wavemma::layout_forms
