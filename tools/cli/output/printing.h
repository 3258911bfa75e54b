// What the commands print. Results go to standard output, through fmt::print; main() reports a failure to write them.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "wavemma/io/front.h"
#include "wavemma/isa/evidence.h"
#include "wavemma/render/layout_text.h"
#include "wavemma/support/json.h"

namespace wavemma {

/// Throws std::system_error if standard output cannot be written.
void flush_output();

enum class OutputFormat { kText, kJson, kCsv, kMarkdown, kSvg };

// These two, errors and notes spell the options that the library mentions as flags.
void print_text(std::string_view text);
/// On one line.
void print_json(const Json& value);

enum class Align {
  kLeft,
  kRight,
};

using Rows = std::vector<std::vector<std::string>>;

/// With two spaces between columns.
void print_table(const Rows& rows, Align align = Align::kLeft);

/// One line of a summary: a label, and text in a column of its own.
void print_field(std::string_view label, std::string_view text);

/// The label, then the text wrapped at 100 columns, with further lines indented as far as the label is long.
void print_wrapped(std::string_view label, std::string_view text);

/// `wavemma: MESSAGE` on standard error.
void print_error(std::string_view message);
/// `wavemma: note: NOTE` on standard error.
void print_note(std::string_view note);
/// Has the library print its notes.
[[nodiscard]] Front terminal_front();

/// For a computed result: one line if its arithmetic is assumed, and a line for each note.
void print_evidence_notes(const Evidence& evidence);

/// The same for a command with many results. No line is printed twice.
class EvidenceNotes {
 public:
  void print(const Evidence& evidence);

 private:
  std::set<std::string, std::less<>> printed_;
};

enum class ColourUse { kAuto, kAlways, kNever };

/// What is not given comes from the environment and the terminal on standard output.
[[nodiscard]] TerminalStyle terminal_style(ColourUse use, std::optional<int> width = {});

}  // namespace wavemma
