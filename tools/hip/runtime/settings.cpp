#include "tools/hip/runtime/settings.h"

#include <fmt/core.h>

#include <charconv>

#include "wavemma/isa/targets/wave_size.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma::hip {
namespace {

template <class Number>
std::optional<Number> number_in(std::string_view variable, Number least, Number most) {
  const std::string_view text = environment(variable);
  if (text.empty()) return std::nullopt;
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size() && value >= least && value <= most) return value;
  throw Error(fmt::format("{} is '{}'; it takes a number from {} to {}", variable, excerpt(text), least, most));
}

}  // namespace

Settings settings_from_environment() {
  Settings settings;
  if (const std::string_view name = environment("WAVEMMA_TARGET"); !name.empty()) {
    try {
      settings.target = &find_target(name);
      settings.wave = chosen_wave(name, std::nullopt);
    } catch (const Error& error) {
      throw Error(fmt::format("WAVEMMA_TARGET: {}", error.what()));
    }
  }
  LaunchOptions& launch = settings.launch;
  launch.time_limit = number_in("WAVEMMA_TIME_LIMIT", 0.0, 1e9).value_or(launch.time_limit);
  launch.check_races = number_in("WAVEMMA_RACE_CHECK", 0, 1) != 0;
  launch.threads = number_in("WAVEMMA_THREADS", 0, 1024).value_or(0);
  settings.strict = number_in("WAVEMMA_STRICT", 0, 1) == 1;
  settings.devices = number_in("WAVEMMA_DEVICES", 1, 64).value_or(1);
  settings.multiprocessors = number_in("WAVEMMA_MULTIPROCESSORS", 1, 4096);
  return settings;
}

}  // namespace wavemma::hip
