// A map in words: which lines each output reads, which k meet there, and which scales apply.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "wavemma/sim/gemm/index_list.h"
#include "wavemma/support/text.h"
#include "wavemma/validation/probe/map_reading.h"

namespace wavemma::probing {
namespace {

constexpr std::size_t kMostExamples = 3;

using Sentences = std::vector<std::string>;

Cell cell_at(const MatrixView& matrix, Index position) { return {position / matrix.cols, position % matrix.cols}; }

std::string entry_text(std::string_view name, Cell cell) { return fmt::format("{}[{}][{}]", name, cell.row, cell.col); }

std::string set_text(const std::set<Index>& set) { return short_list(std::vector(set.begin(), set.end())); }

/// `64 outputs (rows 0-3, columns 0-15)`.
std::string region_text(std::span<const Cell> cells) {
  std::set<Index> rows;
  std::set<Index> cols;
  for (const Cell& cell : cells) {
    rows.insert(cell.row);
    cols.insert(cell.col);
  }
  return fmt::format("{} ({}{} {}, {} {})", quantity(std::ssize(cells), "output"),
                     cells.size() == rows.size() * cols.size() ? "" : "among ", plural("row", std::ssize(rows)),
                     set_text(rows), plural("column", std::ssize(cols)), set_text(cols));
}

/// What is used, by what should have been.
using Replacements = std::set<std::pair<Index, Index>>;

/// `rows 4-7,0-3 in place of 0-7`. Empty if nothing is replaced; nothing if a line is replaced by several.
std::optional<std::string> replaced_lines(const Replacements& replacements, std::string_view lines) {
  std::vector<Index> meant;
  std::vector<Index> used;
  Index last = -1;
  for (const auto& [from, to] : replacements) {
    if (std::exchange(last, from) == from) return std::nullopt;
    if (from == to) continue;
    meant.push_back(from);
    used.push_back(to);
  }
  if (used.empty()) return "";
  if (std::ranges::count(used, used.front()) == std::ssize(used)) used.resize(1);
  return fmt::format("{} {} in place of {}", plural(lines, std::ssize(used)), short_list(used), short_list(meant));
}

/// For entries of a matrix: by whole rows and columns if they are replaced so, and otherwise by examples.
std::string replaced_entries(const Replacements& replacements, const MatrixView& matrix, std::string_view name) {
  Replacements rows;
  Replacements cols;
  Sentences examples;
  for (const auto& [from, to] : replacements) {
    const Cell meant = cell_at(matrix, from);
    const Cell used = cell_at(matrix, to);
    rows.emplace(meant.row, used.row);
    cols.emplace(meant.col, used.col);
    if (examples.size() < kMostExamples)
      examples.push_back(fmt::format("{} in place of {}", entry_text(name, used), entry_text(name, meant)));
  }
  const std::optional<std::string> by_row = replaced_lines(rows, "row");
  const std::optional<std::string> by_col = replaced_lines(cols, "column");
  if (!by_row || !by_col)
    return fmt::format("{}{}", fmt::join(examples, ", "), replacements.size() > examples.size() ? ", and so on" : "");
  return fmt::format("{}'s {}{}{}", name, *by_row, by_row->empty() || by_col->empty() ? "" : ", and ", *by_col);
}

/// A's k, B's k, and the weight.
using KPairs = std::vector<std::tuple<Index, Index, float>>;

std::string k_pairs_text(const KPairs& pairs, Index depth) {
  std::array<std::vector<bool>, 2> read{std::vector<bool>(depth), std::vector<bool>(depth)};
  std::map<float, std::vector<Index>> weighted;
  std::array<std::vector<Index>, 2> crossed;
  for (const auto& [of_a, of_b, weight] : pairs) {
    read[0][of_a] = read[1][of_b] = true;
    if (weight != 1) weighted[weight].push_back(of_b);
    if (of_a == of_b) continue;
    crossed[0].push_back(of_a);
    crossed[1].push_back(of_b);
  }
  std::array<std::vector<Index>, 3> unread;  // In A alone, in B alone, in both.
  for (Index k = 0; k < depth; ++k) {
    if (!read[0][k] || !read[1][k]) unread[read[0][k] ? 1 : read[1][k] ? 0 : 2].push_back(k);
  }
  Sentences facts;
  if (!crossed[0].empty())
    facts.push_back(fmt::format("B's k = {} meet A's k = {}", short_list(crossed[1]), short_list(crossed[0])));
  constexpr std::array kOwners{"A's ", "B's ", ""};
  for (std::size_t i = 0; i < unread.size(); ++i) {
    if (!unread[i].empty()) facts.push_back(fmt::format("it loses {}k = {}", kOwners[i], short_list(unread[i])));
  }
  for (const auto& [weight, ks] : weighted) {
    facts.push_back(weight == 2 ? fmt::format("it counts k = {} twice", short_list(ks))
                                : fmt::format("it multiplies k = {} by {:.4g}", short_list(ks), weight));
  }
  return fmt::format("{}", fmt::join(facts, "; "));
}

/// Sorts the known outputs by what is wrong with them.
class Faults {
 public:
  explicit Faults(const ProductMap& map) : map_(map), d_{.rows = map.like.a.rows, .cols = map.like.b.cols} {
    for (const OutputTerms& output : map.known) add(output);
  }

  void describe(Sentences& sentences) const {
    if (!empty_.empty()) sentences.push_back(fmt::format("No product reaches {}.", region_text(empty_)));
    if (!moved_.empty()) {
      sentences.push_back(fmt::format("In {}, it stores {}.", region_text(moved_), replaced_entries(moves_, d_, "D")));
    }
    describe_pairs(sentences);
    if (!mixed_.empty()) {
      sentences.push_back(fmt::format("In {}, products come from several rows of A or columns of B. For example, {}.",
                                      region_text(mixed_), mixed_example_));
    }
    for (const Factor factor : {kScaleOfA, kScaleOfB}) {
      const MatrixView& scales = factor_of(map_.like, factor);
      if (!ignored_[factor].empty())
        sentences.push_back(
            fmt::format("In {}, products lack their {}.", region_text(ignored_[factor]), kFactorNames[factor]));
      if (!scales_[factor].empty())
        sentences.push_back(
            fmt::format("It applies {}.", replaced_entries(scales_[factor], scales, kFactorNames[factor])));
    }
  }

 private:
  void add(const OutputTerms& output) {
    if (output.terms.empty()) return empty_.push_back(output.cell);
    const Cell source{in_a(output.terms.front()).row, in_b(output.terms.front()).col};
    KPairs pairs;
    bool is_mixed = false;
    for (const MapTerm& term : output.terms) {
      pairs.emplace_back(in_a(term).col, in_b(term).row, term.weight);
      is_mixed = is_mixed || in_a(term).row != source.row || in_b(term).col != source.col;
    }
    add_scales(output);
    if (is_mixed) return add_mixed(output);
    pairs_[std::move(pairs)].push_back(output.cell);
    if (source.row == output.cell.row && source.col == output.cell.col) return;
    moved_.push_back(output.cell);
    moves_.emplace(output.cell.row * d_.cols + output.cell.col, source.row * d_.cols + source.col);
  }

  void add_mixed(const OutputTerms& output) {
    mixed_.push_back(output.cell);
    if (mixed_.size() > 1) return;
    const MapTerm& stray = *std::ranges::find_if(output.terms, [&](const MapTerm& term) {
      return in_a(term).row != output.cell.row || in_b(term).col != output.cell.col;
    });
    mixed_example_ = fmt::format("{} has {} * {}", entry_text("D", output.cell), entry_text("A", in_a(stray)),
                                 entry_text("B", in_b(stray)));
  }

  /// A term's scales should be those of the elements that it does read.
  void add_scales(const OutputTerms& output) {
    for (const Factor factor : {kScaleOfA, kScaleOfB}) {
      bool lacks = false;
      for (const MapTerm& term : output.terms) {
        const Index k = factor == kScaleOfA ? in_a(term).col : in_b(term).row;
        const Index meant = map_.expected({in_a(term).row, in_b(term).col}, k).entries[factor];
        const Index used = term.entries[factor];
        if (used == meant) continue;
        lacks = lacks || used == MapTerm::kNone;
        if (used != MapTerm::kNone) scales_[factor].emplace(meant, used);
      }
      if (lacks) ignored_[factor].push_back(output.cell);
    }
  }

  void describe_pairs(Sentences& sentences) const {
    std::vector<std::pair<const std::vector<Cell>*, std::string>> groups;
    for (const auto& [pairs, cells] : pairs_) {
      if (std::string text = k_pairs_text(pairs, map_.like.a.cols); !text.empty())
        groups.emplace_back(&cells, std::move(text));
    }
    std::ranges::stable_sort(groups, std::greater(), [](const auto& group) { return group.first->size(); });
    for (std::size_t i = 0; i < std::min(groups.size(), kMostExamples); ++i)
      sentences.push_back(fmt::format("In {}, {}.", region_text(*groups[i].first), groups[i].second));
    if (groups.size() > kMostExamples)
      sentences.push_back(
          fmt::format("Other outputs pair k in {}.", quantity(std::ssize(groups) - Index{kMostExamples}, "more way")));
  }

  [[nodiscard]] Cell in_a(const MapTerm& term) const { return cell_at(map_.like.a, term.entries[kValueA]); }
  [[nodiscard]] Cell in_b(const MapTerm& term) const { return cell_at(map_.like.b, term.entries[kValueB]); }

  const ProductMap& map_;
  MatrixView d_;
  std::vector<Cell> empty_;
  std::vector<Cell> moved_;  ///< They hold another row of A times another column of B.
  Replacements moves_;
  std::vector<Cell> mixed_;
  std::string mixed_example_;
  std::map<KPairs, std::vector<Cell>> pairs_;
  std::array<Replacements, kFactors.size()> scales_;
  std::array<std::vector<Cell>, kFactors.size()> ignored_;
};

}  // namespace

std::string short_list(std::span<const Index> list) {
  constexpr std::size_t kLongest = 240;
  const std::string text = index_list_text(list);
  return text.size() <= kLongest ? text : text.substr(0, text.rfind(',', kLongest)) + ",...";
}

std::vector<std::string> describe_map(const ProductMap& map) {
  Sentences sentences{fmt::format("It differs from A x B in {}.", region_text(map.wrong))};
  if (map.not_zero != 0) {
    sentences.push_back(fmt::format(
        "With A and B all zero, {} of them are not zero: something is added, or they are not written.", map.not_zero));
  }
  if (map.examined < std::ssize(map.wrong))
    sentences.push_back(fmt::format("The first {} were examined; a smaller problem would show all.", map.examined));
  if (const Index unknown = map.examined - std::ssize(map.known); unknown != 0)
    sentences.push_back(
        fmt::format("For {}, no sum of products was found that predicts fresh data.", quantity(unknown, "output")));
  Faults(map).describe(sentences);
  return sentences;
}

}  // namespace wavemma::probing

namespace wavemma {

Json terms_json(const ProductMap& map, Cell cell) {
  const std::optional<std::vector<MapTerm>> terms = map.terms_of(cell);
  if (!terms) return {};
  Json list = Json::array();
  for (const MapTerm& term : *terms) {
    Json object = Json::object();
    for (const probing::Factor factor : probing::kFactors) {
      if (term.entries[factor] == MapTerm::kNone) continue;
      const Cell at = probing::cell_at(factor_of(map.like, factor), term.entries[factor]);
      object.set(probing::kFactorNames[factor], Json::array({at.row, at.col}));
    }
    list.push(object.set("weight", double{term.weight}));
  }
  return list;
}

std::string terms_text(const ProductMap& map, Cell cell) {
  const std::optional<std::vector<MapTerm>> terms = map.terms_of(cell);
  const std::string output = probing::entry_text("D", cell);
  if (!terms) return fmt::format("The terms of {} are not known.\n", output);
  std::string text = fmt::format("{} is the sum of {}\n", output, quantity(std::ssize(*terms), "term"));
  for (const MapTerm& term : *terms) {
    std::vector<std::string> factors;
    if (term.weight != 1) factors.push_back(fmt::format("{:.4g}", term.weight));
    for (const probing::Factor factor : probing::kFactors) {
      if (term.entries[factor] == MapTerm::kNone) continue;
      const std::string_view name = probing::kFactorNames[factor];
      factors.push_back(probing::entry_text(name.size() == 1 ? to_upper(name) : name,
                                            probing::cell_at(factor_of(map.like, factor), term.entries[factor])));
    }
    text += fmt::format("  {}\n", fmt::join(factors, " * "));
  }
  return text;
}

}  // namespace wavemma
