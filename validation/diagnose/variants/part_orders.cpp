#include "wavemma/validation/diagnose/variants/part_orders.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "wavemma/validation/diagnose/estimator.h"

namespace wavemma::diagnosis {
namespace {

/// To nearest even, without overflow.
double nearest_in(const Format& format, double value) {
  const double shifter = step_at(format, value) * 0x1.8p52;
  return (value + shifter) - shifter;
}

/// Whether no element, row, column or tile has larger errors than chance gives. `squares` are those of the errors over
/// their standard deviations, row-major.
bool is_evenly_spread(std::span<const float> squares, Index cols) {
  constexpr double kMostMean = 1.25;  // One order for a whole tile may be worse than the average.
  // An order with large running sums gives the errors a longer tail than the normal one. So one element has a
  // wide limit of its own, and counts for only so much in a group.
  constexpr double kLoneTail = 6;
  constexpr float kMostCounted = 16;
  const Index rows = std::ssize(squares) / cols;
  const double surprise = std::log(static_cast<double>(squares.size())) + 2;
  if (!(std::ranges::max(squares) <= kLoneTail * surprise)) return false;
  for (const auto [height, width] :
       {Cell{4, 4}, {16, 16}, {1, 16}, {16, 1}, {1, cols}, {rows, 1}, {16, cols}, {rows, 16}, {rows, cols}}) {
    for (Index top = 0; top < rows; top += height) {
      for (Index left = 0; left < cols; left += width) {
        double sum = 0;
        double count = 0;
        for (Index row = top; row < std::min(top + height, rows); ++row) {
          const auto run = squares.subspan(row * cols + left, std::min(width, cols - left));
          for (const float square : run) sum += std::min(square, kMostCounted);
          count += static_cast<double>(run.size());
        }
        // The tail of chi-squared, by Laurent and Massart's bound.
        if (sum > kMostMean * count + 2 * std::sqrt(count * surprise) + 2 * surprise) return false;
      }
    }
  }
  return true;
}

/// The first rows and columns of the output against one split.
class OrderCheck {
 public:
  OrderCheck(const GemmTest& test, const KSplit& split, const Grid& corner)
      : test_(test),
        split_(split),
        estimator_(test, test.intended),
        elements_(corner.size()),
        cols_(std::ssize(corner.cols)) {}

  /// In row-major order. Says whether to go on.
  bool add(Cell cell, std::span<const double> parts) {
    constexpr Index kMostDraws = 1 << 15;
    const Index draws_always = std::max(64, 8 * split_.parts);  // More parts give more values.
    const double c = estimator_.c_term(cell);
    PartSum sum(split_, *test_.typed_precision(), parts, c);
    const double got = test_.got_at(cell);
    const double error = got - sum.exact();
    if (!(std::abs(error) <= sum.reach())) return false;
    const Random random = Random{}[cell.row][cell.col];
    if (split_.atomic) {
      squares_.push_back(error == 0 ? 0 : static_cast<float>(error * error / sum.variance()));
      if (random.between(0, elements_ / kMostSearched) != 0) return true;
    }
    ++searched_;
    double drawn = sum.draw(random[0]);
    got_.add(error / sum.unit());
    drawn_.add((drawn - sum.exact()) / sum.unit());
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

  [[nodiscard]] OrderFit fit() const {
    constexpr double kMostMissed = 0.03;
    constexpr double kDeviations = 5;
    constexpr double kMostRatio = 1.25;  // Of the squares. One order for all elements may be worse than the average.
    const auto count = static_cast<double>(searched_);
    if (static_cast<double>(missed_) > kMostMissed * count ||
        std::abs(got_.sum - drawn_.sum) > kDeviations * std::sqrt(got_.squares + drawn_.squares) ||
        got_.squares > drawn_.squares * (kMostRatio + 2 * kDeviations / std::sqrt(count)))
      return OrderFit::kNone;
    if (split_.atomic && !is_evenly_spread(squares_, cols_)) return OrderFit::kNone;
    return missed_ != 0 ? OrderFit::kNearlyAll : searched_ == elements_ ? OrderFit::kEveryBit : OrderFit::kAllSearched;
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

  struct Moments {
    double sum = 0;
    double squares = 0;

    void add(double error) {
      sum += error;
      squares += error * error;
    }
  };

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
    const double step = test_.noise * estimator_.estimate(cell).value().size / kSteps;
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
  Index cols_;
  std::vector<float> squares_;
  Moments got_;
  Moments drawn_;
  Index searched_ = 0;
  Index missed_ = 0;
  Index spare_draws_ = 1 << 19;
};

/// The part's k alone, without C.
Dataflow flow_of_part(const GemmTest& test, const KSplit& split, int part) {
  Dataflow flow = test.intended;
  flow.c = {};
  const Index round = split.turn * split.parts;
  if (flow.float_scales && flow.scale_block != kWholeSide && split.turn % flow.scale_block != 0) {
    flow.move_k(kSideB, [=](Index at) { return at % round / split.turn == part ? at : -1; }, flow.k);
  } else {
    const Index length =
        flow.k / round * split.turn + std::clamp<Index>(flow.k % round - part * split.turn, 0, split.turn);
    flow.move_k([=](Index at) { return at / split.turn * round + part * split.turn + at % split.turn; }, length);
  }
  return flow;
}

}  // namespace

PartSum::PartSum(const KSplit& split, const Format& output, std::span<const double> parts, double c)
    : split_(split), output_(output), count_(std::ssize(parts)) {
  std::ranges::copy(parts, addends_.begin());
  if (split.c_place == CPlace::kInFirstPart) addends_[0] += c;
  (split.c_place == CPlace::kInOutput ? first_ : last_) = split.c_place == CPlace::kInFirstPart ? 0 : c;
  first_ = nearest_in(*split.format, first_);
  double squares = first_ * first_;
  for (double& addend : std::span(addends_).first(count_)) {
    addend = nearest_in(*split.format, addend);
    squares += addend * addend;
  }
  exact_ = std::reduce(addends_.begin(), addends_.begin() + count_, first_ + last_);
  size_ = std::abs(exact_) + std::sqrt(squares);
}

double PartSum::reach() const {
  constexpr double kUnitsPerRoot = 1.25;  // Over four standard deviations of roundings that each were a whole unit.
  return unit() * (1 + (split_.atomic ? kUnitsPerRoot * std::sqrt(static_cast<double>(count_)) : 0)) +
         step_at(output_, exact_) / 2;
}

double PartSum::variance() const {
  constexpr double kUniformVariance = 1.0 / 12;
  const auto count = static_cast<double>(count_);
  const double mean = (exact_ - first_ - last_) / count;
  double scatter = 0;
  for (const double addend : std::span(addends_).first(count_)) scatter += (addend - mean) * (addend - mean);
  // The mean squares of the running sums, over all orders.
  double squares = scatter * (count + 1) / 6;
  for (Index added = 1; added <= count_; ++added) {
    const double running = first_ + mean * static_cast<double>(added);
    squares += running * running;
  }
  const double step = step_at(*split_.format, 1.0);
  const double last_step = step_at(output_, last_ == 0 ? 0 : exact_);
  const double least_step = step_at(*split_.format, 0.0);
  return kUniformVariance * (squares * step * step + last_step * last_step) + least_step * least_step;
}

double PartSum::draw(Random random) {
  if (!split_.atomic) return nearest_in(output_, exact_);
  double sum = first_;
  for (Index left = count_; left > 0; --left) {
    std::swap(addends_[random[left].between(0, left - 1)], addends_[left - 1]);
    sum = nearest_in(*split_.format, sum + addends_[left - 1]);
  }
  return nearest_in(output_, sum + last_);
}

bool PartSum::is_alike(double drawn, double got) const {
  if (*split_.format == kF32) return drawn == got;
  return std::abs(drawn - got) <= step_at(kF32, size_) * static_cast<double>(count_);
}

OrderResult fit_orders(const GemmTest& test, const KSplit& split, Summation whole, const Grid& corner) {
  constexpr Index kBandElements = 1 << 24;  // Of all the parts.
  whole = without_store(whole);
  whole.schedule = {.k_order = whole.schedule.k_order,
                    .swap_operands = whole.schedule.swap_operands,
                    .scaling = whole.schedule.scaling};
  const Decoder decoder(*whole.epilogue.format);
  OrderCheck check(test, split, corner);
  const Index rows = std::ssize(corner.rows);
  const Index height = std::max<Index>(kBandElements / split.parts / test.got.cols / 2 * 2, 2);
  for (Index first = 0; first < rows; first += height) {
    const Grid band{{corner.rows.begin() + first, corner.rows.begin() + std::min(first + height, rows)}, corner.cols};
    std::vector<Matrix> parts;
    for (int part = 0; part < split.parts; ++part) {
      test.report_progress(0);
      const Dataflow flow = flow_of_part(test, split, part);
      parts.push_back(Replay(test, flow, band).run(whole));
    }
    std::vector<double> values(split.parts);
    for (const Index row : band.rows) {
      for (const Index col : band.cols) {
        std::ranges::transform(parts, values.begin(),
                               [&](const Matrix& part) { return decoder(part.at(row - first, col)); });
        if (!check.add({row, col}, values)) return {OrderFit::kNone, Cell{row, col}};
      }
    }
  }
  return {check.fit()};
}

}  // namespace wavemma::diagnosis
