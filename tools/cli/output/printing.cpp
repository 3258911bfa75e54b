#include "tools/cli/output/printing.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "wavemma/support/option.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

void print_line(std::string_view line) { fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1)); }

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

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw std::system_error(errno, std::generic_category());
}

void print_text(std::string_view text) { fmt::print("{}", spell(text, OptionStyle::kFlags)); }

void print_json(const Json& value) { fmt::print("{}\n", spell_strings(value, OptionStyle::kFlags).text()); }

void print_table(const Rows& rows, Align align) {
  std::vector<std::size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t col = 0; col < row.size(); ++col) widths[col] = std::max(widths[col], row[col].size());
  }
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (std::size_t col = 0; col < row.size(); ++col) {
      line += align == Align::kLeft ? fmt::format("{:{}}  ", row[col], widths[col])
                                    : fmt::format("{:>{}}  ", row[col], widths[col]);
    }
    print_line(line);
  }
}

void print_field(std::string_view label, std::string_view text) { fmt::print("{:12}{}\n", label, text); }

void print_wrapped(std::string_view label, std::string_view text) { fmt::print("{}", wrap_words(label, text)); }

void print_error(std::string_view message) {
  // Results come first where both streams go to one place. Unlike fmt::print, fprintf cannot throw in a handler.
  std::fflush(stdout);
  std::fprintf(stderr, "wavemma: %s\n", spell(message, OptionStyle::kFlags).c_str());
}

void print_note(std::string_view note) { print_error(fmt::format("note: {}", note)); }

Front terminal_front() { return {.on_note = print_note}; }

void print_evidence_notes(const Evidence& evidence) { EvidenceNotes().print(evidence); }

void EvidenceNotes::print(const Evidence& evidence) {
  // Each line of a case file may bring a note of its own.
  constexpr std::size_t kMostRemembered = 1000;
  const auto print_once = [this](std::string_view note) {
    if (printed_.size() > kMostRemembered) printed_.clear();
    if (printed_.emplace(note).second) print_note(note);
  };
  Front{.on_note = print_once}.note(evidence);
}

TerminalStyle terminal_style(ColourUse use, std::optional<int> width) {
  const bool shows_colour =
      isatty(STDOUT_FILENO) != 0 && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
  return {.width = width.value_or(window_width()),
          .colour = use == ColourUse::kAlways || (use == ColourUse::kAuto && shows_colour)};
}

}  // namespace wavemma
