#include "wavemma/sim/gemm/request.h"

#include <gmock/gmock.h>

#include "tests/support/refusal.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using enum OptionStyle;

/// One that is legal, and no default.
OptionValue other_value(const RequestOption& option) {
  if (option.value == "FORMAT") return "bf16";
  if (option.name == "scale_block") return "1x64x32";
  if (option.value.find('|') != std::string_view::npos) return std::string(split(option.value, '|').back());
  return with_value_type(option, []<class T>(const T&) {
    if constexpr (std::is_same_v<T, std::string>) {
      return OptionValue("other");
    } else {
      return OptionValue(static_cast<T>(2));
    }
  });
}

TEST(Request, EveryOptionOfTheScheduleAndTheEpilogueReachesGemmOptionsAndComesBack) {
  for (const OptionGroup group : {OptionGroup::kSchedule, OptionGroup::kEpilogue}) {
    for (const RequestOption& option : request_options(group)) {
      GemmRequest request;
      set_value(request, option, other_value(option));
      const std::vector<Setting> expected{{std::string(option.name), other_value(option)}};
      EXPECT_TRUE(settings_for(unchecked_options(request)) == expected) << option.name;
    }
  }
}

TEST(Request, EachFieldHasOneRowAndTheRowsAreInTheOrderOfTheirGroups) {
  EXPECT_TRUE(std::ranges::is_sorted(request_options(), {}, &RequestOption::group));
  for (const RequestOption& option : request_options()) EXPECT_EQ(option_for(option.field).name, option.name);
}

TEST(Request, ABadValueOrAnIdleOptionIsRefusedInReadableText) {
  GemmRequest request;
  EXPECT_REFUSED(set_value(request, option_for(&GemmRequest::split_k), 0), "‹split_k› takes a whole number from 1");
  EXPECT_REFUSED(set_value(request, option_for(&GemmRequest::c_entry), "last"), "takes first or after, not 'last'");
  EXPECT_REFUSED(to_gemm_options({.unfused = true}), "add ‹c_entry=\"after\"›");
}

TEST(Mention, EachFrontSpellsIt) {
  const std::string message = "use " + mention("c_entry", "after") + " or " + mention("split_k") + ".";
  EXPECT_EQ(spell(message, kFlags), "use --c-entry after or --split-k.");
  EXPECT_EQ(spell(message, kKeywords), "use c_entry=\"after\" or split_k.");
  EXPECT_EQ(spell("‹ is left alone", kFlags), "‹ is left alone");
  EXPECT_EQ(spell_strings(Json::object({{"notes", Json::array({mention("k_order", "isa")})}}), kFlags).text(),
            R"({"notes":["--k-order isa"]})");
}

TEST(Settings, AreSpelledAsTheyWouldBeTyped) {
  const std::vector<Setting> settings{
      {"target", "gfx942"}, {"instruction", "v_x"}, {"modifiers", "a:1 b"}, {"alpha", -0.5}, {"unfused", true}};
  EXPECT_EQ(spell(settings, kFlags), R"(-t gfx942 v_x --modifiers "a:1 b" --alpha -0.5 --unfused)");
  EXPECT_EQ(spell(settings, kKeywords),
            R"(target="gfx942", instruction="v_x", modifiers="a:1 b", alpha=-0.5, unfused=True)");
  EXPECT_THAT(command_words(settings),
              testing::ElementsAre("-t", "gfx942", "v_x", "--modifiers", "a:1 b", "--alpha", "-0.5", "--unfused"));
}

}  // namespace
}  // namespace wavemma
