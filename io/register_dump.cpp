// A dump is first cut into entries, each a name and the text of its value, and then the values become words.

#include "wavemma/io/register_dump.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

using Words = std::vector<std::uint32_t>;
constexpr std::size_t kNotFound = std::string_view::npos;
constexpr std::string_view kDecimalDigits = "0123456789";

struct PrintedValue {
  int line = 0;
  std::string name;  ///< Empty for a printed value that is no register.
  std::string value;
  bool from_print = false;  ///< gdb's `print` or `display` wrote it, so a number without 0x is decimal.
};

bool is_digits(std::string_view text) { return !text.empty() && text.find_first_not_of(kDecimalDigits) == kNotFound; }
bool is_wanted(std::string_view name) { return name == "mode" || parse_register_range(name); }

std::vector<std::string> words_of(std::string_view text) {
  const std::string spaced = replace_all(text, ",", " ");
  const std::vector<std::string_view> words = split_words(spaced);
  return {words.begin(), words.end()};
}

/// Without comments, colours, prompts and the pager's question.
std::string clean_line(std::string_view raw) {
  std::string line = replace_all(to_lower(raw), "\u00a0", " ");
  for (std::size_t escape = line.find("\x1b["); escape != kNotFound; escape = line.find("\x1b[", escape)) {
    line.erase(escape, std::min(line.find_first_not_of("0123456789;?", escape + 2), line.size()) + 1 - escape);
  }
  line.erase(std::min({line.find('#'), line.find("//"), line.find("--type <ret"), line.size()}));
  for (const std::string_view prompt : {"(gdb)", "(rocgdb)"}) line = replace_all(line, prompt, "");
  return line.find_first_not_of("- \t\n") == kNotFound ? "" : line;
}

/// The colon of `v[0:3]` is part of the name.
std::size_t end_of_name(std::string_view line) {
  const std::size_t end = line.find_first_of(" \t:={,[");
  if (end == kNotFound) return line.size();
  return line[end] == '[' && line.find(']') != kNotFound ? line.find(']') + 1 : end;
}

/// Follows a dump line by line, and gathers its entries.
class EntryCutter {
 public:
  void add_line(std::string_view raw, int number) {
    const std::string line = clean_line(raw);
    if (open_braces_ > 0) {
      // Nothing goes between the lines, because a terminal wraps in the middle of a number.
      extend(line);
    } else if (!trim(line).empty()) {
      start_line(trim(line), number);
    }
  }

  std::vector<PrintedValue> entries;

 private:
  void begin(PrintedValue entry, std::string_view value) {
    entries.push_back(std::move(entry));
    open_braces_ = 0;
    extend(value);
  }

  void extend(std::string_view text) {
    entries.back().value += text;
    open_braces_ += std::ranges::count(text, '{') - std::ranges::count(text, '}');
  }

  void start_line(std::string_view line, int number) {
    const std::string_view first = split_words(line).front();
    const std::size_t name_end = end_of_name(line);
    const std::string_view name = line.substr(0, name_end).substr(line.starts_with('$') ? 1 : 0);
    std::string_view value = trim(line.substr(name_end));
    if (value.starts_with(':') || value.starts_with('=')) value = trim(value.substr(1));

    const bool continues = std::exchange(may_continue_, false);
    if (is_wanted(name)) {
      begin({.line = number, .name = std::string(name)}, value);
      may_continue_ = value.empty() || (name != "mode" && !name.starts_with('s'));
    } else if (line.starts_with('$') && is_digits(name)) {
      add_printed(std::exchange(printed_, std::nullopt), number, value);
    } else if (first.ends_with(':') && is_digits(name) && value.find(" = ") != kNotFound) {
      add_printed(value.substr(0, value.find(" = ")), number, value.substr(value.find(" = ") + 3));
    } else if (const std::string_view command = split(first, '/').front(); command == "p" || command == "print") {
      printed_ = line.substr(command.size());
    } else if (continues && holds_values(line)) {
      extend(" " + std::string(line));
      may_continue_ = true;
    } else if (name.starts_with("v[") || name.starts_with("a[") || name.starts_with("s[")) {
      throw Error(fmt::format("'{}' is not a range of registers such as v[0:3]", excerpt(name)));
    } else {
      printed_.reset();
    }
  }

  /// `expression` is what was printed, with its format: `/x $v0`.
  void add_printed(std::optional<std::string_view> expression, int number, std::string_view value) {
    if (!expression) {
      throw Error("this value has no name: keep the 'p/x $v0' line above it, or write v0 in place of the $ number");
    }
    const std::size_t dollar = std::min(expression->find('$'), expression->size());
    const std::string_view format = trim(expression->substr(0, dollar));
    const std::string_view name = trim(expression->substr(std::min(dollar + 1, expression->size())));
    const bool wanted = is_wanted(name) && (format.empty() || (format.size() == 2 && format[0] == '/'));
    if (wanted && !format.empty() && format.find_first_of("xzdu") == kNotFound) {
      throw Error(fmt::format("{} was printed with {}; print it with p/x", name, excerpt(format)));
    }
    begin({.line = number, .name = std::string(wanted ? name : ""), .from_print = true}, value);
  }

  /// One mistyped word does not hide a line, so that it is reported. `vcc 0x1f 31` is another register.
  static bool holds_values(std::string_view line) {
    const std::vector<std::string> words = words_of(line);
    const bool is_named = !words.empty() && words.size() <= 3 && !is_digit(line.front()) && !parse_hex(words.front());
    const auto numbers = std::ranges::count_if(words, [](const std::string& w) { return parse_hex(w).has_value(); });
    return line.starts_with('{') || (!is_named && 2 * numbers > std::ssize(words));
  }

  std::optional<std::string> printed_;  ///< The argument of the last `print`.
  bool may_continue_ = false;           ///< The last entry may have more words on the next line.
  std::ptrdiff_t open_braces_ = 0;
};

enum class BareDigits { kHex, kDecimal, kAmbiguous };

std::uint32_t parse_word(std::string_view text, BareDigits bare) {
  if (text.ends_with("...")) throw Error("the value is cut short by '...'; in gdb, use 'set print elements unlimited'");
  const bool prefixed = text.starts_with("0x");
  if (!prefixed && bare == BareDigits::kDecimal) {
    const auto number = parse_integer(text);
    if (number && *number >= std::numeric_limits<std::int32_t>::min() && *number >> 32 <= 0) return *number;
    throw Error(fmt::format("'{}' is not a 32-bit word; print the register with p/x", excerpt(text)));
  }
  const auto word = parse_hex(text);
  if (!word || *word >> 32 != 0) throw Error(fmt::format("'{}' is not a 32-bit word in hex", excerpt(text)));
  if (bare == BareDigits::kAmbiguous && is_digits(text) && *word > 9) {
    throw Error(fmt::format("'{0}' may be decimal or hex; write it in hex with 0x", excerpt(text)));
  }
  return *word;
}

/// `0x1, 0x2 <repeats 3 times>`.
Words parse_list(std::string_view text, bool from_print) {
  constexpr std::int64_t kMostLanes = 64;
  Words words;
  for (const std::string_view item : split(text, ',')) {
    const std::size_t angle = item.ends_with("...") ? kNotFound : item.find("<repeats");
    std::optional<std::int64_t> count = 1;
    if (angle != kNotFound) {
      const std::string_view rest = trim(item.substr(angle + std::string_view("<repeats").size()));
      count = rest.ends_with("times>") ? parse_integer(trim(rest.substr(0, rest.rfind("times>")))) : std::nullopt;
    }
    if (!count || *count < 1 || *count > kMostLanes) {
      throw Error(fmt::format("'{}' is not of the form 0x0 <repeats N times>, with N up to 64", excerpt(trim(item))));
    }
    words.insert(words.end(), *count,
                 parse_word(trim(item.substr(0, angle)), from_print ? BareDigits::kDecimal : BareDigits::kAmbiguous));
  }
  return words;
}

/// `{...}, {...}`.
std::vector<Words> parse_lists(const PrintedValue& entry) {
  std::vector<Words> lists;
  for (std::string_view text = trim(entry.value); !text.empty();) {
    const std::size_t close = text.find('}');
    if (!text.starts_with('{')) throw Error(fmt::format("'{}' follows the closing brace", excerpt(text)));
    if (close == kNotFound || text.find('{', 1) < close) throw Error("the value is cut short: its '{' is not closed");
    lists.push_back(parse_list(text.substr(1, close - 1), entry.from_print));
    text = trim(text.substr(close + 1));
    if (text.starts_with(',')) text = trim(text.substr(1));
  }
  return lists;
}

/// Digits alone are hex if a word shows it, by a letter or by having all eight.
Words parse_bare_words(const std::vector<std::string>& texts, bool from_print) {
  const auto shows_hex = [](const std::string& text) {
    return !text.starts_with("0x") && (text.size() == 8 || !is_digits(text));
  };
  const BareDigits typed = std::ranges::any_of(texts, shows_hex) ? BareDigits::kHex : BareDigits::kAmbiguous;
  Words words;
  for (const std::string& text : texts) words.push_back(parse_word(text, from_print ? BareDigits::kDecimal : typed));
  return words;
}

/// `info registers` follows a scalar's hex by its decimal value or its flags.
std::uint32_t parse_scalar(const PrintedValue& entry) {
  std::vector<std::string> texts = words_of(entry.value);
  const std::uint32_t word = parse_bare_words({texts.front()}, entry.from_print).front();
  const auto decimal = texts.size() == 2 ? parse_integer(texts[1]) : std::nullopt;
  const bool agrees = decimal && std::cmp_equal(*decimal & 0xffffffff, word);
  if (texts.size() == 1 || texts[1].starts_with('[') || agrees) return word;
  throw Error(fmt::format("it holds one word, not '{}'", excerpt(entry.value)));
}

/// The words of each register of the range, or a single list for all of them.
std::vector<Words> parse_contents(const PrintedValue& entry, const RegisterRange& range) {
  if (trim(entry.value).starts_with('{')) return parse_lists(entry);
  if (range.kind == RegisterKind::kSgpr && range.count == 1) return {{parse_scalar(entry)}};
  const Words words = parse_bare_words(words_of(entry.value), entry.from_print);
  if (range.count == 1) return {words};
  std::vector<Words> contents;
  for (const std::uint32_t word : words) contents.push_back({word});
  return contents;
}

void add_registers(const PrintedValue& entry, const RegisterRange& range, RegisterFile& file) {
  const std::vector<Words> contents = parse_contents(entry, range);
  if (contents.size() != 1 && std::ssize(contents) != range.count) {
    throw Error(fmt::format("{} values for {}; give one for all or one for each, with lanes in braces", contents.size(),
                            quantity(range.count, "register")));
  }
  for (int reg = 0; reg < range.count; ++reg) {
    const Words& words = contents[reg % contents.size()];
    if (words.size() != 1 && range.kind == RegisterKind::kSgpr) throw Error("an SGPR holds one word");
    if (words.size() != 1 && words.size() != 32 && words.size() != 64) {
      throw Error(fmt::format("{} words; give one for each of 32 or 64 lanes, or one for all", words.size()));
    }
    if (file.try_emplace(range[reg], words).first->second != words) {
      throw Error(
          fmt::format("an earlier line gives {} another value; keep one stop of one wave", to_string(range[reg])));
    }
  }
}

void add_entry(const PrintedValue& entry, RegisterDump& dump) {
  if (words_of(entry.value).empty()) throw Error("no value follows the name");
  // <unavailable>, <not saved>, <optimized out>
  if (entry.value.starts_with('<')) return;
  if (const auto range = parse_register_range(entry.name)) return add_registers(entry, *range, dump.registers);
  const std::uint32_t word = parse_scalar(entry);
  const Mode mode{.fp16_ovfl = (word >> 23 & 1) != 0,
                  .fp_round = static_cast<int>(word & 15),
                  .fp_denorm = static_cast<int>(word >> 4 & 15)};
  if (dump.mode.value_or(mode) != mode) throw Error("an earlier line gives it another value");
  dump.mode = mode;
}

}  // namespace

RegisterDump parse_register_dump(std::string_view text, std::string_view source_name) {
  const bool is_one_line = text.find('\n') >= text.find_last_not_of(" \n");
  EntryCutter cutter;
  int number = 0;
  for (const std::string_view line : split(text, is_one_line ? ';' : '\n')) {
    try {
      cutter.add_line(line, ++number);
    } catch (const Error& error) {
      throw Error(fmt::format("{}, line {}: {}", source_name, number, error.what()));
    }
  }
  RegisterDump dump;
  for (const PrintedValue& entry : cutter.entries) {
    try {
      if (!entry.name.empty()) add_entry(entry, dump);
    } catch (const Error& error) {
      throw Error(fmt::format("{}, line {}: {}: {}", source_name, entry.line, entry.name, error.what()));
    }
  }
  if (dump.registers.empty()) {
    throw Error(
        fmt::format("{}: no registers found; a line looks like 'v0 {{0x3c00 <repeats 64 times>}}' or "
                    "'v0: 3c003c00'",
                    source_name));
  }
  return dump;
}

std::string register_dump_text(RegisterRange range, const Registers& registers) {
  std::string text;
  for (int reg = 0; reg < range.count; ++reg) {
    const std::span words = std::span(registers.words).subspan(reg * registers.lanes, registers.lanes);
    text += fmt::format("{}: {:08x}\n", to_string(range[reg]), fmt::join(words, " "));
  }
  return text;
}

}  // namespace wavemma
