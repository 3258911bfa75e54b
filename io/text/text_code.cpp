// The code around a pasted list, as in `A = torch.tensor([1, 2]).cuda()`. It is not run, so it must leave the values
// and their places as they are, or only name their type.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "wavemma/io/text/text_cells.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma::text_cells {
namespace {

using namespace std::string_view_literals;

/// How the names of constructors end: `np.asarray`, `torch.FloatTensor`, `tf.constant`.
constexpr std::array kConstructors{"array"sv,    "tensor"sv, "mat"sv,   "matrix"sv, "dense"sv,
                                   "constant"sv, "numpy"sv,  "list"sv,  "tuple"sv,  "parameter"sv,
                                   "variable"sv, "frame"sv,  "print"sv, "series"sv, "vector"sv};
constexpr std::array kHarmlessMethods{"clone"sv,  "contiguous"sv, "copy"sv,   "cpu"sv,           "cuda"sv,
                                      "detach"sv, "numpy"sv,      "tolist"sv, "requires_grad_"sv};

bool is_name_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// `array` of `A = np.array`.
std::string_view last_name(std::string_view text) {
  std::size_t start = text.size();
  while (start > 0 && is_name_character(text[start - 1])) --start;
  return text.substr(start);
}

/// From `float16`, `'float16'`, `torch.bfloat16` or `dtype(bfloat16`.
const Format& format_named(std::string_view name) {
  name = name.substr(name.find_last_of(".(") + 1);
  return find_format(replace_all(replace_all(name, "'", ""), "\"", ""));
}

const Format* format_if_named(std::string_view name) try { return &format_named(name); } catch (const Error&) {
  return nullptr;
}

/// Up to and with the `)` that closes a call. 0 if another list or the end comes first.
std::size_t length_of_call(std::string_view text) {
  int depth = 1;
  for (std::size_t at = 0; at < text.size() && text[at] != '['; ++at) {
    depth += (text[at] == '(' ? 1 : 0) - (text[at] == ')' ? 1 : 0);
    if (depth == 0) return at + 1;
  }
  return 0;
}

class CodeReader {
 public:
  CodeReader(const Source& source, std::string_view after) : source_(source), rest_(after) {}

  const Format* read(std::string_view before) {
    refuse_arithmetic(before);
    std::vector<std::string_view> open_calls;
    for (std::size_t at = 0; at < before.size(); ++at) {
      if (before[at] == '(') open_calls.push_back(last_name(before.substr(0, at)));
      if (before[at] == ')' && !open_calls.empty()) open_calls.pop_back();
    }
    for (; !open_calls.empty() && close_call(open_calls.back()); open_calls.pop_back()) {
      while (take_method()) {
      }
    }
    if (rest_.find_first_not_of(",; ") != std::string_view::npos)
      source_.fail(rest_, fmt::format("'{}' follows the list; give one matrix and nothing after it", excerpt(rest_)));
    return dtype_;
  }

 private:
  [[noreturn]] void refuse_before(std::string_view code) const {
    source_.fail(code, fmt::format("'{}' stands before the list; give its values, not an expression", excerpt(code)));
  }

  /// `A = -[1 2]`, `A = 0.5 * np.array([1])`.
  void refuse_arithmetic(std::string_view before) const {
    std::string_view lead = split(before, '\n').back();
    const std::size_t label_end = lead.find_last_of("=:");
    const bool is_assigned = label_end != std::string_view::npos && lead[label_end] == '=';
    lead = trim(lead.substr(label_end + 1));
    const bool is_code = is_assigned || lead.ends_with('(') || lead == "-";
    if (is_code && lead.find_first_of("+-*/@") != std::string_view::npos) refuse_before(lead);
  }

  /// Passes the further arguments of a call that was opened before the list.
  bool close_call(std::string_view function) {
    const std::string_view arguments = trim(rest_);
    const std::size_t length = length_of_call(arguments);
    if (length == 0 || (arguments.front() != ',' && arguments.front() != ')')) return false;
    const std::string name = to_lower(function);
    const auto ends_name = [&](std::string_view part) { return name.ends_with(part); };
    if (const Format* format = format_if_named(name)) {
      convert_to(*format, function);
    } else if (!name.empty() && std::ranges::none_of(kConstructors, ends_name)) {
      refuse_before(function);
    }
    read_dtype(arguments.substr(0, length));
    rest_ = arguments.substr(length);
    return true;
  }

  bool take_method() {
    const std::size_t open = rest_.find('(');
    if (!rest_.starts_with('.') || open == std::string_view::npos) return false;
    const std::string_view name = rest_.substr(1, open - 1);
    const std::size_t length = length_of_call(rest_.substr(open + 1));
    if (length == 0 || name != last_name(name)) return false;
    const std::string_view arguments = rest_.substr(open + 1, length - 1);
    std::string_view type = name == "to" || name == "astype" ? arguments : name;
    if (name == "astype" && type == "float") type = "f64";
    if (const Format* format = format_if_named(type)) {
      convert_to(*format, name);
    } else if (std::ranges::count(kHarmlessMethods, name) == 0 && !(name == "to" && names_a_device(arguments))) {
      return false;
    }
    rest_.remove_prefix(open + 1 + length);
    return true;
  }

  static bool names_a_device(std::string_view arguments) {
    const auto has = [&](std::string_view word) { return arguments.find(word) != std::string_view::npos; };
    return !has(",") && (has("cuda") || has("cpu") || has("dev"));
  }

  void read_dtype(std::string_view arguments) {
    constexpr std::string_view kKey = "dtype=";
    const std::size_t at = arguments.find(kKey);
    if (at == std::string_view::npos) return;
    std::string_view name = arguments.substr(at + kKey.size());
    name = name.substr(0, name.find_first_of(",)"));
    if (name == "float" || name == "int") return;  // Python's own, which f64 stands for.
    const Format* format = nullptr;
    try {
      format = &format_named(name);
    } catch (const Error& error) {
      source_.fail(name, error.what());
    }
    convert_to(*format, name);
  }

  /// A conversion to f32 or f64 that follows one to a narrower float changes no value.
  void convert_to(const Format& format, std::string_view place) {
    if (dtype_ == nullptr || *dtype_ == kF64) dtype_ = &format;
    const bool widens = (format == kF32 || format == kF64) && !dtype_->is_integer() && dtype_->width() < format.width();
    if (*dtype_ == format || widens) return;
    source_.fail(place, fmt::format("the list is converted twice, to {} and to {}; give its values with one type",
                                    dtype_->name, format.name));
  }

  const Source& source_;
  std::string_view rest_;
  const Format* dtype_ = nullptr;
};

}  // namespace

const Format* read_code_around(const Source& source, std::string_view before, std::string_view after) {
  return CodeReader(source, after).read(before);
}

}  // namespace wavemma::text_cells
