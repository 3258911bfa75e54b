#include "wavemma/validation/diagnose/cause_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "wavemma/validation/diagnose/coarse_rounding.h"
#include "wavemma/validation/diagnose/estimator.h"
#include "wavemma/validation/diagnose/parts/parts.h"
#include "wavemma/validation/diagnose/parts/region.h"
#include "wavemma/validation/diagnose/pattern.h"
#include "wavemma/validation/diagnose/summation_tester.h"

namespace wavemma::diagnosis {
namespace {

/// With a larger share of the sample wrong, no region of the output is taken to be right.
constexpr double kMostlyWrong = 7.0 / 8;

SearchResult described(const GemmTest& test, const Confirmation& plain_check, PartsResult parts) {
  SearchResult result{.parts = std::move(parts.causes), .observations = std::move(parts.observations)};
  if (result.parts.empty()) {
    const std::vector<std::string> pattern = describe_errors(test, plain_check);
    // The number of wrong elements comes first, and then what explains some of them.
    result.observations.insert(result.observations.begin(), pattern.front());
    const auto place = parts.found_any ? result.observations.end() : result.observations.begin() + 1;
    result.observations.insert(place, pattern.begin() + 1, pattern.end() - 1);
    result.observations.push_back(pattern.back());  // It names the first wrong element.
    return result;
  }
  // These two are also what a wave does that has gone astray.
  const std::string& kind = result.parts.front().name;
  if (kind != name_of(CauseKind::kDroppedKTile) && kind != name_of(CauseKind::kUnwrittenOutput)) return result;
  if (std::optional<std::string> waves = describe_waves(test, plain_check))
    result.observations.push_back(std::move(*waves));
  return result;
}

/// If most elements of a large output are wrong, one corner shows whether its parts have causes, or else the pattern.
struct Corner {
  bool has_causes = false;
  std::optional<SearchResult> pattern;
};

Corner look_at_corner(GemmTest& test) {
  if (std::min(test.got.rows, test.got.cols) < 2 * kCorner) return {};
  const Confirmation corner = confirm(test, plain_hypothesis(test), whole_grid(kCorner, kCorner));
  if (2 * corner.wrong.count <= kCorner * kCorner) return {};
  PartsResult parts = explain_one_part(test, corner);
  if (parts.found_any) return {.has_causes = true};
  SearchResult result = described(test, corner, std::move(parts));
  result.observations.insert(result.observations.begin(), fmt::format("In the first {} rows and columns:", kCorner));
  return {.pattern = std::move(result)};
}

/// Where the model itself fails the screen, the search has tried no other summation.
SearchResult explained_by_bits_alone(GemmTest& test, const Confirmation& plain_check) {
  test.add_to_sample(plain_check.unequal.examples);
  const std::optional<Summation> summation = SummationTester(test, test.intended).find(Scope::kAll);
  if (!summation) return {};
  const Hypothesis hypothesis{test.intended, *summation, true};
  return confirm(test, hypothesis).unequal.count == 0 ? SearchResult{{hypothesis}} : SearchResult{};
}

}  // namespace

SearchResult search_causes(GemmTest& test) {
  constexpr Index kLongestLanePeriod = 32;
  std::optional<Confirmation> plain_check;
  const auto plain = [&]() -> const Confirmation& {
    return plain_check ? *plain_check : plain_check.emplace(confirm(test, plain_hypothesis(test)));
  };
  std::optional<Corner> known_corner;
  const auto corner = [&]() -> const Corner& {
    return known_corner ? *known_corner : known_corner.emplace(look_at_corner(test));
  };
  std::optional<PartsResult> known_parts;
  const auto parts = [&]() -> const PartsResult& {
    return known_parts ? *known_parts : known_parts.emplace(explain_parts(test, plain()));
  };
  // Errors that keep to a region are likelier to have a cause of that region.
  bool postponed = false;
  const auto try_unlikely = [&] {
    const double share = wrong_share(test);
    if (share == 0) return true;
    if (share > kMostlyWrong) return !corner().has_causes;
    if (share <= kFewWrong) return false;
    postponed = plain().wrong.count != 0 &&
                !Region(test.got.rows, test.got.cols, plain().wrong.flags).recurs_within(kLongestLanePeriod);
    if (postponed || !test.is_large() || plain().wrong.count == 0) return !postponed;
    // The regions of a large output are searched sooner than its pairs of mistakes are.
    return !parts().is_exact();
  };
  if (Confirmed found = search_and_confirm(test, plain_check, try_unlikely); found.hypothesis) return {found};

  const std::optional<CoarseRounding> coarse = coarse_rounding_of(test);
  const bool is_mostly_wrong = wrong_share(test) > kMostlyWrong;
  if (is_mostly_wrong) {
    if (std::optional<SearchResult> result = coarse ? mistake_beneath(test, *coarse) : std::nullopt) return *result;
    if (!plain_check && corner().pattern) return *corner().pattern;
  }
  if (plain().wrong.count == 0) return explained_by_bits_alone(test, plain());
  if (parts().causes.empty() && postponed && !test.is_large()) {
    if (Confirmed found = search_and_confirm(test, plain_check, [] { return true; }); found.hypothesis) return {found};
  }
  test.add_to_sample(plain().wrong.examples);
  SearchResult result = described(test, plain(), parts());
  if (!result.parts.empty() || !coarse) return result;
  if (std::optional<SearchResult> whole = is_mostly_wrong ? std::nullopt : mistake_beneath(test, *coarse))
    return *whole;
  if (!test.is_large() || test.options.schedule.split_k != 1) add_parts_beneath(test, *coarse, result);
  return result;
}

}  // namespace wavemma::diagnosis
