#include "wavemma/validation/fit/search.h"

#include <algorithm>
#include <array>
#include <functional>
#include <limits>
#include <set>
#include <utility>

#include "wavemma/sim/arithmetic/parameters.h"
#include "wavemma/validation/patterns/random.h"

namespace wavemma {
namespace {

/// Parameters that vary together. An algorithm skips those that it lacks.
using Names = std::span<const std::string_view>;
using Visit = std::function<void(const Arithmetic&)>;
using Outputs = std::vector<const Observation*>;

constexpr std::array<std::string_view, 7> kScanned{
    "step_length", "groups", "interleaved", "product_bits", "merge_bits", "accumulator_bits", "keeps_negative_zero"};
constexpr Names kShape = Names(kScanned).first(3);
constexpr Names kWidths = Names(kScanned).subspan(3);
constexpr std::array<std::string_view, 1> kNanRule{"nans"};
/// Parameters whose first value is the simplest. Of the others, the last loses least.
constexpr std::array<std::string_view, 4> kSimplestFirst{"groups", "interleaved", "products_overflow", "nans"};
/// Parameters that can hide each other's errors. An empty name is skipped like any that the algorithm lacks.
constexpr auto kEntangled = std::to_array<std::array<std::string_view, 3>>({
    {"product_bits", "accumulator_bits"},
    {"product_bits", "merge_bits"},
    {"merge_bits", "sum_bits"},
    {"product_bits", "sum_bits"},
    {"merge_bits", "accumulator_cutoff"},
    {"product_bits", "groups", "interleaved"},
    {"merge_bits", "groups", "interleaved"},
});

/// The simplest first.
std::vector<int> by_preference(const ModelParameter& parameter) {
  std::vector<int> values = parameter.values;
  if (std::ranges::count(kSimplestFirst, parameter.name) == 0) std::ranges::reverse(values);
  return values;
}

/// Visits the model with every combination of values for the named parameters.
void vary(Arithmetic model, Names names, const Visit& visit) {
  if (names.empty()) return visit(model);
  const std::span<const ModelParameter> parameters = parameters_of(model.algorithm);
  const auto parameter = std::ranges::find(parameters, names.front(), &ModelParameter::name);
  if (parameter == parameters.end()) return vary(model, names.subspan(1), visit);
  for (const int value : by_preference(*parameter)) {
    parameter->set(model, value);
    vary(model, names.subspan(1), visit);
  }
}

/// Visits the model with each value of one parameter at a time. The NaN rule is not among them: it follows from the
/// rest.
void vary_each(const Arithmetic& model, const Visit& visit) {
  for (const ModelParameter& parameter : parameters_of(model.algorithm)) {
    if (parameter.name != kNanRule.front()) vary(model, {&parameter.name, 1}, visit);
  }
}

/// Those that can serve the instruction, the simplest first.
std::vector<StepAlgorithm> algorithms_for(const Instruction& instruction) {
  if (instruction.d->is_integer()) return {IntegerStep{}};
  if (*instruction.d == kF64) return {ExactStep{}};
  return {ExactStep{}, FlushedTreeStep{}, OnesComplementStep{}, FlooredStep{}, AlignedStep{}};
}

enum class Effort { kLight, kThorough };

class Search {
 public:
  explicit Search(std::span<const Observation> observations) {
    for (const Observation& observation : observations) {
      outputs_.push_back(&observation);
      if (observation.is_nan()) nans_.push_back(&observation);
      lengths_.insert(observation.datapath().products());
    }
  }

  Candidates run() {
    const std::vector<StepAlgorithm> algorithms = algorithms_for(*outputs_.front()->datapath().operation.instruction);
    for (const StepAlgorithm& algorithm : algorithms) scan(algorithm);
    if (!found_.fitting.empty()) return found_;

    found_.nearest = nearest(algorithms);
    if (!reproduces(found_.nearest)) return found_;
    found_.nan_bits_match = choose_nan_rule(found_.nearest);
    admit(found_.nearest);
    for (const StepAlgorithm& algorithm : algorithms) scan(algorithm);
    return found_;
  }

 private:
  /// Leaves out shapes that are illegal, or that are another's twin on instructions of these lengths.
  [[nodiscard]] bool is_distinct(const Arithmetic& model) const {
    const int longest = *lengths_.rbegin();
    const int length = model.step_length == 0 ? longest : model.step_length;
    const int groups = group_count(model.algorithm);
    const auto* aligned = std::get_if<AlignedStep>(&model.algorithm);
    const bool interleaved = aligned != nullptr && aligned->interleaved;
    if (length > longest || groups > length || (interleaved && (groups == 1 || groups == length))) return false;
    return model.step_length != 0 || (lengths_.size() > 1 && groups > 1 && !interleaved);
  }

  /// The algorithm with the numbers that lose least.
  [[nodiscard]] Arithmetic widest(const StepAlgorithm& algorithm) const {
    Arithmetic model{.algorithm = algorithm};
    for (const ModelParameter& parameter : parameters_of(algorithm))
      parameter.set(model, by_preference(parameter).front());
    model.step_length = *lengths_.rbegin();
    return model;
  }

  /// Looks for up to `most` outputs that the model gets wrong, and moves them to the front, since they are likely to
  /// refute the next model too. Gives their share of those that it looked at.
  double failure_rate(const Arithmetic& model, int most) {
    int failures = 0;
    auto next = outputs_.begin();
    for (; next != outputs_.end() && failures < most; ++next) {
      if ((*next)->distance(model) == 0) continue;
      std::rotate(outputs_.begin(), next, next + 1);
      ++failures;
    }
    return failures / static_cast<double>(next - outputs_.begin());
  }

  bool reproduces(const Arithmetic& model) { return failure_rate(model, 1) == 0; }

  [[nodiscard]] std::ptrdiff_t wrong_nans(const Arithmetic& model) const {
    return std::ranges::count_if(nans_, [&](const Observation* nan) { return nan->compute(model) != nan->d(); });
  }

  /// Keeps the model's rule unless another gets more NaNs right. True if it then gets all right.
  bool choose_nan_rule(Arithmetic& model) const {
    std::ptrdiff_t fewest = wrong_nans(model);
    vary(model, kNanRule, [&](const Arithmetic& other) {
      const std::ptrdiff_t wrong = fewest == 0 ? 0 : wrong_nans(other);
      if (wrong >= fewest) return;
      fewest = wrong;
      model = other;
    });
    return fewest == 0;
  }

  bool fits(Arithmetic& model) {
    return is_distinct(model) && reproduces(model) && (!found_.nan_bits_match || choose_nan_rule(model));
  }

  // Collecting the models that fit.

  [[nodiscard]] bool is_news(const Arithmetic& model) const {
    return std::ranges::any_of(parameters_of(model.algorithm), [&](const ModelParameter& parameter) {
      return !shown_.contains({&parameter, parameter.get(model)});
    });
  }

  void keep(const Arithmetic& model) {
    for (const ModelParameter& parameter : parameters_of(model.algorithm))
      shown_.emplace(&parameter, parameter.get(model));
    found_.fitting.push_back(model);
  }

  /// Gives each parameter in turn the first value that fits.
  Arithmetic simplest_near(Arithmetic model) {
    for (const ModelParameter& parameter : parameters_of(model.algorithm)) {
      for (const int value : by_preference(parameter)) {
        Arithmetic other = model;
        parameter.set(other, value);
        if (!fits(other)) continue;
        model = other;
        break;
      }
    }
    return model;
  }

  /// Keeps a model that fits, then its neighbours that do, and theirs, as long as they show new values.
  void admit(const Arithmetic& model) {
    std::size_t next = found_.fitting.size();
    if (next == 0) found_.nearest = simplest_near(model);
    keep(next == 0 ? found_.nearest : model);
    for (; next < found_.fitting.size(); ++next) {
      const Arithmetic centre = found_.fitting[next];
      vary(centre, kNanRule, [&](const Arithmetic& other) {
        if (found_.nan_bits_match && is_news(other) && wrong_nans(other) == 0) keep(other);
      });
      vary_each(centre, [&](Arithmetic other) {
        if (is_news(other) && fits(other)) keep(other);
      });
    }
  }

  void scan(const StepAlgorithm& algorithm) {
    const auto offer = [&](Arithmetic model) {
      if (is_distinct(model) && is_news(model) && fits(model)) admit(model);
    };
    Arithmetic seed = widest(algorithm);
    if (std::holds_alternative<AlignedStep>(algorithm)) {
      const bool is_known = !found_.fitting.empty() && found_.nearest.algorithm.index() == algorithm.index();
      seed = is_known ? found_.nearest : descend(seed, Effort::kLight);
      if (fits(seed)) seed = simplest_near(seed);
    }
    if (!found_.fitting.empty()) seed.nans = found_.nearest.nans;
    vary(seed, kShape, [&](const Arithmetic& shape) {
      if (is_distinct(shape)) vary(shape, kWidths, offer);
    });
  }

  // Descending toward them.

  /// Moves as long as the model comes closer to the sample.
  [[nodiscard]] Arithmetic settle(Arithmetic model, const Outputs& sample, Effort effort) const {
    Arithmetic best = model;
    int least = std::numeric_limits<int>::max();
    const auto consider = [&](const Arithmetic& other) {
      if (!is_distinct(other)) return;
      int total = 0;
      for (auto next = sample.begin(); next != sample.end() && total < least; ++next) total += (*next)->distance(other);
      if (total >= least) return;
      least = total;
      best = other;
    };
    consider(model);
    for (int before = std::numeric_limits<int>::max(); least > 0 && least < before; model = best) {
      before = least;
      // Only the best move is made, lest one width make up for another's error.
      vary_each(model, consider);
      vary(best, kShape, consider);
      for (const auto& names : kEntangled) {
        if (effort == Effort::kThorough && least == before) vary(model, names, consider);
      }
    }
    return model;
  }

  /// Settles on a sample, and again with the outputs that are still wrong, while that helps.
  Arithmetic descend(Arithmetic model, Effort effort) {
    constexpr std::size_t kSample = 64;
    constexpr int kNewInSample = 16;
    Arithmetic best = model;
    double best_rate = 2;
    for (int idle = 0; idle < 2 && best_rate > 0; ++idle) {
      model = settle(model, {outputs_.begin(), outputs_.begin() + std::min(outputs_.size(), kSample)}, effort);
      const double rate = failure_rate(model, kNewInSample);
      if (rate >= best_rate) continue;
      if (rate < 0.8 * best_rate) idle = -1;
      best = model;
      best_rate = rate;
    }
    return best;
  }

  /// The widest model with a random shape and random widths.
  [[nodiscard]] Arithmetic random_start(const StepAlgorithm& algorithm, Random random) const {
    Arithmetic model = widest(algorithm);
    for (Index drawn = 0; drawn == 0 || !is_distinct(model);) {
      for (const ModelParameter& parameter : parameters_of(algorithm)) {
        if (parameter.type == ModelParameter::Type::kNumber)
          parameter.set(model, parameter.values[random[drawn++].between(0, std::ssize(parameter.values) - 1)]);
      }
    }
    return model;
  }

  /// The model with the fewest wrong outputs that descents reach. The algorithms that a scan has exhausted get one
  /// descent, and the last gets many.
  Arithmetic nearest(std::span<const StepAlgorithm> algorithms) {
    const int restarts = std::clamp(1024 / *lengths_.rbegin(), 8, 32);  // Longer instructions take longer.
    Arithmetic best;
    std::ptrdiff_t fewest = std::numeric_limits<std::ptrdiff_t>::max();
    const auto start_from = [&](const Arithmetic& start, Effort effort) {
      if (fewest == 0) return;
      const Arithmetic model = descend(start, effort);
      std::ptrdiff_t wrong = 0;
      for (auto next = outputs_.begin(); next != outputs_.end() && wrong < fewest; ++next)
        wrong += (*next)->distance(model) != 0 ? 1 : 0;
      if (wrong >= fewest) return;
      fewest = wrong;
      best = model;
    };
    for (const StepAlgorithm& algorithm : algorithms) start_from(widest(algorithm), Effort::kLight);
    start_from(widest(algorithms.back()), Effort::kThorough);
    for (int n = 0; n < restarts; ++n) start_from(random_start(algorithms.back(), Random{}[n]), Effort::kLight);
    start_from(best, Effort::kThorough);
    (void)choose_nan_rule(best);
    return best;
  }

  Outputs outputs_;
  Outputs nans_;
  std::set<int> lengths_;  ///< Products in the instructions.
  Candidates found_;
  std::set<std::pair<const ModelParameter*, int>> shown_;
};

}  // namespace

Candidates search_models(std::span<const Observation> observations) { return Search(observations).run(); }

}  // namespace wavemma
