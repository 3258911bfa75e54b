#include "tools/cli/output/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

#include "wavemma/support/text.h"

namespace wavemma {
namespace {

constexpr int kWidestWindow = 10000;

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

int window_width() {
  const std::int64_t columns = parse_integer(environment("COLUMNS")).value_or(0);
  if (columns > 0 && columns <= kWidestWindow) return columns;
  winsize size{};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

}  // namespace

TerminalStyle terminal_style_from(const Arguments& arguments) {
  const std::string when = arguments.text("--color", "auto");
  const bool shows_colour =
      isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
  return {.width = static_cast<int>(arguments.integer("--width", 0, kWidestWindow).value_or(window_width())),
          .colour = when == "always" || (when == "auto" && shows_colour)};
}

}  // namespace wavemma
