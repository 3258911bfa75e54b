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

Options add_colour(CommandLine& line, ColourUse& use) {
  return line.add("--color auto|always|never", use, "Use colour. Default: on a terminal, unless NO_COLOR is set.");
}

TerminalStyle terminal_style(ColourUse use, std::optional<int> width) {
  const bool shows_colour =
      isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
  return {.width = width.value_or(window_width()),
          .colour = use == ColourUse::kAlways || (use == ColourUse::kAuto && shows_colour)};
}

}  // namespace wavemma
