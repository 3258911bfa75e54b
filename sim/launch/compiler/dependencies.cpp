#include "wavemma/sim/launch/compiler/dependencies.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "wavemma/sim/launch/compiler/files.h"
#include "wavemma/sim/launch/compiler/scanning.h"
#include "wavemma/support/sha256.h"
#include "wavemma/support/text.h"

namespace wavemma {
namespace {

namespace fs = std::filesystem;

/// The coarsest clock of a file system, FAT's. A second write within it may leave the stamp as it was.
constexpr std::chrono::seconds kClockTick{2};

/// The prerequisites of a rule for make, in which clang writes `\ `, `\#` and `$$`.
std::set<std::string> files_of_rule(std::string_view rule) {
  std::set<std::string> files;
  std::string file;
  for (std::size_t at = rule.find(':') + 1; at < rule.size(); ++at) {
    const std::string_view pair = rule.substr(at, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      file += rule[++at];
    } else if (pair != "\\\n" && rule[at] != ' ' && rule[at] != '\n') {
      file += rule[at];
    } else if (!file.empty()) {
      files.insert(std::exchange(file, {}));
    }
  }
  return files;
}

/// In the order of the search. Folders that do not exist come first, since clang does not say where they would be.
std::vector<fs::path> folders_of_search(std::string_view search_list) {
  std::vector<fs::path> folders;
  for (const std::string_view line : split(search_list, '\n')) {
    const std::string_view absent = text_after(line, "ignoring nonexistent directory \"", "\"");
    if (!absent.empty()) folders.emplace_back(absent);
    if (line.starts_with(" ") && !line.starts_with("  ")) folders.emplace_back(line.substr(1));
  }
  return folders;
}

/// The paths that were looked for in vain.
class AbsentPaths {
 public:
  explicit AbsentPaths(std::vector<fs::path> search) : search_(std::move(search)) {}

  /// The same name in each folder that is searched before the file's own.
  void add_rivals_of(const fs::path& file) {
    const fs::path found = fs::absolute(file).lexically_normal();
    for (std::size_t own = 0; own < search_.size(); ++own) {
      const fs::path name = found.lexically_relative(fs::absolute(search_[own]).lexically_normal());
      if (name.empty() || *name.begin() == "..") continue;
      for (std::size_t earlier = 0; earlier < own; ++earlier) add(search_[earlier], name);
      add(".", name);  // -include looks here first.
    }
  }

  /// `#include "name"` looks beside the file first, and `__has_include` may have found nothing anywhere.
  void add_names_in(std::string_view text, const fs::path& file) {
    constexpr std::string_view kWord = "include";
    for (std::size_t at = text.find(kWord); at != std::string_view::npos; at = text.find(kWord, at + 1)) {
      const std::size_t open = text.find_first_not_of(" \t(_next", at + kWord.size());
      if (open == std::string_view::npos || (text[open] != '"' && text[open] != '<')) continue;
      const fs::path name = text.substr(open + 1, text.find_first_of("\">\n", open + 1) - open - 1);
      if (text[open] == '"') add(file.parent_path(), name);
      if (!text.substr(0, at).ends_with("__has_")) continue;
      for (const fs::path& folder : search_) add(folder, name);
    }
  }

  const std::set<std::string>& paths() const { return absent_; }

 private:
  /// An absent folder stands for all that it might hold.
  void add(fs::path path, const fs::path& name) {
    for (const fs::path& part : name) {
      path /= part;
      if (!absent_.contains(path) && is_present(path)) continue;
      absent_.insert(path);
      return;
    }
  }

  std::vector<fs::path> search_;
  std::set<std::string> absent_;
};

}  // namespace

std::string take_search_list(std::string& output) {
  constexpr std::string_view kEnd = "End of search list.\n";
  const std::size_t begin = output.find("clang -cc1 version");
  const std::size_t end = output.find(kEnd, begin);
  if (end == std::string::npos) return {};
  std::string list = output.substr(begin, end - begin);
  output.erase(begin, end + kEnd.size() - begin);
  return list;
}

bool has_untraced_input(std::string_view text) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"__DATE__", "__TIME__", "__TIMESTAMP__", ".incbin", ".include ", ".include\t"});
  return std::ranges::any_of(kWords, [&](std::string_view word) { return has_text(text, word); });
}

std::optional<std::vector<Dependency>> dependencies_of(const PreprocessorTrace& trace) {
  if (trace.rule.empty() || trace.search_list.empty()) return std::nullopt;
  std::vector<Dependency> dependencies;
  AbsentPaths absent(folders_of_search(trace.search_list));
  for (const std::string& file : files_of_rule(trace.rule)) {
    const std::optional<std::string> text = content_of(file);
    const std::optional<FileStamp> stamp = stamp_of(file);
    if (!text || !stamp || has_untraced_input(*text)) return std::nullopt;
    absent.add_names_in(*text, file);
    absent.add_rivals_of(file);
    if (file.starts_with(trace.work_folder)) continue;
    if (stamp->changed > trace.start) return std::nullopt;
    const bool is_settled = stamp->changed + kClockTick < trace.start;
    dependencies.push_back({.path = file, .hash = sha256(*text), .identity = is_settled ? stamp->identity : ""});
  }
  for (const std::string& path : absent.paths()) {
    if (!path.starts_with(trace.work_folder)) dependencies.push_back({.path = path});
  }
  return dependencies;
}

bool still_holds(const Dependency& dependency) {
  const std::optional<FileStamp> stamp = stamp_of(dependency.path);
  if (!stamp || dependency.hash.empty()) return !stamp && dependency.hash.empty();
  if (stamp->identity == dependency.identity) return true;
  const std::optional<std::string> text = content_of(dependency.path);
  return text && sha256(*text) == dependency.hash;
}

}  // namespace wavemma
