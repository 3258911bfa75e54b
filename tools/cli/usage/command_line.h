// Binds a command's options to the fields of a struct. It is a thin layer over CLI11, which is too slow to compile for
// every command to include it. Help, shell completion and the guard against overwriting inputs all read the bindings.
//
//     FitArgs& args = line.runs(run_fit);
//     line.add("FILE", args.files, "Case files.").file(FileUse::kRead).required();
//     line.add("-o,--output FILE", args.output, "Save the model.").file(FileUse::kWrite);
#pragma once

#include <deque>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tools/cli/usage/file_guard.h"
#include "tools/cli/usage/values.h"
#include "wavemma/support/option.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace wavemma {

enum class Exit {
  kSuccess = 0,
  kDifference = 1,
  kBadInput = 2,
  kMissingPart = 3,
  kInterrupted = 130,
  kClosedPipe = 141,
};

struct DeclaredOption {
  std::string name;   ///< `--target`, or `INSTR` for a positional argument.
  std::string value;  ///< `TARGET`, or choices such as `text|json`. Empty for a switch.
  std::string help;
  FileUse file = FileUse::kNone;
  bool takes_rest = false;
  CLI::Option* parser = nullptr;

  [[nodiscard]] bool is_positional() const { return !name.starts_with('-'); }
  [[nodiscard]] bool has_choices() const { return value.find('|') != std::string::npos; }
};

/// Some of a command's options. A rule applies to each of them.
struct Options {
  std::vector<DeclaredOption*> members;

  Options required() const;
  Options file(FileUse use) const;
  Options help(std::string_view text) const;
  /// Every later word is one of its values, whatever it looks like.
  Options takes_rest() const;
  Options needs(const Options& others) const;
  Options excludes(const Options& others) const;

  /// The names of those that the user gave. This and `refuse` are for CommandLine::check.
  [[nodiscard]] std::vector<std::string> given() const;
  /// Throws Error if one was given: "OPTION cannot be used with `context`".
  void refuse(std::string_view context) const;
  /// Notes for each that was given: "OPTION `remark`".
  void note(std::string_view remark) const;
};

[[nodiscard]] Options operator+(Options left, const Options& right);
[[nodiscard]] Options operator-(Options left, const Options& right);

/// How a value is stored. An optional field is empty until its option is given; the option of a vector may repeat.
template <class T>
struct FieldOf {
  using Value = T;
  static constexpr bool kRepeats = false;
};
template <class T>
struct FieldOf<std::optional<T>> : FieldOf<T> {};
template <class T>
struct FieldOf<std::vector<T>> : FieldOf<T> {
  static constexpr bool kRepeats = true;
};

/// By its type. The choices of an enumeration are in its order.
template <class T>
T parse_value(const Argument& argument) {
  if constexpr (std::is_same_v<T, bool>) {
    return true;
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(find_choice(argument.option, argument.choices, argument.text));
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(IntegerIn{.most = std::numeric_limits<std::make_signed_t<T>>::max()}(argument));
  } else if constexpr (std::is_floating_point_v<T>) {
    return finite_number(argument);
  } else {
    return argument.text;
  }
}

class CommandLine {
 public:
  CommandLine(std::string_view command, void (*declare)(CommandLine&));
  ~CommandLine();

  /// The summary is one line, for the list of commands. The command's own help adds the description.
  void describe(std::string_view summary, std::string_view description = "");
  /// `arguments` are what follows `wavemma`.
  void example(std::string_view what, std::string_view arguments);

  /// Makes the struct that the options fill, and that `action` then gets.
  template <class Args>
  Args& runs(Exit (*action)(const Args&)) {
    const auto args = std::make_shared<Args>();
    run_ = [action, args] { return action(*args); };
    return *args;
  }

  /// `synopsis` is `--hex`, `-o,--output FILE`, `--view matrix|lanes` or `INSTR`. `parse` makes a value of an Argument.
  template <class Field, class Parse>
  Options add(std::string_view synopsis, Field& field, std::string_view help, Parse parse) {
    return bind(synopsis, help, FieldOf<Field>::kRepeats, [&field, parse](const Argument& argument) {
      if constexpr (FieldOf<Field>::kRepeats) {
        field.push_back(parse(argument));
      } else {
        field = parse(argument);
      }
    });
  }
  template <class Field>
  Options add(std::string_view synopsis, Field& field, std::string_view help) {
    return add(synopsis, field, help, parse_value<typename FieldOf<Field>::Value>);
  }
  /// A switch that sets the field to `value`.
  template <class Field>
  Options add_choice(std::string_view synopsis, Field& field, typename FieldOf<Field>::Value value,
                     std::string_view help) {
    return add(synopsis, field, help, [value](const Argument&) { return value; });
  }

  /// The options that follow are under this heading in the help.
  void section(std::string_view heading);
  /// For rules that depend on values. They run once the struct is filled.
  void check(std::function<void()> rules) { checks_.push_back(std::move(rules)); }
  /// As in Python: a long option may be cut to a unique prefix and takes `_` for `-`, and the last of a repeated option
  /// counts.
  void imitate_argparse() { imitates_argparse_ = true; }
  /// Every word is a value of the positional argument, whatever it looks like. Only a lone --help or -h asks for help.
  void pass_all_words() { passes_all_words_ = true; }

  /// Those declared so far.
  [[nodiscard]] Options all();
  /// Those declared since the last `section`.
  [[nodiscard]] Options in_section();
  /// Those of these names, for a rule about part of a shared group.
  [[nodiscard]] Options named(std::initializer_list<std::string_view> names);
  /// By its long or short name; null if there is none.
  [[nodiscard]] const DeclaredOption* find(const std::string& word) const;

  [[nodiscard]] const std::string& summary() const { return summary_; }
  [[nodiscard]] const std::string& first_example() const { return examples_.front(); }
  /// Reads the words after the command's name, and runs it or prints its help. Throws Error for bad usage.
  [[nodiscard]] Exit run(std::span<const std::string> words);

 private:
  Options bind(std::string_view synopsis, std::string_view help, bool repeats,
               std::function<void(const Argument&)> store);
  /// The option as it was declared, for one in another letter case or with `_` for `-`; or by the rules of argparse.
  [[nodiscard]] std::string full_name(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> with_values_marked(std::span<const std::string> words) const;
  [[nodiscard]] std::string advice_for(const std::string& unknown) const;
  void refuse_unknown_options() const;
  [[noreturn]] void refuse(std::string_view cause) const;

  std::string command_;
  std::string summary_;
  std::vector<std::string> examples_;
  std::unique_ptr<CLI::App> app_;
  std::deque<DeclaredOption> options_;
  std::vector<std::function<void()>> checks_;
  std::function<Exit()> run_;
  bool imitates_argparse_ = false;
  bool passes_all_words_ = false;
};

}  // namespace wavemma
