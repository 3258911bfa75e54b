// The only file that includes CLI11.
#include "tools/cli/usage/command_line.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <utility>

#include "tools/cli/output/printing.h"
#include "wavemma/support/error.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

/// Goes before a value that CLI11 would misread: it takes `-.5` for an option, `[a,b]` for two files, `-o=d.npy` for
/// the file `=d.npy`, and the next word for the value of `--mode=`. No word of a command line has this character.
constexpr char kValueMark = '\0';

std::string unmarked(std::string word) {
  std::erase(word, kValueMark);
  return word;
}

/// CLI11's help, with the options as they were declared, and wrapped.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() { label("Positionals", "Arguments"); }

  std::string make_usage(const CLI::App* app, std::string name) const override {
    std::string usage = "[OPTIONS]";
    for (const CLI::Option* option : app->get_options()) {
      const std::string& synopsis = option->get_option_text();
      if (option->get_required()) usage += " " + synopsis.substr(option->get_snames().empty() ? 0 : kShortName.size());
      if (!option->get_required() && option->get_positional()) usage += " [" + synopsis + "]";
    }
    return wrap_words("Usage: " + name + " ", usage);
  }

  std::string make_option(const CLI::Option* option, bool /*is_positional*/) const override {
    constexpr std::size_t kHelpColumn = 30;
    std::string label = "  " + option->get_option_text();
    const std::string own_line = label.size() + 2 > kHelpColumn ? std::exchange(label, "") + "\n" : "";
    return own_line + wrap_words(fmt::format("{:{}}", label, kHelpColumn), option->get_description());
  }

 private:
  static constexpr std::string_view kShortName = "-t, ";
};

}  // namespace

Options Options::required() const {
  for (DeclaredOption* option : members) option->parser->required();
  return *this;
}

Options Options::file(FileUse use) const {
  for (DeclaredOption* option : members) option->file = use;
  return *this;
}

Options Options::help(std::string_view text) const {
  for (DeclaredOption* option : members) option->parser->description(option->help = text);
  return *this;
}

Options Options::takes_rest() const {
  for (DeclaredOption* option : members) option->takes_rest = true;
  return *this;
}

Options Options::needs(const Options& others) const {
  for (DeclaredOption* option : members) {
    for (const DeclaredOption* other : others.members) option->parser->needs(other->parser);
  }
  return *this;
}

Options Options::excludes(const Options& others) const {
  for (DeclaredOption* option : members) {
    for (const DeclaredOption* other : others.members) {
      if (other != option) option->parser->excludes(other->parser);
    }
  }
  return *this;
}

std::vector<std::string> Options::given() const {
  std::vector<std::string> names;
  for (const DeclaredOption* option : members) {
    if (option->parser->count() > 0) names.push_back(option->name);
  }
  return names;
}

void Options::refuse(std::string_view context) const {
  const std::vector<std::string> names = given();
  if (!names.empty()) throw Error(fmt::format("{} cannot be used with {}", names.front(), context));
}

void Options::note(std::string_view remark) const {
  for (const std::string& name : given()) print_note(fmt::format("{} {}", name, remark));
}

Options operator+(Options left, const Options& right) {
  left.members.insert(left.members.end(), right.members.begin(), right.members.end());
  return left;
}

Options operator-(Options left, const Options& right) {
  for (DeclaredOption* option : right.members) std::erase(left.members, option);
  return left;
}

CommandLine::CommandLine(std::string_view command, void (*declare)(CommandLine&))
    : command_(command), app_(std::make_unique<CLI::App>("", "wavemma " + command_)) {
  app_->formatter(std::make_shared<HelpFormatter>());
  app_->get_help_ptr()->group("");
  app_->allow_extras();  // They are refused later, with advice.
  declare(*this);
}

CommandLine::~CommandLine() = default;

void CommandLine::describe(std::string_view summary, std::string_view description) {
  summary_ = summary;
  app_->description(wrap_words("", fmt::format("{}. {}", summary, description)));
}

void CommandLine::example(std::string_view what, std::string_view arguments) {
  examples_.push_back(fmt::format("  # {}\n  wavemma {}\n", what, arguments));
}

void CommandLine::section(std::string_view heading) { app_->option_defaults()->group(std::string(heading)); }

Options CommandLine::bind(std::string_view synopsis, std::string_view help, bool repeats,
                          std::function<void(const Argument&)> store) {
  const std::vector<std::string_view> words = split(synopsis, ' ');
  const std::string names(words.front());
  DeclaredOption& option =
      options_.emplace_back(DeclaredOption{.name = std::string(split(names, ',').back()), .help = std::string(help)});
  if (words.size() > 1 || option.is_positional()) option.value = words.back();

  option.parser = option.value.empty() ? app_->add_flag(names) : app_->add_option(names)->take_all();
  if (repeats && option.is_positional()) option.parser->expected(1, -1)->allow_extra_args();
  option.parser->description(option.help)
      ->option_text(replace_all(synopsis, ",-", ", -") + (repeats ? "..." : ""))
      ->each([this, &option, repeats, store = std::move(store)](const std::string& word) {
        const Argument argument{option.name, option.value, unmarked(word)};
        const std::string first = unmarked(option.parser->results().front());
        if (option.value.empty() && word != "true") refuse(option.name + " takes no value");
        if (word.starts_with("--") || word == "-h" || find(word.substr(0, word.find(kValueMark))) != nullptr)
          refuse(option.name + " needs a value");
        if (!repeats && !imitates_argparse_ && argument.text != first)
          refuse(fmt::format("{} is given twice, as '{}' and as '{}'", option.name, excerpt(first),
                             excerpt(argument.text)));
        if (option.has_choices()) (void)find_choice(option.name, option.value, argument.text);
        store(argument);
      });
  return {{&option}};
}

Options CommandLine::all() {
  Options all;
  for (DeclaredOption& option : options_) all.members.push_back(&option);
  return all;
}

Options CommandLine::in_section() {
  Options found = all();
  const std::string& heading = app_->option_defaults()->get_group();
  std::erase_if(found.members, [&](const DeclaredOption* option) { return option->parser->get_group() != heading; });
  return found;
}

Options CommandLine::named(std::initializer_list<std::string_view> names) {
  Options found = all();
  std::erase_if(found.members,
                [&](const DeclaredOption* option) { return std::ranges::count(names, option->name) == 0; });
  if (found.members.size() != names.size()) throw std::logic_error("a rule names an option that is not declared");
  return found;
}

const DeclaredOption* CommandLine::find(const std::string& word) const {
  if (!word.starts_with('-')) return nullptr;
  const auto found = std::ranges::find(options_, app_->get_option_no_throw(word), &DeclaredOption::parser);
  return found == options_.end() ? nullptr : &*found;
}

std::string CommandLine::full_name(const std::string& name) const {
  if (!imitates_argparse_) {
    for (const std::string& spelling : {name, replace_all(to_lower(name), "_", "-"), to_upper(name)}) {
      if (app_->get_option_no_throw(spelling) != nullptr) return spelling;
    }
    return name;
  }
  if (!name.starts_with("--")) return name;
  const std::string wanted = replace_all(name, "_", "-");
  std::vector<std::string> candidates;
  if (std::string_view("--help").starts_with(wanted)) candidates.emplace_back("--help");
  for (const DeclaredOption& option : options_) {
    const std::string plain = replace_all(option.name, "_", "-");
    if (plain == wanted) return option.name;
    if (plain.starts_with(wanted)) candidates.push_back(option.name);
  }
  if (candidates.size() > 1) refuse(fmt::format("{} could be {}", name, fmt::join(candidates, " or ")));
  return candidates.empty() ? name : candidates.front();
}

std::vector<std::string> CommandLine::with_values_marked(std::span<const std::string> words) const {
  std::vector<std::string> marked;
  std::optional<std::string> before_rest;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    const std::string value = equals == std::string::npos ? "" : kValueMark + word.substr(equals + 1);
    if (before_rest || word.starts_with('[') || starts_with_number(word)) {
      marked.push_back(before_rest.value_or("") + kValueMark + word);
    } else if (word == "--") {
      marked.push_back(word);
      before_rest = "";
    } else if (find(word) != nullptr && find(word)->takes_rest) {
      before_rest = word + "=";
    } else if (word.starts_with("--")) {
      marked.push_back(full_name(name) + (value.empty() ? "" : "=") + value);
    } else if (word.starts_with('-') && name.size() > 2 &&
               find('-' + replace_all(to_lower(name), "_", "-")) != nullptr) {
      refuse(fmt::format("write -{} with two dashes", name));  // Or else -output=d.npy would write `utput=d.npy`.
    } else {
      marked.push_back(word.starts_with('-') && name.size() == 2 ? full_name(name) + value : word);
    }
  }
  return marked;
}

std::string CommandLine::advice_for(const std::string& unknown) const {
  const std::string bare = to_lower(unknown.substr(unknown.starts_with("--") ? 2 : 1));
  if ((bare == "o" || bare == "output") && find("--output") == nullptr)
    return "it prints its result, which > FILE saves";
  std::vector<std::string> names{"--help"};
  std::vector<std::string> longer;
  for (const DeclaredOption& option : options_) {
    if (std::ranges::count(split(option.value, '|'), bare) > 0) return fmt::format("write {} {}", option.name, bare);
    if (option.name == "--" + bare) return "write " + option.name;
    if (!option.is_positional()) names.push_back(option.name);
    if (bare.size() > 1 && option.name.starts_with("--" + bare)) longer.push_back(option.name);
  }
  if (!longer.empty()) return fmt::format("write {} in full", fmt::join(longer, " or "));
  return "the nearest is " + nearest_names(unknown, names).front();
}

void CommandLine::refuse_unknown_options() const {
  for (const std::string& word : app_->remaining()) {
    if (!word.starts_with('-') || word == "-" || word == "--") continue;
    const std::string name = word.substr(0, std::min(word.find('='), word.find(kValueMark)));
    refuse(fmt::format("{} has no option {}; {}", command_, excerpt(name), advice_for(name)));
  }
}

void CommandLine::refuse(std::string_view cause) const {
  throw Error(fmt::format("{}; see 'wavemma {} --help'", cause, command_));
}

Exit CommandLine::run(std::span<const std::string> words) {
  std::vector<std::string> given(words.begin(), words.end());
  const bool wants_help = words.size() == 1 && (words.front() == "--help" || words.front() == "-h");
  if (passes_all_words_ && !wants_help) given.insert(given.begin(), "--");
  const std::vector<std::string> marked = with_values_marked(given);
  try {
    app_->parse(std::vector<std::string>(marked.rbegin(), marked.rend()));
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}\n\nExamples:\n{}", replace_all(trim(app_->help()), "\n\n\n", "\n\n"), fmt::join(examples_, ""));
    return Exit::kSuccess;
  } catch (const CLI::ArgumentMismatch&) {  // Only the last word can lack its value.
    refuse(words.back() + " needs a value");
  } catch (const CLI::ParseError& error) {
    refuse_unknown_options();
    refuse(replace_all(replace_all(error.what(), " excludes ", " cannot be used with "), " requires ", " needs "));
  } catch (const Error&) {
    refuse_unknown_options();  // The value of a misspelt option may have been taken for a positional argument.
    throw;
  }
  refuse_unknown_options();
  for (const std::string& word : app_->remaining()) {
    if (word == "--") continue;
    refuse(fmt::format("unexpected argument '{}'{}", excerpt(unmarked(word), 200),
                       is_target_name(word) && find("-t") != nullptr ? "; a target goes after -t" : ""));
  }

  std::vector<NamedFile> files;
  for (const DeclaredOption& option : options_) {
    for (const std::string& word : option.parser->results()) add_files(option.name, option.file, unmarked(word), files);
  }
  guard_files(files);
  for (const std::function<void()>& rules : checks_) rules();
  return run_();
}

}  // namespace wavemma
