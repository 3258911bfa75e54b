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

/// All of the output against one split.
class OrderCheck {
 public:
  OrderCheck(const GemmTest& test, const KSplit& split, Index elements)
      : test_(test), split_(split), elements_(elements) {}

  /// Says whether to go on.
  bool add(Cell cell, PartSum sum) {
    constexpr Index kMostSearched = 1 << 16;  // Of a larger output, the other elements need only be within reach.
    constexpr Index kMostDraws = 1 << 15;
    constexpr Index kDrawsAlways = 64;
    const double got = test_.got_at(cell);
    if (!(std::abs(got - sum.exact()) <= sum.reach())) return false;
    const Random random = Random{}[cell.row][cell.col];
    if (random.between(0, elements_ / kMostSearched) != 0) return true;
    ++searched_;
    double drawn = sum.draw(random[0]);
    got_.add((got - sum.exact()) / sum.unit());
    drawn_.add((drawn - sum.exact()) / sum.unit());
    for (Index draw = 1;
         split_.atomic && !sum.is_alike(drawn, got) && draw < kMostDraws && (draw < kDrawsAlways || --spare_draws_ > 0);
         ++draw)
      drawn = sum.draw(random[draw]);
    missed_ += sum.is_alike(drawn, got) ? 0 : 1;
    return missed_ == 0 || *split_.format != kF32;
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
    return missed_ != 0 ? OrderFit::kNearlyAll : searched_ == elements_ ? OrderFit::kEveryBit : OrderFit::kAllSearched;
  }

 private:
  struct Moments {
    double sum = 0;
    double squares = 0;

    void add(double error) {
      sum += error;
      squares += error * error;
    }
  };

  const GemmTest& test_;
  const KSplit& split_;
  Index elements_;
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

OrderFit fit_orders(const GemmTest& test, const KSplit& split, Summation whole, const Grid& corner) {
  constexpr Index kBandElements = 1 << 24;  // Of all the parts.
  whole = without_store(whole);
  whole.schedule = {.k_order = whole.schedule.k_order,
                    .swap_operands = whole.schedule.swap_operands,
                    .scaling = whole.schedule.scaling};
  const Estimator estimator(test, test.intended);
  const Decoder decoder(*whole.epilogue.format);
  OrderCheck check(test, split, corner.size());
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
        if (!check.add({row, col}, {split, *test.typed_precision(), values, estimator.c_term({row, col})}))
          return OrderFit::kNone;
      }
    }
  }
  return check.fit();
}

}  // namespace wavemma::diagnosis
