// Case files: one execution of one instruction on each line, as JSON. See docs/case-files.md.
//
//     LineReader lines(path, kMaxCaseBytes);
//     while (const auto line = lines.next()) use(parse_case(line->text));
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "wavemma/io/files/line_reader.h"
#include "wavemma/layouts/registers.h"
#include "wavemma/sim/datapath.h"
#include "wavemma/support/json.h"

namespace wavemma {

/// The longest line. The largest instruction's registers take about 50 kB.
inline constexpr std::size_t kMaxCaseBytes = 4 << 20;

/// One output: D[0][0] of block 0.
struct ElementCase {
  ElementOperands operands;
  std::optional<Code> d;
};

/// The whole wave.
struct RegistersCase {
  WaveOperands operands;
  Registers d;  ///< May be absent.
  /// For each of d's words, whether it was recorded. Empty means that all were.
  std::vector<bool> recorded;
};

struct Case {
  std::string id;
  Operation operation;
  std::string source;  ///< Where `d` comes from.
  std::variant<ElementCase, RegistersCase> data;
  /// Of a `d` that was computed. It is written as `grade`, and never read.
  std::optional<Evidence> evidence;
};

/// Throws Error, naming the key, for whatever is malformed or does not fit the instruction.
[[nodiscard]] Case parse_case(std::string_view line);

/// One line, without its line end. Registers get a word for every lane.
[[nodiscard]] std::string format_case(const Case& written);

/// A line that is a JSON object, with the keys that a Case has no place for.
class CaseLine {
 public:
  /// Throws Error if it is anything else.
  explicit CaseLine(std::string_view line);
  ~CaseLine();

  /// As it was written; `null` if there is none.
  [[nodiscard]] Json id() const;
  /// Whether it has a `grade`, which marks a `d` that wavemma computed.
  [[nodiscard]] bool is_computed() const;
  /// As parse_case.
  [[nodiscard]] Case parse() const;
  /// The same without looking at `d`.
  [[nodiscard]] Case parse_inputs() const;
  /// The line again, with the names, `d` and evidence of `computed`.
  [[nodiscard]] std::string with_result(const Case& computed) const;

 private:
  struct Document;
  std::unique_ptr<Document> document_;
};

}  // namespace wavemma
