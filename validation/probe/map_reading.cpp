#include "wavemma/validation/probe/map_reading.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "wavemma/sim/gemm/checks.h"

namespace wavemma::probing {
namespace {

/// Outputs are examined until they have about this many terms.
constexpr Index kMostTerms = 1 << 22;

/// The digits in which a factor's entries spell their positions. None is 1, which is what an ignored scale looks like.
class Digits {
 public:
  Digits(const Format& format, const Format& output) {
    // Five significant bits leave bf16 three for a weight.
    for (int exponent = -4; exponent <= 6; ++exponent) {
      for (int sixteenths = 16; sixteenths < 32; ++sixteenths) {
        const double value = std::ldexp(sixteenths, exponent - 4);
        if (value == 1 || !holds_exactly(format, value) || !holds_exactly(output, value)) continue;
        values_.push_back(value);
        codes_.push_back(encode(format, value));
      }
    }
  }

  [[nodiscard]] Index base() const { return std::ssize(values_); }
  /// The digit of `position` that is worth `place`.
  [[nodiscard]] Code code(Index position, Index place) const { return codes_[position / place % base()]; }
  /// A weight such as 0.3 rounds the output, by less than the digits lie apart.
  [[nodiscard]] std::optional<Index> read(double value) const {
    constexpr double kSlack = 0.012;
    const auto found = std::ranges::lower_bound(values_, value * (1 - kSlack));
    return found != values_.end() && *found <= value * (1 + kSlack) ? std::optional(found - values_.begin())
                                                                    : std::nullopt;
  }

 private:
  std::vector<double> values_;
  std::vector<Code> codes_;
};

/// Reads the terms that hold one k of the isolated factor, which is A or B.
class TermReader {
 public:
  TermReader(Subject& subject, Factor isolated)
      : subject_(subject),
        isolated_(isolated),
        lines_(isolated == kValueA ? subject.m : subject.n),
        inputs_(subject.uniform(1)) {
    inputs_[isolated] = std::move(subject.uniform(0)[isolated]);
    for (const Factor factor : kFactors) {
      const MatrixView& like = subject.like(factor);
      if (!like.present()) continue;
      const Digits digits(*like.format, subject.of_zeros.format());
      const Index count = factor == isolated ? lines_ : like.rows * like.cols;
      for (Index place = 1; place == 1 || place < count; place *= digits.base()) {
        const auto digit = [&](Index row, Index col) { return digits.code(row * like.cols + col, place); };
        questions_.push_back({factor, digits, place, count, factor == isolated ? Matrix() : matrix_like(like, digit)});
      }
    }
  }

  /// An output that holds several such terms gets none, or a false one.
  void read(Index k, std::span<OutputTerms> outputs) {
    const Code one = encode(*subject_.like(isolated_).format, 1.0);
    fill_k(k, [&](Index) { return one; });
    const Matrix weights = subject_.run(inputs_);
    std::vector<std::pair<OutputTerms*, MapTerm>> found;
    for (OutputTerms& output : outputs) {
      const auto weight = static_cast<float>(weights.value(output.cell.row, output.cell.col));
      if (weight != 0 && std::isfinite(weight)) found.push_back({&output, {.weight = weight}});
    }
    for (Question& question : questions_) {
      if (found.empty()) break;
      const Matrix d = ask(question, k, one);
      for (auto& [output, term] : found) take_digit(question, d.value(output->cell.row, output->cell.col), term);
    }
    for (auto& [output, term] : found) {
      std::int32_t& entry = term.entries[isolated_];
      entry = static_cast<std::int32_t>(isolated_ == kValueA ? entry * subject_.k + k : k * subject_.n + entry);
      if (term.weight != 0) output->terms.push_back(term);
    }
    fill_k(k, [](Index) { return Code{0}; });
  }

 private:
  struct Question {
    Factor factor;
    Digits digits;
    Index place;
    Index count;     ///< Of the positions. Those of the isolated factor are its lines.
    Matrix spelled;  ///< Absent for that one.
  };

  void fill_k(Index k, const auto& code_of_line) {
    for (Index line = 0; line < lines_; ++line) set_in_line(inputs_, isolated_, line, k, code_of_line(line));
  }

  Matrix ask(Question& question, Index k, Code one) {
    const bool is_isolated = question.factor == isolated_;
    fill_k(k, [&](Index line) { return is_isolated ? question.digits.code(line, question.place) : one; });
    if (is_isolated) return subject_.run(inputs_);
    std::swap(inputs_[question.factor], question.spelled);
    Matrix d = subject_.run(inputs_);
    std::swap(inputs_[question.factor], question.spelled);
    return d;
  }

  /// Clears the weight if the value spells no position.
  static void take_digit(const Question& question, double value, MapTerm& term) {
    if (term.weight == 0 || (question.factor >= kScaleOfA && static_cast<float>(value) == term.weight)) return;
    const std::optional<Index> digit = question.digits.read(value / term.weight);
    std::int32_t& entry = term.entries[question.factor];
    const Index position = digit ? std::max(entry, 0) + *digit * question.place : question.count;
    if (position < question.count) {
      entry = static_cast<std::int32_t>(position);
    } else {
      term.weight = 0;
    }
  }

  Subject& subject_;
  Factor isolated_;
  Index lines_;
  Inputs inputs_;
  std::vector<Question> questions_;
};

std::int32_t entry_in_b(const MapTerm& term) { return term.entries[kValueB]; }

/// Moves the outputs whose terms hold on fresh data to `known`. The others lose their terms.
void keep_confirmed(Subject& subject, std::vector<OutputTerms>& outputs, std::vector<OutputTerms>& known) {
  constexpr Index kFirstFreshSeed = 1000;
  constexpr Index kDataSets = 4;
  for (OutputTerms& output : outputs) std::ranges::stable_sort(output.terms, {}, entry_in_b);
  std::vector<bool> refuted(outputs.size());
  const auto check = [&](const Stripe& stripe) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const auto& [cell, terms] = outputs[i];
      double sum = 0;
      bool is_exact = true;
      auto term = std::ranges::lower_bound(terms, stripe.first_k * subject.n, {}, entry_in_b);
      for (; term != terms.end() && entry_in_b(*term) < stripe.end_k * subject.n; ++term) {
        sum += stripe.value_of(*term);
        is_exact = is_exact && term->weight == 1 && sum <= kExactSum;
      }
      const double slack = is_exact ? 0 : std::abs(sum) / 128 + 1.0 / 64;
      if (!(std::abs(stripe.d.value(cell.row, cell.col) - sum) <= slack)) refuted[i] = true;
    }
  };
  for (Index set = 0; set < kDataSets; ++set) for_each_stripe(subject, kFirstFreshSeed + set, kExactSum, check);
  std::vector<OutputTerms> rest;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    refuted[i] ? rest.push_back({outputs[i].cell}) : known.push_back(std::move(outputs[i]));
  }
  outputs = std::move(rest);
}

std::pair<Index, Index> in_row_major_order(const Cell& cell) { return {cell.row, cell.col}; }
std::pair<Index, Index> place_of_output(const OutputTerms& output) { return in_row_major_order(output.cell); }

}  // namespace

ProductMap plain_map(const Subject& subject) {
  const auto shape = [](const MatrixView& like) { return MatrixView{like.format, nullptr, like.rows, like.cols}; };
  ProductMap map{.like = {.a = shape(subject.like(kValueA)),
                          .b = shape(subject.like(kValueB)),
                          .scale_a = shape(subject.like(kScaleOfA)),
                          .scale_b = shape(subject.like(kScaleOfB))},
                 .blocks = subject.blocks};
  map.blocks.a.scales = map.like.scale_a;
  map.blocks.b.scales = map.like.scale_b.transposed();
  return map;
}

ProductMap read_map(Subject& subject, const Mismatches& mismatches) {
  ProductMap map = plain_map(subject);
  std::vector<OutputTerms> open;
  for (Index at = 0; at < std::ssize(mismatches.outputs); ++at) {
    if (!mismatches.outputs[at]) continue;
    const Cell cell = map.wrong.emplace_back(at / subject.n, at % subject.n);
    const bool is_zero = subject.of_zeros.value(cell.row, cell.col) == 0;
    if (!is_zero) ++map.not_zero;
    if (map.examined * subject.k >= kMostTerms) continue;
    ++map.examined;
    if (is_zero) open.push_back({cell});
  }
  // If B's elements are misplaced, several of one row may meet in an output. A's columns may then keep them apart.
  for (const Factor isolated : {kValueB, kValueA}) {
    if (open.empty()) break;
    TermReader reader(subject, isolated);
    for (Index k = 0; k < subject.k; ++k) {
      if (isolated == kValueA || mismatches.ks[k]) {
        reader.read(k, open);
      } else {
        for (OutputTerms& output : open) output.terms.push_back(map.expected(output.cell, k));
      }
    }
    keep_confirmed(subject, open, map.known);
  }
  std::ranges::sort(map.known, {}, place_of_output);
  return map;
}

}  // namespace wavemma::probing

namespace wavemma {

MapTerm ProductMap::expected(Cell cell, Index k) const {
  const auto position = [](const MatrixView& matrix, Index row, Index col) {
    return matrix.present() ? static_cast<std::int32_t>(row * matrix.cols + col) : MapTerm::kNone;
  };
  return {{position(like.a, cell.row, k), position(like.b, k, cell.col),
           position(like.scale_a, cell.row / blocks.a.block_rows, k / blocks.a.block_cols),
           position(like.scale_b, k / blocks.b.block_cols, cell.col / blocks.b.block_rows)}};
}

std::optional<std::vector<MapTerm>> ProductMap::terms_of(Cell cell) const {
  check_cell(like, cell);
  if (depends_on_values) return std::nullopt;
  const std::pair place = probing::in_row_major_order(cell);
  if (const auto found = std::ranges::equal_range(known, place, {}, probing::place_of_output); !found.empty())
    return found.front().terms;
  if (std::ranges::binary_search(wrong, place, {}, probing::in_row_major_order)) return std::nullopt;
  std::vector<MapTerm> terms(like.a.cols);
  for (Index k = 0; k < like.a.cols; ++k) terms[k] = expected(cell, k);
  return terms;
}

}  // namespace wavemma
