#include "wavemma/validation/diagnose/variants/part_orders.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <utility>

namespace wavemma::diagnosis {
namespace {

/// Whether no element, row, column or tile has larger errors than chance gives. `squares` are those of the errors over
/// their standard deviations, row-major, in a block of an output with so many elements.
bool is_evenly_spread(std::span<const float> squares, Index cols, Index elements) {
  constexpr double kMostMean = 1.25;  // One order for a whole tile may be worse than the average.
  // An order with large running sums gives the errors a longer tail than the normal one. So one element has a
  // wide limit of its own, and counts for only so much in a group.
  constexpr double kLoneTail = 6;
  constexpr float kMostCounted = 16;
  const Index rows = std::ssize(squares) / cols;
  const double surprise = std::log(static_cast<double>(elements)) + 2;
  if (!(std::ranges::max(squares) <= kLoneTail * surprise)) return false;
  // Sums down a band's columns serve all shapes of its height.
  for (const auto& [height, widths] : std::initializer_list<std::pair<Index, std::vector<Index>>>{
           {1, {16, cols}}, {4, {4}}, {16, {1, 16, cols}}, {rows, {1, 16, cols}}}) {
    for (Index top = 0; top < rows; top += height) {
      const Index own_rows = std::min(height, rows - top);
      Eigen::ArrayXf sums = Eigen::ArrayXf::Zero(cols);
      for (Index row = top; row < top + own_rows; ++row)
        sums += Eigen::ArrayXf::Map(&squares[row * cols], cols).min(kMostCounted);
      for (const Index width : widths) {
        for (Index left = 0; left < cols; left += width) {
          const Index own_cols = std::min(width, cols - left);
          const auto count = static_cast<double>(own_rows * own_cols);
          // The tail of chi-squared, by Laurent and Massart's bound.
          if (sums.segment(left, own_cols).sum() > kMostMean * count + 2 * std::sqrt(count * surprise) + 2 * surprise)
            return false;
        }
      }
    }
  }
  return true;
}

/// The parts of a band of the output, as the instruction sums them.
class BandParts {
 public:
  using Values = std::array<double, kMostParts>;

  BandParts(const GemmTest& test, std::span<const Dataflow> flows, const Summation& summation, Grid band)
      : grid(std::move(band)), decoder_(*summation.epilogue.format) {
    for (const Dataflow& flow : flows) {
      test.report_progress(0);
      parts_.push_back(replay_.emplace(test, flow, grid).run(summation));
    }
  }

  /// The result lies in `values`.
  [[nodiscard]] std::span<const double> at(Cell cell, Values& values) const {
    const Cell place = replay_->place_of(cell).value();
    const Index entry = place.row * parts_.front().cols() + place.col;
    with_storage_type(parts_.front().format(), [&]<class T>(T) {
      std::ranges::transform(parts_, values.begin(),
                             [&](const Matrix& part) { return decoder_(load_entry<T>(part.bytes().data(), entry)); });
    });
    return std::span(values).first(parts_.size());
  }

  Grid grid;

 private:
  Decoder decoder_;
  std::optional<Replay> replay_;  ///< Those of all parts have the same places.
  std::vector<Matrix> parts_;
};

/// Some blocks of the output against one split.
class OrderCheck {
 public:
  OrderCheck(const GemmTest& test, const KSplit& split, Index elements)
      : test_(test), split_(split), estimator_(test, test.intended), elements_(elements) {}

  /// Each block from the top down. Returns an element that no order gives.
  std::optional<Cell> add(const BandParts& band) {
    const ElementMask chosen = measure(band);
    BandParts::Values values{};
    for (Index at = 0; const Index row : band.grid.rows) {
      for (const Index col : band.grid.cols) {
        if (chosen.flags[at++] != 0 && !search({row, col}, band.at({row, col}, values))) return Cell{row, col};
      }
    }
    return std::nullopt;
  }

  /// Says whether to go on.
  bool end_block(Index cols) {
    return !split_.atomic || is_evenly_spread(std::exchange(squares_, {}), cols, test_.scope().size());
  }

  [[nodiscard]] OrderResult result() const {
    constexpr double kMostMissed = 0.03;
    constexpr double kDeviations = 4.5;
    // One order for all elements is not quite like the average of all. It may have larger squares, and a trend that
    // accounts for a share of them.
    constexpr double kMostRatio = 1.25;
    constexpr double kMostTrend = 1.0 / 400;
    const auto count = static_cast<double>(searched_);
    const auto is_a_trend = [&](const Moments& trend) {
      return std::abs(trend.deviations()) > std::max(kDeviations, std::sqrt(kMostTrend * count));
    };
    if (searched_ == 0 || static_cast<double>(missed_) > kMostMissed * count ||
        std::ranges::any_of(trends_, is_a_trend) ||
        got_.squares > drawn_.squares * (kMostRatio + 2 * kDeviations / std::sqrt(count)))
      return {};
    return {.fit = missed_ != 0                                  ? OrderFit::kNearlyAll
                   : elements_ < kMostSearched || !split_.atomic ? OrderFit::kEveryBit
                                                                 : OrderFit::kAllSearched,
            .shows_the_split = !split_.has_open_order() || signs_.deviations() >= kShownSplit};
  }

 private:
  /// Of a larger output from atomics, the errors of the other elements need only have the right size.
  static constexpr Index kMostSearched = 1 << 16;

  /// On which sides of an element results have been seen.
  struct Sides {
    double got;
    bool below = false;
    bool above = false;

    void add(double result) {
      below = below || result <= got;
      above = above || result >= got;
    }
    [[nodiscard]] bool has_both() const { return below && above; }
  };

  /// Notes the sizes of atomics' errors, and marks the elements whose orders are to be searched.
  ElementMask measure(const BandParts& band) {
    if (!split_.atomic) return {std::vector<std::uint8_t>(band.grid.size(), 1)};
    const Index first = std::ssize(squares_);
    const Index skipped = elements_ / kMostSearched;
    squares_.resize(first + band.grid.size());
    std::vector<BandParts::Values> values(thread_count(test_.options.threads));
    return mark(band.grid, test_.options.threads, [&](Cell cell, Index at, int worker) {
      const PartSum sum(split_, *test_.typed_precision(), band.at(cell, values[worker]), estimator_.c_term(cell));
      if (const std::optional<bool> agrees = sum.agrees_if_special(test_.got_at(cell))) return !*agrees;
      const double error = test_.got_at(cell) - sum.exact();
      squares_[first + at] = error == 0 ? 0 : static_cast<float>(error * error / sum.variance());
      return !(std::abs(error) <= sum.reach()) || Random{}[cell.row][cell.col].between(0, skipped) == 0;
    });
  }

  /// Says whether some order may have given the element.
  bool search(Cell cell, std::span<const double> parts) {
    constexpr Index kMostDraws = 1 << 15;
    const Index draws_always = std::max(64, 8 * split_.parts);  // More parts give more values.
    const double c = estimator_.c_term(cell);
    PartSum sum(split_, *test_.typed_precision(), parts, c);
    const double got = test_.got_at(cell);
    if (const std::optional<bool> agrees = sum.agrees_if_special(got)) return *agrees;
    const double error = got - sum.exact();
    if (!(std::abs(error) <= sum.reach())) return false;
    const Random random = Random{}[cell.row][cell.col];
    ++searched_;
    double drawn = sum.draw(random[0]);
    got_.add(error / sum.unit());
    drawn_.add((drawn - sum.exact()) / sum.unit());
    signs_.add(sum.sign_of_split(got));
    const double excess = (got - (drawn + sum.draw(random[-1])) / 2) / sum.unit();
    const std::array terms{sum.unit(), sum.exact(), c, sum.part_error()};
    for (std::size_t i = 0; i < terms.size(); ++i) trends_[i].add(excess * terms[i] / sum.unit());
    Sides sides{got};
    for (Index draw = 1;
         split_.atomic && !sum.is_alike(drawn, got) && draw < kMostDraws && (draw < draws_always || --spare_draws_ > 0);
         ++draw) {
      sides.add(drawn);
      drawn = sum.draw(random[draw]);
    }
    if (sum.is_alike(drawn, got)) return true;
    ++missed_;
    return *split_.format != kF32 && (sides.has_both() || is_between_results(cell, parts, c, sides));
  }

  /// Whether right kernels give results on both sides of the element, if each part may differ by the rounding of
  /// another order of k. Too many orders to try leave that to is_evenly_spread().
  bool is_between_results(Cell cell, std::span<const double> parts, double c, Sides sides) {
    constexpr Index kSteps = 1 << 10;
    constexpr Index kFewestDraws = 1 << 12;
    constexpr Index kDrawsPerOrder = 8;
    constexpr int kMostOrderedParts = 8;
    if (split_.atomic && split_.parts > kMostOrderedParts) return true;
    Index orders = 1;
    for (int count = 2; split_.atomic && count <= split_.parts; ++count) orders *= count;
    const Index draws = std::max(kFewestDraws, kDrawsPerOrder * orders);
    const double step = test_.chain_noise * estimator_.estimate(cell).value().size / kSteps;
    estimator_.forget_lines();
    std::vector<double> others(parts.size());
    for (Index draw = 0; draw < draws && !sides.has_both(); ++draw) {
      const Random random = Random{1}[cell.row][cell.col][draw];
      const auto moved = [&](double value, Index which) {
        return value + step * static_cast<double>(random[0][which].between(-kSteps, kSteps));
      };
      for (Index part = 0; part < std::ssize(parts); ++part) others[part] = moved(parts[part], part);
      sides.add(PartSum(split_, *test_.typed_precision(), others, c == 0 ? 0 : moved(c, kMostParts)).draw(random[1]));
    }
    return sides.has_both();
  }

  const GemmTest& test_;
  const KSplit& split_;
  Estimator estimator_;
  Index elements_;
  std::vector<float> squares_;
  Moments got_;
  Moments drawn_;
  Moments signs_;
  /// How the errors go with a constant, with the sum, with C, and with the errors of the parts.
  std::array<Moments, 4> trends_;
  Index searched_ = 0;
  Index missed_ = 0;
  Index spare_draws_ = 1 << 19;
};

/// The part's k alone, without C.
Dataflow flow_of_part(const GemmTest& test, const KSplit& split, int part) {
  Dataflow flow = test.intended;
  flow.c = {};
  std::vector<Index> own;
  std::vector<Index> masked(flow.k, -1);
  for (Index chunk = part; chunk < std::ssize(split.ends); chunk += split.parts) {
    for (Index k = chunk == 0 ? 0 : split.ends[chunk - 1]; k < split.ends[chunk]; ++k) own.push_back(masked[k] = k);
  }
  const auto cuts_a_block = [&](Index end) { return end != flow.k && end % flow.scale_block != 0; };
  if (flow.float_scales && flow.scale_block != kWholeSide && std::ranges::any_of(split.ends, cuts_a_block)) {
    flow.move_k(kSideB, [masked](Index at) { return masked[at]; }, flow.k);
    return flow;
  }
  flow.move_k([own](Index at) { return own[at]; }, std::ssize(own));
  if (own.empty() || own.back() - own.front() + 1 != flow.k) return flow;
  // A replay reads one run of k in place.
  for (const int side : kSides) {
    const Side& whole = test.intended.sides[side];
    if (whole.values.memory != nullptr && !whole.index.present())
      flow.sides[side].values = loader_of(whole.values.view().block(0, own.front(), whole.values.lines, flow.k));
  }
  return flow;
}

}  // namespace

OrderResult fit_orders(const GemmTest& test, const KSplit& split, Summation whole, std::span<const Grid> blocks) {
  constexpr Index kBandElements = 1 << 24;  // Of all the parts.
  whole = without_store(whole);
  whole.schedule = {.k_order = whole.schedule.k_order,
                    .swap_operands = whole.schedule.swap_operands,
                    .scaling = whole.schedule.scaling};
  std::vector<Dataflow> flows(split.parts);
  for (int part = 0; part < split.parts; ++part) flows[part] = flow_of_part(test, split, part);
  OrderCheck check(test, split, size_of(blocks));
  for (const auto& [rows, cols] : blocks) {
    const Index height = std::max<Index>(kBandElements / split.parts / std::ssize(cols), 1);
    for (auto first = rows.begin(); first != rows.end();) {
      const auto end = first + std::min(height, rows.end() - first);
      if (const std::optional<Cell> cell = check.add({test, flows, whole, {{std::exchange(first, end), end}, cols}}))
        return {.refuting = cell};
    }
    if (!check.end_block(std::ssize(cols))) return {};
  }
  return check.result();
}

}  // namespace wavemma::diagnosis
